package ir_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

const everyForm = `wave64
b0:
  s1:i32 = userdata[0]
  s2:i32 = known[1] s1
  s3:i64 = pack s1 s2
  v4:i32 = lane
  jump b1
b1: <b1 <b0 bounded
  s5:i64 = phi s9 s3
  s6:tuple = load[global.8.align4.coherent.scalar] true s5
  s7:i32 = extract[1] s6
  v8:i32 = call[Add32] s7 v4 0xf0
  s9:i64 = add s5 0x10:i64
  v10:i32 = atomic[lds.4.min.s] true v4 v8 0 0
  s11:bool = eq s9 0:i64
  branch s11 b2 b1
b2: <b1
  barrier[1]
  stop[fault "a \"b\"; c] %#x"] false s9
  end
`

func TestParseUndoesString(t *testing.T) {
	f, err := ir.Parse(everyForm, softfloat.Add32Builtin)
	if err != nil {
		t.Fatal(err)
	}
	if got := f.String(); got != everyForm {
		t.Errorf("got\n%s", got)
	}
}

func TestParseFillsInWhatIsLeftOut(t *testing.T) {
	f, err := ir.Parse("x:i32 = lane ; a comment\n\ndead:i32 = not x\ny:i32 = add x -1\nexport[0] true y @0x40")
	if err != nil {
		t.Fatal(err)
	}
	const want = "b0:\n  v1:i32 = lane\n  v3:i32 = add v1 0xffffffff\n  export[0] true v3\n  end\n"
	if got := f.String(); got != want || f.Nodes[3].At != 4 || f.Nodes[4].At != 0x40 {
		t.Errorf("got offsets %d and %d in\n%s", f.Nodes[3].At, f.Nodes[4].At, got)
	}
}

var badTexts = map[string]string{
	"x = lane":                           `line 1: cannot read "x = lane"`,
	"x:i32 = lanes":                      "line 1: lanes is not an operation",
	"x:f32 = lane":                       "line 1: f32 is not a type",
	"x:i32 = lane\nx:i32 = lane":         "line 2: x is defined twice",
	"a:\nend\na:":                        "line 3: a is defined twice",
	"x:i32 = add 1":                      "line 1: add takes 2 arguments, not 1",
	"export[0] true y":                   "line 1: y is neither a value nor a constant",
	"export[0] true 0x100000000":         "0x100000000 is neither",
	"export[0] true 1:i64":               "wrong types",
	"export[0] true x\nx:i32 = lane":     "is not available",
	"store[lds.3] true 0 0":              `"lds.3" does not describe`,
	"store[lds.4.add] true 0 0":          "does not describe",
	"x:i32 = atomic[lds.4] true 0 0 0 0": "does not describe",
	"x:i32 = call[Add32] 0 0 0":          `no built-in function "Add32"`,
	`stop["oh"] true 0:i64`:              "a stop takes",
	"jump b":                             "line 1: there is no block b",
	"branch a b":                         "branch takes 3 arguments",
	"end\nbarrier":                       "line 2: a new block needs a label",
	"barrier\nb:":                        "line 2: the block before b needs",
	"a:\njump b\nb: <b":                  "line 3: <b is not another predecessor",
	"a:\njump b\nb: <a\njump b":          "line 3: the block has 2 predecessors, not 1",
	"jump b\nb:\nx:i32 = phi 1 2":        "line 3: a phi here takes 1 arguments, not 2",
	"a:\njump a":                         "no entry block without predecessors",
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	for text, want := range badTexts {
		if _, err := ir.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestParseSurvivesSlips(t *testing.T) {
	words := strings.Split(everyForm, " ")
	rapid.Check(t, func(t *rapid.T) {
		slipped, place := slices.Clone(words), rapid.IntRange(0, len(words)-1)
		slipped[place.Draw(t, "place")] = rapid.SampledFrom(append([]string{""}, words...)).Draw(t, "word")
		if f, err := ir.Parse(strings.Join(slipped, " "), softfloat.Add32Builtin); err == nil {
			if _, err := ir.Parse(f.String(), softfloat.Add32Builtin); err != nil {
				t.Errorf("%v in\n%v", err, f)
			}
		}
	})
}
