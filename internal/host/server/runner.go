//go:build linux

package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/live"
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
// submission which waits go ahead if they do not depend on it.
type runner struct {
	server   *Server
	gpu      *wavelift.GPU
	commands *cp.Processor
	memory   *shared.Memory
	recorder recorder

	pending     []task
	done        [queueCount]fence
	submissions int
}

func newRunner(server *Server) (*runner, error) {
	gpu, err := server.openGPU()
	if err != nil {
		return nil, err
	}
	parts := live.PartsOf(gpu)
	if device, ok := (*parts.Device).(interface{ StopTiming() }); ok {
		device.StopTiming()
	}
	r := &runner{server: server, gpu: gpu, commands: parts.Commands, memory: shared.New(parts, server.options.Record != "")}
	r.recorder.runner = r
	return r, nil
}

func (r *runner) run(ctx context.Context, s *session) {
	err := r.runTasks(ctx, s)
	if ctx.Err() == nil {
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
		r.server.options.Say(fmt.Sprintf("moved to the CPU: program %s, because the device refused: %s", move.Program, move.Why))
	}
	r.gpu.Close()
	r.memory.Close()
	for _, t := range r.pending {
		t.discard()
	}
	for t := range s.tasks {
		t.discard()
	}
}

func (t task) discard() {
	if t.file != nil {
		t.file.Close()
	}
}

// runTasks ends only with an error.
func (r *runner) runTasks(ctx context.Context, s *session) error {
	for ctx.Err() == nil {
		if ran, err := r.runOne(ctx, s); err != nil {
			return err
		} else if !ran {
			r.awaitTask(ctx, s.tasks)
		}
	}
	return ctx.Err()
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
			err = r.changeMemory(t)
		} else if queue, after := t.fence.queue(), fence(t.value); blocked[queue] || r.done[after.queue()] < after {
			blocked[queue] = true
			continue
		} else if err = r.advance(ctx, t); err != nil {
			err = fmt.Errorf("submission %d: %w", t.number, err)
		} else if t.stalled != nil {
			blocked[queue] = true
			continue
		} else {
			r.done[queue] = t.fence
			s.finished(t.fence)
		}
		r.pending = slices.Delete(r.pending, i, i+1)
		return true, err
	}
	return false, nil
}

func (r *runner) changeMemory(t *task) error {
	switch {
	case t.kind == changed:
		for _, each := range t.ranges {
			r.memory.Announce(each)
		}
		return nil
	case t.kind == unmapMemory:
		return r.memory.Unmap(t.ranges[0])
	case t.file == nil:
		return r.memory.MapSparse(t.ranges[0])
	}
	return r.memory.Map(t.ranges[0], t.file, t.value, shared.Promise{Announced: t.detail&mapAnnounced != 0, GPUOnly: t.detail&mapGPUOnly != 0})
}

// advance runs a submission to its end, or to a wait that is not satisfied.
func (r *runner) advance(ctx context.Context, t *task) error {
	if len(t.ranges) == 0 {
		return nil
	}
	if t.number == 0 {
		r.submissions++
		t.number = r.submissions
	}
	if err := r.memory.Refresh(); err != nil {
		return err
	}
	if err := r.recorder.before(t); err != nil {
		return err
	}
	err := r.runBuffers(ctx, t)
	if err == nil {
		err = cmp.Or(r.memory.Gather(), r.gpu.Finish(), r.memory.Publish())
	}
	if ctx.Err() != nil && err != nil {
		return err
	}
	return r.recorder.after(t, err)
}

func (r *runner) runBuffers(ctx context.Context, t *task) error {
	queue := t.fence.queue()
	for ; t.buffer < len(t.ranges); t.buffer, t.stalled = t.buffer+1, nil {
		var err error
		if b := t.ranges[t.buffer]; t.stalled == nil {
			err = r.commands.Submit(ctx, queue, b.Start, uint32(b.Size/4))
		} else {
			err = r.commands.Resume(ctx, queue)
		}
		if hang, ok := errors.AsType[*stop.Hang](err); ok && r.commands.Waiting(queue) {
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
