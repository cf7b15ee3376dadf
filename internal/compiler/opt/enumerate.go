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
func (a *addresses) inEveryCase(values []ir.Value, claim func(*ir.LaneTables) bool) bool {
	stride, ok := a.strideBehind(values)
	if !ok {
		return false
	}
	if a.cases[stride] == nil {
		a.cases[stride] = &ir.LaneTables{Func: a.Func, Waves: a.lanes.Waves, Input: waveIndex, Limit: maxAffine, Given: stride}
	}
	tables := a.cases[stride]
	holdsFor := func(power uint32) bool {
		tables.Arena, tables.GivenBits = arena.New(), uint64(power)
		defer tables.Arena.Release()
		defer tables.Forget()
		return !slices.ContainsFunc(values, func(v ir.Value) bool { return tables.Of(v) == nil }) && claim(tables)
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

// ruledOut marks the work-items in which some compares cannot have the given outcomes.
func ruledOut(tables *ir.LaneTables, outcomes []outcome) []bool {
	out := arena.Make[bool](tables.Arena, tables.Waves*int(tables.Func.Wave))
	for _, o := range outcomes {
		for item, result := range tables.Of(o.compare) {
			out[item] = out[item] || (result != 0) != o.holds
		}
	}
	return out
}

// holdsInEveryCase reports whether a compare holds wherever a's known outcomes do.
func (a *addresses) holdsInEveryCase(compare ir.Value) bool {
	return a.inEveryCase([]ir.Value{compare}, func(tables *ir.LaneTables) bool {
		results := tables.Of(compare)
		for item, out := range ruledOut(tables, a.outcomes) {
			if !out && results[item] == 0 {
				return false
			}
		}
		return true
	})
}

// ldsTouches is what an LDS access does in each work-item.
type ldsTouches struct {
	starts   []uint64
	inactive []bool
	bytes    uint64
}

func (a *addresses) touchesOf(tables *ir.LaneTables, access ir.Value) ldsTouches {
	outcomes := make([]outcome, 0, 8)
	eachCompare(a.Func, a.Arg(access, 0), true, func(compare ir.Value, holds bool) { outcomes = append(outcomes, outcome{compare, holds}) })
	return ldsTouches{tables.Of(a.Arg(access, 1)), ruledOut(tables, outcomes), uint64(a.Nodes[access].Access().Bytes)}
}

// apartInEveryCase reports whether no LDS dword that a lane touches in the first
// accesses is touched by another lane of its wave in the second.
func (a *addresses) apartInEveryCase(first, second []ir.Value) bool {
	all := slices.Concat(first, second)
	starts := make([]ir.Value, len(all))
	for i, access := range all {
		starts[i] = a.Arg(access, 1)
	}
	return a.inEveryCase(starts, func(tables *ir.LaneTables) bool {
		const ldsDwords, several = 1 << 14, 0xff // an address beyond those is taken to wrap
		touches := make([]ldsTouches, len(all))
		owners := arena.Room[uint8](tables.Arena, ldsDwords)[:ldsDwords] // a lane plus one
		for wave, size := 0, int(a.Wave); wave < tables.Waves; wave++ {
			clear(owners)
			for i, access := range all {
				t := &touches[i]
				if wave == 0 { // most that fail do so there, and early
					*t = a.touchesOf(tables, access)
				}
				for lane := range size {
					item, self := wave*size+lane, uint8(lane+1)
					for dword := t.starts[item] / 4; !t.inactive[item] && dword <= (t.starts[item]+t.bytes-1)/4; dword++ {
						owner := &owners[dword%ldsDwords]
						switch shared := *owner != 0 && *owner != self; {
						case shared && i >= len(first):
							return false
						case shared:
							*owner = several
						case i < len(first):
							*owner = self
						}
					}
				}
			}
		}
		return true
	})
}
