//wavelift:portable

package descriptor

// ImageField is a field of an image descriptor, or T#.
type ImageField Field

// The fields of an image descriptor.
const (
	ImageBaseLow         ImageField = 0*word + 0*from + 32*wide // in units of 256 bytes
	ImageBaseHigh        ImageField = 1*word + 0*from + 8*wide
	ImageMinLOD          ImageField = 1*word + 8*from + 12*wide
	ImageFormat          ImageField = 1*word + 20*from + 9*wide
	ImageWidthLow        ImageField = 1*word + 30*from + 2*wide // sizes are stored less 1
	ImageWidthHigh       ImageField = 2*word + 0*from + 12*wide
	ImageHeight          ImageField = 2*word + 14*from + 14*wide
	ImageResourceLevel   ImageField = 2*word + 31*from + 1*wide
	ImageSelects         ImageField = 3*word + 0*from + 12*wide // DST_SEL
	ImageBaseLevel       ImageField = 3*word + 12*from + 4*wide
	ImageLastLevel       ImageField = 3*word + 16*from + 4*wide // or the binary logarithm of the samples
	ImageSwizzleMode     ImageField = 3*word + 20*from + 5*wide
	ImageBorderSwizzle   ImageField = 3*word + 25*from + 3*wide
	ImageType            ImageField = 3*word + 28*from + 4*wide
	ImageDim             ImageField = 3*word + 28*from + 3*wide // the low bits of TYPE
	ImageValid           ImageField = 3*word + 31*from + 1*wide // the high bit of TYPE, which buffers and null descriptors lack
	ImageDepth           ImageField = 4*word + 0*from + 14*wide // or the pitch of a linear image
	ImageLastLayer       ImageField = 4*word + 0*from + 13*wide // the low bits of DEPTH
	ImageBaseArray       ImageField = 4*word + 16*from + 13*wide
	ImageArrayPitch      ImageField = 5*word + 0*from + 4*wide
	ImageSlicesAsLayers  ImageField = 5*word + 0*from + 1*wide // the low bit of a volume's ARRAY_PITCH
	ImageMaxMip          ImageField = 5*word + 4*from + 4*wide
	ImageMinLODWarn      ImageField = 5*word + 8*from + 12*wide
	ImagePerfMod         ImageField = 5*word + 20*from + 3*wide
	ImageCornerSamples   ImageField = 5*word + 23*from + 1*wide
	ImageLODCounter      ImageField = 5*word + 25*from + 1*wide
	ImagePRTDefault      ImageField = 5*word + 26*from + 1*wide
	ImageBigPage         ImageField = 5*word + 31*from + 1*wide
	ImageCounterBank     ImageField = 6*word + 0*from + 8*wide
	ImageNoAlloc         ImageField = 6*word + 8*from + 2*wide
	ImageIterate256      ImageField = 6*word + 10*from + 1*wide
	ImageMaxUncompressed ImageField = 6*word + 15*from + 2*wide
	ImageMaxCompressed   ImageField = 6*word + 17*from + 2*wide
	ImageMetaPipeAligned ImageField = 6*word + 19*from + 1*wide
	ImageWriteCompress   ImageField = 6*word + 20*from + 1*wide
	ImageCompression     ImageField = 6*word + 21*from + 1*wide
	ImageAlphaOnMSB      ImageField = 6*word + 22*from + 1*wide
	ImageColorTransform  ImageField = 6*word + 23*from + 1*wide
	ImageMetaLow         ImageField = 6*word + 24*from + 8*wide // in units of 256 bytes
	ImageMetaHigh        ImageField = 7*word + 0*from + 32*wide
)

// Of returns the field's value.
func (f ImageField) Of(d [8]uint32) uint32 { return Field(f).In(d[f>>16]) }

// IsSet reports whether the field's value is not 0.
func (f ImageField) IsSet(d [8]uint32) bool { return d[f>>16]&Field(f).Mask() != 0 }

// With returns the descriptor with a new value in the field.
func (f ImageField) With(d [8]uint32, value uint32) [8]uint32 {
	d[f>>16] = Field(f).Into(d[f>>16], value)
	return d
}

// ImageBase returns the image's address, with the pipe and bank XOR in its low bits.
func ImageBase(d [8]uint32) uint64 {
	return uint64(ImageBaseHigh.Of(d))<<40 | uint64(ImageBaseLow.Of(d))<<8
}

// ImageWidth returns the width of level 0 in texels.
func ImageWidth(d [8]uint32) uint32 { return (ImageWidthLow.Of(d) | ImageWidthHigh.Of(d)<<2) + 1 }

// ImageMetadata returns the address of the image's DCC or HTILE.
func ImageMetadata(d [8]uint32) uint64 {
	return uint64(ImageMetaHigh.Of(d))<<16 | uint64(ImageMetaLow.Of(d))<<8
}

// WithLevel returns the descriptor of one level of an image that is not multisampled.
func WithLevel(d [8]uint32, level uint32) [8]uint32 {
	return ImageLastLevel.With(ImageBaseLevel.With(d, level), level)
}

// WithoutMetadata returns the descriptor with all that it says of compression cleared.
func WithoutMetadata(d [8]uint32) [8]uint32 {
	d[6], d[7] = 0, 0
	return d
}

// WithMetadata returns the descriptor of a compressed image whose metadata is at an address.
func WithMetadata(d [8]uint32, address uint64, pipeAligned, alphaOnMSB bool) [8]uint32 {
	d = ImageCompression.With(WithoutMetadata(d), 1)
	d = ImageMetaLow.With(d, uint32(address>>8))
	d = ImageMetaHigh.With(d, uint32(address>>16))
	if pipeAligned {
		d = ImageMetaPipeAligned.With(d, 1)
	}
	if alphaOnMSB {
		d = ImageAlphaOnMSB.With(d, 1)
	}
	return d
}
