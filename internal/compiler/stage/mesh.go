package stage

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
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
	allocator
	lanes  uint32
	limits MeshLimits
	// Shared variables, for what a primitive needs of its vertices.
	layers, positions spv.ID
}

// FitsMesh reports whether a mesh shader with groups of some lanes can do all
// that r asks for.
func (r *Raster) FitsMesh(lanes uint32, limits MeshLimits) bool {
	const builtInVectors = 6 // position, distances, indices and layer
	rotated := *r
	rotated.Style &^= setup.ProvokingLast
	rotated.DropsDegenerates = false // it needs no filter
	return rotated.FitsVertex() && lanes <= limits.Vertices && lanes*16*uint32(r.Varyings.count+builtInVectors) <= limits.OutputBytes
}

// AsMesh rewrites a program that has been assembled, for groups like those of its compute shader.
func (r *Raster) AsMesh(f *ir.Func, group Compute, limits MeshLimits) (*ir.Func, *Mesh) {
	s := &Mesh{Vertex: Vertex{Raster: *r}, allocator: allocator{vertsPerPrim: group.VertsPerPrim}, lanes: group.Lanes, limits: limits}
	w := ir.NewRewriter(f)
	w.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		switch n := &f.Nodes[v]; {
		case n.Op == ir.WaveInput && work.GroupInput(n.Imm) == work.GroupNumber:
			return w.Add(w.Value(ir.GroupID, ir.I32, 0), w.Mul(w.Value(ir.GroupID, ir.I32, 1), w.Word(setup.GridWidth)))
		case n.Op == ir.WaveInput && work.GroupInput(n.Imm) != work.DrawNumber:
			return w.Word(0)
		case n.Op == ir.Export:
			s.exported[n.Imm] = true
			s.note(n)
		}
		return w.Copy(v, args)
	}
	return w.Run(), s
}

// Model is the stage's execution model.
func (s *Mesh) Model() spv.ExecutionModel { return spv.ExecutionModelMeshEXT }

// Limits are those of a workgroup, less the shared words that Join needs.
func (s *Mesh) Limits(abi.Host) (invocations, sharedBytes uint32) {
	words := uint32(1)
	if s.DropsDegenerates {
		words += 4
	}
	return s.limits.Invocations, s.limits.SharedBytes - allocatorBytes - 4*words*s.lanes
}

// Begin starts the entry point.
func (s *Mesh) Begin(entry *spv.Function) {
	w := s.writeTo(entry)
	w.m.Extension("SPV_EXT_mesh_shader")
	w.m.Capability(spv.CapabilityMeshShadingEXT)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputVertices, s.lanes)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputPrimitivesEXT, s.lanes)
	w.m.ExecutionMode(entry, spv.ExecutionModeOutputTrianglesEXT)
	s.begin(w)
}

// Export keeps a value for End.
func (s *Mesh) Export(f *spv.Function, imm uint64, slot int, value spv.ID) {
	if work.Output(imm) == work.GSAllocReq {
		s.request(s.writeTo(f), value)
	} else {
		s.Vertex.Export(f, imm, slot, value)
	}
}

// Join shares what End needs from other lanes, and checks the allocation.
func (s *Mesh) Join(entry *spv.Function, lanes []spv.ID, stop spirv.StopIf) {
	w := s.writeTo(entry)
	if s.Style&setup.UsesLayer != 0 { // which the guest exports with a vertex, and the host wants with a primitive
		s.layers = s.share(lanes, w.u32, func() spv.ID { return w.withinTargets(s.layer()) })
	}
	if s.DropsDegenerates {
		s.positions = s.share(lanes, w.m.Vector(w.u32, 4), func() spv.ID {
			return w.vector(w.u32, s.placed(w.pushed(0, unsafe.Sizeof(setup.Frame{})))[:4]...)
		})
	}
	s.join(&s.exporter, lanes, stop)
}

// share returns a shared array with a value from each lane.
func (s *Mesh) share(lanes []spv.ID, t spv.ID, value func() spv.ID) spv.ID {
	w := s.w
	array := w.m.Global(spv.StorageClassWorkgroup, w.m.Array(t, int(s.lanes)))
	for slot, lane := range lanes {
		s.slot = slot
		w.If(w.Op(spv.OpULessThan, w.boolean, lane, w.m.U32(s.lanes)), func() { w.Do(spv.OpStore, s.sharedBy(lane, t, array), value()) }, nil)
	}
	return array
}

func (s *Mesh) sharedBy(lane, t, array spv.ID) spv.ID {
	return s.w.Op(spv.OpAccessChain, s.w.m.Pointer(spv.StorageClassWorkgroup, t), array, lane)
}

// End hands the exports to the host, which wants their counts first. Those of a
// group that has stopped must still be within its limits.
func (s *Mesh) End(entry *spv.Function, lanes []spv.ID) {
	w := s.writeTo(entry)
	vertices, primitives := s.counts(w)
	vertices = w.Ext(spv.GLSLUMin, w.u32, vertices, w.m.U32(s.lanes))
	primitives = w.Op(spv.OpSelect, w.u32, w.isZero(vertices), vertices, w.Ext(spv.GLSLUMin, w.u32, primitives, w.m.U32(s.lanes)))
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
	w := s.w
	vertexLanes, drawn := s.unpackPrimitive()
	for _, vertexLane := range vertexLanes {
		drawn = w.both(drawn, w.Op(spv.OpULessThan, w.boolean, vertexLane, vertices))
	}
	if s.Style&setup.ProvokingLast != 0 {
		vertexLanes = fields{vertexLanes[2], vertexLanes[0], vertexLanes[1]}
	}
	t := w.m.Vector(w.u32, 3)
	indices := w.Op(spv.OpSelect, t, drawn, w.vector(w.u32, vertexLanes...), w.m.Null(t))
	if s.DropsDegenerates {
		indices = w.Op(spv.OpSelect, t, w.isDegenerate(s.positionsOf(indices)), w.m.Null(t), indices)
	}
	w.output(spv.BuiltInPrimitiveTriangleIndicesEXT, t, indices)
	if s.layers != 0 {
		w.output(spv.BuiltInLayer, w.u32, w.Op(spv.OpLoad, w.u32, s.sharedBy(w.part(w.u32, indices, 0), w.u32, s.layers)), spv.DecorationPerPrimitiveEXT)
	}
}

func (s *Mesh) positionsOf(indices spv.ID) (positions [3]fields) {
	w, t := s.w, s.w.m.Vector(s.w.u32, 4)
	for vertex := range positions {
		position := w.Op(spv.OpLoad, t, s.sharedBy(w.part(w.u32, indices, vertex), t, s.positions))
		for axis := range 4 {
			positions[vertex] = append(positions[vertex], w.part(w.u32, position, axis))
		}
	}
	return positions
}
