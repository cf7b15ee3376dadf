package sched

import (
	"errors"

	"github.com/wavelift/wavelift/internal/backend/vulkan/pipelines"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
)

// A dispatch need not wait for the driver to compile its program. Its command buffer is
// left open, the batch goes on in another, and the dispatch is added when the batch is
// submitted. So the programs of one batch are compiled side by side.

// maxDeferred bounds a batch's command buffers.
const maxDeferred = 64

// deferredDispatch is what an open command buffer lacks.
type deferredDispatch struct {
	commands    vk.CommandBuffer
	pipeline    *pipelines.Future
	grid        Grid
	conditional bool // rendering has begun
}

// deferDispatch starts another command buffer, with the images and the predicate of the last.
func (s *Scheduler) deferDispatch(f *pipelines.Future, grid Grid) {
	b := s.recording
	open := deferredDispatch{b.commands, f, grid, b.condition != nil}
	if s.beginCommands() != nil {
		return
	}
	b.deferred = append(b.deferred, open)
	if open.conditional {
		s.device.CmdBeginConditionalRenderingEXT(b.commands, b.condition)
	}
}

// finishDeferred completes the command buffers that were left open.
func (s *Scheduler) finishDeferred() (err error) {
	d, b := s.device, s.recording
	for _, open := range b.deferred {
		if pipeline, ok := s.result(open.pipeline); ok {
			d.CmdBindPipeline(open.commands, vk.PipelineBindPointCompute, pipeline)
			open.grid.record(d, open.commands)
		}
		if open.conditional {
			d.CmdEndConditionalRenderingEXT(open.commands)
		}
		err = errors.Join(err, d.EndCommandBuffer(open.commands))
	}
	clear(b.deferred)
	b.deferred = b.deferred[:0]
	return err
}

// result waits for a pipeline that recorded work needs. No context ends that, since
// the work would be lost.
func (s *Scheduler) result(f *pipelines.Future) (vk.Pipeline, bool) {
	pipeline, err := f.Result()
	if s.Failed == nil {
		s.Failed = err
	}
	return pipeline, err == nil
}
