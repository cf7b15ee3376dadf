package texture

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/x448/float16"
)

const (
	xyzw = 0o7654
	zyxw = 0o7456
)

func formatNamed(t testing.TB, name string) uint32 {
	for format := range uint32(len(encodings)) {
		if formatName(uint64(format)) == name {
			return format
		}
	}
	t.Fatalf("no format is called %s", name)
	return 0
}

func floats(x, y, z, w float32) [4]uint32 {
	return [4]uint32{asBits(x), asBits(y), asBits(z), asBits(w)}
}

// The numbers are those of Mesa's gfx10-rsrc.json.
func TestFormatNumbers(t *testing.T) {
	for number, name := range map[uint64]string{
		1: "8_UNORM", 13: "16_FLOAT", 19: "8_8_SINT", 22: "32_FLOAT", 29: "16_16_FLOAT", 36: "10_11_11_FLOAT",
		43: "11_11_10_FLOAT", 44: "10_10_10_2_UNORM", 55: "2_10_10_10_SINT", 56: "8_8_8_8_UNORM", 64: "32_32_FLOAT",
		71: "16_16_16_16_FLOAT", 74: "32_32_32_FLOAT", 77: "32_32_32_32_FLOAT", 130: "8_8_8_8_SRGB", 133: "5_6_5_UNORM",
		134: "1_5_5_5_UNORM", 135: "5_5_5_1_UNORM", 137: "4_4_UNORM", 140: "32_FLOAT_CLAMP", 141: "8_24_UNORM",
		144: "24_8_UINT", 150: "GB_GR_SRGB", 151: "BG_RG_UNORM", 172: "BC2_SRGB", 176: "BC4_SNORM", 182: "BC7_SRGB",
	} {
		if got := formatName(number); got != name {
			t.Errorf("format %d is %s, want %s", number, got, name)
		}
	}
	for format, want := range map[uint32]uint32{0: 0, 1: 1, 14: 2, 36: 4, 62: 8, 72: 12, 75: 16, 78: 0, 127: 0} {
		if got := ElementBytes(format); got != want {
			t.Errorf("format %d has %d bytes, want %d", format, got, want)
		}
	}
}

func TestKnownElements(t *testing.T) {
	nan, minusOne := float32(math.NaN()), ^uint32(0)
	const both, loadOnly, storeOnly = 0, 1, 2
	for _, c := range []struct {
		format  string
		selects uint32
		raw     [4]uint32
		value   [4]uint32
		ways    int
	}{
		{"8_8_8_8_UNORM", xyzw, [4]uint32{0xff0000ff}, floats(1, 0, 0, 1), both},
		{"8_8_8_8_UNORM", zyxw, [4]uint32{0x33ff0000}, floats(1, 0, 0, 0.2), both},
		{"8_8_8_8_UNORM", xyzw, [4]uint32{0x00ff0080}, floats(0.5, -1, 7, nan), storeOnly},
		{"8_UNORM", 0o4000, [4]uint32{0xff}, floats(0, 0, 0, 1), both},
		{"8_8_SNORM", xyzw, [4]uint32{0x8180}, floats(-1, -1, 0, 1), loadOnly},
		{"8_8_SNORM", xyzw, [4]uint32{0x7f81}, floats(-3, 1, 0, 1), storeOnly},
		{"8_8_SSCALED", xyzw, [4]uint32{0x7ffe}, floats(-2, 127, 0, 1), both},
		{"16_USCALED", xyzw, [4]uint32{0xffff}, floats(1e9, 0, 0, 1), storeOnly},
		{"16_16_SINT", 0o1054, [4]uint32{0x0005ffff}, [4]uint32{minusOne, 5, 0, 1}, both},
		{"8_8_SINT", xyzw, [4]uint32{0x7f80}, [4]uint32{0xffff0000, 300}, storeOnly},
		{"16_16_FLOAT", xyzw, [4]uint32{0x7bff3c00}, [4]uint32{0x3f801f00, asBits(70000)}, storeOnly},
		{"10_11_11_FLOAT", xyzw, [4]uint32{0x3c0 | 0x400<<11 | 0x1c0<<22}, floats(1, 2, 0.5, 1), both},
		{"10_11_11_FLOAT", xyzw, [4]uint32{0x7bf << 11}, floats(-1, 1e9, 0, 0), storeOnly},
		{"2_10_10_10_UINT", xyzw, [4]uint32{1 | 2<<10 | 1023<<20 | 2<<30}, [4]uint32{1, 2, 1023, 2}, both},
		{"10_10_10_2_SNORM", xyzw, [4]uint32{3 | 511<<2}, floats(-1, 1, 0, 0), both},
		{"32_32_32_FLOAT", xyzw, [4]uint32{1, 0xff800001, signBit}, [4]uint32{1, 0xff800001, signBit, floatOne}, both},
		{"5_6_5_UNORM", xyzw, [4]uint32{0x07e0}, floats(0, 1, 0, 1), both},
		{"5_9_9_9_FLOAT", xyzw, [4]uint32{256 | 128<<9 | 1<<18 | 16<<27}, floats(1, 0.5, 1.0/256, 1), both},
		{"5_9_9_9_FLOAT", xyzw, [4]uint32{256 | 17<<27}, floats(1.999, -1, nan, 1), storeOnly},
		{"8_8_8_8_SRGB", xyzw, [4]uint32{0x80ff00bc}, floats(0.5, 0, 1, 0.5), storeOnly},
		{"8_24_UNORM", xyzw, [4]uint32{0x00ffffff}, floats(1, 0, 0, 1), both},
	} {
		e := encodingOf(formatNamed(t, c.format))
		if got := toShaderOrder(e.decode(c.raw), c.selects, e.one()); c.ways != storeOnly && got != c.value {
			t.Errorf("%s %x loads as %x, want %x", c.format, c.raw, got, c.value)
		}
		if got := e.encode(toMemoryOrder(c.value, c.selects, e.one())); c.ways != loadOnly && got != c.raw {
			t.Errorf("%s %x stores as %x, want %x", c.format, c.value, got, c.raw)
		}
	}
	if got := EncodeElement(56, xyzw, 2, floats(1, 1, 1, 1)); got[0] != 0xffff {
		t.Errorf("a store of two components gives %#x, want the others zero", got[0])
	}
	if got := DecodeElement(5, xyzw, [4]uint32{0x1234, 9}); got != [4]uint32{0x34, 0, 0, 1} {
		t.Errorf("bytes past the element show in %x", got)
	}
}

func TestEveryCode(t *testing.T) {
	for _, width := range []uint32{1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 14, 15, 16, 24} {
		for code := range uint32(1) << width {
			got, want := fraction(float32(code), width), asBits(float32(code)/float32(ones(width)))
			if got != want {
				t.Fatalf("unorm%d %d is %#x, want %#x", width, code, got, want)
			}
			if back := encodeNumber(unorm, got, width); back != code {
				t.Fatalf("unorm%d %d comes back as %d", width, code, back)
			}
		}
	}
	for half := range uint32(1 << 16) {
		got, want := halfToFloat(half), asBits(float16.Frombits(uint16(half)).Float32())
		if got != want && !(isNaN(got) && isNaN(want)) {
			t.Fatalf("half %#x is %#x, want %#x", half, got, want)
		}
	}
	for code := range uint32(256) {
		if back := encodeSRGB(srgbToLinear[code]); back != code {
			t.Errorf("sRGB %d comes back as %d", code, back)
		}
	}
}

func TestUnormRoundsToNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x, width := random.Float32(), 2+random.Uint32N(23)
		if got, want := encodeNumber(unorm, asBits(x), width), math.RoundToEven(float64(x)*float64(ones(width))); float64(got) != want {
			t.Fatalf("%v as unorm%d is %d, want %v", x, width, got, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for got, want := range map[string]string{
		DescribeBuffer([4]uint32{0x1000, 0x100040, 5, 0x31016fac}):                   "BASE_ADDRESS=0x4000001000 STRIDE=16 NUM_RECORDS=5 FORMAT=32_FLOAT DST_SEL=XYZW OOB_SELECT=RAW RESOURCE_LEVEL=1",
		DescribeImage([8]uint32{0x100, 0xc3800000, 0x8007c00f, 0x91b20f2e, 0, 0x20}): "BASE_ADDRESS=0x10000 TYPE=2D FORMAT=8_8_8_8_UNORM WIDTH=64 HEIGHT=32 DEPTH=1 SW_MODE=64KB_R_X DST_SEL=ZYXW BASE_LEVEL=0 LAST_LEVEL=2 MAX_MIP=2",
		DescribeSampler([4]uint32{0x1032, 0xf00080, 0x00503f00, 0x80000000 | 1<<12}): "DEPTH_COMPARE_FUNC=LESS MIN_LOD=0.5 MAX_LOD=15 LOD_BIAS=-1 BORDER_COLOR_TYPE=OPAQUE_WHITE WORD3_RESERVED=0x1000",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
