package pipelines

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
)

var unitRange, unbounded = [2]float32{0, 1}, [2]float32{-math.MaxFloat32, math.MaxFloat32}

// depthRange returns the span of the host's viewport, to which it clamps. It is unbounded if it has no clamp.
func (p *planner) depthRange(v *work.Viewport) (span [2]float32, err error) {
	depth := &p.Tests.Depth
	if !depth.Exists() {
		return unitRange, nil
	}
	low, high := min(v.MinDepth, v.MaxDepth), v.MaxDepth
	if low != low {
		return unitRange, errors.New("a depth range that is not a number")
	}
	if flat := v.Offset[2]; v.Scale[2] == 0 && !p.Tests.TakesDepth && p.isClippedTo(v, max(low, 0), min(high, 1)) {
		return [2]float32{flat, flat}, nil // which no division by w can disturb
	}
	confined := p.isClippedTo(v, 0, 1) && !p.Tests.TakesDepth && low <= 1 && high >= 0
	switch {
	case low >= 0 && high <= 1, confined, texture.FormatOf(depth.Image).Number() != texture.Float:
		return [2]float32{min(max(low, 0), 1), min(max(high, 0), 1)}, nil
	case !p.device.Caps.UnrestrictedDepth, high-low > math.MaxFloat32 && min(-low, high) < math.MaxFloat32:
		return unitRange, fmt.Errorf("depths from %v to %v", low, high)
	case high-low > math.MaxFloat32:
		return unbounded, nil
	}
	return [2]float32{low, high}, nil
}

// isClippedTo reports whether no fragment's depth can lie outside a range.
func (p *planner) isClippedTo(v *work.Viewport, low, high float32) bool {
	r := &p.Raster
	near, far := v.Offset[2]-v.Scale[2], v.Offset[2]+v.Scale[2]
	if r.NearAtZero {
		near = v.Offset[2]
	}
	return (v.Scale[2] == 0 || p.clips() && r.ClipNear && r.ClipFar && !p.extrapolates()) && !p.biased && min(near, far) >= low && max(near, far) <= high
}

// planDepthRanges returns that of each viewport. It leaves the clamp to the host, unless the pixel
// program would then read a clamped depth. It would on some hosts, and on all if the range is one depth.
func (p *planner) planDepthRanges() [][2]float32 {
	ranges := slices.Repeat([][2]float32{unitRange}, len(p.viewports()))
	var used [][2]float32
	shows := false
	for i := range ranges {
		v := &p.Raster.Viewports[i]
		if v.Scissor.Empty() {
			continue
		}
		span, err := p.depthRange(v)
		if err != nil {
			p.refuse("%v", err)
		}
		ranges[i], used = span, append(used, span)
		shows = shows || p.readsDepth() && (span[0] == span[1] || p.device.Quirks.ClampsFragCoord) && !p.isClippedTo(v, span[0], span[1])
	}
	used = slices.Compact(used)
	switch {
	case slices.Contains(used, unbounded):
		if len(used) > 1 {
			p.refuse("viewports of which only some clamp their depths")
		}
	case shows:
		p.clampInShader(used)
	default:
		p.fixed.clampDepth = true
		return ranges
	}
	return slices.Repeat([][2]float32{unitRange}, len(ranges))
}

func (p *planner) clampInShader(ranges [][2]float32) {
	t, m := &p.Tests, &p.Multisample
	p.pixel.ClampsDepth = t.Depth.Exists()
	if p.pixel.ClampsDepth {
		p.pixel.DepthRange = ranges[0]
	}
	// A depth from the shader makes the tests late, and is one for all the samples that it shades.
	mustBeEarly := t.Early && (t.Kills || t.TakesSampleMask || t.TestedCoverage || m.AlphaToCoverage)
	sharedBySamples := m.Shadings < m.Samples && !t.TakesDepth
	if !p.device.Caps.UnrestrictedDepth || p.pixel.ClampsDepth && (mustBeEarly || sharedBySamples || len(ranges) > 1) {
		p.refuse("a pixel program that reads depths which are then clamped")
	}
}
