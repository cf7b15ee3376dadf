package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/abi"
	"github.com/wavelift/wavelift/internal/ir"
	"github.com/wavelift/wavelift/internal/spirv/spv"
)

// A host's compiler takes x * 1 or x - 0 for a copy of x, though a program
// writes these to flush a denormal or to quiet a NaN. It does so even where the
// 1 is one side of a select, or a loop's first value. Such operands are hidden
// from it, so that the host's instruction is carried out.

// maxSources bounds the search for the constants that an operand may be. One
// with more sources is hidden.
const maxSources = 16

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
	case constant && magnitude == 0: // lavapipe 22.3 drops even + 0, which turns -0 into +0
		return true
	case constant && magnitude > f.width.Infinity():
		return f.ieee
	case f.keeps && !f.ieee || !slices.ContainsFunc(args, func(other ir.Value) bool { return other != v && !f.isTame(other) }):
		return false // a copy would be right
	case kind == sum || i == 2:
		return f.mayBe(v, f.width.SignBit())
	case kind == fused && constant && f.Op(args[1-i]) == ir.Const: // their product may be zero
		return true
	}
	return f.mayBe(v, f.one()) || f.mayBe(v, f.one()|f.width.SignBit())
}

// mayBe reports false only if no path makes v a constant with these bits.
func (f floats) mayBe(v ir.Value, bits uint64) bool {
	type question struct {
		v    ir.Value
		bits uint64
	}
	asked := make([]question, 0, maxSources)
	var search func(v ir.Value, bits uint64) bool
	search = func(v ir.Value, bits uint64) bool {
		if slices.Contains(asked, question{v, bits}) {
			return false
		}
		if len(asked) == maxSources {
			return true
		}
		asked = append(asked, question{v, bits})
		if inner, mask, ok := f.WithConstant(v, ir.Xor); ok {
			return search(inner, bits^mask)
		}
		if inner, op := f.unsigned(v); op == ir.And {
			return bits&f.width.SignBit() == 0 && (search(inner, bits) || search(inner, bits|f.width.SignBit()))
		}
		switch args := f.Args(v); f.Op(v) {
		case ir.Select:
			return search(args[1], bits) || search(args[2], bits)
		case ir.Phi:
			return slices.ContainsFunc(args, func(arg ir.Value) bool { return search(arg, bits) })
		case ir.Pack:
			return search(args[1], bits>>32)
		}
		return f.IsConst(v, bits)
	}
	return search(v, bits)
}
