package isa

import (
	"bytes"
	"debug/elf"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var wholeCorpus = flag.Bool("corpus", false, "disassemble every code object of the corpus, not one in seven")

func TestCorpusAgreesWithObjdump(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t, "kernels"), "*", "*.hsaco"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no code objects: %v", err)
	}
	checked := make(map[Target]map[string]bool)
	for _, target := range allTargets {
		checked[target] = make(map[string]bool)
	}
	for i, path := range paths {
		if i%7 != 0 && !*wholeCorpus {
			continue
		}
		target := wave32
		if name := filepath.Base(path); strings.Contains(name, "gfx1013") {
			target = Target{GFX1013, true}
		} else if strings.Contains(name, "w64") {
			target = wave64
		}
		for _, want := range llvmListing(t, target, path) {
			if checked[target][string(want.code)] {
				continue
			}
			checked[target][string(want.code)] = true
			in, err := target.Decode(want.code)
			if got := target.Format(&in); err != nil || got != want.text || int(in.Size) != len(want.code) {
				t.Fatalf("%s: %s is %q (%d bytes, %v), want %q", path, toWords(want.code), got, in.Size, err, want.text)
			}
			if code, err := target.Encode(nil, &in); !bytes.Equal(code, want.code) {
				t.Errorf("%s: %q encodes as %s (%v), want %s", path, want.text, toWords(code), err, toWords(want.code))
			}
		}
	}
}

func corpusCode(t testing.TB) []byte {
	file, err := elf.Open(filepath.Join(testenv.Corpus(t, "kernels"), "library_math", "w32.hsaco"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func decodeAll(t testing.TB, code []byte) (count int) {
	for ; len(code) > 0; count++ {
		in, err := wave32.Decode(code)
		if err != nil {
			t.Fatal(err)
		}
		code = code[in.Size:]
	}
	return count
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	code := corpusCode(t)
	if n := testing.AllocsPerRun(3, func() { decodeAll(t, code) }); n != 0 {
		t.Errorf("decoding a program allocates %v times", n)
	}
}

func BenchmarkDecode(b *testing.B) {
	code, count := corpusCode(b), 0
	for b.Loop() {
		count += decodeAll(b, code)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(count), "ns/instruction")
}

func BenchmarkReadTable(b *testing.B) {
	for b.Loop() {
		readTable()
	}
}
