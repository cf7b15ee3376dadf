package drawtest

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/pm4"
)

// ngg makes some source an NGG program, with more bits for VGT_SHADER_STAGES_EN.
func (r *rig) ngg(stages, source string) {
	r.Helper()
	r.state(fmt.Sprintf(`VGT_SHADER_STAGES_EN PRIMGEN_EN=1 %s; VGT_GS_OUT_PRIM_TYPE =2; SPI_SHADER_PGM_LO_ES =%d; SPI_SHADER_PGM_RSRC1_GS =0xf0007
		VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=128 GS_PRIMS_PER_SUBGRP=128`, stages, vertexCode>>8))
	r.program(vertexCode, source)
}

// LLPC's geometry programs take both counts for those of their output.
func TestGeometryProgramIsToldWhatItMayMake(t *testing.T) {
	counts := func(maxVertices, amplification, vertices, primitives uint32) func(*rig) {
		return func(r *rig) {
			r.ngg("GS_EN=1", fmt.Sprintf(`s_mov_b32 m0, 0
				s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
				s_mov_b64 s[0:1], %#x
				v_mov_b32 v0, 0
				v_bfe_u32 v1, s2, 12, 9
				v_bfe_u32 v2, s2, 22, 9
				global_store_dwordx2 v0, v[1:2], s[0:1]`, results))
			r.state(fmt.Sprintf("VGT_GS_MAX_VERT_OUT =%d; GE_NGG_SUBGRP_CNTL =%d", maxVertices, amplification))
			r.draw(append(whole(0), whole(0)...)...)
			r.expect(results, vertices, primitives)
		}
	}
	onEachBackend(t, cases{
		"as many of each":     counts(5, 5, 10, 10),
		"a strip of four":     counts(4, 2, 8, 4),
		"fewer than it reads": counts(1, 1, 2, 2),
	})
}

func TestStreamOutOffsets(t *testing.T) {
	const store, fromMemory, keep, inBytes = 1, 2 << 1, 3 << 1, 1 << 7
	onEachBackend(t, cases{"only those in memory can be in bytes": func(r *rig) {
		r.write(indexData, []uint32{40})
		for i, source := range [][2]uint32{{0, 40}, {inBytes, 40}, {fromMemory, indexData}, {fromMemory | inBytes, indexData}} {
			r.packet(pm4.StreamOutBufferUpdate, source[0], 0, 0, source[1], 0)
			r.packet(pm4.StreamOutBufferUpdate, store|keep|inBytes, results+4*uint32(i), 0, 0, 0)
		}
		r.must(r.submit())
		r.expect(results, 160, 160, 160, 40)
	}})
}

// radeonsi asks for "visible" to draw if no buffer overflowed, and adds a packet for each query.
func TestPredicationOnOverflow(t *testing.T) {
	const overflow, visible, continues, valid = 2 << 16, 1 << 8, 1 << 31, 1 << 63
	const fits, overflows = results, results + 32
	draws := func(want string, sense uint32, queries ...uint32) func(*rig) {
		return func(r *rig) {
			r.write(results, []uint64{valid | 7, valid | 5, valid | 10, valid | 8, valid | 1, valid | 1, valid | 4, valid | 3})
			for i, query := range queries {
				r.packet(pm4.SetPredication, overflow|sense|continues*uint32(min(i, 1)), query, 0)
			}
			r.vertices(whole(0))
			r.packet(pm4.DrawIndexAuto, 3, 2)
			r.packets[len(r.packets)-3] |= 1
			r.must(r.submit())
			r.expectPicture(want)
		}
	}
	onEachBackend(t, cases{
		"all had room":      draws(everyPixel, visible, fits, fits),
		"one overflowed":    draws("", visible, overflows, fits),
		"only on overflow":  draws(everyPixel, 0, fits, overflows),
		"and there is none": draws("", 0, fits),
	})
}

// RADV gives no ring to a geometry program that has no outputs.
func TestGeometryProgramWithNoRing(t *testing.T) {
	onEachBackend(t, cases{"it still runs": func(r *rig) {
		r.state(fmt.Sprintf(`VGT_SHADER_STAGES_EN GS_EN=1; VGT_GS_MODE MODE=3; VGT_GS_OUT_PRIM_TYPE =2; VGT_GS_MAX_VERT_OUT =3; SPI_SHADER_PGM_LO_ES =%d
			SPI_SHADER_PGM_RSRC1_GS =0xf0007; VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=64 GS_PRIMS_PER_SUBGRP=64`, metadataAt>>8))
		r.program(metadataAt, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v0, 0\nv_bfe_u32 v1, s3, 8, 8\nglobal_store_dword v0, v1, s[0:1]", results))
		r.draw(append(whole(0), whole(0)...)...)
		r.expect(results, 2)
		r.expectPicture("")
	}})
}

func TestStreamOutCountsOnlyLegacyDraws(t *testing.T) {
	const sampleStream0, valid = 0x20 | 3<<8, 1 << 31
	onEachBackend(t, cases{"an NGG program counts for itself": func(r *rig) {
		for _, state := range []string{"", "EN_PRIMS_NEEDED_CNT=1", "STREAMOUT_0_EN=1"} {
			r.state("VGT_STRMOUT_CONFIG " + state)
			r.draw(whole(0)...)
			r.expectPicture(everyPixel)
		}
		r.ngg("PRIMGEN_PASSTHRU_EN=1", passingOn(""))
		r.draw(whole(0)...)
		r.expectPicture(everyPixel)
		r.packet(pm4.EventWrite, sampleStream0, results, 0)
		r.must(r.submit())
		r.expect(results, 2, valid, 0, valid)
	}})
}
