//go:build linux

package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/stop"
)

// task is a checked request.
type task struct {
	request
	file  *shared.File // of a mapping
	fence fence        // of a submission

	// How far a submission has come.
	number  int // among those that have commands, from 1
	buffer  int
	stalled *stop.Hang
	waited  time.Duration
}

// runner carries out a client's tasks in order, except that those behind a
// submission which waits go ahead if they do not depend on it. It decodes a
// submission while the device still works on earlier ones.
type runner struct {
	server   *Server
	gpu      *gpu.GPU
	memory   *shared.Memory
	recorder recorder
	meter    meter

	pending     []task
	decoded     [queueCount]fence // The back end keeps the order, so a follower can start.
	unfinished  []int             // for each signal in flight, its submission's number
	submissions int
}

func (r *runner) run(ctx context.Context, s *session) {
	if err := r.open(ctx, s); err == nil {
		r.serve(ctx, s)
	} else if ctx.Err() == nil {
		r.server.options.Say("the GPU is lost: " + err.Error())
		s.lose(err)
	}
	for _, t := range r.pending {
		t.discard()
	}
	for t := range s.tasks {
		t.discard()
	}
}

func (r *runner) serve(ctx context.Context, s *session) {
	err := r.runTasks(ctx, s)
	if ctx.Err() == nil {
		r.memory.Salvage(ctx)
		r.server.options.Say("the GPU is lost: " + err.Error())
	}
	// A client may well exit when it hears, and its parent then read the job.
	r.recorder.finish()
	if ctx.Err() == nil {
		s.lose(err)
	}
	stats := r.gpu.Stats()
	for _, warning := range stats.Warnings {
		r.server.options.Say("warning: " + warning)
	}
	for _, move := range stats.Moves {
		r.server.options.Say(fmt.Sprintf("moved to the CPU: program %s: %s", move.Program, move.Why))
	}
	if r.meter.read(); r.server.options.Stats {
		for _, line := range r.meter.table() {
			r.server.options.Say(line)
		}
	}
	r.gpu.Close()
	r.memory.Close()
}

func (t task) discard() {
	if t.file != nil {
		t.file.Close()
	}
}

// runTasks ends only with an error.
func (r *runner) runTasks(ctx context.Context, s *session) error {
	for ctx.Err() == nil {
		ran, err := r.runOne(ctx, s)
		switch {
		case ran:
		case r.memory.InFlight():
			err = r.awaitDevice(s.tasks)
		default:
			r.meter.read()
			r.awaitTask(ctx, s.tasks)
		}
		if err != nil {
			return r.blame(ctx, err)
		}
	}
	return ctx.Err()
}

// submissionError names the submission that stopped.
type submissionError struct {
	number int
	err    error
}

func (e *submissionError) Error() string { return fmt.Sprintf("submission %d: %v", e.number, e.err) }
func (e *submissionError) Unwrap() error { return e.err }

// blame lets earlier submissions finish. If one does not, the first stop is its own.
func (r *runner) blame(ctx context.Context, err error) error {
	if ctx.Err() != nil || len(r.unfinished) == 0 {
		return err
	}
	earlier := r.memory.Finish()
	if len(r.unfinished) == 0 {
		return err
	}
	if decoding, ok := errors.AsType[*submissionError](err); ok {
		err = decoding.err
	}
	return &submissionError{r.unfinished[0], cmp.Or(earlier, err)}
}

// awaitDevice takes the next task if there is one, or else waits briefly for a signal.
func (r *runner) awaitDevice(tasks <-chan task) error {
	const nap = 100 * time.Microsecond // A task that comes meanwhile starts this much later at most.
	if len(tasks) > 0 && len(r.pending) < backlog {
		r.pending = append(r.pending, <-tasks)
		return nil
	}
	return r.memory.Retire(nap)
}

// awaitTask takes the next task, or lets some time pass for those that wait.
func (r *runner) awaitTask(ctx context.Context, tasks <-chan task) {
	const shortestNap, longestNap = 50 * time.Microsecond, 2 * time.Millisecond
	var retry <-chan time.Time
	if len(r.pending) > 0 {
		retry = time.After(min(shortestNap+r.pending[0].waited/8, longestNap))
		defer func(start time.Time) {
			for i := range r.pending {
				r.pending[i].waited += time.Since(start)
			}
		}(time.Now())
	}
	if len(r.pending) >= backlog {
		tasks = nil
	}
	select {
	case t, open := <-tasks:
		if open {
			r.pending = append(r.pending, t)
		}
	case <-retry:
	case <-ctx.Done():
	}
}

// runOne completes the first task that can be completed, if there is one.
func (r *runner) runOne(ctx context.Context, s *session) (ran bool, err error) {
	var blocked [queueCount]bool
	for i := range r.pending {
		t := &r.pending[i]
		if t.kind != submit {
			err = r.changeMemory(ctx, t)
		} else if queue, after := t.fence.queue(), fence(t.value); blocked[queue] || r.decoded[after.queue()] < after {
			blocked[queue] = true
			continue
		} else if err = r.advance(ctx, s, t); err != nil {
			err = &submissionError{t.number, err}
		} else if t.stalled != nil {
			blocked[queue] = true
			continue
		} else {
			r.decoded[queue] = t.fence
		}
		r.pending = slices.Delete(r.pending, i, i+1)
		return true, err
	}
	return false, nil
}

func (r *runner) changeMemory(ctx context.Context, t *task) error {
	switch {
	case t.kind == changed:
		for _, each := range t.ranges {
			r.memory.Announce(each)
		}
		return nil
	case t.kind == unmapMemory:
		return r.memory.Unmap(ctx, t.ranges[0])
	case t.file == nil:
		return r.memory.MapSparse(ctx, t.ranges[0])
	}
	return r.memory.Map(ctx, t.ranges[0], t.file, t.value, shared.Promise{Announced: t.detail&mapAnnounced != 0, GPUOnly: t.detail&mapGPUOnly != 0})
}

// advance decodes a submission to its end, or to a wait that is not satisfied.
func (r *runner) advance(ctx context.Context, s *session, t *task) error {
	fence := t.fence // The task moves.
	report := func() { s.finished(fence) }
	if len(t.ranges) == 0 {
		return r.memory.Signal(ctx, report)
	}
	if t.number == 0 {
		r.submissions++
		t.number = r.submissions
	}
	r.meter.read()
	if err := r.memory.Refresh(ctx); err != nil {
		return err
	}
	if err := r.recorder.before(ctx, t); err != nil {
		return err
	}
	err := r.runBuffers(ctx, t)
	if err == nil {
		err = r.signal(ctx, t.number)
	}
	if t.stalled == nil || err != nil {
		r.meter.running = t.number
	}
	if ctx.Err() != nil && err != nil {
		return err
	}
	if err := r.recorder.after(ctx, t, err); err != nil || t.stalled != nil {
		return err
	}
	return r.memory.Signal(ctx, report) // With no work behind the last, this one costs nothing.
}

// signal has the results so far delivered. A recording takes one submission at a time.
func (r *runner) signal(ctx context.Context, submission int) error {
	r.unfinished = append(r.unfinished, submission)
	err := r.memory.Signal(ctx, func() { r.unfinished = slices.Delete(r.unfinished, 0, 1) })
	if err == nil && r.server.options.Record != "" {
		err = r.memory.Finish()
	}
	return err
}

func (r *runner) runBuffers(ctx context.Context, t *task) error {
	queue := t.fence.queue()
	for ; t.buffer < len(t.ranges); t.buffer, t.stalled = t.buffer+1, nil {
		var err error
		if b := t.ranges[t.buffer]; t.stalled == nil {
			err = r.gpu.Submit(ctx, queue, b.Start, uint32(b.Size/4))
		} else {
			err = r.gpu.Resume(ctx, queue)
		}
		if hang, ok := errors.AsType[*stop.Hang](err); ok && r.gpu.Waiting(queue) {
			return t.stall(hang, r.server.options.Patience)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) stall(hang *stop.Hang, patience time.Duration) error {
	if t.stalled == nil || t.stalled.Place != hang.Place {
		t.waited = 0
	}
	if t.stalled = hang; t.waited >= patience {
		return fmt.Errorf("after %v: %w", patience, hang)
	}
	return nil
}
