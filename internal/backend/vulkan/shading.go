package vulkan

import "github.com/wavelift/wavelift/internal/work"

// checkShading refuses a draw whose pixel program would show how the host runs it.
func (r *drawRun) checkShading() error {
	if r.pixel.program == nil {
		return nil
	}
	t, m := &r.Tests, &r.Multisample
	// Both triangles of a quad shade the pixels on its diagonal, each with some of the samples.
	if r.plan.HostVertsPerPrim != 3 && m.Shadings < m.Samples && (r.Pixel.State.Loaded&work.HasCoverage != 0 || r.pixel.fragment().ReadsCentroid() || r.pixel.stores()) {
		return r.unsupported(r.Origin, "multisampled points, lines or rectangles, whose pixel program reads its coverage or a centroid, or stores,")
	}
	if t.Early && r.pixel.fragment().ClampsDepth && r.pixel.stores() {
		return r.unsupported(r.Origin, "early tests, and a pixel program that stores and reads depths which are then clamped,")
	}
	// Vulkan lets a host count samples before or after the shader's mask.
	if r.Counted && t.Early && (t.TakesSampleMask || m.AlphaToCoverage || t.Kills && r.device.Quirks.CountsAfterDiscards) {
		return r.unsupported(r.Origin, "an occlusion query of early tests, and a pixel program that drops samples,")
	}
	if r.Counted && t.Kills && r.device.Quirks.CountsBlendedDiscards && r.plan.OnlyBlends() {
		return r.unsupported(r.Origin, "an occlusion query of a pixel program that discards, where all that is written is blended,")
	}
	return nil
}
