package lift

import (
	"math/bits"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	define("v_readfirstlane_b32", func(l *lifter) {
		l.set(l.in.Dst.Reg, l.Value(ir.FirstLane, ir.I32, 0, l.everyLane(l.in.Src[0]), l.exec()))
	})
	define("v_readlane_b32", func(l *lifter) { l.set(l.in.Dst.Reg, l.Shuffle(l.everyLane(l.in.Src[0]), l.namedLane())) })
	define("v_writelane_b32", func(l *lifter) {
		l.setVGPRWhere(l.Eq(l.Lane(), l.namedLane()), l.in.Dst.Reg, l.scalar(l.in.Src[0]))
	})
	for name, word := range map[string]func(*ir.Builder, ir.Value) ir.Value{
		"v_mbcnt_lo_u32_b32": (*ir.Builder).Low, "v_mbcnt_hi_u32_b32": (*ir.Builder).High,
	} {
		defineVector(name, func(l *lifter, s sources) ir.Value {
			below := l.Widen(l.lowOnes(l.MaskType(), l.Lane()))
			return l.Add(l.popCount(l.And(s[0], word(l.Builder, below))), s[1])
		})
	}
	define("v_permlane16_b32", func(l *lifter) { l.permuteRow(0) })
	define("v_permlanex16_b32", func(l *lifter) { l.permuteRow(16) })
	define("ds_swizzle_b32", func(l *lifter) {
		l.setVGPR(l.in.Dst.Reg, l.fromActiveLane(l.vgpr(l.in.Addr.Reg), l.inSameHalf(l.swizzledLane())))
	})
	define("ds_bpermute_b32", func(l *lifter) {
		l.setVGPR(l.in.Dst.Reg, l.fromActiveLane(l.vgpr(l.in.Data.Reg), l.addressedLane()))
	})
	define("ds_permute_b32", (*lifter).scatter)
}

// everyLane reads an operand in the inactive lanes too.
func (l *lifter) everyLane(o isa.Operand) ir.Value {
	if o.Reg >= isa.V0 {
		return l.get(o.Reg)
	}
	return l.scalar(o)
}

func (l *lifter) namedLane() ir.Value { return l.Masked(l.scalar(l.in.Src[1]), uint64(l.Wave-1)) }

// replacing returns this lane's number with its low bits taken from v.
func (l *lifter) replacing(lowBits uint64, v ir.Value) ir.Value {
	return l.Or(l.Masked(l.Lane(), ^lowBits), l.Masked(v, lowBits))
}

func (l *lifter) inSameHalf(lane ir.Value) ir.Value { return l.replacing(31, lane) }

// selected picks one of a row of selectors by the low bits of the lane.
func (l *lifter) selected(selectors ir.Value, width uint32) ir.Value {
	place := l.Mul(l.Masked(l.Lane(), 1<<width-1), l.Word(width))
	return l.replacing(1<<width-1, l.Low(l.Widen(l.ShrU(selectors, place))))
}

func (l *lifter) fromActiveLane(v, lane ir.Value) ir.Value {
	return l.Shuffle(l.Select(l.exec(), v, l.Word(0)), lane)
}

// fetch reads v from other lanes. A lane whose source is missing or inactive
// reads zero with boundControl, and otherwise is not written.
func (l *lifter) fetch(v, lane, exists ir.Value, inactiveToo, boundControl bool) (fetched, written ir.Value) {
	if !inactiveToo {
		exists = l.And(exists, l.holdsIn(l.exec(), lane))
	}
	if boundControl {
		return l.Select(exists, l.Shuffle(v, lane), l.Word(0)), l.exec()
	}
	return l.Shuffle(v, lane), l.And(l.exec(), exists)
}

// dppOperand is the source that DPP permutes. The integer *rev forms exchange their
// sources before that; v_subrev_f32 and v_subrev_f16 only negate one.
func dppOperand(in *isa.Inst) int {
	if in.Src[1].Dwords != 0 && formatOf(in.Dst.Type) == nil && strings.Contains(in.Opcode.String(), "rev_") {
		return 1
	}
	return 0
}

// dppRegister reads the register that DPP permutes, in the lanes that it may take from.
func (l *lifter) dppRegister(r isa.Reg) ir.Value {
	if l.has(isa.FetchInactive) {
		return l.get(r)
	}
	return l.vgpr(r)
}

// dpp returns the permuted operand of a DPP instruction and the lanes it writes.
func (l *lifter) dpp(v ir.Value) (fetched, written ir.Value) {
	in := l.in
	if in.Extension == isa.DPP8 {
		return l.fetch(v, l.selected(l.Word(in.DPPControl), 3), l.Truth(true), l.has(isa.FetchInactive), true)
	}
	lane, exists := l.dppSource()
	fetched, written = l.fetch(v, lane, exists, l.has(isa.FetchInactive), l.has(isa.BoundCtrl))
	var enabled uint64
	for lane := range l.Wave {
		enabled |= uint64(in.RowMask>>(lane/16)&(in.BankMask>>(lane/4%4))&1) << lane
	}
	return fetched, l.And(written, l.LaneBit(l.Const(l.MaskType(), enabled)))
}

func (l *lifter) dppSource() (lane, exists ir.Value) {
	control := l.in.DPPControl
	n, column := control&15, l.Masked(l.Lane(), 15)
	exists = l.Truth(true)
	switch {
	case control < 0x100: // quad_perm
		return l.selected(l.Word(control), 2), exists
	case control>>4 == 0x10: // row_shl
		column = l.Plus(column, int64(n))
		exists = l.LtU(column, l.Word(16))
	case control>>4 == 0x11: // row_shr
		column = l.Plus(column, -int64(n))
		exists = l.LtU(column, l.Word(16))
	case control>>4 == 0x12: // row_ror
		column = l.Plus(column, -int64(n))
	case control == 0x140: // row_mirror
		column = l.Xor(column, l.Word(15))
	case control == 0x141: // row_half_mirror
		column = l.Xor(column, l.Word(7))
	case control>>4 == 0x15: // row_share
		column = l.Word(n)
	case control>>4 == 0x16: // row_xmask
		column = l.Xor(column, l.Word(n))
	default:
		l.refuse("DPP control %#x is not supported", control)
	}
	return l.replacing(15, column), exists
}

func (l *lifter) permuteRow(otherRow uint32) {
	in := l.in
	lane := l.Xor(l.selected(l.Pack(l.scalar(in.Src[1]), l.scalar(in.Src[2])), 4), l.Word(otherRow))
	inactiveToo, boundControl := in.OpSel&1 != 0 || l.has(isa.FetchInactive), in.OpSel&2 != 0 || l.has(isa.BoundCtrl)
	fetched, written := l.fetch(l.get(in.Src[0].Reg), lane, l.Truth(true), inactiveToo, boundControl)
	l.setVGPRWhere(written, in.Dst.Reg, l.withSigns(fetched, isa.F32, in.Src[0].Abs, in.Src[0].Neg))
}

func (l *lifter) swizzledLane() ir.Value {
	pattern, lane := uint32(l.in.Imm), l.Lane()
	mask := uint64(pattern & 31)
	switch {
	case pattern >= 0xe000: // FFT
		return l.Or(l.Down(l.Down(l.reverse(lane), 27), uint32(bits.OnesCount64(mask))), l.Masked(lane, mask))
	case pattern >= 0xc000: // rotate
		turn := int64(pattern >> 5 & 31)
		if pattern>>10&1 != 0 {
			turn = -turn
		}
		return l.Or(l.Masked(lane, mask), l.Masked(l.Plus(lane, turn), ^mask))
	case pattern >= 0x8000:
		return l.selected(l.Word(pattern&0xff), 2)
	}
	return l.Xor(l.Or(l.Masked(lane, mask), l.Word(pattern>>5&31)), l.Word(pattern>>10&31))
}

func (l *lifter) addressedLane() ir.Value {
	return l.inSameHalf(l.Down(l.Plus(l.vgpr(l.in.Addr.Reg), int64(l.in.Imm)), 2))
}

// scatter sends each active lane's value to the lane that it names. Of several
// senders the highest wins, and a lane with none gets zero.
func (l *lifter) scatter() {
	receiver := l.Select(l.exec(), l.addressedLane(), l.Word(^uint32(0)))
	sender, found := l.Lane(), l.Truth(false)
	for i := range uint32(32) {
		lane := l.inSameHalf(l.Word(i))
		sends := l.Eq(l.Shuffle(receiver, lane), l.Lane())
		sender, found = l.Select(sends, lane, sender), l.Or(found, sends)
	}
	l.setVGPR(l.in.Dst.Reg, l.Select(found, l.Shuffle(l.vgpr(l.in.Data.Reg), sender), l.Word(0)))
}
