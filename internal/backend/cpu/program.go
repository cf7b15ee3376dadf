package cpu

import (
	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
)

// A register is a scalar of 64 bits, or a vector with 32 bits for each lane. Until
// they are allocated, registers are numbered from 1 and each is written in one
// place. After that, a register is an index into a wave's scalars or its words.
type register uint32

// form says how registers hold a value.
type form uint8

const (
	scalar form = iota // a uniform value
	mask               // a divergent Bool: a scalar with a bit for each lane
	words              // a divergent I32: a vector
	longs              // a divergent I64: a vector for each half
)

// operand is where a value is.
type operand struct {
	form      form
	low, high register
}

// program is a function in the form that waves run.
type program struct {
	*ir.Func
	code      *lift.Code
	reference bool // every value is a general step, which takes no short cut
	blocks    []block
	constants []constant
	all       uint64 // the mask of a wave's lanes

	scalars, words int // the sizes of a wave's storage
	memos          int // how many steps have one
	outputs        int // it exports none from this on
}

type constant struct {
	operand
	bits uint64
}

type block struct {
	steps  []step
	cond   register
	edges  [2]moves
	weight int64
}

// moves set the phis of a block.
type moves struct{ scalars, vectors []move }

type move struct{ to, from register }

// A step computes d, or else all the results of its operation.
type step struct {
	opcode
	d, a, b, c register
	s          register // the scalar of a kernel
	kernel     simd.Kernel
	*operation // if it may have to be carried out a lane at a time
}

type opcode uint8

const (
	general opcode = iota // the operation, on operands of any form
	barrier

	vectorKernel   // the vectors a, b and c give the vector d; the lanes that it leaves go to the operation's built-in
	maskKernel     // they give the mask d
	doubleKernel   // the operation has the kernel, the operands and the result; the lanes that it leaves go to the built-in
	ldsRead        // the operation's window has the dwords at the vector a, for the lanes in s
	decodeElements // the operation is a call of texture.DecodeElement, with a uniform format
	narrow         // the operation is a call of texture.Narrow, with a uniform narrowing; the kernel truncates floats
	widen          // likewise of texture.Widen, with a uniform format; the kernel widens floats

	// These are on scalars, and so on masks too.
	scalarAnd
	scalarOr
	scalarXor
	scalarAdd32
	scalarShl32
	scalarShrU
	scalarEq
	scalarLtU
	scalarSelect
	scalarEval // any other Evaluable operation
)

// operation is a value of the IR with its operands.
type operation struct {
	ir.Node
	value   ir.Value
	argType ir.Type // of the first argument
	lanes   uint64  // a uniform value is computed in lane 0 only
	in, out []operand

	onDoubles simd.DoubleKernel
	window    simd.Window // of an ldsRead
	memo      int         // which of a worker's it has, counted from 1, if any
}

// registers yields the places where a step names a register, and whether it writes that.
func (s *step) registers(yield func(r *register, written bool)) {
	visit := func(r *register, written bool) {
		if *r != 0 {
			yield(r, written)
		}
	}
	if s.operation != nil {
		for i := range s.out {
			visit(&s.out[i].low, true)
			visit(&s.out[i].high, true)
		}
		for i := range s.in {
			visit(&s.in[i].low, false)
			visit(&s.in[i].high, false)
		}
	}
	visit(&s.d, true)
	for _, r := range [...]*register{&s.a, &s.b, &s.c, &s.s} {
		visit(r, false)
	}
}
