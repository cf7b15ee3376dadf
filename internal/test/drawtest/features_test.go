package drawtest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

// The registers are PAL's.
func TestConservativeRasterisation(t *testing.T) {
	const (
		common = "PA_SC_CONSERVATIVE_RASTERIZATION_CNTL PREZ_AA_MASK_ENABLE=1 POSTZ_AA_MASK_ENABLE=1 CENTROID_SAMPLE_OVERRIDE=1 "
		outer  = common + "OVER_RAST_ENABLE=1 UNDER_RAST_SAMPLE_SELECT=1"
		inner  = common + "UNDER_RAST_ENABLE=1 OVER_RAST_SAMPLE_SELECT=1"
	)
	draws := func(state, want string, vertices ...vertex) func(*rig) {
		return movable(func(r *rig) {
			r.state(adding + ";" + state)
			r.draw(vertices...)
			r.expectPicture(want)
		})
	}
	triangle := []vertex{at(0.75, 0.75, 0), at(4.75, 0.75, 0), at(0.75, 4.75, 0)}
	flat := []vertex{at(0.5, 0.25, 0), at(2.5, 1.25, 0), at(4.5, 2.25, 0)}
	onEachBackend(t, cases{
		"outer": draws(outer, "11111... 11111... 1111.... 111..... 11......", triangle...),
		"inner": draws(inner, "........ .11..... .1......", triangle...),
		"both": movable(func(r *rig) {
			r.state(outer + " UNDER_RAST_ENABLE=1; PA_SC_AA_CONFIG COVERAGE_TO_SHADER_SELECT=1; SPI_PS_INPUT_ENA =0x4002; SPI_PS_INPUT_ADDR =0x4002")
			r.program(pixelCode, "v_add_nc_u32 v4, 1, v2\nv_cvt_f32_u32 v4, v4"+exportV4)
			r.draw(triangle...)
			r.expectPicture("11111... 12211... 1211.... 111..... 11......")
		}),
		"no area":            draws(outer, "111..... .1111... ...11...", flat...),
		"which faces away":   draws(outer+"; PA_SU_SC_MODE_CNTL CULL_BACK=1", "", flat...),
		"once where clipped": draws(outer, "11111... 11111... 1111....", triangle[0], triangle[1], at(0.75, 4.75, 2)),
		"a line":             stops[*wavelift.Refusal](outer+"; VGT_PRIMITIVE_TYPE PRIM_TYPE=2", "anything but filled triangles"),
	})
}

func TestVariableRateShading(t *testing.T) {
	// Red is the sum of the position's x and y, rounded down.
	const position = "SPI_PS_INPUT_ENA =0x2302; SPI_PS_INPUT_ADDR =0x2302; VGT_DRAW_PAYLOAD_CNTL EN_VRS_RATE=1;"
	const sum = "v_add_f32 v4, v2, v3" + exportV4
	const rate = "v_bfe_u32 v4, v4, 2, 4\nv_add_nc_u32 v4, 1, v4\nv_cvt_f32_u32 v4, v4" + exportV4
	draws := func(state string, ofDraw uint32, source, want string) func(*rig) {
		return movable(func(r *rig) {
			r.state(position + state)
			r.write(metadataAt, slices.Repeat([]uint32{0x40f}, 8<<10)) // HTILE for two pixels high
			r.packet(pm4.SetUConfigReg, 0x263, ofDraw)
			r.program(pixelCode, source)
			r.draw(at(0, 0, 0), at(4.25, 0, 0), at(0, 4.25, 0))
			r.expectPicture(want)
		})
	}
	onEachBackend(t, cases{
		"two by two":            draws("", 0x11, sum, "2244.... 224..... 44...... 4......."),
		"two wide":              draws("", 0x01, sum, "1133.... 224..... 33...... 4......."),
		"two high":              draws("", 0x10, rate, "5555.... 555..... 55...... 5......."),
		"the least of two":      draws("DB_VRS_OVERRIDE_CNTL VRS_OVERRIDE_RATE_COMBINER_MODE=2 VRS_OVERRIDE_RATE_X=1", 0x11, rate, "2222.... 222..... 22...... 2......."),
		"forced to a fine rate": draws("DB_RENDER_OVERRIDE2 FORCE_VRS_RATE_FINE=1", 0x11, sum, "1234.... 234..... 34...... 4......."),
		"one run for a flat program's pixels": movable(func(r *rig) {
			r.state("VGT_DRAW_PAYLOAD_CNTL EN_VRS_RATE=1")
			r.packet(pm4.SetUConfigReg, 0x263, 0x11)
			r.shade(fmt.Sprintf("s_mov_b64 s[2:3], %#x\nv_mov_b32 v0, 0\nv_mov_b32 v1, 1\nglobal_atomic_add v0, v1, s[2:3]\n", results) + white)
			r.expect(results, size*size/4)
		}),
		"more pixels than a wave of 32 has lanes": movable(func(r *rig) {
			r.state("VGT_DRAW_PAYLOAD_CNTL EN_VRS_RATE=1; SPI_PS_IN_CONTROL PS_W32_EN=1")
			r.target(0, target0, "FORMAT=10")
			r.packet(pm4.SetUConfigReg, 0x263, 0x11)
			r.shade(white)
			for y := range size {
				r.expect(texel(0, y), slices.Repeat([]uint32{0xffff_ffff}, size)...)
			}
		}),
		"each pixel has a depth": movable(func(r *rig) {
			r.depth("Z_WRITE_ENABLE=1 ZFUNC=7")
			r.state(position + "DB_VRS_OVERRIDE_CNTL =0x51")
			r.draw(at(0, 0, 0), at(16, 0, 1), at(0, 16, 0))
			r.expect(depthTarget, floats(1./32, 3./32, 5./32)...)
		}),
		"from HTILE": draws(fmt.Sprintf(`DB_Z_INFO FORMAT=1 SW_MODE=24 TILE_SURFACE_ENABLE=1; DB_DEPTH_SIZE_XY X_MAX=7 Y_MAX=7; DB_HTILE_DATA_BASE =%d
				DB_HTILE_SURFACE VRS_HTILE_ENCODING=2; DB_RENDER_CONTROL STENCIL_COMPRESS_DISABLE=1; PA_CL_VRS_CNTL HTILE_RATE_COMBINER_MODE=3`, metadataAt>>8),
			0x01, rate, "6666.... 666..... 66...... 6......."),
	})
}

func TestOrderedPixelShading(t *testing.T) {
	onEachBackend(t, cases{"small triangles that would share a wave": movable(func(r *rig) {
		r.state("DB_SHADER_CONTROL PRIMITIVE_ORDERED_PIXEL_SHADER=1; SPI_SHADER_PGM_RSRC2_PS LOAD_COLLISION_WAVEID=1; SPI_PS_INPUT_CNTL_0 FLAT_SHADE=1; SPI_PS_IN_CONTROL NUM_INTERP=1")
		r.program(pixelCode, fmt.Sprintf(`s_bitcmp1_b32 s1, 31
			s_cbranch_scc0 alone
			s_setreg_imm32_b32 hwreg(HW_REG_POPS_PACKER), 1
			wait: s_cmp_lt_u32 src_pops_exiting_wave_id, s1
			s_cbranch_scc1 wait
			alone: s_mov_b64 s[2:3], %#x
			v_mov_b32 v0, 0
			v_interp_mov_f32 v4, p0, attr0.x
			global_load_dword v1, v0, s[2:3] glc dlc
			v_fma_f32 v1, v1, 4.0, v4
			global_store_dword v0, v1, s[2:3] glc
			s_waitcnt_vscnt null, 0
			s_sendmsg sendmsg(MSG_ORDERED_PS_DONE)`, results)+exportV4)
		var vertices []vertex
		for _, digit := range []float32{3, 1, 2, 2} {
			vertices = append(vertices, at(0, 0, 0), at(1.5, 0, 0), at(0, 1.5, 0))
			vertices[len(vertices)-3].first[0] = digit
		}
		r.draw(vertices...)
		r.expect(results, floats(0b11_01_10_10)...)
	})})
}

func TestPipelineStatistics(t *testing.T) {
	const start, stop, sample = 25, 26, 30 | 2<<8
	onEachBackend(t, cases{"between a start and a stop": movable(func(r *rig) {
		r.packet(pm4.EventWrite, sample, results, 0)
		r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=6; VGT_NUM_INSTANCES =2")
		for _, event := range []uint32{start, stop} {
			r.packet(pm4.EventWrite, event)
			// The first triangle has three pixels, and the other two none.
			r.draw(at(0, 0, 0), at(2.25, 0, 0), at(0, 2.25, 0), at(0, 2.25, 0), at(0, 2.25, 0))
		}
		r.packet(pm4.EventWrite, sample, results, 0)
		r.must(r.submit())
		r.expect(results, 6, 0, 6, 0, 6, 0, 10, 0, 0, 0, 0, 0, 6, 0, 10, 0, 0, 0, 0, 0, 0, 0)
	})})
}
