//wavelift:portable

package texture

import "math/bits"

// bc7Mode has the widths of a mode's fields, in the order of the block.
type bc7Mode struct {
	subsets                        uint8
	partition, rotation, selection uint8
	colour, alpha                  uint8 // of each endpoint
	lowBits                        uint8 // for each subset: 2 if its endpoints have one each, 1 if they share
	index, secondIndex             uint8
}

var bc7Modes = [8]bc7Mode{
	{3, 4, 0, 0, 4, 0, 2, 3, 0},
	{2, 6, 0, 0, 6, 0, 1, 3, 0},
	{3, 6, 0, 0, 5, 0, 0, 2, 0},
	{2, 6, 0, 0, 7, 0, 2, 2, 0},
	{1, 0, 2, 1, 5, 6, 0, 2, 3},
	{1, 0, 2, 0, 7, 8, 0, 2, 2},
	{1, 0, 0, 0, 7, 7, 2, 4, 0},
	{2, 6, 0, 0, 5, 5, 2, 2, 0},
}

// bc7Texel decodes texel i to 8_8_8_8.
func (b block) bc7Texel(i uint32) uint32 {
	if b.low&255 == 0 {
		return 0
	}
	number := uint32(bits.TrailingZeros32(uint32(b.low)))
	mode := bc7Modes[number&7]
	subsets, colour, alpha, lowBits := uint32(mode.subsets), uint32(mode.colour), uint32(mode.alpha), uint32(mode.lowBits)
	p := partitionOf(subsets, b.field(number+1, uint32(mode.partition)), i)
	rotation := b.field(number+1, uint32(mode.rotation))
	endsAt := number + 1 + uint32(mode.partition) + uint32(mode.rotation) + uint32(mode.selection)
	lowBitsAt := endsAt + 2*subsets*(3*colour+alpha)
	indexAt := lowBitsAt + subsets*lowBits

	colourWeight := b.weight(p, indexAt, uint32(mode.index), i)
	alphaWeight := colourWeight
	if second := uint32(mode.secondIndex); second != 0 {
		alphaWeight = b.weight(p, indexAt+16*uint32(mode.index)-1, second, i)
		if b.field(endsAt-1, uint32(mode.selection)) != 0 {
			colourWeight, alphaWeight = alphaWeight, colourWeight
		}
	}

	low, extra := b.field(lowBitsAt+p.subset*lowBits, lowBits), min(lowBits, 1)
	if lowBits == 1 {
		low *= 3
	}
	texel := uint32(0)
	for channel := uint32(0); channel < 4; channel++ {
		width, weight := colour, colourWeight
		if channel == 3 {
			width, weight = alpha, alphaWeight
		}
		ends := b.field(endsAt+2*(channel*subsets*colour+p.subset*width), 2*width)
		first := widen(ends&(1<<width-1)<<extra|low&1, width+extra)
		second := widen(ends>>width<<extra|low>>1, width+extra)
		texel |= (first*(64-weight) + second*weight + 32) >> 6 << (8 * channel)
	}
	if alpha == 0 {
		texel |= 0xff << 24
	}
	if rotation != 0 {
		at := 8 * (rotation - 1)
		difference := (texel>>at ^ texel>>24) & 255
		texel ^= difference<<at | difference<<24
	}
	return texel
}
