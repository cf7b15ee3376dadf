package stage

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// FitsVertex reports whether a vertex shader that sees only its own vertex can do
// all that r asks for.
func (r *Raster) FitsVertex() bool {
	const wholePrimitive = setup.Biased | setup.Banded | setup.UsesViewport
	if r.Style.HostVertsPerPrim() != 3 || r.Style&wholePrimitive != 0 || r.CullDistances != 0 || r.DropsDegenerates && r.Varyings.count >= r.FilterLocations {
		return false
	}
	provokes := r.Style&setup.UsesLayer != 0
	for _, l := range r.Varyings.locations[:r.Varyings.count] {
		for _, in := range l.inputs[:l.count] {
			n, _, _, isTerm := in.AttributeTerm()
			switch {
			case in >= unitInputs, in == work.Layer:
			case in >= sourceInputs || !isTerm || r.Attributes[n].Source != work.Flat && r.Attributes[n].Source != work.Constant:
				return false
			default:
				provokes = provokes || r.Attributes[n].Source == work.Flat
			}
		}
	}
	return !provokes || r.Style&setup.ProvokingLast == 0
}

// Vertex gives a program that handles one vertex in each lane the inputs and
// outputs of a vertex shader. Its push constants are a setup.Frame.
type Vertex struct {
	Raster
	exporter
}

// AsVertex rewrites a primitive or vertex program as a vertex shader's, if all
// that it does to primitives is to pass them on. Whether its lanes keep to
// themselves is then for the optimiser to say.
func (r *Raster) AsVertex(f *ir.Func) (*ir.Func, *Vertex) {
	f = forOneVertex(f)
	if f == nil {
		return nil, nil
	}
	s := &Vertex{Raster: *r}
	for v := range f.All {
		switch n := &f.Nodes[v]; {
		case n.Op == ir.Export:
			s.exported[n.Imm] = true
		case n.Op == ir.LaneInput && work.Input(n.Imm) > work.InstanceID, writesMemory(f, v), n.IsAccess() && n.Access().Space == ir.LDS:
			return nil, nil
		}
	}
	return f, s
}

// Model is the stage's execution model.
func (s *Vertex) Model() spv.ExecutionModel { return spv.ExecutionModelVertex }

// Finish has nothing to do.
func (s *Vertex) Finish(f *ir.Func) *ir.Func { return f }

// Begin starts the entry point.
func (s *Vertex) Begin(*spv.Function) {}

// Input returns a vertex's or an instance's id, or the DrawNumber.
func (s *Vertex) Input(f *spv.Function, op ir.Op, imm uint64) spv.ID {
	w := s.writeTo(f)
	if op == ir.WaveInput {
		w.m.Capability(spv.CapabilityDrawParameters)
		return w.input(spv.BuiltInDrawIndex, w.u32)
	}
	if work.Input(imm) == work.InstanceID {
		return w.input(spv.BuiltInInstanceIndex, w.u32)
	}
	indices := w.pushed(unsafe.Offsetof(setup.Frame{}.Indices), unsafe.Sizeof(setup.Indices{}))
	return w.call(setup.VertexIDBuiltin, unknown(indices...), unknown(w.input(spv.BuiltInVertexIndex, w.u32)))[0]
}

// End hands the exports to the host.
func (s *Vertex) End(entry *spv.Function, _ []spv.ID) {
	s.writeTo(entry)
	s.writeVertex()
}

func (s *Vertex) layer() spv.ID {
	w := s.w
	if s.Style&setup.UsesLayer == 0 {
		return w.m.U32(0)
	}
	return s.exportOf(work.TargetLayer)
}

// withinTargets clamps a layer. A pixel program sees the one that was exported.
func (w *writer) withinTargets(layer spv.ID) spv.ID {
	return w.Ext(spv.GLSLUMin, w.u32, layer, w.pushed(unsafe.Offsetof(setup.Frame{}.LastLayer), 4)[0])
}

func (s *Vertex) exports(first work.Output, n int) (list fields) {
	for i := range work.Output(n) {
		list = append(list, s.exportOf(first+i))
	}
	return list
}

// placed returns the position in the host's clip space, and its distances to the near and far planes.
func (s *Vertex) placed(frame fields) fields {
	return s.w.call(setup.PlaceBuiltin, known(uint32(s.Style)), unknown(frame...), unknown(s.exports(work.Position, 4)...))
}

func (s *Vertex) writeVertex() {
	w := s.w
	frame := w.pushed(0, unsafe.Sizeof(setup.Frame{}))
	placed := s.placed(frame)
	distances, layer := append(s.exports(work.Distance, work.MaxDistances), placed[4:]...), s.layer()
	if s.Style&setup.UsesPlanes != 0 {
		table := frame.at(unsafe.Offsetof(setup.Frame{}.Table), unsafe.Sizeof(setup.Frame{}.Table))
		distances = append(distances, w.call(setup.PlaneDistancesBuiltin, known(uint32(s.Style)), unknown(table...), unknown(s.exports(work.Position, 4)...))...)
	}
	s.writePosition(w, placed[:4], distances)
	switch {
	case s.Style&setup.UsesLayer == 0, w.elements != 0: // a mesh shader gives it to its primitives
	case s.DropsDegenerates:
		w.Do(spv.OpStore, s.layerAfterVaryings(w, spv.StorageClassOutput, w.u32), w.withinTargets(layer))
	default:
		w.writeLayer(w.withinTargets(layer))
	}
	s.writeVaryings(w, placed[3], func(in work.Input) spv.ID {
		if n, channel, _, ok := asInterpolated(in); ok {
			return s.exportOf(work.Parameter(int(s.Attributes[n].Parameter), channel))
		}
		switch n, channel, term, ok := in.AttributeTerm(); {
		case !ok:
			return layer
		case term != work.P0:
			return w.m.U32(0)
		case s.Attributes[n].Source == work.Constant:
			return w.m.U32(s.Attributes[n].Value[channel])
		default:
			return s.exportOf(work.Parameter(int(s.Attributes[n].Parameter), channel))
		}
	})
}
