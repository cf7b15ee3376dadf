package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// call spares a built-in its lookups if all that it may touch is mapped.
func (c *checker) call(v ir.Value, args []ir.Value) ir.Value {
	r, start, size := c.Old.Callee(v), args[1], args[2]
	stores := r.Effect == builtin.Writes
	if c.after.launch == nil || !c.holds(c.isMapped(start, size, stores)) {
		return c.Copy(v, args)
	}
	c.mayTouch(stores, extent{start, size})
	// A built-in that is told where its bytes start counts every address from there.
	device, rest := c.deviceAddress(start), slices.Clone(args[3:])
	shift := c.Sub(device, start)
	if base := slices.Index(r.Params, builtin.Long); base >= 0 && rest[base] == start {
		rest[base], shift = device, c.Long(0)
	}
	return c.CallDevice(r, args[0], shift, rest...)
}
