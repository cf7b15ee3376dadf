package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Tidy drops unreachable blocks and dead values, numbers the blocks in reverse
// postorder, and marks as divergent exactly the values that may be.
func (f *Func) Tidy() {
	f.renumberBlocks()
	f.dominators = f.findDominators()
	f.DropDeadValues()
	f.markDivergence()
}

func (f *Func) renumberBlocks() (changed bool) {
	reachable := ByBlock[bool](f)
	order := f.postorder(arena.Room[BlockID](f.Arena, len(f.Blocks)), 0, reachable, forwards)
	slices.Reverse(order)
	if len(order) == len(f.Blocks) && slices.IsSorted(order) {
		return false
	}
	number, blocks := ByBlock[BlockID](f), arena.Room[Block](f.Arena, len(order))
	for i, b := range order {
		number[b], blocks = BlockID(i), append(blocks, f.Blocks[b])
	}
	for i := range blocks {
		block := &blocks[i]
		kept := 0
		for j, pred := range block.Preds {
			if !reachable[pred] {
				continue
			}
			for k := 0; kept != j && k < len(block.Phis); k++ {
				f.Args(block.Phis[k])[kept] = f.Arg(block.Phis[k], j)
			}
			block.Preds[kept] = number[pred]
			kept++
		}
		lostEdges := kept < len(block.Preds)
		block.Preds = block.Preds[:kept]
		for j, succ := range block.Succs {
			block.Succs[j] = number[succ]
		}
		for _, phi := range block.Phis {
			if lostEdges {
				f.SetArgs(phi, f.Args(phi)[:kept])
			}
			f.Nodes[phi].Block = BlockID(i)
		}
		for j := 0; order[i] != BlockID(i) && j < len(block.Values); j++ {
			f.Nodes[block.Values[j]].Block = BlockID(i)
		}
	}
	f.Blocks = blocks
	return true
}

// essential reports whether a value matters even if nothing uses it. A load
// does if it can fault.
func (n *Node) essential() bool {
	return bit(opFlagsOf[n.Op]&effect != 0)|bit(n.Op == Load)&bit(Space(n.Imm) <= Buffer) != 0
}

// DropDeadValues goes backwards, which meets each use before its definition,
// save along the back edges of loops.
func (f *Func) DropDeadValues() {
	live := ByValue[bool](f)
	passed := arena.Room[Value](f.Arena, 64) // live, though the sweep has gone by
	for b := BlockID(len(f.Blocks) - 1); b >= 0; b-- {
		block := &f.Blocks[b]
		live[block.Cond] = true
		f.markLive(block.Values, live)
		if !f.HasBackEdge(b) {
			f.markLive(block.Phis, live)
			continue
		}
		for _, phi := range block.Phis {
			if live[phi] {
				passed = arena.Append(f.Arena, passed, phi)
			}
		}
		for len(passed) > 0 {
			v := passed[len(passed)-1]
			passed = passed[:len(passed)-1]
			for _, arg := range f.Args(v) {
				if !live[arg] && f.Nodes[arg].Block >= b {
					passed = arena.Append(f.Arena, passed, arg)
				}
				live[arg] = true
			}
		}
	}
	for i := range f.Blocks {
		block := &f.Blocks[i]
		block.Phis, block.Values = only(live, block.Phis), only(live, block.Values)
	}
}

// markLive has no branch on what is live, which is as good as random.
func (f *Func) markLive(values []Value, live []bool) {
	nodes := f.Nodes
	for i := len(values) - 1; i >= 0; i-- {
		v := values[i]
		n := &nodes[v]
		isLive := bit(live[v]) | bit(n.essential())
		keep := -Value(isLive)
		live[v] = isLive != 0
		live[n.inline[0]&keep], live[n.inline[1]&keep], live[n.inline[2]&keep], live[n.inline[3]&keep] = true, true, true, true
		if n.count == outOfLine {
			f.MarkArgs(v, live, isLive != 0)
		}
	}
}

func only(wanted []bool, list []Value) []Value {
	kept := 0
	for _, v := range list {
		list[kept] = v
		kept += int(bit(wanted[v]))
	}
	return list[:kept]
}

// markDivergence starts by taking what comes around a loop to be uniform, and then
// looks again at the few values that still seem so.
func (f *Func) markDivergence() {
	uniform, count, loops := uninitialised[Value](f), 0, false
	for b := range f.Blocks {
		block := &f.Blocks[b]
		if !f.HasBackEdge(BlockID(b)) {
			count += f.updateDivergence(block.Phis, uniform[count:])
		} else {
			if !loops { // what comes before the first loop is final
				count, loops = 0, true
			}
			for _, phi := range block.Phis {
				divergent := false
				for i, arg := range f.Args(phi) {
					divergent = divergent || block.Preds[i] < BlockID(b) && f.Divergent(arg)
				}
				f.Nodes[phi].Divergent, uniform[count] = divergent, phi
				count += int(bit(!divergent))
			}
		}
		count += f.updateDivergence(block.Values, uniform[count:])
	}
	for before := 0; loops && count != before; {
		before, count = count, f.updateDivergence(uniform[:count], uniform)
	}
}

// updateDivergence lists the values that are uniform, and returns how many those are.
func (f *Func) updateDivergence(values, uniform []Value) (count int) {
	nodes := f.Nodes
	for _, v := range values {
		n := &nodes[v]
		divergent := anyDivergent(nodes, n.inline[0], n.inline[1], n.inline[2], n.inline[3])
		if opFlagsOf[n.Op]&ownDivergence != 0 || n.count == outOfLine {
			divergent = f.diverges(n)
		}
		n.Divergent, uniform[count] = divergent, v
		count += int(bit(!divergent))
	}
	return count
}

func anyDivergent(nodes []Node, x, y, z, w Value) bool {
	return bit(nodes[x].Divergent)|bit(nodes[y].Divergent)|bit(nodes[z].Divergent)|bit(nodes[w].Divergent) != 0
}

// diverges works out from a node's arguments whether lanes may differ in it. Unless
// its operation has ownDivergence, that is whether any of them is divergent.
func (f *Func) diverges(n *Node) bool {
	args := f.argsOf(n)
	switch flags := opFlagsOf[n.Op]; {
	case flags&(uniform|divergent) != 0:
		return flags&divergent != 0
	case n.Op == Shuffle:
		args = args[1:]
	case n.IsAccess():
		// A buffer's descriptor may add the lane to the address.
		if a := n.Access(); a.Space == Scratch || a.Space == Buffer && a.Flags&Scalar == 0 {
			return true
		}
	}
	for _, arg := range args {
		if f.Nodes[arg].Divergent {
			return true
		}
	}
	return false
}
