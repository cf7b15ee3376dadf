package stage

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// A host's centroid is of its choosing, and some hosts interpolate at an offset with
// no regard for perspective. So such varyings arrive at the centre, and are moved. A
// varying over w is linear in the window, as 1/w is, so their derivatives are exact.

// Centroid is a sample, and its offset in sixteenths of a pixel. The first in
// Pixel.Centroids that is covered is the centroid of a partly covered pixel.
type Centroid struct {
	Sample uint8
	Offset [2]int8
}

func (l location) isAtCentroid() bool { return l.class != flatClass && l.class.at() == work.AtCentroid }

// ReadsCentroid reports whether anything is interpolated there.
func (s *Fragment) ReadsCentroid() bool {
	return slices.ContainsFunc(s.Varyings.locations[:s.Varyings.count], location.isAtCentroid)
}

// atCentroid returns the variable in which moveToCentroid leaves a location.
func (s *Fragment) atCentroid(location int) spv.ID { return s.w.privateVector(&s.centroids[location]) }

// moveToCentroid comes before the program, where derivatives are defined.
func (s *Fragment) moveToCentroid(w *writer) {
	vector, covered := w.m.Vector(w.f32, 4), s.coverage()
	sample, offset := w.m.U32(0), [2]spv.ID{w.m.F32(0), w.m.F32(0)}
	for _, c := range slices.Backward(s.Centroids[:s.Samples]) {
		has := w.isNonZero(w.with(spv.OpBitwiseAnd, covered, 1<<c.Sample))
		sample = w.Op(spv.OpSelect, w.u32, has, w.m.U32(uint32(c.Sample)), sample)
		for axis := range offset {
			offset[axis] = w.Op(spv.OpSelect, w.f32, has, w.m.F32(float32(c.Offset[axis])/16), offset[axis])
		}
	}
	moved := func(x spv.ID) spv.ID { return w.Op(spv.OpFAdd, vector, x, w.change(x, offset)) }
	overW := w.Op(spv.OpCompositeConstruct, vector, slices.Repeat([]spv.ID{w.fragCoord(3)}, 4)...)
	partly := w.both(w.isNonZero(covered), w.Op(spv.OpINotEqual, w.boolean, covered, w.m.U32(1<<s.Samples-1)))
	for i, variable := range w.varyings(&s.Varyings, spv.StorageClassInput) {
		l := s.Varyings.locations[i]
		if !l.isAtCentroid() {
			continue
		}
		center := w.Op(spv.OpLoad, vector, variable)
		var value spv.ID
		if s.Varyings.hostLinear(l.class) {
			value = moved(center)
		} else {
			value = w.Op(spv.OpFDiv, vector, moved(w.Op(spv.OpFMul, vector, center, overW)), moved(overW))
		}
		w.Do(spv.OpStore, s.atCentroid(i), w.Op(spv.OpSelect, vector, partly, value, center))
		// A centre outside the triangle may have a 1/w of 0, and so an infinite varying.
		lost := w.both(partly, w.Op(spv.OpAny, w.boolean, w.Op(spv.OpIsNan, w.m.Vector(w.boolean, 4), value)))
		if s.WrongAtSample {
			s.centroidLost = w.Op(spv.OpLogicalOr, w.boolean, cmp.Or(s.centroidLost, lost), lost)
			continue
		}
		w.m.Capability(spv.CapabilityInterpolationFunction)
		w.If(lost, func() {
			w.Do(spv.OpStore, s.atCentroid(i), w.Ext(spv.GLSLInterpolateAtSample, vector, variable, sample))
		}, nil)
	}
}
