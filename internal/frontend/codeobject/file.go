// Package codeobject reads AMDHSA code objects, versions 4 to 6, and does for
// their kernels what the ROCm runtime does: it lays an object out in guest
// memory and turns a launch into dispatches.
//
// An object that is damaged is an ordinary error. One that is sound but not
// supported is a *stop.Refusal.
package codeobject

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/isa"
)

var le = binary.LittleEndian

// File is an AMDGPU ELF file, linked or not: enough of it to list its code.
type File struct {
	Chip isa.Chip
	// Processor is the name in the file's header, such as "gfx1031".
	Processor string
	Debug     *source.File

	elf     *elf.File
	data    []byte
	symbols []elf.Symbol
}

// processors maps EF_AMDGPU_MACH to the instruction sets that we have.
var processors = map[uint8]struct {
	name string
	chip isa.Chip
}{
	0x36: {"gfx1030", isa.GFX1030},
	0x37: {"gfx1031", isa.GFX1030},
	0x38: {"gfx1032", isa.GFX1030},
	0x39: {"gfx1033", isa.GFX1030},
	0x3e: {"gfx1034", isa.GFX1030},
	0x3d: {"gfx1035", isa.GFX1030},
	0x45: {"gfx1036", isa.GFX1030},
	0x53: {"gfx10-3-generic", isa.GFX1030},
	0x42: {"gfx1013", isa.GFX1013},
}

// otherProcessors names those that a user is likely to bring by mistake.
var otherProcessors = map[uint8]string{
	0x2a: "gfx803", 0x2c: "gfx900", 0x2f: "gfx906", 0x30: "gfx908", 0x3f: "gfx90a", 0x4c: "gfx942",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012",
	0x41: "gfx1100", 0x46: "gfx1101", 0x47: "gfx1102", 0x44: "gfx1103", 0x43: "gfx1150", 0x4a: "gfx1151",
	0x48: "gfx1200", 0x4e: "gfx1201",
	0x51: "gfx9-generic", 0x52: "gfx10-1-generic", 0x54: "gfx11-generic", 0x59: "gfx12-generic",
}

const flagsOffset = 48 // of e_flags, which debug/elf does not keep

// Recognise reports whether data starts as a code object does.
func Recognise(data []byte) bool {
	return bytes.HasPrefix(data, []byte(elf.ELFMAG))
}

// Open reads a file's header, sections and symbols. The result keeps data.
func Open(data []byte) (*File, error) {
	if !Recognise(data) {
		return nil, errors.New("not a code object: it does not start as an ELF file does")
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the code object is cut off after %d bytes", len(data))
	} else if err != nil {
		return nil, fmt.Errorf("the code object is damaged: %w", err)
	}
	if file.Machine != elf.EM_AMDGPU || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return nil, fmt.Errorf("not a code object: it is an %v file for %v, with no HIP section", file.Class, file.Machine)
	}
	machine := data[flagsOffset]
	processor, ok := processors[machine]
	if !ok {
		name := cmp.Or(otherProcessors[machine], fmt.Sprintf("processor %#x", machine))
		return nil, stop.Refuse(stop.Place{}, "a code object for %s: only gfx1030 to gfx1036, gfx10-3-generic and gfx1013 are supported", name)
	}
	f := &File{Chip: processor.chip, Processor: processor.name, Debug: source.Of(file), elf: file, data: data}
	for _, section := range file.Sections {
		if err := f.checkSection(section); err != nil {
			return nil, err
		}
	}
	if f.symbols, err = file.Symbols(); errors.Is(err, elf.ErrNoSymbols) {
		f.symbols, err = file.DynamicSymbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("the code object's symbols are damaged: %w", err)
	}
	return f, nil
}

// Bytes returns the file.
func (f *File) Bytes() []byte { return f.data }

func (f *File) checkSection(s *elf.Section) error {
	if s.Flags&elf.SHF_COMPRESSED != 0 && (s.Type != elf.SHT_PROGBITS || s.Flags&elf.SHF_ALLOC != 0) {
		return fmt.Errorf("the code object is damaged: section %q claims to be compressed", s.Name)
	}
	if _, ok := slice(f.data, s.Offset, s.FileSize); !ok && s.Type != elf.SHT_NOBITS {
		return fmt.Errorf("the code object is cut off: section %q passes the end of its %d bytes", s.Name, len(f.data))
	}
	return nil
}

func (f *File) contents(s *elf.Section) []byte {
	if s.Type == elf.SHT_NOBITS {
		return nil
	}
	return f.data[s.Offset:][:s.FileSize]
}

// slice returns size bytes of data, if it has them.
func slice(data []byte, offset, size uint64) ([]byte, bool) {
	if offset > uint64(len(data)) || size > uint64(len(data))-offset {
		return nil, false
	}
	return data[offset:][:size], true
}

func roundUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// Text is a section of machine code.
type Text struct {
	Name    string
	Address uint64
	Bytes   []byte
	Labels  []Label // by address, then by name
}

// Label is a symbol in a Text.
type Label struct {
	Name    string
	Address uint64
	Type    elf.SymType
	Wave    uint32 // of the kernel that starts here, or 0
}

// Texts returns the sections that hold machine code.
func (f *File) Texts() []Text {
	waves := map[string]uint32{}
	for _, symbol := range f.symbols {
		if d, ok := f.descriptorAt(symbol); ok {
			waves[symbol.Name] = d.wave()
		}
	}
	var texts []Text
	for index, section := range f.elf.Sections {
		if section.Flags&elf.SHF_EXECINSTR == 0 || len(f.contents(section)) == 0 {
			continue
		}
		text := Text{Name: section.Name, Address: section.Addr, Bytes: f.contents(section)}
		for _, symbol := range f.symbols {
			if int(symbol.Section) == index && symbol.Name != "" && symbol.Value-section.Addr < section.FileSize {
				text.Labels = append(text.Labels, Label{symbol.Name, symbol.Value, elf.ST_TYPE(symbol.Info), waves[symbol.Name+descriptorSuffix]})
			}
		}
		slices.SortFunc(text.Labels, func(a, b Label) int {
			return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Name, b.Name))
		})
		texts = append(texts, text)
	}
	return texts
}
