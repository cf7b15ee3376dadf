package gospv

import "slices"

// Every if, switch, break, continue and return is a jump forward to a label.
// A condition that is not known forks the current path, and a path that jumps
// waits where it is. When evaluation reaches the label and one path waits for
// it, the code simply goes on in that path's arm. When several do, the branches
// between them are closed: each label that is waited for inside gets a flag and
// its own merged variables, and a new branch on the flag goes on. So the output
// is structured without one-trip loops, and a path that has left does not blur
// the constants of those that stay.

// label is where a jump goes.
type label struct {
	live int // how many slots are in scope there
}

// exit is a jump that waits.
type exit struct {
	to   *label
	when value // exactly one exit of a path is taken
	vars []value
}

// path is a node in the tree of the ways through a function. It is running,
// forked, or waiting with exits.
type path struct {
	region *region
	branch *branch
	arms   *[2]path
	exits  []exit
}

func (p *path) exitTo(l *label) int {
	return slices.IndexFunc(p.exits, func(x exit) bool { return x.to == l })
}

// meet returns the lowest node above all the paths that wait for l, or nil.
func (p *path) meet(l *label) *path {
	if p.arms == nil {
		if p.exitTo(l) < 0 {
			return nil
		}
		return p
	}
	switch yes, no := p.arms[0].meet(l), p.arms[1].meet(l); {
	case yes == nil:
		return no
	case no == nil:
		return yes
	}
	return p
}

// evaluator runs lowered code.
type evaluator struct {
	builder
	bodies bodies
	path   *path   // nil after a jump
	vars   []value // the slots of the running function, on this path
	arena  []value
}

// allocate returns n values that are none.
func (e *evaluator) allocate(n int) []value {
	if len(e.arena) < n {
		e.arena = make([]value, max(n, 1024))
	}
	values := e.arena[:n:n]
	e.arena = e.arena[n:]
	return values
}

func (e *evaluator) clone(values []value) []value {
	return append(e.allocate(len(values))[:0], values...)
}

func (e *evaluator) run(p *path, vars []value) { e.path, e.region, e.vars = p, p.region, vars }

// fork splits p on a condition.
func (e *evaluator) fork(p *path, condition value) (yes, no *path) {
	e.region = p.region
	p.branch, p.exits = e.openBranch(condition), nil
	p.arms = &[2]path{{region: &p.branch.arms[0]}, {region: &p.branch.arms[1]}}
	return &p.arms[0], &p.arms[1]
}

// jump makes the running path, if there is one, wait for l.
func (e *evaluator) jump(l *label) {
	if e.path != nil {
		e.path.exits, e.path = []exit{{l, e.truth(true), e.vars}}, nil
	}
}

// divert runs s and jumps to l where the condition holds, and goes on where it does not.
func (e *evaluator) divert(condition value, s statement, l *label) {
	condition = e.foldTested(condition)
	if holds, ok := e.known(condition); ok {
		if holds != 0 {
			s(e)
			e.jump(l)
		}
		return
	}
	yes, no := e.fork(e.path, condition)
	vars := e.vars
	e.run(yes, e.clone(vars))
	s(e)
	e.jump(l)
	e.run(no, vars)
}

// land goes on at l, the end of a construct that was entered on root.
func (e *evaluator) land(root *path, l *label) {
	if e.path == root {
		return
	}
	e.jump(l)
	if p := root.meet(l); p != nil {
		e.collapse(p)
		e.resume(p, l)
	}
}

// nestingLimit is how deep a sequence may sink into the arms of its own early
// exits. Drivers limit nesting; lavapipe computes wrongly beyond 80 levels.
const nestingLimit = 4

// surface brings the running path back up, just under root, if it has sunk too deep.
func (e *evaluator) surface(root *path, here *label) {
	if e.path != nil && e.region.depth > root.region.depth+nestingLimit {
		e.jump(here)
		e.collapse(root)
		e.resume(root, here)
	}
}

// resume takes the exit to l of a waiting path.
func (e *evaluator) resume(p *path, l *label) {
	i := p.exitTo(l)
	taken := p.exits[i]
	others := slices.Delete(p.exits, i, i+1)
	p.exits = nil
	if len(others) > 0 {
		var rest *path
		p, rest = e.fork(p, taken.when)
		e.wait(rest, others)
	}
	e.run(p, taken.vars)
}

func (e *evaluator) wait(p *path, exits []exit) {
	p.exits = exits
	if len(exits) == 1 {
		exits[0].when = e.truth(true)
	}
}

// collapse closes every branch under p, which then waits with all their exits.
func (e *evaluator) collapse(p *path) {
	if p.arms == nil {
		return
	}
	yes, no := &p.arms[0], &p.arms[1]
	e.collapse(yes)
	e.collapse(no)
	e.closeBranch(p.branch)
	absent := exit{when: e.truth(false)}
	var exits []exit
	for _, x := range yes.exits {
		if i := no.exitTo(x.to); i >= 0 {
			exits = append(exits, e.merge(p.branch, x, no.exits[i]))
		} else {
			exits = append(exits, e.merge(p.branch, x, absent))
		}
	}
	for _, x := range no.exits {
		if yes.exitTo(x.to) < 0 {
			exits = append(exits, e.merge(p.branch, absent, x))
		}
	}
	p.branch, p.arms = nil, nil
	e.wait(p, exits)
}

// merge joins the exits of two arms to one label. One of them may be absent.
func (e *evaluator) merge(br *branch, yes, no exit) exit {
	merged := yes
	if yes.to == nil {
		merged = no
	}
	merged.when = e.join(br, yes.when, no.when)
	for slot := range merged.to.live {
		var x, y value
		if yes.to != nil {
			x = yes.vars[slot]
		}
		if no.to != nil {
			y = no.vars[slot]
		}
		merged.vars[slot] = e.join(br, x, y)
	}
	return merged
}

// shortCircuit returns x && y, or x || y if decisive is true.
func (e *evaluator) shortCircuit(x value, decisive bool, y expression) value {
	x = e.foldTested(x)
	if bit, ok := e.known(x); ok {
		if (bit != 0) == decisive {
			return x
		}
		return y(e)
	}
	br := e.openBranch(x)
	values, open := [2]value{e.truth(decisive), e.truth(decisive)}, 0
	if decisive {
		open = 1
	}
	e.region = &br.arms[open]
	values[open] = y(e)
	e.closeBranch(br)
	return e.join(br, values[0], values[1])
}
