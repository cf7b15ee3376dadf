package gospv

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Doubles writes an operation that takes or gives a float64, each of which is its
// bits in a 64-bit integer. It returns 0 for an operation that it lacks.
type Doubles func(f *spv.Function, op spv.Op, operands []spv.ID) spv.ID

// EmulateDoubles keeps 64-bit floats out of the module.
func (c *Compiler) EmulateDoubles(d Doubles) { c.doubles = d }

// emulates reports whether an instruction is for the Compiler's Doubles.
func (w *emitter) emulates(in *inst) bool {
	return w.doubles != nil && in.op != spv.OpSelect &&
		(in.kind == double || slices.ContainsFunc(in.operands(), func(v value) bool { return w.insts[v].kind == double }))
}

func (w *emitter) emulate(op spv.Op, operands []spv.ID) spv.ID {
	if op == spv.OpBitcast {
		return operands[0]
	}
	result := w.doubles(w.f, op, operands)
	if result == 0 {
		panic(failure{fmt.Errorf("SPIR-V's opcode %d has no form without 64-bit floats", op)})
	}
	return result
}
