package opt

import (
	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Preamble is the part of a program that the host runs for each dispatch. It
// is not safe for concurrent use.
type Preamble struct {
	Words uint32 // of parameters, with the header

	tables  *ir.Tables
	steps   []step
	results []uint64 // by slot, from the last run
	args    []uint64 // scratch

	// The steps that depend on some inputs. A run of draws mostly changes the same ones.
	changed   Inputs
	dependent []step
}

type slot uint32

type step struct {
	ir.Node // a Param writes its argument to the parameters
	argType ir.Type
	args    []slot
	first   [2]slot // of args, or 0
	result  slot
	inputs  Inputs
}

// Inputs is a set of a preamble's inputs: a bit for each word of user data, and
// after those for each DrawParam.
type Inputs uint64

// DrawParams is the bit of the first DrawParam.
const DrawParams = work.MaxUserData

func inputsOf(n *ir.Node) Inputs {
	switch n.Op {
	case ir.UserData:
		return 1 << n.Imm
	case ir.DrawParam:
		return 1 << (DrawParams + n.Imm)
	}
	return 0
}

// UserData lists which user SGPR each parameter word is, for a program that
// was optimised without a launch.
func (p *Preamble) UserData() (registers []uint32) {
	for i := range p.steps {
		if p.steps[i].Op == ir.UserData {
			registers = append(registers, uint32(p.steps[i].Imm))
		}
	}
	return registers
}

// Run fills in the parameters after the header, and adds the ranges that the
// module's Device accesses may touch. It reports whether the module is right for
// the launch.
func (p *Preamble) Run(l *Launch, params []uint32, touched *abi.Accesses) (fits bool, err error) {
	return p.run(p.steps, l, params, touched)
}

// Rerun is Run for a launch that differs from the last, which fitted, only in some
// inputs: memory and the device's images are as they were. It redoes what depends
// on those.
func (p *Preamble) Rerun(changed Inputs, l *Launch, params []uint32, touched *abi.Accesses) (fits bool, err error) {
	if changed != p.changed {
		p.changed, p.dependent = changed, p.dependent[:0]
		for i := range p.steps {
			if p.steps[i].inputs&changed != 0 {
				p.dependent = append(p.dependent, p.steps[i])
			}
		}
	}
	return p.run(p.dependent, l, params, touched)
}

// run has the commonest operations in line, since a draw may take a thousand steps.
func (p *Preamble) run(steps []step, l *Launch, params []uint32, touched *abi.Accesses) (fits bool, err error) {
	l.missed = false
	results := p.results
	for i := range steps {
		s := &steps[i]
		switch x, y := results[s.first[0]], results[s.first[1]]; s.Op {
		case ir.Assume:
			if x != s.Imm {
				return false, l.err
			}
		case ir.MayRead, ir.MayWrite:
			list := &touched.Reads
			if s.Op == ir.MayWrite {
				list = [...]*[]memory.Range{&touched.Writes, &touched.Marked}[s.Imm]
			}
			*list = append(*list, memory.Range{Start: memory.Cut(x), Size: y})
		case ir.Param:
			if params[s.Imm] = uint32(x); s.Type == ir.I64 {
				params[s.Imm+1] = uint32(x >> 32)
			}
		case ir.LaunchLoad:
			results[s.result] = l.load(x != 0, memory.Cut(y))
		case ir.Add:
			results[s.result] = (x + y) & s.argType.Ones()
		case ir.And:
			results[s.result] = x & y
		case ir.Or:
			results[s.result] = x | y
		case ir.Not:
			results[s.result] = x ^ s.argType.Ones()
		case ir.ShrU:
			results[s.result] = x >> (y & (s.argType.Bits() - 1))
		case ir.MaxU:
			results[s.result] = max(x, y)
		case ir.LtU:
			results[s.result] = routine.Bit(x < y)
		case ir.Pack:
			results[s.result] = x | y<<32
		case ir.Call:
			copy(results[s.result:], p.tables.EvalCall(s.Imm, p.argsOf(s)))
		default:
			results[s.result] = l.compute(&s.Node, s.argType, p.argsOf(s))
		}
	}
	return !l.missed && l.err == nil, l.err
}

func (p *Preamble) argsOf(s *step) []uint64 {
	p.args = p.args[:0]
	for _, arg := range s.args {
		p.args = append(p.args, p.results[arg])
	}
	return p.args
}

func (p *Preamble) add(s step) {
	copy(s.first[:], s.args)
	p.steps = append(p.steps, s)
}
