package drawtest

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

const thin = "PA_SU_LINE_CNTL WIDTH=8; PA_SU_POINT_SIZE WIDTH=8 HEIGHT=8;"

// The rules are radeonsi's, for a framebuffer object and for a window.
const objectRules, windowRules = "PA_SC_EDGERULE =0xaa959a6a", "PA_SC_EDGERULE =0xaaaaa95a"

// showing exports 4 times a channel of an attribute, as red.
func showing(channel string) string {
	return strings.ReplaceAll("v_interp_p1_f32 v4, v0, #\nv_interp_p2_f32 v4, v1, #\nv_fma_f32 v4, v4, 4.0, 0x3a000000", "#", channel) + exportV4
}

func TestEdgeRules(t *testing.T) {
	draws := func(state, want string, vertices ...vertex) func(*rig) {
		return func(r *rig) {
			r.state(thin + state)
			r.draw(vertices...)
			r.expectPicture(want)
		}
	}
	const points, lines, rectangles = "VGT_PRIMITIVE_TYPE PRIM_TYPE=1;", "VGT_PRIMITIVE_TYPE PRIM_TYPE=2;", "VGT_PRIMITIVE_TYPE PRIM_TYPE=17;"
	level := []vertex{at(0, 1, 0), at(3, 1, 0), at(7, 1, 0), at(5, 1, 0)}
	onEachBackend(t, cases{
		"a point's right and top":       draws(points+objectRules, "........ ..1.....", at(2, 2, 0)),
		"a point's right and bottom":    draws(points+windowRules, "........ ........ ..1.....", at(2, 2, 0)),
		"a line's top":                  draws(lines+windowRules, "111..11.", level...),
		"a line's bottom":               draws(lines+objectRules, "........ 111..11.", level...),
		"a rectangle's bottom":          draws(rectangles+windowRules, "........ 11...... 11......", at(0.5, 0.5, 0), at(0.5, 2.5, 0), at(2.5, 0.5, 0)),
		"a triangle's right and bottom": movable(draws("PA_SC_EDGERULE ER_TRI=5", "........ .11..... 111.....", at(2.5, 0.5, 0), at(2.5, 2.5, 0), at(0, 2.5, 0))),
		"the values across a point stay": func(r *rig) {
			r.state("SPI_INTERP_CONTROL_0 PNT_SPRITE_ENA=1 PNT_SPRITE_OVRD_X=2; SPI_PS_INPUT_CNTL_0 PT_SPRITE_TEX=1")
			r.program(pixelCode, showing("attr0.x"))
			draws(points+windowRules+"; PA_SU_POINT_SIZE WIDTH=16 HEIGHT=8", ".24.....", at(1.5, 0.5, 0))(r)
		},
		"a triangle's corners are sprites too": movable(func(r *rig) {
			corners := []vertex{at(1, 0.5, 0), at(4, 0.5, 0), at(1, 2.5, 0)}
			corners[1].first[1], corners[2].first[1] = 1, 0.5
			for channel, want := range map[string]string{"attr0.x": "13.13... ........ 13......", "attr0.y": "00.44... ........ 22......"} {
				r.state("SPI_INTERP_CONTROL_0 PNT_SPRITE_ENA=1 PNT_SPRITE_OVRD_X=2 PNT_SPRITE_OVRD_Y=4; SPI_PS_INPUT_CNTL_0 PT_SPRITE_TEX=1")
				r.program(pixelCode, showing(channel))
				draws("PA_SU_SC_MODE_CNTL POLY_MODE=1; PA_SU_POINT_SIZE WIDTH=16 HEIGHT=8", want, corners...)(r)
			}
		}),
		"the values across a rectangle stay": func(r *rig) {
			corners := []vertex{at(0, 0.5, 0), at(0, 2.5, 0), at(1, 0.5, 0)}
			corners[1].first[0] = 1
			r.program(pixelCode, showing("attr0.x"))
			draws(rectangles+windowRules, "........ 2....... 4.......", corners...)(r)
		},
		"both sides": stops[*wavelift.Refusal]("PA_SC_EDGERULE ER_TRI=14", "ER_TRI=14"),
	})
}

// passingOn is an NGG program that exports v0 as its primitive, after some source.
func passingOn(source string) string {
	return `s_bfe_u32 s4, s2, 0x9000c
		s_bfe_u32 s5, s2, 0x90016
		s_lshl_b32 s5, s5, 12
		s_or_b32 m0, s4, s5
		s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
		` + source + "\nexp prim v0, off, off, off done\nv_mov_b32 v0, v5" + passThrough
}

func TestEdgeFlags(t *testing.T) {
	const (
		asLines  = thin + adding + "; PA_SU_SC_MODE_CNTL POLY_MODE=1 POLYMODE_FRONT_PTYPE=1 POLYMODE_BACK_PTYPE=1"
		asPoints = thin + adding + "; PA_SU_SC_MODE_CNTL POLY_MODE=1"
		quads    = "; VGT_PRIMITIVE_TYPE PRIM_TYPE=19"
		flagged  = "; PA_CL_NGG_CNTL INDEX_BUF_EDGE_FLAG_ENA=1"
		outline  = "1111.... 1..1.... 1..1.... 1111...."
	)
	a, b, c, d := at(0.5, 0.5, 0), at(3.5, 0.5, 0), at(3.5, 3.5, 0), at(0.5, 3.5, 0)
	draws := func(state, want string, vertices ...vertex) func(*rig) {
		return func(r *rig) {
			r.state(state)
			r.draw(vertices...)
			r.expectPicture(want)
		}
	}
	ngg := func(stages, source string, test func(*rig)) func(*rig) {
		return func(r *rig) {
			r.ngg(stages, passingOn(source))
			r.state("VGT_ESGS_RING_ITEMSIZE =1")
			test(r)
		}
	}
	onEachBackend(t, cases{
		"a quad":                            draws(asLines+quads, outline, a, b, c, d),
		"a quad whose last vertex provokes": draws(asLines+" PROVOKING_VTX_LAST=1"+quads, outline, a, b, c, d),
		"a quad's corners":                  draws(asPoints+quads, "1..1.... ........ ........ 1..1....", a, b, c, d),
		"a strip of quads":                  draws(asLines+"; VGT_PRIMITIVE_TYPE PRIM_TYPE=20", outline, a, b, d, c),
		"a polygon":                         draws(asLines+"; VGT_PRIMITIVE_TYPE PRIM_TYPE=21", outline, a, at(2.5, 0.5, 0), b, c, d),
		"NGG passes them through":           ngg("PRIMGEN_PASSTHRU_EN=1", "", draws(asLines+quads+flagged, outline, a, b, c, d)),
		"NGG has them in v3": ngg("", `v_lshrrev_b32 v9, 16, v0
			v_and_b32 v0, 0x1ff, v0
			v_lshl_or_b32 v0, v9, 10, v0
			v_lshl_or_b32 v0, v1, 20, v0
			v_mul_u32_u24 v3, 0x80402, v3
			v_and_or_b32 v0, v3, 0x20080200, v0`, draws(asLines+quads+flagged, outline, a, b, c, d)),
		"NGG without them draws every edge": ngg("PRIMGEN_PASSTHRU_EN=1", "", draws(asLines+quads, "2111.... 12.1.... 1.21.... 1112....", a, b, c, d)),
		"a vertex's own": func(r *rig) {
			r.program(vertexCode, strings.Replace(passThrough, "v7 done", "v7\nv_cvt_u32_f32 v1, v8\nexp pos1 off, v1, off, off done", 1))
			vertices := []vertex{a, b, c, d}
			vertices[0].first[0], vertices[2].first[0] = 1, 1
			draws(asLines+quads+"; PA_CL_VS_OUT_CNTL USE_VTX_EDGE_FLAG=1 VS_OUT_MISC_VEC_ENA=1", "111..... ........ ........ .111....", vertices...)(r)
		},
	})
}

// The pictures follow OpenGL's rule: pixel s of a line is drawn if bit s / repeat % 16 is set.
func TestLineStipple(t *testing.T) {
	const stippled = thin + "PA_SC_MODE_CNTL_0 LINE_STIPPLE_ENABLE=1; VGT_PRIMITIVE_TYPE PRIM_TYPE=3; PA_SC_LINE_STIPPLE "
	draws := func(stipple, want string, vertices ...vertex) func(*rig) {
		return movable(func(r *rig) {
			r.state(stippled + stipple)
			r.draw(vertices...)
			r.expectPicture(want)
		})
	}
	left, right := at(0, 0.5, 0), at(8, 0.5, 0)
	bend := []vertex{at(0.5, 0.5, 0), at(3.5, 0.5, 0), at(3.5, 5.5, 0)}
	onEachBackend(t, cases{
		"forwards":           draws("AUTO_RESET_CNTL=1 LINE_PATTERN=0x1d", "1.111...", left, right),
		"backwards":          draws("AUTO_RESET_CNTL=1 LINE_PATTERN=0x1d", "...111.1", right, left),
		"repeated":           draws("AUTO_RESET_CNTL=1 LINE_PATTERN=5 REPEAT_COUNT=2", "111...11", left, right),
		"from the top bit":   draws("AUTO_RESET_CNTL=1 LINE_PATTERN=0xb800 PATTERN_BIT_ORDER=1", "1.111...", left, right),
		"on a slope":         draws("AUTO_RESET_CNTL=1 LINE_PATTERN=0x1d", "1....... ..11.... ....1...", at(0, 0, 0), at(8, 4, 0)),
		"again in each line": draws("AUTO_RESET_CNTL=1 LINE_PATTERN=0x33", "11.1.... ...1.... ........ ........ ...1....", bend...),
		"along a strip":      draws("AUTO_RESET_CNTL=2 LINE_PATTERN=0x33", "11...... ...1.... ...1....", bend...),
		"again after a restart": movable(func(r *rig) {
			r.state(stippled + "AUTO_RESET_CNTL=2 LINE_PATTERN=0x33; GE_MULTI_PRIM_IB_RESET_EN RESET_EN=1; VGT_MULTI_PRIM_IB_RESET_INDX =9")
			r.vertices(bend)
			r.write(indexData, []uint16{0, 1, 9, 1, 2})
			r.packet(pm4.DrawIndex2, 5, indexData, 0, 5, 0)
			r.must(r.submit())
			r.expectPicture("11.1.... ...1.... ........ ........ ...1....")
		}),
		"not on triangles": func(r *rig) {
			r.state("PA_SC_MODE_CNTL_0 LINE_STIPPLE_ENABLE=1")
			r.shade(white)
			r.expectPicture(everyPixel)
		},
		"from draw to draw": stops[*wavelift.Refusal](stippled+"AUTO_RESET_CNTL=0", "AUTO_RESET_CNTL=0"),
	})
}

func TestOverrasterisation(t *testing.T) {
	// Of Vulkan's four samples, the first and the third are left of the centre.
	const smooth = `PA_SC_MODE_CNTL_0 MSAA_ENABLE=1; PA_SC_AA_CONFIG MSAA_NUM_SAMPLES=2 MSAA_EXPOSED_SAMPLES=2; PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0 =0x622ae6ae
		PA_SC_AA_SAMPLE_LOCS_PIXEL_X1Y0_0 =0x622ae6ae; SPI_PS_INPUT_ENA =0x4002; SPI_PS_INPUT_ADDR =0x4002; DB_EQAA OVERRASTERIZATION_AMOUNT=`
	onEachBackend(t, cases{
		"a pixel has the coverage of several samples": movable(func(r *rig) {
			r.state(smooth + "2; VGT_PRIMITIVE_TYPE PRIM_TYPE=17")
			r.program(pixelCode, "v_bcnt_u32_b32 v4, v2, 0\nv_cvt_f32_u32 v4, v4"+exportV4)
			r.draw(at(0.75, 0, 0), at(0.75, 1, 0), at(2.5, 0, 0))
			r.expectPicture("142.....")
		}),
		"of only some samples": stops[*wavelift.Refusal](smooth+"1", "OVERRASTERIZATION_AMOUNT=1"),
	})
}
