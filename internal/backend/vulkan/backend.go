// Package vulkan carries out work on a Vulkan device.
//
// Its layers, from the bottom: an adapter is what a physical device says of
// itself, and the probe measures the rest; a queue records dispatches and copies
// into batches, and draws into passes; the mirror keeps the device's copy of guest
// memory, and targets cache parts of it; a plan maps a draw's state to the host's;
// a Backend puts translated modules through these. docs/vulkan.md has the reasons.
package vulkan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/analysis"
	"github.com/wavelift/wavelift/internal/memory"
)

var errClosed = errors.New("the Vulkan back end is closed")

// Backend is a backend.Backend on one device.
type Backend struct {
	queue    *queue
	mirror   *mirror
	programs programs
	drawing  drawing
	reach    analysis.Finder
	memory   currentMemory // for the call in progress
	lds      *buffer       // for modules whose LDS is not shared memory
	budget   uint32        // abi.ParamBudget
	stats    backend.Stats
	closed   bool
}

var _ backend.Backend = (*Backend)(nil)

// New opens the device with an index in Devices, or for -1 the best one.
func New(space *memory.Space, o backend.Options, device int) (*Backend, error) {
	in, err := openInstance()
	if err != nil {
		return nil, err
	}
	q, err := startDevice(in, device)
	if err != nil {
		in.close()
		return nil, err
	}
	b := &Backend{
		queue:    q,
		mirror:   newMirror(q, space),
		programs: newPrograms(o),
		drawing:  drawing{replayed: map[memory.Address]bool{}},
		budget:   uint32(min((cmp.Or(o.Budget, backend.DefaultBudget)-1)/abi.BudgetUnit+1, math.MaxUint32)),
	}
	if o.Untimed {
		b.StopTiming()
	}
	return b, nil
}

// Name is the device's name.
func (b *Backend) Name() string { return b.queue.name() }

// Finish waits for all work.
func (b *Backend) Finish() error {
	err := b.report(b.queue.wait(context.Background()))
	if complaints := b.queue.instance.complaints(); complaints != nil {
		if err == nil {
			return complaints
		}
		// Not wrapped: a stop that a caller expects must not hide this.
		return errors.New(complaints.Error() + "\nafter that: " + err.Error())
	}
	return err
}

// Pull makes the host's bytes of r what all work so far leaves there.
func (b *Backend) Pull(r memory.Range) error {
	if b.closed {
		return errClosed
	}
	return b.report(b.mirror.pull(context.Background(), r))
}

// Changed says that the host has written r. The bytes move with the next dispatch.
func (b *Backend) Changed(r memory.Range) { b.mirror.changed(r) }

// Stats returns the totals of finished work.
func (b *Backend) Stats() backend.Stats {
	stats := b.stats
	stats.DeviceTime = b.queue.timer.total()
	stats.Programs = slices.Clip(stats.Programs)
	return stats
}

// StopTiming spares the device its timestamps, for a caller that has no use for
// DeviceTime. It comes before any work.
func (b *Backend) StopTiming() {
	b.queue.timer.destroy()
	b.queue.timer.pool = 0
}

// Close frees the device. Work that nothing has waited for may never run.
func (b *Backend) Close() {
	if b.closed {
		return
	}
	b.closed = true
	b.queue.abandon()
	b.queue.destroy(b.lds)
	b.programs.destroy(b.queue.device)
	b.mirror.targets.destroy(&attachments{})
	b.mirror.quads.destroy(b.queue.device)
	b.mirror.heap.destroy()
	b.queue.close()
	b.queue.instance.close()
}

// report returns the stop of earlier work, once, or else err.
func (b *Backend) report(err error) error {
	if stopped := b.queue.stopped; stopped != nil {
		b.queue.stopped = nil
		return stopped
	}
	return err
}
