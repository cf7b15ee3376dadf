package vulkan

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// instructions returns the operands of each of a module's instructions of one kind.
func instructions(module []uint32, op spv.Op) (found [][]uint32) {
	const header = 5
	for rest := module[header:]; len(rest) > 0; rest = rest[rest[0]>>16:] {
		if spv.Op(rest[0]&0xffff) == op {
			found = append(found, rest[1:rest[0]>>16])
		}
	}
	return found
}

// lastDiscard returns the condition of the branch ahead of a module's last OpKill.
func lastDiscard(module []uint32) (condition uint32) {
	const header = 5
	for rest, latest := module[header:], uint32(0); len(rest) > 0; rest = rest[rest[0]>>16:] {
		switch spv.Op(rest[0] & 0xffff) {
		case spv.OpBranchConditional:
			latest = rest[1]
		case spv.OpKill:
			condition = latest
		}
	}
	return condition
}

// lavapipe always has helper invocations and discards rightly, so only the module can show these.
func TestDrawKeepsHelpersAndNeverDiscardsThem(t *testing.T) {
	againstTheCPU(t, scenes{"a derivative by hand": func(s *scene) {
		s.inputs(work.HasLinearCenter)
		s.program(&s.Pixel, "s_mov_b64 s[2:3], exec\ns_wqm_b64 exec, exec\n"+interpolating(0, 8)+"v_mov_b32_dpp v8, v9 quad_perm:[1,0,3,2]\ns_mov_b64 exec, s[2:3]"+exportV8)
		s.draw(s.triangles()...)
		module := s.device.draw.pixel.Module
		if module.Lowering != spirv.Subgroup || instructions(module.Words, spv.OpDPdx) == nil {
			s.Errorf("the %s module has no derivative, so a host need launch no helpers", module.Lowering)
		}
		if !slices.ContainsFunc(instructions(module.Words, spv.OpLogicalAnd), func(and []uint32) bool { return and[1] == lastDiscard(module.Words) }) {
			s.Error("the discard has one condition, so it does not leave out the helpers")
		}
	}})
}

func TestDrawIdleLanes(t *testing.T) {
	const everyLane = "s_mov_b64 s[2:3], exec\ns_mov_b64 exec, -1\n"
	const restore = "\ns_mov_b64 exec, s[2:3]\n"
	all := scenes{}
	for name, source := range map[string]string{
		// The sum over the wave of 1 in each live lane, less their number, as ACO reduces.
		"a reduction": everyLane + `v_cndmask_b32 v4, 0, 1, s[2:3]
			v_add_nc_u32_dpp v4, v4, v4 quad_perm:[1,0,3,2]
			v_add_nc_u32_dpp v4, v4, v4 quad_perm:[2,3,0,1]
			v_add_nc_u32_dpp v4, v4, v4 row_half_mirror
			v_add_nc_u32_dpp v4, v4, v4 row_mirror
			v_permlanex16_b32 v5, v4, 0, 0
			v_add_nc_u32 v4, v4, v5
			v_readlane_b32 s4, v4, 31
			v_readlane_b32 s5, v4, 63
			s_add_u32 s4, s4, s5
			s_bcnt1_i32_b64 s5, s[2:3]
			s_sub_u32 s4, s4, s5`,
		"the last lane": everyLane + "v_mbcnt_lo_u32_b32 v4, -1, 0\nv_mbcnt_hi_u32_b32 v4, -1, v4\nv_readlane_b32 s4, v4, 63",
		"a vote":        everyLane + "v_cmp_neq_f32 vcc, 1e30, v0\ns_bcnt1_i32_b64 s4, vcc",
	} {
		all[name] = func(s *scene) {
			s.program(&s.Pixel, source+restore+interpolating(0, 8)+"v_cvt_f32_i32 v11, s4"+exportV8)
			s.draw(s.triangles()...)
		}
	}
	againstTheCPU(t, all)
}

func TestDrawCentroids(t *testing.T) {
	centroids := func(inputs work.PixelInputs, mask uint8) func(*scene) {
		return func(s *scene) {
			s.multisample()
			s.Multisample.Centroid, s.Multisample.Masks = [work.MaxSamples]uint8{2, 0, 3, 1}, [4]uint8{mask, mask, mask, mask}
			s.inputs(inputs | work.HasCoverage)
			s.program(&s.Pixel, interpolating(0, 8)+"v_cvt_f32_u32 v11, v2"+exportV8)
			s.draw(s.triangles()...)
		}
	}
	againstTheCPU(t, scenes{
		"in perspective":        centroids(work.HasPerspectiveCentroid, 15),
		"linear, within a mask": centroids(work.HasLinearCentroid, 11),
	})
}
