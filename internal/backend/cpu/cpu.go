// Package cpu runs work on the host's processors. It interprets the IR a wave at
// a time, in one of two forms that give the same bits and the same stops. The
// reference form runs each value as it was lifted, with ir.Eval and the built-ins.
// The fast form selects kernels, bulk accesses and whole-wave samples where it can.
package cpu

import (
	"context"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/backend/cpu/raster"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

type cpu struct {
	space     *paging.Memory
	budget    uint64
	host      backend.Host
	reference bool
	programs  lift.Cache[*program]
	workers   []*worker
	stats     backend.Stats

	bin     raster.Bin
	exports []uint32
	samples uint64
}

// New returns a back end that finishes each dispatch and draw before it returns.
func New(space *memory.Space, o backend.Options) backend.Backend {
	return NewPaged(&paging.Memory{Space: space}, o)
}

// NewReference is New for the reference form, which WAVELIFT_CPU=reference gives to all.
func NewReference(space *memory.Space, o backend.Options) backend.Backend {
	return open(&paging.Memory{Space: space}, o, true)
}

// NewPaged is New for memory whose newest bytes may be on a device.
func NewPaged(space *paging.Memory, o backend.Options) backend.Backend {
	return open(space, o, os.Getenv("WAVELIFT_CPU") == "reference")
}

func open(space *paging.Memory, o backend.Options, reference bool) *cpu {
	c := &cpu{space: space, budget: o.Budget, host: o.Host, reference: reference, bin: raster.Bin{Reference: reference}}
	for range runtime.GOMAXPROCS(0) {
		c.workers = append(c.workers, &worker{})
	}
	return c
}

// The host's bytes are the only ones, and no work is ever in flight.

func (*cpu) Retire(time.Duration) (bool, error)                      { return false, nil }
func (*cpu) Finish() error                                           { return nil }
func (*cpu) Read(context.Context, memory.Range, backend.Cause) error { return nil }
func (*cpu) EndSpeculation(context.Context) error                    { return nil }
func (*cpu) Preserve(context.Context, memory.Range) error            { return nil }
func (*cpu) OnDevice(memory.Range) bool                              { return false }
func (*cpu) Constant(memory.Range) (uint32, bool)                    { return 0, false }
func (*cpu) Invalidate(memory.Range)                                 {}
func (*cpu) Close()                                                  {}
func (c *cpu) Stats() backend.Stats                                  { return c.stats }

func (*cpu) Signal(_ context.Context, s backend.Signal) error {
	if s.Done != nil {
		s.Done()
	}
	return nil
}

func (c *cpu) Record(ctx context.Context, command work.Command) error {
	if backend.Basic(command) {
		switch command := command.(type) {
		case *work.Dispatch:
			return c.dispatch(ctx, command)
		case *work.Draw:
			return c.draw(ctx, command)
		case *work.Clear:
			return c.clear(command)
		}
	}
	return backend.ErrNeedsHost
}

func (c *cpu) dispatch(ctx context.Context, d *work.Dispatch) error {
	p, err := c.prepare(d)
	if err != nil {
		return err
	}
	r := c.newRun(ctx, d, p)
	if c.host != nil && p.MayReport(ir.Interrupt) {
		r.host = c.host
		if !c.host.SharesMemory() {
			return backend.DeclineCall(d.Origin)
		}
	}
	start := time.Now()
	defer func() { c.stats.DeviceTime += time.Since(start) }()

	c.stats.Dispatches++

	// Groups beyond what 64 bits can count would never be reached.
	groups := min(uint64(d.Groups[0])*uint64(d.Groups[1]), 1<<63/uint64(d.Groups[2])) * uint64(d.Groups[2])
	return r.runGroups(c.workers, groups)
}

func (c *cpu) newRun(ctx context.Context, d *work.Dispatch, p *program) *run {
	return &run{Dispatch: d, program: p, ctx: ctx, space: c.space, budget: c.budget, hooks: observe.From(ctx)}
}

func (r *run) runGroups(workers []*worker, groups uint64) error {
	r.end.Store(groups)
	if r.State.InOrder {
		workers = workers[:1]
	}
	var helpers sync.WaitGroup
	for _, w := range workers[1:min(uint64(len(workers)), groups)] {
		helpers.Go(func() { w.work(r) })
	}
	workers[0].work(r)
	helpers.Wait()
	return r.err
}

func (c *cpu) prepare(d *work.Dispatch) (*program, error) {
	start := time.Now()
	entry, err := c.programs.Get(d, c.space)
	if err != nil {
		return nil, err
	}
	if entry.Made == nil {
		if err := entry.Refusals(d, entry.Func); err != nil {
			return nil, err
		}
		entry.Made = compile(entry.Func, entry.Code, c.reference)
		c.stats.Translations++
		c.stats.TranslateTime += time.Since(start)
		c.stats.Programs = append(c.stats.Programs, backend.ProgramStats{Name: d.Program.Label(), Wave: d.State.Wave, Lowering: "interpreted"})
	}
	return entry.Made, nil
}

// run is a dispatch in progress, or a stage of a draw.
type run struct {
	*work.Dispatch
	program    *program
	ctx        context.Context
	space      *paging.Memory
	budget     uint64
	batch      *batch // of a stage before the rasteriser
	hooks      observe.Hooks
	eliminated eliminatedImages

	next, end atomic.Uint64 // groups are handed out in order, up to end
	atomics   sync.Mutex    // held for each atomic on guest memory

	host      backend.Host // if the program may call it
	remapping sync.RWMutex // which keeps waves from running meanwhile

	failure sync.Mutex
	err     error
}

// fail records a group's stop. The lowest group's is kept, so that the error
// does not depend on how the groups were spread.
func (r *run) fail(group uint64, err error) {
	r.failure.Lock()
	defer r.failure.Unlock()
	if group < r.end.Load() {
		r.end.Store(group)
		r.err = err
	}
}
