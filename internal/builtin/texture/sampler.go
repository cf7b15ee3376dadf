//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Sampler is a sampler descriptor.
type Sampler [4]uint32

// Values of Z_FILTER and MIP_FILTER.
const (
	filterNone = iota
	filterPoint
	filterLinear
)

// Values of FILTER_MODE.
const (
	reduceBlend = iota
	reduceMin
	reduceMax
)

// Values of BORDER_COLOR_TYPE.
const (
	borderTransparent = iota
	borderBlack
	borderWhite
	borderFromTable
)

// An addressMode is one of four rules, and in its low bit whether it mirrors.
type addressMode uint32

const (
	repeat       addressMode = 0
	mirrored     addressMode = 1
	clampToEdge  addressMode = 2
	clampHalfway addressMode = 4 // a linear filter takes in up to half of the border
	border       addressMode = 6
)

func (a addressMode) rule() addressMode { return a &^ mirrored }

func (p Sampler) reduction() uint32  { return descriptor.SamplerFilterMode.Of(p) }
func (p Sampler) zFilter() uint32    { return descriptor.SamplerZFilter.Of(p) }
func (p Sampler) mipFilter() uint32  { return descriptor.SamplerMipFilter.Of(p) }
func (p Sampler) borderType() uint32 { return descriptor.SamplerBorderType.Of(p) }

func (p Sampler) anyLinear() bool {
	return descriptor.SamplerMagLinear.IsSet(p) || descriptor.SamplerMinLinear.IsSet(p)
}

// anisotropy is the binary logarithm of the most probes that a sample takes.
func (p Sampler) anisotropy(op Op, s Shape) uint32 {
	asked := descriptor.SamplerMagAniso.IsSet(p) || descriptor.SamplerMinAniso.IsSet(p)
	if !asked || !op.has(OpGradients) || op.has(OpGather) || !s.hasLevels() && descriptor.SamplerAnisoOverride.IsSet(p) {
		return 0
	}
	return min(descriptor.SamplerMaxAniso.Of(p), 4)
}

// linear reports whether the filter at a level of detail is the linear one.
func (p Sampler) linear(detail uint32) bool {
	magnifying, minifying := descriptor.SamplerMagLinear.IsSet(p), descriptor.SamplerMinLinear.IsSet(p)
	if magnifying == minifying || detail == 0 {
		return magnifying
	}
	return minifying
}

func (p Sampler) normalized(op Op) bool {
	return !op.has(OpUnnormalized) && !descriptor.SamplerUnnormalized.IsSet(p)
}

func (p Sampler) seamless(op Op) bool {
	return op.dim() == DimCube && !descriptor.SamplerNoCubeWrap.IsSet(p)
}

// mode is the address mode of an axis. Coordinates that count texels do not repeat.
func (p Sampler) mode(op Op, axis uint32) addressMode {
	mode := addressMode(descriptor.SamplerClamps.Of(p) >> (3 * axis) & 7)
	switch {
	case p.seamless(op):
		return clampToEdge
	case mode.rule() == repeat && !p.normalized(op):
		return mode | clampToEdge
	}
	return mode
}

// axes is how many coordinates are filtered along.
func (op Op) axes(s Shape) uint32 {
	switch {
	case op.dim() == Dim3D:
		return 3
	case s.kind().hasRows():
		return 2
	}
	return 1
}

func (p Sampler) reachesBorder(op Op, s Shape) bool {
	return !p.seamless(op) && descriptor.SamplerClamps.Of(p)&0o444&(1<<(3*op.axes(s))-1) != 0
}

// BorderEntry returns the offset of a sampler's colour in the border colour
// table, and whether a sample can need it.
//
//wavelift:builtin
func BorderEntry(op Op, s Shape, p Sampler) (uint32, bool) {
	return descriptor.SamplerBorderIndex.Of(p) * 16, s.format() != 0 && p.borderType() == borderFromTable && p.reachesBorder(op, s)
}

// borderTexel is the border colour, in memory order.
func (p Sampler) borderTexel(s Shape, custom [4]uint32) [4]uint32 {
	var texel [4]uint32
	for component := uint32(0); component < 4; component++ {
		value := uint32(0)
		if p.borderType() == borderFromTable {
			value = s.encoding().clamp(custom[component])
		} else if p.borderType() == borderWhite || p.borderType() == borderBlack && component == 3 {
			value = s.encoding().one()
		}
		for channel := uint32(0); channel < 4; channel++ {
			if channel == s.borderChannel(component) {
				texel[channel] = value
			}
		}
	}
	return texel
}

// encoding is the image's, with sRGB turned on or off as the sampler asks.
func (p Sampler) encoding(s Shape) encoding {
	e := s.encoding()
	switch {
	case descriptor.SamplerSkipDegamma.IsSet(p):
		if e.number() == srgb {
			return e&^numberMask | unorm
		}
	case descriptor.SamplerForceDegamma.IsSet(p) && e.number() == unorm && e.width(0) == 8 && e.width(1) <= 8:
		return e&^numberMask | srgb
	}
	return e
}
