package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// threadJumps gives a loop back its early exits. For a wave, LLVM sends them all
// through the latch, with a flag, and that hides the loop's counter behind phis.
func (o *optimiser) threadJumps() {
	if !o.LaneLocal || o.Launch == nil { // nothing could be shown of the counter
		return
	}
	exits := map[ir.BlockID]ir.BlockID{} // by latch
	for b := range ir.BlockID(len(o.Blocks)) {
		if exit, ok := o.exitByFlag(b); ok {
			exits[b] = exit
		}
	}
	if len(exits) == 0 {
		return
	}
	// A latch's phis will no longer dominate its exit, which takes them as its own.
	merged := map[ir.Value]ir.Value{}
	var latches []ir.BlockID
	for b := range ir.BlockID(len(o.Blocks)) {
		if exit, ok := exits[b]; ok {
			latches = append(latches, b)
			for _, phi := range o.Blocks[b].Phis {
				merged[phi] = o.NewPhi(exit, o.Type(phi), true)
				o.SetArgs(merged[phi], []ir.Value{phi})
			}
		}
	}
	o.eachUse(func(arg *ir.Value, in ir.BlockID) {
		if phi := merged[*arg]; phi != 0 && in != o.Nodes[*arg].Block {
			*arg = phi
		}
	})
	for _, latch := range latches {
		o.bypass(latch, exits[latch])
	}
	o.Tidy()
	o.Func = ir.Simplify(o.Func)
}

// exitByFlag matches a latch that has only phis, and branches on one of them that
// is constant along some edge. Its exit then dominates all else that uses them.
func (o *optimiser) exitByFlag(latch ir.BlockID) (exit ir.BlockID, ok bool) {
	block := &o.Blocks[latch]
	if len(block.Values) > 0 || !slices.Contains(block.Phis, block.Cond) || o.HasBackEdge(latch) {
		return 0, false
	}
	header, exit := slices.Min(block.Succs), slices.Max(block.Succs)
	return exit, header < latch && exit > latch && o.Dominators().Dominates(header, latch) && len(o.Blocks[exit].Preds) == 1 &&
		slices.ContainsFunc(o.Args(block.Cond), func(flag ir.Value) bool { return o.leadsTo(latch, flag, exit) })
}

func (o *optimiser) leadsTo(b ir.BlockID, cond ir.Value, succ ir.BlockID) bool {
	holds, constant := o.Constant(cond)
	return constant && o.Blocks[b].Succs[1-holds] == succ
}

// eachUse yields each argument and condition, with the block in which it is needed.
func (o *optimiser) eachUse(yield func(arg *ir.Value, in ir.BlockID)) {
	for b := range ir.BlockID(len(o.Blocks)) {
		block := &o.Blocks[b]
		for _, phi := range block.Phis {
			for i, pred := range block.Preds {
				yield(&o.Args(phi)[i], pred)
			}
		}
		for _, v := range block.Values {
			for i := range o.Args(v) {
				yield(&o.Args(v)[i], b)
			}
		}
		yield(&block.Cond, b)
	}
}

// bypass sends the edges into a latch straight to its exit, where they would go on to that.
func (o *optimiser) bypass(latch, exit ir.BlockID) {
	block := &o.Blocks[latch]
	for i := len(block.Preds) - 1; i >= 0 && len(block.Preds) > 1; i-- {
		if !o.leadsTo(latch, o.Arg(block.Cond, i), exit) {
			continue
		}
		for _, phi := range o.Blocks[exit].Phis {
			arg := o.Arg(phi, 0)
			if o.Nodes[arg].Block == latch {
				arg = o.Arg(arg, i)
			}
			o.SetArgs(phi, append(slices.Clone(o.Args(phi)), arg))
		}
		for _, phi := range block.Phis {
			o.SetArgs(phi, slices.Delete(o.Args(phi), i, i+1))
		}
		pred := block.Preds[i]
		o.Blocks[pred].Succs[slices.Index(o.Blocks[pred].Succs, latch)] = exit
		o.Blocks[exit].Preds, block.Preds = append(o.Blocks[exit].Preds, pred), slices.Delete(block.Preds, i, i+1)
	}
}
