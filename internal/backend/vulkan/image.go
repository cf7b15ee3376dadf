package vulkan

import (
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
)

// imageShape describes a hostImage.
type imageShape struct {
	format                         vk.Format
	raw                            vk.Format // for a colour: integers of the same size
	width, height, layers, samples uint32
}

// hostImage is an attachment that transfers can reach too. It is always in the
// general layout.
type hostImage struct {
	imageShape
	handle     vk.Image
	memory     vk.DeviceMemory
	bytes      uint64
	view       vk.ImageView   // the attachment
	layerViews []vk.ImageView // attachments of one layer each, once they are needed
	views      []vk.ImageView // all, to be destroyed
	pool       vk.DescriptorPool
	set        vk.DescriptorSet // stage.ImageSet
	laid       bool             // it has left the undefined layout
}

// planeBindings are by stage.Plane.
var planeBindings = [...]struct {
	aspect vk.ImageAspectFlags
	kind   vk.DescriptorType
	usage  vk.ImageUsageFlags
}{
	stage.ColorPlane:   {vk.ImageAspectColorBit, vk.DescriptorTypeStorageImage, vk.ImageUsageStorageBit},
	stage.DepthPlane:   {vk.ImageAspectDepthBit, vk.DescriptorTypeSampledImage, vk.ImageUsageSampledBit},
	stage.StencilPlane: {vk.ImageAspectStencilBit, vk.DescriptorTypeSampledImage, vk.ImageUsageSampledBit},
}

func (s *imageShape) attachmentUsage() vk.ImageUsageFlags {
	if s.raw != vk.FormatUndefined {
		return vk.ImageUsageColorAttachmentBit
	}
	return vk.ImageUsageDepthStencilAttachmentBit
}

func (s *imageShape) createInfo() *vk.ImageCreateInfo {
	info := vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: s.format, Extent: vk.Extent3D{Width: s.width, Height: s.height, Depth: 1},
		MipLevels: 1, ArrayLayers: s.layers, Samples: vk.SampleCountFlags(s.samples), Usage: s.attachmentUsage() | vk.ImageUsageSampledBit,
	}.Tagged()
	if s.raw != vk.FormatUndefined {
		info.Flags, info.Format, info.Usage = vk.ImageCreateMutableFormatBit, s.raw, s.attachmentUsage()|vk.ImageUsageStorageBit|vk.ImageUsageTransferSrcBit
	}
	info.Usage |= vk.ImageUsageTransferDstBit
	return info
}

// admits says why the device can have no such image.
func (a *adapter) admits(s *imageShape) error {
	info, limits := s.createInfo(), &a.properties.Limits
	var most vk.ImageFormatProperties
	err := a.instance.GetPhysicalDeviceImageFormatProperties(a.physical, info.Format, info.ImageType, info.Tiling, info.Usage, info.Flags, &most)
	switch {
	case err != nil:
		return fmt.Errorf("a target of Vulkan's format %d", s.format)
	case most.SampleCounts&info.Samples == 0 || s.samples > 1 && s.raw != vk.FormatUndefined && !a.draws.multisampledStorage:
		return fmt.Errorf("a target of %d samples", s.samples)
	case s.width > min(most.MaxExtent.Width, limits.MaxFramebufferWidth), s.height > min(most.MaxExtent.Height, limits.MaxFramebufferHeight),
		s.layers > min(most.MaxArrayLayers, limits.MaxFramebufferLayers):
		return fmt.Errorf("a target of %d x %d pixels and %d layers", s.width, s.height, s.layers)
	}
	return nil
}

func (q *queue) newImage(s imageShape) (*hostImage, error) {
	if err := q.admits(&s); err != nil {
		return nil, err
	}
	im := &hostImage{imageShape: s}
	if err := q.buildImage(im); err != nil {
		q.destroyImage(im)
		return nil, fmt.Errorf("a target of %d x %d pixels and %d layers (%w)", s.width, s.height, s.layers, err)
	}
	return im, nil
}

func (q *queue) buildImage(im *hostImage) (err error) {
	info := im.createInfo()
	if im.handle, err = create(q.device, q.CreateImage, info); err != nil {
		return err
	}
	var needs vk.MemoryRequirements
	q.GetImageMemoryRequirements(q.handle, im.handle, &needs)
	kind, ok := q.memoryType(needs.MemoryTypeBits, localMemory)
	if im.bytes = needs.Size; !ok || needs.Size > q.properties11.MaxMemoryAllocationSize {
		return errors.New("it has no memory for that")
	}
	if im.memory, err = create(q.device, q.AllocateMemory, vk.MemoryAllocateInfo{AllocationSize: needs.Size, MemoryTypeIndex: kind}.Tagged()); err != nil {
		return err
	}
	if err := q.BindImageMemory(q.handle, im.handle, im.memory, 0); err != nil {
		return err
	}
	if im.view, err = q.addView(im, im.format, im.attachmentUsage(), im.subresources()); err != nil {
		return err
	}

	sizes := []vk.DescriptorPoolSize{{Type: vk.DescriptorTypeStorageImage, DescriptorCount: 1}, {Type: vk.DescriptorTypeSampledImage, DescriptorCount: 2}}
	if im.pool, im.set, err = q.newSet(q.bindings.setLayouts[stage.ImageSet], sizes); err != nil {
		return err
	}
	for plane, binding := range planeBindings {
		part := im.subresources()
		if part.AspectMask &= binding.aspect; part.AspectMask == 0 {
			continue
		}
		view, err := q.addView(im, info.Format, binding.usage, part)
		if err != nil {
			return err
		}
		q.UpdateDescriptorSets(q.handle, 1, vk.WriteDescriptorSet{DstSet: im.set, DstBinding: uint32(plane), DescriptorCount: 1, DescriptorType: binding.kind,
			PImageInfo: &vk.DescriptorImageInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral}}.Tagged(), 0, nil)
	}
	return nil
}

func (im *hostImage) subresources() vk.ImageSubresourceRange {
	return vk.ImageSubresourceRange{AspectMask: aspectsOf(im.format), LevelCount: 1, LayerCount: im.layers}
}

func (d *device) addView(im *hostImage, format vk.Format, usage vk.ImageUsageFlags, part vk.ImageSubresourceRange) (vk.ImageView, error) {
	info := vk.ImageViewCreateInfo{Image: im.handle, ViewType: vk.ImageViewType2dArray, Format: format, SubresourceRange: part}.Tagged()
	vk.Link(&info.PNext, vk.ImageViewUsageCreateInfo{Usage: usage}.Tagged())
	view, err := create(d, d.CreateImageView, info)
	im.views = append(im.views, view)
	return view, err
}

// layOut records what must come before an image's first use.
func (q *queue) layOut(im *hostImage) {
	if im.laid {
		return
	}
	im.laid = true
	q.CmdPipelineBarrier(q.commands.batch, allStages, allStages, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
		DstAccessMask: allUses, NewLayout: vk.ImageLayoutGeneral, Image: im.handle, SubresourceRange: im.subresources(),
		SrcQueueFamilyIndex: q.family, DstQueueFamilyIndex: q.family,
	}.Tagged())
}

// destroyImage frees an image that no work uses.
func (d *device) destroyImage(im *hostImage) {
	d.DestroyDescriptorPool(d.handle, im.pool, nil)
	for _, view := range im.views {
		d.DestroyImageView(d.handle, view, nil)
	}
	d.DestroyImage(d.handle, im.handle, nil)
	d.FreeMemory(d.handle, im.memory, nil)
}
