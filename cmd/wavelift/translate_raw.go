package main

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/shader"
)

func readCode(path string, chip isa.Chip) ([]byte, error) {
	return wordReader{chip: chip, parse: datafile.ParseCode}.readFile(path)
}

// readAGC also returns what it has read of a file that turns out to have no header.
func readAGC(path string, chip isa.Chip) (a *shader.AGC, data []byte, err error) {
	const mostBytes = 16 << 20 // a library of kernels is not worth reading whole
	if info, err := os.Stat(path); err == nil && info.Size() > mostBytes {
		return nil, nil, fmt.Errorf("%s: %w", path, shader.ErrNoHeader)
	}
	data, err = readCode(path, chip)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, so %w", err, shader.ErrNoHeader)
	}
	a, err = shader.LoadAGC(data)
	if err != nil {
		return nil, data, fmt.Errorf("%s: %w", path, err)
	}
	return a, data, nil
}

func (f *translateFlags) agcTask(path string, a *shader.AGC, chip isa.Chip) ([]*task, error) {
	switch {
	case f.kernel != "":
		return nil, fmt.Errorf("%s: it is a %s, and has no --kernel", path, a.Kind)
	case f.stage != "" && f.stage != string(a.Stage):
		return nil, fmt.Errorf("%s: its header says that it is a %s: leave --stage out", path, a.Kind)
	case f.pixel != "":
		pixel, _, err := readAGC(f.pixel, chip)
		if err == nil {
			err = a.Feed(pixel)
		}
		if err != nil {
			return nil, fmt.Errorf("--pixel: %w", err)
		}
	}
	a.Wave = 0 // so that a register which is given counts
	return f.programTask(path, &a.Program, a.Translate)
}

func (f *translateFlags) rawTask(path string, chip isa.Chip) ([]*task, error) {
	code, err := readCode(path, chip)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(code, []byte(elf.ELFMAG)) {
		return nil, fmt.Errorf("%s: it is an ELF file, not a raw program: leave --stage out", path)
	}
	p := &shader.Program{Code: code, Stage: shader.Stage(f.stage), Registers: map[string]uint32{}}
	return f.programTask(path, p, p.Translate)
}

// programTask gives a program what the flags say of it.
func (f *translateFlags) programTask(path string, p *shader.Program, translate func(shader.Options) (*shader.Module, error)) ([]*task, error) {
	p.Name, _, _ = strings.Cut(filepath.Base(path), ".")
	p.GPU, p.Wave = cmp.Or(f.target.gpu, p.GPU), uint32(f.target.wave)
	for _, setting := range f.registers {
		key, text, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseUint(text, 0, 32)
		if err != nil {
			return nil, fmt.Errorf("--register %s is not NAME=VALUE, with a value of 32 bits", setting)
		}
		p.Registers[strings.ToUpper(key)] = uint32(value)
	}
	stem := fileNames{}.stem(p.Name)
	image := func(uint64) (string, []byte) { return stem + ".code.bin", p.Code }
	return []*task{{stem: stem, translate: translate, image: image}}, nil
}
