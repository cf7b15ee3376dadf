package codeobject

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

const (
	maxImageBytes = 1 << 30
	pageBytes     = 4096
)

// relocation stores the address of something in the image.
type relocation struct {
	form     relocationForm
	at       uint64 // an offset in the image
	target   uint64 // likewise, unless absolute
	absolute bool
	order    int // in the file, which decides among those that overlap
}

type relocationForm struct {
	bytes, shift uint8
	fromPlace    bool // the distance from the place, not the address
}

const (
	relocationNone     = 0
	relocationRelative = 13 // has no symbol
)

// relocationForms has the R_AMDGPU types that a linker can leave to a loader.
var relocationForms = map[uint32]relocationForm{
	1:                  {bytes: 4},                  // ABS32_LO
	2:                  {bytes: 4, shift: 32},       // ABS32_HI
	3:                  {bytes: 8},                  // ABS64
	4:                  {bytes: 4, fromPlace: true}, // REL32
	5:                  {bytes: 8, fromPlace: true}, // REL64
	relocationRelative: {bytes: 8},                  // RELATIVE64
}

func (o *Object) readSegments() error {
	for _, p := range o.elf.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		if _, ok := slice(o.data, p.Off, p.Filesz); !ok {
			return fmt.Errorf("the code object is cut off: a segment passes the end of its %d bytes", len(o.data))
		}
		if p.Filesz > p.Memsz || p.Vaddr > maxImageBytes || p.Memsz > maxImageBytes-p.Vaddr {
			return fmt.Errorf("the code object has a segment of %#x bytes at %#x, and its image may take %#x at most", max(p.Memsz, p.Filesz), p.Vaddr, maxImageBytes)
		}
		o.segments = append(o.segments, p)
		o.Size = max(o.Size, roundUp(p.Vaddr+p.Memsz, pageBytes))
	}
	if o.Size == 0 {
		return errors.New("the code object has nothing to load")
	}
	return nil
}

func (o *Object) isCode(offset uint64) bool {
	for _, p := range o.segments {
		if p.Flags&elf.PF_X != 0 && offset-p.Vaddr < p.Filesz {
			return offset%4 == 0
		}
	}
	return false
}

func (o *Object) readRelocations() error {
	const packedRelocations elf.SectionType = 19 // SHT_RELR
	symbols, err := o.elf.DynamicSymbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return fmt.Errorf("the code object's symbols are damaged: %w", err)
	}
	for _, section := range o.elf.Sections {
		switch {
		case section.Flags&elf.SHF_ALLOC == 0:
		case section.Type == elf.SHT_REL || section.Type == packedRelocations:
			return stop.Refuse(stop.Place{}, "the relocations of section %q: only RELA is supported", section.Name)
		case section.Type == elf.SHT_INIT_ARRAY && section.Size > 0 && !o.loaded:
			return stop.Refuse(stop.Place{}, "constructors of global variables (section %q)", section.Name)
		case section.Type == elf.SHT_RELA:
			entries := make([]elf.Rela64, section.FileSize/uint64(binary.Size(elf.Rela64{})))
			if _, err := binary.Decode(o.contents(section), le, entries); err != nil {
				return fmt.Errorf("the code object's relocations are damaged: %w", err)
			}
			for _, entry := range entries {
				if err := o.addRelocation(entry, symbols); err != nil {
					return err
				}
			}
		}
	}
	slices.SortStableFunc(o.relocations, func(a, b relocation) int { return cmp.Compare(a.at, b.at) })
	return nil
}

func (o *Object) addRelocation(entry elf.Rela64, symbols []elf.Symbol) error {
	kind, index := elf.R_TYPE64(entry.Info), uint64(elf.R_SYM64(entry.Info))
	form, known := relocationForms[kind]
	switch {
	case kind == relocationNone:
		return nil
	case !known:
		return stop.Refuse(stop.Place{}, "relocation type %d, at %#x of the code object", kind, entry.Off)
	case entry.Off > o.Size-uint64(form.bytes) || index > uint64(len(symbols)):
		return fmt.Errorf("the code object is damaged: the relocation at %#x points outside it", entry.Off)
	}
	r := relocation{form: form, at: entry.Off, target: uint64(entry.Addend), absolute: kind != relocationRelative, order: len(o.relocations)}
	if kind != relocationRelative && index != 0 {
		symbol := symbols[index-1] // debug/elf leaves out symbol 0
		if symbol.Section == elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) != elf.STB_WEAK && !o.loaded {
			return fmt.Errorf("the code object uses %q, which it does not define", symbol.Name)
		}
		r.target += symbol.Value
		r.absolute = symbol.Section == elf.SHN_UNDEF || symbol.Section == elf.SHN_ABS
	}
	o.relocations = append(o.relocations, r)
	return nil
}

// Image returns the object's Size bytes as they must be at base.
func (o *Object) Image(base memory.Address) []byte {
	image := make([]byte, o.Size)
	o.place(base, 0, image)
	return image
}

// place writes the part of the image from an offset on, over zeros.
func (o *Object) place(base memory.Address, offset uint64, part []byte) {
	put := func(at uint64, bytes []byte) {
		if start := max(at, offset); start < min(at+uint64(len(bytes)), offset+uint64(len(part))) {
			copy(part[start-offset:], bytes[start-at:])
		}
	}
	for _, p := range o.segments {
		put(p.Vaddr, o.data[p.Off:][:p.Filesz])
	}
	var word [8]byte
	first := sort.Search(len(o.relocations), func(i int) bool { return o.relocations[i].at+uint64(len(word)) > offset })
	end := sort.Search(len(o.relocations), func(i int) bool { return o.relocations[i].at >= offset+uint64(len(part)) })
	near := slices.Clone(o.relocations[first:end])
	slices.SortFunc(near, func(a, b relocation) int { return cmp.Compare(a.order, b.order) })
	for _, r := range near {
		le.PutUint64(word[:], r.value(base))
		put(r.at, word[:r.form.bytes])
	}
}

func (r relocation) value(base memory.Address) uint64 {
	value := r.target
	if !r.absolute {
		value += uint64(base)
	}
	if r.form.fromPlace {
		value -= uint64(base) + r.at
	}
	return value >> r.form.shift
}

// Placed is a memory.Reader that has an object's image and nothing else. It keeps no copy.
type Placed struct {
	Object *Object
	Base   memory.Address
}

func (p Placed) Read(at memory.Address, into []byte) error {
	switch offset := uint64(at - p.Base); {
	case len(into) == 0:
	case offset >= p.Object.Size:
		return &memory.UnmappedError{Address: at}
	case uint64(len(into)) > p.Object.Size-offset:
		return &memory.UnmappedError{Address: p.Base + memory.Address(p.Object.Size)}
	default:
		clear(into)
		p.Object.place(p.Base, offset, into)
	}
	return nil
}
