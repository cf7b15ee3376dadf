package lift

import "github.com/wavelift/wavelift/internal/compiler/ir"

// The bit tricks here serve scalar and vector instructions, at either width.

func (l *lifter) popCount(v ir.Value) ir.Value {
	if l.Type(v) == ir.I64 {
		return l.Add(l.popCount(l.Low(v)), l.popCount(l.High(v)))
	}
	return l.Unary(ir.PopCount, v)
}

func (l *lifter) reverse(v ir.Value) ir.Value {
	if l.Type(v) == ir.I64 {
		return l.Pack(l.reverse(l.High(v)), l.reverse(l.Low(v)))
	}
	return l.Unary(ir.Reverse, v)
}

// firstFromTop counts the zeros above the highest one; -1 if there is none.
func (l *lifter) firstFromTop(v ir.Value) ir.Value {
	var zeros ir.Value
	if l.Type(v) == ir.I64 {
		high := l.High(v)
		zeros = l.Select(l.Is(high, 0), l.Plus(l.Unary(ir.LeadingZeros, l.Low(v)), 32), l.Unary(ir.LeadingZeros, high))
	} else {
		zeros = l.Unary(ir.LeadingZeros, v)
	}
	return l.Select(l.Is(v, 0), l.Word(^uint32(0)), zeros)
}

func (l *lifter) firstFromBottom(v ir.Value) ir.Value { return l.firstFromTop(l.reverse(v)) }

// firstUnlikeSign counts the bits at the top that repeat the sign.
func (l *lifter) firstUnlikeSign(v ir.Value) ir.Value {
	return l.firstFromTop(l.Xor(v, l.ShrS(v, l.Word(uint32(l.Type(v).Bits()-1)))))
}

// lowOnes has count ones, the count taken modulo t's width.
func (l *lifter) lowOnes(t ir.Type, count ir.Value) ir.Value {
	return l.Plus(l.Shl(l.Const(t, 1), count), -1)
}

// bitField extracts width bits from an offset. A field may pass the top, and
// one as wide as v keeps all that is left.
func (l *lifter) bitField(v, offset, width ir.Value, signed bool) ir.Value {
	t := l.Type(v)
	whole := l.LeU(l.Word(uint32(t.Bits())), width)
	if !signed {
		v = l.ShrU(v, offset)
		return l.Select(whole, v, l.And(v, l.lowOnes(t, width)))
	}
	v = l.ShrS(v, offset)
	spare := l.Sub(l.Word(uint32(t.Bits())), width)
	return l.Select(whole, v, l.Select(l.Is(width, 0), l.Const(t, 0), l.ShrS(l.Shl(v, spare), spare)))
}

func (l *lifter) negative(v ir.Value) ir.Value { return l.LtS(v, l.Like(v, 0)) }

func (l *lifter) absolute(v ir.Value) ir.Value { return l.Binary(ir.MaxS, v, l.Sub(l.Like(v, 0), v)) }

// addOverflows reports whether x + y = sum overflowed as signed numbers.
func (l *lifter) addOverflows(x, y, sum ir.Value) ir.Value {
	return l.negative(l.And(l.Xor(x, sum), l.Xor(y, sum)))
}

// addWithCarry returns x + y + carry and the carry out.
func (l *lifter) addWithCarry(x, y, carry ir.Value) (sum, out ir.Value) {
	sum = l.Value(ir.AddCarry, ir.I32, 0, x, y, carry)
	return sum, l.Or(l.Value(ir.Carry, ir.Bool, 0, x, y), l.And(carry, l.Is(sum, 0)))
}

// subWithBorrow returns x - y - borrow and the borrow out.
func (l *lifter) subWithBorrow(x, y, borrow ir.Value) (difference, out ir.Value) {
	return l.Sub(l.Sub(x, y), l.Number(borrow)), l.Or(l.LtU(x, y), l.And(borrow, l.Eq(x, y)))
}

// between limits a signed value.
func (l *lifter) between(v ir.Value, least, most int64) ir.Value {
	return l.Binary(ir.MinS, l.Binary(ir.MaxS, v, l.Like(v, uint64(least))), l.Like(v, uint64(most)))
}

// saturate limits a signed value to the range of a narrower integer.
func (l *lifter) saturate(v ir.Value, width uint32, signed bool) ir.Value {
	if signed {
		return l.between(v, -1<<(width-1), 1<<(width-1)-1)
	}
	return l.between(v, 0, 1<<width-1)
}

// compareInts tests a relation, given as the outcomes for which it holds.
func (l *lifter) compareInts(relation ir.Relation, signed bool, x, y ir.Value) ir.Value {
	less := l.LtU
	if signed {
		less = l.LtS
	}
	switch relation {
	case 0:
		return l.Truth(false)
	case ir.Less:
		return less(x, y)
	case ir.Equal:
		return l.Eq(x, y)
	case ir.Greater:
		return less(y, x)
	}
	return l.Not(l.compareInts(relation^(ir.Less|ir.Equal|ir.Greater), signed, x, y))
}

// logic has the bitwise operations of scalar instructions, by name.
var logic = map[string]func(l *lifter, x, y ir.Value) ir.Value{
	"and":   func(l *lifter, x, y ir.Value) ir.Value { return l.And(x, y) },
	"or":    func(l *lifter, x, y ir.Value) ir.Value { return l.Or(x, y) },
	"xor":   func(l *lifter, x, y ir.Value) ir.Value { return l.Xor(x, y) },
	"nand":  func(l *lifter, x, y ir.Value) ir.Value { return l.Not(l.And(x, y)) },
	"nor":   func(l *lifter, x, y ir.Value) ir.Value { return l.Not(l.Or(x, y)) },
	"xnor":  func(l *lifter, x, y ir.Value) ir.Value { return l.Not(l.Xor(x, y)) },
	"andn1": func(l *lifter, x, y ir.Value) ir.Value { return l.AndNot(y, x) },
	"andn2": func(l *lifter, x, y ir.Value) ir.Value { return l.AndNot(x, y) },
	"orn1":  func(l *lifter, x, y ir.Value) ir.Value { return l.Or(l.Not(x), y) },
	"orn2":  func(l *lifter, x, y ir.Value) ir.Value { return l.Or(x, l.Not(y)) },
}
