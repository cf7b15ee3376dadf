package gospv

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

const (
	and = spv.OpBitwiseAnd
	or  = spv.OpBitwiseOr
	xor = spv.OpBitwiseXor
	shl = spv.OpShiftLeftLogical
	shr = spv.OpShiftRightLogical
	sar = spv.OpShiftRightArithmetic
)

func isAssociative(op spv.Op) bool {
	switch op {
	case and, or, xor, spv.OpIAdd, spv.OpIMul, opUMin, opUMax, opSMin, opSMax:
		return true
	}
	return false
}

func isEquality(op spv.Op) bool   { return op == spv.OpIEqual || op == spv.OpINotEqual }
func isComparison(op spv.Op) bool { return spv.OpIEqual <= op && op <= spv.OpFUnordGreaterThanEqual }

// inverse returns the integer comparison that, with its operands exchanged, is
// true where op is false; or OpNop.
func inverse(op spv.Op) spv.Op {
	for _, pair := range [...][2]spv.Op{
		{spv.OpIEqual, spv.OpINotEqual},
		{spv.OpULessThan, spv.OpULessThanEqual},
		{spv.OpSLessThan, spv.OpSLessThanEqual},
	} {
		if op == pair[0] || op == pair[1] {
			return pair[0] + pair[1] - op
		}
	}
	return spv.OpNop
}

// unsignedForm returns what a signed operation is for operands that are not negative.
func unsignedForm(op spv.Op) spv.Op {
	switch op {
	case spv.OpSLessThan:
		return spv.OpULessThan
	case spv.OpSLessThanEqual:
		return spv.OpULessThanEqual
	case opSMin:
		return opUMin
	case opSMax:
		return opUMax
	case sar:
		return shr
	}
	return op
}

// binary applies an operation of SPIR-V. A shift count is a word, and the
// result means nothing unless it is less than the width.
func (b *builder) binary(op spv.Op, x, y value) value {
	k := b.kindOf(x)
	result := k
	if isComparison(op) {
		result = boolean
	}
	cx, xKnown := b.known(x)
	cy, yKnown := b.known(y)
	if xKnown && yKnown {
		return b.constant(result, foldBinary(op, k, cx, cy))
	}
	if k.isFloat() { // even x*1 can change a denormal or a NaN
		return b.pure(op, result, unknown(result), x, y)
	}
	if (isAssociative(op) || isEquality(op)) && (xKnown || !yKnown && x > y) {
		x, y, cy, yKnown = y, x, cx, xKnown
	}
	if b.natural(x) && (op == sar || b.natural(y)) {
		op = unsignedForm(op)
	}
	v := b.simplify(op, x, y)
	if v == none && yKnown {
		v = b.simplifyWith(op, x, cy)
	}
	if v == none {
		v = b.pure(op, result, rangeOf(op, k, b.at(x).bitRange, b.at(y).bitRange), x, y)
	}
	return v
}

// with is binary with a constant on the right.
func (b *builder) with(op spv.Op, x value, c uint64) value {
	if op == shl || op == shr || op == sar {
		return b.binary(op, x, b.constant(word, c))
	}
	return b.binary(op, x, b.constant(b.kindOf(x), c))
}

// natural reports whether v's sign bit is clear.
func (b *builder) natural(v value) bool { return b.at(v).may&b.kindOf(v).sign() == 0 }

// simplify applies the identities that need no constant, or returns none.
func (b *builder) simplify(op spv.Op, x, y value) value {
	k, rx, ry := b.kindOf(x), b.at(x).bitRange, b.at(y).bitRange
	if x == y {
		switch op {
		case and, or, opUMin, opUMax, opSMin, opSMax:
			return x
		case xor, spv.OpISub:
			return b.constant(k, 0)
		case spv.OpIEqual, spv.OpULessThanEqual, spv.OpSLessThanEqual:
			return b.truth(true)
		case spv.OpINotEqual, spv.OpULessThan, spv.OpSLessThan:
			return b.truth(false)
		}
	}
	xInY, yInX := rx.may&^ry.must == 0, ry.may&^rx.must == 0
	xBelow, yBelow := rx.may <= ry.must, ry.may <= rx.must
	switch {
	case op == and && xInY, op == or && yInX, op == opUMin && xBelow, op == opUMax && yBelow,
		op == spv.OpUMod && rx.may < ry.must:
		return x
	case op == and && yInX, op == or && xInY, op == opUMin && yBelow, op == opUMax && xBelow:
		return y
	case (op == xor || op == spv.OpIAdd) && rx.may&ry.may == 0:
		return b.binary(or, x, y)
	case k == boolean && b.opposite(x, y):
		return b.truth(op != and)
	}
	return none
}

// applied splits v into op, an operand and a constant, if it has that form.
func (b *builder) applied(v value, op spv.Op) (value, uint64, bool) {
	in := b.at(v)
	if in.op != op {
		return none, 0, false
	}
	c, ok := b.known(in.args[1])
	return in.args[0], c, ok
}

// needed strips from v an operation that does not change the bits in mask.
func (b *builder) needed(v value, mask uint64) value {
	if in := b.at(v); in.op == or || in.op == xor || in.op == and {
		for i, arg := range in.args[:2] {
			if other := b.at(in.args[1-i]); in.op == and && mask&^other.must == 0 || in.op != and && mask&other.may == 0 {
				return b.needed(arg, mask)
			}
		}
	}
	return v
}

// simplifyWith applies the identities of x op c, or returns none.
func (b *builder) simplifyWith(op spv.Op, x value, c uint64) value {
	k := b.kindOf(x)
	inner, d, repeated := b.applied(x, op)
	if repeated && isAssociative(op) {
		return b.with(op, inner, foldBinary(op, k, d, c))
	}
	power := bits.OnesCount64(c) == 1
	switch op {
	case spv.OpISub:
		return b.with(spv.OpIAdd, x, -c)
	case spv.OpIMul:
		if power {
			return b.with(shl, x, uint64(bits.TrailingZeros64(c)))
		}
	case spv.OpUDiv:
		if power {
			return b.with(shr, x, uint64(bits.TrailingZeros64(c)))
		}
	case spv.OpUMod:
		if power {
			return b.with(and, x, c-1)
		}
	case and:
		if core := b.needed(x, c); core != x {
			return b.with(and, core, c)
		}
	case xor:
		if in := b.at(x); inverse(in.op) != spv.OpNop {
			return b.binary(inverse(in.op), in.args[1], in.args[0])
		}
	case shl, shr, sar:
		if c == 0 {
			return x
		}
		if repeated && c+d < k.width() {
			return b.with(op, inner, c+d)
		}
		if op != shr {
			break
		}
		if core := b.needed(x, k.mask()>>c<<c); core != x {
			return b.with(shr, core, c)
		}
		if inner, d, ok := b.applied(x, shl); ok && d == c {
			return b.with(and, inner, k.mask()>>c)
		}
	case spv.OpIEqual, spv.OpINotEqual:
		// A boolean that was turned into a number is being turned back.
		if in := *b.at(x); in.op == spv.OpSelect && b.at(in.args[1]).known() && b.at(in.args[2]).known() {
			return b.choose(in.args[0], b.with(op, in.args[1], c), b.with(op, in.args[2], c))
		}
	}
	return none
}

// not inverts every bit. A float comparison stays as it is, under an xor.
func (b *builder) not(x value) value { return b.with(xor, x, b.kindOf(x).mask()) }

// opposite reports whether one boolean is evidently the negation of the other.
func (b *builder) opposite(x, y value) bool {
	if inner, _, ok := b.applied(x, xor); ok {
		return inner == y
	}
	if inner, _, ok := b.applied(y, xor); ok {
		return inner == x
	}
	p, q := b.at(x), b.at(y)
	return inverse(p.op) == q.op && (p.args[0] == q.args[1] && p.args[1] == q.args[0] || isEquality(p.op) && p.args == q.args)
}

// choose returns yes where the condition holds and no elsewhere.
func (b *builder) choose(condition, yes, no value) value {
	if c, ok := b.known(condition); ok && c == 0 {
		return no
	} else if ok {
		return yes
	}
	if inner, _, ok := b.applied(condition, xor); ok {
		return b.choose(inner, no, yes)
	}
	if in := b.at(yes); in.op == spv.OpSelect && in.args[0] == condition {
		yes = in.args[1]
	}
	if in := b.at(no); in.op == spv.OpSelect && in.args[0] == condition {
		no = in.args[2]
	}
	if yes == no {
		return yes
	}
	if b.kindOf(yes) == boolean {
		switch always, never := b.truth(true), b.truth(false); {
		case no == never:
			return b.binary(and, condition, yes)
		case yes == always:
			return b.binary(or, condition, no)
		case yes == never:
			return b.binary(and, b.not(condition), no)
		case no == always:
			return b.binary(or, b.not(condition), yes)
		}
	}
	return b.pure(spv.OpSelect, b.kindOf(yes), b.at(yes).union(b.at(no).bitRange), condition, yes, no)
}

// unary applies an operation of SPIR-V whose result has kind to.
func (b *builder) unary(op spv.Op, to kind, x value) value {
	from := b.kindOf(x)
	if c, ok := b.known(x); ok {
		return b.constant(to, foldUnary(op, from, to, c))
	}
	r := unknown(to)
	switch op {
	case spv.OpBitCount:
		r = atMost(uint64(bits.OnesCount64(b.at(x).may)))
	case spv.OpSConvert:
		if b.natural(x) {
			return b.unary(spv.OpUConvert, to, x)
		}
	case spv.OpBitcast, spv.OpUConvert:
		if from == to {
			return x
		}
		x = b.needed(x, to.mask())
		in := b.at(x)
		if op == spv.OpBitcast && in.op == op || op == spv.OpUConvert && to == word && (in.op == op || in.op == spv.OpSConvert) {
			return in.args[0]
		}
		r = in.bitRange
	}
	return b.pure(op, to, r, x)
}
