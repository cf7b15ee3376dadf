package textures

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Target is a render target: some layers of one level of an image. It is
// comparable, and the zero value is none.
type Target struct {
	*Image
	Format               vk.Format
	Level, First, Layers uint32
}

// Bytes are those of all of a colour target's image.
func (t *Target) Bytes() memory.Range { return t.planes[0].watch.Range }

// Targets are those of a draw. They are comparable.
type Targets struct {
	Colors [work.MaxTargets]Target // with no gaps
	Depth  Target                  // with the stencils
}

// All yields those that there are.
func (ts *Targets) All(yield func(*Target) bool) {
	for i := range ts.Colors {
		if ts.Colors[i].Image == nil {
			break
		}
		if !yield(&ts.Colors[i]) {
			return
		}
	}
	if ts.Depth.Image != nil {
		yield(&ts.Depth)
	}
}

func (ts *Targets) has(im *Image) bool {
	return ts != nil && (ts.Depth.Image == im || slices.ContainsFunc(ts.Colors[:], func(t Target) bool { return t.Image == im }))
}

// Layers is how many the targets have in common.
func (ts *Targets) Layers() (layers uint32) {
	for t := range ts.All {
		layers = min(cmp.Or(layers, t.Layers), t.Layers)
	}
	return max(layers, 1)
}

// Samples is how many a pixel has.
func (t *Target) Samples() uint32 { return t.samples }

// layoutFor returns the shape and the class of the image that a surface is a level of.
func layoutFor(s *work.Surface, v *texture.View) (imageShape, class) {
	shape := imageShape{width: v.Width, height: v.Height, levels: v.HostLevels(), layers: v.Layers, samples: v.Samples}
	if v.BaseLevel < shape.levels && s.Width == max(v.Width>>v.BaseLevel, 1) && s.Height == max(v.Height>>v.BaseLevel, 1) && !v.IsSlices() {
		return shape, class{}
	}
	shape.width, shape.height, shape.levels = s.Width, s.Height, 1
	return shape, class{alone: true, level: v.BaseLevel, width: s.Width, height: s.Height}
}

func (p *plane) target(v *texture.View, format vk.Format) Target {
	return Target{p.image, format, v.BaseLevel - p.image.class.level, v.FirstLayer - p.FirstLayer, v.Layers}
}

// Resident says why a view can have no image, unless all its bytes are mapped.
func (c *Cache) Resident(v *texture.View) error {
	if bytes := bytesOf(v); !c.buffers.Mapped(bytes) { // transfers check no address
		return fmt.Errorf("a target whose %d bytes at %v are not all mapped", bytes.Size, bytes.Start)
	}
	return nil
}

// usable reports whether all of an image is mapped, as it must be to serve a view of a part.
func (c *Cache) usable(im *Image) bool {
	return !slices.ContainsFunc(im.planes, func(p *plane) bool { return p.valid == 0 && !c.buffers.Mapped(p.watch.Range) })
}

// Color returns the target for a colour surface. An error says what the device lacks.
func (c *Cache) Color(config texture.Config, s *work.Surface, f *pipelines.ColorFormat) (Target, error) {
	v := texture.ViewOf(config, s.Image)
	shape, k := layoutFor(s, &v)
	if !f.InPlace() || uint32(f.Bytes) != v.ElementBytes {
		k.moved = f.ColorFormat
	}
	p := c.best(&v, func(p *plane) bool {
		return p.transfer.Plane == stage.ColorPlane && p.image.class == k && c.usable(p.image)
	})
	if p == nil {
		if err := c.Resident(&v); err != nil {
			return Target{}, err
		}
		var err error
		if p, err = c.addColor(config, s.Image, shape, k); err != nil {
			return Target{}, err
		}
	}
	return p.target(&v, f.Host), nil
}

func (c *Cache) addColor(config texture.Config, descriptor [8]uint32, shape imageShape, k class) (*plane, error) {
	p := newPlane(config, descriptor, stage.ColorPlane)
	p.transfer.Color = k.moved
	if k.moved.Bytes == 0 {
		p.transfer.Color = stage.RawFormat(uint8(p.ElementBytes))
	}
	shape.format, shape.usage = k.opaque, opaqueUsage
	if k.opaque == vk.FormatUndefined {
		shape.format, shape.usage = pipelines.RawFormats[p.transfer.Color.Bytes], colorUsage
	}
	_, err := c.add(shape, k, p)
	return p, err
}

// Depth returns a target for a depth surface, a stencil surface or both. A draw
// that needs one plane takes an image that has both.
func (c *Cache) Depth(config texture.Config, depth, stencil *work.Surface) (Target, error) {
	first, kind := depth, stage.DepthPlane
	if !depth.Exists() {
		first, kind = stencil, stage.StencilPlane
	}
	v, both := texture.ViewOf(config, first.Image), depth.Exists() && stencil.Exists()
	var second texture.View
	if both {
		second = texture.ViewOf(config, stencil.Image)
	}
	if kind == stage.DepthPlane && v.ElementBytes == 4 && texture.FormatOf(depth.Image).Number() != texture.Float {
		return Target{}, errors.New("depths of 24 bits")
	}
	shape, k := layoutFor(first, &v)
	p := c.best(&v, func(p *plane) bool {
		last := p.image.planes[len(p.image.planes)-1]
		return p.transfer.Plane == kind && p.image.class == k && c.usable(p.image) && (both || len(p.image.planes) == 1 || !p.image.aliased) &&
			(!both || last != p && last.Storage == second.Storage && second.FirstLayer-last.FirstLayer == v.FirstLayer-p.FirstLayer)
	})
	if p != nil {
		return p.target(&v, p.image.format), nil
	}

	planes, depthBytes := []*plane{newPlane(config, first.Image, kind)}, 0
	if kind == stage.DepthPlane {
		depthBytes = int(v.ElementBytes)
	}
	if both {
		planes = append(planes, newPlane(config, stencil.Image, stage.StencilPlane))
	}
	for _, p := range planes {
		if err := c.Resident(&p.View); err != nil {
			return Target{}, err
		}
		p.transfer.Depth16 = p.transfer.Plane == stage.DepthPlane && depthBytes == 2
		p.transfer.ExportsStencil = p.transfer.Plane == stage.StencilPlane && c.device.Caps.StencilExport
	}
	var err error
	if shape.format, err = c.formats.Depth(depthBytes, stencil.Exists()); err != nil {
		return Target{}, err
	}
	shape.usage = depthUsage
	if _, err := c.add(shape, k, planes...); err != nil {
		return Target{}, err
	}
	return planes[0].target(&v, shape.format), nil
}

// Framebuffer returns the views and the formats of some targets.
func (c *Cache) Framebuffer(ts *Targets, samples uint32) (f sched.Framebuffer, formats pipelines.AttachmentFormats, err error) {
	f.Layers, f.Samples = ts.Layers(), samples
	colors := 0
	for t := range ts.All {
		p := t.layersOf(t.Level, t.First, t.Layers, t.usage&(vk.ImageUsageColorAttachmentBit|vk.ImageUsageDepthStencilAttachmentBit))
		p.format = t.Format
		view, failed := t.view(c.device, p)
		err = cmp.Or(err, failed)
		for _, plane := range t.planes {
			switch plane.transfer.Plane {
			case stage.DepthPlane:
				f.Depth, formats.Depth = view, t.Format
			case stage.StencilPlane:
				f.Stencil, formats.Stencil = view, t.Format
			default:
				f.Colors[colors], formats.Colors[colors] = view, t.Format
				colors++
			}
		}
	}
	return f, formats, err
}

// Source returns the stage.ImageSet from which a resolve reads a target.
func (c *Cache) Source(t *Target) (vk.DescriptorSet, error) {
	p := t.layersOf(t.Level, t.First, t.Layers, vk.ImageUsageSampledBit)
	p.format = t.Format
	return c.set(&t.hostImage, p, stage.ResolveBinding)
}

// Load brings a target up to date.
func (c *Cache) Load(t *Target) error {
	t.used, t.attached = c.clock, true
	for _, p := range t.planes {
		if err := c.load(p, 1<<t.Level); err != nil {
			return err
		}
	}
	return nil
}

// Drawn notes that the draw which is being gathered, with some targets, may change
// an area of one's plane.
func (c *Cache) Drawn(t *Target, kind stage.Plane, area image.Rectangle, with *Targets) {
	p := t.planes[slices.IndexFunc(t.planes, func(p *plane) bool { return p.transfer.Plane == kind })]
	p.drawnIn = c.sched.PassNumber() + 1
	c.noteDrawn(p, t.Level, region{area, t.First, t.First + t.Layers}, with)
}

func (c *Cache) noteDrawn(p *plane, level uint32, r region, with *Targets) {
	p.scannedAs = 0
	p.drawn[level].add(r)
	if !p.dirty {
		p.dirty, c.dirty = true, append(c.dirty, p)
		c.dirtyBytes.Add(p.watch.Range)
	}
	c.tracker.DeviceWrote(p.watch.Range, func(w *memory.Watch) bool {
		other, isPlane := w.Owner.(*plane)
		switch {
		case !isPlane || other == p:
			return isPlane
		case !with.has(other.image):
			return false
		case p.apart(other, level, r):
			return true
		}
		other.image.aliased = true
		return false
	})
}

// apart reports whether another plane lacks a region of a level, though their ranges
// overlap. An image of one level, or of some slices, has the range of all the others.
func (p *plane) apart(other *plane, level uint32, r region) bool {
	k := other.image.class
	return other.Storage == p.Storage && (k.alone && k.level != p.image.class.level+level ||
		p.FirstLayer+r.end <= other.FirstLayer || other.FirstLayer+other.Layers <= p.FirstLayer+r.first)
}

// Claim claims the guest's bytes of some targets: see memory.Space.Claim.
func (ts *Targets) Claim(space *memory.Space) {
	for t := range ts.All {
		for _, p := range t.planes {
			space.Claim(p.watch.Range)
		}
	}
}
