package raster

import (
	"context"
	"image"
	"math"

	"github.com/wavelift/wavelift/internal/debug/observe"
)

// bandRows is how many rows of pixels go to one worker before the next has its turn.
const bandRows = 8

// Worker rasterises some rows of a bin. It keeps its storage between bins.
type Worker struct {
	Wave
	// Passed counts the samples that passed every test.
	Passed uint64

	shade   func(*Wave) error
	observe func(*observe.Fragment)
	colors  []observe.Color
	passed  map[sampleKey]observe.Fragment // while observed: those that wait for their colours
	err     error
}

type sampleKey struct {
	*setupPrim
	at     image.Point
	sample int
}

// Rasterize draws one of some equal parts of a bin. shade runs the pixel program.
func (p *Worker) Rasterize(ctx context.Context, s *Bin, part, parts int, shade func(*Wave) error) error {
	p.Bin, p.shade, p.observe, p.err = s, shade, observe.From(ctx).Fragment, nil
	if p.quads = p.quads[:0]; p.observe != nil {
		p.passed = map[sampleKey]observe.Fragment{}
	}
	for i := range s.prims {
		f := &s.prims[i]
		for y := f.bounds.Min.Y &^ 1; y < f.bounds.Max.Y && p.err == nil; y += 2 {
			if y/bandRows%parts == part {
				p.scan(f, y)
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
	for x := int(left) &^ 1; x < int(math.Ceil(right)); x += 2 {
		q := quad{setupPrim: f, x: x, y: y}
		for i := range q.covered {
			q.covered[i] = p.coverage(&q, i)
		}
		if q.covered != [4]uint8{} {
			p.launch(q)
		}
	}
}

// coverage returns the samples of one of a quad's pixels that its set-up primitive covers.
func (p *Worker) coverage(q *quad, i int) (samples uint8) {
	at := q.pixel(i)
	if !at.In(q.bounds) || p.Raster.WindowRule != math.MaxUint16 && !p.inWindows(at) {
		return 0
	}
	e := &q.edges
	for sample := range int(p.Multisample.Samples) {
		s := p.samplePos(q, i, sample)
		if (e[0].x*s.x+e[0].y*s.y+e[0].c)|(e[1].x*s.x+e[1].y*s.y+e[1].c)|(e[2].x*s.x+e[2].y*s.y+e[2].c)|(e[3].x*s.x+e[3].y*s.y+e[3].c) >= 0 {
			samples |= 1 << sample
		}
	}
	return samples & p.Multisample.Masks[i]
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

// launch gives a covered quad a place in the wave for each of its shadings.
func (p *Worker) launch(q quad) {
	m := &p.Multisample
	for q.shading = 0; q.shading < uint8(m.Shadings); q.shading++ {
		own := uint8(0xff/(uint32(1)<<m.Shadings-1)) << q.shading
		for i, covered := range q.covered {
			if q.alive[i] = covered & own; q.alive[i] != 0 && (p.Tests.Early || !p.Shaded) {
				q.alive[i] = p.test(&q, i, q.alive[i], unshaded)
			}
		}
		switch {
		case q.alive == [4]uint8{}:
		case !p.Shaded:
			p.retireUnshaded(&q)
		default:
			if p.quads = append(p.quads, q); 4*len(p.quads) == int(p.Pixel.State.Wave) {
				p.flush()
			}
		}
	}
}

// flush shades the wave and writes its results.
func (p *Worker) flush() {
	if len(p.quads) != 0 && p.err == nil {
		clear(p.exports[:])
		p.exported = 0
		if p.err = p.shade(&p.Wave); p.err == nil {
			for lane := range 4 * len(p.quads) {
				p.retire(&p.quads[lane/4], lane)
			}
		}
	}
	p.quads = p.quads[:0]
}
