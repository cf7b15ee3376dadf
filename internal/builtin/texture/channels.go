package texture

// Number is the kind of number that a format's channels hold.
type Number uint8

// The kinds that targets have.
const (
	Unorm = Number(unorm >> 24)
	Snorm = Number(snorm >> 24)
	Uint  = Number(unsigned >> 24)
	Sint  = Number(signed >> 24)
	Float = Number(float >> 24)
	SRGB  = Number(srgb >> 24)
)

// Number returns the kind of number.
func (f Format) Number() Number {
	if f.encoding.number() == clampedFloat {
		return Float
	}
	return Number(f.encoding.number() >> 24)
}

// Field says which bits of an element hold red, green, blue or alpha. There
// are none if the format lacks that channel.
func (f Format) Field(channel int) (offset, width uint32) {
	choice := f.selects >> (3 * channel)
	if choice&selectX == 0 {
		return 0, 0
	}
	return f.encoding.offset(choice & 3), f.encoding.width(choice & 3)
}

// Exponents returns masks for any word of an image. One that has all the bits of a mask
// holds a float that is not finite, or so large that a difference may not be.
func (f Format) Exponents() []uint32 {
	switch e := f.encoding; {
	case f.Number() != Float || e.packing() != plain:
		return nil
	case e.width(0) == 32:
		return []uint32{0x7f00_0000}
	case e.width(0) == 16:
		return []uint32{0x7c00, 0x7c00 << 16}
	default:
		return []uint32{31 << (e.width(0) - 5), 31 << (e.width(0) + e.width(1) - 5), 31 << 27}
	}
}
