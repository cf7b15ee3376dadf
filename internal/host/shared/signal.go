//go:build linux || windows

package shared

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
)

// outgoing is the results that the client has yet to get.
type outgoing struct {
	// Since the last signal:
	commands  int            // how many the back end has taken
	written   memory.Set     // the visible bytes that the host wrote
	labels    []memory.Range // those among the results, in order
	unawaited memory.Set     // the labels that no packet has read

	labelSignals int         // how many this submission has made for labels
	inFlight     []*delivery // the oldest first
	masks        []*page     // to reuse
	failure      error       // of a delivery, which cannot return it
}

// Signal arranges that the client gets the results of all work so far when that
// work is done, and that done, if set, is then called. It does not wait.
func (m *Memory) Signal(ctx context.Context, done func()) error {
	m.labelSignals = 0
	return m.signalAll(ctx, done)
}

func (m *Memory) signalAll(ctx context.Context, done func()) error {
	d := &delivery{labels: m.labels, done: done}
	err := m.signal(ctx, m.shown(), d)
	m.commands, m.labels = 0, nil
	m.written.Clear()
	m.unawaited.Clear()
	return err
}

// signalLabels comes before a draw or a dispatch, which the labels so far should
// not wait for. A signal ends a device's batch, so a submission that keeps asking
// gets them at ever longer intervals. A recording gets none, so that the client cannot
// answer work that is still running: the queue comes to wait for that answer.
func (m *Memory) signalLabels(ctx context.Context) error {
	const prompt, perDoubling = 16, 4
	if m.recorded || len(m.unawaited) == 0 || m.labelSignals >= prompt && m.commands < 2<<((m.labelSignals-prompt)/perDoubling) {
		return nil
	}
	m.labelSignals++
	return m.signalAll(ctx, nil)
}

// signal starts the delivery of the results within some visible ranges.
func (m *Memory) signal(ctx context.Context, within memory.Set, d *delivery) error {
	written := m.written
	if m.onCPU && m.commands > 0 {
		written = within
	}
	for _, w := range written {
		for _, r := range within.Overlapping(w) {
			m.snapshot(d, r.Common(w))
		}
	}
	for _, label := range d.labels {
		d.held.Add(label)
	}
	m.inFlight = append(m.inFlight, d)
	d.ready = m.commands == 0
	if d.ready { // It has only the signals before it to wait for.
		m.deliverReady()
		return m.failure
	}
	err := m.device.Signal(ctx, backend.Signal{
		Ranges: within,
		Data:   func(at memory.Address, bytes []byte) { m.deliverData(d, at, bytes) },
		Done: func() {
			d.ready = true
			m.deliverReady()
		},
	})
	return cmp.Or(err, m.failure)
}

// snapshot copies what the host has written, because the private copy runs ahead.
func (m *Memory) snapshot(d *delivery, r memory.Range) {
	for mp, part := range m.parts(r) {
		for piece := range byPage(part) {
			// A delivery that is in flight may yet change the shadow copy.
			if private := mp.in(mp.private, piece); len(m.inFlight) > 0 || !bytes.Equal(private, mp.in(mp.shadow, piece)) {
				d.snapshot = append(d.snapshot, memory.Region{Range: piece, Bytes: slices.Clone(private)})
			}
		}
	}
}

// InFlight reports whether a signal has yet to be delivered.
func (m *Memory) InFlight() bool { return len(m.inFlight) > 0 }

func (m *Memory) undelivered() bool { return m.InFlight() || m.commands > 0 || len(m.written) > 0 }

// Retire delivers the signals whose work is done, after waiting up to timeout for the oldest.
func (m *Memory) Retire(timeout time.Duration) error {
	pending, err := m.device.Retire(timeout)
	if err = cmp.Or(err, m.failure); err == nil && !pending && m.InFlight() {
		return errors.New("the back end has dropped a signal without a stop")
	}
	return err
}

// Finish waits for all work, and delivers all signals.
func (m *Memory) Finish() error { return cmp.Or(m.device.Finish(), m.failure) }

func (m *Memory) awaitDeliveries() error {
	if !m.InFlight() {
		return m.failure
	}
	return m.Finish()
}

// Salvage gives the client the results of the work before a stop, unless the device has gone beyond it.
func (m *Memory) Salvage(ctx context.Context) { _ = m.drain(ctx) } // The stop is the error to report.

// drain gives the client all results, and leaves the device idle.
func (m *Memory) drain(ctx context.Context) error {
	if err := m.Signal(ctx, nil); err != nil {
		return err
	}
	return m.awaitDeliveries()
}
