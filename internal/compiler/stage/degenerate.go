package stage

import (
	"math/bits"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A host that cuts a triangle of no area can give it some, when it snaps the new vertices.
// lavapipe then interpolates as if it had none, and draws values from nowhere. So with
// Raster.DropsDegenerates such triangles never reach its clipper.

func (w *writer) isDegenerate(positions [3]fields) spv.ID {
	return w.call(setup.IsDegenerateBuiltin, unknown(w.pushed(0, unsafe.Sizeof(setup.Frame{}))...),
		unknown(positions[0]...), unknown(positions[1]...), unknown(positions[2]...))[0]
}

// layerAfterVaryings declares the variable in which the layer travels, since a geometry shader cannot read the built-in.
func (r *Raster) layerAfterVaryings(w *writer, class spv.StorageClass, t spv.ID) spv.ID {
	return w.atLocation(class, t, uint32(r.Varyings.count))
}

// DegenerateFilter returns the geometry shader that follows a guest's vertex shader with
// DropsDegenerates. It passes every other triangle on.
func (r *Raster) DegenerateFilter() ([]uint32, error) {
	w := newModule(spv.ExecutionModelGeometry)
	m := w.m
	m.Capability(spv.CapabilityGeometry)
	m.ExecutionMode(w.Function, spv.ExecutionModeTriangles)
	m.ExecutionMode(w.Function, spv.ExecutionModeInvocations, 1)
	m.ExecutionMode(w.Function, spv.ExecutionModeOutputTriangleStrip)
	m.ExecutionMode(w.Function, spv.ExecutionModeOutputVertices, 3)

	type passed struct{ t, from, to spv.ID }
	builtIn := func(b spv.BuiltIn, t spv.ID, decorations ...spv.Decoration) passed {
		return passed{t, w.declare(spv.StorageClassInput, m.Array(t, 3), b, nil), w.declare(spv.StorageClassOutput, t, b, decorations)}
	}
	all := []passed{builtIn(spv.BuiltInPosition, m.Vector(w.f32, 4), spv.DecorationInvariant)}
	if r.ClipDistances != 0 {
		m.Capability(spv.CapabilityClipDistance)
		all = append(all, builtIn(spv.BuiltInClipDistance, m.Array(w.f32, bits.OnesCount16(r.ClipDistances))))
	}
	for i, output := range w.varyings(&r.Varyings, spv.StorageClassOutput) {
		t := m.Vector(r.Varyings.locations[i].class.component(w), 4)
		all = append(all, passed{t, w.atLocation(spv.StorageClassInput, m.Array(t, 3), uint32(i)), output})
	}
	if r.Style&setup.UsesLayer != 0 {
		all = append(all, passed{w.u32, r.layerAfterVaryings(w, spv.StorageClassInput, m.Array(w.u32, 3)), w.declare(spv.StorageClassOutput, w.u32, spv.BuiltInLayer, nil)})
	}

	read := func(p passed, vertex int) spv.ID {
		return w.Op(spv.OpLoad, p.t, w.member(spv.StorageClassInput, p.t, p.from, vertex))
	}
	var positions [3]fields
	for vertex := range positions {
		for axis := range 4 {
			positions[vertex] = append(positions[vertex], w.bits(w.part(w.f32, read(all[0], vertex), axis)))
		}
	}
	w.If(w.Op(spv.OpLogicalNot, w.boolean, w.isDegenerate(positions)), func() {
		for vertex := range positions {
			for _, p := range all {
				w.Do(spv.OpStore, p.to, read(p, vertex))
			}
			w.Do(spv.OpEmitVertex)
		}
	}, nil)
	return w.finish()
}
