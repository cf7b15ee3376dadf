package texture

import (
	"reflect"
	"slices"
)

// QuadKey is all that the content of a quad table depends on, besides the
// image's bytes.
type QuadKey struct {
	Config  Config
	Image   [8]uint32
	Sampler Sampler // its address modes
}

// SampleArgs are the arguments of SampleRoutine, or whatever stands for them.
type SampleArgs[T any] []T

const sampleFacts = 7 // an Op, a Shape and a Sampler

var (
	layoutScalars = len(scalarsOf(Layout{}))
	firstOfLayout = slices.Index(scalarsOf(Layout{First: Level{Width: 1}}), 1)
	pointFields   = scalarsOf(Point{LOD: 1, Reference: 2})
)

// Facts returns the Op, the Shape and the Sampler.
func (a SampleArgs[T]) Facts() []T { return a[:sampleFacts] }

// Bytes returns the image's size.
func (a SampleArgs[T]) Bytes() T { return a[sampleFacts+1] }

// Size returns the width and the height of the base level.
func (a SampleArgs[T]) Size() []T { return a[sampleFacts+firstOfLayout:][:2] }

func (a SampleArgs[T]) point() []T { return a[sampleFacts+layoutScalars:] }

// Levels returns the level of detail and the least one.
func (a SampleArgs[T]) Levels() []T { return a.point()[slices.Index(pointFields, 1):][:2] }

// At returns the last arguments of SampleQuadRoutine.
func (a SampleArgs[T]) At() []T {
	return []T{a.point()[0], a.point()[1], a.point()[slices.Index(pointFields, 2)]}
}

// QuadsFor reports whether a table can serve a sample, and returns the part of
// the sampler that it depends on. levels is nil if they are not known.
func QuadsFor(facts, levels []uint32) (modes Sampler, ok bool) {
	op, s, p := Op(facts[0]), Shape{facts[1], facts[2]}, Sampler(facts[3:])
	e := s.encoding()
	if op.dim() != Dim2D || s.kind() != Dim2D || op.has(OpOffset) || !p.normalized(op) || p.anisotropy(op, s) != 0 ||
		e == 0 || e.bytes() > 4 && e.packing() == plain || e.packing() == bc6 || Check(op, s, p) != NoProblem {
		return modes, false
	}
	for axis := range uint32(2) {
		if mode := p.mode(op, axis); mode != repeat && mode != clampToEdge {
			return modes, false
		}
	}
	magnified := s.Form&formMinLOD == 0 && (op.has(OpBaseLevel) || levels != nil && !op.has(OpGradients) &&
		p.clampDetail(p.footprint(op, s, Level{}, Point{LOD: levels[0]}).detail, levels[1], 0) == 0)
	linear := op.has(OpGather) || p.linear(0) && (magnified || p.linear(1))
	return Sampler{p[0] & 0o77}, linear && (magnified || !s.hasLevels() || p.mipFilter() == filterNone)
}

// Scalars returns a layout as routines take it.
func (l Layout) Scalars() []uint64 { return scalarsOf(l) }

func scalarsOf(value any) (flat []uint64) {
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		case reflect.Array:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		default:
			flat = append(flat, v.Uint())
		}
	}
	walk(reflect.ValueOf(value))
	return flat
}
