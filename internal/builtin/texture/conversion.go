package texture

import (
	"encoding/binary"
	"math/bits"
)

// A host converts the texels of a wave a channel at a time, so that it looks at their format only once.

// Lanes has four words for each lane of a wave, as colours and elements do.
type Lanes [4][64]uint32

// First returns those of the first n lanes.
func (l *Lanes) First(n int) *[4][]uint32 {
	return &[4][]uint32{l[0][:n], l[1][:n], l[2][:n], l[3][:n]}
}

// Of returns those of one lane.
func (l *Lanes) Of(lane int) [4]uint32 {
	return [4]uint32{l[0][lane], l[1][lane], l[2][lane], l[3][lane]}
}

// ReadElement reads an element of 1, 2, 4, 8, 12 or 16 bytes.
func ReadElement(from []byte, size int) (element [4]uint32) {
	switch size {
	case 1:
		element[0] = uint32(from[0])
	case 2:
		element[0] = uint32(binary.LittleEndian.Uint16(from))
	default:
		for i := range size / 4 {
			element[i] = binary.LittleEndian.Uint32(from[4*i:])
		}
	}
	return element
}

// WriteElement is the inverse of ReadElement.
func WriteElement(to []byte, size int, element *[4]uint32) {
	switch size {
	case 1:
		to[0] = uint8(element[0])
	case 2:
		binary.LittleEndian.PutUint16(to, uint16(element[0]))
	case 4:
		binary.LittleEndian.PutUint32(to, element[0])
	default:
		for i := range size / 4 {
			binary.LittleEndian.PutUint32(to[4*i:], element[i])
		}
	}
}

// gather reads the elements of some lanes, from their offsets in an image.
func (l *Lanes) gather(image []byte, size int, lanes uint64, offsets *[64]uint32) {
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % 64
		switch from, le := image[offsets[lane]:], binary.LittleEndian; size {
		case 1:
			l[0][lane] = uint32(from[0])
		case 2:
			l[0][lane] = uint32(le.Uint16(from))
		case 16:
			l[3][lane] = le.Uint32(from[12:])
			fallthrough
		case 12:
			l[2][lane] = le.Uint32(from[8:])
			fallthrough
		case 8:
			l[1][lane] = le.Uint32(from[4:])
			fallthrough
		default:
			l[0][lane] = le.Uint32(from)
		}
	}
}

// decodeWave is decode and then toShaderOrder.
func (e encoding) decodeWave(selects uint32, elements, colors *[4][]uint32) {
	for i, color := range colors {
		if choice := selects >> (3 * i); choice&selectX != 0 && e.width(choice&3) != 0 {
			e.decodeChannel(choice&3, elements, color)
		} else {
			fill(color, selected([4]uint32{3: e.one()}, choice, e.one()))
		}
	}
}

func (e encoding) decodeChannel(channel uint32, elements *[4][]uint32, values []uint32) {
	at, width, number := e.offset(channel), e.width(channel), e.numberOf(channel)
	words, shift, mask := elements[at/32][:len(values)], at%32, ones(width)
	switch {
	case e.isWord(channel):
		copy(values, words)
	case number == unorm && width == 8:
		for lane, word := range words {
			values[lane] = DecodeByte(uint8(word >> shift))
		}
	default:
		for lane, word := range words {
			if lane != 0 && word == words[lane-1] {
				values[lane] = values[lane-1]
			} else {
				values[lane] = decodeNumber(number, word>>shift&mask, width, word>>27)
			}
		}
	}
}

// EncodeWave is Encode for all the lanes of some colours.
func (f Format) EncodeWave(colors *[4][]uint32, elements *Lanes) {
	var channels [4][]uint32
	for i, color := range colors {
		if choice := f.selects >> (3 * i); choice&selectX != 0 {
			channels[choice&3] = color
		}
	}
	f.encoding.encodeWave(&channels, elements)
}

// encodeWave is encode. A channel that has no lanes is zero.
func (e encoding) encodeWave(channels *[4][]uint32, elements *Lanes) {
	if e.number() == sharedExponent {
		var all Lanes
		for i, values := range channels {
			copy(all[i][:], values)
		}
		for lane := range elements[0] {
			elements[0][lane] = encodeSharedExponent(all.Of(lane))
		}
		return
	}
	clear(elements[:(e.bytes()+3)/4])
	for channel := uint32(0); channel < 4 && e.width(channel) != 0; channel++ {
		at, width, number := e.offset(channel), e.width(channel), e.numberOf(channel)
		values, field := channels[channel], uint32(0)
		words := elements[at/32][:len(values)]
		if e.isWord(channel) {
			copy(words, values)
			continue
		}
		for lane, value := range values {
			if lane == 0 || value != values[lane-1] {
				field = encodeNumber(number, value, width) & ones(width) << (at % 32)
			}
			words[lane] |= field
		}
	}
}

// offset is the bit of an element at which a channel starts.
func (e encoding) offset(channel uint32) (at uint32) {
	for before := range channel {
		at += e.width(before)
	}
	return at
}

// isWord reports whether a channel is a dword that needs no conversion.
func (e encoding) isWord(channel uint32) bool {
	return e.width(channel) == 32 && (e.number() == float || e.number() == clampedFloat || e.isInteger())
}

func fill(words []uint32, value uint32) {
	for i := range words {
		words[i] = value
	}
}
