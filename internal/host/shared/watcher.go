//go:build linux

package shared

import (
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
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
	if !backend.Basic(c) {
		return backend.ErrNeedsHost
	}
	var origin stop.Place
	switch c := c.(type) {
	case *work.Dispatch:
		origin = c.Origin
	case *work.Draw:
		origin = c.Origin
	}
	return w.m.around(origin, func() error { return w.Backend.Record(ctx, c) })
}

func (m *Memory) around(origin stop.Place, work func() error) error {
	if m.gpu.CanMove && len(m.gpu.Space.Sparse) > 0 {
		return stop.Refuse(origin, "a device cannot drop stores to sparse memory")
	}
	if err := m.catchUp(memory.All); err != nil {
		return err
	}
	m.unsettled = true
	if m.gpu.OnCPU {
		m.written.Add(memory.All)
	}
	if err := work(); err != nil {
		return err
	}
	return m.checkStandIns(origin)
}

// catchUp comes before anything reads r.
func (m *Memory) catchUp(r memory.Range) error {
	if m.mustRefresh {
		return m.refreshLate()
	}
	if m.aliased.Overlaps(r) {
		return m.settle()
	}
	return nil
}

// Read comes before each read and write of a packet, and before work moves to the CPU.
func (w watcher) Read(ctx context.Context, r memory.Range, why backend.Cause) error {
	if err := w.m.catchUp(r); err != nil {
		return err
	}
	if err := w.Backend.Read(ctx, r, why); err != nil || r.Size > labelBytes {
		return err
	}
	return w.m.poll(r)
}

func (w watcher) Invalidate(r memory.Range) {
	m := w.m
	w.Backend.Invalidate(r)
	m.clearStandIns(r)
	m.unsettled = true
	m.written.Add(r)
	if r.Size <= labelBytes {
		m.fresh.Remove(r)
		m.mustRefresh = false // The poll was for this store.
		if last := len(m.signals) - 1; last < 0 || m.signals[last] != r {
			m.signals = append(m.signals, r)
		}
	}
}
