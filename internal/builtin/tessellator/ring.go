//wavelift:portable

package tessellator

import "math"

// along returns the inner ruler that runs beside an edge.
func (p Patch) along(mode Mode, edge uint32) ruler {
	if mode.has(quadDomain) && edge%2 == 0 {
		return p.inner[1]
	}
	return p.inner[0]
}

// sides returns the segments in an inner ring's sides along u and along v.
func (p Patch) sides(mode Mode, ring uint32) (u, v uint32) {
	return p.along(mode, 1).segments() - 2*ring, p.along(mode, 0).segments() - 2*ring
}

// trianglesWithin counts those inside a ring with these sides.
func trianglesWithin(mode Mode, u, v uint32) uint32 {
	if mode.has(quadDomain) {
		return 2 * u * v
	}
	return 3 * u * u / 2
}

// pointsWithin counts those on and inside a ring with these sides.
func pointsWithin(mode Mode, u, v uint32) uint32 {
	if mode.has(quadDomain) {
		return (u + 1) * (v + 1)
	}
	return (3*(u+1)*(u+1) + 1) / 4
}

// ringOf returns the ring of a primitive that is past ring 0. Rings shrink
// evenly, so it solves trianglesWithin or pointsWithin for the shorter side.
func (p Patch) ringOf(mode Mode, primitive uint32) uint32 {
	u, v := p.sides(mode, 0)
	later, excess := p.primitives-1-primitive, max(u, v)-min(u, v)
	switch {
	case mode.has(quadDomain) && mode.has(pointMode):
		return (min(u, v) - (sqrt(4*later+excess*excess)-excess)/2) / 2
	case mode.has(quadDomain):
		return (min(u, v) - 1 - (sqrt(2*later+excess*excess)-excess)/2) / 2
	case mode.has(pointMode):
		return (u - sqrt((4*later+2)/3)) / 2
	}
	return (u - 1 - sqrt((2*later+1)/3)) / 2
}

// sqrt returns the integer square root of x's low 15 bits. Halving the exponent
// and one Newton step come within a third above the root, so the result does not
// depend on how exactly a device divides.
func sqrt(x uint32) uint32 {
	x &= 1<<15 - 1
	f := float32(x)
	guess := math.Float32frombits(math.Float32bits(f)/2 + bitsOf1/2)
	root := uint32(guess+f/guess+0.5) / 2
	if root*root > x {
		root--
	}
	return root
}

// point is a point of a ring. Edges and indices run clockwise, and the end of a
// side may stand for the start of the next.
type point struct{ ring, edge, index uint32 }

// pointAt returns the primitive with this number in point mode.
func (p Patch) pointAt(mode Mode, n uint32) point {
	if n < p.marks[mode.edges()].position() {
		at := point{index: n}
		for edge := uint32(1); edge < mode.edges(); edge++ {
			if start := p.marks[edge].position(); n >= start {
				at.edge, at.index = edge, n-start
			}
		}
		if mode.has(quadDomain) && p.inner[0].segments() == 1 {
			at.edge = (at.edge + 1) % 4 // an uncut quad starts at the origin
		}
		return at
	}
	ring := p.ringOf(mode, n)
	u, v := p.sides(mode, ring)
	edge, index := divideAmongEdges(mode, n+pointsWithin(mode, u, v)-p.primitives, u, v)
	return point{ring, edge, index}
}

// divideAmongEdges finds item n of a ring whose edges along u and v have so many each.
func divideAmongEdges(mode Mode, n, u, v uint32) (edge, index uint32) {
	if n >= u+v {
		edge, n = 2, n-(u+v)
	}
	if n >= v && (mode.has(quadDomain) || edge == 0) {
		edge, n = edge+1, n-v
	}
	return edge, n
}

// coordinates returns where a point lies in the domain.
func (p Patch) coordinates(mode Mode, at point) (u, v uint32) {
	r := p.outer[0]
	for edge := uint32(1); edge < mode.edges(); edge++ {
		if at.edge == edge {
			r = p.outer[edge]
		}
	}
	if at.ring != 0 {
		r = p.along(mode, at.edge)
	}
	if mode.has(quadDomain) {
		return quadCoordinates(at, r, p.along(mode, at.edge+1))
	}
	return triangleCoordinates(mode, at, r)
}

func quadCoordinates(at point, along, across ruler) (u, v uint32) {
	i, depth := at.ring+at.index, across.at(at.ring)
	if at.edge == 0 || at.edge == 3 {
		i = along.segments() - i
	}
	if at.edge >= 2 {
		depth = one - depth
	}
	u, v = depth, along.at(i)
	if at.edge%2 == 1 {
		return v, u
	}
	return u, v
}

func triangleCoordinates(mode Mode, at point, r ruler) (u, v uint32) {
	const third, twoThirds = 0x5555, 0xaaaa
	edge, i := at.edge, at.ring+at.index
	// Two sides would round their common corner differently. It belongs to the later one.
	if i+at.ring == r.segments() {
		edge, i = edge+1, at.ring
		if edge == 3 {
			edge = 0
		}
	}
	if edge != 1 {
		i = r.segments() - i
	}
	depth := (r.beforeMiddle(at.ring)*twoThirds + half) / one
	u, v = r.at(i)-(depth+1)/2, depth
	if edge == 0 {
		u, v = v, u
	} else if edge == 2 {
		v = one - u - depth
	}
	if !mode.has(oddSpacing) && 2*at.ring == r.segments() {
		return third, third
	}
	return u, v
}
