// Package lift turns machine code into IR. It is the only place that knows
// what an instruction does.
//
// Each instruction family has a file that registers its meanings by mnemonic.
// Operands and their modifiers are read and written in one place, so that a
// meaning sees plain values.
package lift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Program is a lifted program.
type Program struct {
	Func *ir.Func
	*Code
	// Placed: the program read its own address, so the same code elsewhere
	// may mean something else.
	Placed bool

	pinned  []pinnedWord
	loaded  []loadedTarget
	layouts []ir.Value // where it takes an image descriptor apart
}

// Lift reads a program from memory. What cannot be carried out becomes a Stop
// in its place, which Code.Refusals lists. The error is one of memory's own, or the
// refusal of a program that is too large.
func Lift(program *work.Program, state *work.State, m memory.Reader, form Form) (*Program, error) {
	return liftKept(program, state, m, form, targetSets{})
}

func liftKept(program *work.Program, state *work.State, m memory.Reader, form Form, guesses targetSets) (*Program, error) {
	p, err := liftTemporary(program, state, m, form, guesses)
	p.finish(nil)
	p.Func = p.Func.Keep()
	return p, err
}

// Temporary is Lift for a caller that will release the function, and the code with it.
func Temporary(program *work.Program, state *work.State, m memory.Reader, form Form) (*Program, error) {
	p, err := liftTemporary(program, state, m, form, targetSets{})
	p.finish(p.Func.Arena)
	return p, err
}

func liftTemporary(program *work.Program, state *work.State, m memory.Reader, form Form, guesses targetSets) (*Program, error) {
	code := newCode(program, isa.Target{Chip: state.GPU.Chip, Wave64: state.Wave == 64}, m)
	found := &findings{targets: guesses, open: map[ir.Offset]bool{}}
	code.explore(0)
	code.summarises = form == Pruned && state.SharedVGPRs == 0 && state.Probes == work.NoProbes
	code.basicBlockAt(0)
	code.summarises, found.pruned = false, code.summarises && code.findLiveness()
	for l := arena.Ptr(code.arena, lifter{}); ; {
		const usualValues = 4 // for each instruction
		*l = lifter{Builder: ir.NewBuilder(ir.NewTemporary(state.Wave, usualValues*code.count+64)), code: code, state: state,
			flow: flow{findings: found}, joins: joins{earlier: map[location]ir.BlockID{}}}
		f := l.program()
		if f == nil {
			continue
		}
		// Each attempt may bring to light where indirect jumps go.
		if code.err != nil || !l.learnTargets(f, program) {
			layouts := findLayouts(f)
			if found.choosesImages || !choosesImages(f, layouts) {
				code.checkRoom(f)
				return &Program{Func: f, Code: code, Placed: l.placed, layouts: layouts}, code.err
			}
			found.choosesImages = true
		}
		f.Release()
	}
}

// lifter holds one attempt at a program.
type lifter struct {
	*ir.Builder
	registers
	flow
	joins
	pruner
	code   *Code
	state  *work.State
	placed bool

	in      *isa.Inst // the instruction being lifted
	handled isa.Flags // those of its flags that its meaning has asked about
}

// mustHandle are the flags that change a result. One that a meaning never
// asked about is refused, so none can be ignored by oversight.
var mustHandle = []struct {
	flag isa.Flags
	name string
}{{isa.Clamp, "clamp"}, {isa.GDS, "gds"}, {isa.LDS, "lds"}, {isa.TFE, "tfe"}, {isa.LWE, "lwe"},
	{isa.Unorm, "unorm"}, {isa.R128, "r128"}, {isa.A16, "a16"}, {isa.D16, "d16"}}

func (l *lifter) instruction(in *isa.Inst) {
	l.in, l.handled = in, 0
	if l.givesUp() {
		return
	}
	if l.state.Probes != work.NoProbes {
		defer l.beginProbes()()
	}
	lift := l.code.opcodes[in.Opcode].meaning
	if lift == nil {
		l.refuse("%v is not supported", in.Opcode)
		return
	}
	lift(l)
	if in.Flags&^l.handled != 0 {
		for _, f := range mustHandle {
			if in.Flags&^l.handled&f.flag != 0 {
				l.refuse("%v with %s is not supported", in.Opcode, f.name)
			}
		}
	}
}

// has reports whether the instruction has a flag, which counts as handling it.
func (l *lifter) has(flag isa.Flags) bool {
	l.handled |= flag
	return l.in.Flags&flag != 0
}

// refuse marks the instruction as one that cannot be carried out.
func (l *lifter) refuse(format string, args ...any) {
	l.handled = ^isa.Flags(0)
	l.Stop(l.Truth(true), ir.Problem{What: fmt.Sprintf(format, args...)}, l.Word(0))
}

// fault stops the program if the condition holds in any lane.
func (l *lifter) fault(cond ir.Value, what string, value ir.Value) {
	l.Stop(cond, ir.Problem{Fault: true, What: what}, value)
}

func (l *lifter) launchCompute() {
	s := l.state
	next := l.setUserData(isa.S0)
	push := func(v ir.Value) { next = l.setRun(next, v) }
	for axis, enabled := range s.GroupIDs {
		if enabled {
			push(l.Value(ir.GroupID, ir.I32, uint64(axis)))
		}
	}
	wave := l.waveIndex()
	if s.GroupInfo { // the first wave in bit 31, the wave's index from bits 6 and 20, and the count
		push(l.Or(l.Or(l.Up(l.Number(l.Is(wave, 0)), 31), l.Mul(wave, l.Word(1<<6|1<<20))), l.Word(s.Waves())))
	}

	item := l.Add(l.Mul(wave, l.Word(s.Wave)), l.Lane())
	live := l.Truth(true)
	if s.GroupSize()%s.Wave != 0 {
		live = l.LtU(item, l.Word(s.GroupSize()))
	}
	l.setMask(isa.ExecLo, l.Ballot(live))
	for axis, inner := 0, uint32(1); axis < int(s.ThreadIDs); axis++ {
		id, size := l.Binary(ir.DivU, item, l.Word(inner)), s.Group[axis]
		inner *= size
		if size == 1 {
			id = l.Word(0)
		} else if inner < s.GroupSize() {
			id = l.remainder(id, size)
		}
		l.set(isa.V0+isa.Reg(axis), id)
	}
}

func (l *lifter) waveIndex() ir.Value {
	if l.state.Waves() == 1 {
		return l.Word(0)
	}
	return l.Value(ir.WaveIndex, ir.I32, 0)
}

func (l *lifter) remainder(x ir.Value, divisor uint32) ir.Value {
	if divisor&(divisor-1) == 0 {
		return l.Masked(x, uint64(divisor-1))
	}
	rest := l.Sub(x, l.Mul(l.Binary(ir.DivU, x, l.Word(divisor)), l.Word(divisor)))
	return l.Binary(ir.MinU, rest, l.Word(divisor-1)) // changes nothing, but shows the range
}
