package job

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// queue is one of the GPU's.
type queue struct {
	kind  wavelift.Queue
	index int // among the compute queues
}

var firstQueues = map[wavelift.Queue]cp.Queue{wavelift.Graphics: cp.Graphics, wavelift.Compute: cp.Compute, wavelift.DMA: cp.DMA}

// queue reads the kind from a key, and the index from "queue".
func (t table) queue(key string) queue {
	q := queue{
		kind:  wavelift.Queue(t.choice(key, string(wavelift.Graphics), string(wavelift.Compute), string(wavelift.DMA))),
		index: int(t.unsigned("queue", int64(cp.DMA-cp.Compute-1))),
	}
	if q.index != 0 && q.kind != wavelift.Compute {
		t.fail("queue", "there is only one %s queue", q.kind)
	}
	return q
}

func (q queue) number() cp.Queue { return firstQueues[q.kind] + cp.Queue(q.index) }

func (q queue) String() string {
	if q.index == 0 {
		return string(q.kind)
	}
	return fmt.Sprint(q.kind, " ", q.index)
}

// turn is a queue running, to the end of its commands or to a wait that is not satisfied.
type turn struct {
	queue queue
	waits bool // such a wait is no hang
}

// readTurn checks that the queue has been left waiting if the step resumes it, and only then.
func (l *loader) readTurn(t table, key string) turn {
	u := turn{t.queue(key), t.bool("waits")}
	switch waiting := l.waiting[u.queue.number()]; {
	case waiting && key != "resume":
		t.fail(key, "an earlier step has left the %v queue waiting: resume it first", u.queue)
	case !waiting && key == "resume":
		t.fail(key, "the %v queue is not waiting: its last step needs waits = true", u.queue)
	}
	l.waiting[u.queue.number()] = u.waits
	return u
}

func (u *turn) mayWait() bool { return u.waits }

// end takes what the GPU has returned.
func (u *turn) end(r *run, wait *stop.Hang, err error) error {
	r.waiting[u.queue.number()] = wait != nil
	if wait == nil || u.waits {
		return err
	}
	return cmp.Or[error](r.gpu.Finish(), wait) // A stop of earlier work comes first.
}

// resume goes on with a submission that waits.
type resume struct{ turn }

func (l *loader) readResume(t table) action { return &resume{l.readTurn(t, "resume")} }

func (s *resume) start(ctx context.Context, r *run) error {
	if !r.waiting[s.queue.number()] {
		return nil
	}
	wait, err := r.inner().Resume(ctx, s.queue.number())
	return s.end(r, wait, err)
}

func (s *resume) String() string { return fmt.Sprint("resume ", s.queue) }

// submit runs a command buffer.
type submit struct {
	turn
	region *region // or else at
	at     memory.Address
	dwords uint32
}

func (l *loader) readSubmit(t table) action {
	s := &submit{turn: l.readTurn(t, "submit"), dwords: uint32(t.unsigned("dwords", math.MaxUint32))}
	switch key := t.oneOf("address", "memory", commands, "file"); key {
	case "memory":
		s.region = l.region(t, "memory")
	case commands, "file":
		s.region = l.stepRegion(t, key)
	default:
		t.require("dwords")
		s.at = t.address("address")
		return s
	}
	switch size := s.region.Size; {
	case t.has("dwords") && uint64(s.dwords) > size/4:
		t.fail("dwords", "%d is more than the %d of region %q", s.dwords, size/4, s.region.name)
	case !t.has("dwords") && size%4 != 0:
		t.fail("memory", "region %q has %d bytes, which is not a whole number of dwords", s.region.name, size)
	case !t.has("dwords") && size/4 > math.MaxUint32:
		t.fail("memory", "region %q has %d dwords, and a submission takes %d", s.region.name, size/4, uint32(math.MaxUint32))
	case !t.has("dwords"):
		s.dwords = uint32(size / 4)
	}
	return s
}

// stepRegion makes a region for the commands that a step has itself.
func (l *loader) stepRegion(t table, key string) *region {
	r := newRegion(fmt.Sprint("step ", len(l.steps)+1), t)
	if l.named[r.name] != nil {
		t.fail(key, "its region is to be named %q, as another is", r.name)
	}
	l.readContents(r, key)
	if t.err == nil && r.source != nil {
		l.measureSource(r, l.symbols)
	} else if t.err == nil {
		l.loadRegion(r)
	}
	l.regions = append(l.regions, r)
	return r
}

func (s *submit) start(ctx context.Context, r *run) error {
	wait, err := r.inner().Start(ctx, s.queue.number(), s.address(r), s.dwords)
	return s.end(r, wait, err)
}

func (s *submit) address(r *run) memory.Address {
	if s.region != nil {
		return r.mapped[s.region].at
	}
	return s.at
}

func (s *submit) String() string { return fmt.Sprintf("submit %s, %d dwords", s.queue, s.dwords) }
