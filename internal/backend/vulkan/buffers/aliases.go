package buffers

import (
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// Each address of aliased bytes has a copy of its own, so that every mapping is contiguous.
// Programs can be given redirected mappings instead, in which all lead to the home's copy.

// Redirect chooses the mappings that programs are bound to. It follows a Remap. An error
// says what keeps them from being redirected.
func (c *Cache) Redirect(on bool) error {
	if on && c.redirected == nil {
		if err := c.findRedirected(); err != nil {
			return err
		}
	}
	if c.Redirects != on {
		c.Redirects = on
		c.chooseMappingBits()
		c.Tracker.Version++
	}
	return nil
}

func (c *Cache) findRedirected() error {
	var pieces mappingList
	for _, s := range c.mappings {
		for part, home := range c.Aliases.Homes(s.Range) {
			if (part.Start-home.Start)%abi.AccessAlignment != 0 {
				return fmt.Errorf("%v and %v are not a multiple of %d bytes apart", home.Start, part.Start, abi.AccessAlignment)
			}
			holder := c.mappings.overlapping(home)[0]
			piece := mapping{abi.Mapping{Range: part, Device: holder.deviceAddress(home.Start)}, holder.home}
			if n := len(pieces) - 1; n >= 0 && pieces[n].End() == part.Start && pieces[n].home == piece.home && pieces[n].deviceAddress(part.Start) == piece.Device {
				pieces[n].Size += part.Size
			} else {
				pieces = append(pieces, piece)
			}
		}
	}
	if c.tableEntries(pieces) > 1<<sched.MaxMappingBits {
		return errors.New("there are too many aliases")
	}
	c.redirected = pieces
	return nil
}

// HasSeam reports whether r is mapped, but not within one of the redirected mappings.
func (c *Cache) HasSeam(r memory.Range) bool {
	return len(c.redirected.overlapping(r)) > 1 && c.Mapped(r)
}

// CopyToAlias records a copy of some bytes to another of their addresses. It follows a Remap.
func (c *Cache) CopyToAlias(to, from memory.Range) error {
	if err := c.Upload(from); err != nil {
		return err
	}
	if err := c.sched.Reserve(sched.Needs{}); err != nil {
		return err
	}
	source, _ := c.Locate(from)
	target, _ := c.Locate(to)
	c.Tracker.StaleOnDevice.Remove(to)
	c.Tracker.DeviceWrote(to, nil)
	c.sched.EndPass()
	c.sched.Order([]memory.Range{from}, []memory.Range{to})
	c.sched.Copy(target.Buffer, target.Offset, source.Buffer, source.Offset, to.Size)
	return nil
}
