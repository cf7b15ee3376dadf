package gpu

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/memory"
)

// placer finds free addresses.
type placer struct {
	wide, narrow memory.Address // where the last search with each gap ended
	taken        memory.Set     // besides the regions
}

const (
	// Placed regions stay clear of the round numbers that programs use for
	// "nowhere", and of bit 47, which drivers sign-extend.
	placesStart memory.Address = 0x1234_0000_0000
	placesEnd   memory.Address = 0x7f00_0000_0000

	// Regions lie so far apart that no 32-bit index into one reaches another:
	// a stray access is a fault, not a wrong value. They move closer only when
	// there are thousands.
	wideGap   memory.Address = 16 << 30
	narrowGap memory.Address = 64 << 10
)

// place goes on from its last search, so that placing many regions takes linear time.
func (p *placer) place(space *memory.Space, size uint64) (memory.Address, error) {
	at, ok := p.firstFit(space, max(p.wide, placesStart), size, wideGap)
	p.wide = min(at+memory.Address(size), placesEnd)
	if ok {
		return at, nil
	}
	for _, from := range []memory.Address{max(p.narrow, placesStart), placesStart} {
		if at, ok := p.firstFit(space, from, size, narrowGap); ok {
			p.narrow = at + memory.Address(size)
			return at, nil
		}
	}
	return 0, fmt.Errorf("the address space has no room for %d bytes", size)
}

// firstFit returns the first multiple of gap, from an address on, that leaves
// gap unmapped bytes on both sides of size bytes.
func (p *placer) firstFit(space *memory.Space, from memory.Address, size uint64, gap memory.Address) (at memory.Address, ok bool) {
	align := func(a memory.Address) memory.Address { return (a + gap - 1) / gap * gap }
	for at = align(from); at+memory.Address(size) <= placesEnd; {
		around := memory.Between(at-gap, at+memory.Address(size)+gap)
		if next := space.From(around.Start); len(next) > 0 && next[0].Overlaps(around) {
			at = align(next[0].End() + gap)
		} else if taken := p.taken.Overlapping(around); len(taken) > 0 {
			at = align(taken[len(taken)-1].End() + gap)
		} else {
			return at, true
		}
	}
	return at, false
}
