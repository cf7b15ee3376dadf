package check

import "github.com/wavelift/wavelift/internal/memory"

// A shadow has the latest accesses to each dword of guest memory. It keeps a
// bounded number of pages, and drops the oldest.
type shadow struct {
	pages  map[uint64]*shadowPage
	order  []*shadowPage // a ring, once it is full
	oldest int
	spare  []*shadowPage
	recent *shadowPage
}

const (
	shadowPageBytes = 1 << 10
	mostShadowPages = 1 << 14 // for 16 MiB, in 16 times that
)

type shadowPage struct {
	number uint64
	cells  [shadowPageBytes / 4]cell
}

type cell struct {
	write          access
	reads, atomics pair
	value          uint32 // after the latest access
}

// A pair is the latest access of some kinds, and the latest from another wave, or better from another group.
type pair [2]access

func (p *pair) add(now *access, groupStart uint32) {
	if latest, other := &p[0], &p[1]; latest.wave != now.wave && latest.time != 0 && (latest.wave < groupStart || other.time == 0 || other.wave >= groupStart) {
		*other = *latest
	}
	p[0].replace(now)
}

// access is none if its time is 0.
type access struct {
	time uint32 // counts instructions
	wave uint32 // among all the waves of the history
	in   uint16 // in the history's table
	lane uint8
	what uint8 // its kind, above a bit for each byte
}

func (a *access) kind() kind   { return kind(a.what >> 4) }
func (a *access) bytes() uint8 { return a.what & 15 }

func (s *shadow) reset() {
	s.spare, s.order, s.oldest, s.recent = append(s.spare, s.order...), s.order[:0], 0, nil
	s.pages = map[uint64]*shadowPage{}
}

func (s *shadow) forget(r memory.Range) {
	for at := uint64(r.Start) &^ 3; at < uint64(r.End()); at += 4 {
		if page := s.pages[at/shadowPageBytes]; page != nil {
			page.cells[at%shadowPageBytes/4] = cell{}
		}
	}
}

// cell also reports whether a page was dropped to make room.
func (s *shadow) cell(address uint64) (c *cell, dropped bool) {
	if number := address / shadowPageBytes; s.recent == nil || s.recent.number != number {
		s.recent = s.pages[number]
		if s.recent == nil {
			s.recent, dropped = s.take()
			s.recent.number, s.pages[number] = number, s.recent
		}
	}
	return &s.recent.cells[address%shadowPageBytes/4], dropped
}

func (s *shadow) take() (p *shadowPage, dropped bool) {
	switch last := len(s.spare) - 1; {
	case len(s.order) == mostShadowPages:
		p, s.oldest, dropped = s.order[s.oldest], (s.oldest+1)%mostShadowPages, true
		delete(s.pages, p.number)
	case last >= 0:
		p, s.spare = s.spare[last], s.spare[:last]
		s.order = append(s.order, p)
	default:
		p = new(shadowPage)
		s.order = append(s.order, p)
		return p, false
	}
	clear(p.cells[:])
	return p, dropped
}
