package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// local is LDS and scratch, as arrays of dwords. The program has checked their bounds.
type local struct {
	shared     spv.ID   // LDS, unless that is in a buffer
	scratch    []spv.ID // by slot, unless that is in the buffer
	scratchAt  uint32   // then, where it starts in a group's bytes
	endedCount spv.ID   // of invocations, where barriers are uneven
}

// maxPrivateBytes bounds an invocation's scratch arrays. A driver reserves them for all that
// its device can run at once, and NVIDIA's fails with no reason at about 15 KiB on an H200.
const maxPrivateBytes = 8 << 10

func (e *emitter) declareLocalMemory(countsEnded bool) {
	m, room := e.m, e.Host.SharedBytes
	if countsEnded {
		e.endedCount, room = m.Global(spv.StorageClassWorkgroup, e.u32), room-4
	}
	usesLDS, usesScratch := e.Accesses(ir.LDS), e.Accesses(ir.Scratch)
	longAtomics := usesLDS && e.Has(ir.Atomic) && e.Some(func(v ir.Value) bool {
		return e.Op(v) == ir.Atomic && e.Nodes[v].Access().Space == ir.LDS && e.Type(v) == ir.I64
	})
	switch {
	case !usesLDS:
	case !HasGroups(e.Stage):
		e.refuse("LDS in a vertex or pixel shader")
	case e.Stage != nil && e.Stage.Model() == spv.ExecutionModelMeshEXT && (e.LDSBytes > room || longAtomics):
		e.refuse("LDS that a mesh shader's shared memory cannot hold")
	case e.LDSBytes > room || longAtomics:
		e.result.LDSBuffer = (e.LDSBytes + 15) &^ 15
	default:
		e.shared = m.Global(spv.StorageClassWorkgroup, m.Array(e.u32, dwordsIn(e.LDSBytes)))
	}
	switch perInvocation := uint32(4 * e.slots * dwordsIn(e.ScratchBytes)); {
	case !usesScratch:
	case e.Dispatch && perInvocation > maxPrivateBytes:
		e.scratchAt = e.result.LDSBuffer
		e.result.LDSBuffer += (perInvocation*e.result.Invocations + 15) &^ 15
	default:
		for range e.slots {
			e.scratch = append(e.scratch, m.Global(spv.StorageClassPrivate, m.Array(e.u32, dwordsIn(e.ScratchBytes))))
		}
	}
}

func dwordsIn(bytes uint32) int { return int(max(bytes+3, 4) / 4) }

// dwords is LDS, or one slot's scratch.
type dwords struct {
	*emitter
	ir.Access
	slot int
}

func (d dwords) inBuffer() bool {
	if d.Space == ir.Scratch {
		return d.scratch == nil
	}
	return d.shared == 0
}

// at returns a pointer to the t at an index.
func (d dwords) at(t, index spv.ID) spv.ID {
	switch {
	case d.Space == ir.Scratch && d.inBuffer(): // the invocations are interleaved, so that their accesses coalesce
		inSlot := d.op(spv.OpIAdd, d.op(spv.OpIMul, index, d.word(d.result.Invocations)), d.builtIn(spv.BuiltInLocalInvocationIndex, d.u32))
		index = d.op(spv.OpIAdd, inSlot, d.word(d.scratchAt/4+uint32(d.slot*dwordsIn(d.ScratchBytes))*d.result.Invocations))
	case d.Space == ir.Scratch:
		return d.chain(spv.StorageClassPrivate, t, d.scratch[d.slot], index)
	case !d.inBuffer():
		return d.chain(spv.StorageClassWorkgroup, t, d.shared, index)
	}
	return d.pointer(t, d.inLDSBuffer(index))
}

// inLDSBuffer returns the device's address of a dword among the group's bytes.
func (e *emitter) inLDSBuffer(index spv.ID) spv.ID {
	locate := e.helper(helperKey{purpose: locatesLDS}, e.u64, []spv.ID{e.u32}, func(args []spv.ID) spv.ID {
		vector := e.m.Vector(e.u32, 3)
		id, count, group := e.builtIn(spv.BuiltInWorkgroupId, vector), e.builtIn(spv.BuiltInNumWorkgroups, vector), e.word(0)
		for _, axis := range []spv.ID{2, 1, 0} {
			group = e.op(spv.OpIAdd, e.op(spv.OpIMul, group, e.op(spv.OpCompositeExtract, count, axis)), e.op(spv.OpCompositeExtract, id, axis))
		}
		offset := e.op(spv.OpIAdd, e.op(spv.OpIMul, group, e.word(e.result.LDSBuffer)), e.up(args[0], 2))
		return e.long(spv.OpIAdd, e.typedParameter(ir.I64, abi.ParamLDS), e.long(spv.OpUConvert, offset))
	})
	return e.f.Call(e.u64, locate, index)
}

func (d dwords) withAccessOperands(operands []spv.ID) []spv.ID {
	if d.inBuffer() {
		return append(operands, spv.ID(spv.MemoryAccessAligned|spv.MemoryAccessVolatile), 4)
	}
	return operands
}

func (d dwords) get(index spv.ID) spv.ID {
	if d.Flags&ir.Coherent != 0 && d.Space == ir.LDS { // NVIDIA takes no heed of Volatile in shared memory
		return d.op(spv.OpAtomicLoad, d.at(d.u32, index), d.word(uint32(spv.ScopeWorkgroup)), d.word(0))
	}
	return d.op(spv.OpLoad, d.withAccessOperands(append(make([]spv.ID, 0, 4), d.at(d.u32, index)))...)
}

func (d dwords) set(index, value spv.ID) {
	d.f.Do(spv.OpStore, d.withAccessOperands(append(make([]spv.ID, 0, 4), d.at(d.u32, index), value))...)
}

// merge replaces some bits of a dword. In LDS other lanes may be writing the rest.
// If they agree, all that write the same bytes at once write the same bits.
func (d dwords) merge(index, mask, bits spv.ID, agree bool) {
	keep, bits := d.op(spv.OpNot, mask), d.op(spv.OpBitwiseAnd, bits, mask)
	merged := func(old spv.ID) spv.ID { return d.op(spv.OpBitwiseOr, d.op(spv.OpBitwiseAnd, old, keep), bits) }
	if d.Space == ir.Scratch {
		d.set(index, merged(d.get(index)))
		return
	}
	if agree {
		at, scope := d.at(d.u32, index), d.word(uint32(spv.ScopeWorkgroup))
		d.op(spv.OpAtomicAnd, at, scope, d.word(0), d.op(spv.OpBitwiseOr, keep, bits))
		d.op(spv.OpAtomicOr, at, scope, d.word(0), bits)
		return
	}
	// Lanes that write the same bytes must not mix their bits, so each swaps.
	d.swapUntilDone(d.u32, d.at(d.u32, index), spv.ScopeWorkgroup, merged)
}

// dwordIndex is so written that neighbours share a base, and the host can fetch them at once.
func (e *emitter) dwordIndex(access ir.Value, slot int) spv.ID {
	base, offset := e.Arg(access, 1), uint64(0)
	if inner, added, ok := e.WithConstant(base, ir.Add); ok && added%4 == 0 && e.atHand(inner) {
		base, offset = inner, added
	}
	// The shift is not shared: with NVIDIA's driver, a loop over a tile in LDS then takes 40% longer.
	index := e.op(spv.OpShiftRightArithmetic, e.id(base, slot), e.word(2))
	if !e.Divergent(base) && e.Nodes[access].Access().Space == ir.LDS && e.Op(access) == ir.Load {
		// NVIDIA joins no loads from constant addresses, which unrolling would make of these.
		index = e.plusOpaqueZero(index, 2)
	}
	if e.redoing { // or a compiler would keep what the first load gave
		index = e.plusOpaqueZero(index, 3)
	}
	if offset != 0 {
		index = e.op(spv.OpIAdd, index, e.word(uint32(int32(offset)>>2)))
	}
	return index
}

func (e *emitter) plusOpaqueZero(index spv.ID, shift uint32) spv.ID {
	return e.op(spv.OpIAdd, index, e.f.Shared(spv.OpShiftLeftLogical, e.u32, e.opaqueZero(), e.word(shift)))
}

// underOnePredicate returns the first values if they are the dwords of one LDS
// instruction, which share a predicate that is no constant, and their addresses.
func (e *emitter) underOnePredicate(values []ir.Value) (group []ir.Value) {
	first := &e.Nodes[values[0]]
	if first.Op != ir.Load && first.Op != ir.Store || first.Access().Space != ir.LDS || first.Access().Flags != 0 || e.Op(e.Arg(values[0], 0)) == ir.Const {
		return nil
	}
	for i, v := range values[1:] {
		switch n := &e.Nodes[v]; {
		case n.At != first.At || slices.ContainsFunc(e.Args(v), func(arg ir.Value) bool { return e.Op(arg) == ir.Load && e.Nodes[arg].At == first.At }):
			return group
		case n.Op == first.Op && n.Imm == first.Imm && n.Divergent == first.Divergent && e.Arg(v, 0) == e.Arg(values[0], 0):
			group = values[:i+2]
		case n.Op != ir.Add:
			return group
		}
	}
	return group
}

// accessTogether writes such a group in one branch, where the host can join them.
func (e *emitter) accessTogether(group []ir.Value) {
	accesses, types, zeros := make([]ir.Value, 0, 8), make([]spv.ID, 0, 8), e.idList(len(group))[:0]
	for _, v := range group {
		if e.Op(v) == ir.Add {
			e.compute(v)
			continue
		}
		accesses = append(accesses, v)
		if e.Op(v) == ir.Load {
			types, zeros = append(types, e.u32), append(zeros, e.word(0))
		}
	}
	for slot := range e.copies(group[0]) {
		loaded := e.when(e.predicateOf(group[0], slot), types, zeros, func() []spv.ID {
			loaded := e.idList(len(types))[:0]
			for _, v := range accesses {
				loaded = append(loaded, e.access(v, slot, nil, nil)...)
			}
			return loaded
		})
		for i, dword := range loaded {
			e.define(accesses[i], slot, dword)
		}
	}
}

func (e *emitter) accessLocal(v ir.Value, slot int, data []spv.ID) []spv.ID {
	d, op := dwords{e, e.Nodes[v].Access(), slot}, e.Op(v)
	address := e.id(e.Arg(v, 1), slot)
	index := e.dwordIndex(v, slot)
	switch whole := d.Bytes == 4 && d.Align >= 4; {
	case op == ir.Atomic:
		return []spv.ID{e.atomic(v, d.at(e.typeOf(e.Type(v)), index), spv.ScopeWorkgroup, data)}
	case op == ir.Load && whole:
		return append(e.idList(1)[:0], d.get(index))
	case whole:
		d.set(index, data[0])
		return nil
	}

	shift, straddles := e.byteShift(address), max(d.Align, 1) < d.Bytes
	lastIndex := func() spv.ID { return e.down(e.op(spv.OpIAdd, address, e.word(uint32(d.Bytes-1))), 2) }
	if op == ir.Load {
		low, high := d.get(index), e.word(0)
		if straddles {
			high = d.get(lastIndex())
		}
		return []spv.ID{e.funnel(low, high, shift, d.Bytes)}
	}
	parts := func() {
		mask := e.long(spv.OpShiftLeftLogical, e.m.U64(1<<(8*d.Bytes)-1), shift)
		bits := e.long(spv.OpShiftLeftLogical, e.long(spv.OpUConvert, data[0]), shift)
		agree := e.Waves == 1 && !straddles && !e.Nodes[e.Arg(v, 2)].Divergent
		d.merge(index, e.low(mask), e.low(bits), agree)
		if straddles {
			d.merge(lastIndex(), e.high(mask), e.high(bits), false)
		}
	}
	if d.Bytes == 4 && d.Space == ir.LDS {
		e.f.If(e.nonZero(shift), parts, func() { d.set(index, data[0]) })
	} else {
		parts()
	}
	return nil
}

// scratchDword needs no branch, since no other lane sees the dword. Unoptimised
// code has thousands of these, and branches are what drivers compile slowly.
func (e *emitter) scratchDword(v ir.Value, slot int, predicate spv.ID) []spv.ID {
	d := dwords{e, e.Nodes[v].Access(), slot}
	var index spv.ID
	if address, ok := e.Constant(e.Arg(v, 1)); ok {
		index = e.word(uint32(min(int(address/4), dwordsIn(e.ScratchBytes)-1)))
	} else {
		index = e.choose(e.u32, predicate, e.down(e.id(e.Arg(v, 1), slot), 2), e.word(0))
	}
	if e.Op(v) == ir.Load {
		return []spv.ID{e.choose(e.u32, predicate, d.get(index), e.word(0))}
	}
	d.set(index, e.choose(e.u32, predicate, e.id(e.Arg(v, 2), slot), d.get(index)))
	return nil
}
