package memory

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"unsafe"
)

// Aliases are the addresses of bytes that several regions share. One address of each
// byte is its home. The zero value has none.
type Aliases struct {
	Bytes Set // every address of those bytes
	runs  []aliasRun
}

// aliasRun is some addresses, and all the starts of their bytes, the home first.
type aliasRun struct {
	Range
	starts []Address
}

// inHost returns the host's own addresses of some bytes.
func inHost(bytes []byte) Range {
	return Range{Address(uintptr(unsafe.Pointer(unsafe.SliceData(bytes)))), uint64(len(bytes))}
}

// InHost returns the host's own addresses of a region's bytes, which its aliases have too.
func (r *Region) InHost() Range { return inHost(r.Bytes) }

// backing follows which of the host's bytes a Space has mapped.
type backing struct {
	mapped  Set
	aliases Aliases
	stale   bool // both are to be found again
}

func (b *backing) add(bytes []byte) {
	b.stale = b.stale || b.mapped.Overlaps(inHost(bytes))
	b.mapped.Add(inHost(bytes))
}

func (b *backing) remove(r *Region) {
	b.stale = b.stale || b.aliases.Bytes.Overlaps(r.Range)
	if !b.stale {
		b.mapped.Remove(inHost(r.Bytes))
	}
}

// Aliases returns those of the regions as they are. It is for the goroutine that maps.
func (s *Space) Aliases() Aliases {
	if s.backing.stale {
		s.backing = backing{aliases: findAliases(s.regions)}
		for _, region := range s.regions {
			s.backing.mapped.Add(inHost(region.Bytes))
		}
	}
	return s.backing.aliases
}

// Holding returns the addresses at which any of some bytes are mapped.
func (s *Space) Holding(bytes []byte) (addresses Set) {
	wanted := inHost(bytes)
	if !s.backing.mapped.Overlaps(wanted) {
		return nil
	}
	for _, region := range s.regions {
		if own := inHost(region.Bytes); own.Overlaps(wanted) {
			part := own.Common(wanted)
			addresses.Add(Range{region.Start + part.Start - own.Start, part.Size})
		}
	}
	return addresses
}

// findAliases sweeps over the host's addresses. A region is the home of those within it.
func findAliases(regions []*Region) (a Aliases) {
	waiting := slices.SortedStableFunc(slices.Values(regions), func(x, y *Region) int {
		return cmp.Or(cmp.Compare(inHost(x.Bytes).Start, inHost(y.Bytes).Start), cmp.Compare(y.Size, x.Size))
	})
	var edges []Address
	for _, region := range waiting {
		edges = append(edges, inHost(region.Bytes).Start, inHost(region.Bytes).End())
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var open []*Region
	for i, edge := range edges {
		open = slices.DeleteFunc(open, func(r *Region) bool { return inHost(r.Bytes).End() == edge })
		for ; len(waiting) > 0 && inHost(waiting[0].Bytes).Start == edge; waiting = waiting[1:] {
			open = append(open, waiting[0])
		}
		if len(open) < 2 {
			continue
		}
		starts := make([]Address, len(open))
		for n, region := range open {
			starts[n] = region.Start + edge - inHost(region.Bytes).Start
			a.runs = append(a.runs, aliasRun{Range{starts[n], uint64(edges[i+1] - edge)}, starts})
		}
	}
	slices.SortFunc(a.runs, func(x, y aliasRun) int { return cmp.Compare(x.Start, y.Start) })
	for _, run := range a.runs {
		a.Bytes.Add(run.Range)
	}
	return a
}

func (a Aliases) overlapping(r Range) []aliasRun {
	runs := a.runs[sort.Search(len(a.runs), func(i int) bool { return a.runs[i].End() > r.Start }):]
	return runs[:sort.Search(len(runs), func(i int) bool { return !runs[i].Overlaps(r) })]
}

// Others yields each aliased part of r with each other range that has its bytes.
func (a Aliases) Others(r Range) iter.Seq2[Range, Range] {
	return func(yield func(part, other Range) bool) {
		for _, run := range a.overlapping(r) {
			part := run.Common(r)
			for _, start := range run.starts {
				if start != run.Start && !yield(part, Range{start + part.Start - run.Start, part.Size}) {
					return
				}
			}
		}
	}
}

// All yields r, and then its Others.
func (a Aliases) All(r Range) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		if !yield(r) || len(a.runs) == 0 {
			return
		}
		for _, other := range a.Others(r) {
			if !yield(other) {
				return
			}
		}
	}
}

// Meet reports whether a byte of r has another address in a set.
func (a Aliases) Meet(r Range, s Set) bool {
	for _, other := range a.Others(r) {
		if s.Overlaps(other) {
			return true
		}
	}
	return false
}

// Homes yields all of r in order, piece by piece, each with its home. A byte that has
// no alias is at home.
func (a Aliases) Homes(r Range) iter.Seq2[Range, Range] {
	return func(yield func(part, home Range) bool) {
		for _, run := range a.overlapping(r) {
			if run.starts[0] == run.Start {
				continue
			}
			part := run.Common(r)
			if before := Between(r.Start, part.Start); before.Size > 0 && !yield(before, before) {
				return
			}
			if !yield(part, Range{run.starts[0] + part.Start - run.Start, part.Size}) {
				return
			}
			r = Between(part.End(), r.End())
		}
		if r.Size > 0 {
			yield(r, r)
		}
	}
}

// AtHome returns the homes of some ranges.
func (a Aliases) AtHome(ranges ...Range) (homes Set) {
	for _, r := range ranges {
		for _, home := range a.Homes(r) {
			homes.Add(home)
		}
	}
	return homes
}
