package raster

import (
	"image"

	"github.com/wavelift/wavelift/internal/work"
)

// stipple is where a line is in the pattern. The zero value is that of other shapes.
type stipple struct {
	direction image.Point // one step along the major axis
	first     int         // the first pixel, in steps from the window's origin
	before    uint32      // steps of earlier lines
}

// RestartStipple has the next line start at the pattern's first bit.
func (s *Bin) RestartStipple() { s.stippled = 0 }

// advanceStipple counts a line's steps: the columns or rows whose centres it starts at or passes.
func (s *Bin) advanceStipple(from, to fixedPos) stipple {
	d := to.minus(from)
	direction := image.Pt(1, 0)
	if max(d.y, -d.y) > max(d.x, -d.x) {
		direction = image.Pt(0, 1)
	}
	along := func(p fixedPos) int64 { return p.x*int64(direction.X) + p.y*int64(direction.Y) }
	if along(d) < 0 {
		direction = direction.Mul(-1)
	}
	nextCenter := func(p fixedPos) int { return int((along(p) + pixel/2 - 1) >> gridBits) }
	line := stipple{direction, nextCenter(from), s.stippled}
	s.stippled = (s.stippled + uint32(nextCenter(to)-line.first)) % (16 * s.Raster.Stipple.Repeat)
	return line
}

// leavesOut reports whether the pattern has a gap at a pixel.
func (s *stipple) leavesOut(at image.Point, pattern *work.LineStipple) bool {
	if s.direction == (image.Point{}) {
		return false
	}
	step := ((2*at.X+1)*s.direction.X + (2*at.Y+1)*s.direction.Y) >> 1
	return pattern.Pattern>>((s.before+uint32(max(step-s.first, 0)))/pattern.Repeat%16)&1 == 0
}
