package cp

import (
	"image"
	"math"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// raster decodes the rasteriser's state. The targets must be known.
func (d *decoder) raster() {
	r, mode, outputs := &d.Raster, d.open(register.PA_SU_SC_MODE_CNTL), d.open(register.PA_CL_VS_OUT_CNTL)
	r.ProvokingLast, r.FrontClockwise = mode.has("PROVOKING_VTX_LAST"), mode.has("FACE")
	r.UsesPointSize, r.UsesLayer, r.UsesViewport = outputs.has("USE_VTX_POINT_SIZE"), outputs.has("USE_VTX_RENDER_TARGET_INDX"), outputs.has("USE_VTX_VIEWPORT_INDX")
	r.FromPayload = d.Vertex.State.Payload
	if r.FromPayload {
		d.refuseSet(outputs, "USE_VTX_RENDER_TARGET_INDX", "USE_VTX_VIEWPORT_INDX")
		r.UsesLayer, r.UsesViewport = true, true
	}
	d.clipping(outputs)
	d.viewports(mode)
	d.faces(mode)
	d.grid()
	d.edgeRules()
	d.edgeFlags(outputs)

	// Sizes are radii, with four bits of fraction.
	size, limits, lines := d.open(register.PA_SU_POINT_SIZE), d.open(register.PA_SU_POINT_MINMAX), d.open(register.PA_SC_LINE_CNTL)
	r.PointSize = [2]float32{float32(size.get("WIDTH")) / 8, float32(size.get("HEIGHT")) / 8}
	r.MinPointSize, r.MaxPointSize = float32(limits.get("MIN_SIZE"))/8, float32(limits.get("MAX_SIZE"))/8
	r.LineWidth, r.SquareLines = float32(d.open(register.PA_SU_LINE_CNTL).get("WIDTH"))/8, lines.has("PERPENDICULAR_ENDCAP_ENA")
	if d.draws(work.Lines) {
		d.stipple()
		r.SlopedWidth = lines.has("EXPAND_LINE_WIDTH")
		r.DiamondLines = lines.has("DX10_DIAMOND_TEST_ENA")
		d.refuseSet(lines, "LAST_PIXEL")
	}

	baryc := d.open(register.SPI_BARYC_CNTL)
	if at := baryc.get("POS_FLOAT_LOCATION"); at < 3 {
		r.PositionAt = [...]work.Location{work.AtCenter, work.AtCentroid, work.AtSample}[at]
	} else {
		d.refuseValue(baryc, "POS_FLOAT_LOCATION")
	}
}

func (d *decoder) clipping(outputs setting) {
	r, clip, transform := &d.Raster, d.open(register.PA_CL_CLIP_CNTL), d.open(register.PA_CL_VTE_CNTL)
	r.Discard = clip.has("DX_RASTERIZATION_KILL")
	r.DividedXY, r.DividedZ, r.ReciprocalW = transform.has("VTX_XY_FMT"), transform.has("VTX_Z_FMT"), !transform.has("VTX_W0_FMT")
	if clip.has("CLIP_DISABLE") {
		return
	}
	r.ClipSides, r.ClipNear, r.ClipFar = true, !clip.has("ZCLIP_NEAR_DISABLE"), !clip.has("ZCLIP_FAR_DISABLE")
	r.NearAtZero = clip.has("DX_CLIP_SPACE_DEF")
	r.GuardBand = [2]float32{d.open(register.PA_CL_GB_HORZ_CLIP_ADJ).float(), d.open(register.PA_CL_GB_VERT_CLIP_ADJ).float()}
	r.DiscardBand = [2]float32{d.open(register.PA_CL_GB_HORZ_DISC_ADJ).float(), d.open(register.PA_CL_GB_VERT_DISC_ADJ).float()}
	r.ClipDistances, r.CullDistances = uint8(outputs.bits), uint8(outputs.bits>>8)
	d.userPlanes(clip)
	if clip.has("UCP_CULL_ONLY_ENA") {
		r.ClipDistances, r.CullDistances = 0, r.CullDistances|r.ClipDistances
		r.ClipPlanes, r.CullPlanes = 0, r.ClipPlanes
	}
}

func (d *decoder) userPlanes(clip setting) {
	r := &d.Raster
	r.ClipPlanes = uint8(clip.bits) & (1<<work.MaxPlanes - 1)
	for n := range r.Planes {
		for axis := 0; axis < 4 && r.ClipPlanes>>n&1 != 0; axis++ {
			r.Planes[n][axis] = d.nth(register.PA_CL_UCP_0_X, 1, 4*n+axis).float()
		}
	}
	if r.ClipPlanes != 0 && r.Shape == work.Points { // the other modes look at more of a point than its centre
		d.refuseSet(clip, "PS_UCP_MODE")
	}
}

func (d *decoder) viewports(mode setting) {
	r, transform, offset := &d.Raster, d.open(register.PA_CL_VTE_CNTL), d.open(register.PA_SC_WINDOW_OFFSET)
	shift := image.Pt(int(int16(offset.bits)), int(int16(offset.bits>>16)))
	rectangle := func(first register.ID, n int) image.Rectangle {
		const fixed = 1 << 31
		corner := func(s setting) image.Point { return image.Pt(int(s.bits&0x7fff), int(s.bits>>16&0x7fff)) }
		area := image.Rectangle{Min: corner(d.nth(first, 1, 2*n)), Max: corner(d.nth(first, 1, 2*n+1))}
		if d.nth(first, 2, n).bits&fixed == 0 {
			area = area.Add(shift)
		}
		return area
	}
	signed := func(s setting) image.Point { return image.Pt(int(int16(s.bits)), int(int16(s.bits>>16))) }
	common := image.Rectangle{Min: signed(d.open(register.PA_SC_SCREEN_SCISSOR_TL)), Max: signed(d.open(register.PA_SC_SCREEN_SCISSOR_BR))}.
		Intersect(rectangle(register.PA_SC_WINDOW_SCISSOR_TL, 0)).Intersect(rectangle(register.PA_SC_GENERIC_SCISSOR_TL, 0)).Intersect(d.Bounds())
	r.WindowRule = uint16(d.open(register.PA_SC_CLIPRECT_RULE).bits)
	for i := 0; i < len(r.Windows) && r.WindowRule != math.MaxUint16; i++ {
		r.Windows[i] = rectangle(register.PA_SC_CLIPRECT_0_TL, i)
	}

	count := 1
	if r.UsesViewport {
		count = work.MaxViewports
	}
	for i := range count {
		v := work.Viewport{Scale: [3]float32{1, 1, 1}, Scissor: common}
		for axis := range 3 {
			if transform.bits>>(2*axis)&1 != 0 {
				v.Scale[axis] = d.nth(register.PA_CL_VPORT_XSCALE, 1, 6*i+2*axis).float()
			}
			if transform.bits>>(2*axis)&2 != 0 {
				v.Offset[axis] = d.nth(register.PA_CL_VPORT_XOFFSET, 1, 6*i+2*axis).float()
			}
		}
		if mode.has("VTX_WINDOW_OFFSET_ENABLE") {
			v.Offset[0], v.Offset[1] = v.Offset[0]+float32(shift.X), v.Offset[1]+float32(shift.Y)
		}
		if d.open(register.PA_SC_MODE_CNTL_0).has("VPORT_SCISSOR_ENABLE") {
			v.Scissor = v.Scissor.Intersect(rectangle(register.PA_SC_VPORT_SCISSOR_0_TL, i))
		}
		d.depthRange(&v, i)
		r.Viewports[i] = v
	}
}

func (d *decoder) depthRange(v *work.Viewport, i int) {
	switch {
	case d.open(register.DB_RENDER_CONTROL).has("DEPTH_CLEAR_ENABLE"):
		depth := d.open(register.DB_DEPTH_CLEAR).float()
		v.Scale[2], v.Offset[2], v.MinDepth, v.MaxDepth = 0, depth, depth, depth
	case d.open(register.DB_RENDER_OVERRIDE).has("DISABLE_VIEWPORT_CLAMP"):
		v.MinDepth, v.MaxDepth = -math.MaxFloat32, math.MaxFloat32
	default:
		v.MinDepth, v.MaxDepth = d.nth(register.PA_SC_VPORT_ZMIN_0, 2, i).float(), d.nth(register.PA_SC_VPORT_ZMAX_0, 2, i).float()
	}
}

func (d *decoder) faces(mode setting) {
	r := &d.Raster
	r.BiasedLines = mode.has("POLY_OFFSET_PARA_ENABLE")
	face := func(cull, fill, biased string, slope register.ID) work.Face {
		f := work.Face{Culled: mode.has(cull), Fill: work.Triangles}
		if r.Shape == work.Triangles && mode.has("POLY_MODE") {
			f.Fill = work.Shape(mode.get(fill))
			if f.Fill > work.Triangles {
				d.refuseValue(mode, fill)
			}
		}
		if r.Shape >= work.Triangles && mode.has(biased) || r.Shape < work.Triangles && r.BiasedLines {
			f.Bias = work.Bias{Slope: d.open(slope).float() / 16, Units: d.nth(slope, 1, 1).float()}
		}
		return f
	}
	r.Front = face("CULL_FRONT", "POLYMODE_FRONT_PTYPE", "POLY_OFFSET_FRONT_ENABLE", register.PA_SU_POLY_OFFSET_FRONT_SCALE)
	r.Back = face("CULL_BACK", "POLYMODE_BACK_PTYPE", "POLY_OFFSET_BACK_ENABLE", register.PA_SU_POLY_OFFSET_BACK_SCALE)
	format := d.open(register.PA_SU_POLY_OFFSET_DB_FMT_CNTL)
	r.BiasBits, r.FloatBias = -int32(int8(format.get("POLY_OFFSET_NEG_NUM_DB_BITS"))), format.has("POLY_OFFSET_DB_IS_FLOAT_FMT")
	r.BiasClamp = d.open(register.PA_SU_POLY_OFFSET_CLAMP).float()
}

// grid decodes where vertices and pixels lie.
func (d *decoder) grid() {
	const toEven = 2
	vertices := d.open(register.PA_SU_VTX_CNTL)
	d.Raster.SubpixelBits = [...]uint32{4, 3, 2, 1, 0, 8, 10, 12}[vertices.get("QUANT_MODE")]
	if !vertices.has("PIX_CENTER") {
		d.refuseValue(vertices, "PIX_CENTER")
	}
	if vertices.get("ROUND_MODE") != toEven {
		d.refuseValue(vertices, "ROUND_MODE")
	}
}

// multisample decodes the samples of a pixel. The targets must be known.
func (d *decoder) multisample() {
	m, config := &d.Multisample, d.open(register.PA_SC_AA_CONFIG)
	placed := uint32(1)
	if d.open(register.PA_SC_MODE_CNTL_0).has("MSAA_ENABLE") && !d.Resolve {
		placed <<= config.get("MSAA_NUM_SAMPLES")
	}
	if placed > work.MaxSamples {
		d.refuseValue(config, "MSAA_NUM_SAMPLES")
		return
	}
	if d.overrasterise(placed) {
		placed = 1
	}
	// With fewer places than a target has samples, all are at the centre.
	m.Samples, m.Shadings = placed, 1
	for s := range d.Surfaces {
		if m.Samples == 1 && !d.Resolve {
			m.Samples = s.Samples
		}
	}
	for s := range d.Surfaces {
		if s.Samples != m.Samples && !d.Resolve {
			d.unsupported("%d samples a pixel and a target that has %d", m.Samples, s.Samples)
		}
	}

	dither := d.open(register.DB_ALPHA_TO_MASK)
	m.AlphaToCoverage = dither.has("ALPHA_TO_MASK_ENABLE") && !d.open(register.DB_SHADER_CONTROL).has("ALPHA_TO_MASK_DISABLE")
	m.HasCoverageAlpha = m.AlphaToCoverage && d.open(register.DB_SHADER_CONTROL).has("COVERAGE_TO_MASK_ENABLE")
	pattern := d.samplePattern(m.Samples, placed)
	m.Offsets, m.Masks = pattern.Offsets, pattern.Masks
	for pixel := range m.Dither {
		m.Dither[pixel] = uint8(dither.bits >> (8 + 2*pixel) & 3)
		if m.Overrasterised.Samples != 0 {
			m.Masks[pixel] = uint8(1<<m.Samples - 1)
		}
	}
	for i := range m.Samples {
		m.Centroid[i] = uint8(d.open(register.PA_SC_CENTROID_PRIORITY_0).bits >> (4 * i) & (m.Samples - 1))
	}
	if d.open(register.PA_SC_MODE_CNTL_1).has("PS_ITER_SAMPLE") {
		m.Shadings = min(1<<d.open(register.DB_EQAA).get("PS_ITER_SAMPLES"), m.Samples)
	}
}

// samplePattern decodes some samples. Unless several are placed, all are at the centre.
func (d *decoder) samplePattern(samples, placed uint32) work.SamplePattern {
	p := work.SamplePattern{Samples: samples}
	for pixel := range p.Offsets {
		p.Masks[pixel] = uint8(d.nth(register.PA_SC_AA_MASK_X0Y0_X1Y0, 1, pixel/2).bits>>(pixel%2*16)) & uint8(1<<samples-1)
		for sample := 0; placed > 1 && sample < int(placed); sample++ {
			both := int8(d.nth(register.PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0, 1, 4*pixel+sample/4).bits >> (sample % 4 * 8))
			p.Offsets[pixel][sample] = [2]int8{both << 4 >> 4, both >> 4}
		}
	}
	return p
}

// overrasterise reports whether one covered sample of some covers its whole pixel. That is
// how drivers draw smooth lines and polygons, whose programs take the coverage as an alpha.
func (d *decoder) overrasterise(samples uint32) bool {
	control := d.open(register.DB_EQAA)
	amount := control.get("OVERRASTERIZATION_AMOUNT")
	if amount == 0 || samples == 1 || d.isConservative() {
		return false
	}
	d.refuseSet(control, "ENABLE_POSTZ_OVERRASTERIZATION")
	if 1<<amount < samples {
		d.refuseValue(control, "OVERRASTERIZATION_AMOUNT")
	}
	d.Multisample.Overrasterised = d.samplePattern(samples, samples)
	return true
}
