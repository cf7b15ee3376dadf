package raster

import (
	"math"

	"github.com/wavelift/wavelift/internal/work"
)

// clipVertex is a place on a primitive, in clip space.
type clipVertex struct {
	position [4]float64
	weights  [3]float64 // of the primitive's vertices
	// hidden: the edge from here to the next lacks its flag, or was made by clipping.
	hidden bool
	// original: this is one of the primitive's vertices.
	original bool
}

// clipPlane keeps what is on its positive side.
type clipPlane struct {
	equation [4]float64
	least    float64
	distance func(Vertex) float32 // if not nil, it stands in for the equation
	culls    bool                 // it only drops primitives that are wholly outside
}

func (p *clipPlane) at(v *clipVertex, vertices []Vertex) (d float64) {
	if p.distance != nil {
		for i, vertex := range vertices {
			if v.weights[i] != 0 {
				d += float64(v.weights[i] * float64(p.distance(vertex)))
			}
		}
		return d
	}
	for i, factor := range p.equation {
		if factor != 0 {
			d += float64(factor * v.position[i])
		}
	}
	return d - p.least
}

func (s *Bin) findClipPlanes() {
	r := &s.Raster
	s.planes = s.planes[:0]
	if r.Shape == work.Rectangles {
		return
	}
	add := func(used bool, p clipPlane) {
		if used {
			s.planes = append(s.planes, p)
		}
	}
	for i := range work.Output(work.MaxDistances) {
		if (r.ClipDistances|r.CullDistances)>>i&1 != 0 {
			add(true, clipPlane{distance: func(v Vertex) float32 { return v.float(work.Distance + i) }, culls: r.ClipDistances>>i&1 == 0})
		}
	}
	for i := range r.Planes {
		if (r.ClipPlanes|r.CullPlanes)>>i&1 != 0 {
			add(true, clipPlane{distance: func(v Vertex) float32 { return s.distanceTo(&r.Planes[i], v) }, culls: r.ClipPlanes>>i&1 == 0})
		}
	}
	for axis := range 2 {
		for _, side := range []float64{1, -1} {
			var guard, discard clipPlane
			guard.equation[axis], guard.equation[3] = side, float64(r.GuardBand[axis])
			discard.equation[axis], discard.equation[3], discard.culls = side, float64(r.DiscardBand[axis]), true
			add(r.ClipSides, discard)
			add(r.ClipSides && r.Shape != work.Points, guard)
		}
	}
	near := clipPlane{equation: [4]float64{2: 1, 3: 1}}
	if r.NearAtZero {
		near.equation[3] = 0
	}
	add(r.ClipNear, near)
	add(r.ClipFar, clipPlane{equation: [4]float64{2: -1, 3: 1}})
	add(r.ClipSides, clipPlane{equation: [4]float64{3: 1}, least: 0x1p-126}) // the eye itself has no place
}

// clipPosition returns a vertex's position with no coordinate divided.
func (s *Bin) clipPosition(v Vertex) (position [4]float64) {
	position[3] = s.clipW(v)
	for c, divided := range [3]bool{s.Raster.DividedXY, s.Raster.DividedXY, s.Raster.DividedZ} {
		position[c] = float64(v.float(work.Position + work.Output(c)))
		if divided {
			position[c] *= position[3]
		}
	}
	return position
}

// distanceTo is in single precision, as an exported distance is.
func (s *Bin) distanceTo(plane *[4]float32, v Vertex) (d float32) {
	for c, x := range s.clipPosition(v) {
		d += float32(plane[c] * float32(x))
	}
	return d
}

// clip returns what is left of a point, a line or a polygon.
func (s *Bin) clip(vertices []Vertex, hiddenEdges uint32) []clipVertex {
	now, next := s.polygon[0][:0], s.polygon[1]
	for i, vertex := range vertices {
		v := clipVertex{position: s.clipPosition(vertex), hidden: hiddenEdges>>i&1 != 0, original: true}
		v.weights[i] = 1
		now = append(now, v)
	}
	var crossed uint32
	for i := range s.planes {
		outside := 0
		for j := range now {
			if d := s.planes[i].at(&now[j], vertices); d != d {
				return nil
			} else if d < 0 {
				outside++
			}
		}
		if outside == len(now) {
			return nil
		} else if outside > 0 && !s.planes[i].culls {
			crossed |= 1 << i
		}
	}
	for i := range s.planes {
		if crossed>>i&1 != 0 {
			now, next = s.planes[i].cut(next[:0], now, vertices), now
		}
	}
	s.polygon = [2][]clipVertex{now, next}
	return now
}

func (p *clipPlane) cut(kept, polygon []clipVertex, vertices []Vertex) []clipVertex {
	for i := range polygon {
		from, to := &polygon[i], &polygon[(i+1)%len(polygon)]
		d, e := p.at(from, vertices), p.at(to, vertices)
		if d >= 0 {
			kept = append(kept, *from)
		}
		if d >= 0 == (e >= 0) || len(vertices) == 2 && i == 1 {
			continue
		}
		// From the inside out, so that neighbours cut their common edge alike.
		v := clipVertex{hidden: d >= 0 || from.hidden}
		if d < 0 {
			from, to, d, e = to, from, e, d
		}
		t := d / (d - e)
		for c := range v.position {
			v.position[c] = from.position[c] + float64(t*(to.position[c]-from.position[c]))
		}
		for c := range v.weights {
			v.weights[c] = from.weights[c] + float64(t*(to.weights[c]-from.weights[c]))
		}
		kept = append(kept, v)
	}
	return kept
}

// project takes a vertex to the window, in single precision, and onto the grid.
func (s *Bin) project(p *primitive, v *clipVertex) (c windowVertex, finite bool) {
	w := float32(v.position[3])
	var window [3]float64
	for i := range window {
		divided := float32(float32(v.position[i]) * (1 / w))
		if i < 2 && s.Raster.DividedXY || i == 2 && s.Raster.DividedZ {
			divided = float32(v.position[i] / v.position[3])
		}
		window[i] = float64(float32(divided*p.viewport.Scale[i]) + p.viewport.Offset[i])
	}
	c = windowVertex{fixedPos: fixedPos{s.snap(window[0]), s.snap(window[1])}, hidden: v.hidden, original: v.original}
	c.values[depth], c.values[oneOverW] = window[2], 1/v.position[3]
	for i := range 2 {
		c.values[iOverW+i] = v.weights[1+i] / v.position[3]
		c.values[linearI+i] = v.weights[1+i]
		if !v.original && v.weights[1+i] != 0 {
			c.values[linearI+i] *= s.clipW(p.vertices[1+i]) / v.position[3]
		}
	}
	c.size = s.Raster.PointSize
	if s.Raster.UsesPointSize {
		size := float32(0)
		for i, weight := range v.weights {
			size += float32(float32(weight) * p.vertices[i].float(work.PointSize))
		}
		size = min(max(size, s.Raster.MinPointSize), s.Raster.MaxPointSize)
		c.size = [2]float32{size, size}
	}
	return c, !math.IsNaN(window[0]) && !math.IsNaN(window[1])
}

func (s *Bin) clipW(v Vertex) float64 {
	w := float64(v.float(work.Position + 3))
	if s.Raster.ReciprocalW {
		return 1 / w
	}
	return w
}

// snap rounds pixels to the draw's subpixel grid, within the hardware's range.
func (s *Bin) snap(pixels float64) int64 {
	const reach = 1 << 15
	if math.IsNaN(pixels) {
		return 0
	}
	bits := s.Raster.SubpixelBits
	return int64(math.RoundToEven(min(max(pixels, -reach), reach)*float64(int(1)<<bits))) << (gridBits - bits)
}
