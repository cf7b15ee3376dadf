package lift

import (
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// defineCompare defines v_cmp and v_cmpx, which writes EXEC and nothing else.
func defineCompare(name string, f formula) {
	define("v_cmp_"+name+" v_cmpx_"+name, func(l *lifter) {
		l.has(isa.Clamp) // asks for exceptions, which are not enabled
		s, lanes := l.sources()
		dst := l.in.Dst.Reg
		if l.in.Dst.Dwords == 0 {
			dst = isa.ExecLo
		}
		l.maskResult(dst, f(l, s), lanes)
	})
}

func init() {
	// A name's place in these lists is its ir.Relation.
	for _, f := range formats {
		for relation, name := range strings.Fields("f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru") {
			defineCompare(name+"_"+f.suffix, func(l *lifter, s sources) ir.Value {
				x, y, mode := s[0], s[1], l.mode()
				if f == half {
					x, y = l.Call(softfloat.F16ToF32Builtin, x, mode), l.Call(softfloat.F16ToF32Builtin, y, mode)
				}
				return l.Value(ir.FloatCompare, ir.Bool, uint64(relation), x, y, mode)
			})
		}
		defineCompare("class_"+f.suffix, func(l *lifter, s sources) ir.Value { return l.inClasses(f, s[0], s[1]) })
	}
	for relation, name := range strings.Fields("f lt eq le gt ne ge t") {
		for _, k := range signednesses {
			compare := func(l *lifter, s sources) ir.Value { return l.compareInts(ir.Relation(relation), k.signed, s[0], s[1]) }
			defineCompare(name+"_"+k.letter+"32", compare)
			defineCompare(name+"_"+k.letter+"64", compare)
			defineCompare(name+"_"+k.letter+"16", func(l *lifter, s sources) ir.Value {
				return compare(l, sources{l.field(s[0], 0, 16, k.signed), l.field(s[1], 0, 16, k.signed)})
			})
		}
	}
}

// inClasses tests v against a mask of: signalling NaN, quiet NaN, then the
// eight classes from minus infinity to plus infinity.
func (l *lifter) inClasses(f *format, v, classes ir.Value) ir.Value {
	smallestNormal := f.infinity & -f.infinity
	quiet := f.infinity | smallestNormal>>1
	within := func(x ir.Value, least, most uint64) ir.Value {
		return l.LtU(l.Plus(x, -int64(least)), l.Like(x, most-least+1))
	}
	magnitude, holds := l.Masked(v, f.sign()-1), l.Truth(false)
	// A constant mask leaves only tests that treat all NaNs alike, unless it tells them apart.
	for _, class := range []struct {
		first, second uint32 // its bits in the mask
		least, most   uint64
	}{{5, 6, 0, 0}, {4, 7, 1, smallestNormal - 1}, {3, 8, smallestNormal, f.infinity - 1}, {2, 9, f.infinity, f.infinity}, {0, 1, f.infinity + 1, f.sign() - 1}} {
		isFirst, isSecond := within(v, f.sign()|class.least, f.sign()|class.most), within(v, class.least, class.most)
		if class.least > f.infinity {
			isFirst, isSecond = within(magnitude, class.least, quiet-1), within(magnitude, quiet, class.most)
		}
		first, second := l.Bit(classes, class.first), l.Bit(classes, class.second)
		if l.IsConst(first, 1) && l.IsConst(second, 1) {
			holds = l.Or(holds, within(magnitude, class.least, class.most))
		} else {
			holds = l.Or(holds, l.Or(l.And(first, isFirst), l.And(second, isSecond)))
		}
	}
	return holds
}
