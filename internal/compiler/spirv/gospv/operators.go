package gospv

import (
	"go/token"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// scalar is a basic Go type. One of fewer than 32 bits is held in a word,
// extended as its sign asks.
type scalar struct {
	kind   kind
	signed bool
	spare  uint8 // bits of the word that the type does not have
}

// narrow wraps a word to the type's width.
func (b *builder) narrow(t scalar, x value) value {
	switch spare := uint64(t.spare); {
	case spare == 0:
		return x
	case t.signed:
		return b.with(sar, b.with(shl, x, spare), spare)
	default:
		return b.with(and, x, word.mask()>>spare)
	}
}

// opcodes are the forms of one operator.
type opcodes struct{ unsigned, signed, float spv.Op }

func (o opcodes) of(t scalar) spv.Op {
	switch {
	case t.kind.isFloat():
		return o.float
	case t.signed:
		return o.signed
	}
	return o.unsigned
}

var plainOperators = map[token.Token]opcodes{
	token.ADD: {spv.OpIAdd, spv.OpIAdd, spv.OpFAdd},
	token.SUB: {spv.OpISub, spv.OpISub, spv.OpFSub},
	token.MUL: {spv.OpIMul, spv.OpIMul, spv.OpFMul},
	token.QUO: {float: spv.OpFDiv},
	token.AND: {and, and, spv.OpNop},
	token.OR:  {or, or, spv.OpNop},
	token.XOR: {xor, xor, spv.OpNop},
	token.EQL: {spv.OpIEqual, spv.OpIEqual, spv.OpFOrdEqual},
	token.NEQ: {spv.OpINotEqual, spv.OpINotEqual, spv.OpFUnordNotEqual},
	token.LSS: {spv.OpULessThan, spv.OpSLessThan, spv.OpFOrdLessThan},
	token.LEQ: {spv.OpULessThanEqual, spv.OpSLessThanEqual, spv.OpFOrdLessThanEqual},
}

// operator has the meaning of one of Go's binary operators.
type operator func(b *builder, x, y value) value

// operatorFor returns the operator whose left operand has type t.
func operatorFor(symbol token.Token, t scalar) operator {
	switch {
	case symbol == token.GTR || symbol == token.GEQ:
		mirror := operatorFor(token.LSS, t)
		if symbol == token.GEQ {
			mirror = operatorFor(token.LEQ, t)
		}
		return func(b *builder, x, y value) value { return mirror(b, y, x) }
	case t.kind == boolean && symbol == token.EQL:
		return func(b *builder, x, y value) value { return b.not(b.binary(xor, x, y)) }
	case t.kind == boolean:
		return func(b *builder, x, y value) value { return b.binary(xor, x, y) }
	case symbol == token.AND_NOT:
		return func(b *builder, x, y value) value { return b.binary(and, x, b.not(y)) }
	case symbol == token.SHL:
		return func(b *builder, x, y value) value { return b.narrow(t, b.shift(shl, x, y)) }
	case symbol == token.SHR:
		op := opcodes{unsigned: shr, signed: sar}.of(t)
		return func(b *builder, x, y value) value { return b.shift(op, x, y) }
	case symbol == token.REM || symbol == token.QUO && !t.kind.isFloat():
		return func(b *builder, x, y value) value { return b.narrow(t, b.divide(t, x, y, symbol == token.REM)) }
	}
	op := plainOperators[symbol].of(t)
	if t.spare == 0 || isComparison(op) {
		return func(b *builder, x, y value) value { return b.binary(op, x, y) }
	}
	return func(b *builder, x, y value) value { return b.narrow(t, b.binary(op, x, y)) }
}

// shift gives Go's result for any count; SPIR-V has none from the width up.
func (b *builder) shift(op spv.Op, x, count value) value {
	k := b.kindOf(x)
	if c, ok := b.known(count); ok && c < k.width() {
		return b.with(op, x, c)
	}
	small := b.foldTested(b.with(spv.OpULessThan, count, k.width()))
	holds, isKnown := b.known(small)
	switch {
	case isKnown && holds != 0:
		return b.binary(op, x, b.unary(spv.OpUConvert, word, count))
	case op == sar:
		return b.binary(op, x, b.unary(spv.OpUConvert, word, b.with(opUMin, count, k.width()-1)))
	case isKnown:
		return b.constant(k, 0)
	}
	return b.choose(small, b.binary(op, x, b.unary(spv.OpUConvert, word, count)), b.constant(k, 0))
}

// divide returns Go's quotient or remainder. Vulkan defines neither a remainder
// of negative numbers nor the least number divided by -1.
func (b *builder) divide(t scalar, x, y value, remainder bool) value {
	if b.at(y).may == 0 { // Go would panic, so this is never reached
		return y
	}
	if !t.signed || b.natural(x) && b.natural(y) {
		if remainder {
			return b.binary(spv.OpUMod, x, y)
		}
		return b.binary(spv.OpUDiv, x, y)
	}
	negates := b.with(spv.OpIEqual, y, t.kind.mask())
	quotient := b.choose(negates, b.negate(t, x), b.binary(spv.OpSDiv, x, b.choose(negates, b.constant(t.kind, 1), y)))
	if remainder {
		return b.binary(spv.OpISub, x, b.binary(spv.OpIMul, quotient, y))
	}
	return quotient
}

func (b *builder) negate(t scalar, x value) value {
	if t.kind.isFloat() { // OpFNegate may flush a denormal
		return b.unary(spv.OpBitcast, t.kind, b.with(xor, b.unary(spv.OpBitcast, t.kind.integer(), x), t.kind.sign()))
	}
	return b.narrow(t, b.binary(spv.OpISub, b.constant(t.kind, 0), x))
}

// convert has the meaning of Go's conversion.
func (b *builder) convert(from, to scalar, x value) value {
	switch {
	case from == to:
		return x
	case to.kind.isFloat():
		return b.unary(opcodes{spv.OpConvertUToF, spv.OpConvertSToF, spv.OpFConvert}.of(from), to.kind, x)
	case from.kind.isFloat():
		x = b.unary(opcodes{unsigned: spv.OpConvertFToU, signed: spv.OpConvertFToS}.of(to), to.kind, x)
	case from.signed && from.kind < to.kind:
		x = b.unary(spv.OpSConvert, to.kind, x)
	default:
		x = b.unary(spv.OpUConvert, to.kind, x)
	}
	return b.narrow(to, x)
}
