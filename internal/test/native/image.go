package native

import (
	"image"
	"time"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// Image is a 2D image of one level, and four bytes a texel.
type Image struct {
	handle  vk.Image
	view    vk.ImageView
	sampler vk.Sampler
	size    image.Point
	whole   vk.ImageSubresourceRange
	layout  vk.ImageLayout
}

func (im *Image) descriptor() vk.WriteDescriptorSet {
	return vk.WriteDescriptorSet{
		DescriptorType: vk.DescriptorTypeCombinedImageSampler,
		PImageInfo:     &vk.DescriptorImageInfo{Sampler: im.sampler, ImageView: im.view, ImageLayout: im.layout},
	}
}

// corner is the copy of the texels from the origin up to size.
func (im *Image) corner(size image.Point) *vk.BufferImageCopy {
	return &vk.BufferImageCopy{ImageSubresource: vk.ImageSubresourceLayers{AspectMask: im.whole.AspectMask, LayerCount: 1}, ImageExtent: extentOf(size)}
}

func extentOf(size image.Point) vk.Extent3D {
	return vk.Extent3D{Width: uint32(size.X), Height: uint32(size.Y), Depth: 1}
}

func (n *Device) image(format vk.Format, size image.Point, usage vk.ImageUsageFlags) *Image {
	d := n.d
	im := &Image{size: size, whole: vk.ImageSubresourceRange{AspectMask: pipelines.AspectsOf(format), LevelCount: 1, LayerCount: 1}}
	im.handle = own(n, d.CreateImage, d.DestroyImage, vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: format, Extent: extentOf(size), MipLevels: 1, ArrayLayers: 1, Samples: 1, Usage: usage,
	}.Tagged())
	if n.err != nil {
		return im
	}
	var needs vk.MemoryRequirements
	d.GetImageMemoryRequirements(d.Handle, im.handle, &needs)
	kind, _ := d.MemoryType(needs.MemoryTypeBits, device.LocalMemory) // Vulkan promises one
	memory := own(n, d.AllocateMemory, d.FreeMemory, vk.MemoryAllocateInfo{AllocationSize: needs.Size, MemoryTypeIndex: kind}.Tagged())
	n.try(func() error { return d.BindImageMemory(d.Handle, im.handle, memory, 0) })
	im.view = own(n, d.CreateImageView, d.DestroyImageView,
		vk.ImageViewCreateInfo{Image: im.handle, ViewType: vk.ImageViewType2d, Format: format, SubresourceRange: im.whole}.Tagged())
	return im
}

func (n *Device) transition(im *Image, to vk.ImageLayout) {
	n.submit(func(batch vk.CommandBuffer) {
		n.d.CmdPipelineBarrier(batch, vk.PipelineStageAllCommandsBit, vk.PipelineStageAllCommandsBit, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
			SrcAccessMask: vk.AccessMemoryWriteBit, DstAccessMask: vk.AccessMemoryWriteBit | vk.AccessMemoryReadBit, OldLayout: im.layout, NewLayout: to, Image: im.handle, SubresourceRange: im.whole,
			SrcQueueFamilyIndex: n.d.Family, DstQueueFamilyIndex: n.d.Family,
		}.Tagged())
	})
	im.layout = to
}

// Texture makes an image of floats, with a linear sampler that clamps to the
// edge. A shadow map holds depths, and its sampler compares by "less".
func (n *Device) Texture(size image.Point, texels []float32, shadow bool) *Image {
	format := vk.FormatR32Sfloat
	if shadow {
		format = vk.FormatD32Sfloat
	}
	im, staged := n.image(format, size, vk.ImageUsageSampledBit|vk.ImageUsageTransferDstBit), n.Upload(device.BytesOf(texels))
	const clamp = vk.SamplerAddressModeClampToEdge
	im.sampler = own(n, n.d.CreateSampler, n.d.DestroySampler, vk.SamplerCreateInfo{
		MagFilter: vk.FilterLinear, MinFilter: vk.FilterLinear, AddressModeU: clamp, AddressModeV: clamp, AddressModeW: clamp,
		CompareEnable: pipelines.Truth(shadow), CompareOp: vk.CompareOpLess,
	}.Tagged())
	n.transition(im, vk.ImageLayoutTransferDstOptimal)
	n.submit(func(batch vk.CommandBuffer) {
		n.d.CmdCopyBufferToImage(batch, staged.buffer.Handle, im.handle, im.layout, 1, im.corner(size))
	})
	n.transition(im, vk.ImageLayoutShaderReadOnlyOptimal)
	return im
}

const targetFormat = vk.FormatR8g8b8a8Unorm

// Target makes an image of RGBA bytes to draw to.
func (n *Device) Target(size image.Point) *Image {
	im := n.image(targetFormat, size, vk.ImageUsageColorAttachmentBit|vk.ImageUsageTransferSrcBit)
	n.transition(im, vk.ImageLayoutColorAttachmentOptimal)
	return im
}

// Pixels returns the top left corner of a target, which takes no more draws.
func (n *Device) Pixels(target *Image, size image.Point) []byte {
	b := n.Buffer(uint64(4 * size.X * size.Y))
	n.transition(target, vk.ImageLayoutTransferSrcOptimal)
	n.submit(func(batch vk.CommandBuffer) {
		n.d.CmdCopyImageToBuffer(batch, target.handle, target.layout, b.buffer.Handle, 1, target.corner(size))
	})
	return n.Download(b)
}

// Draw prepares a pass that clears a target to zeros, and draws a list of
// triangles once for each set of push constants.
func (n *Device) Draw(target *Image, vertex, fragment []uint32, vertices uint32, constants [][]uint32) Run {
	d, area := n.d, pipelines.RectOf(image.Rectangle{Max: target.size})
	layout, _ := n.layout(nil)
	stages := []vk.PipelineShaderStageCreateInfo{n.stage(vk.ShaderStageVertexBit, vertex), n.stage(vk.ShaderStageFragmentBit, fragment)}
	info := vk.GraphicsPipelineCreateInfo{
		StageCount: uint32(len(stages)), PStages: &stages[0], Layout: layout,
		PVertexInputState:   vk.PipelineVertexInputStateCreateInfo{}.Tagged(),
		PInputAssemblyState: vk.PipelineInputAssemblyStateCreateInfo{Topology: vk.PrimitiveTopologyTriangleList}.Tagged(),
		PViewportState: vk.PipelineViewportStateCreateInfo{
			ViewportCount: 1, PViewports: &vk.Viewport{Width: float32(target.size.X), Height: float32(target.size.Y), MaxDepth: 1},
			ScissorCount: 1, PScissors: &area,
		}.Tagged(),
		PRasterizationState: vk.PipelineRasterizationStateCreateInfo{LineWidth: 1}.Tagged(),
		PMultisampleState:   vk.PipelineMultisampleStateCreateInfo{RasterizationSamples: 1}.Tagged(),
		PColorBlendState: vk.PipelineColorBlendStateCreateInfo{
			AttachmentCount: 1, PAttachments: &vk.PipelineColorBlendAttachmentState{ColorWriteMask: 0b1111},
		}.Tagged(),
	}.Tagged()
	vk.Link(&info.PNext, vk.PipelineRenderingCreateInfo{ColorAttachmentCount: 1, PColorAttachmentFormats: new(targetFormat)}.Tagged())
	var pipeline vk.Pipeline
	n.try(func() error { return d.CreateGraphicsPipelines(d.Handle, 0, 1, info, nil, &pipeline) })
	n.ownPipeline(pipeline)

	pass := vk.RenderingInfo{
		RenderArea: area, LayerCount: 1, ColorAttachmentCount: 1,
		PColorAttachments: vk.RenderingAttachmentInfo{ImageView: target.view, ImageLayout: target.layout, LoadOp: vk.AttachmentLoadOpClear}.Tagged(),
	}.Tagged()
	return func() time.Duration {
		return n.submit(func(batch vk.CommandBuffer) {
			d.CmdBeginRendering(batch, pass)
			d.CmdBindPipeline(batch, vk.PipelineBindPointGraphics, pipeline)
			for _, words := range constants {
				n.push(batch, layout, words)
				d.CmdDraw(batch, vertices, 1, 0, 0)
			}
			d.CmdEndRendering(batch)
		})
	}
}
