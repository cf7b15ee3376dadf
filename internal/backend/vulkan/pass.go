package vulkan

import (
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// attachments are the targets of a render pass. They are comparable.
type attachments struct {
	colors  [work.MaxTargets]*target // with no gaps
	depth   *target
	samples uint32
}

func (a *attachments) has(t *target) bool { return t == a.depth || slices.Contains(a.colors[:], t) }

// all yields the targets.
func (a *attachments) all(yield func(*target) bool) {
	for _, t := range a.colors {
		if t != nil && !yield(t) {
			return
		}
	}
	if a.depth != nil {
		yield(a.depth)
	}
}

func (a *attachments) formats() (f attachmentFormats) {
	for t := range a.all {
		for i := range t.planes {
			switch t.planes[i].transfer.Plane {
			case stage.DepthPlane:
				f.depth = t.format
			case stage.StencilPlane:
				f.stencil = t.format
			default:
				f.colors[slices.Index(f.colors[:], vk.FormatUndefined)] = t.format
			}
		}
	}
	return f
}

// layers is how many the targets have in common.
func (a *attachments) layers() uint32 {
	layers := uint32(0)
	for t := range a.all {
		if layers == 0 || t.layers < layers {
			layers = t.layers
		}
	}
	return max(layers, 1)
}

// pass is draws whose geometry has been recorded, and which are yet to be
// rasterised. No dispatch can be inside a render pass, so they gather here until
// something else must be recorded.
type pass struct {
	attachments
	area  image.Rectangle
	draws []gatheredDraw
	begun int // render passes so far
}

// gatheredDraw is some groups of a draw.
type gatheredDraw struct {
	pipeline    vk.Pipeline
	dynamic     *dynamicState
	frame       setup.Frame
	ringOffsets [2]uint32 // of the parameters, by descriptor set
	counted     bool
	// A replay's indirect commands, among the inputs.
	commands, groups, stride uint32
	direct                   directDraw // if there are no groups
}

// gather adds a draw that may cover an area. The pass must be empty, or have
// these attachments.
func (q *queue) gather(with *attachments, area image.Rectangle, d *gatheredDraw) {
	p := &q.pass
	p.attachments, p.area, p.draws = *with, p.area.Union(area), append(p.draws, *d)
	if d.counted && (len(p.draws) == 1 || !p.draws[len(p.draws)-2].counted) {
		q.counter.promised++
	}
}

// endPass records the gathered draws.
func (q *queue) endPass() {
	p, batch := &q.pass, q.commands.batch
	if len(p.draws) == 0 {
		return
	}
	q.barrier(&fullBarrier)
	q.timer.start(batch)
	q.CmdBeginRendering(batch, p.renderingInfo())
	last, sets := new(gatheredDraw), [...]vk.DescriptorSet{q.bindings.set, stage.VertexSet: q.bindings.set}
	for i := range p.draws {
		d := &p.draws[i]
		if d.pipeline != last.pipeline {
			q.CmdBindPipeline(batch, vk.PipelineBindPointGraphics, d.pipeline)
		}
		if d.dynamic != last.dynamic {
			q.setDynamic(d.dynamic)
		}
		if i == 0 || d.ringOffsets != last.ringOffsets {
			q.CmdBindDescriptorSets(batch, vk.PipelineBindPointGraphics, q.bindings.layout, 0, 2, &sets[0], 2, &d.ringOffsets[0])
		}
		if i == 0 || !slices.Equal(stage.Words(&d.frame), stage.Words(&last.frame)) {
			push(q, &d.frame)
		}
		q.counter.count(batch, d.counted) // lavapipe 22.3 crashes if no pipeline is bound yet
		if d.groups > 0 {
			q.CmdDrawIndirect(batch, q.arena.inputs.handle, uint64(d.commands), d.groups, d.stride)
		} else {
			q.drawDirect(&d.direct)
		}
		last = d
	}
	q.counter.count(batch, false)
	q.CmdEndRendering(batch)
	p.area, p.draws, q.last = image.Rectangle{}, p.draws[:0], unknownStep
	p.begun++
}

func (p *pass) renderingInfo() *vk.RenderingInfo {
	info := vk.RenderingInfo{RenderArea: rectOf(image.Rectangle{Max: p.area.Max}), LayerCount: p.layers()}.Tagged()
	attach := func(t *target) *vk.RenderingAttachmentInfo {
		return vk.RenderingAttachmentInfo{ImageView: t.view, ImageLayout: vk.ImageLayoutGeneral}.Tagged()
	}
	var colors []vk.RenderingAttachmentInfo
	for t := range p.all {
		if t != p.depth {
			colors = append(colors, *attach(t))
			info.ColorAttachmentCount, info.PColorAttachments = uint32(len(colors)), &colors[0]
		}
	}
	formats := p.formats()
	if formats.depth != vk.FormatUndefined {
		info.PDepthAttachment = attach(p.depth)
	}
	if formats.stencil != vk.FormatUndefined {
		info.PStencilAttachment = attach(p.depth)
	}
	return info
}
