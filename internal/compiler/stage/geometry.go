package stage

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/work"
)

// A stage that runs as compute has a grid of one axis. Its group ids along the
// other two are the halves of the device address of its inputs: a Header, and
// then for each group a GroupHeader and a column of words for each lane input
// that the program reads.

// Header starts the inputs of a stage.
type Header struct {
	Records          [2]uint32 // where the lanes' records go
	Rows             uint32    // of a column; later lanes are given zeros
	HostVertsPerPrim uint32    // see setup.Style.HostVertsPerPrim
}

// Adapted is a draw's program in the form that a host's pipeline takes.
type Adapted struct {
	Func     *ir.Func
	Stage    spirv.Stage // nil for a plain compute shader
	Geometry *Geometry   // nil unless it runs as compute
}

// GroupHeader starts the inputs of a group.
type GroupHeader struct {
	// A VkDrawIndirectCommand. The group's GS_ALLOC_REQ sets the first word.
	HostVertices, Instances, FirstHostVertex, FirstInstance uint32

	Inputs [work.GroupNumber + 1]uint32
}

// The sizes of the headers.
const (
	HeaderBytes      = uint32(unsafe.Sizeof(Header{}))
	GroupHeaderBytes = uint32(unsafe.Sizeof(GroupHeader{}))
)

// Geometry is what a stage that runs as compute takes and leaves.
type Geometry struct {
	Lanes   uint32
	Columns []work.Input
	Record  setup.Record
}

// Compute is what shapes a stage that runs as compute, apart from its program.
type Compute struct {
	Lanes uint32 // in a group
	// VertsPerPrim is how many vertices the primitives of an NGG program have, and 0 for other programs.
	VertsPerPrim int
	// Messages is how many a lane may send, and a multiple of 4. If it is not 0,
	// a record is their count and then a byte for each.
	Messages uint32
}

// GroupBytes is the size of a group's inputs.
func (g *Geometry) GroupBytes(rows uint32) uint32 {
	return GroupHeaderBytes + 4*rows*uint32(len(g.Columns))
}

// AsCompute rewrites a program that comes before the rasteriser so that its
// inputs and exports are in the device's memory. Only an NGG program gets a stage.
func (shape Compute) AsCompute(f *ir.Func) Adapted {
	c := &asCompute{Rewriter: ir.NewRewriter(f), Geometry: &Geometry{Lanes: shape.Lanes}, messages: shape.Messages}
	c.layOut()
	c.Visit = c.visit
	if shape.VertsPerPrim == 0 {
		return Adapted{Func: c.Run(), Geometry: c.Geometry}
	}
	c.stage = &computeStage{allocator: allocator{vertsPerPrim: shape.VertsPerPrim}}
	return Adapted{Func: c.Run(), Stage: c.stage, Geometry: c.Geometry}
}

type asCompute struct {
	*ir.Rewriter
	*Geometry
	stage    *computeStage
	messages uint32
	column   [work.GeometryInputs]uint32
	place    [work.GeometryOutputs]uint32

	// Made at the entry.
	lane, rows, hostVertsPerPrim, inputs, record ir.Value
}

// layOut gives a place to each input that is read and each output that is exported.
func (c *asCompute) layOut() {
	var read [work.GeometryInputs]bool
	var exported [work.GeometryOutputs]bool
	parameters, end := work.Parameter(0, 0), work.Parameter(0, 0)
	for v := range c.Old.All {
		switch n := &c.Old.Nodes[v]; n.Op {
		case ir.LaneInput:
			read[n.Imm] = true
		case ir.Export:
			exported[n.Imm], end = true, max(end, work.Output(n.Imm)+1)
		}
	}
	for in := range work.GeometryInputs {
		if read[in] {
			c.column[in], c.Columns = uint32(len(c.Columns)), append(c.Columns, in)
		}
	}
	r := &c.Record
	if c.messages != 0 {
		r.Bytes = 4 + c.messages
		return
	}
	for out := work.PrimitiveExport; out < work.GeometryOutputs; out++ {
		if out == parameters {
			r.Parameters = r.Bytes
		}
		c.place[out] = setup.Absent
		if exported[out] || out >= parameters && out < end {
			c.place[out], r.Bytes = r.Bytes, r.Bytes+4
		}
	}
	r.PrimitiveExport, r.PointSize = c.place[work.PrimitiveExport], c.place[work.PointSize]
	r.Layer, r.Viewport, r.EdgeFlag = c.place[work.TargetLayer], c.place[work.ViewportIndex], c.place[work.EdgeFlag]
	copy(r.Position[:], c.place[work.Position:])
	copy(r.Distances[:], c.place[work.Distance:])
}

var deviceWord = ir.Access{Space: ir.Device, Bytes: 4, Align: 4}

func (c *asCompute) load(predicate, base ir.Value, offset uintptr) ir.Value {
	return c.Access(ir.Load, deviceWord, predicate, []ir.Value{c.Plus(base, int64(offset))})
}

func (c *asCompute) store(predicate, base ir.Value, offset uint32, value ir.Value) {
	c.Access(ir.Store, deviceWord, predicate, []ir.Value{c.Plus(base, int64(offset))}, value)
}

// enter finds the group's inputs and the lane's record, and clears that.
func (c *asCompute) enter() {
	var h Header
	id := func(axis uint64) ir.Value { return c.Value(ir.GroupID, ir.I32, axis) }
	always, header := c.Truth(true), c.Pack(id(1), id(2))
	c.lane = c.Add(c.Mul(c.Value(ir.WaveIndex, ir.I32, 0), c.Word(c.Wave)), c.Lane())
	c.rows, c.hostVertsPerPrim = c.load(always, header, unsafe.Offsetof(h.Rows)), c.load(always, header, unsafe.Offsetof(h.HostVertsPerPrim))

	groupBytes := c.Plus(c.Mul(c.rows, c.Word(4*uint32(len(c.Columns)))), int64(GroupHeaderBytes))
	c.inputs = c.Add(header, c.Widen(c.Plus(c.Mul(id(0), groupBytes), int64(HeaderBytes))))

	records := c.Pack(c.load(always, header, unsafe.Offsetof(h.Records)), c.load(always, header, unsafe.Offsetof(h.Records)+4))
	c.record = c.Add(records, c.Widen(c.Mul(c.Add(c.Mul(id(0), c.Word(c.Lanes)), c.lane), c.Word(c.Record.Bytes))))
	for offset := uint32(0); offset < c.Record.Bytes-c.messages; offset += 4 {
		c.store(c.inGroup(), c.record, offset, c.Word(0))
	}
}

// inGroup is false in the lanes that a last, partial wave has beyond the group.
func (c *asCompute) inGroup() ir.Value {
	if c.Lanes%c.Wave == 0 {
		return c.Truth(true)
	}
	return c.LtU(c.lane, c.Word(c.Lanes))
}

func (c *asCompute) visit(v ir.Value, args []ir.Value) ir.Value {
	if c.lane == 0 {
		c.enter()
	}
	n := &c.Old.Nodes[v]
	if c.stage != nil && n.Op == ir.Export && work.Output(n.Imm) <= work.PrimitiveExport {
		c.stage.exported[n.Imm] = true
		c.stage.note(n)
		c.Copy(v, args)
	}
	switch {
	case n.Op == ir.WaveInput:
		return c.load(c.Truth(true), c.inputs, unsafe.Offsetof(GroupHeader{}.Inputs)+4*uintptr(n.Imm))
	case n.Op == ir.LaneInput:
		word := c.Add(c.Mul(c.rows, c.Word(c.column[n.Imm])), c.lane)
		return c.load(c.LtU(c.lane, c.rows), c.Add(c.inputs, c.Widen(c.Up(word, 2))), uintptr(GroupHeaderBytes))
	case n.Op == ir.Export && work.Output(n.Imm) == work.GSAllocReq:
		c.store(args[0], c.inputs, 0, c.Mul(c.Binary(ir.MinU, c.Bits(args[1], 12, 11), c.Word(c.Lanes)), c.hostVertsPerPrim))
		return 0
	case n.Op == ir.Export && c.messages != 0:
		c.send(c.And(args[0], c.inGroup()), args[1])
		return 0
	case n.Op == ir.Export:
		c.store(c.And(args[0], c.inGroup()), c.record, c.place[n.Imm], args[1])
		return 0
	}
	return c.Copy(v, args)
}

// send appends a message to the lane's record.
func (c *asCompute) send(sends, message ir.Value) {
	count := c.load(sends, c.record, 0)
	fits := c.LtU(count, c.Word(c.messages))
	c.Stop(c.AndNot(sends, fits), geometry.TooManyMessages, count)
	sends = c.And(sends, fits)
	c.Access(ir.Store, ir.Access{Space: ir.Device, Bytes: 1}, sends, []ir.Value{c.Add(c.record, c.Widen(c.Plus(count, 4)))}, message)
	c.store(sends, c.record, 0, c.Plus(count, 1))
}
