package ranges

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Interval has the unsigned numbers that a value may be, both ends included.
type Interval struct{ Low, High uint64 }

// Exactly returns the interval of one number.
func Exactly(x uint64) Interval { return Interval{x, x} }

// Full returns the interval of all that a type holds.
func Full(t ir.Type) Interval { return Interval{0, t.Ones()} }

// Exact reports whether i has one number.
func (i Interval) Exact() bool { return i.Low == i.High }

// Union returns the least interval that holds both.
func (i Interval) Union(j Interval) Interval { return Interval{min(i.Low, j.Low), max(i.High, j.High)} }

// Overlaps reports whether some number is in both.
func (i Interval) Overlaps(j Interval) bool { return i.Low <= j.High && j.Low <= i.High }

// transfer bounds the results of an evaluable operation, whose first argument has type t.
func transfer(op ir.Op, t, result ir.Type, x, y, z Interval) Interval {
	signless := max(x.High, y.High) < t.SignBit()
	switch op {
	case ir.Known:
		return x
	case ir.Low:
		return truncated(x, result)
	case ir.High:
		return Interval{x.Low >> 32, x.High >> 32}
	case ir.Pack:
		return Interval{x.Low | y.Low<<32, x.High | y.High<<32}
	case ir.PopCount, ir.LeadingZeros:
		return Interval{0, 32}
	case ir.Add:
		return unlessWrapped(t, x.Low+y.Low, x.High+y.High, x)
	case ir.Sub:
		return unlessWrapped(t, x.Low-y.High, x.High-y.Low, x)
	case ir.Mul:
		if excess, high := bits.Mul64(x.High, y.High); excess == 0 {
			return truncated(Interval{x.Low * y.Low, high}, t)
		}
	case ir.DivU:
		if y.Low != 0 {
			return Interval{x.Low / y.High, x.High / y.Low}
		}
	case ir.Shl:
		if y.High < t.Bits() && uint64(bits.Len64(x.High))+y.High <= 64 {
			return truncated(Interval{x.Low << y.Low, x.High << y.High}, t)
		}
	case ir.ShrU, ir.ShrS:
		if y.High < t.Bits() && (op == ir.ShrU || x.High < t.SignBit()) {
			return Interval{x.Low >> y.High, x.High >> y.Low}
		}
	case ir.And:
		return Interval{0, min(x.High, y.High)}
	case ir.Or:
		most := onesUpTo(x.High | y.High)
		return Interval{max(x.Low, y.Low), x.High + min(y.High, most-x.High)}
	case ir.Xor:
		return Interval{0, onesUpTo(x.High | y.High)}
	case ir.MinU, ir.MinS:
		if op == ir.MinU || signless {
			return Interval{min(x.Low, y.Low), min(x.High, y.High)}
		}
	case ir.MaxU, ir.MaxS:
		if op == ir.MaxU || signless {
			return Interval{max(x.Low, y.Low), max(x.High, y.High)}
		}
	case ir.Eq:
		if !x.Overlaps(y) {
			return Exactly(0)
		}
	case ir.LtU, ir.LtS:
		switch {
		case op == ir.LtS && !signless:
		case x.High < y.Low:
			return Exactly(1)
		case x.Low >= y.High:
			return Exactly(0)
		}
	case ir.Select:
		switch x {
		case Exactly(1):
			return y
		case Exactly(0):
			return z
		}
		return y.Union(z)
	}
	return Full(result)
}

func onesUpTo(x uint64) uint64 { return 1<<bits.Len64(x) - 1 }

// truncated has the low bits of an interval.
func truncated(i Interval, t ir.Type) Interval {
	if (i.Low^i.High)&^t.Ones() != 0 {
		return Full(t)
	}
	return Interval{i.Low & t.Ones(), i.High & t.Ones()}
}

// unlessWrapped has the ends of a sum or a difference of x and another interval. If
// the two are wider together than the type, that comes out narrower than x.
func unlessWrapped(t ir.Type, low, high uint64, x Interval) Interval {
	low, high = low&t.Ones(), high&t.Ones()
	if low > high || high-low < x.High-x.Low {
		return Full(t)
	}
	return Interval{low, high}
}
