//wavelift:portable

package texture

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
)

// Floats travel as their bits, and are tested as integers: a device may flush
// denormals, and its compiler may assume that there are no NaNs.
const (
	signBit       = 0x80000000
	floatOne      = 0x3f800000
	floatInfinity = 0x7f800000
)

func asFloat(bits uint32) float32 { return math.Float32frombits(bits) }
func asBits(x float32) uint32     { return math.Float32bits(x) }
func isNaN(bits uint32) bool      { return bits&^signBit > floatInfinity }

// powerOfTwo is the bits of 2 to the n.
func powerOfTwo(n int32) uint32 { return uint32(127+n) << 23 }

// ones is a mask of 1 to 32 bits.
func ones(width uint32) uint32 { return 0xffffffff >> ((32 - width) & 31) }

func signExtend(field, width uint32) int32 {
	spare := (32 - width) & 31
	return int32(field<<spare) >> spare
}

// rank maps floats to integers in the same order.
func rank(bits uint32) int32 { return int32(bits ^ uint32(int32(bits)>>31)>>1) }
func unrank(n int32) uint32  { return uint32(rank(uint32(n))) }

// canonicalWithin limits a float's magnitude, and makes NaN and denormals zero.
func canonicalWithin(bits, limit uint32) uint32 {
	magnitude := bits &^ signBit
	if magnitude-(1<<23) > floatInfinity-(1<<23) {
		return 0
	}
	return bits&signBit | min(magnitude, limit)
}

// saturate clamps a float to [0, limit].
func saturate(bits, limit uint32) uint32 {
	if bits > floatInfinity {
		return 0
	}
	return min(bits, limit)
}

// halfToFloat is exact, whatever the float mode and the host.
func halfToFloat(half uint32) uint32 {
	const rebias = (127 - 15) << 23
	magnitude := half & 0x7fff
	bits := magnitude<<13 + rebias
	if magnitude < 0x400 {
		bits = asBits(float32(magnitude) * 0x1p-24)
	} else if magnitude >= 0x7c00 {
		bits |= floatInfinity
	}
	return half&0x8000<<16 | bits
}

// decodeNumber converts one channel. Only the 5_9_9_9 format has an exponent.
func decodeNumber(number encoding, field, width, exponent uint32) uint32 {
	switch number {
	case unorm:
		return fraction(float32(field), width)
	case snorm:
		value := signExtend(field, width)
		magnitude := min(uint32(max(value, -value)), ones(width-1))
		return uint32(value)&signBit | fraction(float32(magnitude), width-1)
	case uscaled:
		return asBits(float32(field))
	case sscaled:
		return asBits(float32(signExtend(field, width)))
	case signed:
		return uint32(signExtend(field, width))
	case srgb:
		return srgbToLinear[field&255]
	case sharedExponent:
		return asBits(float32(field) * asFloat(powerOfTwo(int32(exponent)-24)))
	case float:
		if isSmallFloat(width) {
			return halfToFloat(field << halfPadding(width))
		}
	}
	return field
}

func isSmallFloat(width uint32) bool { return width >= 10 && width <= 16 }

// halfPadding is how many low bits of a half a small float lacks. Floats of 10
// and 11 bits have a half's exponent and no sign.
func halfPadding(width uint32) uint32 { return 15 - min(width, 15) }

// fraction is x / (2^width - 1). A whole x comes out correctly rounded: the
// first product is exact, and the second is too small to err much.
func fraction(x float32, width uint32) uint32 {
	return asBits(float32(x*asFloat(reciprocalHeads[width&31])) + float32(x*asFloat(reciprocalTails[width&31])))
}

// encodeNumber converts one channel for a store. Integers saturate, small
// floats round toward zero, and norms round to nearest.
func encodeNumber(number encoding, value, width uint32) uint32 {
	switch number {
	case unorm:
		return scaleToInteger(saturate(value, floatOne), ones(width))
	case snorm:
		magnitude := scaleToInteger(canonicalWithin(value, floatOne)&^signBit, ones(width-1))
		if value&signBit != 0 {
			return -magnitude
		}
		return magnitude
	case uscaled:
		return min(uint32(asFloat(saturate(value, powerOfTwo(24)))), ones(width))
	case sscaled:
		return clampSigned(int32(asFloat(canonicalWithin(value, powerOfTwo(24)))), width)
	case unsigned:
		return min(value, ones(width))
	case signed:
		return clampSigned(int32(value), width)
	case srgb:
		return encodeSRGB(saturate(value, floatOne))
	case float:
		if isSmallFloat(width) {
			if width < 16 && value&signBit != 0 && !isNaN(value) {
				return 0
			}
			return softfloat.F32ToF16RTZ(value, softfloat.DefaultMode) >> halfPadding(width)
		}
	}
	return value
}

func clampSigned(value int32, width uint32) uint32 {
	most := int32(ones(width - 1))
	return uint32(max(min(value, most), -most-1))
}

// scaleToInteger is the whole number nearest to x * scale, for x in [0, 1].
func scaleToInteger(x, scale uint32) uint32 {
	product := uint64(x&0x7fffff|0x800000) * uint64(scale)
	halves := uint32(product >> min(149-x>>23, 63))
	return (halves + 1) >> 1
}

func encodeSRGB(linear uint32) uint32 {
	code := uint32(0)
	for i := uint32(0); i < 8; i++ {
		if next := code | 128>>i; linear >= srgbThresholds[next] {
			code = next
		}
	}
	return code
}

// encodeSharedExponent packs three floats as 5_9_9_9, by Vulkan's rules.
func encodeSharedExponent(channels [4]uint32) uint32 {
	const greatest = 0x477f8000 // 511/512 * 2^16
	largest := uint32(0)
	for i := 0; i < 3; i++ {
		channels[i] = saturate(channels[i], greatest)
		largest = max(largest, channels[i])
	}
	const halfOfNinthBit = 1 << 14
	exponent := max((largest+halfOfNinthBit)>>23, 111) - 111
	packed := exponent << 27
	for i := uint32(0); i < 3; i++ {
		halves := uint32(asFloat(channels[i]) * asFloat(powerOfTwo(25-int32(exponent))))
		packed |= (halves + 1) >> 1 << (9 * i)
	}
	return packed
}
