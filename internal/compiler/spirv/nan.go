package spirv

import (
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// needsGuestNaN reports whether v is a call whose NaN the host would choose, and must not. In IEEE
// mode that is every call on a host which would leave a signalling NaN as it is.
func (e *emitter) needsGuestNaN(v ir.Value) bool {
	if e.HostFloat || e.Op(v) != ir.Call {
		return false
	}
	switch e.nativeOf(v).kind {
	case sum, product, fused, root, integral, fraction, conversion, legacyProduct, legacyFused, sine, cosine, mixedFused:
		return e.exposure.isExposed(v) || e.Host.PassesSignallingNaNs && e.floatsOfCall(v).ieee
	case halfSum, halfProduct, halfFused:
		return e.computesInHalves(v) && (e.keptNaNs().isExposed(v) || e.Host.PassesSignallingNaNs && e.floatsOfCall(v).ieee)
	}
	return false
}

// withGuestNaN returns the host's result for v, or the guest's NaN in place of its.
func (e *emitter) withGuestNaN(v ir.Value, slot int, result spv.ID) spv.ID {
	kind, f := e.nativeOf(v).kind, e.floatsOfCall(v)
	if kind >= mixedFused {
		return f.orBuiltin(e.test(spv.OpUGreaterThan, e.masked(result, 0x7fff), e.word(0x7c00)), v, slot, result)
	} else if kind > fraction {
		return f.orBuiltin(f.isNaN(result), v, slot, result)
	}
	return f.orNaNOf(f.asFused(v, slot), result)
}

func (f *floats) isNaN(bits spv.ID) spv.ID {
	if f.halves {
		return f.isHalfNaN(bits)
	}
	return f.test(spv.OpIsNan, f.asFloat(bits))
}

// orBuiltin returns result, or where a condition holds what v's built-in gives.
func (f *floats) orBuiltin(cond spv.ID, v ir.Value, slot int, result spv.ID) spv.ID {
	return f.when(cond, []spv.ID{f.bits}, []spv.ID{result}, func() []spv.ID { return f.callBuiltin(v, slot, f.Args(v), nil, 0) })[0]
}

// asFused returns the operands that make a fused multiply-add of a sum or a product,
// and give any other operation on one operand its NaN.
func (f *floats) asFused(v ir.Value, slot int) [3]spv.ID {
	operands, args := [3]spv.ID{0, f.number(f.one()), f.number(f.width.SignBit())}, f.Args(v)
	for i, arg := range args[:len(args)-1] {
		operands[i] = f.id(arg, slot)
	}
	if f.nativeOf(v).kind == sum {
		operands[1], operands[2] = f.number(f.one()), operands[1]
	}
	return operands
}

// orNaNOf returns result, or if that is a NaN the one that the guest makes of a×b + c.
func (f *floats) orNaNOf(operands [3]spv.ID, result spv.ID) spv.ID {
	r, key := sf.NaN32Builtin, helperKey{picksNaN, uint64(f.width)<<32 | uint64(f.mode)}
	if f.width == ir.I64 {
		r = sf.NaN64Builtin
	}
	pick := f.helper(key, f.bits, []spv.ID{f.bits, f.bits, f.bits, f.bits}, func(args []spv.ID) spv.ID {
		nan := f.callPure(r, gospv.Value{ID: args[0]}, gospv.Value{ID: args[1]}, gospv.Value{ID: args[2]}, gospv.Value{Known: true, Bits: uint64(f.mode)})
		return f.choose(f.bits, f.isNaN(args[3]), nan, args[3])
	})
	return f.f.Call(f.bits, pick, operands[0], operands[1], operands[2], result)
}
