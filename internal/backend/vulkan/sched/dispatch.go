package sched

import (
	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/progress"
	"github.com/wavelift/wavelift/internal/stop"
)

// Program is a translated compute shader.
type Program struct {
	Pipeline *pipelines.Future // done before it is dispatched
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
	d, b := s.device, s.recording
	s.order.offset = s.Enter(p.Stopper, params, origin)
	s.Launch(grid.Predicated, func() {
		pipeline, _ := p.Pipeline.Result()
		s.BindCompute(pipeline)
		d.CmdBindDescriptorSets(b.commands, vk.PipelineBindPointCompute, s.pipelines.Layout.Handle, 0, 1, &s.shared.sets[0], 1, &s.order.offset)
		if !p.warm && s.timed && d.Quirks.CompilesAtFirstUse { // which is not device time
			b.timer.stop(d, b.commands)
			d.CmdDispatch(b.commands, 0, 0, 0)
			s.record(&fullBarrier)
		}
		if !p.warm {
			s.noteFirstUse(p.Pipeline)
		}
		p.warm = true
		b.timer.start(d, b.commands)
		if at := grid.Indirect; at.Buffer != nil {
			d.CmdDispatchIndirect(b.commands, at.Buffer.Handle, at.Offset)
		} else {
			d.CmdDispatch(b.commands, grid.Groups[0], grid.Groups[1], grid.Groups[2])
		}
	})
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

// Await waits for a pipeline that is not done, or for the context to end.
func (s *Scheduler) Await(f *pipelines.Future) error {
	select {
	case <-f.Done():
		return nil
	default:
		return f.Wait(s.Context)
	}
}
