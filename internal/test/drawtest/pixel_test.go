package drawtest

import (
	"fmt"
	"math"
	"testing"
)

const allOnes = "v_mov_b32 v4, -1\nexp mrt0 v4, v4, v4, v4 done compr vm"

func TestExports(t *testing.T) {
	onEachBackend(t, cases{
		"the format says what a compressed export holds": func(r *rig) {
			r.state("SPI_SHADER_COL_FORMAT =5")
			r.shade(allOnes)
			r.expect(target0, floats(1, 1, 1, 1)...)
			r.state("SPI_SHADER_COL_FORMAT =4")
			r.shade(allOnes)
			if got := r.read(target0, 1)[0]; got<<1 <= 0xff00_0000 {
				r.Errorf("0xffff as a half gives %#x, want a NaN", got)
			}
			r.target(0, target0, "FORMAT=14 NUMBER_TYPE=4")
			r.state("SPI_SHADER_COL_FORMAT =7")
			r.shade(allOnes)
			r.expect(target0, 65535, 65535, 65535, 65535)
			r.target(0, target0, "FORMAT=14 NUMBER_TYPE=5")
			r.state("SPI_SHADER_COL_FORMAT =8")
			r.shade(allOnes)
			r.expect(target0, 1<<32-1, 1<<32-1)
		},
		"a channel needs both masks": func(r *rig) {
			r.write(target0, floats(7, 7, 7, 7))
			r.state("CB_TARGET_MASK =0b0011; CB_SHADER_MASK =0b0110")
			r.shade(white)
			r.expect(target0, floats(7, 1, 7, 7)...)
		},
		"a channel that is off exports nothing": func(r *rig) {
			r.shade("v_mov_b32 v4, 2.0\nv_mov_b32 v5, 4.0\nexp mrt0 v4, v4, v4, v4\nexp mrt0 off, v5, off, off done vm")
			r.expect(target0, floats(2, 4, 2, 2)...)
		},
		"32_AR has alpha second": func(r *rig) {
			r.state("SPI_SHADER_COL_FORMAT =3; CB_SHADER_MASK =0b1001")
			r.shade("v_mov_b32 v4, 2.0\nv_mov_b32 v5, 4.0\nexp mrt0 v4, v5, off, off done vm")
			r.expect(target0, floats(2, 0, 0, 4)...)
		},
		"target 8 is depth": func(r *rig) {
			r.depth("Z_WRITE_ENABLE=1 ZFUNC=7")
			r.state("DB_SHADER_CONTROL Z_EXPORT_ENABLE=1; SPI_SHADER_Z_FORMAT =1")
			r.shade("v_mov_b32 v4, 0.5\nexp mrtz v4, off, off, off\n" + white)
			r.expect(depthTarget, floats(0.5)...)
		},
		"alpha to coverage ignores the half beside a packed sample mask": func(r *rig) {
			r.state("DB_SHADER_CONTROL MASK_EXPORT_ENABLE=1; SPI_SHADER_Z_FORMAT =7; DB_ALPHA_TO_MASK ALPHA_TO_MASK_ENABLE=1")
			r.shade("v_mov_b32 v4, 1\nexp mrtz off, off, v4, v4 compr\nv_mov_b32 v5, 1.0\nexp mrt0 v5, v5, v5, v5 done vm")
			r.expect(target0, floats(1, 1, 1, 1)...)
		},
		"without KILL_ENABLE a discarded pixel writes depth": func(r *rig) {
			r.depth("Z_WRITE_ENABLE=1 ZFUNC=7")
			r.program(pixelCode, "s_mov_b64 exec, 0\nexp null off, off, off, off done vm")
			r.state("DB_SHADER_CONTROL Z_ORDER=1 KILL_ENABLE=1")
			r.draw(whole(0.5)...)
			r.expect(depthTarget, 0)
			r.state("DB_SHADER_CONTROL Z_ORDER=1")
			r.draw(whole(0.5)...)
			r.expect(depthTarget, floats(0.5)...)
			r.expectPicture("")
		},
		"helper lanes feed derivatives and are not written": func(r *rig) {
			r.state("SPI_PS_INPUT_ENA =0x102; SPI_PS_INPUT_ADDR =0x102")
			r.program(pixelCode, `s_wqm_b64 exec, exec
				v_mul_f32 v2, v2, v2
				v_mov_b32 v3, v2 quad_perm:[0,0,2,2]
				v_sub_f32 v4, v2, v3 quad_perm:[1,1,3,3]`+exportV4)
			r.draw(at(3, 1, 0), at(4.25, 1, 0), at(3, 2.25, 0))
			r.expectPicture("........ ...6....") // 3.5 squared, less 2.5 squared
		},
		"a draw with no target makes its stores": func(r *rig) {
			r.state("CB_COLOR0_INFO; SPI_SHADER_COL_FORMAT; DB_SHADER_CONTROL EXEC_ON_NOOP=1; PA_SC_WINDOW_SCISSOR_BR BR_X=5 BR_Y=3")
			r.shade(fmt.Sprintf("s_mov_b64 s[2:3], %#x\nv_mov_b32 v0, 0\nv_mov_b32 v1, 1\nglobal_atomic_add v0, v1, s[2:3]", results))
			r.expect(results, 15)
		},
		"user data name an epilogue": func(r *rig) {
			r.program(pixelCode+0x100, white)
			r.program(pixelCode+0x200, exporting("2.0", "0", "0", "0"))
			r.state("SPI_SHADER_PGM_RSRC2_PS USER_SGPR=1")
			for i, red := range []float32{1, 2} {
				r.set("SPI_SHADER_USER_DATA_PS_0", pixelCode+0x100*uint32(i+1))
				r.shade("s_mov_b32 s1, 0\ns_setpc_b64 s[0:1]")
				r.expect(target0, floats(red)...)
			}
		},
	})
}

func TestBlending(t *testing.T) {
	onEachBackend(t, cases{
		"factors apply to MIN": func(r *rig) {
			r.write(target0, floats(1, 1, 1, 1))
			r.state("CB_BLEND0_CONTROL ENABLE=1 COLOR_SRCBLEND=2 COLOR_DESTBLEND=1 COLOR_COMB_FCN=2")
			r.shade(exporting("0.5", "0.5", "0.5", "0.5"))
			r.expect(target0, floats(0.25, 0.25, 0.25, 0.25)...)
		},
		"each target has its own control": func(r *rig) {
			r.target(1, target1, "FORMAT=14 NUMBER_TYPE=7")
			r.write(target0, floats(4))
			r.write(target1, floats(4))
			r.state(`CB_SHADER_MASK =0xff; SPI_SHADER_COL_FORMAT =0x99; CB_BLEND0_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=1
				CB_BLEND1_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=1 COLOR_COMB_FCN=4`)
			r.shade("v_mov_b32 v4, 1.0\nexp mrt1 v4, v4, v4, v4\n" + white)
			r.expect(target0, floats(5)...)
			r.expect(target1, floats(3)...)
		},
		"BLEND_BYPASS turns it off": func(r *rig) {
			r.target(0, target0, "FORMAT=14 NUMBER_TYPE=7 BLEND_BYPASS=1")
			r.state("CB_BLEND0_CONTROL ENABLE=1")
			r.shade(white)
			r.expectPicture(everyPixel)
		},
		"gfx1030 takes the constant's green": func(r *rig) {
			r.target(0, target0, "FORMAT=10 COMP_SWAP=1 BLEND_CLAMP=1")
			r.set("CB_BLEND_RED", floats(0.25, 0.5, 0.75, 1)...)
			r.state("CB_BLEND0_CONTROL =0x600d000d")
			r.shade(white)
			if got := r.read(target0, 1)[0]; got != 0xff4080bf && got != 0xff407fbf || r.gpu.Stats().Warnings != nil { // 127.5 is a tie
				r.Errorf("the pixel is %#x, with warnings %q", got, r.gpu.Stats().Warnings)
			}
		},
	})
}

// ramp has 1, 3 and 9 in the x of its first parameter, and 10, 20 and 30 in that of its second.
func ramp() []vertex {
	vertices := whole(0)
	for i := range vertices {
		vertices[i].first[0], vertices[i].second[0] = []float32{1, 3, 9}[i], float32(10*i+10)
	}
	return vertices
}

const moveTerms = `v_interp_mov_f32 v4, p10, attr0.x
	v_interp_mov_f32 v5, p20, attr0.x
	v_interp_mov_f32 v6, p0, attr0.x
	v_interp_mov_f32 v7, p0, attr0.w` + exportV4

func TestInputs(t *testing.T) {
	terms := func(state string, want ...float32) func(*rig) {
		return func(r *rig) {
			r.state(state)
			r.program(pixelCode, moveTerms)
			r.draw(ramp()...)
			r.expect(target0, floats(want...)...)
		}
	}
	onEachBackend(t, cases{
		"the selectors are P10, P20 and P0": terms("SPI_PS_INPUT_CNTL_0", 2, 8, 1, 0),
		"an attribute names its parameter":  terms("SPI_PS_INPUT_CNTL_0 OFFSET=1", 10, 20, 10, 0),
		"flat from the first vertex":        terms("SPI_PS_INPUT_CNTL_0 FLAT_SHADE=1", 0, 0, 1, 0),
		"flat from the last":                terms("SPI_PS_INPUT_CNTL_0 FLAT_SHADE=1; PA_SU_SC_MODE_CNTL PROVOKING_VTX_LAST=1", 0, 0, 9, 0),
		"a default of 0, 0, 0, 1":           terms("SPI_PS_INPUT_CNTL_0 OFFSET=32 DEFAULT_VAL=1", 0, 0, 0, 1),
		"a default of 1, 1, 1, 0":           terms("SPI_PS_INPUT_CNTL_0 OFFSET=32 DEFAULT_VAL=2", 0, 0, 1, 0),
		"the vertices' own values":          terms("SPI_PS_INPUT_CNTL_0 OFFSET=32 FLAT_SHADE=1", 3, 9, 1, 0),
		"interpolation": func(r *rig) {
			r.program(pixelCode, "v_interp_p1_f32 v4, v0, attr0.x\nv_interp_p2_f32 v4, v1, attr0.x"+exportV4)
			r.draw(ramp()...)
			r.expect(texel(3, 1), floats(1+2*3.5/16+8*1.5/16)...)
		},
		"interpolation of halves": func(r *rig) {
			vertices := whole(0)
			for i, pair := range []uint32{0x4000_4000, 0x4800_4400, 0x5000_4800} { // (2, 2), (4, 8) and (8, 32)
				vertices[i].first[0] = math.Float32frombits(pair)
			}
			r.state("SPI_PS_INPUT_CNTL_0 FP16_INTERP_MODE=1 ATTR0_VALID=1 ATTR1_VALID=1")
			r.program(pixelCode, `v_interp_p1ll_f16 v2, v0, attr0.x
				v_interp_p2_f16 v4, v1, attr0.x, v2
				v_interp_p1ll_f16 v2, v0, attr0.x high
				v_interp_p2_f16 v4, v1, attr0.x, v2 high op_sel:[0,0,0,1]
				v_lshrrev_b32 v5, 16, v4
				v_mov_b32 v3, 0x3c00
				v_interp_p1lv_f16 v6, v0, attr0.x, v3
				v_cvt_f32_f16 v4, v4
				v_cvt_f32_f16 v5, v5`+exportV4)
			r.draw(vertices...)
			r.expect(texel(3, 1), floats(2+2*3.5/16+6*1.5/16, 2+6*3.5/16+30*1.5/16, 1+2*3.5/16)...)
		},
		"one exposed sample of four": movable(func(r *rig) {
			r.depth("Z_ENABLE=1 ZFUNC=7")
			r.state("DB_Z_INFO FORMAT=3 SW_MODE=24 NUM_SAMPLES=2; CB_TARGET_MASK =0; SPI_PS_INPUT_ADDR =0x4002; SPI_PS_INPUT_ENA =0x4002; DB_SHADER_CONTROL EXEC_ON_NOOP=1")
			r.shade(fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v3, 0\nglobal_store_dword v3, v2, s[0:1]\nexp null off, off, off, off done vm", target0))
			r.expect(target0, 1)
		}),
		"each sample's run sees all that passed the early tests": movable(func(r *rig) {
			r.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=4")
			r.state(`DB_Z_INFO FORMAT=3 SW_MODE=24 NUM_SAMPLES=2; CB_TARGET_MASK =0; PA_SC_MODE_CNTL_0 MSAA_ENABLE=1; PA_SC_AA_CONFIG MSAA_NUM_SAMPLES=2 MSAA_EXPOSED_SAMPLES=2
				PA_SC_AA_MASK_X0Y0_X1Y0 =0x50005; PA_SC_AA_MASK_X0Y1_X1Y1 =0x50005`)
			r.draw(whole(0.75)...)
			r.state(`PA_SC_AA_MASK_X0Y0_X1Y0 =0xf000f; PA_SC_AA_MASK_X0Y1_X1Y1 =0xf000f; PA_SC_MODE_CNTL_1 PS_ITER_SAMPLE=1; DB_EQAA PS_ITER_SAMPLES=2
				SPI_PS_INPUT_ADDR =0x4002; SPI_PS_INPUT_ENA =0x4002; DB_SHADER_CONTROL EXEC_ON_NOOP=1 DEPTH_BEFORE_SHADER=1 PRE_SHADER_DEPTH_COVERAGE_ENABLE=1`)
			r.program(pixelCode, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v3, 0\nglobal_atomic_add v3, v2, s[0:1]\nexp null off, off, off, off done vm", results))
			r.draw(whole(0.5)...)
			r.expect(results, size*size*2*0b1010)
		}),
		"the position of the corner": func(r *rig) {
			r.state("SPI_PS_INPUT_ADDR =0x302; SPI_PS_INPUT_ENA =0x302; SPI_BARYC_CNTL POS_FLOAT_ULC=1")
			r.shade("exp mrt0 v2, v3, v2, v3 done vm")
			r.expect(texel(3, 1), floats(3, 1)...)
		},
		"INPUT_ADDR lays out the registers": func(r *rig) {
			// The linear centre has a place and no value.
			r.state("SPI_PS_INPUT_ADDR =0x9222; SPI_PS_INPUT_ENA =0x9202")
			r.shade("v_cvt_f32_u32 v6, v6\nexp mrt0 v4, v5, v6, v6 done vm")
			r.expect(texel(3, 1), floats(1.5, -1, 1<<16|3)...)
			r.state("SPI_BARYC_CNTL FRONT_FACE_ALL_BITS=1; PA_SU_SC_MODE_CNTL FACE=1")
			r.shade("v_min_u32 v5, 1, v5\nv_cvt_f32_u32 v5, v5\nexp mrt0 v5, v5, v5, v5 done vm")
			r.expectPicture(everyPixel)
		},
	})
}
