//go:build linux || windows

package shared

import (
	"cmp"
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Client is the process whose memory this is, as a wave that calls it needs it.
type Client interface {
	Interrupt(context uint32)
	// Remap makes the calls of Map and Unmap that wait behind the running work.
	Remap(ctx context.Context) (changed bool, err error)
}

// process is the backend.Host of the GPU's own back end.
type process struct{ m *Memory }

func (p process) SharesMemory() bool       { return !p.m.alwaysCopy }
func (p process) Interrupt(context uint32) { p.m.Client.Interrupt(context) }

func (p process) Remap(ctx context.Context) error {
	_, err := p.m.Client.Remap(ctx)
	return err
}

// inPlace runs the dispatches that call the client. A wave and the client then change the same
// words with atomics, which no merging of copies can stand for. So the CPU works on the
// client's own pages, and on the private copies of those that only the GPU uses.
type inPlace struct {
	process
	memory paging.Memory
	cpu    backend.Backend
}

func (*inPlace) SharesMemory() bool { return true }

func (p *inPlace) Remap(ctx context.Context) error {
	changed, err := p.m.Client.Remap(ctx)
	if err != nil || !changed {
		return err
	}
	return cmp.Or(p.noteStores(), p.mapAll())
}

func (m *Memory) runInPlace(ctx context.Context, d *work.Dispatch) error {
	p := m.inPlace
	if p == nil {
		p = &inPlace{process: process{m}}
		p.cpu = cpu.NewPaged(&p.memory, backend.Options{Budget: m.budget, Host: p})
		m.inPlace = p
	}
	p.memory.Fetch = func(r memory.Range) error { return m.device.Read(ctx, r, backend.ForFallback) }
	if err := cmp.Or(m.drain(ctx), p.mapAll()); err != nil {
		return err
	}
	err := p.cpu.Record(ctx, d)
	return cmp.Or(p.noteStores(), err, m.refreshStale(ctx, nil))
}

func (p *inPlace) mapAll() error {
	m, space := p.m, new(memory.Space)
	for _, region := range m.space.Regions() {
		bytes := region.Bytes
		if first, end := m.bounds(region.Range); first < end && m.shown().Overlaps(region.Range) {
			bytes = m.mappings[first].shared
		}
		made, err := space.Map(region.Start, bytes)
		if err != nil {
			return err
		}
		made.ReadOnly = region.ReadOnly
	}
	for _, r := range m.space.Sparse {
		space.MapSparse(r)
	}
	p.memory.Space = space
	return nil
}

// noteStores takes the stores to the client's pages for the client's own.
func (p *inPlace) noteStores() error {
	m := p.m
	written, err := p.memory.Release()
	for mp, part := range m.parts(written...) {
		if m.shown().Overlaps(mp.Range) {
			m.stale.Add(part)
			mp.file.untouched.Remove(mp.inFile(part))
		} else {
			m.device.Invalidate(part)
		}
	}
	return err
}
