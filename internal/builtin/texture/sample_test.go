package texture

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Bits of a sampler's words 0 and 2, from AMD's manual.
const (
	samplerUnnormalized = 1 << 15
	samplerForceDegamma = 1 << 20
	samplerTruncate     = 1 << 27

	samplerMagLinear    = 1 << 20
	samplerMinLinear    = 1 << 22
	samplerAnisoFilters = 1<<21 | 1<<23
)

const (
	linear       = samplerMagLinear | samplerMinLinear
	allLevels    = 0xfff << 12
	mipPoint     = filterPoint << 26
	mipLinear    = filterLinear << 26
	clampAll     = 0o222
	compareShift = 12
)

func point(u, v, w float32) Point {
	return Point{Coordinates: [3]uint32{asBits(u), asBits(v), asBits(w)}}
}

func (b *bound) sample(op Op, p Sampler, at Point) [4]uint32 {
	if problem := Check(op|OpSample, b.shape, p); problem != NoProblem {
		b.t.Fatal(problem)
	}
	return Sample(b, op|OpSample, b.shape, p, b.layout, at)
}

// coordinates fills an image with each texel's own place.
func coordinates(t *testing.T, i image) *bound {
	i.format = rgba32F
	return bind(t, configRBPlus, i.words()).fill(func(at Texel) [4]uint32 {
		return floats(float32(at.X), float32(at.Y), float32(at.Z), float32(at.Level))
	})
}

// wrapModel is Vulkan's wrapping operation. It gives -1 for the border.
func wrapModel(mode addressMode, i, size int) int {
	mirror := func(n int) int { return max(n, -1-n) }
	modulo := func(n, m int) int { return (n%m + m) % m }
	switch mode {
	case repeat:
		return modulo(i, size)
	case mirrored:
		return size - 1 - mirror(modulo(i, 2*size)-size)
	case clampToEdge:
		return min(max(i, 0), size-1)
	case clampToEdge | mirrored:
		return min(mirror(i), size-1)
	case border | mirrored, clampHalfway | mirrored:
		i = mirror(i)
	}
	if i < 0 || i >= size {
		return -1
	}
	return i
}

func TestFilterAgainstModel(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	value := func(x, y, z int) float64 { return float64((x*7 + y*13 + z*29) % 17) }
	for range 300 {
		size := [3]int{1 + random.IntN(9), 1 + random.IntN(9), 1 + random.IntN(5)}
		b := bind(t, 0, image{kind: Dim3D, format: r32Float, mode: 21, width: uint32(size[0]), height: uint32(size[1]), depth: uint32(size[2])}.words())
		b.fill(func(at Texel) [4]uint32 { return floats(float32(value(int(at.X), int(at.Y), int(at.Z))), 0, 0, 0) })
		for range 100 {
			p, op := Sampler{random.Uint32N(512) | samplerTruncate, 0, random.Uint32N(2) * linear, borderWhite << 30}, Op(Dim3D)|Op(random.IntN(2))*OpOffset
			var at Point
			var positions [3]float64
			for axis := range 3 {
				u, offset := float64(random.IntN(2048)-1024)/256, 0 // exact in eight bits
				if op.has(OpOffset) {
					offset = random.IntN(64) - 32
				}
				at.Coordinates[axis], at.Offsets = asBits(float32(u)), at.Offsets|uint32(offset)&63<<(8*axis)
				x := u*float64(size[axis]) + float64(offset)
				if mode := p.mode(op, uint32(axis)); mode.rule() == clampHalfway {
					if mode&mirrored != 0 {
						x = math.Abs(x)
					}
					x = min(max(x, 0), float64(size[axis]))
					if p[2] == 0 {
						x = min(x, float64(size[axis]-1))
					}
				}
				positions[axis] = x - 0.5
				if p[2] == 0 {
					positions[axis] = math.Floor(x)
				}
			}
			want := 0.0
			for tap := range 8 {
				weight, index := 1.0, [3]int{}
				for axis, x := range positions {
					i := int(math.Floor(x)) + tap>>axis&1
					weight *= 1 - math.Abs(x-float64(i))
					index[axis] = wrapModel(addressMode(p[0]>>(3*axis)&7), i, size[axis])
				}
				if min(index[0], index[1], index[2]) < 0 {
					want += weight
				} else {
					want += weight * value(index[0], index[1], index[2])
				}
			}
			if got := asFloat(b.sample(op, p, at)[0]); math.Abs(float64(got)-want) > 1e-5 {
				t.Fatalf("size %v, %s, at %v: got %v, want %v", size, DescribeSampler(p), positions, got, want)
			}
		}
	}
}

func TestKnownSamples(t *testing.T) {
	flat := coordinates(t, image{kind: Dim2D, mode: modeR, width: 16, height: 8, levels: 4})
	layers := coordinates(t, image{kind: Dim2DArray, mode: 22, width: 4, height: 4, depth: 4})
	cubes := coordinates(t, image{kind: DimCube, mode: 22, width: 3, height: 3, depth: 12})
	with := func(at Point, change func(*Point)) Point { change(&at); return at }
	lod := func(lod float32) Point { return Point{LOD: asBits(lod)} }
	nan, d2 := float32(math.NaN()), Op(Dim2D)
	for _, c := range []struct {
		name    string
		image   *bound
		op      Op
		sampler Sampler
		at      Point
		want    [4]uint32
	}{
		{"between levels", flat, d2, Sampler{0, allLevels, mipLinear}, lod(1.25), floats(0, 0, 0, 1.25)},
		{"nearest level", flat, d2, Sampler{0, allLevels, mipPoint}, lod(1.75), floats(0, 0, 0, 2)},
		{"no mip filter", flat, d2, Sampler{0, allLevels}, lod(2), floats(0, 0, 0, 0)},
		{"past the last level", flat, d2, Sampler{0, allLevels, mipLinear}, lod(1e30), floats(0, 0, 0, 3)},
		{"NaN level", flat, d2, Sampler{0, allLevels, mipLinear}, lod(nan), floats(0, 0, 0, 0)},
		{"the sampler's bias", flat, d2, Sampler{0, allLevels, mipLinear | 0x3f80}, lod(2), floats(0, 0, 0, 1.5)},
		{"the sampler's clamps", flat, d2, Sampler{0, 0x80 | 0x180<<12, mipLinear}, lod(3), floats(0, 0, 0, 1.5)},
		{"the instruction's clamp", flat, d2, Sampler{0, allLevels, mipLinear}, Point{MinLOD: asBits(2)}, floats(0, 0, 0, 2)},
		{"gradients and a bias", flat, d2 | OpGradients, Sampler{0, allLevels, mipLinear},
			Point{LOD: asBits(0.5), Gradients: [2][3]uint32{{asBits(0.125)}, {0, asBits(-0.5)}}}, floats(0, 0, 0, 2.5)},
		{"magnified linearly", flat, d2, Sampler{0, allLevels, samplerMagLinear}, point(0.5, 0.5, 0), floats(7.5, 3.5, 0, 0)},
		{"minified by the nearest", flat, d2, Sampler{0, allLevels, samplerMagLinear},
			with(point(0.5, 0.5, 0), func(p *Point) { p.LOD = floatOne }), floats(8, 4, 0, 0)},
		{"unnormalised by the instruction", flat, d2 | OpUnnormalized, Sampler{clampAll, 0, linear}, point(3, 2.75, 0), floats(2.5, 2.25, 0, 0)},
		{"unnormalised by the sampler", flat, d2, Sampler{clampAll | samplerUnnormalized}, point(3, 99, 0), floats(3, 7, 0, 0)},
		{"nearest rounds to eight bits", flat, d2, Sampler{}, point(0.49999, 0, 0), floats(8, 0, 0, 0)},
		{"or truncates", flat, d2, Sampler{samplerTruncate}, point(0.49999, -1e-20, 0), floats(7, 7, 0, 0)},
		{"least", flat, d2, Sampler{reduceMin << 29, 0, linear}, point(0.5, 0.5, 0), floats(7, 3, 0, 0)},
		{"greatest, of those with weight", flat, d2, Sampler{reduceMax << 29, 0, linear}, point(0.5, 3.5/8, 0), floats(8, 3, 0, 0)},
		{"transparent border", flat, d2, Sampler{0o66}, point(2, 0.5, 0), floats(0, 0, 0, 0)},
		{"black border", flat, d2, Sampler{0o66, 0, 0, borderBlack << 30}, point(0.5, -1, 0), floats(0, 0, 0, 1)},
		{"custom border", flat, d2 | OpBorderTable, Sampler{0o66, 0, 0, borderFromTable << 30},
			with(point(2, 2, 0), func(p *Point) { p.Border = floats(4, 3, 2, 1) }), floats(4, 3, 2, 1)},
		{"gather red", flat, d2 | OpGather, Sampler{}, point(0.5, 0.5, 0), floats(7, 8, 8, 7)},
		{"gather green", flat, d2 | OpGather | OpChannel, Sampler{}, point(0.5, 0.5, 0), floats(4, 4, 3, 3)},
		{"layers round to even", layers, Op(Dim2DArray), Sampler{}, point(0, 0, 2.5), floats(0, 0, 2, 0)},
		{"layers clamp", layers, Op(Dim2DArray), Sampler{}, point(0, 0, 1e20), floats(0, 0, 3, 0)},
		{"face 2 of the second cube", cubes, Op(DimCube), Sampler{}, point(1.5, 1.5, 10), floats(1, 1, 8, 0)},
		{"face 2 of a cube before the first", cubes, Op(DimCube), Sampler{}, point(1.5, 1.5, -14), floats(1, 1, 2, 0)},
		{"face 2 of a cube past the last", cubes, Op(DimCube), Sampler{}, point(1.5, 1.5, 42), floats(1, 1, 8, 0)},
		{"a gather at a corner", cubes, Op(DimCube) | OpGather | 2*OpChannel, Sampler{}, point(1, 1, 0), floats(4, 0, 2, 2)},
		{"a gather has no bias", flat, d2 | OpGather | OpBaseLevel | 3*OpChannel, Sampler{0, 0x100 | allLevels, mipPoint | 0x200}, Point{}, floats(0, 0, 0, 0)},
		{"a corner mixes three faces", cubes, Op(DimCube), Sampler{0, 0, linear}, point(1, 1, 0), floats(4.0/3, 2.0/3, 2, 0)},
	} {
		got := c.image.sample(c.op, c.sampler, c.at)
		for i := range got {
			if max(got[i], c.want[i])-min(got[i], c.want[i]) > 1 {
				t.Errorf("%s: got %x, want %x", c.name, got, c.want)
			}
		}
	}
}

// A cube that holds each texel's direction must give about the direction that
// it is asked for, across every edge.
func TestCubeEdges(t *testing.T) {
	const size = 16
	direction := func(face uint32, u, v float32) [4]uint32 {
		d := cubeDirection(face, u, v)
		return floats(d[0], d[1], d[2], 0)
	}
	b := bind(t, 0, image{kind: DimCube, format: rgba32F, width: size, height: size, depth: 6}.words())
	b.fill(func(at Texel) [4]uint32 { return direction(at.Z, (float32(at.X)+0.5)/size, (float32(at.Y)+0.5)/size) })
	for face := range uint32(6) {
		for _, uv := range [][2]float32{{0, 0.25}, {1, 0.25}, {0.25, 0}, {0.25, 1}} {
			got, want := b.sample(Op(DimCube), Sampler{0, 0, linear}, point(1+uv[0], 1+uv[1], float32(face))), direction(face, uv[0], uv[1])
			for i := range got {
				if math.Abs(float64(asFloat(got[i])-asFloat(want[i]))) > 0.5/size {
					t.Errorf("face %d at %v: got %x, want about %x", face, uv, got, want)
				}
			}
		}
	}
}

func TestCompareFunctions(t *testing.T) {
	values := []float32{0, float32(math.Copysign(0, -1)), 1e-40, -1e-39, 0x1p-126, -0x1p-126, -1, 0.5, float32(math.Inf(1)), float32(math.NaN())}
	flushed := func(x float32) float32 {
		if -0x1p-126 < x && x < 0x1p-126 {
			return 0
		}
		return x
	}
	for _, a := range values {
		for _, b := range values {
			x, y := flushed(a), flushed(b)
			for function, want := range []bool{false, x < y, x == y, x <= y, x > y, x != y, x >= y, true} {
				if got := (Sampler{uint32(function) << compareShift}).passes((x32 | float).referenceOf(asBits(a)), b); got != want {
					t.Errorf("function %d of %v and %v is %v", function, a, b, got)
				}
			}
		}
	}
}

func TestProblems(t *testing.T) {
	plain := image{kind: Dim2D, format: rgba8, width: 8, height: 8, levels: 2}.words()
	set := func(word int, bits uint32) [8]uint32 { d := plain; d[word] |= bits; return d }
	sample := Op(Dim2D) | OpSample
	for _, c := range []struct {
		op      Op
		image   [8]uint32
		sampler Sampler
		want    Problem
	}{
		{sample, [8]uint32{}, Sampler{7, 7, 7, 7}, NoProblem},
		{0, image{kind: Dim2D, format: 160}.words(), Sampler{}, UnknownFormat},
		{0, image{kind: Dim2D, format: 100}.words(), Sampler{}, UnknownFormat},
		{0, set(3, 31<<20), Sampler{}, UnknownTiling},
		{0, image{kind: Dim3D, format: rgba8, mode: 22}.words(), Sampler{}, UnknownTiling},
		{0, image{kind: Dim2D, format: 74, mode: modeR}.words(), Sampler{}, UnknownTiling},
		{0, image{kind: Dim2DMSAA, format: rgba8, mode: 25, sampleBits: 2}.words(), Sampler{}, UnknownTiling},
		{0, set(3, 2<<12), Sampler{}, LevelRange},
		{0, set(5, 2), Sampler{}, Quilt},
		{OpStore, image{kind: Dim2D, format: 169}.words(), Sampler{}, UnwritableFormat},
		{OpAtomic64, plain, Sampler{}, AtomicSize},
		{Op(DimCube) | OpSample, plain, Sampler{}, WrongType},
		{sample, set(5, 1<<23), Sampler{}, CornerSamples},
		{sample, plain, Sampler{4 << 9, 0, 15 << 20}, NoProblem},
		{sample, plain, Sampler{6, 0, 0, 3 << 30}, BorderTable},
		{sample, plain, Sampler{6 << 6, 0, 0, 3 << 30}, NoProblem},
		{sample, image{kind: Dim2D, format: r32Uint}.words(), Sampler{0, 0, linear}, IntegerFilter},
		{sample, plain, Sampler{3 << 29}, SamplerField},
	} {
		if got := Check(c.op, ShapeOf(0, c.image), c.sampler); got != c.want {
			t.Errorf("%s: %v, want %v", DescribeImage(c.image), got, c.want)
		}
	}
}
