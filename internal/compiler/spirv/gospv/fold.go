package gospv

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

func toSingle(x uint64) float32   { return math.Float32frombits(uint32(x)) }
func fromSingle(f float32) uint64 { return uint64(math.Float32bits(f)) }

// foldBinary computes an operation on constants of kind k. Bits above the
// result's width mean nothing.
func foldBinary(op spv.Op, k kind, x, y uint64) uint64 {
	switch k {
	case single:
		return foldFloat(op, toSingle(x), toSingle(y), fromSingle)
	case double:
		return foldFloat(op, math.Float64frombits(x), math.Float64frombits(y), math.Float64bits)
	}
	sx, sy := k.extend(x), k.extend(y)
	switch op {
	case spv.OpIAdd:
		return x + y
	case spv.OpISub:
		return x - y
	case spv.OpIMul:
		return x * y
	case spv.OpUDiv:
		return x / y
	case spv.OpUMod:
		return x % y
	case spv.OpSDiv:
		return uint64(sx / sy)
	case spv.OpBitwiseAnd:
		return x & y
	case spv.OpBitwiseOr:
		return x | y
	case spv.OpBitwiseXor:
		return x ^ y
	case spv.OpShiftLeftLogical:
		return x << y
	case spv.OpShiftRightLogical:
		return x >> y
	case spv.OpShiftRightArithmetic:
		return uint64(sx >> y)
	case opUMin:
		return min(x, y)
	case opUMax:
		return max(x, y)
	case opSMin:
		return uint64(min(sx, sy))
	case opSMax:
		return uint64(max(sx, sy))
	case spv.OpIEqual:
		return builtin.Bit(x == y)
	case spv.OpINotEqual:
		return builtin.Bit(x != y)
	case spv.OpULessThan:
		return builtin.Bit(x < y)
	case spv.OpULessThanEqual:
		return builtin.Bit(x <= y)
	case spv.OpSLessThan:
		return builtin.Bit(sx < sy)
	case spv.OpSLessThanEqual:
		return builtin.Bit(sx <= sy)
	}
	panic("gospv: not an integer operation")
}

func foldFloat[F float32 | float64](op spv.Op, x, y F, bitsOf func(F) uint64) uint64 {
	switch op {
	case spv.OpFAdd:
		return bitsOf(x + y)
	case spv.OpFSub:
		return bitsOf(x - y)
	case spv.OpFMul:
		return bitsOf(x * y)
	case spv.OpFDiv:
		return bitsOf(x / y)
	case opNMin:
		return bitsOf(min(x, y))
	case opNMax:
		return bitsOf(max(x, y))
	case spv.OpFOrdEqual:
		return builtin.Bit(x == y)
	case spv.OpFUnordNotEqual:
		return builtin.Bit(x != y)
	case spv.OpFOrdLessThan:
		return builtin.Bit(x < y)
	case spv.OpFOrdLessThanEqual:
		return builtin.Bit(x <= y)
	}
	panic("gospv: not a float operation")
}

// foldUnary computes an operation on a constant, with a result of kind to.
func foldUnary(op spv.Op, from, to kind, x uint64) uint64 {
	float := math.Float64frombits(x)
	if from == single {
		float = float64(toSingle(x))
	}
	switch op {
	case spv.OpBitcast, spv.OpUConvert:
		return x
	case spv.OpSConvert:
		return uint64(from.extend(x))
	case spv.OpFConvert:
		return floatBits(to, float)
	case spv.OpConvertUToF:
		return floatBits(to, x)
	case spv.OpConvertSToF:
		return floatBits(to, from.extend(x))
	case spv.OpConvertFToU:
		return uint64(float)
	case spv.OpConvertFToS:
		return uint64(int64(float))
	case spv.OpBitCount:
		return uint64(bits.OnesCount64(x))
	case spv.OpBitReverse:
		return uint64(bits.Reverse32(uint32(x)))
	case opMSB:
		return uint64(bits.Len64(x) - 1)
	case opLSB:
		return uint64(bits.Len64(x&-x) - 1)
	case opFloor:
		return fromSingle(builtin.Floor(toSingle(x)))
	case opRoundEven:
		return fromSingle(builtin.RoundEven(toSingle(x)))
	case opFAbs:
		return fromSingle(builtin.Abs(toSingle(x)))
	}
	panic("gospv: not a unary operation")
}

// floatBits rounds a number, once, to a float kind.
func floatBits[N uint64 | int64 | float64](k kind, n N) uint64 {
	if k == single {
		return fromSingle(float32(n))
	}
	return math.Float64bits(float64(n))
}
