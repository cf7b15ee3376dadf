package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// decoded has no pointer, so that the later passes can use its storage.
type decoded struct {
	isa.Inst
	failed bool  // it is no instruction, and listing.errors says why
	leader bool  // something branches here
	starts int32 // the number of its basic block, from 1, once the pre-pass has come here
}

// pageDwords is how much code a page of a listing covers.
const pageDwords = 1024

// listing has the instructions that have been decoded, by offset.
type listing struct {
	arena  *arena.Arena
	pages  map[ir.Offset][]*decoded
	errors map[ir.Offset]error
	count  int

	page  []*decoded // the one used last
	start ir.Offset
	spare []decoded
}

func newListing() listing {
	return listing{arena: arena.New(), pages: map[ir.Offset][]*decoded{}, errors: map[ir.Offset]error{}}
}

func (l *listing) slot(at ir.Offset) **decoded {
	if start := at &^ (4*pageDwords - 1); start != l.start || l.page == nil {
		l.turnTo(start)
	}
	return &l.page[uint32(at)/4%pageDwords]
}

func (l *listing) turnTo(start ir.Offset) {
	l.start, l.page = start, l.pages[start]
	if l.page == nil {
		l.page = arena.Make[*decoded](l.arena, pageDwords)
		l.pages[start] = l.page
	}
}

// decodedAt returns nil where nothing has been.
func (l *listing) decodedAt(at ir.Offset) *decoded { return *l.slot(at) }

// each yields the instructions in any order.
func (l *listing) each(yield func(*decoded) bool) {
	for _, page := range l.pages {
		for _, d := range page {
			if d != nil && !yield(d) {
				return
			}
		}
	}
}

// add returns the place of an instruction, for the caller to decode it into.
func (l *listing) add(at ir.Offset) *decoded {
	if len(l.spare) == 0 {
		l.spare = arena.Room[decoded](l.arena, 64)[:64]
	}
	d := &l.spare[0]
	d.failed, d.leader, d.starts = false, false, 0
	*l.slot(at), l.spare = d, l.spare[1:]
	l.count++
	return d
}
