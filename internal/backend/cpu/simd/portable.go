package simd

import (
	"math"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// portable is for a host whose vector instructions are not used. The compiler
// inlines each operation into its loop.
var portable = kernels{
	operations: map[ir.Op]Kernel{
		ir.Add:      binaryKernel(func(x, y uint32) uint32 { return x + y }),
		ir.Sub:      binaryKernel(func(x, y uint32) uint32 { return x - y }),
		ir.Mul:      binaryKernel(func(x, y uint32) uint32 { return x * y }),
		ir.And:      binaryKernel(func(x, y uint32) uint32 { return x & y }),
		ir.Or:       binaryKernel(func(x, y uint32) uint32 { return x | y }),
		ir.Xor:      binaryKernel(func(x, y uint32) uint32 { return x ^ y }),
		ir.Shl:      binaryKernel(func(x, y uint32) uint32 { return x << (y & 31) }),
		ir.ShrU:     binaryKernel(func(x, y uint32) uint32 { return x >> (y & 31) }),
		ir.ShrS:     binaryKernel(func(x, y uint32) uint32 { return uint32(int32(x) >> (y & 31)) }),
		ir.Eq:       testKernel(func(x, y uint32) bool { return x == y }),
		ir.LtU:      testKernel(func(x, y uint32) bool { return x < y }),
		ir.LtS:      testKernel(func(x, y uint32) bool { return int32(x) < int32(y) }),
		ir.Carry:    testKernel(func(x, y uint32) bool { return x+y < x }),
		ir.AddCarry: maskedKernel(func(x, y, carry uint32) uint32 { return x + y + carry }),
		ir.Select:   maskedKernel(func(x, y, first uint32) uint32 { return y ^ (x^y)&-first }),
	},
	routines: map[*routine.Routine][]variant{
		softfloat.Add32Routine: {{singleRounding, 0, floatKernel(func(x, y, _ uint32) (float32, bool) { return single(x) + single(y), false })}},
		softfloat.Mul32Routine: {{singleRounding, 0, floatKernel(func(x, y, _ uint32) (float32, bool) { return single(x) * single(y), false })}},
		softfloat.FMA32Routine: {{singleRounding, 0, floatKernel(func(x, y, z uint32) (float32, bool) {
			// The product is exact, so only a sum that lands on a tie rounds twice.
			sum := float64(single(x))*float64(single(y)) + float64(single(z))
			return float32(sum), math.Float64bits(sum)&(1<<29-1) == 1<<28 || denormal(z)
		})}},
	},
	shuffle: func(d, a, b, _ *uint32, _ uint64, lanes int) uint64 {
		words, values := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes)
		for i, lane := range unsafe.Slice(b, lanes) {
			words[i] = values[int(lane)&(lanes-1)]
		}
		return 0
	},
	spread: func(d, _, _, _ *uint32, scalar uint64, lanes int) uint64 {
		words := unsafe.Slice(d, lanes)
		for i := range words {
			words[i] = uint32(scalar)
		}
		return 0
	},
}

func binaryKernel(f func(x, y uint32) uint32) Kernel {
	return func(d, a, b, _ *uint32, _ uint64, lanes int) uint64 {
		words, x, y := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes)
		for i := range words {
			words[i] = f(x[i], y[i])
		}
		return 0
	}
}

func maskedKernel(f func(x, y, bit uint32) uint32) Kernel {
	return func(d, a, b, _ *uint32, mask uint64, lanes int) uint64 {
		words, x, y := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes)
		for i := range words {
			words[i] = f(x[i], y[i], uint32(mask>>(i&63)&1))
		}
		return 0
	}
}

func testKernel(f func(x, y uint32) bool) Kernel {
	return func(_, a, b, _ *uint32, _ uint64, lanes int) (mask uint64) {
		x, y := unsafe.Slice(a, lanes), unsafe.Slice(b, lanes)
		for i := range x {
			mask |= routine.Bit(f(x[i], y[i])) << (i & 63)
		}
		return mask
	}
}

// floatKernel leaves the lanes that f doubts, and those with a NaN or a denormal.
func floatKernel(f func(x, y, z uint32) (result float32, doubted bool)) Kernel {
	return func(d, a, b, c *uint32, _ uint64, lanes int) (left uint64) {
		words, x, y, z := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes), unsafe.Slice(c, lanes)
		for i := range words {
			result, doubted := f(x[i], y[i], z[i])
			if words[i] = math.Float32bits(result); doubted || denormal(x[i]) || denormal(y[i]) || special(words[i]) {
				left |= 1 << (i & 63)
			}
		}
		return left
	}
}

func single(x uint32) float32 { return math.Float32frombits(x) }

func denormal(x uint32) bool { return x<<1-1 < 0x00ff_ffff }

// special includes the smallest normal, which a tinier result may round to.
func special(x uint32) bool { return x<<1-1 < 0x0100_0000 || x<<1 > 0xff00_0000 }
