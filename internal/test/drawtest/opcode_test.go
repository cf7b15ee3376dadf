package drawtest

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavelift/wavelift"
	conformance "github.com/wavelift/wavelift/internal/test/conformance/rig"
)

// interpolating checks v4 after an instruction that finds 0.25 in v2, 100 in v4, and the
// halves 1 and 16 in v3. At the vertices attr0.x is 1, 3 and 9, and attr1.y has
// the low halves 2, 4 and 8 and the high halves 2, 8 and 32.
func interpolating(line string, want float32) func(*rig) {
	return func(r *rig) {
		vertices := ramp()
		for i, pair := range []uint32{0x4000_4000, 0x4800_4400, 0x5000_4800} {
			vertices[i].second[1] = math.Float32frombits(pair)
		}
		r.state("SPI_PS_INPUT_CNTL_1 OFFSET=1 FP16_INTERP_MODE=1 ATTR0_VALID=1 ATTR1_VALID=1")
		r.program(pixelCode, "v_mov_b32 v2, 0.25\nv_mov_b32 v3, 0x4c003c00\nv_mov_b32 v4, 100.0\n"+line+exportV4)
		r.draw(vertices...)
		r.expect(target0, floats(want)...)
	}
}

// asking draws two triangles with a program that asks for room for the first few.
func asking(r *rig, triangles int) {
	r.state(fmt.Sprintf("VGT_SHADER_STAGES_EN =0x02002000; VGT_GS_OUT_PRIM_TYPE =2; SPI_SHADER_PGM_LO_ES =%d; SPI_SHADER_PGM_RSRC1_GS =0xf0003", vertexCode>>8))
	r.state("VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=32 GS_PRIMS_PER_SUBGRP=32")
	r.program(vertexCode, fmt.Sprintf(`s_mov_b32 m0, %d << 12 | 6
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		s_bfm_b64 exec, %[1]d, 0
		exp prim v0, off, off, off done
		s_bfm_b64 exec, 6, 0
		v_mov_b32 v0, v5`, triangles)+passThrough)
	r.draw(at(0, 0, 0), at(2.25, 0, 0), at(0, 2.25, 0), at(4, 0, 0), at(5.25, 0, 0), at(4, 1.25, 0))
}

var opcodeCases = cases{
	"v_interp_mov_f32":  interpolating("v_interp_mov_f32 v4, p20, attr0.x", 9-1),
	"v_interp_p1_f32":   interpolating("v_interp_p1_f32 v4, v2, attr0.x", 1+0.25*(3-1)),
	"v_interp_p2_f32":   interpolating("v_interp_p2_f32 v4, v2, attr0.x", 100+0.25*(9-1)),
	"v_interp_p1ll_f16": interpolating("v_interp_p1ll_f16 v4, v2, attr1.y high", 2+0.25*(8-2)),
	"v_interp_p1lv_f16": interpolating("v_interp_p1lv_f16 v4, v2, attr1.y, v3", 1+0.25*(4-2)),
	"v_interp_p2_f16":   interpolating("v_interp_p2_f16 v4, v2, attr1.y, v4\nv_cvt_f32_f16 v4, v4", 100+0.25*(8-2)),
	"exp": func(r *rig) {
		r.shade(exporting("0.5", "1.0", "2.0", "4.0"))
		r.expect(target0, floats(0.5, 1, 2, 4)...)
	},
	"s_sendmsg": func(r *rig) {
		asking(r, 1)
		r.expectPicture("11...... 1.......")
		asking(r, 2)
		r.expectPicture("11..1... 1.......")
	},
}

// The chips differ only in what both back ends share, and the other tests take these to Vulkan.
func TestEveryOpcodeOfDraws(t *testing.T) {
	for _, guest := range conformance.Chips {
		for _, name := range conformance.Draws.On(guest) {
			t.Run(guest.Name+"/"+name, func(t *testing.T) {
				if opcodeCases[name] == nil {
					t.Fatal("it has no case")
				}
				opcodeCases[name](newRigOn(t, wavelift.CPU, guest))
			})
		}
	}
}
