package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Tree is a dominator or post-dominator tree.
type Tree struct {
	// Parent is the nearest strict dominator, or NoBlock. Among post-dominators
	// NoBlock stands for the end of the program.
	Parent   []BlockID
	subtrees []subtree
}

// subtree is the preorder numbers of a block and of its last descendant.
type subtree struct{ first, last int32 }

func (s subtree) holds(t subtree) bool { return s.first <= t.first && t.first <= s.last }

// Dominates reports whether a is b or one of its ancestors.
func (t *Tree) Dominates(a, b BlockID) bool { return t.subtrees[a].holds(t.subtrees[b]) }

func (t *Tree) clone(a *arena.Arena) *Tree {
	return &Tree{arena.Clone(a, t.Parent), arena.Clone(a, t.subtrees)}
}

// Dominators returns the dominator tree of a tidy function.
func (f *Func) Dominators() *Tree { return f.dominators }

func (f *Func) findDominators() *Tree {
	order, isRoot := ByBlock[BlockID](f), ByBlock[bool](f)
	for i := range order {
		order[i] = BlockID(i)
	}
	isRoot[0] = true
	return f.newTree(order, isRoot, backwards)
}

// PostDominators computes the post-dominator tree of a tidy function. An
// endless loop is taken to end at its last block.
func (f *Func) PostDominators() *Tree {
	seen, isRoot := ByBlock[bool](f), ByBlock[bool](f)
	order := arena.Room[BlockID](f.Arena, len(f.Blocks))
	for _, exitsOnly := range []bool{true, false} {
		for b := BlockID(len(f.Blocks) - 1); b >= 0; b-- {
			if !seen[b] && (!exitsOnly || len(f.Blocks[b].Succs) == 0) {
				isRoot[b] = true
				order = f.postorder(order, b, seen, backwards)
			}
		}
	}
	slices.Reverse(order)
	return f.newTree(order, isRoot, forwards)
}

// direction is a way to follow edges.
type direction bool

const forwards, backwards direction = true, false

func (b *Block) next(d direction) []BlockID {
	if d == forwards {
		return b.Succs
	}
	return b.Preds
}

// postorder appends the unseen blocks that b leads to. It takes later edges
// first, so the reverse order has a branch's first successor first.
func (f *Func) postorder(order []BlockID, b BlockID, seen []bool, d direction) []BlockID {
	seen[b] = true
	for _, to := range slices.Backward(f.Blocks[b].next(d)) {
		if !seen[to] {
			order = f.postorder(order, to, seen, d)
		}
	}
	return append(order, b)
}

// newTree is the iteration of Cooper, Harvey and Kennedy. It works on ranks: a
// block's place in the reverse postorder, after a common root of rank 0.
func (f *Func) newTree(order []BlockID, isRoot []bool, toRoot direction) *Tree {
	const unknown = -1
	n := len(order)
	rank, parent := ByBlock[int32](f), arena.Make[int32](f.Arena, n+1)
	for i, b := range order {
		rank[b], parent[i+1] = int32(i+1), unknown
	}
	// The first round is final unless it meets an edge from a later block.
	for changed, loops := true, false; changed; changed = changed && loops {
		changed = false
		for i, b := range order {
			common := int32(unknown)
			if isRoot[b] {
				common = 0
			}
			for _, source := range f.Blocks[b].next(toRoot) {
				r := rank[source]
				if parent[r] == unknown {
					loops = true
					continue
				}
				for common != unknown && r != common {
					if r > common {
						r = parent[r]
					} else {
						common = parent[common]
					}
				}
				common = r
			}
			changed = changed || parent[i+1] != common
			parent[i+1] = common
		}
	}

	size, free := arena.Make[int32](f.Arena, n+1), arena.Make[int32](f.Arena, n+1)
	for r := n; r > 0; r-- {
		size[r]++
		size[parent[r]] += size[r]
	}
	t := &Tree{ByBlock[BlockID](f), ByBlock[subtree](f)}
	for i, b := range order {
		r, p := i+1, parent[i+1]
		t.subtrees[b], t.Parent[b] = subtree{free[p], free[p] + size[r] - 1}, NoBlock
		free[r] = free[p] + 1
		free[p] += size[r]
		if p != 0 {
			t.Parent[b] = order[p-1]
		}
	}
	return t
}

// Reducible reports whether every loop has a single entry.
func (f *Func) Reducible() bool {
	for b := range f.Blocks {
		for _, to := range f.Blocks[b].Succs {
			if to <= BlockID(b) && !f.dominators.Dominates(to, BlockID(b)) {
				return false
			}
		}
	}
	return true
}

// HasBackEdge reports whether a block of a tidy function is reached from
// itself or a later one.
func (f *Func) HasBackEdge(b BlockID) bool {
	for _, pred := range f.Blocks[b].Preds {
		if pred >= b {
			return true
		}
	}
	return false
}

// EdgeArg returns what a phi takes from one predecessor.
func (f *Func) EdgeArg(phi Value, from BlockID) Value {
	return f.Arg(phi, slices.Index(f.Blocks[f.Nodes[phi].Block].Preds, from))
}
