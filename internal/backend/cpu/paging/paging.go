// Package paging is guest memory as the CPU back end reaches it. When a device
// has the newest bytes, they are fetched on first use, and stores are noted, so
// that work which moves to the CPU carries only what it touches.
package paging

import (
	"sync"
	"sync/atomic"

	"github.com/wavelift/wavelift/internal/memory"
)

const (
	pageBytes  = 4 << 10  // stores are noted by the page
	fetchBytes = 64 << 10 // a fetch is a round trip, so it takes the neighbours too
)

// Memory is an address space. Whoever uses a region's bytes in place calls Touch
// first. Any number of goroutines may access it between calls of Release.
type Memory struct {
	*memory.Space
	// Fetch makes the host's bytes of a range current. Calls do not overlap. If it
	// is nil the bytes always are current, and nothing is noted.
	Fetch func(memory.Range) error

	// tlb spares most accesses the lock. An entry is a page's address and its rights.
	tlb [4096]atomic.Uint64

	lock             sync.Mutex // guards the rest
	fetched, written memory.Set
	err              error
}

const readable, writable = 1, 2

// Touch comes before an access to r.
func (m *Memory) Touch(r memory.Range, writes bool) {
	if m.Fetch != nil {
		m.translate(r, writes)
	}
}

func (m *Memory) translate(r memory.Range, writes bool) {
	rights := uint64(readable)
	if writes {
		rights |= writable
	}
	for page := r.Start &^ (pageBytes - 1); page < min(r.End(), memory.Limit); page += pageBytes {
		slot, wanted := &m.tlb[page/pageBytes%memory.Address(len(m.tlb))], uint64(page)|rights
		if entry := slot.Load(); entry != wanted && entry != wanted|writable {
			m.pageIn(page, writes)
			slot.Store(wanted)
		}
	}
}

func (m *Memory) pageIn(page memory.Address, writes bool) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if around := (memory.Range{Start: page &^ (fetchBytes - 1), Size: fetchBytes}); m.err == nil && !m.fetched.Overlaps(around) {
		m.fetched.Add(around)
		m.err = m.Fetch(around)
	}
	if writes && m.err == nil {
		m.written.Add(memory.Range{Start: page, Size: pageBytes})
	}
}

// Read is that of the Space.
func (m *Memory) Read(at memory.Address, into []byte) error {
	m.Touch(memory.Range{Start: at, Size: uint64(len(into))}, false)
	return m.Space.Read(at, into)
}

// Write is that of the Space, but for read-only regions.
func (m *Memory) Write(at memory.Address, from []byte) error {
	r := memory.Range{Start: at, Size: uint64(len(from))}
	if err := m.CheckWritable(r); err != nil {
		return err
	}
	m.Touch(r, true)
	return m.Space.Write(at, from)
}

// Release forgets what has been fetched, since the device is about to go on. It
// returns the pages that were written, and the first error of a fetch.
func (m *Memory) Release() (written memory.Set, err error) {
	written, err = m.written, m.err
	m.fetched, m.written, m.err = m.fetched[:0], nil, nil
	clear(m.tlb[:])
	return written, err
}
