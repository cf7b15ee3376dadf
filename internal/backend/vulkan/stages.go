package vulkan

import (
	"errors"
	"unique"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// computeVariant runs a stage as compute.
type computeVariant struct{ stage.Compute }

func computeVariantOf(d *work.Dispatch) computeVariant {
	return computeVariant{stage.Compute{Lanes: d.State.Group[0]}}
}

func (v computeVariant) Adapt(f *ir.Func) (*ir.Func, spirv.Stage, any) {
	f, geometry := v.AsCompute(f)
	return f, nil, geometry
}

func (v computeVariant) Shape() any { return v.Compute }

type fragmentVariant struct{ unique.Handle[stage.Pixel] }

func (v fragmentVariant) Shape() any { return v.Value() }

func (v fragmentVariant) Adapt(f *ir.Func) (*ir.Func, spirv.Stage, any) {
	pixel := v.Value()
	f, fragment := pixel.AsFragment(f)
	return f, fragment, fragment
}

// boundStage is one of a draw's programs, ready to run. It has no pipeline if the
// draw has no such program.
type boundStage struct {
	*pipeline
	module *compiler.Module
	params []uint32
	writes []memory.Range
}

func (s *boundStage) loops() bool               { return s.pipeline != nil && s.pipeline.loops }
func (s *boundStage) geometry() *stage.Geometry { return s.module.Made.(*stage.Geometry) }
func (s *boundStage) fragment() *stage.Fragment { return s.module.Made.(*stage.Fragment) }

// prepareStages lists the refusals of all the programs at once. The pixel
// program comes first, since the vertex shader serves it.
func (r *drawRun) prepareStages() error {
	for _, s := range [...]*boundStage{&r.hull, &r.emitter, &r.vertex, &r.pixel} {
		*s = boundStage{params: s.params[:0], writes: s.writes[:0]}
	}
	var hull, emitter, vertex, pixel error
	if r.Shaded && r.rasterises {
		pixel = r.prepareStage(&r.pixel, &r.Pixel, fragmentVariant{r.plan.keys.pixel})
	}
	if r.Assembly.Topology == work.Patches {
		hull = r.prepareStage(&r.hull, &r.Hull, computeVariantOf(&r.Hull))
	}
	if r.Rings.Bytes != 0 {
		// An emit and a cut for each vertex of each stream, and some to spare.
		variant := computeVariantOf(&r.Geometry)
		variant.Messages = 2*work.MaxStreams*r.Rings.MaxVertices + 64
		emitter = r.prepareStage(&r.emitter, &r.Geometry, variant)
	}
	if r.direct = pixel == nil && r.prepareDirect(); !r.direct && r.vertex.pipeline == nil {
		vertex = r.prepareStage(&r.vertex, &r.Vertex, computeVariantOf(&r.Vertex))
	}

	var reasons []stop.Reason
	for _, err := range [...]error{hull, emitter, vertex, pixel} {
		if err == nil {
			continue
		}
		refusal, ok := errors.AsType[*stop.Refusal](err)
		if !ok {
			return err
		}
		reasons = append(reasons, refusal.Reasons...)
	}
	if reasons != nil {
		return &stop.Refusal{Reasons: reasons}
	}
	if !r.direct && !r.vertex.geometry().Allocates {
		return &stop.Hang{What: "an NGG program never sends GS_ALLOC_REQ", Place: placeOf(&r.Vertex)}
	}
	return nil
}

func (r *drawRun) prepareStage(s *boundStage, d *work.Dispatch, variant compiler.StorableVariant) error {
	binding, pipeline, err := r.Backend.prepare(r.ctx, d, variant)
	if err == nil {
		*s = boundStage{pipeline, binding.Module, append(s.params[:0], binding.Params...), append(s.writes[:0], binding.Writes...)}
	}
	return err
}

// drawKey identifies a graphics pipeline.
type drawKey struct {
	fixed    unique.Handle[fixedState]
	raster   unique.Handle[stage.Raster]
	assembly assembly
	formats  attachmentFormats
	vertex   *compiler.Module
	pixel    *compiler.Module
	resolver *resolver
}

// resolver is the fragment shader of a resolve.
type resolver struct{ spirv, tables []uint32 }

func (r *drawRun) findPipeline() (err error) {
	key := drawKey{fixed: r.plan.keys.fixed, raster: r.plan.keys.vertex, formats: r.attachments.formats(), vertex: r.vertex.module, pixel: r.pixel.module}
	if key.assembly = triangleList; r.direct {
		key.assembly = assembly{directTopologies[r.Assembly.Topology], r.Assembly.Restart && r.Assembly.IndexBytes != 0}
	}
	r.table = r.table[:0]
	for i := 0; r.Raster.UsesViewport && i < len(r.plan.mappings); i++ {
		r.table = append(r.table, stage.Words(&r.plan.mappings[i])...)
	}
	if r.Resolve {
		if key.resolver, err = r.findResolver(); err != nil {
			return err
		}
		placement := r.mirror.placement(&r.source)
		r.table = append(append(r.table, stage.Words(&placement)...), key.resolver.tables...)
	}
	r.pipeline, err = r.drawing.pipelines.get(key, func() (vk.Pipeline, error) { return r.newPipeline(key) })
	return err
}

func (r *drawRun) findResolver() (*resolver, error) {
	key := stage.Resolve{From: r.source.transfer.Shape, Samples: r.source.Samples, To: r.plan.keys.pixel.Value().Colors[0], TableStart: uint32(4 * len(r.table))}
	return cached(&r.drawing.resolves, key, func() (made *resolver, err error) {
		made = new(resolver)
		made.spirv, err = ownModule("resolve", func() (spirv []uint32, err error) {
			spirv, made.tables, err = key.Module()
			return spirv, err
		})
		return made, err
	})
}

func (r *drawRun) newPipeline(key drawKey) (vk.Pipeline, error) {
	fixed, raster := key.fixed.Value(), key.raster.Value()
	var fragment []uint32
	switch {
	case key.resolver != nil:
		fragment, raster.Varyings = key.resolver.spirv, stage.ResolveVaryings()
	case key.pixel != nil:
		shader := r.pixel.fragment()
		if err := r.checkFragment(shader); err != nil {
			return 0, err
		}
		fragment, raster.Varyings = key.pixel.Words, shader.Varyings
		for i := range fixed.colors {
			if !shader.Exports(shader.Colors[i].Export) {
				fixed.blends[i].ColorWriteMask = 0
			}
		}
	}
	vertex, err := r.vertexModule(&raster)
	if err != nil {
		return 0, err
	}
	pipeline, err := r.queue.graphicsPipeline(key.assembly, &fixed, &key.formats, vertex, fragment)
	if err != nil {
		return 0, stop.Refuse(placeOf(&r.Pixel), "%s cannot compile the draw: %v", r.Name(), err)
	}
	return pipeline, nil
}

func (r *drawRun) vertexModule(raster *stage.Raster) ([]uint32, error) {
	if r.direct {
		return stage.InVertexSet(r.vertex.module.Words), r.vertex.module.Made.(*stage.Vertex).Err()
	}
	geometry := r.vertex.geometry()
	replay := stage.Replay{Raster: *raster, Lanes: geometry.Lanes, Record: geometry.Record}
	return ownModule("replay", replay.Module)
}

// checkFragment refuses what a pixel program needs and a fragment shader lacks.
func (r *drawRun) checkFragment(f *stage.Fragment) error {
	if err := f.Err(); err != nil {
		return err
	}
	q := r.queue
	subgroup := q.properties11.SubgroupSize
	if q.sizedStages&vk.ShaderStageFragmentBit != 0 {
		subgroup = q.host.Subgroup
	}
	switch {
	case f.HelpersStore:
		return r.unsupported(placeOf(&r.Pixel), "stores from helper lanes")
	case f.ReadsOtherSamples:
		return r.unsupported(placeOf(&r.Pixel), "per-sample shading that reads the coverage of other samples")
	case f.ReadsPosition && f.PositionAt == work.AtCentroid:
		return r.unsupported(placeOf(&r.Pixel), "a pixel's position at its centroid")
	case r.pixel.module.Lowering != spirv.LaneLocal && subgroup > min(r.Pixel.State.Wave, q.host.Subgroup):
		return r.unsupported(placeOf(&r.Pixel), "pixel waves that are narrower than a subgroup")
	}
	return nil
}
