package drawtest

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

const adding = "CB_BLEND0_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=1"

func TestCoverage(t *testing.T) {
	onEachBackend(t, cases{
		"top and left edges are in, and a shared edge is drawn once": func(r *rig) {
			r.state(adding)
			r.draw(at(0.5, 0.5, 0), at(3.5, 0.5, 0), at(3.5, 3.5, 0), at(0.5, 0.5, 0), at(0.5, 3.5, 0), at(3.5, 3.5, 0))
			r.expectPicture("111..... 111..... 111.....")
		},
		"a rectangle has a fourth corner and is not culled": func(r *rig) {
			r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=17; PA_SU_SC_MODE_CNTL CULL_FRONT=1 CULL_BACK=1")
			r.draw(at(1, 0, 0), at(1, 2, 0), at(4, 0, 0), at(5, 1, 0), at(7, 1, 0), at(7, 3, 0))
			r.expectPicture(".111.... .111.11. .....11.")
		},
		"a point on a corner covers the pixel above and to the left": func(r *rig) {
			r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=1; PA_SU_POINT_SIZE WIDTH=8 HEIGHT=8")
			r.draw(at(2, 2, 0))
			r.expectPicture("........ .1......")
		},
		"a line loop draws each corner once": func(r *rig) {
			r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=18; PA_SU_LINE_CNTL WIDTH=8;" + adding)
			r.draw(at(0.5, 0.5, 0), at(3.5, 0.5, 0), at(3.5, 2.5, 0), at(0.5, 2.5, 0))
			r.expectPicture("1111.... 1..1.... 1111....")
		},
		"an expanded line's radius is cut to sixteenths": func(r *rig) {
			r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=2; PA_SU_LINE_CNTL WIDTH=8; PA_SC_LINE_CNTL EXPAND_LINE_WIDTH=1")
			r.draw(at(0, 0.625, 0), at(3, 3.625, 0)) // 0.707 is 11/16, and centres are 6/16 and 10/16 away
			r.expectPicture("1....... 11...... .11..... ..1.....")
			r.draw(at(0, 0.71875, 0), at(4, 2.71875, 0)) // 0.559 is 8/16, and a centre is 8.5/16 away
			r.expectPicture("1....... .11..... ...1....")
		},
		"the scissor is what four rectangles share": func(r *rig) {
			r.state(`PA_SC_SCREEN_SCISSOR_TL TL_X=1; PA_SC_WINDOW_SCISSOR_BR BR_X=5 BR_Y=8; PA_SC_GENERIC_SCISSOR_TL TL_Y=1
				PA_SC_GENERIC_SCISSOR_BR BR_X=8 BR_Y=4; PA_SC_VPORT_SCISSOR_0_BR BR_X=8 BR_Y=2`)
			r.shade(white)
			r.expectPicture("........ .1111... .1111... .1111...")
			r.state("PA_SC_MODE_CNTL_0 VPORT_SCISSOR_ENABLE=1")
			r.shade(white)
			r.expectPicture("........ .1111...")
		},
		"the window offset moves scissors and vertices": func(r *rig) {
			r.state("PA_SC_WINDOW_OFFSET WINDOW_X_OFFSET=2; PA_SC_WINDOW_SCISSOR_TL; PA_SC_WINDOW_SCISSOR_BR BR_X=3 BR_Y=1; PA_SU_SC_MODE_CNTL VTX_WINDOW_OFFSET_ENABLE=1")
			r.draw(at(1, 0, 0), at(16, 0, 0), at(1, 16, 0))
			r.expectPicture("...11...")
		},
		"clip rectangles": movable(func(r *rig) {
			r.state("PA_SC_CLIPRECT_RULE =0x5555; PA_SC_CLIPRECT_0_TL TL_X=2; PA_SC_CLIPRECT_0_BR BR_X=4 BR_Y=8; PA_SC_WINDOW_SCISSOR_BR BR_X=8 BR_Y=1")
			r.shade(white)
			r.expectPicture("11..1111")
		}),
		"clip depth is by register": func(r *rig) {
			// z runs from -2 at the left to 2 at the right.
			slope := []vertex{at(0, 0, -2), at(16, 0, 6), at(0, 16, -2)}
			r.state("PA_SC_WINDOW_SCISSOR_BR BR_X=8 BR_Y=1")
			for state, want := range map[string]string{
				"DX_CLIP_SPACE_DEF=1": "....11..", "": "..1111..", "ZCLIP_FAR_DISABLE=1": "..111111", "CLIP_DISABLE=1": "11111111",
			} {
				r.state("PA_CL_CLIP_CNTL " + state)
				r.draw(slope...)
				r.expectPicture(want)
			}
		},
		"positions in the window": func(r *rig) {
			r.state("PA_CL_VTE_CNTL VTX_XY_FMT=1 VTX_Z_FMT=1; PA_CL_CLIP_CNTL CLIP_DISABLE=1; VGT_PRIMITIVE_TYPE PRIM_TYPE=17")
			r.draw(vertex{position: [4]float32{1, 0, 0, 1}}, vertex{position: [4]float32{1, 2, 0, 1}}, vertex{position: [4]float32{3, 0, 0, 1}})
			r.expectPicture(".11..... .11.....")
		},
	})
}

func TestLayers(t *testing.T) {
	const layerBytes = size * rowBytes
	onEachBackend(t, cases{"each target clamps to its own last": func(r *rig) {
		r.target(1, target1, "FORMAT=14 NUMBER_TYPE=7")
		r.state(`CB_COLOR0_VIEW SLICE_MAX=3; CB_COLOR0_ATTRIB3 MIP0_DEPTH=3 RESOURCE_TYPE=1; CB_COLOR1_VIEW SLICE_MAX=1; CB_COLOR1_ATTRIB3 MIP0_DEPTH=1 RESOURCE_TYPE=1
			CB_SHADER_MASK =0xff; SPI_SHADER_COL_FORMAT =0x99; PA_CL_VS_OUT_CNTL USE_VTX_RENDER_TARGET_INDX=1 VS_OUT_MISC_VEC_ENA=1`)
		r.program(vertexCode, strings.Replace(passThrough, "v7 done", "v7\nv_mov_b32 v1, 2\nexp pos1 off, off, v1, off done", 1))
		r.shade("v_mov_b32 v4, 2.0\nexp mrt1 v4, v4, v4, v4\n" + white)
		for layer, want := range [][2]float32{{0, 0}, {0, 2}, {1, 0}, {0, 0}} {
			r.expect(wavelift.Address(target0+layer*layerBytes), floats(want[0])...)
			r.expect(wavelift.Address(target1+layer*layerBytes), floats(want[1])...)
		}
	}})
}

func TestIndices(t *testing.T) {
	// Vertex i is the point of pixel i.
	points := func(r *rig) {
		var vertices []vertex
		for i := range size {
			vertices = append(vertices, at(float32(i)+0.5, 0.5, 0))
		}
		r.vertices(vertices)
		r.state("VGT_PRIMITIVE_TYPE PRIM_TYPE=1; PA_SU_POINT_SIZE WIDTH=8 HEIGHT=8;" + adding)
	}
	onEachBackend(t, cases{
		"the restart index is a register": func(r *rig) {
			points(r)
			r.write(indexData, []uint16{1, 3, 5, 3})
			r.state("GE_MULTI_PRIM_IB_RESET_EN RESET_EN=1; VGT_MULTI_PRIM_IB_RESET_INDX =0xffff0003")
			r.packet(pm4.DrawIndex2, 4, indexData, 0, 4, 0)
			r.must(r.submit())
			r.expectPicture(".1...1..")
		},
		"the index offset applies, with and without indices": func(r *rig) {
			points(r)
			r.write(indexData, []uint16{4})
			r.state("GE_INDX_OFFSET =2")
			r.packet(pm4.DrawIndex2, 1, indexData, 0, 1, 0)
			r.packet(pm4.DrawIndexAuto, 2, 2)
			r.must(r.submit())
			r.expectPicture("..11..1.")
		},
		"indices past the buffer are 0": func(r *rig) {
			points(r)
			r.write(indexData, []uint16{7, 1, 2, 3, 4})
			r.packet(pm4.IndexBase, indexData, 0)
			r.packet(pm4.NumInstances, 2)
			r.packet(pm4.DrawIndexOffset2, 3, 1, 4, 0)
			r.must(r.submit())
			r.expectPicture("422.....")
		},
	})
}
