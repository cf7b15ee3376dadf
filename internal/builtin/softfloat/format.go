//wavelift:portable

package softfloat

import "math/bits"

// format is f16 or f32 under a mode.
type format struct {
	control  control
	fraction uint32 // the number of fraction bits
	bias     int32
	saturate bool // nothing finite overflows to infinity
}

func half(mode uint32) format {
	return format{control: controlAt(mode, 2), fraction: 10, bias: 15, saturate: mode&modeFP16Overflow != 0}
}

func single(mode uint32) format {
	return format{control: controlAt(mode, 0), fraction: 23, bias: 127}
}

// rounded is the format for an instruction that ignores the mode's rounding.
func (f format) rounded(r rounding) format {
	f.control.rounding = r
	return f
}

// flushing is the format for an instruction that flushes in every mode.
func (f format) flushing() format {
	f.control.keepInputs = false
	f.control.keepResults = false
	return f
}

func (f format) minNormal() uint32 { return 1 << f.fraction }
func (f format) one() uint32       { return uint32(f.bias) << f.fraction }
func (f format) infinity() uint32  { return uint32(2*f.bias+1) << f.fraction }
func (f format) signBit() uint32   { return uint32(2*f.bias+2) << f.fraction }
func (f format) quietBit() uint32  { return f.minNormal() >> 1 }

// invalid is the NaN that an invalid operation gives.
func (f format) invalid() uint32 { return f.signBit() | f.infinity() | f.quietBit() }

func (f format) sign(a uint32) uint32    { return a & f.signBit() }
func (f format) abs(a uint32) uint32     { return a & (f.signBit() - 1) }
func (f format) field(a uint32) int32    { return int32(f.abs(a) >> f.fraction) }
func (f format) negative(a uint32) bool  { return f.sign(a) != 0 }
func (f format) isZero(a uint32) bool    { return f.abs(a) == 0 }
func (f format) isInf(a uint32) bool     { return f.abs(a) == f.infinity() }
func (f format) isNaN(a uint32) bool     { return f.abs(a) > f.infinity() }
func (f format) isFinite(a uint32) bool  { return f.abs(a) < f.infinity() }
func (f format) belowZero(a uint32) bool { return a-f.signBit()-1 < f.infinity() }

func (f format) signed(negative bool, magnitude uint32) uint32 {
	if negative {
		magnitude |= f.signBit()
	}
	return magnitude
}

func (f format) flushUnless(keep bool, a uint32) uint32 {
	if !keep && f.abs(a) < f.minNormal() {
		a = f.sign(a)
	}
	return a
}

// input reads an operand from a register.
func (f format) input(a uint32) uint32 {
	if f.signBit() != 1<<31 {
		a &= 0xffff
	}
	return f.flushUnless(f.control.keepInputs, a)
}

// propagate gives the operand if that is a NaN, and otherwise the result.
func (f format) propagate(result, operand uint32) uint32 {
	if f.isNaN(operand) {
		result = operand
		if f.control.ieee {
			result |= f.quietBit()
		}
	}
	return result
}

// largest is the magnitude that an overflow gives.
func (f format) largest(negative bool) uint32 {
	return f.infinity() - bit(f.saturate || !f.control.rounding.overflows(negative))
}

// unpack gives the magnitude of a finite value as significand × 2^exponent.
func (f format) unpack(a uint32) (significand uint32, exponent int32) {
	field := max(f.field(a), 1)
	return f.abs(a) - uint32(field-1)<<f.fraction, field - f.bias - int32(f.fraction)
}

// pack rounds ±significand × 2^exponent.
func (f format) pack(negative bool, significand uint32, exponent int32) uint32 {
	zeros := int32(bits.LeadingZeros32(significand | 1))
	field := exponent + 31 - zeros + f.bias
	if significand == 0 {
		field = 0
	}
	significand <<= uint32(zeros)
	return f.round(negative, significand>>2|bit(significand&3 != 0), field)
}

// round encodes a value whose leading one, at bit 29 of the significand, has
// the given exponent field, in range or not.
//
// The hardware flushes what is tiny after rounding to full precision. One more
// binade below the normal ones, which is then discarded, does the same.
func (f format) round(negative bool, significand uint32, field int32) uint32 {
	lowest := int32(bit(f.control.keepResults))
	lost := min(29-f.fraction+uint32(max(lowest-field, 0)), 31)
	r := uint32(clamp(field, lowest, 2*f.bias+1))<<f.fraction + f.control.rounding.shift(negative, significand, lost)
	if !f.control.keepResults && r < 2*f.minNormal() {
		r = f.minNormal()
	}
	// The leading one has added 1 to the field.
	return f.signed(negative, min(r-f.minNormal(), f.largest(negative)))
}
