package gospv_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

func TestWhatIsOutsideTheSubsetIsNamed(t *testing.T) {
	for body, want := range map[string]string{
		"p := &x; return *p":                                   "outside the portable subset",
		"s := []uint32{1}; return s[0]":                        "[]uint32",
		"return F(x)":                                          "recursion",
		"return func() uint32 { return x }()":                  "a call of",
		"goto end; end: return x":                              "goto",
		"switch x { case 1: fallthrough; default: }; return x": "fallthrough",
		"table[0] = x; return x":                               "a package's variable",
		"return uint32(min(float32(x), 1))":                    "min of floats",
		"for { x++ }":                                          "never ends",
		"return missing(x)":                                    "undefined",
		"return table[x%17]":                                   "PlaceTables",
	} {
		text := "//wavelift:portable\n\npackage p\n\nvar table = [17]uint32{1 << 20}\n\nfunc F(x uint32) uint32 { " + body + " }\n"
		r := &builtin.Function{Package: "p", Name: "F", Params: []builtin.Kind{builtin.Word}, Results: []builtin.Kind{builtin.Word},
			Source: &builtin.Source{Path: "p", Files: fstest.MapFS{"p.go": {Data: []byte(text)}}}}
		m := spv.New()
		f := m.Function(m.Void(), m.Int(32))
		size := f.Size()
		_, err := gospv.New(m).Call(f, r, nil, 0, []gospv.Value{{ID: f.Params[0]}})
		if err == nil || !strings.Contains(err.Error(), want) || want != "PlaceTables" && !strings.Contains(err.Error(), "p.go:7") || f.Size() != size {
			t.Errorf("%s: got %v and %d words, want an error with %q and its line", body, err, f.Size()-size, want)
		}
	}
}
