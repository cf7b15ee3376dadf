package texture

import (
	"math"
	"testing"
)

// A short step over any edge of a cube is as long as one inside a face.
func TestGradientsCrossTheEdgesOfACube(t *testing.T) {
	const step = 1.0 / 256
	for face := range uint32(6) {
		for _, c := range []struct{ u, v, du, dv float32 }{
			{step / 2, 0.25, -step, 0}, {1 - step/2, 0.25, step, 0}, {0.25, step / 2, 0, -step}, {0.25, 1 - step/2, 0, step},
		} {
			origin := point(1+c.u, 1+c.v, float32(8+face)).Coordinates
			got := Gradients(DimCube, origin, [2][3]uint32{project(cubeDirection(face, c.u+c.du, c.v+c.dv)), origin})
			if du, dv := asFloat(got[0][0]), asFloat(got[0][1]); math.Hypot(float64(du-c.du), float64(dv-c.dv)) > step/3 || got[1] != [3]uint32{} {
				t.Errorf("face %d, %+v: got %v, %v", face, c, du, dv)
			}
		}
	}
}

// cubeDirection is the inverse of Vulkan's table of cube faces.
func cubeDirection(face uint32, u, v float32) [3]float32 {
	s, t := 2*u-1, 2*v-1
	return [6][3]float32{{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}[face]
}

// project is that table: it gives a direction's coordinates as a shader does.
func project(d [3]float32) [3]uint32 {
	x, y, z := d[0], d[1], d[2]
	faces := [6][3]float32{{-z, -y, x}, {z, -y, -x}, {x, z, y}, {x, -z, -y}, {x, -y, z}, {-x, -y, -z}}
	best := 0
	for face, f := range faces {
		if f[2] > faces[best][2] {
			best = face
		}
	}
	f := faces[best]
	return point(1.5+f[0]/f[2]/2, 1.5+f[1]/f[2]/2, float32(best)).Coordinates
}

func TestLevelOfDetail(t *testing.T) {
	b := bind(t, 0, image{kind: Dim2D, format: rgba8, width: 64, height: 16, levels: 4}.words())
	for _, c := range []struct {
		sampler              Sampler
		texels, level, loose float32
	}{
		{Sampler{0, allLevels, mipLinear}, 4, 2, 2},
		{Sampler{0, allLevels, mipLinear}, 0.25, 0, -2},
		{Sampler{0, allLevels, mipLinear}, 32, 3, 5},
		{Sampler{0, 0x180 << 12, mipLinear | 0x40}, 4, 1.5, 2.25},
		{Sampler{0, allLevels, mipPoint | 0xc0}, 2, 2, 1.75},
		{Sampler{0, allLevels}, 4, 0, 2},
	} {
		at := Point{Gradients: [2][3]uint32{{asBits(0.001)}, {0, asBits(c.texels / 16)}}}
		if level, loose := LevelOfDetail(Op(Dim2D)|OpSample|OpGradients, b.shape, c.sampler, b.layout, at); level != c.level || loose != c.loose {
			t.Errorf("%+v: got %v, %v", c, level, loose)
		}
	}
}

func TestDetailOfALength(t *testing.T) {
	for length := 1e-3; length < 1e5; length *= 1.01 {
		if got := float64(detailOf(asBits(float32(length*length)))) / unit; math.Abs(got-math.Log2(length)) > 0.6/unit {
			t.Fatalf("a length of %v has detail %v", length, got)
		}
	}
}

// In stripes that run down, a pixel that is eight times as tall as wide stays sharp.
func TestAnisotropy(t *testing.T) {
	b := bind(t, 0, image{kind: Dim2D, format: rgba32F, width: 32, height: 32, levels: 6}.words()).fill(func(at Texel) [4]uint32 {
		return floats(float32(at.Level), float32(at.Y*at.Y), 0.1, 0)
	})
	at := point(0.5, 0.5, 0)
	at.Gradients = [2][3]uint32{{asBits(1.0 / 32)}, {0, asBits(8.0 / 32)}}
	meanSquare := func(first, count int) (mean float32) {
		for y := first; y < first+count; y++ {
			mean += float32(y*y) / float32(count)
		}
		return mean
	}
	for most, want := range [][2]float32{{3, meanSquare(1, 2)}, {2, meanSquare(3, 2)}, {1, meanSquare(6, 4)}, {0, meanSquare(12, 8)}, {0, meanSquare(12, 8)}} {
		got := b.sample(Op(Dim2D)|OpGradients, Sampler{uint32(most) << 9, allLevels, linear | samplerAnisoFilters | mipLinear}, at)
		if asFloat(got[0]) != want[0] || math.Abs(float64(asFloat(got[1])-want[1])) > 1e-4 || asFloat(got[2]) != 0.1 {
			t.Errorf("at most %d probes: got %v, %v, %v, want %v", 1<<most, asFloat(got[0]), asFloat(got[1]), asFloat(got[2]), want)
		}
	}
}
