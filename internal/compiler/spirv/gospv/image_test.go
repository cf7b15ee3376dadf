package gospv_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// imageFacts is how many of a routine's first parameters a translation knows.
var imageFacts = map[*routine.Routine]int{
	texture.IntersectRayRoutine: 4, texture.GradientsRoutine: 1, texture.LevelOfDetailRoutine: 7,
	texture.SampleRoutine: 7, texture.CheckRoutine: 7, texture.BorderEntryRoutine: 7,
	texture.LoadRoutine: 3, texture.StoreRoutine: 3, texture.SizeRoutine: 3, texture.NarrowRoutine: 1,
	texture.LocateRoutine: 2, texture.DecodeElementRoutine: 2, texture.EncodeElementRoutine: 3,
	texture.UnboundAtRoutine: 3, texture.UnboundInSampleRoutine: 7, metadata.PendingAtRoutine: 2, metadata.PendingInSampleRoutine: 2,
	texture.ShapeOfRoutine: 1, texture.LayoutOfRoutine: 1, texture.WidenRoutine: 1,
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

// shapeArguments replaces arbitrary arguments by those that reach deep into a routine.
func (s imageState) shapeArguments(r *routine.Routine, args []uint64, random *rand.Rand) {
	n, layout := random.Uint32N, texture.LayoutOf(s.config, s.words)
	number := func() uint32 { return math.Float32bits(float32(random.NormFloat64())) }
	mostly := func() uint32 {
		if n(8) == 0 {
			return uint32(anyBits(random, routine.Word, nil))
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
	copy(args, flatten(reflect.ValueOf(map[*routine.Routine][]any{
		texture.SampleRoutine:           {s.op, s.shape, s.sampler, layout, point},
		texture.LevelOfDetailRoutine:    {s.op, s.shape, s.sampler, layout, point},
		texture.GradientsRoutine:        {2 + n(2), mostly(), mostly(), whole(), mostly(), mostly(), whole(), mostly(), mostly(), whole()},
		texture.CheckRoutine:            {s.op ^ texture.Op(1<<n(16)), s.shape},
		texture.BorderEntryRoutine:      {s.op, s.shape, s.sampler},
		texture.LoadRoutine:             {s.op, s.shape, layout, texel},
		texture.StoreRoutine:            {s.op, s.shape, layout, texel},
		texture.SizeRoutine:             {s.op, s.shape, layout, n(8)},
		texture.UnboundAtRoutine:        {s.op, s.shape, layout, texel},
		texture.UnboundInSampleRoutine:  {s.op, s.shape, s.sampler, layout, point},
		texture.UnboundInBufferRoutine:  {[4]uint32{random.Uint32(), random.Uint32(), n(99), random.Uint32()}, n(64), n(99), n(99), n(9), 1 + n(16)},
		metadata.PendingAtRoutine:       {n(2), n(2), s.shape, layout, s.words, texel},
		metadata.PendingInSampleRoutine: {n(2), n(2), s.shape, layout, s.words, s.op, s.sampler, point},
		texture.FiniteRoutine:           {n(33)},
		texture.LocateRoutine:           {s.shape, layout, texel},
		texture.NarrowRoutine:           {n(4)},
		texture.NarrowingOfRoutine:      {n(183)},
		texture.WidenRoutine:            {n(183)},
		texture.ShapeOfRoutine:          {s.config, s.words},
		texture.LayoutOfRoutine:         {s.config, s.words},
		texture.DecodeElementRoutine:    {n(80), n(1 << 12)},
		texture.EncodeElementRoutine:    {n(80), n(1 << 12), 1 + n(4)},
		texture.IntersectRayRoutine:     {n(9), n(2)<<31 | n(9)<<23, n(9), 8<<28 | n(2)<<24, layout.Base, uint64(n(1 << 12)), uint64(n(1 << 15)), [10]uint32{number(), number(), number(), number(), number(), number(), number(), number(), number(), number()}},
	}[r])))
}

// flatten lists the integers in a value, as a routine takes them.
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
