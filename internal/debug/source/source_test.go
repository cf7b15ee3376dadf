package source

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

const kernel = `global int counts[3];
static int twice(global int *p) {
    return 2 * *p;
}
kernel void k(global int *o) { counts[o[1]] = twice(o); }
constant short weights[3] = {1, 2, 4};
`

func compile(t *testing.T) *File {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "k.cl"), []byte(kernel), 0o666); err != nil {
		t.Fatal(err)
	}
	clang := exec.Command(testenv.Tool(t, "clang"), "-g", "-O2", "-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-nogpulib", "k.cl", "-o", "k.hsaco")
	clang.Dir = dir
	if output, err := clang.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	file, err := elf.Open(filepath.Join(dir, "k.hsaco"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return Of(file)
}

func TestACompiledKernel(t *testing.T) {
	f := compile(t)
	code := f.Function("k")
	k := &Kernel{File: f, Entry: code.Address, Parameters: make([]Parameter, 1)}
	if k.WrittenIn() != OpenCL || k.ParameterName(0) != "o" || f.Function("absent").Size != 0 {
		t.Errorf("the language is %d, and the parameter %q", k.WrittenIn(), k.ParameterName(0))
	}
	var headings []string
	for offset := range int64(code.Size) {
		headings = append(headings, k.Stack(offset).Heading())
	}
	if !slices.Contains(headings, "k.cl:3, called from k.cl:5: return 2 * *p;") {
		t.Errorf("no inlined call among %q", slices.Compact(headings))
	}
	// Of the constants only the last is known, which may be one of the compiler's own.
	if v := f.Variables(); len(v) != 2 || v[0].Name == "k.kd" || v[0].Room <= v[0].Size || v[1].Name != "counts" || v[1].Size != 12 || v[1].Room < 12 {
		t.Errorf("the variables are %v", v)
	}
}

func TestFramesOfTheSystemAreLeftOut(t *testing.T) {
	s := Stack{{File: "hip.h", Path: "/opt/rocm/include/hip.h", Line: 9}, {File: "a.hip", Path: "/src/a.hip", Line: 4, Column: 2}}
	if s.String() != "a.hip:4:2" || s[:1].String() != "hip.h:9" {
		t.Errorf("got %v and %v", s, s[:1])
	}
}

func TestOnlySourceFilesAreQuoted(t *testing.T) {
	for name, want := range map[string]string{"a.hip": "second [0m", "id_rsa": ""} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("first\n\tsecond\x1b[0m\r\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := (Frame{Path: path, Line: 2}).Text(); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
