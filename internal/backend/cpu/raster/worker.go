package raster

import (
	"context"
	"encoding/binary"
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// Worker rasterises some rows of a bin. It keeps its storage between bins.
type Worker struct {
	Wave
	// Passed counts the samples that passed every test.
	Passed uint64
	// Runs counts the lanes that the pixel program ran for, if the draw has statistics.
	Runs uint64

	shade   func(*Wave) error
	observe func(*observe.Fragment)
	rounded func(depth, stored float32) float32
	colors  []observe.Color
	passed  map[sampleKey]observe.Fragment // while observed: those that wait for their colours
	inPlace bool                           // nobody need see its accesses of the targets
	blender blender
	encoded [work.MaxTargets]texture.Lanes // the wave's elements, for each target that takes them
	err     error
	quadTests
}

type sampleKey struct {
	*setupPrim
	at     image.Point
	sample int
}

// Rasterize draws one of the parts into which a bin is split. shade runs the pixel program.
func (p *Worker) Rasterize(ctx context.Context, s *Bin, part int, shade func(*Wave) error) error {
	hooks := observe.From(ctx)
	p.Bin, p.shade, p.observe, p.rounded, p.err = s, shade, hooks.Fragment, hooks.Depth, nil
	p.quads = p.quads[:0]
	if p.observe != nil {
		p.passed = map[sampleKey]observe.Fragment{}
	}
	p.inPlace = !s.Reference && p.observe == nil && s.Fetch == nil
	p.prepareQuadTests()
	parts, scan, rows := len(s.parts), (*Worker).scan, 2
	if s.Rates.Coarse() {
		scan, rows = (*Worker).scanCoarsely, 4
	}
	for i, n := range s.parts[part] {
		f := &s.prims[n]
		first := f.bounds.Min.Y / bandRows
		for band := first + (part+parts-first%parts)%parts; band*bandRows < f.bounds.Max.Y; band += parts {
			for y := max(band*bandRows, f.bounds.Min.Y&-rows); y < min((band+1)*bandRows, f.bounds.Max.Y) && p.err == nil; y += rows {
				scan(p, f, y)
			}
		}
		if p.err == nil && i%64 == 0 {
			p.err = ctx.Err()
		}
	}
	p.flush()
	return p.err
}

// scan visits the quads of a set-up primitive in two rows.
func (p *Worker) scan(f *setupPrim, y int) {
	left, right := float64(f.bounds.Min.X), float64(f.bounds.Max.X)
	for _, e := range f.edges {
		best := e.c + max(e.y*int64(y), e.y*int64(y+2))*pixel
		if crossing := -float64(best) / float64(e.x) / pixel; e.x > 0 {
			left = max(left, crossing-1)
		} else if e.x < 0 {
			right = min(right, crossing+1)
		}
	}
	if left >= right {
		return
	}
	plain := !p.Reference && p.Raster.WindowRule == math.MaxUint16 && p.Raster.Stipple.Repeat == 0 && p.Multisample.Overrasterised.Samples == 0 &&
		p.Raster.Conservative == work.Conservative{}
	var whole [4]uint8
	for i := range whole {
		whole[i] = uint8(1<<p.Multisample.Samples-1) & p.Multisample.Masks[i]
	}
	// The shape is convex, so it holds all the quads between two that it holds.
	first, end := int(left)&^1, int(math.Ceil(right))
	from, to := first, (end-1)&^1
	for plain && from <= to && !f.holdsQuad(from, y) {
		from += 2
	}
	for plain && from < to && !f.holdsQuad(to, y) {
		to -= 2
	}
	straight := p.Shaded && p.Multisample.Shadings == 1 && !p.Pixel.State.Ordered && p.Statistics == nil && !(p.Tests.Early && p.tests()) && whole != [4]uint8{}
	q := quad{setupPrim: f, y: y}
	for q.x = first; q.x < end; q.x += 2 {
		switch inner := plain && q.x >= from && q.x <= to; {
		case inner && straight:
			p.enterRun(quad{setupPrim: f, x: from, y: y, covered: whole, alive: whole}, to)
			q.x = to
			continue
		case inner:
			q.covered = whole
		default:
			q.covered = [4]uint8{p.coverage(&q, 0), p.coverage(&q, 1), p.coverage(&q, 2), p.coverage(&q, 3)}
		}
		if q.covered != [4]uint8{} {
			p.launch(&q)
		}
	}
}

// enterRun is launch for q and those like it up to a last column, if nothing comes before their program.
func (p *Worker) enterRun(q quad, last int) {
	if p.Tests.Early {
		p.Passed += uint64(bits.OnesCount32(binary.LittleEndian.Uint32(q.alive[:])) * ((last-q.x)/2 + 1))
	}
	for x, full := q.x, int(p.Pixel.State.Wave)/4; x <= last; x += 2 {
		p.quads = append(p.quads, q)
		p.quads[len(p.quads)-1].x = x
		if len(p.quads) == full {
			p.flush()
		}
	}
}

// holdsQuad reports whether all of a quad's square is inside, wherever its samples are.
func (f *setupPrim) holdsQuad(x, y int) bool {
	var worst int64
	for i := range f.edges {
		e := &f.edges[i]
		worst |= e.c + (e.x*int64(x)+e.y*int64(y)+2*min(e.x, 0)+2*min(e.y, 0))*pixel
	}
	return worst >= 0 && x >= f.bounds.Min.X && y >= f.bounds.Min.Y && x+2 <= f.bounds.Max.X && y+2 <= f.bounds.Max.Y
}

// coverage returns the samples of one of a quad's pixels that its set-up primitive covers.
func (p *Worker) coverage(q *quad, i int) uint8 {
	m := &p.Multisample
	switch at := q.pixel(i); {
	case !at.In(q.bounds), p.Raster.WindowRule != math.MaxUint16 && !p.inWindows(at), q.stipple.leavesOut(at, &p.Raster.Stipple):
		return 0
	case p.Raster.Conservative != work.Conservative{}:
		if touches, holds := p.estimate(q, i); !holds && !(touches && p.Raster.Conservative.Outer) {
			return 0
		}
	case m.Overrasterised.Samples == 0:
		return q.inside(i, m.Offsets[i][:m.Samples]) & m.Masks[i]
	case q.insidePattern(i, &m.Overrasterised) == 0:
		return 0
	}
	return m.Masks[i]
}

func (q *quad) insidePattern(i int, p *work.SamplePattern) uint8 {
	return q.inside(i, p.Offsets[i][:p.Samples]) & p.Masks[i]
}

// inside has a bit for each of some places in a pixel that is inside the edges.
func (q *quad) inside(i int, offsets [][2]int8) (samples uint8) {
	e := &q.edges
	for sample, offset := range offsets {
		s := q.offCenter(i, offset)
		if (e[0].x*s.x+e[0].y*s.y+e[0].c)|(e[1].x*s.x+e[1].y*s.y+e[1].c)|(e[2].x*s.x+e[2].y*s.y+e[2].c)|(e[3].x*s.x+e[3].y*s.y+e[3].c) >= 0 {
			samples |= 1 << sample
		}
	}
	return samples
}

func (p *Worker) inWindows(at image.Point) bool {
	inside := 0
	for i, window := range p.Raster.Windows {
		if at.In(window) {
			inside |= 1 << i
		}
	}
	return p.Raster.WindowRule>>inside&1 != 0
}

// shadedTogether has the samples of the first of so many shadings.
var shadedTogether = [...]uint8{1: 0xff, 2: 0x55, 4: 0x11, 8: 0x01}

// launch gives a covered quad a place in the wave for each of its shadings.
func (p *Worker) launch(q *quad) {
	m := &p.Multisample
	q.alive = q.covered
	if p.Tests.Early || !p.Shaded {
		p.testQuad(q)
	}
	passed := binary.LittleEndian.Uint32(q.alive[:])
	for q.shading = 0; q.shading < uint8(m.Shadings); q.shading++ {
		own := uint32(shadedTogether[m.Shadings]<<q.shading) * 0x01010101
		binary.LittleEndian.PutUint32(q.alive[:], passed&own)
		binary.LittleEndian.PutUint32(q.others[:], passed&^own)
		switch {
		case q.alive == [4]uint8{}:
		case !p.Shaded:
			p.retireUnshaded(q)
		default:
			if p.Pixel.State.Ordered && p.overlapsWave(q) {
				p.flush()
			}
			p.enter(q)
		}
	}
}

func (p *Worker) overlapsWave(q *quad) bool {
	return slices.ContainsFunc(p.quads, func(other quad) bool { return other.x == q.x && other.y == q.y })
}

// enter adds a quad to the wave, and shades that if it is full.
func (p *Worker) enter(q *quad) {
	for i := 0; p.Statistics != nil && i < len(q.alive); i++ {
		p.Runs += uint64(min(q.alive[i], 1))
	}
	p.quads = append(p.quads, *q)
	if 4*len(p.quads) == int(p.Pixel.State.Wave) {
		p.flush()
	}
}

// flush shades the wave and writes its results.
func (p *Worker) flush() {
	if len(p.quads) != 0 && p.err == nil {
		for ; p.exported != 0; p.exported &= p.exported - 1 {
			clear(p.exports[bits.TrailingZeros64(p.exported)][:])
		}
		if p.err = p.shade(&p.Wave); p.err == nil && len(p.lanes) != 0 {
			p.retireCoarse()
		} else if p.err == nil {
			p.retireWave()
		}
	}
	p.quads, p.lanes = p.quads[:0], p.lanes[:0]
}
