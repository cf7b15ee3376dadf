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

func (l *Loaded) program(descriptor memory.Address) work.Program {
	program, known := l.programs[descriptor]
	if known {
		return program
	}
	if i := slices.IndexFunc(l.Objects, func(o Object) bool { return o.has(descriptor) }); i >= 0 {
		if l.programs == nil {
			l.programs = map[memory.Address]work.Program{}
		}
		program, _ = l.Objects[i].ProgramAt(descriptor, l.Objects[i].Start)
		l.programs[descriptor] = program
	}
	return program
}
