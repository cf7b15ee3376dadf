package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"
)

// outputFolder is files that appear together or not at all. It is safe for
// concurrent writes.
type outputFolder struct {
	name string
	// A new folder is filled under another name, which takes one rename for all.
	staging string
	inputs  *plan

	mutex sync.Mutex
	files []*output // of a folder that exists
}

func nearestExisting(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path
}

// createOutputFolder starts a folder. The caller must call discard.
func createOutputFolder(name string, inputs ...string) (*outputFolder, error) {
	if err := checkFolder(name); err != nil {
		return nil, err
	}
	f := &outputFolder{name: filepath.Clean(name), inputs: newPlan(func() []string { return inputs })}
	if _, err := os.Lstat(f.name); err == nil {
		return f, nil
	}
	f.staging = filepath.Join(nearestExisting(f.name), ".wavelift-"+rand.Text())
	return f, cannotWrite(name, os.Mkdir(f.staging, 0o777))
}

func (f *outputFolder) write(name string, data []byte) error {
	path := filepath.Join(f.name, name)
	if f.staging != "" {
		return cannotWrite(path, os.WriteFile(filepath.Join(f.staging, name), data, 0o666))
	}
	if err := f.inputs.checkInputs("-o", path); err != nil {
		return err
	}
	o, err := createOutput(path)
	if err != nil {
		return err
	}
	f.mutex.Lock()
	f.files = append(f.files, o)
	f.mutex.Unlock()
	return o.write(data)
}

func (f *outputFolder) publish() error {
	if f.staging != "" {
		if err := os.MkdirAll(filepath.Dir(f.name), 0o777); err != nil {
			return cannotWrite(f.name, err)
		}
		if os.Rename(f.staging, f.name) == nil {
			return nil
		}
		return f.publishEach() // another run has made the folder since
	}
	for len(f.files) > 0 {
		if err := f.files[0].publish(); err != nil {
			return err
		}
		f.files = f.files[1:]
	}
	return nil
}

func (f *outputFolder) publishEach() error {
	entries, err := os.ReadDir(f.staging)
	for i := 0; err == nil && i < len(entries); i++ {
		err = os.Rename(filepath.Join(f.staging, entries[i].Name()), filepath.Join(f.name, entries[i].Name()))
	}
	return cannotWrite(f.name, err)
}

// discard removes whatever was not published.
func (f *outputFolder) discard() {
	for _, o := range f.files {
		o.discard()
	}
	if f.staging != "" {
		os.RemoveAll(f.staging)
	}
}
