package spirv

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A host's compiler takes x * 1 or x - 0 for a copy of x, though a program
// writes these to flush a denormal or to quiet a NaN. It does so even where the
// 1 is one side of a select, a loop's first value, or what it works out. And it
// computes with a denormal that it knows, where the device would flush it. Such
// operands go through an optimisation barrier, so that the host's instruction is carried out.

// optBarrier returns the same bits, in a way that no compiler can see through.
func (f *floats) optBarrier(bits spv.ID) spv.ID {
	zero := f.opaqueZero()
	if f.width == ir.I64 {
		zero = f.f.Once(spv.OpUConvert, f.u64, zero, 0, func() spv.ID { return f.long(spv.OpUConvert, zero) })
	}
	return f.f.Shared(spv.OpBitwiseXor, f.bits, bits, zero)
}

func (e *emitter) opaqueZero() spv.ID {
	return e.f.Shared(spv.OpBitwiseXor, e.u32, e.parameter(abi.ParamTwo), e.word(2))
}

func (f *floats) optBarrierFloat(x spv.ID) spv.ID { return f.asFloat(f.optBarrier(f.asBits(x))) }

// opaqueConstant returns an f32 that the host's compiler cannot know.
func (f *floats) opaqueConstant(x float32) spv.ID {
	return f.asFloat(f.optBarrier(f.word(math.Float32bits(x))))
}

// unfolded returns x, the float of v, behind a barrier if a compiler may work v out.
func (f *floats) unfolded(v ir.Value, x spv.ID) spv.ID {
	if f.isFoldable(v) {
		return f.optBarrierFloat(x)
	}
	return x
}

// barriersOf has a bit for each operand of a sum, a product or a fused one that needs a barrier.
func (f *floats) barriersOf(call ir.Value, kind nativeKind) uint8 {
	const found = 1 << 7
	barriers := &f.info[call].barriers
	if *barriers == 0 {
		*barriers = found
		for i := range f.operandsOf(call) {
			if f.invitesFolding(kind, f.operandsOf(call), i) {
				*barriers |= 1 << i
			}
		}
	}
	return *barriers
}

// invitesFolding reports whether operand i of a sum, a product or a fused one needs a barrier.
func (f *floats) invitesFolding(kind nativeKind, args []ir.Value, i int) bool {
	v := args[i]
	magnitude, constant := f.magnitude(v)
	switch {
	case f.HostFloat:
		return false
	case constant && f.flushed(magnitude) == 0:
		return true
	case f.Host.CutsLoops && (f.mayBe(v, 0) || f.mayBe(v, f.width.SignBit())):
		return true // lavapipe 22.3 drops even + 0, which turns -0 into +0
	case constant && magnitude > f.width.Infinity():
		return f.ieee
	case f.mayBeKnownDenormal(v) && (slices.ContainsFunc(args[:i], f.isFoldable) || slices.ContainsFunc(args[i+1:], f.isFoldable)):
		return true
	case f.keeps && !f.ieee || !f.mayBeIdentity(kind, args, i):
		return false
	}
	// A copy of a canonical number would be right.
	return slices.ContainsFunc(args, func(other ir.Value) bool { return other != v && !f.isAlwaysCanonical(other) })
}

// mayBeIdentity reports whether operand i may make the operation a copy of another.
func (f *floats) mayBeIdentity(kind nativeKind, args []ir.Value, i int) bool {
	switch v := args[i]; {
	case kind == sum || i == 2:
		return f.mayBe(v, f.width.SignBit())
	case kind == fused && f.Op(v) == ir.Const && f.Op(args[1-i]) == ir.Const: // their product may be zero
		return true
	default:
		return f.mayBe(v, f.one()) || f.mayBe(v, f.one()|f.width.SignBit())
	}
}

// mayBeKnownDenormal reports whether v is left to the host to flush, though its
// compiler may work v out, and then compute with it unflushed.
func (f *floats) mayBeKnownDenormal(v ir.Value) bool {
	return !f.keeps && !f.mustFlush() && !f.HostFloat && f.Op(v) != ir.Const && f.isFoldable(v) && !f.isAlwaysCanonical(v)
}

// flushed returns a constant as the host's arithmetic reads it.
func (f *floats) flushed(bits uint64) uint64 {
	if bits&f.width.Infinity() == 0 && !(f.keeps && f.host.KeepsDenormals) {
		return bits & f.width.SignBit()
	}
	return bits
}
