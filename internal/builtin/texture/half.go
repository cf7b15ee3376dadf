//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin/softfloat"

// Narrowing is how a D16 load fits a component into 16 bits.
type Narrowing uint32

// The narrowings.
const (
	ToNearestHalf Narrowing = iota // an ordinary conversion, which Narrow leaves to its caller
	towardZero
	saturateUnsigned
	saturateSigned
)

// NarrowingOf returns that of an image's or a buffer's format.
//
//wavelift:builtin
func NarrowingOf(format uint32) Narrowing {
	switch e := encodingOf(format); {
	case e.number() == unsigned:
		return saturateUnsigned
	case e.number() == signed:
		return saturateSigned
	case e.width(0) == 32:
		return towardZero
	}
	return ToNearestHalf
}

// Narrow fits a component into 16 bits.
//
//wavelift:builtin
func Narrow(n Narrowing, value uint32) uint32 {
	switch {
	case n == saturateUnsigned:
		return min(value, 0xffff)
	case n == saturateSigned:
		return clampSigned(int32(value), 16) & 0xffff
	case isNaN(value): // it keeps its top bits, and stays a NaN
		return value>>16&0x8000 | 0x7c00 | max(value>>13&0x3ff, 1)
	}
	return softfloat.F32ToF16RTZ(value, softfloat.DefaultMode)
}

// Widen extends a 16-bit component to the 32 bits that a store to a format takes.
//
//wavelift:builtin
func Widen(format, value uint32) uint32 {
	switch encodingOf(format).number() {
	case unsigned:
		return value
	case signed:
		return uint32(signExtend(value, 16))
	}
	return halfToFloat(value)
}
