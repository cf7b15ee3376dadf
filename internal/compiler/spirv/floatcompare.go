package spirv

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// hostCompares is indexed by relation. The gaps are made of OpIsNan.
var hostCompares = [16]spv.Op{
	1: spv.OpFOrdLessThan, spv.OpFOrdEqual, spv.OpFOrdLessThanEqual, spv.OpFOrdGreaterThan, spv.OpFOrdNotEqual, spv.OpFOrdGreaterThanEqual,
	9: spv.OpFUnordLessThan, spv.OpFUnordEqual, spv.OpFUnordLessThanEqual, spv.OpFUnordGreaterThan, spv.OpFUnordNotEqual, spv.OpFUnordGreaterThanEqual,
}

func (e *emitter) floatCompare(v ir.Value, slot int) spv.ID {
	args, relation := e.Args(v), ir.Relation(e.Nodes[v].Imm)
	f, _, ok := e.floatsOf(e.Type(args[0]), args[2])
	f = f.neverTrustedToFlush() // which is a copy
	// Beside a normal number, a denormal is as good as a zero.
	for _, arg := range args[:2] {
		if magnitude, constant := f.magnitude(arg); constant && magnitude >= f.width.SmallestNormal() {
			f.keeps = f.host.KeepsDenormals
		}
	}
	if op := hostCompares[relation]; ok && op != 0 && !f.losesDenormals() {
		// NVIDIA makes a minimum, which flushes, of a select that follows a compare
		// of the same two values. A constant behind a barrier is not the same.
		side := func(v, other ir.Value) spv.ID {
			if e.Op(v) == ir.Const && f.isCanonical(v) && !f.isCanonical(other) && !e.HostFloat {
				return f.optBarrierFloat(f.operand(v, slot))
			}
			return f.operand(v, slot)
		}
		return e.f.Exact(op, e.boolean, side(args[0], args[1]), side(args[1], args[0]))
	}

	keeps := e.nonZero(e.masked(e.id(args[2], slot), [...]uint32{ir.I32: 1 << 4, ir.I64: 1 << 6}[f.width]))
	if mode, known := e.Constant(args[2]); known {
		keeps = e.m.Truth(ir.KeepsDenormalInputs(f.width, mode))
	}
	var ranks [2]spv.ID // signed integers in the same order, with the zeros equal
	unordered := e.m.Truth(false)
	for i := range ranks {
		x := e.id(args[i], slot)
		x = e.choose(f.bits, keeps, x, f.flush(x))
		magnitude := f.field(x, f.width.SignBit()-1)
		unordered = e.or(unordered, e.test(spv.OpUGreaterThan, magnitude, f.number(f.width.Infinity())))
		ranks[i] = e.choose(f.bits, e.test(spv.OpIEqual, x, magnitude), x, e.f.Op(spv.OpSNegate, f.bits, magnitude))
	}
	ordered := relation &^ ir.Unordered
	holds := e.m.Truth(ordered != 0)
	if bits.OnesCount8(uint8(ordered))%3 != 0 {
		holds = e.test([...]spv.Op{1: spv.OpSLessThan, spv.OpIEqual, spv.OpSLessThanEqual, spv.OpSGreaterThan, spv.OpINotEqual, spv.OpSGreaterThanEqual}[ordered], ranks[0], ranks[1])
	}
	if relation&ir.Unordered != 0 {
		return e.or(holds, unordered)
	}
	return e.and(holds, e.not(unordered))
}

// floatToInt saturates. If the host does not, it converts only what is in range.
func (e *emitter) floatToInt(v ir.Value, slot int) spv.ID {
	width, signed := e.Type(e.Arg(v, 0)), e.Nodes[v].Imm != 0
	f := &floats{emitter: e, width: width, bits: e.typeOf(width), t: e.m.Float(32)}
	op, limit := spv.OpConvertFToU, float64(1<<32)
	if signed {
		op, limit = spv.OpConvertFToS, 1<<31
	}
	limitBits := math.Float64bits(limit)
	if width == ir.I32 {
		limitBits = uint64(math.Float32bits(float32(limit)))
	}
	if width == ir.I32 && e.Host.SaturatesToInt {
		// SPIR-V leaves the result undefined out of range, so the compiler must
		// neither fold the conversion nor reason about what it gives.
		return f.optBarrier(e.op(op, f.unfolded(e.Arg(v, 0), f.asFloat(e.id(e.Arg(v, 0), slot)))))
	}
	// As an unsigned number, a negative float is beyond infinity, like a NaN. Both give 0.
	x := e.id(e.Arg(v, 0), slot)
	tested, saturated := x, e.word(math.MaxUint32)
	if signed {
		tested = f.field(x, width.SignBit()-1)
		saturated = e.choose(e.u32, e.test(spv.OpIEqual, x, tested), e.word(math.MaxInt32), e.word(1<<31))
	}
	beyond := e.choose(e.u32, e.test(spv.OpUGreaterThan, tested, f.number(width.Infinity())), e.word(0), saturated)
	var whole spv.ID
	if width == ir.I64 && !e.Host.Float64 {
		whole = e.truncateDouble(x)
	} else {
		whole = e.op(op, e.f.Op(spv.OpBitcast, e.m.Float(int(width.Bits())), x))
	}
	return e.choose(e.u32, e.test(spv.OpULessThan, tested, f.number(limitBits)), whole, beyond)
}
