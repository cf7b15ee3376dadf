package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Tidy drops unreachable blocks and dead values, numbers the blocks in reverse
// postorder, and marks as varying exactly the values that may be.
func (f *Func) Tidy() {
	f.renumberBlocks()
	f.dominators = f.findDominators()
	f.DropDeadValues()
	f.markVarying()
}

func (f *Func) renumberBlocks() {
	reachable := ByBlock[bool](f)
	order := f.postorder(arena.Room[BlockID](f.Arena, len(f.Blocks)), 0, reachable, forwards)
	slices.Reverse(order)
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
		block.Preds = block.Preds[:kept]
		for j, succ := range block.Succs {
			block.Succs[j] = number[succ]
		}
		for _, phi := range block.Phis {
			f.Nodes[phi].Block, f.Nodes[phi].argCount = BlockID(i), uint32(kept)
		}
		for _, v := range block.Values {
			f.Nodes[v].Block = BlockID(i)
		}
	}
	f.Blocks = blocks
}

// essential reports whether a value matters even if nothing uses it. A load
// does if it can fault.
func (n *Node) essential() bool {
	return ops[n.Op].flags&effect != 0 || n.Op == Load && Space(n.Imm) <= Buffer
}

// DropDeadValues goes backwards, which meets each use before its definition,
// save along the back edges of loops.
func (f *Func) DropDeadValues() {
	live := ByValue[bool](f)
	var passed []Value // live, though the sweep has gone by
	for b := BlockID(len(f.Blocks) - 1); b >= 0; b-- {
		block := &f.Blocks[b]
		live[block.Cond] = true
		for i := len(block.Values) - 1; i >= 0; i-- {
			if v := block.Values[i]; live[v] || f.Nodes[v].essential() {
				live[v] = true
				for _, arg := range f.Args(v) {
					live[arg] = true
				}
			}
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

func only(wanted []bool, list []Value) []Value {
	kept := 0
	for _, v := range list {
		if list[kept] = v; wanted[v] {
			kept++
		}
	}
	return list[:kept]
}

// markVarying starts by taking what comes around a loop to be uniform, and then
// looks again at the few values that still seem so.
func (f *Func) markVarying() {
	uniform, loops := arena.Room[Value](f.Arena, len(f.Nodes)), false
	for b := range f.Blocks {
		block := &f.Blocks[b]
		loops = loops || f.HasBackEdge(BlockID(b))
		for _, phi := range block.Phis {
			varying := false
			for i, arg := range f.Args(phi) {
				varying = varying || block.Preds[i] < BlockID(b) && f.Divergent(arg)
			}
			if f.Nodes[phi].Divergent = varying; loops && !varying {
				uniform = append(uniform, phi)
			}
		}
		for _, v := range block.Values {
			n := &f.Nodes[v]
			if n.Divergent = f.varies(n); loops && !n.Divergent {
				uniform = append(uniform, v)
			}
		}
	}
	for count := 0; count != len(uniform); {
		count = len(uniform)
		uniform = slices.DeleteFunc(uniform, func(v Value) bool {
			n := &f.Nodes[v]
			n.Divergent = f.varies(n)
			return n.Divergent
		})
	}
}

// Fixpoint calls update on every value in order, again and again, until it
// reports no change. A function without loops takes one round.
func (f *Func) Fixpoint(update func(Value) (changed bool)) {
	changed := false
	for b := range f.Blocks {
		for _, phi := range f.Blocks[b].Phis {
			changed = update(phi) || changed
		}
		for _, v := range f.Blocks[b].Values {
			changed = update(v) || changed
		}
	}
	for changed {
		// Only a phi with a back edge can have missed something.
		changed = false
		for b := range f.Blocks {
			block := &f.Blocks[b]
			if !changed && !f.HasBackEdge(BlockID(b)) {
				continue
			}
			for _, phi := range block.Phis {
				changed = update(phi) || changed
			}
			if changed {
				for _, v := range block.Values {
					update(v)
				}
			}
		}
	}
}
