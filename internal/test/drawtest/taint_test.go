package drawtest

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift"
)

func TestCoarseShading(t *testing.T) {
	// Two by two pixels, flat attributes, and the ancillary word in v2.
	const coarse = `DB_VRS_OVERRIDE_CNTL =0x51; SPI_PS_INPUT_CNTL_0 FLAT_SHADE=1; SPI_PS_INPUT_CNTL_1 OFFSET=32
		SPI_PS_INPUT_ENA =0x2002; SPI_PS_INPUT_ADDR =0x2002`
	const exportV0 = "\nexp mrt0 v0, v0, v0, v0 done vm"
	draws := func(source string) func(*rig) {
		return func(r *rig) {
			r.state(coarse)
			r.program(pixelCode, source+exportV0)
			r.draw(ramp()...)
			r.expectPicture(everyPixel)
		}
	}
	refuses := func(source, want string) func(*rig) {
		return func(r *rig) {
			r.state(coarse)
			r.program(pixelCode, source+exportV0)
			r.expectStop(new(*wavelift.Refusal), r.try(ramp()...), "variable-rate shading of a program that "+want)
		}
	}
	address := fmt.Sprintf("s_mov_b64 s[2:3], %#x\nv_mov_b32 v0, 0\n", results)
	onEachBackend(t, cases{
		"a flat attribute, interpolated": draws("v_interp_p1_f32 v3, v0, attr0.x\nv_interp_p2_f32 v3, v1, attr0.x\nv_mov_b32 v0, v3"),
		"the layer":                      draws("v_bfe_u32 v0, v2, 16, 13\nv_cvt_f32_u32 v0, v0\nv_add_f32 v0, 1.0, v0"),
		"a weight that both arms overwrite": draws(`v_interp_mov_f32 v3, p0, attr0.x
			v_cmp_lt_f32 vcc, 2.0, v3
			s_and_saveexec_b64 s[2:3], vcc
			s_cbranch_execz else
			v_mov_b32 v0, 2.0
			else: s_andn2_b64 exec, s[2:3], exec
			s_cbranch_execz end
			v_mov_b32 v0, v3
			end: s_mov_b64 exec, s[2:3]`),
		"the rate":             refuses("v_bfe_u32 v0, v2, 2, 2\nv_cvt_f32_u32 v0, v0", "reads its rate"),
		"a branch on the rate": refuses("v_readfirstlane_b32 s2, v2\nv_mov_b32 v0, 0\ns_bitcmp0_b32 s2, 4\ns_cbranch_scc1 end\nv_mov_b32 v0, 1.0\nend:", "reads its rate"),
		"the rate, in a loop":  refuses("v_mov_b32 v0, 0\nv_mov_b32 v3, 0\ns_mov_b32 s2, 2\nagain: v_mov_b32 v0, v3\nv_mov_b32 v3, v2\ns_sub_u32 s2, s2, 1\ns_cbranch_scc0 again", "reads its rate"),
		"a weight":             refuses("", "reads its rate, its barycentrics"),
		"a place in the quad":  refuses("v_mbcnt_lo_u32_b32 v0, -1, 0\nv_and_b32 v0, 3, v0", "reads its rate"),
		"a store":              refuses(address+"global_store_dword v0, v0, s[2:3]", "writes memory"),
		"an atomic":            refuses(address+"global_atomic_add v0, v0, s[2:3]", "writes memory"),
	})
}

func TestStippleInput(t *testing.T) {
	const stipple = "SPI_PS_INPUT_ENA LINE_STIPPLE_TEX_ENA=1; SPI_PS_INPUT_ADDR LINE_STIPPLE_TEX_ENA=1"
	onEachBackend(t, cases{"it may be enabled, and not read": func(r *rig) {
		r.state(stipple)
		r.shade("v_mov_b32 v0, 1.0\nexp mrt0 v0, v0, v0, v0 done vm")
		r.expectPicture(everyPixel)
		r.program(pixelCode, "v_add_f32 v0, 1.0, v0\nexp mrt0 v0, v0, v0, v0 done vm")
		r.expectStop(new(*wavelift.Refusal), r.try(whole(0)...), "LINE_STIPPLE_TEX_ENA")
	}})
}
