package lift

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// State that no operand names takes the numbers of inline constants.
const (
	modeRegister  isa.Reg = 128 + iota
	scratchBase           // two registers
	_                     //
	scratchOrigin         // two: the first value that each half of scratchBase had
	_                     //
	scratchPlaced         // two: 1 once that half has been written
	_                     //

	registerCount = isa.V0 + 256
)

type registerSet [registerCount / 64]uint64

func (s *registerSet) add(r isa.Reg) { s[r/64] |= 1 << (r % 64) }

func (s *registerSet) vgprs() *vgprSet { return (*vgprSet)(s[isa.V0/64:]) }

func (s *registerSet) addAll(more *registerSet) {
	for i := range s {
		s[i] |= more[i]
	}
}

// addDifferences adds the registers of a snapshot that have other values now.
func (s *registerSet) addDifferences(snapshot, now []ir.Value) {
	const run = 8 // most runs are equal
	for start := 0; start < len(snapshot); start += run {
		if start+run <= len(snapshot) && [run]ir.Value(snapshot[start:]) == [run]ir.Value(now[start:]) {
			continue
		}
		for r := start; r < min(start+run, len(snapshot)); r++ {
			s[r/64] |= builtin.Bit(snapshot[r] != now[r]) << (r % 64)
		}
	}
}

func (s *registerSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s *registerSet) each(yield func(isa.Reg) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(isa.Reg(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// registers has the value of each at the instruction being lifted.
type registers struct {
	current, blank [registerCount]ir.Value
	top            isa.Reg // from here on, none has been written
	written        registerSet
	active         ir.Value // EXEC as a boolean, or 0 if it has changed
}

func (l *lifter) clearRegisters() {
	zero := l.Word(0)
	for r := range l.blank {
		l.blank[r] = zero
	}
	l.blank[isa.SCC] = l.Truth(false)
	l.current = l.blank
}

func (l *lifter) get(r isa.Reg) ir.Value {
	if r == isa.Null || r >= registerCount {
		return l.blank[isa.Null]
	}
	if r >= isa.V0 {
		l.checkRead(r, true)
	}
	return l.current[r]
}

func (l *lifter) set(r isa.Reg, v ir.Value) {
	if r == isa.Null || r >= registerCount {
		return
	}
	if r == isa.ExecLo || r == isa.ExecHi {
		l.active = 0
	}
	l.current[r], l.top = v, max(l.top, r+1)
	l.written.add(r)
}

func (l *lifter) getPair(r isa.Reg) ir.Value {
	if r == isa.Null {
		return l.Long(0)
	}
	return l.Pack(l.get(r), l.get(r+1))
}

// setWide writes one scalar register or two, as v's type asks.
func (l *lifter) setWide(r isa.Reg, v ir.Value) {
	if l.Type(v) == ir.I32 {
		l.set(r, v)
	} else if r != isa.Null {
		l.set(r, l.Low(v))
		l.set(r+1, l.High(v))
	}
}

// mask reads a lane mask. In wave32 the high half is spare storage.
func (l *lifter) mask(r isa.Reg) ir.Value {
	if l.Wave == 32 {
		return l.get(r)
	}
	return l.getPair(r)
}

func (l *lifter) setMask(r isa.Reg, mask ir.Value) { l.setWide(r, mask) }

// exec reports whether this lane is active.
func (l *lifter) exec() ir.Value {
	if l.active == 0 {
		l.active = l.LaneBit(l.mask(isa.ExecLo))
	}
	return l.active
}

func (l *lifter) mode() ir.Value { return l.get(modeRegister) }

// whereActive returns what v is in the active lanes, for an instruction that
// ignores the others.
func (l *lifter) whereActive(v ir.Value) ir.Value {
	switch exec := l.exec(); {
	case l.Op(v) == ir.Select && l.Arg(v, 0) == exec:
		return l.Arg(v, 1)
	case l.Op(v) == ir.Select && l.Op(exec) == ir.Not && l.Arg(v, 0) == l.Arg(exec, 0):
		return l.Arg(v, 2)
	}
	return v
}

// vgpr reads a vector register in the active lanes.
func (l *lifter) vgpr(r isa.Reg) ir.Value {
	if r < isa.V0 || r >= registerCount {
		return l.get(r)
	}
	l.checkRead(r, false)
	return l.whereActive(l.current[r])
}

// setVGPR writes a vector register in the active lanes.
func (l *lifter) setVGPR(r isa.Reg, v ir.Value) { l.setVGPRWhere(l.exec(), r, v) }

func (l *lifter) setVGPRWhere(lanes ir.Value, r isa.Reg, v ir.Value) {
	s := l.state
	if r >= registerCount {
		return
	}
	if n := uint32(r - isa.V0); s.Wave != 64 || n >= s.VGPRs || n < s.VGPRs-s.SharedVGPRs {
		if l.keepsOtherLanes(lanes, r) {
			v = l.Select(lanes, v, l.current[r])
		}
		l.set(r, v)
		return
	}
	// Both halves of the wave write the same storage, the low half first.
	merged := l.get(r)
	for _, writer := range []ir.Value{l.Masked(l.Lane(), 31), l.Or(l.Lane(), l.Word(32))} {
		merged = l.Select(l.holdsIn(lanes, writer), l.Shuffle(v, writer), merged)
	}
	l.set(r, merged)
}

// holdsIn reports whether a condition holds in another lane.
func (l *lifter) holdsIn(cond, lane ir.Value) ir.Value {
	mask := l.Ballot(cond)
	if l.IsConst(mask, l.MaskType().Ones()) {
		return l.Truth(true)
	}
	return l.Bit(l.ShrU(mask, lane), 0)
}
