package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A folded module has a copy of each varying value for each slot. A driver
// inlines every call, and its compile time grows faster than the code: on
// lavapipe, as the square of the accesses. So what would be too large to copy is
// written once, in a loop that gives each slot a turn.

// FewCopies of a program are no burden.
const FewCopies = 2

// Weights are in SPIR-V instructions.
const (
	maxCopiedCall    = 2400  // for all copies of one call
	maxCopiedProgram = 12000 // beyond this, stretches of other values take turns too
	dwordWeight      = 32    // of an access
	lookUpWeight     = 256   // of its address
	carriedWeight    = 4     // of taking a value into a loop, or out of it
)

// turns is the state of the loops over the slots.
type turns struct {
	crowded     bool    // the program is too large to copy
	sparesTurns bool    // the host counts turns, which the guest's loops need
	uses        []int32 // by value
	// standIns has, inside a loop, what each incoming value is in this turn, and
	// 0 for the values that the loop computes.
	standIns map[ir.Value]spv.ID
}

// weight estimates one copy of v.
func (e *emitter) weight(v ir.Value) int {
	switch n := &e.Nodes[v]; {
	case !n.IsAccess() || n.Access().Space == ir.Scratch:
		return max(e.callWeight(v), 1)
	case n.Access().Space == ir.Global:
		return dwordWeight*n.Access().Dwords() + lookUpWeight
	default:
		return dwordWeight * n.Access().Dwords()
	}
}

// callWeight is 0 unless v calls a built-in.
func (e *emitter) callWeight(v ir.Value) int {
	var memory gospv.Memory
	args := e.Args(v)
	switch op := e.Op(v); {
	case op == ir.CallMemory:
		memory, args = guestMemory{e}, args[3:]
	case op == ir.CallDevice:
		memory, args = deviceMemory{e}, args[2:]
	case op != ir.Call || e.nativeOf(v).kind != emulated:
		return 0
	}
	operands := make([]gospv.Value, len(args))
	for i, arg := range args {
		operands[i].Bits, operands[i].Known = e.Constant(arg)
		operands[i].ID = e.word(0)
	}
	weight, _ := e.library.Weight(e.Callee(v), memory, operands) // the call reports any error
	return weight
}

func (e *emitter) isTooLargeToCopy(v ir.Value) bool {
	return e.copies(v) > 1 && e.callWeight(v)*e.slots > maxCopiedCall
}

// planTurns decides whether stretches take turns.
func (e *emitter) planTurns() {
	if e.slots <= FewCopies {
		return
	}
	total := 0
	for v := range e.All {
		total += e.weight(v) * e.copies(v)
	}
	e.crowded = total > maxCopiedProgram
	for b := range ir.BlockID(len(e.Blocks)) {
		e.sparesTurns = e.sparesTurns || e.Host.CutsLoops && e.HasBackEdge(b)
	}
}

// stretch is consecutive values in which no lane sees another's work.
type stretch struct {
	ahead   []ir.Value // are computed first, as usual
	members []ir.Value
}

// computePiece writes a piece's values.
func (e *emitter) computePiece(p *piece) {
	if e.lastHalf = 0; e.speculation != nil {
		e.speculate(p)
		return
	}
	if !e.crowded || e.sparesTurns && p.loop.depth > 0 {
		e.computeAll(p.values)
		return
	}
	var s stretch
	for _, v := range p.values {
		switch n := &e.Nodes[v]; {
		case e.needsWholeWave(v):
			e.computeStretch(s)
			s = stretch{ahead: append(s.ahead[:0], v), members: s.members[:0]}
		case !n.Divergent, n.Op == ir.Lane, n.Op == ir.LaneBit, n.Op == ir.Extract && e.precedes(e.Arg(v, 0), s):
			s.ahead = append(s.ahead, v)
		default:
			s.members = append(s.members, v)
		}
	}
	e.computeStretch(s)
}

// precedes reports whether a tuple that is in use is computed before s's members.
func (e *emitter) precedes(tuple ir.Value, s stretch) bool {
	return len(s.members) == 0 || e.facts[tuple].start < e.facts[s.members[0]].start
}

// needsWholeWave reports whether all slots must have come as far as v before it runs.
func (e *emitter) needsWholeWave(v ir.Value) bool {
	switch n := &e.Nodes[v]; {
	case n.Op.CrossLane(), n.Op == ir.Barrier, n.Op == ir.WaveSync, n.Op == ir.Fence:
		return true
	case n.IsAccess() && n.Access().Space == ir.Scratch, n.Op == ir.Export: // each slot has variables of its own
		return true
	default:
		return n.Op.Predicated() && !n.Divergent
	}
}

func (e *emitter) computeStretch(s stretch) {
	e.computeAll(s.ahead)
	in, out := e.boundaryOf(s.members)
	saved := -carriedWeight * (len(in) + len(out) + 4)
	for _, v := range s.members {
		saved += e.weight(v)
	}
	if saved <= 0 {
		e.computeAll(s.members)
		return
	}
	e.inTurns(s.members, func() { e.computeAll(s.members) })
}

// boundaryOf returns the varying values that members take from outside, and the
// members that are used there.
func (e *emitter) boundaryOf(members []ir.Value) (in, out []ir.Value) {
	if e.uses == nil {
		e.uses = e.UseCounts()
	}
	usesOutside := make(map[ir.Value]int32, len(members))
	for _, v := range members {
		for _, arg := range e.Args(v) {
			if _, seen := usesOutside[arg]; !seen && e.Divergent(arg) {
				in = append(in, arg)
			}
			usesOutside[arg]--
		}
		usesOutside[v] = e.uses[v]
	}
	for _, v := range members {
		if usesOutside[v] > 0 {
			out = append(out, v)
		}
	}
	return in, out
}

// inTurns loops over the slots, and has members written as if there were one.
// Their results move down a queue, so that the last turn leaves each in its place.
func (e *emitter) inTurns(members []ir.Value, write func()) {
	in, out := e.boundaryOf(members)
	slots, types, initial := e.slots, []spv.ID{e.u32}, []spv.ID{e.word(0)}
	for range slots {
		for _, v := range out {
			for i := range e.ResultCount(v) {
				t := e.elementType(v, i)
				types, initial = append(types, t), append(initial, e.m.Null(t))
			}
		}
	}
	loop := e.f.Loop(types, initial)
	turn, queue := loop.Values[0], loop.Values[1:]
	loop.While(e.test(spv.OpULessThan, turn, e.word(uint32(slots))))

	e.standIns = e.standInsOf(in, turn)
	for _, v := range members {
		e.standIns[v] = 0
	}
	e.slots = 1
	write()
	next := append([]spv.ID{e.op(spv.OpIAdd, turn, e.word(1))}, queue[len(queue)/slots:]...)
	for _, v := range out {
		for i := range e.ResultCount(v) {
			next = append(next, e.element(v, 0, i))
		}
	}
	e.slots, e.standIns, e.result.Loops = slots, nil, true
	loop.End(next...)

	for _, v := range members {
		clear(e.ids[e.cell(v, 0, 0):][:e.ResultCount(v)])
	}
	for slot := range slots {
		for _, v := range out {
			e.define(v, slot, queue[:e.ResultCount(v)]...)
			queue = queue[e.ResultCount(v):]
		}
	}
}

// standInsOf picks from each value the slot whose turn it is.
func (e *emitter) standInsOf(values []ir.Value, turn spv.ID) map[ir.Value]spv.ID {
	standIns := map[ir.Value]spv.ID{}
	for _, v := range values {
		standIns[v] = e.id(v, 0)
	}
	for slot := 1; slot < e.slots; slot++ {
		due := e.test(spv.OpIEqual, turn, e.word(uint32(slot)))
		for _, v := range values {
			standIns[v] = e.choose(e.typeOf(e.Type(v)), due, e.id(v, slot), standIns[v])
		}
	}
	return standIns
}
