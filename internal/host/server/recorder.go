//go:build linux || windows

package server

import (
	"cmp"
	"context"
	"fmt"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/host/record"
)

// recorder feeds the chosen submissions to a job. If that fails, the run goes on.
type recorder struct {
	*runner
	job     *record.Job // nil outside the span
	dir     string
	started [cp.Queues]bool
	last    int // the submission that memory was last compared for
}

func (r *recorder) before(ctx context.Context, t *task) error {
	o := r.server.options
	if o.Record == "" || !o.Span.Holds(t.number) {
		return nil
	}
	if r.dir == "" {
		r.dir = r.server.nextRecording()
		r.job = record.New(r.dir, cmp.Or(o.GPU.GPU, profile.GFX1030.Name), string(cmp.Or(o.GPU.Filter, wavelift.FilterHost)))
		r.memory.OnLateChange = r.job.Change
	}
	if r.job == nil {
		return nil
	}
	space, err := r.memory.Space(ctx)
	if err != nil {
		return err
	}
	r.job.Loaded(r.gpu.Loaded().Objects)
	if t.hsaQueue == 0 && t.fence.Queue() != inJob(t.fence.Queue()) {
		r.job.Doubt("a job has one compute queue, so several have shared its registers")
	}
	if queue := t.fence.Queue(); queue <= cp.Compute && !r.started[queue] && t.stalled == nil {
		r.started[queue] = true
		commands, whole := r.gpu.Preamble(queue)
		r.job.Preamble(queue, commands)
		if !whole {
			r.job.Doubt("earlier submissions left data in the GDS, a predicate or a pushed context")
		}
	}
	if r.memory.Aliased() || len(space.Sparse) > 0 {
		r.job.Doubt("within a submission a job has neither aliases nor sparse memory")
	}
	if t.stalled != nil && r.last != t.number {
		r.job.Doubt("the queues took turns, and a job's steps do not")
	}
	r.last = t.number
	r.job.ClientWrote(space)
	return nil
}

// inJob returns the queue that stands for one in a job.
func inJob(queue cp.Queue) cp.Queue {
	if queue == cp.DMA {
		return queue
	}
	return min(queue, cp.Compute)
}

// after is given the submission's error, and returns it or one of its own.
func (r *recorder) after(ctx context.Context, t *task, stopped error) error {
	span := r.server.options.Span
	if r.job == nil || !span.Holds(t.number) {
		return stopped
	}
	if t.hsaQueue != 0 {
		r.job.SubmitAQL(t.number, t.hsaQueue, t.ranges[0])
	} else if stopped != nil || t.stalled == nil {
		r.job.Submit(t.number, inJob(t.fence.Queue()), t.ranges)
	}
	if stopped != nil {
		r.job.Stopped(stopped)
		return stopped
	}
	space, err := r.memory.Space(ctx)
	if err != nil {
		return err
	}
	r.job.GPUWrote(space)
	if t.stalled == nil && r.job.Submissions() == span.Last-span.First+1 {
		r.finish()
	}
	return nil
}

func (r *recorder) finish() {
	if r.job == nil {
		return
	}
	summary, err := r.job.Save()
	if err != nil {
		summary = fmt.Sprintf("the recording in %s failed: %v", r.dir, err)
		r.server.recordingFailed.Store(true)
	}
	r.server.options.Say(summary)
	r.job, r.memory.OnLateChange = nil, nil
}
