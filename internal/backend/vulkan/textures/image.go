package textures

import (
	"fmt"
	"image"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// imageShape describes a hostImage.
type imageShape struct {
	// A colour image is made of unsigned integers, for transfers, and viewed in any
	// format of that size.
	format               vk.Format
	usage                vk.ImageUsageFlags
	width, height, depth uint32 // depth is 0 unless it is a volume
	levels, layers       uint32
	samples              uint32
}

// What images are used for.
const (
	opaqueUsage = vk.ImageUsageSampledBit | vk.ImageUsageTransferDstBit
	colorUsage  = opaqueUsage | vk.ImageUsageColorAttachmentBit | vk.ImageUsageStorageBit | vk.ImageUsageTransferSrcBit
	depthUsage  = opaqueUsage | vk.ImageUsageDepthStencilAttachmentBit
)

// hostImage is always in the general layout.
type hostImage struct {
	imageShape
	handle vk.Image
	memory device.Memory
	laid   bool // it has left the undefined layout

	parts map[part]vk.ImageView
	sets  map[part]vk.DescriptorSet
	pools []vk.DescriptorPool
}

// part describes an image view. It is comparable.
type part struct {
	kind    vk.ImageViewType
	format  vk.Format
	usage   vk.ImageUsageFlags
	swizzle vk.ComponentMapping
	vk.ImageSubresourceRange
}

func (s *imageShape) createInfo() *vk.ImageCreateInfo {
	info := vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: s.format, Extent: vk.Extent3D{Width: s.width, Height: s.height, Depth: max(s.depth, 1)},
		MipLevels: s.levels, ArrayLayers: s.layers, Samples: vk.SampleCountFlags(s.samples), Usage: s.usage,
	}.Tagged()
	if s.depth != 0 {
		info.ImageType = vk.ImageType3d
	}
	if s.usage == colorUsage {
		info.Flags |= vk.ImageCreateMutableFormatBit
	}
	if s.samples > 1 { // few devices could store to it
		info.Usage &^= vk.ImageUsageStorageBit
	}
	if s.holdsCubes() {
		info.Flags |= vk.ImageCreateCubeCompatibleBit
	}
	return info
}

func (s *imageShape) holdsCubes() bool { return s.layers >= 6 && s.width == s.height && s.samples == 1 }

// check says why the device can have no such image.
func (s *imageShape) check(d *device.Device) error {
	info, limits := s.createInfo(), &d.Properties.Limits
	switch most, err := d.ImageLimits(info); {
	case err != nil:
		return fmt.Errorf("a target of Vulkan's format %d", s.format)
	case most.SampleCounts&info.Samples == 0:
		return fmt.Errorf("a target of %d samples", s.samples)
	case s.width > min(most.MaxExtent.Width, limits.MaxFramebufferWidth), s.height > min(most.MaxExtent.Height, limits.MaxFramebufferHeight),
		s.layers > min(most.MaxArrayLayers, limits.MaxFramebufferLayers), s.depth > most.MaxExtent.Depth:
		return fmt.Errorf("a target of %d x %d pixels and %d layers", s.width, s.height, s.layers)
	}
	return nil
}

func (im *hostImage) create(d *device.Device) error {
	if err := im.check(d); err != nil {
		return err
	}
	im.parts, im.sets = map[part]vk.ImageView{}, map[part]vk.DescriptorSet{}
	if err := im.allocate(d); err != nil {
		return fmt.Errorf("a target of %d x %d pixels and %d layers (%w)", im.width, im.height, im.layers, err)
	}
	return nil
}

func (im *hostImage) allocate(d *device.Device) (err error) {
	if im.handle, err = device.Create(d, d.CreateImage, im.createInfo()); err != nil {
		return err
	}
	im.memory, err = d.BindImage(im.handle)
	return err
}

// destroy frees an image that no work uses.
func (im *hostImage) destroy(d *device.Device) {
	for _, pool := range im.pools {
		d.DestroyDescriptorPool(d.Handle, pool, nil)
	}
	for _, view := range im.parts {
		d.DestroyImageView(d.Handle, view, nil)
	}
	d.DestroyImage(d.Handle, im.handle, nil)
	d.Free(im.memory)
}

// bounds are those of a level.
func (im *hostImage) bounds(level uint32) image.Rectangle {
	return image.Rect(0, 0, int(max(im.width>>level, 1)), int(max(im.height>>level, 1)))
}

// layersOf returns the part that is some layers of a level, in the image's own format.
func (im *hostImage) layersOf(level, first, count uint32, usage vk.ImageUsageFlags) part {
	return part{kind: vk.ImageViewType2dArray, format: im.format, usage: usage, ImageSubresourceRange: vk.ImageSubresourceRange{
		AspectMask: pipelines.AspectsOf(im.format), BaseMipLevel: level, LevelCount: 1, BaseArrayLayer: first, LayerCount: count}}
}

func (im *hostImage) view(d *device.Device, p part) (view vk.ImageView, err error) {
	view = im.parts[p]
	if view == 0 {
		info := vk.ImageViewCreateInfo{Image: im.handle, ViewType: p.kind, Format: p.format, Components: p.swizzle, SubresourceRange: p.ImageSubresourceRange}.Tagged()
		vk.Link(&info.PNext, vk.ImageViewUsageCreateInfo{Usage: p.usage}.Tagged())
		if view, err = device.Create(d, d.CreateImageView, info); err == nil {
			im.parts[p] = view
		}
	}
	return view, err
}

// set returns a stage.ImageSet that has a part at one of its bindings.
func (c *Cache) set(im *hostImage, p part, binding uint32) (vk.DescriptorSet, error) {
	if set := im.sets[p]; set != 0 {
		return set, nil
	}
	view, err := im.view(c.device, p)
	if err != nil {
		return 0, err
	}
	pool, set, err := c.device.NewSet(c.pipelines.Layout.Transfer, 0, 1, pipelines.TransferBindings[:]...)
	im.pools = append(im.pools, pool)
	if err != nil {
		return 0, err
	}
	c.device.Describe(set, vk.WriteDescriptorSet{DstBinding: binding, DescriptorType: pipelines.TransferBindings[binding],
		PImageInfo: &vk.DescriptorImageInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral}})
	im.sets[p] = set
	return set, nil
}
