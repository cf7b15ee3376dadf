package ir

import "github.com/wavelift/wavelift/internal/compiler/arena"

// Replacer edits a tidy function in place: it makes new values before some old ones, and
// has all uses take those instead. That costs less than a Rewriter, but the uses are
// not folded, so it is for a pass that a rewrite will follow.
type Replacer struct {
	Builder
	current []Value // by old value: what replaces it, or itself
}

// NewReplacer prepares to edit f, which must not be borrowed.
func NewReplacer(f *Func) *Replacer {
	r := arena.Ptr(f.Arena, Replacer{Builder: Builder{Func: f, subtrees: f.dominators.subtrees}, current: uninitialised[Value](f)})
	for v := range r.current {
		r.current[v] = Value(v)
		if n := &f.Nodes[v]; n.Op == Const {
			*r.placeOf(n.Type, n.Imm) = Value(v)
		}
	}
	r.growUsers()
	return r
}

// Run replaces each value that has one of some operations with what visit returns, which
// may be the value itself. Its arguments have been replaced by then, so visit is
// told what the first two were.
func (r *Replacer) Run(only *OpSet, visit func(v, first, second Value) Value) {
	for b := range BlockID(len(r.Blocks)) {
		block := &r.Blocks[b]
		r.updatePhis(b)
		values := block.Values
		r.Block, block.Values = b, arena.Room[Value](r.Arena, len(values)+len(values)/4+4)
		for _, v := range values {
			n := &r.Nodes[v]
			first, second := n.inline[0], n.inline[1]
			r.update(n)
			if only[n.Op] {
				r.At = n.At
				r.current[v] = visit(v, first, second)
			}
			if r.current[v] == v {
				r.keep(v)
			}
		}
		block.Cond = r.current[block.Cond]
	}
	for b := range BlockID(len(r.Blocks)) {
		if r.HasBackEdge(b) {
			r.updatePhis(b)
		}
	}
	r.finishMerges()
	r.DropDeadValues()
	r.markDivergence()
}

// keep puts an old value back in its block, where new ones may share it.
func (r *Replacer) keep(v Value) {
	n, block := &r.Nodes[v], &r.Blocks[r.Block]
	block.Values = arena.Append(r.Arena, block.Values, v)
	if newest := max(n.inline[0], n.inline[1], n.inline[2], n.inline[3]); int(newest) < len(r.users) {
		r.listUser(v, newest)
	}
}

// update replaces the arguments of an old node, all of which must still be old values.
func (r *Replacer) update(n *Node) {
	current := r.current
	n.inline[0], n.inline[1], n.inline[2], n.inline[3] = current[n.inline[0]], current[n.inline[1]], current[n.inline[2]], current[n.inline[3]]
	if n.count == outOfLine {
		for i, arg := range r.lists[n.list] {
			r.lists[n.list][i] = current[arg]
		}
	}
}

func (r *Replacer) updatePhis(b BlockID) {
	for _, phi := range r.Blocks[b].Phis {
		for i, arg := range r.Args(phi) {
			if int(arg) < len(r.current) {
				r.Args(phi)[i] = r.current[arg]
			}
		}
	}
}

// NewMerge is like Rewriter.NewMerge.
func (r *Replacer) NewMerge(block BlockID, t Type, divergent bool, arg func(pred BlockID) Value) Value {
	return r.newMerge(block, r.HasBackEdge(block), t, divergent, arg)
}
