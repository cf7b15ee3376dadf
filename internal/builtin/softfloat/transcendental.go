//wavelift:portable

package softfloat

import "math"

// Exp216 is v_exp_f16.
//
//wavelift:builtin
func Exp216(a, mode uint32) uint32 { return half(mode).exp2(a) }

// Exp232 is v_exp_f32.
//
//wavelift:builtin
func Exp232(a, mode uint32) uint32 { return single(mode).flushing().exp2(a) }

// Log216 is v_log_f16.
//
//wavelift:builtin
func Log216(a, mode uint32) uint32 { return half(mode).log2(a) }

// Log232 is v_log_f32.
//
//wavelift:builtin
func Log232(a, mode uint32) uint32 { return single(mode).flushing().log2(a) }

// Sin16 is v_sin_f16.
//
//wavelift:builtin
func Sin16(a, mode uint32) uint32 { return half(mode).sine(a, false) }

// Sin32 is v_sin_f32.
//
//wavelift:builtin
func Sin32(a, mode uint32) uint32 { return single(mode).sine(a, false) }

// Cos16 is v_cos_f16.
//
//wavelift:builtin
func Cos16(a, mode uint32) uint32 { return half(mode).sine(a, true) }

// Cos32 is v_cos_f32.
//
//wavelift:builtin
func Cos32(a, mode uint32) uint32 { return single(mode).sine(a, true) }

// Written out, because the subset takes no constants from math.
const (
	pi    = 3.14159265358979323846264338327950288
	ln2   = 0.693147180559945309417232121458176568
	sqrt2 = 0x6a09e667f3bcd // the fraction bits of the square root of 2
)

// horner is c0 + c1·x + c2·x² + rest·x³.
func horner(x, c0, c1, c2, rest float64) float64 {
	return c0 + float64(x*(c1+float64(x*(c2+float64(x*rest)))))
}

// bounded gives a's value, limited in magnitude to 2^exponent.
func (f format) bounded(a, exponent uint32) float64 {
	return f.widen(f.sign(a) | min(f.abs(a), f.one()+exponent<<f.fraction))
}

func (f format) exp2(a uint32) uint32 {
	a = f.input(a)
	x := f.bounded(a, 8)
	whole := nearestInteger(x)
	t := float64((x - float64(whole)) * ln2)
	series := horner(t, 1.0/720, 1.0/5040, 1.0/40320, 1.0/362880)
	series = horner(t, 1, 1, 1.0/2, horner(t, 1.0/6, 1.0/24, 1.0/120, series))
	r := f.nearest(float64(series * powerOfTwo(whole)))
	if a == f.infinity() {
		r = a
	}
	return f.propagate(r, a)
}

func (f format) log2(a uint32) uint32 {
	a = f.input(a)
	// With x in [√½, √2), ln x = 2 atanh s for a small s.
	b := math.Float64bits(f.widenPositive(a))
	whole := field64(b+(minNormal64-sqrt2)) - bias64
	x := math.Float64frombits(b - uint64(int64(whole))<<fraction64)
	s := float64((x - 1) * reciprocal(x+1))
	square := float64(s * s)
	series := horner(square, 1, 1.0/3, 1.0/5, horner(square, 1.0/7, 1.0/9, 1.0/11, 1.0/13))
	r := f.nearest(float64(whole) + float64(float64(s*series)*(2/ln2)))

	extreme := a
	if f.isZero(a) {
		extreme = f.signBit() | f.pole()
	}
	return f.fixUpRoot(r, a, extreme)
}

// sine is the sine or cosine of a turns.
func (f format) sine(a uint32, cosine bool) uint32 {
	a = f.input(a)
	// From 2^fraction on, every value is a whole number of turns.
	halfTurns := float64(2 * f.bounded(a, f.fraction))
	if cosine {
		halfTurns += 0.5
	}
	whole := nearestInteger(halfTurns)
	t := float64((halfTurns - float64(whole)) * pi)
	square := float64(t * t)
	series := 1.0/6227020800 - float64(square*(1.0/1307674368000))
	series = horner(square, 1, -1.0/6, 1.0/120, horner(square, -1.0/5040, 1.0/362880, -1.0/39916800, series))
	r := f.nearest(float64(t*series)) ^ f.signed(whole&1 != 0, 0)
	if isZero64(math.Float64bits(t)) {
		r = f.signed(a == f.signBit(), 0)
	}
	if f.isInf(a) {
		r = f.invalid()
	}
	return f.propagate(r, a)
}
