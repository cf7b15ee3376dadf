//wavelift:portable

package descriptor

// SamplerField is a field of a sampler descriptor, or S#.
type SamplerField Field

// The fields of a sampler descriptor.
const (
	SamplerClampX          SamplerField = 0*word + 0*from + 3*wide
	SamplerClampY          SamplerField = 0*word + 3*from + 3*wide
	SamplerClampZ          SamplerField = 0*word + 6*from + 3*wide
	SamplerClamps          SamplerField = 0*word + 0*from + 9*wide // those three together
	SamplerMaxAniso        SamplerField = 0*word + 9*from + 3*wide
	SamplerCompare         SamplerField = 0*word + 12*from + 3*wide
	SamplerUnnormalized    SamplerField = 0*word + 15*from + 1*wide
	SamplerAnisoThreshold  SamplerField = 0*word + 16*from + 3*wide
	SamplerMotionTruncate  SamplerField = 0*word + 19*from + 1*wide // MC_COORD_TRUNC
	SamplerForceDegamma    SamplerField = 0*word + 20*from + 1*wide
	SamplerAnisoBias       SamplerField = 0*word + 21*from + 6*wide
	SamplerTruncate        SamplerField = 0*word + 27*from + 1*wide
	SamplerNoCubeWrap      SamplerField = 0*word + 28*from + 1*wide
	SamplerFilterMode      SamplerField = 0*word + 29*from + 2*wide
	SamplerSkipDegamma     SamplerField = 0*word + 31*from + 1*wide
	SamplerMinLOD          SamplerField = 1*word + 0*from + 12*wide
	SamplerMaxLOD          SamplerField = 1*word + 12*from + 12*wide
	SamplerPerfMip         SamplerField = 1*word + 24*from + 4*wide
	SamplerPerfZ           SamplerField = 1*word + 28*from + 4*wide
	SamplerBias            SamplerField = 2*word + 0*from + 14*wide
	SamplerSecondBias      SamplerField = 2*word + 14*from + 6*wide
	SamplerMagFilter       SamplerField = 2*word + 20*from + 2*wide
	SamplerMagLinear       SamplerField = 2*word + 20*from + 1*wide // the low bit of a filter
	SamplerMagAniso        SamplerField = 2*word + 21*from + 1*wide // and its high bit
	SamplerMinFilter       SamplerField = 2*word + 22*from + 2*wide
	SamplerMinLinear       SamplerField = 2*word + 22*from + 1*wide
	SamplerMinAniso        SamplerField = 2*word + 23*from + 1*wide
	SamplerZFilter         SamplerField = 2*word + 24*from + 2*wide
	SamplerMipFilter       SamplerField = 2*word + 26*from + 2*wide
	SamplerPreclamp        SamplerField = 2*word + 28*from + 1*wide
	SamplerAnisoOverride   SamplerField = 2*word + 29*from + 1*wide // no anisotropy in a view of one level
	SamplerBlendZeroPRT    SamplerField = 2*word + 30*from + 1*wide
	SamplerAdjustGradients SamplerField = 2*word + 31*from + 1*wide
	SamplerBorderIndex     SamplerField = 3*word + 0*from + 12*wide
	SamplerBorderType      SamplerField = 3*word + 30*from + 2*wide
)

// Of returns the field's value.
func (f SamplerField) Of(d [4]uint32) uint32 { return Field(f).In(d[f>>16]) }

// IsSet reports whether the field's value is not 0.
func (f SamplerField) IsSet(d [4]uint32) bool { return d[f>>16]&Field(f).Mask() != 0 }
