package texture

import (
	"math"
	"testing"
)

func TestFilteringExtremeFloats(t *testing.T) {
	infinity, nan, most := float32(math.Inf(1)), float32(math.NaN()), float32(math.MaxFloat32)
	for _, c := range []struct{ left, right, weight, want float32 }{
		{infinity, 1, 0.5, infinity}, {1, -infinity, 0.25, -infinity}, {infinity, infinity, 0.5, infinity},
		{infinity, -infinity, 0.5, nan}, {nan, 1, 0.5, nan},
		{3, nan, 0, 3}, {infinity, 3, 1, 3}, {infinity, 3, 0, infinity},
		{most, -most, 0.5, 0}, {most, most, 0.75, most}, {0.1, 0.1, 0.125, 0.1},
		{1e-45, 1e-45, 0.5, 1e-45}, {0x1p-126, 0x3p-126, 0.5, 0x2p-126},
	} {
		b := bind(t, 0, image{kind: Dim2D, format: r32Float, width: 2, height: 2}.words()).fill(func(at Texel) [4]uint32 {
			return floats([]float32{c.left, c.right}[at.X], 0, 0, 0)
		})
		got := b.sample(Op(Dim2D), Sampler{clampAll, 0, linear}, point(0.25+c.weight/2, 0.4, 0))[0]
		if got != asBits(c.want) && !(isNaN(got) && isNaN(asBits(c.want))) {
			t.Errorf("%+v: got %v", c, asFloat(got))
		}
	}
}

func TestBorderColoursKeepToTheFormatsRange(t *testing.T) {
	const rgba8Snorm = rgba8 + 1
	for format, want := range map[uint32][4]uint32{rgba8: floats(1, 0, 0.5, 0), rgba8Snorm: floats(1, -1, 0.5, -0.25), rgba32F: floats(2, -3, 0.5, -0.25)} {
		at := point(2, 2, 0)
		at.Border = floats(2, -3, 0.5, -0.25)
		b := bind(t, 0, image{kind: Dim2D, format: format}.words())
		if got := b.sample(Op(Dim2D)|OpBorderTable, Sampler{0o66, 0, linear, borderFromTable << 30}, at); got != want {
			t.Errorf("format %d: got %x, want %x", format, got, want)
		}
	}
}
