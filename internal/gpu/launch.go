package gpu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
)

// Object is an AMDHSA code object in a GPU's memory.
type Object struct {
	gpu    *GPU
	parsed *codeobject.Object
	base   memory.Address
	parts  [][]byte // of a bundle, which has no parsed and no base
}

// Kernel is an entry point of an Object.
type Kernel struct {
	object *Object
	parsed *codeobject.Kernel
}

// Load maps a code object. Of a bundle, Kernel maps the part that it finds a name in.
func (g *GPU) Load(codeObject []byte) (*Object, error) {
	if parts, err := codeobject.Unbundle(bytes.NewReader(codeObject), int64(len(codeObject)), g.profile.Chip); err != nil {
		return nil, err
	} else if parts != nil {
		return &Object{gpu: g, parts: parts}, nil
	}
	return g.loadPlain(codeObject)
}

func (g *GPU) loadPlain(codeObject []byte) (*Object, error) {
	if o, ok := g.launcher.objects[string(codeObject)]; ok {
		return o, nil
	}
	parsed, err := codeobject.Parse(bytes.Clone(codeObject))
	if err != nil {
		return nil, err
	}
	if err := parsed.RunsOn(g.profile); err != nil {
		return nil, err
	}
	base, err := g.Place(parsed.Size)
	if err != nil {
		return nil, err
	}
	if err := g.Map(base, parsed.Image(base)); err != nil {
		return nil, err
	}
	if g.launcher.objects == nil {
		g.launcher.objects = map[string]*Object{}
	}
	o := &Object{gpu: g, parsed: parsed, base: base}
	g.launcher.objects[string(codeObject)] = o
	return o, nil
}

// Kernel finds a kernel by name.
func (o *Object) Kernel(name string) (*Kernel, error) {
	if o.parts != nil {
		_, part, err := codeobject.FindKernel(o.parts, name)
		if err != nil {
			return nil, err
		}
		if o, err = o.gpu.loadPlain(part); err != nil {
			return nil, err
		}
	}
	parsed, err := o.parsed.Kernel(name)
	if err != nil {
		return nil, err
	}
	return &Kernel{o, parsed}, nil
}

// Grid has the fields of wavelift.Grid, which converts to it.
type Grid struct {
	Size, Group [3]uint32
	LDS         uint32
}

// Launch starts a kernel with its explicit arguments.
func (g *GPU) Launch(ctx context.Context, k *Kernel, grid Grid, arguments []any) error {
	return g.timed(ctx, func() error { return g.launch(ctx, k, grid, arguments) })
}

func (g *GPU) launch(ctx context.Context, k *Kernel, grid Grid, arguments []any) error {
	if k == nil || k.object == nil || k.object.gpu != g {
		return errors.New("the kernel was not loaded on this GPU")
	}
	filled := func(v [3]uint32) [3]uint32 { return [3]uint32{v[0], cmp.Or(v[1], 1), cmp.Or(v[2], 1)} }
	launch := &codeobject.Launch{Grid: filled(grid.Size), Group: filled(grid.Group), LDS: grid.LDS}
	for i, argument := range arguments {
		if argument == nil || binary.Size(argument) < 0 {
			return fmt.Errorf("argument %d has the type %T, whose size is not fixed: use int32, float32, Address or the like", i+1, argument)
		}
		encoded, err := binary.Append(nil, binary.LittleEndian, argument)
		if err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
		launch.Arguments = append(launch.Arguments, encoded)
	}

	site := codeobject.Site{GPU: g.profile, Image: k.object.base, ID: g.launcher.launches}
	var err error
	if site.Block, err = g.nextBlock(k.parsed.BlockBytes()); err != nil {
		return err
	}
	block, dispatches, err := k.parsed.Prepare(launch, site)
	if err != nil {
		return err
	}
	if err := g.Write(site.Block, block); err != nil {
		return err
	}
	g.launcher.ringUsed += uint64(len(block))
	g.launcher.launches++
	for i := range dispatches {
		if err := g.engine.Record(ctx, &dispatches[i]); err != nil {
			return g.firstStop(ctx, err)
		}
	}
	return nil
}

// launcher is the memory that the runtime keeps for launches.
type launcher struct {
	objects  map[string]*Object // by their files' bytes
	ring     memory.Address     // of the launches' blocks; 0 until the first
	ringUsed uint64
	launches uint64
}

const ringBytes = 2 * codeobject.MaxBlockBytes

// nextBlock returns where in the ring a launch's block goes.
func (g *GPU) nextBlock(size uint64) (memory.Address, error) {
	l := &g.launcher
	if l.ring == 0 {
		ring, err := g.Alloc(ringBytes)
		if err != nil {
			return 0, err
		}
		l.ring = ring
	}
	if l.ringUsed+size > ringBytes {
		// Work that still runs may read the blocks that are about to be reused.
		if err := g.Finish(); err != nil {
			return 0, err
		}
		l.ringUsed = 0
	}
	return l.ring + memory.Address(l.ringUsed), nil
}
