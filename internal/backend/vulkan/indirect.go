package vulkan

import (
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// The guest's indirect arguments reach the host's indirect commands through a
// kernel, which checks them against what the host promises.

// pastLimits is the sched.Stopper of those kernels. It holds the device's name.
type pastLimits string

func (pastLimits) MayStop() bool { return true }

func (name pastLimits) Stop(site uint32, _ uint64, origin stop.Place) error {
	what := "indirect work of so many groups"
	if site == setup.IndicesPastBuffer {
		what = "an indirect draw with a triangle across the end of its index buffer"
	}
	return stop.Refuse(origin, "%s is not supported on %s", what, name)
}

func (b *Backend) recordIndirectDispatch(l *launch) error {
	const gridBytes = 12
	arguments := memory.Range{Start: l.Indirect, Size: gridBytes}
	from, err := b.source(arguments, 4)
	if err != nil {
		return err
	}
	kernel, err := b.pipelines.BuiltinKernel(setup.ConvertDispatchBuiltin)
	if err != nil {
		return err
	}
	if err := b.reserve(0, l); err != nil {
		return err
	}
	grid, err := b.scratch(l, gridBytes)
	if err != nil {
		return err
	}
	b.sched.Barrier()
	constants := setup.IndirectDispatch{From: from.Address(), To: grid.Address(), Limits: l.Groups, Refusal: b.sched.Refusal(pastLimits(b.Name()), &l.Origin)}
	b.sched.Launch(l.Predicated, func() { sched.Kernel(b.sched, kernel, &constants, 1) })
	b.order(l)
	b.noteWrites(l)
	clear(l.Params[abi.ParamFirstGroup:][:3])
	b.sched.Dispatch(&l.program.Program, l.Params, sched.Grid{Indirect: grid, Predicated: l.Predicated}, &l.Origin)
	b.sched.Counters.Dispatches++
	return b.sched.Feed()
}

const (
	drawRecordBytes  = uint32(unsafe.Sizeof(setup.DrawRecord{}))
	maxIndirectDraws = 1<<16 - 1 // which every host takes in one command
)

// arguments returns what an indirect draw reads of its arguments, and of its count.
func (r *drawRun) arguments() []memory.Range {
	in := &r.Indirect
	size := uint64(in.Count-1)*uint64(in.Stride) + 16 + 4*uint64(min(r.Assembly.IndexBytes, 1))
	ranges := []memory.Range{{Start: in.Arguments, Size: size}}
	if in.CountAt != 0 {
		ranges = append(ranges, memory.Range{Start: in.CountAt, Size: 4})
	}
	return ranges
}

// holdsArguments reports whether an indirect draw is in progress, with arguments or a count in some bytes.
func (r *drawRun) holdsArguments(bytes memory.Range) bool {
	if r.Draw == nil || !r.isIndirect() {
		return false
	}
	for each := range r.buffers.Aliases.All(bytes) {
		if slices.ContainsFunc(r.arguments(), each.Overlaps) {
			return true
		}
	}
	return false
}

// writesArguments reports whether the draw may change them. The device reads all of them
// first, and the command processor would read them again afterwards for its registers.
func (r *drawRun) writesArguments() (writes bool) {
	note := func(bytes memory.Range) { writes = writes || r.holdsArguments(bytes) }
	r.vertex.eachWrite(note)
	if r.pixel.program != nil {
		r.pixel.eachWrite(note)
	}
	if config, err := texture.ConfigOf(r.Vertex.State.GPU); err == nil {
		for s := range r.Surfaces {
			note(surfaceBytes(config, s))
		}
	}
	return writes
}

// convertArguments records, ahead of the pass, what makes d an indirect draw of the host's.
func (r *drawRun) convertArguments(d *sched.Draw) error {
	if r.Indirect.Count > maxIndirectDraws || r.Indirect.Stride%4 != 0 || r.writesArguments() {
		return backend.ErrNeedsHost
	}
	var addresses [2][2]uint32
	read := r.arguments()
	for i, bytes := range read {
		at, err := r.source(bytes, 4)
		if err != nil {
			return err
		}
		addresses[i] = at.Address()
	}
	form := setup.DrawForm{Indexed: min(r.Assembly.IndexBytes, 1), HasCount: asWord(r.Indirect.CountAt != 0), Invocations: r.Assembly.Invocations}
	form.First, form.Next, _ = stage.Rhythm(&r.Assembly, 0)
	if r.route == backend.MeshShader {
		form.GroupItems, form.Lanes = r.shape.GroupItems, r.shape.Lanes
	}
	kernel, err := r.pipelines.Kernel("arguments", form, func() ([]uint32, error) { return stage.Kernel(setup.ConvertDrawBuiltin, stage.Words(&form)...) })
	if err != nil {
		return err
	}
	if err := r.reserve(r.tableBytes(), &r.vertex, &r.pixel); err != nil {
		return err
	}
	if d.Indirect, err = r.scratch(&r.vertex, uint64(r.Indirect.Count*drawRecordBytes)); err != nil {
		return err
	}
	r.sched.Order(read, nil)
	constants := setup.IndirectDraws{Arguments: addresses[0], CountAt: addresses[1], Records: d.Indirect.Address(),
		Count: r.Indirect.Count, Stride: r.Indirect.Stride, IndexCount: r.Assembly.IndexCount, Meshlets: r.guest.draw.Meshlets,
		Refusal: r.sched.Refusal(pastLimits(r.Name()), &r.Origin)}
	r.sched.Launch(r.Predicated, func() { sched.Kernel(r.sched, kernel, &constants, r.Indirect.Count) })
	d.Numbers = [3]uint32{r.Indirect.Count, drawRecordBytes}
	return r.passRecords(d.Indirect)
}

func (r *drawRun) passRecords(at sched.Slice) error {
	before := r.guest.draw
	r.guest.draw.Records = at.Address()
	return r.renumber(&before)
}
