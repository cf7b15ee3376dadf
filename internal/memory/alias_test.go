package memory

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Each byte of the host's holds its own number, so two addresses are aliases if they read the same.
func TestAliases(t *testing.T) {
	const size, slot = 24, 32
	rapid.Check(t, func(t *rapid.T) {
		var s Space
		host := make([]byte, size)
		for i := range host {
			host[i] = byte(i + 1)
		}
		byteAt := func(at Address) byte {
			var b [1]byte
			_ = s.Read(at, b[:]) // what is not mapped stays 0
			return b[0]
		}
		for range 8 {
			at, first := Address(slot*rapid.IntRange(0, 3).Draw(t, "slot")), rapid.IntRange(0, size-1).Draw(t, "first")
			bytes := host[first:rapid.IntRange(first+1, size).Draw(t, "end")]
			for a := range Address(4 * slot) {
				if held := s.Holding(bytes).Overlaps(Range{a, 1}); held != slices.Contains(bytes, byteAt(a)) {
					t.Fatalf("Holding says %v of %v", held, a)
				}
			}
			if s.Unmap(at) != nil {
				_, _ = s.Map(at, bytes)
			}
			if rapid.Bool().Draw(t, "unasked") {
				continue
			}
			aliases, homes := s.Aliases(), map[byte]Address{}
			for part, home := range aliases.Homes(Range{0, 4 * slot}) {
				for i := range Address(part.Size) {
					a, value := part.Start+i, byteAt(part.Start+i)
					if known, seen := homes[value]; value != 0 && seen && known != home.Start+i || byteAt(home.Start+i) != value {
						t.Fatalf("the home of %v is %v", a, home.Start+i)
					}
					homes[value] = home.Start + i
					var got, want Set
					for r := range aliases.All(Range{a, 1}) {
						got.Add(r)
					}
					for other := range Address(4 * slot) {
						if other == a || value != 0 && byteAt(other) == value {
							want.Add(Range{other, 1})
						}
					}
					if !slices.Equal(got, want) || aliases.Bytes.Overlaps(Range{a, 1}) != (want.Size() > 1) {
						t.Fatalf("%v is at %v, want %v; aliased: %v", a, got, want, aliases.Bytes)
					}
				}
			}
		}
	})
}
