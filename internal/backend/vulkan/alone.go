package vulkan

import (
	"cmp"
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// alone records and runs work that the device may get wrong, in a way that shows
// afterwards: it cuts a loop short, or record has it set *refusal. Then only the host's
// copy of memory is right. So that must be whole, and no other work may share the batch.
func (b *Backend) alone(place stop.Place, record func(refusal *error) error) error {
	if err := b.read(memory.All, backend.ForLoopCheck); err != nil {
		return err
	}
	samples, err := b.sched.Samples(backend.ForLoopCheck)
	if err = cmp.Or(err, b.sched.Wait(backend.ForLoopCheck)); err != nil || b.sched.Stopped != nil {
		return err
	}
	var refusal error
	err = record(&refusal)
	// Whatever becomes of the context, nobody may read before the outcome is known.
	b.sched.Context = context.Background()
	if err := b.sched.Wait(backend.ForLoopCheck); err != nil {
		return err
	}
	if b.sched.Stopped == sched.ErrLoopCut {
		refusal = stop.Refuse(place, "the program's loops pass 65,535 iterations, where %s silently ends them", b.Name())
	} else if b.sched.Stopped != nil || refusal == nil {
		return err
	}
	b.textures.Discard()
	b.buffers.Discard()
	b.sched.Stopped = nil
	return cmp.Or(b.sched.Fail(b.sched.SetSamples(samples)), refusal)
}

// unlessItCallsHost runs a dispatch that may call its host, as one with an assert may. Vulkan lets
// the host neither see nor change memory while work runs, so a call stops it, and it is undone.
func (b *Backend) unlessItCallsHost(l *launch) error {
	place := placeOf(&l.Dispatch)
	return b.alone(place, func(refusal *error) error {
		if err := b.recordDispatch(l); err != nil {
			return err
		}
		b.sched.Context = context.Background()
		err := b.sched.Wait(backend.ForStop)
		if err == nil && b.sched.Stopped != nil { // The call may have made another wave stop first.
			b.sched.Stopped, *refusal = nil, backend.DeclineCall(place)
		}
		return err
	})
}

// recordAlone puts the counts of a stream-out back if the draw is refused.
func (r *drawRun) recordAlone() (err error) {
	if counts := r.StreamOut; counts != nil {
		before := *counts
		defer func() {
			if err != nil || r.sched.Stopped != nil {
				*counts = before
			}
		}()
	}
	return r.alone(placeOf(&r.Vertex), func(refusal *error) error {
		if err := r.record(); err != nil {
			return err
		}
		return r.checkBlends(refusal)
	})
}

// checkBlends looks at the targets in which the device may have blended a NaN into being.
func (r *drawRun) checkBlends(refusal *error) error {
	for i, a := range r.plan.Attachments {
		if !a.MayMakeNaNs || !r.rasterises {
			continue
		}
		texels, exponents := r.targets.Colors[i].Bytes(), texture.FormatOf(r.Colors[a.Index].Image).Exponents()
		if err := r.textures.WriteBack(texels, nil); err != nil {
			return err
		}
		err := r.buffers.CopyOut(memory.Set{texels}, func(_ memory.Address, bytes []byte, _ bool) {
			if !textures.Finite(bytes, exponents) {
				*refusal = r.unsupported(r.Origin, "blend factors for floats that are not finite")
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
