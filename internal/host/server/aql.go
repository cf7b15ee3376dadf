//go:build linux || windows

package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/host/record"
	"github.com/wavelift/wavelift/internal/host/shared"
	"github.com/wavelift/wavelift/internal/memory"
)

// SubmitAQL is Submit for packets in the ring of the amd_queue_t at hsaQueue.
func (g *GPU) SubmitAQL(queue uint32, hsaQueue memory.Address, packets memory.Range, after Fence) (Fence, error) {
	switch {
	case queue < uint32(cp.Compute) || queue >= uint32(cp.DMA):
		return 0, fmt.Errorf("queue %d is not a compute queue", queue)
	case hsaQueue == 0 || packets.Size == 0 || (uint64(packets.Start)|packets.Size)%aql.PacketBytes != 0:
		return 0, fmt.Errorf("the amd_queue_t is null, or %#x bytes at %v are not whole, aligned AQL packets", packets.Size, packets.Start)
	}
	return g.submit(queue, task{ranges: []memory.Range{packets}, hsaQueue: hsaQueue, after: after})
}

// LoadCodeObject says that the client has loaded the first size bytes of a file, which the caller keeps, at base.
func (g *GPU) LoadCodeObject(base memory.Address, descriptor uintptr, size uint64) error {
	data, err := shared.ReadFile(descriptor, size)
	if err != nil {
		return err
	}
	g.start(task{kind: codeObject, ranges: []memory.Range{{Start: base}}, object: data})
	return nil
}

// loadCodeObject does without one that cannot be read, as the hardware does without all.
func (r *runner) loadCodeObject(t *task) {
	if o, err := codeobject.ParseLoaded(t.object); err != nil {
		r.server.options.Say(fmt.Sprintf("warning: the kernels of the code object at %v have no names: %v", t.ranges[0].Start, err))
	} else {
		r.gpu.Loaded().Add(t.ranges[0].Start, o)
	}
}

func (r *runner) runPackets(ctx context.Context, t *task) error {
	r.running = t
	defer r.recorder.ran(record.Turn{Buffer: t.ranges[0]})
	return r.gpu.SubmitAQL(ctx, t.hsaQueue, t.ranges[0])
}

// Interrupt passes on that of a wave, which does not wait for the work before it.
func (r *runner) Interrupt(context uint32) {
	r.recorder.cutShort("a kernel called its host, as for printf")
	r.tell(Event{Queue: r.running.fence.Queue(), Context: context})
}

// Remap lets changes of memory pass AQL packets, as the kernel does. They stay behind other work.
func (r *runner) Remap(ctx context.Context) (changed bool, err error) {
	for len(r.client.tasks) > 0 && len(r.pending) < backlog {
		r.pending = append(r.pending, <-r.client.tasks)
	}
	for i := slices.Index(r.pending, r.running) + 1; i < len(r.pending) && err == nil; {
		switch t := r.pending[i]; {
		case t.kind == mapMemory || t.kind == unmapMemory:
			r.pending = slices.Delete(r.pending, i, i+1)
			changed, err = true, r.changeMemory(ctx, t)
		case t.kind == codeObject || t.kind == note || t.kind == submit && (t.hsaQueue != 0 || len(t.ranges) == 0):
			i++
		default:
			return changed, nil
		}
	}
	return changed, err
}
