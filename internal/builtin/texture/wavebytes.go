package texture

import (
	"encoding/binary"
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin"
)

// Most samples blend texels of four unorm bytes with one probe, and repeat or
// clamp to the edge. These go a stage at a time, each for all lanes. That changes
// the order of the loads, so it is only for an image that cannot fault.

// takesStages reports whether the descriptors allow that.
func (w *WaveSampler) takesStages() bool {
	op, p := w.Op, w.Sampler
	return p.encoding(w.Shape) == x8y8z8w8|unorm && p.reduction() == reduceBlend && p.anisotropy(op, w.Shape) == 0 &&
		w.isCommon(axisX) && w.isCommon(axisY) && w.Shape.kind() == Dim2D &&
		(op.dim() == Dim2D || op.dim() == Dim2DArray) && !op.has(OpGather|OpCompare)
}

// isCommon reports whether an axis repeats or clamps to the edge, with no offset.
func (w *WaveSampler) isCommon(axis uint32) bool {
	mode := w.Sampler.mode(w.Op, axis)
	return !w.Op.has(OpOffset) && (mode == clampToEdge || mode == repeat)
}

// stages holds what passes between them, by lane.
type stages struct {
	linear       uint64
	level        [64]uint8
	upperWeight  [64]uint8
	across, down [64]span
	lower, upper [64][4]float32
}

func (w *WaveSampler) sampleInStages(image []byte, lanes uint64, at *[WavePointWords][]uint32, results *[4][]uint32) {
	s := new(stages)
	blending := w.chooseLevels(s, lanes, at)
	w.filterLevels(s, &s.lower, image, lanes, at)
	if blending != 0 {
		for lane := range s.level {
			s.level[lane]++
		}
		w.filterLevels(s, &s.upper, image, blending, at)
	}
	for ; blending != 0; blending &= blending - 1 {
		lane := bits.TrailingZeros64(blending) % 64
		lower, upper, weight := &s.lower[lane], &s.upper[lane], toFraction(uint32(s.upperWeight[lane]))
		for i := range lower {
			lower[i] = asFloat(lerp(asBits(lower[i]), asBits(upper[i]), weight))
		}
	}
	for i, result := range results {
		choice := w.Shape.readSelects() >> (3 * i)
		constant, whole := selected([4]uint32{}, choice, floatOne), w.lookups[0].taps == 4
		for rest := lanes; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros64(rest) % 64
			switch x := s.lower[lane][choice&3]; {
			case choice&selectX == 0:
				result[lane] = constant
			case whole:
				result[lane] = fraction(x, 8)
			default:
				result[lane] = asBits(x)
			}
		}
	}
}

// chooseLevels returns the lanes that blend two.
func (w *WaveSampler) chooseLevels(s *stages, lanes uint64, at *[WavePointWords][]uint32) (blending uint64) {
	if !w.choosing {
		s.linear = -builtin.Bit(w.lookups[0].linear)
		return 0
	}
	var c choice
	var linear uint64
	for chosen := -1; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % 64
		if chosen < 0 || !sameDetail(at, lane, chosen) {
			c, chosen = w.choose(at, lane), lane
			linear = builtin.Bit(w.Sampler.linear(c.detail))
		}
		s.level[lane], s.upperWeight[lane] = uint8(c.first), uint8(c.upperWeight)
		s.linear, blending = s.linear|linear<<lane, blending|builtin.Bit(c.upperWeight != 0)<<lane
	}
	return blending
}

// placeSpans is Sampler.spanOf, with a short cut for the common modes.
func (w *WaveSampler) placeSpans(s *stages, spans *[64]span, axis uint32, lanes uint64, at *[WavePointWords][]uint32) {
	mode, truncates, normalized := w.Sampler.mode(w.Op, axis), descriptor.SamplerTruncate.IsSet(w.Sampler), w.Sampler.normalized(w.Op)
	common, coordinates, sizes := w.isCommon(axis), at[axis], &w.sizes[axis]
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % 64
		size, x := sizes[s.level[lane]%16], coordinates[lane]
		// Repeating rounds a negative coordinate, which truncation would show.
		if !common || truncates && mode == repeat && x >= powerOfTwo(CoordinateLimit) {
			spans[lane] = w.Sampler.spanOf(w.Op, x, at[pointOffsets][lane], axis, size, s.linear>>lane&1 != 0)
			continue
		}
		scale := float32(int32(size * unit))
		if !normalized {
			x, scale = saturate(x, asBits(float32(int32(size)))), unit
		} else if x >= floatOne {
			x = asBits(intoImage(mode, x))
		}
		scaled := float32(asFloat(x) * scale)
		position := nearest(scaled)
		low, high, weight := (position-unit/2)>>fractionBits, (position+unit/2-1)>>fractionBits, uint32(position-unit/2)%unit
		if s.linear>>lane&1 == 0 {
			if truncates {
				position = int32(scaled)
			}
			high, weight = position>>fractionBits, 0
		}
		if mode == repeat {
			low, high = int32(min(uint32(low), size-1)), int32(min(uint32(high), uint32(high)-size))
		} else {
			low, high = max(low, 0), min(high, int32(size)-1)
		}
		if s.linear>>lane&1 == 0 {
			low = high
		}
		spans[lane] = span{low, high, weight}
	}
}

// filterLevels is lookup.inLevel. As there, a bilinear filter leaves its channels to be normalised.
func (w *WaveSampler) filterLevels(s *stages, values *[64][4]float32, image []byte, lanes uint64, at *[WavePointWords][]uint32) {
	w.placeSpans(s, &s.across, axisX, lanes, at)
	w.placeSpans(s, &s.down, axisY, lanes, at)
	texel := func(offset uint64) uint32 { return binary.LittleEndian.Uint32(image[offset : offset+4]) }
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % 64
		level, across, down, value := &w.levels[s.level[lane]%16], &s.across[lane], &s.down[lane], &values[lane]
		left, top := w.column(level, uint32(across.low)), w.row(level, uint32(down.low))
		first := texel(top.with(left))
		if w.lookups[0].taps == 1 {
			value[0], value[1], value[2], value[3] = unormBytes[uint8(first)], unormBytes[uint8(first>>8)], unormBytes[uint8(first>>16)], unormBytes[first>>24]
			continue
		}
		right, bottom := w.column(level, uint32(across.high)), w.row(level, uint32(down.high))

		// No float in filter.bilinear has more than 24 bits here, so integers give the same.
		const shorts = 0x0000_ffff_0000_ffff
		x, y := uint64(across.weight), uint64(down.weight)
		above := spaced(first)*(unit-x) + spaced(texel(top.with(right)))*x
		below := spaced(texel(bottom.with(left)))*(unit-x) + spaced(texel(bottom.with(right)))*x
		front, back := above&shorts*(unit-y)+below&shorts*y, above>>16&shorts*(unit-y)+below>>16&shorts*y
		value[0], value[1], value[2], value[3] = unweighted(front), unweighted(front>>32), unweighted(back), unweighted(back>>32)
	}
}

// spaced gives 16 bits each to bytes 0, 2, 1 and 3.
func spaced(texel uint32) uint64 { return (uint64(texel) | uint64(texel)<<24) & 0x00ff_00ff_00ff_00ff }

func unweighted(sum uint64) float32 { return float32(int32(sum)) * (1.0 / unit / unit) }

var unormBytes = func() (values [256]float32) {
	for i := range values {
		values[i] = asFloat(fraction(float32(i), 8))
	}
	return values
}()
