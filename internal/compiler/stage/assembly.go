package stage

import (
	"sync"
	"unsafe"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// Assembly says how a program works out its own inputs on the device, in place of
// the hardware's primitive assembly. It is comparable, and the zero value leaves
// the inputs to the CPU.
//
// An item is one run for one primitive. A group takes the next GroupItems of the
// draw, and gives each its own vertices, so that a lane finds its index from its
// number alone.
type Assembly struct {
	GroupItems uint32

	Topology      work.Topology
	VertsPerPrim  uint32 // vertices of an item
	ProvokingLast bool
	IndexBytes    uint32
	Invocations   uint32
	Amplification uint32
	OutputPoints  uint32 // of a hull program
	VertexHasID   bool   // PrimitiveID belongs to the lane's vertex, not to its primitive
	Instanced     bool   // there may be more than one instance
	Meshlets      bool   // the draw may have them
	Indirect      bool   // the draw's numbers are in a setup.DrawRecord

	// If Tessellated, the primitives are those of a patch instead.
	Tessellated bool
	Patches     Patches
}

// DrawParams are what ir.DrawParam reads. All its fields are words.
type DrawParams struct {
	Items, Primitives uint32 // of the draw, and of one instance
	FirstInstance     uint32
	Indices           [2]uint32 // a guest address
	IndexCount        uint32
	VertexIDs         setup.Indices
	Meshlets          setup.Meshlets // of one instance
	Records           [2]uint32      // of an indirect draw or of patches
}

// Rhythm returns how many vertices a topology's first primitive takes, and how
// many each further one does. It reports false unless an Assembly can do it,
// restarts apart.
func Rhythm(a *work.Assembly, controlPoints uint32) (first, next uint32, ok bool) {
	first, next = geometry.Rhythm(a.Topology, controlPoints)
	switch a.Topology {
	case work.PointList, work.LineList, work.LineStrip, work.TriangleList, work.TriangleStrip, work.TriangleFan, work.RectangleList, work.Patches:
		ok = true
	case work.LineListAdjacent, work.LineStripAdjacent, work.TriangleListAdjacent:
		ok = a.Geometry
	}
	return first, next, ok
}

// Assemble replaces a program's inputs by what computes them. Then it has only
// GroupNumber and DrawNumber left, and a hull program its places in the rings.
func (s *Assembly) Assemble(f *ir.Func, lanes uint32) *ir.Func {
	if *s == (Assembly{}) {
		return f
	}
	a := &assembler{Rewriter: ir.NewRewriter(f), Assembly: s, groupLanes: lanes}
	return a.run(func() {
		for in := range a.lanes {
			a.lanes[in] = a.Word(0)
		}
		a.lane = a.Lane()
		if lanes > a.Wave {
			a.lane = a.Add(a.Mul(a.Value(ir.WaveIndex, ir.I32, 0), a.Word(a.Wave)), a.lane)
		}
		if s.Tessellated {
			a.tessellate()
		} else {
			a.assemble()
		}
	})
}

// WithArguments only gives a program the arguments of its indirect draw.
func WithArguments(f *ir.Func) *ir.Func {
	a := &assembler{Rewriter: ir.NewRewriter(f)}
	return a.run(func() { a.drawRecord() })
}

type assembler struct {
	*ir.Rewriter
	*Assembly
	groupLanes uint32
	lane       ir.Value // in the group
	spare      ir.Value // if not 0, whether the group is one of those that only fill the host's grid

	// What replaces each input. None leaves it as it is.
	lanes [work.GeometryInputs]ir.Value
	group [work.GroupNumber]ir.Value
}

func (a *assembler) run(enter func()) *ir.Func {
	enter = sync.OnceFunc(enter)
	a.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		enter()
		switch n := &a.Old.Nodes[v]; {
		case n.Op == ir.LaneInput && a.lanes[n.Imm] != 0:
			return a.lanes[n.Imm]
		case n.Op == ir.WaveInput && a.group[n.Imm] != 0:
			return a.group[n.Imm]
		case n.Op == ir.Export && work.Output(n.Imm) == work.GSAllocReq && a.spare != 0:
			args[0] = a.AndNot(args[0], a.spare)
		}
		return a.Copy(v, args)
	}
	return a.Run()
}

func (a *assembler) groupInput(in work.GroupInput) ir.Value {
	return a.Value(ir.WaveInput, ir.I32, uint64(in))
}

func (a *assembler) param(offset uintptr) ir.Value {
	return a.Value(ir.DrawParam, ir.I32, uint64(offset/4))
}

// record loads the words of this draw's record.
func (a *assembler) record(stride uint32) (words []ir.Value) {
	at := unsafe.Offsetof(DrawParams{}.Records)
	start := a.Add(a.Pack(a.param(at), a.param(at+4)), a.Widen(a.Mul(a.groupInput(work.DrawNumber), a.Word(stride))))
	for offset := range int64(stride / 16) {
		four := a.Access(ir.Load, ir.Access{Space: ir.Device, Bytes: 16, Align: 16}, a.Truth(true), []ir.Value{a.Plus(start, 16*offset)})
		for i := range 4 {
			words = append(words, a.Dword(four, i))
		}
	}
	return words
}

// drawNumbers are those that an indirect draw has in its record.
type drawNumbers struct{ items, primitives, meshlets, firstMeshlet ir.Value }

func (a *assembler) drawRecord() drawNumbers {
	var r setup.DrawRecord
	record := a.record(uint32(unsafe.Sizeof(r)))
	copy(a.group[work.DrawArgument:], record[unsafe.Offsetof(r.Arguments)/4:])
	field := func(offset uintptr) ir.Value { return record[offset/4] }
	return drawNumbers{field(unsafe.Offsetof(r.Items)), field(unsafe.Offsetof(r.Primitives)), field(unsafe.Offsetof(r.Meshlets)), field(unsafe.Offsetof(r.FirstMeshlet))}
}

func (a *assembler) setCounts(vertices, primitives ir.Value) {
	a.group[work.VertexCount], a.group[work.PrimitiveCount], a.group[work.WaveCount] = vertices, primitives, a.Word(1)
	if a.groupLanes > a.Wave {
		lanes := a.Binary(ir.MinU, a.Binary(ir.MaxU, vertices, a.Mul(primitives, a.Word(a.Amplification))), a.Word(a.groupLanes))
		a.group[work.WaveCount] = a.over(a.Plus(lanes, int64(a.Wave-1)), a.Wave)
	}
}

func (a *assembler) over(x ir.Value, divisor uint32) ir.Value {
	return a.Binary(ir.DivU, x, a.Word(divisor))
}

func (a *assembler) modulo(x ir.Value, divisor uint32) ir.Value {
	return a.Sub(x, a.Mul(a.over(x, divisor), a.Word(divisor)))
}

func (a *assembler) assemble() {
	var params DrawParams
	d := drawNumbers{a.param(unsafe.Offsetof(params.Items)), a.param(unsafe.Offsetof(params.Primitives)),
		a.param(unsafe.Offsetof(params.Meshlets) + unsafe.Offsetof(params.Meshlets.Count)), a.Word(0)}
	if a.Indirect {
		d = a.drawRecord()
	}
	first := a.Mul(a.groupInput(work.GroupNumber), a.Word(a.GroupItems))
	locate := func(inGroup ir.Value) (instance, primitive ir.Value) {
		instance, primitive = a.Word(0), a.over(a.Add(first, inGroup), a.Invocations)
		if a.Instanced {
			instance = a.Call(setup.QuotientBuiltin, primitive, d.primitives)
		}
		return instance, a.Sub(primitive, a.Mul(instance, d.primitives))
	}

	var p placement
	p.primitives = a.Binary(ir.MinU, a.Sub(a.Binary(ir.MaxU, d.items, first), first), a.Word(a.GroupItems))
	p.vertices = a.Mul(p.primitives, a.Word(a.VertsPerPrim))
	p.instance, p.primitive = locate(a.over(a.lane, a.VertsPerPrim))
	p.position = a.position(p.primitive, a.modulo(a.lane, a.VertsPerPrim))
	if !a.VertexHasID {
		_, p.primitive = locate(a.lane)
	}
	for i := range a.VertsPerPrim {
		if a.Topology != work.Patches { // lanes that have no primitive stay within the group
			p.vertexIndices[i] = a.Plus(a.Mul(a.Binary(ir.MinU, a.lane, a.Word(a.GroupItems-1)), a.Word(a.VertsPerPrim)), int64(i))
		}
	}
	if a.Indirect && a.IndexBytes != 0 { // its positions are in the whole index buffer
		count := a.param(unsafe.Offsetof(params.IndexCount))
		p.position = a.Add(a.Binary(ir.MinU, p.position, count), a.Binary(ir.MinU, a.group[work.DrawArgument+work.GroupInput(work.FirstIndex)], count))
	}
	if a.Meshlets {
		a.fromMeshlet(&p, d)
	}

	a.lanes[work.InstanceID] = a.Add(a.param(unsafe.Offsetof(params.FirstInstance)), p.instance)
	a.lanes[work.VertexID] = a.vertexID(a.LtU(a.lane, p.vertices), p.position)
	if a.Topology == work.Patches {
		a.setCounts(p.vertices, a.Mul(p.primitives, a.Word(a.OutputPoints)))
		a.lanes[work.PatchInGroup], a.lanes[work.Invocation] = a.over(a.lane, a.OutputPoints), a.modulo(a.lane, a.OutputPoints)
		_, a.lanes[work.PatchID] = locate(a.lanes[work.PatchInGroup])
		return
	}
	a.setCounts(p.vertices, p.primitives)
	if !a.VertexHasID { // whatever an NGG program would make of no primitives, they draw nothing
		a.spare = a.Is(p.primitives, 0)
		a.Value(ir.Export, ir.Void, uint64(work.GSAllocReq), a.And(a.spare, a.Is(a.lane, 0)), a.Word(0))
	}
	a.lanes[work.PrimitiveID], a.lanes[work.Invocation] = p.primitive, a.modulo(a.Add(first, a.lane), a.Invocations)
	copy(a.lanes[work.VertexIndex:], p.vertexIndices[:a.VertsPerPrim])
}

// position is where among the draw's indices a vertex of a primitive is. Winding
// is kept, and the provoking vertex comes first or last.
func (a *assembler) position(primitive, vertex ir.Value) ir.Value {
	reordered := func(order uint32) ir.Value { return a.Masked(a.ShrU(a.Word(order), a.Up(vertex, 2)), 3) }
	switch a.Topology {
	case work.TriangleStrip:
		order := uint32(0x120)
		if a.ProvokingLast {
			order = 0x201
		}
		vertex = a.Select(a.Bit(primitive, 0), reordered(order), vertex)
	case work.TriangleFan:
		if !a.ProvokingLast {
			vertex = reordered(0x021)
		}
		return a.Select(a.Is(vertex, 0), a.Word(0), a.Add(primitive, vertex))
	}
	_, next := geometry.Rhythm(a.Topology, a.VertsPerPrim)
	return a.Add(a.Mul(primitive, a.Word(next)), vertex)
}

// vertexID reads an index through a buffer descriptor, whose range check gives
// those past the end as 0.
func (a *assembler) vertexID(lanes, index ir.Value) ir.Value {
	var p DrawParams
	if a.IndexBytes != 0 {
		count, at := a.param(unsafe.Offsetof(p.IndexCount)), unsafe.Offsetof(p.Indices)
		size, zero := a.Word(a.IndexBytes), a.Word(0)
		buffer := []ir.Value{a.param(at), a.param(at + 4), a.Mul(count, size), a.Word(descriptor.RawBufferWord),
			zero, a.Mul(a.Binary(ir.MinU, index, count), size), zero}
		index = a.Access(ir.Load, ir.Access{Space: ir.Buffer, Bytes: uint8(a.IndexBytes), Align: uint8(a.IndexBytes)}, lanes, buffer)
	}
	ids := unsafe.Offsetof(p.VertexIDs)
	return a.Call(setup.VertexIDBuiltin, a.param(ids), a.param(ids+4), a.param(ids+8), index)
}
