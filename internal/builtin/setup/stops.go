//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// StopRecords are those of the two descriptor sets. The first word of the first is
// the predicate that skips the work behind a stop.
type StopRecords struct {
	First, Second [2]uint32
	// Unless Skip is 0, it gets the predicate for work that is under the guest's Condition too.
	Condition, Skip [2]uint32
}

// stopWords are a record's site, serial and value.
const stopWords = 4

// MergeStops copies the second record to the first, if that is empty.
//
//wavelift:builtin
func MergeStops(m builtin.Memory, r StopRecords, n uint32) {
	if n != 0 {
		return
	}
	first := Address(r.First)
	if m.Load32(first) == 0 {
		for i := uint32(0); i < stopWords; i++ {
			m.Store32(first+uint64(4*i), m.Load32(Address(r.Second)+uint64(4*i)))
		}
	}
	if Address(r.Skip) != 0 {
		m.Store32(Address(r.Skip), m.Load32(first)|(m.Load32(Address(r.Condition))^1))
	}
}
