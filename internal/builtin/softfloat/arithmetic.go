//wavelift:portable

package softfloat

import "math"

// Add16 is v_add_f16.
//
//wavelift:routine
func Add16(a, b, mode uint32) uint32 { return half(mode).add(a, b) }

// Add32 is v_add_f32.
//
//wavelift:routine
func Add32(a, b, mode uint32) uint32 { return single(mode).add(a, b) }

// Mul16 is v_mul_f16.
//
//wavelift:routine
func Mul16(a, b, mode uint32) uint32 { return half(mode).mul(a, b) }

// Mul32 is v_mul_f32.
//
//wavelift:routine
func Mul32(a, b, mode uint32) uint32 { return single(mode).mul(a, b) }

// FMA16 is v_fma_f16.
//
//wavelift:routine
func FMA16(a, b, c, mode uint32) uint32 { return half(mode).fma(a, b, c, 0) }

// FMA32 is v_fma_f32.
//
//wavelift:routine
func FMA32(a, b, c, mode uint32) uint32 { return single(mode).fma(a, b, c, 0) }

// MulLegacy32 is v_mul_legacy_f32: zero times anything is +0.
//
//wavelift:routine
func MulLegacy32(a, b, mode uint32) uint32 {
	f := single(mode)
	a, b = f.legacyFactors(a, b)
	return f.mul(a, b)
}

// FMALegacy32 is v_fma_legacy_f32, whose product is that of MulLegacy32.
//
//wavelift:routine
func FMALegacy32(a, b, c, mode uint32) uint32 {
	f := single(mode)
	a, b = f.legacyFactors(a, b)
	return f.fma(a, b, c, 0)
}

// Mullit32 is v_mullit_f32, the multiply of Direct3D's LIT.
//
//wavelift:routine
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
//wavelift:routine
func FMAMix16(a, b, c, mode uint32) uint32 { return F32ToF16(FMA32(a, b, c, mode), mode) }

// Dot2F16 is v_dot2_f32_f16: the dot product of two pairs of halves, plus c.
// In every mode it keeps f16 denormals, flushes f32 ones, and rounds once to
// nearest even.
//
//wavelift:routine
func Dot2F16(a, b, c, mode uint32) uint32 {
	h, f := half(mode|DefaultMode), single(mode).flushing().rounded(nearestEven)
	a0, b0, a1, b1 := f.convert(h, a), f.convert(h, b), f.convert(h, a>>16), f.convert(h, b>>16)
	c = f.input(c)

	// Boldo and Melquiond's correctly rounded sum of three.
	products, lostFirst := twoSum(float64(f.widen(a0)*f.widen(b0)), float64(f.widen(a1)*f.widen(b1)))
	sum, lostSecond := twoSum(products, f.widen(c))
	r := f.roundSum(oddSum(sum, oddSum(lostFirst, lostSecond)), (a0^b0)&(a1^b1), c)
	return f.settle(r, a1, b1, f.settle(0, a0, b0, c))
}

func (f format) legacyFactors(a, b uint32) (uint32, uint32) {
	if f.isZero(f.input(a)) || f.isZero(f.input(b)) {
		a, b = 0, 0
	}
	return a, b
}

func (f format) add(a, b uint32) uint32 {
	a, b = f.input(a), f.input(b)
	x, y := f.widen(a), f.widen(b)
	sum := x + y // float64 is wide enough that rounding to nearest twice is harmless
	if f.control.rounding != nearestEven {
		sum = oddSum(x, y)
	}
	return f.settle(f.roundSum(sum, a, b), a, f.one(), b)
}

func (f format) mul(a, b uint32) uint32 {
	a, b = f.input(a), f.input(b)
	product := float64(f.widen(f.abs(a)) * f.widen(f.abs(b)))
	return f.settle(f.narrow(f.negative(a^b), math.Float64bits(product)), a, b, 0)
}

// fma rounds (a×b + c) × 2^scale once.
func (f format) fma(a, b, c uint32, scale int32) uint32 {
	a, b, c = f.input(a), f.input(b), f.input(c)
	sum := oddSum(float64(f.widen(a)*f.widen(b)), f.widen(c))
	if scale != 0 {
		sum = float64(sum * powerOfTwo(scale))
	}
	return f.settle(f.roundSum(sum, a^b, c), a, b, c)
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

// settle overrides r, the result of a×b + c, where an operand is not finite.
func (f format) settle(r, a, b, c uint32) uint32 {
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
