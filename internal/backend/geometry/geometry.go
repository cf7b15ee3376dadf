// Package geometry is the fixed-function work that comes before and between a
// draw's programs: it reads indices, assembles primitives, tessellates patches,
// and shares all of them out among workgroups. Both back ends use it.
package geometry

import (
	"context"
	"sync"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Run runs a batch of Draw.Hull, Draw.Geometry or Draw.Vertex. It must not keep the batch.
type Run func(stage *work.Dispatch, b *Batch) error

// Feed calls run for each batch of a draw, in drawing order. It reads the
// tessellation factors through m after it has run the hull batch that makes them.
func Feed(ctx context.Context, d *work.Draw, m memory.Reader, run Run) error {
	f := feeders.Get().(*feeder)
	defer func() {
		f.Draw, f.ctx, f.memory, f.run, f.err, f.vertices.stage, f.emitters.stage = nil, nil, nil, nil, nil, nil, nil
		feeders.Put(f)
	}()
	f.Draw, f.ctx, f.memory, f.run, f.window.count, f.innerEdges = d, ctx, m, run, 0, 0
	f.patches.reset(&d.Hull)
	f.startPackers()
	if d.Statistics != nil {
		if err := f.countAssembled(); err != nil {
			return err
		}
	}
	for instance := range d.Assembly.Instances {
		f.instance = d.Assembly.FirstInstance + instance
		f.front.forgetVertices()
		emit, emitted := f.addAssembled, false
		if d.Assembly.Topology == work.Patches {
			emit = f.addPatch
		}
		err := f.assemble(func(id uint32, vertices []uint32) error {
			emitted = true
			return emit(id, vertices)
		})
		if err != nil || !emitted { // then no instance has a primitive
			return err
		}
	}
	if err := f.flushPatches(); err != nil {
		return err
	}
	return f.flush(f.front)
}

var feeders = sync.Pool{New: func() any { return &feeder{} }}

// feeder is a draw on its way. Its buffers outlive the draw.
type feeder struct {
	*work.Draw
	ctx    context.Context
	memory memory.Reader
	run    Run
	err    error // of reading

	window     indexWindow
	positions  []uint32
	instance   uint32
	innerEdges uint32 // of the primitive that was assembled last

	patches     Batch
	factors     []byte
	tessellator tessellator

	vertices, emitters packer  // for Draw.Vertex and Draw.Geometry
	front              *packer // the one that assembled or tessellated primitives go to
}

func (f *feeder) startPackers() {
	a := &f.Assembly
	sizes := groupSizes{vertices: a.GroupVertices, primitives: a.GroupPrimitives, invocations: a.Invocations, amplification: a.Amplification, unshared: a.Unshared}
	f.front = &f.vertices
	if f.Rings.Bytes != 0 {
		f.front = &f.emitters
		f.emitters.start(&f.Geometry, sizes)
		f.emitters.most = min(f.emitters.most, int(f.Rings.Bytes/(f.Geometry.State.RingBytes*f.Geometry.State.Waves())))
		wave := f.Vertex.State.Wave
		sizes = groupSizes{vertices: wave, primitives: wave, invocations: 1, amplification: 1}
	}
	f.vertices.start(&f.Vertex, sizes)
}

func (f *feeder) runBatch(stage *work.Dispatch, b *Batch, amplification uint32) error {
	if b.Groups == 0 {
		return nil
	}
	if err := f.ctx.Err(); err != nil {
		return err
	}
	b.countWaves(stage.State.Wave, amplification)
	for g := 0; stage.State.Numbered && g < b.Groups; g++ { // a batch has no more than the 2,048 that the kernel allows
		b.Group[work.RingOffset][g] = uint32(g)
	}
	if f.Statistics != nil {
		f.countRuns(stage, b)
	}
	return f.run(stage, b)
}

// flush runs a packer's batch and all that comes of it.
func (f *feeder) flush(p *packer) error {
	defer p.reset(p.stage)
	if p == &f.emitters {
		return f.runGeometry()
	}
	return f.runBatch(p.stage, &p.Batch, p.amplification)
}

func (f *feeder) addAssembled(id uint32, vertices []uint32) error {
	return f.pack(f.front, id, vertices, func(lane, vertex uint32) {
		f.front.set(work.VertexID, lane, vertex)
		f.front.set(work.InstanceID, lane, f.instance)
	})
}
