package wavelift

import (
	"context"
	"fmt"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Queue names one of the GPU's queues. Each has registers of its own, which
// start at their CLEAR_STATE values and persist between submissions.
type Queue string

// The queues.
const (
	Graphics Queue = "gfx"
	Compute  Queue = "compute"
)

var queues = map[Queue]cp.Queue{Graphics: cp.Graphics, Compute: cp.Compute}

// Submit runs the PM4 command buffer at an address, of which the low 48 bits
// count. Cancelling ctx ends the work early, with the context's error.
func (g *GPU) Submit(ctx context.Context, queue Queue, at Address, dwords uint32) error {
	q, ok := queues[queue]
	if !ok {
		return fmt.Errorf("unknown queue %q: the choices are %s, %s", queue, Graphics, Compute)
	}
	if g.engine == nil {
		return ErrClosed
	}
	return g.commands.Submit(ctx, q, memory.Cut(uint64(at)), dwords)
}

// newProcessor gives command loops a budget that grows with that of shader loops.
func newProcessor(g *GPU, budget uint64) *cp.Processor {
	p := cp.New(g.profile, machine{g})
	p.Budget = max(p.Budget, budget/2)
	return p
}

// machine is the GPU as its command processor sees it.
type machine struct{ *GPU }

func (m machine) Read(at Address, into []byte, why backend.Cause) error { return m.read(at, into, why) }
func (m machine) Record(ctx context.Context, c work.Command) error      { return m.engine.Record(ctx, c) }
func (m machine) OnDevice(r memory.Range) bool                          { return m.engine.OnDevice(r) }
func (m machine) Constant(r memory.Range) (uint32, bool)                { return m.engine.Constant(r) }
func (m machine) Samples() (uint64, error)                              { return m.engine.Samples() }
