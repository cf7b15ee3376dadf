package texture

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestBPTCAgainstMesa(t *testing.T) {
	for _, row := range readTable(t, "testdata/bptc.txt") {
		s := ShapeOf(0, image{kind: Dim2D, format: row[0]}.words())
		var sum digest
		random := sequence(1)
		for range 1000 {
			var element [4]uint32
			for i := range 16 {
				element[i/4] |= random.next() >> 16 << (i % 4 * 8)
			}
			element[0] = element[0]&^row[1] | row[2]
			for i := range uint32(16) {
				texel := s.unpack(element, i%4, i/4)
				sum.add(texel[0])
				sum.add(texel[1])
			}
		}
		if uint32(sum) != row[3] {
			t.Errorf("%s, mode bits %#b: the texels differ", formatName(uint64(row[0])), row[2])
		}
	}
}

// rampModel and colourModel follow the Khronos Data Format Specification, in real numbers.
func rampModel(half uint64, i uint32, isSigned bool) float64 {
	a, b, least := float64(uint8(half))/255, float64(uint8(half>>8))/255, 0.0
	if isSigned {
		a, b, least = float64(int8(half))/127, float64(int8(half>>8))/127, -1
	}
	palette, steps := []float64{max(a, least), max(b, least)}, 5.0
	if a > b {
		steps = 7
	}
	for k := 1.0; k < steps; k++ {
		palette = append(palette, (palette[0]*(steps-k)+palette[1]*k)/steps)
	}
	return append(palette, least, 1)[half>>(16+3*i)&7]
}

func colourModel(half uint64, i uint32, mayPunch bool) [4]float64 {
	index, toward := half>>(32+2*i)&3, []float64{0, 1, 1.0 / 3, 2.0 / 3}
	if mayPunch && uint16(half) <= uint16(half>>16) {
		if index == 3 {
			return [4]float64{}
		}
		toward[2] = 0.5
	}
	mix := func(at, most uint64) float64 {
		return (float64(half>>at&most)*(1-toward[index]) + float64(half>>(16+at)&most)*toward[index]) / float64(most)
	}
	return [4]float64{mix(11, 31), mix(5, 63), mix(0, 31), 1}
}

func TestSimpleBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		low, high, i := random.Uint64(), random.Uint64(), random.Uint32N(16)
		c := colourModel(high, i, false)
		for name, want := range map[string][4]float64{
			"BC1_UNORM": colourModel(low, i, true),
			"BC2_UNORM": {c[0], c[1], c[2], float64(low>>(4*i)&15) / 15},
			"BC3_UNORM": {c[0], c[1], c[2], rampModel(low, i, false)},
			"BC4_UNORM": {rampModel(low, i, false), 0, 0, 1},
			"BC4_SNORM": {rampModel(low, i, true), 0, 0, 1},
			"BC5_UNORM": {rampModel(low, i, false), rampModel(high, i, false), 0, 1},
			"BC5_SNORM": {rampModel(low, i, true), rampModel(high, i, true), 0, 1},
		} {
			s := ShapeOf(0, image{kind: Dim2D, format: simpleFormats[name]}.words())
			got := s.encoding().decode(s.unpack([4]uint32{uint32(low), uint32(low >> 32), uint32(high), uint32(high >> 32)}, i%4, i/4))
			bound := 1.25 / 255 // endpoints are widened to bytes, and so is the result
			if name >= "BC4" {
				bound = 0.5 / 16383
			}
			for channel, exact := range want {
				if math.Abs(float64(asFloat(got[channel]))-exact) > bound {
					t.Fatalf("%s %016x %016x, texel %d: channel %d is %v, want %v", name, low, high, i, channel, asFloat(got[channel]), exact)
				}
			}
		}
	}
}

var simpleFormats = map[string]uint32{
	"BC1_UNORM": 169, "BC2_UNORM": 171, "BC3_UNORM": 173, "BC4_UNORM": 175, "BC4_SNORM": 176, "BC5_UNORM": 177, "BC5_SNORM": 178,
}

func TestSubsampledPairs(t *testing.T) {
	for name, want := range map[string][2]uint32{"GB_GR_UINT": {0x332211, 0x334411}, "BG_RG_UINT": {0x441122, 0x443322}} {
		s := ShapeOf(0, image{kind: Dim2D, format: formatNamed(t, name)}.words())
		for x := range uint32(2) {
			if got := s.unpack([4]uint32{0x44332211}, x, 0)[0]; got != want[x] {
				t.Errorf("%s: texel %d is %#x, want %#x", name, x, got, want[x])
			}
		}
	}
}
