package cpu

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/cpu/simd"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// ldsRead is a load of an LDS dword that takes in the steps before it: the sum
// that is its address, and the range check that is its predicate.
type ldsRead struct {
	args []ir.Value // the base, then the rest of the predicate if there is any
	simd.Window
}

// asLDSRead returns nil unless v is such a load.
func asLDSRead(f *ir.Func, v ir.Value) *ldsRead {
	if n := &f.Nodes[v]; n.Op != ir.Load || n.Access().Space != ir.LDS || n.Access().Bytes != 4 || !f.Divergent(v) {
		return nil
	}
	terms, address := []ir.Value{f.Arg(v, 0)}, f.Arg(v, 1)
	if f.Op(terms[0]) == ir.And {
		terms = slices.Clone(f.Args(terms[0]))
	}
	for i, check := range terms {
		if f.Op(check) != ir.LtU || f.Arg(check, 0) != address {
			continue
		}
		limit, known := f.Constant(f.Arg(check, 1))
		if !known || limit == 0 {
			continue
		}
		read := &ldsRead{slices.Insert(slices.Delete(terms, i, i+1), 0, address), simd.Window{Limit: uint32(limit)}}
		if f.Op(address) == ir.Add {
			if offset, known := f.Constant(f.Arg(address, 1)); known {
				read.args[0], read.Offset = f.Arg(address, 0), uint32(offset)
			}
		}
		return read
	}
	return nil
}

// argsOf returns the values that v's step reads.
func (a *allocator) argsOf(v ir.Value) []ir.Value {
	if read := a.ldsReads[v]; read != nil {
		return read.args
	}
	return a.Args(v)
}

func (a *allocator) findLDSReads() {
	a.ldsReads, a.unneeded = make([]*ldsRead, len(a.Nodes)), make([]bool, len(a.Nodes))
	uses := make([]int, len(a.Nodes))
	for b := range a.Blocks {
		uses[a.Blocks[b].Cond]++
	}
	for v := range a.All {
		a.ldsReads[v] = asLDSRead(a.Func, v)
		for _, arg := range a.argsOf(v) {
			uses[arg]++
		}
	}
	for _, b := range slices.Backward(a.Blocks) {
		for _, v := range slices.Backward(b.Values) {
			if a.unneeded[v] = uses[v] == 0 && a.Op(v).Evaluable(); a.unneeded[v] {
				for _, arg := range a.Args(v) {
					uses[arg]--
				}
			}
		}
	}
}
