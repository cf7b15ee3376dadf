package pipelines

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
)

// depthRange returns the span of the host's viewport, to which it clamps.
func (p *planner) depthRange(v *work.Viewport) (low, high float32, err error) {
	depth := &p.Tests.Depth
	if !depth.Exists() {
		return 0, 1, nil
	}
	low, high = min(v.MinDepth, v.MaxDepth), v.MaxDepth
	if low != low {
		return 0, 1, errors.New("a depth range that is not a number")
	}
	confined := p.isClippedTo(v, 0, 1) && !p.Tests.TakesDepth && low <= 1 && high >= 0
	switch {
	case low >= 0 && high <= 1, confined, texture.FormatOf(depth.Image).Number() != texture.Float:
		return min(max(low, 0), 1), min(max(high, 0), 1), nil
	case !p.device.Caps.UnrestrictedDepth:
		return 0, 1, fmt.Errorf("depths from %v to %v", low, high)
	case high-low > math.MaxFloat32:
		p.fixed.clampDepth = false
		return 0, 1, nil
	}
	return low, high, nil
}

// isClippedTo reports whether no fragment's depth can lie outside a range.
func (p *planner) isClippedTo(v *work.Viewport, low, high float32) bool {
	r := &p.Raster
	near, far := v.Offset[2]-v.Scale[2], v.Offset[2]+v.Scale[2]
	if r.NearAtZero {
		near = v.Offset[2]
	}
	return (v.Scale[2] == 0 || p.clips() && r.ClipNear && r.ClipFar) && !p.biased && min(near, far) >= low && max(near, far) <= high
}

// planDepthClamp leaves the clamp to the host, unless the pixel program would then
// read a clamped depth. It would on some hosts, and on all if the range is one depth.
func (p *planner) planDepthClamp() {
	p.fixed.clampDepth = true
	var ranges [][2]float32
	shows := false
	for i := range p.viewports() {
		v := &p.Raster.Viewports[i]
		if !p.ReadsDepth || v.Scissor.Empty() {
			continue
		}
		low, high, _ := p.depthRange(v) // planViewports reports the error
		ranges = append(ranges, [2]float32{low, high})
		shows = shows || (low == high || p.device.Quirks.ClampsFragCoord) && !p.isClippedTo(v, low, high)
	}
	if !shows || !p.fixed.clampDepth {
		return
	}
	p.fixed.clampDepth = false
	t, m := &p.Tests, &p.Multisample
	if p.pixel.ClampsDepth = t.Depth.Exists(); p.pixel.ClampsDepth {
		p.pixel.DepthRange = ranges[0]
	}
	// A depth from the shader makes the tests late, and is one for all the samples that it shades.
	mustBeEarly := t.Early && (t.Kills || t.TakesSampleMask || t.TestedCoverage || m.AlphaToCoverage)
	sharedBySamples := m.Shadings < m.Samples && !t.TakesDepth
	if !p.device.Caps.UnrestrictedDepth || p.pixel.ClampsDepth && (mustBeEarly || sharedBySamples || len(slices.Compact(ranges)) > 1) {
		p.refuse("a pixel program that reads depths which are then clamped")
	}
}
