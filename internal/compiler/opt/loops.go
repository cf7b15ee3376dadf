package opt

import (
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxBoundedWork is how much of the budget a loop may spend with no look at it.
const maxBoundedWork = 1 << 26

// boundLoops marks the innermost loops that a counter is sure to end soon
// enough. A host can unroll them, which a check in each turn would prevent.
func (o *optimiser) boundLoops() {
	bounds := sync.OnceValue(func() []interval { return findBounds(o.Func, o.Waves) })
	o.assume(func(s *specialiser) {
		for b := range ir.BlockID(len(o.Blocks)) {
			if o.HasBackEdge(b) {
				o.Blocks[b].Bounded = slices.ContainsFunc(o.limitsOf(b), func(l limit) bool { return s.holds(l.endsSoon(s, bounds)) })
			}
		}
	})
}

// limit is a test of a counter, which each turn must pass.
type limit struct {
	op           ir.Op    // LtU or LtS: it stays below the end; Eq: it differs from it
	start, end   ir.Value // the counter starts at start + offset
	offset, step uint64
	turns        uint64 // that the loop may take
}

func (o *optimiser) limitsOf(header ir.BlockID) (limits []limit) {
	preds, dominators := o.Blocks[header].Preds, o.Dominators()
	latch := slices.Max(preds)
	if slices.ContainsFunc(preds, func(pred ir.BlockID) bool { return pred >= header && pred != latch }) || !dominators.Dominates(header, latch) {
		return nil
	}
	members, inside, weight := []ir.BlockID{latch}, map[ir.BlockID]bool{header: true, latch: true}, uint64(o.Blocks[header].Weight)+1
	for i := 0; i < len(members) && members[i] != header; i++ {
		if o.HasBackEdge(members[i]) {
			return nil
		}
		weight += uint64(o.Blocks[members[i]].Weight)
		for _, pred := range o.Blocks[members[i]].Preds {
			if !inside[pred] {
				members, inside[pred] = append(members, pred), true
			}
		}
	}
	var add func(cond ir.Value, stays bool, depth int)
	add = func(cond ir.Value, stays bool, depth int) {
		switch op, args := o.Op(cond), o.Args(cond); {
		case op == ir.Not:
			add(args[0], !stays, depth)
		case (op == ir.And && stays || op == ir.Or && !stays) && depth < 3:
			add(args[0], stays, depth+1)
			add(args[1], stays, depth+1)
		case op == ir.LtU || op == ir.LtS || op == ir.Eq && !stays:
			// "Not end < counter" allows one turn more, for which there is room.
			for i := range args {
				if l, ok := o.counter(args[i], header, latch); ok && (op == ir.Eq || stays == (i == 0)) {
					l.op, l.end, l.turns = op, args[1-i], maxBoundedWork/weight
					limits = append(limits, l)
				}
			}
		}
	}
	for b := latch; inside[b]; b = dominators.Parent[b] {
		if block := &o.Blocks[b]; block.Cond != 0 && inside[block.Succs[0]] != inside[block.Succs[1]] {
			add(block.Cond, inside[block.Succs[0]], 0)
		}
	}
	return limits
}

// counter matches a constant plus a phi that each turn adds a constant to.
func (o *optimiser) counter(v ir.Value, header, latch ir.BlockID) (l limit, ok bool) {
	if phi, offset, added := o.WithConstant(v, ir.Add); added {
		v, l.offset = phi, offset
	}
	if o.Op(v) != ir.Phi || o.Nodes[v].Block != header {
		return l, false
	}
	for i, arg := range o.Args(v) {
		if o.Blocks[header].Preds[i] == latch {
			var from ir.Value
			from, l.step, ok = o.WithConstant(arg, ir.Add)
			ok = ok && from == v
		} else if l.start != 0 && l.start != arg {
			return l, false
		} else {
			l.start = arg
		}
	}
	return l, ok
}

// endsSoon is the condition for the limit to be met in time.
func (l limit) endsSoon(s *specialiser, bounds func() []interval) ir.Value {
	t, no := s.Old.Type(l.end), s.Truth(false)
	step, falls := l.step, l.step&t.SignBit() != 0
	if falls {
		step = -step & t.Ones()
	}
	reach := s.Const(t, min(step*l.turns, 1<<30))
	switch fixed := s.before.has(l.start); {
	case step > 1<<20 || !s.before.has(l.end):
		return no
	case l.op == ir.Eq:
		if !fixed || step&(step-1) != 0 {
			return no
		}
		distance := s.Sub(s.carry(l.end), s.Plus(s.carry(l.start), int64(l.offset)))
		if falls {
			distance = s.Sub(s.Const(t, 0), distance)
		}
		return s.And(s.LeU(distance, reach), s.Is(s.Masked(distance, step-1), 0))
	case falls:
		return no
	case l.op == ir.LtU:
		return s.LeU(s.carry(l.end), reach)
	}
	// A signed counter must not start far below zero.
	var started ir.Value
	if s.before.has(l.start) {
		started = s.Not(s.LtS(s.Plus(s.carry(l.start), int64(l.offset)), s.Const(t, 0)))
	} else {
		started = s.Truth(t == ir.I32 && bounds()[l.start].high+l.offset < 1<<31)
	}
	return s.And(started, s.LtS(s.carry(l.end), reach))
}
