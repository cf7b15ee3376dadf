//wavelift:portable

package tessellator

// Size bounds a group. It must have room for one primitive and its vertices.
type Size struct{ Vertices, Primitives uint32 }

// Lane is the vertex and the primitive of a group that have the lane's number.
type Lane struct {
	U, V          float32
	VertexIndices [3]uint32 // the lanes of the primitive's vertices, then zeros
}

// Each triangle's lane holds the vertex that its step adds. The lanes after the
// last triangle hold the vertices that no step of the group need add.
const (
	firstOuter    = iota // the outer row's point before the group's first step
	firstInner           // the inner row's
	lastRingInner        // the inner row's point at the start of the group's last ring
	lastRingOuter        // the outer row's, which only the centre of a quad needs
)

func extraVertices(mode Mode) uint32 {
	if mode.has(quadDomain) {
		return lastRingOuter + 1
	}
	return lastRingInner + 1
}

// capacity is how many primitives each group but the last has.
func capacity(mode Mode, size Size) uint32 {
	n := size.Vertices
	switch {
	case mode.has(pointMode):
	case mode.has(areaDomains):
		n -= min(n, extraVertices(mode))
	default:
		n /= 2
	}
	return max(min(n, size.Primitives), 1)
}

// Groups returns how many groups a patch needs, which is 0 if it is culled.
//
//wavelift:builtin
func Groups(mode Mode, size Size, p Patch) uint32 {
	n := capacity(mode, size)
	return (p.primitives + n - 1) / n
}

// CountsOf returns how many vertices and primitives a group has. Past the
// patch's last group, it has none.
//
//wavelift:builtin
func CountsOf(mode Mode, size Size, p Patch, group uint32) (vertices, primitives uint32) {
	n := capacity(mode, size)
	primitives = min(n, p.primitives-min(p.primitives, group*n))
	switch {
	case mode.has(pointMode) || primitives == 0:
		return primitives, primitives
	case !mode.has(areaDomains):
		return 2 * primitives, primitives
	case primitives == 1: // it cannot reach another ring
		return 3, 1
	}
	return primitives + extraVertices(mode), primitives
}

// LaneOf returns a lane's vertex and primitive. Either is meaningless if the
// lane is beyond the group's count of them.
//
//wavelift:builtin
func LaneOf(mode Mode, size Size, p Patch, group, lane uint32) Lane {
	n := capacity(mode, size)
	first := group * n
	var u, v uint32
	indices := [3]uint32{lane}
	switch {
	case mode.has(areaDomains) && mode.has(pointMode):
		u, v = p.coordinates(mode, p.pointAt(mode, first+lane))
	case mode.has(areaDomains):
		var at point
		at, indices = p.triangleLane(mode, first, min(n, p.primitives-first), lane)
		u, v = p.coordinates(mode, at)
	case mode.has(pointMode):
		u, v = p.onIsoline(mode, first+lane, 0)
	default:
		u, v = p.onIsoline(mode, first+lane/2, lane%2)
		indices = [3]uint32{2 * lane, 2*lane + 1}
	}
	return Lane{float32(u) * (1.0 / one), float32(v) * (1.0 / one), indices}
}

// onIsoline returns the coordinates of a primitive's vertex.
func (p Patch) onIsoline(mode Mode, primitive, vertex uint32) (u, v uint32) {
	line := primitive * p.reciprocal >> reciprocalBits
	return p.outer[0].at(primitive - line*p.perLine(mode) + vertex), p.outer[1].at(line)
}

// triangleLane is LaneOf for a group of count triangles, from number first on.
func (p Patch) triangleLane(mode Mode, first, count, lane uint32) (point, [3]uint32) {
	n, extra := first+min(lane, count-1), lane-count
	if extra <= firstInner {
		n = first
	}
	s := p.stepAt(mode, n)
	indices := s.vertexIndices(mode, first, count, lane)

	inner, ahead := s.isInner, uint32(1)
	if lane >= count {
		inner, ahead = extra != firstOuter && (extra != lastRingOuter || !mode.has(quadDomain)), 0
	}
	if lane >= count+lastRingInner {
		s.outer, s.inner = 0, 0
		if !s.centre || !mode.has(quadDomain) {
			s.edge = 0
		}
	}
	return p.rowPoint(mode, s, inner, ahead), indices
}

// vertexIndices returns the lanes of the vertices of the step that a lane takes.
func (s step) vertexIndices(mode Mode, first, count, lane uint32) [3]uint32 {
	// The lane of a step before the group wraps round, and loses to the extra one.
	outer := min(s.afterOuter-(first+1), count+firstOuter)
	inner := min(s.afterInner-(first+1), count+firstInner)
	// If the ring starts within the group, a row may have taken no step yet.
	if s.ringStart > first {
		if mode.has(quadDomain) && s.centre {
			if s.afterOuter <= s.ringStart {
				outer = count + lastRingOuter
			}
		} else if first+lane == s.ringStart {
			outer = inner // the previous ring's inner row closed there
		}
		if s.afterInner <= s.ringStart {
			// The inner row ends where it starts. If not in this group, the ring is its last.
			inner = s.afterLastInner - (first + 1)
			if inner >= count {
				inner = count + lastRingInner
			}
		}
	}
	a, b, c := outer, lane, inner
	if s.innerFirst {
		a, b, c = inner, outer, lane
	}
	if mode.has(clockwise) {
		return [3]uint32{a, b, c}
	}
	return [3]uint32{a, c, b}
}
