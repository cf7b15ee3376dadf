// Package analysis bounds the guest memory that one launch of a program may touch.
//
// A module checks each access as it runs, so it may reach any address. Here the
// launch's own numbers (user data, descriptors, the size of the grid) give each
// address an interval beforehand. A back end that keeps some bytes elsewhere can
// then leave them there.
package analysis

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Ranges has every byte that a launch may touch, and perhaps more.
type Ranges struct {
	Touched memory.Set // read or written
	Written memory.Set
}

// Finder reuses its tables. The zero value is ready.
type Finder struct {
	// HostImages leaves out the texels of image instructions, which a module reads
	// from host images.
	HostImages bool

	*ir.Func
	launch *work.Dispatch
	memory memory.Reader

	found   []finding // by value
	calls   map[ir.Value][]uint64
	trusted memory.Set // bytes that were taken to keep their values
	reach   Ranges
}

// Find returns the access ranges of a lifted program, which lasts until the next call.
// Nothing but the program itself may write memory while it runs.
func (f *Finder) Find(program *ir.Func, launch *work.Dispatch, m memory.Reader) *Ranges {
	f.Func, f.launch, f.memory = program, launch, m
	f.found = slices.Grow(f.found[:0], len(program.Nodes))[:len(program.Nodes)]
	clear(f.found)
	clear(f.calls)
	r := &f.reach
	f.trusted, r.Touched, r.Written = f.trusted[:0], r.Touched[:0], r.Written[:0]
	for v := range program.All {
		bytes, writes := f.access(v)
		if r.Touched.Add(bytes); writes {
			r.Written.Add(bytes)
		}
	}
	if slices.ContainsFunc(f.trusted, r.Written.Overlaps) {
		r.Touched.Add(memory.All)
		r.Written.Add(memory.All)
	}
	return r
}

// access returns the guest's bytes that an operation may touch.
func (f *Finder) access(v ir.Value) (bytes memory.Range, writes bool) {
	n := &f.Nodes[v]
	if !n.IsAccess() && n.Op != ir.CallMemory {
		return bytes, false
	}
	switch a, args := n.Access(), f.Args(v); {
	case f.IsConst(args[0], 0), n.Op == ir.CallMemory && f.HostImages:
	case n.Op == ir.CallMemory:
		return extent(f.of(args[1]), f.of(args[2]).high), f.Callee(v).Effect == builtin.Writes
	case a.Space == ir.Global:
		bytes = extent(f.of(args[1]), uint64(a.Bytes))
	case a.Space == ir.Buffer:
		bytes = f.inBuffer(args[1:], uint64(a.Bytes))
	}
	return bytes, n.Op != ir.Load
}

// extent returns the bytes of an access that starts anywhere in an interval.
func extent(start interval, size uint64) memory.Range {
	first, spread, limit := memory.Cut(start.low), start.high-start.low, uint64(memory.Limit)
	if spread >= limit || size >= limit || uint64(first)+spread+size > limit {
		return memory.All
	}
	return memory.Range{Start: first, Size: spread + size}
}

// inBuffer bounds an access by its operands, and by its descriptor's range check.
func (f *Finder) inBuffer(address []ir.Value, size uint64) memory.Range {
	var words [4]uint32
	for i := range words {
		word := f.of(address[i])
		if words[i] = uint32(word.low); !word.exact() {
			return memory.All
		}
	}
	records := uint64(descriptor.BufferRecords.Of(words))
	index, offset := f.of(address[4]).high, f.of(address[5]).high+f.of(address[6]).high
	if descriptor.BufferAddLane.Of(words) != 0 {
		index += uint64(f.Wave - 1)
	}
	switch descriptor.BufferCheck.Of(words) {
	case descriptor.CheckIndex, descriptor.CheckIndexAndStride:
		index = min(index, max(records, 1)-1)
	case descriptor.CheckOffset:
		offset = min(offset, max(records, size)-size)
	}
	// The distance from the base has 32 bits.
	farthest := min(index*uint64(descriptor.BufferStride.Of(words))+offset, math.MaxUint32)
	if descriptor.BufferSwizzle.Of(words) != 0 {
		farthest = math.MaxUint32
	}
	base := descriptor.BufferBase(words)
	return extent(interval{base, base + farthest}, size)
}
