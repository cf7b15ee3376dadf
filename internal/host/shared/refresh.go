//go:build linux || windows

package shared

import (
	"bytes"
	"context"
	"runtime/debug"
	"sync"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// incoming is what is known of the client's writes.
type incoming struct {
	stale       memory.Set // to refresh, whatever was promised
	fresh       memory.Set // the client's writes that no refresh of everything has followed
	mustRefresh bool       // the client may have let the submission go on
	taken       page       // the client's bytes, read once
}

type page = [PageSize]byte

// Refresh gives the GPU what the client has written, as a submission starts.
func (m *Memory) Refresh(ctx context.Context) error {
	m.collect()
	if err := m.refresh(ctx, m.unannounced, nil); err != nil {
		return err
	}
	return m.refreshStale(ctx, nil)
}

// RefreshNew is Refresh for the memory that has been mapped since the last one. That is
// enough to try a wait again: if the client has satisfied it, the rest follows.
func (m *Memory) RefreshNew(ctx context.Context) error { return m.refreshStale(ctx, nil) }

// refreshLate is Refresh in the middle of a submission.
func (m *Memory) refreshLate(ctx context.Context) error {
	m.mustRefresh = false
	m.fresh.Clear()
	m.collect()
	for _, r := range m.unpromised {
		m.stale.Add(r)
	}
	return m.refreshStale(ctx, m.OnLateChange)
}

func (m *Memory) refreshStale(ctx context.Context, observe Observer) error {
	stale := m.stale
	m.stale = nil
	return m.refresh(ctx, stale, observe)
}

func (m *Memory) refresh(ctx context.Context, ranges memory.Set, observe Observer) (err error) {
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	for mp, part := range m.parts(m.atHome(ranges)...) {
		part = part.Rounded(PageSize)
		mp.findUsed(part)
		compared := mp.used.Within(part)
		for _, borrowed := range mp.within(mp.copies.borrowed, part) {
			for _, used := range compared.Overlapping(borrowed) {
				m.device.Invalidate(used.Common(borrowed))
			}
			compared.Remove(borrowed)
		}
		for _, used := range compared {
			if err := m.detach(ctx, mp, used); err != nil {
				return err
			}
			if used.Size >= 2*minShare && observe == nil && !m.undelivered() {
				m.takeMany(mp, used)
				continue
			}
			for page := range byPage(used) {
				if !mp.changedByClient(page) {
					continue
				}
				if err := m.take(ctx, mp, page, observe); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (mp *mapping) changedByClient(r memory.Range) bool {
	return !bytes.Equal(mp.in(mp.shared, r), mp.in(mp.shadow, r))
}

// findUsed adds the pages of r that have ceased to be holes.
func (mp *mapping) findUsed(r memory.Range) {
	for r.Size > 0 {
		if known := mp.used.Overlapping(memory.Range{Start: r.Start, Size: 1}); len(known) > 0 {
			r = memory.Between(min(known[0].End(), r.End()), r.End())
			continue
		}
		start, end := mp.file.nextData(uint64(mp.inFile(r).Start), uint64(mp.inFile(r).End()))
		data := memory.Between(memory.Address(start), memory.Address(end))
		if !data.Overlaps(mp.inFile(r)) {
			return
		}
		data = mp.inGuest(data)
		used := memory.Set{data.Rounded(PageSize)}
		for _, untouched := range mp.within(mp.file.untouched, data) {
			used.Remove(untouched)
		}
		for _, each := range used {
			mp.used.Add(each)
		}
		r = memory.Between(min(data.End(), r.End()), r.End())
	}
}

// take gives the GPU the client's changes to r, which is within a page.
func (m *Memory) take(ctx context.Context, mp *mapping, r memory.Range, observe Observer) error {
	if err := m.boundOverwrites(); err != nil {
		return err
	}
	// When the client has all results, its bytes are the newest. Otherwise its
	// changes are merged into what the work so far leaves.
	merges := m.undelivered()
	if merges {
		if err := m.device.Read(ctx, r, backend.ForClient); err != nil {
			return err
		}
	}
	now, private, shadow := m.taken[:r.Size], mp.in(mp.private, r), mp.in(mp.shadow, r)
	copy(now, mp.in(mp.shared, r))
	// In an attached page, results cannot be told from bytes that the client has since set back.
	if merges && mp.copies.attached.Overlaps(mp.inFile(r)) && !bytes.Equal(private, now) {
		if err := m.drain(ctx); err != nil {
			return err
		}
		return m.take(ctx, mp, r, observe)
	}
	if observe != nil {
		observe(r.Start, shadow, now)
	}
	if merges {
		m.noteOverwrite(r, shadow, now)
		carry(private, now, shadow)
		if !bytes.Equal(private, shadow) && m.shown().Overlaps(r) {
			m.written.Add(r) // Invalidate takes the results in it from later signals.
		}
	} else {
		copy(private, now)
		copy(shadow, now)
	}
	m.device.Invalidate(r)
	m.fresh.Add(r)
	return nil
}

// takeMany is take for each changed page of many, where no result can be in the way.
func (m *Memory) takeMany(mp *mapping, pages memory.Range) {
	var lock sync.Mutex
	var changed memory.Set
	inParallel(pages, func(share memory.Range) {
		var own memory.Set
		for page := range byPage(share) {
			if private := mp.in(mp.private, page); mp.changedByClient(page) {
				copy(private, mp.in(mp.shared, page))
				copy(mp.in(mp.shadow, page), private)
				own.Add(page)
			}
		}
		lock.Lock()
		defer lock.Unlock()
		for _, r := range own {
			changed.Add(r)
		}
	})
	for _, r := range changed {
		m.device.Invalidate(r)
		m.fresh.Add(r)
	}
}

// poll refreshes the few bytes that a packet reads, and reports whether the client
// wrote them lately. If so, they may say that other memory is ready too.
func (m *Memory) poll(ctx context.Context, r memory.Range) (fresh bool, err error) {
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	m.space.Claim(r)
	if m.failure != nil { // A borrowed page would change unseen.
		return false, m.failure
	}
	for mp, part := range m.parts(r) {
		if err := m.detach(ctx, mp, part); err != nil {
			return false, err
		}
		for piece := range byPage(part) {
			if m.shown().Overlaps(piece) && mp.changedByClient(piece) {
				if err := m.take(ctx, mp, piece, m.OnLateChange); err != nil {
					return false, err
				}
			}
		}
	}
	return m.fresh.Overlaps(r), nil
}

// catchShrinking turns the signal for a page past a file's end into an error.
func catchShrinking(err *error, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	switch cause := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = &stop.Fault{What: "a mapped file has shrunk, or its file system is full"}
	default:
		panic(cause)
	}
}
