//wavelift:portable

package tessellator

import "math/bits"

// step is a triangle of a seam. Its corners are the current point of each row,
// and the next point of one.
type step struct {
	ring, edge   uint32
	outer, inner uint32 // the index of each row's current point
	isInner      bool   // it is the inner row that advances
	innerFirst   bool   // the corners are (inner, outer, next), not (outer, next, inner)
	centre       bool   // it is in what the innermost ring encloses, so both rows are of that ring

	// These are numbers of triangles in the patch.
	afterOuter, afterInner uint32 // one past each row's previous step; at most ringStart if the ring has had none
	ringStart              uint32
	afterLastInner         uint32 // one past the inner step that closes the ring, or 0
}

// stepAt returns the triangle with this number.
func (p Patch) stepAt(mode Mode, n uint32) step {
	if n < p.marks[mode.edges()].position() {
		return p.outermostStep(mode, n)
	}
	ring := p.ringOf(mode, n)
	u, v := p.sides(mode, ring)
	start := p.primitives - trianglesWithin(mode, u, v)
	if mode.has(quadDomain) && min(u, v) == 1 {
		return centreStep(ring, u, v, start, n)
	}
	return p.regularStep(mode, ring, u, v, start, n)
}

// outermostStep reads a step of ring 0 from its seam's mask.
func (p Patch) outermostStep(mode Mode, n uint32) (s step) {
	before, after, steps := mark(0), p.marks[1], p.steps[0]
	for edge := uint32(1); edge < mode.edges(); edge++ {
		if n >= p.marks[edge].position() {
			s.edge, before, after, steps = edge, p.marks[edge], p.marks[edge+1], p.steps[edge]
		}
	}
	s.afterOuter, s.afterInner = before.afterOuter(), before.afterInner()
	start := before.position()
	i, length := n-start, after.position()-start

	word := steps[0]
	if i >= 32 { // only with factors above 17
		mirrored := bits.Reverse64(uint64(steps[1])<<32|uint64(steps[0])) >> (-length % 64)
		for w, next := range [3]uint32{steps[1], uint32(mirrored), uint32(mirrored >> 32)} {
			if i/32 > uint32(w) {
				s, word, start = s.past(start, word, ^word), next, start+32
			}
		}
	}
	bit := uint32(1) << (i % 32)
	s = s.past(start, word&(bit-1), ^word&(bit-1))
	s.outer, s.isInner = i-s.inner, word&bit != 0

	oddOuter := mode.has(oddSpacing) || !mode.has(evenSpacing) && (length-p.along(mode, s.edge).segments())%2 != 0
	s.innerFirst = s.isInner || oddOuter && i == length/2
	return s
}

// past counts the steps in two masks, whose bit 0 is the triangle start.
func (s step) past(start, inner, outer uint32) step {
	s.inner += uint32(bits.OnesCount32(inner))
	if inner != 0 {
		s.afterInner = start + uint32(bits.Len32(inner))
	}
	if outer != 0 {
		s.afterOuter = start + uint32(bits.Len32(outer))
	}
	return s
}

// regularStep is a step of an inner ring. Its seams have an outer step at each
// end, and between them pairs of steps whose diagonals point at the middle:
//
//	O IO IO OI OI O
//
// The centre of a triangle is a ring with only the first of those steps.
func (p Patch) regularStep(mode Mode, ring, u, v, ringStart, n uint32) step {
	edge, i := divideAmongEdges(mode, n-ringStart, max(2*u-2, 1), max(2*v-2, 1))
	side, previous := v, u
	if edge%2 == 1 {
		side, previous = u, v
	}
	s := step{ring: ring, edge: edge, centre: !mode.has(quadDomain) && side == 1, afterOuter: n, ringStart: ringStart}
	if u > 2 {
		s.afterLastInner = ringStart + mode.edges()*(u+v-2) - trailingOuterSteps(u)
	}

	// Without the second O at the middle, the rows would alternate.
	start, middle, alternating := n-i, (side-1)&^1, i
	if i > middle {
		alternating--
	}
	s.inner, s.outer, s.isInner = alternating/2, i-alternating/2, alternating%2 != 0
	s.innerFirst = i > middle && i != 2*side-3

	// The previous inner step is in an earlier seam, unless this one has had any.
	if edge == 0 {
		previous += 2
	}
	s.afterInner = start - trailingOuterSteps(previous)
	if !mode.has(oddSpacing) && previous == 2 { // that seam is OO
		s.afterInner = start - 2 - trailingOuterSteps(side)
		if side == 2 {
			s.afterInner = 0
		}
	}
	if outermost := p.marks[mode.edges()]; start == outermost.position() {
		s.afterInner = outermost.afterInner()
	}
	if s.inner != 0 {
		s.afterInner = start + 2*s.inner
		if 2*s.inner > middle {
			s.afterInner++
		}
		if s.afterInner == n {
			s.afterOuter--
		}
	}
	return s
}

// trailingOuterSteps counts those that end a regular seam whose outer side has
// three segments or more.
func trailingOuterSteps(side uint32) uint32 {
	if side == 3 {
		return 2
	}
	return 1
}

// centreStep is a step of the strip that is left of a quad when its shorter side
// is down to one segment. The steps come in pairs: OI, or IO for a turned diagonal.
func centreStep(ring, u, v, start, n uint32) step {
	s := step{ring: ring, centre: true, ringStart: start}
	uncut, turnedPair := ring == 0, ^uint32(0)
	if u > v || uncut {
		s.edge = 1
	} else if v%2 != 0 {
		turnedPair = v / 2
	}
	pair, second := (n-start)/2, (n-start)%2 != 0
	turned := pair == turnedPair
	s.outer, s.inner = pair, pair
	s.isInner, s.innerFirst = second != turned, !turned && !uncut

	pairStart := start + 2*pair
	s.afterOuter, s.afterInner = pairStart, pairStart
	if pair != 0 && pair-1 == turnedPair {
		s.afterInner--
	} else if pair != 0 {
		s.afterOuter--
	}
	if second && turned {
		s.inner, s.afterInner = pair+1, n
	} else if second {
		s.outer, s.afterOuter = pair+1, n
	}
	return s
}

// rowPoint returns the current point of one of a step's rows, or one ahead of it.
func (p Patch) rowPoint(mode Mode, s step, inner bool, ahead uint32) point {
	at := point{s.ring, s.edge, s.outer + ahead}
	if inner {
		at = point{s.ring + 1, s.edge, s.inner + ahead}
	}
	if inner && s.centre { // the row runs backwards along the opposite side
		at.ring, at.edge = s.ring, s.edge+2
		if mode.has(quadDomain) {
			at.index = p.along(mode, s.edge).segments() - 2*s.ring - at.index
		}
	}
	return at
}
