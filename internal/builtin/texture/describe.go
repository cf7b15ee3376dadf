package texture

import (
	"fmt"
	"strings"
)

// A field is a run of bits in a descriptor, counted from its first word.
type field struct {
	name      string
	at, width int
	show      func(value uint64) string // nil for a number that is left out when it is zero
}

var bufferFields = []field{
	{"BASE_ADDRESS", 0, 48, hexadecimal},
	{"STRIDE", 48, 14, decimal},
	{"NUM_RECORDS", 64, 32, decimal},
	{"FORMAT", 96 + 12, 7, formatName},
	{"DST_SEL", 96, 12, selectNames},
	{"OOB_SELECT", 96 + 28, 2, oneOf("STRUCTURED_WITH_OFFSET STRUCTURED DISABLED RAW")},
	{"CACHE_SWIZZLE", 62, 1, nil},
	{"SWIZZLE_ENABLE", 63, 1, nil},
	{"INDEX_STRIDE", 96 + 21, 2, nil},
	{"ADD_TID_ENABLE", 96 + 23, 1, nil},
	{"RESOURCE_LEVEL", 96 + 24, 1, nil},
	{"LLC_NOALLOC", 96 + 26, 2, nil},
	{"TYPE", 96 + 30, 2, nil},
}

var imageFields = []field{
	{"BASE_ADDRESS", 0, 40, address256},
	{"TYPE", 96 + 28, 4, oneOf("BUFFER - - - - - - - 1D 2D 3D CUBE 1D_ARRAY 2D_ARRAY 2D_MSAA 2D_MSAA_ARRAY")},
	{"FORMAT", 32 + 20, 9, formatName},
	{"WIDTH", 32 + 30, 14, plusOne},
	{"HEIGHT", 64 + 14, 14, plusOne},
	{"DEPTH", 128, 14, plusOne},
	{"SW_MODE", 96 + 20, 5, swizzleModeName},
	{"DST_SEL", 96, 12, selectNames},
	{"BASE_LEVEL", 96 + 12, 4, decimal},
	{"LAST_LEVEL", 96 + 16, 4, decimal},
	{"MAX_MIP", 160 + 4, 4, decimal},
	{"BASE_ARRAY", 128 + 16, 13, nil},
	{"MIN_LOD", 32 + 8, 12, level8},
	{"RESOURCE_LEVEL", 64 + 31, 1, nil},
	{"BC_SWIZZLE", 96 + 25, 3, nil},
	{"ARRAY_PITCH", 160, 4, nil},
	{"MIN_LOD_WARN", 160 + 8, 12, nil},
	{"PERF_MOD", 160 + 20, 3, nil},
	{"CORNER_SAMPLES", 160 + 23, 1, nil},
	{"LOD_HDW_CNT_EN", 160 + 25, 1, nil},
	{"PRT_DEFAULT", 160 + 26, 1, nil},
	{"BIG_PAGE", 160 + 31, 1, nil},
	{"COUNTER_BANK_ID", 192, 8, nil},
	{"LLC_NOALLOC", 192 + 8, 2, nil},
	{"ITERATE_256", 192 + 10, 1, nil},
	{"MAX_UNCOMPRESSED_BLOCK_SIZE", 192 + 15, 2, nil},
	{"MAX_COMPRESSED_BLOCK_SIZE", 192 + 17, 2, nil},
	{"META_PIPE_ALIGNED", 192 + 19, 1, nil},
	{"WRITE_COMPRESS_ENABLE", 192 + 20, 1, nil},
	{"COMPRESSION_EN", 192 + 21, 1, nil},
	{"ALPHA_IS_ON_MSB", 192 + 22, 1, nil},
	{"COLOR_TRANSFORM", 192 + 23, 1, nil},
	{"META_DATA_ADDRESS", 192 + 24, 40, address256},
}

var (
	clampName       = oneOf("WRAP MIRROR CLAMP_LAST_TEXEL MIRROR_ONCE_LAST_TEXEL CLAMP_HALF_BORDER MIRROR_ONCE_HALF_BORDER CLAMP_BORDER MIRROR_ONCE_BORDER")
	filterName      = oneOf("POINT BILINEAR ANISO_POINT ANISO_BILINEAR")
	swizzleModeName = oneOf("LINEAR 256B_S 256B_D - - 4KB_S 4KB_D - - 64KB_S 64KB_D - - - - - - 64KB_S_T 64KB_D_T - - " +
		"4KB_S_X 4KB_D_X - 64KB_Z_X 64KB_S_X 64KB_D_X 64KB_R_X VAR_Z_X - - VAR_R_X")
)

var samplerFields = []field{
	{"CLAMP_X", 0, 3, clampName},
	{"CLAMP_Y", 3, 3, clampName},
	{"CLAMP_Z", 6, 3, clampName},
	{"XY_MAG_FILTER", 64 + 20, 2, filterName},
	{"XY_MIN_FILTER", 64 + 22, 2, filterName},
	{"Z_FILTER", 64 + 24, 2, oneOf("NONE POINT LINEAR")},
	{"MIP_FILTER", 64 + 26, 2, oneOf("NONE POINT LINEAR")},
	{"FILTER_MODE", 29, 2, oneOf("BLEND MIN MAX")},
	{"DEPTH_COMPARE_FUNC", 12, 3, oneOf("NEVER LESS EQUAL LESSEQUAL GREATER NOTEQUAL GREATEREQUAL ALWAYS")},
	{"MIN_LOD", 32, 12, level8},
	{"MAX_LOD", 32 + 12, 12, level8},
	{"LOD_BIAS", 64, 14, level8},
	{"BORDER_COLOR_TYPE", 96 + 30, 2, oneOf("TRANS_BLACK OPAQUE_BLACK OPAQUE_WHITE REGISTER")},
	{"BORDER_COLOR_PTR", 96, 12, nil},
	{"MAX_ANISO_RATIO", 9, 3, nil},
	{"FORCE_UNNORMALIZED", 15, 1, nil},
	{"ANISO_THRESHOLD", 16, 3, nil},
	{"MC_COORD_TRUNC", 19, 1, nil},
	{"FORCE_DEGAMMA", 20, 1, nil},
	{"ANISO_BIAS", 21, 6, nil},
	{"TRUNC_COORD", 27, 1, nil},
	{"DISABLE_CUBE_WRAP", 28, 1, nil},
	{"SKIP_DEGAMMA", 31, 1, nil},
	{"PERF_MIP", 32 + 24, 4, nil},
	{"PERF_Z", 32 + 28, 4, nil},
	{"LOD_BIAS_SEC", 64 + 14, 6, nil},
	{"MIP_POINT_PRECLAMP", 64 + 28, 1, nil},
	{"ANISO_OVERRIDE", 64 + 29, 1, nil},
	{"BLEND_ZERO_PRT", 64 + 30, 1, nil},
	{"DERIV_ADJUST_EN", 64 + 31, 1, nil},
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
