//go:build linux || windows

package server

import (
	"context"
	"errors"
	"sync"

	"github.com/wavelift/wavelift/internal/frontend/cp"
)

// MaxUnread is how many events may wait for a client. One more loses its GPU.
const MaxUnread = 1 << 16

// ErrUnread is that loss.
var ErrUnread = errors.New("too many events have not been polled")

// outbox is the Listener of a session. It never blocks the runner, so that a client which
// polls its memory and reads no answers does not hold up its GPU.
type outbox struct {
	link *link
	wake chan struct{}

	lock    sync.Mutex // guards the rest
	waiting []answer
	done    map[cp.Queue]Fence // these follow those, and only a queue's last counts
	ended   *answer            // and this follows all
	behind  bool               // some answers have yet to be sent
}

func newOutbox(l *link) *outbox {
	return &outbox{link: l, wake: make(chan struct{}, 1), done: map[cp.Queue]Fence{}}
}

// sendNow spares the client the wake-up of another goroutine. If it fails, the caller
// leaves the answer for sendBacklog.
func (o *outbox) sendNow(a answer) bool {
	if !o.behind && a.kind != lost && a.descriptors == nil && o.link.trySend(a.bytes()) {
		return true
	}
	o.behind = true
	select {
	case o.wake <- struct{}{}:
	default:
	}
	return false
}

func (o *outbox) Finished(f Fence) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if !o.sendNow(answer{kind: done, value: uint64(f)}) {
		o.done[f.Queue()] = f
	}
}

func (o *outbox) Happened(e Event) error { return o.post(e.answer()) }

func (o *outbox) post(a answer) error {
	o.lock.Lock()
	defer o.lock.Unlock()
	if !o.sendNow(a) {
		o.waiting = append(o.waiting, a)
	}
	if len(o.waiting) > MaxUnread {
		return ErrUnread
	}
	return nil
}

func (o *outbox) Lost(err error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.ended = &answer{kind: lost, status: statusOf(err), value: faultingAccess(err), text: err.Error()}
	o.sendNow(*o.ended)
}

// take returns the answers that could not go at once.
func (o *outbox) take() (answers []answer) {
	o.lock.Lock()
	defer o.lock.Unlock()
	answers = o.waiting
	for _, f := range o.done {
		answers = append(answers, answer{kind: done, value: uint64(f)})
	}
	if o.ended != nil {
		answers = append(answers, *o.ended)
	}
	clear(o.done)
	o.waiting, o.ended, o.behind = nil, nil, len(answers) > 0
	return answers
}

// sendBacklog sends those as the client makes room.
func (o *outbox) sendBacklog(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-o.wake:
			o.flush()
		}
	}
}

func (o *outbox) flush() {
	for answers := o.take(); len(answers) > 0; answers = o.take() {
		for _, a := range answers {
			o.link.send(a.bytes(), a.descriptors...)
			for _, d := range a.descriptors {
				closeDescriptor(d)
			}
		}
	}
}
