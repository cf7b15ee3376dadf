package datafile

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/isa"
)

func FuzzRead(f *testing.F) {
	const words, limit = "0xbf810000, 7e000280 # a comment\n", 1 << 16
	endings := []string{".hex", ".s", ".bin.gz", ".hex.gz"}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(words))
	w.Close()
	for i, seed := range []string{words, "\xff\xfes\x00_\x00n\x00o\x00p\x00 \x000\x00", packed.String(), packed.String()} {
		f.Add(uint8(i), []byte(seed))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, ending uint8, contents []byte) {
		path := filepath.Join(dir, "file"+endings[int(ending)%len(endings)])
		if err := os.WriteFile(path, contents, 0o666); err != nil {
			t.Fatal(err)
		}
		data, err := Read(path, isa.GFX1030, limit)
		into := make([]byte, limit)
		n, intoErr := (File{Path: path}).ReadInto(into, isa.GFX1030)
		if (err == nil) != (intoErr == nil) || err == nil && !bytes.Equal(data, into[:n]) {
			t.Errorf("Read gave %x, %v, but ReadInto %x, %v", data, err, into[:n], intoErr)
		}
	})
}
