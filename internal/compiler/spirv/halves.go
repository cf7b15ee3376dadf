package spirv

import (
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Without the host's f16 arithmetic, halves are computed in f32, between the host's conversions. Every half and
// every product of two is a normal f32, so only the mode of f16 matters.

// half returns the result of a call that takes or gives halves, or 0.
func (f *floats) half(v ir.Value, f32Nearest bool, slot int) spv.ID {
	if !f.Host.ExactHalves || f.mode&keepsHalfDenormals != keepsHalfDenormals {
		return 0
	}
	args := f.operandsOf(v)
	switch kind := f.nativeOf(v).kind; {
	case kind == widening:
		return f.widen(f.id(args[0], slot))
	case f.mode&saturatesHalves != 0, kind == halfExtreme:
		return 0
	case kind == truncating:
		return f.narrow(args[0], f.callPure(sf.TruncateToHalfBuiltin, gospv.Value{ID: f.id(args[0], slot)}), slot)
	case f.mode&halfRounding != 0:
		return 0
	case kind == narrowing:
		return f.narrow(args[0], f.id(args[0], slot), slot)
	case kind != mixedFused:
		return f.halfArithmetic(v, args, slot)
	case f32Nearest && f.flushesInFMA():
		// The barrier keeps a compiler from rounding the sum straight to a half.
		return f.packHalf(f.asFloat(f.optBarrier(f.arithmetic(natives[sf.FMA32Builtin], v, slot))))
	}
	return 0
}

// packHalf has a barrier, because NVIDIA takes unpacking what was packed for a copy.
func (f *floats) packHalf(x spv.ID) spv.ID {
	return f.optBarrier(f.f.Ext(spv.GLSLPackHalf2x16, f.u32, f.f.Op(spv.OpCompositeConstruct, f.m.Vector(f.t, 2), x, f.m.F32(0))))
}

func (f *floats) unpackHalf(half spv.ID) spv.ID {
	return f.f.Op(spv.OpCompositeExtract, f.t, f.f.Ext(spv.GLSLUnpackHalf2x16, f.m.Vector(f.t, 2), half), 0)
}

// widen restores the sign and the payload of a NaN, which hosts drop.
func (f *floats) widen(half spv.ID) spv.ID {
	x := f.unpackHalf(half)
	nan := f.op(spv.OpBitwiseOr, f.op(spv.OpShiftRightArithmetic, f.up(half, 16), f.word(3)), f.number(f.width.Infinity()))
	return f.unlessNaN(x, f.asBits(x), f.quieted(nan))
}

// narrow converts the bits x, which are v or v truncated.
func (f *floats) narrow(v ir.Value, x spv.ID, slot int) spv.ID {
	const sign, payload, quietNaN = 0x8000, 0x1ff, 0x7e00
	if f.hasHostNaN(v) {
		return f.packHalf(f.asFloat(x))
	}
	bits := f.id(v, slot)
	nan := f.op(spv.OpBitwiseOr, f.masked(f.down(bits, 16), sign), f.masked(f.down(bits, 13), payload))
	return f.unlessNaN(f.asFloat(bits), f.packHalf(f.asFloat(x)), f.op(spv.OpBitwiseOr, nan, f.word(quietNaN)))
}

// halfArithmetic rounds twice, which is harmless for a sum or a product. It
// leaves NaNs to the built-in, and also a fused result that may be a false tie.
func (f *floats) halfArithmetic(v ir.Value, args []ir.Value, slot int) spv.ID {
	var x [3]spv.ID
	for i, arg := range args {
		x[i] = f.unfolded(arg, f.unpackHalf(f.id(arg, slot)))
	}
	exact := func(op spv.Op, x, y spv.ID) spv.ID { return f.f.Exact(op, f.t, x, y) }
	var result spv.ID
	needsRedo := f.m.Truth(false)
	switch f.nativeOf(v).kind {
	case halfSum:
		result = exact(spv.OpFAdd, x[0], x[1])
	case halfProduct:
		result = exact(spv.OpFMul, x[0], x[1])
	default:
		term := exact(spv.OpFMul, x[0], x[1])
		result = exact(spv.OpFAdd, term, x[2])
		// Taking the larger term away again is exact.
		lost := func(a, b spv.ID) spv.ID {
			return f.f.Exact(spv.OpFOrdNotEqual, f.boolean, exact(spv.OpFSub, result, a), b)
		}
		mayBeTie := f.not(f.nonZero(f.masked(f.asBits(result), 1<<12-1)))
		needsRedo = f.and(mayBeTie, f.or(lost(term, x[2]), lost(x[2], term)))
	}
	needsRedo = f.or(needsRedo, f.test(spv.OpIsNan, result))
	return f.orBuiltin(needsRedo, v, slot, f.packHalf(result))
}
