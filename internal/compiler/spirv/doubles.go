package spirv

import (
	"math"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// denormalUnit has, as its last bit, the least f32 denormal.
const denormalUnit = 0x1p-97

// inDoubles does f32 arithmetic in f64, where no operand or result is a
// denormal and a product is exact. It takes floats, or if denormals must be
// converted by hand, their bits. It returns bits.
func (f *floats) inDoubles(kind nativeKind, byHand bool, operands []spv.ID) spv.ID {
	key := helperKey{computesInDoubles, uint64(kind)}
	if byHand {
		key.purpose = computesByHand
	}
	m, double := f.m, f.m.Float(64)
	params := make([]spv.ID, len(operands), 3)
	for i := range params {
		params[i] = f.t
		if byHand {
			params[i] = f.u32
		}
	}
	exact := func(op spv.Op, x, y spv.ID) spv.ID { return f.f.Exact(op, double, x, y) }
	helper := f.helper(key, f.u32, params, func(args []spv.ID) spv.ID {
		x := make([]spv.ID, len(args))
		for i, arg := range args {
			if !byHand {
				x[i] = f.f.Exact(spv.OpFConvert, double, arg)
				continue
			}
			sign := f.masked(arg, 1<<31)
			unit := f.op(spv.OpBitwiseOr, sign, f.word(uint32(math.Float64bits(denormalUnit)>>32)))
			magnitude := f.masked(arg, 1<<31-1)
			tiny := exact(spv.OpFSub, f.f.Op(spv.OpBitcast, double, f.pack(magnitude, unit)), f.f.Op(spv.OpBitcast, double, f.pack(f.word(0), unit)))
			isDenormal := f.test(spv.OpULessThan, f.op(spv.OpISub, magnitude, f.word(1)), f.word(1<<23-1))
			x[i] = f.choose(double, isDenormal, tiny, f.f.Exact(spv.OpFConvert, double, f.asFloat(arg)))
		}
		var result spv.ID
		switch kind {
		case sum: // f64 is wide enough that rounding twice is harmless
			result = exact(spv.OpFAdd, x[0], x[1])
		case product:
			result = exact(spv.OpFMul, x[0], x[1])
		default:
			result = f.oddSum(exact(spv.OpFMul, x[0], x[1]), x[2])
		}
		rounded := f.asBits(f.f.Exact(spv.OpFConvert, f.t, result))
		if !byHand {
			return rounded
		}
		magnitude := f.f.Ext(spv.GLSLFAbs, double, result)
		tiny := f.low(f.long(spv.OpBitcast, exact(spv.OpFAdd, magnitude, m.F64(denormalUnit))))
		tiny = f.op(spv.OpBitwiseOr, tiny, f.masked(f.high(f.long(spv.OpBitcast, result)), 1<<31))
		return f.choose(f.u32, f.test(spv.OpFOrdLessThan, magnitude, m.F64(0x1p-126)), tiny, rounded)
	})
	return f.f.Call(f.u32, helper, operands...)
}

// oddSum rounds an inexact sum to the neighbour whose last bit is set. Rounding
// that again to fewer bits is the same as rounding once.
func (e *emitter) oddSum(x, y spv.ID) spv.ID {
	m, double := e.m, e.m.Float(64)
	exact := func(op spv.Op, x, y spv.ID) spv.ID { return e.f.Exact(op, double, x, y) }
	total := exact(spv.OpFAdd, x, y)
	fromY := exact(spv.OpFSub, total, x)
	lost := exact(spv.OpFAdd, exact(spv.OpFSub, x, exact(spv.OpFSub, total, fromY)), exact(spv.OpFSub, y, fromY))
	bits := e.long(spv.OpBitcast, total)
	overshot := e.long(spv.OpShiftRightLogical, e.long(spv.OpBitwiseXor, bits, e.long(spv.OpBitcast, lost)), e.word(63))
	odd := e.long(spv.OpBitwiseOr, e.long(spv.OpISub, bits, overshot), m.U64(1))
	inexact := e.f.Exact(spv.OpFOrdGreaterThan, e.boolean, e.f.Ext(spv.GLSLFAbs, double, lost), m.F64(0))
	return e.f.Op(spv.OpBitcast, double, e.choose(e.u64, inexact, odd, bits))
}
