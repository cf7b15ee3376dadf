package device

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// Quirks are where a driver departs from Vulkan, or from what other drivers do.
type Quirks struct {
	stage.Quirks // those that fragment shaders make up for

	// WritesOutOfBounds: samples that fail the depth bounds still write stencils,
	// and depths unless the test is late, with no stencils and no depth from the shader.
	WritesOutOfBounds bool
	// SaturatesLogic: a logic operation on 10-bit integers sets bits above them, and is then clamped.
	SaturatesLogic bool
	// SpreadsNaNs: a linear filter gives NaN if any of its texels is not finite, even one of no weight.
	SpreadsNaNs bool
	// ProbesAcrossQuads: an anisotropic filter takes its footprint from the quad, even if it is given gradients.
	ProbesAcrossQuads bool
	// LeaksPastScissor: some samples of the pixels beside the scissor are drawn.
	LeaksPastScissor bool
	// BlendsToNaNs: a factor other than zero or one may make a NaN of a float that is not finite.
	BlendsToNaNs bool
	// RoundsFMATwice: a fragment shader may round the product of a fused multiply-add.
	RoundsFMATwice bool
	// CompilesAtFirstUse: making a pipeline only prepares for that.
	CompilesAtFirstUse bool
	// HostAddresses: the device address of imported memory is the host's.
	HostAddresses bool
	// IgnoresIndexOffset: an indirect draw reads indices from the start of their buffer, wherever it is bound.
	IgnoresIndexOffset bool
	// CountsAfterDiscards: an occlusion query lacks what a shader discards, even after early tests.
	CountsAfterDiscards bool
	// CountsBlendedDiscards: an occlusion query may have what a shader discards, if a draw only blends.
	CountsBlendedDiscards bool
	// ClampsFragCoord: a fragment shader reads its depth after the clamp.
	ClampsFragCoord bool
	// BreaksWideExtremes: a 64-bit atomic minimum or maximum at one address for all invocations is compiled wrongly.
	BreaksWideExtremes bool
	// LoadsInUntakenBranches: a load from a uniform address is made even if no invocation is active.
	LoadsInUntakenBranches bool
	// CoarseDepthPlanes: a triangle's depths are set up in single precision from the vertices that
	// the clipper made. A sliver's are then off by a part of the greatest depth among those.
	CoarseDepthPlanes bool
	// DrawsDegenerates: a triangle of no area that is cut may cover a sample, which then gets arbitrary values.
	DrawsDegenerates bool
	// SafeReach, unless it is 0, is how many pixels a triangle may reach to the left of the origin, or
	// above it, and be sure to be drawn. A larger one may vanish if the rest lies in the first 64 x 64.
	SafeReach int
}

// quirks lists every driver that needs care. Making up for a quirk is right on any host.
var quirks = []struct {
	driver vk.DriverId
	before vk.Version // the release that is known not to need it, or 0
	add    func(*Quirks)
}{
	{vk.DriverIdMesaLlvmpipe, 0, func(q *Quirks) { q.WritesOutOfBounds, q.CompilesAtFirstUse, q.HostAddresses = true, true, true }},
	{vk.DriverIdMesaLlvmpipe, 0, func(q *Quirks) { q.CountsAfterDiscards, q.LoadsInUntakenBranches, q.SafeReach = true, true, 1024 }},
	{vk.DriverIdMesaLlvmpipe, 0, func(q *Quirks) { q.SpoilsLinear, q.ReciprocalAtCenter, q.SaturatesLogic = true, true, true }},
	{vk.DriverIdMesaLlvmpipe, 0, func(q *Quirks) { q.CoarseDepthPlanes, q.DrawsDegenerates, q.ProbesAcrossQuads = true, true, true }},
	{vk.DriverIdMesaLlvmpipe, vk.MakeVersion(26, 2, 0), func(q *Quirks) { q.WrongAtSample, q.LeaksPastScissor = true, true }},
	{vk.DriverIdMesaLlvmpipe, vk.MakeVersion(26, 2, 0), func(q *Quirks) { q.HelpersCannotLoad, q.DividesAtCenter, q.IgnoresIndexOffset = true, true, true }},
	{vk.DriverIdMesaRadv, vk.MakeVersion(25, 0, 0), func(q *Quirks) { q.BreaksWideExtremes = true }},
	{vk.DriverIdNvidiaProprietary, 0, func(q *Quirks) { q.ClampsFragCoord, q.CountsBlendedDiscards = true, true }},
}

func (a *Adapter) findQuirks() {
	// Vulkan allows these, so only a device that was measured, or is of the guest's kind, goes without.
	switch a.properties12.DriverID {
	case vk.DriverIdNvidiaProprietary, vk.DriverIdMesaRadv, vk.DriverIdAmdProprietary, vk.DriverIdAmdOpenSource:
	default:
		a.Quirks.SpreadsNaNs, a.Quirks.BlendsToNaNs, a.Quirks.RoundsFMATwice = true, true, true
	}
	for _, row := range quirks {
		if row.driver == a.properties12.DriverID && (row.before == 0 || vk.Version(a.Properties.DriverVersion) < row.before) {
			row.add(&a.Quirks)
		}
	}
	a.Host.BreaksWideExtremes = a.Quirks.BreaksWideExtremes
	a.Host.SkipsBranches = !a.Quirks.LoadsInUntakenBranches
}
