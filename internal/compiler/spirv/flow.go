package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

type flow struct {
	*layout
	budget
	next     spv.ID // a variable
	position int32  // of the statement being written
	innermost
}

// innermost is the innermost loop that is being written.
type innermost struct {
	current *spv.Loop
	entered spv.ID // "next" at the start of the iteration, plus two
	// lavapipe 22.3 goes on computing a loop's values for lanes that have left
	// it, and protects only its header's phis. There a break sets this variable,
	// and the header does the leaving.
	leaving spv.ID
	paused  spv.ID // a variable: the loop was left for a refill. See inStrips
}

func (e *emitter) program(l *layout) {
	e.layout, e.next = l, e.f.Local(e.u32, e.word(0))
	e.result.GroupWork = e.guessWork()
	e.allocateValues()
	e.planSlotLoops()
	e.beginWave()
	if l.ended >= 0 {
		e.f.Do(spv.OpStore, e.endedCount, e.word(0))
		e.barrier(0)
	}
	e.body(0)
	if e.f.Open() {
		e.f.Return()
	}
}

// guessWork takes a loop for 32 iterations, and a nest for 32 of those.
func (e *emitter) guessWork() uint64 {
	work := uint64(1)
	for b := range e.Blocks {
		work += uint64(e.Blocks[b].Weight) << (5 * min(e.regions[e.first[b]].loop.depth, 2))
	}
	return work * uint64(e.Waves*e.Wave)
}

// body writes a statement's body.
func (e *emitter) body(index int32) { e.sequence(index+1, e.statements[index].middle) }

func (e *emitter) sequence(start, end int32) {
	for i := start; i < end; i = e.statements[i].end {
		e.statement(i)
	}
}

func (e *emitter) statement(index int32) {
	f, s := e.f, &e.statements[index]
	body := func() { e.body(index) }
	e.position = index
	switch s.kind {
	case runRegion:
		p := &e.regions[s.region]
		if e.first[p.block] == s.region {
			e.readPhis(p.block)
		}
		e.computeRegion(p)
	case takeEdge:
		e.edge(s.region, s.target)
	case branchOn:
		cond := e.id(e.Blocks[e.regions[s.region].block].Cond, 0)
		if s.negated {
			cond = e.not(cond)
		}
		var otherwise func()
		if s.middle < s.end {
			otherwise = func() { e.sequence(s.middle, s.end) }
		}
		f.If(cond, body, otherwise)
	case guardNext:
		next, among := f.Op(spv.OpLoad, e.u32, e.next), e.m.Truth(false)
		e.eachTarget(s.loop, s.target, func(target regionID) { among = e.or(among, e.test(spv.OpIEqual, next, e.word(uint32(target)))) })
		f.If(among, body, nil)
	case guardEntry:
		f.If(e.test(spv.OpIEqual, e.entered, e.word(uint32(s.target)+2)), body, nil)
	case repeat:
		e.repeat(s.loop, body)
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

func (e *emitter) edge(from, to regionID) {
	target := &e.regions[to]
	if to == e.ended {
		e.f.Op(spv.OpAtomicIAdd, e.u32, e.endedCount, e.word(uint32(spv.ScopeWorkgroup)), e.word(0), e.word(1))
	} else if e.first[target.block] == to {
		e.writePhis(e.regions[from].block, target.block)
	}
	if target.named {
		e.f.Do(spv.OpStore, e.next, e.word(uint32(to)))
	}
}

func (e *emitter) repeat(l *loop, body func()) {
	if !e.mayBeReentered(l) {
		e.writeLoop(l, body, 0)
		return
	}
	strip := func(paused spv.ID) {
		if write := func() { e.writeLoop(l, body, paused) }; e.mayBeVersioned(l) {
			e.inTwoVersions(l, write)
		} else {
			write()
		}
	}
	if e.isBounded(l) {
		strip(0)
	} else {
		e.inStrips(l, strip)
	}
}

func (e *emitter) writeLoop(l *loop, body func(), paused spv.ID) {
	f, outer := e.f, e.innermost
	e.innermost = innermost{paused: paused}
	if paused != 0 {
		f.Do(spv.OpStore, paused, e.m.Truth(false))
	}
	if e.Host.CutsLoops && e.result.Lowering == LaneLocal {
		e.leaving = f.Local(e.boolean)
		f.Do(spv.OpStore, e.leaving, e.m.Truth(false))
	}
	e.result.Loops, e.current = true, f.Loop(nil, nil)
	if e.leaving != 0 {
		e.current.While(e.not(e.test(spv.OpLoad, e.leaving)))
	}
	if len(l.headers) > 1 {
		// A compiler that could see through this would rebuild the loop's many
		// entries, and NVIDIA's then takes minutes to undo that.
		e.entered = e.op(spv.OpIAdd, f.Op(spv.OpLoad, e.u32, e.next), e.parameter(abi.ParamTwo))
		e.forgetValuesOf(l)
	}
	body()
	if l.meets {
		e.meet(l)
	}
	e.current.End()
	e.innermost = outer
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

// detectCutLoops runs a loop of four iterations. A host that has used up its count of
// iterations leaves it after one, though its compiler may have worked an iteration ahead.
func (e *emitter) detectCutLoops() {
	two := e.parameter(abi.ParamTwo)
	l := e.f.Loop([]spv.ID{e.u32, e.u32}, []spv.ID{e.word(0), e.word(1)})
	// The squares keep a compiler from working out the loop's result.
	iterations := e.op(spv.OpIAdd, l.Values[0], e.word(1))
	check := e.op(spv.OpIAdd, e.op(spv.OpIMul, l.Values[1], l.Values[1]), two)
	l.While(e.test(spv.OpULessThan, iterations, e.op(spv.OpIAdd, two, two)))
	l.End(iterations, check)
	const afterFourIterations = 15131 // by way of 3, 11 and 123
	e.f.If(e.test(spv.OpINotEqual, check, e.word(afterFourIterations)), func() {
		e.f.Do(spv.OpStore, e.stopWord(abi.StopLoopCut), e.word(1))
	}, nil)
}

// barrier takes the Imm of an ir.Barrier.
func (e *emitter) barrier(imm uint64) { e.barrierOf(spv.ScopeWorkgroup, imm) }

func (e *emitter) barrierOf(scope spv.Scope, imm uint64) {
	e.f.Do(spv.OpControlBarrier, e.word(uint32(scope)), e.word(uint32(scope)), e.semantics(imm))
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
