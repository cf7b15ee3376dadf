package opt

import (
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

var errTooManyParameters = errors.New("the program has too many parameters")

// extractPreamble moves the invariants to the host. The module gets those that
// it uses as parameters; if they are too many, it gets what they are made of.
func (o *optimiser) extractPreamble() {
	in := o.invariantsOf(o.Func)
	for _, computes := range []bool{o.Launch != nil, false} {
		onHost, hosted := ir.ByValue[bool](o.Func), o.Find(hostOps)
		for _, v := range hosted {
			onHost[v] = true
		}
		if computes {
			for v := range o.All {
				onHost[v] = onHost[v] || in.has(v)
			}
		}
		s := &scheduler{Func: o.Func, Preamble: &Preamble{Words: abi.ParamHeaderWords, tables: o.Tables}, slots: map[ir.Value]slot{}}
		s.scheduleAll(hosted, onHost)
		if 4*s.Words <= abi.MaxParameterBytes {
			s.leaveParameters(onHost)
			if !computes && o.Launch != nil {
				o.DropDeadValues() // what only guards were made of
			}
			o.Preamble = s.Preamble
			return
		}
	}
	o.err = errTooManyParameters
}

// isForHost reports whether an operation only tells the host something.
func isForHost(op ir.Op) bool { return op == ir.Guard || op == ir.MayRead || op == ir.MayWrite }

var hostOps = func() *ir.OpSet {
	var set ir.OpSet
	for op := range set {
		set[op] = readsLaunch(ir.Op(op)) || isForHost(ir.Op(op))
	}
	return &set
}()

// scheduler writes the preamble of a function.
type scheduler struct {
	*ir.Func
	*Preamble
	slots    map[ir.Value]slot
	passed   []ir.Value // the parameters, in the order of their words
	isPassed []bool
}

func (s *scheduler) scheduleAll(hosted []ir.Value, onHost ir.ValueSet) {
	// What the module is right for comes first, so that a mismatch is found early.
	for _, v := range hosted {
		if isForHost(s.Op(v)) {
			s.schedule(v)
		}
	}
	s.isPassed = ir.ByValue[bool](s.Func)
	for v := range s.All {
		if onHost[v] || !s.HasMarkedArg(v, onHost) {
			continue
		}
		for _, arg := range s.Args(v) {
			if onHost[arg] {
				s.pass(arg)
			}
		}
	}
	for b := range s.Blocks {
		if cond := s.Blocks[b].Cond; onHost[cond] {
			s.pass(cond)
		}
	}
}

func wordsOf(t ir.Type) uint32 { return uint32(t.Bits()+31) / 32 }

// alignedFor puts a pointer at an even word. NVIDIA can then take it as the base of an access.
func alignedFor(t ir.Type, index uint32) uint32 { return index + index%wordsOf(t) }

// pass makes v a parameter.
func (s *scheduler) pass(v ir.Value) {
	if s.isPassed[v] {
		return
	}
	source := s.schedule(v)
	s.Words = alignedFor(s.Type(v), s.Words)
	s.add(step{Node: ir.Node{Op: ir.Param, Type: s.Type(v), Imm: uint64(s.Words)}, args: []slot{source}})
	s.Words += wordsOf(s.Type(v))
	s.passed, s.isPassed[v] = append(s.passed, v), true
}

// leaveParameters takes the host's values out of the function, and starts it
// with those that are passed.
func (s *scheduler) leaveParameters(onHost []bool) {
	for b := range s.Blocks {
		s.Blocks[b].Values = slices.DeleteFunc(s.Blocks[b].Values, func(v ir.Value) bool { return onHost[v] })
	}
	index := uint32(abi.ParamHeaderWords)
	for _, v := range s.passed {
		index = alignedFor(s.Type(v), index)
		s.Redefine(v, ir.Param, uint64(index))
		index += wordsOf(s.Type(v))
	}
	s.Blocks[0].Values = append(s.passed, s.Blocks[0].Values...)
}

// schedule adds the steps that compute v, and returns its first slot.
func (s *scheduler) schedule(v ir.Value) slot {
	if result, ok := s.slots[v]; ok {
		return result
	}
	next := step{Node: s.Nodes[v], argType: firstType(s.Func, v)}
	for i, arg := range s.Args(v) {
		if next.Op == ir.LaunchLoad && i == 1 {
			arg, next.Imm = splitOffset(s.Func, arg)
		}
		next.args = append(next.args, s.schedule(arg))
	}
	next.result = slot(len(s.results))
	switch next.Op {
	case ir.Extract:
		return next.args[0] + slot(next.Imm)
	case ir.Const:
		s.results = append(s.results, next.Imm)
	case ir.Call:
		s.results = append(s.results, make([]uint64, len(s.Callee(v).Results))...)
		s.add(next)
	default:
		s.results = append(s.results, 0)
		s.add(next)
	}
	s.slots[v] = next.result
	return next.result
}
