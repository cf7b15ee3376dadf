package opt

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// checkAccesses spells out the range checks of buffers, and turns accesses to
// guest memory into Device ones where a compare or two show that they are
// mapped. What is left as Global has its address looked up at run time.
func (o *optimiser) checkAccesses() {
	if o.Launch == nil && !o.Accesses(ir.Buffer) {
		o.noteAlignments() // which is all that there is to do
		return
	}
	c := checker{noFastPaths: o.NoFastPaths, marksPages: o.DirtyBits, skipsBranches: o.SkipsBranches}
	c.respecialiser = o.respecialiser(func(s *respecialiser, v ir.Value, args []ir.Value) ir.Value {
		switch n := &s.Old.Nodes[v]; {
		case n.IsAccess():
			return c.takeApart(v, c.access(v, args))
		case n.Op == ir.CallMemory:
			return c.call(v, args)
		}
		return s.Copy(v, args)
	})
	c.aligner, c.basePointers = newAligner(c.specialiser, o.ranges()), newBasePointers(c.before)
	o.finish(c.rewriter)
}

type checker struct {
	*respecialiser
	aligner      *aligner
	basePointers *basePointers

	noFastPaths, marksPages, skipsBranches bool
}

// mayTouch tells the host of guest bytes that a Device access may cover.
func (c *checker) mayTouch(writes bool, bytes extent) {
	op := ir.MayRead
	if writes {
		op = ir.MayWrite
	}
	c.Value(op, ir.Void, 0, bytes.start, bytes.size)
}

// transfer is an access apart from its address.
type transfer struct {
	ir.Access
	op        ir.Op
	predicate ir.Value
	data      []ir.Value
}

func (t transfer) stores() bool { return t.op != ir.Load }

// results are the dwords of a load, or the one result of any other access.
type results []ir.Value

func (c *checker) emit(t transfer, space ir.Space, address ir.Value) results {
	t.Space = space
	v := c.Access(t.op, t.Access, t.predicate, []ir.Value{address}, t.data...)
	if t.op != ir.Load {
		return results{v}
	}
	dwords := make(results, t.Dwords())
	for i := range dwords {
		dwords[i] = c.Dword(v, i)
	}
	return dwords
}

func (c *checker) access(v ir.Value, args []ir.Value) results {
	a := c.Old.Nodes[v].Access()
	predicate, address, data := a.Split(args)
	t := transfer{a, c.Old.Op(v), predicate, data}
	if a.Space == ir.Buffer {
		return c.throughBuffer(v, t, c.buffer(address))
	}
	t.Align = max(a.Align, c.aligner.alignment(a.Bytes, c.Old.Arg(v, 1)))
	if a.Space != ir.Global {
		return c.emit(t, a.Space, address[0])
	}
	return c.withFastPath(t, address[0], c.basePointers.ofAccess(v))
}

func (c *checker) throughBuffer(v ir.Value, t transfer, b *buffer) results {
	old := c.Old.Args(v)
	base, records, offset, scalarOffset := old[1], old[3], old[6], old[7]
	most := uint8(1) << (bits.Len8(t.Bytes) - 1)
	if !c.IsConst(b.swizzled, 0) {
		most = min(most, 4)
	}
	for !c.IsConst(b.index, 0) && !c.holds(c.Is(c.Masked(b.stride, uint64(most-1)), 0)) {
		most /= 2
	}
	t.Align = max(t.Align, c.aligner.alignment(most, base, offset, scalarOffset))

	piece := func(t transfer, start, end uint32) results {
		t.predicate = c.And(t.predicate, b.holds(end))
		within, size := c.Widen(b.within(start)), b.extent(start+uint32(t.Bytes))
		if c.after.launch == nil || size == 0 || t.Align < t.natural() || !c.holds(c.isMapped(b.base, c.Binary(ir.MaxU, size, c.Long(1)), t.stores())) {
			return c.withFastPath(t, c.Add(b.base, within), c.basePointers.ofAccess(v))
		}
		c.mayTouch(t.stores(), extent{b.base, size})
		return c.onDevice(t, c.Add(c.deviceAddress(b.base), within), b.base, nil)
	}

	// Dwords are checked one by one, which is the same as all at once if the
	// buffer cannot end among them.
	size := uint32(t.Bytes)
	whole := t.Flags&ir.Whole != 0
	if size <= 4 || t.op == ir.Atomic || c.IsConst(b.swizzled, 0) && (whole || b.holds(4) == b.holds(size) ||
		b.isRaw() && t.Align == t.Bytes && c.aligner.alignment(t.Bytes, records, offset, scalarOffset) == t.Bytes) {
		return piece(t, 0, size)
	}
	var dwords results
	for i := range uint32(t.Dwords()) {
		part, end := t, 4*i+4
		part.Bytes, part.Align, part.data = 4, min(t.Align, 4), nil
		if t.op == ir.Store {
			part.data = t.data[i : i+1]
		}
		if whole {
			end = size
		}
		dwords = append(dwords, piece(part, 4*i, end)...)
	}
	return dwords
}

// natural is the alignment that a plain host access needs.
func (t transfer) natural() uint8 {
	if t.op == ir.Atomic {
		return t.Bytes
	}
	return min(t.Bytes, 4)
}

// leastMarkedBytes is where reading a whole range back costs more than finding its dirty pages.
const leastMarkedBytes = 1 << 20

// withFastPath guesses that an address is in the contiguous mapping of its base pointer. The lanes
// in which it is not, or is misaligned, make the general access.
func (c *checker) withFastPath(t transfer, address ir.Value, from basePointer) results {
	if from.low == 0 || c.after.launch == nil || c.noFastPaths {
		return c.emit(t, ir.Global, address)
	}
	inside, device, covered := c.narrowCheck(t, address)
	if inside == 0 {
		inside, device, covered = c.wideCheck(t, address, from)
	}
	general, fast := t, t
	if t.Align < t.natural() {
		// A bare pointer is likely to be as aligned as what is read through it.
		fast.Align = t.natural()
		if pointer, offset := splitOffset(c.Func, address); c.Op(pointer) != ir.Add && t.Bytes != 12 && offset%uint64(t.Bytes) == 0 {
			fast.Align = t.Bytes
		}
		inside = c.And(inside, c.Is(c.Masked(c.Low(address), uint64(fast.Align-1)), 0))
	}
	if c.holds(inside) {
		c.mayTouch(t.stores(), extent{address, c.Long(uint64(t.Bytes))})
		return c.emit(fast, ir.Device, device)
	}
	if t.stores() && c.marksPages && !c.IsConst(c.known(c.LtU(covered.size, c.Long(leastMarkedBytes))), 1) {
		fast.Flags |= ir.Marks
		c.Value(ir.MayWrite, ir.Void, 1, covered.start, covered.size)
	} else {
		c.mayTouch(t.stores(), covered)
	}
	general.predicate, fast.predicate = c.AndNot(t.predicate, inside), c.And(t.predicate, inside)
	pointer := c.pointer(from)
	c.holds(c.isMapped(pointer, c.Long(1), false))
	return c.onDevice(fast, device, pointer, c.emit(general, ir.Global, address))
}

// onDevice makes a checked access. Lanes that skip it get the results given, or
// zeros. mapped is any mapped invariant.
func (c *checker) onDevice(t transfer, device, mapped ir.Value, otherwise results) results {
	predicate := t.predicate
	// lavapipe 26.2 makes a uniform load even in a branch that no lane takes, and it may find an
	// address uniform where we do not. So there a load is always made, from somewhere harmless if need be.
	unconditional := t.op == ir.Load && !c.skipsBranches
	if unconditional {
		harmless := c.Masked(c.deviceAddress(mapped), ^uint64(abi.MappingAlignment-1))
		t.predicate, device = c.Truth(true), c.Select(predicate, device, harmless)
	}
	found := c.emit(t, ir.Device, device)
	for i, v := range found {
		switch {
		case t.op == ir.Store:
		case otherwise != nil:
			found[i] = c.Select(predicate, v, otherwise[i])
		case unconditional:
			found[i] = c.Select(predicate, v, c.Word(0))
		}
	}
	return found
}

// splitOffset takes a small constant off an address. Accesses that differ in
// that alone can then share the rest.
func splitOffset(f *ir.Func, address ir.Value) (rest ir.Value, offset uint64) {
	if rest, offset, ok := f.WithConstant(address, ir.Add); ok && offset < 1<<16 {
		return rest, offset
	}
	return address, 0
}

// extent is the guest bytes that a fast path covers.
type extent struct{ start, size ir.Value }

// narrowCheck checks an invariant plus a scaled 32-bit index with one 32-bit
// compare. It returns zeros for any other address.
func (c *checker) narrowCheck(t transfer, address ir.Value) (inside, device ir.Value, covered extent) {
	address, offset := splitOffset(c.Func, address)
	start, index, shift := c.Long(0), c.Word(0), uint64(0)
	for terms, count := []ir.Value{address}, 0; len(terms) > 0; count++ {
		term := terms[0]
		terms = terms[1:]
		switch {
		case c.after.has(term):
			start = c.Add(start, term)
		case c.Op(term) == ir.Add && count < 8:
			terms = append(terms, c.Args(term)...)
		case !c.IsConst(index, 0):
			return 0, 0, covered
		default:
			index, shift = c.scaledIndex(term)
			if index == 0 {
				return 0, 0, covered
			}
		}
	}
	room := c.room(ir.MappingAfter, start, t.stores())
	if c.after.value(room) == 0 {
		return 0, 0, covered
	}
	// Below 2^31 it makes no difference how the index was extended.
	starts := c.less(room, c.Long(offset+uint64(t.Bytes)-1))
	count := c.Binary(ir.MinU, c.Down(c.Plus(starts, 1<<shift-1), uint32(shift)), c.Long(math.MaxInt32+1))
	device = c.Add(c.deviceAddress(start), c.Up(c.Widen(index), uint32(shift)))
	return c.LtU(index, c.Low(count)), c.Plus(device, int64(offset)), extent{start, room}
}

// scaledIndex matches an I32 that is extended either way, and perhaps shifted.
func (c *checker) scaledIndex(v ir.Value) (index ir.Value, shift uint64) {
	if c.Op(v) == ir.Pack && c.Op(c.Arg(v, 0)) == ir.Low { // LLVM shifts first, and then masks the top
		wide, count, shifted := c.WithConstant(c.Arg(c.Arg(v, 0), 0), ir.Shl)
		high, mask, masked := c.WithConstant(c.Arg(v, 1), ir.And)
		if shifted && masked && count < 16 && mask == 1<<count-1 && c.Op(high) == ir.High && c.Arg(high, 0) == c.Arg(c.Arg(v, 0), 0) {
			return c.Low(wide), count
		}
	}
	if inner, count, ok := c.WithConstant(v, ir.Shl); ok && count < 16 {
		v, shift = inner, count
	}
	if c.Op(v) != ir.Pack {
		return 0, 0
	}
	low, high := c.Arg(v, 0), c.Arg(v, 1)
	if signed, count, ok := c.WithConstant(high, ir.ShrS); c.IsConst(high, 0) || ok && signed == low && count == 31 {
		return low, shift
	}
	return 0, 0
}

func (c *checker) wideCheck(t transfer, address ir.Value, from basePointer) (inside, device ir.Value, covered extent) {
	address, offset := splitOffset(c.Func, address)
	pointer := c.pointer(from)
	if from.loaded || from.high != 0 { // the bits above the address may differ
		address, pointer = c.Masked(address, uint64(memory.Limit-1)), c.Masked(pointer, uint64(memory.Limit-1))
	}
	before := c.room(ir.MappingBefore, pointer, t.stores())
	covered = extent{c.Sub(pointer, before), c.Add(before, c.room(ir.MappingAfter, pointer, t.stores()))}
	starts, within := c.less(covered.size, c.Long(offset+uint64(t.Bytes)-1)), c.Sub(address, covered.start)
	return c.LtU(within, starts), c.Plus(c.Add(c.Sub(c.deviceAddress(pointer), before), within), int64(offset)), covered
}
