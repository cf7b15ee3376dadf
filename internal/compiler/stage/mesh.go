package stage

import (
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// MeshLimits are a host's. The zero value has no mesh shaders.
type MeshLimits struct {
	Invocations, SharedBytes uint32
	Vertices, OutputBytes    uint32 // of a group; it may have as many primitives as vertices
	Layers                   uint32
}

// Mesh gives a primitive or vertex program the outputs of a mesh shader, so that
// it keeps its own logic for culling and making primitives. Its push constants
// are a setup.Frame.
type Mesh struct {
	Vertex
	lanes              uint32
	limits             MeshLimits
	allocation, layers spv.ID // shared variables
}

// FitsMesh reports whether a mesh shader with groups of some lanes can do all
// that r asks for.
func (r *Raster) FitsMesh(lanes uint32, limits MeshLimits) bool {
	const builtInVectors = 6 // position, distances, indices and layer
	rotated := *r
	rotated.Style &^= setup.ProvokingLast
	return rotated.FitsVertex() && lanes <= limits.Vertices && lanes*16*uint32(r.Varyings.count+builtInVectors) <= limits.OutputBytes
}

// AsMesh rewrites a program that has been assembled. It may allocate for as many
// lanes as the guest allows, though it has fewer. It returns nil if the program
// has no GS_ALLOC_REQ.
func (r *Raster) AsMesh(f *ir.Func, lanes, allowed uint32, limits MeshLimits) (*ir.Func, *Mesh) {
	s := &Mesh{Vertex: Vertex{Raster: *r}, lanes: lanes, limits: limits}
	w := ir.NewRewriter(f)
	w.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		switch n := &f.Nodes[v]; {
		case n.Op == ir.WaveInput && work.GroupInput(n.Imm) == work.GroupNumber:
			return w.Add(w.Value(ir.GroupID, ir.I32, 0), w.Mul(w.Value(ir.GroupID, ir.I32, 1), w.Word(setup.GridWidth)))
		case n.Op == ir.WaveInput && work.GroupInput(n.Imm) != work.DrawNumber:
			return w.Word(0)
		case n.Op == ir.Export:
			if s.exported[n.Imm] = true; work.Output(n.Imm) == work.Allocation {
				checkAllocation(&w.Builder, args[0], args[1], allowed)
			}
		}
		return w.Copy(v, args)
	}
	if f = w.Run(); !s.exported[work.Allocation] {
		return nil, nil
	}
	return f, s
}

// Model is the stage's execution model.
func (s *Mesh) Model() spv.ExecutionModel { return spv.ExecutionModelMeshEXT }

// Limits are those of a workgroup, less the shared words that End needs.
func (s *Mesh) Limits() (invocations, sharedBytes uint32) {
	return s.limits.Invocations, s.limits.SharedBytes - 16 - 4*s.lanes
}

func (s *Mesh) allocated(f *spv.Function) spv.ID {
	if s.allocation == 0 {
		s.allocation = f.Module.Global(spv.StorageClassWorkgroup, f.Module.Int(32))
	}
	return s.allocation
}

// Begin starts the entry point.
func (s *Mesh) Begin(entry *spv.Function) {
	w := s.writeTo(entry)
	w.m.Extension("SPV_EXT_mesh_shader")
	w.m.Capability(spv.CapabilityMeshShadingEXT)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputVertices, s.lanes)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputPrimitivesEXT, s.lanes)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputTrianglesEXT)
	w.Do(spv.OpStore, s.allocated(entry), w.m.U32(0))
	w.barrier()
}

// Export keeps a value for End.
func (s *Mesh) Export(f *spv.Function, imm uint64, slot int, value spv.ID) {
	if work.Output(imm) == work.Allocation {
		f.Do(spv.OpStore, s.allocated(f), value)
	} else {
		s.Vertex.Export(f, imm, slot, value)
	}
}

// End hands the exports to the host, which wants their counts first, from the whole group.
func (s *Mesh) End(entry *spv.Function, lanes []spv.ID) {
	w := s.writeTo(entry)
	if s.Style&setup.UsesLayer != 0 { // which the guest exports with a vertex, and the host wants with a primitive
		s.layers = w.m.Global(spv.StorageClassWorkgroup, w.m.Array(w.u32, int(s.lanes)))
		for slot, lane := range lanes {
			s.slot = slot
			w.If(w.Op(spv.OpULessThan, w.boolean, lane, w.m.U32(s.lanes)), func() { w.Do(spv.OpStore, s.layerOf(lane), s.layer()) }, nil)
		}
	}
	w.barrier()
	allocation := w.Op(spv.OpLoad, w.u32, s.allocated(entry))
	count := func(shift uint32) spv.ID {
		return w.Ext(spv.GLSLUMin, w.u32, w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, allocation, shift), 0x7ff), w.m.U32(s.lanes))
	}
	vertices := count(0)
	primitives := w.Op(spv.OpSelect, w.u32, w.isZero(vertices), vertices, count(12))
	w.Do(spv.OpSetMeshOutputsEXT, vertices, primitives)
	for slot, lane := range lanes {
		s.slot, w.elements, w.element = slot, int(s.lanes), lane
		w.If(w.Op(spv.OpULessThan, w.boolean, lane, vertices), s.writeVertex, nil)
		w.If(w.Op(spv.OpULessThan, w.boolean, lane, primitives), func() { s.writeTriangle(vertices) }, nil)
	}
}

// writeTriangle gives a null primitive no area. A host takes flat values from the
// first vertex, so the provoking one goes there.
func (s *Mesh) writeTriangle(vertices spv.ID) {
	w, connection := s.w, s.exportOf(work.Connection)
	drawn := w.Op(spv.OpULessThan, w.boolean, connection, w.m.U32(work.NoConnection))
	corners := make(fields, 3)
	for i := range corners {
		corners[i] = w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, connection, uint32(work.CornerShift*i)), work.CornerMask)
		drawn = w.Op(spv.OpLogicalAnd, w.boolean, drawn, w.Op(spv.OpULessThan, w.boolean, corners[i], vertices))
	}
	if s.Style&setup.ProvokingLast != 0 {
		corners = fields{corners[2], corners[0], corners[1]}
	}
	t := w.m.Vector(w.u32, 3)
	indices := w.Op(spv.OpSelect, t, drawn, w.vector(w.u32, corners...), w.m.Null(t))
	w.output(spv.BuiltInPrimitiveTriangleIndicesEXT, t, indices)
	if s.layers != 0 {
		w.output(spv.BuiltInLayer, w.u32, w.Op(spv.OpLoad, w.u32, s.layerOf(w.part(w.u32, indices, 0))), spv.DecorationPerPrimitiveEXT)
	}
}

func (s *Mesh) layerOf(vertex spv.ID) spv.ID {
	return s.w.Op(spv.OpAccessChain, s.w.m.Pointer(spv.StorageClassWorkgroup, s.w.u32), s.layers, vertex)
}
