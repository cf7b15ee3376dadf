package textures

import (
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// sampling is the views that programs sample, in one bindless array.
type sampling struct {
	pool     vk.DescriptorPool
	array    vk.DescriptorSet // abi.ImageSet
	handed   uint32           // the greatest handle so far
	spare    []uint32         // handles that no work uses
	views    map[abi.ImageKey]*view
	samplers map[texture.HostSampler]vk.Sampler
	tables   map[abi.TableKey]*table

	// What the command in progress has dropped, and may still use.
	dropped       []uint32
	droppedTables []buffers.Allocation
}

func newSampling() sampling {
	return sampling{views: map[abi.ImageKey]*view{}, samplers: map[texture.HostSampler]vk.Sampler{}, tables: map[abi.TableKey]*table{}}
}

func (s *sampling) destroy(d *device.Device) {
	d.DestroyDescriptorPool(d.Handle, s.pool, nil)
	for _, sampler := range s.samplers {
		d.DestroySampler(d.Handle, sampler, nil)
	}
}

// view is an image and a sampler, as an instruction sees them.
type view struct {
	key    abi.ImageKey
	handle uint32 // 0 once it has been dropped
	plane  *plane
	guest  texture.View
	format vk.Format
	levels uint16
	// exponents are those of a format of floats, if the sampler blends texels.
	exponents []uint32
	refilters uint32 // abi.Refilters, or 0

	metadata     memory.Watch
	uncompressed bool // no fast clear is pending
}

// Uses is the views that some programs sample. Its zero value has none, and admits all.
type Uses struct {
	GPU     *profile.Profile
	Machine metadata.Machine // eliminates their fast clears

	// Work cannot sample on the host what it also writes: some of its Targets, and Written.
	Targets *Targets
	Written memory.Set

	views []*view
	table *table // whose views were added last
}

// Clear forgets the views so far.
func (u *Uses) Clear() { u.views, u.table = u.views[:0], nil }

// Overlaps reports whether a view has some of r.
func (u *Uses) Overlaps(r memory.Range) bool {
	return slices.ContainsFunc(u.views, func(v *view) bool { return v.plane.watch.Overlaps(r) })
}

func (u *Uses) admits(v *view) bool {
	if u.Targets != nil {
		for t := range u.Targets.All {
			if t.Image == v.plane.image && v.levels>>t.Level&1 != 0 {
				return false
			}
		}
	}
	return !u.Written.Overlaps(v.plane.watch.Range)
}

// Handle returns that of an instruction's view and adds it to u, or returns 0.
func (c *Cache) Handle(key abi.ImageKey, u *Uses) uint32 {
	v := c.viewOf(key, u.GPU)
	if v == nil || !u.admits(v) || !c.filtersRightly(v, u.Machine) {
		return 0
	}
	u.views = append(u.views, v)
	return v.handle | v.refilters
}

// Prepare brings the views of u up to date. It follows the last Handle or Table of a command.
func (c *Cache) Prepare(u *Uses) error {
	for _, v := range u.views {
		if !v.uncompressed {
			if err := metadata.EliminateImage(u.Machine, u.GPU, v.key.Image); err != nil {
				return err
			}
			v.uncompressed = true
		}
	}
	for _, v := range u.views {
		p := v.plane
		p.image.used = c.clock
		if p.drawnIn == c.sched.PassNumber()+1 {
			c.sched.EndPass()
		}
		if err := c.load(p, v.levels); err != nil {
			return err
		}
	}
	return nil
}

// viewOf returns nil if the host cannot express the instruction.
func (c *Cache) viewOf(key abi.ImageKey, gpu *profile.Profile) *view {
	if v := c.views[key]; v != nil && !c.servedWell(v) {
		c.dropViews(v.plane.image)
	} else if v != nil {
		if v.plane.valid == 0 && !c.usable(v.plane.image) {
			return nil
		}
		return v
	}
	config, err := texture.ConfigOf(gpu)
	op := texture.Op(key.Op)
	sampler, ok := texture.OnHost(op, config, key.Image, key.Sampler)
	if err != nil || !ok || op&texture.OpSample == 0 && !c.device.Caps.RobustFetches ||
		sampler.Anisotropy != 0 && op&texture.OpImplicit == 0 && c.device.Quirks.ProbesAcrossQuads {
		return nil
	}
	guest := texture.ViewOf(config, key.Image)
	format, ok := c.formats.Sampled(key.Image)
	if !ok || format.Opaque && guest.Samples > 1 || (guest.Samples > 1) != op.Dim().Multisampled() || guest.BaseLevel+guest.LevelCount > guest.HostLevels() || guest.Size > texture.MaxImageBytes/2 || c.Resident(&guest) != nil {
		return nil
	}
	p, whole := c.sampledPlane(config, key, &guest, format)
	if p == nil || !whole.shapeFor(op, &p.image.imageShape) ||
		sampler.Filters() && !sampler.Compares && c.device.FormatFeatures(whole.format)&vk.FormatFeatureSampledImageFilterLinearBit == 0 {
		return nil
	}
	v := &view{key: key, plane: p, guest: guest, format: format.Host, levels: levelsOf(&guest), uncompressed: !metadata.HasMetadata(key.Image)}
	if sampler.Filters() && !sampler.Compares && op&texture.OpGather == 0 {
		v.exponents = texture.FormatOf(key.Image).Exponents()
	}
	flat := op.Dim() != texture.Dim3D && op.Dim() != texture.DimCube
	if v.exponents != nil && c.device.Quirks.SpreadsNaNs && flat && guest.LevelCount == 1 && sampler.MinLinear && sampler.MagLinear && sampler.Anisotropy == 0 {
		v.refilters = abi.Refilters
	}
	v.handle = c.describe(p.image, whole, sampler)
	if v.handle == 0 {
		return nil
	}
	v.metadata = memory.Watch{Range: metadata.ImageRange(gpu, key.Image), Changed: func() { v.uncompressed = false }}
	c.tracker.Watch(&v.metadata)
	c.tracker.Version++ // so that a Tick follows
	c.views[key], p.image.views = v, append(p.image.views, v)
	return v
}

// depthPlane returns the depth target that has a view's texels, if one does. It is
// never loaded for a view: bytes that something else wrote need not be depths from 0 to 1.
func (c *Cache) depthPlane(guest *texture.View, host vk.Format) *plane {
	if host != vk.FormatR32Sfloat && host != vk.FormatR16Unorm {
		return nil
	}
	return c.best(guest, func(p *plane) bool {
		return p.transfer.Plane == stage.DepthPlane && p.image.class == class{} && levelsOf(guest)&^p.valid == 0 && c.holdsAsTheyAre(p, levelsOf(guest))
	})
}

func levelsOf(v *texture.View) uint16 { return (1<<v.LevelCount - 1) << v.BaseLevel }

// servedWell reports whether a view still has the kind of plane that it would get now.
func (c *Cache) servedWell(v *view) bool {
	return v.levels&^v.plane.valid == 0 && c.holdsAsTheyAre(v.plane, v.levels) ||
		v.plane.transfer.Plane != stage.DepthPlane && c.depthPlane(&v.guest, v.format) == nil
}

// sampledPlane prefers a depth target, which alone can serve a compare.
func (c *Cache) sampledPlane(config texture.Config, key abi.ImageKey, guest *texture.View, format pipelines.SampledFormat) (*plane, part) {
	p, host, k := c.depthPlane(guest, format.Host), format.Host, class{}
	switch {
	case p != nil:
		host = p.image.format
	case texture.Op(key.Op)&texture.OpCompare != 0:
		return nil, part{}
	default:
		if format.Opaque || guest.Depth != 0 {
			k.opaque = host
		}
		p = c.best(guest, func(p *plane) bool {
			return p.transfer.Plane == stage.ColorPlane && p.image.class == k && c.usable(p.image)
		})
	}
	if p == nil {
		var err error
		shape := imageShape{width: guest.Width, height: guest.Height, depth: guest.Depth, levels: guest.HostLevels(), layers: guest.Layers, samples: guest.Samples}
		if p, err = c.addColor(config, key.Image, shape, k); err != nil {
			return nil, part{}
		}
	}
	whole := p.image.layersOf(guest.BaseLevel, guest.FirstLayer-p.FirstLayer, guest.Layers, vk.ImageUsageSampledBit)
	whole.format, whole.swizzle, whole.AspectMask, whole.LevelCount = host, format.Swizzle, aspects[p.transfer.Plane], guest.LevelCount
	return p, whole
}

// shapeFor gives a part the type that package spirv expects for an instruction, if it can have it.
func (p *part) shapeFor(op texture.Op, im *imageShape) bool {
	switch dim := op.Dim(); {
	case dim == texture.Dim3D:
		p.kind = vk.ImageViewType3d
	case dim == texture.DimCube && op&texture.OpSample != 0:
		p.kind, p.LayerCount = vk.ImageViewTypeCubeArray, p.LayerCount/6*6
		return im.holdsCubes() && p.LayerCount > 0
	case !dim.HasLayers():
		p.kind, p.LayerCount = vk.ImageViewType2d, 1
	}
	return true
}

// describe puts a view and a sampler in the array, and returns their handle or 0.
func (c *Cache) describe(im *Image, p part, s texture.HostSampler) (handle uint32) {
	d := c.device
	if c.array == 0 {
		var err error
		const kind = vk.DescriptorTypeCombinedImageSampler
		if c.pool, c.array, err = d.NewSet(c.pipelines.Layout.Images, vk.DescriptorPoolCreateUpdateAfterBindBit, d.Caps.ImageHandles, kind); err != nil {
			return 0
		}
		c.sched.UseImages(c.array)
	}
	view, err := im.view(d, p)
	sampler := c.samplerFor(s)
	switch last := len(c.spare) - 1; {
	case err != nil || sampler == 0:
		return 0
	case last >= 0:
		handle, c.spare = c.spare[last], c.spare[:last]
	case c.handed < d.Caps.ImageHandles-1:
		c.handed++
		handle = c.handed
	default:
		return 0
	}
	d.Describe(c.array, vk.WriteDescriptorSet{DstArrayElement: handle, DescriptorType: vk.DescriptorTypeCombinedImageSampler,
		PImageInfo: &vk.DescriptorImageInfo{Sampler: sampler, ImageView: view, ImageLayout: vk.ImageLayoutGeneral}})
	return handle
}

// samplerFor returns null if the device has no such sampler, or no more.
func (c *Cache) samplerFor(s texture.HostSampler) vk.Sampler {
	d, limits := c.device, &c.device.Properties.Limits
	if sampler := c.samplers[s]; sampler != 0 {
		return sampler
	}
	if len(c.samplers) >= int(limits.MaxSamplerAllocationCount) || max(s.Bias, -s.Bias) > limits.MaxSamplerLodBias ||
		s.Anisotropy != 0 && (!d.Caps.Anisotropy || float32(s.Anisotropy) > limits.MaxSamplerAnisotropy) ||
		slices.Contains(s.Wraps[:], texture.MirrorClampToEdge) && !d.Caps.MirrorClamp {
		return 0
	}
	sampler, err := device.Create(d, d.CreateSampler, vk.SamplerCreateInfo{
		MagFilter: vk.Filter(pipelines.Truth(s.MagLinear)), MinFilter: vk.Filter(pipelines.Truth(s.MinLinear)),
		MipmapMode:   vk.SamplerMipmapMode(pipelines.Truth(s.MipLinear)),
		AddressModeU: vk.SamplerAddressMode(s.Wraps[0]), AddressModeV: vk.SamplerAddressMode(s.Wraps[1]), AddressModeW: vk.SamplerAddressMode(s.Wraps[2]),
		MipLodBias: s.Bias, MinLod: s.MinLOD, MaxLod: s.MaxLOD,
		AnisotropyEnable: pipelines.Truth(s.Anisotropy != 0), MaxAnisotropy: float32(s.Anisotropy),
		CompareEnable: pipelines.Truth(s.Compares), CompareOp: vk.CompareOp(s.Compare),
		BorderColor: [...]vk.BorderColor{vk.BorderColorFloatTransparentBlack, vk.BorderColorFloatOpaqueBlack, vk.BorderColorFloatOpaqueWhite}[s.Border],
	}.Tagged())
	if err == nil {
		c.samplers[s] = sampler
	}
	return sampler
}

// dropViews makes later instructions look for their images anew. The command in
// progress may still use the handles.
func (c *Cache) dropViews(im *Image) {
	for _, v := range im.views {
		c.tracker.Unwatch(&v.metadata)
		delete(c.views, v.key)
		c.dropped, v.handle = append(c.dropped, v.handle), 0
		c.tracker.Version++
	}
	im.views = nil
}

// recycle keeps the views and tables within their bounds, and frees what earlier
// commands dropped once those commands are done.
func (c *Cache) recycle() {
	// The other half of the array is for views that work in flight still uses.
	if len(c.views) > int(c.device.Caps.ImageHandles/2) {
		for im := range c.images {
			c.dropViews(im)
		}
	}
	if len(c.tables) > maxTables {
		for key := range c.tables {
			c.dropTable(key)
		}
	}
	for _, table := range c.droppedTables {
		c.buffers.Release(table)
	}
	if dropped := c.dropped; len(dropped) > 0 {
		c.sched.Free(func() { c.spare = append(c.spare, dropped...) })
	}
	c.dropped, c.droppedTables = nil, nil
}
