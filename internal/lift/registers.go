package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/arena"
	"github.com/wavelift/wavelift/internal/ir"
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
	clock                 // two

	registerCount = isa.V0 + 256
)

// registers builds SSA form, a run of blocks at a time: all but the first are
// entered from the one before alone. A register that is read before the run
// writes it gets a phi, which is given its arguments once the graph is complete.
type registers struct {
	head      ir.BlockID // of the run
	current   [registerCount]ir.Value
	touched   []isa.Reg // in the run
	written   []isa.Reg // in the block
	isWritten [registerCount]bool
	atEnd     [registerCount][]blockValue // in the blocks that touch each; the last entry for a block holds
	pending   [registerCount][]ir.Value   // phis
	active    ir.Value                    // EXEC as a boolean, or 0 if it has changed
}

type blockValue struct {
	block ir.BlockID
	value ir.Value
}

func (l *lifter) get(r isa.Reg) ir.Value {
	if r == isa.Null || r >= registerCount {
		return l.Word(0)
	}
	if l.current[r] == 0 {
		l.readAtHead(r)
	}
	return l.current[r]
}

func (l *lifter) set(r isa.Reg, v ir.Value) {
	if r == isa.Null || r >= registerCount {
		return
	}
	if l.current[r] == 0 {
		l.touched = append(l.touched, r)
	}
	if !l.isWritten[r] {
		l.isWritten[r], l.written = true, append(l.written, r)
	}
	if r == isa.ExecLo || r == isa.ExecHi {
		l.active = 0
	}
	l.current[r] = v
}

func typeOf(r isa.Reg) ir.Type {
	if r == isa.SCC {
		return ir.Bool
	}
	return ir.I32
}

func (l *lifter) readAtHead(r isa.Reg) {
	if l.head == 0 {
		l.set(r, l.Const(typeOf(r), 0))
		return
	}
	phi := l.NewPhi(l.head, typeOf(r), r >= isa.V0)
	l.current[r], l.touched = phi, append(l.touched, r)
	l.pending[r], l.atEnd[r] = arena.Append(l.Arena, l.pending[r], phi), arena.Append(l.Arena, l.atEnd[r], blockValue{l.head, phi})
}

// atLaunch returns what the launch put in a register, or 0.
func (l *lifter) atLaunch(r isa.Reg) ir.Value {
	if ends := l.atEnd[r]; len(ends) > 0 && ends[0].block == 0 {
		return ends[0].value
	}
	return 0
}

// closeBlock records what the current block leaves in the registers.
func (l *lifter) closeBlock() {
	for _, r := range l.written {
		l.atEnd[r], l.isWritten[r] = arena.Append(l.Arena, l.atEnd[r], blockValue{l.Block, l.current[r]}), false
	}
	l.written = l.written[:0]
}

func (l *lifter) beginRun(head ir.BlockID) {
	l.head, l.Block, l.Since = head, head, ir.Value(len(l.Nodes))
}

func (l *lifter) endRun() {
	l.closeBlock()
	for _, r := range l.touched {
		l.current[r] = 0
	}
	l.touched, l.active, l.Since = l.touched[:0], 0, 0
}

// connectPhis takes one register at a time. A block that does not touch it gets
// a phi only where different values meet, or on a loop.
func (l *lifter) connectPhis() {
	const searching = ^ir.Value(0)
	var (
		r      isa.Reg
		leaves = ir.ByBlock[ir.Value](l.Func)
		known  []ir.BlockID
		args   []ir.Value // a stack
		leave  func(b ir.BlockID) ir.Value
	)
	gather := func(b ir.BlockID) (base int) {
		base = len(args)
		for _, pred := range l.Blocks[b].Preds {
			v := leave(pred)
			args = append(args, v)
		}
		return base
	}
	leave = func(b ir.BlockID) ir.Value {
		if leaves[b] == searching {
			leaves[b] = l.NewPhi(b, typeOf(r), r >= isa.V0)
		}
		if leaves[b] != 0 {
			return leaves[b]
		}
		leaves[b], known = searching, append(known, b)
		base := gather(b)
		switch own := args[base:]; {
		case len(own) == 0:
			leaves[b] = l.Const(typeOf(r), 0)
		case leaves[b] == searching && slices.Min(own) == slices.Max(own):
			leaves[b] = own[0]
		default:
			l.SetArgs(leave(b), own)
		}
		args = args[:base]
		return leaves[b]
	}
	for r = range registerCount {
		if len(l.pending[r]) == 0 {
			continue
		}
		for _, b := range known {
			leaves[b] = 0
		}
		known = known[:0]
		for _, end := range l.atEnd[r] {
			leaves[end.block], known = end.value, append(known, end.block)
		}
		for _, phi := range l.pending[r] {
			gather(l.Nodes[phi].Block)
			l.SetArgs(phi, args)
			args = args[:0]
		}
	}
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
func (l *lifter) vgpr(r isa.Reg) ir.Value { return l.whereActive(l.get(r)) }

// setVGPR writes a vector register in the active lanes.
func (l *lifter) setVGPR(r isa.Reg, v ir.Value) { l.setVGPRWhere(l.exec(), r, v) }

func (l *lifter) setVGPRWhere(lanes ir.Value, r isa.Reg, v ir.Value) {
	s := l.state
	if n := uint32(r - isa.V0); s.Wave != 64 || n >= s.VGPRs || n < s.VGPRs-s.SharedVGPRs {
		l.set(r, l.Select(lanes, v, l.get(r)))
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
