package cp

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// These fields change what the hardware draws, and no back end follows them. Each is refused
// where it could show, unless it has the value that drivers give it. The fields that cannot
// show are listed in internal/test/conformance/drawfields/inert.txt.

// refuseUnmodelled follows all other decoding.
func (d *decoder) refuseUnmodelled() {
	d.refuseInGeometry()
	if !d.Raster.Discard {
		d.refuseInRaster()
		d.refuseInSamples()
		d.refuseInTargets()
	}
}

// refuseUnless refuses a field that has none of some values.
func (d *decoder) refuseUnless(s setting, name string, values ...uint32) {
	if !slices.Contains(values, s.get(name)) {
		d.refuseValue(s, name)
	}
}

func (d *decoder) refuseAny(ids ...register.ID) {
	for _, id := range ids {
		if value := d.read(id); value != 0 && id.Fields() == nil {
			d.unsupported("%v=%#x", id, value)
		} else {
			d.refuseBits(id, value)
		}
	}
}

func (d *decoder) refuseInGeometry() {
	const off, primitiveIDs, geometry = 0, 1, 3           // as MODE
	const none, oneWord, twoWords, fourWords = 0, 1, 2, 4 // as a format
	d.refuseAny(register.VGT_PRIMITIVEID_RESET, register.VGT_VTX_CNT_EN, register.PA_CL_OBJPRIM_ID_CNTL)
	d.refuseSet(d.open(drawInitiator), "MAJOR_MODE")
	d.refuseSet(d.open(register.VGT_DRAW_PAYLOAD_CNTL), "EN_REG_RT_INDEX")
	mode := d.open(register.VGT_GS_MODE)
	d.refuseUnless(mode, "MODE", off, primitiveIDs, geometry)
	d.refuseSet(mode, "GS_C_PACK_EN", "ES_PASSTHRU", "COMPUTE_MODE", "FAST_COMPUTE_MODE", "ELEMENT_INFO_EN", "SUPPRESS_CUTS")
	formats := d.open(register.SPI_SHADER_POS_FORMAT)
	for _, f := range formats.fields {
		d.refuseUnless(formats, f.Name, none, fourWords)
	}
	s := &d.Vertex.State
	if s.Payload {
		d.refuseUnless(d.open(register.SPI_SHADER_IDX_FORMAT), "IDX0_EXPORT_FORMAT", twoWords)
	} else if s.Stage == work.Primitive {
		d.refuseUnless(d.open(register.SPI_SHADER_IDX_FORMAT), "IDX0_EXPORT_FORMAT", none, oneWord, twoWords)
	} else if s.Tessellated && s.ScratchOffset { // without it, the scratch offset comes one SGPR sooner
		d.refuseUnless(d.open(register.SPI_SHADER_PGM_RSRC2_VS), "OC_LDS_EN", 1)
	}
	switch d.Assembly.Topology {
	case work.Patches:
		d.refuseSet(d.open(register.VGT_TF_PARAM), "RESERVED_REDUC_AXIS", "DETECT_ONE", "DETECT_ZERO")
		d.refuseSet(d.open(register.SPI_SHADER_PGM_RSRC2_HS), "TG_SIZE_EN")
	case work.QuadList, work.QuadStrip:
		d.refuseSet(d.open(register.PA_SU_SC_MODE_CNTL), "NEW_QUAD_DECOMPOSITION")
	}
}

func (d *decoder) refuseInRaster() {
	const linear = work.HasLinearSample | work.HasLinearCenter | work.HasLinearCentroid
	r, clip, pixel := &d.Raster, d.open(register.PA_CL_CLIP_CNTL), &d.Pixel.State
	d.refuseAny(register.PA_CL_NANINF_CNTL, register.PA_SC_RIGHT_VERT_GRID, register.PA_SC_LEFT_VERT_GRID, register.PA_SC_HORIZ_GRID)
	d.refuseSet(d.open(register.PA_SC_MODE_CNTL_1), "KILL_PIX_POST_HI_Z", "KILL_PIX_POST_DETAIL_MASK", "MULTI_GPU_SUPERTILE_ENABLE", "MULTI_GPU_PRIM_DISCARD_ENABLE")
	unfilled := r.Front.Fill == work.Lines || r.Back.Fill == work.Lines
	if r.ClipSides && r.Shape != work.Rectangles {
		d.refuseSet(clip, "DIS_CLIP_ERR_DETECT")
		if unfilled {
			d.refuseSet(clip, "BOUNDARY_EDGE_FLAG_ENA")
		}
		r.PerspectiveCuts = r.Shape != work.Points && pixel.Loaded&linear != 0 && pixel.Attributes != 0 && !clip.has("DX_LINEAR_ATTR_CLIP_ENA")
	}
	for i := range int(min(pixel.Attributes, work.MaxParameters)) {
		d.refuseSet(d.nth(register.SPI_PS_INPUT_CNTL_0, 1, i), "DUP")
	}
}

// refuseInSamples refuses the counts of samples that differ from the draw's.
func (d *decoder) refuseInSamples() {
	m, config, reads := &d.Multisample, d.open(register.PA_SC_AA_CONFIG), d.Pixel.State.Loaded&work.HasCoverage != 0
	log := uint32(bits.TrailingZeros32(m.Samples))
	if count := d.open(register.DB_COUNT_CONTROL); d.Counted && !d.Resolve {
		d.refuseUnless(count, "SAMPLE_RATE", log)
		d.refuseUnless(count, "SLICE_ODD_ENABLE", count.get("SLICE_EVEN_ENABLE"))
	}
	if reads {
		d.refuseSet(d.open(register.PA_CL_VRS_CNTL), "EXPOSE_VRS_PIXELS_MASK")
	}
	if fine := m.Overrasterised.Samples; fine != 0 && reads {
		d.refuseUnless(config, "MSAA_EXPOSED_SAMPLES", uint32(bits.TrailingZeros32(fine)))
	}
	if m.Offsets == [4][work.MaxSamples][2]int8{} { // all samples share their fate
		return
	}
	if reads {
		d.refuseUnless(config, "MSAA_EXPOSED_SAMPLES", log)
	}
	if d.Tests.TakesSampleMask {
		d.refuseUnless(d.open(register.DB_EQAA), "MASK_EXPORT_NUM_SAMPLES", log)
	}
	if m.AlphaToCoverage {
		d.refuseUnless(d.open(register.DB_EQAA), "ALPHA_TO_MASK_NUM_SAMPLES", log)
	}
}

func (d *decoder) refuseInTargets() {
	d.refuseSet(d.open(register.CB_COLOR_CONTROL), "ENABLE_1FRAG_PS_INVOKE")
	for plane, s := range [...]*work.Surface{&d.Tests.Depth, &d.Tests.Stencil} {
		if s.Exists() {
			d.refuseSet(d.nth(register.DB_Z_INFO, 1, plane), "FAULT_BEHAVIOR")
			d.refuseSet(d.open(register.DB_RENDER_OVERRIDE2), "SEPARATE_HIZS_FUNC_ENABLE")
		}
	}
	for i := range d.Colors {
		if !d.Colors[i].Exists() {
			continue
		}
		info := d.ofTarget(register.CB_COLOR0_INFO, i)
		if info.has("FAST_CLEAR") {
			d.refuseSet(info, "CMASK_IS_LINEAR")
		}
		if info.has("DCC_ENABLE") {
			d.refuseSet(d.ofTarget(register.CB_COLOR0_DCC_CONTROL, i), "KEY_CLEAR_ENABLE")
		}
		if tiling := d.nth(register.CB_COLOR0_ATTRIB3, 1, i); tiling.has("COLOR_SW_MODE") && (info.has("FAST_CLEAR") || info.has("DCC_ENABLE")) {
			d.refuseSet(tiling, "META_LINEAR")
		}
	}
}
