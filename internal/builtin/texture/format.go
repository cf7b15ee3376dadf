//wavelift:portable

package texture

// An encoding says how a format keeps a texel: the width of each channel from
// the low bits up (six bits for each), its kind of number, and its packing.
// Zero stands for a format that is invalid or not supported.
type encoding uint32

// Channel widths. The hardware's names list them from the high bits down.
const (
	x8           encoding = 8
	x8y8         encoding = 8 | 8<<6
	x8y8z8       encoding = 8 | 8<<6 | 8<<12
	x8y8z8w8     encoding = 8 | 8<<6 | 8<<12 | 8<<18
	x16          encoding = 16
	x16y16       encoding = 16 | 16<<6
	x16y16z16    encoding = 16 | 16<<6 | 16<<12
	x16y16z16w16 encoding = 16 | 16<<6 | 16<<12 | 16<<18
	x32          encoding = 32
	x32y32       encoding = 32 | 32<<6
	x32y32z32    encoding = 32 | 32<<6 | 32<<12
	x32y32z32w32 encoding = 32 | 32<<6 | 32<<12 | 32<<18
	x11y11z10    encoding = 11 | 11<<6 | 10<<12
	x10y11z11    encoding = 10 | 11<<6 | 11<<12
	x2y10z10w10  encoding = 2 | 10<<6 | 10<<12 | 10<<18
	x10y10z10w2  encoding = 10 | 10<<6 | 10<<12 | 2<<18
	x9y9z9       encoding = 9 | 9<<6 | 9<<12
	x5y6z5       encoding = 5 | 6<<6 | 5<<12
	x5y5z5w1     encoding = 5 | 5<<6 | 5<<12 | 1<<18
	x1y5z5w5     encoding = 1 | 5<<6 | 5<<12 | 5<<18
	x4y4         encoding = 4 | 4<<6
	x4y4z4w4     encoding = 4 | 4<<6 | 4<<12 | 4<<18
	x24y8        encoding = 24 | 8<<6
	x8y24        encoding = 8 | 24<<6
	x32y8        encoding = 32 | 8<<6
	x15          encoding = 15
	x15y15       encoding = 15 | 15<<6
)

// Kinds of number.
const (
	unorm encoding = iota << 24
	snorm
	uscaled
	sscaled
	unsigned
	signed
	float
	srgb
	sharedExponent
	clampedFloat // a float whose compare reference is clamped like a unorm's

	numberMask encoding = 15 << 24
)

// Packings. An element is one texel, two texels that share red and blue, or a
// compressed block of 4 x 4. The widths of the last two describe a texel after
// it has been taken out of its element.
const (
	plain encoding = iota << 28
	pairRGBG
	pairGRGB
	bc1
	bc4
	bc2
	bc3
	bc5
	bc6
	bc7

	packingMask encoding = 15 << 28
)

// encodings is indexed by a descriptor's FORMAT.
var encodings = [183]encoding{
	0,
	x8 | unorm, x8 | snorm, x8 | uscaled, x8 | sscaled, x8 | unsigned, x8 | signed,
	x16 | unorm, x16 | snorm, x16 | uscaled, x16 | sscaled, x16 | unsigned, x16 | signed, x16 | float,
	x8y8 | unorm, x8y8 | snorm, x8y8 | uscaled, x8y8 | sscaled, x8y8 | unsigned, x8y8 | signed,
	x32 | unsigned, x32 | signed, x32 | float,
	x16y16 | unorm, x16y16 | snorm, x16y16 | uscaled, x16y16 | sscaled, x16y16 | unsigned, x16y16 | signed, x16y16 | float,
	x11y11z10 | unorm, x11y11z10 | snorm, x11y11z10 | uscaled, x11y11z10 | sscaled, x11y11z10 | unsigned, x11y11z10 | signed, x11y11z10 | float,
	x10y11z11 | unorm, x10y11z11 | snorm, x10y11z11 | uscaled, x10y11z11 | sscaled, x10y11z11 | unsigned, x10y11z11 | signed, x10y11z11 | float,
	x2y10z10w10 | unorm, x2y10z10w10 | snorm, x2y10z10w10 | uscaled, x2y10z10w10 | sscaled, x2y10z10w10 | unsigned, x2y10z10w10 | signed,
	x10y10z10w2 | unorm, x10y10z10w2 | snorm, x10y10z10w2 | uscaled, x10y10z10w2 | sscaled, x10y10z10w2 | unsigned, x10y10z10w2 | signed,
	x8y8z8w8 | unorm, x8y8z8w8 | snorm, x8y8z8w8 | uscaled, x8y8z8w8 | sscaled, x8y8z8w8 | unsigned, x8y8z8w8 | signed,
	x32y32 | unsigned, x32y32 | signed, x32y32 | float,
	x16y16z16w16 | unorm, x16y16z16w16 | snorm, x16y16z16w16 | uscaled, x16y16z16w16 | sscaled, x16y16z16w16 | unsigned, x16y16z16w16 | signed, x16y16z16w16 | float,
	x32y32z32 | unsigned, x32y32z32 | signed, x32y32z32 | float,
	x32y32z32w32 | unsigned, x32y32z32w32 | signed, x32y32z32w32 | float,

	128: x8 | srgb, x8y8 | srgb, x8y8z8w8 | srgb,
	132: x9y9z9 | sharedExponent, x5y6z5 | unorm, x5y5z5w1 | unorm, x1y5z5w5 | unorm, x4y4z4w4 | unorm, x4y4 | unorm,
	140: x32 | clampedFloat, x24y8 | unorm, x24y8 | unsigned, x8y24 | unorm, x8y24 | unsigned, x32y8 | unsigned, x32y8 | float,
	147: pairRGBG | x8y8z8 | unorm, pairRGBG | x8y8z8 | snorm, pairRGBG | x8y8z8 | unsigned, pairRGBG | x8y8z8 | srgb,
	151: pairGRGB | x8y8z8 | unorm, pairGRGB | x8y8z8 | snorm, pairGRGB | x8y8z8 | unsigned, pairGRGB | x8y8z8 | srgb,
	169: bc1 | x8y8z8w8 | unorm, bc1 | x8y8z8w8 | srgb,
	171: bc2 | x8y8z8w8 | unorm, bc2 | x8y8z8w8 | srgb,
	173: bc3 | x8y8z8w8 | unorm, bc3 | x8y8z8w8 | srgb,
	175: bc4 | x16 | unorm, bc4 | x15 | snorm,
	177: bc5 | x16y16 | unorm, bc5 | x15y15 | snorm,
	179: bc6 | x16y16z16 | float, bc6 | x16y16z16 | float,
	181: bc7 | x8y8z8w8 | unorm, bc7 | x8y8z8w8 | srgb,
}

// formatBC6Signed differs from its neighbour only inside the block.
const formatBC6Signed = 180

func encodingOf(format uint32) encoding {
	if format >= uint32(len(encodings)) {
		return 0
	}
	return encodings[format]
}

func (e encoding) width(channel uint32) uint32 { return uint32(e) >> (6 * channel) & 63 }
func (e encoding) number() encoding            { return e & numberMask }
func (e encoding) packing() encoding           { return e & packingMask }
func (e encoding) isInteger() bool             { return e.number() == unsigned || e.number() == signed }

// one is the number 1 as a shader sees it.
func (e encoding) one() uint32 {
	if e.isInteger() {
		return 1
	}
	return floatOne
}

// bytes is the size of an element.
func (e encoding) bytes() uint32 {
	switch {
	case e.packing() >= bc2:
		return 16
	case e.packing() >= bc1:
		return 8
	case e.packing() != plain:
		return 4
	}
	size := e.width(0) + e.width(1) + e.width(2) + e.width(3)
	if size <= 16 {
		return size / 8
	}
	return (size + 31) / 32 * 4
}

// footprint is the binary logarithm of an element's width and height in texels.
func (e encoding) footprint() (uint32, uint32) {
	switch {
	case e.packing() >= bc1:
		return 2, 2
	case e.packing() != plain:
		return 1, 0
	}
	return 0, 0
}

// decode turns a texel's bits into its channels, in memory order. Channels
// that the format lacks read as (0, 0, 0, 1).
func (e encoding) decode(raw [4]uint32) [4]uint32 {
	channels := [4]uint32{0, 0, 0, e.one()}
	at := uint32(0)
	for i := uint32(0); i < 4; i++ {
		width := e.width(i)
		if width != 0 {
			field := pick(raw, at/32) >> (at % 32) & ones(width)
			channels[i] = decodeNumber(e.numberOf(i), field, width, raw[0]>>27)
		}
		at += width
	}
	return channels
}

// clamp limits a float to what a normalised format can hold.
func (e encoding) clamp(bits uint32) uint32 {
	switch e.number() {
	case unorm, srgb, clampedFloat:
		return saturate(bits, floatOne)
	case snorm:
		return canonicalWithin(bits, floatOne)
	}
	return bits
}

// normalize finishes unorm channels that were decoded as uscaled.
func (e encoding) normalize(channels [4]uint32) [4]uint32 {
	for i := uint32(0); i < 4; i++ {
		if e.width(i) != 0 {
			channels[i] = fraction(asFloat(channels[i]), e.width(i))
		}
	}
	return channels
}

// encode is the inverse of decode, for the plain packing.
func (e encoding) encode(channels [4]uint32) [4]uint32 {
	var raw [4]uint32
	if e.number() == sharedExponent {
		raw[0] = encodeSharedExponent(channels)
		return raw
	}
	at := uint32(0)
	for i := uint32(0); i < 4; i++ {
		width := e.width(i)
		if width != 0 {
			field := encodeNumber(e.numberOf(i), channels[i], width) & ones(width) << (at % 32)
			for word := uint32(0); word <= i; word++ {
				if word == at/32 {
					raw[word] |= field
				}
			}
		}
		at += width
	}
	return raw
}

// numberOf is a channel's kind of number: alpha is never sRGB.
func (e encoding) numberOf(channel uint32) encoding {
	if channel == 3 && e.number() == srgb {
		return unorm
	}
	return e.number()
}

// Values of a DST_SEL field. The three after selectX are Y, Z and W.
const (
	selectOne = 1
	selectX   = 4
)

// selected is what the DST_SEL field in the low three bits of selects reads.
func selected(channels [4]uint32, selects, one uint32) uint32 {
	switch {
	case selects&selectX != 0:
		return pick(channels, selects&3)
	case selects&7 == selectOne:
		return one
	}
	return 0
}

// toShaderOrder applies the four DST_SEL fields.
func toShaderOrder(channels [4]uint32, selects, one uint32) [4]uint32 {
	var value [4]uint32
	for i := uint32(0); i < 4; i++ {
		value[i] = selected(channels, selects>>(3*i), one)
	}
	return value
}

// toMemoryOrder undoes the DST_SEL fields for a store: a channel takes the
// first component that would read it.
func toMemoryOrder(value [4]uint32, selects, one uint32) [4]uint32 {
	var channels [4]uint32
	if selects>>9&7 == selectOne {
		channels[3] = one
	}
	for channel := uint32(0); channel < 4; channel++ {
		for i := int32(3); i >= 0; i-- {
			if selects>>uint32(3*i)&7 == selectX+channel {
				channels[channel] = value[i]
			}
		}
	}
	return channels
}

// pick is words[i], without the addressable memory that an index needs on a device.
func pick(words [4]uint32, i uint32) uint32 {
	low, high := words[0], words[2]
	if i&1 != 0 {
		low, high = words[1], words[3]
	}
	if i&2 != 0 {
		return high
	}
	return low
}
