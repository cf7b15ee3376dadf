package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// History has the values that earlier modules of one program were specialised on, by
// their Known. A value that keeps changing is left to run time, since a module for each
// costs more than it saves.
type History map[ir.Value][]uint64

// mostValues is how many modules one Known may cause.
const mostValues = 4

// admits notes a value, and reports whether to specialise on it. The nil History admits all.
func (h History) admits(known ir.Value, bits uint64) bool {
	seen := h[known]
	if h == nil || slices.Contains(seen, bits) {
		return len(seen) <= mostValues
	}
	if len(seen) <= mostValues {
		h[known] = append(seen, bits)
	}
	return len(seen) < mostValues
}
