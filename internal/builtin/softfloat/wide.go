//wavelift:portable

package softfloat

import "math"

// widen gives an operand's exact value. Infinities and NaNs come out as large
// finite numbers, so that the host never meets one.
func (f format) widen(a uint32) float64 {
	rebias := uint64(bias64-f.bias) << fraction64
	x := math.Float64frombits(uint64(f.abs(a))<<(fraction64-f.fraction) + rebias)
	if f.abs(a) < f.minNormal() {
		// x has a leading one that the operand lacks.
		if f.control.keepInputs {
			x -= math.Float64frombits(rebias)
			x += x
		} else {
			x = 0
		}
	}
	return math.Float64frombits(signed64(f.negative(a), math.Float64bits(x)))
}

// narrow rounds the magnitude of a finite f64 and gives it a sign.
func (f format) narrow(negative bool, x uint64) uint32 {
	const lost = fraction64 - 29
	field := field64(x)
	significand := uint32(min(field, 1))<<29 | uint32(x>>lost)&(1<<29-1) | bit(uint32(x)&(1<<lost-1) != 0)
	return f.round(negative, significand, field-bias64+f.bias)
}

// nearest rounds x to nearest even, whatever the mode.
func (f format) nearest(x float64) uint32 {
	b := math.Float64bits(x)
	return f.rounded(nearestEven).narrow(negative64(b), b)
}

// twoSum gives a rounded sum and what the rounding lost (Knuth).
func twoSum(x, y float64) (sum, lost float64) {
	sum = x + y
	fromY := sum - x
	return sum, (x - (sum - fromY)) + (y - fromY)
}

// oddSum adds, and rounds an inexact sum to its odd neighbour. Rounding that
// to a narrower format is the same as rounding the exact sum.
func oddSum(x, y float64) float64 {
	sum, lost := twoSum(x, y)
	s, l := math.Float64bits(sum), math.Float64bits(lost)
	if !isZero64(l) {
		s = (s - (s^l)>>63) | 1
	}
	return math.Float64frombits(s)
}

// nearestInteger rounds x, which is below 2^31 in magnitude, with ties to even.
func nearestInteger(x float64) int32 {
	return int32(uint32(math.Float64bits(x + 0x1.8p52)))
}

// powerOfTwo is 2^n, for an n in the normal range.
func powerOfTwo(n int32) float64 {
	return math.Float64frombits(uint64(n+bias64) << fraction64)
}
