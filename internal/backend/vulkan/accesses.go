package vulkan

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/textures"
	"github.com/wavelift/wavelift/internal/memory"
)

// A launch's accesses are the ranges that its preamble lists, or all of memory if it
// looks addresses up. Where that would move much, they are narrowed by analysis.

// cheapBytes is how much is moved, or taken to be written, without a closer look.
const cheapBytes = 4 << 20

// loose reports whether a launch's accesses are worth narrowing.
func (b *Backend) loose(l *launch, targets *textures.Targets) bool {
	costly := func(r memory.Range) bool {
		return b.textures.Hides(r, targets) || r.Size > cheapBytes && b.tracker.StaleOnDevice.Within(r).Size() > cheapBytes
	}
	costlyWrite := func(r memory.Range) bool {
		return r.Size > cheapBytes || costly(r) || b.isAliased(r) || b.draw.holdsArguments(r)
	}
	return l.Module.WritesAnywhere || len(l.MaybeDirty) > 0 || l.Module.ReadsAnywhere && costly(memory.All) ||
		slices.ContainsFunc(l.Reads, costly) || slices.ContainsFunc(l.Writes, costlyWrite)
}

// narrow completes a launch's accesses.
func (b *Backend) narrow(l *launch, targets *textures.Targets) {
	// The analysis does not know that a store may reach a scalar load through an alias.
	l.narrowed, l.touched = !b.buffers.Redirects && b.loose(l, targets), l.touched[:0]
	if l.Module.ReadsAnywhere {
		l.Reads = append(l.Reads[:0], memory.All)
	}
	if l.Module.WritesAnywhere {
		l.MaybeDirty = append(l.MaybeDirty[:0], memory.All)
	}
	if b.buffers.Redirects {
		b.goHome(l)
	}
	if !l.narrowed {
		return
	}
	p := &b.programs
	p.finder.HostImages, p.onHost.guestMemory = l.State.HostImages && !l.Module.ImageBuiltins, &b.guest
	ranges := p.finder.Find(l.Module.Lifted.Func, &l.Dispatch, &p.onHost)
	l.Reads, l.Writes, l.MaybeDirty = ranges.Touched.Within(l.Reads...), ranges.Written.Within(l.Writes...), ranges.Written.Within(l.MaybeDirty...)
	if b.hasAliases() {
		l.touched = append(l.touched, ranges.Touched...)
	}
	// Fetching the dirty bits means a wait, which is not worth it for little.
	l.MaybeDirty = slices.DeleteFunc(l.MaybeDirty, func(r memory.Range) bool {
		if r.Size <= cheapBytes {
			l.Writes = append(l.Writes, r)
		}
		return r.Size <= cheapBytes
	})
}

func (l *launch) stores() bool { return len(l.Writes)+len(l.MaybeDirty) > 0 }

func (l *launch) eachWrite(f func(memory.Range)) {
	for _, list := range [...][]memory.Range{l.Writes, l.MaybeDirty} {
		for _, r := range list {
			f(r)
		}
	}
}

// acquireAll gives the buffer cache all that a launch may touch.
func (b *Backend) acquireAll(l *launch, targets *textures.Targets) error {
	l.eachWrite(b.space.Claim)
	for _, list := range [...][]memory.Range{l.Reads, l.Writes, l.MaybeDirty} {
		for _, r := range list {
			if err := b.acquire(r, targets); err != nil {
				return err
			}
		}
	}
	return nil
}

// order comes before a launch that runs as compute.
func (b *Backend) order(l *launch) { b.sched.Order(l.Reads, append(l.Writes, l.MaybeDirty...)) }

func (b *Backend) noteWrites(l *launch) {
	for _, r := range l.Writes {
		b.tracker.DeviceWrote(r, nil)
		b.addAliased(&b.aliasWrites.stored, r)
	}
	for _, r := range l.MaybeDirty {
		b.tracker.DeviceMayDirty(r)
		b.addAliased(&b.aliasWrites.maybeDirty, r)
	}
}
