package drawfields

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/test/scene"
	"github.com/wavelift/wavelift/internal/work"
)

const bytes4 = "FORMAT=10 BLEND_CLAMP=1"

// drawRate is GE_VRS_RATE.
const drawRate = 0xc263

func constant(word uint32) func() uint32 { return func() uint32 { return word } }

var scenes = map[string]func(b *base){
	"legacy programs": func(b *base) {
		b.userData, b.loaded = true, ^work.HasStipple
		b.set("VGT_NUM_INSTANCES =2; VGT_PRIMITIVEID_EN PRIMITIVEID_EN=1")
		b.afterwards = func() { b.set("SPI_PS_INPUT_ADDR =0xffff") }
	},
	"all inputs":        func(b *base) { b.userData, b.loaded = true, ^work.HasStipple },
	"NGG":               func(b *base) { b.userData, b.Kind = true, scene.Culling; b.indexed() },
	"an NGG geometry":   func(b *base) { b.userData, b.Kind, b.Invocations = true, scene.Emitting, 2 },
	"a legacy geometry": func(b *base) { b.userData, b.Kind = true, scene.LegacyGeometry },
	"tessellation":      func(b *base) { b.userData, b.Kind = true, scene.Passthrough; b.tessellated() },
	"legacy patches": func(b *base) {
		b.tessellated()
		b.afterwards = func() { b.set("SPI_SHADER_PGM_RSRC2_VS SCRATCH_EN=1") }
	},
	"stream-out": func(b *base) {
		b.userData, b.Kind = true, scene.LegacyGeometry
		b.afterwards = func() {
			p := b.Programs[register.SPI_SHADER_PGM_LO_ES]
			for i := range work.MaxStreams {
				p.Source += strings.Repeat(fmt.Sprintf("\ns_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, %d)", i), 3)
				b.set("VGT_STRMOUT_BUFFER_SIZE_%d =3600; VGT_STRMOUT_VTX_STRIDE_%[1]d =3", i)
			}
			b.Programs[register.SPI_SHADER_PGM_LO_ES] = p
			b.set(`SPI_SHADER_PGM_RSRC2_VS USER_SGPR=2 USER_SGPR_MSB=0 SO_EN=1 SO_BASE0_EN=1 SO_BASE1_EN=1 SO_BASE2_EN=1 SO_BASE3_EN=1
				VGT_STRMOUT_CONFIG =15; VGT_STRMOUT_BUFFER_CONFIG =0x8421; VGT_GS_OUT_PRIM_TYPE UNIQUE_TYPE_PER_STREAM=1 OUTPRIM_TYPE_3=1
				VGT_GSVS_RING_OFFSET_2 =6; VGT_GSVS_RING_OFFSET_3 =9; VGT_GSVS_RING_ITEMSIZE =12`)
		}
	},
	"what stream-out left": func(b *base) {
		b.set("VGT_DRAW_INITIATOR USE_OPAQUE=1; VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE =48; VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE =4")
	},

	"lines":      func(b *base) { b.VertsPerPrim = 2; b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=3"); b.biased() },
	"rectangles": func(b *base) { b.VertsPerPrim = 4; b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=17") },
	"quads":      func(b *base) { b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=19") },
	"points": func(b *base) {
		b.points()
		b.set("PA_CL_VS_OUT_CNTL USE_VTX_POINT_SIZE=1; PA_CL_CLIP_CNTL UCP_ENA_0=1")
	},
	"sprites": func(b *base) {
		b.points()
		b.attributes("PT_SPRITE_TEX=1")
		b.set("SPI_INTERP_CONTROL_0 PNT_SPRITE_ENA=1 PNT_SPRITE_OVRD_X=2 PNT_SPRITE_OVRD_Y=3")
	},
	"unfilled triangles": func(b *base) { b.set("PA_SU_SC_MODE_CNTL POLY_MODE=1 POLYMODE_FRONT_PTYPE=1") },
	"unfilled NGG": func(b *base) {
		b.Kind = scene.Culling
		b.set("PA_SU_SC_MODE_CNTL POLY_MODE=1 POLYMODE_FRONT_PTYPE=1")
	},
	"stippled lines": func(b *base) {
		b.VertsPerPrim = 2
		b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=3; PA_SC_MODE_CNTL_0 LINE_STIPPLE_ENABLE=1; PA_SC_LINE_STIPPLE LINE_PATTERN=0x35 AUTO_RESET_CNTL=2")
	},
	"smooth polygons": func(b *base) {
		b.Multisample(2)
		b.set("DB_EQAA OVERRASTERIZATION_AMOUNT=2; DB_COUNT_CONTROL SAMPLE_RATE=0")
	},
	"an attribute of primitives": func(b *base) {
		b.Kind = scene.Passthrough
		b.afterwards = func() {
			b.set("SPI_VS_OUT_CONFIG VS_EXPORT_COUNT=0 PRIM_EXPORT_COUNT=1; SPI_PS_IN_CONTROL NUM_INTERP=1 NUM_PRIM_INTERP=1")
		}
	},
	"clipping": func(b *base) {
		b.set("PA_CL_CLIP_CNTL =0 DX_LINEAR_ATTR_CLIP_ENA=1")
		b.pixel, b.loaded = scene.Interpolate(0, scene.LinearCenter, 24), work.HasLinearCenter
		for i := range b.Vertices {
			b.Vertices[i].Position[2] = b.within(-4, 4)
		}
		b.Count = 30
	},
	"user planes": func(b *base) {
		b.Count = 30
		b.set("PA_CL_CLIP_CNTL UCP_ENA_0=1 UCP_ENA_1=1 UCP_ENA_2=1 UCP_ENA_3=1 UCP_ENA_4=1 UCP_ENA_5=1")
	},
	"bias": (*base).biased,
	"a coarse rate that is dropped": func(b *base) {
		b.set("DB_VRS_OVERRIDE_CNTL VRS_OVERRIDE_RATE_X=1; PA_CL_VS_OUT_CNTL USE_VTX_VRS_RATE=1")
	},
	"a fine rate": func(b *base) {
		b.set("DB_VRS_OVERRIDE_CNTL VRS_OVERRIDE_RATE_COMBINER_MODE=3; PA_CL_VRS_CNTL VERTEX_RATE_COMBINER_MODE=1")
	},
	"coarse rates": func(b *base) {
		b.set(`PA_CL_VRS_CNTL VERTEX_RATE_COMBINER_MODE=3 HTILE_RATE_COMBINER_MODE=3; VGT_DRAW_PAYLOAD_CNTL EN_VRS_RATE=1; DB_Z_INFO FORMAT=1 SW_MODE=24 TILE_SURFACE_ENABLE=1
			DB_DEPTH_SIZE_XY X_MAX=7 Y_MAX=7; DB_HTILE_SURFACE VRS_HTILE_ENCODING=2; DB_HTILE_DATA_BASE =%d`, b.place(block, block, constant(0x40f)))
		b.Registers[drawRate] = 1
	},
	"a vertex's fine rate": func(b *base) {
		b.loaded, b.Registers[drawRate] = b.loaded|work.HasCoverage, 1
		b.set("PA_CL_VRS_CNTL VERTEX_RATE_COMBINER_MODE=1")
	},
	"a primitive's fine rate": func(b *base) {
		b.Registers[drawRate] = 1
		b.set("PA_CL_VRS_CNTL PRIMITIVE_RATE_COMBINER_MODE=1")
	},
	"conservative triangles": func(b *base) {
		b.loaded |= work.HasCoverage
		b.set(`PA_SC_CONSERVATIVE_RASTERIZATION_CNTL OVER_RAST_ENABLE=1 UNDER_RAST_ENABLE=1 UNDER_RAST_SAMPLE_SELECT=1 PREZ_AA_MASK_ENABLE=1
			PA_SC_CONSERVATIVE_RASTERIZATION_CNTL POSTZ_AA_MASK_ENABLE=1 CENTROID_SAMPLE_OVERRIDE=1 COVERAGE_AA_MASK_ENABLE=1; PA_SC_AA_MASK_X0Y0_X1Y0 =1`)
	},
	"mesh shaders": func(b *base) {
		b.Kind, b.VertsPerPrim, b.GroupVertices, b.GroupPrimitives = scene.Emitting, 1, 1, 1
		b.afterwards = func() {
			b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=1; VGT_SHADER_STAGES_EN GS_FAST_LAUNCH=1; VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=1 GS_PRIMS_PER_SUBGRP=1")
		}
	},
	"a border colour": func(b *base) {
		const clampToBorder, fromTable = 6 | 6<<3, 3 << 30
		image := texture.Target{Address: scene.Surfaces + slotBytes, Format: 77, Selects: 0xfac, Width: 1, Height: 1}.Descriptor()
		for i, word := range append(image[:], clampToBorder, 0, 0, fromTable) {
			b.pixel += fmt.Sprintf("s_mov_b32 s%d, %#x\n", 4+i, word)
		}
		b.pixel += "v_mov_b32 v24, 4.0\nimage_sample_lz v[24:27], v[24:25], s[4:11], s[12:15] dmask:0xf dim:SQ_RSRC_IMG_2D\n"
		b.set("TA_BC_BASE_ADDR =%d", b.place(slotBytes, slotBytes, b.fraction))
	},
	"distances": func(b *base) { b.Count = 30; b.set("PA_CL_VS_OUT_CNTL CLIP_DIST_ENA_4=1; VGT_NUM_INSTANCES =2") },
	"viewports": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1")
		b.blended(1)
		b.set("PA_CL_VS_OUT_CNTL USE_VTX_VIEWPORT_INDX=1; PA_SC_MODE_CNTL_0 VPORT_SCISSOR_ENABLE=1; PA_SC_WINDOW_OFFSET =-1; PA_SC_WINDOW_SCISSOR_BR =0x80008; PA_SC_GENERIC_SCISSOR_BR =0x80008; PA_SC_CLIPRECT_RULE =0x8000; VGT_NUM_INSTANCES =2")
		b.pixel, b.loaded, b.Count = b.pixel+fmt.Sprintf("v_mov_b32 v24, v%d\n", scene.Z), b.loaded|work.HasZ, 24
		for i := range 48 {
			v := &b.Vertices[i/24*scene.InstanceVertices+i%24]
			v.Place, v.Position = uint32(i/3)<<16, [4]float32{float32(i%3&1)*4 - 1, float32(i%3>>1)*4 - 1, 0.5 - float32(i/3)/32, 1}
			b.Registers.SetFloats(register.PA_CL_VPORT_XSCALE+register.ID(i/3*6), 4, 4, 4, 4, 0.75, 0.125-float32(i/3)/256)
			b.set("PA_SC_VPORT_SCISSOR_%d_BR =0x70008", i/3)
		}
	},

	"attributes": func(b *base) { b.attributes("") },
	"halves":     func(b *base) { b.attributes("FP16_INTERP_MODE=1 ATTR0_VALID=1 ATTR1_VALID=1") },
	"flat":       func(b *base) { b.attributes("FLAT_SHADE=1") },
	"defaults": func(b *base) {
		b.attributes("OFFSET=32 FP16_INTERP_MODE=1 ATTR0_VALID=1 ATTR1_VALID=1 USE_DEFAULT_ATTR1=1")
	},

	"depth and stencil": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1 DEPTH_BOUNDS_ENABLE=1 STENCIL_ENABLE=1 BACKFACE_ENABLE=1 STENCILFUNC=1 STENCILFUNC_BF=4")
		b.set("DB_STENCIL_CONTROL =0x8c48c4; DB_STENCILREFMASK =0x35ffff40; DB_STENCILREFMASK_BF =0x53ffffc0")
		b.Registers.SetFloats(register.DB_DEPTH_BOUNDS_MIN, 0.1, 0.9)
		b.pixel += "v_cmpx_lt_f32 0.4, v25\n"
		b.biased()
	},
	"exported depths": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1 STENCIL_ENABLE=1 STENCILFUNC=1")
		b.depthExport, b.loaded = true, b.loaded|work.HasX
		b.set("DB_STENCIL_CONTROL =0x444; DB_STENCILREFMASK =0xffff00; SPI_SHADER_Z_FORMAT =9; DB_SHADER_CONTROL Z_EXPORT_ENABLE=1")
	},
	"clamped depths": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=7")
		b.Registers.SetFloats(register.PA_SC_VPORT_ZMIN_0, 0.5, 0.5)
	},
	"failed depth tests": func(b *base) {
		b.depth("Z_ENABLE=1 STENCIL_ENABLE=1 BACKFACE_ENABLE=1 STENCILFUNC=7 STENCILFUNC_BF=7")
		b.set("DB_STENCIL_CONTROL =0x700700; DB_STENCILREFMASK =0xff0000; DB_STENCILREFMASK_BF =0xff0000")
	},
	"early discards": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1")
		b.pixel += "v_cmpx_lt_f32 0.5, v25\n"
		b.set("DB_SHADER_CONTROL Z_ORDER=1")
	},
	"a cleared HTILE": func(b *base) {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1 STENCIL_ENABLE=1 STENCILFUNC=7")
		b.set("DB_Z_INFO TILE_SURFACE_ENABLE=1; DB_HTILE_SURFACE PIPE_ALIGNED=1; DB_HTILE_DATA_BASE =%d; DB_DEPTH_CLEAR =0x3f000000; DB_STENCIL_CLEAR =7", b.place(3*block, block, constant(0xf0)))
	},
	"a depth copy": func(b *base) {
		b.depth("=0")
		b.set("DB_RENDER_OVERRIDE FORCE_Z_DIRTY=1 FORCE_Z_VALID=1 FORCE_STENCIL_DIRTY=1 FORCE_STENCIL_VALID=1; DB_Z_WRITE_BASE =%d; DB_STENCIL_WRITE_BASE =%d",
			b.place(3*block, block, constant(0)), b.place(4*block, block, constant(0)))
	},

	"blending": func(b *base) { b.blended(work.MaxTargets) },
	"blending infinities": func(b *base) {
		b.allColors("FORMAT=14 NUMBER_TYPE=7", "CB_BLEND#_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=13")
		b.place(0, work.MaxTargets*slotBytes, constant(0x7f80_0000))
	},
	"logic": func(b *base) { b.allColors(bytes4, "CB_COLOR_CONTROL ROP3=0x66") },
	"tiles": func(b *base) { b.allColors(bytes4, "CB_COLOR#_ATTRIB3 COLOR_SW_MODE=5") },
	"layers": func(b *base) {
		b.allColors(bytes4, "CB_COLOR#_VIEW SLICE_MAX=1; CB_COLOR#_ATTRIB3 MIP0_DEPTH=1; PA_CL_VS_OUT_CNTL USE_VTX_RENDER_TARGET_INDX=1")
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=7")
		for i := range b.Vertices {
			b.Vertices[i].Place = uint32(i % 2)
		}
	},
	"a cleared CMASK": func(b *base) { b.cleared("FAST_CLEAR=1", "CMASK", 0) },
	"a cleared DCC":   func(b *base) { b.cleared("DCC_ENABLE=1", "DCC_BASE", 0x20202020) },
	"samples":         func(b *base) { b.multisampled(); b.set("DB_ALPHA_TO_MASK =0xaa01") },
	"the last sample": func(b *base) { b.multisampled(); b.set("PA_SC_AA_MASK_X0Y0_X1Y0 =0x80") },
	"each sample": func(b *base) {
		b.multisampled()
		b.set("PA_SC_MODE_CNTL_1 PS_ITER_SAMPLE=1; DB_EQAA PS_ITER_SAMPLES=3; SPI_SHADER_Z_FORMAT =9; DB_SHADER_CONTROL MASK_EXPORT_ENABLE=1")
		b.pixel, b.loaded, b.depthExport = scene.Interpolate(0, scene.PerspectiveSample, 24), work.HasPerspectiveSample|work.HasX|work.HasAncillary|work.HasCoverage, true
		b.pixel += fmt.Sprintf("v_cvt_f32_u32 v25, v%d\n", scene.Ancillary)
	},
}

func (b *base) indexed() {
	b.Indices, b.Count, b.Limit = []byte{0, 0, 1, 0, 2, 0, 9, 0, 0xff, 0xff, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0}, 10, 10
	b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=6; GE_MULTI_PRIM_IB_RESET_EN RESET_EN=1; VGT_MULTI_PRIM_IB_RESET_INDX =-1")
}

func (b *base) tessellated() {
	b.Factors, b.GroupPatches = 4, 1
	b.set("VGT_TF_PARAM TOPOLOGY=2")
}

func (b *base) points() {
	b.VertsPerPrim = 1
	b.set("VGT_PRIMITIVE_TYPE PRIM_TYPE=1")
}

func (b *base) biased() {
	if b.Registers[register.DB_Z_INFO] == 0 {
		b.depth("Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=7")
	}
	b.set("PA_SU_SC_MODE_CNTL POLY_OFFSET_FRONT_ENABLE=1 POLY_OFFSET_BACK_ENABLE=1; PA_SU_POLY_OFFSET_DB_FMT_CNTL POLY_OFFSET_NEG_NUM_DB_BITS=-23 POLY_OFFSET_DB_IS_FLOAT_FMT=1")
	b.Registers.SetFloats(register.PA_SU_POLY_OFFSET_CLAMP, 0.5, 1, 100, 1, 100)
}

// attributes has the pixel program hash the terms of all that there are.
func (b *base) attributes(control string) {
	b.pixel, b.Count = "v_mov_b32 v24, 0\n", 6
	for n := range work.MaxParameters {
		b.set("SPI_PS_IN_CONTROL NUM_INTERP=%d; SPI_PS_INPUT_CNTL_%d =0", n+1, n)
		if n < 20 || control != "PT_SPRITE_TEX=1" { // the rest cannot be sprites
			b.set("SPI_PS_INPUT_CNTL_%d %s", n, control)
		}
		for _, term := range []string{"p0, attr%d.x", "p20, attr%d.y", "p0, attr%d.z", "p0, attr%d.w"} {
			b.pixel += fmt.Sprintf("v_interp_mov_f32 v25, "+term+"\nv_alignbit_b32 v24, v24, v24, 3\nv_add_nc_u32 v24, v24, v25\n", n)
		}
	}
}

func (b *base) blended(targets int) {
	const control = "ENABLE=1 SEPARATE_ALPHA_BLEND=1 COLOR_SRCBLEND=13 COLOR_DESTBLEND=6 ALPHA_SRCBLEND=19 ALPHA_DESTBLEND=5"
	b.Registers.SetFloats(register.CB_BLEND_RED, 1.5, 0.3, 0.4, 0.6)
	if targets == 1 {
		b.set("CB_BLEND0_CONTROL %s", control)
	} else {
		b.allColors(bytes4, "CB_BLEND#_CONTROL "+control)
	}
}

// cleared gives every target a pending fast clear, in a block of metadata of its own.
func (b *base) cleared(info, address string, word uint32) {
	b.allColors("FORMAT=12 NUMBER_TYPE=7 "+info, "CB_COLOR#_ATTRIB3 COLOR_SW_MODE=27 CMASK_PIPE_ALIGNED=1 DCC_PIPE_ALIGNED=1; CB_COLOR#_CLEAR_WORD0 =0x3c00; CB_COLOR#_CLEAR_WORD1 =0x3800")
	const metadataBytes = 8 << 10
	for n := range work.MaxTargets { // pipe-bank XORs keep them apart in one block
		b.set("CB_COLOR%d_BASE =%d; CB_COLOR%[1]d_%[3]s =%d", n, b.place(0, block, constant(0))+2*n, address, b.place(block+n*metadataBytes, metadataBytes, constant(word)))
	}
}

func (b *base) multisampled() {
	b.Multisample(3)
	b.Count, b.loaded = 30, work.HasPerspectiveCentroid
	b.pixel = scene.Interpolate(0, scene.PerspectiveCentroid, 24)
	b.set("CB_COLOR0_BASE =%d; CB_COLOR0_ATTRIB NUM_SAMPLES=3 NUM_FRAGMENTS=3; CB_COLOR0_ATTRIB3 COLOR_SW_MODE=27; CB_BLEND0_CONTROL ENABLE=1 COLOR_SRCBLEND=1 COLOR_DESTBLEND=1", b.place(0, block, b.fraction))
}
