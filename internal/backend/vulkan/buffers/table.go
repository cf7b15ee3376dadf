package buffers

import (
	"cmp"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Programs look addresses up in a table of the mappings, which package abi lays out.

// mappingBitChoices are few, because each needs its own translations.
var mappingBitChoices = []uint32{abi.LeastMappingBits, 5, 8, 12, sched.MaxMappingBits}

// entriesFor is how many entries a mapping takes.
func (c *Cache) entriesFor(r memory.Range) (count int) {
	for range c.readOnly.Split(r) {
		count++
	}
	return count
}

// tableEntries is how many the table has with some mappings.
func (c *Cache) tableEntries(mappings mappingList) int {
	count := len(c.unbound)
	for _, s := range mappings {
		count += c.entriesFor(s.Range)
	}
	return count
}

func (c *Cache) chooseMappingBits() {
	entries := c.tableEntries(c.forPrograms())
	c.MappingBits = mappingBitChoices[slices.IndexFunc(mappingBitChoices, func(bits uint32) bool { return entries <= 1<<bits })]
}

// UpdateTable comes between the binding of programs and their launch.
func (c *Cache) UpdateTable() error {
	if c.tableRedirects == c.Redirects {
		return nil
	}
	return c.uploadTable()
}

// uploadTable writes the control block's table of mappings.
func (c *Cache) uploadTable() (err error) {
	if c.dirtyPages.block == nil { // the page after them stays zero, for sparse memory
		if c.dirtyPages, err = c.heap.allocate(abi.DirtyPages + 2*abi.MappingAlignment); err != nil {
			return stop.Refuse(stop.Place{}, "%s has no memory: %v", c.device.Name(), err)
		}
		if err := c.clearDirtyPages(); err != nil {
			return err
		}
	}
	type entry struct{ start, end, device, closed uint64 }
	var entries []entry
	for _, s := range c.forPrograms() {
		for part, readOnly := range c.readOnly.Split(s.Range) {
			writableEnd := part.End()
			if readOnly {
				writableEnd = part.Start
			}
			entries = append(entries, entry{uint64(part.Start), uint64(s.End()), s.deviceAddress(part.Start), uint64(s.End() - writableEnd)})
		}
	}
	for _, r := range c.unbound {
		entries = append(entries, entry{uint64(r.Start), uint64(r.End()), c.DirtyPages() + abi.DirtyPages, abi.MappingSparse})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	for len(entries) < 1<<c.MappingBits {
		entries = append(entries, entry{start: math.MaxUint64})
	}
	tables := c.sched.MappingTables()
	err = cmp.Or(c.sched.UploadAlone(tables[0], device.BytesOf(entries)), c.sched.UploadAlone(tables[1], device.BytesOf(entries)))
	c.tableRedirects, c.mappingsStale = c.Redirects, c.mappingsStale || err != nil
	return err
}
