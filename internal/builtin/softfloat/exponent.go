//wavelift:portable

package softfloat

import "math/bits"

// FrexpMant16 is v_frexp_mant_f16.
//
//wavelift:builtin
func FrexpMant16(a, mode uint32) uint32 { return half(mode).mantissa(a) }

// FrexpMant32 is v_frexp_mant_f32.
//
//wavelift:builtin
func FrexpMant32(a, mode uint32) uint32 { return single(mode).mantissa(a) }

// FrexpMant64 is v_frexp_mant_f64.
//
//wavelift:builtin
func FrexpMant64(a uint64, mode uint32) uint64 { return double(mode).mantissa(a) }

// FrexpExp16 is v_frexp_exp_i16_f16, sign-extended.
//
//wavelift:builtin
func FrexpExp16(a, mode uint32) uint32 { return uint32(half(mode).exponent(a)) }

// FrexpExp32 is v_frexp_exp_i32_f32.
//
//wavelift:builtin
func FrexpExp32(a, mode uint32) uint32 { return uint32(single(mode).exponent(a)) }

// FrexpExp64 is v_frexp_exp_i32_f64.
//
//wavelift:builtin
func FrexpExp64(a uint64, mode uint32) uint32 { return uint32(double(mode).exponent(a)) }

// Ldexp16 is v_ldexp_f16, given its exponent sign-extended to 32 bits.
//
//wavelift:builtin
func Ldexp16(a, exponent, mode uint32) uint32 { return half(mode).ldexp(a, int32(exponent)) }

// Ldexp32 is v_ldexp_f32.
//
//wavelift:builtin
func Ldexp32(a, exponent, mode uint32) uint32 { return single(mode).ldexp(a, int32(exponent)) }

// Ldexp64 is v_ldexp_f64.
//
//wavelift:builtin
func Ldexp64(a uint64, exponent, mode uint32) uint64 { return double(mode).ldexp(a, int32(exponent)) }

// OutputModifier16 applies an OMOD field to an f16 result.
//
//wavelift:builtin
func OutputModifier16(a, omod, mode uint32) uint32 { return half(mode).modify(a&0xffff, omod) }

// OutputModifier32 applies an OMOD field to an f32 result.
//
//wavelift:builtin
func OutputModifier32(a, omod, mode uint32) uint32 { return single(mode).modify(a, omod) }

// OutputModifier64 applies an OMOD field to an f64 result.
//
//wavelift:builtin
func OutputModifier64(a uint64, omod, mode uint32) uint64 {
	c := double(mode).control()
	if !c.modifies(omod) {
		return a
	}
	r := signed64(negative64(a), min(abs64(a)+uint64(int64(modifierExponent(omod)))<<fraction64, c.largest64(negative64(a))))
	r = flushUnless64(false, r)
	if field64(a) == 0 {
		r = 0
	}
	if !isFinite64(a) {
		r = a
	}
	return r
}

// modifies reports whether an OMOD field has any effect in this mode.
func (c control) modifies(omod uint32) bool { return omod != 0 && !c.ieee && !c.keepResults }

// modifierExponent decodes mul:2, mul:4 and div:2.
func modifierExponent(omod uint32) int32 {
	if omod == 3 {
		return -1
	}
	return int32(omod)
}

func (f format) modify(a, omod uint32) uint32 {
	if !f.control.modifies(omod) {
		return a
	}
	return f.step(a, modifierExponent(omod))
}

// step adds -1, 1 or 2 to the exponent. A zero or denormal operand gives +0; a
// result that underflows gives a zero with the operand's sign.
func (f format) step(a uint32, exponent int32) uint32 {
	r := f.sign(a) | min(f.abs(a)+uint32(exponent)<<f.fraction, f.largest(f.negative(a)))
	r = f.flushUnless(false, r)
	if f.field(a) == 0 {
		r = 0
	}
	if !f.isFinite(a) {
		r = a
	}
	return r
}

// exponentLimit is beyond the distance between any two exponents.
const exponentLimit = 1 << 12

func (f format) ldexp(a uint32, n int32) uint32 {
	a = f.input(a)
	significand, exponent := f.unpack(a)
	r := f.pack(f.negative(a), significand, exponent+clamp(n, -exponentLimit, exponentLimit))
	if f.isInf(a) {
		r = a
	}
	return f.propagate(r, a)
}

func (d double) ldexp(a uint64, n int32) uint64 {
	a = d.input(a)
	significand, exponent := unpack64(a)
	r := d.control().pack64(negative64(a), significand, exponent+clamp(n, -exponentLimit, exponentLimit))
	if isInf64(a) {
		r = a
	}
	return d.propagate(r, a)
}

func (f format) mantissa(a uint32) uint32 {
	a = f.input(a)
	r := a
	if f.isFinite(a) && !f.isZero(a) {
		significand, _ := f.unpack(a)
		fraction := significand << uint32(bits.LeadingZeros32(significand)) << 1 >> (32 - f.fraction)
		r = f.sign(a) | (f.one() - f.minNormal()) | fraction
	}
	return f.propagate(r, a)
}

func (d double) mantissa(a uint64) uint64 {
	a = d.input(a)
	r := a
	if isFinite64(a) && !isZero64(a) {
		significand, _ := normalized64(a)
		r = a&signBit64 | (one64 - minNormal64) | significand<<1>>(64-fraction64)
	}
	return d.propagate(r, a)
}

func (f format) exponent(a uint32) int32 {
	a = f.input(a)
	significand, exponent := f.unpack(a)
	exponent += int32(bits.Len32(significand))
	if !f.isFinite(a) || f.isZero(a) {
		exponent = 0
	}
	return exponent
}

func (d double) exponent(a uint64) int32 {
	a = d.input(a)
	significand, exponent := unpack64(a)
	exponent += int32(bits.Len64(significand))
	if !isFinite64(a) || isZero64(a) {
		exponent = 0
	}
	return exponent
}
