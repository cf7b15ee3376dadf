package raster

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/work"
)

// stencilResult is what one face makes of one stored value.
type stencilResult struct {
	known, passes bool
	next          [2]uint8 // where the depth fails, and where it passes
}

// quadTests is the short cut for depths and stencils. It serves a worker that has all of
// their bytes at hand, and needs no more of a sample than whether it passes.
type quadTests struct {
	byQuads  bool
	stencils [2][256]stencilResult // for back faces, and for front ones
}

func (p *Worker) prepareQuadTests() {
	t := &p.Tests
	atHand := func(t *target) bool { return t.Plane == nil || t.Layout.Bytes <= uint64(len(t.bytes)) }
	has24Bits := p.depth.normalised && p.depth.size == 4
	p.byQuads = p.inPlace && p.tests() && p.rounded == nil && atHand(&p.depth) && atHand(&p.stencil) &&
		!has24Bits && !t.Bounded && !t.TakesReference && !t.TakesOperand
	if p.byQuads && p.stencil.Plane != nil {
		clear(p.stencils[:])
	}
}

// testWholeQuad is test for the live samples of a quad, whose first lane is given.
func (p *Worker) testWholeQuad(q *quad, lane int) {
	alive := binary.LittleEndian.Uint32(q.alive[:])
	const firstSamples = 0x01010101
	for samples := q.alive[0] | q.alive[1] | q.alive[2] | q.alive[3]; samples != 0; samples &= samples - 1 {
		sample := bits.TrailingZeros8(samples)
		pixels := alive >> sample & firstSamples
		passed := pixels
		var depths, places [4]uint32
		if p.depth.Plane != nil {
			passed = p.compareDepths(q, pixels, sample, lane, &depths, &places)
		}
		if p.stencil.Plane != nil {
			passed = p.updateStencils(q, pixels, passed, sample)
		}
		for rest := passed; rest != 0 && p.Tests.WritesDepth && p.depth.Plane != nil; rest &= rest - 1 {
			i := pixelOf(rest)
			p.storeWord(&p.depth, places[i], depths[i])
		}
		alive &^= (pixels &^ passed) << sample
	}
	binary.LittleEndian.PutUint32(q.alive[:], alive)
	p.Passed += uint64(bits.OnesCount32(alive))
}

// pixelOf returns the first of a set of a quad's pixels, which has a byte for each.
func pixelOf(pixels uint32) int { return bits.TrailingZeros32(pixels) / 8 % 4 }

// compareDepths returns the pixels that pass, and gives their elements and where those go.
func (p *Worker) compareDepths(q *quad, pixels uint32, sample, lane int, elements, places *[4]uint32) (passed uint32) {
	t, sheet := &p.depth, p.depth.sheet(q.layer, sample)
	exported := p.Tests.TakesDepth && lane != unshaded && p.has(work.Depth)
	for ; pixels != 0; pixels &= pixels - 1 {
		i := pixelOf(pixels)
		var z, stored float32
		if exported {
			z = math.Float32frombits(p.output(work.Depth, lane+i))
		} else {
			z = float32(q.at(depth, p.samplePos(q, i, sample)))
		}
		z = clamp(z, q.viewport.MinDepth, q.viewport.MaxDepth)
		elements[i], places[i] = math.Float32bits(z), t.Offset(sheet, q.x+i&1, q.y+i>>1)
		if t.normalised { // Steps compare as the depths that they stand for.
			elements[i] = t.Encode([4]uint32{elements[i]})[0]
			z, stored = float32(elements[i]), float32(binary.LittleEndian.Uint16(t.bytes[places[i]:]))
		} else {
			stored = math.Float32frombits(binary.LittleEndian.Uint32(t.bytes[places[i]:]))
		}
		if passes(p.Tests.DepthTest, z, stored) {
			passed |= pixels & -pixels
		}
	}
	return passed
}

// updateStencils returns those of the pixels whose depths passed that pass here too.
func (p *Worker) updateStencils(q *quad, pixels, passed uint32, sample int) uint32 {
	t, sheet, results := &p.stencil, p.stencil.sheet(q.layer, sample), &p.stencils[number(q.front)]
	for ; pixels != 0; pixels &= pixels - 1 {
		i := pixelOf(pixels)
		stored := &t.bytes[t.Offset(sheet, q.x+i&1, q.y+i>>1)]
		r := &results[*stored]
		if !r.known {
			*r = stencilResultOf(p.face(q), *stored)
		}
		if next := r.next[passed>>(8*i)&1]; next != *stored {
			*stored = next
		}
		if !r.passes {
			passed &^= pixels & -pixels
		}
	}
	return passed
}

func stencilResultOf(s work.StencilTest, stored uint8) stencilResult {
	if !s.Passes(stored) {
		failed := s.Apply(s.Fail, stored)
		return stencilResult{known: true, next: [2]uint8{failed, failed}}
	}
	return stencilResult{true, true, [2]uint8{s.Apply(s.DepthFail, stored), s.Apply(s.Pass, stored)}}
}
