package vulkan

import (
	"context"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// programs are the modules that have been translated and compiled.
type programs struct {
	cache     compiler.Cache
	compiled  recent[*compiler.Module, compiled]
	hostFloat bool
}

type compiled struct {
	pipeline *pipeline
	tables   *buffer // the module's constants, if it has any
}

func newPrograms(o backend.Options) programs {
	go gospv.Prepare(softfloat.FMA32Routine) // the first translation would wait for it, and reports its error
	return programs{cache: compiler.Cache{Disk: compiler.OpenDisk()}, hostFloat: o.HostFloat}
}

// Dispatch translates d's program unless a module fits, and records it.
func (b *Backend) Dispatch(ctx context.Context, d *work.Dispatch) error {
	return b.report(b.dispatch(ctx, d))
}

func (b *Backend) dispatch(ctx context.Context, d *work.Dispatch) error {
	if err := b.admit(ctx, d); err != nil {
		return err
	}
	binding, p, err := b.prepare(ctx, d, nil)
	if err != nil {
		return err
	}
	writes, err := b.expose(ctx, d, binding)
	if err != nil {
		return err
	}
	return b.run(ctx, d, p, binding.Params, writes)
}

// prepare returns the module for an admitted dispatch or a stage of a draw, with
// its parameters, which last until the next call.
func (b *Backend) prepare(ctx context.Context, d *work.Dispatch, variant compiler.Variant) (*compiler.Binding, *pipeline, error) {
	m := &b.memory
	*m = currentMemory{Backend: b, ctx: ctx, launch: d}
	b.mirror.quads.wanted = nil
	binding, err := b.bind(d, variant)
	if err != nil {
		return nil, nil, err
	}
	for _, descriptor := range binding.Module.Lifted.Images(d, m) {
		if !metadata.HasMetadata(descriptor) {
			continue
		}
		if err := metadata.EliminateImage(m, d.State.GPU, descriptor); err != nil {
			return nil, nil, metadata.Placed(err, placeOf(d))
		}
	}
	if m.wrote { // the parameters may hold what was there before
		if binding, err = b.bind(d, variant); err != nil {
			return nil, nil, err
		}
	}

	c, err := b.programs.compiled.get(binding.Module, func() (compiled, error) { return b.compile(d, binding.Module) })
	if err != nil {
		return nil, nil, err
	}
	c.passTables(binding.Params)
	return binding, c.pipeline, nil
}

func (b *Backend) bind(d *work.Dispatch, variant compiler.Variant) (*compiler.Binding, error) {
	target := compiler.Target{Host: b.queue.host, HostFloat: b.programs.hostFloat, Variant: variant}
	target.Host.SpanBits = b.mirror.spanBits
	binding, err := b.programs.cache.Prepare(d, target, &b.memory)
	if err == nil && binding.Translated {
		b.stats.Translations++
		b.stats.TranslateTime += binding.Module.TranslateTime
		b.stats.Programs = append(b.stats.Programs, binding.Module.Stats)
	}
	return binding, err
}

// compile leaves a vertex or fragment shader to the pipelines that will have it.
func (b *Backend) compile(d *work.Dispatch, module *compiler.Module) (c compiled, err error) {
	if err := dump(d.Program.Label(), module.Words); err != nil {
		return c, err
	}
	if _, staged := module.Made.(spirv.Stage); staged {
		c.pipeline = new(pipeline)
	} else if c.pipeline, err = b.queue.compile(module.Words); err != nil {
		return c, stop.Refuse(placeOf(d), "%s cannot compile the program: %v", b.Name(), err)
	}
	c.pipeline.ldsBuffer, c.pipeline.loops, c.pipeline.stop = module.LDSBuffer, module.Loops, module.Stop
	c.tables, err = b.queue.constantBuffer(module.Tables)
	return c, err
}

// constantBuffer returns nil for no words.
func (d *device) constantBuffer(words []uint32) (*buffer, error) {
	if len(words) == 0 {
		return nil, nil
	}
	b, err := d.newBuffer(uint64(4*len(words)), addressable, localMemory|visibleMemory, visibleMemory)
	if err == nil {
		copy(b.bytes, bytesOf(words))
	}
	return b, err
}

func (c compiled) passTables(params []uint32) {
	if c.tables != nil {
		params[abi.ParamTables], params[abi.ParamTables+1] = uint32(c.tables.address), uint32(c.tables.address>>32)
	}
}

// destroy frees what the queue does not. The device must be idle.
func (p *programs) destroy(d *device) {
	p.compiled.dropAll(func(c compiled) { d.destroy(c.tables) })
}

// currentMemory is guest memory as the work so far leaves it.
type currentMemory struct {
	*Backend
	ctx    context.Context
	launch *work.Dispatch
	wrote  bool
}

func (m *currentMemory) Span(at memory.Address) (abi.Span, bool) { return m.mirror.Span(at) }

func (m *currentMemory) Read(at memory.Address, into []byte) error {
	if err := m.mirror.pull(m.ctx, memory.Range{Start: at, Size: uint64(len(into))}); err != nil {
		return err
	}
	return m.mirror.space.Read(at, into)
}

func (m *currentMemory) Write(at memory.Address, data []byte) error {
	err := m.mirror.space.Write(at, data)
	if err == nil {
		m.wrote = true
		m.mirror.changed(memory.Range{Start: at, Size: uint64(len(data))})
	}
	return err
}

func (m *currentMemory) Constant(memory.Range) (uint32, bool) { return 0, false }

func (m *currentMemory) Record(c work.Command) error {
	f, ok := c.(*work.Clear)
	if !ok {
		return backend.ErrNeedsHost
	}
	m.wrote = true
	return m.fill(m.ctx, f)
}
