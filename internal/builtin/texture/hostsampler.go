package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// This file says which loads and samples a host's texture unit can express, in
// the terms that graphics APIs share. All others take the built-ins.

// Dim returns the coordinates that the instruction has.
func (op Op) Dim() Dim { return op.dim() }

// Channel returns the component that a gather reads.
func (op Op) Channel() uint32 { return op.channel() }

// HasRows reports whether there is a second coordinate.
func (d Dim) HasRows() bool { return d.hasRows() }

// HasLayers reports whether the third coordinate is a layer.
func (d Dim) HasLayers() bool { return d.hasLayers() }

// Multisampled reports whether there is a sample index.
func (d Dim) Multisampled() bool { return d.multisampled() }

// Wrap is an address mode of a host's.
type Wrap uint8

// The address modes, numbered as Vulkan's are.
const (
	Repeat Wrap = iota
	MirroredRepeat
	ClampToEdge
	ClampToBorder
	MirrorClampToEdge
)

var hostWraps = map[addressMode]Wrap{
	repeat: Repeat, mirrored: MirroredRepeat, clampToEdge: ClampToEdge, clampToEdge | mirrored: MirrorClampToEdge, border: ClampToBorder,
}

// HostSampler is a sampler of a host's. It is comparable, and what does not
// matter to an instruction is zero.
type HostSampler struct {
	MagLinear, MinLinear, MipLinear bool
	Wraps                           [3]Wrap
	Border                          uint8 // transparent black, opaque black or opaque white
	Anisotropy                      uint8 // the most probes, or 0
	Compares                        bool
	Compare                         uint8 // numbered as Vulkan's operations are
	Bias, MinLOD, MaxLOD            float32
}

// Filters reports whether a result may blend texels.
func (h *HostSampler) Filters() bool {
	return h.MagLinear || h.MinLinear || h.MipLinear || h.Anisotropy != 0
}

// OnHost returns the sampler with which a host carries out an instruction on a
// view of floats, if it can. A load has the zero sampler.
func OnHost(op Op, config Config, d [8]uint32, p Sampler) (h HostSampler, ok bool) {
	s := ShapeOf(config, d)
	e, dim, kind := s.encoding(), op.dim(), s.kind()
	switch {
	case e == 0, e.isInteger(), s.readSelects() != s.selects(), Check(op, s, p) != NoProblem, s.Form&formMinLOD != 0, kind.multisampled() != dim.multisampled(),
		dim.hasRows() != kind.hasRows(), (dim == Dim3D) != (kind == Dim3D), kind == Dim3D && descriptor.ImageSlicesAsLayers.IsSet(d):
		return h, false
	case !op.has(OpSample): // outside the view a host gives a missing alpha as 1
		return h, !s.readsMissingChannel()
	case !p.normalized(op), p.encoding(s) != e, p.reduction() != reduceBlend, dim == DimCube && !p.seamless(op),
		op.has(OpCompare) && s.selects()&7 != selectX,
		op.has(OpBaseLevel) && p.mipFilter() != filterNone && descriptor.SamplerMinLOD.Of(p) != 0:
		return h, false
	}
	h = HostSampler{MagLinear: p.linear(0), MinLinear: p.linear(1), Wraps: [3]Wrap{ClampToEdge, ClampToEdge, ClampToEdge}}
	if z := p.zFilter(); dim == Dim3D && z != filterNone && (h.MagLinear != (z == filterLinear) || h.MinLinear != h.MagLinear) {
		return h, false
	}
	for axis := range op.axes(s) {
		if h.Wraps[axis], ok = hostWraps[p.mode(op, axis)]; !ok {
			return h, false
		}
	}
	if p.reachesBorder(op, s) {
		if !p.hasHostBorder(s) {
			return h, false
		}
		h.Border = uint8(p.borderType())
	}
	if op.has(OpCompare) {
		h.Compares, h.Compare = true, uint8(descriptor.SamplerCompare.Of(p))
	}
	if !op.has(OpGather) {
		p.describeLevels(op, s, &h)
	}
	return h, true
}

func (s Shape) readsMissingChannel() bool {
	for _, source := range (Format{s.encoding(), s.selects()}).Sources() {
		if source < SourceZero && s.encoding().width(uint32(source)) == 0 {
			return true
		}
	}
	return false
}

// hasHostBorder reports whether every host agrees with the guest on the border
// colour. They differ on opaque black behind a swizzle.
func (p Sampler) hasHostBorder(s Shape) bool {
	switch p.borderType() {
	case borderFromTable:
		return false
	case borderBlack:
		for i, source := range (Format{s.encoding(), s.selects()}).Sources() {
			if source < SourceZero && (source != Source(i) || s.borderChannel(uint32(i)) != uint32(i)) {
				return false
			}
		}
	}
	return !s.readsMissingChannel()
}

func (p Sampler) describeLevels(op Op, s Shape, h *HostSampler) {
	if probeBits := p.anisotropy(op, s); probeBits != 0 {
		h.Anisotropy = 1 << probeBits
	}
	h.Bias, h.MaxLOD = float32(signExtend(descriptor.SamplerBias.Of(p), 14))/unit, float32(descriptor.SamplerMaxLOD.Of(p))/unit
	h.MipLinear = p.mipFilter() == filterLinear && s.hasLevels()
	if p.mipFilter() == filterNone {
		h.MaxLOD = min(h.MaxLOD, 0.25) // the base level, and still a choice of filter
	}
	h.MinLOD = min(float32(descriptor.SamplerMinLOD.Of(p))/unit, h.MaxLOD)
}
