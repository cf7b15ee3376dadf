package opt

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// interval has the unsigned values that an I32 may take, both ends included.
type interval struct{ low, high uint64 }

var anyWord = interval{0, math.MaxUint32}

func (i interval) union(j interval) interval { return interval{min(i.low, j.low), max(i.high, j.high)} }
func (i interval) meets(j interval) bool     { return i.low <= j.high && j.low <= i.high }

// below says whether all of i is less than all of j, or none of it than any.
func (i interval) below(j interval, signed bool) (holds, settled bool) {
	if signed && max(i.high, j.high) > math.MaxInt32 {
		return false, false
	}
	return i.high < j.low, i.high < j.low || i.low >= j.high
}

// wrapped returns the words of an interval that was computed in 64 bits.
func (i interval) wrapped() interval {
	if i.low>>32 != i.high>>32 {
		return anyWord
	}
	return interval{uint64(uint32(i.low)), uint64(uint32(i.high))}
}

// findBounds gives each value an interval, in one pass: a loop's phis may be anything.
func findBounds(f *ir.Func, waves uint32) []interval {
	bounds := ir.ByValue[interval](f)
	for v := range f.Nodes {
		if bounds[v] = anyWord; f.Nodes[v].Op == ir.Const && f.Nodes[v].Type == ir.I32 {
			bounds[v] = interval{f.Nodes[v].Imm, f.Nodes[v].Imm}
		}
	}
	for v := range f.All {
		if f.Type(v) == ir.I32 {
			bounds[v] = boundsOf(f, v, bounds, waves).wrapped()
		}
	}
	return bounds
}

func boundsOf(f *ir.Func, v ir.Value, bounds []interval, waves uint32) interval {
	var x, y interval
	args := f.Args(v)
	if len(args) >= 2 {
		x, y = bounds[args[0]], bounds[args[1]]
	}
	switch n := &f.Nodes[v]; n.Op {
	case ir.Lane:
		return interval{0, uint64(f.Wave - 1)}
	case ir.WaveIndex:
		return interval{0, uint64(waves - 1)}
	case ir.PopCount, ir.LeadingZeros:
		return interval{0, 32}
	case ir.Add:
		return interval{x.low + y.low, x.high + y.high}
	case ir.Sub:
		return interval{x.low - y.high, x.high - y.low}
	case ir.Mul:
		return interval{x.low * y.low, x.high * y.high}
	case ir.DivU:
		return interval{x.low / y.high, x.high / y.high}
	case ir.And:
		return interval{0, min(x.high, y.high)}
	case ir.Or:
		return interval{max(x.low, y.low), min(x.high+y.high, 1<<bits.Len64(x.high|y.high)-1)}
	case ir.Xor:
		return interval{0, 1<<bits.Len64(x.high|y.high) - 1}
	case ir.MinU:
		return interval{min(x.low, y.low), min(x.high, y.high)}
	case ir.MaxU:
		return interval{max(x.low, y.low), max(x.high, y.high)}
	case ir.Shl:
		if y.high < 32 {
			return interval{x.low << y.low, x.high << y.high}
		}
	case ir.ShrU, ir.ShrS:
		if y.high < 32 && (n.Op == ir.ShrU || x.high <= math.MaxInt32) {
			return interval{x.low >> y.high, x.high >> y.low}
		}
	case ir.FirstLane, ir.Shuffle:
		return x
	case ir.Select:
		return y.union(bounds[args[2]])
	case ir.Phi:
		all := bounds[args[0]]
		for _, arg := range args {
			all = all.union(bounds[arg])
		}
		return all
	case ir.Load:
		if size := n.Access().Bytes; size < 4 {
			return interval{0, 1<<(8*size) - 1}
		}
	}
	return anyWord
}
