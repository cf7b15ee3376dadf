package opt

import "github.com/wavelift/wavelift/internal/compiler/arena"

// formula is a boolean function of atoms. Equal functions are equal formulas.
// It names a node of a decision diagram, and its low bit negates that.
type formula uint32

const (
	never  formula = 0
	always formula = 1
)

func (f formula) not() formula { return f ^ 1 }

// formulas is a reduced ordered binary decision diagram. Newer atoms are tested
// first, so that adding a condition to a long chain of them makes one node.
type formulas struct {
	arena   *arena.Arena
	nodes   []decision
	unique  []uint32 // indices of nodes, open-addressed
	recent  *[cacheSize]conjunction
	answers *[cacheSize / 4]conjunction // of decide: what b is wherever a holds
	atoms   uint32
	fuel    int
}

// decision is never negated along its "no" edge.
type decision struct {
	atom    uint32
	no, yes formula
}

type conjunction struct{ a, b, result formula }

// The work of one operation is bounded, which keeps the passes linear.
const (
	andFuel    = 48
	narrowFuel = 8
)

const cacheSize = 512

func newFormulas(a *arena.Arena) *formulas {
	return &formulas{arena: a, nodes: append(arena.Room[decision](a, 1024), decision{}), unique: arena.Make[uint32](a, 2048),
		recent:  (*[cacheSize]conjunction)(arena.Make[conjunction](a, cacheSize)),
		answers: (*[cacheSize / 4]conjunction)(arena.Make[conjunction](a, cacheSize/4))}
}

// atom returns a formula about which nothing is known.
func (d *formulas) atom() formula {
	d.atoms++
	return d.node(d.atoms, never, always)
}

func mix(x uint32, a, b formula) int {
	return int((uint64(a)<<32 | uint64(b) ^ uint64(x)<<20) * 0x9e3779b97f4a7c15 >> 33)
}

func (d *formulas) find(n decision) *uint32 {
	for i := mix(n.atom, n.no, n.yes); ; i++ {
		if slot := &d.unique[i&(len(d.unique)-1)]; *slot == 0 || d.nodes[*slot] == n {
			return slot
		}
	}
}

func (d *formulas) node(atom uint32, no, yes formula) formula {
	if no == yes {
		return no
	}
	if 2*len(d.nodes) > len(d.unique) {
		d.unique = arena.Make[uint32](d.arena, 4*len(d.unique))
		for i := 1; i < len(d.nodes); i++ {
			*d.find(d.nodes[i]) = uint32(i)
		}
	}
	flip := no & 1
	n := decision{atom, no ^ flip, yes ^ flip}
	slot := d.find(n)
	if *slot == 0 {
		*slot, d.nodes = uint32(len(d.nodes)), arena.Append(d.arena, d.nodes, n)
	}
	return formula(*slot)<<1 ^ flip
}

func (d *formulas) tryAnd(a, b formula, fuel int) (f formula, ok bool) {
	if min(a, b) <= always || a == b {
		return d.conjoin(a, b), true
	}
	// A question that was too hard tends to be asked again.
	failure := conjunction{max(a, b), min(a, b), formula(fuel)}
	if *d.cached(failure.a, failure.b) == failure {
		return never, false
	}
	d.fuel = fuel
	f = d.conjoin(a, b)
	if d.fuel < 0 {
		*d.cached(failure.a, failure.b) = failure
	}
	return f, d.fuel >= 0
}

func (d *formulas) cached(a, b formula) *conjunction {
	return &d.recent[mix(0, a, b)&(cacheSize-1)]
}

// and gives a new atom for a result that costs too much. That loses facts, but
// invents none.
func (d *formulas) and(a, b formula) formula {
	if f, ok := d.tryAnd(a, b, andFuel); ok {
		return f
	}
	return d.atom()
}

// narrowed adds a condition to a context, unless that is costly.
func (d *formulas) narrowed(context, condition formula) formula {
	if f, ok := d.tryAnd(context, condition, narrowFuel); ok {
		return f
	}
	return context
}

// widened adds a case to a context. If that is costly, the context is everywhere.
func (d *formulas) widened(context, more formula) formula {
	if f, ok := d.tryAnd(context.not(), more.not(), andFuel); ok {
		return f.not()
	}
	return always
}

func (d *formulas) or(a, b formula) formula  { return d.and(a.not(), b.not()).not() }
func (d *formulas) xor(a, b formula) formula { return d.or(d.and(a, b.not()), d.and(a.not(), b)) }

// implies makes no node, and mostly ends at the first way down that it tries.
func (d *formulas) implies(a, b formula) bool {
	d.fuel = andFuel
	return d.excludes(a, b.not())
}

// excludes reports whether a and b are known never to hold together.
func (d *formulas) excludes(a, b formula) bool {
	a, b = min(a, b), max(a, b)
	switch {
	case a == never || a == b.not():
		return true
	case a == always || a == b:
		return false
	}
	if c := d.cached(a, b); c.a == a && c.b == b {
		return c.result == never
	}
	d.fuel--
	if d.fuel < 0 {
		return false
	}
	atom := max(d.nodes[a>>1].atom, d.nodes[b>>1].atom)
	aNo, aYes := d.cases(a, atom)
	bNo, bYes := d.cases(b, atom)
	if !d.excludes(aYes, bYes) || !d.excludes(aNo, bNo) {
		return false
	}
	*d.cached(a, b) = conjunction{a, b, never}
	return true
}

// agree reports whether a and b are equal wherever the context holds.
func (d *formulas) agree(context, a, b formula) bool {
	return a == b || d.and(context, a) == d.and(context, b)
}

// decide returns what f is wherever the context holds, if that is one value.
func (d *formulas) decide(context, f formula) (holds, decided bool) {
	// The selects of a run of vector writes all ask the same question.
	answer := &d.answers[mix(0, context, f)&(len(d.answers)-1)]
	if answer.a != context || answer.b != f {
		*answer = conjunction{context, f, f}
		if d.implies(context, f.not()) {
			answer.result = never
		} else if d.implies(context, f) {
			answer.result = always
		}
	}
	return answer.result != never, answer.result <= always
}

func (d *formulas) conjoin(a, b formula) formula {
	a, b = min(a, b), max(a, b)
	switch {
	case a == never || a == b.not():
		return never
	case a == always || a == b:
		return b
	}
	if c := d.cached(a, b); c.a == a && c.b == b {
		return c.result
	}
	d.fuel--
	if d.fuel < 0 {
		return never
	}
	atom := max(d.nodes[a>>1].atom, d.nodes[b>>1].atom)
	aNo, aYes := d.cases(a, atom)
	bNo, bYes := d.cases(b, atom)
	no, yes := d.conjoin(aNo, bNo), d.conjoin(aYes, bYes)
	if d.fuel < 0 {
		return never
	}
	f := d.node(atom, no, yes)
	*d.cached(a, b) = conjunction{a, b, f}
	return f
}

func (d *formulas) cases(f formula, atom uint32) (no, yes formula) {
	if n := d.nodes[f>>1]; n.atom == atom {
		return n.no ^ f&1, n.yes ^ f&1
	}
	return f, f
}

// byFormula is a table that grows with a diagram.
type byFormula[T any] []T

func (t *byFormula[T]) at(d *formulas, f formula) *T {
	if int(f) >= len(*t) {
		grown := arena.Make[T](d.arena, 4*len(d.nodes)+64)
		copy(grown, *t)
		*t = grown
	}
	return &(*t)[f]
}
