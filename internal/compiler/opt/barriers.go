package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// findEvenBarriers looks for a Barrier or a WaveSync that depends on a branch
// on which the waves of a group may disagree.
func (o *optimiser) findEvenBarriers() {
	o.EvenBarriers = true
	if o.Waves == 1 {
		return
	}
	syncs := o.Find(syncOps)
	if len(syncs) == 0 {
		return
	}
	uneven := o.unevenBlocks()
	o.EvenBarriers = !slices.ContainsFunc(syncs, func(v ir.Value) bool { return o.Op(v) == ir.Barrier && uneven[o.Nodes[v].Block] })
	for _, v := range syncs {
		if o.Op(v) == ir.WaveSync && (uneven[o.Nodes[v].Block] || !o.EvenBarriers) {
			o.unevenSync = v
			return
		}
	}
}

var syncOps = ir.Ops(ir.Barrier, ir.WaveSync)

// unevenBlocks marks those that some waves of a group may run more often than others.
func (o *optimiser) unevenBlocks() []bool {
	joins := o.PostDominators()
	differs := ir.ByValue[bool](o.Func)
	uneven, merges, walked := ir.ByBlock[bool](o.Func), ir.ByBlock[bool](o.Func), ir.ByBlock[bool](o.Func)
	// A walk goes on through blocks that an inner branch has marked, since its own join lies further.
	walk, lastWalk := 0, ir.ByBlock[int](o.Func)
	var markUneven func(b, join ir.BlockID)
	markUneven = func(b, join ir.BlockID) {
		for _, succ := range o.Blocks[b].Succs {
			merges[succ] = true
			if succ != join && lastWalk[succ] != walk {
				uneven[succ], lastWalk[succ] = true, walk
				markUneven(succ, join)
			}
		}
	}
	changed := o.Waves > 1
	mark := func(values []ir.Value, all bool) {
		for _, v := range values {
			if !differs[v] && (all || differsByWave(&o.Nodes[v]) || o.HasMarkedArg(v, differs)) {
				differs[v], changed = true, true
			}
		}
	}
	for changed {
		changed = false
		for b := range ir.BlockID(len(o.Blocks)) {
			block := &o.Blocks[b]
			mark(block.Phis, uneven[b] || merges[b])
			mark(block.Values, uneven[b])
			if differs[block.Cond] && !uneven[b] && !walked[b] {
				walk, walked[b], changed = walk+1, true, true
				markUneven(b, joins.Parent[b])
			}
		}
	}
	return uneven
}

func differsByWave(n *ir.Node) bool {
	if n.Op == ir.Load && !n.Divergent { // between the same barriers, only a race makes it differ
		return n.Access().Flags&ir.Coherent != 0
	}
	return n.Divergent || n.Op == ir.WaveIndex || n.Op == ir.WaveInput || n.Op.Predicated()
}
