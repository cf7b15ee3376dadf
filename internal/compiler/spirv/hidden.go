package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A host's compiler takes x * 1 or x - 0 for a copy of x, though a program
// writes these to flush a denormal or to quiet a NaN. It does so even where the
// 1 is one side of a select, a loop's first value, or what it works out. And it
// computes with a denormal that it knows, where the device would flush it. Such
// operands are hidden from it, so that the host's instruction is carried out.

// hidden returns the same bits, in a way that no compiler can see through.
func (f floats) hidden(bits spv.ID) spv.ID {
	zero := f.op(spv.OpBitwiseXor, f.parameter(abi.ParamTwo), f.word(2))
	if f.width == ir.I64 {
		zero = f.long(spv.OpUConvert, zero)
	}
	return f.f.Op(spv.OpBitwiseXor, f.bits, bits, zero)
}

func (f floats) hiddenFloat(x spv.ID) spv.ID { return f.asFloat(f.hidden(f.asBits(x))) }

// invitesFolding reports whether operand i of a sum, a product or a fused one must be hidden.
func (f floats) invitesFolding(kind nativeKind, args []ir.Value, i int) bool {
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
	case f.mayBeKnownDenormal(v) && (slices.ContainsFunc(args[:i], f.isForeseeable) || slices.ContainsFunc(args[i+1:], f.isForeseeable)):
		return true
	case f.keeps && !f.ieee || !slices.ContainsFunc(args, func(other ir.Value) bool { return other != v && !f.isSettled(other) }):
		return false // a copy would be right
	case kind == sum || i == 2:
		return f.mayBe(v, f.width.SignBit())
	case kind == fused && constant && f.Op(args[1-i]) == ir.Const: // their product may be zero
		return true
	}
	return f.mayBe(v, f.one()) || f.mayBe(v, f.one()|f.width.SignBit())
}

// mayBeKnownDenormal reports whether v is left to the host to flush, though its
// compiler may work v out, and then compute with it unflushed.
func (f floats) mayBeKnownDenormal(v ir.Value) bool {
	return !f.keeps && !f.mustFlush() && !f.HostFloat && f.Op(v) != ir.Const && f.isForeseeable(v) && !f.isSettled(v)
}

// flushed returns a constant as the host's arithmetic reads it.
func (f floats) flushed(bits uint64) uint64 {
	if bits&f.width.Infinity() == 0 && !(f.keeps && f.host.KeepsDenormals) {
		return bits & f.width.SignBit()
	}
	return bits
}

// isSettled reports whether arithmetic would find nothing to flush or to quiet in v.
func (f floats) isSettled(v ir.Value) bool {
	asked := make([]ir.Value, 0, maxSources)
	var unsettled func(v ir.Value) bool
	unsettled = func(v ir.Value) bool {
		if v, _ = f.unsigned(v); f.isTame(v) || slices.Contains(asked, v) {
			return false
		}
		if len(asked) == maxSources {
			return true
		}
		asked = append(asked, v)
		switch args := f.Args(v); f.Op(v) {
		case ir.Select:
			return slices.ContainsFunc(args[1:], unsettled)
		case ir.Phi:
			return slices.ContainsFunc(args, unsettled)
		case ir.Call:
			kind := f.nativeOf(v).kind
			if kind == emulated || kind > fused {
				return true
			}
			source, _, ok := f.floatsOf(f.width, args[len(args)-1])
			return !ok || !f.keeps || !source.ieee
		}
		return true
	}
	return !unsettled(v)
}
