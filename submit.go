package wavelift

import (
	"context"
	"fmt"

	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
)

// Queue names one of the GPU's queues. Each has registers of its own, which
// start at their CLEAR_STATE values and persist between submissions.
type Queue string

// The queues.
const (
	Graphics Queue = "gfx"
	Compute  Queue = "compute"
	DMA      Queue = "dma" // takes SDMA packets, not PM4
)

var queues = map[Queue]cp.Queue{Graphics: cp.Graphics, Compute: cp.Compute, DMA: cp.DMA}

// Submit runs the PM4 command buffer at an address, of which the low 48 bits
// count. Cancelling ctx ends the work early, with the context's error.
func (g *GPU) Submit(ctx context.Context, queue Queue, at Address, dwords uint32) error {
	q, ok := queues[queue]
	if !ok {
		return fmt.Errorf("unknown queue %q: the choices are %s, %s, %s", queue, Graphics, Compute, DMA)
	}
	return g.inner().Submit(ctx, q, memory.Cut(uint64(at)), dwords)
}
