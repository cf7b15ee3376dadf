package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// In an FFT, a sorting network or a tree reduction, an LDS address follows from the
// work-item and from a stride that is a power of two. Intervals say little about it,
// but it has so few cases that each can be evaluated.

// inEveryCase reports whether some values follow from the work-item and at most one
// power of two, and a claim about their tables holds whichever power that is.
func (a *addresses) inEveryCase(values []ir.Value, claim func(*affines) bool) bool {
	stride, ok := a.strideBehind(values)
	if !ok {
		return false
	}
	holdsFor := func(power uint32) bool {
		scratch := arena.New()
		defer scratch.Release()
		s := a.newAffines(scratch)
		if stride != 0 {
			s.found[stride] = &affineAddress{fixed: s.table(func(int) uint64 { return uint64(power) }), scaled: s.zero, exact: true}
		}
		return !slices.ContainsFunc(values, func(v ir.Value) bool { return s.exactly(v) == nil }) && claim(s)
	}
	for power := uint32(1); stride != 0 && power != 0; power <<= 1 {
		if !holdsFor(power) {
			return false
		}
	}
	return holdsFor(0)
}

// strideBehind returns the one uniform that some values depend on, or 0 if there is none.
func (a *addresses) strideBehind(values []ir.Value) (stride ir.Value, ok bool) {
	budget := maxAffine
	var fails func(v ir.Value) bool
	fails = func(v ir.Value) bool {
		budget--
		switch op := a.Op(v); {
		case budget < 0:
			return true
		case op == ir.Const, op == ir.Lane, op == ir.WaveIndex, v == stride:
			return false
		case op.Evaluable():
			return slices.ContainsFunc(a.Args(v), fails)
		case stride == 0 && a.Type(v) == ir.I32 && !a.Divergent(v) && a.isPowerOfTwo(v, nil):
			stride = v
			return false
		}
		return true
	}
	ok = !slices.ContainsFunc(values, fails)
	return stride, ok
}

// isPowerOfTwo reports whether v has at most one bit set, by induction on the phis that are assumed to.
func (a *addresses) isPowerOfTwo(v ir.Value, assumed []ir.Value) bool {
	const mostPhis = 4
	switch n := &a.Nodes[v]; {
	case n.Op == ir.Const:
		return n.Imm&(n.Imm-1) == 0
	case n.Op == ir.Shl, n.Op == ir.ShrU:
		return a.isPowerOfTwo(a.Arg(v, 0), assumed)
	case n.Op != ir.Phi:
		return false
	case slices.Contains(assumed, v):
		return true
	}
	return len(assumed) < mostPhis && !slices.ContainsFunc(a.Args(v), func(arg ir.Value) bool { return !a.isPowerOfTwo(arg, append(assumed, v)) })
}

// exactly returns v in each work-item, or nil if that is not known.
func (s *affines) exactly(v ir.Value) []uint64 {
	if p := s.of(v); p != nil && p.exact {
		return p.fixed
	}
	return nil
}

// itemsWhere yields the work-items in which some compares may have the given outcomes.
func (s *affines) itemsWhere(outcomes []outcome) func(yield func(int) bool) {
	ruledOut := arena.Make[bool](s.scratch, len(s.zero))
	for _, o := range outcomes {
		for item, result := range s.exactly(o.compare) {
			ruledOut[item] = ruledOut[item] || (result != 0) != o.holds
		}
	}
	return func(yield func(int) bool) {
		for item, out := range ruledOut {
			if !out && !yield(item) {
				return
			}
		}
	}
}

// holdsInEveryCase reports whether a compare holds wherever a's known outcomes do.
func (a *addresses) holdsInEveryCase(compare ir.Value) bool {
	return a.inEveryCase([]ir.Value{compare}, func(s *affines) bool {
		results := s.exactly(compare)
		for item := range s.itemsWhere(a.outcomes) {
			if results[item] == 0 {
				return false
			}
		}
		return true
	})
}

// apartInEveryCase reports whether no LDS dword that a lane touches in the first
// accesses is touched by another lane of its wave in the second.
func (a *addresses) apartInEveryCase(first, second []ir.Value) bool {
	var starts []ir.Value
	for _, access := range slices.Concat(first, second) {
		starts = append(starts, a.Arg(access, 1))
	}
	return a.inEveryCase(starts, func(s *affines) bool {
		const several = -1
		type place struct{ wave, dword uint32 }
		touches := func(accesses []ir.Value) func(yield func(place, int) bool) {
			return func(yield func(place, int) bool) {
				for _, access := range accesses {
					var outcomes []outcome
					eachCompare(a.Func, a.Arg(access, 0), true, func(compare ir.Value, holds bool) { outcomes = append(outcomes, outcome{compare, holds}) })
					starts, bytes := s.exactly(a.Arg(access, 1)), uint64(a.Nodes[access].Access().Bytes)
					for item := range s.itemsWhere(outcomes) {
						for dword := starts[item] / 4; dword <= (starts[item]+bytes-1)/4; dword++ {
							if !yield(place{uint32(item) / a.Wave, uint32(dword) % (1 << 30)}, item) {
								return
							}
						}
					}
				}
			}
		}
		owners := map[place]int{}
		for at, item := range touches(first) {
			if owner, owned := owners[at]; owned && owner != item {
				item = several
			}
			owners[at] = item
		}
		for at, item := range touches(second) {
			if owner, owned := owners[at]; owned && owner != item {
				return false
			}
		}
		return true
	})
}
