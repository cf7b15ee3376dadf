package opt

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// buffer is the addressing of one access through a descriptor. The fields that
// choose among formulas are constants where the descriptor is an invariant, so
// that only one formula is left.
type buffer struct {
	s                           *specialiser
	base, stride, records       ir.Value
	check, swizzled, interleave ir.Value // interleave is log2 of the records that share a run
	index, offset, scalarOffset ir.Value
}

func (s *specialiser) buffer(address []ir.Value) *buffer {
	words := address[:4]
	guarded := func(f descriptor.BufferField) ir.Value { return s.known(s.Field(words, f)) }
	b := &buffer{s: s,
		base:   s.Pack(words[0], s.Field(words, descriptor.BufferBaseHigh)),
		stride: s.Field(words, descriptor.BufferStride), records: s.Field(words, descriptor.BufferRecords),
		check: guarded(descriptor.BufferCheck), swizzled: s.NonZero(guarded(descriptor.BufferSwizzle)),
		interleave: s.Plus(s.Field(words, descriptor.BufferIndexStride), 3),
		index:      s.Add(address[4], s.Mul(s.Lane(), guarded(descriptor.BufferAddLane))),
		offset:     address[5], scalarOffset: address[6],
	}
	return b
}

// isRaw reports whether the buffer is plain bytes, of which it has b.records.
func (b *buffer) isRaw() bool {
	s := b.s
	return s.IsConst(b.check, descriptor.CheckOffset) && s.IsConst(b.swizzled, 0) && s.IsConst(b.index, 0)
}

// extent bounds, as an I64 from the base, the bytes that end so far after the
// offset of an access which passes the range check. It returns none if the check
// leaves that open.
func (b *buffer) extent(end uint32) ir.Value {
	s := b.s
	if b.isRaw() {
		return s.Widen(b.records)
	}
	byIndex := s.IsConst(b.check, descriptor.CheckIndex) || s.IsConst(b.check, descriptor.CheckIndexAndStride)
	if !byIndex || !s.IsConst(b.swizzled, 0) || !s.after.has(b.offset) || !s.after.has(b.scalarOffset) {
		return 0
	}
	last := s.Mul(s.Widen(s.less(b.records, s.Word(1))), s.Widen(b.stride))
	size := s.Plus(s.Add(last, s.Add(s.Widen(b.offset), s.Widen(b.scalarOffset))), int64(end))
	if !s.holds(s.LtU(size, s.Long(1<<32))) { // or the distance would wrap
		return 0
	}
	return size
}

// holds is the range check for the bytes that end so far after the offset.
func (b *buffer) holds(end uint32) ir.Value {
	s := b.s
	// Whatever is invariant goes to the right, which leaves one compare.
	moving, still := b.offset, b.scalarOffset
	if s.after.has(moving) {
		moving, still = still, moving
	}
	byOffset := s.LtU(moving, s.less(s.less(b.records, still), s.Word(end-1)))
	if b.isRaw() {
		return byOffset
	}
	byIndex := s.LtU(b.index, b.records)
	byBoth := s.And(byIndex, s.LtU(b.offset, s.less(b.stride, s.Word(end-1))))
	structured := s.Or(s.Is(b.check, descriptor.CheckIndexAndStride), s.And(b.swizzled, s.NonZero(b.stride)))
	return s.Select(s.Is(b.check, descriptor.CheckIndex), byIndex,
		s.Select(s.Is(b.check, descriptor.CheckNotEmpty), s.NonZero(b.records),
			s.Select(structured, byBoth, byOffset)))
}

// within is the distance from the base of the byte so far after the offset.
func (b *buffer) within(extra uint32) ir.Value {
	s := b.s
	offset := s.Plus(b.offset, int64(extra))
	at := s.Add(s.Mul(b.index, b.stride), offset)
	if !s.IsConst(b.swizzled, 0) {
		run := s.ShrU(b.index, b.interleave)
		row := s.Shl(s.Add(s.Mul(run, b.stride), s.Masked(offset, ^uint64(3))), b.interleave)
		column := s.Add(s.Up(s.Sub(b.index, s.Shl(run, b.interleave)), 2), s.Masked(offset, 3))
		at = s.Select(b.swizzled, s.Add(row, column), at)
	}
	return s.Add(at, b.scalarOffset)
}
