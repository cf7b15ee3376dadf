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
	"github.com/wavelift/wavelift/internal/compiler/ranges"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Ranges has every byte that a launch may touch, and perhaps more.
type Ranges struct {
	Touched memory.Set // read or written
	Written memory.Set
}

// Finder reuses its tables. The zero value is ready, and is not to be copied after use.
type Finder struct {
	// HostImages leaves out the texels of image instructions, which a module reads
	// from host images.
	HostImages bool

	*ir.Func
	launch *work.Dispatch
	memory memory.Reader

	values  ranges.Analysis
	calls   map[ir.Value][]uint64
	trusted memory.Set // bytes that were taken to keep their values
	found   Ranges
}

// Find returns the access ranges of a lifted program, which lasts until the next call.
// Nothing but the program itself may write memory while it runs.
func (f *Finder) Find(program *ir.Func, launch *work.Dispatch, m memory.Reader) *Ranges {
	f.Func, f.launch, f.memory = program, launch, m
	if f.values.Input == nil {
		f.values.Input = f.input
	}
	f.values.Reset(program)
	clear(f.calls)
	r := &f.found
	f.trusted, r.Touched, r.Written = f.trusted[:0], r.Touched[:0], r.Written[:0]
	for v := range program.All {
		bytes, writes := f.access(v)
		r.Touched.Add(bytes)
		if writes {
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
		return extent(f.values.Of(args[1]), f.values.Of(args[2]).High), f.Callee(v).Effect == builtin.Writes
	case a.Space == ir.Global:
		bytes = extent(f.values.Of(args[1]), uint64(a.Bytes))
	case a.Space == ir.Buffer:
		bytes = f.inBuffer(args[1:], uint64(a.Bytes))
	}
	return bytes, n.Op != ir.Load
}

// extent returns the bytes of an access that starts anywhere in an interval.
func extent(start ranges.Interval, size uint64) memory.Range {
	first, distance, limit := memory.Cut(start.Low), start.High-start.Low, uint64(memory.Limit)
	if distance >= limit || size >= limit || uint64(first)+distance+size > limit {
		return memory.All
	}
	return memory.Range{Start: first, Size: distance + size}
}

// inBuffer bounds an access by its operands, and by its descriptor's range check.
func (f *Finder) inBuffer(address []ir.Value, size uint64) memory.Range {
	var words [4]uint32
	for i := range words {
		word := f.values.Of(address[i])
		words[i] = uint32(word.Low)
		if !word.Exact() {
			return memory.All
		}
	}
	records := uint64(descriptor.BufferRecords.Of(words))
	index, offset := f.values.Of(address[4]).High, f.values.Of(address[5]).High+f.values.Of(address[6]).High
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
	return extent(ranges.Interval{Low: base, High: base + farthest}, size)
}
