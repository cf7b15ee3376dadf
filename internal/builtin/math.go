package builtin

import "math"

// Floor returns the greatest whole number that is not above x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// RoundEven returns the nearest whole number, and of two the even one.
func RoundEven(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// Abs clears the sign, which a device does for free.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Min returns the lesser. A device may return either of two zeros, and either of a NaN and a number.
func Min(x, y float32) float32 { return min(x, y) }

// Max returns the greater, as loosely as Min.
func Max(x, y float32) float32 { return max(x, y) }

// Folded reports whether the compiler for a device has made x a constant. It
// lets code take a short cut that would not be worth a test at run time.
func Folded(x uint32) bool { return false }

// MulAdd returns x*y + z. A device may round once or twice, so it is only for
// code whose result or bound holds either way.
func MulAdd(x, y, z float32) float32 {
	product, addend := float64(float64(x)*float64(y)), float64(z)
	sum := product + addend
	// Rounding the sum to odd makes the second rounding, to float32, harmless.
	fromAddend := sum - product
	lost := product - (sum - fromAddend) + (addend - fromAddend)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}
