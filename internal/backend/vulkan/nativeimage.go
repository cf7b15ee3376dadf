package vulkan

import (
	"image"
	"time"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// NativeImage is a 2D image of one level, and four bytes a texel.
type NativeImage struct {
	handle  vk.Image
	view    vk.ImageView
	sampler vk.Sampler
	size    image.Point
	whole   vk.ImageSubresourceRange
	layout  vk.ImageLayout
}

func (im *NativeImage) descriptor() vk.WriteDescriptorSet {
	return vk.WriteDescriptorSet{
		DescriptorType: vk.DescriptorTypeCombinedImageSampler,
		PImageInfo:     &vk.DescriptorImageInfo{Sampler: im.sampler, ImageView: im.view, ImageLayout: im.layout},
	}
}

// corner is the copy of the texels from the origin up to size.
func (im *NativeImage) corner(size image.Point) *vk.BufferImageCopy {
	return &vk.BufferImageCopy{ImageSubresource: vk.ImageSubresourceLayers{AspectMask: im.whole.AspectMask, LayerCount: 1}, ImageExtent: extentOf(size)}
}

func extentOf(size image.Point) vk.Extent3D {
	return vk.Extent3D{Width: uint32(size.X), Height: uint32(size.Y), Depth: 1}
}

func (n *Native) image(format vk.Format, size image.Point, usage vk.ImageUsageFlags) *NativeImage {
	q := n.q
	im := &NativeImage{size: size, whole: vk.ImageSubresourceRange{AspectMask: aspectsOf(format), LevelCount: 1, LayerCount: 1}}
	im.handle = own(n, q.CreateImage, q.DestroyImage, vk.ImageCreateInfo{
		ImageType: vk.ImageType2d, Format: format, Extent: extentOf(size), MipLevels: 1, ArrayLayers: 1, Samples: 1, Usage: usage,
	}.Tagged())
	if n.err != nil {
		return im
	}
	var needs vk.MemoryRequirements
	q.GetImageMemoryRequirements(q.handle, im.handle, &needs)
	kind, _ := q.memoryType(needs.MemoryTypeBits, localMemory) // Vulkan promises one
	memory := own(n, q.AllocateMemory, q.FreeMemory, vk.MemoryAllocateInfo{AllocationSize: needs.Size, MemoryTypeIndex: kind}.Tagged())
	n.try(func() error { return q.BindImageMemory(q.handle, im.handle, memory, 0) })
	im.view = own(n, q.CreateImageView, q.DestroyImageView,
		vk.ImageViewCreateInfo{Image: im.handle, ViewType: vk.ImageViewType2d, Format: format, SubresourceRange: im.whole}.Tagged())
	return im
}

func (n *Native) transition(im *NativeImage, to vk.ImageLayout) {
	n.submit(func(batch vk.CommandBuffer) {
		n.q.CmdPipelineBarrier(batch, allStages, allStages, 0, 0, nil, 0, nil, 1, vk.ImageMemoryBarrier{
			SrcAccessMask: allWrites, DstAccessMask: allUses, OldLayout: im.layout, NewLayout: to, Image: im.handle, SubresourceRange: im.whole,
			SrcQueueFamilyIndex: n.q.family, DstQueueFamilyIndex: n.q.family,
		}.Tagged())
	})
	im.layout = to
}

// Texture makes an image of floats, with a linear sampler that clamps to the
// edge. A shadow map holds depths, and its sampler compares by "less".
func (n *Native) Texture(size image.Point, texels []float32, shadow bool) *NativeImage {
	format := vk.FormatR32Sfloat
	if shadow {
		format = vk.FormatD32Sfloat
	}
	im, staged := n.image(format, size, vk.ImageUsageSampledBit|vk.ImageUsageTransferDstBit), n.Upload(bytesOf(texels))
	const clamp = vk.SamplerAddressModeClampToEdge
	im.sampler = own(n, n.q.CreateSampler, n.q.DestroySampler, vk.SamplerCreateInfo{
		MagFilter: vk.FilterLinear, MinFilter: vk.FilterLinear, AddressModeU: clamp, AddressModeV: clamp, AddressModeW: clamp,
		CompareEnable: truth(shadow), CompareOp: vk.CompareOpLess,
	}.Tagged())
	n.transition(im, vk.ImageLayoutTransferDstOptimal)
	n.submit(func(batch vk.CommandBuffer) {
		n.q.CmdCopyBufferToImage(batch, staged.handle, im.handle, im.layout, 1, im.corner(size))
	})
	n.transition(im, vk.ImageLayoutShaderReadOnlyOptimal)
	return im
}

const nativeTargetFormat = vk.FormatR8g8b8a8Unorm

// Target makes an image of RGBA bytes to draw to.
func (n *Native) Target(size image.Point) *NativeImage {
	im := n.image(nativeTargetFormat, size, vk.ImageUsageColorAttachmentBit|vk.ImageUsageTransferSrcBit)
	n.transition(im, vk.ImageLayoutColorAttachmentOptimal)
	return im
}

// Pixels returns the top left corner of a target, which takes no more draws.
func (n *Native) Pixels(target *NativeImage, size image.Point) []byte {
	b := n.Buffer(uint64(4 * size.X * size.Y))
	n.transition(target, vk.ImageLayoutTransferSrcOptimal)
	n.submit(func(batch vk.CommandBuffer) {
		n.q.CmdCopyImageToBuffer(batch, target.handle, target.layout, b.handle, 1, target.corner(size))
	})
	return n.Download(b)
}

// Draw prepares a pass that clears a target to zeros, and draws a list of
// triangles once for each set of push constants.
func (n *Native) Draw(target *NativeImage, vertex, fragment []uint32, vertices uint32, constants [][]uint32) Run {
	q, area := n.q, rectOf(image.Rectangle{Max: target.size})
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
	vk.Link(&info.PNext, vk.PipelineRenderingCreateInfo{ColorAttachmentCount: 1, PColorAttachmentFormats: new(nativeTargetFormat)}.Tagged())
	var pipeline vk.Pipeline
	n.try(func() error { return q.CreateGraphicsPipelines(q.handle, 0, 1, info, nil, &pipeline) })
	q.pipelines = append(q.pipelines, pipeline)

	pass := vk.RenderingInfo{
		RenderArea: area, LayerCount: 1, ColorAttachmentCount: 1,
		PColorAttachments: vk.RenderingAttachmentInfo{ImageView: target.view, ImageLayout: target.layout, LoadOp: vk.AttachmentLoadOpClear}.Tagged(),
	}.Tagged()
	return func() time.Duration {
		return n.submit(func(batch vk.CommandBuffer) {
			q.CmdBeginRendering(batch, pass)
			q.CmdBindPipeline(batch, vk.PipelineBindPointGraphics, pipeline)
			for _, words := range constants {
				n.push(batch, layout, words)
				q.CmdDraw(batch, vertices, 1, 0, 0)
			}
			q.CmdEndRendering(batch)
		})
	}
}
