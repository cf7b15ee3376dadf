package textures

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// maxSkipped is how many draws are checked against a dirty render target. After
// that it is written back, which costs less than checking all that follow.
const maxSkipped = 64

// Flush notes that the guest has waited for its draws.
func (c *Cache) Flush() {
	for _, p := range c.dirty {
		p.flushPending = true
	}
}

// visible reports whether a draw that writes some targets, which may be nil, must see
// what was drawn to a plane. As on the hardware, it need not see its own targets
// until the guest has waited. Those include the depths and stencils that it only tests.
func (c *Cache) visible(p *plane, to *Targets) bool {
	tested := to != nil && p.transfer.Plane != stage.ColorPlane && p.drawnIn == c.sched.PassNumber()+1
	return p.flushPending || !tested && !to.has(p.image)
}

// WriteBack records the transfers that give the guest's bytes of r all that was
// drawn and that work with some targets, which may be nil, must see.
func (c *Cache) WriteBack(r memory.Range, ts *Targets) error {
	if !c.dirtyBytes.Overlaps(r) {
		return nil
	}
	return c.writeBackAll(func(p *plane) bool { return p.watch.Overlaps(r) && c.visible(p, ts) })
}

func (c *Cache) writeBackAll(chosen func(*plane) bool) error {
	for i := len(c.dirty) - 1; i >= 0; i-- {
		if chosen(c.dirty[i]) {
			if err := c.writeBack(c.dirty[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Hides reports whether WriteBack would record something.
func (c *Cache) Hides(r memory.Range, ts *Targets) bool {
	return c.dirtyBytes.Overlaps(r) && slices.ContainsFunc(c.dirty, func(p *plane) bool { return p.watch.Overlaps(r) && c.visible(p, ts) })
}

// Skipped notes a draw whose access ranges had to be worked out.
func (c *Cache) Skipped(ts *Targets) error {
	return c.writeBackAll(func(p *plane) bool {
		if c.visible(p, ts) {
			p.skipped++
		}
		return p.skipped > maxSkipped
	})
}

// Overwrite comes before all of r is replaced, other than by the device.
func (c *Cache) Overwrite(r memory.Range) error {
	if !c.dirtyBytes.Overlaps(r) {
		return nil
	}
	for i := len(c.dirty) - 1; i >= 0; i-- {
		if r.Holds(c.dirty[i].watch.Range) {
			c.clean(c.dirty[i])
		}
	}
	return c.WriteBack(r, nil)
}

// Discard gives up all that was drawn and not written back.
func (c *Cache) Discard() { _ = c.Overwrite(memory.All) } // which records nothing

func (c *Cache) clean(p *plane) {
	clear(p.drawn)
	p.flushPending, p.skipped = false, 0
	c.dirty = slices.DeleteFunc(c.dirty, func(other *plane) bool { return other == p })
	p.dirty = false
	c.dirtyBytes.Remove(p.watch.Range)
	for _, other := range c.dirty {
		if other.watch.Overlaps(p.watch.Range) {
			c.dirtyBytes.Add(other.watch.Range)
		}
	}
	c.tracker.Version++
}

func (c *Cache) writeBack(p *plane) error {
	for level, r := range p.drawn {
		if r.Empty() {
			continue
		}
		c.sched.Counters.WriteBacks++
		if err := c.transfer(stage.WriteBack, p, uint32(level), r); err != nil {
			return err
		}
	}
	c.clean(p)
	return nil
}

// load detiles those of some levels that are out of date.
func (c *Cache) load(p *plane, levels uint16) error {
	levels &^= p.valid
	if levels == 0 {
		return nil
	}
	if err := c.makeWay(p); err != nil {
		return err
	}
	for level := range p.image.levels {
		if levels>>level&1 == 0 {
			continue
		}
		c.sched.Counters.Detiles++
		if err := c.transfer(stage.Detile, p, level, region{p.image.bounds(level), 0, p.image.layers}); err != nil {
			return err
		}
		p.valid |= 1 << level
	}
	return nil
}

// makeWay brings the buffer cache up to date under a plane. The levels that the
// plane itself has drawn can stay, if they are valid.
func (c *Cache) makeWay(p *plane) error {
	ownValid := true
	for level, r := range p.drawn {
		ownValid = ownValid && (r.Empty() || p.valid>>level&1 != 0)
	}
	err := c.writeBackAll(func(other *plane) bool { return other.watch.Overlaps(p.watch.Range) && (other != p || !ownValid) })
	if err != nil {
		return err
	}
	return c.buffers.Upload(p.watch.Range)
}
