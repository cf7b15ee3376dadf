package vulkan

import (
	"context"
	"slices"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Record takes the basic commands only.
func (b *Backend) Record(ctx context.Context, c work.Command) error {
	if backend.Basic(c) {
		switch c := c.(type) {
		case *work.Dispatch:
			return b.Dispatch(ctx, c)
		case *work.Draw:
			return b.Draw(ctx, c)
		case *work.Clear:
			return b.Fill(c)
		}
	}
	return backend.ErrNeedsHost
}

// Signal waits for all work, and delivers s.
func (b *Backend) Signal(_ context.Context, s backend.Signal) error {
	m := b.mirror
	for _, r := range s.Ranges {
		if err := b.Pull(r); err != nil {
			return err
		}
	}
	if err := b.Finish(); err != nil {
		return err
	}
	for _, r := range s.Ranges {
		for _, written := range slices.Clone(m.unshown.Overlapping(r)) {
			for _, region := range m.space.Regions() {
				if part := written.Common(r); region.Overlaps(part) {
					part = part.Common(region.Range)
					s.Data(part.Start, region.Bytes[part.Start-region.Start:][:part.Size])
				}
			}
		}
		m.unshown.Remove(r)
	}
	if s.Done != nil {
		s.Done()
	}
	return nil
}

// Retire has nothing to deliver.
func (b *Backend) Retire(time.Duration) (bool, error) { return false, nil }

// Read is Pull.
func (b *Backend) Read(_ context.Context, r memory.Range, _ backend.Cause) error { return b.Pull(r) }

// OnDevice reports whether recorded work may have written r.
func (b *Backend) OnDevice(r memory.Range) bool {
	return b.mirror.deviceDirty.Overlaps(r) || b.mirror.suspect.Overlaps(r)
}

// Constant knows of no fill.
func (b *Backend) Constant(memory.Range) (uint32, bool) { return 0, false }

// Invalidate is Changed.
func (b *Backend) Invalidate(r memory.Range) { b.Changed(r) }
