package ir

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

// Rewriter copies a tidy function through a Builder. On the way, redundant
// phis, constant branches and jumps to a block's only successor disappear.
type Rewriter struct {
	Builder
	Old *Func

	// Visit returns the copy of an old value that is not a phi, given the
	// copies of its arguments. If nil, it is Copy.
	Visit func(v Value, args []Value) Value

	// Again reports that the copy has redundant phis, which another would drop.
	Again bool

	same        []Value   // by old value: what it always equals, which is itself unless it is a redundant phi
	copies      []Value   // by old value
	blocks      []BlockID // the new block of each old one
	last        []BlockID // the last old block of each new one
	loops       []BlockID // old headers, whose phis await their arguments
	reshaped    bool      // a branch has lost an edge
	args, stack []Value   // scratch, for values and for phis
}

// NewRewriter prepares a copy of f.
func NewRewriter(f *Func) *Rewriter {
	r := &Rewriter{Old: f, copies: ByValue[Value](f), blocks: ByBlock[BlockID](f)}
	r.same, _ = f.redundantPhis()
	count := 0
	for b := range f.Blocks {
		r.blocks[b] = NoBlock
		count += len(f.Blocks[b].Values) + len(f.Blocks[b].Phis)
	}
	var a *arena.Arena
	if f.Arena != nil {
		a = arena.New()
	}
	count += count/2 + 32 // room for constants and for what the pass adds
	r.Func = newFunc(f.Tables, f.Wave, a, count)
	// A block keeps its number until the copy is tidied, and one that is merged or not reached stays empty.
	r.Blocks, r.subtrees, r.last = arena.Make[Block](a, len(f.Blocks)), f.dominators.subtrees, ByBlock[BlockID](f)
	r.args = arena.Room[Value](a, 32)
	return r
}

// Simplify copies f until that stops helping, and releases it.
func Simplify(f *Func) *Func {
	const rounds = 8 // each is right; the bound keeps the time linear
	for range rounds {
		r := NewRewriter(f)
		f = r.Run()
		r.Old.Release()
		if !r.Again {
			break
		}
	}
	return f
}

// Copy makes the plain copy of an old value.
func (r *Rewriter) Copy(v Value, args []Value) Value {
	n := &r.Old.Nodes[v]
	return r.Value(n.Op, n.Type, n.Imm, args...)
}

// Source returns the one value that a redundant old phi passes on, and any other value itself.
func (r *Rewriter) Source(v Value) Value { return r.same[v] }

// New returns the copy of an old value that has been visited.
func (r *Rewriter) New(v Value) Value {
	if copied := r.copies[v]; copied != 0 {
		return copied
	}
	return r.firstUse(v)
}

func (r *Rewriter) firstUse(v Value) Value {
	if n := &r.Old.Nodes[v]; n.Op == Const {
		r.copies[v] = r.Const(n.Type, n.Imm)
	} else if r.same[v] != v {
		r.copies[v] = r.New(r.same[v])
	}
	return r.copies[v]
}

// Run makes the copy and tidies it.
func (r *Rewriter) Run() *Func {
	old := r.Old
	r.blockFor(0)
	for b := range BlockID(len(old.Blocks)) {
		if !r.enter(b) {
			continue
		}
		r.copyAll(old.Blocks[b].Values)
		r.leave(b)
	}
	for _, header := range r.loops {
		r.eachPhi(header, func(phi Value, args []Value) { r.SetArgs(r.copies[phi], args) })
	}
	r.finishMerges()
	if r.renumberBlocks() || r.reshaped {
		r.dominators = r.findDominators()
	} else {
		r.dominators = old.dominators.clone(r.Arena)
	}
	r.DropDeadValues()
	r.markDivergence()
	r.Again = len(r.loops) > 0 && r.HasRedundantPhis()
	return r.Func
}

func (r *Rewriter) copyAll(values []Value) {
	copies := r.copies
	for _, v := range values {
		n := &r.Old.Nodes[v]
		r.At = n.At
		// The counts differ if the arguments are out of line, or one has yet to be copied.
		a := operands{copies[n.inline[0]], copies[n.inline[1]], copies[n.inline[2]], copies[n.inline[3]]}
		if r.Visit == nil && a.count() == n.count {
			copies[v] = r.apply(n.Op, n.Type, n.Imm, a)
			continue
		}
		r.args = r.args[:0]
		for _, arg := range r.Old.argsOf(n) {
			r.args = append(r.args, r.New(arg))
		}
		if r.Visit != nil {
			copies[v] = r.Visit(v, r.args)
		} else {
			copies[v] = r.Value(n.Op, n.Type, n.Imm, r.args...)
		}
	}
}

func (r *Rewriter) blockFor(old BlockID) BlockID {
	if r.blocks[old] == NoBlock {
		r.blocks[old] = old
	}
	return r.blocks[old]
}

// enter starts the copy of a block, and reports whether it can be reached.
func (r *Rewriter) enter(b BlockID) bool {
	old, dominators := &r.Old.Blocks[b], r.Old.dominators
	if r.blocks[b] == NoBlock {
		// Only a second entry of a loop can be reached by a later block alone.
		secondEntry := func(pred BlockID) bool { return pred > b && !dominators.Dominates(b, pred) }
		if r.blocks[dominators.Parent[b]] == NoBlock || !slices.ContainsFunc(old.Preds, secondEntry) {
			return false
		}
	}
	r.Block = r.blockFor(b)
	block := &r.Blocks[r.Block]
	block.Values = arena.Grow(r.Arena, block.Values, len(old.Values)+len(old.Values)/4)
	if len(old.Preds) < 2 {
		return true
	}
	block.Phis = arena.Grow(r.Arena, block.Phis, len(old.Phis))
	if !r.Old.HasBackEdge(b) {
		r.eachPhi(b, func(phi Value, args []Value) { r.copies[phi] = r.merge(r.Block, r.Old.Type(phi), args) })
		return true
	}
	r.loops = arena.Append(r.Arena, r.loops, b)
	for _, phi := range old.Phis {
		if r.same[phi] == phi {
			r.copies[phi] = r.NewPhi(r.Block, r.Old.Type(phi), r.Old.Divergent(phi))
		}
	}
	return true
}

// eachPhi yields the old phis of a block that are not redundant, with the copies
// of what they take along the edges that are left.
func (r *Rewriter) eachPhi(b BlockID, do func(phi Value, args []Value)) {
	old := &r.Old.Blocks[b]
	edges := make([]int, 0, 8)
	for _, pred := range r.Blocks[r.blocks[b]].Preds {
		edges = append(edges, slices.Index(old.Preds, r.last[pred]))
	}
	r.stack = arena.Grow(r.Arena, r.stack[:0], len(edges))
	args := r.stack[:len(edges)]
	for _, phi := range old.Phis {
		if r.same[phi] == phi {
			for i, edge := range edges {
				args[i] = r.New(r.Old.Arg(phi, edge))
			}
			do(phi, args)
		}
	}
}

// NewMerge returns a phi in a block that has been entered, or the one value
// that it would always have. arg is called for each predecessor, with the
// builder at its end; for a loop, that happens once the function is copied.
func (r *Rewriter) NewMerge(block BlockID, t Type, divergent bool, arg func(pred BlockID) Value) Value {
	return r.newMerge(block, r.Old.HasBackEdge(block), t, divergent, arg)
}

func (r *Rewriter) leave(b BlockID) {
	old := &r.Old.Blocks[b]
	succs := old.Succs
	r.last[r.Block] = b
	r.Blocks[r.Block].At = old.At
	r.Blocks[r.Block].Weight += old.Weight
	r.Blocks[r.Block].Bounded = r.Blocks[r.Block].Bounded || old.Bounded
	if len(succs) == 2 {
		cond := r.New(old.Cond)
		if r.Op(cond) == Not {
			cond, succs = r.Arg(cond, 0), []BlockID{succs[1], succs[0]}
		}
		if taken, ok := r.Constant(cond); ok {
			succs, r.reshaped = succs[1-taken:][:1], true
		} else {
			r.Blocks[r.Block].Cond = cond
		}
	}
	if len(old.Succs) == 1 && len(r.Old.Blocks[succs[0]].Preds) == 1 {
		r.blocks[succs[0]] = r.Block // its phis are all redundant
		return
	}
	for _, succ := range succs {
		r.Link(r.Block, r.blockFor(succ))
	}
}
