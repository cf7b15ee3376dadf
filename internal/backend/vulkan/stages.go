package vulkan

import (
	"errors"
	"unique"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

type fragmentVariant struct {
	unique.Handle[stage.Pixel]
	quadWaves bool
}

func (v fragmentVariant) Shape() any { return []any{v.Value(), v.quadWaves} }

func (v fragmentVariant) Adapt(f *ir.Func, d *work.Dispatch) (stage.Adapted, error) {
	pixel := v.Value()
	pixel.QuadWaves, pixel.Ordered = v.quadWaves, d.State.Ordered
	f, fragment := pixel.AsFragment(f)
	return stage.Adapted{Func: f, Stage: fragment}, nil
}

func (l *launch) geometry() *stage.Geometry { return l.Module.Geometry }
func (l *launch) fragment() *stage.Fragment { return l.Module.Shader.(*stage.Fragment) }

// module is nil if there is no such stage.
func (l *launch) module() *compiler.Module {
	if l.program == nil {
		return nil
	}
	return l.Module
}

// bindStages lists the refusals of all the programs at once. The pixel program comes
// first, since the vertex shader serves it, and the route decides the hull's inputs.
func (r *drawRun) bindStages() error {
	r.hull.program, r.emitter.program, r.vertex.program, r.pixel.program = nil, nil, nil, nil
	var hull, emitter, vertex, pixel error
	if r.Shaded && r.rasterises {
		pixel = r.bindPixel()
	}
	vertex = r.bindVertex()
	if r.Assembly.Topology == work.Patches {
		var assembly stage.Assembly
		if vertex == nil && r.route == backend.MeshShader {
			assembly = r.front
		}
		r.hull.Dispatch = r.Hull
		hull = r.bind(&r.hull, computeVariant(&r.Hull, assembly))
	}
	if r.Rings.Bytes != 0 {
		// An emit and a cut for each vertex of each stream, and some to spare.
		variant := computeVariant(&r.Geometry, stage.Assembly{})
		variant.compute.Messages = 2*work.MaxStreams*r.Rings.MaxVertices + 64
		r.emitter.Dispatch = r.Geometry
		emitter = r.bind(&r.emitter, variant)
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
	return nil
}

// bindPixel tries a subgroup for each wave first: only the optimised program shows whether that will do.
func (r *drawRun) bindPixel() error {
	r.pixel.Dispatch = r.Pixel
	if err := r.bind(&r.pixel, fragmentVariant{Handle: r.plan.Pixel}); err != nil || !r.needsQuadWaves() {
		return err
	}
	return r.bind(&r.pixel, fragmentVariant{Handle: r.plan.Pixel, quadWaves: true})
}

func (r *drawRun) needsQuadWaves() bool {
	return r.pixel.fragment().NeedsIdleLanes || r.pixel.Module.Lowering != spirv.LaneLocal && r.device.FragmentSubgroup() > r.Pixel.State.Wave
}

// pipelineKey identifies a graphics pipeline.
type pipelineKey struct {
	fixed         unique.Handle[pipelines.FixedState]
	raster        unique.Handle[stage.Raster]
	assembly      pipelines.Assembly
	formats       pipelines.AttachmentFormats
	vertex, pixel *compiler.Module
	resolves      *pipelines.ColorFormat
	resolve       unique.Handle[stage.Pixel]
	samples       uint32 // of what it resolves
}

func (r *drawRun) findPipeline() (*pipelines.Future, error) {
	key := pipelineKey{fixed: r.plan.Fixed, raster: r.plan.Vertex, assembly: pipelines.TriangleList, formats: r.attachmentFormats,
		vertex: r.vertex.Module, pixel: r.pixel.module()}
	switch a := &r.Assembly; r.route {
	case backend.VertexShader:
		key.assembly = pipelines.Assembly{Topology: hostTopologies[a.Topology], Restart: a.Restart && a.IndexBytes != 0}
	case backend.MeshShader:
		key.assembly.Mesh = true
	}
	if r.Resolve {
		key.resolves, key.resolve, key.samples = r.plan.Source, r.plan.Pixel, r.resolved.Samples()
	}
	return r.graphics.Get(key, func() (*pipelines.Future, error) { return r.newPipeline(key) })
}

// newPipeline starts a compile. The draw is gathered meanwhile, and later ones start theirs.
func (r *drawRun) newPipeline(key pipelineKey) (_ *pipelines.Future, err error) {
	fixed, raster := key.fixed.Value(), key.raster.Value()
	var fragment []uint32
	switch {
	case key.resolves != nil:
		resolve := stage.Resolve{From: key.resolves.ColorFormat, Samples: key.samples, To: key.resolve.Value().Colors[0]}
		if fragment, err = pipelines.OwnModule("resolve", resolve.Module); err != nil {
			return nil, err
		}
		raster.Varyings = stage.ResolveVaryings()
	case key.pixel != nil:
		shader := r.pixel.fragment()
		if err := r.checkFragment(shader); err != nil {
			return nil, err
		}
		fragment, raster.Varyings = key.pixel.Words, shader.Varyings
		for i := range r.plan.Attachments {
			if !shader.Exports(shader.Colors[i].Export) {
				fixed = fixed.WithoutColor(i)
			}
		}
	}
	vertex, err := r.vertexModule(&raster)
	if err != nil {
		return nil, err
	}
	shaders := pipelines.Shaders{vertex, pipelines.FragmentShader: fragment}
	if raster.DropsDegenerates && r.route == backend.VertexShader {
		if shaders[pipelines.GeometryShader], err = pipelines.OwnModule("degenerate-filter", raster.DegenerateFilter); err != nil {
			return nil, err
		}
	}
	r.stats.Pipelines++
	b, place := r.Backend, placeOf(&r.Pixel)
	return b.pipelines.Start(r.Vertex.Program.Label(), func() (vk.Pipeline, error) {
		pipeline, err := b.pipelines.Graphics(key.assembly, &fixed, &key.formats, shaders)
		return pipeline, b.cannotCompile("the draw", place, err)
	}), nil
}

func (r *drawRun) vertexModule(raster *stage.Raster) ([]uint32, error) {
	if shader, own := r.vertex.Module.Shader.(interface{ Err() error }); own {
		return stage.InVertexSet(r.vertex.Module.Words), shader.Err()
	}
	geometry := r.vertex.geometry()
	postTransform := stage.PostTransform{Raster: *raster, Lanes: geometry.Lanes, Record: geometry.Record}
	return pipelines.OwnModule("post-transform", postTransform.Module)
}

// checkFragment refuses what a pixel program needs and a fragment shader lacks.
func (r *drawRun) checkFragment(f *stage.Fragment) error {
	if err := f.Err(); err != nil {
		return err
	}
	switch {
	case f.HelpersStore:
		return r.unsupported(placeOf(&r.Pixel), "stores from helper lanes")
	case f.ReadsOtherSamples:
		return r.unsupported(placeOf(&r.Pixel), "per-sample shading that reads the coverage of other samples")
	case f.ReadsPosition && f.PositionAt == work.AtCentroid:
		return r.unsupported(placeOf(&r.Pixel), "a pixel's position at its centroid")
	case f.TestedCoverage && f.ReadsCentroid():
		return r.unsupported(placeOf(&r.Pixel), "post-depth coverage and a centroid")
	}
	return nil
}
