package geometry

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// rhythms says, for each topology, how many vertices its first step takes, and
// how many each further one does. A step of quads makes two triangles.
var rhythms = [...]struct{ first, next, triangles uint32 }{
	work.PointList: {1, 1, 1}, work.LineList: {2, 2, 1}, work.LineStrip: {2, 1, 1}, work.LineLoop: {2, 1, 1},
	work.TriangleList: {3, 3, 1}, work.TriangleStrip: {3, 1, 1}, work.TriangleFan: {3, 1, 1},
	work.LineListAdjacent: {4, 4, 1}, work.LineStripAdjacent: {4, 1, 1},
	work.TriangleListAdjacent: {6, 6, 1}, work.TriangleStripAdjacent: {6, 2, 1},
	work.RectangleList: {3, 3, 1}, work.QuadList: {4, 4, 2}, work.QuadStrip: {4, 2, 2}, work.Polygon: {3, 1, 1},
	work.Patches: {triangles: 1},
}

// Rhythm returns how many vertices a topology's first step takes, and how many
// each further one does. Patches have some control points.
func Rhythm(t work.Topology, controlPoints uint32) (first, next uint32) {
	if t == work.Patches {
		return controlPoints, controlPoints
	}
	return rhythms[t].first, rhythms[t].next
}

// assemble calls emit with the vertex ids of each primitive of one instance.
func (f *feeder) assemble(emit func(id uint32, vertices []uint32) error) error {
	a, id := &f.Assembly, uint32(0)
	rhythm, rules := rhythms[a.Topology], vertexOrder{a.Topology, f.Raster.ProvokingLast, a.Geometry}
	rhythm.first, rhythm.next = Rhythm(a.Topology, f.Tessellation.InputPoints)
	for start := uint32(0); f.err == nil; start++ {
		count, steps := f.runFrom(start), uint32(0)
		if count >= rhythm.first {
			steps = (count-rhythm.first)/rhythm.next + 1
		}
		if a.Topology == work.LineLoop && steps > 0 {
			steps++
		}
		f.vertices.startsStrip = f.Raster.Stipple.Continues
		var hub uint32 // of a fan, which is long out of the window
		if steps > 0 {
			hub = f.vertexAt(start)
		}
		for step := range steps {
			for half := range rhythm.triangles {
				f.positions = f.positions[:0]
				for i := range rhythm.first {
					f.positions = append(f.positions, step*rhythm.next+i)
				}
				indices := rules.arrange(f.positions, step, half, step == steps-1)
				if f.Vertex.State.EdgeFlags && !a.Geometry {
					f.innerEdges = rules.innerEdges(indices, count)
				}
				for i, at := range indices {
					indices[i] = hub
					if at != 0 {
						indices[i] = f.vertexAt(start + at)
					}
				}
				if f.err != nil {
					return f.err
				}
				if err := emit(id, indices); err != nil {
					return err
				}
			}
			id++
		}
		start += count
		if start >= a.Count-1 {
			break
		}
	}
	return f.err
}

type vertexOrder struct {
	topology      work.Topology
	provokingLast bool
	adjacent      bool // the program sees adjacent vertices
}

// arrange turns the places of a step's vertices, in c, into those of its
// primitive. Winding is kept, and the provoking vertex comes first or last.
func (r vertexOrder) arrange(c []uint32, step, half uint32, final bool) []uint32 {
	pick := func(order ...int) []uint32 {
		var was [6]uint32
		copy(was[:], c)
		for i, from := range order {
			c[i] = was[from]
		}
		return c[:len(order)]
	}
	switch t, last, odd := r.topology, r.provokingLast, step%2 == 1; {
	case t == work.LineLoop && final:
		c[1] = 0
	case t == work.TriangleStrip && odd && last:
		return pick(1, 0, 2)
	case t == work.TriangleStrip && odd:
		return pick(0, 2, 1)
	case t == work.TriangleFan || t == work.Polygon:
		c[0] = 0
		if last == (t == work.Polygon) {
			return pick(1, 2, 0)
		}
	case t == work.QuadList && last:
		return pick(int(half), 1+int(half), 3)
	case t == work.QuadList:
		return pick(0, 1+int(half), 2+int(half))
	case t == work.QuadStrip && half == 0:
		return pick(0, 1, 3)
	case t == work.QuadStrip && last:
		return pick(2, 0, 3)
	case t == work.QuadStrip:
		return pick(0, 3, 2)
	case (t == work.LineListAdjacent || t == work.LineStripAdjacent) && !r.adjacent:
		return pick(1, 2)
	case t == work.TriangleStripAdjacent:
		// The neighbours across the strip are the vertices before and after.
		if step > 0 {
			c[1] -= 3
		}
		if !final {
			c[5]++
		}
		switch {
		case !odd:
			pick(0, 1, 2, 5, 4, 3)
		case last:
			pick(2, 1, 0, 3, 4, 5)
		default:
			pick(0, 3, 4, 5, 2, 1)
		}
		fallthrough
	case t == work.TriangleListAdjacent:
		if !r.adjacent {
			return pick(0, 2, 4)
		}
	}
	return c
}

// innerEdges is work.InnerEdges for a triangle's places among some vertices.
func (r vertexOrder) innerEdges(c []uint32, count uint32) (inner uint32) {
	for i, from := range c {
		switch to := c[(i+1)%len(c)]; {
		case r.topology == work.QuadList && from^to == 2,
			r.topology == work.QuadStrip && max(from, to)-min(from, to) == 3,
			r.topology == work.Polygon && to != (from+1)%count:
			inner |= 1 << i
		}
	}
	return inner
}

// runFrom counts the vertices up to the next restart.
func (f *feeder) runFrom(start uint32) uint32 {
	a := &f.Assembly
	for at := start; a.Restart && a.IndexBytes != 0 && at < min(a.Count, a.IndexCount) && f.err == nil; at++ {
		if f.indexAt(at) == a.RestartIndex {
			return at - start
		}
	}
	return a.Count - start
}

func (f *feeder) vertexAt(at uint32) uint32 {
	a := &f.Assembly
	return min(max(f.indexAt(at)+a.IndexOffset, a.MinIndex), a.MaxIndex)
}

// indexWindow is the part of the index buffer that was read last.
type indexWindow struct {
	first, count uint32
	bytes        []byte
}

// indexAt leaves a failure to read in f.err.
func (f *feeder) indexAt(at uint32) uint32 {
	a, w := &f.Assembly, &f.window
	switch {
	case a.IndexBytes == 0:
		return at
	case at >= a.IndexCount:
		return 0
	case at-w.first >= w.count:
		const size, lookBack = 1 << 16, 8
		w.first = max(at, lookBack) - lookBack
		w.count = min(min(a.Count, a.IndexCount)-w.first, size)
		w.bytes = slices.Grow(w.bytes[:0], int(w.count*a.IndexBytes))[:w.count*a.IndexBytes]
		f.read("indices", a.Indices+memory.Address(w.first)*memory.Address(a.IndexBytes), w.bytes)
	}
	switch index := w.bytes[(at-w.first)*a.IndexBytes:]; a.IndexBytes {
	case 1:
		return uint32(index[0])
	case 2:
		return uint32(binary.LittleEndian.Uint16(index))
	default:
		return binary.LittleEndian.Uint32(index)
	}
}

// read keeps the first failure in f.err.
func (f *feeder) read(what string, at memory.Address, into []byte) {
	if f.err != nil {
		return
	}
	f.err = f.memory.Read(at, into)
	if gap, ok := errors.AsType[*memory.UnmappedError](f.err); ok {
		f.err = &stop.Fault{What: fmt.Sprintf("reading %s: %v", what, gap), Address: uint64(gap.Address), Place: f.Origin}
	}
}
