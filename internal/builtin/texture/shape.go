//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Config is what the texture unit needs to know of the GPU.
type Config uint32

// The bits of a Config.
const (
	configRBPlus          Config = 1
	configPitchInDepth    Config = 2
	configRepeatsChannels Config = 4
)

// Shape is the part of an image descriptor that decides the code of an access.
// It has no address or size. A null descriptor's has no format.
type Shape struct {
	// Texel has DST_SEL in bits 11:0, FORMAT in 20:12, BC_SWIZZLE in 23:21, and texelRepeats.
	Texel uint32
	// Form has SW_MODE in bits 4:0, TYPE in 7:5 and log2 of the samples in 9:8,
	// then the flags below, and a Problem from bit 16.
	Form uint32
}

// texelRepeats: a select of a channel that the format lacks reads one that it has.
const texelRepeats = 1 << 24

// Flags of Shape.Form.
const (
	formRBPlus        = 1 << 10
	formLevels        = 1 << 11 // the view has more than one level
	formCornerSamples = 1 << 12
	formChain         = 1 << 13 // the image has more than one level
	formMinLOD        = 1 << 14 // MIN_LOD is above the base level
	formPartialCube   = 1 << 15 // a cube's layers are no multiple of six
)

// ShapeOf takes the shape out of an image descriptor.
//
//wavelift:builtin
func ShapeOf(config Config, d [8]uint32) Shape {
	if !descriptor.ImageValid.IsSet(d) {
		return Shape{}
	}
	s := shapeFields(config, d)
	if s.format() != 0 {
		s.Form |= uint32(s.findProblem(d)) << 16
	}
	return s
}

func shapeFields(config Config, d [8]uint32) Shape {
	s := Shape{
		Texel: descriptor.ImageSelects.Of(d) | descriptor.ImageFormat.Of(d)<<12 | descriptor.ImageBorderSwizzle.Of(d)<<21,
		Form:  descriptor.ImageSwizzleMode.Of(d) | descriptor.ImageDim.Of(d)<<5,
	}
	if config&configRBPlus != 0 {
		s.Form |= formRBPlus
	}
	if config&configRepeatsChannels != 0 {
		s.Texel |= texelRepeats
	}
	if descriptor.ImageCornerSamples.IsSet(d) {
		s.Form |= formCornerSamples
	}
	if s.kind() == DimCube && layerCount(DimCube, descriptor.ImageBaseArray.Of(d), descriptor.ImageLastLayer.Of(d))%6 != 0 {
		s.Form |= formPartialCube
	}
	if s.kind().multisampled() {
		s.Form |= descriptor.ImageLastLevel.Of(d) & 3 << 8
		return s
	}
	if descriptor.ImageMaxMip.Of(d) != 0 {
		s.Form |= formChain
	}
	if min(descriptor.ImageLastLevel.Of(d), descriptor.ImageMaxMip.Of(d)) > descriptor.ImageBaseLevel.Of(d) {
		s.Form |= formLevels
	}
	if descriptor.ImageMinLOD.Of(d) > descriptor.ImageBaseLevel.Of(d)*unit {
		s.Form |= formMinLOD
	}
	return s
}

func (s Shape) findProblem(d [8]uint32) Problem {
	e, linear := s.encoding(), s.swizzleMode() == 0
	lastLevel, maxMip, arrayPitch := descriptor.ImageLastLevel.Of(d), descriptor.ImageMaxMip.Of(d), descriptor.ImageArrayPitch.Of(d)
	switch {
	case s.sampleOrder() != 0:
		return NoProblem
	case e == 0:
		return UnknownFormat
	case s.kind().multisampled() && (lastLevel > 3 || linear && lastLevel != 0):
		return UnknownTiling
	case !linear && !s.tiling().tiled:
		return UnknownTiling
	case e.bytes() == 12 && maxMip != 0:
		return UnknownTiling
	case !s.kind().multisampled() && descriptor.ImageBaseLevel.Of(d) > min(lastLevel, maxMip):
		return LevelRange
	case arrayPitch != 0 && (s.kind() != Dim3D || arrayPitch != 1):
		return Quilt
	}
	return NoProblem
}

func (s Shape) selects() uint32 { return s.Texel & 0xfff }
func (s Shape) format() uint32  { return s.Texel >> 12 & 511 }

// readSelects are the selects of a load or a sample.
func (s Shape) readSelects() uint32 {
	const lowBits = 0o1111
	e, selects := s.encoding(), s.selects()
	if s.Texel&texelRepeats == 0 || e.packing() != plain || e.width(2) != 0 {
		return selects
	}
	channels := selects >> 2 & lowBits // a bit in each select that is no constant
	if e.width(1) != 0 {
		return selects &^ (2 * channels)
	}
	return selects &^ (3 * channels)
}

// ElementBytes is the size of an element.
func (s Shape) ElementBytes() uint32 { return s.encoding().bytes() }

func (s Shape) encoding() encoding  { return encodingOf(s.format()) }
func (s Shape) swizzleMode() uint32 { return s.Form & 31 }
func (s Shape) kind() Dim           { return Dim(s.Form >> 5 & 7) }
func (s Shape) sampleBits() uint32  { return s.Form >> 8 & 3 }
func (s Shape) hasLevels() bool     { return s.Form&formLevels != 0 }
func (s Shape) problem() Problem    { return Problem(s.Form >> 16) }

// sampleOrder is what every texel of an FMASK holds, or 0 for other formats.
// Each sample is always stored in its own place.
func (s Shape) sampleOrder() uint32 {
	const twoSamples, fourSamples, eightSamples = 159, 161, 166
	switch s.format() {
	case twoSamples:
		return 0x10
	case fourSamples:
		return 0x3210
	case eightSamples:
		return 0x76543210
	}
	return 0
}

// borderChannel is the channel that a component of the border colour replaces.
func (s Shape) borderChannel(component uint32) uint32 {
	return uint32(borderSwizzles[s.Texel>>21&7]) >> (2 * component) & 3
}

// borderSwizzles says, for each BC_SWIZZLE, which channels of a texel a border
// colour's red, green, blue and alpha stand for.
var borderSwizzles = [8]uint8{
	0 | 1<<2 | 2<<4 | 3<<6, // RGBA
	0 | 2<<2 | 3<<4 | 1<<6, // RAGB
	3 | 2<<2 | 1<<4 | 0<<6, // ABGR
	1 | 2<<2 | 3<<4 | 0<<6, // ARGB
	2 | 1<<2 | 0<<4 | 3<<6, // BGRA
	1 | 0<<2 | 3<<4 | 2<<6, // GRAB
	0 | 1<<2 | 2<<4 | 3<<6,
	0 | 1<<2 | 2<<4 | 3<<6,
}
