package stage

import (
	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// allocator shares a group's GS_ALLOC_REQ among its waves, and holds the primitives
// that they export against it.
type allocator struct {
	// corners is how many vertices a primitive has. It is 0 for a legacy vertex
	// program, whose allocation is ours and needs no check.
	corners int
	at      [work.Connection + 1]ir.Offset // of the two exports

	allocation spv.ID // a shared variable
	earlier    spv.ID // a private one: what this lane's request replaced
}

const (
	allocatorBytes = 16
	requested      = 1 << 31 // tells an allocation of nothing from none
)

// note is given each export of the program.
func (a *allocator) note(export *ir.Node) {
	if work.Output(export.Imm) <= work.Connection {
		a.at[export.Imm] = export.At
	}
}

func (a *allocator) declare(w *writer) {
	if a.allocation == 0 {
		a.allocation, a.earlier = w.m.Global(spv.StorageClassWorkgroup, w.u32), w.m.Global(spv.StorageClassPrivate, w.u32, w.m.U32(0))
	}
}

func (a *allocator) begin(w *writer) {
	a.declare(w)
	w.Do(spv.OpStore, a.allocation, w.m.U32(0))
	w.barrier()
}

func (a *allocator) request(w *writer, counts spv.ID) {
	a.declare(w)
	group, relaxed := w.m.U32(uint32(spv.ScopeWorkgroup)), w.m.U32(0)
	w.Do(spv.OpStore, a.earlier, w.Op(spv.OpAtomicExchange, w.u32, a.allocation, group, relaxed, w.with(spv.OpBitwiseOr, counts, requested)))
}

// counts is work.Allocated.
func (a *allocator) counts(w *writer) (vertices, primitives spv.ID) {
	allocation := w.Op(spv.OpLoad, w.u32, a.allocation)
	return w.with(spv.OpBitwiseAnd, allocation, 0x7ff), w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, allocation, 12), 0x7ff)
}

// connect is work.Connect.
func (s *exporter) connect() (lanes fields, ok spv.ID) {
	w, connection := s.w, s.exportOf(work.Connection)
	for i := range uint32(3) {
		lanes = append(lanes, w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, connection, work.CornerShift*i), work.CornerMask))
	}
	return lanes, w.Op(spv.OpULessThan, w.boolean, connection, w.m.U32(work.NoConnection))
}

// join waits for the whole group, and makes the CPU back end's checks.
func (a *allocator) join(s *exporter, lanes []spv.ID, stop spirv.StopIf) {
	w := s.w
	w.barrier()
	if a.corners == 0 {
		return
	}
	missing, again := w.isZero(w.Op(spv.OpLoad, w.u32, a.allocation)), w.isNonZero(w.Op(spv.OpLoad, w.u32, a.earlier))
	stop(missing, a.at[work.Allocation], geometry.NoAllocation, w.m.U32(0))
	stop(again, a.at[work.Allocation], geometry.SecondAllocation, w.m.U32(0))
	vertices, primitives := a.counts(w)
	for slot, lane := range lanes {
		s.slot = slot
		corners, drawn := s.connect()
		drawn = w.both(drawn, w.Op(spv.OpULessThan, w.boolean, lane, primitives))
		for _, corner := range corners[:a.corners] {
			stop(w.both(drawn, w.Op(spv.OpUGreaterThanEqual, w.boolean, corner, vertices)), a.at[work.Connection], geometry.UnallocatedVertex, corner)
		}
	}
}

// OnlyLaunched takes the effects from those waves of a group that the hardware would
// not launch. A host's workgroup has them all, and they must meet its barriers.
func OnlyLaunched(f *ir.Func, lanes uint32) *ir.Func {
	if lanes <= f.Wave {
		return f
	}
	r := ir.NewRewriter(f)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if op := f.Op(v); op == ir.Export || writesMemory(f, v) || op == ir.Stop && f.Divergent(f.Arg(v, 0)) {
			args[0] = r.And(args[0], r.LtU(r.Value(ir.WaveIndex, ir.I32, 0), r.Value(ir.WaveInput, ir.I32, uint64(work.WaveCount))))
		}
		return r.Copy(v, args)
	}
	return r.Run()
}

// computeStage is the part of an NGG program that runs as compute which must wait for its whole group.
type computeStage struct {
	exporter
	allocator
}

func (s *computeStage) Model() spv.ExecutionModel                 { return spv.ExecutionModelGLCompute }
func (s *computeStage) Finish(f *ir.Func) *ir.Func                { return f }
func (s *computeStage) Begin(entry *spv.Function)                 { s.begin(s.writeTo(entry)) }
func (s *computeStage) Input(*spv.Function, ir.Op, uint64) spv.ID { panic("AsCompute leaves no input") }
func (s *computeStage) End(*spv.Function, []spv.ID)               {}

func (s *computeStage) Limits(host abi.Host) (invocations, sharedBytes uint32) {
	return host.MaxInvocations, host.SharedBytes - allocatorBytes
}

func (s *computeStage) Export(f *spv.Function, imm uint64, slot int, value spv.ID) {
	if work.Output(imm) == work.Allocation {
		s.request(s.writeTo(f), value)
	} else {
		s.exporter.Export(f, imm, slot, value)
	}
}

func (s *computeStage) Join(entry *spv.Function, lanes []spv.ID, stop spirv.StopIf) {
	s.writeTo(entry)
	s.join(&s.exporter, lanes, stop)
}
