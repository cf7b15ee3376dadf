package codeobject

import (
	"bytes"
	"compress/zlib"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
)

// makeFile runs a tool of LLVM's in a folder with some files, and returns the file "out".
func makeFile(t testing.TB, files map[string][]byte, command string) []byte {
	words := strings.Fields(command)
	cmd := exec.Command(testenv.Tool(t, words[0]), words[1:]...)
	cmd.Dir = t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	text, err := cmd.CombinedOutput()
	data, _ := os.ReadFile(filepath.Join(cmd.Dir, "out"))
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, text)
	}
	return data
}

// bundle has clang bundle an object for each of some processors.
func bundle(t testing.TB, flags string, objects map[string][]byte) []byte {
	targets, inputs := "host-x86_64-unknown-linux", " -input="+os.DevNull
	for processor := range objects {
		targets, inputs = targets+",hipv4-amdgcn-amd-amdhsa--"+processor, inputs+" -input="+processor
	}
	return makeFile(t, objects, "clang-offload-bundler -type=o -output=out -targets="+targets+inputs+" "+flags)
}

// deflated is a bundle as a clang without zstd compresses it.
func deflated(plain []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	w.Write(plain)
	w.Close()
	header := le.AppendUint32(le.AppendUint32([]byte("CCOB\x02\x00\x00\x00"), uint32(24+packed.Len())), uint32(len(plain)))
	return slices.Concat(header, make([]byte, 8), packed.Bytes())
}

func unbundle(data []byte, chip isa.Chip) ([][]byte, error) {
	return Unbundle(bytes.NewReader(data), int64(len(data)), chip)
}

func TestUnbundle(t *testing.T) {
	saxpy, scan, console := corpusFile(t, "saxpy/w32.hsaco"), corpusFile(t, "scan/w32.hsaco"), corpusFile(t, "saxpy/gfx1013.hsaco")
	first := bundle(t, "", map[string][]byte{"gfx1031": scan, "gfx1030": saxpy, "gfx1013": console})
	second := bundle(t, "-bundle-align=4096", map[string][]byte{"gfx1032": scan, "gfx90a:xnack+": console})
	fat := slices.Concat(first, make([]byte, 5000), deflated(second), make([]byte, 3))
	library := makeFile(t, map[string][]byte{"fat": fat, "host.s": []byte(".section .hip_fatbin,\"a\"\n.incbin \"fat\"\n")},
		"llvm-mc -triple=x86_64-linux -filetype=obj host.s -o out")
	program := makeFile(t, map[string][]byte{"fat": fat, "host.s": []byte(".section .hip_fat,\"dr\"\n.incbin \"fat\"\n")},
		"clang -target x86_64-pc-windows-msvc -nostdlib -fuse-ld=lld -shared -Wl,-noentry host.s -o out")
	for name, c := range map[string]struct {
		file []byte
		chip isa.Chip
		want [][]byte
	}{
		"the exact processor": {first, isa.GFX1030, [][]byte{saxpy}},
		"the other chip":      {first, isa.GFX1013, [][]byte{console}},
		"compressed by clang": {bundle(t, "-compress", map[string][]byte{"gfx1030": saxpy}), isa.GFX1030, [][]byte{saxpy}},
		"a relative":          {second, isa.GFX1030, [][]byte{scan}},
		"an ELF library":      {library, isa.GFX1030, [][]byte{saxpy, scan}},
		"a Windows library":   {program, isa.GFX1030, [][]byte{saxpy, scan}},
		"no bundle":           {saxpy, isa.GFX1030, nil},
	} {
		if got, err := unbundle(c.file, c.chip); err != nil || !slices.EqualFunc(got, c.want, bytes.Equal) {
			t.Errorf("%s: %d objects, %v", name, len(got), err)
		}
	}

	for want, file := range map[string][]byte{
		"no code object for gfx1013: the file has gfx1032, gfx90a": second,
		"offset 0x0: it is cut off":                                first[:len(first)-1],
		"does not start as a bundle does":                          slices.Concat(first, saxpy),
	} {
		if _, err := unbundle(file, isa.GFX1013); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	if _, data, err := FindKernel([][]byte{scan, saxpy}, "saxpy"); !bytes.Equal(data, saxpy) {
		t.Errorf("saxpy was not found in the second object: %v", err)
	}
	if _, _, err := FindKernel([][]byte{scan, saxpy}, "absent"); err == nil || !strings.Contains(err.Error(), "any of the 2") {
		t.Errorf("an absent kernel gave %v", err)
	}
}

func FuzzUnbundle(f *testing.F) {
	plain := bundle(f, "", map[string][]byte{"gfx1030": []byte("first"), "gfx900": []byte("second")})
	f.Add(bundle(f, "-compress", map[string][]byte{"gfx1030": []byte("first")}))
	f.Add(slices.Concat(plain, make([]byte, 9), deflated(plain)))
	f.Add(makeFile(f, map[string][]byte{"fat": plain, "host.s": []byte(".section .hip_fatbin,\"a\"\n.incbin \"fat\"\n")},
		"llvm-mc -triple=x86_64-linux -filetype=obj host.s -o out"))
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, err := unbundle(data, isa.GFX1030)
		if err != nil && objects != nil || slices.ContainsFunc(objects, func(o []byte) bool { return len(o) == 0 }) {
			t.Errorf("%q, %v", objects, err)
		}
	})
}
