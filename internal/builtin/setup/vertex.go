//wavelift:portable

package setup

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
)

// Vertex is a vertex of a triangle that the host rasterises.
type Vertex struct {
	Position  [4]float32
	Distances [PlaneDistance + planes]float32
	// The weights of the primitive's vertices 1 and 2 here, with perspective and without.
	Perspective, Linear [2]float32
	Layer, Viewport     uint32

	// Where parameters are, from Frame.Records: those of the primitive's
	// vertices, and in a triangle those of this one.
	Sources Sources
	Own     uint32
}

// vector is a position in clip space.
type vector struct{ x, y, z, w float32 }

// primitive is an exported primitive. A vertex that it lacks is its first again.
type primitive struct {
	style    Style
	record   Record
	frame    Frame
	clips    uint32 // a bit for each distance that does
	export   uint32
	vertices [3]uint32 // where their records are

	dropsDegenerates bool
}

// HostVertex returns a vertex of the triangles that stand for the primitives in
// the records. Groups have a number of lanes; the sets of distances have a bit for each.
//
//wavelift:builtin
func HostVertex(m builtin.Memory, style Style, record Record, lanes, clipDistances, cullDistances uint32, dropsDegenerates bool, frame Frame, index uint32) Vertex {
	p := primitive{style: style, record: record, frame: frame, clips: clipDistances, dropsDegenerates: dropsDegenerates}
	n, corner := index/style.HostVertsPerPrim(), index%style.HostVertsPerPrim()
	p.export = p.word(m, n*record.Bytes, record.PrimitiveExport)
	drawn := p.export>>31 == 0
	last := min(uint32(style.shape()), 2)
	for i := uint32(0); i < 3; i++ {
		p.vertices[i] = p.vertices[0]
		if i <= last {
			lane := p.export >> (10 * i) & 0x1ff
			drawn = drawn && lane < lanes
			p.vertices[i] = (n - n%lanes + min(lane, lanes-1)) * record.Bytes
		}
	}
	provoking := p.vertices[0]
	if style.has(ProvokingLast) {
		provoking = p.vertices[last]
	}
	routes, viewport := provoking, uint32(0)
	if style.has(FromPayload) {
		routes = n * record.Bytes
	}
	if style.has(UsesViewport) {
		viewport = p.word(m, routes, record.Viewport) & 15
		p.frame.Viewport = readViewport(m, Address(frame.Table)+uint64(viewportsAt+4*viewportWords*viewport))
	}

	var v Vertex
	quad := uint32(0x312210) >> (4 * (corner % quadCorners)) & 3
	switch {
	case style.shape() == points:
		v = p.point(m, 0, quad)
	case style.shape() == lines:
		v = p.line(m, 0, 1, quad, true, corner >= quadCorners)
	case style.has(Outlined):
		v = p.outline(m, corner, quad)
	case style.shape() == triangles:
		v = p.filled(m, corner)
	default:
		v = p.rectangle(m, quad)
	}
	if style.has(Biased) {
		v.Position[2] += p.bias(m) * p.frame.Viewport.PerDepth * v.Position[3]
	}
	if !drawn || cullDistances != 0 && p.culled(m, cullDistances) || style.has(Banded) && p.outOfBand(m) {
		v = v.hidden()
	}
	if style.has(UsesLayer) {
		v.Layer = p.word(m, routes, record.Layer)
	}
	v.Viewport = viewport
	v.Sources.Provoking, v.Sources.Primitive = provoking+record.Parameters, n*record.Bytes+record.Parameters
	for i := 0; i < 3; i++ {
		v.Sources.Vertices[i] = p.vertices[i] + record.Parameters
	}
	return v
}

// hidden returns v at a place outside the host's viewport.
func (v Vertex) hidden() Vertex {
	v.Position = [4]float32{2, 2, 0, 1}
	return v
}

func readViewport(m builtin.Memory, at uint64) Viewport {
	var w [viewportWords]float32
	for i := 0; i < viewportWords; i++ {
		w[i] = loadFloat(m, at+uint64(4*i))
	}
	return Viewport{[3]float32{w[0], w[1], w[2]}, [3]float32{w[3], w[4], w[5]}, w[6], w[7], w[8]}
}

func (p primitive) word(m builtin.Memory, vertex, field uint32) uint32 {
	if field == Absent {
		return 0
	}
	return m.Load32(Address(p.frame.Records) + uint64(vertex) + uint64(field))
}

func (p primitive) float(m builtin.Memory, vertex, field uint32) float32 {
	return math.Float32frombits(p.word(m, vertex, field))
}

func (p primitive) vertex(i uint32) uint32 {
	switch i {
	case 1:
		return p.vertices[1]
	case 2:
		return p.vertices[2]
	}
	return p.vertices[0]
}

// position returns a vertex's position as it was exported.
func (p primitive) position(m builtin.Memory, i uint32) [4]float32 {
	var position [4]float32
	for axis := 0; axis < 4; axis++ {
		position[axis] = p.float(m, p.vertex(i), p.record.Position[axis])
	}
	return position
}

// loadVertex returns one of the primitive's own vertices.
func (p primitive) loadVertex(m builtin.Memory, i uint32) Vertex {
	v := Vertex{Own: p.vertex(i) + p.record.Parameters}
	v.Position, v.Distances[NearDistance], v.Distances[FarDistance] = Place(p.style, p.frame, p.position(m, i))
	for n := 0; n < NearDistance; n++ {
		v.Distances[n] = p.float(m, p.vertex(i), p.record.Distances[n])
	}
	toPlanes := PlaneDistances(m, p.style, p.frame.Table, p.position(m, i))
	for n := 0; n < planes; n++ {
		v.Distances[PlaneDistance+n] = toPlanes[n]
	}
	v.Perspective = [2]float32{float32(i & 1), float32(i >> 1)}
	v.Linear = v.Perspective
	return v
}

// Place maps an exported position to the host's clip space, and returns its
// distances to the near and the far plane. In front of the eye it is snapped to
// the subpixel grid, so that the host's own snapping has nothing to decide.
//
//wavelift:builtin
func Place(style Style, frame Frame, exported [4]float32) ([4]float32, float32, float32) {
	c, d := style.clip(exported), style.divide(exported)
	view := frame.Viewport
	near := c.z
	if !style.has(NearAtZero) {
		near += c.w
	}
	return [4]float32{
		frame.axis(c.x, d.x, c.w, view.Scale[0], view.Offset[0]),
		frame.axis(c.y, d.y, c.w, view.Scale[1], view.Offset[1]),
		float32(c.z*view.DepthScale) + float32(c.w*view.DepthOffset),
		c.w,
	}, near, c.w - c.z
}

// PlaneDistances returns an exported position's distances to the user clip planes.
//
//wavelift:builtin
func PlaneDistances(m builtin.Memory, style Style, table [2]uint32, exported [4]float32) [planes]float32 {
	var distances [planes]float32
	if style.has(UsesPlanes) {
		c := style.clip(exported)
		for n := 0; n < planes; n++ {
			at := Address(table) + uint64(16*n)
			distances[n] = float32(c.x*loadFloat(m, at)) + float32(c.y*loadFloat(m, at+4)) + float32(c.z*loadFloat(m, at+8)) + float32(c.w*loadFloat(m, at+12))
			if style.has(CutsBehindEye) && c.w > 0 { // a greater distance can only keep more
				distances[n] = greater(distances[n], 0)
			}
		}
	}
	return distances
}

func loadFloat(m builtin.Memory, at uint64) float32 { return math.Float32frombits(m.Load32(at)) }

func (f Frame) axis(clip, divided, w, scale, offset float32) float32 {
	window := float32(divided*scale) + offset
	if w > 0 && builtin.Abs(window) < 4*HalfViewport {
		return (builtin.RoundEven(window*f.Subpixels)/f.Subpixels - f.Center()) * f.perPixel() * w
	}
	return (float32(clip*scale) + float32((offset-f.Center())*w)) * f.perPixel()
}

// clip returns an exported position with no coordinate divided.
func (s Style) clip(exported [4]float32) vector {
	c := vector{exported[0], exported[1], exported[2], exported[3]}
	if s.has(ReciprocalW) {
		c.w = 1 / c.w
	}
	if s.has(DividedXY) {
		c.x, c.y = c.x*c.w, c.y*c.w
	}
	if s.has(DividedZ) {
		c.z *= c.w
	}
	return c
}

// divide returns x/w, y/w, z/w and 1/w.
func (s Style) divide(exported [4]float32) vector {
	d := vector{exported[0], exported[1], exported[2], exported[3]}
	if !s.has(ReciprocalW) {
		d.w = 1 / d.w
	}
	if !s.has(DividedXY) {
		d.x, d.y = d.x*d.w, d.y*d.w
	}
	if !s.has(DividedZ) {
		d.z *= d.w
	}
	return d
}

func greater(x, y float32) float32 {
	if x > y {
		return x
	}
	return y
}

func lesser(x, y float32) float32 { return -greater(-x, -y) }
