//wavelift:portable

package softfloat

// Floor16 is v_floor_f16.
//
//wavelift:builtin
func Floor16(a, mode uint32) uint32 { return half(mode).integral(a, downward) }

// Floor32 is v_floor_f32.
//
//wavelift:builtin
func Floor32(a, mode uint32) uint32 { return single(mode).integral(a, downward) }

// Floor64 is v_floor_f64.
//
//wavelift:builtin
func Floor64(a uint64, mode uint32) uint64 { return double(mode).integral(a, downward) }

// Ceil16 is v_ceil_f16.
//
//wavelift:builtin
func Ceil16(a, mode uint32) uint32 { return half(mode).integral(a, upward) }

// Ceil32 is v_ceil_f32.
//
//wavelift:builtin
func Ceil32(a, mode uint32) uint32 { return single(mode).integral(a, upward) }

// Ceil64 is v_ceil_f64.
//
//wavelift:builtin
func Ceil64(a uint64, mode uint32) uint64 { return double(mode).integral(a, upward) }

// Trunc16 is v_trunc_f16.
//
//wavelift:builtin
func Trunc16(a, mode uint32) uint32 { return half(mode).integral(a, towardZero) }

// Trunc32 is v_trunc_f32.
//
//wavelift:builtin
func Trunc32(a, mode uint32) uint32 { return single(mode).integral(a, towardZero) }

// Trunc64 is v_trunc_f64.
//
//wavelift:builtin
func Trunc64(a uint64, mode uint32) uint64 { return double(mode).integral(a, towardZero) }

// RoundEven16 is v_rndne_f16.
//
//wavelift:builtin
func RoundEven16(a, mode uint32) uint32 { return half(mode).integral(a, nearestEven) }

// RoundEven32 is v_rndne_f32.
//
//wavelift:builtin
func RoundEven32(a, mode uint32) uint32 { return single(mode).integral(a, nearestEven) }

// RoundEven64 is v_rndne_f64.
//
//wavelift:builtin
func RoundEven64(a uint64, mode uint32) uint64 { return double(mode).integral(a, nearestEven) }

// Fract16 is v_fract_f16.
//
//wavelift:builtin
func Fract16(a, mode uint32) uint32 { return half(mode).fract(a) }

// Fract32 is v_fract_f32.
//
//wavelift:builtin
func Fract32(a, mode uint32) uint32 { return single(mode).fract(a) }

// Fract64 is v_fract_f64.
//
//wavelift:builtin
func Fract64(a uint64, mode uint32) uint64 { return double(mode).fract(a) }

func (f format) integral(a uint32, r rounding) uint32 {
	a = f.input(a)
	negative, magnitude := f.negative(a), f.abs(a)
	// Rounding the encoding itself lets a carry run into the exponent.
	lost := uint32(clamp(f.bias+int32(f.fraction)-f.field(a), 0, int32(f.fraction)))
	result := r.shift(negative, magnitude, lost) << lost
	if magnitude < f.one() {
		result = f.one() * bit(r.reachesOne(negative, magnitude != 0, magnitude > f.one()-f.minNormal()))
	}
	return f.propagate(f.sign(a)|result, a)
}

func (d double) integral(a uint64, r rounding) uint64 {
	a = d.input(a)
	negative, magnitude := negative64(a), abs64(a)
	lost := uint32(clamp(bias64+fraction64-field64(a), 0, fraction64))
	result := r.shift64(negative, magnitude, lost) << lost
	if magnitude < one64 {
		result = one64 * uint64(bit(r.reachesOne(negative, magnitude != 0, magnitude > one64-minNormal64)))
	}
	return d.propagate(a&signBit64|result, a)
}

// reachesOne reports whether a magnitude below one rounds to one.
func (r rounding) reachesOne(negative, aboveZero, aboveHalf bool) bool {
	return r == nearestEven && aboveHalf || r.away(negative) && aboveZero
}

// fract is a - floor(a), but never 1 and never -0.
func (f format) fract(a uint32) uint32 {
	r := f.add(a, f.integral(a, downward)^f.signBit())
	if !f.isNaN(r) {
		r = min(f.abs(r), f.one()-1)
	}
	return r
}

func (d double) fract(a uint64) uint64 {
	r := Add64(a, d.integral(a, downward)^signBit64, uint32(d))
	if !isNaN64(r) {
		r = min(abs64(r), one64-1)
	}
	return r
}
