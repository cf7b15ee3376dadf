package vulkan

import (
	"context"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Fill records a clear of a target, or else a dispatch that writes f into the
// device's copy of guest memory.
func (b *Backend) Fill(f *work.Clear) error { return b.report(b.fill(context.Background(), f)) }

func (b *Backend) fill(ctx context.Context, f *work.Clear) error {
	m, area := b.mirror, f.Area.Intersect(f.Surface.Bounds())
	if b.queue.failed != nil || area.Empty() {
		return b.queue.failed
	}
	config, err := texture.ConfigOf(f.GPU)
	if err != nil {
		return stop.Refuse(stop.Place{}, "%v", err)
	}
	if err := m.remap(ctx); err != nil {
		return err
	}
	p := planeOf(config, &f.Surface, stage.ColorPlane)
	if err := m.resident(&p); err != nil {
		return stop.Refuse(stop.Place{}, "a fast clear of %v is not supported on %s", err, b.Name())
	}
	if err := m.push(ctx); err != nil {
		return err
	}
	if t, own := m.targets.clearable(config, f); t != nil {
		return m.targets.clear(ctx, t, own, f)
	}
	if err := m.targets.yield(ctx, p.bytes); err != nil {
		return err
	}
	m.written(p.bytes)
	c := m.targets.constants(&p, area)
	c.Start[2], c.Element = f.Layer, f.Element
	return m.targets.compute(ctx, stage.Fill, &p, nil, c, 1)
}
