package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Where the probe allows it, arithmetic on halves is the host's own. Only its NaNs
// differ, so it is done in runs, like any whose NaNs are exposed.

// computesInHalves reports whether the host's f16 instruction carries out a call.
func (e *emitter) computesInHalves(v ir.Value) bool {
	kind := e.nativeOf(v).kind
	if kind < halfSum || !e.Host.Float16 || kind == halfFused && !e.Host.FusedHalves {
		return false
	}
	mode, known := e.Constant(e.Arg(v, len(e.Args(v))-1))
	return known && mode&(keepsHalfDenormals|halfRounding|saturatesHalves) == keepsHalfDenormals && (kind != halfExtreme || mode&ieeeMode == 0)
}

// halfSource looks through the packing of halves, for the low one of v. It returns
// where that comes from, and which of its halves it is.
func (e *emitter) halfSource(v ir.Value) (source ir.Value, index spv.ID) {
	for {
		op, inner := e.Op(v), ir.Value(0)
		if op != ir.And && op != ir.Or && op != ir.Shl && op != ir.ShrU || e.Type(v) != ir.I32 {
			return v, index
		}
		x, constant, withConstant := e.WithConstant(v, op)
		next, bits := index, uint64(0xffff)<<(16*index)
		switch {
		case op == ir.And && withConstant && constant&bits == bits:
			inner = x
		case op == ir.ShrU && withConstant && constant == 16 && index == 0:
			inner, next = x, 1
		case op == ir.Shl && withConstant && constant == 16 && index == 1:
			inner, next = x, 0
		case op == ir.Or && e.PossibleBits(e.Arg(v, 1))&bits == 0:
			inner = x
		case op == ir.Or && e.PossibleBits(x)&bits == 0:
			inner = e.Arg(v, 1)
		}
		if inner == 0 || !e.atHand(inner) {
			return v, index
		}
		v, index = inner, next
	}
}

func (e *emitter) halfOperand(v ir.Value, slot int) spv.ID {
	f16 := e.m.Float(16)
	source, index := e.halfSource(v)
	if inner, mask, ok := e.WithConstant(source, ir.Xor); ok && index == 0 && mask == 0x8000 && e.atHand(inner) {
		return e.f.Op(spv.OpFNegate, f16, e.halfOperand(inner, slot))
	}
	bits := e.id(source, slot)
	if e.Op(source) == ir.Const { // NVIDIA makes a clamp of a maximum with 0, which differs for a NaN
		bits = e.op(spv.OpBitwiseXor, bits, e.opaqueZero())
	}
	return e.f.Op(spv.OpCompositeExtract, f16, e.f.Op(spv.OpBitcast, e.m.Vector(f16, 2), bits), index)
}

// inHalves computes a call. If it is the second half of a packed instruction, it
// computes the first again, so that one instruction of the host's does both.
func (e *emitter) inHalves(v ir.Value, slot int) spv.ID {
	f, f16 := e.f, e.m.Float(16)
	pair, calls := e.m.Vector(f16, 2), [2]ir.Value{v, v}
	if first := e.lastHalf; first != v && e.isPair(first, v) {
		calls[0] = first
	} else if slot == e.copies(v)-1 {
		e.lastHalf = v
	}
	var operands []spv.ID
	for i := range len(e.Args(v)) - 1 {
		operands = append(operands, f.Op(spv.OpCompositeConstruct, pair, e.halfOperand(e.Arg(calls[0], i), slot), e.halfOperand(e.Arg(v, i), slot)))
	}
	both := (&floats{emitter: e, t: pair}).apply(e.nativeOf(v), operands...)
	result := func(index spv.ID) spv.ID {
		half := f.Op(spv.OpCompositeExtract, f16, both, index)
		bits := e.op(spv.OpBitcast, f.Op(spv.OpCompositeConstruct, pair, half, e.m.Null(f16)))
		if call := calls[index]; e.nativeOf(v).kind == halfExtreme && !slices.ContainsFunc(e.Args(call)[:2], e.isHalfNumber) {
			return e.choose(e.u32, e.test(spv.OpIsNan, half), e.masked(e.id(e.Arg(call, 0), slot), 0xffff), bits) // of two NaNs, the first wins
		}
		return bits
	}
	if calls[0] != v {
		e.define(calls[0], slot, result(0))
	}
	return result(1)
}

// isPair reports whether two calls are the halves of one instruction, and the first may be written again.
func (e *emitter) isPair(first, second ir.Value) bool {
	a, b := &e.Nodes[first], &e.Nodes[second]
	return first != 0 && !e.redoing && e.inThisSlot == nil && a.At == b.At && a.Imm == b.Imm && a.Divergent == b.Divergent &&
		e.info[first].home == e.info[second].home && e.info[first].start < e.info[second].start
}

func (e *emitter) isHalfNumber(v ir.Value) bool {
	bits, ok := e.Constant(v)
	return ok && bits&0x7fff <= 0x7c00
}

func (e *emitter) isHalfNaN(bits spv.ID) spv.ID {
	f16 := e.m.Float(16)
	return e.test(spv.OpIsNan, e.f.Op(spv.OpCompositeExtract, f16, e.f.Op(spv.OpBitcast, e.m.Vector(f16, 2), bits), 0))
}
