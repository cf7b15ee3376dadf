package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/ir"
	"github.com/wavelift/wavelift/internal/spirv/gospv"
	"github.com/wavelift/wavelift/internal/spirv/spv"
)

// A driver inlines every call, and its compile time grows faster than the code.
// So a folded call whose copies would have more instructions than this is made
// once, in a loop over the slots.
const maxCopiedWeight = 2400

func (e *emitter) isTooLargeToCopy(v ir.Value) bool {
	var memory gospv.Memory
	args := e.Args(v)
	switch op := e.Op(v); {
	case e.copies(v) == 1:
		return false
	case op == ir.CallMemory:
		memory, args = guestMemory{e}, args[3:]
	case op == ir.CallDevice:
		memory, args = deviceMemory{e}, args[2:]
	case op != ir.Call || e.nativeOf(v).kind != emulated:
		return false
	}
	operands := make([]gospv.Value, len(args))
	for i, arg := range args {
		operands[i].Bits, operands[i].Known = e.Constant(arg)
		operands[i].ID = e.word(0)
	}
	weight, _ := e.routines.Weight(e.Routine(v), memory, operands) // the call reports any error
	return weight*e.slots > maxCopiedWeight
}

// callInTurns gives each turn the arguments of one slot. The results move down
// a queue, so that the last turn leaves each in its place.
func (e *emitter) callInTurns(v ir.Value) {
	count := e.ResultCount(v)
	types, initial := []spv.ID{e.u32}, []spv.ID{e.word(0)}
	for i := range e.slots * count {
		t := e.elementType(v, i%count)
		types, initial = append(types, t), append(initial, e.m.Null(t))
	}
	loop := e.f.Loop(types, initial)
	turn, queue := loop.Values[0], loop.Values[1:]
	loop.While(e.test(spv.OpULessThan, turn, e.word(uint32(e.slots))))

	isTurn := make([]spv.ID, e.slots)
	for slot := 1; slot < e.slots; slot++ {
		isTurn[slot] = e.test(spv.OpIEqual, turn, e.word(uint32(slot)))
	}
	standIns := map[ir.Value]spv.ID{}
	for _, arg := range e.Args(v) {
		if e.Varying(arg) && standIns[arg] == 0 {
			standIns[arg] = e.id(arg, 0)
			for slot := 1; slot < e.slots; slot++ {
				standIns[arg] = e.choose(e.typeOf(e.Type(arg)), isTurn[slot], e.id(arg, slot), standIns[arg])
			}
		}
	}
	e.standIns = standIns
	var results []spv.ID
	if e.Op(v) == ir.Call {
		results = e.call(v, 0)
	} else {
		results = e.predicated(v, 0)
	}
	e.standIns, e.result.Loops = nil, true
	loop.End(slices.Concat([]spv.ID{e.op(spv.OpIAdd, turn, e.word(1))}, queue[count:], results)...)

	for slot := range e.slots {
		e.define(v, slot, queue[slot*count:][:count]...)
	}
}
