package raster

import (
	"image"
	"math/bits"

	"github.com/wavelift/wavelift/internal/work"
)

// At a coarse rate, a lane stands for up to two by two pixels. They lie in one fine
// quad, so each lane keeps such a quad, in which only its own pixels are alive.

// scanCoarsely visits a set-up primitive in four rows, which is the most that a coarse quad has.
func (p *Worker) scanCoarsely(f *setupPrim, y int) {
	const side = 4
	vertex, own := work.Rate(f.provoking.word(work.VertexRate)), work.Rate(f.own.word(work.PrimitiveRate))
	for x := f.bounds.Min.X &^ (side - 1); x < f.bounds.Max.X; x += side {
		q := quad{setupPrim: f, rate: p.Rates.At(vertex, own, x, y, int(f.layer))}
		size := q.laneSize().Mul(2)
		for q.y = y; q.y < y+side; q.y += size.Y {
			for q.x = x; q.x < x+side; q.x += size.X {
				p.launchCoarse(&q)
			}
		}
	}
}

// laneSize is in pixels.
func (q *quad) laneSize() image.Point {
	return image.Pt(1+int(q.rate&work.TwoWide/work.TwoWide), 1+int(q.rate&work.TwoHigh/work.TwoHigh))
}

// laneArea is the pixels of a lane.
func (q *quad) laneArea(i int) image.Rectangle {
	size := q.laneSize()
	return image.Rectangle{Max: size}.Add(image.Pt(q.x+i&1*size.X, q.y+i>>1*size.Y))
}

func (p *Worker) launchCoarse(q *quad) {
	var lanes [4]quad
	for i := range lanes {
		area, fine := q.laneArea(i), &lanes[i]
		fine.setupPrim, fine.x, fine.y = q.setupPrim, area.Min.X&^1, area.Min.Y&^1
		for j := range fine.covered {
			if fine.pixel(j).In(area) {
				fine.covered[j] = p.coverage(fine, j)
			}
		}
		fine.alive = fine.covered
		if p.Tests.Early {
			p.testQuad(fine)
		}
		q.alive[i] = fine.alive[0] | fine.alive[1] | fine.alive[2] | fine.alive[3]
	}
	if q.alive != [4]uint8{} {
		p.lanes = append(p.lanes, lanes[:]...)
		p.enter(q)
	}
}

// locateCoarse is locate at a coarse rate. The centroid of a lane that is partly covered is that of its first covered pixel.
func (w *Wave) locateCoarse(lane int, at work.Location) fixedPos {
	area, fine := w.quads[lane/4].laneArea(lane%4), &w.lanes[lane]
	covered, first := 0, 0
	for i := len(fine.covered) - 1; i >= 0; i-- {
		if fine.covered[i] != 0 {
			covered, first = covered+bits.OnesCount8(fine.covered[i]), i
		}
	}
	if at == work.AtCentroid && covered != 0 && covered != area.Dx()*area.Dy()*int(w.Multisample.Samples) {
		return w.locate(fine, first, at)
	}
	return fixedPos{int64(area.Min.X+area.Max.X) * pixel / 2, int64(area.Min.Y+area.Max.Y) * pixel / 2}
}

// coarseInput gives the inputs that depend on the rate.
func (w *Wave) coarseInput(in work.Input, lane int) uint32 {
	q, at := &w.quads[lane/4], w.locateCoarse(lane, w.Raster.PositionAt)
	if how, axis, ok := in.Weight(); ok {
		return q.weight(how.Linear, axis, w.locateCoarse(lane, how.At))
	}
	switch in {
	case work.ShadingRate:
		return uint32(q.rate)
	case work.PixelX:
		return uint32(q.laneArea(lane % 4).Min.X)
	case work.PixelY:
		return uint32(q.laneArea(lane % 4).Min.Y)
	case work.PullModel, work.PullModel + 1, work.PullModel + 2:
		return q.valueAt(in, w.locateCoarse(lane, work.AtCenter))
	case work.PositionZ:
		if q.rate&work.TwoWide != 0 { // a fault of the Navi 21, for which drivers' programs make up
			at.x -= pixel / 8
		}
		fallthrough
	case work.PositionX, work.PositionY, work.PositionW:
		return q.valueAt(in, at)
	}
	return w.input(in, q, lane%4)
}

// retireCoarse hands each lane's exports to all of its pixels.
func (p *Worker) retireCoarse() {
	exports := p.exports
	for first, most := 0, len(exports[0])/4; first < len(p.lanes); first += most {
		p.quads = append(p.quads[:0], p.lanes[first:min(first+most, len(p.lanes))]...)
		for left := p.exported; left != 0; left &= left - 1 {
			o := bits.TrailingZeros64(left)
			for lane := range 4 * len(p.quads) {
				p.exports[o][lane] = exports[o][first+lane/4]
			}
		}
		p.retireWave()
	}
}
