//wavelift:portable

package softfloat

import "math/bits"

// double is f64 under a mode. Its methods mean what those of format do; the
// two are apart so that f16 and f32 need no 64-bit integers.
type double uint32

const (
	fraction64  = 52
	bias64      = 1023
	minNormal64 = 1 << fraction64
	one64       = bias64 << fraction64
	infinity64  = (2*bias64 + 1) << fraction64
	signBit64   = 1 << 63
	quietBit64  = minNormal64 >> 1
	invalid64   = signBit64 | infinity64 | quietBit64
)

func (d double) control() control { return controlAt(uint32(d), 2) }

func abs64(a uint64) uint64     { return a &^ signBit64 }
func field64(a uint64) int32    { return int32(uint32(a>>32) >> 20 & 0x7ff) }
func negative64(a uint64) bool  { return int64(a) < 0 }
func isZero64(a uint64) bool    { return abs64(a) == 0 }
func isInf64(a uint64) bool     { return abs64(a) == infinity64 }
func isNaN64(a uint64) bool     { return abs64(a) > infinity64 }
func isFinite64(a uint64) bool  { return abs64(a) < infinity64 }
func belowZero64(a uint64) bool { return a-signBit64-1 < infinity64 }

func signed64(negative bool, magnitude uint64) uint64 {
	return magnitude | uint64(bit(negative))<<63
}

func flushUnless64(keep bool, a uint64) uint64 {
	if !keep && field64(a) == 0 {
		a &= signBit64
	}
	return a
}

func (d double) input(a uint64) uint64 { return flushUnless64(d.control().keepInputs, a) }

func (d double) propagate(result, operand uint64) uint64 {
	if isNaN64(operand) {
		result = operand | uint64(bit(d.control().ieee))*quietBit64
	}
	return result
}

func (c control) largest64(negative bool) uint64 {
	return infinity64 - uint64(bit(!c.rounding.overflows(negative)))
}

func unpack64(a uint64) (significand uint64, exponent int32) {
	field := max(field64(a), 1)
	return abs64(a) - uint64(field-1)<<fraction64, field - bias64 - fraction64
}

// zeroExponent puts zero below every product and sum of other values.
const zeroExponent = -1 << 14

// normalize moves the leading one of a significand to bit 63.
func normalize(significand uint64, exponent int32) (uint64, int32) {
	zeros := int32(bits.LeadingZeros64(significand | 1))
	if significand == 0 {
		exponent = zeroExponent
	}
	return significand << uint32(zeros), exponent - zeros
}

// normalized64 unpacks a value with its leading one at bit 63.
func normalized64(a uint64) (uint64, int32) {
	significand, exponent := unpack64(a)
	return normalize(significand, exponent)
}

// jam shifts right, by less than 64, and sets bit 0 if a set bit was lost.
func jam(a uint64, count uint32) uint64 {
	kept := a >> count
	return kept | uint64(bit(kept<<count != a))
}

func (c control) pack64(negative bool, significand uint64, exponent int32) uint64 {
	significand, exponent = normalize(significand, exponent)
	return c.round64(negative, significand, exponent)
}

// round64 is pack64 for a significand that is already normalized.
func (c control) round64(negative bool, significand uint64, exponent int32) uint64 {
	field := exponent + 63 + bias64
	lowest := int32(bit(c.keepResults))
	lost := min(61-fraction64+uint32(max(lowest-field, 0)), 63)
	r := uint64(clamp(field, lowest, 2*bias64+1))<<fraction64 + c.rounding.shift64(negative, jam(significand, 2), lost)
	if !c.keepResults && r < 2*minNormal64 {
		r = minNormal64
	}
	return signed64(negative, min(r-minNormal64, c.largest64(negative)))
}
