package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxValues bounds the sets, and so the size of a jump table.
const maxValues = 1024

// valueSet has values that something can take; all of them, if it is complete.
type valueSet struct {
	some     []uint64
	complete bool
}

func (s valueSet) normalised() valueSet {
	slices.Sort(s.some)
	s.some = slices.Compact(s.some)
	if len(s.some) > maxValues {
		return valueSet{}
	}
	return s
}

// upTo returns the numbers up to a limit that have only the given bits.
func upTo(limit, bits uint64) valueSet {
	s := valueSet{[]uint64{0}, true}
	for x := bits & -bits; x != 0 && x <= limit && len(s.some) <= maxValues; x = (x - bits) & bits {
		s.some = append(s.some, x)
	}
	return s.normalised()
}

// valueSearch works out the values that reach a jump.
type valueSearch struct {
	*ir.Func
	code     *Code
	checks   []rangeCheck // those before the jump
	heed     heed
	function [2]ir.Offset // the bounds of the jump's
	spills   *spills
	known    map[question]valueSet
	// fromLanes: some value came out of a vector register, as a pointer that was
	// loaded or chosen does. What was found by other ways is then not all.
	fromLanes bool
	work      int
}

// A search gives up after maxWork, of which each value in an answer costs 1. Where all functions
// share a frame, it might go through the whole program, and there may be one for each call.
const maxWork, questionWork = 1 << 18, 16

func (s *valueSearch) gaveUp() bool { return s.work > maxWork }

// question asks what a value is in one lane, or in anyLane. With no value, it asks what the
// function writes to that lane of any register.
type question struct {
	value ir.Value
	lane  uint64
	heed  heed
}

const anyLane = 64

func (s *valueSearch) values(v ir.Value) valueSet { return s.inLane(v, anyLane) }

func (s *valueSearch) inLane(v ir.Value, lane uint64) valueSet {
	return s.once(question{value: v, lane: lane, heed: s.heed}, func() valueSet { return s.limited(v, s.compute(v, lane).normalised()) })
}

func (s *valueSearch) once(q question, answer func() valueSet) valueSet {
	set, seen := s.known[q]
	if !seen && !s.gaveUp() {
		s.known[q] = valueSet{} // a cycle adds unknown values
		set = answer()
		s.known[q] = set
	}
	s.work += questionWork + len(set.some)
	return set
}

func (s *valueSearch) compute(v ir.Value, lane uint64) valueSet {
	n, args := &s.Nodes[v], s.Args(v)
	written, writes := s.LaneWritten(v)
	switch {
	case n.Op == ir.Const:
		return valueSet{[]uint64{n.Imm}, true}
	case n.Type == ir.Bool:
		return upTo(1, 1)
	case n.Op == ir.Phi && s.heed == heedCertain && s.HasBackEdge(n.Block):
		s.heed = heedNone // the checks were of this iteration's values
		defer func() { s.heed = heedCertain }()
		return s.union(args, lane)
	case n.Op == ir.Phi:
		return s.union(args, lane)
	case writes && written == lane:
		return s.values(args[1])
	case writes && lane != anyLane:
		return s.inLane(args[2], lane)
	case n.Op == ir.Select && s.isScratchOrBuffer(args[1], args[2]):
		return s.inLane(args[1], lane)
	case n.Op == ir.Select:
		return s.union(args[1:], lane)
	case n.Op == ir.Shuffle && s.Op(args[1]) == ir.Const:
		return s.inLane(args[0], s.Nodes[args[1]].Imm)
	case n.Op == ir.Load && lane != anyLane && n.Access().Space != ir.Global:
		return s.reloaded(v, lane)
	case n.Op == ir.Shuffle || n.Op == ir.FirstLane:
		s.fromLanes = s.fromLanes || n.Op == ir.FirstLane
		return s.values(args[0])
	case n.Op == ir.Load:
		return s.loaded(v, 0)
	case n.Op == ir.Extract && s.Op(args[0]) == ir.Load:
		return s.loaded(args[0], n.Imm)
	case !n.Op.Evaluable():
		return valueSet{}
	}
	set := s.evaluate(v)
	if _, limit, ok := s.WithConstant(v, n.Op); ok && !set.complete && n.Op == ir.And {
		return upTo(limit, limit)
	} else if ok && !set.complete && (n.Op == ir.MinU || n.Op == ir.MinS) {
		return upTo(limit, n.Type.Ones())
	} else if ok && !set.complete && n.Op == ir.ShrU {
		return upTo(n.Type.Ones()>>limit, n.Type.Ones())
	}
	return set
}

func (s *valueSearch) union(values []ir.Value, lane uint64) valueSet {
	all := valueSet{complete: true}
	for _, v := range values {
		set := s.inLane(v, lane)
		all = valueSet{append(all.some, set.some...), all.complete && set.complete}
	}
	return all
}

// evaluate applies v's operation to every combination of its arguments.
func (s *valueSearch) evaluate(v ir.Value) valueSet {
	var columns [3][]uint64
	rows, complete := 1, true
	for i, arg := range s.Args(v) {
		set := s.values(arg)
		complete = complete && set.complete
		if rows*len(set.some) > 16*maxValues {
			return valueSet{}
		}
		for j := range i {
			columns[j] = slices.Repeat(columns[j], len(set.some))
		}
		for _, x := range set.some {
			columns[i] = append(columns[i], slices.Repeat([]uint64{x}, rows)...)
		}
		rows *= len(set.some)
	}
	results := make([]uint64, rows)
	ir.Eval(s.Op(v), s.Type(s.Arg(v, 0)), s.Nodes[v].Imm, results, columns[0], columns[1], columns[2])
	return valueSet{results, complete}
}

// loaded reads one dword of each entry of a table.
func (s *valueSearch) loaded(load ir.Value, dword uint64) valueSet {
	a := s.Nodes[load].Access()
	if a.Space != ir.Global || a.Bytes < 4 {
		return valueSet{}
	}
	addresses := s.values(s.Arg(load, 1))
	set := valueSet{complete: addresses.complete}
	for _, address := range addresses.some {
		if word, ok := s.code.word(address + 4*dword); ok {
			set.some = append(set.some, word)
		} else {
			set.complete = false
		}
	}
	return set
}
