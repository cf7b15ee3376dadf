package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// FoldSwitches specialises a program on the branches around barriers and atomics
// that its user data alone decide, and guards each. A driver turns NGG culling and
// the counters of queries on and off so, and with them off the program only works
// on vertices.
func FoldSwitches(f *ir.Func, userData *[work.MaxUserData]uint32) *ir.Func {
	taken := map[ir.Value]uint64{}
	dominators := f.Dominators()
	launch := ir.Evaluator{Func: f, Input: func(v ir.Value) (uint64, bool) {
		if f.Op(v) != ir.UserData {
			return 0, false
		}
		return uint64(userData[f.Nodes[v].Imm]), true
	}}
	for b := range f.Blocks {
		block := &f.Blocks[b]
		isSwitched := func(succ ir.BlockID) bool {
			return len(f.Blocks[succ].Preds) == 1 &&
				f.Some(func(v ir.Value) bool {
					return (f.Op(v) == ir.Barrier || f.Op(v) == ir.Atomic) && dominators.Dominates(succ, f.Nodes[v].Block)
				})
		}
		if block.Cond == 0 {
			continue
		}
		if bits, ok := launch.Eval(block.Cond); ok && slices.ContainsFunc(block.Succs, isSwitched) {
			taken[block.Cond] = bits
		}
	}
	if len(taken) == 0 {
		return f
	}
	r := ir.NewRewriter(f)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		copied := r.Copy(v, args)
		if bits, ok := taken[v]; ok {
			r.Value(ir.Guard, ir.Void, bits, copied)
			return r.Truth(bits != 0)
		}
		return copied
	}
	return ir.Simplify(r.Run())
}
