package sched

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/progress"
	"github.com/wavelift/wavelift/internal/stop"
)

// Program is a translated compute shader.
type Program struct {
	Pipeline *pipelines.Future
	Stopper
	warm bool // it has been dispatched
}

// Grid is a dispatch's groups, or where the device has them.
type Grid struct {
	Groups     [3]uint32
	Indirect   Slice
	Predicated bool
}

// BindCompute binds a pipeline, unless it is bound.
func (s *Scheduler) BindCompute(p vk.Pipeline) {
	if s.order.bound != p {
		s.device.CmdBindPipeline(s.Commands(), vk.PipelineBindPointCompute, p)
		s.order.bound = p
	}
}

// Dispatch records a dispatch, which the caller has ordered.
func (s *Scheduler) Dispatch(p *Program, params []uint32, grid Grid, origin *stop.Place) {
	s.order.offset = s.Enter(p.Stopper, params, origin)
	s.Launch(grid.Predicated, func() {
		if !p.warm && s.timed && s.device.Quirks.CompilesAtFirstUse { // which is not device time
			s.recording.timer.stop(s.device, s.Commands())
			s.dispatch(p.Pipeline, Grid{}, false)
			s.record(&fullBarrier)
		}
		if !p.warm {
			s.noteFirstUse(p.Pipeline)
		}
		p.warm = true
		s.dispatch(p.Pipeline, grid, true)
	})
}

func (s *Scheduler) dispatch(f *pipelines.Future, grid Grid, timed bool) {
	d, b := s.device, s.recording
	defers := !f.IsDone() && len(b.deferred) < maxDeferred
	if !defers {
		pipeline, ok := s.result(f)
		if !ok {
			return
		}
		s.BindCompute(pipeline)
	}
	d.CmdBindDescriptorSets(b.commands, vk.PipelineBindPointCompute, s.pipelines.Layout.Handle, 0, 1, &s.shared.sets[0], 1, &s.order.offset)
	if timed {
		b.timer.start(d, b.commands)
	}
	if defers {
		s.deferDispatch(f, grid)
	} else {
		grid.record(d, b.commands)
	}
}

func (g *Grid) record(d *device.Device, commands vk.CommandBuffer) {
	if at := g.Indirect; at.Buffer != nil {
		d.CmdDispatchIndirect(commands, at.Buffer.Handle, at.Offset)
	} else {
		d.CmdDispatch(commands, g.Groups[0], g.Groups[1], g.Groups[2])
	}
}

// Kernel records a row of invocations of a stage.Kernel, which the caller has ordered.
func Kernel[T any](s *Scheduler, p vk.Pipeline, constants *T, invocations uint32) {
	s.BindCompute(p)
	Push(s, constants)
	s.device.CmdDispatch(s.Commands(), (invocations+stage.KernelGroup-1)/stage.KernelGroup, 1, 1)
}

// noteFirstUse lists a compile that some drivers do only when they run the batch.
func (s *Scheduler) noteFirstUse(f *pipelines.Future) {
	if s.device.Quirks.CompilesAtFirstUse {
		s.Free(progress.Begin(f.Name))
	}
}
