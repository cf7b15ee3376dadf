package spirv

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// hasMinMax reports whether NMin, NMax and NClamp serve, given operands that
// are flushed and do not signal.
func (f *floats) hasMinMax() bool { return f.Host.ExactMinMax && f.width == ir.I32 && !f.keeps }

func (f *floats) extreme(n native, a, b ir.Value, slot int) spv.ID {
	if f.losesDenormals() || f.ieee && !f.HostFloat && !(f.isCanonical(a) && f.isCanonical(b)) {
		return 0
	}
	if f.hasMinMax() {
		return f.hostExtreme(n, a, b, slot)
	}
	if f.isNumber(a) { // the order matters only between NaNs
		a, b = b, a
	}
	input := func(v ir.Value) spv.ID {
		if f.keeps || f.HostFloat || f.isCanonical(v) {
			return f.id(v, slot)
		}
		return f.flush(f.id(v, slot))
	}
	x, y := input(a), input(b)
	first := f.test(n.op, f.asFloat(x), f.asFloat(y))
	if magnitude, ok := f.magnitude(b); ok && magnitude != 0 && f.isCanonical(b) {
		return f.choose(f.bits, first, x, y)
	}
	tie := spv.OpBitwiseAnd // only zeros are equal and differ
	if n.op == spv.OpFOrdLessThan {
		tie = spv.OpBitwiseOr
	}
	picked := f.choose(f.bits, f.or(first, f.test(spv.OpIsNan, f.asFloat(y))), x, y)
	return f.choose(f.bits, f.test(spv.OpFOrdEqual, f.asFloat(x), f.asFloat(y)), f.f.Op(tie, f.bits, x, y), picked)
}

func (f *floats) hostExtreme(n native, a, b ir.Value, slot int) spv.ID {
	// NVIDIA makes a clamp of max(min(x, 1), 0), which differs for a NaN. So it sees no constants.
	input := func(v ir.Value) spv.ID { return f.unfolded(v, f.neverTrustedToFlush().operand(v, slot)) }
	result := f.ext(n.ext, input(a), input(b))
	if f.isNumber(b) || f.hasHostNaN(a) {
		return f.asBits(result)
	}
	return f.unlessNaN(result, f.asBits(result), f.id(a, slot)) // of two NaNs, the first wins
}

// median handles a clamp between two constants, which is what compilers use it for.
func (f *floats) median(args []ir.Value, slot int) spv.ID {
	var bounds []float32
	var x ir.Value
	for _, arg := range args {
		if bits, ok := f.Constant(arg); ok && f.isCanonical(arg) {
			bounds = append(bounds, math.Float32frombits(uint32(bits)))
		} else {
			x = arg
		}
	}
	if !f.hasMinMax() || len(bounds) != 2 || f.ieee && !f.isAlwaysCanonical(x) {
		return 0
	}
	// Between zeros of either sign, a median goes by the order of its operands.
	low, high := slices.Min(bounds), slices.Max(bounds)
	if low == high || high == 0 {
		return 0
	}
	operand := f.unfolded(x, f.neverTrustedToFlush().operand(x, slot))
	if math.Float32bits(low) == 0 && high == 1 {
		return f.asBits(f.saturate(operand))
	}
	return f.asBits(f.ext(spv.GLSLNMin, f.ext(spv.GLSLNMax, operand, f.opaqueConstant(low)), f.opaqueConstant(high)))
}

// canClamp asks for a canonical operand: a host may flush in its clamp, and the guest does not.
func (f *floats) canClamp(x ir.Value) bool {
	const dx10Clamp = 1 << 8
	return f.hasMinMax() && f.mode&dx10Clamp != 0 && (f.HostFloat || f.isAlwaysCanonical(x))
}

func (f *floats) clamp(x ir.Value, slot int) spv.ID {
	if !f.canClamp(x) {
		return 0
	}
	return f.asBits(f.saturate(f.unfolded(x, f.operand(x, slot))))
}

// saturate clamps to [0, 1], which hosts have as a free modifier. A NaN gives 0.
func (f *floats) saturate(x spv.ID) spv.ID { return f.ext(spv.GLSLNClamp, x, f.m.F32(0), f.m.F32(1)) }
