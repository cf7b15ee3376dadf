package gputest

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first random sampler and image")
	seeds     = flag.Uint64("seeds", 12, "how many of those to try")
)

// These are the bounds of "How far results can differ" in docs/images.md, for any lavapipe.
const (
	positionBound          = 0x1p-8 + 0x1p-9 // in texels
	levelBound             = 0x1p-4 + 0x1p-9
	blockBound             = 0.03 + 2.25/255 // Direct3D's for a compressed texel, and ours
	levelBelow, levelAbove = 0.8, 1.3        // for a level from derivatives
)

// randomSample is an instruction with its descriptors. Its image has random bytes.
type randomSample struct {
	image
	dim        string
	axes       int // that are filtered
	form       string
	selects    uint32
	firstLevel uint32
	sampler    []uint32
	offsets    uint32
	precision
}

// precision is a format's, which is all that a host need filter with.
type precision struct{ absolute, relative float32 }

// formats have their numbers, and two of their coarsest steps.
var formats = []struct {
	numbers []uint32
	precision
}{
	{[]uint32{1, 7, 8, 14, 23, 24, rgba8, 65, 66}, precision{absolute: 2.0 / 255}},
	{[]uint32{2, 15, 57}, precision{absolute: 2.0 / 127}},
	{[]uint32{128, 129, 130}, precision{absolute: 2 * 2.3 / 255}}, // sRGB, where it is steepest
	{[]uint32{133}, precision{absolute: 2.0 / 31}},
	{[]uint32{136, 137}, precision{absolute: 2.0 / 15}},
	{[]uint32{44, 50, 134, 135}, precision{absolute: 2.0 / 31}}, // a host widens their alphas
	{[]uint32{13, r32Float, 29, 64, 71, rgba32F}, precision{0x1p-23, 0x1p-9}},
	{[]uint32{36, 132}, precision{0x1p-19, 0x1p-4}},
	{[]uint32{169, 171, 173, 175, 177, 181}, precision{absolute: blockBound}},
	{[]uint32{170, 172, 174, 176, 178, 182}, precision{absolute: 2.3 * blockBound}},
	{[]uint32{179, 180}, precision{0x1p-23, 0x1p-9}},
}

const firstBlockFormat = 169

func anyOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func newRandomSample(r *rand.Rand) *randomSample {
	s := &randomSample{form: anyOf(r, "sample_lz", "sample_l", "sample_l", "sample_d", "sample_d", "sample_l_o", "gather4_lz", "gather4_lz_o", "load_mip")}
	side := func() uint32 { return anyOf[uint32](r, 1, 2, 5, 8, 13, 16, 32) }
	s.width, s.height, s.depth, s.mode = side(), side(), 1, anyOf[uint32](r, 0, 5, 9, 25)
	switch s.dim, s.axes = anyOf(r, "1D", "2D", "2D", "2D_ARRAY", "3D", "CUBE"), 2; s.dim {
	case "1D":
		s.kind, s.axes, s.height, s.mode = type2D-1, 1, 1, 0
	case "2D_ARRAY":
		s.kind, s.depth = type2DArray, 3
	case "3D":
		s.kind, s.axes, s.depth = type3D, 3, side()
	case "CUBE":
		s.kind, s.height, s.depth = typeCube, s.width, anyOf[uint32](r, 6, 12)
	}
	if s.form[0] == 'g' && s.axes != 2 || (s.hasOffsets() || s.loads()) && s.kind == typeCube {
		s.form = "sample_l"
	}
	s.levels = 1 + r.Uint32N(uint32(math.Log2(float64(max(s.width, s.height))))+1)
	s.firstLevel = anyOf(r, 0, r.Uint32N(s.levels))

	for s.format == 0 || s.format >= firstBlockFormat && s.axes != 2 {
		kind := anyOf(r, formats...)
		s.format, s.precision = anyOf(r, kind.numbers...), kind.precision
	}
	s.selects = identity
	if r.IntN(3) == 0 {
		s.selects = 0
		for range 4 {
			s.selects = s.selects<<3 | anyOf[uint32](r, 0, 1, 4, 5, 6, 7)
		}
	}

	wrap := func() uint32 { return anyOf[uint32](r, 0, 1, 2, 3, 6) }
	level := func() uint32 { return r.Uint32N(12)<<6 | 0x20 } // clear of where the nearest changes
	least, filter := anyOf(r, 0, level()), r.Uint32N(2)
	minifying := filter
	if s.relative == 0 { // Beside a linear filter, a nearest float has the rounding of its greatest neighbour.
		minifying = r.Uint32N(2)
	}
	bias := anyOf(r, 0, r.Uint32N(0x400)-0x200) & 0x3fff
	s.sampler = []uint32{wrap() | wrap()<<3 | wrap()<<6, least | anyOf(r, 0xfff, max(least, level()))<<12,
		bias | filter<<20 | minifying<<22 | r.Uint32N(3)<<26, r.Uint32N(3) << 30}
	s.offsets = (r.Uint32N(16)-8)&63 | (r.Uint32N(16)-8)&63<<8 | (r.Uint32N(16)-8)&63<<16
	return s
}

func (s *randomSample) hasOffsets() bool { return strings.HasSuffix(s.form, "_o") }
func (s *randomSample) loads() bool      { return s.form == "load_mip" }

func (s *randomSample) descriptors() []uint32 {
	words := s.words()
	words[3] = words[3]&^0o7777 | s.selects | s.firstLevel<<12
	return append(words, s.sampler...)
}

func (s *randomSample) code() string {
	first, mask, sampler := 5, "0xf", ", s[16:19]"
	if s.loads() {
		sampler = ""
	}
	if s.hasOffsets() {
		first = 4
	}
	if s.form[0] == 'g' {
		mask = "0x2"
	}
	last := 3 + len(s.input(point{}))
	return fmt.Sprintf("v_mov_b32 v4, %d\nimage_%s v[20:23], v[%d:%d], s[8:15]%s dmask:%s dim:%s", s.offsets, s.form, first, last, sampler, mask, s.dim)
}

type point struct {
	at        [3]float32 // with a layer or a face after the axes
	gradients [2][3]float32
	level     float32
}

func (s *randomSample) randomPoint(r *rand.Rand) (p point) {
	size := float32(math.Exp2(6*r.Float64() - 6))
	for axis := range s.axes {
		p.at[axis] = 3*r.Float32() - 1
		p.gradients[0][axis], p.gradients[1][axis] = size*(r.Float32()-0.5), size*(r.Float32()-0.5)
	}
	switch p.level = 6*r.Float32() - 1; s.kind {
	case typeCube:
		p.at = [3]float32{1.01 + 0.98*r.Float32(), 1.01 + 0.98*r.Float32(), float32(r.IntN(6) + 8*r.IntN(int(s.depth)/6))}
	case type2DArray:
		p.at[2] = float32(r.IntN(5) - 1)
	}
	if s.loads() { // mostly inside the view
		level := r.Uint32N(s.levels - s.firstLevel + 1)
		for axis, size := range []uint32{s.width, s.height, s.depth}[:s.axes] {
			p.at[axis] = float32(r.Uint32N(size>>(s.firstLevel+level) + 2))
		}
		p.level = float32(level)
	}
	return p
}

// input leaves the first register to the offsets.
func (s *randomSample) input(p point) []uint32 {
	values := []float32{0}
	if s.form == "sample_d" {
		values = append(append(values, p.gradients[0][:s.axes]...), p.gradients[1][:s.axes]...)
	}
	if s.depth > 1 || s.kind == type3D {
		values = append(values, p.at[:]...)
	} else {
		values = append(values, p.at[:s.axes]...)
	}
	if s.form == "sample_l" || s.form == "sample_l_o" || s.loads() {
		values = append(values, p.level)
	}
	words := floats(values...)
	for i := 0; s.loads() && i < len(words); i++ {
		words[i] = uint32(int32(values[i]))
	}
	return words
}

// around returns the inputs that span the bounds about a point.
func (s *randomSample) around(p point) (inputs [][]uint32) {
	if s.loads() {
		return [][]uint32{s.input(p)}
	}
	from, to, steps := -levelBound, levelBound, 8
	if s.form == "sample_d" {
		from, to, steps = from-levelBelow, to+levelAbove, 256
	}
	for step := range steps + 1 {
		level := from + (to-from)*float64(step)/float64(steps)
		for corner := range 1<<s.axes + 1 {
			q := p
			q.level += float32(level)
			for axis, size := range []uint32{s.width, s.height, s.depth}[:s.axes] {
				q.at[axis] += positionBound / float32(max(size>>(s.levels-1), 1)) * float32(corner>>axis&1*2-1) * float32(1-corner>>s.axes)
				for i := range q.gradients {
					q.gradients[i][axis] *= float32(math.Exp2(level))
				}
			}
			inputs = append(inputs, s.input(q))
		}
	}
	return inputs
}

// The device's result must lie among those that the CPU gives within the bounds.
func TestTheHostFilterKeepsToItsBounds(t *testing.T) {
	const lanes, imageWords = 16, 1 << 18
	testenv.OnEachDriver(t, func(t *testing.T) {
		cpu, device := newRig(t, wavelift.CPU, profile.GFX1030, wavelift.FilterExact), newRig(t, wavelift.Vulkan, profile.GFX1030, wavelift.FilterHost)
		texels, r := make([]uint32, imageWords), rand.New(rand.NewPCG(0, 0))
		for i := range texels {
			texels[i] = r.Uint32() | 1<<6 // which is no reserved mode of BC7
		}
		const at = 0x7_0000_0000
		for _, r := range []*rig{cpu, device} {
			if err := r.gpu.Map(at, bytesOf(texels)); err != nil {
				t.Fatal(err)
			}
		}
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			r := rand.New(rand.NewPCG(seed, 0))
			s := newRandomSample(r)
			s.at = at
			var points []point
			var exact, near [][]uint32
			for i := range lanes {
				points = append(points, s.randomPoint(r))
				exact, near = append(exact, s.input(points[i])), append(near, s.around(points[i])...)
			}
			got, wanted := device.run(s.code(), s.descriptors(), exact...), cpu.run(s.code(), s.descriptors(), near...)
			each := len(wanted) / lanes
			for i := range 4 * lanes {
				lane, channel := i/4, i%4
				low, high := inf, -inf
				for _, result := range wanted[lane*each:][:each] {
					low, high = min(low, math.Float32frombits(result[channel])), max(high, math.Float32frombits(result[channel]))
				}
				slack := s.absolute + s.relative*min(max(-low, high), math.MaxFloat32)
				if x := math.Float32frombits(got[lane][channel]); !(x >= low-slack && x <= high+slack) && !math.IsNaN(float64(low)) {
					t.Errorf("seed %d: channel %d is %v, want %v to %v\n%s\nof %+v\nat %+v", seed, channel, x, low, high, s.code(), *s, points[lane])
					break
				}
			}
		}
	})
}
