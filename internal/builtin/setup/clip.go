//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// A line is clipped before it gets its width and its ends. The host would clip the quad.

// trim is the fraction of a line that each end has lost.
type trim struct{ start, end float32 }

// cut takes away what lies behind a plane, given the distances of the two ends.
func (s trim) cut(start, end float32) trim {
	switch {
	case start < 0 && end < 0:
		s.start = 2
	case start < 0:
		s.start = greater(s.start, start/(start-end))
	case end < 0:
		s.end = greater(s.end, end/(end-start))
	}
	return s
}

// toGuardBand returns a vertex's distances to the four sides.
func (p primitive) toGuardBand(m builtin.Memory, vertex uint32) [4]float32 {
	c, at := p.style.clip(p.position(m, vertex)), Address(p.frame.Table)+guardBandAt
	x, y := float32(loadFloat(m, at)*c.w), float32(loadFloat(m, at+4)*c.w)
	return [4]float32{x + c.x, x - c.x, y + c.y, y - c.y}
}

func (p primitive) beyondGuardBand(m builtin.Memory, vertex uint32) bool {
	d := p.toGuardBand(m, vertex)
	return d[0] < 0 || d[1] < 0 || d[2] < 0 || d[3] < 0
}

// clipLine returns the ends of what is left of a line. If nothing is, both are in one place.
func (p primitive) clipLine(m builtin.Memory, start, end uint32) (Vertex, Vertex) {
	a, b := p.loadVertex(m, start), p.loadVertex(m, end)
	var s trim
	for n := 0; n < PlaneDistance+planes; n++ {
		if p.clips>>n&1 != 0 {
			s = s.cut(a.Distances[n], b.Distances[n])
			a.Distances[n], b.Distances[n] = 1, 1
		}
	}
	if p.style.has(Guarded) {
		d, e := p.toGuardBand(m, start), p.toGuardBand(m, end)
		for n := 0; n < 4; n++ {
			s = s.cut(d[n], e[n])
		}
	}
	if s.start+s.end >= 1 {
		return a.hidden(), b.hidden()
	}
	from, to := p.style.clip(p.position(m, start)), p.style.clip(p.position(m, end))
	return p.slide(a, from, to, b.Perspective, s.start), p.slide(b, to, from, a.Perspective, s.end)
}

// slide moves an end of a line some way towards the other, which has some weights.
func (p primitive) slide(v Vertex, from, to vector, weights [2]float32, way float32) Vertex {
	if way == 0 {
		return v
	}
	at := [4]float32{mix(from.x, to.x, way), mix(from.y, to.y, way), mix(from.z, to.z, way), mix(from.w, to.w, way)}
	v.Position, _, _ = Place(p.style&^(DividedXY|DividedZ|ReciprocalW), p.frame, at)
	for i := 0; i < 2; i++ {
		v.Perspective[i], v.Linear[i] = mix(v.Perspective[i], weights[i], way), mix(v.Linear[i], weights[i], way*to.w/at[3])
	}
	return v
}

func mix(from, to, way float32) float32 { return from + float32(way*(to-from)) }
