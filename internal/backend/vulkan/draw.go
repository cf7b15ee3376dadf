package vulkan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/lru"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// maxPlans bounds those that are kept. Beyond it all go.
const maxPlans = 4096

// drawRun is the draw on its way to the device, and what lasts from one to the next.
type drawRun struct {
	*Backend
	*work.Draw

	plans    map[uint64]*pipelines.Plan // by Serial
	rasters  map[rasterKey]*completeRaster
	unfit    map[memory.Address]unfit
	meshlets meshletCache
	graphics lru.Map[pipelineKey, *pipelines.Future]

	plan          *pipelines.Plan
	rasterises    bool
	shape         shape
	front         stage.Assembly // of the first program
	route         backend.Route
	wantsMeshlets bool // it restarts, and could be assembled on the device with them

	hull, emitter, vertex, pixel launch // the emitter is Draw.Geometry

	targets, written  textures.Targets // all, and those that it may change
	resolved          textures.Target
	attachmentFormats pipelines.AttachmentFormats
	state             sched.State
	gathered          *sched.State // that of the last draw that was gathered

	last  repeatable
	drawn drawnTo
	kept  keptVertex
}

// run records d's geometry, and adds the rest to the open render pass.
func (r *drawRun) run(d *work.Draw) error {
	if d.Statistics != nil {
		return r.unsupported(d.Origin, "pipeline statistics")
	}
	r.Draw = d
	repeated, err := r.repeat()
	if !repeated && err == nil {
		err = r.start()
	}
	r.Draw = nil
	if err != nil {
		r.last, r.drawn, r.kept.program = repeatable{}, drawnTo{}, nil
		return err
	}
	r.sched.Counters.Draws[r.route]++
	return r.sched.Feed()
}

func (r *drawRun) start() error {
	r.last = repeatable{}
	if r.Fenced {
		r.sched.EndPass()
		r.textures.Flush()
	}
	if err := r.admit(&r.Vertex); err != nil {
		return err
	}
	version := r.tracker.Version
	if err := r.prepare(); err != nil {
		return err
	}
	alone := r.plan.MayMakeNaNs || r.device.Host.CutsLoops && (r.hull.loops() || r.emitter.loops() || r.vertex.loops() || r.pixel.loops())
	if !backend.Basic(r.Draw) && (alone || r.route > backend.MeshShader || r.shape.Tessellated) {
		return backend.ErrNeedsHost
	}
	stable := version == r.tracker.Version
	if err := r.textures.Prepare(&r.guest.images); err != nil {
		return metadata.Placed(err, r.Origin)
	}
	if alone {
		return r.recordAlone()
	}
	if err := r.record(); err != nil || !stable {
		return err
	}
	r.remember()
	return nil
}

// unsupported refuses things that the device cannot do exactly.
func (b *Backend) unsupported(place stop.Place, things ...string) error {
	refusal := new(stop.Refusal)
	for _, what := range things {
		refusal.Reasons = append(refusal.Reasons, stop.Reason{What: fmt.Sprintf("a draw with %s is not supported on %s", what, b.Name()), Place: place})
	}
	return refusal
}

// prepare does all that may be refused. It changes nothing that the guest can see.
func (r *drawRun) prepare() error {
	if missing := r.device.Caps.Missing; missing != "" {
		return stop.Refuse(r.Origin, "%s cannot draw: it lacks %s", r.Name(), missing)
	}
	if what := r.beyondHost(); what != "" {
		return r.unsupported(r.Origin, what)
	}
	r.findPlan()
	if r.plan.Refusals != nil {
		return r.unsupported(r.Origin, r.plan.Refusals...)
	}
	r.rasterises = !r.plan.Area.Empty()
	if !r.drawsAsBefore() {
		if err := r.findTargets(); err != nil {
			return r.unsupported(r.Origin, err.Error())
		}
	}
	if err := r.prepareDepths(); err != nil {
		return err
	}
	r.shape = r.measure()
	if err := r.bindAll(r.bindStages, &r.written, &r.hull, &r.emitter, &r.vertex, &r.pixel); err != nil {
		return err
	}
	inCompute := slices.DeleteFunc([]*launch{&r.hull, &r.emitter, &r.vertex}, func(l *launch) bool { return l.program == nil || l.program.staged })
	for _, l := range inCompute {
		r.startCompile(l)
	}
	var err error
	if r.rasterises {
		if err = r.checkShading(); err == nil {
			err = r.findState()
		}
	}
	for i := 0; i < len(inCompute) && err == nil; i++ {
		err = r.awaitCompile(inCompute[i])
	}
	return err
}

// beyondHost names a feature that the device's rasteriser lacks.
func (r *drawRun) beyondHost() string {
	switch {
	case r.Raster.Conservative != work.Conservative{}:
		return "conservative rasterisation"
	case r.Rates.Coarse():
		return "variable-rate shading that would show"
	case r.Pixel.State.Ordered && !r.device.Caps.Interlock:
		return "ordered pixel shading"
	}
	return ""
}

func (r *drawRun) findPlan() {
	if known := r.plans[r.Serial]; known != nil && r.Serial != 0 {
		r.plan = known
		return
	}
	if r.plan == nil || !r.plan.Fits(r.Draw) {
		r.plan = pipelines.NewPlan(r.formats, r.Draw)
	}
	if len(r.plans) == maxPlans {
		clear(r.plans)
	}
	r.plans[r.Serial] = r.plan
}

func (r *drawRun) findState() (err error) {
	s := &r.state
	*s = sched.State{Area: r.plan.Area, Dynamic: &r.plan.Dynamic, Frame: r.plan.Frame, Counted: r.Counted, Predicated: r.Predicated}
	if s.Framebuffer, r.attachmentFormats, err = r.textures.Framebuffer(&r.targets, r.Multisample.Samples); err == nil && r.Resolve {
		s.Source, err = r.textures.Source(&r.resolved)
	}
	if err == nil && r.Counted {
		err = r.sched.ReadyState()
	}
	if err != nil {
		return cmp.Or[error](r.sched.Failed, stop.Refuse(r.Origin, "%s cannot draw: %v", r.Name(), err))
	}
	s.Frame.LastLayer, s.Frame.Indices = s.Framebuffer.Layers-1, r.guest.draw.VertexIDs
	s.Pipeline, err = r.findPipeline()
	return err
}

func (r *drawRun) record() error {
	if r.vertex.narrowed || r.pixel.program != nil && r.pixel.narrowed {
		if err := r.textures.Skipped(&r.written); err != nil {
			return err
		}
	}
	if r.route != backend.VertexShader && r.shape.Meshlets {
		before := r.guest.draw
		if err := r.findMeshlets(); err != nil {
			return err
		}
		if err := r.renumber(&before); err != nil {
			return err
		}
	}
	switch {
	case r.route == backend.CPUAssembly:
		return r.recordAssembled()
	case r.route == backend.ComputeShader:
		return r.recordInCompute()
	case r.shape.Tessellated:
		return r.recordPatches()
	}
	if err := r.makeWay(&r.vertex); err != nil {
		return err
	}
	return r.recordShaded()
}

// makeWay brings up to date what a stage may touch. The vertex stage stands for the rest of the draw.
func (r *drawRun) makeWay(l *launch) error {
	if err := r.acquireAll(l, &r.written); err != nil || l != &r.vertex || !r.rasterises {
		return err
	}
	if r.pixel.program != nil {
		if err := r.acquireAll(&r.pixel, &r.written); err != nil {
			return err
		}
	}
	if open := r.sched.OpenPass(); r.Resolve || open != nil && *open != r.state.Framebuffer {
		r.sched.EndPass()
	}
	if r.Resolve {
		if err := r.textures.Load(&r.resolved); err != nil {
			return err
		}
	}
	for t := range r.targets.All {
		if err := r.textures.Load(t); err != nil {
			return err
		}
	}
	return nil
}

// recordShaded gathers a draw whose program is a vertex or mesh shader of the host's.
func (r *drawRun) recordShaded() error {
	a, numbers := &r.Assembly, &r.guest.draw
	if !r.isIndirect() && numbers.Items == 0 {
		return nil
	}
	d := sched.Draw{Call: sched.Vertices, Numbers: [3]uint32{a.Count, a.Instances, a.FirstInstance}}
	if a.Topology == work.TriangleList {
		d.Numbers[0] -= a.Count % 3 // a host may shade vertices that are left over
	}
	indices := r.indices()
	if err := r.acquire(indices, &r.written); err != nil {
		return err
	}
	if r.route == backend.MeshShader {
		groups := r.groups()
		d.Call, d.Numbers = sched.MeshGroups, [3]uint32{min(groups, setup.GridWidth), (groups + setup.GridWidth - 1) / setup.GridWidth, 1}
	} else if a.IndexBytes != 0 {
		at, _ := r.buffers.Locate(indices)
		d.Call, d.Indices.Type = sched.IndexedVertices, [...]vk.IndexType{2: vk.IndexTypeUint16, 4: vk.IndexTypeUint32}[a.IndexBytes]
		d.Indices.Buffer, d.Indices.Offset = at.Buffer.At(at.Offset)
	}

	var err error
	if r.isIndirect() {
		err = r.convertArguments(&d)
	} else {
		err = r.reserve(r.tableBytes(), &r.vertex, &r.pixel)
	}
	if err == nil {
		r.gather(&d)
	}
	return err
}

// tableBytes is what a draw's user clip planes and viewports take of a batch's inputs.
func (r *drawRun) tableBytes() uint32 { return uint32(4 * len(r.plan.Table)) }

// gather completes a draw, and adds it to the pass.
func (r *drawRun) gather(d *sched.Draw) {
	if bytes := r.tableBytes(); bytes != 0 {
		words, at := r.sched.Inputs(bytes)
		copy(words, r.plan.Table)
		r.state.Frame.Table = at.Address()
	}
	if r.gathered == nil || *r.gathered != r.state {
		r.gathered = new(r.state)
	}
	if r.route <= backend.MeshShader {
		d.Offsets[stage.VertexSet] = r.sched.Enter(r.vertex.Module, r.vertex.Params, &r.Origin)
		r.noteWrites(&r.vertex)
	}
	if r.pixel.program != nil {
		d.Offsets[0] = r.sched.Enter(r.pixel.Module, r.pixel.Params, &r.Origin)
		r.noteWrites(&r.pixel)
	}
	d.State = r.gathered
	r.sched.Gather(d)
	if !r.drawsAsBefore() {
		r.noteDrawn()
	}
}

// cached returns the value for a key, making it if need be.
func cached[K comparable, V any](cache *map[K]V, key K, make func() (V, error)) (V, error) {
	value, ok := (*cache)[key]
	if ok {
		return value, nil
	}
	value, err := make()
	if err == nil {
		if *cache == nil {
			*cache = map[K]V{}
		}
		(*cache)[key] = value
	}
	return value, err
}
