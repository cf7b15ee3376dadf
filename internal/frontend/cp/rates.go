package cp

import (
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
)

// drawRate is GE_VRS_RATE. It has four bits for each axis.
const drawRate register.ID = 0xc263

// combine joins two rates along one axis. Each is 1 for two pixels, and 0 for one.
func (d *decoder) combine(s setting, name string, first, second uint32) uint32 {
	const passOn, replace, least, greatest, sum = 0, 1, 2, 3, 4
	switch s.get(name) {
	case passOn:
		return first
	case replace:
		return second
	case least:
		return first & second
	case greatest, sum:
		return first | second
	}
	d.refuseValue(s, name)
	return 0
}

// rateSources says which of the vertex, the primitive and the tile give a rate, as work.Rates numbers them.
func (d *decoder) rateSources() (sources uint32) {
	if d.open(register.PA_CL_VS_OUT_CNTL).has("USE_VTX_VRS_RATE") {
		sources |= 1
	}
	if d.Vertex.State.Payload {
		sources |= 2
	}
	if z := d.open(register.DB_Z_INFO); z.has("FORMAT") && z.has("TILE_SURFACE_ENABLE") && d.open(register.DB_HTILE_SURFACE).has("VRS_HTILE_ENCODING") {
		sources |= 4
	}
	return sources
}

// combinedRates returns work.Rates.Combined, before the override and after it.
func (d *decoder) combinedRates() (asked, overridden [2]uint8) {
	combiners, override, outputs := d.open(register.PA_CL_VRS_CNTL), d.open(register.DB_VRS_OVERRIDE_CNTL), d.open(register.PA_CL_VS_OUT_CNTL)
	ofDraw := d.read(drawRate)
	if combiners.bits|override.bits|ofDraw == 0 || d.open(register.DB_RENDER_OVERRIDE2).has("FORCE_VRS_RATE_FINE") {
		return
	}
	if ofDraw&^0x11 != 0 {
		d.unsupported("a rate of more than two pixels or less than one (GE_VRS_RATE=%#x)", ofDraw)
	}
	present, refused := d.rateSources(), len(d.reasons)
	for axis, name := range [...]string{"VRS_OVERRIDE_RATE_X", "VRS_OVERRIDE_RATE_Y"} {
		if override.has("VRS_OVERRIDE_RATE_COMBINER_MODE") {
			d.refuseUnless(override, name, 0, 1)
		}
		for n := uint32(0); n < 8 && len(d.reasons) == refused; n++ {
			sources, rate := n&present, ofDraw>>(4*axis)&1
			if !outputs.has("BYPASS_VTX_RATE_COMBINER") {
				rate = d.combine(combiners, "VERTEX_RATE_COMBINER_MODE", rate, sources&1)
			}
			if !outputs.has("BYPASS_PRIM_RATE_COMBINER") {
				rate = d.combine(combiners, "PRIMITIVE_RATE_COMBINER_MODE", rate, sources>>1&1)
			}
			rate = d.combine(combiners, "HTILE_RATE_COMBINER_MODE", rate, sources>>2)
			rate = d.combine(combiners, "SAMPLE_ITER_COMBINER_MODE", rate, 0)
			asked[axis] |= uint8(rate << n)
			overridden[axis] |= uint8(d.combine(override, "VRS_OVERRIDE_RATE_COMBINER_MODE", rate, override.get(name)) << n)
		}
	}
	return asked, overridden
}

// shadingRates decodes variable-rate shading, once the pixel program's inputs are known. Drivers
// also force a coarse rate where it cannot show. Such a program runs for every pixel, which any
// back end can do, and the lifter sees to what the registers do not tell.
func (d *decoder) shadingRates() {
	const perPixel = work.HasX | work.HasY | work.HasZ | work.HasW | work.HasCoverage | work.HasPixel
	asked, rates := d.combinedRates()
	if rates == [2]uint8{} {
		return
	}
	varies := func(a work.Attribute) bool {
		return a.Source != work.Flat && a.Source != work.Constant && a.Source != work.PerPrimitive || a.HasSprite()
	}
	s := &d.Pixel.State
	s.Coarse = asked == [2]uint8{} && s.Loaded&perPixel == 0 && !slices.ContainsFunc(d.Attributes[:s.Attributes], varies)
	if s.Coarse {
		return
	}
	if m := &d.Multisample; m.Shadings > 1 || m.Samples > 4 || s.Loaded&work.HasCoverage != 0 || d.Tests.TakesSampleMask || s.Ordered {
		d.unsupported("variable-rate shading and eight samples, per-sample shading, ordered pixel shading or a program that reads or exports coverage")
	}
	if d.read(drawRate) != 0 {
		d.refuseUnless(d.open(register.VGT_DRAW_PAYLOAD_CNTL), "EN_VRS_RATE", 1)
	}
	d.Rates.Combined, s.HasRates, d.Vertex.State.HasRates = rates, true, true
	if tileCounts := func(combined uint8) bool { return combined>>4 != combined&15 }; slices.ContainsFunc(rates[:], tileCounts) {
		const fourBits = 2
		d.refuseUnless(d.open(register.DB_HTILE_SURFACE), "VRS_HTILE_ENCODING", fourBits)
		depth := d.plane(depthPlane, depthFormats[d.open(register.DB_Z_INFO).get("FORMAT")], false)
		var drawn image.Rectangle // Without a depth target of its own, a pass has the largest that there can be.
		for _, v := range d.Raster.Viewports {
			drawn = drawn.Union(v.Scissor)
		}
		depth.Width, depth.Height = min(depth.Width, uint32(max(drawn.Max.X, 1))), min(depth.Height, uint32(max(drawn.Max.Y, 1)))
		d.rateTiles = new(d.hTile(depth, metadata.HTileDepth))
	}
}

// readRates gives a draw the rates that its HTILE has now.
func (q *queue) readRates(d *decodedDraw) (err error) {
	if d.rateTiles == nil {
		return nil
	}
	q.forMetadata = metadataMachine{q: q}
	if err = metadata.ReadRates(&q.forMetadata, q.gpu, d.rateTiles, &d.Rates); err != nil && !q.forMetadata.stopped {
		err = q.accessError("reading shading rates", err)
	}
	return metadata.Placed(err, q.place)
}
