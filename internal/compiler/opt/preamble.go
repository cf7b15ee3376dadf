package opt

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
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

	// For Rerun: the steps that use each slot and each input, and a bit for each step that is dirty.
	users   []stepSet
	readers *[64]stepSet
	dirty   []uint64
}

type slot uint32

type step struct {
	ir.Node // a Param writes its argument to the parameters, and a LaunchLoad adds Imm to its address
	argType ir.Type
	args    []slot
	first   [2]slot // of args, or 0
	result  slot
}

// Inputs is a set of a preamble's inputs: a bit for each word of user data, and
// after those for each DrawParam.
type Inputs uint64

// DrawParams is the bit of the first DrawParam.
const DrawParams = work.MaxUserData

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

// AsksForImages reports whether it gives the module any host image.
func (p *Preamble) AsksForImages() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.Op == ir.ImageHandle || s.Op == ir.ImageTable })
}

// Run fills in the parameters after the header, and adds the ranges that the
// module's Device accesses may touch. It reports whether the module is right for
// the launch.
func (p *Preamble) Run(l *Launch, params []uint32, touched *abi.Accesses) (fits bool, err error) {
	l.missed = false
	for i := range p.steps {
		if !p.run(&p.steps[i], l, params, touched) {
			return false, l.err
		}
	}
	return !l.missed && l.err == nil, l.err
}

// Rerun is Run for a launch that differs from the last, which fitted, only in some
// inputs: memory and the device's images are as they were. It redoes a step only if
// one of its arguments has come out differently.
func (p *Preamble) Rerun(changed Inputs, l *Launch, params []uint32, touched *abi.Accesses) (fits bool, err error) {
	if p.users == nil {
		p.findUsers()
	}
	dirty, results := p.dirty, p.results
	clear(dirty)
	for ; changed != 0; changed &= changed - 1 {
		p.readers[bits.TrailingZeros64(uint64(changed))].addTo(dirty)
	}
	l.missed = false
	for word := range dirty {
		for dirty[word] != 0 {
			s := &p.steps[64*word+bits.TrailingZeros64(dirty[word])]
			dirty[word] &= dirty[word] - 1
			before := results[s.result]
			if s.Op == ir.LaunchLoad { // most steps are, and most of those find what they found before
				results[s.result] = l.loadNearby(results[s.first[0]] != 0, memory.Cut(results[s.first[1]]+s.Imm))
			} else if !p.run(s, l, params, touched) {
				return false, l.err
			}
			if s.Op == ir.Call {
				for i := range p.tables.Builtins[s.Imm].Results {
					p.users[s.result+slot(i)].addTo(dirty)
				}
			} else if results[s.result] != before {
				p.users[s.result].addTo(dirty)
			}
		}
	}
	return !l.missed && l.err == nil, l.err
}

// stepSet is the words of a bit set of steps that are not zero, in order.
type stepSet []struct {
	index int
	bits  uint64
}

func (s *stepSet) add(step int) {
	if n := len(*s); n == 0 || (*s)[n-1].index != step/64 {
		*s = append(*s, stepSet{{index: step / 64}}...)
	}
	(*s)[len(*s)-1].bits |= 1 << (step % 64)
}

func (s stepSet) addTo(words []uint64) {
	for _, word := range s {
		words[word.index] |= word.bits
	}
}

func (p *Preamble) findUsers() {
	p.users, p.readers, p.dirty = make([]stepSet, len(p.results)), new([64]stepSet), make([]uint64, (len(p.steps)+63)/64)
	for i, s := range p.steps {
		for _, arg := range s.args {
			p.users[arg].add(i)
		}
		switch s.Op {
		case ir.UserData:
			p.readers[s.Imm].add(i)
		case ir.DrawParam:
			p.readers[DrawParams+s.Imm].add(i)
		}
	}
}

// run reports false if the step is a guard that fails. It has the commonest operations
// in line, since a draw may take a thousand steps.
func (p *Preamble) run(s *step, l *Launch, params []uint32, touched *abi.Accesses) bool {
	results := p.results
	switch x, y := results[s.first[0]], results[s.first[1]]; s.Op {
	case ir.Guard:
		return x == s.Imm
	case ir.MayRead, ir.MayWrite:
		list := &touched.Reads
		if s.Op == ir.MayWrite {
			list = [...]*[]memory.Range{&touched.Writes, &touched.MaybeDirty}[s.Imm]
		}
		*list = append(*list, memory.Range{Start: memory.Cut(x), Size: y})
	case ir.Param:
		params[s.Imm] = uint32(x)
		if s.Type == ir.I64 {
			params[s.Imm+1] = uint32(x >> 32)
		}
	case ir.LaunchLoad:
		results[s.result] = l.loadNearby(x != 0, memory.Cut(y+s.Imm))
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
		results[s.result] = builtin.Bit(x < y)
	case ir.Pack:
		results[s.result] = x | y<<32
	case ir.Call:
		copy(results[s.result:], p.tables.EvalCall(s.Imm, p.argsOf(s)))
	default:
		results[s.result] = l.compute(&s.Node, s.argType, p.argsOf(s))
	}
	return true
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
