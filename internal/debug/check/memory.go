package check

import (
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// These rules are about orders that the hardware leaves open, and in which the
// back ends may therefore differ.

// memoryHistory has the writes that a later read may miss, by the address of their dword.
type memoryHistory struct {
	stores    map[uint64]vectorStore         // of this dispatch or draw
	count     uint64                         // of those so far
	unflushed map[uint64]drawWrite           // since the guest last waited or flushed
	depths    func(*observe.Fragment) uint64 // locates a fragment's depth, if this draw writes them
}

type vectorStore struct {
	in     *explain.Instruction
	number uint64
}

type drawWrite struct {
	draw     int
	toTarget bool
}

func (h *memoryHistory) beginItem(item *explain.Item) {
	if item.Draw == nil && item.Dispatch == nil {
		return
	}
	h.stores, h.depths = map[uint64]vectorStore{}, nil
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
	h, write := &c.memory, drawWrite{c.Current.Place.Draw, true}
	for _, color := range f.Colors {
		for offset := uint64(0); offset < uint64(color.Bytes); offset += 4 {
			h.unflushed[(color.Address+offset)&^3] = write
		}
	}
	if h.depths != nil && f.Outcome == observe.Passed {
		h.unflushed[h.depths(f)&^3] = write
	}
}

func (c *checker) checkMemory(e *explain.Event, w *wave) {
	h, draws := &c.memory, c.Current.Draw != nil
	if e.Name == "s_dcache_inv" {
		w.invalidated = h.count
	}
	c.checkLanes(e)
	for _, t := range e.Touches {
		switch dword := t.Address &^ 3; {
		case t.WritesMemory():
			if h.count++; e.Encoding != isa.SMEM {
				h.stores[dword] = vectorStore{e.Instruction, h.count}
			}
			if draws {
				h.unflushed[dword] = drawWrite{draw: c.Current.Place.Draw}
			}
		case t.InMemory() && !t.Outside:
			c.checkScalarLoad(e, t, w)
			c.checkFlushed(e, int(t.Lane), t.Address)
		}
	}
	if e.Image == nil || !draws || len(h.unflushed) == 0 {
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

func (c *checker) checkScalarLoad(e *explain.Event, t observe.Touch, w *wave) {
	if e.Encoding != isa.SMEM || e.Flags&(isa.GLC|isa.DLC) != 0 {
		return
	}
	if store := c.memory.stores[t.Address&^3]; store.number > w.invalidated && c.once(StaleScalarLoad, e.Group, e.Instruction) {
		c.report(StaleScalarLoad, e.Where(explain.NoLane), "put s_waitcnt_vscnt and s_dcache_inv before the load, or load it with a vector instruction",
			"the scalar load reads %s, which was stored to at offset %#x (%s); on hardware the scalar cache may still have the old value",
			c.NameTouch(t), store.in.At, store.in.Text)
	}
}

func (c *checker) checkFlushed(e *explain.Event, lane int, address uint64) {
	if c.Current.Draw == nil {
		return
	}
	write, found := c.memory.unflushed[address&^3]
	if found && (write.toTarget || write.draw != c.Current.Place.Draw) && c.once(MissingFlush, e.Group, e.Instruction) {
		c.report(MissingFlush, e.Where(lane), "read it in a later draw, after a RELEASE_MEM or ACQUIRE_MEM that waits for the first and flushes its caches",
			"%s is read, which draw %d wrote with no wait or flush since; on hardware the read may come first", c.Name(memory.Cut(address)), write.draw)
	}
}

// checkMetadata finds a fast clear that an earlier draw may have written too late.
func (c *checker) checkMetadata(item *explain.Item) {
	if item.Draw == nil || len(c.memory.unflushed) == 0 {
		return
	}
	for _, r := range item.Draw.Metadata {
		for at := r.Start; at < r.End(); at += 4 {
			if write, found := c.memory.unflushed[uint64(at)]; found {
				if c.isNew(sameness{rule: MissingFlush, detail: r.Start.String()}) {
					c.report(MissingFlush, item.Place, "put a RELEASE_MEM or ACQUIRE_MEM that waits and flushes between the draws",
						"a target has metadata at %s, which draw %d wrote with no wait or flush since; on hardware the old value may count", c.Name(at), write.draw)
				}
				break
			}
		}
	}
}

// checkLanes finds two lanes of a store that have one address and different data.
func (c *checker) checkLanes(e *explain.Event) {
	if len(e.Touches) < 2 || e.Touches[0].Op != ir.Store || strings.Contains(e.Name, "atomic") {
		return
	}
	type place struct {
		ir.Space
		address uint64
	}
	var seen uint64
	first := map[place]int{}
	for _, t := range e.Touches {
		lane, repeated := int(t.Lane), seen>>t.Lane&1 != 0
		if seen |= 1 << lane; repeated || t.Outside || t.Space == ir.Scratch {
			continue
		}
		other, shared := first[place{t.Space, t.Address}]
		if !shared {
			first[place{t.Space, t.Address}] = lane
		} else if dataDiffers(e, t.Bytes, lane, other) && c.once(LaneRace, e.Group, e.Instruction) {
			c.report(LaneRace, e.Where(lane), "let one lane store, or use an atomic",
				"lanes %d and %d store different values to %s at once; the hardware does not promise which stays", other, lane, c.NameTouch(t))
		}
	}
}

func dataDiffers(e *explain.Event, bytes uint8, lane, other int) bool {
	stored := ^uint32(0)
	if e.Stored(0) >= 0 && bytes < 4 {
		if stored = 1<<(8*bytes) - 1; strings.HasSuffix(e.Name, "_hi") {
			stored <<= 16
		}
	}
	for _, u := range e.Uses {
		if values := &e.Wave.Registers[u.Reg]; u.Role == explain.Data && (values[lane]^values[other])&stored != 0 {
			return true
		}
	}
	return false
}
