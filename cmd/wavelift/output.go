package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// output is a file that appears whole or not at all. It is written beside its
// place, and then renamed.
type output struct {
	name      string // as the user gave it
	target    string // with links followed
	file      *os.File
	temporary bool // false for a device, a pipe or a stream, which cannot be replaced
	stream    bool // the process was started with it open, and it stays so
}

// createOutput starts a file.
// The caller must call discard.
func createOutput(name string) (*output, error) {
	o := &output{name: name, target: linkTarget(name)}
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder", name)
	case err == nil && openStream(name, info) != nil:
		o.file, o.stream = openStream(name, info), true
		return o, nil
	case err == nil && (!info.Mode().IsRegular() || descriptorLink(name) != ""):
		o.file, err = os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		return o, cannotWrite(o.name, err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, cannotWrite(o.name, err)
	}
	mode := fs.FileMode(0o666)
	if err == nil {
		mode = info.Mode().Perm()
	}
	o.temporary = true
	o.file, err = os.OpenFile(folderOf(o.target)+".wavelift-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return o, cannotWrite(o.name, err)
}

func (o *output) write(data []byte) error {
	_, err := o.file.Write(data)
	if closeErr := o.close(); err == nil {
		err = closeErr
	}
	return cannotWrite(o.name, err)
}

func (o *output) close() error {
	if o.stream {
		return nil
	}
	return o.file.Close()
}

// publish puts what was written in its place.
func (o *output) publish() error {
	if !o.temporary {
		return nil
	}
	return cannotWrite(o.name, os.Rename(o.file.Name(), o.target))
}

// discard removes whatever was not published.
func (o *output) discard() {
	o.close()
	if o.temporary {
		os.Remove(o.file.Name())
	}
}

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// linkTarget follows links to the name of a file, which need not exist.
func linkTarget(name string) string {
	for range maxLinks {
		target, err := os.Readlink(name)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = folderOf(name) + target
		}
		name = target
	}
	return name
}

// folderOf is the start of a path, up to its last separator. It is not cleaned,
// because ".." after a link is not the link's own folder.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	return folder
}

// cannotWrite keeps temporary names out of messages. It returns nil for nil.
func cannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}

// checkWritable fails if writeFiles would, and leaves nothing behind.
func checkWritable(name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // closing a pipe would end its reader
	}
	o, err := createOutput(name)
	if err == nil {
		o.discard()
	}
	return err
}

// checkFolder fails if a folder cannot be made, or written in. "" is none.
func checkFolder(name string) error {
	if name == "" {
		return nil
	}
	folder := nearestExisting(name)
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return fmt.Errorf("cannot write in %s: %s is not a folder", name, folder)
	}
	return checkWritable(filepath.Join(folder, "picture.png"))
}

// contents is what to write to a file.
type contents struct {
	name string
	data []byte
}

// writeFiles writes files. None appears until all are written.
func writeFiles(files ...contents) error {
	var outputs []*output
	for _, file := range files {
		o, err := createOutput(file.name)
		if err != nil {
			return err
		}
		defer o.discard()
		if err := o.write(file.data); err != nil {
			return err
		}
		outputs = append(outputs, o)
	}
	for _, o := range outputs {
		if err := o.publish(); err != nil {
			return err
		}
	}
	return nil
}
