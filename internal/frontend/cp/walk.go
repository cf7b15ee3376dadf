package cp

import (
	"context"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Walker goes through command buffers without running them. It follows calls and
// chains, takes both sides of every condition, and keeps track of the registers.
type Walker struct {
	Flat bool // follow nothing: the submitted buffer is all that there is

	processor *Processor
}

// Visit is a packet that a Walker has come to. It is good until the next one.
type Visit struct {
	Packet    pm4.Packet
	Place     stop.Place
	Depth     int        // 0 in the submitted buffer and what that chains to
	Registers *Registers // as the packets so far leave them
	Repeats   bool       // it leads to a buffer that has been walked, and is not followed
}

// NewWalker returns a Walker that reads commands and register tables from m.
func NewWalker(gpu *profile.Profile, m memory.Reader) *Walker {
	return &Walker{processor: New(gpu, readOnly{memory: m})}
}

// readOnly has only the methods that packets which set registers can reach.
type readOnly struct {
	Machine
	memory memory.Reader
}

func (m readOnly) Read(at memory.Address, into []byte, _ backend.Cause) error {
	return m.memory.Read(at, into)
}

func (readOnly) Write(memory.Address, []byte) error         { return nil }
func (readOnly) Record(context.Context, work.Command) error { return nil }

// Walk visits the packets of a submission, those of each buffer once. It fails only
// where no whole packet can be read, or where visit does. The DMA queue has no PM4 to visit.
func (w *Walker) Walk(ctx context.Context, queue Queue, at memory.Address, dwords uint32, visit func(Visit) error) error {
	q, err := w.processor.begin(ctx, queue, newBuffer(at, dwords))
	if err != nil || queue == DMA {
		return err
	}
	seen := map[buffer]bool{*q.top(): true}
	depths := []int{0} // of the buffers on the stack
	for q.hasPacket() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := q.fetchPacket(); err != nil {
			return err
		}
		depths = depths[:len(q.stack)]
		v := Visit{Packet: q.packet, Place: q.place, Depth: depths[len(depths)-1], Registers: &q.registers}
		if handlers[q.packet.Opcode()].stateOnly {
			_ = q.runPacket() // a packet that cannot run is still worth showing
		}
		targets, chains := targetsOf(q.packet)
		if w.Flat {
			targets, chains = nil, false
		}
		if chains {
			q.top().next = q.top().end
		}
		for _, to := range targets {
			if seen[to] {
				v.Repeats = true
				continue
			}
			seen[to] = true
			q.stack = append(q.stack, to)
			q.prefetch.drop()
			depths = append(depths, v.Depth)
			if !chains {
				depths[len(depths)-1]++
			}
		}
		if err := visit(v); err != nil {
			return err
		}
	}
	return nil
}

// targetsOf returns the buffers that a packet can lead to, the first of them last,
// and whether it leaves its own buffer for good.
func targetsOf(p pm4.Packet) (targets []buffer, chains bool) {
	switch {
	case p.Opcode() != pm4.IndirectBuffer || p.Check() != nil:
		return nil, false
	case !isBranch(p):
		return []buffer{bufferAt(p, bufferAddress, bufferSize)}, bufferChain.Of(p) != 0
	case branchMode.Of(p) == ifThenElse:
		targets = append(targets, bufferAt(p, elseAddress, elseSize))
	}
	return append(targets, bufferAt(p, thenAddress, thenSize)), false
}
