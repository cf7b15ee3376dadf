package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTwoRunsMayMakeTheSameFolder(t *testing.T) {
	parent := t.TempDir()
	var runs []*outputFolder
	for _, name := range []string{"a", "b"} {
		f, err := createOutputFolder(filepath.Join(parent, "out"))
		if err != nil {
			t.Fatal(err)
		}
		if err := f.write(name, nil); err != nil {
			t.Fatal(err)
		}
		runs = append(runs, f)
	}
	for _, f := range runs {
		if err := f.publish(); err != nil {
			t.Fatal(err)
		}
		f.discard()
	}
	var got []string
	fs.WalkDir(os.DirFS(parent), ".", func(path string, _ fs.DirEntry, err error) error {
		got = append(got, path)
		return err
	})
	if want := []string{".", "out", "out/a", "out/b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
