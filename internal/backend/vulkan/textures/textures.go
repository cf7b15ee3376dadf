// Package textures is the texture cache: host images that hold guest surfaces, for
// draws to render to and for programs to sample.
//
// An image is a cache of the buffer cache. It is detiled from there when those
// bytes have changed, and what is drawn into it is written back only when
// something else needs the bytes. Images may alias one another, and agree through
// the same bytes.
package textures

import (
	"cmp"
	"image"
	"maps"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// Cache is not safe for concurrent use.
type Cache struct {
	// Budget is the most bytes of images that outlast a command.
	Budget uint64

	device      *device.Device
	deviceBytes uint64
	sched       *sched.Scheduler
	pipelines   *pipelines.Compiler
	formats     *pipelines.Formats
	buffers     *buffers.Cache
	tracker     *memory.Tracker

	images     map[*Image]bool
	planes     map[texture.Storage][]*plane
	dirty      []*plane   // those that have something to write back
	dirtyBytes memory.Set // what they watch
	bytes      uint64
	clock      uint64 // of commands

	sampling
}

// New returns an empty cache.
func New(d *device.Device, s *sched.Scheduler, p *pipelines.Compiler, f *pipelines.Formats, b *buffers.Cache) *Cache {
	return &Cache{Budget: d.LocalBytes() / 2, device: d, deviceBytes: d.LocalBytes(), sched: s, pipelines: p, formats: f, buffers: b, tracker: &b.Tracker,
		images: map[*Image]bool{}, planes: map[texture.Storage][]*plane{}, sampling: newSampling()}
}

// Close frees everything. The scheduler must have been abandoned.
func (c *Cache) Close() {
	for im := range c.images {
		im.destroy(c.device)
	}
	c.sampling.destroy(c.device)
}

// Image is a host image with its one plane, or with depths and stencils.
type Image struct {
	hostImage
	planes []*plane
	class  class
	used   uint64  // the clock at its last use
	views  []*view // for sampling

	attached bool // a draw has had it as a target
	// Another target of the same draw had some of its bytes, so the guest's image is now
	// smaller. Serving a part of itself would cost a write-back and a detile for each draw.
	aliased bool
}

// class is what an image must be, besides its storage, to serve a surface.
type class struct {
	opaque vk.Format         // of an image that takes only copies
	moved  stage.ColorFormat // if its elements are not the guest's, bit for bit
	// An image of one level, which need not be the size that Vulkan gives that level.
	alone                bool
	level, width, height uint32
}

// plane is one aspect of an image, and the guest bytes that it stands for.
type plane struct {
	texture.View
	image      *Image
	gpu        texture.Config
	descriptor [8]uint32
	transfer   stage.Transfer // but for its direction
	watch      memory.Watch

	valid uint16   // a bit for each host level that has all that the guest's bytes have
	drawn []region // by host level: where it has more
	depths
	finiteness

	dirty bool // it is in the cache's list
	// flushPending: the guest has waited for what was drawn, so programs must see it.
	flushPending bool
	skipped      int    // draws since then that could not reach it
	drawnIn      uint64 // 1 + the number of the last pass that drew to it
}

// region is some pixels of some layers.
type region struct {
	image.Rectangle
	first, end uint32
}

func (r *region) add(other region) {
	if !r.Empty() {
		other = region{r.Union(other.Rectangle), min(r.first, other.first), max(r.end, other.end)}
	}
	*r = other
}

func newPlane(config texture.Config, descriptor [8]uint32, kind stage.Plane) *plane {
	v := texture.ViewOf(config, descriptor)
	p := &plane{View: v, gpu: config, descriptor: descriptor, transfer: stage.Transfer{Plane: kind, Samples: v.Samples, BlockBits: v.BlockBits}}
	p.watch = memory.Watch{Range: bytesOf(&v), Owner: p, Changed: func() { p.valid, p.examined, p.scannedAs = 0, 0, 0 }}
	p.substitute = negativeInfinity
	return p
}

func bytesOf(v *texture.View) memory.Range {
	return memory.Range{Start: memory.Address(v.Start), Size: v.Size}
}

func (p *plane) holds(v *texture.View) bool {
	return p.FirstLayer <= v.FirstLayer && v.FirstLayer+v.Layers <= p.FirstLayer+p.Layers
}

// best returns, of the planes that hold a view and suit the caller, the one with
// the most layers, and of those the one that was used last.
func (c *Cache) best(v *texture.View, suits func(*plane) bool) (found *plane) {
	for _, p := range c.planes[v.Storage] {
		if p.holds(v) && (!p.image.aliased || p.Layers == v.Layers) && suits(p) && (found == nil || cmp.Or(cmp.Compare(p.Layers, found.Layers), cmp.Compare(p.image.used, found.image.used)) > 0) {
			found = p
		}
	}
	return found
}

func (c *Cache) add(shape imageShape, k class, planes ...*plane) (*Image, error) {
	im := &Image{hostImage: hostImage{imageShape: shape}, planes: planes, class: k, used: c.clock}
	if err := im.create(c.device); err != nil {
		im.destroy(c.device)
		return nil, err
	}
	c.tracker.Version++ // so that a Tick follows
	c.images[im], c.bytes = true, c.bytes+im.memory.Size
	for _, p := range planes {
		for _, sibling := range c.planes[p.Storage] { // the new image may serve their views better
			c.dropViews(sibling.image)
		}
		p.image, p.drawn = im, make([]region, shape.levels)
		c.planes[p.Storage] = append(c.planes[p.Storage], p)
		c.tracker.Watch(&p.watch)
	}
	return im, nil
}

// Tick comes before each command that may use images. It keeps the cache within
// its budget, by evicting the images that were used longest ago.
func (c *Cache) Tick() error {
	c.clock++
	budget := c.Budget
	if room := c.deviceBytes - c.deviceBytes/8; !c.device.Unified { // guest memory comes first
		budget = min(budget, room-min(room, c.buffers.Bytes()))
	}
	c.recycle()
	if c.bytes <= budget {
		return nil
	}
	byAge := slices.SortedFunc(maps.Keys(c.images), func(a, b *Image) int { return cmp.Compare(a.used, b.used) })
	for _, im := range byAge {
		// A margin keeps the next eviction some way off.
		if c.bytes <= budget-budget/8 || im.used+1 >= c.clock {
			break
		}
		c.sched.Counters.Evictions++
		if err := c.remove(im); err != nil {
			return err
		}
	}
	return nil
}

// Forget frees the images that lie within memory that has been unmapped.
func (c *Cache) Forget(r memory.Range) error {
	for im := range c.images {
		if !slices.ContainsFunc(im.planes, func(p *plane) bool { return r.Holds(p.watch.Range) }) {
			continue
		}
		if err := c.remove(im); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) remove(im *Image) error {
	for _, p := range im.planes {
		if err := c.writeBack(p); err != nil {
			return err
		}
	}
	for _, p := range im.planes {
		c.tracker.Unwatch(&p.watch)
		c.planes[p.Storage] = slices.DeleteFunc(c.planes[p.Storage], func(other *plane) bool { return other == p })
		if len(c.planes[p.Storage]) == 0 {
			delete(c.planes, p.Storage)
		}
	}
	c.dropViews(im)
	delete(c.images, im)
	c.bytes -= im.memory.Size
	c.tracker.Version++
	c.sched.Free(func() { im.destroy(c.device) })
	return nil
}
