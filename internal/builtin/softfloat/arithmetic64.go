//wavelift:portable

package softfloat

import "math/bits"

// Add64 is v_add_f64.
//
//wavelift:builtin
func Add64(a, b uint64, mode uint32) uint64 {
	const guard = 9
	d := double(mode)
	a, b = d.input(a), d.input(b)
	large, small := a, b
	if abs64(a) < abs64(b) {
		large, small = b, a
	}
	sum, exponent := unpack64(large)
	term, termExponent := unpack64(small)
	term = jam(term<<guard, uint32(min(exponent-termExponent, 63)))
	if negative64(a ^ b) {
		term = -term
	}
	sum = sum<<guard + term
	negative := negative64(large)
	if sum == 0 {
		negative = d.control().zeroSumIsNegative(negative64(a), negative64(b))
	}
	return d.fixUp(d.control().pack64(negative, sum, exponent-guard), a, one64, b)
}

// Mul64 is v_mul_f64.
//
//wavelift:builtin
func Mul64(a, b uint64, mode uint32) uint64 {
	d := double(mode)
	a, b = d.input(a), d.input(b)
	p, exponent := multiply(a, b)
	return d.fixUp(d.control().pack64(negative64(a^b), p.high|uint64(bit(p.low != 0)), exponent+64), a, b, 0)
}

// FMA64 is v_fma_f64.
//
//wavelift:builtin
func FMA64(a, b, c uint64, mode uint32) uint64 {
	d := double(mode)
	return d.fma(d.input(a), d.input(b), d.input(c), 0)
}

// fma rounds (a×b + c) × 2^scale once. It does not flush its operands.
func (d double) fma(a, b, c uint64, scale int32) uint64 {
	product, productExponent := multiply(a, b)
	addend, addendExponent := normalized64(c)
	addendExponent -= 62

	sum, term, negative := product, uint128{high: addend >> 2}, negative64(a^b)
	if productExponent < addendExponent {
		sum, term, negative = term, sum, negative64(c)
	}
	exponent := max(productExponent, addendExponent)
	term = term.jam(uint32(exponent - min(productExponent, addendExponent)))
	sum = sum.add(term.negateIf(negative64(a ^ b ^ c)))
	borrowed := negative64(sum.high)
	negative = negative != borrowed

	significand, dropped := sum.negateIf(borrowed).top()
	exponent += dropped + scale
	if significand == 0 {
		negative = d.control().zeroSumIsNegative(negative64(a^b), negative64(c))
		exponent = zeroExponent
	}
	return d.fixUp(d.control().round64(negative, significand, exponent), a, b, c)
}

// multiply gives |a×b| as product × 2^exponent, with the leading one of the
// product at bit 124 or 125, which leaves room for a carry and a sign.
func multiply(a, b uint64) (product uint128, exponent int32) {
	x, xExponent := normalized64(a)
	y, yExponent := normalized64(b)
	high, low := bits.Mul64(x>>1, y>>1)
	return uint128{high: high, low: low}, xExponent + yExponent + 2
}

func (d double) fixUp(r, a, b, c uint64) uint64 {
	if isInf64(c) {
		r = c
	}
	if isInf64(a) || isInf64(b) {
		r = (a^b)&signBit64 | infinity64
		if r^c == signBit64 {
			r = invalid64
		}
	}
	return d.nan(r, a, b, c)
}

type uint128 struct{ high, low uint64 }

func (a uint128) add(b uint128) uint128 {
	low := a.low + b.low
	return uint128{high: a.high + b.high + uint64(bit(low < a.low)), low: low}
}

func (a uint128) negateIf(negate bool) uint128 {
	if negate {
		a = uint128{high: -a.high - uint64(bit(a.low != 0)), low: -a.low}
	}
	return a
}

// jam shifts right and sets bit 0 if a set bit was lost.
func (a uint128) jam(count uint32) uint128 {
	if count >= 64 {
		a = uint128{low: a.high | uint64(bit(a.low != 0))}
		count = min(count-64, 63)
	}
	return uint128{high: a.high >> count, low: a.high<<1<<(63-count) | jam(a.low, count)}
}

// top gives the 64 bits from the leading one down, jammed, and the position of
// the lowest of them.
func (a uint128) top() (significand uint64, position int32) {
	position = 64
	if a.high == 0 {
		a, position = uint128{high: a.low}, 0
	}
	zeros := uint32(bits.LeadingZeros64(a.high | 1))
	return a.high<<zeros | a.low>>1>>(63-zeros) | uint64(bit(a.low<<zeros != 0)), position - int32(zeros)
}
