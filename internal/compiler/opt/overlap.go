package opt

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// orderOverlaps sees to stores in which one lane may write part of what another
// does, which a host would mix in any way. The pieces of an instruction are put in
// their order, and the lanes of a piece in theirs. Lanes with one and the same
// address race on the hardware too, and are left alone.
func (o *optimiser) orderOverlaps() {
	if !o.Has(ir.Store) {
		return
	}
	var serial, synced, checked []ir.Value
	o.withAddresses(func(a *addresses) {
		for _, pieces := range storesByInstruction(o.Func) {
			if len(pieces) > 1 && o.Nodes[pieces[0]].Access().Space != ir.Buffer && !a.piecesApart(pieces) {
				synced = append(synced, pieces[1:]...)
			}
			for _, store := range pieces {
				switch apart, ifStrideAllows := a.lanesApart(store); {
				case !apart:
					serial = append(serial, store)
				case ifStrideAllows:
					checked = append(checked, store)
				}
			}
		}
	})
	o.syncBefore(synced)
	for _, store := range checked {
		o.insertBefore(store, func(s *specialiser) {
			args, bytes := s.Args(store), s.Nodes[store].Access().Bytes
			s.Stop(s.AndNot(args[0], s.strideAllows(args[1:5], args[5], args[6], bytes)), overlappingRecords, s.Field(args[1:5], descriptor.BufferStride))
		})
	}
	for _, store := range serial {
		o.serialise(store)
	}
	if len(serial) > 0 {
		if o.WholeWaves == "" {
			o.WholeWaves = fmt.Sprintf("the instruction at %#x may store over part of another lane's store", o.Nodes[serial[0]].At)
		}
		o.Tidy()
	}
}

var overlappingRecords = ir.Problem{What: "a store through a descriptor that is picked at run time, whose stride of %d lets lanes overlap, is not supported"}

func scopeOf(space ir.Space) uint64 {
	if space == ir.LDS {
		return 0
	}
	return ir.OrdersGuestMemory
}

// storesByInstruction groups the stores to shared memory. Those to a buffer are the
// sizes that a typed store may have, which exclude each other.
func storesByInstruction(f *ir.Func) (groups [][]ir.Value) {
	all, start := f.Find(stores), 0
	all = slices.DeleteFunc(all, func(v ir.Value) bool {
		space := f.Nodes[v].Access().Space
		return space == ir.Scratch || space == ir.Device
	})
	continues := func(last, n *ir.Node) bool {
		a := n.Access()
		return last.At == n.At && last.Block == n.Block && last.Access().Space == a.Space && (a.Space != ir.Buffer || a.Bytes > last.Access().Bytes)
	}
	groups = arena.Room[[]ir.Value](f.Arena, len(all))
	for end := 1; end <= len(all); end++ {
		if end == len(all) || !continues(&f.Nodes[all[end-1]], &f.Nodes[all[end]]) {
			groups, start = append(groups, all[start:end]), end
		}
	}
	return groups
}

var stores = ir.Ops(ir.Store)

// piecesApart reports whether no lane's piece can meet a different piece of another lane.
func (a *addresses) piecesApart(pieces []ir.Value) bool {
	base, _ := splitOffset(a.Func, a.Arg(pieces[0], 1))
	size := a.Nodes[pieces[0]].Access().Bytes
	offsets := make([]int64, 0, 8)
	for _, piece := range pieces {
		rest, offset := splitOffset(a.Func, a.Arg(piece, 1))
		if a.Op(base) == ir.Const && a.Op(rest) == ir.Const {
			rest, offset = base, a.Nodes[rest].Imm
		}
		meets := func(other int64) bool { return max(other-int64(offset), int64(offset)-other) < int64(size) }
		if rest != base || slices.ContainsFunc(offsets, meets) {
			return false
		}
		offsets = append(offsets, int64(offset))
	}
	hull := uint64(slices.Max(offsets)-slices.Min(offsets)) + uint64(size)
	return a.strideOf(base) >= hull || a.congruent(base, zerosToHold(hull)) ||
		a.bytesApart(address{base}, laneBytes{offsets: offsets, size: int64(size), mayCoincide: true})
}

// lanesApart reports whether any two lanes of a store write the same bytes or
// different ones. That may hang on the stride of a descriptor that the host cannot see.
func (a *addresses) lanesApart(store ir.Value) (apart, ifStrideAllows bool) {
	at, size := a.addressOf(store), a.Nodes[store].Access().Bytes
	n := zerosToHold(uint64(size))
	switch resource, index, offset := at[:4], at[4], at[5]; {
	case size == 1:
		return true, false
	case !at.inBuffer():
		apart = a.strideOf(at[0]) >= uint64(size) || a.congruent(at[0], n)
	case !a.congruent(offset, n), a.aliased && a.Divergent(index):
	case a.before.all(resource):
		apart = a.holds(a.strideAllows([]ir.Value{1: a.carry(resource[1]), 3: a.carry(resource[3])}, index, offset, size))
	case !a.Divergent(index) || !a.Divergent(offset):
		return true, true
	}
	return apart || a.bytesApart(at, laneBytes{offsets: []int64{0}, size: int64(size), mayCoincide: true}), false
}

// strideAllows is the condition that a buffer's records keep stores whose offsets are congruent apart.
func (s *specialiser) strideAllows(resource []ir.Value, index, offset ir.Value, size uint8) ir.Value {
	stride := s.Field(resource, descriptor.BufferStride)
	allows := s.LeU(s.Word(uint32(size)-1), s.Plus(stride, -1))
	if s.Divergent(offset) {
		allows = s.Is(s.Masked(stride, 1<<zerosToHold(uint64(size))-1), 0)
	}
	if s.Divergent(index) {
		return allows
	}
	return s.Or(allows, s.Is(s.Field(resource, descriptor.BufferAddLane), 0))
}

// zerosToHold are those of the least power of two that is at least bytes.
func zerosToHold(bytes uint64) zeros { return zeros(bits.Len64(bytes - 1)) }

// strideOf matches a uniform plus a multiple of a constant that cannot wrap, and returns
// the constant, or 0.
func (a *addresses) strideOf(v ir.Value) uint64 {
	args := a.Args(v)
	switch x, stride, multiplied := a.WithConstant(v, ir.Mul); {
	case a.aliased:
	case multiplied && a.Type(v) == ir.I32 && (a.values.Of(x).High+1)*stride <= 1<<32:
		return stride
	case a.Op(v) == ir.Pack && a.Op(args[0]) == ir.Mul && (a.Op(args[1]) == ir.MulHighU || a.Op(args[1]) == ir.MulHighS) &&
		slices.Equal(a.Args(args[0]), a.Args(args[1])): // a product in 64 bits
		if _, stride, multiplied := a.WithConstant(args[0], ir.Mul); multiplied && stride < 1<<16 {
			return stride
		}
	case a.Op(v) == ir.Add && !a.Divergent(args[0]):
		return a.strideOf(args[1])
	case (a.Op(v) == ir.Add || a.Op(v) == ir.Pack) && !a.Divergent(args[1]):
		return a.strideOf(args[0])
	}
	return 0
}

// congruent reports whether all lanes agree in the low n bits of v.
func (a *addresses) congruent(v ir.Value, n zeros) bool {
	type term struct {
		ir.Value
		zeros zeros
	}
	const mostTerms = 32
	aligned := make([]term, 0, mostTerms)
	for terms, count := append(make([]term, 0, 2*mostTerms+1), term{v, n}), 0; len(terms) > 0; count++ {
		t := terms[0]
		terms = terms[1:]
		x, shift, shifted := a.WithConstant(t.Value, ir.Shl)
		switch op, args := a.Op(t.Value), a.Args(t.Value); {
		case t.zeros == 0 || !a.Divergent(t.Value):
		case count < mostTerms && shifted:
			terms = append(terms, term{x, t.zeros - min(t.zeros, zeros(shift))})
		case count < mostTerms && (op == ir.Add || op == ir.Sub || op == ir.Or || op == ir.Xor):
			terms = append(terms, term{args[0], t.zeros}, term{args[1], t.zeros})
		case count < mostTerms && (op == ir.Pack || op == ir.Low):
			terms = append(terms, term{args[0], t.zeros})
		case a.aligner.possible.Zeros(t.Value) < t.zeros:
			return false
		default:
			aligned = append(aligned, t)
		}
	}
	for _, t := range aligned {
		a.aligner.rely(t.Value, t.zeros)
	}
	return true
}

// syncBefore puts a WaveSync before each of some stores, which are in their order.
func (o *optimiser) syncBefore(stores []ir.Value) {
	b := ir.NewEditor(o.Func)
	for len(stores) > 0 {
		b.Block = o.Nodes[stores[0]].Block
		block := &o.Blocks[b.Block]
		values := block.Values
		block.Values = arena.Room[ir.Value](o.Arena, len(values)+min(len(values), len(stores)))
		for _, v := range values {
			if len(stores) > 0 && v == stores[0] {
				b.At, stores = o.Nodes[v].At, stores[1:]
				b.Value(ir.WaveSync, ir.Void, scopeOf(o.Nodes[v].Access().Space))
			}
			block.Values = append(block.Values, v)
		}
	}
}

// insertBefore puts the values that build makes right before v.
func (o *optimiser) insertBefore(v ir.Value, build func(s *specialiser)) {
	s := o.inPlace()
	s.Block, s.At = o.Nodes[v].Block, o.Nodes[v].At
	values := o.Blocks[s.Block].Values
	at := slices.Index(values, v)
	o.Blocks[s.Block].Values = append(arena.Room[ir.Value](o.Arena, len(values)+16), values[:at]...)
	build(s)
	o.Blocks[s.Block].Values = append(o.Blocks[s.Block].Values, values[at:]...)
}

// serialise makes a store a loop that gives each lane an iteration, or all of them one
// if their addresses turn out to be congruent. The hazards pass orders the iterations.
func (o *optimiser) serialise(store ir.Value) {
	var overlaps ir.Value
	o.insertBefore(store, func(s *specialiser) {
		a := s.Nodes[store].Access()
		predicate, at, _ := a.Split(s.Args(store))
		start, interleaved := s.Low(s.Widen(at[0])), s.Truth(false)
		if a.Space == ir.Buffer {
			b := s.buffer(at)
			start, interleaved = b.within(0), b.swizzled
		}
		distance := s.Sub(start, s.Value(ir.FirstLane, ir.I32, 0, start, predicate))
		overlaps = s.Any(s.And(predicate, s.Or(interleaved, s.NonZero(s.Masked(distance, 1<<zerosToHold(uint64(a.Bytes))-1)))))
	})
	loop := o.Isolate(store)
	lane := o.NewPhi(loop, ir.I32, false)
	o.insertBefore(store, func(s *specialiser) {
		next := s.Plus(lane, 1)
		predicate := s.And(s.Arg(store, 0), s.Or(s.Not(overlaps), s.Eq(s.Lane(), lane)))
		o.Args(store)[0] = predicate
		again := s.And(overlaps, s.LtU(next, s.Word(s.Wave)))
		o.Blocks[loop].Cond = again
		o.SetArgs(lane, []ir.Value{s.Word(0), next})
	})
	o.Link(loop, loop)
	slices.Reverse(o.Blocks[loop].Succs)
}
