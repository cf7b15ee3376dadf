//go:build linux || windows

package live

import (
	"context"
	"sync"

	"github.com/wavelift/wavelift/internal/host/server"
)

// Event is a stop that was passed over, or else an interrupt.
type Event struct {
	Stop    error // it holds a *wavelift.Refusal, *wavelift.Fault or *wavelift.Hang
	Queue   Queue
	Context uint32 // INT_CTXID
}

// Poll takes the oldest event. With none it waits, unless ctx has ended. Those of a submission
// are there by the time that its fence is done. The GPU is lost once 65,536 wait.
func (g *GPU) Poll(ctx context.Context) (e Event, err error) {
	n := &g.completions
	err = n.await(ctx, func() bool {
		if len(n.events) == 0 {
			return false
		}
		e, n.events = n.events[0], n.events[1:]
		return true
	})
	return e, err
}

// completions has the fences, events and loss that the GPU has reported.
type completions struct {
	lock    sync.Mutex
	changed chan struct{} // closed and replaced at each change
	done    [256]server.Fence
	events  []Event
	lost    error
}

func (n *completions) note(change func()) {
	n.lock.Lock()
	defer n.lock.Unlock()
	change()
	close(n.changed)
	n.changed = make(chan struct{})
}

// await calls ready, under the lock, until that returns true.
func (n *completions) await(ctx context.Context, ready func() bool) error {
	for {
		n.lock.Lock()
		is, lost, changed := ready(), n.lost, n.changed
		n.lock.Unlock()
		if is {
			return nil
		} else if lost != nil {
			return lost
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (n *completions) Finished(f server.Fence) { n.note(func() { n.done[f.Queue()] = f }) }

func (n *completions) Lost(err error) { n.note(func() { n.lost = err }) }

func (n *completions) Happened(e server.Event) (err error) {
	n.note(func() {
		n.events = append(n.events, Event{e.Stop, Queue(e.Queue), e.Context})
		if len(n.events) > server.MaxUnread {
			err = server.ErrUnread
		}
	})
	return err
}
