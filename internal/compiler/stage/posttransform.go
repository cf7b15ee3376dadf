package stage

import (
	"math"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Raster is what shapes the end of a vertex shader. It is comparable.
type Raster struct {
	Style         setup.Style
	ClipDistances uint16 // a bit for each of setup.Vertex.Distances that the host clips by
	CullDistances uint16
	Attributes    Attributes
	Varyings      Varyings
	// DropsDegenerates: triangles of no area must not reach the host. A guest's vertex shader
	// is then followed by a DegenerateFilter, which can read so many locations.
	DropsDegenerates bool
	FilterLocations  int
}

// PostTransform is a vertex shader that reads what a stage has exported. Its push
// constants are a setup.Frame. It is comparable.
type PostTransform struct {
	Raster
	Lanes  uint32
	Record setup.Record
}

// Module returns its SPIR-V.
func (r *PostTransform) Module() ([]uint32, error) {
	var v setup.Vertex
	var f setup.Frame
	w := newModule(spv.ExecutionModelVertex)
	frame := w.pushed(0, unsafe.Sizeof(f))
	vertex := w.call(setup.HostVertexBuiltin, known(uint32(r.Style)), known(Words(&r.Record)...),
		known(r.Lanes, uint32(r.ClipDistances), uint32(r.CullDistances)), knownTruth(r.DropsDegenerates), unknown(frame...), unknown(w.input(spv.BuiltInVertexIndex, w.u32)))
	field := func(offset uintptr) fields { return vertex[offset/4:] }

	layer := field(unsafe.Offsetof(v.Layer))[0]
	r.writePosition(w, field(unsafe.Offsetof(v.Position))[:4], field(unsafe.Offsetof(v.Distances)))
	if r.Style&setup.UsesLayer != 0 {
		w.writeLayer(w.withinTargets(layer))
	}
	if r.Style&setup.UsesViewport != 0 {
		w.m.Capability(spv.CapabilityShaderViewportIndex)
		w.output(spv.BuiltInViewportIndex, w.u32, field(unsafe.Offsetof(v.Viewport))[0])
	}

	records := append(unknown(frame.at(unsafe.Offsetof(f.Records), unsafe.Sizeof(f.Records))...), known(r.Record.Bytes-r.Record.Parameters)...)
	sources := vertex.at(unsafe.Offsetof(v.Sources), unsafe.Sizeof(v.Sources))
	weights := func(linear bool) fields {
		if linear {
			return field(unsafe.Offsetof(v.Linear))[:2]
		}
		return field(unsafe.Offsetof(v.Perspective))[:2]
	}
	made := map[setup.Channel]fields{}
	terms := func(c setup.Channel) fields {
		if made[c] == nil {
			made[c] = w.call(setup.TermsBuiltin, records, unknown(sources...), known(Words(&c)...))
		}
		return made[c]
	}
	r.writeVaryings(w, field(unsafe.Offsetof(v.Position))[3], func(in work.Input) spv.ID {
		if n, channel, class, ok := asInterpolated(in); ok {
			c := r.Attributes.channel(n, channel)
			if r.Style.HostVertsPerPrim() == 3 {
				return w.call(setup.ParameterBuiltin, records, unknown(field(unsafe.Offsetof(v.Own))[0]), known(c.Offset))[0]
			}
			t := terms(c)
			return w.call(setup.InterpolateBuiltin, unknown(t[work.P10], t[work.P20]), unknown(weights(class.linear())...), unknown(t[work.P0]))[0]
		}
		if in >= sourceInputs {
			return sources[in-sourceInputs]
		}
		if n, channel, term, ok := in.AttributeTerm(); ok {
			return terms(r.Attributes.channel(n, channel))[term]
		}
		if how, axis, ok := in.Weight(); ok {
			return weights(how.Linear)[axis]
		}
		return layer
	})
	return w.finish()
}

func (w *writer) writeLayer(layer spv.ID) {
	w.m.Capability(spv.CapabilityShaderLayer)
	w.output(spv.BuiltInLayer, w.u32, layer)
}

func (r *Raster) writePosition(w *writer, position, distances fields) {
	m := w.m
	// A second pass over the same triangles may test for equal depths.
	w.output(spv.BuiltInPosition, m.Vector(w.f32, 4), w.vector(w.f32, position...), spv.DecorationInvariant)
	var clips []spv.ID
	for i := range len(setup.Vertex{}.Distances) {
		if r.ClipDistances>>i&1 != 0 {
			clips = append(clips, w.float(distances[i]))
		}
	}
	if clips != nil {
		m.Capability(spv.CapabilityClipDistance)
		t := m.Array(w.f32, len(clips))
		w.output(spv.BuiltInClipDistance, t, w.Op(spv.OpCompositeConstruct, t, clips...))
	}
}

func (r *Raster) writeVaryings(w *writer, clipW spv.ID, value func(work.Input) spv.ID) {
	for i, variable := range w.varyings(&r.Varyings, spv.StorageClassOutput) {
		l, zero := &r.Varyings.locations[i], w.m.U32(0)
		words := fields{zero, zero, zero, zero}
		for j, in := range l.inputs[:l.count] {
			words[j] = w.m.U32(math.Float32bits(1))
			if in != unitInputs+work.Input(l.class) || l.class == flatClass {
				words[j] = value(in)
			}
			if l.class.linear() && r.Varyings.timesW {
				words[j] = w.bits(w.Op(spv.OpFMul, w.f32, w.float(words[j]), w.float(clipW)))
			}
		}
		w.store(variable, w.m.Vector(l.class.component(w), 4), w.vector(l.class.component(w), words...))
	}
}
