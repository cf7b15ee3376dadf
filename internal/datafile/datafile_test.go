package datafile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/isa"
)

func zipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write(data)
	w.Close()
	return b.Bytes()
}

func TestEveryFormGivesTheSameBytesUpToTheLimit(t *testing.T) {
	want := []byte{0, 0, 0x80, 0xbf, 0, 0, 0x81, 0xbf}
	for name, contents := range map[string][]byte{
		"raw":        want,
		"raw.gz":     zipped(want),
		"raw.gz.gz":  zipped(zipped(want)),
		"joined.gz":  append(zipped(want[:3]), zipped(want[3:])...),
		"words.hex":  []byte("bf800000,0xBF810000 # 1\r// 2"),
		"code.s":     []byte("\ufeffs_nop 0\r\ns_endpgm\r\n"),
		"code.S.GZ":  zipped([]byte("s_nop 0\ns_endpgm")),
		"words.hexx": want,
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, contents, 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, isa.GFX1030, 8); err != nil || !bytes.Equal(got, want) {
			t.Errorf("Read %s: %x, %v", name, got, err)
		}
		into := make([]byte, 9)
		if n, err := (File{Path: path}).ReadInto(into, isa.GFX1030); err != nil || !bytes.Equal(into[:n], want) {
			t.Errorf("ReadInto %s: %x, %v", name, into[:n], err)
		}
		_, whole := Read(path, isa.GFX1030, 7)
		_, inPlace := (File{Path: path}).ReadInto(into[:7], isa.GFX1030)
		if !errors.As(whole, new(*TooLongError)) || !errors.As(inPlace, new(*TooLongError)) {
			t.Errorf("%s with room for 7 bytes: %v; %v", name, whole, inPlace)
		}
	}
}
