package raster

import (
	"image"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// quad is two by two pixels of one set-up primitive.
type quad struct {
	*setupPrim
	x, y           int
	covered, alive [4]uint8 // samples; alive are this shading's, less those that failed early
	others         [4]uint8 // those that are alive in the other shadings
	shading        uint8
	rate           work.Rate
}

func (q *quad) pixel(i int) image.Point { return image.Pt(q.x+i&1, q.y+i>>1) }

func (q *quad) center(i int) fixedPos {
	return fixedPos{int64(q.x+i&1)*pixel + pixel/2, int64(q.y+i>>1)*pixel + pixel/2}
}

func (s *Bin) samplePos(q *quad, i, sample int) fixedPos {
	return q.offCenter(i, s.Multisample.Offsets[i][sample])
}

func (q *quad) offCenter(i int, offset [2]int8) fixedPos {
	return q.center(i).plus(fixedPos{int64(offset[0]) * pixel / 16, int64(offset[1]) * pixel / 16})
}

// locate finds a place in one of a quad's pixels.
func (s *Bin) locate(q *quad, i int, at work.Location) fixedPos {
	m := &s.Multisample
	switch covered := q.covered[i]; {
	case m.Shadings > 1 && at != work.AtCenter:
		return s.samplePos(q, i, int(q.shading))
	case at == work.AtCentroid && q.hull == nil && covered != uint8(1<<m.Samples-1):
		for _, sample := range m.Centroid[:m.Samples] {
			if covered>>sample&1 != 0 {
				return s.samplePos(q, i, int(sample))
			}
		}
	}
	return q.center(i)
}

// Wave is quads for the pixel program, four lanes to each.
type Wave struct {
	*Bin
	quads    []quad
	lanes    []quad // at a coarse rate, the pixels of each lane
	exports  [work.Outputs - work.Discarded][64]uint32
	exported uint64 // a bit for each of those
}

// Export takes an output of some lanes.
func (w *Wave) Export(o work.Output, lanes uint64, values []uint32) {
	to := w.lanesOf(o)
	w.exported |= 1 << (o - work.Discarded)
	leading := bits.TrailingZeros64(^lanes)
	copy(to[:], values[:leading])
	for lanes &= lanes + 1; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		to[lane] = values[lane]
	}
}

func (w *Wave) lanesOf(o work.Output) *[64]uint32     { return &w.exports[o-work.Discarded] }
func (w *Wave) output(o work.Output, lane int) uint32 { return w.lanesOf(o)[lane] }
func (w *Wave) has(o work.Output) bool                { return w.exported>>(o-work.Discarded)&1 != 0 }

// Pixels says what each lane shades.
func (w *Wave) Pixels() (pixels []observe.Pixel) {
	for lane := range 4 * len(w.quads) {
		pixels = append(pixels, w.quads[lane/4].describe(lane%4))
	}
	return pixels
}

func (q *quad) describe(i int) observe.Pixel {
	area := q.laneArea(i)
	return observe.Pixel{X: uint32(area.Min.X), Y: uint32(area.Min.Y), MoreX: uint32(area.Dx() - 1), MoreY: uint32(area.Dy() - 1),
		Layer: q.layer, Primitive: q.number, Helper: q.alive[i] == 0}
}

// Input gives each lane an input.
func (w *Wave) Input(in work.Input, lanes []uint32) {
	clear(lanes[4*len(w.quads):])
	if n, channel, term, ok := in.AttributeTerm(); ok {
		var last *setupPrim
		var v uint32
		for i := range w.quads {
			if f := w.quads[i].setupPrim; f != last {
				last, v = f, f.term(&w.Attributes[n], channel, term)
			}
			*(*[4]uint32)(lanes[4*i:]) = [4]uint32{v, v, v, v}
		}
		return
	}
	if len(w.lanes) != 0 {
		for lane := range w.lanes {
			lanes[lane] = w.coarseInput(in, lane)
		}
		return
	}
	if how, axis, ok := in.Weight(); ok {
		if m := &w.Multisample; !w.Reference && (how.At == work.AtCenter || m.Samples == 1 && m.Shadings == 1) {
			w.weightsAtCenters(how.Linear, axis, lanes)
			return
		}
		for lane := range 4 * len(w.quads) {
			q := &w.quads[lane/4]
			lanes[lane] = q.weight(how.Linear, axis, w.locate(q, lane%4, how.At))
		}
		return
	}
	if w.Reference || !w.inputByQuads(in, lanes) {
		for lane := range 4 * len(w.quads) {
			lanes[lane] = w.input(in, &w.quads[lane/4], lane%4)
		}
	}
}

// inputByQuads reports whether an input is one of those that it gives four lanes at a time.
func (w *Wave) inputByQuads(in work.Input, lanes []uint32) bool {
	centered := w.Raster.PositionAt == work.AtCenter || w.Multisample.Samples == 1
	for n := range w.quads {
		q, to := &w.quads[n], (*[4]uint32)(lanes[4*n:])
		switch x, y := uint32(q.x), uint32(q.y); {
		case in == work.Live:
			to[0], to[1], to[2], to[3] = number(q.alive[0] != 0), number(q.alive[1] != 0), number(q.alive[2] != 0), number(q.alive[3] != 0)
		case in == work.PixelX:
			to[0], to[1], to[2], to[3] = x, x+1, x, x+1
		case in == work.PixelY:
			to[0], to[1], to[2], to[3] = y, y, y+1, y+1
		case in == work.PositionX && centered:
			left, right := floatBits(float64(x)+0.5), floatBits(float64(x)+1.5)
			to[0], to[1], to[2], to[3] = left, right, left, right
		case in == work.PositionY && centered:
			top, bottom := floatBits(float64(y)+0.5), floatBits(float64(y)+1.5)
			to[0], to[1], to[2], to[3] = top, top, bottom, bottom
		case in == work.FrontFacing || in == work.SampleID || in == work.Layer || in == work.ShadingRate || in == work.Stipple:
			v := w.input(in, q, 0)
			to[0], to[1], to[2], to[3] = v, v, v, v
		default:
			return false
		}
	}
	return true
}

func (f *setupPrim) weight(linear bool, axis int, at fixedPos) uint32 {
	if linear {
		return floatBits(f.at(linearI+axis, at))
	}
	return floatBits(f.at(iOverW+axis, at) / f.at(oneOverW, at))
}

func (w *Wave) weightsAtCenters(linear bool, axis int, lanes []uint32) {
	for i := range w.quads {
		q, to := &w.quads[i], (*[4]uint32)(lanes[4*i:])
		if linear {
			a, b, c, d := q.atCenters(linearI + axis)
			to[0], to[1], to[2], to[3] = floatBits(a), floatBits(b), floatBits(c), floatBits(d)
		} else {
			a, b, c, d := q.atCenters(iOverW + axis)
			wa, wb, wc, wd := q.atCenters(oneOverW)
			to[0], to[1], to[2], to[3] = floatBits(a/wa), floatBits(b/wb), floatBits(c/wc), floatBits(d/wd)
		}
	}
}

// atCenters is at for the four pixels, which share its products.
func (q *quad) atCenters(value int) (a, b, c, d float64) {
	g, from := &q.values[value], q.center(0).minus(q.origin)
	left, right := g.start+float64(g.x*float64(from.x)), g.start+float64(g.x*float64(from.x+pixel))
	top, bottom := float64(g.y*float64(from.y)), float64(g.y*float64(from.y+pixel))
	return left + top, right + top, left + bottom, right + bottom
}

func floatBits(x float64) uint32 { return math.Float32bits(float32(x)) }

func number(holds bool) uint32 {
	if holds {
		return 1
	}
	return 0
}

func (w *Wave) input(in work.Input, q *quad, i int) uint32 {
	switch in {
	case work.Live:
		return number(q.alive[i] != 0)
	case work.PixelX:
		return uint32(q.pixel(i).X)
	case work.PixelY:
		return uint32(q.pixel(i).Y)
	case work.FrontFacing:
		return number(q.front)
	case work.SampleID:
		return uint32(q.shading)
	case work.ShadingRate, work.Stipple:
		return 0
	case work.Layer:
		return q.layer
	case work.Coverage:
		if w.Raster.Conservative.ShowsInner {
			if _, holds := w.estimate(q, i); !holds {
				return 0
			}
		}
		if fine := &w.Multisample.Overrasterised; fine.Samples != 0 && q.alive[i] != 0 {
			return uint32(q.insidePattern(i, fine))
		}
		if w.Tests.TestedCoverage {
			return uint32(q.alive[i] | q.others[i])
		}
		return uint32(q.covered[i])
	case work.PullModel, work.PullModel + 1, work.PullModel + 2:
		return q.valueAt(in, q.center(i))
	}
	return q.valueAt(in, w.locate(q, i, w.Raster.PositionAt))
}

// valueAt gives a part of the position or of the pull model.
func (q *quad) valueAt(in work.Input, at fixedPos) uint32 {
	switch in {
	case work.PullModel, work.PullModel + 1:
		return floatBits(q.at(iOverW+int(in-work.PullModel), at))
	case work.PullModel + 2:
		return floatBits(q.at(oneOverW, at))
	case work.PositionX:
		return floatBits(float64(at.x) / pixel)
	case work.PositionY:
		return floatBits(float64(at.y) / pixel)
	case work.PositionZ:
		return floatBits(q.at(depth, at))
	default:
		return floatBits(1 / q.at(oneOverW, at))
	}
}

// spriteTerms are P10, P20 and P0 of each kind of sprite channel.
var spriteTerms = [...][3]float32{
	work.SpriteOne: {0, 0, 1}, work.SpriteS: {1, 0, 0}, work.SpriteT: {0, 1, 0}, work.SpriteFlippedT: {0, -1, 1},
}

func (p *primitive) term(a *work.Attribute, channel int, t work.Term) uint32 {
	const mode = softfloat.DefaultMode
	output := work.Parameter(int(a.Parameter), channel)
	own, first := p.vertices[(t+1)%3].word(output), p.vertices[0].word(output)
	switch {
	case p.sprite && a.Sprite[channel] != work.NoSprite:
		return math.Float32bits(spriteTerms[a.Sprite[channel]][t])
	case a.Source == work.Explicit:
		return own
	case t == work.P0 && a.Source == work.Constant:
		return a.Value[channel]
	case t == work.P0 && a.Source == work.Flat:
		return p.provoking.word(output)
	case t == work.P0 && a.Source == work.PerPrimitive:
		return p.own.word(output)
	case t == work.P0:
		return first
	case p.sprite || a.Source == work.Constant || a.Source == work.Flat || a.Source == work.PerPrimitive:
		return 0
	case a.Source == work.Halves:
		first ^= 0x8000_8000
		return softfloat.Add16(own&0xffff, first&0xffff, mode) | softfloat.Add16(own>>16, first>>16, mode)<<16
	}
	return math.Float32bits(math.Float32frombits(own) - math.Float32frombits(first))
}
