package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// term names what a value is in one lane. Equal terms are equal. A Value, as a
// term, is what it was at the branch under study, or would be if computed from
// what its arguments were there.
type term uint32

// prover runs a function symbolically, for a lane that branches by itself.
type prover struct {
	*ir.Func
	*formulas
	dominators, joins *ir.Tree
	given             formula // what is known of the lane at the branch

	demand    []formula // where each value matters
	truths    map[term]formula
	byTruth   map[formula]term
	computed  map[computation]term
	lastTerm  term
	zero      term // what a load gives where it is not made
	users     [][]ir.BlockID
	fuel      int // for all proofs, which keeps them linear
	reducible bool
}

type computation struct {
	v    ir.Value
	args [4]term
}

func newProver(f *ir.Func) *prover {
	p := &prover{Func: f, formulas: newFormulas(f.Arena), dominators: f.Dominators(), joins: f.PostDominators(),
		truths: map[term]formula{}, byTruth: map[formula]term{}, computed: map[computation]term{},
		lastTerm: term(len(f.Nodes)), fuel: 1<<12 + 32*len(f.Nodes)}
	p.reducible = f.Reducible()
	// No path is taken to imply anything, since a lane may have been inactive there.
	l := &logic{Func: f, formulas: p.formulas, readOnly: true, path: slices.Repeat([]formula{always}, len(f.Blocks)),
		truth: ir.ByValue[formula](f), demand: ir.ByValue[formula](f)}
	for v := range f.Nodes {
		l.truth[v] = formulaOf(f.IsConst(ir.Value(v), 1))
		if p.zero == 0 && f.IsConst(ir.Value(v), 0) && f.Nodes[v].Type == ir.I32 {
			p.zero = term(v)
		}
	}
	for v := range f.All { // in order, so that newer atoms come later
		if f.Type(v) == ir.Bool {
			l.truth[v] = p.truth(term(v))
		}
	}
	l.backward()
	p.demand = l.demand
	return p
}

func (p *prover) newTerm() term {
	p.lastTerm++
	return p.lastTerm
}

func (p *prover) isValue(t term) bool { return int(t) < len(p.Nodes) }

// truth is the formula of a boolean term.
func (p *prover) truth(t term) formula {
	f, ok := p.truths[t]
	if ok {
		return f
	}
	if v := ir.Value(t); p.isValue(t) {
		if bits, constant := p.Constant(v); constant {
			return formulaOf(bits != 0)
		}
		f, ok = p.inLane(v, func(arg ir.Value) formula { return p.truth(term(arg)) })
	}
	if !ok {
		f = p.atom()
	}
	p.truths[t] = f
	return f
}

func (p *prover) inLane(v ir.Value, truth func(ir.Value) formula) (formula, bool) {
	if p.Op(v) == ir.Any {
		return truth(p.Arg(v, 0)), true
	}
	return p.connective(p.Op(v), p.Args(v), truth)
}

func (p *prover) termOf(f formula) term {
	t, ok := p.byTruth[f]
	if !ok {
		t = p.newTerm()
		p.byTruth[f], p.truths[t] = t, f
	}
	return t
}

// plain looks through the Selects that are decided.
func (p *prover) plain(t term) term {
	for p.isValue(t) && p.Op(ir.Value(t)) == ir.Select {
		args := p.Args(ir.Value(t))
		holds, decided := p.decide(p.given, p.truth(term(args[0])))
		if !decided {
			break
		}
		t = term(args[2-formulaOf(holds)])
	}
	return t
}

func (p *prover) equal(t ir.Type, a, b term) bool {
	if t == ir.Bool {
		return p.agree(p.given, p.truth(a), p.truth(b))
	}
	return a == b || p.plain(a) == p.plain(b)
}

// walk is one lane's way from a branch to a join.
type walk struct {
	*prover
	join     ir.BlockID
	inactive bool              // some other lane really goes this way
	terms    map[ir.Value]term // of the values that were computed on the way
	unknown  map[ir.Value]term // what stands for a value that could be anything
	reached  map[ir.BlockID]bool
	queue    []ir.BlockID // in descending order
	wrapped  bool         // it has gone around a loop
	split    bool         // it has gone both ways at a branch
}

// walk returns nil if the lane may do something on the way that can be seen.
func (p *prover) walk(from, first, join ir.BlockID, inactive bool) *walk {
	w := &walk{prover: p, join: join, inactive: inactive,
		terms: map[ir.Value]term{}, unknown: map[ir.Value]term{}, reached: map[ir.BlockID]bool{}}
	w.follow(from, first)
	for len(w.queue) > 0 {
		b := w.queue[len(w.queue)-1]
		w.queue = w.queue[:len(w.queue)-1]
		block := &p.Blocks[b]
		p.fuel -= 1 + len(block.Values)
		if p.fuel < 0 || !p.reducible {
			return nil
		}
		for _, v := range block.Values {
			if !w.compute(v) {
				return nil
			}
		}
		succs := block.Succs
		if block.Cond != 0 {
			if holds, decided := p.decide(p.given, p.truth(w.term(block.Cond))); decided {
				succs = succs[1-formulaOf(holds):][:1]
			}
		}
		for _, succ := range succs {
			// What was computed on one side of a loop's header would pass for
			// what it was at the branch on the other.
			if succ <= b && succ != join && !w.reached[succ] && w.split {
				return nil
			}
			w.follow(b, succ)
		}
		w.split = w.split || len(succs) == 2
	}
	return w
}

func (w *walk) term(v ir.Value) term {
	if t, ok := w.terms[v]; ok {
		return t
	}
	return term(v)
}

func (w *walk) anything(v ir.Value) term {
	if w.unknown[v] == 0 {
		w.unknown[v] = w.newTerm()
	}
	return w.unknown[v]
}

// follow takes an edge, and queues the block that it leads to if that may now
// compute something else.
func (w *walk) follow(from, to ir.BlockID) {
	phis := w.Blocks[to].Phis
	arriving := make([]term, len(phis))
	for i, phi := range phis {
		arriving[i] = w.term(w.EdgeArg(phi, from))
	}
	again := w.reached[to]
	changed := !again || to > from
	for i, phi := range phis {
		if !again {
			w.terms[phi] = arriving[i]
		} else if t := w.terms[phi]; t != w.unknown[phi] && !w.equal(w.Type(phi), t, arriving[i]) {
			w.terms[phi], changed = w.anything(phi), true
		}
	}
	if !again && to <= from { // The phis now hold this iteration's unknowns, so the next needs its own.
		clear(w.unknown)
	}
	w.fuel -= len(phis)
	w.reached[to], w.wrapped = true, w.wrapped || to <= from
	if i, queued := slices.BinarySearchFunc(w.queue, to, func(a, b ir.BlockID) int { return int(b - a) }); changed && !queued && to != w.join {
		w.queue = slices.Insert(w.queue, i, to)
	}
}

// compute reports false for an operation that can be seen from outside.
func (w *walk) compute(v ir.Value) bool {
	op, args := w.Op(v), w.Args(v)
	truth := func(arg ir.Value) formula { return w.truth(w.term(arg)) }
	switch {
	case op == ir.Barrier || op == ir.WaveSync || isExchange(op):
		return false
	case op.Predicated() && w.and(w.given, truth(args[0])) == never:
		w.terms[v] = w.anything(v)
		if op == ir.Load && w.Type(v) != ir.Tuple {
			w.terms[v] = w.zero
		}
		return true
	case op.Predicated():
		// The lanes that belong here make the same scalar load or stop.
		w.terms[v] = w.anything(v)
		return w.inactive && !w.Divergent(v) && (op == ir.Load || op == ir.Stop)
	case w.Type(v) == ir.Void:
		return true
	case op == ir.Select:
		if holds, decided := w.decide(w.given, truth(args[0])); decided {
			w.terms[v] = w.term(args[2-formulaOf(holds)])
			return true
		}
	case w.Type(v) == ir.Bool:
		if f, ok := w.inLane(v, truth); ok {
			w.terms[v] = w.termOf(f)
			return true
		}
	}
	key := computation{v: v}
	switch same := func(arg ir.Value) bool { return w.equal(w.Type(arg), w.term(arg), term(arg)) }; {
	case !slices.ContainsFunc(args, func(arg ir.Value) bool { return !same(arg) }):
		w.terms[v] = term(v)
	case len(args) > len(key.args):
		w.terms[v] = w.anything(v)
	default:
		for i, arg := range args {
			key.args[i] = w.term(arg)
		}
		if w.computed[key] == 0 {
			w.computed[key] = w.newTerm()
		}
		w.terms[v] = w.computed[key]
	}
	return true
}
