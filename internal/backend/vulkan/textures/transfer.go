package textures

import (
	"image"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// aspects are by stage.Plane.
var aspects = [...]vk.ImageAspectFlags{vk.ImageAspectColorBit, vk.ImageAspectDepthBit, vk.ImageAspectStencilBit}

// begin comes before each transfer. The image may be nil.
func (c *Cache) begin(im *Image) error {
	if err := c.sched.Reserve(sched.Needs{}); err != nil {
		return err
	}
	c.sched.Barrier()
	c.sched.BeginTransfer()
	if im != nil && !im.laid {
		all := im.layersOf(0, 0, im.layers, 0).ImageSubresourceRange
		all.LevelCount, im.laid = im.levels, true
		c.sched.LayOut(im.handle, all)
	}
	return nil
}

// layOut returns the shape and the layout of one level of the guest's.
func (p *plane) layOut(level uint32) (texture.Shape, texture.Layout) {
	d := texture.AtLevel(p.descriptor, level)
	return texture.ShapeOf(p.gpu, d), texture.LayoutOf(p.gpu, d)
}

// place describes a transfer of a region of one level of the guest's.
func (c *Cache) place(direction stage.Direction, p *plane, level uint32, r region) (stage.Transfer, *stage.TransferConstants) {
	shape, layout := p.layOut(level)
	mapping, _ := c.buffers.Mapping(p.watch.Start)
	key := p.transfer
	key.Direction, key.Shape = direction, shape.Raw()
	return key, &stage.TransferConstants{
		Placement: setup.PlacementOf(layout, mapping.Device+layout.Base-uint64(mapping.Start)),
		Start:     [3]uint32{uint32(r.Min.X), uint32(r.Min.Y), r.first}, End: [2]uint32{uint32(r.Max.X), uint32(r.Max.Y)},
	}
}

// transfer records a stage.Detile or a stage.WriteBack of a region of one level of the host's.
func (c *Cache) transfer(direction stage.Direction, p *plane, level uint32, r region) error {
	im := p.image
	key, constants := c.place(direction, p, level+im.class.level, r)
	key.Substitutes = c.drawsDepths(p)
	if key.Substitutes {
		constants.Element[1] = p.substitute
	}
	switch {
	case im.usage == opaqueUsage, direction == stage.Detile && c.copiesDepths(p):
		return c.detile(key, constants, im, level)
	case key.Draws():
		return c.drawPlane(key, constants, im, level)
	case p.isLinear(level):
		return c.copyRows(direction, p, level, r)
	}
	whole := im.layersOf(level, 0, im.layers, vk.ImageUsageSampledBit)
	whole.AspectMask = aspects[key.Plane]
	if key.Stores() {
		whole.usage = vk.ImageUsageStorageBit
	}
	set, err := c.set(&im.hostImage, whole, key.Binding())
	if err != nil {
		return err
	}
	return c.compute(key, constants, im, set, r.end-r.first)
}

// compute records a transfer that is a dispatch. A fill has no image, and no set.
func (c *Cache) compute(key stage.Transfer, constants *stage.TransferConstants, im *Image, set vk.DescriptorSet, layers uint32) error {
	if err := c.begin(im); err != nil {
		return err
	}
	if set != 0 {
		c.sched.BindSet(vk.PipelineBindPointCompute, stage.ImageSet, set)
	}
	return c.dispatch(key, constants, layers)
}

func (c *Cache) dispatch(key stage.Transfer, constants *stage.TransferConstants, layers uint32) error {
	pipeline, err := c.pipelines.Kernel("transfer", key, key.Module)
	if err != nil {
		return err
	}
	c.sched.BindCompute(pipeline)
	sched.Push(c.sched, constants)
	groups := func(axis int) uint32 {
		return (constants.End[axis] - constants.Start[axis] + stage.TransferGroup - 1) / stage.TransferGroup
	}
	c.device.CmdDispatch(c.sched.Commands(), groups(0), groups(1), layers)
	return nil
}

// copiesDepths reports whether a copy can load a plane. That keeps the NaNs which a draw would change.
func (c *Cache) copiesDepths(p *plane) bool {
	return p.transfer.Plane == stage.DepthPlane && p.Samples == 1 && c.device.Caps.UnrestrictedDepth
}

// detile loads a level by way of packed rows.
func (c *Cache) detile(key stage.Transfer, constants *stage.TransferConstants, im *Image, level uint32) error {
	if err := c.begin(im); err != nil {
		return err
	}
	extent := vk.Extent3D{Width: constants.End[0], Height: constants.End[1], Depth: max(im.depth>>level, 1)}
	for axis, texels := range constants.End {
		constants.End[axis] = (texels-1)>>key.BlockBits + 1
	}
	slices := extent.Depth * im.layers
	rows, err := c.sched.Scratch(uint64(constants.End[0]) * uint64(constants.End[1]) * uint64(slices) * uint64(key.Shape.ElementBytes()))
	if err != nil {
		return err
	}
	address := rows.Address()
	key.Direction, constants.Element = stage.Unpack, [4]uint32{address[0], address[1]}
	if err := c.dispatch(key, constants, slices); err != nil {
		return err
	}
	c.sched.Barrier()
	c.device.CmdCopyBufferToImage(c.sched.Commands(), rows.Buffer.Handle, im.handle, vk.ImageLayoutGeneral, 1, &vk.BufferImageCopy{
		BufferOffset: rows.Offset, ImageExtent: extent,
		ImageSubresource: vk.ImageSubresourceLayers{AspectMask: aspects[key.Plane], MipLevel: level, LayerCount: im.layers},
	})
	return nil
}

// isLinear reports whether the guest has a level's texels as a host's copy leaves
// them: in rows that do not overlap, with each channel in the same place.
func (p *plane) isLinear(level uint32) bool {
	shape, layout := p.layOut(level + p.image.class.level)
	last := p.image.bounds(level).Max.Sub(image.Pt(1, 1))
	_, whole := texture.Locate(shape, layout, texture.Texel{X: uint32(last.X), Y: uint32(last.Y), Z: p.Layers - 1})
	return p.transfer.Plane == stage.ColorPlane && p.IsLinear() && p.Samples == 1 && whole && p.image.class.moved.Bytes == 0 &&
		layout.First.RowBytes >= uint32(last.X+1)*p.ElementBytes && layout.SliceBytes <= device.MaxView
}

func (c *Cache) copyRows(direction stage.Direction, p *plane, level uint32, r region) error {
	im, d := p.image, c.device
	if err := c.begin(im); err != nil {
		return err
	}
	shape, layout := p.layOut(level + im.class.level)
	for layer := r.first; layer < r.end; layer++ {
		first, _ := texture.Locate(shape, layout, texture.Texel{X: uint32(r.Min.X), Y: uint32(r.Min.Y), Z: layer})
		at, _ := c.buffers.Locate(memory.Range{Start: memory.Address(first)})
		buffer, offset := at.Buffer.At(at.Offset)
		rows := &vk.BufferImageCopy{
			BufferOffset: offset, BufferRowLength: layout.First.RowBytes / p.ElementBytes,
			ImageSubresource: vk.ImageSubresourceLayers{AspectMask: vk.ImageAspectColorBit, MipLevel: level, BaseArrayLayer: layer, LayerCount: 1},
			ImageOffset:      vk.Offset3D{X: int32(r.Min.X), Y: int32(r.Min.Y)}, ImageExtent: vk.Extent3D{Width: uint32(r.Dx()), Height: uint32(r.Dy()), Depth: 1},
		}
		if direction == stage.Detile {
			d.CmdCopyBufferToImage(c.sched.Commands(), buffer, im.handle, vk.ImageLayoutGeneral, 1, rows)
		} else {
			d.CmdCopyImageToBuffer(c.sched.Commands(), im.handle, vk.ImageLayoutGeneral, buffer, 1, rows)
		}
	}
	return nil
}

// drawPlane records a load of depths, stencils or multisampled colours. Where a shader cannot
// export stencils, they are cleared, and each bit is drawn by itself.
func (c *Cache) drawPlane(key stage.Transfer, constants *stage.TransferConstants, im *Image, level uint32) error {
	masks := []uint8{0xff}
	if key.Plane == stage.StencilPlane && !key.ExportsStencil {
		masks = []uint8{1, 2, 4, 8, 16, 32, 64, 128}
	}
	loaders := make([]vk.Pipeline, len(masks))
	for i, mask := range masks {
		var err error
		if loaders[i], err = c.loader(drawnLoad{key, im.format, mask}); err != nil {
			return err
		}
	}
	if err := c.begin(im); err != nil {
		return err
	}
	d, commands := c.device, c.sched.Commands()
	for layer := range im.layers {
		view, err := im.view(d, im.layersOf(level, layer, 1, im.usage&(vk.ImageUsageColorAttachmentBit|vk.ImageUsageDepthStencilAttachmentBit)))
		if err != nil {
			return err
		}
		info := pipelines.RenderingInfo(im.bounds(level), 1)
		attachment := vk.RenderingAttachmentInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral, LoadOp: vk.AttachmentLoadOpClear}.Tagged()
		switch key.Plane {
		case stage.ColorPlane:
			info.PColorAttachments = attachment
		case stage.DepthPlane:
			info.PDepthAttachment = attachment
		default:
			info.PStencilAttachment = attachment
		}
		d.CmdBeginRendering(commands, info)
		pipelines.LoadDynamicState(im.bounds(level)).Set(d, commands)
		for i, pipeline := range loaders {
			constants.Start[2], constants.Element[0] = layer, uint32(masks[i])
			d.CmdBindPipeline(commands, vk.PipelineBindPointGraphics, pipeline)
			sched.Push(c.sched, constants)
			d.CmdDraw(commands, 3, 1, 0, 0)
		}
		d.CmdEndRendering(commands)
	}
	return nil
}

// drawnLoad identifies a pipeline that loads a plane.
type drawnLoad struct {
	stage.Transfer
	format vk.Format
	bits   uint8 // of the stencils, which it writes
}

func (c *Cache) loader(l drawnLoad) (vk.Pipeline, error) {
	return c.pipelines.Once(l, func() (vk.Pipeline, error) {
		vertex, err := pipelines.OwnModule("cover", stage.Cover)
		if err != nil {
			return 0, err
		}
		fragment, err := pipelines.OwnModule("transfer", l.Module)
		if err != nil {
			return 0, err
		}
		var formats pipelines.AttachmentFormats
		*[...]*vk.Format{stage.ColorPlane: &formats.Colors[0], stage.DepthPlane: &formats.Depth, stage.StencilPlane: &formats.Stencil}[l.Plane] = l.format
		return c.pipelines.Graphics(pipelines.TriangleList, pipelines.LoadState(l.Samples, l.Plane, l.bits), &formats, pipelines.Shaders{vertex, pipelines.FragmentShader: fragment})
	})
}
