//wavelift:portable

package atomic

import "github.com/wavelift/wavelift/internal/builtin/softfloat"

// Op is a kind of atomic update. x and y are its operands.
type Op uint32

// The updates.
const (
	Swap        Op = iota
	CompareSwap    // x, if the old value is y
	Add
	Sub
	MinS
	MinU
	MaxS
	MaxU
	And
	Or
	Xor
	ReverseSub
	ClampedSub // stops at 0
	Increment  // wraps to 0 after x
	Decrement  // wraps to x before 0
	MaskOr     // clears the bits of x and sets those of y
	Wrap       // subtracts x if it can, or else adds y
	FloatAdd
	FloatMin
	FloatMax
	FloatCompareSwap
)

// Update32 returns what an atomic leaves in a dword.
//
//wavelift:builtin
func Update32(op Op, old, x, y, mode uint32) uint32 {
	switch op {
	case FloatAdd:
		return softfloat.Add32(old, x, mode&^3) // always to nearest
	case FloatMin:
		return softfloat.Min32(old, x, mode)
	case FloatMax:
		return softfloat.Max32(old, x, mode)
	}
	// In the top half of a 64-bit word, signs and carries fall where they should.
	return uint32(update(op, uint64(old)<<32, uint64(x)<<32, uint64(y)<<32, 1<<32, 0x7f80_0000<<32) >> 32)
}

// Update64 returns what an atomic leaves in two dwords.
//
//wavelift:builtin
func Update64(op Op, old, x, y uint64, mode uint32) uint64 {
	switch op {
	case FloatMin:
		return softfloat.Min64(old, x, mode)
	case FloatMax:
		return softfloat.Max64(old, x, mode)
	}
	return update(op, old, x, y, 1, 0x7ff<<52)
}

func update(op Op, old, x, y, one, infinity uint64) uint64 {
	switch op {
	case CompareSwap:
		return pick(old == y, x, old)
	case Add:
		return old + x
	case Sub:
		return old - x
	case MinS:
		return pick(int64(x) < int64(old), x, old)
	case MinU:
		return min(old, x)
	case MaxS:
		return pick(int64(x) > int64(old), x, old)
	case MaxU:
		return max(old, x)
	case And:
		return old & x
	case Or:
		return old | x
	case Xor:
		return old ^ x
	case ReverseSub:
		return x - old
	case ClampedSub:
		return old - min(old, x)
	case Increment:
		return pick(old >= x, 0, old+one)
	case Decrement:
		return pick(old == 0 || old > x, x, old-one)
	case MaskOr:
		return old&^x | y
	case Wrap:
		return pick(old >= x, old-x, old+y)
	case FloatCompareSwap:
		return pick(old == y && old<<1 <= infinity<<1 || (old|y)<<1 == 0, x, old)
	}
	return x
}

func pick(first bool, a, b uint64) uint64 {
	if first {
		return a
	}
	return b
}
