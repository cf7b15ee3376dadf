package vulkan

import (
	"context"
	"fmt"
	"image"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// resident says why transfers cannot reach a plane. They check no address.
func (m *mirror) resident(p *plane) error {
	if m.leavesSpan(p.bytes) {
		return fmt.Errorf("a target whose %d bytes at %v are not all mapped", p.bytes.Size, p.bytes.Start)
	}
	return nil
}

// placement says where the device has a resident plane.
func (m *mirror) placement(p *plane) setup.Placement {
	s, _ := m.Span(p.bytes.Start)
	return setup.PlacementOf(p.layout, s.Device+uint64(p.bytes.Start-s.Start))
}

func (ts *targets) constants(p *plane, area image.Rectangle) *stage.TransferConstants {
	return &stage.TransferConstants{
		Placement: ts.mirror.placement(p),
		Start:     [3]uint32{uint32(area.Min.X), uint32(area.Min.Y)}, End: [2]uint32{uint32(area.Max.X), uint32(area.Max.Y)},
	}
}

// move records a save, or a load of colours.
func (ts *targets) move(ctx context.Context, direction stage.Direction, p *plane, im *hostImage, area image.Rectangle) error {
	if !p.copies() {
		return ts.compute(ctx, direction, p, im, ts.constants(p, area), im.layers)
	}
	q := ts.queue
	if err := q.beginTransfer(ctx, im); err != nil {
		return err
	}
	for layer := range im.layers {
		first, _ := texture.Locate(p.transfer.Shape, p.layout, texture.Texel{X: uint32(area.Min.X), Y: uint32(area.Min.Y), Z: layer})
		buffer, offset := ts.mirror.inBuffer(memory.Address(first))
		region := &vk.BufferImageCopy{
			BufferOffset: offset, BufferRowLength: p.layout.First.RowBytes / uint32(p.transfer.Color.Bytes),
			ImageSubresource: vk.ImageSubresourceLayers{AspectMask: vk.ImageAspectColorBit, BaseArrayLayer: layer, LayerCount: 1},
			ImageOffset:      vk.Offset3D{X: int32(area.Min.X), Y: int32(area.Min.Y)}, ImageExtent: extentOf(area.Size()),
		}
		if direction == stage.Load {
			q.CmdCopyBufferToImage(q.commands.batch, buffer, im.handle, vk.ImageLayoutGeneral, 1, region)
		} else {
			q.CmdCopyImageToBuffer(q.commands.batch, im.handle, vk.ImageLayoutGeneral, buffer, 1, region)
		}
	}
	return nil
}

// copies reports whether the guest has a plane's texels as a host's copy leaves
// them: in rows that do not overlap, with each channel in the same place.
func (p *plane) copies() bool {
	const swizzleMode = 31 << 20 // 0 is linear
	c, level := &p.transfer.Color, &p.layout.First
	_, whole := texture.Locate(p.transfer.Shape, p.layout, texture.Texel{X: p.Width - 1, Y: p.Height - 1, Z: p.Layers - 1})
	return p.transfer.Plane == stage.ColorPlane && p.Image[3]&swizzleMode == 0 && p.Samples == 1 && whole && c.InPlace() &&
		int(c.Bytes) == texture.FormatOf(p.Image).ElementBytes() && level.RowBytes >= p.Width*uint32(c.Bytes)
}

// compute records a transfer that is a dispatch. A fill has no image.
func (ts *targets) compute(ctx context.Context, direction stage.Direction, p *plane, im *hostImage, c *stage.TransferConstants, layers uint32) error {
	q, key := ts.queue, p.transfer
	key.Direction = direction
	pipeline, err := cached(&ts.transfers, key, func() (vk.Pipeline, error) {
		spirv, err := ownModule("transfer", key.Module)
		if err != nil {
			return 0, err
		}
		return q.computePipeline(spirv, false)
	})
	if err == nil {
		err = q.beginTransfer(ctx, im)
	}
	if err != nil {
		return err
	}
	batch := q.commands.batch
	q.CmdBindPipeline(batch, vk.PipelineBindPointCompute, pipeline)
	if q.bound = nil; im != nil {
		q.CmdBindDescriptorSets(batch, vk.PipelineBindPointCompute, q.bindings.layout, stage.ImageSet, 1, &im.set, 0, nil)
	}
	push(q, c)
	groups := func(axis int) uint32 {
		return (c.End[axis] - c.Start[axis] + stage.TransferGroup - 1) / stage.TransferGroup
	}
	q.CmdDispatch(batch, groups(0), groups(1), layers)
	return nil
}

func (q *queue) beginTransfer(ctx context.Context, im *hostImage) error {
	if err := q.record(ctx, false); err != nil {
		return err
	}
	q.begin(transferStep)
	if im != nil {
		q.layOut(im)
	}
	return nil
}

// push sets the push constants.
func push[T any](q *queue, constants *T) {
	q.CmdPushConstants(q.commands.batch, q.bindings.layout, shaderStages, 0, uint32(unsafe.Sizeof(*constants)), unsafe.Pointer(constants))
}

// drawnLoad identifies a pipeline that loads depths or stencils.
type drawnLoad struct {
	stage.Transfer
	format vk.Format
	bits   uint8 // of the stencils, which it writes
}

// drawPlane records a load of depths or stencils. Where a shader cannot export
// stencils, they are cleared, and each bit is drawn by itself.
func (ts *targets) drawPlane(ctx context.Context, p *plane, im *hostImage) error {
	q, batch := ts.queue, ts.queue.commands.batch
	masks := []uint8{0xff}
	if p.transfer.Plane == stage.StencilPlane && !p.transfer.ExportsStencil {
		masks = []uint8{1, 2, 4, 8, 16, 32, 64, 128}
	}
	pipelines := make([]vk.Pipeline, len(masks))
	for i, mask := range masks {
		key := drawnLoad{p.transfer, im.format, mask}
		var err error
		if pipelines[i], err = cached(&ts.drawnLoads, key, func() (vk.Pipeline, error) { return q.loadPipeline(&key) }); err != nil {
			return err
		}
	}
	views, err := q.layerViews(im)
	if err == nil {
		err = q.beginTransfer(ctx, im)
	}
	if err != nil {
		return err
	}

	c, area := ts.constants(p, p.Bounds()), rectOf(p.Bounds())
	for layer, view := range views {
		info := vk.RenderingInfo{RenderArea: area, LayerCount: 1}.Tagged()
		attachment := vk.RenderingAttachmentInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral, LoadOp: vk.AttachmentLoadOpClear}.Tagged()
		if p.transfer.Plane == stage.DepthPlane {
			info.PDepthAttachment = attachment
		} else {
			info.PStencilAttachment = attachment
		}
		q.CmdBeginRendering(batch, info)
		q.setDynamic(&dynamicState{
			viewports: []vk.Viewport{{Width: float32(p.Width), Height: float32(p.Height), MaxDepth: 1}}, scissors: []vk.Rect2D{area},
			references: [2]uint8{0xff, 0xff},
		})
		for i, pipeline := range pipelines {
			c.Start[2], c.Element[0] = uint32(layer), uint32(masks[i])
			q.CmdBindPipeline(batch, vk.PipelineBindPointGraphics, pipeline)
			push(q, c)
			q.CmdDraw(batch, 3, 1, 0, 0)
		}
		q.CmdEndRendering(batch)
	}
	return nil
}

// layerViews returns an attachment for each layer.
func (d *device) layerViews(im *hostImage) ([]vk.ImageView, error) {
	for part := im.subresources(); len(im.layerViews) < int(im.layers); {
		part.BaseArrayLayer, part.LayerCount = uint32(len(im.layerViews)), 1
		view, err := d.addView(im, im.format, im.attachmentUsage(), part)
		if err != nil {
			return nil, err
		}
		im.layerViews = append(im.layerViews, view)
	}
	return im.layerViews, nil
}

func (q *queue) loadPipeline(l *drawnLoad) (vk.Pipeline, error) {
	vertex, err := ownModule("cover", stage.Cover)
	if err != nil {
		return 0, err
	}
	fragment, err := ownModule("transfer", l.Module)
	if err != nil {
		return 0, err
	}
	state := fixedState{viewports: 1, samples: l.Samples, sampleMask: 1<<l.Samples - 1, perSample: l.Samples > 1}
	var formats attachmentFormats
	if l.Plane == stage.DepthPlane {
		formats.depth, state.depthTest, state.depthCompare, state.writesDepth = l.format, true, vk.CompareOpAlways, true
	} else {
		replace := vk.StencilOpState{PassOp: vk.StencilOpReplace, CompareOp: vk.CompareOpAlways, WriteMask: uint32(l.bits)}
		formats.stencil, state.stencilTest, state.stencil = l.format, true, [2]vk.StencilOpState{replace, replace}
	}
	return q.graphicsPipeline(triangleList, &state, &formats, vertex, fragment)
}

// ownModule makes and dumps a module that has no guest program.
func ownModule(name string, make func() ([]uint32, error)) ([]uint32, error) {
	spirv, err := make()
	if err != nil {
		return nil, fmt.Errorf("internal error: the %s shader: %w", name, err)
	}
	return spirv, dump(name, spirv)
}
