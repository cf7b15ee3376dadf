package vulkan

import (
	"context"
	"errors"
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Past either bound, the targets that the last draw did not use are freed.
const (
	maxTargets     = 128
	maxTargetBytes = 1 << 30
)

// plane is a guest surface, as transfers need to know it.
type plane struct {
	work.Surface
	transfer stage.Transfer // but for its direction
	layout   texture.Layout
	bytes    memory.Range
}

func planeOf(config texture.Config, s *work.Surface, kind stage.Plane) plane {
	layout := texture.LayoutOf(config, s.Image)
	return plane{
		Surface: *s, layout: layout, bytes: memory.Range{Start: memory.Address(layout.Base), Size: layout.Bytes},
		transfer: stage.Transfer{Plane: kind, Shape: texture.ShapeOf(config, s.Image), Samples: s.Samples},
	}
}

// target is a host image that stands for a colour surface, or for a depth
// surface, a stencil surface or both.
type target struct {
	*hostImage
	config  texture.Config
	planes  []plane
	loaded  bool               // it has all that the guest's bytes have
	doubted bool               // unless a store has marked its span; no draw waits to find out
	drawn   [3]image.Rectangle // by stage.Plane: where it may have more
	due     bool               // programs must now see that
	spared  int                // draws since then that could not reach it
}

func (t *target) overlaps(r memory.Range) bool {
	for i := range t.planes {
		if t.planes[i].bytes.Overlaps(r) {
			return true
		}
	}
	return false
}

func (t *target) current() bool { return t.loaded && !t.doubted }
func (t *target) dirty() bool   { return t.drawn != [3]image.Rectangle{} }

// has reports whether t stands for a surface, if there is one.
func (t *target) has(kind stage.Plane, s *work.Surface) bool {
	return !s.Exists() || slices.ContainsFunc(t.planes, func(p plane) bool { return p.transfer.Plane == kind && p.Surface == *s })
}

// targets is the host images, as a cache of the device's copy of guest memory.
type targets struct {
	mirror    *mirror
	queue     *queue
	list      []*target
	transfers map[stage.Transfer]vk.Pipeline
	// Loads of depths and stencils are drawn, so they depend on the format too.
	drawnLoads map[drawnLoad]vk.Pipeline
}

// color returns the target for a colour surface.
func (ts *targets) color(config texture.Config, s *work.Surface, f *colorFormat) (*target, error) {
	for _, t := range ts.list {
		if t.config == config && t.has(stage.ColorPlane, s) {
			return t, nil
		}
	}
	p := planeOf(config, s, stage.ColorPlane)
	p.transfer.Color = f.ColorFormat
	return ts.add(config, f.host, rawFormats[f.Bytes], p)
}

// depth returns a target for a depth surface, a stencil surface or both. A draw
// that needs one plane takes a loaded target that has both.
func (ts *targets) depth(config texture.Config, depth, stencil *work.Surface) (*target, error) {
	var found *target
	for _, t := range ts.list {
		exact := len(t.planes) == 1 || depth.Exists() && stencil.Exists()
		if t.config == config && t.has(stage.DepthPlane, depth) && t.has(stage.StencilPlane, stencil) && (t.loaded || exact && found == nil) {
			found = t
		}
	}
	if found != nil {
		return found, nil
	}
	var planes []plane
	depthBytes := 0
	if depth.Exists() {
		format, p := texture.FormatOf(depth.Image), planeOf(config, depth, stage.DepthPlane)
		if depthBytes = format.ElementBytes(); depthBytes == 4 && format.Number() != texture.Float {
			return nil, errors.New("depths of 24 bits")
		}
		p.transfer.Depth16 = depthBytes == 2
		planes = append(planes, p)
	}
	if stencil.Exists() {
		p := planeOf(config, stencil, stage.StencilPlane)
		p.transfer.ExportsStencil = ts.queue.draws.stencilExport
		planes = append(planes, p)
	}
	format, err := ts.queue.findDepthFormat(depthBytes, stencil.Exists())
	if err != nil {
		return nil, err
	}
	return ts.add(config, format, vk.FormatUndefined, planes...)
}

func (ts *targets) add(config texture.Config, format, raw vk.Format, planes ...plane) (*target, error) {
	s := &planes[0].Surface
	im, err := ts.queue.newImage(imageShape{format, raw, s.Width, s.Height, s.Layers, s.Samples})
	if err != nil {
		return nil, err
	}
	t := &target{hostImage: im, config: config, planes: planes}
	ts.list = append(ts.list, t)
	return t, nil
}

// save records the transfers that give the guest's bytes of some ranges all that was drawn.
func (ts *targets) save(ctx context.Context, ranges ...memory.Range) error {
	for _, t := range ts.list {
		if t.dirty() && slices.ContainsFunc(ranges, t.overlaps) {
			if err := ts.saveTarget(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (ts *targets) saveTarget(ctx context.Context, t *target) error {
	for i := range t.planes {
		p := &t.planes[i]
		if area := &t.drawn[p.transfer.Plane]; !area.Empty() {
			if err := ts.move(ctx, stage.Save, p, t.hostImage, *area); err != nil {
				return err
			}
			*area = image.Rectangle{}
			ts.mirror.quads.outdate(p.bytes)
		}
	}
	t.due, t.spared = false, 0
	return nil
}

// outdate notes that the guest's bytes of r change. What was drawn there must
// be saved before they do.
func (ts *targets) outdate(r memory.Range) {
	for _, t := range ts.list {
		t.loaded = t.loaded && !t.overlaps(r)
	}
}

// doubt says whether there are marks that have not been read.
func (ts *targets) doubt(unread bool) {
	for _, t := range ts.list {
		t.doubted = unread
	}
}

// yield makes way for work that may write r.
func (ts *targets) yield(ctx context.Context, r memory.Range) error {
	defer ts.outdate(r)
	return ts.save(ctx, r)
}

// load brings a target up to date. It follows a push.
func (ts *targets) load(ctx context.Context, t *target) error {
	if t.current() {
		return nil
	}
	for i := range t.planes {
		if err := ts.save(ctx, t.planes[i].bytes); err != nil {
			return err
		}
	}
	for i := range t.planes {
		p := &t.planes[i]
		var err error
		if p.transfer.Plane == stage.ColorPlane {
			err = ts.move(ctx, stage.Load, p, t.hostImage, p.Bounds())
		} else {
			err = ts.drawPlane(ctx, p, t.hostImage)
		}
		if err != nil {
			return err
		}
	}
	t.loaded, t.doubted = true, false
	return nil
}

// draw notes that a draw with some attachments may change an area of one's plane.
func (ts *targets) draw(t *target, kind stage.Plane, area image.Rectangle, with *attachments) {
	p := &t.planes[slices.IndexFunc(t.planes, func(p plane) bool { return p.transfer.Plane == kind })]
	t.drawn[kind] = t.drawn[kind].Union(area)
	ts.mirror.written(p.bytes)
	// Levels and layers of one image have the same range, and may be drawn together.
	for _, other := range ts.list {
		if other.loaded && other.overlaps(p.bytes) && !with.has(other) {
			other.loaded = false
		}
	}
}

// discard gives up all that was drawn and not saved.
func (ts *targets) discard() {
	for _, t := range ts.list {
		t.loaded, t.drawn = false, [3]image.Rectangle{}
	}
}

// trim keeps the targets within their bounds.
func (ts *targets) trim(ctx context.Context, keep *attachments) error {
	bytes, spare := uint64(0), 0
	for _, t := range ts.list {
		if !keep.has(t) {
			bytes, spare = bytes+t.bytes, spare+1
		}
	}
	if spare <= maxTargets && bytes <= maxTargetBytes {
		return nil
	}
	if err := ts.save(ctx, memory.All); err != nil {
		return err
	}
	if err := ts.queue.wait(ctx); err != nil {
		return err
	}
	ts.destroy(keep)
	return nil
}

// destroy frees all but some targets. The device must be idle.
func (ts *targets) destroy(keep *attachments) {
	ts.list = slices.DeleteFunc(ts.list, func(t *target) bool {
		if !keep.has(t) {
			ts.queue.destroyImage(t.hostImage)
		}
		return !keep.has(t)
	})
}
