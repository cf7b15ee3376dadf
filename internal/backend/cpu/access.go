package cpu

import (
	"encoding/binary"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// access carries out a Load, Store or Atomic in some lanes, the lowest first.
func (w *wave) access(s *step, lanes uint64) {
	a := s.Access()
	if lanes != ^uint64(0)>>(64-s.lanes) || a.Space == ir.Buffer {
		w.clearResults(s)
	} else if s.Op == ir.Load && a.Space == ir.Global && a.Bytes >= 4 && w.loadWhole(s) {
		return
	}
	if lanes == 0 {
		return
	}
	if a.Space == ir.LDS || a.Space == ir.Scratch {
		w.accessPrivate(s, a, lanes)
		return
	}
	if s.Op == ir.Atomic {
		w.atomics.Lock()
		defer w.atomics.Unlock()
	}
	data, size, pieces := s.in[1+a.Space.AddressArgs():], int(min(a.Bytes, 4)), a.Dwords()
	if s.Op == ir.Atomic {
		size, pieces = int(a.Bytes), 1
	}
	var buffer texture.Buffer
	if a.Space == ir.Buffer {
		buffer = texture.BufferOf([4]uint32{uint32(w.values[s.in[1]]), uint32(w.values[s.in[2]]), uint32(w.values[s.in[3]]), uint32(w.values[s.in[4]])})
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := slot(bits.TrailingZeros64(lanes))
		for i := range pieces {
			pointer := w.values[s.in[1]+lane] + 4*uint64(i)
			if a.Space == ir.Buffer {
				at, inside := buffer.Locate(bufferAccess(s.Op, a, uint32(lane), w.values[s.in[5]+lane], w.values[s.in[6]+lane], w.values[s.in[7]+lane]), uint32(i))
				if pointer = at; !inside {
					continue
				}
			}
			switch {
			case s.Op == ir.Load:
				w.values[s.out[i]+lane] = w.view.load(pointer, size)
			case s.Op == ir.Store:
				w.view.store(pointer, size, w.values[data[i]+lane])
			default:
				if place := w.view.forAtomic(pointer, size); place != nil {
					w.update(s, a, data, lane, place)
				}
			}
		}
	}
}

// loadWhole serves a load of dwords by all lanes from one region, which is how
// most are. It reports whether this was one. Paged memory must see each address.
func (w *wave) loadWhole(s *step) bool {
	addresses := w.at(s.abc[1], s.lanes)
	if w.space.Fetch != nil || w.view.bytes(memory.Cut(addresses[0]), 1, false) == nil {
		return false
	}
	bytes, start := w.view.recent.Bytes, uint64(w.view.recent.Start)
	for word, out := range s.out {
		d := w.at(out, s.lanes)[:len(addresses)]
		for i, address := range addresses {
			at := uint64(memory.Cut(address+4*uint64(word))) - start
			if at >= uint64(len(bytes)) || at+4 > uint64(len(bytes)) {
				return false
			}
			d[i] = uint64(binary.LittleEndian.Uint32(bytes[at : at+4]))
		}
	}
	return true
}

// accessPrivate serves LDS and scratch, whose bounds the program has checked.
func (w *wave) accessPrivate(s *step, a ir.Access, lanes uint64) {
	bytes, stride, addresses := w.lds, uint64(0), w.at(s.in[1], s.lanes)
	if a.Space == ir.Scratch {
		bytes, stride = w.scratch, uint64(w.State.ScratchBytes)
	}
	if s.Op == ir.Store && a.Bytes == 4 && stride == 0 && lanes == ^uint64(0)>>(64-s.lanes) {
		words := w.at(s.in[2], s.lanes)[:len(addresses)]
		for i, address := range addresses {
			binary.LittleEndian.PutUint32(bytes[address:address+4], uint32(words[i]))
		}
		return
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := slot(bits.TrailingZeros64(lanes))
		switch place := bytes[uint64(lane)*stride+addresses[lane]:][:a.Bytes]; s.Op {
		case ir.Load:
			w.values[s.out[0]+lane] = get(place)
		case ir.Store:
			put(place, w.values[s.in[2]+lane])
		default:
			w.update(s, a, s.in[2:], lane, place)
		}
	}
}

func (w *wave) update(s *step, a ir.Access, operands []slot, lane slot, place []byte) {
	old, x, y, mode := get(place), w.values[operands[0]+lane], w.values[operands[1]+lane], uint32(w.values[operands[2]])
	if a.Bytes == 8 {
		put(place, atomic.Update64(a.Update, old, x, y, mode))
	} else {
		put(place, uint64(atomic.Update32(a.Update, uint32(old), uint32(x), uint32(y), mode)))
	}
	w.values[s.out[0]+lane] = old
}

func bufferAccess(op ir.Op, a ir.Access, lane uint32, index, offset, scalarOffset uint64) texture.BufferAccess {
	return texture.BufferAccess{
		Lane: lane, Index: uint32(index), Offset: uint32(offset), ScalarOffset: uint32(scalarOffset),
		Bytes: uint32(a.Bytes), Whole: a.Flags&ir.Whole != 0 || op == ir.Atomic,
	}
}
