package vulkan

import (
	"context"
	"math"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// clearable returns the target and plane on which a fill can be a clear of the
// host's, with no load before it, or nils.
func (ts *targets) clearable(config texture.Config, f *work.Clear) (found *target, own *plane) {
	if !f.Surface.Bounds().In(f.Area) {
		return nil, nil
	}
	for _, t := range ts.list {
		for i := range t.planes {
			p := &t.planes[i]
			if t.config != config || p.Surface != f.Surface || !p.clearsTo(f.Element) {
				continue
			}
			if t.current() {
				return t, p
			} else if len(t.planes) == 1 && t.layers == 1 {
				found, own = t, p
			}
		}
	}
	return found, own
}

// clearsTo reports whether a host's clear keeps every bit of an element.
func (p *plane) clearsTo(element [4]uint32) bool {
	const leastNormal, one = 0x0080_0000, 0x3f80_0000
	return p.transfer.Plane != stage.DepthPlane || p.transfer.Depth16 ||
		element[0] == 0 || element[0] >= leastNormal && element[0] <= one
}

// clear records a fill of a whole layer of a target's plane. It follows a push.
func (ts *targets) clear(ctx context.Context, t *target, p *plane, f *work.Clear) error {
	for _, other := range ts.list {
		if other != t && other.overlaps(p.bytes) {
			if err := ts.saveTarget(ctx, other); err != nil {
				return err
			}
		}
	}
	q, kind := ts.queue, p.transfer.Plane
	if err := q.beginTransfer(ctx, t.hostImage); err != nil {
		return err
	}
	layer := &vk.ImageSubresourceRange{AspectMask: planeBindings[kind].aspect, LevelCount: 1, BaseArrayLayer: f.Layer, LayerCount: 1}
	if kind == stage.ColorPlane {
		element := p.transfer.Color.ToHost(f.Element)
		q.CmdClearColorImage(q.commands.batch, t.handle, vk.ImageLayoutGeneral, (*vk.ClearColorValue)(unsafe.Pointer(&element)), 1, layer)
	} else {
		q.CmdClearDepthStencilImage(q.commands.batch, t.handle, vk.ImageLayoutGeneral, p.depthValue(f.Element[0]), 1, layer)
	}
	t.loaded, t.doubted, t.due, t.spared = true, false, true, 0
	ts.draw(t, kind, p.Bounds(), &attachments{depth: t})
	return nil
}

func (p *plane) depthValue(element uint32) *vk.ClearDepthStencilValue {
	switch {
	case p.transfer.Plane == stage.StencilPlane:
		return &vk.ClearDepthStencilValue{Stencil: element & 0xff}
	case p.transfer.Depth16:
		return &vk.ClearDepthStencilValue{Depth: float32(uint16(element)) / math.MaxUint16}
	}
	return &vk.ClearDepthStencilValue{Depth: math.Float32frombits(element)}
}
