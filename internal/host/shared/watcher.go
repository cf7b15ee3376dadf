//go:build linux

package shared

import (
	"context"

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
	if err := m.catchUp(ctx, memory.All); err != nil {
		return err
	}
	switch c.(type) {
	case *work.Dispatch, *work.Draw:
		if err := m.signalLabels(ctx); err != nil {
			return err
		}
	}
	if err := w.Backend.Record(ctx, c); err != nil {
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
		m.unawaited.Remove(counter) // There may be one for each draw.
	default:
		m.aliasesDiffer = m.mayHaveWrittenAliases()
	}
	return nil
}

// catchUp comes before anything reads or writes r.
func (m *Memory) catchUp(ctx context.Context, r memory.Range) error {
	if m.mustRefresh {
		if err := m.refreshLate(ctx); err != nil {
			return err
		}
	}
	if m.aliasesDiffer && m.aliased.Overlaps(r) {
		return m.syncAliases(ctx)
	}
	return nil
}

// Read comes before each read of a packet.
func (w watcher) Read(ctx context.Context, r memory.Range, why backend.Cause) error {
	m := w.m
	if err := m.catchUp(ctx, r); err != nil {
		return err
	}
	if err := w.Backend.Read(ctx, r, why); err != nil || r.Size > labelBytes {
		return err
	}
	// A label that the queue itself waits for is a barrier, and can ride with the next signal.
	m.unawaited.Remove(r)
	fresh, err := m.poll(ctx, r)
	m.mustRefresh = fresh && why == backend.ForPacket
	return err
}

// Constant knows nothing until a Read has caught up.
func (w watcher) Constant(r memory.Range) (word uint32, ok bool) {
	if m := w.m; m.mustRefresh || m.aliasesDiffer && m.aliased.Overlaps(r) {
		return 0, false
	}
	return w.Backend.Constant(r)
}

// Preserve comes before each store of a packet. A stop is the end, so none is undone.
func (w watcher) Preserve(ctx context.Context, r memory.Range) error { return w.m.catchUp(ctx, r) }

func (w watcher) Invalidate(r memory.Range) {
	w.Backend.Invalidate(r)
	for _, visible := range w.m.visible.Overlapping(r) {
		w.m.written.Add(visible.Common(r))
	}
	w.m.stored(r)
}

// stored notes a packet's store, whether the host or the device makes it.
func (m *Memory) stored(r memory.Range) {
	m.aliasesDiffer = m.aliasesDiffer || m.aliased.Overlaps(r)
	if r.Size > labelBytes {
		return
	}
	m.fresh.Remove(r)
	for _, visible := range m.visible.Overlapping(r) {
		label := visible.Common(r)
		if last := len(m.labels) - 1; last < 0 || m.labels[last] != label {
			m.labels = append(m.labels, label)
		}
		m.unawaited.Add(label)
	}
}
