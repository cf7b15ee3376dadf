package stage

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// placement is what assembly gives a group and its lanes, before any index is read.
type placement struct {
	vertices, primitives ir.Value // of the group
	position, instance   ir.Value // of the lane's vertex
	primitive            ir.Value // of the lane's primitive, in its instance
	vertexIndices        [6]ir.Value
}

// fromMeshlet replaces p if the draw has meshlets. Then Items counts groups. One
// module serves both ways, since meshlets come only once the indices have proved to last.
func (a *assembler) fromMeshlet(p *placement, d drawNumbers) {
	var params DrawParams
	var header setup.Meshlet
	var lane setup.MeshletLane
	zero, group, at := a.Word(0), a.groupInput(work.GroupNumber), unsafe.Offsetof(params.Meshlets)
	used := a.LtU(zero, d.meshlets)
	live, instance := a.And(used, a.LtU(group, d.items)), zero
	if a.Instanced {
		instance = a.Call(setup.QuotientBuiltin, group, d.meshlets)
	}
	number := a.Select(live, a.Add(d.firstMeshlet, a.Sub(group, a.Mul(instance, d.meshlets))), zero)
	start := a.Add(a.Pack(a.param(at), a.param(at+4)), a.Widen(a.Mul(number, a.Word((1+a.groupLanes)*setup.MeshletPartBytes))))
	part := func(n ir.Value) func(offset uintptr) ir.Value {
		words := a.Access(ir.Load, ir.Access{Space: ir.Device, Bytes: setup.MeshletPartBytes, Align: setup.MeshletPartBytes}, a.Truth(true),
			[]ir.Value{a.Add(start, a.Widen(a.Mul(n, a.Word(setup.MeshletPartBytes))))})
		return func(offset uintptr) ir.Value { return a.Dword(words, int(offset/4)) }
	}
	ofLane := func(n ir.Value) func(uintptr) ir.Value {
		return part(a.Plus(a.Binary(ir.MinU, n, a.Word(a.groupLanes-1)), 1))
	}

	meshlet, own := part(zero), ofLane(a.lane)
	first, count := meshlet(unsafe.Offsetof(header.First)), meshlet(unsafe.Offsetof(header.Primitives))
	position, vertexIndices := own(unsafe.Offsetof(lane.Position)), own(unsafe.Offsetof(lane.VertexIndices))
	if a.Indirect { // its triangles may start and end within a meshlet, whose other vertices must not be shaded
		low := a.over(a.group[work.DrawArgument+work.GroupInput(work.FirstIndex)], 3)
		begin := a.Binary(ir.MaxU, first, low)
		skipped := a.Sub(begin, first)
		first, count = a.Sub(begin, low), a.Sub(a.Binary(ir.MinU, a.Add(first, count), a.Add(low, d.primitives)), begin)
		users := a.Pack(own(unsafe.Offsetof(lane.Users)), own(unsafe.Offsetof(lane.Users)+4))
		unused := a.Is(a.Binary(ir.Shl, a.ShrU(users, skipped), a.Sub(a.Word(64), count)), 0)
		position = a.Select(unused, a.Mul(begin, a.Word(3)), position)
		vertexIndices = ofLane(a.Add(a.lane, skipped))(unsafe.Offsetof(lane.VertexIndices))
	}

	replace := func(v *ir.Value, with ir.Value) { *v = a.Select(used, with, *v) }
	replace(&p.vertices, a.Select(live, meshlet(unsafe.Offsetof(header.Vertices)), zero))
	replace(&p.primitives, a.Select(live, count, zero))
	replace(&p.position, position)
	replace(&p.instance, instance)
	replace(&p.primitive, a.Add(first, a.lane))
	for i := range uint32(3) {
		replace(&p.vertexIndices[i], a.Bits(vertexIndices, 8*i, 8))
	}
}
