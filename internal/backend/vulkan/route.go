package vulkan

import (
	"errors"
	"math"
	"unique"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// A draw's vertex work takes the first backend.Route that its state and its program allow.

// shape is what a draw's numbers and its assembly leave open to its vertex stage.
type shape struct {
	stage.Assembly        // zero if only the CPU can assemble it
	Lanes          uint32 // of a group
	Vertex, Mesh   bool   // it may be such a shader
	Arguments      bool   // it is an indirect draw
}

// vertexVariant makes the best shader that it can of a program before the rasteriser.
type vertexVariant struct {
	shape
	raster  unique.Handle[stage.Raster]
	compute stage.Compute
	limits  stage.MeshLimits
}

func (v vertexVariant) Shape() any {
	if !v.Vertex && !v.Mesh {
		return []any{v.shape, v.compute}
	}
	return []any{v.shape, v.compute, v.limits, v.raster.Value()}
}

func (v vertexVariant) Adapt(f *ir.Func, d *work.Dispatch) (stage.Adapted, error) {
	var raster stage.Raster
	if v.Vertex || v.Mesh {
		f, raster = stage.FoldSwitches(f, &d.UserData), v.raster.Value()
	}
	if plain := f; v.Vertex {
		if v.Arguments {
			plain = stage.WithArguments(f)
		}
		if adapted, vertex := raster.AsVertex(plain); vertex != nil {
			return stage.Adapted{Func: adapted, Stage: vertex}, nil
		}
	}
	f = v.Assemble(stage.OnlyLaunched(f, v.Lanes), v.Lanes)
	if v.Mesh {
		adapted, mesh := raster.AsMesh(f, v.compute, v.limits)
		return stage.Adapted{Func: adapted, Stage: mesh}, nil
	}
	return v.compute.AsCompute(f), nil
}

// computeVariant runs a stage as compute, with the guest's own groups.
func computeVariant(d *work.Dispatch, a stage.Assembly) vertexVariant {
	lanes := d.State.Group[0]
	return vertexVariant{shape: shape{Assembly: a, Lanes: lanes}, compute: stage.Compute{Lanes: lanes}}
}

var hostTopologies = [work.Patches + 1]vk.PrimitiveTopology{
	work.TriangleList: vk.PrimitiveTopologyTriangleList, work.TriangleStrip: vk.PrimitiveTopologyTriangleStrip, work.TriangleFan: vk.PrimitiveTopologyTriangleFan,
}

func (r *drawRun) isIndirect() bool { return r.Indirect.Count != 0 }

// indices are those that the draw may read.
func (r *drawRun) indices() memory.Range {
	a := &r.Assembly
	count := a.IndexCount
	if !r.isIndirect() {
		count = min(count, a.Count)
	}
	return memory.Range{Start: a.Indices, Size: uint64(count) * uint64(a.IndexBytes)}
}

// hostAssembles reports whether Vulkan makes the same triangles of a draw's indices.
func (r *drawRun) hostAssembles() bool {
	a := &r.Assembly
	if hostTopologies[a.Topology] == 0 || a.Geometry || a.FirstInstance+a.Instances < a.FirstInstance || r.isIndirect() && a.FirstInstance != 0 {
		return false
	}
	return a.IndexBytes == 0 || a.IndexBytes > 1 && a.Count <= a.IndexCount && !(r.isIndirect() && r.device.Quirks.IgnoresIndexOffset) &&
		(!a.Restart || a.Topology != work.TriangleList && a.RestartIndex == 1<<(8*a.IndexBytes)-1 && !r.isIndirect())
}

// measure works out the draw's shape, and the numbers that its programs may ask for.
func (r *drawRun) measure() (s shape) {
	a, indices := &r.Assembly, r.indices()
	s.Lanes, s.Arguments, r.wantsMeshlets = r.Vertex.State.Group[0], r.isIndirect(), false
	if r.StreamOut != nil || r.Rings.Bytes != 0 || r.Vertex.State.Numbered ||
		a.IndexBytes != 0 && (uint32(a.Indices)%a.IndexBytes != 0 || indices.Size > math.MaxInt32 || !r.buffers.Mapped(indices)) {
		return s
	}
	shaded := r.rasterises && !r.Resolve && !r.hasUnevenLayers() && (!s.Arguments || r.device.Caps.DrawIndex)
	s.Vertex = shaded && r.hostAssembles()

	first, next, regular := stage.Rhythm(a, r.Tessellation.InputPoints)
	primitives := uint32(0)
	if a.Count >= first {
		primitives = (a.Count-first)/next + 1
	}
	items := uint64(primitives) * uint64(a.Instances)
	if a.Topology != work.Patches {
		items = min(items, math.MaxUint32) * uint64(a.Invocations)
	}
	r.guest.draw = stage.DrawParams{Items: uint32(items), Primitives: primitives, FirstInstance: a.FirstInstance,
		Indices: sched.Split(uint64(a.Indices)), IndexCount: uint32(indices.Size) / max(a.IndexBytes, 1),
		Meshlets:  setup.Meshlets{Address: sched.Split(r.buffers.DirtyPages())},
		VertexIDs: setup.Indices{Offset: a.IndexOffset, Min: a.MinIndex, Max: a.MaxIndex}}
	restarts, wave := a.Restart && a.IndexBytes != 0, r.Vertex.State.Wave
	meshlets := hostTopologies[a.Topology] != 0 && a.IndexBytes != 0 && !a.Geometry && !a.Unshared && a.Amplification <= wave && s.Lanes >= wave &&
		(!s.Arguments || a.Topology == work.TriangleList && !restarts)
	r.wantsMeshlets = restarts && meshlets
	if !regular || items > math.MaxInt32 || restarts && !(meshlets && r.restartedMeshlets(wave)) {
		return s
	}
	r.front = stage.Assembly{Topology: a.Topology, VertsPerPrim: first, ProvokingLast: r.Raster.ProvokingLast, IndexBytes: a.IndexBytes,
		Invocations: a.Invocations, Amplification: a.Amplification, VertexHasID: r.Vertex.State.Stage == work.Vertex,
		Instanced: a.Instances > 1 || s.Arguments, Indirect: s.Arguments}
	if a.Topology == work.Patches {
		return r.measurePatches(s, shaded)
	}

	// One wave needs no barrier, and leaves fewer lanes idle than the guest's group would.
	itemLanes := max(first, a.Amplification)
	if a.Geometry {
		itemLanes = max(itemLanes, (s.Lanes+a.GroupPrimitives-1)/a.GroupPrimitives)
	}
	lanes := min((itemLanes+wave-1)/wave*wave, s.Lanes)
	r.front.GroupItems = min(max(lanes/itemLanes, 1), a.GroupPrimitives, a.GroupVertices/first, lanes/first)
	if r.front.GroupItems != 0 {
		s.Assembly, s.Lanes = r.front, lanes
		s.Meshlets = meshlets
		s.Mesh = shaded && items <= uint64(s.GroupItems)*(setup.MaxMeshGroups-setup.GridWidth)
	}
	return s
}

// measurePatches gives a domain program the device's tessellator, which only a mesh shader can use.
func (r *drawRun) measurePatches(s shape, shaded bool) shape {
	a, t := &r.Assembly, &r.Tessellation
	if !shaded || s.Arguments || a.Geometry || a.Unshared || r.patchGroups() == 0 || !r.buffers.Mapped(t.Factors) || t.Factors.Start%4 != 0 {
		return s
	}
	r.front.GroupItems, r.front.OutputPoints, r.front.Invocations, r.front.Amplification = t.GroupPatches, t.OutputPoints, 1, 1
	lanes := min(r.Vertex.State.Wave, s.Lanes)
	size := tessellator.Size{Vertices: min(lanes, a.GroupVertices), Primitives: min(lanes, a.GroupPrimitives)}
	if size.Vertices < 3 {
		return s
	}
	return shape{Lanes: lanes, Mesh: true, Assembly: stage.Assembly{Amplification: 1, Tessellated: true,
		Patches: stage.Patches{Mode: tessellator.ModeOf(t), Size: size, Domain: t.Domain}}}
}

// rasterKey is what the end of a vertex shader follows from.
type rasterKey struct {
	raster unique.Handle[stage.Raster]
	pixel  *compiler.Module
}

// completeRaster is a stage.Raster with the varyings of a pixel program.
type completeRaster struct {
	unique.Handle[stage.Raster]
	fitsVertex bool
	mesh       map[uint32]bool // by the lanes of a group
}

func (r *drawRun) raster() *completeRaster {
	key := rasterKey{r.plan.Vertex, r.pixel.module()}
	raster, _ := cached(&r.rasters, key, func() (*completeRaster, error) {
		raster := key.raster.Value()
		if key.pixel != nil {
			raster.Varyings = r.pixel.fragment().Varyings
		}
		return &completeRaster{Handle: unique.Make(raster), fitsVertex: raster.FitsVertex()}, nil
	})
	return raster
}

// unfit is the routes that a program was found not to take once it was translated.
// Should other code come to its address, that is only slower.
type unfit struct{ vertex, mesh bool }

// bindVertex chooses the route.
func (r *drawRun) bindVertex() error {
	entry := r.Vertex.Program.Entry
	for {
		v := vertexVariant{shape: r.shape}
		if v.Vertex || v.Mesh {
			raster, unfit, limits := r.raster(), r.unfit[entry], r.device.Caps.Mesh
			fitsMesh, _ := cached(&raster.mesh, v.Lanes, func() (bool, error) { return new(raster.Value()).FitsMesh(v.Lanes, limits), nil })
			v.Vertex, v.Mesh = v.Vertex && raster.fitsVertex && !unfit.vertex, v.Mesh && fitsMesh && !unfit.mesh && (!r.Raster.UsesLayer || r.targets.Layers() <= limits.Layers)
			if v.Vertex || v.Mesh {
				v.raster, v.limits = raster.Handle, limits
			}
		}
		if v.Tessellated && !v.Mesh {
			v = computeVariant(&r.Vertex, stage.Assembly{})
		}
		v.compute.Lanes = v.Lanes
		if r.Vertex.State.Stage == work.Primitive {
			v.compute.VertsPerPrim = r.Raster.Shape.Vertices()
		}
		err := r.bindOrKeepVertex(v)
		if _, refused := errors.AsType[*stop.Refusal](err); refused && (v.Vertex || v.Mesh) {
			r.unfit[entry] = unfit{vertex: true, mesh: !v.Vertex || r.unfit[entry].mesh}
			continue
		} else if err != nil {
			return err
		}

		switch module := r.vertex.Module; module.Shader.(type) {
		case *stage.Vertex:
			r.route = backend.VertexShader
			if module.Lowering == spirv.LaneLocal {
				return nil
			}
			r.unfit[entry] = unfit{vertex: true, mesh: r.unfit[entry].mesh}
		case *stage.Mesh:
			r.route = backend.MeshShader
			if module.LDSBuffer == 0 {
				return nil
			}
			r.unfit[entry] = unfit{vertex: r.unfit[entry].vertex, mesh: true}
		default:
			r.route = backend.CPUAssembly
			if v.GroupItems != 0 {
				r.route = backend.ComputeShader
			}
			return nil
		}
	}
}
