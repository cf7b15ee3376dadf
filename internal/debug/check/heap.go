package check

import (
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// A kernel's malloc and free are functions of ROCm's device library, so the blocks are
// learnt from the waves that enter and leave those. Small blocks lie side by side in slabs.

const (
	slabBytes, largestInSlab = 2 << 20, 3072
	heapPageBytes            = 4096
	returnAddress            = isa.S0 + 30
)

type heap struct {
	malloc, free source.Function // of the dispatch's code object
	entry        uint64          // the kernel's address in that
	blocks       map[memory.Address]*allocation.Allocation
	lost         bool // a call may have gone unseen
}

// mallocCall is the one that a wave is in.
type mallocCall struct {
	lanes uint64
	sizes [64]uint64
}

func (c *checker) findHeap(item *explain.Item) {
	h := &c.heap
	h.malloc, h.free = source.Function{}, source.Function{}
	if h.lost || !item.IsAQL() || item.Place.Driver || c.Regions != nil {
		return
	}
	kernel := item.Dispatch.Program.Source
	h.malloc, h.free, h.entry = kernel.File.Function("__ockl_dm_alloc"), kernel.File.Function("__ockl_dm_dealloc"), kernel.Entry
	if item.Unwatched {
		c.loseHeap()
	}
}

// loseHeap is for work that is not watched. If that can allocate, nothing is known of any block.
func (c *checker) loseHeap() {
	if c.heap.malloc.Size == 0 {
		return
	}
	for at, block := range c.heap.blocks {
		if c.Allocations.Find(at) == block {
			c.Allocations.Remove(block.Range)
		}
	}
	c.heap = heap{lost: true}
}

// firstArgument is also where a function leaves its result.
func firstArgument(e *explain.Event, lane int) uint64 {
	return uint64(e.Wave.Registers[isa.V0][lane]) | uint64(e.Wave.Registers[isa.V0+1][lane])<<32
}

func (c *checker) followHeap(e *explain.Event, call *mallocCall) {
	h := &c.heap
	switch at := h.entry + uint64(int64(e.At)); {
	case h.malloc.Size != 0 && at == h.malloc.Address:
		call.lanes = e.Exec
		for lane := range explain.Lanes(e.Exec) {
			call.sizes[lane] = firstArgument(e, lane)
		}
	case at-h.malloc.Address < h.malloc.Size && e.Name == "s_setpc_b64" && e.Src[0].Reg == returnAddress:
		made := callTitle("malloc", e)
		for lane := range explain.Lanes(call.lanes) {
			c.addBlock(memory.Range{Start: memory.Cut(firstArgument(e, lane)), Size: call.sizes[lane]}, made)
		}
	case h.free.Size != 0 && at == h.free.Address:
		freed := callTitle("free", e)
		for lane := range explain.Lanes(e.Exec) {
			c.freeBlock(e, lane, freed)
		}
	}
}

func callTitle(function string, e *explain.Event) string {
	if own := e.Stack().Own(); len(own) > 0 && !own[0].IsSystem() {
		return function + " at " + own[0].FileLine()
	}
	return "a kernel's " + function
}

// addBlock pads a block with the bytes after it, as far as they are known to belong to nothing.
func (c *checker) addBlock(r memory.Range, made string) {
	if r.Start == 0 || r.Size == 0 {
		return
	}
	if before := c.Allocations.Find(r.Start); before != nil && before.End() <= r.Start && c.heap.blocks[before.Start] == before {
		before.Padded.Size = uint64(r.Start - before.Start)
	}
	end := (r.End() + heapPageBytes - 1) &^ (heapPageBytes - 1)
	if r.Size <= largestInSlab {
		end = min(end+heapPageBytes, r.Start&^(slabBytes-1)+slabBytes)
	}
	if after := c.Allocations.Overlapping(memory.Range{Start: r.End(), Size: uint64(end - r.End())}); len(after) > 0 {
		for _, next := range after[:min(len(after), 2)] { // The first may be the one that it replaces.
			if next.Start >= r.End() {
				end = min(end, next.Start)
			}
		}
	}
	block := &allocation.Allocation{Range: r, Made: made, Padded: memory.Range{Start: r.Start, Size: uint64(end - r.Start)}, Blank: r}
	if c.heap.blocks == nil {
		c.heap.blocks = map[memory.Address]*allocation.Allocation{}
	}
	c.heap.blocks[r.Start] = block
	c.Allocations.Add(block)
	c.global.forget(r) // Its last owner cannot race with this one.
}

func (c *checker) freeBlock(e *explain.Event, lane int, freed string) {
	at := memory.Cut(firstArgument(e, lane))
	switch a := c.Allocations.Find(at); {
	case a == nil || a.Distance(at) > 0:
	case a == c.heap.blocks[at] && a.Freed == "":
		a.Freed = freed
	case c.isNew(CauseOf(BadFree, freed)):
		c.report(BadFree, e.Where(lane), "free each pointer that malloc gave, once", "%s frees an address %s", c.who(e.Group, e.Wave.Index, lane), a.Relate(at, ""))
	}
}
