//wavelift:portable

package softfloat

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
)

// F16ToF32 is v_cvt_f32_f16.
//
//wavelift:builtin
func F16ToF32(a, mode uint32) uint32 { return single(mode).convert(half(mode), a) }

// F32ToF16 is v_cvt_f16_f32.
//
//wavelift:builtin
func F32ToF16(a, mode uint32) uint32 { return half(mode).convert(single(mode), a) }

// F32ToF16RTZ is one half of v_cvt_pkrtz_f16_f32.
//
//wavelift:builtin
func F32ToF16RTZ(a, mode uint32) uint32 {
	return half(mode).rounded(towardZero).convert(single(mode), a)
}

// TruncateToHalf rounds an f32 toward zero to a value that an f16 holds, with
// denormals. A NaN gives any NaN. It is for devices, where it takes seven instructions.
//
//wavelift:builtin
func TruncateToHalf(a uint32) uint32 {
	const (
		sign, kept, greatest = 1 << 31, 0x7fff_e000, 0x477f_e000
		unit                 = 0x1p-24       // the least f16
		belowHalf            = 0.5 - 0x1p-12 // less this, the nearest whole number is the floor
		rounder              = 3 << 22       // a sum with this has no fraction
	)
	// The product adds nothing, unless a is infinite or a NaN.
	offset := builtin.MulAdd(math.Float32frombits(a), 0x1p-126, -belowHalf)
	units := builtin.MulAdd(math.Float32frombits(min(a&kept, greatest)), 1/unit, offset) + rounder
	return a&sign | math.Float32bits(builtin.MulAdd(units, unit, -rounder*unit))
}

// I32ToF32 is v_cvt_f32_i32.
//
//wavelift:builtin
func I32ToF32(a, mode uint32) uint32 { return single(mode).fromSigned(int32(a)) }

// U32ToF32 is v_cvt_f32_u32.
//
//wavelift:builtin
func U32ToF32(a, mode uint32) uint32 { return single(mode).pack(false, a, 0) }

// I32ToF16 is v_cvt_f16_i16 or v_cvt_f16_u16, given the operand extended to 32 bits.
//
//wavelift:builtin
func I32ToF16(a, mode uint32) uint32 { return half(mode).fromSigned(int32(a)) }

// F32ToI32Floor is v_cvt_flr_i32_f32.
//
//wavelift:builtin
func F32ToI32Floor(a, mode uint32) uint32 { return single(mode).toSigned(a, downward) }

// F32ToI32Nearest is v_cvt_rpi_i32_f32.
//
//wavelift:builtin
func F32ToI32Nearest(a, mode uint32) uint32 { return single(mode).toSigned(a, nearestUp) }

// F32ToSnorm16 is one half of v_cvt_pknorm_i16_f32.
//
//wavelift:builtin
func F32ToSnorm16(a, mode uint32) uint32 { return uint32(single(mode).toNormalized(a, 32767)) & 0xffff }

// F32ToUnorm16 is one half of v_cvt_pknorm_u16_f32.
//
//wavelift:builtin
func F32ToUnorm16(a, mode uint32) uint32 { return uint32(max(single(mode).toNormalized(a, 65535), 0)) }

// F32ToU8 is the byte that v_cvt_pk_u8_f32 inserts.
//
//wavelift:builtin
func F32ToU8(a, mode uint32) uint32 {
	f := single(mode)
	r := uint32(clamp(int32(f.toSigned(a, f.control.rounding)), 0, 255))
	if f.isNaN(a) {
		r = 0
	}
	return r
}

// F32ToF64 is v_cvt_f64_f32.
//
//wavelift:builtin
func F32ToF64(a, mode uint32) uint64 {
	f := single(mode)
	a = f.input(a)
	r := math.Float64bits(f.widen(a))
	if !f.isFinite(a) {
		r |= infinity64
	}
	return double(mode).propagate(r, r)
}

// F64ToF32 is v_cvt_f32_f64.
//
//wavelift:builtin
func F64ToF32(a uint64, mode uint32) uint32 {
	f := single(mode)
	a = double(mode).input(a)
	r := f.narrow(negative64(a), a)
	if !isFinite64(a) {
		r = f.signed(negative64(a), f.infinity()|f.abs(uint32(a>>(fraction64-f.fraction))))
	}
	if isNaN64(a) {
		r |= f.quietBit()
	}
	return r
}

// convert takes a value from the other format. A NaN keeps the top of its
// payload; narrowing quiets it in every mode, as nothing else may be left.
func (f format) convert(from format, a uint32) uint32 {
	a = from.input(a)
	significand, exponent := from.unpack(a)
	r := f.pack(from.negative(a), significand, exponent)
	if !from.isFinite(a) {
		payload := a << (32 - from.fraction) >> (32 - f.fraction)
		r = f.signed(from.negative(a), f.infinity()|payload)
	}
	if from.isNaN(a) && (f.control.ieee || f.fraction < from.fraction) {
		r |= f.quietBit()
	}
	return r
}

func (f format) fromSigned(n int32) uint32 { return f.pack(n < 0, uint32(max(n, -n)), 0) }

// toSigned rounds an f32 to an int32. It saturates, and so does a NaN, by its sign.
func (f format) toSigned(a uint32, r rounding) uint32 {
	a = f.input(a)
	significand, exponent := f.unpack(a)
	n := r.shift(f.negative(a), significand, uint32(clamp(-exponent, 0, 31))) << uint32(clamp(exponent, 0, 8))
	if f.negative(a) {
		return -min(n, 1<<31)
	}
	return min(n, 1<<31-1)
}

// toNormalized maps [-1, 1] to the nearest of [-scale, scale], and NaN to 0.
func (f format) toNormalized(a uint32, scale float64) int32 {
	// A denormal gives 0 in every mode.
	n := nearestInteger(float64(f.flushing().widen(f.sign(a)|min(f.abs(a), f.one())) * scale))
	if f.isNaN(a) {
		n = 0
	}
	return n
}
