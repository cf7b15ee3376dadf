//wavelift:portable

package texture

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin"
)

// A span is the two texels that a filter covers along one axis. Except in a
// gather, a texel of no weight is replaced by the other, so that it cannot
// spoil the result if it is infinite or NaN.
type span struct {
	low, high int32  // -1 and the size stand for the border, or the next face of a cube
	weight    uint32 // of high, below unit
}

func spanAround(op Op, position int32, linear bool) span {
	if !linear {
		return span{position >> fractionBits, position >> fractionBits, 0}
	}
	position -= unit / 2
	s := span{position >> fractionBits, (position + unit - 1) >> fractionBits, uint32(position) % unit}
	if op.has(OpGather) {
		s.high = s.low + 1
	}
	return s
}

// spanOf places a coordinate on an axis of some size. Any bits are safe.
func (p Sampler) spanOf(op Op, bits, offsets, axis, size uint32, linear bool) span {
	mode, truncates := p.mode(op, axis), !linear && descriptor.SamplerTruncate.IsSet(p)
	if !p.normalized(op) || op.has(OpOffset) || op.dim() == DimCube || mode != clampToEdge && (mode != repeat || truncates) {
		return p.anySpan(op, mode, bits, signExtend(offsets>>(8*axis), 6), size, linear, truncates)
	}

	// The two common modes stay within a texel of the image, and so need less care.
	scaled := float32(intoImage(mode, bits) * float32(size*unit))
	position := nearest(scaled)
	if truncates {
		position = int32(scaled)
	}
	s := spanAround(op, position, linear)
	if mode == repeat {
		s.high = int32(min(uint32(s.high), uint32(s.high)-size))
		s.low = int32(min(uint32(s.low), size-1))
	} else {
		s.low, s.high = max(s.low, 0), min(s.high, int32(size)-1)
	}
	if !linear {
		s.low = s.high
	}
	return s
}

// intoImage brings a coordinate into [0, 1] by repeating or by clamping.
func intoImage(mode addressMode, bits uint32) float32 {
	if mode == repeat {
		bits = asBits(asFloat(bits) - builtin.Floor(asFloat(bits)))
	}
	return asFloat(saturate(bits, floatOne))
}

func (p Sampler) anySpan(op Op, mode addressMode, bits uint32, offset int32, size uint32, linear, truncates bool) span {
	n := int32(size)
	bits = canonicalWithin(bits, powerOfTwo(CoordinateLimit))
	if op.dim() == DimCube {
		bits = asBits(asFloat(bits) - 1)
	}
	if mode.rule() == repeat {
		// Dropping whole periods from the magnitude loses nothing.
		magnitude := asFloat(bits &^ signBit)
		whole := builtin.Floor(magnitude)
		if mode == mirrored {
			whole = float32(2 * builtin.Floor(float32(0.5*magnitude)))
		}
		bits = bits&signBit | asBits(magnitude-whole)
	}
	if p.normalized(op) {
		bits = asBits(asFloat(bits) * float32(size))
	}
	texels := bits&signBit | min(bits&^signBit, powerOfTwo(15))

	position := toFixed(texels)
	if truncates {
		position = int32(builtin.Floor(asFloat(texels) * unit))
	}
	if op.has(OpOffset) {
		position += offset * unit
	}
	if mode == clampHalfway|mirrored {
		position = max(position, -position)
	}
	if mode.rule() == clampHalfway || p.seamless(op) {
		position = max(min(position, n*unit), 0)
		if !linear {
			position = min(position, n*unit-1)
		}
	}

	s := spanAround(op, position, linear)
	if !p.seamless(op) {
		s.low, s.high = mode.wrap(op, s.low, n), mode.wrap(op, s.high, n)
	}
	return s
}

// wrap applies an address mode to a texel's index. Without offsets, an index
// that repeats is at most one period and one texel from zero.
func (a addressMode) wrap(op Op, i, size int32) int32 {
	if a.rule() == repeat {
		period := size << uint32(a&mirrored)
		if op.has(OpOffset) {
			i = int32(uint32(i+64*period) % uint32(max(period, 1)))
		} else {
			i += period & (i >> 31)
			i += period & (i >> 31)
			i -= period & ((period - 1 - i) >> 31)
		}
		if a == mirrored {
			return min(i, period-1-i)
		}
		return i
	}
	if a&mirrored != 0 {
		i = max(i, -1-i)
	}
	if a.rule() == clampToEdge {
		return max(min(i, size-1), 0)
	}
	return max(min(i, size), -1)
}

func (s span) end(high bool) int32 {
	if high {
		return s.high
	}
	return s.low
}

// layerOf is the layer that a sample reads, and for a cube also the face.
func layerOf(op Op, layers, coordinate uint32) (uint32, uint32) {
	switch {
	case op.dim() == DimCube:
		return 6 * min(uint32(max(nearestLayer(coordinate), 0))/8, max(layers/6, 1)-1), faceOf(coordinate)
	case op.dim().hasLayers():
		return min(uint32(max(nearestLayer(coordinate), 0)), layers-1), 0
	}
	return 0, 0
}

func nearestLayer(coordinate uint32) int32 {
	const bias = 1 << 22 // makes it positive
	return int32(asBits(asFloat(canonicalWithin(coordinate, powerOfTwo(21)))+(1<<23+bias))-powerOfTwo(23)) - bias
}
