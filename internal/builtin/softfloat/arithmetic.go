//wavelift:portable

package softfloat

import (
	"math"
	"math/bits"
)

// Add16 is v_add_f16.
//
//wavelift:builtin
func Add16(a, b, mode uint32) uint32 { return half(mode).add(a, b) }

// Add32 is v_add_f32.
//
//wavelift:builtin
func Add32(a, b, mode uint32) uint32 { return single(mode).add(a, b) }

// Mul16 is v_mul_f16.
//
//wavelift:builtin
func Mul16(a, b, mode uint32) uint32 { return half(mode).mul(a, b) }

// Mul32 is v_mul_f32.
//
//wavelift:builtin
func Mul32(a, b, mode uint32) uint32 { return single(mode).mul(a, b) }

// FMA16 is v_fma_f16.
//
//wavelift:builtin
func FMA16(a, b, c, mode uint32) uint32 { return half(mode).fma(a, b, c, 0) }

// FMA32 is v_fma_f32.
//
//wavelift:builtin
func FMA32(a, b, c, mode uint32) uint32 { return single(mode).fma(a, b, c, 0) }

// MulLegacy32 is v_mul_legacy_f32: zero times anything is +0.
//
//wavelift:builtin
func MulLegacy32(a, b, mode uint32) uint32 {
	f := single(mode)
	a, b = f.legacyFactors(a, b)
	return f.mul(a, b)
}

// FMALegacy32 is v_fma_legacy_f32, whose product is that of MulLegacy32.
//
//wavelift:builtin
func FMALegacy32(a, b, c, mode uint32) uint32 {
	f := single(mode)
	a, b = f.legacyFactors(a, b)
	return f.fma(a, b, c, 0)
}

// Mullit32 is v_mullit_f32, the multiply of Direct3D's LIT.
//
//wavelift:builtin
func Mullit32(a, b, c, mode uint32) uint32 {
	const lowest = 0xff7fffff
	f := single(mode)
	r := MulLegacy32(a, b, mode)
	positive := f.input(c)-1 < f.infinity()
	if b >= lowest || f.isNaN(b) || !positive {
		r = lowest
	}
	return r
}

// FMAMix16 is v_fma_mixlo_f16 on f32 operands. It rounds to f32 and then to
// f16, which LLVM relies on when it folds a conversion into the instruction.
//
//wavelift:builtin
func FMAMix16(a, b, c, mode uint32) uint32 { return F32ToF16(FMA32(a, b, c, mode), mode) }

// Dot2F16 is v_dot2_f32_f16: the dot product of two pairs of halves, plus c.
// In every mode it keeps f16 denormals, flushes f32 ones, and rounds once to
// nearest even.
//
//wavelift:builtin
func Dot2F16(a, b, c, mode uint32) uint32 {
	h, f := half(mode|DefaultMode), single(mode).flushing().rounded(nearestEven)
	a0, b0, a1, b1 := f.convert(h, a), f.convert(h, b), f.convert(h, a>>16), f.convert(h, b>>16)
	c = f.input(c)

	// Boldo and Melquiond's correctly rounded sum of three.
	products, lostFirst := twoSum(float64(f.widen(a0)*f.widen(b0)), float64(f.widen(a1)*f.widen(b1)))
	sum, lostSecond := twoSum(products, f.widen(c))
	r := f.roundSum(oddSum(sum, oddSum(lostFirst, lostSecond)), (a0^b0)&(a1^b1), c)
	return f.fixUp(r, a1, b1, f.fixUp(0, a0, b0, c))
}

func (f format) legacyFactors(a, b uint32) (uint32, uint32) {
	if f.isZero(f.input(a)) || f.isZero(f.input(b)) {
		a, b = 0, 0
	}
	return a, b
}

func (f format) add(a, b uint32) uint32 {
	const guard = 7
	a, b = f.input(a), f.input(b)
	large, small := a, b
	if f.abs(a) < f.abs(b) {
		large, small = b, a
	}
	sum, exponent := f.unpack(large)
	term, termExponent := f.unpack(small)
	term = jam32(term<<guard, uint32(min(exponent-termExponent, 31)))
	if f.negative(a ^ b) {
		term = -term
	}
	sum = sum<<guard + term
	negative := f.negative(large)
	if sum == 0 {
		negative = f.control.zeroSumIsNegative(f.negative(a), f.negative(b))
	}
	return f.fixUp(f.pack(negative, sum, exponent-guard), a, f.one(), b)
}

func (f format) mul(a, b uint32) uint32 {
	a, b = f.input(a), f.input(b)
	product, exponent := f.multiply(a, b)
	return f.fixUp(f.pack(f.negative(a^b), uint32(jam(product, 32)), exponent+32), a, b, 0)
}

// fma rounds (a×b + c) × 2^scale once.
func (f format) fma(a, b, c uint32, scale int32) uint32 {
	a, b, c = f.input(a), f.input(b), f.input(c)
	product, productExponent := f.multiply(a, b)
	addend, addendExponent := f.normalized(c)
	addendExponent -= 31

	sum, term, negative := product, uint64(addend)<<31, f.negative(a^b)
	if productExponent < addendExponent {
		sum, term, negative = term, sum, f.negative(c)
	}
	exponent := max(productExponent, addendExponent)
	term = jam(term, uint32(min(exponent-min(productExponent, addendExponent), 63)))
	if f.negative(a ^ b ^ c) {
		term = -term
	}
	sum += term
	if negative64(sum) {
		sum, negative = -sum, !negative
	}
	if sum == 0 {
		negative = f.control.zeroSumIsNegative(f.negative(a^b), f.negative(c))
	}
	sum, exponent = normalize(sum, exponent+scale)
	return f.fixUp(f.round(negative, uint32(jam(sum, 34)), exponent+63+f.bias), a, b, c)
}

// multiply gives |a×b| as product × 2^exponent, with the leading one of the
// product at bit 60 or 61, which leaves room for a carry and a sign.
func (f format) multiply(a, b uint32) (product uint64, exponent int32) {
	x, xExponent := f.normalized(a)
	y, yExponent := f.normalized(b)
	return uint64(x) * uint64(y), xExponent + yExponent
}

// normalized unpacks a value with its leading one at bit 30.
func (f format) normalized(a uint32) (significand uint32, exponent int32) {
	significand, exponent = f.unpack(a)
	zeros := int32(bits.LeadingZeros32(significand|1)) - 1
	if significand == 0 {
		exponent = zeroExponent
	}
	return significand << uint32(zeros), exponent - zeros
}

// jam32 is jam for a count below 32.
func jam32(a, count uint32) uint32 {
	kept := a >> count
	return kept | bit(kept<<count != a)
}

// roundSum rounds the sum of two terms that have the signs of first and second.
func (f format) roundSum(sum float64, first, second uint32) uint32 {
	s := math.Float64bits(sum)
	negative := negative64(s)
	if field64(s) == 0 {
		negative = f.control.zeroSumIsNegative(f.negative(first), f.negative(second))
	}
	return f.narrow(negative, s)
}

// fixUp overrides r, the result of a×b + c, where an operand is not finite.
func (f format) fixUp(r, a, b, c uint32) uint32 {
	if f.isInf(c) {
		r = c
	}
	if f.isInf(a) || f.isInf(b) {
		r = f.sign(a^b) | f.infinity()
		if r^c == f.signBit() {
			r = f.invalid()
		}
	}
	return f.nan(r, a, b, c)
}
