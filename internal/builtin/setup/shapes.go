//wavelift:portable

package setup

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
)

// Hosts differ in how they draw points and lines, and have no rectangles, so
// each becomes a quad. Bit 0 of its corner goes along it, and bit 1 across.

// moved returns v some pixels further. That is linear in clip space, so it
// holds behind the eye too.
func (f Frame) moved(v Vertex, x, y float32) Vertex {
	v.Position[0] += x * f.perPixel() * v.Position[3]
	v.Position[1] += y * f.perPixel() * v.Position[3]
	return v
}

// point returns a corner of the clockwise square around a vertex.
func (p primitive) point(m builtin.Memory, vertex, corner uint32) Vertex {
	size := p.frame.PointSize
	if p.style.has(UsesPointSize) {
		size[0] = lesser(greater(p.float(m, p.vertex(vertex), p.record.PointSize), p.frame.MinPointSize), p.frame.MaxPointSize)
		size[1] = size[0]
	}
	width, height := builtin.Floor(8*size[0])/8, builtin.Floor(8*size[1])/8 // a radius has four bits of fraction
	s, t, right, down := float32(corner&1), float32(corner>>1), p.nudge(PointsRight), p.nudge(PointsBottom)
	v := p.frame.moved(p.loadVertex(m, vertex), (s-0.5)*width+right, (t-0.5)*height+down)
	if p.style.shape() == points {
		v.Perspective = [2]float32{s + right/greater(width, 0.125), t + down/greater(height, 0.125)}
		v.Linear = v.Perspective
	}
	return v
}

// outline returns one of the vertices of three lines or points, for a triangle's edges or
// corners. They turn as it does, so that the host culls and tests them as its face.
func (p primitive) outline(m builtin.Memory, n, corner uint32) Vertex {
	clockwise, part, isCap := p.snappedClockwise(m), n/lineCorners, n%lineCorners >= quadCorners
	edges, corners := p.style.has(FrontEdges), p.style.has(FrontPoints)
	if clockwise != p.style.has(FrontClockwise) {
		edges, corners = p.style.has(BackEdges), p.style.has(BackPoints)
	}
	switch {
	case (edges || corners) && p.lacksFlag(m, part), corners && isCap:
		return p.loadVertex(m, part).hidden()
	case edges:
		return p.line(m, part, (part+1)%3, corner, clockwise, isCap)
	case corners && p.style.has(Guarded) && p.beyondGuardBand(m, part):
		return p.loadVertex(m, part).hidden()
	case corners && clockwise:
		return p.point(m, part, corner)
	case corners:
		return p.point(m, part, corner^1)
	}
	return p.filled(m, min(n, 2)) // the other triangles have no area
}

// line returns a corner of the quad from one vertex to another, or of its cap.
func (p primitive) line(m builtin.Memory, start, end, corner uint32, clockwise, isCap bool) Vertex {
	v, other := p.clipLine(m, start, end)
	from, to := v.Position, other.Position
	if corner&1 != 0 && !isCap {
		v, other = other, v
	}
	dx, dy := float32(to[0]*from[3])-float32(from[0]*to[3]), float32(to[1]*from[3])-float32(from[1]*to[3])
	if dx == 0 && dy == 0 {
		return v
	}
	steep, major, minor := builtin.Abs(dy) > builtin.Abs(dx), dx, dy
	if steep {
		major, minor = dy, dx
	}
	slope, aside := minor/major, (float32(corner>>1)-0.5)*p.frame.LineWidth
	if major > 0 != steep != clockwise {
		aside = -aside
	}
	var along float32
	switch stretch := lengthOf(slope); {
	case slope == 0 && !steep:
		aside += p.nudge(LinesBottom)
	case slope == 0:
	case p.style.has(SquareLines):
		aside, along = aside/stretch, -slope*aside/stretch
	case p.style.has(SlopedWidth): // a radius has four bits of fraction, and a root may fall just short
		radius := builtin.Floor(16*builtin.Abs(aside)*stretch+0x1p-12) / 16
		if aside < 0 {
			radius = -radius
		}
		aside = radius
	}
	if along == 0 && from[3] > 0 && to[3] > 0 {
		v = p.end(v, other, steep, major < 0, isCap, corner&1 == 0)
	}
	if steep {
		return p.frame.moved(v, aside, along)
	}
	return p.frame.moved(v, along, aside)
}

// lengthOf is the length of (1, slope), for a slope of at most 1.
func lengthOf(slope float32) float32 {
	square, root := 1+slope*slope, float32(1.2)
	for i := 0; i < 3; i++ {
		root = (root + square/root) / 2
	}
	return root
}

// end slides an end along its line until the top-left rule gives the line's own:
// a pixel's centre at the start is drawn, and one at the end is not.
//
// In steep perspective, 1/w may reach zero on the way out, and no host can draw that.
// The end then stays. If it is the start, its one pixel is left to a second quad, the cap.
// Any other cap has no area.
func (p primitive) end(v, other Vertex, steep, backwards, isCap, outer bool) Vertex {
	x, y := p.frame.window(v)
	goalX, goalY := p.frame.window(other)
	if steep {
		x, y, goalX, goalY = y, x, goalY, goalX
	}
	centerX, centerY := builtin.Floor(x)+0.5, builtin.Floor(y)+0.5
	to := x
	if p.style.has(DiamondLines) && builtin.Abs(x-centerX)+builtin.Abs(y-centerY) < 0.5 {
		if builtin.Abs(goalX-centerX)+builtin.Abs(goalY-centerY) < 0.5 { // it never leaves the diamond
			return v.hidden()
		}
		to = centerX
	}
	if backwards && to == centerX {
		to += 1.0 / 256
	}
	if to == x || goalX == x { // ends that differ only by rounding give no direction
		return v
	}
	times := (to - x) / (goalX - x)
	rv := 1 / v.Position[3]
	if runsOut := rv+(times/other.Position[3]-times/v.Position[3]) < rv/maxGrowth; runsOut != isCap {
		return v
	}
	slid := v.towards(other, v, times)
	if isCap { // which has the weights of its pixel's centre all over
		v.Perspective = v.weightsTowards(other, (centerX-x)/(goalX-x))
		slid.Perspective = v.Perspective
		if !outer {
			return v
		}
	}
	v = slid

	// The end is now between two lines of the grid. The top-left rule decides a tie at a side
	// as if the shape lay a little to the left, so that is the way to round.
	slope := (goalY - y) / (goalX - x)
	steps := 256 * (to - x) * slope
	rounded := builtin.Floor(steps + 0x1p-12)
	if !steep && slope > 0 {
		rounded = -builtin.Floor(0x1p-12 - steps)
	}
	if steep {
		return p.frame.moved(v, (rounded-steps)/256, 0)
	}
	return p.frame.moved(v, 0, (rounded-steps)/256)
}

// weightsTowards returns the perspective weights some part of the way to another vertex,
// in the window. They hold even where 1/w is negative.
func (v Vertex) weightsTowards(other Vertex, part float32) (weights [2]float32) {
	own, others := (1-part)/v.Position[3], part/other.Position[3]
	for i := 0; i < 2; i++ {
		weights[i] = (v.Perspective[i]*own + other.Perspective[i]*others) / (own + others)
	}
	return weights
}

// window undoes Place's last steps.
func (f Frame) window(v Vertex) (x, y float32) {
	unit := f.Half() * f.Subpixels / v.Position[3]
	return builtin.RoundEven(v.Position[0]*unit)/f.Subpixels + f.Center(), builtin.RoundEven(v.Position[1]*unit)/f.Subpixels + f.Center()
}

// maxGrowth is how many times its own w a vertex may have once it is moved.
const maxGrowth = 256

// towards returns v plus some times a - b, in all that is linear in the window.
// It keeps v's distances.
func (v Vertex) towards(a, b Vertex, times float32) Vertex {
	rv, ra, rb := 1/v.Position[3], times/a.Position[3], times/b.Position[3]
	w := 1 / (rv + (ra - rb))
	if rv+(ra-rb) < rv/maxGrowth { // so far out, 1/w has run down to nothing, and the host would clip
		w = maxGrowth * v.Position[3]
	}
	for i := 0; i < 3; i++ {
		v.Position[i] = (float32(v.Position[i]*rv) + (float32(a.Position[i]*ra) - float32(b.Position[i]*rb))) * w
	}
	v.Position[3] = w
	for i := 0; i < 2; i++ {
		v.Perspective[i] = (v.Perspective[i]*rv + (a.Perspective[i]*ra - b.Perspective[i]*rb)) * w
		v.Linear[i] += times * (a.Linear[i] - b.Linear[i])
	}
	return v
}

func (p primitive) rectangle(m builtin.Memory, corner uint32) Vertex {
	a, b, c := p.loadVertex(m, 0), p.loadVertex(m, 1), p.loadVertex(m, 2)
	if p.style.has(BoundingBoxes) {
		return boundingBox(a, b, c, corner)
	}
	// The right angle faces the longest side. It becomes a.
	if ab, bc, ca := a.gap(b), b.gap(c), c.gap(a); ca > bc && ca >= ab {
		a, b = b, a
	} else if ab > bc {
		a, c = c, a
	}
	v := a
	switch corner {
	case 1:
		v = b
	case 2:
		v = c
	case 3:
		v = c.towards(b, a, 1)
	}
	if p.style.has(RectanglesBottom) {
		return p.nudgeRectangle(v, a, b, c)
	}
	return v
}

// boundingBox carries a triangle's values on to a corner of the box around it.
func boundingBox(a, b, c Vertex, corner uint32) Vertex {
	ax, bx, cx := a.Position[0]/a.Position[3], b.Position[0]/b.Position[3], c.Position[0]/c.Position[3]
	ay, by, cy := a.Position[1]/a.Position[3], b.Position[1]/b.Position[3], c.Position[1]/c.Position[3]
	x, y := lesser(ax, lesser(bx, cx)), lesser(ay, lesser(by, cy))
	if corner&1 != 0 {
		x = greater(ax, greater(bx, cx))
	}
	if corner&2 != 0 {
		y = greater(ay, greater(by, cy))
	}
	area := float32((bx-ax)*(cy-ay)) - float32((by-ay)*(cx-ax))
	if area == 0 {
		return a.hidden()
	}
	toB := (float32((x-ax)*(cy-ay)) - float32((y-ay)*(cx-ax))) / area
	toC := (float32((bx-ax)*(y-ay)) - float32((by-ay)*(x-ax))) / area
	v := a.towards(b, a, toB).towards(c, a, toC)
	v.Position[0], v.Position[1] = x*v.Position[3], y*v.Position[3]
	return v
}

// gap is the square of the distance in the window.
func (v Vertex) gap(to Vertex) float32 {
	dx := to.Position[0]/to.Position[3] - v.Position[0]/v.Position[3]
	dy := to.Position[1]/to.Position[3] - v.Position[1]/v.Position[3]
	return dx*dx + dy*dy
}

// culled reports whether one of the distances is negative at every vertex, or a NaN at any.
func (p primitive) culled(m builtin.Memory, distances uint32) bool {
	a, b, c, culled := p.loadVertex(m, 0).Distances, p.loadVertex(m, 1).Distances, p.loadVertex(m, 2).Distances, false
	for n := 0; n < PlaneDistance+planes; n++ {
		if distances>>n&1 != 0 {
			culled = culled || a[n] < 0 && b[n] < 0 && c[n] < 0 || isNaN(a[n]) || isNaN(b[n]) || isNaN(c[n])
		}
	}
	return culled
}

func isNaN(x float32) bool { return math.Float32bits(x)<<1 > 0xff000000 }

// outOfBand reports whether every vertex is beyond one side of the discard band.
func (p primitive) outOfBand(m builtin.Memory) bool {
	left, right, top, bottom := true, true, true, true
	for i := uint32(0); i < 3; i++ {
		c := p.style.clip(p.position(m, i))
		x, y := p.frame.DiscardBand[0]*c.w, p.frame.DiscardBand[1]*c.w
		left, right, top, bottom = left && c.x < -x, right && c.x > x, top && c.y < -y, bottom && c.y > y
	}
	return left || right || top || bottom
}

// scaled returns a vertex's window coordinates, less the viewport's offset in x
// and y, and 1/w.
func (p primitive) scaled(m builtin.Memory, i uint32) vector {
	d, view := p.style.divide(p.position(m, i)), p.frame.Viewport
	return vector{d.x * view.Scale[0], d.y * view.Scale[1], float32(d.z*view.Scale[2]) + view.Offset[2], d.w}
}

// turn is the determinant of x, y and w. Unlike an area in the window, it needs no division by
// w, which may be 0. The differences make it exactly 0 if two vertices are the same.
func turn(a, b, c vector) float32 {
	u, v := vector{b.x - a.x, b.y - a.y, 0, b.w - a.w}, vector{c.x - a.x, c.y - a.y, 0, c.w - a.w}
	return a.w*(float32(u.x*v.y)-float32(u.y*v.x)) + a.x*(float32(u.y*v.w)-float32(u.w*v.y)) + a.y*(float32(u.w*v.x)-float32(u.x*v.w))
}

// stretched returns a vertex in clip space, times the viewport's scale. All three are
// brought to a w near 1 by one power of two, so that their determinant stays in range.
func (p primitive) stretched(m builtin.Memory, i uint32) vector {
	largest := float32(0x1p-126)
	for n := uint32(0); n < 3; n++ {
		largest = greater(largest, builtin.Abs(p.style.clip(p.position(m, n)).w))
	}
	c, scale, by := p.style.clip(p.position(m, i)), p.frame.Viewport.Scale, reciprocalPower(largest)
	return vector{c.x * by * scale[0], c.y * by * scale[1], c.z * by * scale[2], c.w * by}
}

// clockwise tells how the part of a triangle that is before the eye turns.
func (p primitive) clockwise(m builtin.Memory) bool {
	return turn(p.stretched(m, 0), p.stretched(m, 1), p.stretched(m, 2)) > 0
}

// steepness returns a triangle's greater slope of depth, along x or y, as a fraction.
func (p primitive) steepness(m builtin.Memory) (rise, run float32) {
	a, b, c := p.stretched(m, 0), p.stretched(m, 1), p.stretched(m, 2)
	alongX := turn(vector{a.z, a.y, 0, a.w}, vector{b.z, b.y, 0, b.w}, vector{c.z, c.y, 0, c.w})
	alongY := turn(vector{a.x, a.z, 0, a.w}, vector{b.x, b.z, 0, b.w}, vector{c.x, c.z, 0, c.w})
	return greater(builtin.Abs(alongX), builtin.Abs(alongY)), builtin.Abs(turn(a, b, c))
}

// snappedClockwise is clockwise on the grid, which decides for a triangle with next to no area.
func (p primitive) snappedClockwise(m builtin.Memory) bool {
	var xs, ys [3]int64
	onGrid := true
	for i := uint32(0); i < 3; i++ {
		v := p.loadVertex(m, i)
		x, y := p.frame.window(v)
		xs[i], ys[i] = int64(int32(x*p.frame.Subpixels)), int64(int32(y*p.frame.Subpixels))
		onGrid = onGrid && v.Position[3] > 0 && builtin.Abs(x) < 2*HalfViewport && builtin.Abs(y) < 2*HalfViewport
	}
	if !onGrid {
		return p.clockwise(m)
	}
	return (xs[1]-xs[0])*(ys[2]-ys[0]) > (xs[2]-xs[0])*(ys[1]-ys[0])
}

// bias is what is added to the primitive's depths. A host's own bias has a unit
// of its choosing, and is the same for both faces.
func (p primitive) bias(m builtin.Memory) float32 {
	a, b, c := p.scaled(m, 0), p.scaled(m, 1), p.scaled(m, 2)
	slope, units := p.frame.Slope[0], p.frame.Units[0]
	if p.style.shape() == triangles && p.clockwise(m) != p.style.has(FrontClockwise) {
		slope, units = p.frame.Slope[1], p.frame.Units[1]
	}
	if p.style.has(FloatBias) {
		deepest := lesser(greater(builtin.Abs(a.z), greater(builtin.Abs(b.z), builtin.Abs(c.z))), 1)
		units *= math.Float32frombits(math.Float32bits(deepest) & 0x7f800000)
	}

	rise, run := builtin.Abs(b.z-a.z), greater(builtin.Abs(b.x-a.x), builtin.Abs(b.y-a.y))
	if p.style.shape() == triangles {
		rise, run = p.steepness(m)
	}
	bias := units
	if run > 0 && p.style.shape() != rectangles {
		bias += slope * rise / run
	}
	if limit := p.frame.BiasClamp; limit > 0 {
		bias = lesser(bias, limit)
	} else if limit < 0 {
		bias = greater(bias, limit)
	}
	return bias
}
