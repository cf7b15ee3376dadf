package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// A guest cannot choose how the hardware groups its vertices, and a group for each
// triangle is one way that it may. So a vertex shader is exact if, in such a group,
// the program allocates what it was given, passes its primitive on, and does for
// each vertex what that shader does. The same is asked of some larger groups, so
// that a program which only happens to work for one triangle takes a route that
// shows its fault.

// groupShape is the counts of a group of one wave.
type groupShape struct{ vertices, primitives int }

// groupShapes start with a full wave, in which every mask of vertices is all ones.
func groupShapes(wave int) []groupShape {
	return []groupShape{{wave, wave}, {3, 1}, {wave - 7, wave / 3}, {wave / 4, wave - 5}}
}

// vertexIndex is the lane that has a vertex of one of the group's primitives.
func (g groupShape) vertexIndex(primitive, i int) uint64 {
	return uint64((5*primitive + i + 1) % g.vertices)
}

// oneVertex reduces a program to what it does for a vertex, in all those groups.
type oneVertex struct {
	*ir.Rewriter
	shapes []groupShape
	known  ir.LaneTables

	allocReqs, primitiveExports int
	differs                     bool // from passing the primitives on
}

// forOneVertex returns nil if that depends on the group, or if the program does more.
func forOneVertex(f *ir.Func) *ir.Func {
	g := &oneVertex{shapes: groupShapes(int(f.Wave))}
	for again := true; again; {
		g.Rewriter = ir.NewRewriter(f)
		g.known, g.Visit = g.tablesOf(g.Func), g.fold
		f, again = g.Run(), g.Again
	}
	g.Rewriter = ir.NewRewriter(f)
	g.known, g.Visit = g.tablesOf(f), g.reduce
	f = ir.Simplify(g.Run())
	if g.allocReqs != 1 || g.primitiveExports != 1 || g.differs ||
		f.Some(func(v ir.Value) bool { return f.Op(v) == ir.WaveInput && f.Nodes[v].Imm >= ofTheGroup }) {
		return nil
	}
	return f
}

func (g *oneVertex) input(n *ir.Node) func(shape, lane int) uint64 {
	switch index := n.Imm - uint64(work.VertexIndex); {
	case n.Op == ir.LaneInput && index < 3:
		return func(shape, lane int) uint64 { return g.shapes[shape].vertexIndex(lane, int(index)) }
	case n.Op == ir.LaneInput && index < 6: // triangles have no neighbours
		return func(_, _ int) uint64 { return 0 }
	case n.Op == ir.WaveInput && n.Imm < uint64(work.GroupInputs):
		return func(shape, _ int) uint64 {
			s := g.shapes[shape]
			return uint64([work.GroupInputs]int{work.VertexCount: s.vertices, work.PrimitiveCount: s.primitives, work.WaveCount: 1}[n.Imm])
		}
	}
	return nil
}

// tablesOf has a wave for each shape of group.
func (g *oneVertex) tablesOf(f *ir.Func) ir.LaneTables {
	return ir.LaneTables{Func: f, Waves: len(g.shapes), Input: g.input, Votes: true}
}

// fold makes a constant of what is the same in every lane of every group, and so decides branches.
func (g *oneVertex) fold(v ir.Value, args []ir.Value) ir.Value {
	switch g.Old.Op(v) {
	case ir.WaveIndex:
		return g.Word(0)
	case ir.Barrier:
		return 0
	}
	copied := g.Copy(v, args)
	if table := g.known.Of(copied); table != nil && slices.Min(table) == slices.Max(table) {
		return g.Const(g.Type(copied), table[0])
	}
	return copied
}

// reduce replaces what follows from the group by what every vertex sees of it.
func (g *oneVertex) reduce(v ir.Value, args []ir.Value) ir.Value {
	n := &g.Old.Nodes[v]
	if n.Op == ir.Export && work.Output(n.Imm) <= work.PrimitiveExport {
		g.dropPrimitives(v)
		return 0
	}
	if table := g.known.Of(v); table != nil {
		if g.isNumber(table) || g.isMask(v) {
			return g.Const(n.Type, table[0])
		}
		return g.marker(v)
	}
	for i, arg := range g.Old.Args(v) {
		if table := g.known.Of(arg); table != nil && !g.isNumber(table) && !takesMasks(n) {
			args[i] = g.marker(arg)
		}
	}
	return g.Copy(v, args)
}

// inEveryVertex reports whether something holds of what a table has for each lane with a vertex.
func (g *oneVertex) inEveryVertex(table []uint64, holds func(lane int, value uint64) bool) bool {
	for i, shape := range g.shapes {
		for lane, value := range table[i*int(g.Wave):][:shape.vertices] {
			if !holds(lane, value) {
				return false
			}
		}
	}
	return true
}

func (g *oneVertex) isNumber(table []uint64) bool {
	return g.inEveryVertex(table, func(_ int, value uint64) bool { return value == table[0] })
}

// isMask reports whether v may be a mask, or half of one, in which all vertices have the same bit.
func (g *oneVertex) isMask(v ir.Value) bool {
	table, width := g.known.Of(v), int(g.Old.Type(v).Bits())
	if g.Old.Divergent(v) || width < 32 || table[0] != 0 && table[0] != 1<<width-1 {
		return false
	}
	for first := 0; first < int(g.Wave); first += width {
		if g.inEveryVertex(table, func(lane int, mask uint64) bool {
			return lane < first || lane >= first+width || mask>>(lane-first)&1 == table[0]&1
		}) {
			return true
		}
	}
	return false
}

// takesMasks reports whether an operation leaves each lane's bit of a mask to itself.
func takesMasks(n *ir.Node) bool {
	return !n.Divergent && (n.Op == ir.And || n.Op == ir.Or || n.Op == ir.Xor || n.Op == ir.Select || n.Op == ir.Pack)
}

// ofTheGroup is the first of the inputs that no stage has, which serve as markers.
const ofTheGroup = 1 << 16

// marker stands for a value that differs between vertices or groups. None may be left in the end.
func (g *oneVertex) marker(v ir.Value) ir.Value {
	word := g.Value(ir.WaveInput, ir.I32, ofTheGroup+uint64(v))
	switch g.Old.Type(v) {
	case ir.Bool:
		return g.NonZero(word)
	case ir.I64:
		return g.Pack(word, word)
	}
	return word
}

// dropPrimitives checks an export that the host's assembly replaces.
func (g *oneVertex) dropPrimitives(export ir.Value) {
	n := &g.Old.Nodes[export]
	exports, values := g.known.Of(g.Old.Arg(export, 0)), g.known.Of(g.Old.Arg(export, 1))
	if exports == nil || values == nil || !g.alwaysRuns(n.Block) {
		g.differs = true
		return
	}
	allocates := work.Output(n.Imm) == work.GSAllocReq
	if allocates {
		g.allocReqs++
	} else {
		g.primitiveExports++
	}
	for i, shape := range g.shapes {
		exports, values := exports[i*int(g.Wave):], values[i*int(g.Wave):]
		if vertices, primitives := work.UnpackAllocReq(uint32(values[0])); allocates {
			g.differs = g.differs || exports[0] == 0 || shape != groupShape{int(vertices), int(primitives)}
			continue
		}
		for lane, value := range values[:shape.primitives] {
			indices, ok := work.UnpackPrimitive(uint32(value))
			for c, index := range indices {
				g.differs = g.differs || exports[lane] == 0 || !ok || uint64(index) != shape.vertexIndex(lane, c)
			}
		}
	}
}

// alwaysRuns reports whether a block is once on every way to the end.
func (g *oneVertex) alwaysRuns(block ir.BlockID) bool {
	dominators := g.Old.Dominators()
	for b := range ir.BlockID(len(g.Old.Blocks)) {
		succs := g.Old.Blocks[b].Succs
		if len(succs) == 0 && !dominators.Dominates(block, b) || b >= block && slices.ContainsFunc(succs, func(to ir.BlockID) bool { return to <= block }) {
			return false
		}
	}
	return true
}
