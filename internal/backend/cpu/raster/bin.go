// Package raster is the CPU back end's rasteriser and render back end. It takes
// primitives as a program exported them, asks for waves of quads to be shaded,
// and tests, blends and stores the results in guest memory.
//
// A Bin clips and sets up primitives, in order, and sorts them into the bands of
// rows that they reach. Each band belongs to one worker, so each pixel meets its
// primitives in order on one goroutine.
package raster

import (
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/work"
)

// Vertex is what one lane exported, by work.Output. What lies past its end is 0.
type Vertex []uint32

func (v Vertex) word(o work.Output) uint32 {
	if int(o) < len(v) {
		return v[o]
	}
	return 0
}

func (v Vertex) float(o work.Output) float32 { return math.Float32frombits(v.word(o)) }

// Bin is some of a draw's primitives, ready to be rasterised.
type Bin struct {
	*work.Draw
	Memory
	// Reference has every sample take the general way, with no short cut.
	Reference bool

	depth, stencil target
	colors         []colorTarget

	prims    []setupPrim
	parts    [][]int32 // for each worker, the prims that reach its bands
	added    uint32    // primitives, since the draw began
	stippled uint32    // steps of the stipple so far
	sprites  bool      // an attribute has sprite coordinates
	fraction int64     // the bits that are set in any of their corners' coordinates
	area     int       // of the set-up primitives' bounds
	planes   []clipPlane
	polygon  [2][]clipVertex
}

// Begin makes s an empty bin of a draw. It keeps d and space until the next call.
func (s *Bin) Begin(d *work.Draw, space *paging.Memory) {
	s.Draw, s.Memory.Memory, s.GPU, s.added = d, space, d.Vertex.State.GPU, 0
	s.sprites = slices.ContainsFunc(d.Attributes[:], work.Attribute.HasSprite)
	s.Clear()
	s.depth, s.stencil, s.colors = s.open(&d.Tests.Depth), s.open(&d.Tests.Stencil), s.colors[:0]
	for i := range d.Colors {
		if c := &d.Colors[i]; c.Exists() {
			s.colors = append(s.colors, newColorTarget(s.open(&c.Surface), c, i))
		}
	}
	s.findClipPlanes()
}

// Clear forgets the primitives, and with them their vertices.
func (s *Bin) Clear() { s.prims, s.area, s.fraction = s.prims[:0], 0, 0 }

// Area is about how many pixels the workers will visit.
func (s *Bin) Area() int { return s.area }

// FractionBits is how many the positions of the primitives need, with those that were culled by their facing.
func (s *Bin) FractionBits() uint32 {
	return uint32(gridBits - bits.TrailingZeros64(uint64(s.fraction|pixel)))
}

// bandRows is how many rows of pixels go to one worker before the next has its turn.
const bandRows = 8

// Split shares the bands among some workers.
func (s *Bin) Split(workers int) {
	s.parts = slices.Grow(s.parts[:0], workers)[:workers]
	for part := range s.parts {
		s.parts[part] = s.parts[part][:0]
	}
	for i := range s.prims {
		first, last := s.prims[i].bounds.Min.Y/bandRows, (s.prims[i].bounds.Max.Y-1)/bandRows
		for band := first; band <= min(last, first+workers-1); band++ {
			s.parts[band%workers] = append(s.parts[band%workers], int32(i))
		}
	}
}

// primitive is what the parts into which one primitive is set up have in common.
type primitive struct {
	vertices  [3]Vertex // the last repeats if there are fewer
	provoking Vertex
	own       Vertex // what the primitive's lane exported
	rule      work.EdgeRule
	viewport  *work.Viewport
	number    uint32
	layer     uint32
	front     bool
	sprite    bool // the weights run across a point
}

// Add takes the next primitive, after what its own lane exported. It keeps all that until Clear.
func (s *Bin) Add(own Vertex, vertices ...Vertex) {
	r := &s.Raster
	p := primitive{own: own, provoking: vertices[0], rule: r.EdgeRules[r.Shape], viewport: &r.Viewports[0], number: s.added, front: true, sprite: r.Shape == work.Points}
	s.added++
	if !r.Stipple.Continues {
		s.RestartStipple()
	}
	for i := range p.vertices {
		p.vertices[i] = vertices[min(i, len(vertices)-1)]
	}
	if r.ProvokingLast {
		p.provoking = p.vertices[2]
	}
	routes := p.provoking
	if r.FromPayload {
		routes = own
	}
	if r.UsesViewport {
		p.viewport = &r.Viewports[routes.word(work.ViewportIndex)%work.MaxViewports]
	}
	if r.UsesLayer {
		p.layer = routes.word(work.TargetLayer)
	}
	if s.Statistics != nil && !r.Discard {
		s.countClipped(vertices)
	}
	if r.Discard || p.viewport.Scissor.Empty() {
		return
	}

	var projected [8]windowVertex
	polygon := projected[:0]
	for _, v := range s.clip(vertices, s.hiddenEdges(&p)) {
		c, finite := s.project(&p, &v)
		if !finite {
			return
		}
		polygon, s.fraction = append(polygon, c), s.fraction|c.x|c.y
	}
	switch {
	case len(polygon) < len(vertices):
	case r.Shape == work.Points:
		s.addPoint(&p, polygon[0], s.offset(r.Front.Bias, polygon, 0))
	case r.Shape == work.Lines:
		s.addLine(&p, polygon[0], polygon[1], s.offset(r.Front.Bias, polygon, lineSlope(polygon[0], polygon[1])))
	case r.Shape == work.Rectangles:
		s.addRectangle(&p, polygon)
	case r.Conservative.Outer || r.Conservative.Inner:
		s.addConservative(&p, polygon)
	default:
		s.addPolygon(&p, polygon)
	}
}

// countClipped counts a primitive, and those that clipping makes of it.
func (s *Bin) countClipped(vertices []Vertex) {
	s.Statistics.Exported++
	s.Statistics.Unclipped += uint64(max(len(s.clip(vertices, 0))-len(vertices)+1, 0))
}

// hiddenEdges has a bit for each edge of an unfilled triangle that lacks a flag.
func (s *Bin) hiddenEdges(p *primitive) (hidden uint32) {
	for i, v := range p.vertices {
		if s.Raster.UsesPrimitiveFlags && p.own.word(work.PrimitiveExport)>>(i*work.VertexIndexShift+work.FlagShift)&1 == 0 ||
			s.Raster.UsesEdgeFlag && v.word(work.EdgeFlag) == 0 {
			hidden |= 1 << i
		}
	}
	return hidden
}

// keep adds a set-up primitive, unless the scissor leaves nothing of it.
func (s *Bin) keep(f *setupPrim, outline []windowVertex) {
	low, high := outline[0].fixedPos, outline[0].fixedPos
	for _, c := range outline[1:] {
		low, high = fixedPos{min(low.x, c.x), min(low.y, c.y)}, fixedPos{max(high.x, c.x), max(high.y, c.y)}
	}
	f.bounds = image.Rect(int(low.x>>gridBits), int(low.y>>gridBits), int(high.x>>gridBits)+1, int(high.y>>gridBits)+1).Intersect(f.viewport.Scissor)
	if !f.bounds.Empty() {
		s.prims, s.area = append(s.prims, *f), s.area+f.bounds.Dx()*f.bounds.Dy()
	}
}
