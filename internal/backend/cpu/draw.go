package cpu

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// sharedArea is the least number of pixels that are worth a second worker.
const sharedArea = 1 << 12

// maxMessages is an emit and a cut for the most vertices that a lane's streams can hold.
const maxMessages = 2 * work.MaxStreams << 11

// Bits that a group's allocation is kept with.
const (
	requested      = 1 << 31
	requestedAgain = 1 << 30
)

// drawing is a draw in progress.
type drawing struct {
	*cpu
	*work.Draw
	ctx      context.Context
	programs map[*work.Dispatch]*program
	workers  []*worker
	consume  func() error // takes the bin after each batch
	watch    drawWatch
}

func (c *cpu) Samples() (uint64, error) { return c.samples, nil }

func (c *cpu) clear(f *work.Clear) error {
	m := raster.Memory{Memory: c.space, GPU: f.GPU}
	return m.Clear(f)
}

func (c *cpu) draw(ctx context.Context, d *work.Draw) error {
	g := drawing{cpu: c, Draw: d, ctx: ctx, workers: c.workers, programs: map[*work.Dispatch]*program{}}
	g.watch.Hooks = observe.From(ctx)
	if g.watch.Group != nil || g.watch.Fragment != nil {
		g.workers = c.workers[:1]
	}
	var errs [4]error
	runs := [4]bool{d.Assembly.Topology == work.Patches, d.Rings.Bytes != 0, true, d.Shaded}
	for i, stage := range [4]*work.Dispatch{&d.Hull, &d.Geometry, &d.Vertex, &d.Pixel} {
		if runs[i] {
			g.programs[stage], errs[i] = c.prepare(stage)
		}
	}
	if err := joinRefusals(errs[:]); err != nil {
		return err
	}
	start := time.Now()
	defer func() { c.stats.DeviceTime += time.Since(start) }()
	c.stats.Draws[backend.Software]++
	g.consume = g.rasterize
	c.bin.Begin(d, c.space)
	return geometry.Feed(ctx, d, c.space, g.runBatch)
}

// joinRefusals returns the first error that is no refusal, or else all of them as one.
func joinRefusals(errs []error) error {
	var reasons []stop.Reason
	for _, err := range errs {
		if refusal, ok := err.(*stop.Refusal); ok {
			reasons = append(reasons, refusal.Reasons...)
		} else if err != nil {
			return err
		}
	}
	if reasons == nil {
		return nil
	}
	return &stop.Refusal{Reasons: reasons}
}

func (g *drawing) runBatch(stage *work.Dispatch, b *geometry.Batch) error {
	p := g.programs[stage]
	r := g.newRun(g.ctx, stage, p)
	g.exports = resize(g.exports, b.Groups*b.Lanes*p.outputs)
	clear(g.exports)
	r.batch = &batch{b, g.exports, p.outputs}
	if err := r.runGroups(g.workers, uint64(b.Groups)); err != nil {
		return err
	}
	if slices.ContainsFunc(b.Messages, func(sent []uint8) bool { return len(sent) > maxMessages }) {
		return geometry.TooManyMessages.At(g.placeOf(stage), maxMessages)
	}
	if stage != &g.Vertex {
		return nil
	}
	defer g.bin.Clear()
	for group := range b.Groups {
		if err := g.collect(r.batch, group); err != nil {
			return err
		}
	}
	return g.consume()
}

func (g *drawing) placeOf(stage *work.Dispatch) stop.Place {
	place := g.Origin
	place.Program = stage.Program.Label()
	return place
}

// collect hands the rasteriser a group's primitives.
func (g *drawing) collect(b *batch, group int) error {
	allocation := b.vertex(group, 0)[work.GSAllocReq]
	vertices, primitives := work.UnpackAllocReq(allocation)
	place := g.placeOf(&g.Vertex)
	if allocation&requested == 0 {
		return geometry.NoAllocReq.At(place, 0)
	} else if allocation&requestedAgain != 0 {
		return geometry.SecondAllocReq.At(place, 0)
	}
	if b.StartsStrip[group] {
		g.bin.RestartStipple()
	}
	watchedBefore := g.watch.primitives
	for i := range int(primitives) {
		lanes, ok := work.UnpackPrimitive(b.vertex(group, i)[work.PrimitiveExport])
		if !ok {
			continue
		}
		var corners [3]raster.Vertex
		for c, lane := range lanes[:g.Raster.Shape.Vertices()] {
			if lane >= vertices {
				return geometry.UnallocatedVertex.At(place, uint64(lane))
			}
			corners[c] = b.vertex(group, int(lane))
		}
		if g.Raster.PerspectiveCuts && g.bin.CutsInPerspective(corners[:g.Raster.Shape.Vertices()]) {
			return stop.Refuse(place, "clipping a primitive in perspective, with linear attributes and DX_LINEAR_ATTR_CLIP_ENA=0 in PA_CL_CLIP_CNTL, is not supported")
		}
		if g.watch.Primitive == nil {
			g.bin.Add(b.vertex(group, i), corners[:g.Raster.Shape.Vertices()]...)
		} else {
			g.addWatched(b, group, b.vertex(group, i), corners[:g.Raster.Shape.Vertices()], lanes)
		}
	}
	if g.watch.Primitive != nil {
		g.endWatchedGroup(b, group, g.watch.primitives-watchedBefore)
	}
	return nil
}

func (g *drawing) rasterize() error {
	workers := g.workers[:min(len(g.workers), 1+g.bin.Area()/sharedArea)]
	r := g.newRun(g.ctx, &g.Pixel, g.programs[&g.Pixel])
	r.end.Store(1)
	g.bin.Split(len(workers))
	errs := make([]error, len(workers))
	rasterize := func(part int) {
		w := workers[part]
		if g.Shaded {
			w.join(r)
		}
		errs[part] = w.raster.Rasterize(g.ctx, &g.bin, part, func(*raster.Wave) error { return w.runGroup(0) })
	}
	var helpers sync.WaitGroup
	for part := 1; part < len(workers); part++ {
		helpers.Go(func() { rasterize(part) })
	}
	rasterize(0)
	helpers.Wait()
	for _, w := range workers {
		if g.Counted {
			g.samples += w.raster.Passed
		}
		if g.Statistics != nil {
			g.Statistics.Pixels += w.raster.Runs
		}
		w.raster.Passed, w.raster.Runs = 0, 0
	}
	return cmp.Or(errs...)
}

// batch is groups of a stage before the rasteriser, and what their lanes export.
type batch struct {
	*geometry.Batch
	exports []uint32
	stride  int
}

func (b *batch) vertex(group, lane int) raster.Vertex {
	return b.exports[(group*b.Lanes+lane)*b.stride:][:b.stride]
}

func (w *wave) laneInput(in work.Input, lanes []uint32) {
	switch {
	case w.batch == nil:
		w.raster.Input(in, lanes)
	case w.batch.Lane[in] == nil:
		clear(lanes)
	default:
		copy(lanes, w.batch.Lane[in][int(w.id[0])*w.batch.Lanes+int(w.index)*len(lanes):][:len(lanes)])
	}
}

func (w *wave) export(o work.Output, lanes uint64, values []uint32) {
	if w.batch == nil {
		w.raster.Export(o, lanes, values)
		return
	}
	group, first := int(w.id[0]), int(w.index)*len(values)
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		inGroup := first + lane
		switch o {
		case work.GSAllocReq:
			kept := &w.batch.vertex(group, 0)[o]
			*kept = values[lane]&^requestedAgain | requested | *kept&requested>>1
		case work.Message:
			if sent := &w.batch.Messages[group*w.batch.Lanes+inGroup]; len(*sent) <= maxMessages {
				*sent = append(*sent, uint8(values[lane]))
			}
		default:
			w.batch.exports[(group*w.batch.Lanes+inGroup)*w.batch.stride+int(o)] = values[lane]
		}
	}
}
