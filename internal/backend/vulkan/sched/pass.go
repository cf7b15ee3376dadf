package sched

import (
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// Framebuffer is the attachments of a render pass. It is comparable.
type Framebuffer struct {
	Colors          [work.MaxTargets]vk.ImageView // with no gaps
	Depth, Stencil  vk.ImageView
	Layers, Samples uint32
}

// State is what a run of draws has in common. It must not change while they are gathered.
type State struct {
	Framebuffer Framebuffer
	Area        image.Rectangle // all that may be covered
	Pipeline    *pipelines.Future
	Dynamic     *pipelines.DynamicState
	Frame       setup.Frame
	Source      vk.DescriptorSet // stage.ImageSet of a resolve
	Counted     bool
	Predicated  bool
}

// Call is the kind of a Draw.
type Call uint8

// The kinds.
const (
	Vertices Call = iota
	IndexedVertices
	MeshGroups
)

// Draw is one command of a render pass.
type Draw struct {
	*State
	Offsets [2]uint32 // of the parameters, by descriptor set
	Call    Call
	Indices Indices
	// Vertices, instances and the first instance; or a grid; or, with
	// Indirect, how many draws there are and their stride.
	Numbers  [3]uint32
	Indirect Slice

	endsRun bool // it may stop, and the next draw must wait for that
}

// Indices is a bound index buffer.
type Indices struct {
	Buffer vk.Buffer
	Offset uint64
	Type   vk.IndexType
}

// pass is draws that are yet to be recorded. No dispatch or copy can be inside a
// render pass, so they gather here, and what they need is recorded ahead of them.
type pass struct {
	draws   []Draw
	area    image.Rectangle
	number  uint64 // of passes that have ended
	mayStop bool   // some draw, or what goes ahead of the pass for it
}

// PassNumber changes whenever gathered draws are recorded.
func (s *Scheduler) PassNumber() uint64 { return s.pass.number }

// OpenPass returns the attachments of the gathered draws, or nil if there are none.
func (s *Scheduler) OpenPass() *Framebuffer {
	if len(s.pass.draws) == 0 {
		return nil
	}
	return &s.pass.draws[0].Framebuffer
}

// Gather adds a draw. The pass must be empty, or have its attachments.
func (s *Scheduler) Gather(d *Draw) {
	p := &s.pass
	var last *State
	if len(p.draws) > 0 && !p.draws[len(p.draws)-1].endsRun {
		last = p.draws[len(p.draws)-1].State
	}
	if d.State != last {
		p.area = p.area.Union(d.Area)
		if d.Counted && (last == nil || !last.Counted) {
			s.recording.queries++
		}
	}
	mayStop := s.takeEntered()
	d.endsRun = mayStop && s.SerialDraws
	p.draws, p.mayStop = append(p.draws, *d), p.mayStop || mayStop
}

// EndPass records the gathered draws.
func (s *Scheduler) EndPass() {
	p := &s.pass
	if len(p.draws) == 0 {
		return
	}
	s.awaitPipelines()
	first := 0
	for i := 0; i < len(p.draws) && s.Failed == nil; i++ {
		if p.draws[i].endsRun || i == len(p.draws)-1 {
			s.render(p.draws[first : i+1])
			first = i + 1
			if p.mayStop && s.Precise {
				s.noteMayStop()
				s.stops.unmerged = true
			}
		}
	}
	clear(p.draws)
	*p = pass{draws: p.draws[:0], number: p.number + 1}
}

// awaitPipelines lets the workers finish what they began as the draws were gathered.
func (s *Scheduler) awaitPipelines() {
	var last *State
	for i := range s.pass.draws {
		if state := s.pass.draws[i].State; state != last {
			s.result(state.Pipeline)
			last = state
		}
	}
}

// render records some of them as one render pass of the host's.
func (s *Scheduler) render(draws []Draw) {
	d, commands := s.device, s.Commands()
	s.BarrierAheadOfPass()
	s.awaitStops(s.recording.skips && slices.ContainsFunc(draws, func(d Draw) bool { return d.Predicated }))
	s.recording.timer.start(d, commands)
	d.CmdBeginRendering(commands, s.OpenPass().renderingInfo(s.pass.area))
	for first, end := 0, 0; first < len(draws); first = end {
		for end < len(draws) && draws[end].Predicated == draws[first].Predicated {
			end++
		}
		s.conditionally(draws[first].Predicated, func() { s.recordDraws(draws[first:end]) })
	}
	s.count(false)
	d.CmdEndRendering(commands)
}

func (s *Scheduler) recordDraws(draws []Draw) {
	d, commands := s.device, s.Commands()
	state, indices := new(State), Indices{}
	for i := range draws {
		draw := &draws[i]
		if draw.State != state {
			s.setState(draw.State, state)
			state = draw.State
		}
		if draw.Call == IndexedVertices && draw.Indices != indices {
			indices = draw.Indices
			d.CmdBindIndexBuffer(commands, indices.Buffer, indices.Offset, indices.Type)
		}
		d.CmdBindDescriptorSets(commands, vk.PipelineBindPointGraphics, s.pipelines.Layout.Handle, 0, 2, &s.shared.sets[0], 2, &draw.Offsets[0])
		draw.record(d, commands)
	}
}

func (s *Scheduler) setState(next, last *State) {
	if next.Pipeline != last.Pipeline {
		pipeline, _ := next.Pipeline.Result()
		s.device.CmdBindPipeline(s.Commands(), vk.PipelineBindPointGraphics, pipeline)
	}
	if next.Dynamic != last.Dynamic {
		next.Dynamic.Set(s.device, s.Commands())
	}
	if last.Pipeline == nil || !slices.Equal(stage.Words(&next.Frame), stage.Words(&last.Frame)) {
		Push(s, &next.Frame)
	}
	if next.Source != 0 {
		s.BindSet(vk.PipelineBindPointGraphics, stage.ImageSet, next.Source)
	}
	s.count(next.Counted) // lavapipe 22.3 crashes if no pipeline is bound yet
}

func (draw *Draw) record(d *device.Device, commands vk.CommandBuffer) {
	n := &draw.Numbers
	if at := draw.Indirect; at.Buffer != nil {
		indirect := [...]func(*vk.DeviceCommands, vk.CommandBuffer, vk.Buffer, uint64, uint32, uint32){
			Vertices:        (*vk.DeviceCommands).CmdDrawIndirect,
			IndexedVertices: (*vk.DeviceCommands).CmdDrawIndexedIndirect,
			MeshGroups:      (*vk.DeviceCommands).CmdDrawMeshTasksIndirectEXT,
		}
		indirect[draw.Call](d.DeviceCommands, commands, at.Buffer.Handle, at.Offset, n[0], n[1])
		return
	}
	switch draw.Call {
	case Vertices:
		d.CmdDraw(commands, n[0], n[1], 0, n[2])
	case IndexedVertices:
		d.CmdDrawIndexed(commands, n[0], n[1], 0, 0, n[2])
	case MeshGroups:
		d.CmdDrawMeshTasksEXT(commands, n[0], n[1], n[2])
	}
}

func (f *Framebuffer) renderingInfo(area image.Rectangle) *vk.RenderingInfo {
	info := pipelines.RenderingInfo(image.Rectangle{Max: area.Max}, f.Layers)
	attach := func(view vk.ImageView) *vk.RenderingAttachmentInfo {
		if view == 0 {
			return nil
		}
		return vk.RenderingAttachmentInfo{ImageView: view, ImageLayout: vk.ImageLayoutGeneral}.Tagged()
	}
	var colors []vk.RenderingAttachmentInfo
	for _, view := range f.Colors {
		if view != 0 {
			colors = append(colors, *attach(view))
			info.ColorAttachmentCount, info.PColorAttachments = uint32(len(colors)), &colors[0]
		}
	}
	info.PDepthAttachment, info.PStencilAttachment = attach(f.Depth), attach(f.Stencil)
	return info
}
