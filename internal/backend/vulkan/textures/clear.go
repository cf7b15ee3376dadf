package textures

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// Clear records a clear of a render target, or else a dispatch that writes f into the
// buffer cache, where stores to any other image go too. The surface must be mapped.
func (c *Cache) Clear(config texture.Config, f *work.Clear) error {
	v, area := texture.ViewOf(config, f.Surface.Image), f.Area.Intersect(f.Surface.Bounds())
	_, k := layoutFor(&f.Surface, &v)
	p := c.best(&v, func(p *plane) bool {
		own := p.image.class
		own.moved = stage.ColorFormat{}
		return own == k && p.image.attached && p.clearsTo(f.Element) && c.usable(p.image)
	})
	if p != nil && area == f.Surface.Bounds() {
		// The other layers are loaded, and may be written back with this one.
		if t := p.target(&v, p.image.format); p.image.layers == 1 || c.device.Caps.UnrestrictedDepth || c.holdsAsTheyAre(p, 1<<t.Level) {
			return c.clearLayer(p, t.Level, t.First+f.Layer, f.Element)
		}
	}
	p = newPlane(config, f.Surface.Image, stage.ColorPlane)
	if err := cmp.Or(c.WriteBack(p.watch.Range, nil), c.buffers.Upload(p.watch.Range)); err != nil {
		return err
	}
	c.tracker.DeviceWrote(p.watch.Range, nil)
	key, constants := c.place(stage.Fill, p, v.BaseLevel, region{area, f.Layer, f.Layer + 1})
	constants.Element = f.Element
	err := c.begin(nil)
	if err == nil {
		c.sched.Launch(false, func() { err = c.dispatch(key, constants, 1) })
	}
	return err
}

// clearsTo reports whether a host's clear keeps every bit of an element.
func (p *plane) clearsTo(element [4]uint32) bool {
	return p.transfer.Plane != stage.DepthPlane || p.transfer.Depth16 || isUnitDepth(element[0])
}

func (c *Cache) clearLayer(p *plane, level, layer uint32, element [4]uint32) (err error) {
	im, d, speculative := p.image, c.device, c.sched.Speculating()
	im.used = c.clock
	if im.layers > 1 || speculative {
		err = c.load(p, 1<<level)
	} else {
		err = c.makeWay(p)
		p.examined, p.ordinary = p.examined|1<<level, p.ordinary|1<<level
	}
	if err = cmp.Or(err, c.begin(im)); err != nil {
		return err
	}
	cleared := im.layersOf(level, layer, 1, 0).ImageSubresourceRange
	cleared.AspectMask = aspects[p.transfer.Plane]
	switch value := p.clearValue(element); {
	case speculative:
		if err := c.clearAttachment(p, level, layer, value); err != nil {
			return err
		}
	case p.transfer.Plane == stage.ColorPlane:
		d.CmdClearColorImage(c.sched.Commands(), im.handle, vk.ImageLayoutGeneral, (*vk.ClearColorValue)(unsafe.Pointer(value)), 1, &cleared)
	default:
		d.CmdClearDepthStencilImage(c.sched.Commands(), im.handle, vk.ImageLayoutGeneral, (*vk.ClearDepthStencilValue)(unsafe.Pointer(value)), 1, &cleared)
	}
	c.noteDrawn(p, level, region{im.bounds(level), layer, layer + 1}, nil)
	p.valid, p.flushPending, p.skipped = p.valid|1<<level, true, 0
	return nil
}

// clearAttachment is the one kind of clear that a predicate can skip.
func (c *Cache) clearAttachment(p *plane, level, layer uint32, value *vk.ClearValue) error {
	im, d, commands := p.image, c.device, c.sched.Commands()
	view, err := im.view(d, im.layersOf(level, layer, 1, im.usage&(vk.ImageUsageColorAttachmentBit|vk.ImageUsageDepthStencilAttachmentBit)))
	if err != nil {
		return err
	}
	info := vk.RenderingInfo{RenderArea: pipelines.RectOf(im.bounds(level)), LayerCount: 1}.Tagged()
	switch attachment := (vk.RenderingAttachmentInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral}).Tagged(); p.transfer.Plane {
	case stage.ColorPlane:
		info.ColorAttachmentCount, info.PColorAttachments = 1, attachment
	case stage.DepthPlane:
		info.PDepthAttachment = attachment
	default:
		info.PStencilAttachment = attachment
	}
	c.sched.Launch(false, func() {
		d.CmdBeginRendering(commands, info)
		d.CmdClearAttachments(commands, 1, &vk.ClearAttachment{AspectMask: aspects[p.transfer.Plane], ClearValue: *value}, 1, &vk.ClearRect{Rect: info.RenderArea, LayerCount: 1})
		d.CmdEndRendering(commands)
	})
	return nil
}

func (p *plane) clearValue(element [4]uint32) *vk.ClearValue {
	value := new(vk.ClearValue)
	if p.transfer.Plane == stage.ColorPlane {
		*(*[4]uint32)(unsafe.Pointer(value)) = p.transfer.Color.ToHost(element)
	} else {
		*(*vk.ClearDepthStencilValue)(unsafe.Pointer(value)) = *p.depthValue(element[0])
	}
	return value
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
