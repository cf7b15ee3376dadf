package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// withoutUnreadParameters drops the exports that no attribute reads, and then any stores to an LDS
// that nothing reads. ACO passes a primitive's id to its vertex that way, asked for or not.
func withoutUnreadParameters(f *ir.Func, attributes []work.Attribute) *ir.Func {
	f = without(f, func(n *ir.Node) bool {
		first := uint64(work.Parameter(0, 0))
		return n.Op == ir.Export && n.Imm >= first && n.Imm < first+4*work.MaxParameters &&
			!slices.ContainsFunc(attributes, func(a work.Attribute) bool { return uint64(a.Parameter) == (n.Imm-first)/4 })
	})
	inLDS := func(n *ir.Node) bool { return n.IsAccess() && n.Access().Space == ir.LDS }
	if f.Some(func(v ir.Value) bool { return inLDS(&f.Nodes[v]) && f.Op(v) != ir.Store }) {
		return f
	}
	return without(f, inLDS)
}

// without drops some effects, and what only they needed.
func without(f *ir.Func, drops func(*ir.Node) bool) *ir.Func {
	r := ir.NewRewriter(f)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if drops(&r.Old.Nodes[v]) {
			return 0
		}
		return r.Copy(v, args)
	}
	return ir.Simplify(r.Run())
}
