package randomc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

// A build is one way to compile for the GPU.
type build struct{ name, gpu, flags string }

var builds = []build{
	{"O2-w32", "gfx1030", "-O2"},
	{"O3-w64", "gfx1030", "-O3 -mwavefrontsize64"},
	{"O0-w32", "gfx1030", "-O0"},
	{"O1-w64-gfx1013", "gfx1013", "-O1 -mwavefrontsize64 -mcode-object-version=4"},
	{"Os-w32-flat", "gfx1030", "-Os -Xclang -target-feature -Xclang +enable-flat-scratch"},
	{"O0-w64", "gfx1030", "-O0 -mwavefrontsize64"},
	{"O3-w32-gfx1013", "gfx1013", "-O3"},
	{"O1-w32", "gfx1030", "-O1"},
	{"O2-w64", "gfx1030", "-O2 -mwavefrontsize64"},
}

const (
	commonFlags = "-w -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno -include testdata/kernel.h"
	gpuFlags    = "-target amdgcn-amd-amdhsa -nogpulib -mllvm -amdgpu-assume-external-call-stack-size=4096"
	deviceLibs  = "/usr/lib/*/amdgcn/bitcode/ocml.bc"

	jobFormat = `format = 1
gpu = %q
[[memory]]
name = "in"
file = "in.bin"
[[memory]]
name = "out"
size = %d
[[step]]
kernel = "run"
object = "%s.hsaco"
grid = [256, 1, 1]
group = [128, 1, 1]
args = [{ memory = "in" }, { memory = "out" }]
[[expect]]
memory = "out"
file = "expected.bin"
`
)

var tolerance = regexp.MustCompile(`// tolerance: (\S+)`)

// workshop makes jobs in a folder.
type workshop struct {
	*testing.T
	dir, clang, hostMain string
}

func newWorkshop(t *testing.T, dir string) *workshop {
	w := &workshop{t, dir, testenv.Tool(t, "clang"), filepath.Join(t.TempDir(), "host.o")}
	w.must(w.compile("-O1 -c", "testdata/host.c", w.hostMain))
	return w
}

func (w *workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workshop) compile(flags, source, output string, objects ...string) error {
	args := append(append([]string{source, "-o", output}, objects...), strings.Fields(flags)...)
	if text, err := exec.Command(w.clang, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("clang %s: %w\n%.2000s", strings.Join(args, " "), err, text)
	}
	return nil
}

func input() (words []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	edges := []uint32{0, 1, 0xffff_ffff, 0x8000_0000, 0x7fff_ffff, 0x7f80_0000, 0x7fc0_0000, 0x0040_0000, 0x3f80_0000, 0xffff}
	for range 4096 {
		choices := []uint32{random.Uint32(), random.Uint32(), random.Uint32N(300), edges[random.IntN(len(edges))], math.Float32bits(float32(random.NormFloat64() * 99))}
		words = binary.LittleEndian.AppendUint32(words, choices[random.IntN(len(choices))])
	}
	return words
}

// add runs a program on the host, and makes a job of each build that expects the same.
func (w *workshop) add(name, source string, builds ...build) {
	dir := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(dir, 0o777))
	write := func(name string, data []byte) string {
		w.must(os.WriteFile(filepath.Join(dir, name), data, 0o666))
		return filepath.Join(dir, name)
	}
	file, program := write("kernel.c", []byte(source)), filepath.Join(filepath.Dir(w.hostMain), "host")
	w.must(w.compile(commonFlags+" -O0 -lm -fuse-ld=lld", file, program, w.hostMain))
	host := exec.Command(program)
	host.Stdin = bytes.NewReader(input())
	expected, err := host.Output()
	w.must(err)
	write("in.bin", input())
	write("expected.bin", expected)

	for _, b := range builds {
		flags, job := commonFlags+" "+gpuFlags+" -mcpu="+b.gpu+" "+b.flags, fmt.Sprintf(jobFormat, b.gpu, len(expected), b.name)
		if match := tolerance.FindStringSubmatch(source); match != nil {
			flags += w.libraryFlags(b)
			job += fmt.Sprintf("type = \"f32\"\ntolerance = %s\nrelative = %[1]s\n", match[1])
		}
		w.must(w.compile(flags, file, filepath.Join(dir, b.name+".hsaco")))
		write(b.name+".toml", []byte(job))
	}
}

// libraryFlags links the mathematics of the ROCm device libraries.
func (w *workshop) libraryFlags(b build) (flags string) {
	found, _ := filepath.Glob(deviceLibs)
	if len(found) == 0 {
		testenv.Missing(w, "the ROCm device libraries are not installed")
	}
	for _, name := range []string{"ocml", "oclc_daz_opt_off", "oclc_finite_only_off", "oclc_unsafe_math_off",
		"oclc_correctly_rounded_sqrt_on", "oclc_isa_version_" + strings.TrimPrefix(b.gpu, "gfx")} {
		flags += " -Xclang -mlink-builtin-bitcode -Xclang " + filepath.Join(filepath.Dir(found[0]), name+".bc")
	}
	return flags
}
