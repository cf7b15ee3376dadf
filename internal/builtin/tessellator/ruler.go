//wavelift:portable

package tessellator

import (
	"math"
	"math/bits"
)

// Factors and coordinates have 16 bits of fraction.
const (
	one  = 1 << 16
	half = one / 2
)

// The bits of some floats. Factors are compared as bits, since a device may
// flush denormals and its minimum may drop a NaN.
const (
	bitsOf1  = 0x3f800000
	bitsOf2  = 0x40000000
	bitsOf63 = 0x427c0000
	bitsOf64 = 0x42800000
	infinity = 0x7f800000
)

func isPositive(f float32) bool { return math.Float32bits(f)-1 < infinity }
func isNaN(f float32) bool      { return math.Float32bits(f)<<1 > infinity<<1 }
func ordinal(f float32) int32   { return int32(math.Float32bits(f)) }

// clampFactor brings a factor into the draw's range and then the spacing's, and
// rounds it to fixed point. A NaN in any argument gives the least factor.
func clampFactor(mode Mode, factor, minFactor, maxFactor float32) uint32 {
	low, high := int32(bitsOf1), int32(bitsOf64)
	if mode.has(oddSpacing) {
		high = bitsOf63
	} else if mode.has(evenSpacing) {
		low = bitsOf2
	}
	// Negative floats are in the wrong order, but all are below low.
	f := uint32(max(min(max(ordinal(factor), ordinal(minFactor)), ordinal(maxFactor), high), low))
	if isNaN(factor) || isNaN(minFactor) || isNaN(maxFactor) {
		f = uint32(low)
	}
	significand, shift := f&(1<<23-1)|1<<23, (127+23-16-f>>23)&7
	if !mode.has(fractionalSpacing) {
		return (significand + one<<shift - 1) >> shift &^ (one - 1)
	}
	return (significand + 1<<shift>>1 - 1 + significand>>shift&1) >> shift // to nearest even
}

// ruler cuts the unit interval by a factor, alike from both ends. It blends a
// coarse and a fine division, which differ by one segment in each half.
type ruler struct {
	lengths uint32 // of a segment: coarse in the low half, fine in the high one
	shape   uint32 // segments<<24 | the point after which the extra segment lies<<16 | the fine one's weight
}

func newRuler(mode Mode, factor uint32) ruler {
	odd := uint32(0)
	if mode.has(oddSpacing) || !mode.has(evenSpacing) && factor&one != 0 {
		odd = 1
	}
	halved := (factor+1)/2 + odd*half
	weight, coarse, fine := halved%one, 2*(halved/one)-odd, 2*((halved+one-1)/one)-odd
	split := uint32(0)
	if side := coarse / 2; weight == 0 {
		split = fine
	} else if side > 0 {
		split = 2*side + 1 - 1<<bits.Len32(side)
	}
	return ruler{segmentLength(coarse) | segmentLength(fine)<<16, fine<<24 | split<<16 | weight}
}

// segmentLength is 0 for a single segment, which has no point between its ends.
func segmentLength(segments uint32) uint32 { return (one + segments/2) / segments % one }

func (r ruler) segments() uint32 { return r.shape >> 24 }

// at returns where point i lies.
func (r ruler) at(i uint32) uint32 {
	fromEnd := r.segments() - i
	x := r.beforeMiddle(min(i, fromEnd))
	if i > fromEnd {
		x = one - x
	}
	if i == fromEnd {
		x = half
	}
	return x
}

// beforeMiddle is at for a point of the first half.
func (r ruler) beforeMiddle(i uint32) uint32 {
	coarse, fine := i, i*(r.lengths>>16)
	if i > r.shape>>16&0xff {
		coarse--
	}
	coarse *= r.lengths & 0xffff
	return (coarse*one + (fine-coarse)*(r.shape&0xffff) + half) / one
}
