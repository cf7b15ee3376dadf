package vulkan

import (
	"cmp"
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/memory"
)

// A byte can be newest in a host image, in the buffer cache or on the host. It moves
// between the first and the last only by way of the buffer cache.

func (b *Backend) noticeRegions() {
	b.buffers.NoticeRegions(func(leaving memory.Range) {
		b.keep(leaving)
		b.overwrite(leaving)
		b.regardless(func() error { return b.textures.Forget(leaving) })
	})
}

// overwrite writes back what was drawn beside some bytes that are about to be replaced.
func (b *Backend) overwrite(r memory.Range) {
	if b.textures.Hides(r, nil) {
		b.regardless(func() error { return b.textures.Overwrite(r) })
	}
}

// regardless records what no context may cut short. If it fails there is nobody to
// tell, and results would be lost.
func (b *Backend) regardless(record func() error) {
	if ctx := b.sched.Context; b.sched.Failed == nil {
		b.sched.Context = context.Background()
		_ = b.sched.Fail(record())
		b.sched.Context = ctx
	}
}

// acquire gives the buffer cache all of r that work with some targets, which may be nil, must see.
func (b *Backend) acquire(r memory.Range, targets *textures.Targets) error {
	if err := b.textures.WriteBack(r, targets); err != nil {
		return err
	}
	return b.buffers.Upload(r)
}

// Invalidate says that the host has written r. The bytes move when work needs them.
func (b *Backend) Invalidate(r memory.Range) {
	b.noticeRegions()
	announced := r == b.undo.announced
	b.undo.announced = memory.Range{}
	for r := range b.buffers.Aliases.All(r) {
		if !announced {
			b.keep(r)
		}
		b.overwrite(r)
		b.buffers.HostWrote(r)
	}
}

// OnDevice reports whether recorded work may have written r.
func (b *Backend) OnDevice(r memory.Range) bool {
	b.noticeRegions()
	return b.tracker.OnDevice(r)
}

// Constant reports whether every dword of r is known to be one word.
func (b *Backend) Constant(r memory.Range) (word uint32, ok bool) {
	b.noticeRegions()
	return b.tracker.Constant(r)
}

// Read makes the host's bytes of r what all work so far leaves there.
func (b *Backend) Read(ctx context.Context, r memory.Range, why backend.Cause) error {
	err := b.enter(ctx)
	for each := range b.buffers.Aliases.All(r) {
		// The CPU goes on to write what it has read, and a later read of an alias must not undo that.
		if err == nil && (each == r || why == backend.ForFallback) {
			err = b.read(each, why)
		}
		if err == nil && why == backend.ForCaller {
			err = b.endSpeculationFor(each)
		}
	}
	return b.report(err)
}

func (b *Backend) read(r memory.Range, why backend.Cause) error {
	if b.tracker.OnHost(r) {
		return nil
	}
	if b.tracker.MaybeDirty.Overlaps(r) {
		if err := b.buffers.FindDirtyPages(); err != nil {
			return err
		}
	}
	if b.tracker.StaleOnHost.Overlaps(r) {
		if err := b.textures.WriteBack(r, nil); err != nil {
			return err
		}
		wider := r.InSpace().Rounded(buffers.ReadbackGrain)
		if b.textures.Hides(wider, nil) {
			wider = r
		}
		if err := b.buffers.Download(wider, why); err != nil {
			return err
		}
		b.tracker.StaleOnHost.Remove(wider) // what is left is not mapped
	}
	b.tracker.WriteFills(b.space, r)
	return nil
}

// Signal submits all work so far, and copies to the host what s is to be shown.
func (b *Backend) Signal(ctx context.Context, s backend.Signal) error {
	err := b.enter(ctx)
	if err == nil && !b.overran {
		err = b.signal(s)
	}
	return b.report(err)
}

func (b *Backend) signal(s backend.Signal) error {
	if slices.ContainsFunc(b.tracker.MaybeDirty, s.Ranges.Overlaps) {
		if err := b.buffers.FindDirtyPages(); err != nil {
			return err
		}
	}
	shown := b.tracker.Unsignalled.Within(s.Ranges...)
	if len(shown) > 0 {
		err := b.buffers.Remap()
		for i := 0; i < len(shown) && err == nil; i++ {
			err = b.acquire(shown[i], nil)
		}
		if err = cmp.Or(err, b.sched.Failed); err == nil {
			err = b.buffers.Readback(shown, s.Data)
		}
		if err != nil {
			return err
		}
		for _, r := range shown {
			b.tracker.Unsignalled.Remove(r)
		}
	}
	b.fences, b.unawaited = b.fences+1, true
	b.sched.OnDone(func(sound bool) {
		if sound && s.Done != nil {
			s.Done()
		}
	})
	return b.sched.Flush()
}
