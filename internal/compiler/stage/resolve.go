package stage

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Resolve is the fragment shader of a resolve, which reads the samples from the
// image at ResolveBinding. It is comparable.
type Resolve struct {
	From    ColorFormat
	Samples uint32
	To      Output
}

// ResolveBinding is where ImageSet has a colour target in its own format.
const ResolveBinding = 3

// ResolveVaryings is what a Resolve wants of the vertex shader.
func ResolveVaryings() (v Varyings) {
	v.add(work.Layer, flatClass, maxLocations)
	return v
}

// Module returns its SPIR-V. It gives the mean of the samples, or the first if
// they are integers.
func (r *Resolve) Module() ([]uint32, error) {
	const arrayed, multisampled, sampled = 1, 1, 1
	w := newModule(spv.ExecutionModelFragment)
	m := w.m
	m.ExecutionMode(w.Function, spv.ExecutionModeOriginUpperLeft)
	varyings := ResolveVaryings()
	layer := w.part(w.u32, w.Op(spv.OpLoad, m.Vector(w.u32, 4), w.varyings(&varyings, spv.StorageClassInput)[0]), 0)

	component, one, samples := w.f32, m.U32(math.Float32bits(1)), r.Samples
	switch r.From.Number {
	case texture.Uint:
		component, one, samples = w.u32, m.U32(1), 1
	case texture.Sint:
		component, one, samples = m.Declare(spv.OpTypeInt, 0, 32, 1), m.U32(1), 1
	}
	t, texel := m.Declare(spv.OpTypeImage, 0, component, spv.ID(spv.Dim2D), 0, arrayed, spv.ID(min(r.Samples-1, multisampled)), sampled, 0), m.Vector(component, 4)
	source, at := w.image(t, ResolveBinding), w.vector(w.u32, w.pixel(0), w.pixel(1), layer)
	fetch := func(sample uint32) spv.ID {
		if r.Samples == 1 {
			return w.Op(spv.OpImageFetch, texel, source, at)
		}
		return w.Op(spv.OpImageFetch, texel, source, at, spv.ID(spv.ImageOperandsSample), m.U32(sample))
	}
	mean := fetch(0)
	if samples > 1 {
		for sample := uint32(1); sample < samples; sample++ {
			mean = w.Op(spv.OpFAdd, texel, mean, fetch(sample))
		}
		mean = w.Op(spv.OpVectorTimesScalar, texel, mean, m.F32(1/float32(samples)))
	}
	color := [4]spv.ID{m.U32(0), m.U32(0), m.U32(0), one}
	for host, c := range r.From.Channels {
		if c.Width == 0 {
			continue
		}
		color[c.Guest] = w.part(component, mean, host)
		if component != w.u32 {
			color[c.Guest] = w.bits(color[c.Guest])
		}
	}
	r.To.declare(w, 0, color)
	return w.finish()
}
