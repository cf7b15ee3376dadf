package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// A rangeCheck is a branch that compares a value with a constant on every way
// to a jump, as the check before a table does.
type rangeCheck struct {
	value  ir.Value
	limit  uint64 // the most that counts as within
	signed bool
	// certain: only values within the limit go on to the jump. Otherwise both
	// sides lead there, though a later branch on a flag may part them again.
	certain bool
}

// bounds reports whether the value is sure to be from 0 to the limit.
func (c rangeCheck) bounds() bool { return c.certain && !c.signed }

// heed says which range checks a search believes.
type heed uint8

const (
	heedCertain heed = iota
	heedAll
	heedNone
)

// rangeChecks lists the checks before a block.
func rangeChecks(f *ir.Func, dominators *ir.Tree, block ir.BlockID) (checks []rangeCheck) {
	// leads has the blocks that reach the jump without passing the branch at hand.
	// It only grows on the way up the tree, so each edge is followed once.
	leads := make([]bool, len(f.Blocks))
	leads[block] = true
	for below, b := block, dominators.Parent[block]; b != ir.NoBlock; below, b = b, dominators.Parent[b] {
		leads[below] = true
		for todo := slices.Clone(f.Blocks[below].Preds); len(todo) > 0; {
			last := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			if last != b && !leads[last] {
				leads[last], todo = true, append(todo, f.Blocks[last].Preds...)
			}
		}
		cond, ways := f.Blocks[b].Cond, f.Blocks[b].Succs
		if len(ways) != 2 || f.Op(cond) != ir.LtU && f.Op(cond) != ir.LtS {
			continue
		}
		signed := f.Op(cond) == ir.LtS
		if bound, ok := f.Constant(f.Arg(cond, 1)); ok && leads[ways[0]] {
			checks = append(checks, rangeCheck{f.Arg(cond, 0), bound - 1, signed, !leads[ways[1]]})
		} else if bound, ok := f.Constant(f.Arg(cond, 0)); ok && leads[ways[1]] {
			checks = append(checks, rangeCheck{f.Arg(cond, 1), bound, signed, !leads[ways[0]]})
		}
	}
	return checks
}

// limited applies the checks of v to the values found for it.
func (s *valueSearch) limited(v ir.Value, set valueSet) valueSet {
	if s.heed == heedNone {
		return set
	}
	var widest valueSet
	for _, check := range s.checks {
		switch {
		case check.value != v:
		case !set.complete:
			if within := upTo(check.limit, s.Type(v).Ones()); check.bounds() && within.complete {
				set = within
			} else if s.heed == heedAll && len(within.some) > len(widest.some) {
				widest = within
			}
		case check.certain:
			set.some = slices.DeleteFunc(slices.Clone(set.some), func(x uint64) bool {
				negative := check.signed && x > s.Type(v).Ones()>>1
				return x > check.limit && !negative
			})
		}
	}
	if !set.complete && widest.complete {
		return widest
	}
	return set
}
