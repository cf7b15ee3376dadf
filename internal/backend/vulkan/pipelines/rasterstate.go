package pipelines

import (
	"image"
	"math"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// planRaster shares the rasteriser's work out between the vertex shader and the host.
func (p *planner) planRaster() {
	r, f := &p.Raster, &p.Frame
	p.vertex.Style = setup.Style(r.Shape)
	for _, flag := range []struct {
		setup.Style
		set bool
	}{
		{setup.ProvokingLast, r.ProvokingLast}, {setup.DividedXY, r.DividedXY}, {setup.DividedZ, r.DividedZ}, {setup.ReciprocalW, r.ReciprocalW},
		{setup.NearAtZero, r.NearAtZero}, {setup.UsesLayer, r.UsesLayer}, {setup.UsesViewport, r.UsesViewport}, {setup.FromPayload, r.FromPayload},
		{setup.UsesPlanes, r.ClipPlanes|r.CullPlanes != 0}, {setup.BoundingBoxes, r.BoundingBoxes && r.Shape == work.Rectangles},
		{setup.SquareLines, r.SquareLines && p.draws(work.Lines)}, {setup.SlopedWidth, r.SlopedWidth && !r.SquareLines},
		{setup.DiamondLines, r.DiamondLines && !r.SquareLines && p.Multisample.Samples == 1}, {setup.UsesPointSize, r.UsesPointSize && p.draws(work.Points)},
	} {
		if flag.set {
			p.vertex.Style |= flag.Style
		}
	}
	f.Subpixels, f.DiscardBand = float32(uint32(1)<<r.SubpixelBits), r.DiscardBand
	f.PointSize, f.MinPointSize, f.MaxPointSize, f.LineWidth = r.PointSize, r.MinPointSize, r.MaxPointSize, r.LineWidth
	if r.SubpixelBits > p.device.Properties.Limits.SubPixelPrecisionBits {
		p.refuse("positions that may need %d bits of fraction (QUANT_MODE)", r.SubpixelBits)
	}
	if r.WindowRule != math.MaxUint16 {
		p.refuse("clip rectangles (PA_SC_CLIPRECT_RULE)")
	}
	if r.PerspectiveCuts { // only the CPU sees whether it shows
		p.refuse("linear attributes and DX_LINEAR_ATTR_CLIP_ENA=0 in PA_CL_CLIP_CNTL")
	}
	if r.Shape == work.Triangles && p.draws(work.Points) && slices.ContainsFunc(p.Attributes[:], work.Attribute.HasSprite) {
		p.refuse("sprite coordinates on the corners of unfilled triangles (PT_SPRITE_TEX)")
	}
	if p.extrapolates() && p.Reads&hasW != 0 { // it may be negative there, which no host can draw
		p.refuse("lines under the diamond test, and a pixel program that reads its w")
	}
	p.planFaces()
	p.planEdges()
	p.planBias()
	p.planViewports()
	p.planClipping()
	if p.device.Quirks.DrawsDegenerates && p.draws(work.Triangles) {
		const builtInVectors = 3 // the position and the distances
		p.vertex.DropsDegenerates, p.vertex.FilterLocations = true, int(p.device.Properties.Limits.MaxGeometryInputComponents/4)-builtInVectors
	}
	planes := r.Planes
	if p.needsSidePlanes() {
		planes = p.planSidePlanes()
	}
	p.HostVertsPerPrim = p.vertex.Style.HostVertsPerPrim()
	if p.vertex.Style&(setup.UsesViewport|setup.UsesPlanes|setup.Guarded) != 0 {
		p.Table = slices.Concat(stage.Words(&planes), stage.Words(&r.GuardBand))
		for i := range p.mappings {
			p.Table = append(p.Table, stage.Words(&p.mappings[i])...)
		}
	}
}

func (p *planner) draws(s work.Shape) bool {
	r := &p.Raster
	if r.Shape != work.Triangles {
		return r.Shape == s
	}
	return !r.Front.Culled && r.Front.Fill == s || !r.Back.Culled && r.Back.Fill == s
}

// clips reports whether the draw's shape is clipped and culled.
func (p *planner) clips() bool { return p.Raster.Shape != work.Rectangles }

// extrapolates reports whether the diamond test may draw a pixel before a line's start.
func (p *planner) extrapolates() bool {
	return p.vertex.Style&setup.DiamondLines != 0 && p.draws(work.Lines)
}

func (p *planner) planFaces() {
	r := &p.Raster
	if r.Shape != work.Triangles {
		return
	}
	if r.FrontClockwise {
		p.fixed.front = vk.FrontFaceClockwise
		p.vertex.Style |= setup.FrontClockwise
	}
	if r.Front.Culled {
		p.fixed.cull |= vk.CullModeFrontBit
	} else {
		p.vertex.Style |= [...]setup.Style{work.Points: setup.FrontPoints, work.Lines: setup.FrontEdges, work.Triangles: 0}[r.Front.Fill]
	}
	if r.Back.Culled {
		p.fixed.cull |= vk.CullModeBackBit
	} else {
		p.vertex.Style |= [...]setup.Style{work.Points: setup.BackPoints, work.Lines: setup.BackEdges, work.Triangles: 0}[r.Back.Fill]
	}
}

func (p *planner) planBias() {
	r, f := &p.Raster, &p.Frame
	if r.Front.Bias == (work.Bias{}) && r.Back.Bias == (work.Bias{}) || r.Shape < work.Triangles && !r.BiasedLines {
		return
	}
	p.biased = true
	if p.biasOnHost() {
		return
	}
	p.vertex.Style |= setup.Biased
	if r.FloatBias {
		p.vertex.Style |= setup.FloatBias
	}
	for i, bias := range []work.Bias{r.Front.Bias, r.Back.Bias} {
		f.Slope[i], f.Units[i] = bias.Slope, float32(math.Ldexp(float64(bias.Units), -int(r.BiasBits)))
	}
	f.BiasClamp = r.BiasClamp
}

// biasOnHost leaves the bias to the host if Vulkan defines it as the guest does:
// for filled triangles with one bias. Units of fixed point are the host's to choose, so
// those go into the viewport, where no clamp can reach them.
func (p *planner) biasOnHost() bool {
	const floatBits = 23
	r, depth, bias := &p.Raster, &p.Tests.Depth, p.Raster.Front.Bias
	if r.Front.Culled {
		bias = r.Back.Bias
	}
	floats := depth.Exists() && texture.FormatOf(depth.Image).Number() == texture.Float
	if p.vertex.Style.HostVertsPerPrim() != 3 || !depth.Exists() || !r.Back.Culled && bias != r.Back.Bias ||
		bias.Units != 0 && (r.FloatBias && !floats || !r.FloatBias && r.BiasClamp != 0) || r.BiasClamp != 0 && !p.device.Caps.DepthBiasClamp {
		return false
	}
	if !r.FloatBias {
		p.depthOffset, bias.Units = float32(math.Ldexp(float64(bias.Units), -int(r.BiasBits))), 0
	}
	p.fixed.bias = depthBias{float32(math.Ldexp(float64(bias.Units), floatBits-int(r.BiasBits))), bias.Slope, r.BiasClamp}
	return true
}

func (p *planner) viewports() []work.Viewport {
	if p.Raster.UsesViewport {
		return p.Raster.Viewports[:]
	}
	return p.Raster.Viewports[:1]
}

// band returns the pixels whose centres are within some times a viewport's size, and a margin.
func band(v *work.Viewport, times [2]float32, margin float64) image.Rectangle {
	edge := func(axis int, side float64) int {
		const far = 1 << 20
		at := float64(v.Offset[axis]) + side*(math.Abs(float64(v.Scale[axis]))*float64(times[axis])+margin)
		if math.IsNaN(at) {
			return int(side * far)
		}
		return int(math.Ceil(min(max(at, -far), far) - 0.5))
	}
	return image.Rectangle{Min: image.Pt(edge(0, -1), edge(1, -1)), Max: image.Pt(edge(0, 1), edge(1, 1))}
}

// reach is how many pixels a line or a point may cover beyond its vertices.
func (p *planner) reach() int {
	r := &p.Raster
	size := r.LineWidth
	if p.draws(work.Points) {
		size = max(size, r.PointSize[0], r.PointSize[1])
		if r.UsesPointSize {
			size = max(size, r.MinPointSize, r.MaxPointSize)
		}
	}
	return int(size) + 2
}

// scissor includes the guard band, where that cuts a shape off.
func (p *planner) scissor(v *work.Viewport) image.Rectangle {
	r, scissor := &p.Raster, v.Scissor
	if !r.ClipSides || !p.clips() {
		return scissor
	}
	spread := 0.0 // of a pixel's samples
	if p.Multisample.Samples > 1 {
		spread = 7.0 / 16
	}
	switch guard := band(v, r.GuardBand, 0); {
	case r.Shape == work.Points:
		p.Frame.DiscardBand = [2]float32{min(r.DiscardBand[0], r.GuardBand[0]), min(r.DiscardBand[1], r.GuardBand[1])}
	case p.vertex.Style.HostVertsPerPrim() == 3:
		if scissor.Intersect(band(v, r.GuardBand, -spread)) != scissor.Intersect(band(v, r.GuardBand, spread)) {
			p.refuse("a guard band that runs through multisampled pixels")
		}
		scissor = scissor.Intersect(guard)
	case !r.ClipNear || !r.ClipFar || !scissor.Empty() && !scissor.Inset(-p.reach()).In(guard): // the band also cuts off what is behind the eye
		p.vertex.Style |= setup.Guarded
		if p.draws(work.Triangles) && !scissor.In(guard) {
			p.refuse("a filled and an unfilled face, and a guard band inside the scissor,")
		}
	}
	if p.vertex.Style.HostVertsPerPrim() != 3 || !scissor.In(band(v, r.DiscardBand, -spread)) {
		p.vertex.Style |= setup.Banded
	}
	return scissor
}

func (p *planner) planViewports() {
	ranges := p.planDepthRanges()
	for i := range p.viewports() {
		v := &p.Raster.Viewports[i]
		scissor, low, high := p.scissor(v), ranges[i][0], ranges[i][1]
		if p.device.Quirks.LeaksPastScissor && p.Multisample.Samples > 1 && !scissor.Empty() && !p.bounds.In(scissor) {
			p.refuse("several samples a pixel, and a scissor inside the targets,")
		}
		mapping := setup.Viewport{Scale: v.Scale, Offset: v.Offset}
		if span := high - low; span > 0 {
			mapping.DepthScale, mapping.DepthOffset, mapping.PerDepth = v.Scale[2]/span, (v.Offset[2]-low+p.depthOffset)/span, 1/span
		}
		p.Area, p.mappings = p.Area.Union(scissor), append(p.mappings, mapping)
		p.Dynamic.scissors = append(p.Dynamic.scissors, RectOf(scissor))
		p.Dynamic.viewports = append(p.Dynamic.viewports, vk.Viewport{MinDepth: low, MaxDepth: high})
	}
	p.Frame.Edge = float32(p.viewportEdge())
	for i := range p.Dynamic.viewports {
		v := &p.Dynamic.viewports[i]
		v.Width, v.X = 2*p.Frame.Half(), p.Frame.Center()-p.Frame.Half()
		v.Height, v.Y = v.Width, v.X
	}
	p.Frame.Viewport, p.fixed.viewports = p.mappings[0], uint32(len(p.mappings))
}

// viewportEdge chooses setup.Frame.Edge. Positions are most precise around the
// viewport's centre, so that is the window's origin if the rest is within reach.
func (p *planner) viewportEdge() int {
	far, safe := max(p.Area.Max.X, p.Area.Max.Y), p.device.Quirks.SafeReach
	switch {
	case far > setup.HalfViewport:
		return 2 * setup.HalfViewport
	case safe == 0:
		return setup.HalfViewport
	}
	side := 2 * safe
	for side-safe < 2*far && side < 2*setup.HalfViewport { // a triangle that fills the area is not cut
		side *= 2
	}
	return side - safe
}

// planClipping leaves the near and far planes to the host where they are its own.
func (p *planner) planClipping() {
	r := &p.Raster
	if !p.clips() {
		return
	}
	p.vertex.ClipDistances = uint16(r.ClipDistances) | uint16(r.ClipPlanes)<<setup.PlaneDistance
	p.vertex.CullDistances = (uint16(r.CullDistances) | uint16(r.CullPlanes)<<setup.PlaneDistance) &^ p.vertex.ClipDistances
	p.fixed.clipDepth = p.device.Caps.DepthClip && r.ClipNear && r.ClipFar && r.NearAtZero && p.vertex.Style&setup.Biased == 0 && !p.draws(work.Lines)
	for _, m := range p.mappings {
		p.fixed.clipDepth = p.fixed.clipDepth && m.DepthScale == 1 && m.DepthOffset == 0
	}
	if r.ClipNear && !p.fixed.clipDepth {
		p.vertex.ClipDistances |= 1 << setup.NearDistance
	}
	if r.ClipFar && !p.fixed.clipDepth {
		p.vertex.ClipDistances |= 1 << setup.FarDistance
	}
	if planes := bits.OnesCount16(p.vertex.ClipDistances); planes > int(p.device.Properties.Limits.MaxClipDistances) {
		p.refuse("%d clip planes", planes)
	}
}

// needsSidePlanes reports whether the host would lose the depths of a triangle that reaches
// behind the eye. With no near plane it is cut far outside the scissor, where its depths are vast.
func (p *planner) needsSidePlanes() bool {
	r := &p.Raster
	return p.device.Quirks.CoarseDepthPlanes && r.Shape == work.Triangles && p.vertex.Style.HostVertsPerPrim() == 3 && !r.ClipNear
}

// planSidePlanes has the user clip planes cut such a triangle just outside the scissor.
func (p *planner) planSidePlanes() (planes [work.MaxPlanes][4]float32) {
	r := &p.Raster
	if r.ClipPlanes|r.CullPlanes != 0 || r.UsesViewport || bits.OnesCount16(p.vertex.ClipDistances)+4 > int(p.device.Properties.Limits.MaxClipDistances) {
		if p.Tests.Depth.Exists() || p.readsDepth() {
			p.refuse("depths with no near plane, beside other clip planes or a viewport index")
		}
		return r.Planes
	}
	v, box := &r.Viewports[0], p.Area.Inset(-8)
	for axis, edges := range [2][2]int{{box.Min.X, box.Max.X}, {box.Min.Y, box.Max.Y}} {
		planes[2*axis][axis], planes[2*axis][3] = v.Scale[axis], v.Offset[axis]-float32(edges[0])
		planes[2*axis+1][axis], planes[2*axis+1][3] = -v.Scale[axis], float32(edges[1])-v.Offset[axis]
	}
	p.vertex.Style |= setup.UsesPlanes | setup.CutsBehindEye
	p.vertex.ClipDistances |= 0xf << setup.PlaneDistance
	return planes
}

// standardSamples are Vulkan's, by their number.
var standardSamples = map[uint32][work.MaxSamples][2]int8{
	1: {},
	2: {{4, 4}, {-4, -4}},
	4: {{-2, -6}, {6, -2}, {-6, 2}, {2, 6}},
	8: {{1, -3}, {-1, 3}, {5, 1}, {-3, -5}, {-5, 5}, {-7, -1}, {3, 7}, {7, -7}},
}

func (p *planner) planSamples() {
	m := &p.Multisample
	p.fixed.samples, p.fixed.sampleMask, p.fixed.perSample = m.Samples, uint32(m.Masks[0]), m.Shadings > 1 && p.Shaded
	standard := standardSamples[m.Samples]
	switch {
	case p.device.Properties.Limits.FramebufferNoAttachmentsSampleCounts&vk.SampleCountFlags(m.Samples) == 0:
		p.refuse("%d samples a pixel", m.Samples)
	case m.Overrasterised.Samples != 0:
		p.refuse("over-rasterisation (smooth lines and polygons)")
	case m.Offsets != [4][work.MaxSamples][2]int8{standard, standard, standard, standard} || m.Samples > 1 && p.device.Properties.Limits.StandardSampleLocations != vk.True:
		p.refuse("samples that are not in the standard places")
	case m.Masks != [4]uint8{m.Masks[0], m.Masks[0], m.Masks[0], m.Masks[0]}:
		p.refuse("sample masks that differ between the pixels of a quad")
	case p.fixed.perSample && m.Shadings != m.Samples:
		p.refuse("%d shadings for %d samples", m.Shadings, m.Samples)
	}
}
