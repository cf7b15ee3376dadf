package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

// agreeWithObjdump compares two whole listings, byte for byte.
func agreeWithObjdump(t *testing.T, object string, objdumpFlags ...string) {
	want, err := exec.Command(testenv.Tool(t, "llvm-objdump"), append(objdumpFlags, "-d", object)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var got bytes.Buffer
	cmd := disasmCommand()
	cmd.SetArgs([]string{object})
	cmd.SetOut(&got)
	if err := cmd.Execute(); err != nil {
		t.Fatal(err)
	}
	gotLines, wantLines := strings.Split(got.String()+"(end)", "\n"), strings.Split(string(want)+"(end)", "\n")
	// llvm-objdump has demangled names and source lines only on request.
	gotLines = slices.DeleteFunc(gotLines, func(line string) bool { return strings.HasPrefix(line, "; ") })
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s, line %d:\ngot  %q\nwant %q", object, i+1, gotLines[i], wantLines[i])
		}
	}
}

func TestDisasmAgreesWithObjdumpOnTheCorpus(t *testing.T) {
	testenv.Tool(t, "llvm-objdump")
	objects, _ := filepath.Glob(filepath.Join(testenv.Corpus(t, "kernels"), "*", "*.hsaco"))
	if len(objects) == 0 {
		t.Fatal("the corpus has no objects")
	}
	for i, object := range objects {
		if i%7 != 3 {
			continue // isa's own tests can try them all
		}
		t.Run(filepath.Base(filepath.Dir(object))+"/"+filepath.Base(object), func(t *testing.T) {
			t.Parallel()
			// llvm-objdump does not look at descriptors, and must be told the wave size.
			if strings.HasSuffix(object, "w64.hsaco") || strings.HasSuffix(object, "gfx1013.hsaco") {
				agreeWithObjdump(t, object, "--mattr=+wavefrontsize64")
			} else {
				agreeWithObjdump(t, object)
			}
		})
	}
}

func TestDisasmAgreesWithObjdumpOnOddities(t *testing.T) {
	object := filepath.Join(t.TempDir(), "oddities.o")
	assemble := exec.Command(testenv.Tool(t, "llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-filetype=obj", "testdata/oddities.s", "-o", object)
	if out, err := assemble.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	agreeWithObjdump(t, object)
}
