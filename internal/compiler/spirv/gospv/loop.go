package gospv

import (
	"go/token"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A loop whose condition is known at every iteration is unrolled, within limits.
const (
	unrollIterations = 64
	unrollWeight     = 4096 // instructions, with calls inlined
	foldIterations   = 4096 // for a loop that leaves no code at all
)

// loop is a lowered for statement, without its initialisation.
type loop struct {
	at                token.Pos
	condition         expression // may be nil
	body, post        statement
	next, again, done *label // before post, after it, and after the loop
}

// checkpoint is a state of the running path.
type checkpoint struct {
	mark
	path *path
	vars []value
}

func (e *evaluator) restore(c checkpoint) {
	e.undo(c.mark)
	*c.path = path{region: c.region}
	e.run(c.path, e.clone(c.vars))
}

func (l *loop) run(e *evaluator) {
	start := checkpoint{e.mark(), e.path, e.clone(e.vars)}
	if l.condition == nil || !l.unroll(e, start) {
		l.roll(e, start)
	}
	e.land(start.path, l.done)
}

// unroll reports whether it could.
func (l *loop) unroll(e *evaluator, start checkpoint) bool {
	for iterations := 0; e.path != nil; iterations++ {
		holds, ok := e.known(l.condition(e))
		if ok && holds == 0 {
			break
		}
		weight := e.spent.weight - start.spent.weight
		if !ok || weight > unrollWeight || iterations >= unrollIterations && weight > 0 || iterations >= foldIterations {
			return false
		}
		l.advance(e)
		e.surface(start.path, l.again)
	}
	return true
}

// advance runs the body and the post statement.
func (l *loop) advance(e *evaluator) {
	root := e.path
	l.body(e)
	e.land(root, l.next)
	if e.path != nil {
		l.post(e)
	}
}

// iteration runs the test and one iteration.
func (l *loop) iteration(e *evaluator) {
	if l.condition != nil {
		e.divert(e.not(l.condition(e)), nothing, l.done)
	}
	if e.path != nil {
		l.advance(e)
	}
}

// roll makes a real loop. It supposes that no slot changes from one iteration to the next,
// and starts over with a phi for each that does, so all the others stay known.
func (l *loop) roll(e *evaluator, start checkpoint) {
	var divergent []int
	for {
		e.restore(start)
		inside := &path{region: &region{parent: e.region, depth: e.region.depth + 1}}
		e.run(inside, e.vars)
		phis := make([]value, len(divergent))
		for i, slot := range divergent {
			k := e.kindOf(e.vars[slot])
			phis[i] = e.record(inst{operation: operation{spv.OpPhi, k, [3]value{e.vars[slot]}}, bitRange: unknown(k), region: e.region})
			e.vars[slot] = phis[i]
		}
		l.iteration(e)
		e.jump(l.again)
		e.collapse(inside)

		back := inside.exitTo(l.again)
		if back < 0 { // it never takes a second iteration
			e.restore(start)
			l.iteration(e)
			return
		}
		again := inside.exits[back]
		for slot := range l.again.live {
			if again.vars[slot] != start.vars[slot] && !slices.Contains(divergent, slot) {
				divergent = append(divergent, slot)
			}
		}
		if len(divergent) > len(phis) {
			continue
		}
		if len(inside.exits) == 1 {
			fail(l.at, "this loop never ends")
		}

		e.region = start.region
		owner := e.append(operation{opLoop, void, [3]value{again.when}}, bitRange{}, &detail{regions: [2]*region{inside.region}, phis: phis, first: value(start.insts)})
		inside.region.owner = owner
		for i, slot := range divergent {
			e.at(phis[i]).args[1], e.at(phis[i]).args[2] = again.vars[slot], owner
		}
		e.wait(start.path, slices.Delete(inside.exits, back, back+1))
		return
	}
}
