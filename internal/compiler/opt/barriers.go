package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// findEvenBarriers looks for a Barrier or a WaveSync that depends on a branch
// on which the waves of a group may disagree.
func (o *optimiser) findEvenBarriers() {
	o.EvenBarriers = true
	if o.Waves == 1 || !o.Has(ir.Barrier) && !o.Has(ir.WaveSync) {
		return
	}
	uneven := o.unevenBlocks()
	for v := range o.All {
		if o.Op(v) == ir.Barrier && uneven[o.Nodes[v].Block] {
			o.EvenBarriers = false
		}
	}
	for v := range o.All {
		if o.Op(v) == ir.WaveSync && (uneven[o.Nodes[v].Block] || !o.EvenBarriers) {
			o.unevenSync = v
			return
		}
	}
}

// unevenBlocks marks those that some waves of a group may run more often than others.
func (o *optimiser) unevenBlocks() []bool {
	joins := o.PostDominators()
	differs := ir.ByValue[bool](o.Func)
	uneven, merges := ir.ByBlock[bool](o.Func), ir.ByBlock[bool](o.Func)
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
	for changed := o.Waves > 1; changed; {
		changed = false
		for v := range o.All {
			n := &o.Nodes[v]
			if !differs[v] && (uneven[n.Block] || n.Op == ir.Phi && merges[n.Block] || differsByWave(n) ||
				slices.ContainsFunc(o.Args(v), func(arg ir.Value) bool { return differs[arg] })) {
				differs[v], changed = true, true
			}
		}
		for b := range o.Blocks {
			if differs[o.Blocks[b].Cond] && !uneven[b] {
				walk++
				markUneven(ir.BlockID(b), joins.Parent[b])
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
