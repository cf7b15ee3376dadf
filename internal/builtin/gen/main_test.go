package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	found := 0
	err := filepath.WalkDir(filepath.Join(testenv.Root(t), "internal"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != outputName {
			return err
		}
		found++
		have, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		want, err := generate(filepath.Dir(path))
		if err == nil && !bytes.Equal(have, want) {
			t.Errorf("%s is out of date: run go generate there", path)
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("found %d files: %v", found, err)
	}
}
