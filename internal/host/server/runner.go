//go:build linux || windows

package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// task is a checked request.
type task struct {
	kind   requestKind
	ranges []memory.Range
	file   *shared.File // which it must close or hand on

	offset       uint64 // of a mapping
	promise      shared.Promise
	zeros        func() memory.Set // see dirty.Pages.Zeros; it may be nil
	fence, after Fence
	presentation *Presentation
	hsaQueue     memory.Address // of a submission of AQL packets
	object       []byte
	note         *observe.Note

	// How far a submission has come.
	number  int // among those that have commands, from 1
	buffer  int
	stalled *wait
}

// runner carries out a client's tasks in order, except that those behind a
// submission which waits go ahead if they do not depend on it. It decodes a
// submission while the device still works on earlier ones.
type runner struct {
	server   *Server
	client   *GPU
	gpu      *gpu.GPU
	memory   *shared.Memory
	recorder recorder
	meter    meter
	canvas   shared.Canvas
	causes   causes
	debugger Debugger // or nil
	unheard  error    // why the client could not be told of an event

	pending     []*task
	running     *task                 // the last that had AQL packets
	decoded     [1 << queueBits]Fence // The back end keeps the order, so a follower can start.
	unfinished  []int                 // for each signal in flight, its submission's number
	interrupts  []Event               // that have yet to be signalled
	submissions int

	lastProgress, lookedAt time.Time
	suspended              bool // the client was, at that look
}

func (r *runner) run(ctx context.Context) {
	if newDebugger := r.server.options.NewDebugger; newDebugger != nil {
		r.debugger = newDebugger()
		ctx = r.debugger.Attach(ctx)
	}
	if err := r.open(ctx); err == nil {
		r.serve(ctx)
	} else if ctx.Err() == nil {
		r.reportLoss(err)
		r.client.lose(err)
	}
	for _, t := range r.pending {
		r.abandon(t)
	}
	for t := range r.client.tasks {
		r.abandon(t)
	}
}

// abandon still passes a note on, since the call that it tells of may be why the client has ended.
func (r *runner) abandon(t *task) {
	if t.kind == note && t.note.Kind != observe.ReadBack { // which is about memory that is gone
		r.debugger.Note(t.note)
	}
	t.discard()
}

func (r *runner) reportLoss(err error) {
	o := &r.server.options
	o.Say("the GPU is lost: " + err.Error() + r.explain(err))
	if o.OnLoss != nil {
		o.OnLoss(err)
	}
}

func (r *runner) serve(ctx context.Context) {
	err := r.runTasks(ctx)
	if ctx.Err() == nil {
		r.memory.Salvage(ctx)
		r.reportLoss(err)
	}
	// A client may well exit when it hears, and its parent then read the job.
	r.recorder.finish()
	if ctx.Err() == nil {
		r.client.lose(err)
	}
	stats := r.gpu.Stats()
	for _, warning := range stats.Warnings {
		r.server.options.Say("warning: " + warning)
	}
	for _, move := range stats.Moves {
		r.server.options.Say(fmt.Sprintf("moved to the CPU: program %s: %s", move.Program, move.Why))
	}
	r.meter.read()
	if r.server.options.Stats {
		for _, line := range r.meter.table() {
			r.server.options.Say(line)
		}
	}
	r.gpu.Close()
	r.memory.Close()
	r.canvas.Close()
}

func (t *task) discard() {
	if t.file != nil {
		t.file.Close()
	}
	t.takeZeros()
}

func (t *task) takeZeros() memory.Set {
	if t.zeros == nil {
		return nil
	}
	return t.zeros()
}

// runTasks ends only with an error.
func (r *runner) runTasks(ctx context.Context) error {
	for ctx.Err() == nil {
		ran, err := r.runOne(ctx)
		switch {
		case ran || err != nil:
			r.lastProgress = time.Now()
		case r.memory.InFlight():
			err = r.awaitDevice(r.client.tasks)
		default:
			r.meter.read()
			r.awaitTask(ctx)
		}
		if err = cmp.Or(err, r.unheard); err != nil {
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
func (r *runner) awaitDevice(tasks <-chan *task) error {
	const nap = 100 * time.Microsecond // A task that comes meanwhile starts this much later at most.
	if len(tasks) > 0 && len(r.pending) < backlog {
		r.pending = append(r.pending, <-tasks)
		return nil
	}
	return r.memory.Retire(nap)
}

// runOne completes the first task that can be completed, if there is one. It also counts
// as having run if a queue has gone on to another wait, which may release an earlier queue.
func (r *runner) runOne(ctx context.Context) (ran bool, err error) {
	var blocked [cp.Queues]bool
	presenting := false
	for i := range r.pending {
		t := r.pending[i]
		early := r.decoded[t.after.Queue()] < t.after
		switch queue, before := t.fence.Queue(), t.stalled; t.kind {
		case submit:
			blocked[queue] = blocked[queue] || early
			if blocked[queue] {
				continue
			}
			if err = r.advance(ctx, t); err != nil {
				err = &submissionError{t.number, err}
			} else if t.stalled != nil {
				blocked[queue] = true
				ran = ran || t.stalled != before
				continue
			}
			r.decoded[queue] = t.fence
		case presentImage:
			presenting = presenting || early
			if presenting {
				continue
			}
			err = r.present(ctx, t)
		case note:
			r.debugger.Note(t.note)
		case codeObject:
			r.loadCodeObject(t)
		default:
			err = r.changeMemory(ctx, t)
		}
		r.pending = slices.Delete(r.pending, i, i+1)
		return true, err
	}
	return ran, nil
}

func (r *runner) changeMemory(ctx context.Context, t *task) error {
	if r.debugger != nil && (t.kind == unmapMemory || t.file != nil) {
		r.debugger.Remapped(t.ranges[0], t.kind == mapMemory)
	}
	switch {
	case t.kind == unmapMemory:
		r.gpu.Loaded().Remove(t.ranges[0])
		return r.memory.Unmap(ctx, t.ranges[0])
	case t.file == nil:
		return r.memory.MapSparse(ctx, t.ranges[0])
	}
	return r.memory.Map(ctx, t.ranges[0], t.file, t.offset, t.promise, t.takeZeros())
}

// advance decodes a submission to its end, or to a wait that is not satisfied.
func (r *runner) advance(ctx context.Context, t *task) error {
	report := func() { r.client.listener.Finished(t.fence) }
	if len(t.ranges) == 0 {
		return r.memory.Signal(ctx, report)
	}
	if t.number == 0 {
		r.submissions++
		t.number = r.submissions
	}
	r.meter.read()
	refresh := r.memory.Refresh
	if t.stalled != nil && r.server.options.Record == "" {
		refresh = r.memory.RefreshNew
	}
	if err := refresh(ctx); err != nil {
		return err
	}
	if err := r.recorder.before(ctx, t); err != nil {
		return err
	}
	err := cmp.Or(r.runBuffers(ctx, t), r.signalInterrupts(ctx))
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
	if t.hsaQueue != 0 {
		return r.runPackets(ctx, t)
	}
	queue := t.fence.Queue()
	for ; t.buffer < len(t.ranges); t.buffer, t.stalled = t.buffer+1, nil {
		var waits *stop.Hang
		var err error
		b, before := t.ranges[t.buffer], t.stalled
		if before == nil {
			waits, err = r.gpu.Start(ctx, queue, b.Start, uint32(b.Size/4))
		} else {
			waits, err = r.gpu.Resume(ctx, queue)
		}
		if waits != nil {
			err = r.stall(t, waits)
		}
		if turn := (record.Turn{Buffer: b, Resumes: before != nil, Waits: waits != nil && err == nil}); !turn.Waits || t.stalled != before {
			r.recorder.ran(turn)
		}
		if waits != nil || err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) passOver(stopped error) {
	r.recorder.cutShort("work was passed over")
	r.report(stopped)
}

// report tells the client of a stop that the GPU outlives, unless it knows the cause.
func (r *runner) report(stopped error) {
	if r.causes.add(stopped) {
		r.server.options.Say("going on after " + stopped.Error())
		r.tell(Event{Stop: stopped})
	}
}

// interrupt tells the client once the work so far is done, and its results and labels are there.
// While recording it waits for the queue's turn to end, as labels do.
func (r *runner) interrupt(ctx context.Context, queue cp.Queue, context uint32) error {
	r.interrupts = append(r.interrupts, Event{Queue: queue, Context: context})
	if r.server.options.Record != "" {
		return nil
	}
	return r.signalInterrupts(ctx)
}

func (r *runner) signalInterrupts(ctx context.Context) error {
	events := r.interrupts
	if r.interrupts = nil; events == nil {
		return nil
	}
	return r.memory.Signal(ctx, func() {
		for _, e := range events {
			r.tell(e)
		}
	})
}

func (r *runner) tell(e Event) {
	if r.unheard == nil {
		r.unheard = r.client.listener.Happened(e)
	}
}
