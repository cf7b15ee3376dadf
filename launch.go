package wavelift

import (
	"context"

	"github.com/wavelift/wavelift/internal/gpu"
)

// Object is an AMDHSA code object in a GPU's memory.
type Object gpu.Object

// Kernel is an entry point of an Object.
type Kernel gpu.Kernel

// Load maps a linked code object, version 4 or 5, at a free address. Loading
// the same bytes again returns the same Object, global variables and all.
//
// It also takes a clang offload bundle, or a HIP program or library. Of their
// code objects for this GPU, Kernel maps the one that it finds a name in.
func (g *GPU) Load(codeObject []byte) (*Object, error) {
	o, err := g.inner().Load(codeObject)
	return (*Object)(o), err
}

// Kernel finds a kernel by name.
func (o *Object) Kernel(name string) (*Kernel, error) {
	k, err := (*gpu.Object)(o).Kernel(name)
	return (*Kernel)(k), err
}

// Grid is the shape of a launch. In Size and Group, 0 for y or z means 1.
type Grid struct {
	Size  [3]uint32 // in work-items; it need not be a multiple of Group
	Group [3]uint32
	LDS   uint32 // dynamic bytes, which follow the kernel's static ones
}

// Launch starts a kernel. The arguments are its explicit ones, each of the size
// that the kernel declares: an Address for a pointer, a uint32 LDS address for
// a local pointer, and otherwise a number, slice or struct of fixed size, which
// is stored as encoding/binary does, with no padding.
//
// Cancelling ctx ends the work early, with the context's error.
func (g *GPU) Launch(ctx context.Context, k *Kernel, grid Grid, arguments ...any) error {
	return g.inner().Launch(ctx, (*gpu.Kernel)(k), gpu.Grid(grid), arguments)
}
