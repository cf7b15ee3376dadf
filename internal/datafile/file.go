package datafile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// File is a file to read. One that is made from a Path alone may be anywhere.
type File struct {
	Path string // as messages show it

	root, name string // of a file that must stay within a folder
}

// ErrOutside is a path that leads out of all Folders.
var ErrOutside = errors.New("it leads outside the folders that may be read")

// Folders are where files may come from, as absolute paths with no links.
type Folders []string

// Add allows a folder, and all below it.
func (f *Folders) Add(path string) error {
	real, err := realPath(path)
	if err != nil {
		return about(path, err)
	}
	if info, err := os.Stat(real); err != nil || !info.IsDir() {
		return about(path, errors.New("it is not a folder"))
	}
	*f = append(*f, real)
	return nil
}

func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	} else if runtime.GOOS == "windows" { // whose relative paths may have a drive, or start at its root
		return filepath.Abs(path)
	}
	// The working directory's name may have links too, which ".." does not go back through.
	working, err := os.Getwd()
	if err == nil {
		working, err = filepath.EvalSymlinks(working)
	}
	return filepath.Join(working, path), err
}

// Find returns a file that is in one of the folders once links are followed.
// Its errors start with the path, and tell nothing of what is outside.
func (f Folders) Find(path string) (File, error) {
	real, err := realPath(path)
	// What does not resolve is judged from the nearest folder that does.
	for dir, rest := path, ""; err != nil && dir != filepath.Dir(dir); {
		dir, rest = filepath.Dir(dir), filepath.Join(filepath.Base(dir), rest)
		real, err = realPath(dir)
		real = filepath.Join(real, rest)
	}
	for _, root := range f {
		if name, err := filepath.Rel(root, real); err == nil && filepath.IsLocal(name) {
			return File{path, root, name}, nil
		}
	}
	return File{Path: path}, about(path, ErrOutside)
}

// Open opens a regular file. Its errors start with the path.
func (f File) Open() (*os.File, fs.FileInfo, error) {
	file, info, err := f.open()
	return file, info, about(f.Path, err)
}

func (f File) open() (file *os.File, info fs.FileInfo, err error) {
	name, stat, open := f.Path, os.Stat, os.Open
	if f.root != "" { // which holds even if a link has changed since Find
		root, err := os.OpenRoot(f.root)
		if err != nil {
			return nil, nil, err
		}
		defer root.Close()
		name, stat, open = f.name, root.Stat, root.Open
	}
	// Opening a pipe can block, and a device may have no end.
	switch info, err = stat(name); {
	case err != nil && f.root != "" && !errors.As(err, new(syscall.Errno)): // os.Root's own error has no name
		return nil, nil, ErrOutside
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file")
	}
	file, err = open(name)
	return file, info, err
}

// about starts an error with a path, and with no other. It returns nil for nil.
func about(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}
