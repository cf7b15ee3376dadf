//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// A host has a sample inside on a left or a top edge. Edges along an axis and samples lie
// on one grid, so a shape that is moved by one step of that has the opposite rule.

// gridStep is that step, in pixels.
func (f Frame) gridStep() float32 { return 1 / greater(f.Subpixels, 16) }

// nudge is how far a shape moves along an axis, for a flag of its rule.
func (p primitive) nudge(flag Style) float32 {
	if p.style.has(flag) {
		return p.frame.gridStep()
	}
	return 0
}

// nudgeRectangle moves v, a corner of the rectangle with a right angle at a, and keeps
// the values across it. No sample lies between two rows, so an edge there stays.
func (p primitive) nudgeRectangle(v, a, b, c Vertex) Vertex {
	ax, ay := p.frame.window(a)
	bx, by := p.frame.window(b)
	cx, cy := p.frame.window(c)
	if _, y := p.frame.window(v); y == builtin.Floor(y) {
		return v
	}
	switch {
	case bx == ax && by != ay:
		return v.towards(b, a, p.frame.gridStep()/(by-ay))
	case cx == ax && cy != ay:
		return v.towards(c, a, p.frame.gridStep()/(cy-ay))
	}
	return v
}

// lacksFlag reports whether an edge of an unfilled triangle is left out, with the corner at its start.
func (p primitive) lacksFlag(m builtin.Memory, edge uint32) bool {
	return p.style.has(UsesPrimitiveFlags) && p.export>>(10*edge+9)&1 == 0 ||
		p.style.has(UsesEdgeFlag) && p.word(m, p.vertex(edge), p.record.EdgeFlag) == 0
}
