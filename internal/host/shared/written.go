//go:build linux || windows

package shared

import (
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
)

// Written knows which pages the client has written: see dirty.Pages.
type Written interface {
	Collect() memory.Set
	Protect(memory.Set)
}

// Most of what a guest writes is no business of the GPU's, and each page that is protected again
// costs the guest a fault. So a borrowed page stays open while the back end keeps nothing of it.
type openPages struct {
	open     memory.Set // the device lacks them, and the host reads the client's own
	followed memory.Set // these never stay open
}

// collect notes what the client has written. With no copies, nothing needs to be known.
func (m *Memory) collect() {
	if m.Written == nil || !m.alwaysCopy && len(m.visible) == 0 {
		return
	}
	written := m.Written.Collect()
	protected := slices.Clone(written)
	for mp, part := range m.parts(written...) {
		m.stale.Add(part)
		mp.file.untouched.Remove(mp.inFile(part))
		for _, r := range m.mayStayOpen(mp, part) {
			protected.Remove(r)
			m.open.Add(r)
		}
	}
	for _, r := range protected {
		m.open.Remove(r)
	}
	m.Written.Protect(protected)
	if len(m.open) > 0 {
		m.device.Invalidate(memory.Range{}) // What the last draw read of those no longer holds.
	}
}

// mayStayOpen leaves out holes, which the back end takes for zeros until it hears otherwise.
func (m *Memory) mayStayOpen(mp *mapping, r memory.Range) memory.Set {
	borrowed := mp.within(mp.copies.borrowed, r)
	if len(borrowed) == 0 {
		return nil
	}
	mp.findUsed(r)
	pages := mp.used.Within(borrowed...)
	for _, kept := range slices.Concat(m.followed.Overlapping(r), m.space.Aliases().Bytes.Overlapping(r)) {
		pages.Remove(kept)
	}
	return pages
}

// Keep has the client's next stores to r noticed.
func (m *Memory) Keep(r memory.Range) {
	if len(m.open) == 0 {
		return
	}
	for r := range m.space.Aliases().All(r.InSpace().Rounded(PageSize)) {
		if pages := m.open.Within(r); len(pages) > 0 {
			m.open.Remove(r)
			m.Written.Protect(pages)
		}
	}
}

// Follow has all its stores to r noticed.
func (m *Memory) Follow(r memory.Range) {
	if r.Size > 0 {
		m.followed.Add(r.InSpace().Rounded(PageSize))
		m.Keep(r)
	}
}
