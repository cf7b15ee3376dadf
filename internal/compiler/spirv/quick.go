package spirv

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
)

// quickForms need no float64, for a last bit or two. See docs/floats.md.
var quickForms = map[*routine.Routine]*routine.Routine{
	softfloat.Exp232Routine: softfloat.QuickExp232Routine,
	softfloat.Log232Routine: softfloat.QuickLog232Routine,
	softfloat.Sin32Routine:  softfloat.QuickSin32Routine,
	softfloat.Cos32Routine:  softfloat.QuickCos32Routine,
}

// onDevice returns the routine that a module calls for one in the IR.
func onDevice(r *routine.Routine) *routine.Routine { return cmp.Or(quickForms[r], r) }
