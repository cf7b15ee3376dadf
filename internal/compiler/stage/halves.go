package stage

import (
	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// throughHalf shortens the widening of a half that was just packed from a float.
func (r *asFragment) throughHalf(widened ir.Value) ir.Value {
	const keepsDenormals = 0xc0 // of 16 bits
	converts := func(v ir.Value, by *routine.Routine) bool {
		if r.Op(v) != ir.Call || r.Routine(v) != by {
			return false
		}
		mode, constant := r.Constant(r.Arg(v, 1))
		return constant && mode&keepsDenormals == keepsDenormals
	}
	if !converts(widened, softfloat.F16ToF32Routine) {
		return widened
	}
	w := underExec{Func: r.Func}
	half := w.unpacked(r.Arg(widened, 0))
	if !converts(half, softfloat.F32ToF16RTZRoutine) {
		return widened
	}
	return w.orElse(&r.Builder, r.Call(setup.ThroughHalfRoutine, r.Arg(half, 0)), widened)
}

// unpacked returns the word whose low half v is, where v takes a pair apart. Otherwise it is v.
func (w *underExec) unpacked(v ir.Value) ir.Value {
	undo := func(v ir.Value, op ir.Op, constant uint64) (ir.Value, bool) {
		x, found, ok := w.WithConstant(w.written(v), op)
		return x, ok && found == constant
	}
	pair, isHigh := undo(v, ir.ShrU, 16)
	if !isHigh {
		var isLow bool
		if pair, isLow = undo(v, ir.And, 0xffff); !isLow {
			return v
		}
	}
	if pair = w.written(pair); w.Op(pair) != ir.Or {
		if isHigh {
			return v
		}
		return pair
	}
	for side := range 2 {
		low, hasLow := undo(w.Arg(pair, side), ir.And, 0xffff)
		high, hasHigh := undo(w.Arg(pair, 1-side), ir.Shl, 16)
		if hasLow && hasHigh && isHigh {
			return high
		} else if hasLow && hasHigh {
			return low
		}
	}
	return v
}
