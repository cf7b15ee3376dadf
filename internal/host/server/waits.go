//go:build linux || windows

package server

import (
	"context"
	"fmt"
	"time"

	"github.com/wavelift/wavelift/internal/stop"
)

// wait is a packet that the client or another queue has yet to satisfy.
type wait struct {
	hang     *stop.Hang // what it is if nobody does
	lasted   time.Duration
	reported bool
}

// stall notes that a submission has come to a wait, or is still there.
func (r *runner) stall(t *task, hang *stop.Hang) error {
	if t.stalled == nil || t.stalled.hang.Place != hang.Place || hang.Advanced {
		t.stalled = new(wait)
	}
	w, patience := t.stalled, r.server.options.Patience
	w.hang = hang
	if w.lasted < patience || w.reported {
		return nil
	}
	err := fmt.Errorf("after %v: %w", patience, hang)
	w.reported = true
	if r.client.settings&KeepGoing == 0 {
		return err
	}
	r.report(err) // but go on waiting: what follows may not run yet
	return nil
}

// awaitTask takes the next task, or lets some time pass for those that wait.
func (r *runner) awaitTask(ctx context.Context) {
	const shortestNap, longestNap = 50 * time.Microsecond, 2 * time.Millisecond
	tasks := r.client.tasks
	var retry <-chan time.Time
	if len(r.pending) > 0 {
		defer r.losePatience(time.Now())
		retry = after(min(shortestNap+time.Since(r.lastProgress)/8, longestNap))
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

// losePatience charges the waits for a nap, unless the guest cannot run. A nap that took
// long was one in which this process could not either, as when the machine sleeps.
func (r *runner) losePatience(since time.Time) {
	const betweenLooks = 20 * time.Millisecond
	if time.Since(r.lastProgress) < betweenLooks {
		r.suspended = false
	} else if time.Since(r.lookedAt) > betweenLooks {
		r.suspended, r.lookedAt = r.client.suspended(), time.Now()
	}
	if r.suspended || r.client.paused.Load() {
		return
	}
	for i := range r.pending {
		if w := r.pending[i].stalled; w != nil {
			w.lasted += min(time.Since(since), 5*betweenLooks)
		}
	}
}
