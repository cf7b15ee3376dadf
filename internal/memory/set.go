package memory

import (
	"iter"
	"slices"
	"sort"
)

// Set is a set of bytes, as sorted ranges that do not touch.
type Set []Range

func (s Set) bounds(r Range) (first, end int) {
	first = sort.Search(len(s), func(i int) bool { return s[i].End() > r.Start })
	for end = first; end < len(s) && s[end].Overlaps(r); {
		end++
	}
	return first, end
}

// Overlapping returns the members that share a byte with r, until s changes.
func (s Set) Overlapping(r Range) Set {
	first, end := s.bounds(r)
	return s[first:end]
}

// Overlaps reports whether a byte of r is in s.
func (s Set) Overlaps(r Range) bool { return len(s.Overlapping(r)) > 0 }

// Around returns the member that holds an address, or else the gap between members that does.
func (s Set) Around(at Address) (r Range, member bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].End() > at })
	if i < len(s) && s[i].Start <= at {
		return s[i], true
	}
	start, end := Address(0), Limit
	if i > 0 {
		start = s[i-1].End()
	}
	if i < len(s) {
		end = s[i].Start
	}
	return Between(start, end), false
}

// Split yields all of r, which is in the address space, piece by piece, and whether s has each.
func (s Set) Split(r Range) iter.Seq2[Range, bool] {
	return func(yield func(Range, bool) bool) {
		for at := r.Start; at < r.End(); {
			part, member := s.Around(at)
			if !yield(part.Common(Between(at, r.End())), member) {
				return
			}
			at = part.End()
		}
	}
}

// Add puts r in s.
func (s *Set) Add(r Range) {
	if r.Size == 0 {
		return
	}
	first, end := s.bounds(Between(max(r.Start, 1)-1, r.End()+1))
	if first < end {
		r = Between(min(r.Start, (*s)[first].Start), max(r.End(), (*s)[end-1].End()))
	}
	*s = slices.Replace(*s, first, end, r)
}

// Remove takes r out of s.
func (s *Set) Remove(r Range) {
	first, end := s.bounds(r)
	if first == end {
		return
	}
	rest := make([]Range, 0, 2)
	if start := (*s)[first].Start; start < r.Start {
		rest = append(rest, Between(start, r.Start))
	}
	if last := (*s)[end-1]; last.End() > r.End() {
		rest = append(rest, Between(r.End(), last.End()))
	}
	*s = slices.Replace(*s, first, end, rest...)
}

// Clear empties s, and keeps its room.
func (s *Set) Clear() { *s = (*s)[:0] }

// Within returns a new set of the bytes of s that are in any of the ranges.
func (s Set) Within(ranges ...Range) (part Set) {
	for _, r := range ranges {
		for _, member := range s.Overlapping(r) {
			part.Add(member.Common(r))
		}
	}
	return part
}

// Size is how many bytes it has.
func (s Set) Size() (size uint64) {
	for _, r := range s {
		size += r.Size
	}
	return size
}
