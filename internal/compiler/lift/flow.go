package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// inlineLimit is the number of values at which copying functions is given up.
const inlineLimit = 400_000

// slowness is what an instruction costs from the loop budget beyond 1, so that
// a budget lasts about as long whatever the loop does.
var slowness = [isa.EXP + 1]uint32{isa.SMEM: 7, isa.DS: 3, isa.MUBUF: 15, isa.MTBUF: 15, isa.FLAT: 15, isa.GLOBAL: 15, isa.SCRATCH: 3, isa.MIMG: 127}

// frame is one copy of a function. Each call gets its own, so that a return
// is a plain jump. A program that recurses or grows too large has one frame
// for all, and its returns choose among every call's next instruction.
type frame struct {
	caller  *frame
	depth   int
	entry   ir.Offset
	link    isa.Reg // holds the return address on entry
	returns []location
}

// location is an instruction in a copy of a function.
type location struct {
	frame *frame
	at    ir.Offset
}

// flow is the state of the control-flow graph being built.
type flow struct {
	frame *frame
	ended bool // the current block has its successors
	jumps []indirectJump
	*findings
	outgrown bool // this attempt has shown the need for oneFrame
}

// findings are what one attempt at a program leaves for the next.
type findings struct {
	targets       targetSets
	oneFrame      bool
	pruned        bool
	choosesImages bool // some descriptor does not follow from the launch

	open          map[ir.Offset]bool // blocks that any edge may enter at any time
	allOpen       bool
	misjudgements int
}

// indirectJump is the end of a block that goes wherever a value says.
type indirectJump struct {
	location
	target  ir.Value
	choices []location
	call    bool
	returns bool // it jumps to its frame's link register

	// In one frame for all, it waits to be connected until every call is known.
	block     ir.BlockID
	registers []ir.Value
}

func init() {
	conditions := map[string]func(l *lifter) ir.Value{
		"scc0":   func(l *lifter) ir.Value { return l.Not(l.get(isa.SCC)) },
		"scc1":   func(l *lifter) ir.Value { return l.get(isa.SCC) },
		"vccz":   func(l *lifter) ir.Value { return l.Is(l.mask(isa.VCCLo), 0) },
		"vccnz":  func(l *lifter) ir.Value { return l.NonZero(l.mask(isa.VCCLo)) },
		"execz":  func(l *lifter) ir.Value { return l.Is(l.mask(isa.ExecLo), 0) },
		"execnz": func(l *lifter) ir.Value { return l.NonZero(l.mask(isa.ExecLo)) },
	}
	for name, cond := range conditions {
		defineFlow("s_cbranch_"+name, branches, func(l *lifter) { l.branch(cond(l)) })
	}
	// No debugger is attached.
	define("s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user", nothing)
	defineFlow("s_branch", branches|stays, func(l *lifter) { l.branch(l.Truth(true)) })
	defineFlow("s_subvector_loop_begin", branches, (*lifter).beginSubvectorLoop)
	defineFlow("s_subvector_loop_end", branches, (*lifter).endSubvectorLoop)
	defineFlow("s_endpgm", stays, func(l *lifter) { l.ended = true })
	defineFlow("s_code_end", stays, (*lifter).trap)
	defineFlow("v_illegal", stays, (*lifter).trap)
	define("s_trap", func(l *lifter) {
		const debugTrap = 3 // which the runtime's handler passes over without a debugger
		if l.state.TrapHandler && l.in.Imm&0xff != debugTrap {
			l.trap()
		}
	})

	define("s_getpc_b64", func(l *lifter) { l.setWide(l.in.Dst.Reg, l.pointer(l.next())) })
	defineFlow("s_setpc_b64", stays, func(l *lifter) { l.jumpTo(l.scalar(l.in.Src[0]), false) })
	defineFlow("s_swappc_b64", 0, func(l *lifter) { l.jumpTo(l.scalar(l.in.Src[0]), l.in.Dst.Reg != isa.Null) })
	defineFlow("s_call_b64", branches, func(l *lifter) { l.jumpTo(l.pointer(l.branchTarget()), true) })
}

func (l *lifter) trap() {
	l.fault(l.exec(), "the program traps", l.Word(0)) // first, so that an active lane is named if there is one
	l.fault(l.Truth(true), "the program traps", l.Word(0))
	l.ended = true
}

func (l *lifter) next() ir.Offset         { return l.At + ir.Offset(l.in.Size) }
func (l *lifter) branchTarget() ir.Offset { return l.next() + 4*ir.Offset(l.in.Imm) }

// pointer is the address of an instruction, as the program sees it.
func (l *lifter) pointer(at ir.Offset) ir.Value {
	l.placed = true
	return l.Long(uint64(l.code.address(at)))
}

// program lifts all that the entry leads to, or gives up and returns nil.
func (l *lifter) program() *ir.Func {
	l.reserveBlocks(len(l.code.basicBlocks) + 1)
	l.newBlock(location{})
	l.Dominating[0] = true
	l.clearRegisters()
	l.launch()
	l.launched = l.snapshot()
	l.goTo(location{&frame{link: isa.Null}, 0})
	for len(l.queue) > 0 && !l.outgrown {
		block := l.queue[len(l.queue)-1]
		l.queue = l.queue[:len(l.queue)-1]
		l.liftBlock(block)
	}
	for _, jump := range l.jumps {
		if jump.registers != nil {
			l.resume(jump.block, jump.registers)
			l.connectJump(jump)
		}
	}
	switch {
	case l.refuted:
		l.pruned = false
	case l.outgrown:
		l.oneFrame = true
	case l.misjudged:
		l.learnJoins()
	default:
		l.finishPhis()
		l.Tidy()
		if l.opened || l.HasRedundantPhis() {
			return guardInputs(ir.Simplify(l.Func), l.state)
		}
		return guardInputs(l.Func, l.state)
	}
	l.Release()
	return nil
}

func (l *lifter) liftBlock(block ir.BlockID) {
	l.enter(block)
	start, steps := l.junctions[block].location, l.junctions[block].steps
	l.frame, l.ended = start.frame, false
	for at := start.at; !l.ended; at = l.next() {
		d := l.code.decodedAt(at)
		if at != start.at && d.leader {
			l.goTo(location{l.frame, at})
			break
		}
		l.At, l.Blocks[block].At = at, at
		l.Blocks[block].Weight++
		if d.failed {
			l.undecodable(l.code.errors[at])
			break
		}
		l.instruction(&d.Inst)
		l.passInstruction(steps)
		l.Blocks[block].Weight += slowness[d.Encoding]
	}
}

func (l *lifter) branch(taken ir.Value) {
	l.ended = true
	first, second := location{l.frame, l.branchTarget()}, location{l.frame, l.next()}
	if l.Op(taken) == ir.Not {
		taken, first, second = l.Arg(taken, 0), second, first
	}
	switch {
	case l.IsConst(taken, 0):
		l.goTo(second)
	case l.IsConst(taken, 1) || first == second:
		l.goTo(first)
	default:
		l.Blocks[l.Block].Cond = taken
		l.goTo(first)
		l.goTo(second)
	}
}

func (l *lifter) jumpTo(target ir.Value, call bool) {
	l.ended = true
	jump := indirectJump{location: location{l.frame, l.At}, target: target, call: call}
	offsets := l.targets[l.At]
	if address, known := l.Constant(target); known {
		offsets = nil
		if at, near := l.code.offset(address); near {
			offsets = []ir.Offset{at}
		}
	}
	jump.returns = !call && l.in.Src[0].Reg == l.frame.link
	if call {
		l.setWide(l.in.Dst.Reg, l.pointer(l.next()))
		if len(offsets) == 0 {
			// Go on as if it had returned, to find the later calls in this round.
			l.Stop(l.Truth(true), unknownTarget, target)
			l.goTo(location{l.frame, l.next()})
			l.jumps = append(l.jumps, jump)
			return
		}
	}
	for _, at := range offsets {
		to := location{l.frame, at}
		if call {
			to.frame = l.calleeAt(at)
		} else if slices.ContainsFunc(l.frame.returns, func(s location) bool { return s.at == at }) {
			continue // connectJump adds it, in the caller's frame
		}
		jump.choices = append(jump.choices, to)
	}
	if l.oneFrame {
		jump.block, jump.registers = l.Block, l.snapshot()
		for _, to := range jump.choices {
			l.expect(to)
		}
	} else {
		l.connectJump(jump)
	}
	l.jumps = append(l.jumps, jump)
}

// expect has a block lifted, though the edges to it are yet to come.
func (l *lifter) expect(s location) {
	l.open[s.at] = true
	l.blockAt(s)
}

// calleeAt returns the frame for a call from the current instruction.
func (l *lifter) calleeAt(entry ir.Offset) *frame {
	callee, back := l.frame, location{l.frame, l.next()}
	if l.oneFrame {
		l.expect(back)
	} else {
		for f := l.frame; f.caller != nil; f = f.caller {
			l.outgrown = l.outgrown || f.entry == entry
		}
		l.outgrown = l.outgrown || len(l.Nodes) > inlineLimit
		callee = &frame{caller: l.frame, depth: l.frame.depth + 1, entry: entry}
	}
	callee.link = l.in.Dst.Reg
	if !slices.Contains(callee.returns, back) {
		callee.returns = append(callee.returns, back)
	}
	return callee
}

var unknownTarget = ir.Problem{What: "a jump or call to %#x, which could not be foreseen as a target"}

// connectJump ends the current block with a test of each possible target in turn.
func (l *lifter) connectJump(jump indirectJump) {
	l.At = jump.at
	if !jump.call && (jump.returns || len(jump.choices) == 0 || l.Op(jump.target) != ir.Const) {
		for _, back := range jump.frame.returns {
			if !slices.Contains(jump.choices, back) {
				jump.choices = append(jump.choices, back)
			}
		}
	}
	var matches []ir.Value
	foreseen := l.Truth(false)
	for _, to := range jump.choices {
		matches = append(matches, l.Eq(l.Masked(jump.target, uint64(memory.Limit-1)), l.pointer(to.at)))
		foreseen = l.Or(foreseen, matches[len(matches)-1])
	}
	l.Stop(l.Not(foreseen), unknownTarget, jump.target)
	for i, to := range jump.choices {
		if i == len(matches)-1 || l.IsConst(matches[i], 1) {
			l.goTo(to)
			return
		}
		if !l.IsConst(matches[i], 0) {
			l.goTo(to)
			rest := l.newBlock(jump.location)
			l.Link(l.Block, rest)
			l.Blocks[l.Block].Cond, l.Blocks[rest].At = matches[i], jump.at
			l.moveTo(rest)
		}
	}
}

// A subvector loop runs its body for the low half of a wave64 and then for the
// high half. Its register keeps the half of EXEC that is set aside.

func (l *lifter) beginSubvectorLoop() {
	low, high := l.get(isa.ExecLo), l.get(isa.ExecHi)
	empty, onlyHigh := l.Is(l.Or(low, high), 0), l.Is(low, 0)
	l.set(l.in.Dst.Reg, l.Select(empty, l.get(l.in.Dst.Reg), l.Select(onlyHigh, low, high)))
	l.set(isa.ExecHi, l.Select(onlyHigh, high, l.Word(0)))
	l.branch(empty)
}

func (l *lifter) endSubvectorLoop() {
	low, high, aside := l.get(isa.ExecLo), l.get(isa.ExecHi), l.get(l.in.Dst.Reg)
	again := l.And(l.Is(high, 0), l.NonZero(aside))
	l.set(isa.ExecLo, l.Select(l.NonZero(high), aside, l.Select(again, l.Word(0), low)))
	l.set(isa.ExecHi, l.Select(again, aside, high))
	l.set(l.in.Dst.Reg, l.Select(again, low, aside))
	l.branch(again)
}
