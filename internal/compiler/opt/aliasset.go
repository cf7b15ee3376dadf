package opt

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// aliasSet is what is known of the bytes that some accesses touch.
type aliasSet struct {
	lds, writes bool
	// combines: an atomic whose result is unused, and whose order among its
	// like does not matter.
	combines bool
	update   atomic.Op
	at       ir.Offset // of a store, whose pieces are one event; otherwise -1

	region  region
	address address // if all have one and the same, and it varies
	size    uint8   // of an access there

	bytes   interval // of LDS
	columns uint16   // which of each 16 bytes of LDS
}

// address is an access's arguments that say where it is: a pointer, or a
// buffer's descriptor, index, offset and scalar offset.
type address [7]ir.Value

// region is the span of a base pointer, or with a size the bytes of a raw buffer or
// of an image.
type region struct {
	basePointer
	size ir.Value
}

func (p aliasSet) blurred(degree int) aliasSet {
	if degree > 0 && !p.writes || degree > 1 {
		p.address, p.size, p.at, p.bytes, p.columns = address{}, 0, -1, anyWord, 0xffff
	}
	if degree > 2 {
		p = aliasSet{lds: p.lds, writes: p.writes, at: -1, bytes: p.bytes, columns: p.columns}
	}
	return p
}

func (h *hazards) footprintOf(v ir.Value) (p aliasSet, shared bool) {
	n, args := &h.Nodes[v], h.Args(v)
	p.at = -1
	if n.Op == ir.CallMemory {
		p.writes, p.region = h.Routine(v).Effect == routine.Writes, h.sized(h.basePointers.ofAccess(v), args[1], args[2])
		return p, true
	}
	a := n.Access()
	if a.Space == ir.Scratch || a.Space == ir.Device || a.Flags&(ir.Scalar|ir.Coherent) == ir.Scalar {
		return p, false
	}
	p.lds, p.writes = a.Space == ir.LDS, n.Op != ir.Load
	if n.Op == ir.Store {
		p.at = n.At
	} else if n.Op == ir.Atomic && a.Update >= atomic.Add && a.Update <= atomic.Xor && h.uses()[v] == 0 {
		p.combines, p.update = true, a.Update
	}
	switch a.Space {
	case ir.LDS:
		p.bytes = h.bounds()[args[1]]
		p.bytes.high += uint64(a.Bytes) - 1
		base, offset := splitOffset(h.Func, args[1])
		for start := offset; start < offset+16; start += 1 << h.aligned()[base] {
			p.columns |= bits.RotateLeft16(1<<a.Bytes-1, int(start%16))
		}
	case ir.Buffer:
		p.region = region{basePointer: h.basePointers.ofAccess(v)}
		if words := args[1:5]; h.basePointers.launch != nil && h.basePointers.all(words) && h.IsConst(args[5], 0) && h.isRaw(words) {
			p.region = h.sized(p.region.basePointer, words[0], words[2])
		}
		if h.Divergent(args[5]) || h.Divergent(args[6]) {
			p.address, p.size = address(args[1:8]), a.Bytes
		}
	default:
		p.region = region{basePointer: h.basePointers.ofAccess(v)}
		if h.Divergent(args[1]) {
			p.address[0], p.size = args[1], a.Bytes
		}
	}
	if p.region.loaded {
		p.region = region{}
	}
	return p, true
}

// isRaw and isLinear may go by this dispatch alone: the memory pass assumes the same fields.
func (h *hazards) isRaw(descriptor []ir.Value) bool {
	return ir.BufferCheck.Of(h.wordsOf(descriptor)) == ir.CheckOffset && h.isLinear(descriptor)
}

func (h *hazards) isLinear(descriptor []ir.Value) bool {
	words := h.wordsOf(descriptor)
	return ir.BufferSwizzle.Of(words)|ir.BufferAddLane.Of(words) == 0
}

func (h *hazards) wordsOf(descriptor []ir.Value) (words [4]uint32) {
	for i, word := range descriptor {
		words[i] = uint32(h.basePointers.value(word))
	}
	return words
}

func (h *hazards) sized(from basePointer, start, size ir.Value) region {
	if from.low == start && h.basePointers.launch != nil && h.basePointers.has(size) {
		return region{from, size}
	}
	return region{basePointer: from}
}

// conflict reports whether one lane's first access may touch what another's
// second does, so that their order matters.
func (h *hazards) conflict(first, second *aliasSet, sameTurn bool) bool {
	switch {
	case first.lds != second.lds, !first.writes && !second.writes,
		first.combines && second.combines && first.update == second.update,
		sameTurn && first.at >= 0 && first.at == second.at:
		return false
	case first.lds:
		return first.bytes.meets(second.bytes) && first.columns&second.columns != 0
	case sameTurn && first.address[0] != 0 && first.address == second.address:
		return !h.ownElements(first.address, max(first.size, second.size))
	case first.region.low == 0 || second.region.low == 0 || first.region == second.region:
		return true
	case h.basePointers.launch == nil:
		return first.writes && !second.writes
	}
	a, b := first.region, second.region
	if h.extent(a).meets(h.extent(b)) {
		return true
	}
	h.facts = append(h.facts, func(s *specialiser) ir.Value { return s.apart(a, b) })
	return false
}

func (h *hazards) extent(r region) interval {
	start := h.basePointers.address(r.basePointer)
	if r.size != 0 {
		return interval{uint64(start), uint64(start) + max(h.basePointers.value(r.size), 1) - 1}
	}
	span, _ := h.basePointers.launch.Memory.Span(start)
	return interval{uint64(span.Start), uint64(span.End()) - 1}
}

// apart is the condition that two regions do not overlap.
func (s *specialiser) apart(a, b region) ir.Value {
	ends := func(r region) (start, end ir.Value) {
		pointer := s.Masked(s.pointer(r.basePointer), uint64(memory.Limit-1))
		if r.size != 0 {
			return pointer, s.Add(pointer, s.Widen(s.carry(r.size)))
		}
		return s.Sub(pointer, s.span(ir.SpanBefore, pointer)), s.Add(pointer, s.span(ir.SpanAfter, pointer))
	}
	aStart, aEnd := ends(a)
	bStart, bEnd := ends(b)
	return s.Or(s.LeU(aEnd, bStart), s.LeU(bEnd, aStart))
}
