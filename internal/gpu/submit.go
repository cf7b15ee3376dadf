package gpu

import (
	"cmp"
	"context"
	"errors"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Submit runs a PM4 command buffer. A wait that is not satisfied is a hang.
func (g *GPU) Submit(ctx context.Context, queue cp.Queue, at memory.Address, dwords uint32) error {
	return g.timed(ctx, func() error { return g.firstStop(ctx, g.commands.Submit(ctx, queue, at, dwords)) })
}

// Start is Submit as far as such a wait. It returns the hang that this is unless
// another queue or the caller satisfies it.
func (g *GPU) Start(ctx context.Context, queue cp.Queue, at memory.Address, dwords uint32) (wait *stop.Hang, err error) {
	return g.untilWait(ctx, queue, func() error { return g.commands.Submit(ctx, queue, at, dwords) })
}

// Resume tries that wait again, and goes on as Start does.
func (g *GPU) Resume(ctx context.Context, queue cp.Queue) (wait *stop.Hang, err error) {
	return g.untilWait(ctx, queue, func() error { return g.commands.Resume(ctx, queue) })
}

func (g *GPU) untilWait(ctx context.Context, queue cp.Queue, run func() error) (wait *stop.Hang, err error) {
	err = g.timed(ctx, func() error {
		err := run()
		if hang, ok := errors.AsType[*stop.Hang](err); ok && g.commands.Waiting(queue) {
			wait = hang
			return nil
		}
		return g.firstStop(ctx, err)
	})
	return wait, err
}

// firstStop returns a command's error, unless earlier work turns out to have stopped.
func (g *GPU) firstStop(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return cmp.Or(g.engine.EndSpeculation(ctx), err)
}

// Commands returns the command processor, for a recording to save and restore its state.
func (g *GPU) Commands() *cp.Processor { return g.commands }

// machine is the GPU as its command processor sees it.
type machine struct {
	backend.Backend
	gpu *GPU
	ctx context.Context // of the call in progress
}

func (m *machine) Read(at memory.Address, into []byte, why backend.Cause) error {
	return m.gpu.read(m.ctx, at, into, why)
}

func (m *machine) Write(at memory.Address, data []byte) error {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	if err := m.gpu.space.CheckWritable(r); err != nil {
		return err
	}
	if err := m.Preserve(m.ctx, r); err != nil {
		return err
	}
	return m.gpu.Write(at, data)
}
