package lift

import (
	"math/bits"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// A port is where an instruction's address leads. It carries out one access in
// the lanes given, and returns the dwords read: zeros in the other lanes. The
// data of a Store is dwords, and that of an Atomic its two operands.
type port func(op ir.Op, a ir.Access, lanes ir.Value, data ...ir.Value) []ir.Value

// direct is a port that makes a single IR access.
func (l *lifter) direct(space ir.Space, address ...ir.Value) port {
	kept := append(l.newWords(len(address))[:0], address...)
	return func(op ir.Op, a ir.Access, lanes ir.Value, data ...ir.Value) []ir.Value {
		a.Space = space
		return l.access(op, a, lanes, kept, data)
	}
}

// access makes a single IR access, as a port does.
func (l *lifter) access(op ir.Op, a ir.Access, lanes ir.Value, address, data []ir.Value) []ir.Value {
	switch op {
	case ir.Atomic:
		return l.halves(l.Access(op, a, lanes, address, data[0], data[1], l.atomicMode(a.Update)))
	case ir.Store:
		l.Access(op, a, lanes, address, data...)
		return nil
	}
	if l.in.Flags&(isa.GLC|isa.DLC) != 0 && a.Space != ir.Scratch && a.Space != ir.LDS {
		a.Flags |= ir.Coherent
	}
	loaded, words := l.Access(op, a, lanes, address), l.newWords(a.Dwords())
	for i := range words {
		words[i] = l.Dword(loaded, i)
	}
	return words
}

func (l *lifter) atomicMode(update atomic.Op) ir.Value {
	if update < atomic.FloatAdd {
		return l.Word(0)
	}
	return l.mode()
}

// dwordAccess is a port's work on at most a dword, or on an atomic, at an address.
type dwordAccess func(l *lifter, op ir.Op, a ir.Access, lanes, at ir.Value, data []ir.Value) []ir.Value

// dwordwise is a port that splits loads and stores into dwords.
func (l *lifter) dwordwise(address ir.Value, access dwordAccess) port {
	return func(op ir.Op, a ir.Access, lanes ir.Value, data ...ir.Value) []ir.Value {
		if op == ir.Atomic {
			return access(l, op, a, lanes, address, data)
		}
		count := a.Dwords()
		words := l.newWords(count)[:0]
		a.Bytes = min(a.Bytes, 4)
		for i := range count {
			words = append(words, access(l, op, a, lanes, l.Plus(address, 4*int64(i)), data[min(i, len(data)):min(i+1, len(data))])...)
		}
		return words
	}
}

// fits reports whether an access at an offset lies within a size.
func (l *lifter) fits(offset ir.Value, a ir.Access, size uint32) ir.Value {
	return l.LtU(offset, l.Word(max(size+1, uint32(a.Bytes))-uint32(a.Bytes)))
}

// lds is a port to the workgroup's memory, beyond which loads give zero and
// stores vanish.
func (l *lifter) lds(address ir.Value) port {
	return l.dwordwise(address, func(l *lifter, op ir.Op, a ir.Access, lanes, at ir.Value, data []ir.Value) []ir.Value {
		if op == ir.Atomic {
			at = l.Masked(at, -uint64(a.Bytes))
		}
		l.probeLDS(op, a, lanes, at)
		a.Space = ir.LDS
		return l.access(op, a, l.And(lanes, l.fits(at, a, l.state.LDSBytes)), []ir.Value{at}, data)
	})
}

// scratch is a port to the lane's own memory. Past its end lies another
// wave's, so an access there is a fault.
func (l *lifter) scratch(address ir.Value) port {
	words := l.dwordwise(address, func(l *lifter, op ir.Op, a ir.Access, lanes, at ir.Value, data []ir.Value) []ir.Value {
		fits := l.fits(at, a, l.state.ScratchBytes)
		l.fault(l.AndNot(lanes, fits), "scratch offset %#x is beyond the lane's allocation", at)
		a.Space = ir.Scratch
		return l.access(op, a, l.And(lanes, fits), []ir.Value{at}, data)
	})
	return func(op ir.Op, a ir.Access, lanes ir.Value, data ...ir.Value) []ir.Value {
		if op != ir.Atomic {
			return words(op, a, lanes, data...)
		}
		plain, update := ir.Access{Bytes: a.Bytes}, atomic.Update32Builtin
		if a.Bytes == 8 {
			update = atomic.Update64Builtin
		}
		old := words(ir.Load, plain, lanes)
		updated := l.Call(update, l.Word(uint32(a.Update)), l.joined(old), data[0], data[1], l.atomicMode(a.Update))
		words(ir.Store, plain, lanes, l.halves(updated)...)
		return old
	}
}

// perLane turns a distance in the wave's scratch, where the lanes' dwords
// alternate, into one in each lane's.
func (l *lifter) perLane(distance ir.Value) ir.Value {
	return l.ShrS(distance, l.Word(uint32(bits.TrailingZeros32(l.Wave))))
}

// either goes through the first port in the lanes where cond holds.
func (l *lifter) either(cond ir.Value, first, second port) port {
	if l.IsConst(cond, 1) {
		return first
	} else if l.IsConst(cond, 0) {
		return second
	}
	return func(op ir.Op, a ir.Access, lanes ir.Value, data ...ir.Value) []ir.Value {
		words := first(op, a, l.And(lanes, cond), data...)
		for i, word := range second(op, a, l.AndNot(lanes, cond), data...) {
			words[i] = l.Select(cond, words[i], word)
		}
		return words
	}
}

// transfer is the part of a memory instruction that is the same in any space.
type transfer func(l *lifter, p port)

// placement says which part of a register a narrow access uses.
type placement uint8

const (
	wholeRegister placement = iota
	lowHalf
	highHalf
)

func (l *lifter) setPlaced(r isa.Reg, v ir.Value, place placement) {
	if place != wholeRegister {
		v = l.withHalf(l.vgpr(r), v, place == highHalf)
	}
	l.setVGPR(r, v)
}

func load(bytes uint8, signed bool, place placement) transfer {
	return func(l *lifter, p port) {
		words := p(ir.Load, ir.Access{Bytes: bytes}, l.exec())
		l.setBufferStatus(l.Word(uint32(bytes)), false)
		if signed {
			words[0] = l.SignedBits(words[0], 0, 8*uint32(bytes))
		}
		if len(words) == 1 {
			l.deliver(words[0], place)
		} else {
			l.setWords(l.in.Dst, words)
		}
	}
}

// deliver puts a loaded dword in its register, or in LDS if the instruction
// asks for that.
func (l *lifter) deliver(word ir.Value, place placement) {
	if l.has(isa.LDS) {
		l.lds(l.laneSlot())(ir.Store, ir.Access{Bytes: 4}, l.exec(), word)
	} else {
		l.setPlaced(l.in.Dst.Reg, word, place)
	}
}

// laneSlot is the lane's own dword in LDS, after M0 and the immediate.
func (l *lifter) laneSlot() ir.Value {
	return l.Add(l.Plus(l.Masked(l.get(isa.M0), 0xffff), int64(l.in.Imm)), l.Up(l.Lane(), 2))
}

func store(bytes uint8, place placement) transfer {
	return func(l *lifter, p port) {
		words := l.words(l.in.Data)
		if place == highHalf {
			words[0] = l.Down(words[0], 16)
		}
		p(ir.Store, ir.Access{Bytes: bytes}, l.exec(), words...)
	}
}

// atomicOn carries out an atomic whose data is its operand and then, for a
// compare, the value to compare with.
func (l *lifter) atomicOn(p port, update atomic.Op, bytes uint8, lanes ir.Value, data []ir.Value) []ir.Value {
	n := int(bytes / 4)
	x := l.joined(data[:n])
	y := l.Like(x, 0)
	if len(data) >= 2*n {
		y = l.joined(data[n : 2*n])
	}
	return p(ir.Atomic, ir.Access{Bytes: bytes, Update: update}, lanes, x, y)
}

func atomicTransfer(update atomic.Op, bytes uint8) transfer {
	return func(l *lifter, p port) {
		l.setWords(l.in.Dst, l.atomicOn(p, update, bytes, l.exec(), l.words(l.in.Data)))
	}
}

// updates names the atomics of every encoding but DS.
var updates = map[string]atomic.Op{
	"swap": atomic.Swap, "cmpswap": atomic.CompareSwap, "add": atomic.Add, "sub": atomic.Sub, "csub": atomic.ClampedSub,
	"smin": atomic.MinS, "umin": atomic.MinU, "smax": atomic.MaxS, "umax": atomic.MaxU, "and": atomic.And, "or": atomic.Or, "xor": atomic.Xor,
	"inc": atomic.Increment, "dec": atomic.Decrement, "fcmpswap": atomic.FloatCompareSwap, "fmin": atomic.FloatMin, "fmax": atomic.FloatMax,
}

var placements = map[string]placement{"": wholeRegister, "_d16": lowHalf, "_d16_hi": highHalf}

// defineTransfers defines the loads, stores and atomics that the buffer, flat,
// global and scratch encodings share.
func defineTransfers(prefix string, address func(l *lifter) port) {
	add := func(names string, t transfer) {
		for name := range strings.FieldsSeq(names) {
			define(prefix+name, func(l *lifter) { t(l, address(l)) })
		}
	}
	for name, bytes := range map[string]uint8{"dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16} {
		add("_load_"+name, load(bytes, false, wholeRegister))
		add("_store_"+name, store(bytes, wholeRegister))
	}
	for suffix, place := range placements {
		add("_load_ubyte"+suffix, load(1, false, place))
		add("_load_sbyte"+suffix, load(1, true, place))
		add("_load_ushort"+suffix+" _load_short"+suffix, load(2, false, place))
		add("_load_sshort"+suffix, load(2, true, place))
		add("_store_byte"+suffix, store(1, place))
		add("_store_short"+suffix, store(2, place))
	}
	for name, update := range updates {
		add("_atomic_"+name, atomicTransfer(update, 4))
		add("_atomic_"+name+"_x2", atomicTransfer(update, 8))
	}
}
