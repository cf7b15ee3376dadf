//go:build linux || windows

package shared

import (
	"cmp"
	"context"
	"errors"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// labelBytes bounds what a packet polls or signals with.
const labelBytes = 8

// watcher stands before the back end, to keep up with a running submission.
type watcher struct {
	backend.Backend
	m *Memory
}

func (w watcher) Record(ctx context.Context, c work.Command) error {
	m := w.m
	if err := m.catchUp(ctx); err != nil {
		return err
	}
	switch c.(type) {
	case *work.Dispatch, *work.Draw:
		if err := m.signalLabels(ctx); err != nil {
			return err
		}
	}
	if err := w.Backend.Record(ctx, c); err != nil {
		if _, calls := errors.AsType[backend.CallsHost](err); calls {
			return m.runInPlace(ctx, c.(*work.Dispatch))
		}
		return err
	}
	m.commands++
	switch c := c.(type) {
	case *work.Fill:
		m.stored(c.Range)
	case *work.Copy:
		m.stored(memory.Range{Start: c.To, Size: c.Size})
	case *work.Query:
		counter := memory.Range{Start: c.At, Size: labelBytes}
		m.stored(counter)
		for _, home := range m.space.Aliases().Homes(counter) {
			m.unawaited.Remove(home) // There may be one for each draw.
		}
	}
	return nil
}

func (w watcher) Stats() backend.Stats {
	total := w.Backend.Stats()
	if w.m.inPlace != nil {
		total.Dispatches += w.m.inPlace.cpu.Stats().Dispatches
	}
	return total
}

// catchUp comes before anything reads or writes.
func (m *Memory) catchUp(ctx context.Context) error {
	if m.mustRefresh {
		return m.refreshLate(ctx)
	}
	return nil
}

// Read comes before each read of a packet.
func (w watcher) Read(ctx context.Context, r memory.Range, why backend.Cause) error {
	m := w.m
	if err := m.catchUp(ctx); err != nil {
		return err
	}
	if err := w.Backend.Read(ctx, r, why); err != nil || r.Size > labelBytes {
		return err
	}
	for _, home := range m.space.Aliases().Homes(r) {
		// A label that the queue itself waits for is a barrier, and can ride with the next signal.
		m.unawaited.Remove(home)
		fresh, err := m.poll(ctx, home)
		if err != nil {
			return err
		}
		m.mustRefresh = m.mustRefresh || fresh && why == backend.ForPacket
	}
	return nil
}

// Constant knows nothing until a Read has caught up.
func (w watcher) Constant(r memory.Range) (word uint32, ok bool) {
	if w.m.mustRefresh {
		return 0, false
	}
	return w.Backend.Constant(r)
}

// Preserve comes before each store of a packet. A stop is the end, so none is undone.
func (w watcher) Preserve(ctx context.Context, r memory.Range) error {
	err := w.m.catchUp(ctx)
	w.m.space.Claim(r)
	return cmp.Or(err, w.m.failure)
}

func (w watcher) Invalidate(r memory.Range) {
	w.Backend.Invalidate(r)
	for _, home := range w.m.space.Aliases().Homes(r) {
		for _, visible := range w.m.shown().Overlapping(home) {
			w.m.written.Add(visible.Common(home))
		}
	}
	w.m.stored(r)
}

// stored notes a packet's store, whether the host or the device makes it.
func (m *Memory) stored(r memory.Range) {
	if r.Size > labelBytes {
		return
	}
	for _, home := range m.space.Aliases().Homes(r) {
		m.fresh.Remove(home)
		for _, visible := range m.shown().Overlapping(home) {
			label := visible.Common(home)
			if last := len(m.labels) - 1; last < 0 || m.labels[last] != label {
				m.labels = append(m.labels, label)
			}
			m.unawaited.Add(label)
		}
	}
}
