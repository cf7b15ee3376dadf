package pipelines

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/work"
)

func (p *planner) planTests() {
	t, s := &p.Tests, &p.fixed
	if t.TestedCoverage && t.Early && p.Shaded && !p.device.Caps.TestedCoverage {
		p.refuse("post-depth coverage")
	}
	if t.Depth.Exists() {
		s.depthTest, s.depthCompare, s.writesDepth = true, vk.CompareOp(t.DepthTest), t.WritesDepth
		s.bounded = t.Bounded
		if s.bounded {
			s.bounds = [2]float32{t.MinBound, t.MaxBound}
		}
		inRange := t.MinBound >= 0 && t.MinBound <= 1 && t.MaxBound >= 0 && t.MaxBound <= 1
		if t.Bounded && !(p.device.Caps.DepthBounds && (inRange || p.device.Caps.UnrestrictedDepth)) {
			p.refuse("a depth bounds test")
		}
	}
	s.stencilTest = t.Stencil.Exists()
	if !s.stencilTest {
		return
	}
	if t.TakesOperand || t.TakesReference && !p.device.Caps.StencilExport {
		p.refuse("stencil values from the pixel program")
	}
	back := &t.Back
	if p.Raster.Shape != work.Triangles { // the host's triangles may face either way
		back = &t.Front
	}
	for i, face := range []*work.StencilTest{&t.Front, back} {
		s.stencil[i], p.Dynamic.references[i] = p.planStencil(face)
	}
}

// planLateWrites follows planTests. See device.Quirks.WritesOutOfBounds.
func (p *planner) planLateWrites() {
	if !p.device.Quirks.WritesOutOfBounds || !p.fixed.bounded || !p.fixed.writesDepth && !p.WritesStencil {
		return
	}
	p.pixel.WritesLate = true
	if p.Tests.Early || !p.Shaded || p.fixed.stencilTest || p.Tests.TakesDepth || p.pixel.ClampsDepth {
		p.refuse("a depth bounds test with writes, beside stencils, early tests or a depth from the shader,")
	}
}

func (p *planner) planStencil(s *work.StencilTest) (vk.StencilOpState, uint8) {
	face := stencilFace{*s, p.fixed.depthTest && p.Tests.DepthTest != work.Always, p.Tests.TakesReference}
	state, reference, fits := face.fit()
	if !fits {
		p.refuse("stencil operations that need two references, or an operand that Vulkan lacks,")
	}
	p.WritesStencil = p.WritesStencil || state.FailOp|state.PassOp|state.DepthFailOp != vk.StencilOpKeep
	return state, reference
}
