package geometry

import (
	"slices"

	"github.com/wavelift/wavelift/internal/work"
)

// point is a place in a patch's domain.
type point struct{ u, v fixed }

// mesh is what a patch is cut into.
type mesh struct {
	points       []point
	indices      []uint32 // of each primitive's vertices
	vertsPerPrim int
}

// tessellator cuts patches by the rules of Direct3D 11, which the hardware
// follows. It keeps its last result, since neighbours tend to be alike.
type tessellator struct {
	mesh
	state   work.Tessellation
	factors [6]float32
	numbers map[point]uint32
}

// cut takes the factors in the order of the ring: outer ones, then inner ones.
func (t *tessellator) cut(state *work.Tessellation, factors [6]float32) *mesh {
	if t.numbers == nil {
		t.numbers = map[point]uint32{}
	} else if t.state == *state && t.factors == factors {
		return &t.mesh
	}
	clear(t.numbers)
	t.state, t.factors, t.mesh = *state, factors, mesh{t.points[:0], t.indices[:0], 3}

	edges := int(state.Domain) + 2
	if slices.ContainsFunc(factors[:edges], func(f float32) bool { return !(f > 0) }) {
		return &t.mesh
	}
	var clamped [6]fixed
	for i, f := range factors[:state.Domain.Factors()] {
		factors[i] = min(max(f, state.MinFactor), state.MaxFactor)
		clamped[i] = clampFactor(factors[i], state.Spacing)
	}
	if state.Domain == work.Isolines {
		t.isolines(newRuler(clamped[0], state.Spacing), newRuler(clampFactor(factors[1], work.IntegerSpacing), work.IntegerSpacing))
	} else {
		t.area(clamped[:edges], clamped[edges:state.Domain.Factors()])
	}
	return &t.mesh
}

// scatter makes a primitive of each point, also of those that coincide.
func (t *tessellator) scatter(points ...point) {
	for _, p := range points {
		t.points, t.indices, t.vertsPerPrim = append(t.points, p), append(t.indices, uint32(len(t.points))), 1
	}
}

func (t *tessellator) connect(corners ...point) {
	if len(corners) == 3 && !t.state.Clockwise {
		corners[1], corners[2] = corners[2], corners[1]
	}
	for _, p := range corners {
		n, ok := t.numbers[p]
		if !ok {
			n = uint32(len(t.points))
			t.numbers[p], t.points = n, append(t.points, p)
		}
		t.indices = append(t.indices, n)
	}
}

func (t *tessellator) isolines(along, across ruler) {
	t.vertsPerPrim = 2
	for line := range across.segments() {
		for i := range along.segments() + 1 {
			if p := (point{along.at(i), across.at(line)}); t.state.Points {
				t.scatter(p)
			} else if i > 0 {
				t.connect(point{along.at(i - 1), p.v}, p)
			}
		}
	}
}

// area cuts a triangle or a quad into rings, and stitches each to the next.
func (t *tessellator) area(outer, inner []fixed) {
	spacing := t.state.Spacing
	if max(slices.Max(outer), slices.Max(inner)) == one {
		t.uncut()
		return
	}
	// Something is cut, so there must be an inside.
	least := 2 * one
	if spacing == work.OddSpacing {
		least = one + 1
	}
	u, v := newRuler(max(inner[0], least), spacing), newRuler(max(inner[len(inner)-1], least), spacing)
	side := quadSide
	if len(outer) == 3 {
		side = triangleSide
	}
	rings := min(u.side(), v.side())
	if t.state.Points {
		t.scatterRings(outer, rings, side, u, v)
		return
	}
	for ring := range rings {
		for edge, factor := range outer {
			in := side(edge, ring+1, u, v)
			if ring > 0 {
				t.stitchEvenly(side(edge, ring, u, v), in)
				continue
			}
			r, along := newRuler(factor, spacing), [2]ruler{v, u}[edge%2]
			t.stitchUnevenly(side(edge, 0, r, r), in, r, along)
		}
	}
	switch first, second := side(0, rings, u, v), side(1, rings, u, v); {
	case len(first) == 1 || len(second) == 1:
	case len(outer) == 3:
		t.connect(first[0], first[1], second[1])
	case len(second) > len(first):
		t.stitchStrip(second, side(3, rings, u, v), false)
	default:
		t.stitchStrip(first, side(2, rings, u, v), v.odd)
	}
}

// uncut is a patch whose factors are all 1.
func (t *tessellator) uncut() {
	corners := []point{{0, 0}, {one, 0}, {one, one}, {0, one}}
	if t.state.Domain == work.TriangleDomain {
		corners = []point{{0, one}, {0, 0}, {one, 0}}
	}
	switch {
	case t.state.Points:
		t.scatter(corners...)
	case len(corners) == 3:
		t.connect(corners...)
	default:
		t.connect(corners[0], corners[1], corners[3])
		t.connect(corners[1:]...)
	}
}

// scatterRings goes round each ring, from the outside in. The last may have
// shrunk to a row.
func (t *tessellator) scatterRings(outer []fixed, last int, side func(edge, ring int, u, v ruler) []point, u, v ruler) {
	for edge, factor := range outer {
		r := newRuler(factor, t.state.Spacing)
		t.scatter(side(edge, 0, r, r)[:r.segments()]...)
	}
	for ring := 1; ring <= last; ring++ {
		switch first, second := side(0, ring, u, v), side(1, ring, u, v); {
		case len(second) == 1:
			t.scatter(first...)
		case len(first) == 1:
			t.scatter(second...)
		default:
			for edge := range outer {
				points := side(edge, ring, u, v)
				t.scatter(points[:len(points)-1]...)
			}
		}
	}
}

// quadSide returns the points of one side of a ring, clockwise. Ring 0 is the outermost.
func quadSide(edge, ring int, u, v ruler) (points []point) {
	along, across := v, u
	if edge%2 == 1 {
		along, across = u, v
	}
	depth := across.at(ring)
	if edge >= 2 {
		depth = one - depth
	}
	for i := ring; i <= along.segments()-ring; i++ {
		if edge%2 == 1 {
			points = append(points, point{along.at(i), depth})
		} else {
			points = append(points, point{depth, along.at(i)})
		}
	}
	if edge == 0 || edge == 3 {
		slices.Reverse(points)
	}
	return points
}

// triangleSide is quadSide for a triangle, which has one ruler.
func triangleSide(edge, ring int, r, _ ruler) (points []point) {
	const third, twoThirds = 0x5555, 0xaaaa
	if 2*ring == r.segments() {
		return []point{{third, third}}
	}
	depth := (r.at(ring)*twoThirds + half) / one
	place := func(edge, i int) point {
		if edge != 1 {
			i = r.segments() - i
		}
		along := r.at(i) - (depth+1)/2
		return [3]point{{depth, along}, {along, depth}, {along, one - along - depth}}[edge]
	}
	for i := ring; i < r.segments()-ring; i++ {
		points = append(points, place(edge, i))
	}
	return append(points, place((edge+1)%3, ring))
}

// seam is what is left of two rows of points that are being joined by triangles.
type seam struct {
	*tessellator
	out, in []point
}

func (s *seam) stepOutside() {
	s.connect(s.out[0], s.out[1], s.in[0])
	s.out = s.out[1:]
}

func (s *seam) stepInside() {
	s.connect(s.in[0], s.out[0], s.in[1])
	s.in = s.in[1:]
}

// cross joins the next segment of each row. The diagonal leaves the outer row
// first, or else the inner one.
func (s *seam) cross(fromOutside bool) {
	out, in := s.out, s.in
	if fromOutside {
		s.connect(out[0], in[1], in[0])
		s.connect(out[0], out[1], in[1])
	} else {
		s.connect(in[0], out[0], out[1])
		s.connect(in[0], out[1], in[1])
	}
	s.out, s.in = out[1:], in[1:]
}

// stitchEvenly joins a row to one with two points fewer. Diagonals point at the middle.
func (t *tessellator) stitchEvenly(out, in []point) {
	s := seam{t, out, in}
	s.stepOutside()
	for i := range len(in) - 1 {
		s.cross(i < len(in)/2)
	}
	s.stepOutside()
}

// stitchStrip fills what the rings of a quad leave, between two opposite sides.
func (t *tessellator) stitchStrip(out, in []point, turnMiddle bool) {
	slices.Reverse(in)
	s := seam{t, out, in}
	for i := range len(in) - 1 {
		s.cross(turnMiddle && i == len(in)/2-1)
	}
}

// stitchUnevenly joins an edge to the first ring. Segments are taken in the
// order of their places, so that a growing factor changes few triangles.
func (t *tessellator) stitchUnevenly(out, in []point, outer, inner ruler) {
	const places = 33
	s := seam{t, out, in}
	outside := func(place int) {
		if birth(place) < outer.side() {
			s.stepOutside()
		}
	}
	inside := func(place int) {
		if place > 0 && birth(place) < inner.side() {
			s.stepInside()
		}
	}
	for place := range places {
		inside(place)
		outside(place)
	}
	if inner.odd {
		s.stepInside()
	}
	if outer.odd {
		s.connect(s.in[0], s.out[0], s.out[1])
		s.out = s.out[1:]
	}
	for place := places - 1; place >= 0; place-- {
		outside(place)
		inside(place)
	}
}
