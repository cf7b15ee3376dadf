package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// In an FFT, a sorting network or a tree reduction, an LDS address follows from the
// work-item and from a stride that is a power of two. Intervals say little about it,
// but it has so few cases that each can be evaluated.

// enumeration has what values are in each work-item, for one value of one stride. Most
// proofs have no stride and share their addresses, so it is kept from one to the next.
type enumeration struct {
	ir.LaneTables
	touches arena.Map[ldsTouches] // by access
	owners  *[ldsDwords]owner
}

// An address beyond ldsDwords is taken to wrap.
const ldsDwords = 1 << 14

// owner is the lane that has touched a dword. Its wave counts from 1.
type owner struct{ wave, lane uint8 }

// begin readies e for a proof. It keeps the tables if they are for the same case, and few.
func (e *enumeration) begin(stride ir.Value, power uint32) {
	if e.Arena != nil && e.Given == stride && e.GivenBits == uint64(power) && e.Count() <= maxAffine {
		e.Limit = e.Count() + maxAffine
		return
	}
	e.release()
	e.Give(stride, uint64(power))
	e.Arena, e.Limit = arena.New(), maxAffine
}

func (e *enumeration) release() {
	e.Forget()
	e.Arena.Release()
	e.Arena, e.touches = nil, arena.Map[ldsTouches]{}
}

// inEveryCase reports whether some values follow from the work-item and at most one
// power of two, and a claim about their tables holds whichever power that is.
func (a *addresses) inEveryCase(values []ir.Value, claim func(*enumeration) bool) bool {
	stride, ok := a.strideBehind(values)
	if !ok {
		return false
	}
	holdsFor := func(power uint32) bool {
		a.cases.begin(stride, power)
		return !slices.ContainsFunc(values, func(v ir.Value) bool { return a.cases.Of(v) == nil }) && claim(a.cases)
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
func (e *enumeration) ruledOut(outcomes []outcome) []bool {
	out := arena.Make[bool](e.Arena, e.Waves*int(e.Func.Wave))
	for _, o := range outcomes {
		for item, result := range e.Of(o.compare) {
			out[item] = builtin.Bit(out[item])|(result^builtin.Bit(o.holds)) != 0
		}
	}
	return out
}

// holdsInEveryCase reports whether a compare holds wherever a's known outcomes do.
func (a *addresses) holdsInEveryCase(compare ir.Value) bool {
	return a.inEveryCase([]ir.Value{compare}, func(e *enumeration) bool {
		results := e.Of(compare)
		for item, out := range e.ruledOut(a.outcomes) {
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

func (e *enumeration) touchesOf(access ir.Value) ldsTouches {
	f, t := e.Func, e.touches.At(e.Arena, uint64(access))
	if t.starts == nil {
		outcomes := make([]outcome, 0, 8)
		eachCompare(f, f.Arg(access, 0), true, func(compare ir.Value, holds bool) { outcomes = append(outcomes, outcome{compare, holds}) })
		*t = ldsTouches{e.Of(f.Arg(access, 1)), e.ruledOut(outcomes), uint64(f.Nodes[access].Access().Bytes)}
	}
	return *t
}

// apartInEveryCase reports whether no LDS dword that a lane touches in the first
// accesses is touched by another lane of its wave in the second.
func (a *addresses) apartInEveryCase(first, second []ir.Value) bool {
	all := append(append(make([]ir.Value, 0, 16), first...), second...)
	starts := make([]ir.Value, 0, 16)
	for _, access := range all {
		starts = append(starts, a.Arg(access, 1))
	}
	return a.inEveryCase(starts, func(e *enumeration) bool { return e.apart(all, len(first)) })
}

// apart is apartInEveryCase for one case. The first accesses are accesses[:firsts].
func (e *enumeration) apart(accesses []ir.Value, firsts int) bool {
	const several = 0xff
	if e.owners == nil {
		e.owners = (*[ldsDwords]owner)(arena.Room[owner](e.Func.Arena, ldsDwords)[:ldsDwords])
	}
	owners := e.owners
	clear(owners[:])
	size := int(e.Func.Wave)
	for wave := range e.Waves {
		for i, access := range accesses {
			t := e.touchesOf(access)
			starts := t.starts[wave*size:][:size]
			for lane, inactive := range t.inactive[wave*size:][:size] {
				self := owner{uint8(wave + 1), uint8(lane)}
				for dword := starts[lane] / 4; !inactive && dword <= (starts[lane]+t.bytes-1)/4; dword++ {
					o := &owners[dword%ldsDwords]
					switch shared := o.wave == self.wave && o.lane != self.lane; {
					case shared && i >= firsts:
						return false
					case shared:
						o.lane = several
					case i < firsts:
						*o = self
					}
				}
			}
		}
	}
	return true
}
