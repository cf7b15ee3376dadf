package datafile

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/isa"
)

func TestReadGivesBackWhatWasEncoded(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"a.bin", "a.hex", "a.HEX.gz", "a.s", "a.gz.gz"} {
		for size := 1; size < 70; size++ {
			const misleading = "\x00\x10 #/|*:03a\xff"
			want, path := make([]byte, size), filepath.Join(dir, name)
			for i := range want {
				want[i] = misleading[random.IntN(1+size%len(misleading))]
			}
			encoded, err := Encode(name, want)
			if err != nil || os.WriteFile(path, encoded, 0o666) != nil {
				t.Fatal(name, err)
			}
			if got, err := Read(path, isa.GFX1030, 100); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s with %q gives %q, %v", name, want, got, err)
			}
		}
	}
}
