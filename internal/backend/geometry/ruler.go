package geometry

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/work"
)

// fixed is a number with 16 bits of fraction. The tessellator works in these,
// so that patches that share an edge and its factor share its points.
type fixed uint32

const (
	one  fixed = 1 << 16
	half       = one / 2
)

func (x fixed) float() float32 { return float32(x) / float32(one) }
func (x fixed) floor() int     { return int(x / one) }
func (x fixed) ceil() int      { return int((x + one - 1) / one) }

// ruler cuts the unit interval by a factor, alike from both ends. Between two
// whole factors it blends their points, and one segment on each side grows from nothing.
type ruler struct {
	odd    bool  // the number of segments is
	halved fixed // segments on each side of the middle, an odd one in the middle counting whole
}

// clampFactor brings a factor into the range of a spacing.
func clampFactor(factor float32, spacing work.Spacing) fixed {
	low, high := float32(1), float32(64)
	switch spacing {
	case work.OddSpacing:
		high = 63
	case work.EvenSpacing:
		low = 2
	default:
		factor = float32(math.Ceil(float64(factor)))
	}
	if !(factor > low) {
		factor = low
	}
	return fixed(math.RoundToEven(float64(min(factor, high)) * float64(one)))
}

func newRuler(factor fixed, spacing work.Spacing) ruler {
	r := ruler{odd: spacing == work.OddSpacing || spacing != work.EvenSpacing && factor.floor()%2 == 1, halved: (factor + 1) / 2}
	if r.odd {
		r.halved += half
	}
	return r
}

// side is how many segments lie wholly on each side of the middle.
func (r ruler) side() int { return r.segments() / 2 }

func (r ruler) segments() int { return r.segmentsFor(r.halved.ceil()) }

func (r ruler) segmentsFor(halved int) int {
	if r.odd {
		return 2*halved - 1
	}
	return 2 * halved
}

// at returns where point i lies.
func (r ruler) at(i int) fixed {
	switch n := r.segments(); {
	case 2*i == n:
		return half
	case 2*i > n:
		return one - r.at(n-i)
	}
	coarse, fraction := i, r.halved%one
	if fraction != 0 && i > r.splitPoint() {
		coarse--
	}
	place := func(i, halved int) uint64 {
		n := r.segmentsFor(halved)
		return uint64(i * ((int(one) + n/2) / n))
	}
	return fixed((place(coarse, r.halved.floor())*uint64(one-fraction) + place(i, r.halved.ceil())*uint64(fraction) + uint64(half)) / uint64(one))
}

// splitPoint is the point after which the growing segment lies.
func (r ruler) splitPoint() int {
	whole := r.halved.floor()
	if r.odd {
		whole--
	}
	if whole == 0 {
		return 0
	}
	return 2*(whole&^(1<<(bits.Len(uint(whole))-1))) + 1
}

// birth says, for each of the 33 places where a side's segments can lie, how
// many the side must have before one lies there. New ones halve the gaps.
func birth(place int) int {
	if place <= 1 {
		return 32 * place
	}
	level := bits.TrailingZeros(uint(place - 1))
	return 16>>level + (place-1)>>(level+1)
}
