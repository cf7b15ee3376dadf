package check

import (
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

// drawnHistory has the writes of draws that a later draw may miss, by the address of their dword.
type drawnHistory struct {
	unflushed map[uint64]drawWrite           // since the guest last waited or flushed
	depths    func(*observe.Fragment) uint64 // locates a fragment's depth, if this draw writes them
}

type drawWrite struct {
	draw     int
	toTarget bool
}

func (h *drawnHistory) beginItem(item *explain.Item) {
	h.depths = nil
	if h.unflushed == nil || item.Draw != nil && item.Draw.Fenced {
		h.unflushed = map[uint64]drawWrite{}
	}
	for _, t := range item.Targets() {
		if t.Role == "depth" && item.Draw.Tests.WritesDepth {
			p := t.Plane()
			h.depths = func(f *observe.Fragment) uint64 {
				return p.Base + uint64(p.Offset(p.Sheet(min(f.Layer, t.Layers-1), f.Sample), int(f.X), int(f.Y)))
			}
		}
	}
}

func (c *checker) fragment(f *observe.Fragment) {
	h, write := &c.drawn, drawWrite{c.Current.Place.Draw, true}
	for _, color := range f.Colors {
		c.noteStored(memory.Range{Start: memory.Address(color.Address), Size: uint64(color.Bytes)})
		for offset := uint64(0); offset < uint64(color.Bytes); offset += 4 {
			h.unflushed[(color.Address+offset)&^3] = write
		}
	}
	if h.depths != nil && f.Outcome == observe.Passed {
		h.unflushed[h.depths(f)&^3] = write
	}
}

func (c *checker) checkFlushes(e *explain.Event) {
	if e.Group.Draw == nil {
		return
	}
	for _, t := range e.Touches {
		if t.WritesMemory() {
			c.drawn.unflushed[t.Address&^3] = drawWrite{draw: c.Current.Place.Draw}
		} else if t.InMemory() && !t.Outside {
			c.checkFlushed(e, int(t.Lane), t.Address)
		}
	}
	if e.Image == nil || len(c.drawn.unflushed) == 0 {
		return
	}
	texels := explain.TexelsIn(c.Memory)
	for lane := range explain.Lanes(e.Image.Lanes & e.Exec) {
		e.Image.Run(lane, explain.Texels{Stored: func(uint64, uint8) {}, Loaded: func(address uint64) uint32 {
			c.checkFlushed(e, lane, address)
			return texels.Loaded(address)
		}})
	}
}

func (c *checker) checkFlushed(e *explain.Event, lane int, address uint64) {
	write, found := c.drawn.unflushed[address&^3]
	if found && (write.toTarget || write.draw != c.Current.Place.Draw) && c.once(MissingFlush, e.Group, e.Instruction) {
		c.report(MissingFlush, e.Where(lane), "read it in a later draw, after "+c.terms(e.Group).flush,
			"the word %s is read, which draw %d wrote with no wait or flush since; on hardware the read may come first", c.Describe(memory.Cut(address)), write.draw)
	}
}

// checkMetadata finds a fast clear that an earlier draw may have written too late.
func (c *checker) checkMetadata(item *explain.Item) {
	if item.Draw == nil || len(c.drawn.unflushed) == 0 {
		return
	}
	for _, r := range item.Draw.Metadata {
		for at := r.Start; at < r.End(); at += 4 {
			if write, found := c.drawn.unflushed[uint64(at)]; found {
				if c.isNew(Cause{rule: MissingFlush, detail: r.Start.String()}) {
					c.report(MissingFlush, item.Place, "put a RELEASE_MEM or ACQUIRE_MEM that waits and flushes between the draws",
						"a target has metadata at %s, which draw %d wrote with no wait or flush since; on hardware the old value may count", c.Name(at), write.draw)
				}
				break
			}
		}
	}
}
