package raster

import (
	"image"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/work"
)

// Window coordinates are integers, on the finest grid that a draw can ask for.
const (
	gridBits = 12
	pixel    = 1 << gridBits
)

type fixedPos struct{ x, y int64 }

func (a fixedPos) minus(b fixedPos) fixedPos { return fixedPos{a.x - b.x, a.y - b.y} }
func (a fixedPos) plus(b fixedPos) fixedPos  { return fixedPos{a.x + b.x, a.y + b.y} }
func (a fixedPos) cross(b fixedPos) int64    { return a.x*b.y - a.y*b.x }

// doubleArea is twice a triangle's area: positive if it runs clockwise in the window.
func doubleArea(a, b, c fixedPos) int64 { return b.minus(a).cross(c.minus(a)) }

// The values that are linear in the window.
const (
	depth = iota
	oneOverW
	iOverW
	_
	linearI
	_
	valueCount
)

// windowVertex is a vertex after the viewport transform.
type windowVertex struct {
	fixedPos
	values           [valueCount]float64
	size             [2]float32 // if it is drawn as a point
	hidden, original bool       // as in clipVertex
}

func (c windowVertex) moved(by fixedPos) windowVertex {
	c.fixedPos = c.plus(by)
	return c
}

// edge is a half plane: the positions where x*X + y*Y + C is not negative.
type edge struct{ x, y, c int64 }

// gradient is a value over the window, from a set-up primitive's origin.
type gradient struct{ start, x, y float64 }

// setupPrim is a convex shape of three or four sides, and the values across it.
type setupPrim struct {
	primitive
	edges   [4]edge // one that is all zeros keeps everything
	bounds  image.Rectangle
	origin  fixedPos
	values  [valueCount]gradient
	stipple stipple
	hull    []edge // all those of a conservative polygon, which is never cut into triangles
}

// at returns a value at a position. The conversions keep a compiler from fusing,
// so that every host gives the same pixels.
func (f *setupPrim) at(value int, s fixedPos) float64 {
	g := &f.values[value]
	return g.start + float64(g.x*float64(s.x-f.origin.x)) + float64(g.y*float64(s.y-f.origin.y))
}

// setUp takes the values from the first, second and last corners.
func setUp(p *primitive, outline []windowVertex) (f setupPrim, hasArea bool) {
	a, b, c := &outline[0], &outline[1], &outline[len(outline)-1]
	area := doubleArea(a.fixedPos, b.fixedPos, c.fixedPos)
	if area == 0 {
		return f, false
	}
	f.primitive, f.origin = *p, a.fixedPos
	for i := range outline {
		from, to := outline[i].fixedPos, outline[(i+1)%len(outline)].fixedPos
		if area < 0 {
			from, to = to, from
		}
		e := edge{from.y - to.y, to.x - from.x, from.cross(to)}
		if !e.isInclusive(p.rule) {
			e.c--
		}
		f.edges[i] = e
	}
	u, v := b.minus(a.fixedPos), c.minus(a.fixedPos)
	for i := range f.values {
		du, dv := b.values[i]-a.values[i], c.values[i]-a.values[i]
		f.values[i] = gradient{a.values[i],
			(float64(du*float64(v.y)) - float64(dv*float64(u.y))) / float64(area),
			(float64(dv*float64(u.x)) - float64(du*float64(v.x))) / float64(area)}
	}
	return f, true
}

// isInclusive reports whether a rule has samples on the edge inside.
func (e edge) isInclusive(r work.EdgeRule) bool {
	if e.x == 0 {
		return e.y > 0 != r.Bottom
	}
	return e.x > 0 != r.Right
}

// setInclusive overrides the rule for samples on the edge.
func (e *edge) setInclusive(r work.EdgeRule, inclusive bool) {
	if inclusive && !e.isInclusive(r) {
		e.c++
	} else if !inclusive && e.isInclusive(r) {
		e.c--
	}
}

func (s *Bin) addOutline(p *primitive, bias float64, outline ...windowVertex) {
	if f, ok := setUp(p, outline); ok {
		f.values[depth].start += bias
		s.keep(&f, outline)
	}
}

// addPolygon takes what clipping left of a triangle.
func (s *Bin) addPolygon(p *primitive, polygon []windowVertex) {
	var area, largest int64
	var slope float64
	for i := 2; i < len(polygon); i++ {
		part := doubleArea(polygon[0].fixedPos, polygon[i-1].fixedPos, polygon[i].fixedPos)
		area += part
		if max(part, -part) > largest && (s.Raster.Front.Bias.Slope != 0 || s.Raster.Back.Bias.Slope != 0) {
			f, _ := setUp(p, []windowVertex{polygon[0], polygon[i-1], polygon[i]})
			largest, slope = max(part, -part), pixel*max(math.Abs(f.values[depth].x), math.Abs(f.values[depth].y))
		}
	}
	face := &s.Raster.Front
	clockwise := area > 0
	if area == 0 && slices.ContainsFunc(polygon, func(v windowVertex) bool { return !v.original }) {
		clockwise = s.wasClockwise(p) // an edge that lies in a plane may still be drawn
	}
	p.front = clockwise == s.Raster.FrontClockwise
	if !p.front {
		face = &s.Raster.Back
	}
	if face.Culled {
		return
	}
	bias := s.offset(face.Bias, polygon, slope)
	p.rule = s.Raster.EdgeRules[face.Fill]
	for i, c := range polygon {
		switch {
		case face.Fill == work.Points && c.original && !c.hidden:
			s.addCorner(*p, c, bias)
		case face.Fill == work.Lines && !c.hidden:
			s.addLine(p, c, polygon[(i+1)%len(polygon)], bias)
		case face.Fill == work.Triangles && i >= 2 && doubleArea(polygon[0].fixedPos, polygon[i-1].fixedPos, c.fixedPos) > 0 == (area > 0):
			s.addOutline(p, bias, polygon[0], polygon[i-1], c)
		}
	}
}

// wasClockwise tells how a triangle turned before it was clipped: on the grid, if it is all before the eye.
func (s *Bin) wasClockwise(p *primitive) bool {
	var at [3][4]float64
	var onGrid [3]fixedPos
	for i := range at {
		at[i] = s.clipPosition(p.vertices[i])
		projected, _ := s.project(p, &clipVertex{position: at[i]})
		onGrid[i] = projected.fixedPos
	}
	if min(at[0][3], at[1][3], at[2][3]) > 0 {
		return doubleArea(onGrid[0], onGrid[1], onGrid[2]) > 0
	}
	var determinant float64
	for i, a := range at {
		b, c := at[(i+1)%3], at[(i+2)%3]
		determinant += float64((float64(a[0]*b[1]) - float64(b[0]*a[1])) * c[3])
	}
	return determinant*float64(p.viewport.Scale[0])*float64(p.viewport.Scale[1]) > 0
}

// offset is the depth bias of a primitive that has some slope.
func (s *Bin) offset(b work.Bias, corners []windowVertex, slope float64) float64 {
	if b == (work.Bias{}) {
		return 0
	}
	exponent := 0
	if s.Raster.FloatBias {
		deepest := 0x1p-126
		for _, c := range corners {
			deepest = max(deepest, math.Abs(c.values[depth]))
		}
		exponent = math.Ilogb(deepest)
	}
	bias := float64(slope*float64(b.Slope)) + math.Ldexp(float64(b.Units), exponent-int(s.Raster.BiasBits))
	switch limit := float64(s.Raster.BiasClamp); {
	case limit > 0:
		return min(bias, limit)
	case limit < 0:
		return max(bias, limit)
	}
	return bias
}

// addRectangle adds the corner that is opposite the right angle.
func (s *Bin) addRectangle(p *primitive, c []windowVertex) {
	if s.Raster.BoundingBoxes {
		s.addBoundingBox(p, c)
		return
	}
	first, least := 0, int64(math.MaxInt64)
	for i := range 3 {
		u, v := c[(i+1)%3].minus(c[i].fixedPos), c[(i+2)%3].minus(c[i].fixedPos)
		if dot := u.x*v.x + u.y*v.y; max(dot, -dot) < least {
			first, least = i, max(dot, -dot)
		}
	}
	square, next, last := c[first], c[(first+1)%3], c[(first+2)%3]
	s.addOutline(p, s.offset(s.Raster.Front.Bias, c, 0), square, next, next.moved(last.minus(square.fixedPos)), last)
}

// addBoundingBox carries a triangle's values on to the corners of the box around it.
func (s *Bin) addBoundingBox(p *primitive, c []windowVertex) {
	triangle, hasArea := setUp(p, c)
	if !hasArea {
		return
	}
	left, right, top, bottom := min(c[0].x, c[1].x, c[2].x), max(c[0].x, c[1].x, c[2].x), min(c[0].y, c[1].y, c[2].y), max(c[0].y, c[1].y, c[2].y)
	outline := []windowVertex{{fixedPos: fixedPos{left, top}}, {fixedPos: fixedPos{right, top}}, {fixedPos: fixedPos{right, bottom}}, {fixedPos: fixedPos{left, bottom}}}
	box, _ := setUp(p, outline)
	box.origin, box.values = triangle.origin, triangle.values
	box.values[depth].start += s.offset(s.Raster.Front.Bias, c, 0)
	s.keep(&box, outline)
}

// addCorner draws a vertex of an unfilled triangle. Its weights are those of the vertex, unless a sprite needs them.
func (s *Bin) addCorner(p primitive, c windowVertex, bias float64) {
	if s.sprites {
		own := p.vertices[int(math.Round(c.values[linearI]+2*c.values[linearI+1]))%3]
		p.vertices, p.sprite = [3]Vertex{own, own, own}, true
		clear(c.values[iOverW:])
	}
	s.addPoint(&p, c, bias)
}

func (s *Bin) addPoint(p *primitive, c windowVertex, bias float64) {
	// A radius has four bits of fraction.
	radius := func(size float32) int64 {
		if !(size > 0) {
			return 0
		}
		return int64(min(size, 1<<13)*8) << (gridBits - 4)
	}
	x, y := radius(c.size[0]), radius(c.size[1])
	square := [4]windowVertex{c.moved(fixedPos{-x, -y}), c.moved(fixedPos{x, -y}), c.moved(fixedPos{x, y}), c.moved(fixedPos{-x, y})}
	for axis, far := range [2]*windowVertex{&square[1], &square[3]} {
		if p.sprite {
			far.values[linearI+axis], far.values[iOverW+axis] = 1, c.values[oneOverW]
		}
	}
	s.addOutline(p, bias, square[:]...)
}

func lineSlope(from, to windowVertex) float64 {
	d := to.minus(from.fixedPos)
	return pixel * math.Abs(to.values[depth]-from.values[depth]) / float64(max(d.x, -d.x, d.y, -d.y, 1))
}

// addLine includes a sample at the start, and not one at the end.
func (s *Bin) addLine(p *primitive, from, to windowVertex, bias float64) {
	r, d := &s.Raster, to.minus(from.fixedPos)
	if d == (fixedPos{}) {
		return
	}
	radius, length := float64(r.LineWidth)*pixel/2, math.Hypot(float64(d.x), float64(d.y))
	major := max(d.x, -d.x, d.y, -d.y)
	if r.SlopedWidth && !r.SquareLines {
		const step = pixel / 16 // the radius keeps its register's four bits of fraction
		radius = math.Floor(radius*length/float64(major)/step) * step
	}
	side := fixedPos{int64(radius), 0}
	switch {
	case r.SquareLines:
		side = fixedPos{int64(-radius * float64(d.y) / length), int64(radius * float64(d.x) / length)}
	case major == max(d.x, -d.x):
		side = fixedPos{0, int64(radius)}
	}
	other := fixedPos{}.minus(side)
	outline := []windowVertex{from.moved(side), to.moved(side), to.moved(other), from.moved(other)}
	f, ok := setUp(p, outline)
	if !ok {
		return
	}
	f.edges[3].setInclusive(p.rule, true)
	f.edges[1].setInclusive(p.rule, false)
	if r.DiamondLines && !r.SquareLines && s.Multisample.Samples == 1 {
		f.edges[3].moveToDiamond(from.fixedPos, 0)
		f.edges[1].moveToDiamond(to.fixedPos, -1)
		outline = append(outline, from.moved(fixedPos{-pixel, -pixel}), from.moved(fixedPos{pixel, pixel}))
	}
	f.values[depth].start += bias
	if r.Stipple.Repeat != 0 {
		f.stipple = s.advanceStipple(from.fixedPos, to.fixedPos)
	}
	s.keep(&f, outline)
}

// moveToDiamond gives an edge a value at the centre of the pixel whose diamond
// holds a line's end, if one does.
func (e *edge) moveToDiamond(end fixedPos, value int64) {
	center := fixedPos{end.x&^(pixel-1) + pixel/2, end.y&^(pixel-1) + pixel/2}
	if d := end.minus(center); max(d.x, -d.x)+max(d.y, -d.y) < pixel/2 {
		e.c = value - e.x*center.x - e.y*center.y
	}
}
