package drawtest

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

// meshes makes group n export one point, at pixel n of a row. Its red is the sum of s8 to s10.
func (r *rig) meshes(payload string) {
	r.ngg("GS_EN=1 GS_FAST_LAUNCH=1", `s_mov_b32 m0, 0x1001
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		s_mov_b64 exec, 1
		v_mov_b32 v0, 0
		`+payload+`
		exp prim v0, v1, off, off done
		v_cvt_f32_u32 v4, v5
		v_fmaak_f32 v4, 0x3e800000, v4, 0x3e800000
		v_add_f32 v4, 0xbf900000, v4
		v_cvt_f32_u32 v5, s11
		v_fma_f32 v5, v5, 0.5, -1.0
		v_add_f32 v5, 0x3e000000, v5
		v_mov_b32 v7, 1.0
		exp pos0 v4, v5, v0, v7 done
		v_add3_u32 v8, s8, s9, v0
		v_add_nc_u32 v8, s10, v8
		v_cvt_f32_u32 v8, v8
		exp param0 v8, v8, v8, v8`)
	r.state(thin + `VGT_PRIMITIVE_TYPE PRIM_TYPE=1; VGT_GS_OUT_PRIM_TYPE =0; VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=1 GS_PRIMS_PER_SUBGRP=1
		SPI_SHADER_PGM_RSRC2_GS USER_SGPR=4; SPI_SHADER_USER_DATA_GS_0 =1; SPI_PS_INPUT_CNTL_0 FLAT_SHADE=1; SPI_PS_IN_CONTROL NUM_INTERP=1`)
	r.program(pixelCode, "v_interp_mov_f32 v4, p0, attr0.x"+exportV4)
}

func TestMeshShaders(t *testing.T) {
	const firstUserData = 0x8c
	onEachBackend(t, cases{
		"each group has its number": func(r *rig) {
			r.meshes("")
			r.draw(make([]vertex, 5)...)
			r.expectPicture("11111...")
		},
		"grids in memory": func(r *rig) {
			r.meshes("")
			r.write(indexData, []uint32{2, 1, 3, 4, 0, 1, 1, 2, 1, 1, 1, 1, 3})
			r.packet(pm4.SetBase, 1, indexData, 0)
			r.packet(pm4.DispatchMeshIndirectMulti, 0, firstUserData|(firstUserData+3)<<16, 3<<30, 4, indexData+48, 0, 12, 2)
			r.must(r.submit())
			r.expectPicture("666666.. ........ ........ ........ 44......")
		},
		"a viewport for each primitive": func(r *rig) {
			r.meshes("v_and_b32 v1, 1, v5\nv_lshlrev_b32 v1, 20, v1")
			r.state("VGT_DRAW_PAYLOAD_CNTL EN_PRIM_PAYLOAD=1; SPI_SHADER_IDX_FORMAT =2")
			r.set("PA_CL_VPORT_XSCALE_1", floats(4, 4, 4, 5, 1, 0)...)
			r.draw(make([]vertex, 4)...)
			r.expectPicture("1.1..... .1.1....")
		},
		"a rate for each primitive": movable(func(r *rig) {
			r.meshes("v_and_b32 v1, 1, v5\nv_lshrrev_b32 v2, 1, v5\nv_lshl_or_b32 v1, v2, 2, v1\nv_lshlrev_b32 v1, 28, v1")
			r.state(`VGT_DRAW_PAYLOAD_CNTL EN_PRIM_PAYLOAD=1; SPI_SHADER_IDX_FORMAT =2; PA_CL_VRS_CNTL PRIMITIVE_RATE_COMBINER_MODE=1
				SPI_PS_INPUT_ENA =0x2002; SPI_PS_INPUT_ADDR =0x2002`)
			r.program(pixelCode, "v_bfe_u32 v4, v2, 2, 4\nv_add_nc_u32 v4, 1, v4\nv_cvt_f32_u32 v4, v4"+exportV4)
			r.draw(make([]vertex, 4)...)
			r.expectPicture("1256....")
			r.expectStop(new(*wavelift.Refusal), r.try(make([]vertex, 5)...), "less than a pixel")
		}),
		"groups that run together have different numbers": func(r *rig) {
			r.meshes(fmt.Sprintf("s_and_b32 s4, s2, 0xfff\nv_lshlrev_b32 v1, s4, 1\ns_mov_b64 s[4:5], %#x\nglobal_atomic_add v0, v1, s[4:5]", results))
			r.state("VGT_SHADER_STAGES_EN PRIMGEN_EN=1 GS_EN=1 GS_FAST_LAUNCH=1 NGG_WAVE_ID_EN=1")
			r.draw(make([]vertex, 5)...)
			r.expect(results, 0b11111)
		},
		"several in a group": func(r *rig) {
			r.meshes("")
			stops[*wavelift.Refusal]("VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=1 GS_PRIMS_PER_SUBGRP=2", "GS_PRIMS_PER_SUBGRP=2")(r)
		},
	})
}
