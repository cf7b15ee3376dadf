package check

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
)

// The host's stores to a running program's memory go unseen, and so do those of work
// that is not checked. So an allocation starts with a rare fill, and a dword is
// unwritten if it still has that, and no store to it was seen.

// storedDwords has a bit for each dword of some allocations.
type storedDwords struct {
	of     map[*allocation.Allocation][]uint64
	recent *allocation.Allocation
	bits   []uint64 // of that one
}

func (s *storedDwords) locate(a *allocation.Allocation, at memory.Address) (word *uint64, bit uint64) {
	if s.recent != a {
		s.recent, s.bits = a, s.of[a]
		if s.bits == nil {
			s.bits = make([]uint64, (a.Blank.End()-a.Start)/4/64+1)
			s.of[a] = s.bits
		}
	}
	dword := uint64(at-a.Start) / 4
	return &s.bits[dword/64], 1 << (dword % 64)
}

func isBlank(a *allocation.Allocation, at memory.Address) bool {
	return a != nil && uint64(at-a.Blank.Start) < a.Blank.Size
}

func (s *storedDwords) add(a *allocation.Allocation, at memory.Address) {
	if isBlank(a, at) {
		word, bit := s.locate(a, at)
		*word |= bit
	}
}

func (s *storedDwords) has(a *allocation.Allocation, at memory.Address) bool {
	if !isBlank(a, at) {
		return false
	}
	word, bit := s.locate(a, at)
	return *word&bit != 0
}

// noteStored takes a store of a packet, a step or the rasteriser.
func (c *checker) noteStored(r memory.Range) {
	for _, a := range c.Allocations.Overlapping(r) {
		if part := a.Blank.Common(r); a.Blank.Overlaps(r) {
			for at := part.Start &^ 3; at < part.End(); at += 4 {
				c.stored.add(a, at)
			}
		}
	}
}

// isUnwritten reports whether nobody gave a value to a dword, which held a word when it was read.
func (c *checker) isUnwritten(a *allocation.Allocation, at memory.Address, held uint32) bool {
	return isBlank(a, at) && held == a.Fill && !c.stored.has(a, at)
}

// isChance reports whether the fill at a dword may well be random data from the host: that would be all around it too.
// At either end of an allocation it is far likelier that a copy fell short.
func (c *checker) isChance(a *allocation.Allocation, at memory.Address) bool {
	for _, next := range [...]memory.Address{at - 4, at + 4} {
		if a.Fill == 0 || a.Distance(next) > 0 || c.dword(next) == a.Fill || c.stored.has(a, next) {
			return false
		}
	}
	return true
}

func (c *checker) isUnwrittenNow(a *allocation.Allocation, at memory.Address) bool {
	return isBlank(a, at) && c.isUnwritten(a, at, c.dword(at))
}

// mayBePadding reports whether an unwritten dword may be a gap in a structure. Only a member
// of 8 bytes or more makes a gap of a whole dword, so one of those is written nearby.
func (c *checker) mayBePadding(a *allocation.Allocation, at memory.Address) bool {
	const reach = 64
	for member := max(at&^7, a.Start+reach) - reach; member < min(at+reach, a.End()-4); member += 8 {
		if !c.isUnwrittenNow(a, member) && !c.isUnwrittenNow(a, member+4) {
			return true
		}
	}
	return false
}

func (c *checker) firstUnwritten(a *allocation.Allocation, r memory.Range) memory.Range {
	const mostPadding, oneStructure = 12, 64
	if !a.Blank.Overlaps(r) {
		return memory.Range{}
	}
	r = a.Blank.Common(r)
	padded := r.Size <= oneStructure
	for at := (r.Start + 3) &^ 3; at < r.End(); at += 4 {
		gap := memory.Range{Start: at}
		for ; at < r.End() && c.isUnwrittenNow(a, at); at += 4 {
			gap.Size += 4
		}
		switch {
		case gap.Size == 0:
		case c.isChance(a, gap.Start): // or padding between stores that went unseen
			padded = true
		// A gap at the end of an array, with none before it, is its last element.
		case gap.Size > mostPadding || gap.Start == a.Start || at%8 != 0 || at >= r.End() && !padded || !c.mayBePadding(a, gap.Start):
			return gap.Common(r)
		default:
			padded = true
		}
	}
	return memory.Range{}
}

// dword returns what is at a multiple of 4 now, with zeros for bytes that are not mapped.
func (c *checker) dword(at memory.Address) uint32 {
	if c.region == nil || !c.region.Holds(memory.Range{Start: at, Size: 4}) {
		c.region = c.Memory.Find(at)
		if c.region == nil || !c.region.Holds(memory.Range{Start: at, Size: 4}) {
			var word [4]byte
			_ = c.Memory.Read(at, word[:])
			return binary.LittleEndian.Uint32(word[:])
		}
	}
	return binary.LittleEndian.Uint32(c.region.Bytes[at-c.region.Start:])
}

// noteStores also finds an atomic that builds on an unwritten dword.
func (c *checker) noteStores(e *explain.Event) {
	for _, t := range c.inBounds {
		at := memory.Address(t.Address)
		if t.Op == ir.Load || !t.InMemory() {
			continue
		}
		if t.Op == ir.Atomic && t.Update != atomic.Swap && c.seeksBlanks(e) && c.isUnwritten(t.allocation, at, t.Found) && c.once(UnwrittenMemory, e.Group, e.Instruction) {
			c.report(UnwrittenMemory, e.Where(int(t.Lane)), c.blankAdvice(e.Group), "an atomic updates the word %s, which was never written; on hardware it starts from what earlier work left", c.Describe(at))
		}
		c.stored.add(t.allocation, at)
		c.stored.add(t.allocation, at+memory.Address(t.Bytes)-1)
	}
}

// seeksBlanks is false for a job's command buffers: a recording leaves out the zeros that its program wrote.
// Nor may a driver's copy be blamed for what it is given.
func (c *checker) seeksBlanks(e *explain.Event) bool {
	return (c.Regions == nil || e.Group.Program.Source != nil) && !e.Group.Place.Driver
}

func (c *checker) blankAdvice(g *explain.Group) string {
	if c.Regions != nil {
		return "write it first, or give the region a file or a fill"
	}
	return "copy data to all of it first, or clear it with " + c.terms(g).clear
}
