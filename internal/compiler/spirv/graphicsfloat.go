package spirv

import (
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// These are the f32 instructions that compilers use for graphics, in the mode
// that graphics runs in: flushing, and without IEEE. Other modes take the built-ins.

// flushesInFMA reports whether one instruction of the host is the guest's fused
// multiply-add, with denormals flushed.
func (f *floats) flushesInFMA() bool { return f.flushesAsGuest() && f.host.FusedFMA }

func (f *floats) canScale(x, omod ir.Value) bool {
	return f.flushesInFMA() && !f.ieee && f.Op(omod) == ir.Const && f.hasHostNaN(x)
}

// scale is mul:2, mul:4 or div:2.
func (f *floats) scale(x, omod ir.Value, slot int) spv.ID {
	if !f.canScale(x, omod) {
		return 0
	}
	field, _ := f.Constant(omod)
	return f.scaledBy(f.operand(x, slot), [...]float32{1, 2, 4, 0.5}[field])
}

// scaledBy adds +0 to the product, since the guest makes +0 of either zero.
func (f *floats) scaledBy(x spv.ID, factor float32) spv.ID {
	return f.asBits(f.ext(spv.GLSLFma, x, f.m.F32(factor), f.opaqueConstant(0)))
}

// legacy is a product, fused if it has an addend, in which zero times anything is +0.
func (f *floats) legacy(call ir.Value, slot int) spv.ID {
	args := f.operandsOf(call)
	if !f.flushesInFMA() {
		return 0
	}
	isZero := func(v ir.Value) spv.ID {
		return f.f.Exact(spv.OpFOrdLessThan, f.boolean, f.f.Ext(spv.GLSLFAbs, f.t, f.operand(v, slot)), f.m.F32(0x1p-126))
	}
	zero := f.or(isZero(args[0]), isZero(args[1]))
	if len(args) == 2 {
		return f.choose(f.bits, zero, f.word(0), f.arithmetic(natives[sf.Mul32Builtin], call, slot))
	}
	addend := f.asBits(f.f.Exact(spv.OpFAdd, f.t, f.operand(args[2], slot), f.opaqueConstant(0)))
	return f.choose(f.bits, zero, addend, f.arithmetic(natives[sf.FMA32Builtin], call, slot))
}

// cube is one of the four steps that project a direction on a cube. The host's
// compiler shares the choice of a face among them.
func (f *floats) cube(kind nativeKind, args []ir.Value, slot int) spv.ID {
	if !f.flushesInFMA() || f.ieee {
		return 0
	}
	var sizes [3]spv.ID
	for i, arg := range args {
		sizes[i] = f.f.Ext(spv.GLSLFAbs, f.t, f.neverTrustedToFlush().operand(arg, slot))
	}
	reaches := func(i, j int) spv.ID { return f.f.Exact(spv.OpFOrdGreaterThanEqual, f.boolean, sizes[i], sizes[j]) }
	alongZ, alongY := f.and(reaches(2, 0), reaches(2, 1)), reaches(1, 0)
	byAxis := func(x, y, z spv.ID) spv.ID { return f.choose(f.u32, alongZ, z, f.choose(f.u32, alongY, y, x)) }

	x, y, z := f.id(args[0], slot), f.id(args[1], slot), f.id(args[2], slot)
	major := byAxis(x, y, z)
	negative := f.f.Exact(spv.OpFOrdLessThanEqual, f.boolean, f.asFloat(major), f.m.F32(-0x1p-126))
	sign, minus := f.choose(f.u32, negative, f.word(1<<31), f.word(0)), f.word(1<<31)
	flip := func(x, sign spv.ID) spv.ID { return f.op(spv.OpBitwiseXor, x, sign) }
	switch kind {
	case cubeID:
		face := func(n float32) spv.ID { return f.asBits(f.m.F32(n)) }
		first, second := f.asFloat(byAxis(face(0), face(2), face(4))), f.choose(f.t, negative, f.m.F32(1), f.m.F32(0))
		return f.asBits(f.f.Exact(spv.OpFAdd, f.t, first, second))
	case cubeSC:
		return byAxis(flip(flip(z, sign), minus), x, flip(x, sign))
	case cubeTC:
		return byAxis(flip(y, minus), flip(z, sign), flip(y, minus))
	}
	doubled := f.scaledBy(f.asFloat(major), 2)
	if f.hasHostNaN(args[0]) { // a NaN in y or z is never the major one
		return doubled
	}
	return f.unlessNaN(f.asFloat(major), doubled, major)
}
