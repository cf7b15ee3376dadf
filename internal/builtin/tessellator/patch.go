//wavelift:portable

package tessellator

import "math/bits"

// Patch is what the lanes need to know of a patch's factors. It is all words.
type Patch struct {
	primitives uint32
	reciprocal uint32   // for isolines: of the primitives in a line
	outer      [4]ruler // for isolines: along the lines, and across them
	inner      [2]ruler // along u, and along v

	// The seams of ring 0 join unrelated factors, so they are spelled out.
	marks [5]mark      // before each seam, and after the last
	steps [4][2]uint32 // a seam's first 64 steps, with a bit set for each inner one
}

// mark is a position in ring 0, and where each row last stepped before it.
type mark uint32

func newMark(position, afterInner, afterOuter uint32) mark {
	return mark(position<<20 | afterInner<<10 | afterOuter)
}

func (m mark) position() uint32   { return uint32(m) >> 20 }
func (m mark) afterInner() uint32 { return uint32(m) >> 10 & 0x3ff }
func (m mark) afterOuter() uint32 { return uint32(m) & 0x3ff }

// reciprocalBits makes the quotient exact for up to 64 lines of 65 points.
const reciprocalBits = 20

// PatchOf prepares a patch from its outer factors, followed by its inner ones.
//
//wavelift:builtin
func PatchOf(mode Mode, minFactor, maxFactor float32, factors [6]float32) Patch {
	var p Patch
	if mode.has(areaDomains) {
		var clamped [6]uint32
		for i := range 2*mode.edges() - 2 {
			clamped[i] = clampFactor(mode, factors[i], minFactor, maxFactor)
		}
		p = areaPatch(mode, clamped)
	} else {
		const integerSpacing = 0
		p.outer[0] = newRuler(mode, clampFactor(mode, factors[0], minFactor, maxFactor))
		p.outer[1] = newRuler(integerSpacing, clampFactor(integerSpacing, factors[1], minFactor, maxFactor))
		n := p.perLine(mode)
		p.primitives, p.reciprocal = n*p.outer[1].segments(), (1<<reciprocalBits+n-1)/n
	}
	for edge := range mode.edges() {
		if !isPositive(factors[edge]) {
			p.primitives = 0
		}
	}
	return p
}

// perLine is how many primitives an isoline has.
func (p Patch) perLine(mode Mode) uint32 {
	if mode.has(pointMode) {
		return p.outer[0].segments() + 1
	}
	return p.outer[0].segments()
}

func areaPatch(mode Mode, factors [6]uint32) (p Patch) {
	edges := mode.edges()
	uncut := max(factors[0], factors[1], factors[2], factors[3], factors[4], factors[5]) == one
	// If anything is cut, there must be an inside.
	least := uint32(2 * one)
	if uncut {
		least = one
	} else if mode.has(oddSpacing) {
		least = one + 1
	}
	for i := range edges - 2 {
		p.inner[i] = newRuler(mode, max(factors[edges+i], least))
	}
	for edge := range edges {
		p.outer[edge] = newRuler(mode, factors[edge])
		// An uncut patch has no seams: all of it is the centre.
		if outer, before := p.outer[edge].segments(), p.marks[edge]; mode.has(pointMode) {
			p.marks[edge+1] = newMark(before.position()+outer, 0, 0)
		} else if !uncut {
			p.steps[edge], p.marks[edge+1] = stitch(before, outer, p.along(mode, edge).segments())
		}
	}

	p.primitives = p.marks[edges].position()
	if u, v := p.sides(mode, 1); mode.has(pointMode) {
		p.primitives += pointsWithin(mode, u, v)
	} else if uncut {
		p.primitives = edges - 2
	} else {
		p.primitives += trianglesWithin(mode, u, v)
	}
	return p
}

// stitch orders the steps of a seam of ring 0, given the segments of its two
// rulers. The second half mirrors the first.
func stitch(before mark, outer, inner uint32) (steps [2]uint32, after mark) {
	// A half has 32 places for segments. As a factor grows they fill in breadth-first
	// order of a binary tree, and the seam takes them from left to right.
	mask, n := uint64(0), min(outer/2, 1)
	stride := uint32(32) >> bits.Len32(max(outer, inner)/2-1)
	for place := stride; place < 32; place += stride {
		order := (32 + place) >> (bits.TrailingZeros32(place) + 1)
		if order < inner/2 {
			mask |= 1 << n
			n++
		}
		if order < outer/2 {
			n++
		}
	}
	// The middle segments come between the halves, the inner one first.
	start, second := before.position(), n+inner%2+outer%2
	end := start + second + n
	afterInner, afterOuter := before.afterInner(), end
	if mask != 0 {
		afterInner = end - uint32(bits.TrailingZeros64(mask))
	} else if inner%2 != 0 {
		afterInner = start + n + 1
	}
	if outer == 1 {
		afterOuter = start + second
	}
	mask |= uint64(inner%2)<<n | bits.Reverse64(mask)>>(64-n)<<second
	return [2]uint32{uint32(mask), uint32(mask >> 32)}, newMark(end, afterInner, afterOuter)
}
