//go:build linux || windows

package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/host/dirty"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
)

// backlog is how many tasks a client may be ahead of its GPU.
const backlog = 1024

// NoDescriptor stands where there is no file descriptor or handle.
const NoDescriptor = ^uintptr(0)

// Settings are a client's choices.
type Settings uint32

// The settings.
const (
	KeepGoing  Settings = 1 << iota // work that stops is an Event, and is passed over
	Interrupts                      // so is each interrupt
)

// Fence is a submission's number on its GPU, above its queue. 0 is done.
type Fence uint64

const queueBits = 8

// Queue is that of the submission.
func (f Fence) Queue() cp.Queue { return cp.Queue(f) }

// Event is a stop that was passed over, or else an interrupt.
type Event struct {
	Stop    error
	Queue   cp.Queue
	Context uint32
}

// Listener hears from a GPU's own goroutine, and must not block.
type Listener interface {
	Finished(Fence)
	Happened(Event) error // An error loses the GPU.
	Lost(error)
}

// GPU is one client's, whether that is another process or this one. It checks each
// request and returns at once, so that a long submission holds up no other thread of
// the client; a runner does the work. Requests come from one goroutine at a time.
type GPU struct {
	server    *Server
	listener  Listener
	suspended func() bool // the client's process is
	tasks     chan *task
	end       context.CancelFunc
	running   sync.WaitGroup

	written  dirty.Pages
	paused   atomic.Bool
	lost     atomic.Pointer[error]
	settings Settings // fixed at the first task

	started   bool
	untracked bool   // Say has been told that some memory could not be tracked
	count     uint64 // of submissions
	last      [1 << queueBits]atomic.Uint64
}

// Open returns a GPU for this process. Its options must have a Say.
func Open(o Options, l Listener) (*GPU, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	g := (&Server{options: o}).newGPU(context.Background(), l, func() bool { return false })
	_ = g.written.StartHere() // Without it, tracked memory is compared.
	return g, nil
}

func (s *Server) newGPU(ctx context.Context, l Listener, suspended func() bool) *GPU {
	g := &GPU{server: s, listener: l, suspended: suspended, tasks: make(chan *task, backlog)}
	ctx, g.end = context.WithCancel(ctx)
	g.running.Go(func() { (&runner{server: s, client: g}).run(ctx) })
	return g
}

// Abandon ends the work, and the requests that wait for room. Any goroutine may call it.
func (g *GPU) Abandon() { g.end() }

// Close abandons the work, and frees everything.
func (g *GPU) Close() {
	g.Abandon()
	g.written.Close()
	close(g.tasks)
	g.running.Wait()
}

// Loss returns why no more work will be done, or nil.
func (g *GPU) Loss() error {
	if err := g.lost.Load(); err != nil {
		return *err
	}
	return nil
}

func (g *GPU) lose(err error) {
	g.lost.Store(&err)
	g.written.Close() // A client that has heard may reuse its views.
	g.listener.Lost(err)
}

func (g *GPU) start(t task) {
	g.started = true
	g.tasks <- &t
}

// Configure comes before memory and work.
func (g *GPU) Configure(s Settings) error {
	if unknown := s &^ (KeepGoing | Interrupts); unknown != 0 {
		return fmt.Errorf("the settings %#x are unknown", unknown)
	}
	if g.started {
		return errors.New("settings come before the first mapping or submission")
	}
	g.settings = s
	return nil
}

// Pause keeps waits from becoming hangs. Any goroutine may call it.
func (g *GPU) Pause(paused bool) { g.paused.Store(paused) }

// Changed notes what the client has written. Any goroutine may call it.
func (g *GPU) Changed(ranges []memory.Range) error {
	err := checkRanges(ranges...)
	if err == nil {
		g.written.Announce(ranges)
	}
	return err
}

func checkRanges(ranges ...memory.Range) error {
	for _, r := range ranges {
		if !memory.All.Holds(r) {
			return fmt.Errorf("%#x bytes at %v pass the end of the 48-bit address space", r.Size, r.Start)
		}
	}
	return nil
}

// Mapping is a part of a file at a guest address.
type Mapping struct {
	memory.Range
	shared.Promise
	File   uintptr // which the caller keeps; NoDescriptor for sparse memory
	Offset uint64
	View   memory.Address // unless it is 0, the client's stores there are to be tracked
	Zeros  bool           // the client promises that it holds only zeros now
}

func checkPages(r memory.Range, offset uint64) error {
	switch {
	case r.Size == 0:
		return fmt.Errorf("the range at %v is empty", r.Start)
	case (uint64(r.Start)|r.Size|offset)%shared.PageSize != 0:
		return fmt.Errorf("the address %v, size %#x and offset %#x are not all multiples of %d", r.Start, r.Size, offset, shared.PageSize)
	}
	return checkRanges(r)
}

// Map takes the place of what was there.
func (g *GPU) Map(m Mapping) (err error) {
	if err := checkPages(m.Range, m.Offset); err != nil {
		return err
	}
	if m.View != 0 && (m.View%shared.PageSize != 0 || m.File == NoDescriptor || m.Promise.GPUOnly) {
		return fmt.Errorf("the view at %v is not at a multiple of %d, or its memory is sparse or only the GPU's", m.View, shared.PageSize)
	}
	t := task{kind: mapMemory, ranges: []memory.Range{m.Range}, offset: m.Offset, promise: m.Promise}
	if m.File != NoDescriptor {
		if t.file, err = shared.Open(m.File, m.Offset, m.Size); err != nil {
			return err
		}
	}
	g.written.Untrack(m.Range)
	if m.View != 0 {
		t.promise.Announced, t.promise.AlwaysAnnounced = false, g.track(m)
	}
	if m.Zeros && t.file != nil {
		t.zeros = g.written.Zeros(m.Range)
	}
	g.start(t)
	return nil
}

func (g *GPU) track(m Mapping) bool {
	err := g.written.Track(m.Range, m.View)
	if err != nil && !g.untracked {
		g.untracked = true
		g.server.options.Say(fmt.Sprintf("warning: the memory at %v cannot be tracked, so each submission compares it: %v", m.Start, err))
	}
	return err == nil
}

// Unmap removes what is in a range.
func (g *GPU) Unmap(r memory.Range) error {
	if err := checkPages(r, 0); err != nil {
		return err
	}
	g.written.Untrack(r)
	g.start(task{kind: unmapMemory, ranges: []memory.Range{r}})
	return nil
}

// Note passes a note to the server's debugger, if it has one, after the submissions so far.
func (g *GPU) Note(n *observe.Note) error {
	err := checkRanges(n.Range, n.Padded)
	if err == nil && g.server.options.NewDebugger != nil {
		g.start(task{kind: note, note: n})
	}
	return err
}

// CheckFence returns an error unless a submission has f, or it is 0. Any goroutine may call it.
func (g *GPU) CheckFence(f Fence) error {
	if uint64(f) > g.last[f.Queue()].Load() {
		return fmt.Errorf("no submission has the fence %#x", uint64(f))
	}
	return nil
}

// Submit queues command buffers, to run once the queue's earlier work and after are done.
func (g *GPU) Submit(queue uint32, buffers []memory.Range, after Fence) (Fence, error) {
	if queue >= cp.Queues {
		return 0, fmt.Errorf("there is no queue %d", queue)
	}
	for _, b := range buffers {
		if (uint64(b.Start)|b.Size)%4 != 0 || b.Size/4 > math.MaxUint32 {
			return 0, fmt.Errorf("the command buffer of %#x bytes at %v is not whole, aligned dwords, or is too long", b.Size, b.Start)
		}
	}
	return g.submit(queue, task{ranges: buffers, after: after})
}

func (g *GPU) submit(queue uint32, t task) (Fence, error) {
	if err := errors.Join(g.CheckFence(t.after), checkRanges(t.ranges...)); err != nil {
		return 0, err
	}
	g.count++
	t.kind, t.fence = submit, Fence(g.count)<<queueBits|Fence(queue)
	g.last[queue].Store(uint64(t.fence))
	g.start(t)
	return t.fence, nil
}
