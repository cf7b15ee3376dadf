package vulkan

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Programs read memory by address, and never a target's image. So before one
// runs, what was drawn within its reach is saved.

// maxSpared is how many draws a target outwaits. Then one save is taken to cost
// less than finding the reach of all that follow.
const maxSpared = 64

// expose makes way for a dispatch. It returns the module's writes, or a closer
// bound on them, which spares the targets around them a load.
func (b *Backend) expose(ctx context.Context, d *work.Dispatch, binding *compiler.Binding) ([]memory.Range, error) {
	ts := &b.mirror.targets
	if len(ts.list) == 0 {
		return binding.Writes, nil
	}
	found := b.reach.Find(binding.Module.Lifted.Func, d, &b.memory)
	if err := ts.save(ctx, found.Touched...); err != nil {
		return nil, err
	}
	if slices.Contains(binding.Writes, abi.Marked) && !slices.ContainsFunc(found.Written, b.mirror.leavesSpan) {
		return found.Written, nil
	}
	return binding.Writes, nil
}

// order lets the draw's programs see what earlier draws wrote. It is the guest's
// fences that say when they may look.
func (r *drawRun) order() error {
	q, ts := r.queue, &r.mirror.targets
	switch {
	case r.Fenced || r.Resolve:
		q.endPass()
		if q.last == stageStep {
			q.last = unknownStep
		}
		for _, t := range ts.list {
			t.due = t.dirty()
		}
	case r.rasterises && r.attachments != q.pass.attachments:
		// A target that is no longer drawn to is likely to be read next.
		q.endPass()
		for _, t := range ts.list {
			left := !r.attachments.has(t) || t == r.attachments.depth && !r.Tests.WritesDepth && !r.plan.writesStencil
			t.due = t.due || left && t.dirty()
		}
	}
	if !slices.ContainsFunc(ts.list, func(t *target) bool { return t.due }) {
		return nil
	}
	touched := r.touched()
	for _, t := range ts.list {
		if !t.due {
			continue
		}
		if t.spared++; t.spared > maxSpared || slices.ContainsFunc(touched, t.overlaps) {
			if err := ts.saveTarget(r.ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// touched returns the bytes that the draw may read on the device, its own targets apart.
func (r *drawRun) touched() (set memory.Set) {
	// What one stage stores may be where the next finds its addresses.
	if r.hull.pipeline != nil || r.emitter.pipeline != nil || len(r.vertex.writes) > 0 {
		return memory.Set{memory.All}
	}
	add := func(s *boundStage, d *work.Dispatch) {
		for _, each := range r.reach.Find(s.module.Lifted.Func, d, &r.memory).Touched {
			set.Add(each)
		}
	}
	if add(&r.vertex, &r.Vertex); r.pixel.pipeline != nil {
		add(&r.pixel, &r.Pixel)
	}
	if a := &r.Assembly; r.direct {
		set.Add(memory.Range{Start: a.Indices, Size: uint64(a.Count) * uint64(a.IndexBytes)})
	}
	if r.Resolve && r.rasterises {
		set.Add(r.source.bytes)
	}
	return set
}
