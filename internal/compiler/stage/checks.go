package stage

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// atInfinity can only be a place outside its triangle: that of a helper, or the centre of a partly covered pixel.
var atInfinity = ir.Problem{What: "interpolation beside a pixel whose 1/w is exactly 0 is not supported on this device"}

// Check refuses the pixels whose varyings the host has lost.
func (s *Fragment) Check(entry *spv.Function, stop spirv.StopIf) {
	w := s.writeTo(entry)
	if s.centroidLost != 0 {
		stop(s.centroidLost, 0, atInfinity, w.m.U32(0))
	}
	if !s.crossesLanes && s.Samples == 1 {
		return
	}
	for c := class(classesOfWeight); c < flatClass; c++ {
		unit, ok := s.unit(c)
		if !ok {
			continue
		}
		if s.crossesLanes { // so that it is not finite if that of any pixel in the quad is not
			w.m.Capability(spv.CapabilityDerivativeControl)
			unit = w.Op(spv.OpDPdyFine, w.f32, w.Op(spv.OpDPdxFine, w.f32, unit))
		}
		const exponent = 0x7f80_0000
		stop(w.Op(spv.OpIEqual, w.boolean, w.with(spv.OpBitwiseAnd, w.bits(unit), exponent), w.m.U32(exponent)), 0, atInfinity, w.m.U32(0))
	}
}

// HearHelpers reports whether a helper invocation may have a stop, and if so keeps
// them until the end. Where they cannot load, live ones do it for them.
func (s *Fragment) HearHelpers() bool {
	heard := s.helpersMayStop && !s.HelpersCannotLoad
	s.needsHelpers = s.needsHelpers || heard
	return heard
}
