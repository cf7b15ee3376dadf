package codeobject

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/stop"
)

// Object is a linked code object. It does not change after Parse.
type Object struct {
	*File
	Kernels []*Kernel
	// Size is the length of the object's image in guest memory.
	Size uint64

	loaded      bool
	segments    []*elf.Prog
	relocations []relocation // by place
	functions   []uint64     // offsets in the image, in the order of work.Program.Functions
	pointed     int          // how many of the first functions a relocation points at
}

// Kernel is an entry point of an Object.
type Kernel struct {
	Name string

	object       *Object
	descriptor   kernelDescriptor
	descriptorAt uint64 // offsets in the image
	entry        uint64
	metadata     kernelMetadata

	once   sync.Once // for these two
	source *source.Kernel
	title  string
}

const (
	osABIHSA = 64
	// ELF ABI versions are code object versions less two.
	abiVersionBias = 2
)

// Parse reads a linked code object. The result keeps data.
func Parse(data []byte) (*Object, error) { return parse(data, false) }

// ParseLoaded is Parse for an object that a runtime has loaded. That one has found the
// symbols which the object lacks, and runs its constructors. It has no Image.
func ParseLoaded(data []byte) (*Object, error) { return parse(data, true) }

func parse(data []byte, loaded bool) (*Object, error) {
	file, err := Open(data)
	if err != nil {
		return nil, err
	}
	switch header := file.elf.FileHeader; {
	case header.OSABI != osABIHSA:
		return nil, stop.Refuse(stop.Place{}, "a code object with OS ABI %d: only amdhsa (%d) is supported", uint8(header.OSABI), osABIHSA)
	case !loaded && header.ABIVersion < 4-abiVersionBias, header.ABIVersion > 6-abiVersionBias:
		return nil, stop.Refuse(stop.Place{}, "code object version %d: compile with -mcode-object-version=5", int(header.ABIVersion)+abiVersionBias)
	case header.Type != elf.ET_DYN:
		return nil, errors.New("the code object is not linked: link it with ld.lld -shared")
	}
	o := &Object{File: file, loaded: loaded}
	for _, read := range []func() error{o.readSegments, o.readRelocations, o.readKernels} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	o.findFunctions()
	return o, nil
}

func (o *Object) readKernels() error {
	all, err := o.metadata()
	if err != nil {
		return fmt.Errorf("the code object's metadata is damaged: %w", err)
	}
	symbols := make(map[string]elf.Symbol, len(o.symbols))
	for _, symbol := range o.symbols {
		symbols[symbol.Name] = symbol
	}
	for _, m := range all {
		symbol := symbols[m.Symbol]
		d, ok := o.descriptorAt(symbol)
		if !ok {
			return fmt.Errorf("the code object is damaged: kernel %q has no descriptor", m.Name)
		}
		entry := symbol.Value + uint64(d.EntryOffset)
		if !o.isCode(entry) {
			return fmt.Errorf("the code object is damaged: kernel %q starts at %#x, which is not code", m.Name, entry)
		}
		for i, a := range m.Arguments {
			if a.Offset > m.ArgumentBytes || a.Size > m.ArgumentBytes-a.Offset {
				return fmt.Errorf("the code object is damaged: argument %d of kernel %q lies outside its argument block", i+1, m.Name)
			}
		}
		o.Kernels = append(o.Kernels, &Kernel{Name: m.Name, object: o, descriptor: d, descriptorAt: symbol.Value, entry: entry, metadata: m})
	}
	return nil
}

// findFunctions lists where an indirect call may go: first the functions
// whose addresses are in the object's data, since they are the likeliest.
func (o *Object) findFunctions() {
	seen := map[uint64]bool{}
	for _, k := range o.Kernels {
		seen[k.entry] = true
	}
	add := func(offset uint64) {
		if !seen[offset] && o.isCode(offset) {
			seen[offset] = true
			o.functions = append(o.functions, offset)
		}
	}
	for _, r := range o.relocations {
		if !r.absolute {
			add(r.target)
		}
	}
	o.pointed = len(o.functions)
	for _, symbol := range o.symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			add(symbol.Value)
		}
	}
}

// Kernel finds a kernel by its symbol, its descriptor's, or its name in the source.
func (o *Object) Kernel(name string) (*Kernel, error) {
	if i := slices.IndexFunc(o.Kernels, func(k *Kernel) bool { return k.Name == name || k.metadata.Symbol == name }); i >= 0 {
		return o.Kernels[i], nil
	} else if k := o.kernelTitled(name); k != nil {
		return k, nil
	}
	const listed = 12
	var names []string
	for _, k := range o.Kernels[:min(len(o.Kernels), listed)] {
		names = append(names, k.Name)
	}
	switch {
	case len(o.Kernels) == 0:
		return nil, fmt.Errorf("no kernel is named %q: the object's metadata lists none", name)
	case len(o.Kernels) > listed:
		names = append(names, fmt.Sprintf("and %d more", len(o.Kernels)-listed))
	}
	return nil, fmt.Errorf("no kernel is named %q: the object has %s", name, strings.Join(names, ", "))
}

// RunsOn returns an error unless the object was compiled for gpu.
func (o *Object) RunsOn(gpu *profile.Profile) error {
	if o.Chip != gpu.Chip {
		return fmt.Errorf("the code object is for %s, but the GPU is %s", o.Processor, gpu.Name)
	}
	return nil
}
