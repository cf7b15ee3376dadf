// Package simd has the commonest operations of the IR for whole waves of 32-bit
// lanes, in the host's vector instructions or else in plain loops. ir.Eval and
// the built-ins say what each means, and do the rest.
package simd

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Kernel works on 32 or 64 lanes. The words that its operation takes are a, b and
// c, in order, and a boolean is scalar, with a bit for each lane. It writes words
// to d, which is none of those, and returns booleans.
type Kernel func(d, a, b, c *uint32, scalar uint64, lanes int) uint64

// A variant is a built-in's kernel for the values of MODE whose bits under mask are as wanted.
type variant struct {
	mask, want uint64
	Kernel
}

// Fields of MODE. A rounding of 0 is to nearest even.
const (
	singleRounding = 0x03
	halfRounding   = 0x0c
	keepsSingles   = 0x30 // denormal operands and results
	keepsHalves    = 0xc0
	halvesSaturate = 1 << 23
)

// kernels are those of one instruction set.
type kernels struct {
	operations                     map[ir.Op]Kernel
	builtins                       map[*builtin.Function][]variant
	broadcast, shuffle, difference Kernel
	insertUnorm                    Kernel
	compare, compareFlushing       Kernel
	floatToSigned, floatToUnsigned Kernel
	gather                         func(d, addresses *uint32, bytes *byte, w Window, mask uint64, lanes int)
}

var host = vectorised(portable)

// Operation returns the kernel that does to words what ir.Eval does, or nil.
func Operation(op ir.Op) Kernel { return host.operations[op] }

// Broadcast returns the kernel that puts the low half of its scalar in every lane.
func Broadcast() Kernel { return host.broadcast }

// Shuffle returns the kernel that gives each lane the word of a that b names.
func Shuffle() Kernel { return host.shuffle }

// FloatCompare returns a kernel for singles, or nil. Its scalar is an ir.Relation.
func FloatCompare(mode uint64) Kernel {
	if ir.KeepsDenormalInputs(ir.I32, mode) {
		return host.compare
	}
	return host.compareFlushing
}

// FloatToInt returns a kernel for singles, or nil.
func FloatToInt(signed bool) Kernel {
	if signed {
		return host.floatToSigned
	}
	return host.floatToUnsigned
}

// Difference returns the kernel for one result of texture.Gradients, if that is
// not for a cube: a is the neighbour and b the origin. It may be nil.
func Difference() Kernel { return host.difference }

// InsertUnorm returns the kernel that gives b with texture.EncodeByte of a in it, shifted left by the scalar. Its d may be b.
func InsertUnorm() Kernel { return host.insertUnorm }

// KernelOf returns a kernel for a float built-in in a mode, or nil. Its result is
// the lanes that it may have left wrong, such as those with a NaN, or with a
// denormal that the mode may flush.
func KernelOf(r *builtin.Function, mode uint64) Kernel {
	for _, v := range host.builtins[r] {
		if mode&v.mask == v.want {
			return v.Kernel
		}
	}
	return nil
}

// Window says which dword an address stands for: the one at the address plus
// Offset, modulo 2^32, if that is below Limit.
type Window struct{ Offset, Limit uint32 }

// Read fills 32 or 64 lanes. It gives 0 to those that are not in the mask, or
// whose dword is outside the window or the bytes.
func (w Window) Read(d, addresses []uint32, mask uint64, bytes []byte) {
	addresses, w.Limit = addresses[:len(d)], uint32(min(uint64(w.Limit), uint64(max(len(bytes)-3, 0))))
	if host.gather != nil && w.Limit > 0 {
		host.gather(&d[0], &addresses[0], &bytes[0], w, mask, len(d))
		return
	}
	for i := range d {
		var word uint32
		if at := addresses[i] + w.Offset; mask>>(i&63)&1 != 0 && at < w.Limit {
			word = binary.LittleEndian.Uint32(bytes[at:])
		}
		d[i] = word
	}
}
