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
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// recorder feeds the chosen submissions to a job. If that fails, the run goes on.
type recorder struct {
	*runner
	job        *record.Job // nil outside the span
	dir        string
	started    [cp.Queues]bool
	gap        bool          // a submission outside the span has run since the last one in it
	turns      []record.Turn // since memory was compared
	timestamps []uint64      // of the turn in progress
	ended      int
}

// before comes before a submission runs or goes on.
func (r *recorder) before(ctx context.Context, t *task) error {
	o := r.server.options
	r.turns = r.turns[:0]
	if o.Record == "" || !o.Span.Holds(t.number) {
		return nil
	}
	if r.dir == "" {
		r.dir = r.server.nextRecording()
		r.job = record.New(r.dir, cmp.Or(o.GPU.GPU, profile.GFX1030.Name), string(cmp.Or(o.GPU.Filter, wavelift.FilterHost)))
		r.memory.OnLateChange, r.gpu.Commands().Clock = r.job.Change, r.noteTimestamp
	}
	space, err := r.memory.Space(ctx)
	if err != nil {
		return err
	}
	r.job.Loaded(r.gpu.Loaded().Objects)
	if err := r.catchUp(t, space); err != nil {
		return err
	}
	r.job.ClientWrote(space)
	return nil
}

// catchUp gives the job the state that submissions outside it have left.
func (r *recorder) catchUp(t *task, space *memory.Space) error {
	queue := t.fence.Queue()
	if t.hsaQueue != 0 {
		queue = cp.AQL
	}
	if !r.started[queue] {
		commands, rest, err := r.gpu.Commands().Preamble(queue)
		if err != nil {
			return err
		}
		r.started[queue] = true
		r.job.Preamble(queue, commands, rest)
	}
	if r.gap {
		samples, queried, err := r.gpu.Commands().Samples()
		if err != nil {
			return err
		}
		r.gap = false
		r.job.Restore(space.Find(work.GDS).Bytes[:work.GDSAndClockBytes], samples, queried)
	}
	return nil
}

func (r *recorder) noteTimestamp(now uint64) uint64 {
	r.timestamps = append(r.timestamps, now)
	return now
}

// ran follows each turn in which a queue has got further.
func (r *recorder) ran(turn record.Turn) {
	turn.Timestamps, r.timestamps = r.timestamps, nil
	r.turns = append(r.turns, turn)
}

// after is given the submission's error, and returns it or one of its own.
func (r *recorder) after(ctx context.Context, t *task, stopped error) error {
	span := r.server.options.Span
	if r.job == nil || !span.Holds(t.number) {
		r.gap = r.gap || len(r.turns) > 0
		return stopped
	}
	for _, turn := range r.turns {
		if t.hsaQueue != 0 {
			r.job.RanAQL(t.number, t.hsaQueue, turn)
		} else {
			r.job.Ran(t.number, t.fence.Queue(), turn)
		}
	}
	if stopped != nil {
		r.job.Stopped()
		return stopped
	}
	space, err := r.memory.Space(ctx)
	if err != nil {
		return err
	}
	r.job.GPUWrote(space)
	if t.stalled == nil {
		r.ended++
	}
	if r.ended == span.Last-span.First+1 {
		r.finish()
	}
	return nil
}

// cutShort is for something that the running submission does, and a job cannot.
func (r *recorder) cutShort(why string) {
	if r.job != nil {
		r.job.CutShort(why)
	}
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
	r.job, r.memory.OnLateChange, r.gpu.Commands().Clock = nil, nil, nil
}
