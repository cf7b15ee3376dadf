package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// Point is a position in a draw's window, times w. So it has a meaning behind the eye too.
type Point struct{ X, Y, W float64 }

// Outline is a primitive of a draw, in the window.
type Outline struct {
	*observe.Primitive
	Points []Point

	raster   *work.Raster
	viewport *work.Viewport
}

// OutlineOf places a primitive. It does not clip, nor snap to the rasteriser's grid.
func OutlineOf(d *work.Draw, p *observe.Primitive) Outline {
	r := &d.Raster
	o := Outline{Primitive: p, raster: r, viewport: &r.Viewports[0]}
	if r.UsesViewport {
		o.viewport = &r.Viewports[Provoking(d, p).Output(work.ViewportIndex)%work.MaxViewports]
	}
	scale, offset := o.viewport.Scale, o.viewport.Offset
	for i := range p.Vertices {
		at := p.Vertices[i].Vector(work.Position)
		if r.DividedXY {
			at[3] = 1
		} else if r.ReciprocalW {
			at[3] = 1 / at[3]
		}
		o.Points = append(o.Points, Point{float64(at[0]*scale[0] + at[3]*offset[0]), float64(at[1]*scale[1] + at[3]*offset[1]), float64(at[3])})
	}
	return o
}

// Provoking returns the vertex that gives a primitive its flat attributes.
func Provoking(d *work.Draw, p *observe.Primitive) *observe.Vertex {
	if d.Raster.ProvokingLast {
		return &p.Vertices[len(p.Vertices)-1]
	}
	return &p.Vertices[0]
}

// orientation is positive for points that run clockwise in the window.
func orientation(a, b, c Point) float64 {
	return a.X*(b.Y*c.W-c.Y*b.W) - a.Y*(b.X*c.W-c.X*b.W) + a.W*(b.X*c.Y-c.X*b.Y)
}

// Covers reports whether a triangle has a pixel's centre, or a line or a point comes within a pixel of it.
func (o *Outline) Covers(x, y uint32) bool {
	p, centre := o.Points, Point{float64(x) + 0.5, float64(y) + 0.5, 1}
	if len(p) < 3 {
		a, b := p[0], p[len(p)-1]
		ax, ay := a.X/a.W-centre.X, a.Y/a.W-centre.Y
		dx, dy := b.X/b.W-a.X/a.W, b.Y/b.W-a.Y/a.W
		along := min(max(-(ax*dx+ay*dy)/(dx*dx+dy*dy+math.SmallestNonzeroFloat64), 0), 1)
		return math.Hypot(ax+along*dx, ay+along*dy) < 0.5
	}
	whole := orientation(p[0], p[1], p[2])
	return whole != 0 && whole*orientation(centre, p[1], p[2]) >= 0 && whole*orientation(p[0], centre, p[2]) >= 0 && whole*orientation(p[0], p[1], centre) >= 0
}

// Fate is why a primitive leaves no fragment.
type Fate struct {
	Name string // "culled", "clipped" or "scissored"
	Text string // follows "it"
}

// Dropping returns why nothing at all is left of the primitive.
func (o *Outline) Dropping() Fate {
	r, p := o.raster, o.Points
	all := func(outside func(v *observe.Vertex) bool) bool {
		return !slices.ContainsFunc(o.Vertices, func(v observe.Vertex) bool { return !outside(&v) })
	}
	position := func(v *observe.Vertex) [4]float32 { return v.Vector(work.Position) }
	first := position(&o.Vertices[0])
	for i := range work.Output(work.MaxDistances) {
		if (r.ClipDistances|r.CullDistances)>>i&1 != 0 && all(func(v *observe.Vertex) bool { return v.Vector(work.Distance + i)[0] < 0 }) {
			return Fate{"clipped", fmt.Sprintf("is clipped: distance %d is negative at each vertex", i)}
		}
	}
	switch {
	case r.Discard:
		return Fate{"culled", "is discarded before the rasteriser (DX_RASTERIZATION_KILL)"}
	case slices.ContainsFunc(p, func(p Point) bool { return math.IsNaN(p.X + p.Y + p.W - (p.X + p.Y + p.W)) }):
		return Fate{"clipped", "is dropped: a position is a NaN or an infinity"}
	case !slices.ContainsFunc(p, func(p Point) bool { return p.W > 0 }):
		return Fate{"clipped", fmt.Sprintf("is behind the eye: w is %v", first[3])}
	case r.ClipFar && all(func(v *observe.Vertex) bool { return position(v)[2] > position(v)[3] }):
		return Fate{"clipped", fmt.Sprintf("is beyond the far plane: z is %v where w is %v", first[2], first[3])}
	case r.ClipNear && all(func(v *observe.Vertex) bool {
		return position(v)[2] < 0 && (r.NearAtZero || position(v)[2] < -position(v)[3])
	}):
		return Fate{"clipped", fmt.Sprintf("is before the near plane: z is %v where w is %v", first[2], first[3])}
	case r.Shape != work.Triangles:
	case orientation(p[0], p[1], p[2]) == 0:
		return Fate{"culled", "is culled: it has no area"}
	default:
		clockwise := orientation(p[0], p[1], p[2]) > 0
		face, side := r.Back, "back"
		if clockwise == r.FrontClockwise {
			face, side = r.Front, "front"
		}
		if face.Culled {
			return Fate{"culled", fmt.Sprintf("is culled: it runs %s in the window, so it is a %s face", winding(clockwise), side)}
		}
	}
	return Fate{"scissored", fmt.Sprint("covers nothing inside the scissor, ", o.viewport.Scissor)}
}

func winding(clockwise bool) string {
	if clockwise {
		return "clockwise"
	}
	return "anticlockwise"
}

// Culling says which faces a draw culls, or "" if none.
func Culling(r *work.Raster) string {
	switch {
	case r.Shape != work.Triangles:
	case r.Front.Culled && r.Back.Culled:
		return "all faces are culled"
	case r.Front.Culled:
		return fmt.Sprintf("front faces, which run %s, are culled", winding(r.FrontClockwise))
	case r.Back.Culled:
		return fmt.Sprintf("back faces, which run %s, are culled", winding(!r.FrontClockwise))
	}
	return ""
}
