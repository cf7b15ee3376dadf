package pipelines

import (
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/work"
)

// planEdges sees to the edge rules, the edge flags and the line stipple.
func (p *planner) planEdges() {
	r := &p.Raster
	var rules [len(r.EdgeRules)]work.EdgeRule
	for shape, rule := range r.EdgeRules {
		if p.draws(work.Shape(shape)) {
			rules[shape] = rule
		}
	}
	for flag, set := range map[setup.Style]bool{
		setup.PointsRight: rules[work.Points].Right, setup.PointsBottom: rules[work.Points].Bottom,
		setup.LinesBottom: rules[work.Lines].Bottom, setup.RectanglesBottom: rules[work.Rectangles].Bottom,
		setup.UsesPrimitiveFlags: r.UsesPrimitiveFlags, setup.UsesEdgeFlag: r.UsesEdgeFlag,
	} {
		if set {
			p.vertex.Style |= flag
		}
	}
	if rules[work.Triangles] != (work.EdgeRule{}) || rules[work.Rectangles].Right {
		p.refuse("an edge rule (PA_SC_EDGERULE) for sloping edges other than the top-left one")
	}
	if rules[work.Rectangles].Bottom && r.BoundingBoxes {
		p.refuse("bounding boxes whose bottom edges are inside")
	}
	if r.Stipple.Repeat != 0 && p.draws(work.Lines) {
		p.refuse("line stipple")
	}
}
