package cpu

import (
	"math/bits"
	host "sync/atomic"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// The arguments of a buffer access that follow its descriptor.
const (
	bufferIndex = 5 + iota
	bufferOffset
	bufferScalarOffset
)

// access carries out a Load, Store or Atomic a dword at a time, in some lanes, the lowest first.
func (w *wave) access(o *operation, lanes uint64) {
	a := o.Access()
	w.clearResults(o)
	if lanes == 0 {
		return
	}
	if a.Space == ir.LDS || a.Space == ir.Scratch {
		w.accessPrivate(o, a, lanes)
		return
	}
	data, size, pieces := o.in[1+a.Space.AddressArgs():], int(min(a.Bytes, 4)), a.Dwords()
	if o.Op == ir.Atomic {
		size, pieces = int(a.Bytes), 1
		w.atomics.Lock()
		defer w.atomics.Unlock()
	}
	w.view.badLane = bits.TrailingZeros64(lanes) // the first that has yet to pass
	var buffer texture.Buffer
	if a.Space == ir.Buffer {
		buffer = w.bufferOf(o)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		for i := range pieces {
			pointer := w.lane(o.in[1], lane) + 4*uint64(i)
			if a.Space == ir.Buffer {
				at, inside := buffer.Locate(w.bufferAccessOf(o, lane), uint32(i))
				pointer = at
				if !inside {
					continue
				}
			}
			switch o.Op {
			case ir.Load:
				w.setLane(o.out[i], lane, w.view.load(pointer, size))
			case ir.Store:
				w.view.store(pointer, size, w.lane(data[i], lane))
			default:
				if place := w.view.forAtomic(pointer, size); place != nil {
					w.updateShared(o, a, data, lane, place)
				}
			}
		}
		if w.view.problem == nil {
			w.view.badLane = bits.TrailingZeros64(lanes & (lanes - 1))
		}
	}
}

// accessPrivate serves LDS and scratch, whose bounds the program has checked.
func (w *wave) accessPrivate(o *operation, a ir.Access, lanes uint64) {
	bytes, stride := w.lds, uint64(0)
	if a.Space == ir.Scratch {
		bytes, stride = w.scratch, uint64(w.State.ScratchBytes)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		switch place := bytes[uint64(lane)*stride+w.lane(o.in[1], lane):][:a.Bytes]; o.Op {
		case ir.Load:
			w.setLane(o.out[0], lane, get(place))
		case ir.Store:
			put(place, w.lane(o.in[2], lane))
		default:
			w.update(o, a, o.in[2:], lane, place)
		}
	}
}

func (w *wave) update(o *operation, a ir.Access, operands []operand, lane int, place []byte) {
	old := get(place)
	put(place, w.updated(a, operands, lane, old))
	w.setLane(o.out[0], lane, old)
	w.found[lane] = uint32(old)
}

// updateShared is update for guest memory, where another process may have atomics of its own.
func (w *wave) updateShared(o *operation, a ir.Access, operands []operand, lane int, place []byte) {
	word := unsafe.Pointer(&place[0])
	if uintptr(word)%uintptr(len(place)) != 0 { // as pages that are shared never are
		w.update(o, a, operands, lane, place)
		return
	}
	for {
		old := get(place)
		now := w.updated(a, operands, lane, old)
		if a.Bytes == 8 && host.CompareAndSwapUint64((*uint64)(word), old, now) || a.Bytes == 4 && host.CompareAndSwapUint32((*uint32)(word), uint32(old), uint32(now)) {
			w.setLane(o.out[0], lane, old)
			w.found[lane] = uint32(old)
			return
		}
	}
}

func (w *wave) updated(a ir.Access, operands []operand, lane int, old uint64) uint64 {
	x, y, mode := w.lane(operands[0], lane), w.lane(operands[1], lane), uint32(w.lane(operands[2], 0))
	if a.Bytes == 8 {
		return atomic.Update64(a.Update, old, x, y, mode)
	}
	return uint64(atomic.Update32(a.Update, uint32(old), uint32(x), uint32(y), mode))
}

func (w *wave) bufferOf(o *operation) texture.Buffer {
	var d [4]uint32
	for i := range d {
		d[i] = uint32(w.lane(o.in[1+i], 0))
	}
	return texture.BufferOf(d)
}

func (w *wave) bufferAccessOf(o *operation, lane int) texture.BufferAccess {
	return bufferAccess(o.Op, o.Access(), uint32(lane), w.lane(o.in[bufferIndex], lane), w.lane(o.in[bufferOffset], lane), w.lane(o.in[bufferScalarOffset], lane))
}

func bufferAccess(op ir.Op, a ir.Access, lane uint32, index, offset, scalarOffset uint64) texture.BufferAccess {
	return texture.BufferAccess{
		Lane: lane, Index: uint32(index), Offset: uint32(offset), ScalarOffset: uint32(scalarOffset),
		Bytes: uint32(a.Bytes), Whole: a.Flags&ir.Whole != 0 || op == ir.Atomic,
	}
}
