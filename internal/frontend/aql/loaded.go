package aql

import (
	"maps"
	"slices"

	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Loaded is the code objects that a runtime has put in guest memory. A kernel runs
// without its own, but has no name then, and no list of where its indirect calls may go.
type Loaded struct {
	Objects  []Object
	programs map[memory.Address]work.Program // by descriptor
}

// Object is a code object at its addresses.
type Object struct {
	memory.Range
	*codeobject.Object
}

// Add notes an object whose address 0 is at base, in place of any that it overlaps.
func (l *Loaded) Add(base memory.Address, o *codeobject.Object) {
	image := memory.Range{Start: base, Size: o.Size}
	l.Remove(image)
	l.Objects = append(l.Objects, Object{image, o})
}

// Remove forgets the objects that have some bytes in r.
func (l *Loaded) Remove(r memory.Range) {
	l.Objects = slices.DeleteFunc(l.Objects, func(o Object) bool {
		if o.Overlaps(r) {
			maps.DeleteFunc(l.programs, func(at memory.Address, _ work.Program) bool { return o.has(at) })
		}
		return o.Overlaps(r)
	})
}

func (o Object) has(at memory.Address) bool { return o.Holds(memory.Range{Start: at, Size: 1}) }

// kernelAt returns the kernel that has a descriptor, or nil, and the base of its object.
func (l *Loaded) kernelAt(descriptor memory.Address) (*codeobject.Kernel, memory.Address) {
	for _, o := range l.Objects {
		if o.has(descriptor) {
			return o.KernelDescribedAt(uint64(descriptor - o.Start)), o.Start
		}
	}
	return nil, 0
}

// KernelOf returns the kernel that a dispatch names, or nil.
func (l *Loaded) KernelOf(raw *[PacketBytes]byte) *codeobject.Kernel {
	k, _ := l.kernelAt(decodeDispatch(raw).Descriptor)
	return k
}

func (l *Loaded) program(descriptor memory.Address) work.Program {
	program, known := l.programs[descriptor]
	if known {
		return program
	}
	if k, base := l.kernelAt(descriptor); k != nil {
		if l.programs == nil {
			l.programs = map[memory.Address]work.Program{}
		}
		program = k.Program(base)
		l.programs[descriptor] = program
	}
	return program
}
