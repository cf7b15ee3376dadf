package tessellator

import "github.com/wavelift/wavelift/internal/work"

// ModeOf returns the mode of a draw.
func ModeOf(t *work.Tessellation) Mode {
	var mode Mode
	switch t.Domain {
	case work.TriangleDomain:
		mode = triangleDomain
	case work.QuadDomain:
		mode = quadDomain
	}
	switch t.Spacing {
	case work.OddSpacing:
		mode |= oddSpacing
	case work.EvenSpacing:
		mode |= evenSpacing
	}
	if t.Points {
		mode |= pointMode
	}
	if t.Clockwise {
		mode |= clockwise
	}
	return mode
}
