// Package simd has the commonest operations of the IR in the host's vector
// instructions, for whole waves. A host may have none of them: ir.Eval and the
// routines say what each means, and do the rest.
package simd

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Kernel computes 32 or 64 lanes of d from those of a, b and c. It reads only
// the arguments that its operation has. What its result means depends on that.
type Kernel func(d, a, b, c *uint64, lanes int) uint64

// signature is an operation and the type of its first argument.
type signature struct {
	ir.Op
	ir.Type
}

// floatKernels are for a mode that keeps single denormals, and for any mode.
type floatKernels struct{ keeping, any Kernel }

// The host's kernels.
var (
	operations map[signature]Kernel
	routines   map[*routine.Routine]floatKernels
	gather     func(d, addresses, conds *uint64, bytes *byte, offset, limit uint64, lanes int)
	ballot     Kernel
)

// Operation returns the kernel that does what ir.Eval does, or nil.
func Operation(op ir.Op, first ir.Type) Kernel { return operations[signature{op, first}] }

// Routine returns a kernel for a float routine that rounds to nearest, or nil.
// Its result is the lanes that it may have left wrong: those with a NaN, or with
// a denormal that the mode flushes.
func Routine(r *routine.Routine, mode uint64) Kernel {
	const keepsSingles = 0x30
	if mode&keepsSingles == keepsSingles {
		return routines[r].keeping
	}
	return routines[r].any
}

// Ballot returns the mask of the lanes that hold 1. The others hold 0.
func Ballot(conds []uint64) (mask uint64) {
	if ballot != nil && len(conds) >= 32 {
		return ballot(nil, &conds[0], nil, nil, len(conds))
	}
	for i, holds := range conds {
		mask |= holds << (i & 63)
	}
	return mask
}

// Window says which dword an address stands for: the one at the address plus
// Offset, modulo 2^32, if that is below Limit.
type Window struct{ Offset, Limit uint32 }

// Read gives 0 to the lanes whose cond is 0, or whose dword is outside the
// window or the bytes.
func (w Window) Read(d, addresses, conds []uint64, bytes []byte) {
	addresses, conds, w.Limit = addresses[:len(d)], conds[:len(d)], min(w.Limit, uint32(max(len(bytes)-3, 0)))
	if gather != nil && len(d) >= 32 && w.Limit > 0 {
		gather(&d[0], &addresses[0], &conds[0], &bytes[0], uint64(w.Offset), uint64(w.Limit), len(d))
		return
	}
	for i := range d {
		var word uint32
		if at := uint32(addresses[i]) + w.Offset; conds[i] != 0 && at < w.Limit {
			word = binary.LittleEndian.Uint32(bytes[at:])
		}
		d[i] = uint64(word)
	}
}
