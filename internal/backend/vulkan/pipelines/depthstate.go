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
		if s.bounded = t.Bounded; s.bounded {
			s.bounds = [2]float32{t.MinBound, t.MaxBound}
		}
		inRange := t.MinBound >= 0 && t.MinBound <= 1 && t.MaxBound >= 0 && t.MaxBound <= 1
		if t.Bounded && !(p.device.Caps.DepthBounds && (inRange || p.device.Caps.UnrestrictedDepth)) {
			p.refuse("a depth bounds test")
		}
	}
	if s.stencilTest = t.Stencil.Exists(); !s.stencilTest {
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
	if p.pixel.WritesLate = true; p.Tests.Early || !p.Shaded || p.WritesStencil {
		p.refuse("a depth bounds test with writes of stencils, or early ones of depths,")
	}
}

// planStencil fits a face to Vulkan, whose one reference must serve for the test
// and for every value that is set, and which adds and subtracts only 1.
func (p *planner) planStencil(s *work.StencilTest) (state vk.StencilOpState, reference uint8) {
	var decided uint8 // bits of the reference
	require := func(value, mask uint8) {
		if (value^reference)&mask&decided != 0 {
			p.refuse("a stencil test and operations that need two references")
		}
		reference, decided = reference|value&mask, decided|mask
	}
	if s.Test != 0 && s.Test != work.Always {
		require(s.Reference, s.TestMask)
	}
	set := func(value uint8) vk.StencilOp {
		if p.Tests.TakesReference {
			p.refuse("a stencil operand beside a reference from the pixel program")
		}
		require(value, s.WriteMask)
		return vk.StencilOpReplace
	}
	hostOp := func(op work.StencilOp, happens bool) vk.StencilOp {
		zeros, ones := s.Operand&s.WriteMask == 0, ^s.Operand&s.WriteMask == 0
		switch {
		case !happens, s.WriteMask == 0, op == work.Keep, op == work.And && ones, (op == work.Or || op == work.Xor) && zeros, op == work.Xnor && ones:
			return vk.StencilOpKeep
		case op == work.SetZero, (op == work.SetOperand || op == work.And) && zeros, op == work.Nor && ones:
			return vk.StencilOpZero
		case op == work.Invert, (op == work.Xor || op == work.Nand) && ones, (op == work.Xnor || op == work.Nor) && zeros:
			return vk.StencilOpInvert
		case op == work.SetReference:
			require(s.Reference, s.WriteMask)
			return vk.StencilOpReplace
		case op == work.SetOperand:
			return set(s.Operand)
		case op == work.SetOnes, op == work.Or && ones, op == work.Nand && zeros:
			return set(0xff)
		}
		if host, ok := stencilSteps[op]; ok && s.Operand <= 1 {
			return [...]vk.StencilOp{vk.StencilOpKeep, host}[s.Operand]
		}
		p.refuse("stencil operation %d with the operand %#x", op, s.Operand)
		return vk.StencilOpKeep
	}
	state = vk.StencilOpState{
		FailOp: hostOp(s.Fail, s.Test != work.Always), PassOp: hostOp(s.Pass, s.Test != 0),
		DepthFailOp: hostOp(s.DepthFail, s.Test != 0 && p.fixed.depthTest && p.Tests.DepthTest != work.Always),
		CompareOp:   vk.CompareOp(s.Test), CompareMask: uint32(s.TestMask), WriteMask: uint32(s.WriteMask),
	}
	p.WritesStencil = p.WritesStencil || state.FailOp|state.PassOp|state.DepthFailOp != vk.StencilOpKeep
	return state, reference
}

var stencilSteps = map[work.StencilOp]vk.StencilOp{
	work.AddClamped: vk.StencilOpIncrementAndClamp, work.SubtractClamped: vk.StencilOpDecrementAndClamp,
	work.AddWrapped: vk.StencilOpIncrementAndWrap, work.SubtractWrapped: vk.StencilOpDecrementAndWrap,
}
