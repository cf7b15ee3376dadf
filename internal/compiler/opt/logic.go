package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

// simplifyLogic finds which booleans are equal, and which are decided wherever
// they matter. That restores EXEC after a region, and drops the Select of a
// vector write where no inactive lane is read.
func (o *optimiser) simplifyLogic() {
	const rounds = 10 // about one is needed for each level of nested loops
	for round := range rounds {
		l := newLogic(o.Func, o.ranges())
		l.backward()
		if !l.changed && round > 0 { // the first also folds what the masks pass has left
			return
		}
		r := ir.NewRewriter(o.Func)
		revealed := o.someLoopBoolean(func(phi ir.Value) bool { return r.Source(phi) != phi && o.Op(r.Source(phi)) != ir.Const })
		o.finish(r)
		if !revealed && !r.Again {
			return
		}
	}
}

// someLoopBoolean reports whether a boolean phi of a loop passes a test. A round cannot see through
// those, so the next learns little unless one has turned out to equal a value that is no constant.
func (o *optimiser) someLoopBoolean(test func(phi ir.Value) bool) bool {
	for b := range ir.BlockID(len(o.Blocks)) {
		if o.HasBackEdge(b) && slices.ContainsFunc(o.Blocks[b].Phis, func(phi ir.Value) bool { return o.Type(phi) == ir.Bool && test(phi) }) {
			return true
		}
	}
	return false
}

// logic reasons about one lane, which may be any. It changes arguments in place.
type logic struct {
	*ir.Func
	*formulas
	dominators *ir.Tree
	ranges     *ranges.Analysis
	constants  [2]ir.Value // false and true

	truth  []formula          // by boolean value
	path   []formula          // by block: what holds whenever it runs
	anyOf  byFormula[formula] // the truth of Any, by that of its argument
	first  byFormula[ir.Value]
	same   []ir.Value // an equal value that dominates each, or 0
	demand []formula  // where each value matters
	// simplifiable: a context might simplify it, or something that it is computed from.
	simplifiable ir.ValueSet

	readOnly, changed bool
}

// newLogic runs the forward sweep.
func newLogic(f *ir.Func, r *ranges.Analysis) *logic {
	b := ir.NewBuilder(f)
	constants := [2]ir.Value{b.Truth(false), b.Truth(true)}
	l := &logic{Func: f, formulas: newFormulas(f.Arena), dominators: f.Dominators(), ranges: r, constants: constants,
		truth: ir.ByValue[formula](f), path: ir.ByBlock[formula](f),
		same: ir.ByValue[ir.Value](f), simplifiable: ir.ByValue[bool](f), demand: ir.ByValue[formula](f)}
	for v := range f.Nodes {
		l.truth[v] = formulaOf(f.IsConst(ir.Value(v), 1))
	}
	l.forward()
	return l
}

// edge is what holds whenever control passes between two blocks.
func (l *logic) edge(from, to ir.BlockID) formula {
	switch block := &l.Blocks[from]; {
	case block.Cond == 0:
		return l.path[from]
	case block.Succs[0] == to:
		return l.and(l.path[from], l.truth[block.Cond])
	default:
		return l.and(l.path[from], l.truth[block.Cond].not())
	}
}

func (l *logic) forward() {
	joins := l.PostDominators()
	l.path[0] = always
	for i := range l.Blocks {
		b, block := ir.BlockID(i), &l.Blocks[i]
		for _, pred := range block.Preds {
			if parent := l.dominators.Parent[b]; len(block.Preds) > 1 && joins.Parent[parent] == b && !l.HasBackEdge(b) {
				l.path[b] = l.path[parent] // what was learnt between is seldom worth its cost
				break
			} else if pred < b {
				l.path[b] = l.or(l.path[b], l.edge(pred, b))
			} else if !l.dominators.Dominates(b, pred) { // a second entry of a loop
				l.path[b] = l.path[l.dominators.Parent[b]]
				break
			}
		}
		l.learn(block.Phis)
		l.learn(block.Values)
	}
}

// learn gives booleans their formulas, and finds which values may be simplified.
func (l *logic) learn(values []ir.Value) {
	for _, v := range values {
		n := &l.Nodes[v]
		if n.Type == ir.Bool {
			l.truth[v], l.simplifiable[v] = l.truthOf(v), true
			l.unify(v)
		} else {
			l.simplifiable[v] = !usesArgsWhereItRuns[n.Op] && (l.HasMarkedArg(v, l.simplifiable) || n.Op == ir.Select)
		}
	}
}

// usesArgsWhereItRuns has the operations whose arguments matter even where their results do not.
var usesArgsWhereItRuns = func() (set ir.OpSet) {
	for op := range set {
		set[op] = ir.Op(op).Predicated() || ir.Op(op).CrossLane()
	}
	return set
}()

// connective applies a boolean operation to the formulas of its arguments.
func (d *formulas) connective(op ir.Op, args []ir.Value, truth func(ir.Value) formula) (f formula, ok bool) {
	switch op {
	case ir.And:
		return d.and(truth(args[0]), truth(args[1])), true
	case ir.Or:
		return d.or(truth(args[0]), truth(args[1])), true
	case ir.Xor:
		return d.xor(truth(args[0]), truth(args[1])), true
	case ir.Not:
		return truth(args[0]).not(), true
	}
	return never, false
}

func isConnective(op ir.Op) bool { return op >= ir.And && op <= ir.Not }

func (l *logic) truthOf(v ir.Value) formula {
	args := l.Args(v)
	if f, ok := l.connective(l.Op(v), args, func(arg ir.Value) formula { return l.truth[arg] }); ok {
		return f
	}
	switch b := l.Nodes[v].Block; l.Op(v) {
	case ir.Any:
		own := l.truth[args[0]]
		some := l.anyOf.at(l.formulas, own)
		if *some == never && own != never {
			*some = l.or(own, l.atom()) // in this lane, or in another
		}
		return *some
	case ir.LtU, ir.LtS, ir.Eq:
		if l.Type(args[0]) == ir.I32 && l.ranges.Of(v).Exact() {
			return formulaOf(l.ranges.Of(v).Low != 0)
		}
	case ir.Phi:
		if l.HasBackEdge(b) {
			break
		}
		for _, candidate := range args[:min(len(args), 3)] {
			differs := func(pred ir.BlockID) bool {
				return !l.agree(l.edge(pred, b), l.truth[l.EdgeArg(v, pred)], l.truth[candidate])
			}
			if !slices.ContainsFunc(l.Blocks[b].Preds, differs) {
				return l.truth[candidate]
			}
		}
	}
	return l.atom()
}

func formulaOf(holds bool) formula {
	if holds {
		return always
	}
	return never
}

func (l *logic) unify(v ir.Value) {
	first := l.first.at(l.formulas, l.truth[v])
	earlier := *first
	if earlier != 0 && l.dominators.Dominates(l.Nodes[earlier].Block, l.Nodes[v].Block) && (l.Divergent(v) || !l.Divergent(earlier)) {
		l.same[v] = earlier
	} else {
		*first = v
	}
}

// backward visits each use before its definition, save along back edges.
func (l *logic) backward() {
	for i := len(l.Blocks) - 1; i >= 0; i-- {
		b, block := ir.BlockID(i), &l.Blocks[i]
		for _, succ := range block.Succs {
			edge, index := l.edge(b, succ), slices.Index(l.Blocks[succ].Preds, b)
			for _, phi := range l.Blocks[succ].Phis {
				context := edge
				if !l.caresAbout(l.Arg(phi, index)) {
					continue
				}
				if succ > b {
					context = l.narrowed(edge, l.demand[phi])
				}
				l.use(&l.Args(phi)[index], context)
			}
		}
		if block.Cond != 0 {
			l.use(&block.Cond, l.path[b])
		}
		for _, v := range slices.Backward(block.Values) {
			l.useArgs(v, l.path[b])
		}
	}
}

func (l *logic) useArgs(v ir.Value, path formula) {
	args, context := l.Args(v), l.demand[v]
	useAll := func(args []ir.Value, context formula) {
		for i := range args {
			l.use(&args[i], context)
		}
	}
	switch op := l.Op(v); {
	case op == ir.Guard || op == ir.LaunchLoad: // the host computes these on every path
		useAll(args, always)
	case op.Predicated():
		if slices.ContainsFunc(args[1:], l.caresAbout) {
			useAll(args[1:], l.and(path, l.truth[args[0]]))
		}
		l.use(&args[0], path)
	case op == ir.FirstLane:
		if own := l.truth[args[1]]; !l.readOnly && (own == always || l.implies(path, *l.anyOf.at(l.formulas, own))) {
			l.use(&args[0], l.and(path, l.truth[args[1]]))
			l.use(&args[1], path)
		} else {
			useAll(args, path)
		}
	case op.CrossLane():
		useAll(args, path)
	case context == never:
	case op == ir.Select:
		l.useWhere(&args[1], context, l.truth[args[0]])
		l.useWhere(&args[2], context, l.truth[args[0]].not())
		l.use(&args[0], context)
	case op == ir.And && l.Type(v) == ir.Bool:
		// One side may ignore the lanes that the other masks off, but not both.
		test, mask := &args[0], &args[1]
		if l.isTest(*mask) && (!l.isTest(*test) || *mask > *test) {
			test, mask = mask, test
		}
		if l.isTest(*test) {
			l.use(test, l.narrowed(context, l.truth[*mask]))
		} else {
			l.use(test, context)
		}
		l.use(mask, context)
	default:
		useAll(args, context)
	}
}

// isTest reports whether a boolean is computed from numbers.
func (l *logic) isTest(v ir.Value) bool {
	if l.Op(v) == ir.Not {
		v = l.Arg(v, 0)
	}
	return l.Op(v).Evaluable() && !isConnective(l.Op(v))
}

func (l *logic) caresAbout(v ir.Value) bool { return l.readOnly || l.simplifiable[v] }

// useWhere is use for an argument that matters only under a further condition.
func (l *logic) useWhere(arg *ir.Value, context, condition formula) {
	if l.caresAbout(*arg) {
		l.use(arg, l.narrowed(context, condition))
	}
}

// use replaces an argument with the simplest value that equals it wherever the
// context holds, and notes that this one matters there.
func (l *logic) use(arg *ir.Value, context formula) {
	v := *arg
	if context == never {
		return
	}
	if l.readOnly {
		l.demand[v] = l.widened(l.demand[v], context)
		return
	}
	if !l.simplifiable[v] {
		return
	}
	for l.Op(v) == ir.Select {
		holds, decided := l.decide(context, l.truth[l.Arg(v, 0)])
		if !decided {
			break
		}
		v = l.Arg(v, 2-int(formulaOf(holds)))
	}
	if l.Type(v) == ir.Bool {
		if holds, decided := l.decide(context, l.truth[v]); decided {
			v = l.constants[formulaOf(holds)]
		} else if l.same[v] != 0 {
			v = l.same[v]
		}
	}
	if l.simplifiable[v] {
		l.demand[v] = l.widened(l.demand[v], context)
	}
	*arg, l.changed = v, l.changed || v != *arg
}
