package gputest

import (
	"math"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
)

const (
	operands2D = ", s[8:15], s[16:19] dmask:0x1 dim:SQ_RSRC_IMG_2D\n"
	compare    = "image_sample_c_lz v20, v[4:6]" + operands2D
)

func TestTheOpcodeDecidesWhetherASampleCompares(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		for _, c := range []struct{ format, mode, texel, sampled uint32 }{
			{r32Float, swizzleZ, 0x3f400000, 0x3f400000},
			{r32Float, 0, 0x3f400000, 0x3f400000},
			{r16Unorm, swizzleZ, 0xffff, 0x3f800000},
			{rgba8, 0, 0x000000ff, 0x3f800000},
			{r32Uint, 0, 3, 3},
		} {
			texels := make([]uint32, 64<<10/4)
			texels[0] = c.texel
			i := image{at: r.place(texels), format: c.format, mode: c.mode}
			r.expect(compare+"image_sample_lz v21, v[5:6]"+operands2D,
				i.with(sampler{compare: less}), floats(0.5, 0.5, 0.5), []uint32{0x3f800000, c.sampled})
		}
	})
}

// The dispatch writes guest memory, and compares with the far corners of a
// depth image of several blocks.
func TestADispatchBindsTheWholeImage(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const size = 300
		i := image{at: r.place(make([]uint32, 9*64<<10/4)), format: r32Float, mode: swizzleZ, width: size, height: size}
		var texels, points [][]uint32
		for corner := range uint32(4) {
			x, y := corner%2*(size-1), corner/2*(size-1)
			texels = append(texels, []uint32{x, y, math.Float32bits(float32(corner))})
			points = append(points, floats(1.5, float32(corner%2), float32(corner/2)))
		}
		r.run("image_store v6, v[4:5], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm", i.words(), texels...)
		for corner, got := range r.run(compare, i.with(sampler{compare: less}), points...) {
			if want := floats(0, 0, 1, 1)[corner]; got[0] != want {
				r.Errorf("corner %d gives %#x, want %#x", corner, got[0], want)
			}
		}
	})
}

func TestEachTexelIsComparedAndThenFiltered(t *testing.T) {
	onEachFilter(t, func(r *rig) {
		i := image{at: r.rows(floats(0.25, 0.75)), format: r32Float, width: 2}
		references := []float32{0.1, 0.25, 0.4, 0.75, 0.9, float32(math.NaN())}
		var inputs [][]uint32
		for _, reference := range references {
			inputs = append(inputs, floats(reference, 0.375, 0.5)) // a quarter of the way to the second texel
		}
		for function := range uint32(8) {
			passes := func(a, b float32) float32 {
				if []bool{false, a < b, a == b, a <= b, a > b, a != b, a >= b, true}[function] {
					return 1
				}
				return 0
			}
			nearest, linear := r.run(compare, i.with(sampler{compare: function}), inputs...), r.run(compare, i.with(sampler{compare: function, linear: true}), inputs...)
			for lane, x := range references {
				got, want := []uint32{nearest[lane][0], linear[lane][0]}, floats(passes(x, 0.25), 0.75*passes(x, 0.25)+0.25*passes(x, 0.75))
				if !slices.Equal(got, want) {
					r.Errorf("function %d, reference %v: got %x, want %x", function, x, got, want)
				}
			}
		}
		r.expect(compare, i.with(sampler{compare: less, linear: true}), floats(0.4, 0.5, 0.5), floats(0.5))
	})
}

func TestWhatNeedsANewTranslation(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		i, s := image{at: r.rows(floats(0.25, 0.75)), format: r32Float, width: 2}, sampler{compare: less}
		// A module is made for a number of regions, so this test must not cross a limit as it maps more.
		for range 40 {
			r.place([]uint32{0})
		}
		for _, step := range []struct {
			name         string
			change       func()
			want         float32
			translations int
		}{
			{"the first dispatch", func() {}, 1, 1},
			{"another address", func() { i.at = r.rows(floats(0.75, 0.25), floats(0.75, 0.25)) }, 0, 0},
			{"another size", func() { i.height = 2 }, 0, 0},
			{"another function", func() { s.compare = 4 }, 1, 1},
			{"another filter", func() { s.linear = true }, 0.5, 1},
			{"another float mode", func() { r.mode = 0xc0 }, 0.5, 1},
			{"another numeric type", func() { i.format = r32Uint }, 0, 1},
			{"an earlier state", func() { i.format = r32Float }, 0.5, 0},
		} {
			step.change()
			before := r.gpu.Stats().Translations
			r.expect(compare, i.with(s), floats(0.4, 0.5, 0.5), floats(step.want))
			// The CPU specialises on no descriptor, so it may translate less.
			if got := r.gpu.Stats().Translations - before; got > step.translations || got < step.translations && r.gpu.Backend() == wavelift.Vulkan {
				r.Errorf("%s took %d translations, want %d", step.name, got, step.translations)
			}
		}
	})
}

func TestComparesThatAreRefused(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		descriptors := image{at: r.rows(floats(1)), format: r32Float}.with(sampler{compare: less})
		r.expectRefusal("image_sample_c_lz v20, v[4:6], s[8:15], s[40:43] dmask:0x1 dim:SQ_RSRC_IMG_2D", descriptors, "image_sample_c_lz", "sampler")
		r.expectRefusal("s_load_dwordx4 s[16:19], s[0:1], 0x80000"+wait+compare, descriptors, "sampler")
	})
}
