package vulkan

import (
	"context"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Bounds on one host dispatch. lavapipe counts its groups in a 32-bit int.
const (
	maxLDSBufferBytes = 64 << 20
	maxHostGroups     = 1 << 30
)

// placeOf names a dispatch in a stop.
func placeOf(d *work.Dispatch) stop.Place {
	place := d.Origin
	place.Program = d.Program.Label()
	return place
}

// admit checks that d may start, and gives guest memory its place on the device.
func (b *Backend) admit(ctx context.Context, d *work.Dispatch) error {
	if b.queue.failed != nil {
		return b.queue.failed
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("the dispatch of %s was not started: %w", d.Program.Label(), err)
	}
	if d.State.InOrder {
		return stop.Refuse(placeOf(d), "ordered append: a Vulkan device does not promise to run waves in order")
	}
	if b.programs.compiled.made+b.drawing.pipelines.made >= generationSize {
		if err := b.sweep(ctx); err != nil {
			return err
		}
	}
	err := b.mirror.remap(ctx)
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok {
		refusal.Reasons[0].Place = placeOf(d)
	}
	return err
}

// run carries out an admitted dispatch, which may write the given ranges. The
// caller reports the queue's stop.
func (b *Backend) run(ctx context.Context, d *work.Dispatch, p *pipeline, params []uint32, writes []memory.Range) error {
	if !p.loops || !b.queue.host.CutsLoops {
		return b.record(ctx, d, p, params, writes)
	}
	return b.alone(ctx, placeOf(d), func() error { return b.record(ctx, d, p, params, writes) })
}

// alone records and runs work whose loops the device may cut short. Then only
// the host's copy of memory is right. So that must be whole, and no other work
// may share the batch.
func (b *Backend) alone(ctx context.Context, place stop.Place, record func() error) error {
	if err := b.mirror.pull(ctx, memory.All); err != nil {
		return err
	}
	if err := b.queue.wait(ctx); err != nil || b.queue.stopped != nil {
		return err
	}
	samples := b.queue.counter.total
	err := record()
	// Whatever becomes of ctx, nobody may pull before the outcome is known.
	if err := b.queue.wait(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if b.queue.stopped == errLoopCut {
		b.mirror.discard()
		b.queue.counter.total = samples
		b.queue.stopped = stop.Refuse(place, "the program's loops pass 65,535 turns, where %s silently ends them", b.Name())
	}
	return err
}

// record adds d to the batch, in as many pieces as the device's limits demand.
func (b *Backend) record(ctx context.Context, d *work.Dispatch, p *pipeline, params []uint32, writes []memory.Range) error {
	piece := pieceSize(d.Groups, b.queue.properties.Limits.MaxComputeWorkGroupCount, p.ldsBuffer)
	lds, err := b.reserveLDS(ctx, d, uint64(piece[0])*uint64(piece[1])*uint64(piece[2])*uint64(p.ldsBuffer))
	if err != nil {
		return err
	}
	if err := b.mirror.push(ctx); err != nil {
		return err
	}
	if err := b.mirror.fillQuads(ctx, &d.Origin); err != nil {
		return err
	}
	for _, r := range writes {
		b.mirror.stored(r)
	}
	b.fillHeader(params, lds)

	for done, more := [3]uint32{}, true; more; more = advance(&done, piece, d.Groups) {
		var groups [3]uint32
		for axis := range groups {
			params[abi.ParamFirstGroup+axis] = d.First[axis] + done[axis]
			groups[axis] = min(piece[axis], d.Groups[axis]-done[axis])
		}
		// Making room can bring an earlier stop to light, which ends the work.
		if err := b.queue.makeRoom(ctx, params); err != nil || b.queue.stopped != nil {
			return err
		}
		b.queue.dispatch(p, params, groups, &d.Origin)
	}
	return nil
}

// fillHeader sets the parameters that are the same for all pieces.
func (b *Backend) fillHeader(params []uint32, lds uint64) {
	params[abi.ParamLDS], params[abi.ParamLDS+1] = uint32(lds), uint32(lds>>32)
	params[abi.ParamBudget], params[abi.ParamTwo] = b.budget, 2
}

// pieceSize returns the largest box of groups that one host dispatch can take.
func pieceSize(groups, limits [3]uint32, ldsBytes uint32) (piece [3]uint32) {
	room := uint32(maxHostGroups)
	if ldsBytes > 0 {
		room = maxLDSBufferBytes / ldsBytes
	}
	for axis := range piece {
		piece[axis] = max(1, min(groups[axis], limits[axis], room))
		room /= piece[axis]
	}
	return piece
}

// advance moves to the next piece of a grid, x first, if there is one.
func advance(at *[3]uint32, piece, grid [3]uint32) bool {
	for axis := range at {
		if grid[axis]-at[axis] > piece[axis] {
			at[axis] += piece[axis]
			return true
		}
		at[axis] = 0
	}
	return false
}

// reserveLDS returns the device address of an LDS buffer of at least size bytes.
func (b *Backend) reserveLDS(ctx context.Context, d *work.Dispatch, size uint64) (uint64, error) {
	if size == 0 {
		return 0, nil
	}
	if b.lds != nil && b.lds.size < size {
		if err := b.queue.wait(ctx); err != nil {
			return 0, err
		}
		size = min(max(size, 2*b.lds.size), maxLDSBufferBytes)
		b.queue.destroy(b.lds)
		b.lds = nil
	}
	if b.lds == nil {
		var err error
		if b.lds, err = b.queue.deviceBuffer(size, addressable); err != nil {
			return 0, stop.Refuse(placeOf(d), "%s cannot hold %d bytes of LDS: %v", b.Name(), size, err)
		}
	}
	return b.lds.address, nil
}
