package cpu

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// A bulk is an access of which each lane is either skipped or wholly within one
// run of host bytes, so that it cannot fault.
type bulk struct {
	bytes   []byte
	offsets []uint32
	lanes   uint64
}

// accessInBulk reports whether it could serve a Load or Store with one look-up
// of memory. Otherwise it has changed nothing.
func (w *wave) accessInBulk(o *operation, lanes uint64) bool {
	a := o.Access()
	if o.Op == ir.Atomic || lanes == 0 {
		return false
	}
	if !o.Divergent {
		return o.Op == ir.Load && w.loadUniform(o, a)
	}
	b, ok := bulk{w.lds, w.offsets[:w.program.Wave], lanes}, true
	switch a.Space {
	case ir.LDS:
		b.offsets = w.vector(o.in[1].low)
	case ir.Scratch:
		b.bytes = w.scratch
		for lane, address := range w.vector(o.in[1].low) {
			b.offsets[lane] = uint32(lane)*w.State.ScratchBytes + address
		}
	case ir.Buffer:
		ok = w.locateInBuffer(&b, o)
	default:
		ok = w.locateGlobal(&b, o)
	}
	switch {
	case !ok:
		return false
	case o.Op == ir.Store:
		w.scatter(&b, o.in[1+a.Space.AddressArgs():], a.Bytes)
	default:
		w.gather(&b, o.out, a.Bytes)
	}
	return true
}

func (w *wave) loadUniform(o *operation, a ir.Access) bool {
	pointer, whole := w.scalars[o.in[1].low], a.Space == ir.Global
	if a.Space == ir.Buffer {
		pointer, whole = w.bufferOf(o).LocateWhole(w.bufferAccessOf(o, 0))
	}
	if !whole || a.Bytes < 4 {
		return false
	}
	bytes := w.view.bytes(memory.Cut(pointer), int(a.Bytes), false)
	for i := range len(bytes) / 4 {
		w.scalars[o.out[i].low] = uint64(binary.LittleEndian.Uint32(bytes[4*i:]))
	}
	return bytes != nil
}

func (w *wave) locateInBuffer(b *bulk, o *operation) bool {
	if o.in[bufferScalarOffset].form != scalar {
		return false
	}
	buffer, size := w.bufferOf(o), uint32(o.Access().Bytes)
	inside, partly := buffer.LocateWave(b.offsets, w.vector(o.in[bufferIndex].low), w.vector(o.in[bufferOffset].low), uint32(w.scalars[o.in[bufferScalarOffset].low]), size)
	if b.lanes&partly != 0 {
		return false
	}
	b.lanes &= inside
	return b.lanes == 0 || w.place(b, o, memory.Cut(buffer.Base()))
}

// locateGlobal takes the addresses that lie within 2 GiB of the first lane's, in its region.
func (w *wave) locateGlobal(b *bulk, o *operation) bool {
	first := memory.Cut(w.lane(o.in[1], bits.TrailingZeros64(b.lanes)))
	region := w.view.regionAt(first)
	if region == nil {
		return false
	}
	start, far := first-min(first-region.Start, 1<<31), uint64(0)
	low, high := w.vector(o.in[1].low), w.vector(o.in[1].high)
	for lane := range b.offsets {
		offset := memory.Cut(uint64(low[lane])|uint64(high[lane])<<32) - start
		b.offsets[lane], far = uint32(offset), far|uint64(offset)>>32&-(b.lanes>>(lane&63)&1)
	}
	return far == 0 && w.place(b, o, start)
}

// place finds the bytes from an address on, and reports whether they hold all the lanes' accesses.
func (w *wave) place(b *bulk, o *operation, start memory.Address) bool {
	size, last := uint64(o.Access().Bytes), uint32(0)
	for lane, offset := range b.offsets {
		last = max(last, offset&-uint32(b.lanes>>(lane&63)&1))
	}
	b.bytes = w.view.from(start, o.Op == ir.Store)
	if uint64(last)+size > min(uint64(len(b.bytes)), math.MaxUint32) {
		return false
	}
	for rest := b.lanes; rest != 0 && w.space.Fetch != nil; rest &= rest - 1 {
		w.space.Touch(memory.Range{Start: start + memory.Address(b.offsets[bits.TrailingZeros64(rest)]), Size: size}, o.Op == ir.Store)
	}
	return true
}

func (w *wave) gather(b *bulk, results []operand, size uint8) {
	if size >= 4 {
		for i, result := range results {
			simd.Window{Offset: 4 * uint32(i), Limit: math.MaxUint32}.Read(w.vector(result.low), b.offsets, b.lanes, b.bytes)
		}
		return
	}
	d := w.vector(results[0].low)
	clear(d)
	for rest := b.lanes; rest != 0; rest &= rest - 1 {
		if lane := bits.TrailingZeros64(rest); size == 2 {
			d[lane] = uint32(binary.LittleEndian.Uint16(b.bytes[b.offsets[lane]:]))
		} else {
			d[lane] = uint32(b.bytes[b.offsets[lane]])
		}
	}
}

// scatter finishes each lane before the next, since their bytes may overlap.
func (w *wave) scatter(b *bulk, data []operand, size uint8) {
	first := w.vector(data[0].low)
	for rest := b.lanes; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		switch place := b.bytes[b.offsets[lane]:]; size {
		case 1:
			place[0] = uint8(first[lane])
		case 2:
			binary.LittleEndian.PutUint16(place, uint16(first[lane]))
		case 4:
			binary.LittleEndian.PutUint32(place, first[lane])
		default:
			for i, dword := range data {
				binary.LittleEndian.PutUint32(place[4*i:], w.words[int(dword.low)+lane])
			}
		}
	}
}
