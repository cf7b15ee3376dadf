//go:build linux || windows

package live

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/server"
	"github.com/wavelift/wavelift/internal/memory"
)

// Options are the choices for Open. The zero value gives the defaults.
type Options struct {
	GPU wavelift.Options
	// KeepGoing passes over work that stops, with one Event for each cause. Otherwise a stop
	// loses the GPU, and every method returns it.
	KeepGoing bool
	// Interrupts makes an Event of each interrupt.
	Interrupts bool
	// Patience is how long a packet may wait for the guest before it is a hang. The default is 10 s.
	Patience time.Duration
	// Log, if set, is given warnings and the lines that `wavelift serve` prints, from any goroutine.
	Log func(line string)
}

// GPU is safe for concurrent use.
type GPU struct {
	asking      sync.Mutex // one request at a time
	closed      bool
	gpu         *server.GPU
	completions completions
}

// Open returns a GPU with no memory mapped. Its device is opened at its first commands.
func Open(o Options) (_ *GPU, err error) {
	g := &GPU{completions: completions{changed: make(chan struct{})}}
	if o.Log == nil {
		o.Log = func(string) {}
	}
	if g.gpu, err = server.Open(server.Options{GPU: o.GPU, Patience: cmp.Or(o.Patience, server.DefaultPatience), Say: o.Log}, &g.completions); err != nil {
		return nil, err
	}
	var settings server.Settings
	if o.KeepGoing {
		settings |= server.KeepGoing
	}
	if o.Interrupts {
		settings |= server.Interrupts
	}
	return g, g.gpu.Configure(settings)
}

// Close abandons unfinished work. Calls that wait then return wavelift.ErrClosed.
func (g *GPU) Close() {
	g.gpu.Abandon()
	g.asking.Lock()
	defer g.asking.Unlock()
	if !g.closed {
		g.closed = true
		g.gpu.Close()
		g.completions.Lost(wavelift.ErrClosed)
	}
}

func (g *GPU) ask(request func() error) error {
	g.asking.Lock()
	defer g.asking.Unlock()
	if g.closed {
		return wavelift.ErrClosed
	}
	if err := g.gpu.Loss(); err != nil {
		return err
	}
	return request()
}

// Queue is Graphics, DMA or a compute queue. Each has registers of its own.
type Queue uint32

// Graphics is the one queue that draws.
const Graphics Queue = 0

// DMA takes SDMA packets, not PM4.
const DMA Queue = 255

// Compute returns a compute queue, from 0 to 253. Submit rejects any other.
func Compute(n uint8) Queue {
	if q := 1 + Queue(n); q < DMA {
		return q
	}
	return DMA + 1
}

// Fence names a submission. A queue's fences increase; 0 is one that is done.
type Fence uint64

// Range is some guest bytes. The low 48 bits of an address count.
type Range struct {
	Address wavelift.Address
	Size    uint64
}

func (r Range) inner() memory.Range {
	return memory.Range{Start: memory.Cut(uint64(r.Address)), Size: r.Size}
}

func inner(ranges []Range) (list []memory.Range) {
	for _, r := range ranges {
		list = append(list, r.inner())
	}
	return list
}

// Submit queues PM4 command buffers, to run once the queue's earlier work and after are
// done. They see what the guest wrote before this call.
func (g *GPU) Submit(queue Queue, after Fence, buffers ...Range) (Fence, error) {
	var fence server.Fence
	err := g.ask(func() (err error) {
		fence, err = g.gpu.Submit(uint32(queue), inner(buffers), server.Fence(after))
		return err
	})
	return Fence(fence), err
}

// Wait returns when a submission is done, and its results are in the guest's memory.
func (g *GPU) Wait(ctx context.Context, f Fence) error {
	fence := server.Fence(f)
	if err := g.gpu.CheckFence(fence); err != nil {
		return err
	}
	return g.completions.await(ctx, func() bool { return g.completions.done[fence.Queue()] >= fence })
}

// Pause says whether the guest is paused. If so, a packet may wait for it for any time. The GPU runs on.
func (g *GPU) Pause(paused bool) { g.gpu.Pause(paused) }
