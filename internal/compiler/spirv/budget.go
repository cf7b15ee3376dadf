package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// What costs a device much more than its one instruction adds this to a loop's weight.
const slowWeight = 16

// budget counts in two variables, so that an iteration costs one subtraction and one branch.
type budget struct {
	fuel  spv.ID // what is left of the current unit
	units spv.ID // that have been spent
}

func (e *emitter) declareBudget() {
	if e.fuel == 0 {
		e.fuel, e.units = e.f.Local(e.u32, e.word(abi.BudgetUnit)), e.f.Local(e.u32, e.word(0))
	}
}

func (e *emitter) isBounded(l *loop) bool {
	return len(l.headers) == 1 && e.Blocks[e.regions[l.headers[0]].block].Bounded
}

// spend charges an iteration of a loop to the budget.
func (e *emitter) spend(l *loop) {
	f, weight := e.f, max(e.weigh(l), 1)
	if e.isEndless(l) { // which a host that cuts loops could never show by running it
		e.stop(e.m.Truth(true), e.site(e.loopEnd(l), ir.Problem{}), e.m.U64(0))
		f.Return()
		return
	}
	e.declareBudget()
	fuel := e.op(spv.OpISub, f.Op(spv.OpLoad, e.u32, e.fuel), e.word(min(weight, abi.BudgetUnit)))
	f.Do(spv.OpStore, e.fuel, fuel)
	if e.isBounded(l) {
		return // the next loop to look sees the debt
	}
	// Taken as unsigned, any debt is beyond the most that fuel can be.
	f.If(e.test(spv.OpUGreaterThan, fuel, e.word(abi.BudgetUnit)), func() {
		if e.paused == 0 {
			e.refuel(l)
			return
		}
		f.Do(spv.OpStore, e.paused, e.m.Truth(true))
		f.Branch(e.current.Merge)
	}, nil)
}

// refuel pays a debt. The invocation gives up if its budget is spent, or anything has stopped.
func (e *emitter) refuel(l *loop) {
	variable := e.m.Pointer(spv.StorageClassFunction, e.u32)
	pay := e.helper(helperKey{purpose: paysDebt}, e.boolean, []spv.ID{variable, variable, e.u32}, func(args []spv.ID) spv.ID {
		own, site := budget{fuel: args[0], units: args[1]}, args[2]
		fuel := e.op(spv.OpLoad, own.fuel)
		e.f.Do(spv.OpStore, own.fuel, e.masked(fuel, abi.BudgetUnit-1))
		owed := e.op(spv.OpUDiv, e.op(spv.OpISub, e.word(abi.BudgetUnit-1), fuel), e.word(abi.BudgetUnit))
		units := e.op(spv.OpIAdd, e.op(spv.OpLoad, own.units), owed)
		e.f.Do(spv.OpStore, own.units, units)
		e.stop(e.test(spv.OpUGreaterThanEqual, units, e.parameter(abi.ParamBudget)), site, e.m.U64(0))
		return e.hasStopped()
	})
	stopped := e.f.Call(e.boolean, pay, e.fuel, e.units, e.site(e.loopEnd(l), ir.Problem{}))
	if e.result.Lowering != LaneLocal {
		stopped = e.subgroup(spv.OpGroupNonUniformAny, e.boolean, stopped)
	}
	e.f.If(stopped, func() { e.f.Return() }, nil)
}

// inStrips strip-mines a loop: it is left when its fuel runs out, and entered again
// after the refill. That keeps the refill's branches and moves out of each iteration.
func (e *emitter) inStrips(l *loop, strip func(paused spv.ID)) {
	e.declareBudget()
	paused, outer := e.f.Local(e.boolean), e.f.Loop(nil, nil)
	strip(paused)
	outer.While(e.test(spv.OpLoad, paused))
	e.refuel(l)
	outer.End()
}

// mayBeReentered reports whether a loop is an innermost one that an invocation may
// leave at its header and enter again, without the rest of its group.
func (e *emitter) mayBeReentered(l *loop) bool {
	return len(l.headers) == 1 && !l.meets && !e.Host.CutsLoops && !e.isEndless(l) &&
		!slices.ContainsFunc(l.members, func(p regionID) bool { return e.regions[p].loop != l }) &&
		!e.loopHas(l, func(v ir.Value) bool { return e.Op(v) == ir.Barrier || e.Op(v) == ir.WaveSync })
}

func (e *emitter) loopHas(l *loop, test func(ir.Value) bool) bool {
	return slices.ContainsFunc(l.members, func(p regionID) bool { return slices.ContainsFunc(e.regions[p].values, test) })
}

// isEndless reports whether a loop that has taken one iteration can neither end nor
// fault: it has no way out, or each iteration is like the last.
func (e *emitter) isEndless(l *loop) bool {
	repeats := len(l.headers) == 1 && len(e.Blocks[e.regions[l.headers[0]].block].Phis) == 0
	if l.meets || !repeats && len(l.exits) > 0 {
		return false
	}
	return !e.loopHas(l, func(v ir.Value) bool { return e.Op(v).Predicated() || e.Op(v) == ir.Barrier })
}

// weigh returns what an iteration costs, apart from inner loops that pay for
// themselves. Waves that wait for each other share one budget.
func (e *emitter) weigh(l *loop) (weight uint32) {
	together := l.meets
	for _, member := range l.members {
		p := &e.regions[member]
		if p.loop != l || member == e.ended {
			continue
		}
		weight += e.Blocks[p.block].Weight
		for _, v := range p.values {
			together = together || e.Op(v) == ir.Barrier
			if e.Op(v) == ir.Barrier || e.Op(v) == ir.Call && e.nativeOf(v).kind == emulated {
				weight += slowWeight
			}
		}
	}
	if together {
		return (weight + slowWeight) * e.Waves
	}
	return weight
}

// loopEnd is the place of a loop's last branch.
func (e *emitter) loopEnd(l *loop) (at ir.Offset) {
	for _, member := range l.members {
		if p := &e.regions[member]; len(p.succs) > 0 && (p.succs[0] <= member || p.succs[len(p.succs)-1] <= member) {
			at = e.Blocks[p.block].At
		}
	}
	return at
}
