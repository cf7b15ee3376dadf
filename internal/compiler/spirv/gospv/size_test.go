package gospv_test

import (
	"reflect"
	"testing"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/work"
)

// A use is a built-in as translations commonly call it.
type use struct {
	name     string
	function *builtin.Function
	known    map[int]uint64
	most     int // instructions
}

func imageUse(name string, r *builtin.Function, op texture.Op, format, mode, levels, selects uint32, sampler texture.Sampler, most int) use {
	const rbPlus, type2D = 1, 9
	shape := texture.ShapeOf(rbPlus, [8]uint32{1: format << 20, 3: selects | (levels-1)<<16 | mode<<20 | type2D<<28, 5: (levels - 1) << 4})
	u := use{name, r, map[int]uint64{}, most}
	known := flatten(reflect.ValueOf([]any{op | texture.Op(texture.Dim2D), shape, sampler}))
	for i, bits := range known[:knownImageParameters[r]] {
		u.known[i] = bits
	}
	if r == texture.SampleBuiltin { // an instruction with no level gives zeros for both
		lod := len(r.Params) - len(flatten(reflect.ValueOf(texture.Point{}))) + 3
		u.known[lod], u.known[lod+1] = 0, 0
	}
	return u
}

func patchUse(name string, r *builtin.Function, domain work.Domain, most int) use {
	mode := tessellator.ModeOf(&work.Tessellation{Domain: domain, Spacing: work.OddSpacing})
	u := use{name, r, map[int]uint64{0: uint64(mode)}, most}
	if r != tessellator.PatchOfBuiltin {
		u.known[1], u.known[2] = 64, 64
	}
	return u
}

func commonUses() []use {
	const (
		r32Float, rgba8, rgba16Float, srgb, bc1, bc7 = 22, 56, 71, 130, 169, 181
		linearRows, depth, render                    = 0, 24, 27
		red, all                                     = 0o1004, 0o7654
		bilinear, trilinear                          = 5 << 20, 5<<20 | 2<<26
		sample                                       = texture.OpSample
	)
	clamped, repeated := texture.Sampler{0o222 | 1<<12, 0xfff << 12, bilinear}, texture.Sampler{0, 0xfff << 12, trilinear}
	load, store, filter := texture.LoadBuiltin, texture.StoreBuiltin, texture.SampleBuiltin
	return []use{
		imageUse("load linear R32F", load, 0, r32Float, linearRows, 1, red, clamped, 20),
		imageUse("load tiled RGBA8", load, 0, rgba8, render, 1, all, clamped, 72),
		imageUse("store tiled RGBA8", store, texture.OpStore, rgba8, render, 1, all, clamped, 115),
		imageUse("bilinear compare D32", filter, sample|texture.OpCompare, r32Float, depth, 1, red, clamped, 140),
		imageUse("bilinear R32F", filter, sample, r32Float, render, 1, red, clamped, 205),
		imageUse("bilinear RGBA8", filter, sample, rgba8, render, 1, all, clamped, 205),
		imageUse("bilinear RGBA16F", filter, sample, rgba16Float, render, 1, all, clamped, 700),
		imageUse("bilinear BC1 at level 0", filter, sample, bc1, render, 8, all, repeated, 530),
		imageUse("bilinear BC7", filter, sample, bc7, render, 1, all, repeated, 2050),
		imageUse("trilinear sRGB with derivatives", filter, sample|texture.OpGradients, srgb, render, 8, all, repeated, 650),
		patchUse("prepare a triangle patch", tessellator.PatchOfBuiltin, work.TriangleDomain, 580),
		patchUse("prepare a quad patch", tessellator.PatchOfBuiltin, work.QuadDomain, 810),
		patchUse("counts of a triangle patch", tessellator.CountsOfBuiltin, work.TriangleDomain, 12),
		patchUse("lane of a triangle patch", tessellator.LaneOfBuiltin, work.TriangleDomain, 355),
		patchUse("lane of a quad patch", tessellator.LaneOfBuiltin, work.QuadDomain, 450),
		patchUse("lane of isolines", tessellator.LaneOfBuiltin, work.Isolines, 66),
		{"any load", load, nil, 2800},
		{"any sample", filter, nil, 6300},
	}
}

func (u use) trial() trial {
	t := trial{Function: u.function, lanes: make([][]uint64, groupLanes)}
	args := make([]uint64, len(u.function.Params))
	for i, bits := range u.known {
		t.known, args[i] = t.known|1<<i, bits
	}
	for lane := range t.lanes {
		t.lanes[lane] = args
	}
	return t
}

// The limits are a little above today's sizes: a rule that stops folding shows here.
func TestCommonUsesStaySmall(t *testing.T) {
	for _, u := range commonUses() {
		if got := gospv.Specialise(u.function, u.trial().values()).Instructions(); got > u.most {
			t.Errorf("%s has %d instructions, want at most %d", u.name, got, u.most)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, u := range commonUses() {
		b.Run(u.name, func(b *testing.B) {
			try := u.trial()
			if err := gospv.Prepare(u.function); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := try.module(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(gospv.Specialise(u.function, try.values()).Instructions()), "instructions")
		})
	}
}

// BenchmarkDriver times the driver's compiler. Turn off its cache: for Mesa,
// with MESA_SHADER_CACHE_DISABLE=true.
func BenchmarkDriver(b *testing.B) {
	device := openDevice(b)
	for _, u := range commonUses() {
		b.Run(u.name, func(b *testing.B) {
			try := u.trial()
			module, err := try.module()
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				try.runOn(b, device, module)
			}
		})
	}
}
