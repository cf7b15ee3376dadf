package buffers

import (
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// mappingOverread covers the dwords past a mapping's end that the device may read.
const mappingOverread = 8

// mapping is a contiguous mapping: a longest run of regions, and the memory that holds it.
type mapping struct {
	abi.Mapping
	home *reservation
}

// reservation is device memory for a range of guest addresses. It is wider than
// its mappings, so that a change to the regions beside them moves nothing.
type reservation struct {
	Allocation
	covers memory.Range
}

// mappingList is sorted by address.
type mappingList []mapping

// overlapping returns the mappings that share a byte with r.
func (l mappingList) overlapping(r memory.Range) mappingList {
	l = l[sort.Search(len(l), func(i int) bool { return l[i].End() > r.Start }):]
	return l[:sort.Search(len(l), func(i int) bool { return !l[i].Overlaps(r) })]
}

func (s *mapping) deviceAddress(at memory.Address) uint64 { return s.Device + uint64(at-s.Start) }

func (s *mapping) slice(at memory.Address) sched.Slice { return s.home.At(s.deviceAddress(at)) }

// Mapping returns the mapping that holds an address. It follows a Remap.
func (c *Cache) Mapping(at memory.Address) (abi.Mapping, bool) { return c.mappings.holding(at) }

// ProgramMapping is Mapping as programs are to see it. For their stores it ends at read-only memory.
func (c *Cache) ProgramMapping(at memory.Address, stores bool) (abi.Mapping, bool) {
	whole, mapped := c.forPrograms().holding(at)
	if !mapped || !stores {
		return whole, mapped
	}
	part, readOnly := c.readOnly.Around(at)
	part = part.Common(whole.Range)
	return abi.Mapping{Range: part, Device: whole.Device + uint64(part.Start-whole.Start)}, !readOnly
}

func (c *Cache) forPrograms() mappingList {
	if c.Redirects {
		return c.redirected
	}
	return c.mappings
}

func (l mappingList) holding(at memory.Address) (abi.Mapping, bool) {
	if found := l.overlapping(memory.Range{Start: at, Size: 1}); len(found) > 0 {
		return found[0].Mapping, true
	}
	return abi.Mapping{}, false
}

// Locate says where the device has some bytes, if all are mapped. It follows a Remap.
func (c *Cache) Locate(r memory.Range) (at sched.Slice, mapped bool) {
	found := c.mappings.overlapping(memory.Range{Start: r.Start, Size: 1})
	if len(found) == 0 || !found[0].Holds(r) {
		return at, false
	}
	return found[0].slice(r.Start), true
}

// Mapped reports whether all of r is. It follows a Remap.
func (c *Cache) Mapped(r memory.Range) bool {
	_, mapped := c.Locate(r)
	return mapped
}

// NoticeRegions catches up with Map and Unmap. It calls leaving before it forgets a region.
func (c *Cache) NoticeRegions(leaving func(memory.Range)) {
	if c.generation == c.space.Generation() {
		return
	}
	old, now := c.regions, c.space.Regions()
	for _, region := range old {
		if c.space.Find(region.Start) != region {
			leaving(region.Range)
			c.Tracker.Forget(region.Range)
		}
	}
	for _, region := range now {
		for len(old) > 0 && old[0].Start < region.Start {
			old = old[1:]
		}
		switch {
		case len(old) > 0 && old[0] == region:
		case region.Zeros:
			c.Tracker.HostFilled(region.Range, 0)
		default:
			c.Tracker.HostWrote(region.Range)
		}
	}
	c.generation, c.regions, c.mappingsStale = c.space.Generation(), append(c.regions[:0], now...), true
	c.Aliases, c.redirected, c.Redirects = c.space.Aliases(), nil, false
	c.Tracker.Version++
}

// Remap makes the mappings fit the regions that have been noticed. After an error it
// can be tried again.
func (c *Cache) Remap() error {
	if !c.mappingsStale {
		return nil
	}
	var runs memory.Set
	c.readOnly.Clear()
	for _, region := range c.regions {
		runs.Add(region.Range)
		if region.ReadOnly {
			c.readOnly.Add(region.Range)
		}
	}
	unbound := slices.Clone(c.space.Sparse)
	for i := 0; i < len(runs) && len(unbound) > 0; i++ {
		unbound.Remove(runs[i])
	}
	count := len(unbound)
	for _, run := range runs {
		count += c.entriesFor(run)
	}
	if count > 1<<sched.MaxMappingBits {
		return stop.Refuse(stop.Place{}, "guest memory has %d separate mappings, and the Vulkan back end takes %d", count, 1<<sched.MaxMappingBits)
	}
	if err := c.sched.Reserve(sched.Needs{}); err != nil {
		return err
	}
	c.sched.Barrier() // the gathered draws have the old addresses
	if err := c.placeMappings(runs); err != nil {
		return err
	}
	c.unbound, c.Sparse = unbound, len(unbound) > 0
	c.chooseMappingBits()
	if err := c.uploadTable(); err != nil {
		return err
	}
	c.mappingsStale = false
	return nil
}

// placeMappings frees what is no longer mapped first, to make room for the rest.
func (c *Cache) placeMappings(runs memory.Set) error {
	c.replaceMappings(slices.DeleteFunc(slices.Clone(c.mappings), func(s mapping) bool { return !runs.Overlaps(s.Range) }))
	mappings, made := make(mappingList, len(runs)), []*reservation{}
	for i, run := range runs {
		old := c.mappings.overlapping(run)
		home := reusable(old, run)
		if home == nil {
			var err error
			if home, err = c.reserve(run, len(old) > 0); err != nil {
				for _, unused := range made {
					c.heap.release(unused.Allocation)
				}
				return stop.Refuse(stop.Place{}, "%s cannot hold the %d bytes of guest memory at %v: %v", c.device.Name(), run.Size, run.Start, err)
			}
			made = append(made, home)
		}
		mappings[i] = mapping{abi.Mapping{Range: run, Device: uint64(home.Start + run.Start - home.covers.Start)}, home}
	}
	for i := range mappings {
		if err := c.moveInto(&mappings[i]); err != nil {
			return err
		}
	}
	c.replaceMappings(mappings)
	return nil
}

// reusable returns the largest old mapping's reservation that holds a run, unless it is far too large.
func reusable(old mappingList, run memory.Range) (home *reservation) {
	for _, s := range old {
		if covers := s.home.covers; covers.Holds(run) && covers.Size <= 4*run.Size+maxSharedBytes && (home == nil || covers.Size > home.covers.Size) {
			home = s.home
		}
	}
	return home
}

// reserve leaves room on both sides of a large run, and more around one that has grown.
func (c *Cache) reserve(run memory.Range, grown bool) (*reservation, error) {
	slack := uint64(0)
	if grown {
		slack = min(run.Size/4, 256<<20)
	} else if run.Size > maxSharedBytes {
		slack = min(run.Size/16, 16<<20)
	}
	try := func(slack uint64) (*reservation, error) {
		covers := memory.Between(run.Start-min(run.Start, memory.Address(slack)), run.End()+memory.Address(slack)).Rounded(heapAlignment)
		a, err := c.heap.allocate(covers.Size + mappingOverread)
		return &reservation{a, covers}, err
	}
	home, err := try(slack)
	if err != nil && c.sched.Wait(backend.ForResources) == nil { // which frees what earlier work held
		return try(0)
	}
	return home, err
}

// moveInto copies, on the device, the bytes that a new mapping has elsewhere.
func (c *Cache) moveInto(to *mapping) error {
	old := c.mappings.overlapping(to.Range)
	if to.home.block.Zeroed && !slices.ContainsFunc(old, func(s mapping) bool { return s.home == to.home }) {
		for part, word := range c.Tracker.Fills(to.Range) {
			if word == 0 && len(old.overlapping(part)) == 0 {
				c.Tracker.StaleOnDevice.Remove(part)
			}
		}
	}
	for _, from := range old {
		if from.home == to.home {
			continue
		}
		if c.Tracker.MaybeDirty.Overlaps(from.Range) { // the dirty bits go by device addresses
			if err := c.FindDirtyPages(); err != nil {
				return err
			}
		}
		present := memory.Set{from.Common(to.Range)}
		for _, stale := range c.Tracker.StaleOnDevice.Overlapping(present[0]) {
			present.Remove(stale)
		}
		if err := c.sched.Reserve(sched.Needs{}); err != nil {
			return err
		}
		c.sched.Barrier()
		for _, r := range present {
			target, source := to.slice(r.Start), from.slice(r.Start)
			c.sched.Copy(target.Buffer, target.Offset, source.Buffer, source.Offset, r.Size)
		}
	}
	return nil
}

// replaceMappings frees the reservations that only the old mappings use.
func (c *Cache) replaceMappings(mappings mappingList) {
	kept := make(map[*reservation]bool, len(mappings))
	for _, s := range mappings {
		kept[s.home] = true
	}
	for _, s := range c.mappings {
		if !kept[s.home] {
			kept[s.home] = true
			c.Release(s.home.Allocation)
		}
	}
	c.mappings = mappings
}
