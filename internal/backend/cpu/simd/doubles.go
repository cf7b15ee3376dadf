package simd

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
)

// Doubles has the halves of a double for each lane.
type Doubles struct{ Low, High []uint32 }

func (x Doubles) bits(lane int) uint64   { return uint64(x.Low[lane]) | uint64(x.High[lane])<<32 }
func (x Doubles) float(lane int) float64 { return math.Float64frombits(x.bits(lane)) }

// set returns the lane's bit of a mask if the value is a NaN.
func (x Doubles) set(lane int, value float64) uint64 {
	bits := math.Float64bits(value)
	x.Low[lane], x.High[lane] = uint32(bits), uint32(bits>>32)
	return builtin.Bit(math.IsNaN(value)) << (lane & 63)
}

// DoubleKernel writes to d, which is none of its operands. It returns the lanes
// with a NaN, which it may have left wrong.
type DoubleKernel func(d, a, b, c Doubles) (left uint64)

// DoubleKernelOf is KernelOf for a built-in on doubles. Compilers keep their
// denormals, so no other mode has a kernel.
func DoubleKernelOf(r *builtin.Function, mode uint64) DoubleKernel {
	if mode&(halfRounding|keepsHalves) != keepsHalves { // these fields serve doubles too
		return nil
	}
	return doubleKernels[r]
}

var doubleKernels = map[*builtin.Function]DoubleKernel{
	softfloat.Add64Builtin: addDoubles,
	softfloat.Mul64Builtin: mulDoubles,
	softfloat.FMA64Builtin: fmaDoubles,
}

func addDoubles(d, a, b, _ Doubles) (left uint64) {
	for i := range d.Low {
		left |= d.set(i, a.float(i)+b.float(i))
	}
	return left
}

func mulDoubles(d, a, b, _ Doubles) (left uint64) {
	for i := range d.Low {
		left |= d.set(i, a.float(i)*b.float(i))
	}
	return left
}

func fmaDoubles(d, a, b, c Doubles) (left uint64) {
	for i := range d.Low {
		left |= d.set(i, math.FMA(a.float(i), b.float(i), c.float(i)))
	}
	return left
}
