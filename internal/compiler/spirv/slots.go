package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A folded module has a copy of each divergent value for each slot. A driver
// inlines every call, and its compile time grows faster than the code: on
// lavapipe, as the square of the accesses. So what would be too large to copy is
// written once, in a loop that gives each slot an iteration.

// FewCopies of a program are no burden.
const FewCopies = 2

// Weights are in SPIR-V instructions.
const (
	maxCopiedCall    = 2400  // for all copies of one call
	maxCopiedProgram = 12000 // beyond this, runs of other values go into such loops too
	dwordWeight      = 32    // of an access
	lookUpWeight     = 256   // of its address
	carriedWeight    = 4     // of taking a value into a loop, or out of it
)

// slotLoops is the state of the loops over the slots.
type slotLoops struct {
	crowded          bool    // the program is too large to copy
	sparesIterations bool    // the host counts iterations, which the guest's loops need
	uses             []int32 // by value
	// inThisSlot has, inside a loop, what each incoming value is in this iteration, and
	// 0 for the values that the loop computes.
	inThisSlot map[ir.Value]spv.ID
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

// planSlotLoops decides whether runs of values go into loops over the slots.
func (e *emitter) planSlotLoops() {
	if e.slots <= FewCopies {
		return
	}
	total := 0
	for v := range e.All {
		total += e.weight(v) * e.copies(v)
	}
	e.crowded = total > maxCopiedProgram
	for b := range ir.BlockID(len(e.Blocks)) {
		e.sparesIterations = e.sparesIterations || e.Host.CutsLoops && e.HasBackEdge(b)
	}
}

// laneRun is consecutive values in which no lane sees another's work.
type laneRun struct {
	ahead   []ir.Value // are computed first, as usual
	members []ir.Value
}

// computeRegion writes a region's values.
func (e *emitter) computeRegion(p *region) {
	e.lastHalf = 0
	if e.speculation != nil {
		e.speculate(p)
		return
	}
	if !e.crowded || e.sparesIterations && p.loop.depth > 0 {
		e.computeAll(p.values)
		return
	}
	var s laneRun
	for _, v := range p.values {
		switch n := &e.Nodes[v]; {
		case e.needsWholeWave(v):
			e.computeLaneRun(s)
			s = laneRun{ahead: append(s.ahead[:0], v), members: s.members[:0]}
		case !n.Divergent, n.Op == ir.Lane, n.Op == ir.LaneBit, n.Op == ir.Extract && e.precedes(e.Arg(v, 0), s):
			s.ahead = append(s.ahead, v)
		default:
			s.members = append(s.members, v)
		}
	}
	e.computeLaneRun(s)
}

// precedes reports whether a tuple that is in use is computed before s's members.
func (e *emitter) precedes(tuple ir.Value, s laneRun) bool {
	return len(s.members) == 0 || e.info[tuple].start < e.info[s.members[0]].start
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

func (e *emitter) computeLaneRun(s laneRun) {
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
	e.loopOverSlots(s.members, func() { e.computeAll(s.members) })
}

// boundaryOf returns the divergent values that members take from outside, and the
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

// loopOverSlots loops over the slots, and has members written as if there were one.
// Their results move down a queue, so that the last iteration leaves each in its place.
func (e *emitter) loopOverSlots(members []ir.Value, write func()) {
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
	iteration, queue := loop.Values[0], loop.Values[1:]
	loop.While(e.test(spv.OpULessThan, iteration, e.word(uint32(slots))))

	e.inThisSlot = e.pickSlot(in, iteration)
	for _, v := range members {
		e.inThisSlot[v] = 0
	}
	e.slots = 1
	write()
	next := append([]spv.ID{e.op(spv.OpIAdd, iteration, e.word(1))}, queue[len(queue)/slots:]...)
	for _, v := range out {
		for i := range e.ResultCount(v) {
			next = append(next, e.element(v, 0, i))
		}
	}
	e.slots, e.inThisSlot, e.result.Loops = slots, nil, true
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

// pickSlot picks from each value the slot of this iteration.
func (e *emitter) pickSlot(values []ir.Value, iteration spv.ID) map[ir.Value]spv.ID {
	inThisSlot := map[ir.Value]spv.ID{}
	for _, v := range values {
		inThisSlot[v] = e.id(v, 0)
	}
	for slot := 1; slot < e.slots; slot++ {
		current := e.test(spv.OpIEqual, iteration, e.word(uint32(slot)))
		for _, v := range values {
			inThisSlot[v] = e.choose(e.typeOf(e.Type(v)), current, e.id(v, slot), inThisSlot[v])
		}
	}
	return inThisSlot
}
