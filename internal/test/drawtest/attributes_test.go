package drawtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

func TestAttributesOfPrimitives(t *testing.T) {
	const state = "SPI_VS_OUT_CONFIG VS_EXPORT_COUNT=1 PRIM_EXPORT_COUNT=1; SPI_PS_IN_CONTROL NUM_INTERP=1 NUM_PRIM_INTERP=1; SPI_PS_INPUT_CNTL_1 OFFSET=2"
	onEachBackend(t, cases{
		"each comes from its primitive's lane": func(r *rig) {
			r.ngg("PRIMGEN_PASSTHRU_EN=1", passingOn("v_add_nc_u32 v9, 1, v2\nv_cvt_f32_u32 v9, v9\nexp param2 v9, off, off, off"))
			r.state(state)
			r.program(pixelCode, showing("attr1.x"))
			r.draw(at(0, 0, 0), at(4, 0, 0), at(0, 1, 0), at(4, 0, 0), at(4, 1, 0), at(0, 1, 0))
			r.expectPicture("4488....")
		},
		"they need NGG": stops[*wavelift.Refusal](state, "NUM_PRIM_INTERP=1"),
	})
}

func TestGeneratedAttribute(t *testing.T) {
	const state = "SPI_PS_IN_CONTROL NUM_INTERP=1 PARAM_GEN=1; VGT_PRIMITIVE_TYPE PRIM_TYPE=1; PA_SU_POINT_SIZE WIDTH=16 HEIGHT=16"
	onEachBackend(t, cases{"it has a point's coordinates, and no more": func(r *rig) {
		r.state(state)
		for channel, want := range map[string]string{"attr1.z": "13...... 13......", "attr1.w": "11...... 33......"} {
			r.program(pixelCode, showing(channel))
			r.draw(at(1, 1, 0))
			r.expectPicture(want)
		}
		r.program(pixelCode, showing("attr1.x"))
		r.expectStop(new(*wavelift.Refusal), r.try(at(1, 1, 0)), "PARAM_GEN")
	}})
}

// RADV has the vertices' values in the API's order, and turns the weights by the SGPR.
func TestBarycentrics(t *testing.T) {
	onEachBackend(t, cases{"no triangle is rotated": func(r *rig) {
		r.state("SPI_SHADER_PGM_RSRC1_PS =0xf0007 LOAD_PROVOKING_VTX=1; SPI_PS_INPUT_CNTL_0 OFFSET=32 FLAT_SHADE=1 ROTATE_PC_PTR=1")
		r.program(pixelCode, strings.Replace(moveTerms, "v_interp_mov_f32 v7, p0, attr0.w", "v_mov_b32 v7, s1", 1))
		r.draw(ramp()...)
		r.expect(target0, floats(3, 9, 1, 0)...)
	}})
}

func TestCoverageAlpha(t *testing.T) {
	onEachBackend(t, cases{"it is exported beside the depth": func(r *rig) {
		r.state("DB_SHADER_CONTROL COVERAGE_TO_MASK_ENABLE=1; SPI_SHADER_Z_FORMAT =3; DB_ALPHA_TO_MASK ALPHA_TO_MASK_ENABLE=1")
		r.shade("v_mov_b32 v4, 0\nexp mrtz off, v4, off, off\n" + white)
		r.expectPicture("")
		r.shade("v_mov_b32 v4, 1.0\nexp mrtz off, v4, off, off\n" + exporting("1.0", "0", "0", "0"))
		r.expectPicture(everyPixel)
	}})
}

// Drivers add an offset to the weights for interpolateAtOffset, and one of 0 must change no bit.
func TestInterpolatingAtNoOffset(t *testing.T) {
	onEachBackend(t, cases{"in perspective": func(r *rig) {
		corners := whole(0)
		for i, w := range []float32{1, 3, 7} {
			corners[i].first[0] = 0.1 + 1/w
			for axis := range corners[i].position {
				corners[i].position[axis] *= w
			}
		}
		r.program(pixelCode, fmt.Sprintf(`s_mov_b64 s[2:3], %#x
			s_load_dword s2, s[2:3], 0
			s_waitcnt lgkmcnt(0)
			v_add_f32 v2, s2, v0
			v_add_f32 v3, s2, v1
			v_interp_p1_f32 v4, v0, attr0.x
			v_interp_p2_f32 v4, v1, attr0.x
			v_interp_p1_f32 v5, v2, attr0.x
			v_interp_p2_f32 v5, v3, attr0.x
			v_cmp_eq_f32 vcc, v4, v5
			v_cndmask_b32 v4, 0, 1.0, vcc`, results)+exportV4)
		r.draw(corners...)
		r.expectPicture(everyPixel)
	}})
}
