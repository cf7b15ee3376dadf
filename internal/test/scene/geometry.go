package scene

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
)

// Vertex is what the programs pass on.
type Vertex struct {
	Position   [4]float32
	Size       float32
	_          uint32
	Place      uint32 // the layer, and from bit 16 the viewport
	_          uint32
	Distances  [8]float32
	Parameters [2][4]float32
	Factors    [6]float32 // of a patch that starts here
	Jitter     [2]float32 // each of its points moves by its own fraction of this
}

// A draw has a table of vertices. Ids wrap around in each instance's part, and instances in the table.
const (
	InstanceVertices = 32
	TableVertices    = 4 * InstanceVertices
	TableBytes       = TableVertices << vertexShift
	vertexShift      = 7
)

// Kind is a kind of program that feeds the rasteriser.
type Kind int

// The kinds.
const (
	Legacy         Kind = iota
	Storing             // a legacy program that also marks its vertex in Stores
	Passthrough         // NGG
	Culling             // NGG that drops every fourth primitive
	Emitting            // an NGG geometry program, which copies each primitive
	LegacyGeometry      // the same through a ring
)

// Geometry chooses the programs before the rasteriser.
type Geometry struct {
	Kind
	Wave64       bool
	VertsPerPrim int // of what is rasterised; 4 for a rectangle
	Invocations  int // of a geometry program; each takes the next instance's vertices
	// The most vertices and primitives of a Passthrough or Culling group.
	GroupVertices, GroupPrimitives int
	Misc                           bool // the vector of size, layer and viewport is exported
	Distances                      int  // vectors of them

	// If Factors is not 0, patches of three vertices are tessellated. Kind must not be a geometry program.
	Factors, GroupPatches int
}

// The parts of the rings.
const (
	emitRing   = rings
	patchRing  = rings + 512<<10
	factorRing = rings + 768<<10
)

// SetGeometry gives a draw its programs before the rasteriser, and their registers.
func (d *Draw) SetGeometry(g Geometry) {
	r, wave := d.Registers, 32
	if g.Wave64 {
		wave = 64
	}
	program := func(address register.ID, stage, source string) {
		if !g.Wave64 {
			source = strings.ReplaceAll(source, "s_mov_b64 exec", "s_mov_b32 exec_lo")
		}
		d.Programs[address] = Program{source, g.Wave64}
		r.Set("SPI_SHADER_PGM_RSRC1_%s =0 VGPRS=15 FLOAT_MODE=0xc0 DX10_CLAMP=1; SPI_SHADER_PGM_RSRC2_%[1]s =0 USER_SGPR=2; VGT_SHADER_STAGES_EN %[1]s_W32_EN=%v", stage, !g.Wave64)
	}
	r.Set("SPI_VS_OUT_CONFIG VS_EXPORT_COUNT=1; PA_CL_VS_OUT_CNTL VS_OUT_MISC_VEC_ENA=%v VS_OUT_CCDIST0_VEC_ENA=%v VS_OUT_CCDIST1_VEC_ENA=%v", g.Misc, g.Distances > 0, g.Distances > 1)
	r.Set("VGT_GS_OUT_PRIM_TYPE OUTPRIM_TYPE=%d; VGT_ESGS_RING_ITEMSIZE ITEMSIZE=1", g.VertsPerPrim-1)
	for i := range g.vectors() {
		r.Set("SPI_SHADER_POS_FORMAT POS%d_EXPORT_FORMAT=4", i)
	}

	if g.Kind <= Storing {
		program(register.SPI_SHADER_PGM_LO_VS, "VS", "s_mov_b64 s[8:9], s[0:1]\ns_mov_b32 s4, s2\n"+g.vertex(0))
		r.Set("SPI_SHADER_PGM_RSRC1_VS VGPR_COMP_CNT=3")
	} else {
		sources := map[Kind]func() string{Passthrough: g.ngg, Culling: g.ngg, Emitting: g.emitting, LegacyGeometry: g.emittingToRing}
		program(register.SPI_SHADER_PGM_LO_ES, "GS", sources[g.Kind]())
		r.Set("SPI_SHADER_PGM_RSRC1_GS GS_VGPR_COMP_CNT=3; SPI_SHADER_PGM_RSRC2_GS ES_VGPR_COMP_CNT=3; SPI_SHADER_IDX_FORMAT IDX0_EXPORT_FORMAT=1")
		r.Set("VGT_SHADER_STAGES_EN ES_EN=2 PRIMGEN_EN=%v PRIMGEN_PASSTHRU_EN=%v", g.Kind != LegacyGeometry, g.Kind == Passthrough)
		r.Set("VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=%d GS_PRIMS_PER_SUBGRP=%d; GE_MAX_OUTPUT_PER_SUBGROUP =%[1]d", g.GroupVertices, g.GroupPrimitives)
	}
	if g.Kind >= Emitting { // a group is one wave
		r.Set("VGT_SHADER_STAGES_EN GS_EN=1; VGT_GS_MODE MODE=3; SPI_SHADER_PGM_RSRC2_GS LDS_SIZE=4; VGT_GS_MAX_VERT_OUT =3; GE_NGG_SUBGRP_CNTL PRIM_AMP_FACTOR=3; GE_MAX_OUTPUT_PER_SUBGROUP =%d", wave)
		r.Set("VGT_GS_ONCHIP_CNTL ES_VERTS_PER_SUBGRP=%d GS_PRIMS_PER_SUBGRP=%d; VGT_GS_INSTANCE_CNT ENABLE=1 CNT=%d", wave, wave/3/g.Invocations, g.Invocations)
	}
	if g.Kind == LegacyGeometry {
		program(register.SPI_SHADER_PGM_LO_VS, "VS", fmt.Sprintf("s_mov_b64 s[8:9], s[0:1]\ns_mov_b64 s[10:11], %#x\nv_lshlrev_b32 v0, 2, v0\nglobal_load_dword v20, v0, s[10:11]\n", emitRing)+loadVertex+g.exports())
		r.Set("VGT_SHADER_STAGES_EN VS_EN=2; VGT_GS_VERT_ITEMSIZE =1; VGT_GSVS_RING_SIZE =%d; VGT_GSVS_RING_ITEMSIZE =3; VGT_GSVS_RING_OFFSET_1 =3; VGT_GSVS_RING_OFFSET_2 =3; VGT_GSVS_RING_OFFSET_3 =3", (patchRing-emitRing)>>8)
	}
	if g.Factors != 0 {
		program(register.SPI_SHADER_PGM_LO_LS, "HS", g.hull())
		r.Set(`VGT_PRIMITIVE_TYPE PRIM_TYPE=9; VGT_SHADER_STAGES_EN LS_EN=1 HS_EN=1 DYNAMIC_HS=1; SPI_SHADER_PGM_RSRC1_HS LS_VGPR_COMP_CNT=3; SPI_SHADER_PGM_RSRC2_HS OC_LDS_EN=1
			VGT_LS_HS_CONFIG NUM_PATCHES=%d HS_NUM_INPUT_CP=3 HS_NUM_OUTPUT_CP=3; VGT_TF_PARAM TYPE=%d; VGT_TF_MEMORY_BASE =%d; VGT_TF_RING_SIZE SIZE=1024
			VGT_HS_OFFCHIP_PARAM OFFCHIP_BUFFERING=3 OFFCHIP_GRANULARITY=3`, g.GroupPatches, g.Factors/2-1, factorRing>>8)
		r.SetFloats(register.VGT_HOS_MAX_TESS_LEVEL, 64)
		if g.Kind <= Storing {
			r.Set("VGT_SHADER_STAGES_EN VS_EN=1; SPI_SHADER_PGM_RSRC2_VS OC_LDS_EN=1")
		} else {
			r.Set("VGT_SHADER_STAGES_EN ES_EN=1; SPI_SHADER_PGM_RSRC2_GS OC_LDS_EN=1")
		}
	}
}

// In these programs s[8:9] is the table, v20 a vertex's offset in it, and v30 the lane.

func findVertex(id, instance int) string {
	return fmt.Sprintf("v_and_b32 v20, %d, v%d\nv_mad_u32_u24 v20, v%d, %d, v20\nv_and_b32 v20, %d, v20\nv_lshlrev_b32 v20, %d, v20\n",
		InstanceVertices-1, id, instance, InstanceVertices, TableVertices-1, vertexShift)
}

const loadVertex = `global_load_dwordx4 v[32:35], v20, s[8:9]
	global_load_dwordx4 v[36:39], v20, s[8:9] offset:16
	global_load_dwordx4 v[40:43], v20, s[8:9] offset:32
	global_load_dwordx4 v[44:47], v20, s[8:9] offset:48
	global_load_dwordx4 v[48:51], v20, s[8:9] offset:64
	global_load_dwordx4 v[52:55], v20, s[8:9] offset:80
`

// vectors are the first registers of the position and of those that follow it.
func (g Geometry) vectors() []int {
	firsts := []int{32}
	if g.Misc {
		firsts = append(firsts, 36)
	}
	return append(firsts, []int{40, 44}[:g.Distances]...)
}

func (g Geometry) exports() (source string) {
	for i, v := range g.vectors() {
		source += fmt.Sprintf("\nexp pos%d v%d, v%d, v%d, v%d", i, v, v+1, v+2, v+3)
	}
	return source + " done\nexp param0 v48, v49, v50, v51\nexp param1 v52, v53, v54, v55\n"
}

// vertex exports the vertex whose four inputs start at a register.
func (g Geometry) vertex(inputs int) string {
	source := findVertex(inputs, inputs+3) + loadVertex
	if g.Factors != 0 { // the patch's other two vertices give only the position's directions
		source = fmt.Sprintf("s_mov_b64 s[10:11], %#x\nv_mad_u32_u24 v19, v%d, 12, s4\nglobal_load_dwordx3 v[20:22], v19, s[10:11]\n", patchRing, inputs+2) + loadVertex +
			"global_load_dwordx4 v[12:15], v21, s[8:9]\nglobal_load_dwordx4 v[16:19], v22, s[8:9]\n"
		for c := range 4 {
			source += fmt.Sprintf("v_sub_f32 v%d, v%[1]d, v%[3]d\nv_sub_f32 v%[2]d, v%[2]d, v%[3]d\nv_fmac_f32 v%[3]d, v%[1]d, v%[4]d\nv_fmac_f32 v%[3]d, v%[2]d, v%[5]d\n", 12+c, 16+c, 32+c, inputs, inputs+1)
		}
		source += fmt.Sprintf("global_load_dwordx2 v[12:13], v20, s[8:9] offset:120\nv_mul_f32 v14, 0x44a1b2c3, v%d\nv_fmac_f32 v14, 0x44d4e5f6, v%d\nv_fract_f32 v14, v14\n", inputs, inputs+1) +
			"v_fmac_f32 v32, v12, v14\nv_fmac_f32 v33, v13, v14\n"
		source += fmt.Sprintf("v_mov_b32 v48, v%d\nv_mov_b32 v49, v%d\n", inputs, inputs+1)
	}
	if g.Kind == Storing {
		source += fmt.Sprintf("s_mov_b64 s[10:11], %#x\nv_lshrrev_b32 v20, %d, v20\nv_mov_b32 v21, 1\nglobal_store_dword v20, v21, s[10:11]\n", Stores, vertexShift-2)
	}
	return source + g.exports()
}

// mergedStart leaves in s12 and s13 how many of the wave's lanes have a vertex and a primitive.
const mergedStart = `v_mbcnt_lo_u32_b32 v30, -1, 0
	v_mbcnt_hi_u32_b32 v30, -1, v30
	s_and_b32 s12, s3, 0xff
	s_bfe_u32 s13, s3, 0x80008
`

// below leaves the lanes whose number is less than an SGPR.
func below(sgpr int) string { return fmt.Sprintf("s_mov_b64 exec, -1\nv_cmpx_gt_u32 s%d, v30\n", sgpr) }

// allocate asks for s14 vertices and s15 primitives.
const allocate = "s_lshl_b32 s16, s15, 12\ns_or_b32 m0, s14, s16\ns_sendmsg sendmsg(MSG_GS_ALLOC_REQ)\n"

func (g Geometry) ngg() string {
	source := mergedStart + "s_bfe_u32 s14, s3, 0x40018\ns_cmp_lg_u32 s14, 0\ns_cbranch_scc1 allocated\ns_bfe_u32 s14, s2, 0x9000c\ns_bfe_u32 s15, s2, 0x90016\n" + allocate + "allocated:\n" + below(13)
	if g.Kind == Culling {
		source += `v_lshrrev_b32 v9, 16, v0
			v_and_b32 v0, 0x1ff, v0
			v_and_b32 v1, 0x1ff, v1
			v_lshl_or_b32 v0, v9, 10, v0
			v_lshl_or_b32 v0, v1, 20, v0
			v_lshrrev_b32 v9, 1, v2
			v_and_b32 v9, v9, v2
			v_lshl_or_b32 v0, v9, 31, v0
		`
	}
	return source + "exp prim v0, off, off, off done\n" + below(12) + g.vertex(5)
}

// gather leaves in v10 to v12 the vertices of a lane's primitive, by way of LDS.
func (g Geometry) gather() string {
	source := mergedStart + below(12) + findVertex(5, 8) + "v_lshlrev_b32 v21, 2, v30\nds_write_b32 v21, v20\ns_waitcnt lgkmcnt(0)\ns_barrier\n" + below(13)
	for i := range 3 {
		corner := min(i, g.VertsPerPrim-1)
		source += fmt.Sprintf("v_bfe_u32 v21, v%d, %d, 16\nv_lshlrev_b32 v21, 2, v21\nds_read_b32 v21, v21\nv_mad_u32_u24 v21, v3, %d, v21\nv_and_b32 v%d, %d, v21\n",
			corner/2, corner%2*16, InstanceVertices<<vertexShift, 10+i, TableBytes-1)
	}
	return source
}

func (g Geometry) emitting() string {
	return g.gather() + `v_mul_u32_u24 v21, 12, v30
		ds_write2_b32 v21, v10, v11 offset0:64 offset1:65
		ds_write_b32 v21, v12 offset:264
		s_waitcnt lgkmcnt(0)
		s_barrier
		s_mul_i32 s14, s13, 3
		s_mov_b32 s15, s13
		` + allocate + `v_mul_lo_u32 v0, v30, 0x300c03
		v_add_nc_u32 v0, 0x200400, v0
		exp prim v0, off, off, off done
		` + below(14) + "v_lshlrev_b32 v21, 2, v30\nds_read_b32 v20, v21 offset:256\n" + loadVertex + g.exports()
}

// emittingToRing stores in blocks of 16 lanes, which have three dwords each.
func (g Geometry) emittingToRing() string {
	source := g.gather() + fmt.Sprintf(`s_mov_b64 s[10:11], %#x
		v_lshrrev_b32 v21, 4, v30
		v_lshl_add_u32 v21, v21, 5, v30
		v_lshl_add_u32 v21, v21, 2, s2
	`, emitRing)
	for i := range g.VertsPerPrim {
		source += fmt.Sprintf("global_store_dword v21, v%d, s[10:11] offset:%d\ns_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)\n", 10+i, 64*i)
	}
	return source + "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)"
}

// hull leaves each control point's vertex in the ring, and takes the factors from the first.
func (g Geometry) hull() string {
	source := mergedStart + below(13) + findVertex(2, 5) + fmt.Sprintf(`s_mov_b64 s[10:11], %#x
		v_lshl_add_u32 v21, v3, 2, s2
		global_store_dword v21, v20, s[10:11]
		v_cmpx_gt_u32 256, v1
		s_mov_b64 s[10:11], %#x
		v_mad_u32_u24 v21, v1, %d, s4
	`, patchRing, factorRing, 4*g.Factors)
	for i := range g.Factors / 2 {
		source += fmt.Sprintf("global_load_dwordx2 v[22:23], v20, s[8:9] offset:%d\nglobal_store_dwordx2 v21, v[22:23], s[10:11] offset:%d\n", 96+8*i, 8*i)
	}
	return source
}
