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
	// vertsPerPrim is how many vertices a primitive has. It is 0 for a legacy vertex
	// program, for which we make the request, so it needs no check.
	vertsPerPrim int
	at           [work.PrimitiveExport + 1]ir.Offset // of the two exports

	counted spv.ID // a shared variable with the request
	earlier spv.ID // a private one: what this lane's request replaced
}

const (
	allocatorBytes = 16
	requested      = 1 << 31 // tells a request for nothing from no request
)

// note is given each export of the program.
func (a *allocator) note(export *ir.Node) {
	if work.Output(export.Imm) <= work.PrimitiveExport {
		a.at[export.Imm] = export.At
	}
}

func (a *allocator) declare(w *writer) {
	if a.counted == 0 {
		a.counted, a.earlier = w.m.Global(spv.StorageClassWorkgroup, w.u32), w.m.Global(spv.StorageClassPrivate, w.u32, w.m.U32(0))
	}
}

func (a *allocator) begin(w *writer) {
	a.declare(w)
	w.Do(spv.OpStore, a.counted, w.m.U32(0))
	w.barrier()
}

func (a *allocator) request(w *writer, counts spv.ID) {
	a.declare(w)
	group, relaxed := w.m.U32(uint32(spv.ScopeWorkgroup)), w.m.U32(0)
	w.Do(spv.OpStore, a.earlier, w.Op(spv.OpAtomicExchange, w.u32, a.counted, group, relaxed, w.with(spv.OpBitwiseOr, counts, requested)))
}

// counts is work.UnpackAllocReq.
func (a *allocator) counts(w *writer) (vertices, primitives spv.ID) {
	request := w.Op(spv.OpLoad, w.u32, a.counted)
	return w.with(spv.OpBitwiseAnd, request, 0x7ff), w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, request, 12), 0x7ff)
}

// unpackPrimitive is work.UnpackPrimitive.
func (s *exporter) unpackPrimitive() (lanes fields, ok spv.ID) {
	w, export := s.w, s.exportOf(work.PrimitiveExport)
	for i := range uint32(3) {
		lanes = append(lanes, w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, export, work.VertexIndexShift*i), work.VertexIndexMask))
	}
	return lanes, w.Op(spv.OpULessThan, w.boolean, export, w.m.U32(work.NullPrimitive))
}

// join waits for the whole group, and makes the CPU back end's checks.
func (a *allocator) join(s *exporter, lanes []spv.ID, stop spirv.StopIf) {
	w := s.w
	w.barrier()
	if a.vertsPerPrim == 0 {
		return
	}
	missing, again := w.isZero(w.Op(spv.OpLoad, w.u32, a.counted)), w.isNonZero(w.Op(spv.OpLoad, w.u32, a.earlier))
	stop(missing, a.at[work.GSAllocReq], geometry.NoAllocReq, w.m.U32(0))
	stop(again, a.at[work.GSAllocReq], geometry.SecondAllocReq, w.m.U32(0))
	vertices, primitives := a.counts(w)
	for slot, lane := range lanes {
		s.slot = slot
		indices, drawn := s.unpackPrimitive()
		drawn = w.both(drawn, w.Op(spv.OpULessThan, w.boolean, lane, primitives))
		for _, index := range indices[:a.vertsPerPrim] {
			stop(w.both(drawn, w.Op(spv.OpUGreaterThanEqual, w.boolean, index, vertices)), a.at[work.PrimitiveExport], geometry.UnallocatedVertex, index)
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
	if work.Output(imm) == work.GSAllocReq {
		s.request(s.writeTo(f), value)
	} else {
		s.exporter.Export(f, imm, slot, value)
	}
}

func (s *computeStage) Join(entry *spv.Function, lanes []spv.ID, stop spirv.StopIf) {
	s.writeTo(entry)
	s.join(&s.exporter, lanes, stop)
}
