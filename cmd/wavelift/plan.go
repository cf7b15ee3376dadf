package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// plan is the files that a command is to write. None may replace an input, or another.
type plan struct {
	inputs  func() map[string]fs.FileInfo // by path; looked for only if an output exists
	outputs []planned
}

type planned struct {
	flag, base   string      // of the file's name, with links followed
	file, folder fs.FileInfo // nil if it does not exist
	replaced     bool
}

func newPlan(inputs func() []string) *plan {
	return &plan{inputs: sync.OnceValue(func() map[string]fs.FileInfo {
		found := map[string]fs.FileInfo{}
		for _, path := range inputs() {
			if info, err := os.Stat(path); err == nil {
				found[path] = info
			}
		}
		return found
	})}
}

// add checks the file that a flag names, if it names one.
func (p *plan) add(flag, name string) error {
	if name == "" {
		return nil
	} else if err := p.checkInputs(flag, name); err != nil {
		return err
	}
	target := linkTarget(name)
	o := planned{flag: flag, base: filepath.Base(target), replaced: true}
	o.folder, _ = os.Stat(folderOf(target) + ".")
	if info, err := os.Stat(name); err == nil {
		o.file, o.replaced = info, info.Mode().IsRegular() && openStream(name, info) == nil && descriptorLink(name) == ""
	}
	for _, other := range p.outputs {
		sameName := os.SameFile(o.folder, other.folder) && o.base == other.base
		if sameName && flag == other.flag {
			continue // the same bytes
		} else if (o.replaced || other.replaced) && (sameName || os.SameFile(o.file, other.file)) {
			return fmt.Errorf("%s and %s would write both their results to %s", other.flag, flag, name)
		}
	}
	p.outputs = append(p.outputs, o)
	return checkWritable(name)
}

// checkInputs is the part of add that is safe for concurrent use.
func (p *plan) checkInputs(flag, name string) error {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		for path, input := range p.inputs() {
			if os.SameFile(info, input) {
				return fmt.Errorf("%s would replace the input %s: write to another file", flag, path)
			}
		}
	}
	return nil
}
