package buffers

import (
	"bytes"
	"iter"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// DirtyPages is the device address for abi.ParamDirtyPages. It follows a Remap.
func (c *Cache) DirtyPages() uint64 { return uint64(c.dirtyPages.Start) }

func (c *Cache) clearDirtyPages() error {
	if err := c.sched.Reserve(sched.Needs{}); err != nil {
		return err
	}
	c.sched.Barrier()
	c.sched.Fill(c.dirtyPages.At(c.DirtyPages()), c.dirtyPages.Size, 0)
	return nil
}

// FindDirtyPages waits for all work, and learns which pages of those that may be
// dirty it has dirtyPagesIn.
func (c *Cache) FindDirtyPages() error {
	const pageBytes, spill = 1 << abi.DirtyPageBits, 16
	dirtyBytes, err := c.sched.Download(c.dirtyPages.At(c.DirtyPages()), abi.DirtyPages, backend.ForDirtyPages)
	if err != nil {
		return err
	}
	t := &c.Tracker
	for _, r := range t.MaybeDirty {
		for _, s := range c.mappings.overlapping(r) {
			part := r.Common(s.Range)
			onDevice := memory.Range{Start: memory.Address(s.deviceAddress(part.Start)), Size: part.Size}
			for page := range dirtyPagesIn(dirtyBytes, uint64(onDevice.Start-spill)/pageBytes, uint64(onDevice.End()-1)/pageBytes) {
				dirty := onDevice.Common(memory.Range{Start: memory.Address(page * pageBytes), Size: pageBytes + spill})
				t.FoundDirty(memory.Range{Start: part.Start + dirty.Start - onDevice.Start, Size: dirty.Size})
			}
		}
	}
	t.MaybeDirty.Clear()
	t.Version++
	return c.clearDirtyPages()
}

// dirtyPagesIn yields the pages from first to last that have a mark.
func dirtyPagesIn(dirtyBytes []byte, first, last uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for page := first; page <= last; {
			rest := dirtyBytes[page%abi.DirtyPages:]
			rest = rest[:min(uint64(len(rest)), last-page+1)]
			found := bytes.IndexByte(rest, 1)
			if found < 0 {
				page += uint64(len(rest))
				continue
			}
			page += uint64(found) + 1
			if !yield(page - 1) {
				return
			}
		}
	}
}
