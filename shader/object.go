package shader

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// Object is an AMDHSA code object. It is safe for concurrent use.
type Object struct {
	object  *codeobject.Object
	kernels map[string]*codeobject.Kernel
}

// Load reads a linked code object. The result keeps data.
func Load(data []byte) (*Object, error) {
	object, err := codeobject.Parse(data)
	if err != nil {
		return nil, err
	}
	o := &Object{object: object, kernels: map[string]*codeobject.Kernel{}}
	for _, k := range object.Kernels {
		o.kernels[k.Name] = k
	}
	return o, nil
}

// Kernels returns the names of the object's kernels.
func (o *Object) Kernels() (names []string) {
	for _, k := range o.object.Kernels {
		names = append(names, k.Name)
	}
	return names
}

// Image returns the bytes to map at a Module's CodeAddress.
func (o *Object) Image(address uint64) []byte { return o.object.Image(memory.Address(address)) }

// Translate makes a module of one kernel. The error is a *wavelift.Refusal if
// the kernel cannot be carried out exactly on the host.
func (o *Object) Translate(kernel string, options Options) (*Module, error) {
	k := o.kernels[kernel]
	if k == nil {
		_, err := o.object.Kernel(kernel)
		return nil, err
	}
	gpu := profile.GFX1030
	if o.object.Chip == isa.GFX1013 {
		gpu = profile.GFX1013
	}
	if options.Group == [3]uint32{} {
		options.Group = k.Group()
	}
	d, err := k.Dispatch(options.Group, options.LDS, codeobject.Site{GPU: gpu, Image: options.address()})
	if err != nil {
		return nil, err
	}
	code := codeobject.Placed{Object: o.object, Base: options.address()}
	if !memory.All.Holds(memory.Range{Start: code.Base, Size: o.object.Size}) {
		return nil, fmt.Errorf("%#x bytes at %v pass the end of the 48-bit address space", o.object.Size, code.Base)
	}
	m, err := translateProgram(d, code, k.UserDataNames(), options, nil)
	if err != nil {
		return nil, err
	}
	arguments := k.Arguments()
	m.Arguments = slices.Grow(m.Arguments, len(arguments))
	for _, a := range arguments {
		m.Arguments = append(m.Arguments, Argument{a.Offset, a.Size, a.Kind, a.TypeName})
	}
	m.ArgumentBytes = k.ArgumentBytes()
	return m, nil
}
