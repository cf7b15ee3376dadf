package stage

import (
	"slices"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Patches is the kernel that stands between a hull program and the mesh shader
// that runs its domain program. It reads each patch's tessellation factors, and
// writes a patchRecord for an indirect draw of that patch. It is comparable.
type Patches struct {
	Mode   tessellator.Mode
	Size   tessellator.Size
	Domain work.Domain
}

// PatchConstants are its push constants.
type PatchConstants struct {
	Factors, Records     [2]uint32 // device addresses
	Count                uint32
	First, InInstance    uint32 // the number of the first patch in the draw, and how many an instance has
	InGroup, BufferBytes uint32 // of the hull program
	MinFactor, MaxFactor float32
}

type patchRecord struct {
	_                   [3]uint32 // Vulkan's arguments
	offset, inGroup, id uint32
	patch               tessellator.Patch
}

// PatchRecordBytes is the stride of the records.
const PatchRecordBytes = (uint32(unsafe.Sizeof(patchRecord{})) + 15) &^ 15

// Module returns its SPIR-V.
func (p *Patches) Module() ([]uint32, error) {
	var c PatchConstants
	w, n := newKernel()
	constants := w.pushed(0, unsafe.Sizeof(c))
	constant := func(offset uintptr) spv.ID { return constants[offset/4] }
	word := func(base uintptr, stride, i uint32) spv.ID {
		u64, offset := w.m.Int(64), w.with(spv.OpIAdd, w.with(spv.OpIMul, n, stride), 4*i)
		return w.Op(spv.OpIAdd, u64, w.Op(spv.OpBitcast, u64, w.vector(w.u32, constants.at(base, 8)...)), w.Op(spv.OpUConvert, u64, offset))
	}
	w.If(w.Op(spv.OpULessThan, w.boolean, n, constant(unsafe.Offsetof(c.Count))), func() {
		factors := slices.Repeat(fields{w.m.U32(0)}, 6)
		for i := range p.Domain.Factors() {
			factors[i] = deviceMemory{}.Load32(w.Function, 0, word(unsafe.Offsetof(c.Factors), 4*p.Domain.Factors(), i))
		}
		mode, one, inGroup := known(uint32(p.Mode)), w.m.U32(1), constant(unsafe.Offsetof(c.InGroup))
		patch := w.call(tessellator.PatchOfBuiltin, mode, unknown(constants.at(unsafe.Offsetof(c.MinFactor), 8)...), unknown(factors...))
		record := fields{
			w.call(tessellator.GroupsBuiltin, mode, known(Words(&p.Size)...), unknown(patch...))[0], one, one,
			w.Op(spv.OpIMul, w.u32, w.Op(spv.OpUDiv, w.u32, n, inGroup), constant(unsafe.Offsetof(c.BufferBytes))),
			w.Op(spv.OpUMod, w.u32, n, inGroup),
			w.Op(spv.OpUMod, w.u32, w.Op(spv.OpIAdd, w.u32, n, constant(unsafe.Offsetof(c.First))), constant(unsafe.Offsetof(c.InInstance))),
		}
		for i, value := range append(record, patch...) {
			deviceMemory{}.Store(w.Function, 4, 0, word(unsafe.Offsetof(c.Records), PatchRecordBytes, uint32(i)), value)
		}
	}, nil)
	return w.finish()
}

// tessellate gives a domain program's lanes their points, and its group its counts.
func (a *assembler) tessellate() {
	var r patchRecord
	record := a.record(PatchRecordBytes)
	field := func(offset uintptr) ir.Value { return record[offset/4] }
	args := []ir.Value{a.Word(uint32(a.Patches.Mode)), a.Word(a.Patches.Size.Vertices), a.Word(a.Patches.Size.Primitives)}
	args = append(append(args, record[unsafe.Offsetof(r.patch)/4:unsafe.Sizeof(r)/4]...), a.groupInput(work.GroupNumber))
	counts, lane := a.CallAll(tessellator.CountsOfBuiltin, args...), a.CallAll(tessellator.LaneOfBuiltin, append(args, a.lane)...)
	a.setCounts(counts[0], counts[1])
	a.group[work.PatchOffset] = field(unsafe.Offsetof(r.offset))
	a.lanes[work.DomainU], a.lanes[work.DomainV] = lane[0], lane[1]
	a.lanes[work.PatchInGroup], a.lanes[work.PatchID] = field(unsafe.Offsetof(r.inGroup)), field(unsafe.Offsetof(r.id))
	a.lanes[work.PrimitiveID] = a.lanes[work.PatchID]
	copy(a.lanes[work.VertexIndex:], lane[2:])
}
