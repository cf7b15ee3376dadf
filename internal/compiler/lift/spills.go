package lift

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Unoptimised code keeps a function's address in a lane of a register, and that register
// in the stack. The search for a call's targets has to follow it through both.

// spills lists where a program puts values aside, in the order of its blocks.
type spills struct {
	stores map[ir.Value][]ir.Value // of dwords of scratch, by their address
	writes [anyLane][]ir.Value     // of single lanes
}

func findSpills(f *ir.Func) *spills {
	s := &spills{stores: map[ir.Value][]ir.Value{}}
	for v := range f.All {
		if lane, ok := f.LaneWritten(v); ok && lane < anyLane {
			s.writes[lane] = append(s.writes[lane], v)
		} else if n := &f.Nodes[v]; n.Op == ir.Store && n.Access().Space == ir.Scratch && n.Access().Bytes == 4 {
			s.stores[f.Arg(v, 1)] = append(s.stores[f.Arg(v, 1)], v)
		}
	}
	return s
}

// reloaded returns what a lane of a loaded register holds. Where the store is in doubt, it
// guesses at the scalars that the jump's function puts in that lane of some register.
func (s *valueSearch) reloaded(load ir.Value, lane uint64) valueSet {
	if store := s.storeBefore(load); store != 0 {
		return s.inLane(s.Arg(store, 2), lane)
	}
	guess := s.once(question{lane: lane, heed: s.heed}, func() valueSet {
		var scalars []ir.Value
		for _, v := range s.spills.writes[lane%anyLane] {
			if at := s.Nodes[v].At; at >= s.function[0] && at < s.function[1] {
				scalars = append(scalars, s.Arg(v, 1))
			}
		}
		return s.union(scalars, anyLane).normalised()
	})
	return valueSet{some: slices.Clone(guess.some)}
}

// storeBefore returns the one store to a load's address that it can see, or 0.
func (s *valueSearch) storeBefore(load ir.Value) ir.Value {
	block, stores := s.Nodes[load].Block, s.spills.stores[s.Arg(load, 1)]
	next, _ := slices.BinarySearchFunc(stores, load, func(store, load ir.Value) int {
		return cmp.Or(cmp.Compare(s.Nodes[store].Block, block), cmp.Compare(store, load))
	})
	if next == 0 || s.Nodes[load].Access().Space != ir.Scratch {
		return 0
	}
	store := stores[next-1]
	home := s.Nodes[store].Block
	if !s.Dominators().Dominates(home, block) || next < len(stores) && s.loopsBack(s.Nodes[stores[next]].Block, home+1, block) {
		return 0
	}
	return store
}

// loopsBack reports whether back edges may lead from a block to one in a range. That may take
// several, since the latch of an outer loop can come before the body of an inner one.
func (s *valueSearch) loopsBack(from, first, last ir.BlockID) bool {
	for b := from; b >= first; b-- {
		if slices.Max(s.Blocks[b].Preds) >= from {
			if b <= last {
				return true
			}
			from = b
		}
	}
	return false
}

// isScratchOrBuffer matches the two loads of one instruction whose descriptor may be the stack's.
func (s *valueSearch) isScratchOrBuffer(first, second ir.Value) bool {
	x, y := &s.Nodes[first], &s.Nodes[second]
	return x.Op == ir.Load && y.Op == ir.Load && x.At == y.At && x.Access().Space == ir.Scratch && y.Access().Space == ir.Buffer
}
