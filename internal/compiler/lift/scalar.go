package lift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// scalarFormula computes a scalar instruction's result. y is 0 if it has one
// operand.
type scalarFormula = func(l *lifter, x, y ir.Value) ir.Value

// flagged also computes SCC.
type flagged = func(l *lifter, x, y ir.Value) (result, scc ir.Value)

// scalarSources reads the operands. SOPK has a register and its immediate.
func (l *lifter) scalarSources() (x, y ir.Value) {
	first := l.in.Src[0]
	if l.in.Encoding != isa.SOPK {
		return l.scalar(first), l.scalar(l.in.Src[1])
	}
	if first.Dwords == 0 {
		first = l.in.Dst
	}
	return l.scalar(first), l.Word(uint32(l.in.Imm))
}

// defineScalar defines instructions that leave SCC alone.
func defineScalar(names string, f scalarFormula) {
	define(names, func(l *lifter) {
		x, y := l.scalarSources()
		l.setWide(l.in.Dst.Reg, f(l, x, y))
	})
}

func defineFlagged(names string, f flagged) {
	defineScalar(names, func(l *lifter, x, y ir.Value) ir.Value {
		result, scc := f(l, x, y)
		l.set(isa.SCC, scc)
		return result
	})
}

// defineTested defines instructions whose SCC says that the result is not 0.
func defineTested(names string, f scalarFormula) {
	defineFlagged(names, func(l *lifter, x, y ir.Value) (result, scc ir.Value) {
		result = f(l, x, y)
		return result, l.NonZero(result)
	})
}

func defineCondition(names string, f scalarFormula) {
	define(names, func(l *lifter) {
		x, y := l.scalarSources()
		l.set(isa.SCC, f(l, x, y))
	})
}

func scalarOp(op ir.Op) scalarFormula {
	return func(l *lifter, x, y ir.Value) ir.Value { return l.Binary(op, x, y) }
}

func ofFirst(f func(*lifter, ir.Value) ir.Value) scalarFormula {
	return func(l *lifter, x, _ ir.Value) ir.Value { return f(l, x) }
}

func ofComplement(f func(*lifter, ir.Value) ir.Value) scalarFormula {
	return func(l *lifter, x, _ ir.Value) ir.Value { return f(l, l.Not(x)) }
}

func bothWidths(stem string) string { return stem + "_b32 " + stem + "_b64" }

func init() {
	defineScalarMoves()
	defineScalarArithmetic()
	defineScalarBits()
	defineScalarCompares()
}

func defineScalarMoves() {
	defineScalar(bothWidths("s_mov"), func(_ *lifter, x, _ ir.Value) ir.Value { return x })
	defineScalar("s_movk_i32", func(_ *lifter, _, k ir.Value) ir.Value { return k })
	defineScalar(bothWidths("s_cselect"), func(l *lifter, x, y ir.Value) ir.Value { return l.Select(l.get(isa.SCC), x, y) })
	defineScalar("s_cmovk_i32", func(l *lifter, old, k ir.Value) ir.Value { return l.Select(l.get(isa.SCC), k, old) })
	defineScalar(bothWidths("s_cmov"), func(l *lifter, x, _ ir.Value) ir.Value {
		return l.Select(l.get(isa.SCC), x, l.scalar(l.in.Dst))
	})
	for name, high := range map[string][2]bool{"ll": {false, false}, "lh": {false, true}, "hh": {true, true}} {
		defineScalar("s_pack_"+name+"_b32_b16", func(l *lifter, x, y ir.Value) ir.Value {
			return l.packHalves(l.halfOf(x, high[0]), l.halfOf(y, high[1]))
		})
	}
}

func defineScalarArithmetic() {
	defineFlagged("s_add_u32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) { return l.addWithCarry(x, y, l.Truth(false)) })
	defineFlagged("s_addc_u32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) { return l.addWithCarry(x, y, l.get(isa.SCC)) })
	defineFlagged("s_sub_u32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) { return l.subWithBorrow(x, y, l.Truth(false)) })
	defineFlagged("s_subb_u32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) { return l.subWithBorrow(x, y, l.get(isa.SCC)) })
	defineFlagged("s_add_i32 s_addk_i32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) {
		return l.Add(x, y), l.addOverflows(x, y, l.Add(x, y))
	})
	defineFlagged("s_sub_i32", func(l *lifter, x, y ir.Value) (_, _ ir.Value) {
		return l.Sub(x, y), l.addOverflows(x, l.Not(y), l.Sub(x, y))
	})
	for n := uint32(1); n <= 4; n++ {
		defineFlagged(fmt.Sprintf("s_lshl%d_add_u32", n), func(l *lifter, x, y ir.Value) (_, _ ir.Value) {
			sum, carry := l.addWithCarry(l.Up(x, n), y, l.Truth(false))
			return sum, l.Or(carry, l.NonZero(l.Down(x, 32-n)))
		})
	}
	for name, pick := range map[string]struct {
		op     ir.Op
		first  ir.Relation // when SCC says that the first operand was taken
		signed bool
	}{
		"s_min_i32": {ir.MinS, ir.Less, true}, "s_min_u32": {ir.MinU, ir.Less, false},
		"s_max_i32": {ir.MaxS, ir.Greater, true}, "s_max_u32": {ir.MaxU, ir.Greater, false},
	} {
		defineFlagged(name, func(l *lifter, x, y ir.Value) (_, _ ir.Value) {
			return l.Binary(pick.op, x, y), l.compareInts(pick.first, pick.signed, x, y)
		})
	}
	defineScalar("s_mul_i32 s_mulk_i32", scalarOp(ir.Mul))
	defineScalar("s_mul_hi_u32", scalarOp(ir.MulHighU))
	defineScalar("s_mul_hi_i32", scalarOp(ir.MulHighS))
	defineTested("s_abs_i32", ofFirst((*lifter).absolute))
	defineTested("s_absdiff_i32", func(l *lifter, x, y ir.Value) ir.Value { return l.absolute(l.Sub(x, y)) })
	defineScalar("s_sext_i32_i8", func(l *lifter, x, _ ir.Value) ir.Value { return l.SignedBits(x, 0, 8) })
	defineScalar("s_sext_i32_i16", func(l *lifter, x, _ ir.Value) ir.Value { return l.SignedBits(x, 0, 16) })
}

func defineScalarBits() {
	for name, f := range logic {
		defineTested(bothWidths("s_"+name), f)
		for form, givesOld := range map[string]bool{"_saveexec": true, "_wrexec": false} {
			define(bothWidths("s_"+name+form), func(l *lifter) {
				saved := l.scalar(isa.Operand{Reg: isa.ExecLo, Dwords: l.in.Dst.Dwords})
				exec := f(l, l.scalar(l.in.Src[0]), saved)
				if !givesOld {
					saved = exec
				}
				l.setWide(l.in.Dst.Reg, saved)
				l.setWide(isa.ExecLo, exec)
				l.set(isa.SCC, l.NonZero(exec))
			})
		}
	}
	defineTested(bothWidths("s_not"), func(l *lifter, x, _ ir.Value) ir.Value { return l.Not(x) })
	defineTested(bothWidths("s_lshl"), scalarOp(ir.Shl))
	defineTested(bothWidths("s_lshr"), scalarOp(ir.ShrU))
	defineTested("s_ashr_i32 s_ashr_i64", scalarOp(ir.ShrS))
	for names, signed := range map[string]bool{"s_bfe_u32 s_bfe_u64": false, "s_bfe_i32 s_bfe_i64": true} {
		defineTested(names, func(l *lifter, x, y ir.Value) ir.Value { return l.bitField(x, y, l.Bits(y, 16, 7), signed) })
	}
	for name, t := range map[string]ir.Type{"s_bfm_b32": ir.I32, "s_bfm_b64": ir.I64} {
		defineScalar(name, func(l *lifter, count, offset ir.Value) ir.Value { return l.Shl(l.lowOnes(t, count), offset) })
	}
	for stem, change := range map[string]scalarFormula{"s_bitset0": logic["andn2"], "s_bitset1": logic["or"]} {
		defineScalar(bothWidths(stem), func(l *lifter, bit, _ ir.Value) ir.Value {
			old := l.scalar(l.in.Dst)
			return change(l, old, l.Shl(l.Like(old, 1), bit))
		})
	}
	defineScalar(bothWidths("s_brev"), ofFirst((*lifter).reverse))
	defineTested(bothWidths("s_bcnt1_i32"), ofFirst((*lifter).popCount))
	defineTested(bothWidths("s_bcnt0_i32"), ofComplement((*lifter).popCount))
	defineScalar(bothWidths("s_ff1_i32"), ofFirst((*lifter).firstFromBottom))
	defineScalar(bothWidths("s_ff0_i32"), ofComplement((*lifter).firstFromBottom))
	defineScalar(bothWidths("s_flbit_i32"), ofFirst((*lifter).firstFromTop))
	defineScalar("s_flbit_i32 s_flbit_i32_i64", ofFirst((*lifter).firstUnlikeSign))

	defineTested(bothWidths("s_wqm"), func(l *lifter, x, _ ir.Value) ir.Value { return l.Mul(l.quadsInUse(x), l.Like(x, 15)) })
	defineTested(bothWidths("s_quadmask"), func(l *lifter, x, _ ir.Value) ir.Value {
		x = l.quadsInUse(x)
		for i, keep := range []uint64{0x0303_0303_0303_0303, 0x000f_000f_000f_000f, 0x0000_00ff_0000_00ff, 0xffff} {
			x = l.Masked(l.Or(x, l.Down(x, 3<<i)), keep)
		}
		return x
	})
	defineScalar("s_bitreplicate_b64_b32", func(l *lifter, x, _ ir.Value) ir.Value {
		x = l.Widen(x)
		for i, keep := range []uint64{0x0000_ffff_0000_ffff, 0x00ff_00ff_00ff_00ff, 0x0f0f_0f0f_0f0f_0f0f, 0x3333_3333_3333_3333, 0x5555_5555_5555_5555} {
			x = l.Masked(l.Or(x, l.Up(x, 16>>i)), keep)
		}
		return l.Or(x, l.Up(x, 1))
	})
}

// quadsInUse sets the lowest bit of each group of four that has any bit set.
func (l *lifter) quadsInUse(mask ir.Value) ir.Value {
	mask = l.Or(mask, l.Down(mask, 1))
	return l.Masked(l.Or(mask, l.Down(mask, 2)), 0x1111_1111_1111_1111)
}

func defineScalarCompares() {
	for i, name := range []string{"lt", "eq", "le", "gt", "lg", "ge"} {
		for suffix, signed := range map[string]bool{"_i32": true, "_u32": false, "_u64": false} {
			defineCondition("s_cmp_"+name+suffix+" s_cmpk_"+name+suffix, func(l *lifter, x, y ir.Value) ir.Value {
				return l.compareInts(ir.Relation(i+1), signed, x, y)
			})
		}
	}
	defineCondition(bothWidths("s_bitcmp1"), func(l *lifter, x, bit ir.Value) ir.Value { return l.Bit(l.ShrU(x, bit), 0) })
	defineCondition(bothWidths("s_bitcmp0"), func(l *lifter, x, bit ir.Value) ir.Value { return l.Not(l.Bit(l.ShrU(x, bit), 0)) })
}
