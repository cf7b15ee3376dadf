package simd

import (
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// portable is for a host whose vector instructions are not used.
var portable = kernels{
	operations: operationsOf(
		ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Shl, ir.ShrU, ir.ShrS, ir.Eq, ir.LtU, ir.LtS, ir.Carry, ir.AddCarry, ir.Select),
	builtins: map[*builtin.Function][]variant{
		softfloat.Add32Builtin: {{singleRounding, 0, addSingles}},
		softfloat.Mul32Builtin: {{singleRounding, 0, mulSingles}},
		softfloat.FMA32Builtin: {{singleRounding, 0, fmaSingles}},
		softfloat.FMA16Builtin: {{halfRounding | keepsHalves | halvesSaturate, keepsHalves, fmaHalves}},
	},
	shuffle: func(d, a, b, _ *uint32, _ uint64, lanes int) uint64 {
		words, values := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes)
		for i, lane := range unsafe.Slice(b, lanes) {
			words[i] = values[int(lane)&(lanes-1)]
		}
		return 0
	},
	insertUnorm: func(d, a, b, _ *uint32, shift uint64, lanes int) uint64 {
		each(unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes), func(x, y uint32) uint32 { return texture.EncodeByte(x)<<(shift&31) | y })
		return 0
	},
	broadcast: func(d, _, _, _ *uint32, scalar uint64, lanes int) uint64 {
		words := unsafe.Slice(d, lanes)
		for i := range words {
			words[i] = uint32(scalar)
		}
		return 0
	},
}

func operationsOf(ops ...ir.Op) map[ir.Op]Kernel {
	table := map[ir.Op]Kernel{}
	for _, op := range ops {
		table[op] = func(d, a, b, _ *uint32, mask uint64, lanes int) uint64 {
			if op == ir.Eq || op == ir.LtU || op == ir.LtS || op == ir.Carry {
				return compare(op, unsafe.Slice(a, lanes), unsafe.Slice(b, lanes))
			}
			compute(op, unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes), mask)
			return 0
		}
	}
	return table
}

func compute(op ir.Op, d, a, b []uint32, mask uint64) {
	a, b = a[:len(d)], b[:len(d)]
	switch op {
	case ir.Add:
		each(d, a, b, func(x, y uint32) uint32 { return x + y })
	case ir.Sub:
		each(d, a, b, func(x, y uint32) uint32 { return x - y })
	case ir.Mul:
		each(d, a, b, func(x, y uint32) uint32 { return x * y })
	case ir.And:
		each(d, a, b, func(x, y uint32) uint32 { return x & y })
	case ir.Or:
		each(d, a, b, func(x, y uint32) uint32 { return x | y })
	case ir.Xor:
		each(d, a, b, func(x, y uint32) uint32 { return x ^ y })
	case ir.Shl:
		each(d, a, b, func(x, y uint32) uint32 { return x << (y & 31) })
	case ir.ShrU:
		each(d, a, b, func(x, y uint32) uint32 { return x >> (y & 31) })
	case ir.ShrS:
		each(d, a, b, func(x, y uint32) uint32 { return uint32(int32(x) >> (y & 31)) })
	case ir.AddCarry:
		for i := range d {
			d[i] = a[i] + b[i] + uint32(mask>>(i&63)&1)
		}
	case ir.Select:
		for i := range d {
			d[i] = b[i] ^ (a[i]^b[i])&-uint32(mask>>(i&63)&1)
		}
	}
}

func each(d, a, b []uint32, f func(x, y uint32) uint32) {
	for i := range d {
		d[i] = f(a[i], b[i])
	}
}

func compare(op ir.Op, a, b []uint32) uint64 {
	b = b[:len(a)]
	switch op {
	case ir.Eq:
		return where(a, b, func(x, y uint32) bool { return x == y })
	case ir.LtU:
		return where(a, b, func(x, y uint32) bool { return x < y })
	case ir.LtS:
		return where(a, b, func(x, y uint32) bool { return int32(x) < int32(y) })
	}
	return where(a, b, func(x, y uint32) bool { return x+y < x })
}

func where(a, b []uint32, holds func(x, y uint32) bool) (mask uint64) {
	for i := range a {
		mask |= builtin.Bit(holds(a[i], b[i])) << (i & 63)
	}
	return mask
}

// The float kernels leave the lanes with a NaN, or with a denormal single.

func addSingles(d, a, b, _ *uint32, _ uint64, lanes int) (left uint64) {
	words, x, y := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes)
	for i := range words {
		words[i] = math.Float32bits(single(x[i]) + single(y[i]))
		if denormal(x[i]) || denormal(y[i]) || special(words[i]) {
			left |= 1 << (i & 63)
		}
	}
	return left
}

func mulSingles(d, a, b, _ *uint32, _ uint64, lanes int) (left uint64) {
	words, x, y := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes)
	for i := range words {
		words[i] = math.Float32bits(single(x[i]) * single(y[i]))
		if denormal(x[i]) || denormal(y[i]) || special(words[i]) {
			left |= 1 << (i & 63)
		}
	}
	return left
}

func fmaSingles(d, a, b, c *uint32, _ uint64, lanes int) (left uint64) {
	words, x, y, z := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes), unsafe.Slice(c, lanes)
	for i := range words {
		// The product is exact, so only a sum that lands on a tie rounds twice.
		sum := float64(single(x[i]))*float64(single(y[i])) + float64(single(z[i]))
		words[i] = math.Float32bits(float32(sum))
		if math.Float64bits(sum)&(1<<29-1) == 1<<28 || denormal(x[i]) || denormal(y[i]) || denormal(z[i]) || special(words[i]) {
			left |= 1 << (i & 63)
		}
	}
	return left
}

func fmaHalves(d, a, b, c *uint32, _ uint64, lanes int) (left uint64) {
	words, x, y, z := unsafe.Slice(d, lanes), unsafe.Slice(a, lanes), unsafe.Slice(b, lanes), unsafe.Slice(c, lanes)
	half := func(x uint32) float64 { return float64(float16.Frombits(uint16(x)).Float32()) }
	for i := range words {
		// A double holds any sum that is near a tie. Going through a single can only put it on one.
		sum := half(x[i])*half(y[i]) + half(z[i])
		words[i] = uint32(float16.Fromfloat32(float32(sum)))
		if float64(float32(sum)) != sum && (math.Float32bits(float32(sum))&0xfff == 0 || math.IsNaN(sum)) {
			left |= 1 << (i & 63)
		}
	}
	return left
}

func single(x uint32) float32 { return math.Float32frombits(x) }

func denormal(x uint32) bool { return x<<1-1 < 0x00ff_ffff }

// special includes the smallest normal, which a tinier result may round to.
func special(x uint32) bool { return x<<1-1 < 0x0100_0000 || x<<1 > 0xff00_0000 }
