package vulkan

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// drawing is what a Backend keeps between draws.
type drawing struct {
	plan      *plan // of the last draw
	formats   map[texture.Format]*colorFormat
	pipelines recent[drawKey, vk.Pipeline]
	resolves  map[stage.Resolve]*resolver
	directs   map[directKey]compiler.StorableVariant // nil where the state rules it out
	replayed  map[memory.Address]bool                // programs that did not make a vertex shader
	current   drawRun                                // its buffers are reused
}

// drawRun is a draw on its way to the device.
type drawRun struct {
	*Backend
	*work.Draw
	ctx  context.Context
	plan *plan

	hull, emitter, vertex, pixel boundStage // the emitter is Draw.Geometry
	rasterises, direct           bool
	attachments                  attachments
	pipeline                     vk.Pipeline
	source                       plane    // of a resolve
	table                        []uint32 // see setup.Frame.Table
}

// Draw records d's geometry, and adds the rest to the open render pass.
func (b *Backend) Draw(ctx context.Context, d *work.Draw) error {
	r := &b.drawing.current
	r.Backend, r.Draw, r.ctx = b, d, ctx
	err := r.prepare()
	switch {
	case err != nil:
	case b.queue.host.CutsLoops && (r.hull.loops() || r.emitter.loops() || r.vertex.loops() || r.pixel.loops()):
		err = r.recordAlone()
	default:
		err = r.record()
	}
	r.Draw, r.ctx = nil, nil
	return b.report(err)
}

// Samples waits for the counted draws, and returns how many of their samples have passed.
func (b *Backend) Samples() (uint64, error) {
	var err error
	if b.queue.counter.promised > 0 {
		err = b.queue.wait(context.Background())
	}
	return b.queue.counter.total, b.report(err)
}

// unsupported refuses things that the device cannot do exactly.
func (b *Backend) unsupported(place stop.Place, things ...string) error {
	refusal := new(stop.Refusal)
	for _, what := range things {
		refusal.Reasons = append(refusal.Reasons, stop.Reason{What: fmt.Sprintf("a draw with %s is not supported on %s", what, b.Name()), Place: place})
	}
	return refusal
}

// prepare does all that may be refused. It changes nothing that the guest can see.
func (r *drawRun) prepare() error {
	q := r.queue
	if err := r.admit(r.ctx, &r.Vertex); err != nil {
		return err
	}
	if err := q.readyToDraw(r.Origin); err != nil {
		return err
	}
	if r.plan = r.planOf(r.Draw); r.plan.refusals != nil {
		return r.unsupported(r.Origin, r.plan.refusals...)
	}
	r.rasterises = !r.plan.area.Empty()
	if err := r.prepareStages(); err != nil || !r.rasterises {
		return err
	}
	if err := r.mirror.targets.trim(r.ctx, &q.pass.attachments); err != nil {
		return err
	}
	if err := r.findTargets(); err != nil {
		return r.unsupported(r.Origin, err.Error())
	}
	return r.findPipeline()
}

// readyToDraw makes what only draws need.
func (q *queue) readyToDraw(place stop.Place) error {
	if q.counter.pool != 0 {
		return nil
	}
	if q.draws.missing != "" {
		return stop.Refuse(place, "%s cannot draw: it lacks %s", q.name(), q.draws.missing)
	}
	err := q.arena.create(q.device)
	if err == nil {
		err = q.counter.create(q.device)
	}
	if err != nil {
		q.arena.destroy(q.device)
		return stop.Refuse(place, "%s cannot draw: %v", q.name(), err)
	}
	return nil
}

func (r *drawRun) findTargets() error {
	config, err := texture.ConfigOf(r.Vertex.State.GPU)
	if err != nil {
		return err
	}
	ts, a, open := &r.mirror.targets, &r.attachments, &r.queue.pass.attachments
	*a = attachments{samples: r.Multisample.Samples}
	for i, c := range r.plan.colors {
		if a.colors[i], err = ts.color(config, &r.Colors[c.index].Surface, c.format); err != nil {
			return err
		}
	}
	if t := &r.Tests; t.Depth.Exists() || t.Stencil.Exists() {
		if a.depth, err = ts.depth(config, &t.Depth, &t.Stencil); err != nil {
			return err
		}
	} else if len(r.queue.pass.draws) > 0 && a.colors == open.colors && a.samples == open.samples && open.depth != nil &&
		open.depth.current() && r.plan.area.In(open.depth.planes[0].Bounds()) && a.layers() == open.layers() {
		a.depth = open.depth // a draw with no tests does not end the pass
	}
	for t := range a.all {
		for i := range t.planes {
			if err := r.mirror.resident(&t.planes[i]); err != nil {
				return err
			}
		}
	}
	if r.Resolve {
		r.source = planeOf(config, &r.Colors[0].Surface, stage.ColorPlane)
		return r.mirror.resident(&r.source)
	}
	return nil
}

// recordAlone puts the counts of a stream-out back if the draw is refused.
func (r *drawRun) recordAlone() error {
	if counts := r.StreamOut; counts != nil {
		defer func(before work.StreamOut) {
			if r.queue.stopped != nil {
				*counts = before
			}
		}(*counts)
	}
	return r.alone(r.ctx, placeOf(&r.Vertex), r.record)
}

func (r *drawRun) record() error {
	if err := r.order(); err != nil {
		return err
	}
	if r.direct {
		return r.recordDirect()
	}
	return geometry.Feed(r.ctx, r.Draw, &r.memory, r.recordBatch)
}

// errStopped ends a draw because earlier work has stopped, which is what is reported.
var errStopped = errors.New("earlier work has stopped")

// makeWay brings guest memory and the targets up to date, and saves what the
// programs may overwrite.
func (r *drawRun) makeWay(s *boundStage, rasterises bool) error {
	ts := &r.mirror.targets
	if err := r.mirror.push(r.ctx); err != nil {
		return err
	}
	for _, writes := range [...][]memory.Range{s.writes, r.pixel.writes} {
		for _, w := range writes {
			if err := ts.save(r.ctx, w); err != nil {
				return err
			}
		}
	}
	if !rasterises {
		return nil
	}
	for t := range r.attachments.all {
		if err := ts.load(r.ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom sees to it that a stage's dispatch and its draw fall in one batch.
func (r *drawRun) makeRoom(s *boundStage, inputs, records uint32) error {
	q, a := r.queue, &r.queue.arena
	full := q.ringUsed+q.slotBytes(s.params)+q.slotBytes(r.pixel.params) > ringBytes || q.timer.full() || q.counter.full() ||
		a.inputsUsed+inputs+uint32(4*len(r.table)) > inputBytes
	if err := q.record(r.ctx, full); err != nil {
		return err
	}
	if q.stopped != nil {
		return errStopped
	}
	if a.recordsUsed+records > recordBytes {
		q.endPass()
		a.recordsUsed, q.last = 0, unknownStep
	}
	return nil
}

func (r *drawRun) noteWrites(s *boundStage) {
	for _, w := range s.writes {
		r.mirror.stored(w)
	}
}

// gather completes a draw, and adds it to the pass.
func (r *drawRun) gather(d *gatheredDraw) {
	q, p, a, ts := r.queue, r.plan, &r.attachments, &r.mirror.targets
	d.pipeline, d.dynamic, d.counted, d.frame.LastLayer = r.pipeline, &p.dynamic, r.Counted, a.layers()-1
	if len(r.table) > 0 {
		words, offset := q.arena.take(uint32(4 * len(r.table)))
		copy(words, r.table)
		d.frame.Table = split(q.arena.inputs.address + uint64(offset))
	}
	if r.pixel.pipeline != nil {
		r.fillHeader(r.pixel.params, 0)
		d.ringOffsets[0] = q.enter(r.pixel.pipeline, r.pixel.params, &r.Origin)
		r.noteWrites(&r.pixel)
	}
	q.gather(a, p.area, d)

	for _, t := range a.colors[:len(p.colors)] {
		ts.draw(t, stage.ColorPlane, p.area, a)
	}
	if r.Tests.WritesDepth && r.Tests.Depth.Exists() {
		ts.draw(a.depth, stage.DepthPlane, p.area, a)
	}
	if p.writesStencil {
		ts.draw(a.depth, stage.StencilPlane, p.area, a)
	}
}
