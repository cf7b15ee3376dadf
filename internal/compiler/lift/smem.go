package lift

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// scalarPort gives the port for the bytes at an offset from an SMEM
// instruction's address.
type scalarPort func(l *lifter, extra int64) port

func init() {
	for prefix, at := range map[string]scalarPort{"s_": scalarPointer(0), "s_scratch_": scalarPointer(6), "s_buffer_": (*lifter).scalarBuffer} {
		for _, width := range []string{"dword", "dwordx2", "dwordx4", "dwordx8", "dwordx16"} {
			define(prefix+"load_"+width, func(l *lifter) {
				var words []ir.Value
				for count := int(l.in.Dst.Dwords); len(words) < count; {
					a := ir.Access{Bytes: uint8(4 * min(count, 4)), Align: 4, Flags: ir.Scalar}
					words = append(words, at(l, int64(4*len(words)))(ir.Load, a, l.Truth(true))...)
				}
				l.setWords(l.in.Dst, words)
			})
			define(prefix+"store_"+width, func(l *lifter) {
				l.Value(ir.Fence, ir.Void, uint64(ir.AcquireScalar)) // scalar loads do see these
				at(l, 0)(ir.Store, ir.Access{Bytes: 4 * l.in.Data.Dwords, Align: 4}, l.oneLane(), l.words(l.in.Data)...)
			})
		}
		for name, update := range updates {
			for suffix, bytes := range map[string]uint8{"": 4, "_x2": 8} {
				define(prefix+"atomic_"+name+suffix, func(l *lifter) {
					l.Value(ir.Fence, ir.Void, uint64(ir.AcquireScalar))
					l.setWords(l.in.Dst, l.fromOneLane(l.atomicOn(at(l, 0), update, bytes, l.oneLane(), l.words(l.in.Data))))
				})
			}
		}
	}
}

// oneLane is the lane that acts for the whole wave.
func (l *lifter) oneLane() ir.Value { return l.Is(l.Lane(), 0) }

func (l *lifter) fromOneLane(words []ir.Value) []ir.Value {
	for i, word := range words {
		words[i] = l.Shuffle(word, l.Word(0))
	}
	return words
}

// scalarPointer shifts the offset register left, and ignores the low two bits
// of each part of the address.
func scalarPointer(shift uint32) scalarPort {
	return func(l *lifter, extra int64) port {
		address := l.Masked(l.scalar(l.in.Base), ^uint64(3))
		if offset := l.scalar(l.in.SOffset); !l.IsConst(offset, 0) {
			address = l.Add(address, l.Widen(l.Masked(l.Up(offset, shift), ^uint64(3))))
		}
		return l.direct(ir.Global, l.Plus(address, int64(l.in.Imm&^3)+extra))
	}
}

// scalarBuffer reads only the base and the size from its descriptor.
func (l *lifter) scalarBuffer(extra int64) port {
	d := l.words(l.in.Base)
	size := l.wideProduct(signednesses[0], l.Binary(ir.MaxU, l.Field(d, descriptor.BufferStride), l.Word(1)), l.Field(d, descriptor.BufferRecords))
	offset := l.Masked(l.Plus(l.scalar(l.in.SOffset), int64(l.in.Imm)), ^uint64(3))
	return l.direct(ir.Buffer,
		l.Masked(d[0], ^uint64(3)), l.Field(d, descriptor.BufferBaseHigh),
		l.Select(l.Is(l.High(size), 0), l.Low(size), l.Word(^uint32(0))), l.Word(descriptor.RawBufferWord),
		l.Word(0), l.Plus(offset, extra), l.Word(0))
}
