//wavelift:portable

package texture

// simpleBlockTexel decodes texel i of a BC1 to BC5 block. Those formats are
// made of two kinds of half block: colours, and a ramp of one channel.
func simpleBlockTexel(e encoding, element [4]uint32, i uint32) uint32 {
	packing, isSigned := e.packing(), e.number() == snorm
	switch packing {
	case bc4:
		return rampTexel(element[0], element[1], i, isSigned)
	case bc5:
		return rampTexel(element[0], element[1], i, isSigned) | rampTexel(element[2], element[3], i, isSigned)<<e.width(0)
	case bc1:
		return colourTexel(element[0], element[1], i, element[0]&0xffff <= element[0]>>16)
	}
	alpha := pick(element, i/8) >> (i % 8 * 4) & 15 * 17
	if packing == bc3 {
		alpha = (rampTexel(element[0], element[1], i, false) + 128) / 257
	}
	return colourTexel(element[2], element[3], i, false)&0xffffff | alpha<<24
}

// colourTexel gives 8_8_8_8. With punch-through there are only three colours,
// and the fourth index is transparent black.
func colourTexel(ends, indices, i uint32, punchThrough bool) uint32 {
	index := indices >> (2 * i) & 3
	sixths := uint32(0x4260) >> (4 * index) & 15
	if punchThrough && index == 3 {
		return 0
	} else if punchThrough && index == 2 {
		sixths = 3
	}
	texel := uint32(0xff) << 24
	for channel := uint32(0); channel < 3; channel++ {
		width, at := 5+channel&1, uint32(0x05b)>>(4*channel)&15
		a, b := widen(ends>>at&ones(width), width), widen(ends>>(16+at)&ones(width), width)
		texel |= (a*(6-sixths) + b*sixths + 3) / 6 << (8 * channel)
	}
	return texel
}

// widen repeats the top bits of a field of 4 to 8 bits to fill a byte.
func widen(field, width uint32) uint32 { return field<<8>>width | field<<8>>(2*width) }

// rampTexel gives a 16-bit unorm or a 15-bit snorm. Those widths hold the
// ends of the ramp exactly: 255 divides 2^16 - 1, and 127 divides 2^14 - 1.
func rampTexel(low, high, i uint32, isSigned bool) uint32 {
	index := int32(uint32((uint64(high)<<32|uint64(low))>>(16+3*i)) & 7)
	a, b, least, most, scale := int32(low&255), int32(low>>8&255), int32(0), int32(255), int32(257)
	if isSigned {
		a, b, least, most, scale = signExtend(low, 8), signExtend(low>>8, 8), -127, 127, 129
	}
	const whole = 35 // both five and seven steps divide it
	weight := (index - 1) * 5
	if a <= b {
		weight = (index - 1) * 7
	}
	if index < 2 {
		weight = index * whole
	}
	sum := max(a, least)*(whole-weight) + max(b, least)*weight
	if a <= b && index == 6 {
		sum = least * whole
	} else if a <= b && index == 7 {
		sum = most * whole
	}
	value := int32(uint32((sum-least*whole)*scale+whole/2)/whole) + least*scale
	if isSigned {
		return uint32(value) & 0x7fff
	}
	return uint32(value)
}

// A block is the 128 bits of BC6H or BC7.
type block struct{ low, high uint64 }

func blockOf(e [4]uint32) block {
	return block{uint64(e[1])<<32 | uint64(e[0]), uint64(e[3])<<32 | uint64(e[2])}
}

// field reads 0 to 16 bits.
func (b block) field(at, width uint32) uint32 {
	word := b.high >> (at & 63)
	if at < 64 {
		word = b.low>>(at&63) | b.high<<1<<(^at&63)
	}
	return uint32(word) & (1<<(width&31) - 1)
}

// A partition shares a block's texels among up to three subsets. One texel of
// each subset, its anchor, has an index without the top bit.
type partition struct {
	subset        uint32 // of the texel in question
	second, third uint32 // anchors, or 16; the first is texel 0
}

func partitionOf(subsets, number, i uint32) partition {
	switch subsets {
	case 2:
		return partition{uint32(twoSubsets[number&63]) >> i & 1, uint32(anchors[number&63]) >> 8, 16}
	case 3:
		pair := uint32(anchors[number&63])
		return partition{threeSubsets[number&63] >> (2 * i) & 3, pair >> 4 & 15, pair & 15}
	}
	return partition{0, 16, 16}
}

// weight reads texel i's index from a list at start, and returns how far it
// lies toward the second endpoint, in 64ths.
func (b block) weight(p partition, start, width, i uint32) uint32 {
	at, stored := start+i*width-min(i, 1), width
	if i > p.second {
		at--
	}
	if i > p.third {
		at--
	}
	if i == 0 || i == p.second || i == p.third {
		stored--
	}
	return uint32(indexWeights[(1<<width+b.field(at, stored))&31])
}

// indexWeights has the weights of n-bit indices from entry 2^n on.
var indexWeights = [32]uint8{
	4: 0, 21, 43, 64,
	0, 9, 18, 27, 37, 46, 55, 64,
	0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64,
}

// The partitions of the BPTC specification: one bit for each texel, or two.
var twoSubsets = [64]uint16{
	0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8, 0xff00, 0xfff0, 0xf000,
	0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c, 0x17e8, 0x0ff0, 0x718e, 0x399c,
	0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8, 0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660,
	0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c, 0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22,
}

var threeSubsets = [64]uint32{
	0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
	0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
	0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
	0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
	0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
	0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
	0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
	0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254,
}

// anchors has three digits: the second anchor of two subsets, and the second
// and third of three.
var anchors = [64]uint16{
	0xf3f, 0xf38, 0xff8, 0xff3, 0xf8f, 0xf3f, 0xff3, 0xff8, 0xf8f, 0xf8f, 0xf6f, 0xf6f, 0xf6f, 0xf5f, 0xf3f, 0xf38,
	0xf3f, 0x238, 0x88f, 0x2f3, 0x23f, 0x838, 0x86f, 0xfa8, 0x253, 0x88f, 0x286, 0x26a, 0x88f, 0x85f, 0x2fa, 0x2f8,
	0xf8f, 0xff3, 0x63f, 0x85a, 0x26a, 0x8a8, 0xf89, 0xffa, 0x2f6, 0x83f, 0x2f8, 0x25f, 0x2f3, 0xff6, 0xff6, 0x6f8,
	0x63f, 0x2f3, 0x65f, 0x85f, 0xf5f, 0xf8f, 0x25f, 0x2af, 0xf5f, 0xfaf, 0xf8f, 0xfdf, 0xff3, 0x2cf, 0x23f, 0xf38,
}
