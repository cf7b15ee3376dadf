package stage

import (
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// A host gives a shader that runs for each sample its depth and 1/w in one place, and the
// guest may want the other. Both are linear in the window, so their derivatives move them.

// The axes of a position.
const (
	depthAxis      = 2
	reciprocalAxis = 3
)

// positionOf says which part of the position an input is made from, and where.
func (s *Fragment) positionOf(in work.Input) (axis int, at work.Location, ok bool) {
	switch in {
	case work.PositionZ:
		return depthAxis, s.PositionAt, true
	case work.PositionW:
		return reciprocalAxis, s.PositionAt, true
	case work.PullModel, work.PullModel + 1, work.PullModel + 2:
		return reciprocalAxis, work.AtCenter, true
	}
	return 0, 0, false
}

// mustMove reports whether the host has an input's part of the position in the other place.
func (s *Fragment) mustMove(in work.Input) bool {
	axis, at, ok := s.positionOf(in)
	return ok && s.PerSample && (at == work.AtCenter) != (axis == reciprocalAxis && s.ReciprocalAtCenter)
}

// position returns the depth or 1/w that an input is made from.
func (s *Fragment) position(in work.Input) spv.ID {
	w := s.w
	axis, at, _ := s.positionOf(in)
	if !s.mustMove(in) {
		return w.fragCoord(axis)
	}
	move := spv.OpFSub
	if at == work.AtCenter {
		move = spv.OpFAdd
	}
	return w.Op(move, w.f32, w.fragCoord(axis), w.part(w.f32, w.Op(spv.OpLoad, w.m.Vector(w.f32, 4), w.privateVector(&s.toCenter)), axis))
}

// measureToCenter comes before the program, where derivatives are defined.
func (s *Fragment) measureToCenter(w *writer) {
	position := w.input(spv.BuiltInFragCoord, w.m.Vector(w.f32, 4))
	var offset [2]spv.ID
	for axis := range offset {
		offset[axis] = w.Op(spv.OpFSub, w.f32, w.m.F32(0.5), w.Ext(spv.GLSLFract, w.f32, w.part(w.f32, position, axis)))
	}
	w.Do(spv.OpStore, w.privateVector(&s.toCenter), w.change(position, offset))
}

// change returns how a vector that is linear in the window changes over an offset.
func (w *writer) change(x spv.ID, offset [2]spv.ID) spv.ID {
	vector := w.m.Vector(w.f32, 4)
	along := func(derivative spv.Op, by spv.ID) spv.ID {
		return w.Op(spv.OpVectorTimesScalar, vector, w.Op(derivative, vector, x), by)
	}
	return w.Op(spv.OpFAdd, vector, along(spv.OpDPdx, offset[0]), along(spv.OpDPdy, offset[1]))
}
