package job

import (
	"cmp"
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// The loader follows which regions are mapped, step by step, so that an overlap is bad input.

// readAlias leaves r with the region that it names for an owner. That may be an alias too.
func (l *loader) readAlias(r *region) {
	t := r.table
	name := t.string("alias")
	switch other := l.named[name]; {
	case other == nil:
		t.fail("alias", "no region before this one is named %q", name)
	case other.sparse:
		t.fail("alias", "region %q is sparse, so it has no bytes", name)
	default:
		r.owner, r.offset = other, t.unsigned("offset", maxRegionBytes)
		r.aliased, other.aliased = true, true
	}
}

// measureAlias follows that of the region which r names, and finds the true owner.
func (r *region) measureAlias() {
	other := r.owner
	switch {
	case r.offset >= other.Size:
		r.table.fail("offset", "%d is past the last byte of region %q, which has %d", r.offset, other.name, other.Size)
	case r.offset+r.Size > other.Size:
		r.table.fail("size", "%d bytes at offset %d pass the end of region %q, which has %d", r.Size, r.offset, other.name, other.Size)
	}
	r.Size = cmp.Or(r.Size, other.Size-r.offset)
	r.owner, r.offset = other.owner, other.offset+r.offset
}

// layout is regions that have an address and do not overlap, by address.
type layout []*region

func (l layout) from(at memory.Address) int {
	return sort.Search(len(l), func(i int) bool { return l[i].End() > at })
}

// layoutFor returns the mapped regions that r must not overlap. Any other may lie over a sparse one.
func (l *loader) layoutFor(r *region) *layout {
	if r.sparse {
		return &l.sparse
	}
	return &l.backed
}

// fixedRegions returns the regions that have an address and a known size, by address.
func (j *Job) fixedRegions() []*region {
	fixed := slices.DeleteFunc(slices.Clone(j.regions), func(r *region) bool { return !r.fixed || r.Size == 0 })
	slices.SortStableFunc(fixed, func(a, b *region) int { return cmp.Compare(a.Start, b.Start) })
	return fixed
}

// checkOverlaps lays out the regions that are mapped from the start.
func (l *loader) checkOverlaps() {
	l.fixed, l.backed, l.sparse = l.fixedRegions(), nil, nil
	for _, r := range l.fixed {
		if !memory.All.Holds(r.Range) {
			r.table.fail("address", "region %v passes the end of the 48-bit address space", r)
		} else if !r.sparse && r.Overlaps(work.Reserved) {
			r.table.fail("address", "region %v overlaps the addresses that are reserved for the GDS (%v..%v)", r, work.Reserved.Start, work.Reserved.End())
		} else if r.endsMapped() {
			l.lay(r, r.table, "address")
		}
	}
}

// endsMapped reports whether r is mapped after the steps that have been read.
func (r *region) endsMapped() bool { return len(r.remaps)%2 == 1 }

// lay blames a key for an overlap.
func (l *loader) lay(r *region, t table, key string) {
	mapped := l.layoutFor(r)
	if i := mapped.from(r.Start); i < len(*mapped) && (*mapped)[i].Overlaps(r.Range) {
		t.fail(key, "region %v overlaps region %v", r, (*mapped)[i])
	} else {
		*mapped = slices.Insert(*mapped, i, r)
	}
}

func (l *loader) readMap(t table) action {
	r := l.region(t, "map")
	if r.endsMapped() {
		t.fail("map", "region %q is mapped already: unmap it first, or give it mapped = false", r.name)
	} else if r.fixed {
		l.lay(r, t, "map")
	}
	r.remaps = append(r.remaps, len(l.steps)+1)
	return &remap{r, true}
}

func (l *loader) readUnmap(t table) action {
	r := l.region(t, "unmap")
	if !r.endsMapped() {
		t.fail("unmap", "region %q is not mapped", r.name)
	} else if mapped := l.layoutFor(r); r.fixed {
		i := mapped.from(r.Start)
		*mapped = slices.Delete(*mapped, i, i+1)
	}
	r.remaps = append(r.remaps, len(l.steps)+1)
	return &remap{r, false}
}

// firstUnmapped returns the first address of r for which no fixed region has a byte at this step.
func (l *loader) firstUnmapped(r memory.Range) (at memory.Address, found bool) {
	at = r.Start
	for i := l.backed.from(at); i < len(l.backed) && l.backed[i].Start <= at && at < r.End(); i++ {
		at = l.backed[i].End()
	}
	return at, at < r.End()
}
