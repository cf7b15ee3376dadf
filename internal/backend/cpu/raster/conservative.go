package raster

import (
	"image"
	"math"
)

// uncertainty is how far snapping may have moved a vertex: half a step of the grid.
func (s *Bin) uncertainty() int64 { return pixel >> s.Raster.SubpixelBits / 2 }

// reach is how much an edge's value changes from the centre of a pixel to its corners, uncertainty included.
func (s *Bin) reach(e edge) int64 {
	return (max(e.x, -e.x) + max(e.y, -e.y)) * (pixel/2 + s.uncertainty())
}

// addConservative takes what clipping left of a triangle. One that has no area faces away,
// and has its provoking vertex's values.
func (s *Bin) addConservative(p *primitive, polygon []windowVertex) {
	var area, largest int64
	f := setupPrim{primitive: *p}
	for i := 2; i < len(polygon); i++ {
		part := doubleArea(polygon[0].fixedPos, polygon[i-1].fixedPos, polygon[i].fixedPos)
		area += part
		if max(part, -part) > largest {
			f, _ = setUp(p, []windowVertex{polygon[0], polygon[i-1], polygon[i]})
			largest = max(part, -part)
		}
	}
	face := &s.Raster.Front
	f.front = area != 0 && area > 0 == s.Raster.FrontClockwise
	if !f.front {
		face = &s.Raster.Back
	}
	if face.Culled {
		return
	}
	if largest == 0 {
		provoking := polygon[0]
		if s.Raster.ProvokingLast {
			provoking = polygon[len(polygon)-1]
		}
		for i, value := range provoking.values {
			f.values[i].start = value
		}
	}
	f.values[depth].start += s.offset(face.Bias, polygon, pixel*max(math.Abs(f.values[depth].x), math.Abs(f.values[depth].y)))

	var box image.Rectangle
	u := s.uncertainty()
	for i, c := range polygon {
		from, to := c.fixedPos, polygon[(i+1)%len(polygon)].fixedPos
		if area < 0 {
			from, to = to, from
		}
		if from != to {
			f.hull = append(f.hull, edge{from.y - to.y, to.x - from.x, from.cross(to)})
		}
		box = box.Union(image.Rect(int((c.x-u)>>gridBits), int((c.y-u)>>gridBits), int((c.x+u)>>gridBits)+1, int((c.y+u)>>gridBits)+1))
	}
	f.edges = [4]edge{} // here they only spare the scan some quads
	for i, e := range f.hull[:min(len(f.hull), len(f.edges))] {
		f.edges[i] = edge{e.x, e.y, e.c + s.reach(e)}
	}
	f.bounds = box.Intersect(f.viewport.Scissor)
	if !f.bounds.Empty() {
		s.prims, s.area = append(s.prims, f), s.area+f.bounds.Dx()*f.bounds.Dy()
	}
}

// estimate reports whether a conservative polygon touches a pixel, and whether it holds all of it.
func (s *Bin) estimate(q *quad, i int) (touches, holds bool) {
	at := q.center(i)
	touches, holds = true, len(q.hull) != 0
	for _, e := range q.hull {
		value, reach := e.x*at.x+e.y*at.y+e.c, s.reach(e)
		touches, holds = touches && value+reach >= 0, holds && value-reach >= 0
	}
	return touches, holds
}
