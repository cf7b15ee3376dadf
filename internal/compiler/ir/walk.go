package ir

// All yields the phis and then the other values of each block in turn.
func (f *Func) All(yield func(Value) bool) {
	for i := range f.Blocks {
		list := f.Blocks[i].Phis
		for range 2 {
			for _, v := range list {
				if !yield(v) {
					return
				}
			}
			list = f.Blocks[i].Values
		}
	}
}

// Has reports whether any value has the operation.
func (f *Func) Has(op Op) bool {
	return f.made[op] && f.Some(func(v Value) bool { return f.Op(v) == op })
}

// Accesses reports whether any Load, Store or Atomic goes to a space.
func (f *Func) Accesses(space Space) bool {
	return f.addressed[space] && f.Some(func(v Value) bool { return f.Nodes[v].IsAccess() && f.Nodes[v].Access().Space == space })
}

// Some reports whether any value passes a test.
func (f *Func) Some(test func(Value) bool) bool {
	for v := range f.All {
		if test(v) {
			return true
		}
	}
	return false
}

// OpSet is a set of operations.
type OpSet [256]bool

// Ops returns a set.
func Ops(list ...Op) *OpSet {
	var set OpSet
	for _, op := range list {
		set[op] = true
	}
	return &set
}

// Find returns the values, other than phis, whose operations are in a set, in
// their order. The list lives as long as f.
func (f *Func) Find(set *OpSet) []Value {
	var some uint64
	for op, made := range &f.made {
		some |= bit(made) & bit(set[op])
	}
	if some == 0 {
		return nil
	}
	found, count := uninitialised[Value](f), 0
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			found[count] = v
			count += int(bit(set[f.Nodes[v].Op]))
		}
	}
	return found[:count]
}

// UseCounts returns how often each value is an argument or a condition.
func (f *Func) UseCounts() []int32 {
	counts := ByValue[int32](f)
	for v := range f.All {
		n := &f.Nodes[v]
		counts[n.inline[0]]++
		counts[n.inline[1]]++
		for i, args := 2*bit(n.count != outOfLine), f.argsOf(n); i < uint64(len(args)); i++ {
			counts[args[i]]++
		}
	}
	for b := range f.Blocks {
		counts[f.Blocks[b].Cond]++
	}
	return counts
}

// ValueSet is a table from ByValue that marks some values, and never the zero Value.
type ValueSet = []bool

// HasMarkedArg reports whether any argument of v is marked.
func (f *Func) HasMarkedArg(v Value, m ValueSet) bool {
	n := &f.Nodes[v]
	if n.count != outOfLine {
		return bit(m[n.inline[0]])|bit(m[n.inline[1]])|bit(m[n.inline[2]])|bit(m[n.inline[3]]) != 0
	}
	for _, arg := range f.lists[n.list] {
		if m[arg] {
			return true
		}
	}
	return false
}

// MarkArgs marks the arguments of v, if wanted.
func (f *Func) MarkArgs(v Value, m ValueSet, wanted bool) {
	n, keep := &f.Nodes[v], -Value(bit(wanted))
	m[n.inline[0]&keep], m[n.inline[1]&keep], m[n.inline[2]&keep], m[n.inline[3]&keep] = true, true, true, true
	if n.count == outOfLine {
		for _, arg := range f.lists[n.list] {
			m[arg&keep] = true
		}
	}
	m[0] = false
}

// Propagate marks all that is computed from marked values by the operations of a set.
// Only a loop's phi can miss something at first, so later rounds start at the first of those,
// and look only at the values that might yet be marked.
func (f *Func) Propagate(m ValueSet, through *OpSet) {
	open, count, loops := uninitialised[Value](f), 0, false
	sweep := func(values []Value) {
		for _, v := range values {
			passes := bit(through[f.Nodes[v].Op])
			marked := bit(m[v]) | passes&bit(f.HasMarkedArg(v, m))
			m[v], open[count] = marked != 0, v
			count += int(passes &^ marked)
		}
	}
	for b := range f.Blocks {
		if !loops && f.HasBackEdge(BlockID(b)) {
			count, loops = 0, true
		}
		sweep(f.Blocks[b].Phis)
		sweep(f.Blocks[b].Values)
	}
	for before := 0; loops && count != before; {
		before, count = count, 0
		sweep(open[:before])
	}
}

// Fixpoint calls update on every value in order, again and again, until it
// reports no change. A later round starts at the first phi of a loop that changes.
func (f *Func) Fixpoint(update func(Value) (changed bool)) {
	sweep := func(values []Value) (changed bool) {
		for _, v := range values {
			changed = update(v) || changed
		}
		return changed
	}
	for b := range f.Blocks {
		sweep(f.Blocks[b].Phis)
		sweep(f.Blocks[b].Values)
	}
	for changed := true; changed; {
		changed = false
		for b := range f.Blocks {
			if changed || f.HasBackEdge(BlockID(b)) {
				changed = sweep(f.Blocks[b].Phis) || changed
			}
			if changed {
				sweep(f.Blocks[b].Values)
			}
		}
	}
}
