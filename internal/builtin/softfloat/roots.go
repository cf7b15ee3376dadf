//wavelift:portable

package softfloat

import "math"

// Rcp16 is v_rcp_f16.
//
//wavelift:builtin
func Rcp16(a, mode uint32) uint32 { return half(mode).rcp(a) }

// Rcp32 is v_rcp_f32.
//
//wavelift:builtin
func Rcp32(a, mode uint32) uint32 { return single(mode).flushing().rcp(a) }

// Rsq16 is v_rsq_f16.
//
//wavelift:builtin
func Rsq16(a, mode uint32) uint32 { return half(mode).rsq(a) }

// Rsq32 is v_rsq_f32.
//
//wavelift:builtin
func Rsq32(a, mode uint32) uint32 { return single(mode).flushing().rsq(a) }

// Sqrt16 is v_sqrt_f16.
//
//wavelift:builtin
func Sqrt16(a, mode uint32) uint32 { return half(mode).sqrt(a) }

// Sqrt32 is v_sqrt_f32.
//
//wavelift:builtin
func Sqrt32(a, mode uint32) uint32 { return single(mode).flushing().sqrt(a) }

// Rcp64 is v_rcp_f64.
//
//wavelift:builtin
func Rcp64(a uint64, mode uint32) uint64 {
	d := double(mode)
	a = d.input(a)
	x, exponent := split(a)
	y := math.Float64bits(reciprocal(x))
	// Just below 2 the iteration stops at 1/2, from where a division's own
	// refinement cannot reach the right last bit either.
	y = max(y, one64-minNormal64+1)
	r := d.join(negative64(a), math.Float64frombits(y), -exponent)
	if isZero64(a) || isInf64(a) {
		r = a ^ infinity64
	}
	return d.propagate(r, a)
}

// Rsq64 is v_rsq_f64.
//
//wavelift:builtin
func Rsq64(a uint64, mode uint32) uint64 {
	d := double(mode)
	a = d.input(a)
	x, exponent := splitEven(a)
	r := math.Float64bits(float64(inverseRoot(x) * powerOfTwo(-exponent)))
	return d.fixUpRoot(r, a, a^infinity64)
}

// Sqrt64 is v_sqrt_f64.
//
//wavelift:builtin
func Sqrt64(a uint64, mode uint32) uint64 {
	d := double(mode)
	a = d.input(a)
	x, exponent := splitEven(a)
	return d.fixUpRoot(math.Float64bits(float64(root(x)*powerOfTwo(exponent))), a, a)
}

func (f format) rcp(a uint32) uint32 {
	a = f.input(a)
	r := f.nearest(reciprocal(f.widenPositive(a)))
	if f.isZero(a) || f.isInf(a) {
		r = f.abs(f.invertExtreme(a))
	}
	return f.propagate(f.sign(a)|r, a)
}

func (f format) rsq(a uint32) uint32 {
	a = f.input(a)
	return f.fixUpRoot(f.nearest(inverseRoot(f.widenPositive(a))), a, f.invertExtreme(a))
}

func (f format) sqrt(a uint32) uint32 {
	a = f.input(a)
	return f.fixUpRoot(f.nearest(root(f.widenPositive(a))), a, a)
}

// widenPositive gives |a|, or 1 for zero, which would overflow the iterations.
func (f format) widenPositive(a uint32) float64 {
	if f.isZero(a) {
		a = f.one()
	}
	return f.widen(f.abs(a))
}

// pole is the magnitude of a function at its pole.
func (f format) pole() uint32 { return f.infinity() - bit(f.saturate) }

// invertExtreme is the reciprocal of a zero or an infinity.
func (f format) invertExtreme(a uint32) uint32 { return f.sign(a) | f.pole()*bit(f.isZero(a)) }

// fixUpRoot overrides r where a is not a positive number: with extreme at
// ±0 and +infinity, and with a NaN elsewhere.
func (f format) fixUpRoot(r, a, extreme uint32) uint32 {
	if f.isZero(a) || f.isInf(a) {
		r = extreme
	}
	if f.belowZero(a) {
		r = f.invalid()
	}
	return f.propagate(r, a)
}

func (d double) fixUpRoot(r, a, extreme uint64) uint64 {
	if isZero64(a) || isInf64(a) {
		r = extreme
	}
	if belowZero64(a) {
		r = invalid64
	}
	return d.propagate(r, a)
}

// split gives |a| as x × 2^exponent, with x in [1, 2).
func split(a uint64) (x float64, exponent int32) {
	significand, exponent := normalized64(max(abs64(a), 1))
	return math.Float64frombits(one64 | significand<<1>>(64-fraction64)), exponent + 63
}

// splitEven gives |a| as x × 4^exponent, with x in [1, 4).
func splitEven(a uint64) (x float64, exponent int32) {
	x, exponent = split(a)
	return float64(x * powerOfTwo(exponent&1)), exponent >> 1
}

// join rounds ±x × 2^exponent to nearest even.
func (d double) join(negative bool, x float64, exponent int32) uint64 {
	c := d.control()
	c.rounding = nearestEven
	b := math.Float64bits(x)
	return c.round64(negative, b<<11|1<<63, field64(b)-bias64-63+exponent)
}

// The iterations below are Newton's, and each step doubles the good bits. They
// start from the negated exponent and fraction, read as a logarithm, which is
// good to about one part in twenty.

func reciprocal(x float64) float64 {
	y := math.Float64frombits(0x7fde6238<<32 - math.Float64bits(x))
	return refineReciprocal(x, refineReciprocal(x, refineReciprocal(x, refineReciprocal(x, y))))
}

func refineReciprocal(x, y float64) float64 { return y + float64(y*(1-float64(x*y))) }

// roughInverseRoot is good to 34 bits.
func roughInverseRoot(x float64) float64 {
	y := math.Float64frombits(0x5fe6eb50<<32 - math.Float64bits(x)>>1)
	return refineInverseRoot(x, refineInverseRoot(x, refineInverseRoot(x, y)))
}

func refineInverseRoot(x, y float64) float64 {
	return y + float64(float64(0.5*y)*(1-float64(float64(x*y)*y)))
}

func inverseRoot(x float64) float64 { return refineInverseRoot(x, roughInverseRoot(x)) }

func root(x float64) float64 {
	y := roughInverseRoot(x)
	s := float64(x * y)
	return s + float64(float64(0.5*y)*(x-float64(s*s)))
}
