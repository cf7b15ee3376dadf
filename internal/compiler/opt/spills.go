package opt

import "github.com/wavelift/wavelift/internal/compiler/ir"

// forwardSpills reads a scalar that v_writelane put into a lane from where it
// came, and not back from the lane. Compilers spill scalar registers so.
func (o *optimiser) forwardSpills() {
	if !o.Has(ir.Shuffle) {
		return
	}
	holdsSpills, any := ir.ByValue[bool](o.Func), false
	o.Fixpoint(func(v ir.Value) bool {
		_, written := o.LaneWritten(v)
		if op := o.Op(v); op == ir.Phi || op == ir.Select {
			for _, arg := range o.Args(v) {
				written = written || holdsSpills[arg]
			}
		}
		changed := written != holdsSpills[v]
		holdsSpills[v], any = written, any || written
		return changed
	})
	if !any {
		return
	}
	r := ir.NewRewriter(o.Func)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if r.Old.Op(v) == ir.Shuffle && holdsSpills[r.Old.Arg(v, 0)] && r.Op(args[1]) == ir.Const {
			return inLane(r, args[0], args[1])
		}
		return r.Copy(v, args)
	}
	o.finish(r)
}

// inLane returns what v is in a constant lane.
func inLane(r *ir.Rewriter, v, lane ir.Value) ir.Value {
	for written, ok := r.LaneWritten(v); ok; written, ok = r.LaneWritten(v) {
		if r.IsConst(lane, written) {
			v = r.Arg(v, 1)
		} else {
			v = r.Arg(v, 2)
		}
	}
	if r.Op(v) != ir.Phi || !r.Divergent(v) {
		return r.Shuffle(v, lane)
	}
	return throughPhi(r, ir.KeyOf(ir.Shuffle, ir.I32, 0, v, lane), v, ir.I32, false,
		func(pred ir.BlockID) ir.Value { return inLane(r, r.EdgeArg(v, pred), lane) })
}

// throughPhi computes k, a function of a phi, as a phi of what it is along each edge.
func throughPhi(r *ir.Rewriter, k ir.Key, phi ir.Value, t ir.Type, varying bool, along func(pred ir.BlockID) ir.Value) ir.Value {
	return r.Once(k, func() ir.Value { return r.NewMerge(r.Nodes[phi].Block, t, varying, along) })
}
