package gpu

import (
	"cmp"
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
)

// Submit runs a PM4 command buffer.
func (g *GPU) Submit(ctx context.Context, queue cp.Queue, at memory.Address, dwords uint32) error {
	return g.decode(ctx, queue, func() error { return g.commands.Submit(ctx, queue, at, dwords) })
}

// Resume goes on from the wait at which a queue stalled.
func (g *GPU) Resume(ctx context.Context, queue cp.Queue) error {
	return g.decode(ctx, queue, func() error { return g.commands.Resume(ctx, queue) })
}

func (g *GPU) decode(ctx context.Context, queue cp.Queue, run func() error) error {
	return g.timed(ctx, func() error {
		err := run()
		if g.host.Shared && g.Waiting(queue) { // which a server outwaits
			return err
		}
		return g.firstStop(ctx, err)
	})
}

// firstStop returns a command's error, unless earlier work turns out to have stopped.
func (g *GPU) firstStop(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return cmp.Or(g.engine.EndSpeculation(ctx), err)
}

// Waiting reports whether a queue has stalled at a wait.
func (g *GPU) Waiting(queue cp.Queue) bool { return g.commands.Waiting(queue) }

// Preamble is that of the command processor.
func (g *GPU) Preamble(queue cp.Queue) (commands []uint32, whole bool) {
	return g.commands.Preamble(queue)
}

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
