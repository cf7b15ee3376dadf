package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	fma := func(l *lifter, a, b, c ir.Value) ir.Value { return l.Call(softfloat.FMA32Builtin, a, b, c, l.mode()) }
	for name, f := range map[string]formula{
		"v_interp_mov_f32": func(l *lifter, _ sources) ir.Value { return l.term(work.Term(l.in.Format)) },
		"v_interp_p1_f32":  func(l *lifter, s sources) ir.Value { return fma(l, l.term(work.P10), s[0], l.term(work.P0)) },
		"v_interp_p2_f32":  func(l *lifter, s sources) ir.Value { return fma(l, l.term(work.P20), s[0], l.vgpr(l.in.Dst.Reg)) },

		"v_interp_p1ll_f16": func(l *lifter, s sources) ir.Value { return fma(l, l.halfTerm(work.P10), s[0], l.halfTerm(work.P0)) },
		"v_interp_p1lv_f16": func(l *lifter, s sources) ir.Value {
			first := l.in.Src[1]
			p0 := l.withSigns(l.halfOf(l.vgpr(first.Reg), l.has(isa.High)), isa.F16, first.Abs, first.Neg)
			return fma(l, l.halfTerm(work.P10), s[0], l.widenHalf(p0))
		},
		"v_interp_p2_f16": func(l *lifter, s sources) ir.Value {
			return l.Call(softfloat.F32ToF16Builtin, fma(l, l.halfTerm(work.P20), s[0], s[1]), l.mode())
		},
	} {
		define(name, func(l *lifter) {
			switch n := uint32(l.in.Imm >> 2); {
			case l.state.Stage != work.Pixel:
				l.refuse("%v in a %v program is not supported", l.in.Opcode, l.state.Stage)
			case n >= l.state.Attributes:
				l.refuse("interpolating attribute %d is not supported: NUM_INTERP is %d, so its value is not defined", n, l.state.Attributes)
			case l.state.Generated && n == l.state.Attributes-1 && l.in.Imm&3 < 2:
				l.refuse("interpolating x or y of the attribute that PARAM_GEN makes is not supported")
			default:
				s, lanes := l.sources()
				l.result(f(l, s), lanes)
			}
		})
	}
}

// term reads a word of the attribute channel that the instruction names.
func (l *lifter) term(t work.Term) ir.Value {
	return l.input(work.AttributeTerm(int(l.in.Imm>>2), int(l.in.Imm&3), t))
}

func (l *lifter) halfTerm(t work.Term) ir.Value {
	return l.widenHalf(l.halfOf(l.term(t), l.has(isa.High)))
}
