package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// packedSources reads the operands of one half of a VOP3P instruction.
func (l *lifter) packedSources(high bool) (s sources) {
	for i, o := range l.in.Src[:len(s)] {
		if o.Dwords == 0 {
			continue
		}
		selects, neg := l.in.OpSel, o.Neg
		if high {
			selects, neg = l.in.OpSelHi, o.NegHi
		}
		if neg && o.Type != isa.PkF16 && o.Type != isa.F32 {
			l.refuse("%v with a negated integer operand is not supported", l.in.Opcode)
		}
		s[i] = l.withSigns(l.halfOf(l.scalar(o), selects>>i&1 != 0), isa.F16, false, neg)
	}
	return s
}

// definePacked defines instructions that apply a 16-bit formula to each half.
func definePacked(names string, f formula) {
	define(names, func(l *lifter) {
		low, high := f(l, l.packedSources(false)), f(l, l.packedSources(true))
		if l.in.Dst.Type == isa.PkF16 {
			low, high = l.finishFloat(half, low), l.finishFloat(half, high)
		}
		l.setVGPR(l.in.Dst.Reg, l.packHalves(low, high))
	})
}

// defineDot defines a dot product. Only pairs of halves can be rearranged.
func defineDot(name string, f formula) {
	define(name, func(l *lifter) {
		low, high := l.packedSources(false), l.packedSources(true)
		var s sources
		for i, o := range l.in.Src[:len(s)] {
			if o.Type == isa.PkB16 || o.Type == isa.PkF16 {
				s[i] = l.packHalves(low[i], high[i])
				continue
			}
			if l.in.OpSel>>i&1 != 0 || i < 2 && l.in.OpSelHi>>i&1 == 0 {
				l.refuse("%v with op_sel on a whole register is not supported", l.in.Opcode)
			}
			s[i] = l.withSigns(l.scalar(o), o.Type, false, o.Neg)
		}
		l.result(f(l, s), l.exec())
	})
}

// mixedSources reads singles, or halves where op_sel_hi says so.
func (l *lifter) mixedSources() (s sources) {
	for i, o := range l.in.Src[:len(s)] {
		if l.in.OpSelHi>>i&1 == 0 {
			s[i] = l.scalar(o)
		} else {
			o.Type = isa.F16
			s[i] = l.Call(softfloat.F16ToF32Builtin, l.halfOf(l.scalar(o), l.in.OpSel>>i&1 != 0), l.mode())
		}
		s[i] = l.withSigns(s[i], isa.F32, o.Abs, o.Neg)
	}
	return s
}

func init() {
	defineDot("v_dot2_f32_f16", float(softfloat.Dot2F16Builtin))
	defineVector("v_dot2c_f32_f16", accumulating(float(softfloat.Dot2F16Builtin)))
	approximate("v_dot2_f32_f16 v_dot2c_f32_f16", "the exact sum, rounded once; the hardware's inner precision is not published")
	defineVector("v_pk_fmac_f16", accumulating(func(l *lifter, s sources) ir.Value {
		if a, b := l.in.Src[0], l.in.Src[1]; a.Abs || a.Neg || b.Abs || b.Neg {
			l.refuse("%v with abs or neg is not supported", l.in.Opcode)
		}
		fma := func(high bool) ir.Value {
			return l.Call(softfloat.FMA16Builtin, l.halfOf(s[0], high), l.halfOf(s[1], high), l.halfOf(s[2], high), l.mode())
		}
		return l.packHalves(fma(false), fma(true))
	}))
	define("v_fma_mix_f32", func(l *lifter) { l.result(float(softfloat.FMA32Builtin)(l, l.mixedSources()), l.exec()) })
	for name, high := range map[string]bool{"v_fma_mixlo_f16": false, "v_fma_mixhi_f16": true} {
		define(name, func(l *lifter) {
			v := l.finishFloat(half, float(softfloat.FMAMix16Builtin)(l, l.mixedSources()))
			l.setVGPR(l.in.Dst.Reg, l.withHalf(l.vgpr(l.in.Dst.Reg), v, high))
		})
	}
}
