//wavelift:portable

package texture

import "math/bits"

// bc6Mode describes a mode of BC6H. A block has two endpoints, or four in two
// subsets. The first has base bits for each channel; the others have red, green
// and blue bits, and are added to the first unless they are as wide. Most bits
// have the same place in every mode. The rest are listed: g2b4 is where bit 4
// of endpoint 2's green is.
type bc6Mode struct {
	base, red, green, blue             uint8
	g2b4, g2b5, g3b4, g3b5, b2b4, b2b5 uint8
	b3b0, b3b1, b3b2, b3b3, b3b4, b3b5 uint8
}

// bc6Modes is indexed by a block's low five bits, of which two modes use two.
var bc6Modes = [32]bc6Mode{
	0:  {10, 5, 5, 5, 2, 0, 40, 0, 3, 0, 50, 60, 70, 76, 4, 0},
	1:  {7, 6, 6, 6, 24, 2, 3, 4, 14, 22, 12, 13, 23, 32, 34, 33},
	2:  {11, 5, 4, 4, 0, 0, 0, 0, 0, 0, 50, 60, 70, 76, 0, 0},
	6:  {11, 4, 5, 4, 75, 0, 40, 0, 0, 0, 69, 60, 70, 76, 0, 0},
	10: {11, 4, 4, 5, 0, 0, 0, 0, 40, 0, 50, 69, 70, 76, 75, 0},
	14: {9, 5, 5, 5, 24, 0, 40, 0, 14, 0, 50, 60, 70, 76, 34, 0},
	18: {8, 6, 5, 5, 24, 0, 13, 0, 14, 0, 50, 60, 23, 33, 34, 0},
	22: {8, 5, 6, 5, 24, 23, 40, 33, 14, 0, 13, 60, 70, 76, 34, 0},
	26: {8, 5, 5, 6, 24, 0, 40, 0, 14, 23, 50, 13, 70, 76, 34, 33},
	30: {6, 6, 6, 6, 24, 21, 11, 31, 14, 22, 12, 13, 23, 32, 34, 33},
	3:  {base: 10, red: 10, green: 10, blue: 10},
	7:  {base: 11, red: 9, green: 9, blue: 9},
	11: {base: 12, red: 8, green: 8, blue: 8},
	15: {base: 16, red: 4, green: 4, blue: 4},
}

// bc6Texel decodes texel i to three halves.
func (b block) bc6Texel(i uint32, isSigned bool) [4]uint32 {
	number := uint32(b.low) & 31
	if number&2 == 0 {
		number &= 1
	}
	mode := bc6Modes[number]
	base := uint32(mode.base)
	if base == 0 {
		return [4]uint32{}
	}
	subsets, indexAt, indexWidth := uint32(2), uint32(82), uint32(3)
	if number&3 == 3 {
		subsets, indexAt, indexWidth = 1, 65, 4
	}
	p := partitionOf(subsets, b.field(77, 5), i)
	weight := int32(b.weight(p, indexAt, indexWidth, i))

	widths := [3]uint32{uint32(mode.red), uint32(mode.green), uint32(mode.blue)}
	thirds := [3]uint32{
		b.field(65, 6),
		b.field(41, 4) | b.pair(uint32(mode.g2b4), uint32(mode.g2b5))<<4,
		b.field(61, 4) | b.pair(uint32(mode.b2b4), uint32(mode.b2b5))<<4,
	}
	fourths := [3]uint32{
		b.field(71, 6),
		b.field(51, 4) | b.pair(uint32(mode.g3b4), uint32(mode.g3b5))<<4,
		b.pair(uint32(mode.b3b0), uint32(mode.b3b1)) | b.pair(uint32(mode.b3b2), uint32(mode.b3b3))<<2 | b.pair(uint32(mode.b3b4), uint32(mode.b3b5))<<4,
	}
	var halves [3]uint32
	for channel := uint32(0); channel < 3; channel++ {
		width, second := widths[channel], b.field(35+10*channel, 10)
		// The bits of the base above ten follow the second endpoint, highest first.
		above := max(base, 10) - 10
		origin := b.field(5+10*channel, 10) | bits.Reverse32(second>>width)>>16>>(16-above)<<10
		from, to := origin, second
		if p.subset != 0 {
			from, to = thirds[channel], fourths[channel]
		}
		if width != base {
			to = origin + uint32(signExtend(to, width))
			if p.subset != 0 {
				from = origin + uint32(signExtend(from, width))
			}
		}
		value := (unquantize(from, base, isSigned)*(64-weight) + unquantize(to, base, isSigned)*weight + 32) >> 6
		halves[channel] = uint32(value) * 31 >> 6
		if isSigned {
			halves[channel] = uint32(value)>>16&0x8000 | uint32(max(value, -value))*31>>5
		}
	}
	return [4]uint32{halves[0] | halves[1]<<16, halves[2]}
}

func (b block) pair(low, high uint32) uint32 { return b.field(low, 1) | b.field(high, 1)<<1 }

// unquantize stretches the low bits of an endpoint to 16.
func unquantize(endpoint, width uint32, isSigned bool) int32 {
	value, most, limit := int32(endpoint&ones(width)), int32(ones(width)), int32(0xffff)
	if isSigned {
		value, most, limit = signExtend(endpoint, width), most/2, 0x7fff
	}
	if width == 16 || value == 0 {
		return value
	}
	magnitude := max(value, -value)
	stretched := (2*magnitude + 1) << 15 >> width
	if magnitude >= most {
		stretched = limit
	}
	if value < 0 {
		return -stretched
	}
	return stretched
}
