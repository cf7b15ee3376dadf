package vulkan

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/analysis"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// maxLDSBufferBytes bounds what one host dispatch takes for LDS that is not shared memory, and large scratch.
const maxLDSBufferBytes = 64 << 20

func (b *Backend) dispatch(d *work.Dispatch) error {
	if err := b.admit(d); err != nil {
		return err
	}
	l := &b.compute
	l.Dispatch = *d
	if d.Indirect != 0 {
		l.Groups = b.device.Properties.Limits.MaxComputeWorkGroupCount
	}
	if err := b.bindAll(func() error { return b.bind(l, nil) }, nil, l); err != nil {
		return err
	}
	checksLoops := l.loops() && b.device.Host.CutsLoops
	mayCallHost := l.State.Interrupts && l.Module.MayInterrupt()
	switch {
	case !backend.Basic(d) && checksLoops, d.Indirect != 0 && l.Module.LDSBuffer != 0:
		return backend.ErrNeedsHost
	case backend.Basic(d) && l.program.mayFill && b.filled(l):
		return b.sched.Failed
	case mayCallHost && b.isCompiling(l): // Its compile is long, and for nothing if it does.
		return backend.DeclineCall(placeOf(d))
	case b.options.Impatient && b.isCompiling(l):
		return &l.program.meanwhile
	}
	if err := b.awaitCompile(l); err != nil {
		return err
	}
	if err := b.textures.Prepare(&b.guest.images); err != nil {
		return metadata.Placed(err, placeOf(d))
	}
	if mayCallHost {
		return b.unlessItCallsHost(l)
	}
	if checksLoops {
		return b.alone(placeOf(d), func(*error) error { return b.recordDispatch(l) })
	}
	return b.recordDispatch(l)
}

// filled takes a dispatch for a fill, if it can prove it to be one. Then the host
// knows what a driver has cleared some metadata to, and need not ask the device.
func (b *Backend) filled(l *launch) bool {
	const leastItems = 256 // metadata takes more, and the proof costs the host more than a dispatch
	if uint64(l.Groups[0])*uint64(l.State.GroupSize()) < leastItems {
		return false
	}
	onHost := &b.programs.onHost
	onHost.guestMemory, onHost.written = &b.guest, onHost.written[:0]
	fill, ok := analysis.ConstantFill(l.Module.Lifted.Func, &l.Dispatch, onHost)
	ok = ok && !b.saveWaits(fill.Range) && b.fill(&fill) == nil
	if ok {
		b.sched.Counters.Dispatches++
	}
	return ok
}

// recordDispatch adds l to the batch, in as many pieces as the device's limits demand.
func (b *Backend) recordDispatch(l *launch) error {
	if err := b.acquireAll(l, nil); err != nil {
		return err
	}
	if !l.Overlaps && l.Module.MayStop() {
		b.sched.FollowStops()
	}
	if l.Indirect != 0 {
		return b.recordIndirectDispatch(l)
	}
	ldsBytes := l.Module.LDSBuffer
	piece := pieceSize(l.Groups, b.device.Properties.Limits.MaxComputeWorkGroupCount, l.Module.Module)
	for done, more := [3]uint32{}, true; more; more = advance(&done, piece, l.Groups) {
		grid := sched.Grid{Predicated: l.Predicated}
		for axis := range grid.Groups {
			l.Params[abi.ParamFirstGroup+axis] = l.First[axis] + done[axis]
			grid.Groups[axis] = min(piece[axis], l.Groups[axis]-done[axis])
		}
		if err := b.reserve(0, l); err != nil {
			return err
		}
		b.sched.EndPass()
		if ldsBytes != 0 {
			lds, err := b.scratch(l, uint64(piece[0])*uint64(piece[1])*uint64(piece[2])*uint64(ldsBytes))
			if err != nil {
				return err
			}
			l.setAddress(abi.ParamLDS, lds.Address())
		}
		if done == [3]uint32{} { // the pieces of one dispatch need no order
			b.order(l)
		} else {
			b.sched.Join(l.Reads, append(l.Writes, l.MaybeDirty...))
		}
		b.noteWrites(l)
		b.sched.Dispatch(&l.program.Program, l.Params, grid, &l.Origin)
		if err := b.sched.Charge(uint64(grid.Groups[0]) * uint64(grid.Groups[1]) * uint64(grid.Groups[2]) * l.Module.GroupWork); err != nil {
			return err
		}
	}
	b.sched.Counters.Dispatches++
	return b.sched.Feed()
}

// reserve makes room in one batch for some inputs and the parameters of some launches.
// That can bring an earlier stop to light, which ends the work.
func (b *Backend) reserve(inputBytes uint32, launches ...*launch) error {
	needs := sched.Needs{Inputs: inputBytes}
	for _, l := range launches {
		if l.program != nil {
			needs.Parameters += b.sched.ParameterBytes(l.Params)
		}
	}
	if err := b.sched.Reserve(needs); err != nil || b.sched.Stopped == nil {
		return err
	}
	return errStopped
}

func (b *Backend) scratch(l *launch, bytes uint64) (sched.Slice, error) {
	at, err := b.sched.Scratch(bytes)
	if err != nil {
		return at, cmp.Or[error](b.sched.Failed, stop.Refuse(placeOf(&l.Dispatch), "%s cannot hold %d bytes of LDS and exports: %v", b.Name(), bytes, err))
	}
	return at, nil
}

// pieceSize returns the largest box of groups that one host dispatch can take.
func pieceSize(groups, limits [3]uint32, m *spirv.Module) (piece [3]uint32) {
	const leastInvocations = 1 << 20 // fewer would leave much of a large GPU idle
	room := uint32(min(setup.MaxGroups, max(sched.BatchWork/m.GroupWork, leastInvocations/uint64(m.Invocations))))
	if m.LDSBuffer > 0 {
		room = min(room, maxLDSBufferBytes/m.LDSBuffer)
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
