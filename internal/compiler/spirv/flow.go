package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// What costs a device much more than its one instruction adds this to a loop's weight.
const slowWeight = 16

type flow struct {
	*layout
	next, fuel spv.ID // variables
	units      spv.ID // of the budget that have been spent
	position   int32  // of the statement being written
	turn
}

// turn is the innermost loop that is being written.
type turn struct {
	current *spv.Loop
	entered spv.ID // "next" at the start of the turn, plus two
	// lavapipe 22.3 goes on computing a loop's values for lanes that have left
	// it, and protects only its header's phis. There a break sets this variable,
	// and the header does the leaving.
	leaving spv.ID
}

func (e *emitter) program(l *layout) {
	e.layout, e.next = l, e.f.Local(e.u32, e.word(0))
	e.result.GroupWork = e.guessWork()
	e.allocateValues()
	e.planTurns()
	e.beginWave()
	if l.ended >= 0 {
		e.f.Do(spv.OpStore, e.endedCount, e.word(0))
		e.barrier(0)
	}
	e.statements(l.body)
	if e.f.Open() {
		e.f.Return()
	}
}

// guessWork takes a loop for 32 iterations, and a nest for 32 of those.
func (e *emitter) guessWork() uint64 {
	work := uint64(1)
	for b := range e.Blocks {
		work += uint64(e.Blocks[b].Weight) << (5 * min(e.pieces[e.first[b]].loop.depth, 2))
	}
	return work * uint64(e.Waves*e.Wave)
}

func (e *emitter) statements(list []statement) {
	for i := range list {
		e.statement(&list[i])
	}
}

func (e *emitter) statement(s *statement) {
	f := e.f
	body := func() { e.statements(s.body) }
	e.position++
	switch s.kind {
	case runPiece:
		p := &e.pieces[s.piece]
		if e.first[p.block] == s.piece {
			e.readPhis(p.block)
		}
		e.computePiece(p)
	case takeEdge:
		e.edge(s.piece, s.target)
	case branchOn:
		cond := e.id(e.Blocks[e.pieces[s.piece].block].Cond, 0)
		if s.negated {
			cond = e.not(cond)
		}
		var otherwise func()
		if s.otherwise != nil {
			otherwise = func() { e.statements(s.otherwise) }
		}
		f.If(cond, body, otherwise)
	case guardNext:
		next, among := f.Op(spv.OpLoad, e.u32, e.next), e.m.Truth(false)
		for _, target := range s.targets {
			among = e.or(among, e.test(spv.OpIEqual, next, e.word(uint32(target))))
		}
		f.If(among, body, nil)
	case guardEntry:
		f.If(e.test(spv.OpIEqual, e.entered, e.word(uint32(s.target)+2)), body, nil)
	case repeat:
		e.repeat(s)
	case breakLoop:
		if e.leaving == 0 {
			f.Branch(e.current.Merge)
		} else {
			f.Do(spv.OpStore, e.leaving, e.m.Truth(true))
			f.Branch(e.current.Continue)
		}
	case continueLoop:
		e.spend(s.loop)
		f.Branch(e.current.Continue)
	case endWave:
		f.Return()
	}
}

func (e *emitter) edge(from, to pieceID) {
	target := &e.pieces[to]
	if to == e.ended {
		e.f.Op(spv.OpAtomicIAdd, e.u32, e.endedCount, e.word(uint32(spv.ScopeWorkgroup)), e.word(0), e.word(1))
	} else if e.first[target.block] == to {
		e.writePhis(e.pieces[from].block, target.block)
	}
	if target.named {
		e.f.Do(spv.OpStore, e.next, e.word(uint32(to)))
	}
}

func (e *emitter) repeat(s *statement) {
	f, outer := e.f, e.turn
	e.turn = turn{}
	if e.Host.CutsLoops && e.result.Lowering == LaneLocal {
		e.leaving = f.Local(e.boolean)
		f.Do(spv.OpStore, e.leaving, e.m.Truth(false))
	}
	if e.result.Loops, e.current = true, f.Loop(nil, nil); e.leaving != 0 {
		e.current.While(e.not(e.test(spv.OpLoad, e.leaving)))
	}
	if len(s.loop.headers) > 1 {
		// A compiler that could see through this would rebuild the loop's many
		// entries, and NVIDIA's then takes minutes to undo that.
		e.entered = e.op(spv.OpIAdd, f.Op(spv.OpLoad, e.u32, e.next), e.parameter(abi.ParamTwo))
	}
	e.statements(s.body)
	if s.loop.meets {
		e.meet(s.loop)
	}
	e.current.End()
	e.turn = outer
}

// meet is the barrier of a group whose waves may have ended. The second host
// barrier lets every invocation read the same count.
func (e *emitter) meet(l *loop) {
	e.barrier(ir.OrdersGuestMemory)
	ended := e.f.Op(spv.OpLoad, e.u32, e.endedCount)
	e.barrier(0)
	e.current.While(e.test(spv.OpULessThan, ended, e.word(e.result.Invocations)))
	e.spend(l)
}

// spend charges a turn of a loop to the budget. The count is kept in two parts,
// so that a turn costs one subtraction and one branch. At each refill the
// invocation also gives up if anything has stopped.
func (e *emitter) spend(l *loop) {
	f, weight := e.f, max(e.weigh(l), 1)
	if e.isEndless(l) { // which a host that cuts loops could never show by running it
		e.stop(e.m.Truth(true), e.site(e.loopEnd(l), ir.Problem{}), e.m.U64(0))
		f.Return()
		return
	}
	if e.fuel == 0 {
		e.fuel, e.units = f.Local(e.u32, e.word(abi.BudgetUnit)), f.Local(e.u32, e.word(0))
	}
	fuel := e.op(spv.OpISub, f.Op(spv.OpLoad, e.u32, e.fuel), e.word(min(weight, abi.BudgetUnit)))
	f.Do(spv.OpStore, e.fuel, fuel)
	if len(l.headers) == 1 && e.Blocks[e.pieces[l.headers[0]].block].Bounded {
		return // the next loop to look sees the debt
	}
	// Taken as unsigned, any debt is beyond the most that fuel can be.
	f.If(e.test(spv.OpUGreaterThan, fuel, e.word(abi.BudgetUnit)), func() {
		f.Do(spv.OpStore, e.fuel, e.masked(fuel, abi.BudgetUnit-1))
		owed := e.op(spv.OpUDiv, e.op(spv.OpISub, e.word(abi.BudgetUnit-1), fuel), e.word(abi.BudgetUnit))
		units := e.op(spv.OpIAdd, f.Op(spv.OpLoad, e.u32, e.units), owed)
		f.Do(spv.OpStore, e.units, units)
		e.stop(e.test(spv.OpUGreaterThanEqual, units, e.parameter(abi.ParamBudget)), e.site(e.loopEnd(l), ir.Problem{}), e.m.U64(0))
		stopped := e.hasStopped()
		if e.result.Lowering != LaneLocal {
			stopped = e.subgroup(spv.OpGroupNonUniformAny, e.boolean, stopped)
		}
		f.If(stopped, func() { f.Return() }, nil)
	}, nil)
}

// isEndless reports whether a loop that has taken one turn can neither end nor
// fault: it has no way out, or each turn is like the last.
func (e *emitter) isEndless(l *loop) bool {
	repeats := len(l.headers) == 1 && len(e.Blocks[e.pieces[l.headers[0]].block].Phis) == 0
	if l.meets || !repeats && len(l.exits) > 0 {
		return false
	}
	return !slices.ContainsFunc(l.members, func(p pieceID) bool {
		return slices.ContainsFunc(e.pieces[p].values, func(v ir.Value) bool { return e.Op(v).Predicated() || e.Op(v) == ir.Barrier })
	})
}

// weigh returns what a turn costs, apart from inner loops that pay for
// themselves. Waves that wait for each other share one budget.
func (e *emitter) weigh(l *loop) (weight uint32) {
	together := l.meets
	for _, member := range l.members {
		p := &e.pieces[member]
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
		if p := &e.pieces[member]; len(p.succs) > 0 && (p.succs[0] <= member || p.succs[len(p.succs)-1] <= member) {
			at = e.Blocks[p.block].At
		}
	}
	return at
}

// detectCutLoops runs a loop of four turns. A host that has used up its count of
// turns leaves it after one, though its compiler may have worked a turn ahead.
func (e *emitter) detectCutLoops() {
	two := e.parameter(abi.ParamTwo)
	l := e.f.Loop([]spv.ID{e.u32, e.u32}, []spv.ID{e.word(0), e.word(1)})
	// The squares keep a compiler from working out the loop's result.
	turns := e.op(spv.OpIAdd, l.Values[0], e.word(1))
	check := e.op(spv.OpIAdd, e.op(spv.OpIMul, l.Values[1], l.Values[1]), two)
	l.While(e.test(spv.OpULessThan, turns, e.op(spv.OpIAdd, two, two)))
	l.End(turns, check)
	const afterFourTurns = 15131 // by way of 3, 11 and 123
	e.f.If(e.test(spv.OpINotEqual, check, e.word(afterFourTurns)), func() {
		e.f.Do(spv.OpStore, e.stopWord(abi.StopLoopCut), e.word(1))
	}, nil)
}

// barrier takes the Imm of an ir.Barrier.
func (e *emitter) barrier(imm uint64) {
	scope := e.word(uint32(spv.ScopeWorkgroup))
	e.f.Do(spv.OpControlBarrier, scope, scope, e.semantics(imm))
}

// waveSync orders memory alone. The subgroup runs in step already, and lavapipe
// 26.2 would count its control barrier as one of the workgroup's.
func (e *emitter) waveSync(imm uint64) {
	e.f.Do(spv.OpMemoryBarrier, e.word(uint32(spv.ScopeSubgroup)), e.semantics(imm))
}

func (e *emitter) semantics(imm uint64) spv.ID {
	semantics := spv.MemorySemanticsAcquireRelease
	if HasGroups(e.Stage) {
		semantics |= spv.MemorySemanticsWorkgroupMemory
	}
	if imm == ir.OrdersGuestMemory || e.result.LDSBuffer != 0 || !HasGroups(e.Stage) {
		semantics |= spv.MemorySemanticsUniformMemory
	}
	return e.word(uint32(semantics))
}

func (e *emitter) fence(kind ir.FenceKind) {
	scope := spv.ScopeDevice
	if HasGroups(e.Stage) && kind == ir.AcquireGroup {
		scope = spv.ScopeWorkgroup
	}
	e.f.Do(spv.OpMemoryBarrier, e.word(uint32(scope)), e.semantics(ir.OrdersGuestMemory))
}
