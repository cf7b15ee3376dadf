package record

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/memory"
)

// An address may have other bytes later, and bytes several addresses. So the recorder
// knows bytes by their place in the store, where the regions that own some lie end to end.

// shape is all that tells a job's regions apart.
type shape struct {
	memory.Range
	store            memory.Address // of its first byte
	readOnly, sparse bool
}

func (s shape) inStore() memory.Range { return memory.Range{Start: s.store, Size: s.Size} }

// region is one of the job's.
type region struct {
	shape
	name  string
	owner *region // itself, unless it is an alias
	late  bool    // a step maps it
}

// view is a region that is mapped, and the live one that it is all or part of.
type view struct {
	*region
	live *memory.Region
}

func (v view) bytes() []byte { return v.live.Bytes[v.Start-v.live.Start:][:v.Size] }

func (v view) inHost() memory.Range {
	return memory.Range{Start: v.live.InHost().Start + v.Start - v.live.Start, Size: v.Size}
}

func (v view) isIn(space *memory.Space) bool { return space.Find(v.Start) == v.live }

// layout is the job's regions.
type layout struct {
	regions []*region
	byShape map[shape]*region
	names   map[memory.Address]int // how many regions start there
	stored  memory.Address         // the end of the store

	generation uint64 // of the space, or 0 before the first look
	views      []view // by address
	holes      []*region
}

func newLayout() layout {
	return layout{byShape: map[shape]*region{}, names: map[memory.Address]int{}}
}

func (l *layout) viewAt(at memory.Address) (v view, found bool) {
	if i := sort.Search(len(l.views), func(i int) bool { return l.views[i].End() > at }); i < len(l.views) && l.views[i].Start <= at {
		return l.views[i], true
	}
	return v, false
}

// follow catches up with the space, and returns the steps that make a replay do so.
func (l *layout) follow(space *memory.Space) (steps []step) {
	if l.generation == space.Generation() {
		return nil
	}
	before := l.mapped()
	l.followRegions(space)
	l.holes = l.holes[:0]
	for _, hole := range space.Sparse {
		l.holes = append(l.holes, l.regionFor(shape{Range: hole, sparse: true}, nil))
	}
	if after := l.mapped(); l.generation != 0 {
		for _, r := range without(before, after) {
			steps = append(steps, step{Unmap: r.name})
		}
		for _, r := range without(after, before) {
			steps = append(steps, step{Map: r.name})
		}
	}
	l.generation = space.Generation()
	return steps
}

func (l *layout) mapped() []*region {
	regions := slices.Clone(l.holes)
	for _, v := range l.views {
		regions = append(regions, v.region)
	}
	return regions
}

func without(regions, others []*region) []*region {
	dropped := make(map[*region]bool, len(others))
	for _, r := range others {
		dropped[r] = true
	}
	return slices.DeleteFunc(slices.Clone(regions), func(r *region) bool { return dropped[r] })
}

func (l *layout) followRegions(space *memory.Space) {
	// A replay has a GDS and a coverage target of its own.
	added := slices.DeleteFunc(slices.Clone(space.Regions()), func(r *memory.Region) bool {
		v, found := l.viewAt(r.Start)
		return found && v.live == r || r.Reserved
	})
	l.views = slices.DeleteFunc(l.views, func(v view) bool { return !v.isIn(space) })
	// The largest come first, so that the others can each be one alias of them.
	slices.SortStableFunc(added, func(a, b *memory.Region) int { return cmp.Compare(b.Size, a.Size) })
	earlier := l.regions
	for _, live := range added {
		own := memory.Set{live.Range}
		if space.Aliases().Bytes.Overlaps(live.Range) {
			own = l.addAliases(live)
		}
		for _, part := range own {
			l.addBytes(live, part, earlier)
		}
	}
	slices.SortFunc(l.views, func(a, b view) int { return cmp.Compare(a.Start, b.Start) })
}

// addAliases adds the parts of a live region whose bytes a view has, and returns the rest.
func (l *layout) addAliases(live *memory.Region) memory.Set {
	rest, host := memory.Set{live.Range}, live.InHost()
	for _, v := range l.views {
		if !v.inHost().Overlaps(host) {
			continue
		}
		there := memory.Range{Start: live.Start + v.inHost().Start - host.Start, Size: v.Size} // where live would have all of v
		common := v.inHost().Common(host)
		for _, part := range rest.Within(memory.Range{Start: live.Start + common.Start - host.Start, Size: common.Size}) {
			rest.Remove(part)
			l.addView(live, part, v.store+part.Start-there.Start, v.owner)
		}
	}
	return rest
}

// addBytes adds a part of a live region whose bytes no view has. It takes over those that an
// earlier region had at these addresses, if they are free, so that a job does not grow
// with each buffer that its program makes anew.
func (l *layout) addBytes(live *memory.Region, part memory.Range, earlier []*region) {
	for _, r := range slices.Backward(earlier) {
		wanted := memory.Range{Start: r.store + part.Start - r.Start, Size: part.Size}
		if r.owner == r && !r.sparse && r.Holds(part) && !slices.ContainsFunc(l.views, func(v view) bool { return v.inStore().Overlaps(wanted) }) {
			l.addView(live, part, wanted.Start, r)
			return
		}
	}
	l.addView(live, part, l.stored, nil)
	l.stored += memory.Address(part.Size)
}

func (l *layout) addView(live *memory.Region, part memory.Range, store memory.Address, owner *region) {
	l.views = append(l.views, view{l.regionFor(shape{Range: part, store: store, readOnly: live.ReadOnly}, owner), live})
}

// regionFor makes the region if it is new. With no owner, it is its own.
func (l *layout) regionFor(s shape, owner *region) *region {
	if known := l.byShape[s]; known != nil {
		return known
	}
	r := &region{shape: s, name: fmt.Sprintf("at-%x", uint64(s.Start)), late: l.generation != 0}
	if l.names[s.Start]++; l.names[s.Start] > 1 {
		r.name += fmt.Sprint("-", l.names[s.Start])
	}
	r.owner = cmp.Or(owner, r)
	l.regions, l.byShape[s] = append(l.regions, r), r
	return r
}
