package vulkan

import (
	"slices"

	"github.com/wavelift/wavelift/internal/work"
)

// onlyOnCPU names a part of a draw's state that only the CPU's rasteriser follows.
func (r *drawRun) onlyOnCPU() string {
	s, t := &r.Raster, r.Assembly.Topology
	switch {
	case s.EdgeRules != [len(s.EdgeRules)]work.EdgeRule{}:
		return "an edge rule (PA_SC_EDGERULE) other than the top-left one"
	case s.UsesEdgeFlag || s.UsesConnectionFlags && (r.Vertex.State.Stage == work.Primitive || t >= work.QuadList && t <= work.Polygon):
		return "edge flags"
	case s.Stipple.Repeat != 0:
		return "line stipple"
	case r.Multisample.Overrasterised.Samples != 0:
		return "over-rasterisation (smooth lines and polygons)"
	case r.Multisample.HasCoverageAlpha:
		return "COVERAGE_TO_MASK_ENABLE"
	case slices.ContainsFunc(r.Attributes[:r.Pixel.State.Attributes], func(a work.Attribute) bool { return a.Source == work.PerPrimitive }):
		return "per-primitive attributes"
	}
	return ""
}
