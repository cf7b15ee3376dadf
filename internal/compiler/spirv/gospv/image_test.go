package gospv_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// knownImageParameters is how many of a built-in's first parameters a translation knows.
var knownImageParameters = map[*builtin.Function]int{
	texture.IntersectRayBuiltin: 4, texture.GradientsBuiltin: 1, texture.LevelOfDetailBuiltin: 7,
	texture.SampleBuiltin: 7, texture.CheckBuiltin: 7, texture.BorderEntryBuiltin: 7,
	texture.LoadBuiltin: 3, texture.StoreBuiltin: 3, texture.SizeBuiltin: 3, texture.NarrowBuiltin: 1,
	texture.LocateBuiltin: 2, texture.DecodeElementBuiltin: 2, texture.EncodeElementBuiltin: 3,
	texture.UnboundAtBuiltin: 3, texture.UnboundInSampleBuiltin: 7, metadata.PendingAtBuiltin: 2, metadata.PendingInSampleBuiltin: 2,
	texture.ShapeOfBuiltin: 1, texture.LayoutOfBuiltin: 1, texture.WidenBuiltin: 1,
}

// imageState is an instruction, an image and a sampler that suit each other.
type imageState struct {
	config  texture.Config
	op      texture.Op
	words   [8]uint32
	shape   texture.Shape
	sampler texture.Sampler
}

func anyImageState(random *rand.Rand) imageState {
	n := random.Uint32N
	for {
		kind, levels, width := n(8), n(2)*n(8), n(300)
		s := imageState{
			config: texture.Config(n(4)),
			op:     texture.Op(kind) | texture.Op(random.Uint32()&random.Uint32())&(4*texture.OpChannel-1)&^(2*texture.OpAtomic64-1),
			words: [8]uint32{
				random.Uint32(),
				n(256) | n(8)/7*n(1024)<<8 | n(183)<<20 | width<<30,
				width>>2 | n(300)<<14,
				[]uint32{0o7654, n(1 << 12)}[n(2)] | n(2)*n(3)<<12 | levels<<16 | min(n(4), 1)*n(28)<<20 | n(6)<<25 | (8+kind)<<28,
				n(24) | n(2)*n(3)<<16,
				levels << 4,
				random.Uint32(),
			},
			sampler: texture.Sampler{
				random.Uint32() & 0xf8177fff &^ (n(2) * 0xe0100000) &^ (n(2) * 7 << 9),
				n(2)*n(512) | (0xfff>>n(4))<<12,
				n(2)*n(1<<14) | random.Uint32()&0x0ff00000,
				random.Uint32(),
			},
		}
		s.sampler[0] |= n(8) / 7 << 15
		s.shape = texture.ShapeOf(s.config, s.words)
		if kind < uint32(texture.Dim2DMSAA) {
			s.op |= texture.OpSample
		}
		if texture.Check(s.op, s.shape, s.sampler) == texture.NoProblem {
			return s
		}
	}
}

// shapeArguments replaces arbitrary arguments by those that reach deep into a built-in.
func (s imageState) shapeArguments(r *builtin.Function, args []uint64, random *rand.Rand) {
	n, layout := random.Uint32N, texture.LayoutOf(s.config, s.words)
	number := func() uint32 { return math.Float32bits(float32(random.NormFloat64())) }
	mostly := func() uint32 {
		if n(8) == 0 {
			return uint32(anyBits(random, builtin.Word, nil))
		}
		return math.Float32bits(float32(random.NormFloat64()) + 0.75)
	}
	// A denormal that repeats reads a table's first or last entry, which only a real table has alike.
	whole := func() uint32 { return math.Float32bits(float32(n(14))) }
	small := func() uint32 { return number() - n(8)<<23 }
	texel := texture.Texel{X: n(1 + n(300)), Y: n(2) * n(1+n(300)), Z: n(2) * n(4), Level: n(2) * n(8), Sample: n(2) * n(4)}
	point := texture.Point{
		Coordinates: [3]uint32{mostly(), mostly(), mostly()}, LOD: mostly(), MinLOD: mostly(), Reference: mostly(),
		Gradients: [2][3]uint32{{small(), small(), small()}, {small(), mostly(), small()}},
		Offsets:   random.Uint32(), Border: [4]uint32{number(), number(), number(), mostly()},
	}
	copy(args, flatten(reflect.ValueOf(map[*builtin.Function][]any{
		texture.SampleBuiltin:           {s.op, s.shape, s.sampler, layout, point},
		texture.LevelOfDetailBuiltin:    {s.op, s.shape, s.sampler, layout, point},
		texture.GradientsBuiltin:        {2 + n(2), mostly(), mostly(), whole(), mostly(), mostly(), whole(), mostly(), mostly(), whole()},
		texture.CheckBuiltin:            {s.op ^ texture.Op(1<<n(16)), s.shape},
		texture.BorderEntryBuiltin:      {s.op, s.shape, s.sampler},
		texture.LoadBuiltin:             {s.op, s.shape, layout, texel},
		texture.StoreBuiltin:            {s.op, s.shape, layout, texel},
		texture.SizeBuiltin:             {s.op, s.shape, layout, n(8)},
		texture.UnboundAtBuiltin:        {s.op, s.shape, layout, texel},
		texture.UnboundInSampleBuiltin:  {s.op, s.shape, s.sampler, layout, point},
		texture.UnboundInBufferBuiltin:  {[4]uint32{random.Uint32(), random.Uint32(), n(99), random.Uint32()}, n(64), n(99), n(99), n(9), 1 + n(16)},
		metadata.PendingAtBuiltin:       {n(2), n(2), s.shape, layout, s.words, texel},
		metadata.PendingInSampleBuiltin: {n(2), n(2), s.shape, layout, s.words, s.op, s.sampler, point},
		texture.FiniteBuiltin:           {n(33)},
		texture.LocateBuiltin:           {s.shape, layout, texel},
		texture.NarrowBuiltin:           {n(4)},
		texture.NarrowingOfBuiltin:      {n(183)},
		texture.WidenBuiltin:            {n(183)},
		texture.ShapeOfBuiltin:          {s.config, s.words},
		texture.LayoutOfBuiltin:         {s.config, s.words},
		texture.DecodeElementBuiltin:    {n(80), n(1 << 12)},
		texture.EncodeElementBuiltin:    {n(80), n(1 << 12), 1 + n(4)},
		texture.IntersectRayBuiltin:     {n(9), n(2)<<31 | n(9)<<23, n(9), 8<<28 | n(2)<<24, layout.Base, uint64(n(1 << 12)), uint64(n(1 << 15)), [10]uint32{number(), number(), number(), number(), number(), number(), number(), number(), number(), number()}},
	}[r])))
}

// flatten lists the integers in a value, as a built-in takes them.
func flatten(v reflect.Value) (flat []uint64) {
	switch v.Kind() {
	case reflect.Interface:
		return flatten(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			flat = append(flat, flatten(v.Field(i))...)
		}
	case reflect.Array, reflect.Slice:
		for i := range v.Len() {
			flat = slices.Concat(flat, flatten(v.Index(i)))
		}
	default:
		flat = []uint64{v.Uint()}
	}
	return flat
}
