package opt

import "github.com/wavelift/wavelift/internal/compiler/ir"

// forwardSpills reads a scalar that v_writelane put into a lane from where it
// came, and not back from the lane. Compilers spill scalar registers so.
func (o *optimiser) forwardSpills() {
	if !o.Has(ir.Shuffle) {
		return
	}
	holdsSpills, some := ir.ByValue[bool](o.Func), false
	for _, v := range o.Find(selects) {
		_, holdsSpills[v] = o.LaneWritten(v)
		some = some || holdsSpills[v]
	}
	if !some {
		return
	}
	o.Propagate(holdsSpills, choices)
	r := ir.NewRewriter(o.Func)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if r.Old.Op(v) == ir.Shuffle && holdsSpills[r.Old.Arg(v, 0)] && r.Op(args[1]) == ir.Const {
			return inLane(r, args[0], args[1])
		}
		return r.Copy(v, args)
	}
	o.finish(r)
}

var selects, choices = ir.Ops(ir.Select), ir.Ops(ir.Select, ir.Phi)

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
	return r.Once(ir.KeyOf(ir.Shuffle, ir.I32, 0, v, lane), func() ir.Value {
		return r.NewMerge(r.Nodes[v].Block, ir.I32, false, func(pred ir.BlockID) ir.Value { return inLane(r, r.EdgeArg(v, pred), lane) })
	})
}
