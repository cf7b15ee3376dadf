package gospv

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// bitRange says which bits of a value may be set and which must be. Read as
// unsigned numbers, they are also its upper and lower bounds.
type bitRange struct{ may, must uint64 }

func exactly(v uint64) bitRange { return bitRange{v, v} }
func unknown(k kind) bitRange   { return bitRange{may: k.mask()} }
func atMost(v uint64) bitRange  { return bitRange{may: 1<<bits.Len64(v) - 1} }

func (r bitRange) known() bool               { return r.may == r.must }
func (r bitRange) union(s bitRange) bitRange { return bitRange{r.may | s.may, r.must & s.must} }

// excludes reports whether no value lies in both ranges.
func (r bitRange) excludes(s bitRange) bool { return r.must&^s.may|s.must&^r.may != 0 }

// aligned clears the n lowest bits.
func (r bitRange) aligned(n int) bitRange { return bitRange{may: r.may >> n << n} }

func decided(yes, no bool) bitRange {
	switch {
	case yes:
		return exactly(1)
	case no:
		return exactly(0)
	}
	return unknown(boolean)
}

// rangeOf bounds the result of a binary operation on operands of kind k. Bits
// above the result's width mean nothing.
func rangeOf(op spv.Op, k kind, x, y bitRange) bitRange {
	r := unknown(k)
	switch op {
	case spv.OpBitwiseAnd:
		return bitRange{x.may & y.may, x.must & y.must}
	case spv.OpBitwiseOr:
		return bitRange{x.may | y.may, x.must | y.must}
	case spv.OpBitwiseXor:
		return bitRange{(x.may | y.may) &^ (x.must & y.must), x.must&^y.may | y.must&^x.may}
	case spv.OpShiftLeftLogical:
		if y.known() {
			return bitRange{x.may << y.must, x.must << y.must}
		}
		if uint64(bits.Len64(x.may))+y.may <= k.width() {
			r = atMost(x.may << y.may)
		}
		return r.aligned(bits.TrailingZeros64(x.may))
	case spv.OpShiftRightLogical:
		if y.known() {
			return bitRange{x.may >> y.must, x.must >> y.must}
		}
		return atMost(x.may)
	case spv.OpShiftRightArithmetic:
		if y.known() {
			return bitRange{uint64(k.extend(x.may) >> y.must), uint64(k.extend(x.must) >> y.must)}
		}
	case spv.OpIAdd:
		if x.may <= k.mask()-y.may {
			r = atMost(x.may + y.may)
		}
		return r.aligned(bits.TrailingZeros64(x.may | y.may))
	case spv.OpISub:
		if x.must >= y.may {
			return atMost(x.may - y.must)
		}
	case spv.OpIMul:
		if high, low := bits.Mul64(x.may, y.may); high == 0 && low <= k.mask() {
			r = atMost(low)
		}
		return r.aligned(bits.TrailingZeros64(x.may) + bits.TrailingZeros64(y.may))
	case spv.OpUDiv:
		return atMost(x.may / max(y.must, 1))
	case spv.OpUMod:
		return atMost(min(x.may, y.may))
	case opUMin:
		r = x.union(y)
		r.may &= atMost(min(x.may, y.may)).may
	case opUMax, opSMin:
		return x.union(y)
	case opSMax:
		r = x.union(y)
		if x.may&y.may&k.sign() == 0 {
			r.may &^= k.sign()
		}
	case spv.OpIEqual:
		return decided(false, x.excludes(y))
	case spv.OpINotEqual:
		return decided(x.excludes(y), false)
	case spv.OpULessThan:
		return decided(x.may < y.must, x.must >= y.may)
	case spv.OpULessThanEqual:
		return decided(x.may <= y.must, x.must > y.may)
	}
	return r
}
