//wavelift:portable

package texture

// Sampler is a sampler descriptor.
type Sampler [4]uint32

// Bits of word 0.
const (
	samplerUnnormalized   = 1 << 15
	samplerMotionTruncate = 1 << 19
	samplerForceDegamma   = 1 << 20
	samplerTruncate       = 1 << 27
	samplerNoCubeWrap     = 1 << 28
	samplerSkipDegamma    = 1 << 31
)

// Bits of word 2.
const (
	samplerSecondBias      = 63 << 14
	samplerMagLinear       = 1 << 20
	samplerMinLinear       = 1 << 22
	samplerAnisoFilters    = 1<<21 | 1<<23
	samplerPreclamp        = 1 << 28
	samplerAnisoOverride   = 1 << 29 // no anisotropy in a view of one level
	samplerAdjustGradients = 1 << 31
)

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

func (p Sampler) reduction() uint32  { return p[0] >> 29 & 3 }
func (p Sampler) zFilter() uint32    { return p[2] >> 24 & 3 }
func (p Sampler) mipFilter() uint32  { return p[2] >> 26 & 3 }
func (p Sampler) borderType() uint32 { return p[3] >> 30 }
func (p Sampler) anyLinear() bool    { return p[2]&(samplerMagLinear|samplerMinLinear) != 0 }

// anisotropy is the binary logarithm of the most probes that a sample takes.
func (p Sampler) anisotropy(op Op, s Shape) uint32 {
	if p[2]&samplerAnisoFilters == 0 || !op.has(OpGradients) || op.has(OpGather) || !s.hasLevels() && p[2]&samplerAnisoOverride != 0 {
		return 0
	}
	return min(p[0]>>9&7, 4)
}

// linear reports whether the filter at a level of detail is the linear one.
func (p Sampler) linear(detail uint32) bool {
	magnifying, minifying := p[2]&samplerMagLinear != 0, p[2]&samplerMinLinear != 0
	if magnifying == minifying || detail == 0 {
		return magnifying
	}
	return minifying
}

func (p Sampler) normalized(op Op) bool {
	return !op.has(OpUnnormalized) && p[0]&samplerUnnormalized == 0
}

func (p Sampler) seamless(op Op) bool { return op.dim() == DimCube && p[0]&samplerNoCubeWrap == 0 }

// mode is the address mode of an axis. Coordinates that count texels do not repeat.
func (p Sampler) mode(op Op, axis uint32) addressMode {
	mode := addressMode(p[0] >> (3 * axis) & 7)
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
	return !p.seamless(op) && p[0]&0o444&(1<<(3*op.axes(s))-1) != 0
}

// BorderEntry returns the offset of a sampler's colour in the border colour
// table, and whether a sample can need it.
//
//wavelift:routine
func BorderEntry(op Op, s Shape, p Sampler) (uint32, bool) {
	return p[3] & 0xfff * 16, s.format() != 0 && p.borderType() == borderFromTable && p.reachesBorder(op, s)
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
	case p[0]&samplerSkipDegamma != 0:
		if e.number() == srgb {
			return e&^numberMask | unorm
		}
	case p[0]&samplerForceDegamma != 0 && e.number() == unorm && e.width(0) == 8 && e.width(1) <= 8:
		return e&^numberMask | srgb
	}
	return e
}
