package spirv

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/builtin"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Some built-ins, such as the roots, compute in float64. On a host without it they take
// the guest's own f64 arithmetic, which is all integers, and so give the same bits.
var softDoubles = map[spv.Op]*builtin.Function{spv.OpFAdd: sf.Add64Builtin, spv.OpFMul: sf.Mul64Builtin}

// softDouble is a gospv.Doubles.
func (e *emitter) softDouble(f *spv.Function, op spv.Op, operands []spv.ID) spv.ID {
	const sign = 1 << 63
	switch op {
	case spv.OpFSub:
		op, operands[1] = spv.OpFAdd, f.Op(spv.OpBitwiseXor, e.u64, operands[1], e.m.U64(sign))
	case spv.OpConvertSToF: // of a word, which becomes the low bits of 2^52 + 2^31 + itself
		const bias = 0x4330_0000_8000_0000
		op, operands = spv.OpFAdd, []spv.ID{f.Op(spv.OpBitwiseXor, e.u64, f.Op(spv.OpUConvert, e.u64, operands[0]), e.m.U64(bias)), e.m.U64(sign | bias)}
	}
	if softDoubles[op] == nil {
		return 0
	}
	var args []gospv.Value
	for _, id := range operands {
		args = append(args, gospv.Value{ID: id})
	}
	results, err := e.library.Call(f, softDoubles[op], nil, 0, append(args, gospv.Value{Known: true, Bits: uint64(sf.DefaultMode)}))
	e.err = cmp.Or(e.err, err)
	if err != nil {
		return 0
	}
	return results[0].ID
}

// truncateDouble returns the whole part of an f64 that fits a word, from its bits.
func (e *emitter) truncateDouble(x spv.ID) spv.ID {
	const leadingOne, fieldOfWholes = 1 << 52, 1023 + 52
	significand := e.long(spv.OpBitwiseOr, e.long(spv.OpBitwiseAnd, x, e.m.U64(leadingOne-1)), e.m.U64(leadingOne))
	shift := e.f.Ext(spv.GLSLUMin, e.u32, e.op(spv.OpISub, e.word(fieldOfWholes), e.masked(e.down(e.high(x), 20), 0x7ff)), e.word(63))
	magnitude := e.low(e.long(spv.OpShiftRightLogical, significand, shift))
	return e.choose(e.u32, e.nonZero(e.down(e.high(x), 31)), e.op(spv.OpSNegate, magnitude), magnitude)
}
