package opt

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// aliasSet is what is known of the bytes that some accesses touch.
type aliasSet struct {
	lds, writes bool
	// combines: an atomic whose result is unused, and whose order among its
	// like does not matter.
	combines bool
	update   atomic.Op
	wide     bool     // the update has 64 bits
	store    ir.Value // the first of an instruction's pieces, which the overlaps pass has ordered

	// cached: a scalar load that need not see earlier stores. It still precedes later ones.
	cached bool

	base    basePointer // of guest memory
	address address     // if all have one and the same, and it varies
	size    uint8       // of an access there

	bytes   ranges.Interval // of LDS
	columns uint16          // which of each 16 bytes of LDS
}

// equals first looks at the fields in which most differ.
func (p *aliasSet) equals(q *aliasSet) bool {
	return p.address[0] == q.address[0] && p.bytes.Low == q.bytes.Low && *p == *q
}

func (p aliasSet) blurred(degree int) aliasSet {
	if degree > 0 && !p.writes || degree > 1 {
		p.address, p.size, p.store, p.bytes, p.columns = address{}, 0, 0, ranges.Full(ir.I32), 0xffff
	}
	if degree > 2 {
		p = aliasSet{lds: p.lds, writes: p.writes, cached: p.cached, bytes: p.bytes, columns: p.columns}
	}
	return p
}

func (h *hazards) aliasSetOf(v ir.Value) (p aliasSet, shared bool) {
	n, args := &h.Nodes[v], h.Args(v)
	if n.Op == ir.CallMemory {
		p.writes, p.base = h.Callee(v).Effect == builtin.Writes, h.baseOf(v)
		return p, true
	}
	a := n.Access()
	if a.Space == ir.Scratch || a.Space == ir.Device {
		return p, false
	}
	p.lds, p.writes = a.Space == ir.LDS, n.Op != ir.Load
	p.cached = a.Flags&(ir.Scalar|ir.Coherent) == ir.Scalar && !h.acquiresScalars
	if n.Op == ir.Store {
		p.store = h.firstPiece[v]
	} else if n.Op == ir.Atomic && a.Update >= atomic.Add && a.Update <= atomic.Xor && h.uses()[v] == 0 {
		p.combines, p.update, p.wide = true, a.Update, a.Bytes == 8
	}
	if a.Space == ir.LDS {
		p.bytes = h.values.Of(args[1])
		p.bytes.High += uint64(a.Bytes) - 1
		base, offset := splitOffset(h.Func, args[1])
		for start, step := offset, uint64(1)<<h.values.Zeros(base); start < offset+16; start += step {
			p.columns |= bits.RotateLeft16(1<<a.Bytes-1, int(start%16))
		}
		return p, true
	}
	if at := h.addressOf(v); h.varies(at) {
		p.address, p.size = at, a.Bytes
	}
	p.base = h.baseOf(v)
	return p, true
}

// baseOf returns no base pointer for an access that may be anywhere.
func (h *hazards) baseOf(access ir.Value) basePointer {
	if h.before.launch == nil {
		return basePointer{}
	}
	if base := h.basePointers.ofAccess(access); !base.loaded {
		return base
	}
	return basePointer{}
}

// conflict reports whether one lane's first access may touch what another's
// second does, so that their order matters.
func (h *hazards) conflict(first, second *aliasSet, sameIteration bool) bool {
	switch {
	case first.lds != second.lds, !first.writes && !second.writes, second.cached,
		first.combines && second.combines && first.update == second.update && first.wide == second.wide,
		sameIteration && first.store != 0 && first.store == second.store:
		return false
	case first.lds:
		return first.bytes.Overlaps(second.bytes) && first.columns&second.columns != 0
	}
	if sameIteration && first.address[0] != 0 {
		at, offset := h.withoutOffset(first.address)
		if other, otherOffset := h.withoutOffset(second.address); other == at {
			return !h.bytesApart(at, laneBytes{offsets: slices.Compact([]int64{offset, otherOffset}), size: int64(max(first.size, second.size))})
		}
	}
	if h.anyMayAlias || first.base.low == 0 || second.base.low == 0 || first.base == second.base {
		return true
	}
	a, b := h.bytesFrom(first.base), h.bytesFrom(second.base)
	return !h.holds(h.Or(h.LtU(a.high, b.low), h.LtU(b.high, a.low)))
}

// bytesFrom bounds all the accesses that have a base pointer.
func (h *hazards) bytesFrom(base basePointer) launchRange {
	all, known := h.reached[base]
	for i := 0; !known && i < len(h.events); i++ {
		if e := &h.events[i]; !e.shared || e.base != base {
			continue
		} else if bytes := h.bytesOf(e.v); all.low == 0 {
			all = bytes
		} else {
			all = h.hull(all, bytes)
		}
	}
	h.reached[base] = all
	return all
}
