//go:build linux

package shared

import (
	"bytes"
	"iter"
	"runtime/debug"
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Announce notes that the client has written r.
func (m *Memory) Announce(r memory.Range) {
	for mp, part := range m.parts(r) {
		m.stale.Add(part)
		m.staleInAliases(mp, part)
	}
}

func (m *Memory) staleInAliases(mp *mapping, r memory.Range) {
	r = mp.inFile(r)
	for _, alias := range mp.aliases {
		if alias.inFile(alias.Range).Overlaps(r) {
			m.stale.Add(alias.inGuest(r))
		}
	}
}

// Refresh gives the GPU what the client has written. It follows a Publish.
func (m *Memory) Refresh() error {
	for _, mp := range m.mappings {
		if mp.private != nil && !mp.Announced && !mp.GPUOnly {
			m.stale.Add(mp.Range)
		}
	}
	if err := m.standInForSparse(); err != nil {
		return err
	}
	return m.refreshStale(nil)
}

// refreshLate is Refresh in the middle of a submission, for which nothing can
// have been announced.
func (m *Memory) refreshLate() error {
	m.mustRefresh = false
	m.fresh.Clear()
	if err := m.publish(memory.All); err != nil {
		return err
	}
	for mp := range m.parts(memory.All) {
		if !mp.GPUOnly {
			m.stale.Add(mp.Range)
		}
	}
	return m.refreshStale(m.OnLateChange)
}

func (m *Memory) refreshStale(observe Observer) (err error) {
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	defer m.stale.Clear()
	for mp, part := range m.parts(m.stale...) {
		part = memory.Between(part.Start&^(PageSize-1), (part.End()+PageSize-1)&^(PageSize-1))
		m.findUsed(mp, part)
		for _, used := range m.used.Overlapping(part) {
			for page := range differences(mp, mp.shared, used.Common(part)) {
				twin, private := mp.in(mp.twin, page), mp.in(mp.private, page)
				copy(twin, mp.in(mp.shared, page))
				if observe != nil {
					observe(page.Start, private, twin)
				}
				copy(private, twin)
				m.device.Invalidate(page)
				m.fresh.Add(page)
			}
		}
	}
	return nil
}

// findUsed adds the pages of r that have ceased to be holes.
func (m *Memory) findUsed(mp *mapping, r memory.Range) {
	for r.Size > 0 {
		if known := m.used.Overlapping(memory.Range{Start: r.Start, Size: 1}); len(known) > 0 {
			r = memory.Between(min(known[0].End(), r.End()), r.End())
			continue
		}
		start, end := mp.file.nextData(uint64(mp.inFile(r).Start))
		data := memory.Between(memory.Address(start), memory.Address(end))
		if !data.Overlaps(mp.inFile(r)) {
			return
		}
		data = mp.inGuest(data)
		m.used.Add(memory.Between(data.Start&^(PageSize-1), (data.End()+PageSize-1)&^(PageSize-1)))
		r = memory.Between(min(data.End(), r.End()), r.End())
	}
}

// differences yields each page's part of r in which one side is not the twin.
func differences(mp *mapping, side []byte, r memory.Range) iter.Seq[memory.Range] {
	return func(yield func(memory.Range) bool) {
		for at := r.Start; at < r.End(); {
			page := memory.Between(at, min(at|(PageSize-1)+1, r.End()))
			if !bytes.Equal(mp.in(side, page), mp.in(mp.twin, page)) && !yield(page) {
				return
			}
			at = page.End()
		}
	}
}

// poll refreshes the few bytes that a packet reads, which are pulled. If the
// client wrote them, they may say that other memory is ready too.
func (m *Memory) poll(r memory.Range) (err error) {
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	for mp, part := range m.parts(r) {
		if twin, private := mp.in(mp.twin, part), mp.in(mp.private, part); !mp.GPUOnly && !bytes.Equal(mp.in(mp.shared, part), twin) {
			old := slices.Clone(private)
			carry(private, mp.in(mp.shared, part), twin)
			if m.OnLateChange != nil {
				m.OnLateChange(part.Start, old, private)
			}
			m.device.Invalidate(part)
			m.fresh.Add(part)
		}
	}
	m.mustRefresh = m.fresh.Overlaps(r)
	return nil
}

// Publish gives the client what work has written.
func (m *Memory) Publish() error { return m.publish(memory.All) }

// Gather takes from the device what Publish will give. Ahead of a wait for the
// device, it spares a second one.
func (m *Memory) Gather() error { return m.gather(memory.All) }

func (m *Memory) gather(within ...memory.Range) error {
	for mp, part := range m.parts(within...) {
		if !mp.hidden() {
			if err := m.pull(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// hidden reports whether nothing but the GPU can see the mapping's bytes.
func (mp *mapping) hidden() bool { return mp.GPUOnly && len(mp.aliases) == 0 }

// reveal publishes a mapping that has been hidden.
func (m *Memory) reveal(mp *mapping) (err error) {
	if mp.private == nil || !mp.hidden() {
		return nil
	}
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	if err := m.pull(mp.Range); err != nil {
		return err
	}
	m.send(mp, mp.Range)
	return nil
}

func (m *Memory) publish(within ...memory.Range) (err error) {
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	if err := m.gather(within...); err != nil {
		return err
	}
	// A client that polls a label must find the work before it complete. With
	// the twin made equal, the labels stay behind until the rest has gone.
	for mp, label := range m.parts(m.signals...) {
		if memory.Set(within).Overlaps(label) && !mp.hidden() {
			copy(mp.in(mp.twin, label), mp.in(mp.private, label))
		}
	}
	for _, r := range within {
		for _, written := range m.written.Overlapping(r) {
			for mp, part := range m.parts(written.Common(r)) {
				if !mp.hidden() {
					m.send(mp, part)
				}
			}
		}
		m.written.Remove(r)
	}
	for mp, label := range m.parts(m.signals...) {
		if memory.Set(within).Overlaps(label) && !mp.hidden() {
			copy(mp.in(mp.shared, label), mp.in(mp.private, label))
			m.staleInAliases(mp, label)
		}
	}
	m.signals = slices.DeleteFunc(m.signals, memory.Set(within).Overlaps)
	return nil
}

func (m *Memory) send(mp *mapping, r memory.Range) {
	for page := range differences(mp, mp.private, r) {
		carry(mp.in(mp.shared, page), mp.in(mp.private, page), mp.in(mp.twin, page))
		m.staleInAliases(mp, page)
	}
}

// settle makes what work has written at one address show at its aliases.
func (m *Memory) settle() error {
	if !m.unsettled || len(m.aliased) == 0 {
		return nil
	}
	m.unsettled = false
	if err := m.publish(m.aliased...); err != nil {
		return err
	}
	return m.refreshStale(m.OnAlias)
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
