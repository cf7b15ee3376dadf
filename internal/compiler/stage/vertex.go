package stage

import (
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// FitsVertex reports whether a vertex shader that sees only its own vertex can do
// all that r asks for.
func (r *Raster) FitsVertex() bool {
	const wholePrimitive = setup.Biased | setup.Banded | setup.UsesViewport
	if r.Style.HostCorners() != 3 || r.Style&wholePrimitive != 0 || r.CullDistances != 0 {
		return false
	}
	provokes := r.Style&setup.UsesLayer != 0
	for _, l := range r.Varyings.locations[:r.Varyings.count] {
		for _, in := range l.inputs[:l.count] {
			n, _, _, isTerm := in.AttributeTerm()
			switch {
			case in >= unitInputs, in == work.Layer:
			case in >= sourceInputs || !isTerm || r.Attributes[n].Source != work.Flat && r.Attributes[n].Source != work.Constant:
				return false
			default:
				provokes = provokes || r.Attributes[n].Source == work.Flat
			}
		}
	}
	return !provokes || r.Style&setup.ProvokingLast == 0
}

// Vertex gives a program that handles one vertex in each lane the inputs and
// outputs of a vertex shader. Its push constants are a setup.Frame.
type Vertex struct {
	Raster
	exporter
}

// AsVertex rewrites a primitive or vertex program as a vertex shader's, if all
// that it does to primitives is to pass them on. Whether its lanes keep to
// themselves is then for the optimiser to say.
//
// A guest cannot choose how the hardware groups its vertices, so one group
// stands for all: a full wave of vertices and of primitives.
func (r *Raster) AsVertex(f *ir.Func) (*ir.Func, *Vertex) {
	g := &fullWave{}
	for again := true; again; {
		g.Rewriter, g.tables = ir.NewRewriter(f), map[ir.Value][]uint64{}
		g.Visit = g.visit
		f, again = g.Run(), g.Again
	}
	g.Rewriter, g.tables = ir.NewRewriter(f), map[ir.Value][]uint64{}
	g.Visit = g.dropPrimitives
	if f = ir.Simplify(g.Run()); g.allocations != 1 || g.connections != 1 || g.differs {
		return nil, nil
	}
	s := &Vertex{Raster: *r}
	for v := range f.All {
		switch n := &f.Nodes[v]; {
		case n.Op == ir.Export:
			s.exported[n.Imm] = true
		case n.Op == ir.LaneInput && work.Input(n.Imm) > work.InstanceID, n.Op == ir.Lane, writesMemory(f, v),
			n.IsAccess() && n.Access().Space == ir.LDS:
			return nil, nil
		}
	}
	return f, s
}

// fullWave specialises a program for that group.
type fullWave struct {
	*ir.Rewriter
	tables map[ir.Value][]uint64 // what is known in each lane

	allocations, connections int
	differs                  bool // from passing the primitives on
}

func (g *fullWave) visit(v ir.Value, args []ir.Value) ir.Value {
	switch n := &g.Old.Nodes[v]; n.Op {
	case ir.WaveIndex:
		return g.Word(0)
	case ir.WaveInput:
		if in := work.GroupInput(n.Imm); in < work.GroupInputs {
			return g.Word([work.GroupInputs]uint32{work.VertexCount: g.Wave, work.PrimitiveCount: g.Wave, work.WaveCount: 1}[in])
		}
	case ir.Barrier:
		return 0
	case ir.Ballot:
		if lanes := g.table(args[0]); lanes != nil {
			mask := uint64(0)
			for lane, holds := range lanes {
				mask |= holds << lane
			}
			return g.Const(n.Type, mask)
		}
	}
	copied := g.Copy(v, args)
	if lanes := g.table(copied); lanes != nil && slices.Min(lanes) == slices.Max(lanes) {
		return g.Const(g.Type(copied), lanes[0])
	}
	return copied
}

// corner is the lane that has a vertex of the group's primitive.
func (g *fullWave) corner(primitive, i uint64) uint64 { return (primitive + i) % uint64(g.Wave) }

// table returns what v is in each lane, if that is known.
func (g *fullWave) table(v ir.Value) []uint64 {
	lanes, known := g.tables[v]
	if known || v == 0 {
		return lanes
	}
	fill := func(at func(lane uint64) uint64) {
		for lane := range uint64(g.Wave) {
			lanes = append(lanes, at(lane))
		}
	}
	switch n, args := &g.Nodes[v], g.Args(v); {
	case n.Op == ir.Const && n.Type != ir.Tuple:
		fill(func(uint64) uint64 { return n.Imm })
	case n.Op == ir.Lane:
		fill(func(lane uint64) uint64 { return lane })
	case n.Op == ir.LaneInput && n.Imm-uint64(work.Corner) < 3:
		fill(func(lane uint64) uint64 { return g.corner(lane, n.Imm-uint64(work.Corner)) })
	case n.Op == ir.LaneInput && n.Imm-uint64(work.Corner) < 6: // triangles have no neighbours
		fill(func(uint64) uint64 { return 0 })
	case n.Op == ir.LaneBit && g.Op(args[0]) == ir.Const:
		fill(func(lane uint64) uint64 { return g.Nodes[args[0]].Imm >> lane & 1 })
	case n.Op.Evaluable() && !slices.ContainsFunc(args, func(arg ir.Value) bool { return g.table(arg) == nil }):
		var in [3][]uint64
		for i, arg := range args {
			in[i] = g.table(arg)
		}
		lanes = make([]uint64, g.Wave)
		ir.Eval(n.Op, g.Type(args[0]), n.Imm, lanes, in[0], in[1], in[2])
	}
	g.tables[v] = lanes
	return lanes
}

// dropPrimitives checks and drops the exports that the host's assembly replaces.
func (g *fullWave) dropPrimitives(v ir.Value, args []ir.Value) ir.Value {
	n := &g.Old.Nodes[v]
	if n.Op != ir.Export || work.Output(n.Imm) > work.Connection {
		return g.Copy(v, args)
	}
	exports, values := g.table(args[0]), g.table(args[1])
	if exports == nil || values == nil || !g.alwaysRuns(n.Block) {
		g.differs = true
	} else if work.Output(n.Imm) == work.Allocation {
		vertices, primitives := work.Allocated(uint32(values[0]))
		g.allocations, g.differs = g.allocations+1, g.differs || exports[0] == 0 || vertices != g.Wave || primitives != g.Wave
	} else {
		g.connections++
		for lane, value := range values {
			corners, ok := work.Connect(uint32(value))
			for i, corner := range corners {
				g.differs = g.differs || exports[lane] == 0 || !ok || uint64(corner) != g.corner(uint64(lane), uint64(i))
			}
		}
	}
	return 0
}

// alwaysRuns reports whether a block is on every way to the end.
func (g *fullWave) alwaysRuns(block ir.BlockID) bool {
	dominators := g.Old.Dominators()
	for b := range g.Old.Blocks {
		if len(g.Old.Blocks[b].Succs) == 0 && !dominators.Dominates(block, ir.BlockID(b)) {
			return false
		}
	}
	return true
}

// Model is the stage's execution model.
func (s *Vertex) Model() spv.ExecutionModel { return spv.ExecutionModelVertex }

// Finish has nothing to do.
func (s *Vertex) Finish(f *ir.Func) *ir.Func { return f }

// Begin starts the entry point.
func (s *Vertex) Begin(*spv.Function) {}

// Input returns a vertex's or an instance's id, or the DrawNumber.
func (s *Vertex) Input(f *spv.Function, op ir.Op, imm uint64) spv.ID {
	w := s.writeTo(f)
	if op == ir.WaveInput {
		w.m.Capability(spv.CapabilityDrawParameters)
		return w.input(spv.BuiltInDrawIndex, w.u32)
	}
	if work.Input(imm) == work.InstanceID {
		return w.input(spv.BuiltInInstanceIndex, w.u32)
	}
	indices := w.pushed(unsafe.Offsetof(setup.Frame{}.Indices), unsafe.Sizeof(setup.Indices{}))
	return w.call(setup.VertexIDRoutine, unknown(indices...), unknown(w.input(spv.BuiltInVertexIndex, w.u32)))[0]
}

// End hands the exports to the host.
func (s *Vertex) End(entry *spv.Function, _ []spv.ID) {
	s.writeTo(entry)
	s.writeVertex()
}

func (s *Vertex) layer() spv.ID {
	w := s.w
	if s.Style&setup.UsesLayer == 0 {
		return w.m.U32(0)
	}
	return w.Ext(spv.GLSLUMin, w.u32, s.exportOf(work.TargetLayer), w.pushed(unsafe.Offsetof(setup.Frame{}.LastLayer), 4)[0])
}

func (s *Vertex) writeVertex() {
	w := s.w
	exports := func(first work.Output, n int) (list fields) {
		for i := range work.Output(n) {
			list = append(list, s.exportOf(first+i))
		}
		return list
	}
	frame := w.pushed(0, unsafe.Sizeof(setup.Frame{}))
	placed := w.call(setup.PlaceRoutine, known(uint32(s.Style)), unknown(frame...), unknown(exports(work.Position, 4)...))
	distances, layer := append(exports(work.Distance, work.MaxDistances), placed[4:]...), s.layer()
	if s.Style&setup.UsesPlanes != 0 {
		table := frame.at(unsafe.Offsetof(setup.Frame{}.Table), unsafe.Sizeof(setup.Frame{}.Table))
		distances = append(distances, w.call(setup.PlaneDistancesRoutine, known(uint32(s.Style)), unknown(table...), unknown(exports(work.Position, 4)...))...)
	}
	s.writePosition(w, placed[:4], distances, layer)
	s.writeVaryings(w, func(in work.Input) spv.ID {
		if n, channel, _, ok := asInterpolated(in); ok {
			return s.exportOf(work.Parameter(int(s.Attributes[n].Parameter), channel))
		}
		switch n, channel, term, ok := in.AttributeTerm(); {
		case !ok:
			return layer
		case term != work.P0:
			return w.m.U32(0)
		case s.Attributes[n].Source == work.Constant:
			return w.m.U32(s.Attributes[n].Value[channel])
		default:
			return s.exportOf(work.Parameter(int(s.Attributes[n].Parameter), channel))
		}
	})
}
