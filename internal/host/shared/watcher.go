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

func (w watcher) Dispatch(ctx context.Context, d *work.Dispatch) error {
	return w.m.around(d.Origin, func() error { return w.Backend.Dispatch(ctx, d) })
}

func (w watcher) Draw(ctx context.Context, d *work.Draw) error {
	return w.m.around(d.Origin, func() error { return w.Backend.Draw(ctx, d) })
}

func (w watcher) Fill(f *work.Clear) error {
	return w.m.around(stop.Place{}, func() error { return w.Backend.Fill(f) })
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

// Pull comes before each read and write of a packet, and before work moves to the CPU.
func (w watcher) Pull(r memory.Range) error {
	if err := w.m.catchUp(r); err != nil {
		return err
	}
	if err := w.Backend.Pull(r); err != nil || r.Size > labelBytes {
		return err
	}
	return w.m.poll(r)
}

func (w watcher) Changed(r memory.Range) {
	m := w.m
	w.Backend.Changed(r)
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
