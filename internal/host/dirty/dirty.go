// Package dirty knows which guest pages a client has written: those that it announces,
// and those that the system catches it writing.
//
// A tracked view is write-protected. The first store to a page lifts that and is noted,
// and whoever collects the page protects it again before keeping its bytes. So no store
// that matters is missed, and the cost follows what changes.
package dirty

import (
	"errors"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/memory"
)

const pageBytes = 4096

// Pages is safe for concurrent use. The zero value has only announcements.
type Pages struct {
	lock    sync.Mutex
	written memory.Set
	system  system
	views   []view
	zeros   []*memory.Set // of the calls of Zeros that have not been answered
}

// view is where the client has some guest memory in its own address space.
type view struct {
	guest, host memory.Range
	lost        bool // its protection is gone, so any page may have changed at any time
}

func (v *view) inGuest(host memory.Range) memory.Range {
	host = host.Common(v.host)
	return memory.Range{Start: host.Start - v.host.Start + v.guest.Start, Size: host.Size}
}

// system write-protects the client's addresses. Its methods are called under the lock.
type system interface {
	protect(host memory.Range) error
	// release lets the client write freely. The range may be gone.
	release(host memory.Range)
	// collect returns the pages that may have been written, and the ranges that it can no longer answer for.
	collect(views []view) (written, lost memory.Set)
	// reprotect is for some of those pages.
	reprotect(host memory.Range) error
	close()
}

var errNotStarted = errors.New("the system does not let the client's stores be caught")

func (p *Pages) start(open func() (system, error)) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.system != nil {
		return errors.New("tracking has been started already")
	}
	s, err := open()
	if err == nil {
		p.system = s
	}
	return err
}

// errNotTaken leaves nothing to release. The view may be another connection's, whose protection a release would lift.
var errNotTaken = errors.New("the system does not take the view")

// Announce notes that the client has written some ranges.
func (p *Pages) Announce(ranges []memory.Range) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, r := range ranges {
		if r.Size > 0 {
			p.written.Add(r.Rounded(pageBytes))
		}
	}
}

// Track starts to catch the client's stores to some guest memory, which it has at host.
func (p *Pages) Track(guest memory.Range, host memory.Address) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.system == nil {
		return errNotStarted
	}
	v := view{guest: guest, host: memory.Range{Start: host, Size: guest.Size}}
	if slices.ContainsFunc(p.views, func(other view) bool { return other.host.Overlaps(v.host) }) {
		p.gather() // That view may have been unmapped.
	}
	if err := p.system.protect(v.host); err != nil {
		if !errors.Is(err, errNotTaken) {
			p.release(v.host)
		}
		return err
	}
	for i := range p.views {
		if other := &p.views[i]; other.host.Overlaps(v.host) { // Its stores may have been forgotten just now.
			p.written.Add(other.inGuest(v.host))
		}
	}
	p.views = append(p.views, v)
	return nil
}

// Untrack ends that for a range. Its stores so far are still collected.
func (p *Pages) Untrack(guest memory.Range) {
	p.lock.Lock()
	defer p.lock.Unlock()
	overlaps := func(v view) bool { return v.guest.Overlaps(guest) }
	if !slices.ContainsFunc(p.views, overlaps) {
		return
	}
	p.gather()
	var kept []view
	var freed memory.Set
	for _, v := range p.views {
		rest, shift := memory.Set{v.guest}, v.host.Start-v.guest.Start
		if overlaps(v) {
			rest.Remove(guest)
			cut := v.guest.Common(guest)
			if !v.lost { // or else what is there now may be another connection's
				freed.Add(memory.Range{Start: cut.Start + shift, Size: cut.Size})
			}
		}
		for _, r := range rest {
			kept = append(kept, view{r, memory.Range{Start: r.Start + shift, Size: r.Size}, v.lost})
		}
	}
	p.views = kept
	for _, host := range freed {
		p.release(host)
	}
}

// release gives up the part of a range that no view has.
func (p *Pages) release(host memory.Range) {
	unused := memory.Set{host}
	for _, v := range p.views {
		unused.Remove(v.host)
	}
	for _, r := range unused {
		p.system.release(r)
	}
}

// Collect returns the pages that have been written since the last call, and perhaps others.
// Further stores to them may go unnoticed until they are given to Protect.
func (p *Pages) Collect() (written memory.Set) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.gather()
	written, p.written = p.written, nil
	for _, zeros := range p.zeros {
		for _, r := range written {
			zeros.Remove(r)
		}
	}
	return written
}

// Zeros is told that r has only zeros now. It returns a function to call once, for the
// part of r that no Collect has returned by then.
func (p *Pages) Zeros(r memory.Range) func() memory.Set {
	p.lock.Lock()
	defer p.lock.Unlock()
	zeros := &memory.Set{r}
	p.zeros = append(p.zeros, zeros)
	return func() memory.Set {
		p.lock.Lock()
		defer p.lock.Unlock()
		p.zeros = slices.DeleteFunc(p.zeros, func(other *memory.Set) bool { return other == zeros })
		return *zeros
	}
}

// Protect has the stores to some collected pages noticed again.
func (p *Pages) Protect(guest memory.Set) {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, v := range p.views {
		for _, r := range guest.Overlapping(v.guest) {
			r = r.Common(v.guest)
			if !v.lost && p.system.reprotect(memory.Range{Start: r.Start - v.guest.Start + v.host.Start, Size: r.Size}) != nil {
				p.written.Add(r) // as when the client is changing its mappings
			}
		}
	}
}

func (p *Pages) gather() {
	if p.system == nil {
		return
	}
	written, lost := p.system.collect(p.views)
	for i := range p.views {
		v := &p.views[i]
		v.lost = v.lost || lost.Overlaps(v.host)
		if v.lost {
			p.written.Add(v.guest)
		}
		for _, r := range written.Overlapping(v.host) {
			p.written.Add(v.inGuest(r))
		}
	}
}

// Close lets the client write freely.
func (p *Pages) Close() {
	p.lock.Lock()
	s, views := p.system, p.views
	p.system, p.views = nil, nil
	for _, v := range views {
		s.release(v.host)
	}
	p.lock.Unlock()
	if s != nil {
		s.close()
	}
}
