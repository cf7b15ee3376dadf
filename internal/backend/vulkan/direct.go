package vulkan

import (
	"unique"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// In a direct draw the guest's program is the vertex shader, and the host reads
// the indices and assembles the triangles.

var directTopologies = map[work.Topology]vk.PrimitiveTopology{
	work.TriangleList: vk.PrimitiveTopologyTriangleList, work.TriangleStrip: vk.PrimitiveTopologyTriangleStrip, work.TriangleFan: vk.PrimitiveTopologyTriangleFan,
}

// directVariant makes a vertex shader if it can, and is otherwise a computeVariant.
type directVariant struct {
	raster    unique.Handle[stage.Raster]
	otherwise computeVariant
}

func (v directVariant) Shape() any { return []any{v.raster.Value(), v.otherwise.Shape()} }

func (v directVariant) Adapt(f *ir.Func) (*ir.Func, spirv.Stage, any) {
	raster := v.raster.Value()
	if adapted, vertex := raster.AsVertex(f); vertex != nil {
		return adapted, vertex, vertex
	}
	return v.otherwise.Adapt(f)
}

// directKey is what a direct draw's vertex shader follows from, besides its program.
type directKey struct {
	raster unique.Handle[stage.Raster]
	pixel  *compiler.Module
	lanes  uint32
}

// hostAssembles reports whether Vulkan makes the same triangles of a draw's indices.
func (r *drawRun) hostAssembles() bool {
	a := &r.Assembly
	if _, ok := directTopologies[a.Topology]; !ok || a.Geometry || a.FirstInstance+a.Instances < a.FirstInstance {
		return false
	}
	if a.IndexBytes == 0 {
		return true
	}
	indices := memory.Range{Start: a.Indices, Size: uint64(a.Count) * uint64(a.IndexBytes)}
	return a.IndexBytes > 1 && uint32(a.Indices)%a.IndexBytes == 0 && a.Count <= a.IndexCount && !r.mirror.leavesSpan(indices) &&
		(!a.Restart || a.Topology != work.TriangleList && a.RestartIndex == 1<<(8*a.IndexBytes)-1)
}

// prepareDirect reports whether the draw can be direct. If not, it may have
// prepared the vertex stage as compute. Errors are left for that way to find.
func (r *drawRun) prepareDirect() bool {
	if !r.rasterises || r.Resolve || r.StreamOut != nil || r.Rings.Bytes != 0 || r.drawing.replayed[r.Vertex.Program.Entry] || !r.hostAssembles() {
		return false
	}
	key := directKey{r.plan.keys.vertex, r.pixel.module, r.Vertex.State.Group[0]}
	variant, _ := cached(&r.drawing.directs, key, func() (compiler.StorableVariant, error) {
		raster := key.raster.Value()
		if key.pixel != nil {
			raster.Varyings = r.pixel.fragment().Varyings
		}
		if !raster.Direct() {
			return nil, nil
		}
		return directVariant{unique.Make(raster), computeVariantOf(&r.Vertex)}, nil
	})
	if variant == nil || r.prepareStage(&r.vertex, &r.Vertex, variant) != nil {
		return false
	}
	if _, made := r.vertex.module.Made.(*stage.Vertex); made {
		if r.vertex.module.Lowering == spirv.LaneLocal {
			return true
		}
		r.vertex.pipeline = nil
	}
	// Should other code come to this address, it is only slower.
	r.drawing.replayed[r.Vertex.Program.Entry] = true
	return false
}

// directDraw is the arguments of a direct draw.
type directDraw struct {
	count, instances, firstInstance uint32

	indices   vk.Buffer // if there are any
	offset    uint64
	indexType vk.IndexType
}

func (r *drawRun) recordDirect() error {
	if err := r.makeWay(&r.vertex, true); err != nil {
		return err
	}
	if err := r.makeRoom(&r.vertex, 0, 0); err != nil {
		return err
	}
	a := &r.Assembly
	d := gatheredDraw{frame: r.plan.frame, direct: directDraw{count: a.Count, instances: a.Instances, firstInstance: a.FirstInstance}}
	d.frame.Indices = setup.Indices{Offset: a.IndexOffset, Min: a.MinIndex, Max: a.MaxIndex}
	if a.Topology == work.TriangleList {
		d.direct.count -= a.Count % 3 // a host may shade vertices that are left over
	}
	if a.IndexBytes != 0 {
		d.direct.indices, d.direct.offset = r.mirror.inBuffer(a.Indices)
		d.direct.indexType = [...]vk.IndexType{2: vk.IndexTypeUint16, 4: vk.IndexTypeUint32}[a.IndexBytes]
	}
	r.fillHeader(r.vertex.params, 0)
	d.ringOffsets[stage.VertexSet] = r.queue.enter(r.vertex.pipeline, r.vertex.params, &r.Origin)
	r.gather(&d)
	return nil
}

func (q *queue) drawDirect(d *directDraw) {
	batch := q.commands.batch
	if d.indices == 0 {
		q.CmdDraw(batch, d.count, d.instances, 0, d.firstInstance)
		return
	}
	q.CmdBindIndexBuffer(batch, d.indices, d.offset, d.indexType)
	q.CmdDrawIndexed(batch, d.count, d.instances, 0, 0, d.firstInstance)
}
