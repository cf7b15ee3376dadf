package cpu

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

// probe shows a step's arguments to whoever watches.
func (w *wave) probe(o *operation) {
	p := &w.probed
	if p.Enough {
		return
	}
	p.Subject, p.Wave, p.At, p.Args, p.Touches = observe.SubjectOf(o.Imm), uint32(w.index), o.At, w.read(o.in[1:], o.lanes), p.Touches[:0]
	switch p.Kind {
	case observe.Call:
		p.Function = w.program.Builtins[p.What]
	case observe.Access:
		w.addTouches(p)
	}
	w.hooks.Probe(p)
}

// addTouches works out where wave.access has gone.
func (w *wave) addTouches(p *observe.Probe) {
	a, lanes, address := p.Access(), uint64(0), p.Args[1:]
	for lane, active := range p.Args[0] {
		lanes |= active << lane
	}
	size, pieces := min(a.Bytes, 4), a.Dwords()
	if p.Op == ir.Atomic {
		size, pieces = a.Bytes, 1
	}
	if a.Flags&ir.Scalar != 0 {
		lanes &= 1
	}
	var buffer texture.Buffer
	if a.Space == ir.Buffer {
		buffer = texture.BufferOf([4]uint32{uint32(address[0][0]), uint32(address[1][0]), uint32(address[2][0]), uint32(address[3][0])})
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		for i := range uint32(pieces) {
			t := observe.Touch{Address: address[0][lane] + 4*uint64(i), Space: a.Space, Op: p.Op, Lane: uint8(lane), Bytes: size}
			if a.Space == ir.Buffer {
				at, inside := buffer.Locate(bufferAccess(p.Op, a, uint32(lane), address[4][lane], address[5][lane], address[6][lane]), i)
				t.Address, t.Outside = at, !inside
			}
			if a.Space == ir.LDS {
				t.Outside = t.Address+uint64(size) > uint64(len(w.lds))
			}
			if p.Op == ir.Atomic {
				t.Update, t.Found = a.Update, w.found[lane]
			}
			t.Address = uint64(memory.Cut(t.Address))
			p.Touches = append(p.Touches, t)
		}
	}
}
