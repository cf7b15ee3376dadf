package texture

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
)

// A field is a run of bits in a descriptor, counted from its first word.
type field struct {
	name      string
	at, width int
	show      func(value uint64) string // nil for a number that is left out when it is zero
}

// named returns the field that is made of some adjacent parts, the lowest first.
func named[F ~uint32](name string, show func(uint64) string, parts ...F) field {
	first := descriptor.Field(parts[0])
	f := field{name: name, at: int(32*first.Word() + first.Start()), show: show}
	for _, part := range parts {
		f.width += int(descriptor.Field(part).Width())
	}
	return f
}

var bufferFields = []field{
	named("BASE_ADDRESS", hexadecimal, descriptor.BufferBaseLow, descriptor.BufferBaseHigh),
	named("STRIDE", decimal, descriptor.BufferStride),
	named("NUM_RECORDS", decimal, descriptor.BufferRecords),
	named("FORMAT", formatName, descriptor.BufferFormat),
	named("DST_SEL", selectNames, descriptor.BufferSelects),
	named("OOB_SELECT", oneOf("STRUCTURED_WITH_OFFSET STRUCTURED DISABLED RAW"), descriptor.BufferCheck),
	named("CACHE_SWIZZLE", nil, descriptor.BufferCacheSwizzle),
	named("SWIZZLE_ENABLE", nil, descriptor.BufferSwizzle),
	named("INDEX_STRIDE", nil, descriptor.BufferIndexStride),
	named("ADD_TID_ENABLE", nil, descriptor.BufferAddLane),
	named("RESOURCE_LEVEL", nil, descriptor.BufferResourceLevel),
	named("LLC_NOALLOC", nil, descriptor.BufferNoAlloc),
	named("TYPE", nil, descriptor.BufferType),
}

var imageFields = []field{
	named("BASE_ADDRESS", address256, descriptor.ImageBaseLow, descriptor.ImageBaseHigh),
	named("TYPE", oneOf("BUFFER - - - - - - - 1D 2D 3D CUBE 1D_ARRAY 2D_ARRAY 2D_MSAA 2D_MSAA_ARRAY"), descriptor.ImageType),
	named("FORMAT", formatName, descriptor.ImageFormat),
	named("WIDTH", plusOne, descriptor.ImageWidthLow, descriptor.ImageWidthHigh),
	named("HEIGHT", plusOne, descriptor.ImageHeight),
	named("DEPTH", plusOne, descriptor.ImageDepth),
	named("SW_MODE", swizzleModeName, descriptor.ImageSwizzleMode),
	named("DST_SEL", selectNames, descriptor.ImageSelects),
	named("BASE_LEVEL", decimal, descriptor.ImageBaseLevel),
	named("LAST_LEVEL", decimal, descriptor.ImageLastLevel),
	named("MAX_MIP", decimal, descriptor.ImageMaxMip),
	named("BASE_ARRAY", nil, descriptor.ImageBaseArray),
	named("MIN_LOD", level8, descriptor.ImageMinLOD),
	named("RESOURCE_LEVEL", nil, descriptor.ImageResourceLevel),
	named("BC_SWIZZLE", nil, descriptor.ImageBorderSwizzle),
	named("ARRAY_PITCH", nil, descriptor.ImageArrayPitch),
	named("MIN_LOD_WARN", nil, descriptor.ImageMinLODWarn),
	named("PERF_MOD", nil, descriptor.ImagePerfMod),
	named("CORNER_SAMPLES", nil, descriptor.ImageCornerSamples),
	named("LOD_HDW_CNT_EN", nil, descriptor.ImageLODCounter),
	named("PRT_DEFAULT", nil, descriptor.ImagePRTDefault),
	named("BIG_PAGE", nil, descriptor.ImageBigPage),
	named("COUNTER_BANK_ID", nil, descriptor.ImageCounterBank),
	named("LLC_NOALLOC", nil, descriptor.ImageNoAlloc),
	named("ITERATE_256", nil, descriptor.ImageIterate256),
	named("MAX_UNCOMPRESSED_BLOCK_SIZE", nil, descriptor.ImageMaxUncompressed),
	named("MAX_COMPRESSED_BLOCK_SIZE", nil, descriptor.ImageMaxCompressed),
	named("META_PIPE_ALIGNED", nil, descriptor.ImageMetaPipeAligned),
	named("WRITE_COMPRESS_ENABLE", nil, descriptor.ImageWriteCompress),
	named("COMPRESSION_EN", nil, descriptor.ImageCompression),
	named("ALPHA_IS_ON_MSB", nil, descriptor.ImageAlphaOnMSB),
	named("COLOR_TRANSFORM", nil, descriptor.ImageColorTransform),
	named("META_DATA_ADDRESS", address256, descriptor.ImageMetaLow, descriptor.ImageMetaHigh),
}

var (
	clampName       = oneOf("WRAP MIRROR CLAMP_LAST_TEXEL MIRROR_ONCE_LAST_TEXEL CLAMP_HALF_BORDER MIRROR_ONCE_HALF_BORDER CLAMP_BORDER MIRROR_ONCE_BORDER")
	filterName      = oneOf("POINT BILINEAR ANISO_POINT ANISO_BILINEAR")
	swizzleModeName = oneOf("LINEAR 256B_S 256B_D - - 4KB_S 4KB_D - - 64KB_S 64KB_D - - - - - - 64KB_S_T 64KB_D_T - - " +
		"4KB_S_X 4KB_D_X - 64KB_Z_X 64KB_S_X 64KB_D_X 64KB_R_X VAR_Z_X - - VAR_R_X")
)

var samplerFields = []field{
	named("CLAMP_X", clampName, descriptor.SamplerClampX),
	named("CLAMP_Y", clampName, descriptor.SamplerClampY),
	named("CLAMP_Z", clampName, descriptor.SamplerClampZ),
	named("XY_MAG_FILTER", filterName, descriptor.SamplerMagFilter),
	named("XY_MIN_FILTER", filterName, descriptor.SamplerMinFilter),
	named("Z_FILTER", oneOf("NONE POINT LINEAR"), descriptor.SamplerZFilter),
	named("MIP_FILTER", oneOf("NONE POINT LINEAR"), descriptor.SamplerMipFilter),
	named("FILTER_MODE", oneOf("BLEND MIN MAX"), descriptor.SamplerFilterMode),
	named("DEPTH_COMPARE_FUNC", oneOf("NEVER LESS EQUAL LESSEQUAL GREATER NOTEQUAL GREATEREQUAL ALWAYS"), descriptor.SamplerCompare),
	named("MIN_LOD", level8, descriptor.SamplerMinLOD),
	named("MAX_LOD", level8, descriptor.SamplerMaxLOD),
	named("LOD_BIAS", level8, descriptor.SamplerBias),
	named("BORDER_COLOR_TYPE", oneOf("TRANS_BLACK OPAQUE_BLACK OPAQUE_WHITE REGISTER"), descriptor.SamplerBorderType),
	named("BORDER_COLOR_PTR", nil, descriptor.SamplerBorderIndex),
	named("MAX_ANISO_RATIO", nil, descriptor.SamplerMaxAniso),
	named("FORCE_UNNORMALIZED", nil, descriptor.SamplerUnnormalized),
	named("ANISO_THRESHOLD", nil, descriptor.SamplerAnisoThreshold),
	named("MC_COORD_TRUNC", nil, descriptor.SamplerMotionTruncate),
	named("FORCE_DEGAMMA", nil, descriptor.SamplerForceDegamma),
	named("ANISO_BIAS", nil, descriptor.SamplerAnisoBias),
	named("TRUNC_COORD", nil, descriptor.SamplerTruncate),
	named("DISABLE_CUBE_WRAP", nil, descriptor.SamplerNoCubeWrap),
	named("SKIP_DEGAMMA", nil, descriptor.SamplerSkipDegamma),
	named("PERF_MIP", nil, descriptor.SamplerPerfMip),
	named("PERF_Z", nil, descriptor.SamplerPerfZ),
	named("LOD_BIAS_SEC", nil, descriptor.SamplerSecondBias),
	named("MIP_POINT_PRECLAMP", nil, descriptor.SamplerPreclamp),
	named("ANISO_OVERRIDE", nil, descriptor.SamplerAnisoOverride),
	named("BLEND_ZERO_PRT", nil, descriptor.SamplerBlendZeroPRT),
	named("DERIV_ADJUST_EN", nil, descriptor.SamplerAdjustGradients),
}

// DescribeBuffer prints a buffer descriptor on one line, as NAME=VALUE pairs.
// Minor fields are left out when they are zero.
func DescribeBuffer(words [4]uint32) string { return describe(words[:], bufferFields) }

// DescribeImage does the same for an image descriptor. Addresses are in bytes,
// and WIDTH, HEIGHT and DEPTH have had the 1 that they lack added.
func DescribeImage(words [8]uint32) string { return describe(words[:], imageFields) }

// DescribeSampler does the same for a sampler descriptor.
func DescribeSampler(words [4]uint32) string { return describe(words[:], samplerFields) }

// describe takes each field out of words, and ends with the bits that are left.
func describe(words []uint32, fields []field) string {
	var pairs []string
	for _, f := range fields {
		var value uint64
		for i := range f.width {
			word, bit := (f.at+i)/32, (f.at+i)%32
			value |= uint64(words[word]>>bit&1) << i
			words[word] &^= 1 << bit
		}
		if f.show != nil {
			pairs = append(pairs, f.name+"="+f.show(value))
		} else if value != 0 {
			pairs = append(pairs, f.name+"="+decimal(value))
		}
	}
	for i, word := range words {
		if word != 0 {
			pairs = append(pairs, fmt.Sprintf("WORD%d_RESERVED=%#x", i, word))
		}
	}
	return strings.Join(pairs, " ")
}

func decimal(value uint64) string     { return fmt.Sprint(value) }
func hexadecimal(value uint64) string { return fmt.Sprintf("%#x", value) }
func address256(value uint64) string  { return hexadecimal(value << 8) }
func plusOne(value uint64) string     { return decimal(value + 1) }

// level8 prints a level of detail: eight bits of fraction, and a sign in bit 13.
func level8(value uint64) string { return fmt.Sprint(float64(signExtend(uint32(value), 14)) / 256) }

// oneOf names values in order. Those marked "-" are printed as numbers.
func oneOf(list string) func(uint64) string {
	names := strings.Fields(list)
	return func(value uint64) string {
		if value < uint64(len(names)) && names[value] != "-" {
			return names[value]
		}
		return decimal(value)
	}
}

func selectNames(selects uint64) string {
	var letters [4]byte
	for i := range letters {
		letters[i] = "01??XYZW"[selects>>(3*i)&7]
	}
	return string(letters[:])
}

// irregularFormats has the names that do not follow from an encoding.
var irregularFormats = map[uint64]string{
	0: "INVALID", 131: "6E4_FLOAT", 132: "5_9_9_9_FLOAT", 138: "1_UNORM", 139: "1_REVERSED_UNORM",
	145: "X24_8_32_UINT", 146: "X24_8_32_FLOAT", 179: "BC6_UFLOAT", 180: "BC6_SFLOAT",
	156: "FMASK8_S2_F1", 157: "FMASK8_S4_F1", 158: "FMASK8_S8_F1", 159: "FMASK8_S2_F2", 160: "FMASK8_S4_F2",
	161: "FMASK8_S4_F4", 162: "FMASK16_S16_F1", 163: "FMASK16_S8_F2", 164: "FMASK32_S16_F2",
	165: "FMASK32_S8_F4", 166: "FMASK32_S8_F8", 167: "FMASK64_S16_F4", 168: "FMASK64_S16_F8",
}

var (
	numberName  = oneOf("UNORM SNORM USCALED SSCALED UINT SINT FLOAT SRGB FLOAT FLOAT_CLAMP")
	packingName = oneOf("- GB_GR BG_RG BC1 BC4 BC2 BC3 BC5 BC6 BC7")
)

func formatName(format uint64) string {
	if name, ok := irregularFormats[format]; ok {
		return name
	}
	e := encodingOf(uint32(format))
	name := numberName(uint64(e.number() >> 24))
	switch {
	case e == 0:
		return decimal(format)
	case e.packing() != plain:
		return packingName(uint64(e>>28)) + "_" + name
	}
	for channel := uint32(0); channel < 4 && e.width(channel) != 0; channel++ {
		name = fmt.Sprint(e.width(channel), "_", name)
	}
	return name
}
