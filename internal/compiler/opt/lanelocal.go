package opt

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// separateLanes lets each lane branch by itself, if no result depends on which
// lanes share a wave.
//
// A wave takes a branch on Any(m) for the sake of some lanes, with the others
// inactive. If following one edge while inactive is, for such a lane, the same as
// taking the other edge, then the branch may as well be on m. It is enough to
// show that for one branch at a time, with all later ones taken lane by lane:
// the detours of a run can then be removed from the last to the first.
func (o *optimiser) separateLanes() {
	exchanges := o.mayExchange()
	o.Why = o.obstacle(exchanges)
	if o.Why != "" {
		return
	}
	o.LaneLocal = true
	if exchanges {
		o.LDSBytes = o.exchangeStart() + o.exchangeBytes()
	} else if !o.Has(ir.Any) {
		return
	}
	r := ir.NewRewriter(o.Func)
	x := &exchanger{Rewriter: r, start: o.exchangeStart(), lanes: o.Waves * o.Wave, block: ir.NoBlock}
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if op := r.Old.Op(v); op == ir.Any {
			return args[0]
		} else if isExchange(op) {
			return x.exchange(v, args)
		}
		return r.Copy(v, args)
	}
	o.finish(r)
	o.simplifyLogic()
}

var crossings = map[ir.Op]string{
	ir.Ballot: "reads a lane mask as a number", ir.Shuffle: "reads another lane", ir.FirstLane: "reads the first active lane",
	ir.WaveSync: "may share memory with another lane, with no barrier between",
}

var (
	crossingOps = ir.Ops(ir.Ballot, ir.Any, ir.Shuffle, ir.FirstLane, ir.SampleQuad, ir.WaveSync)
	connectives = ir.Ops(ir.And, ir.Or, ir.Xor, ir.Not)
)

// obstacle names what keeps the lanes together, if anything does.
func (o *optimiser) obstacle(exchanges bool) string {
	if o.WholeWaves != "" {
		return o.WholeWaves
	}
	at := func(offset ir.Offset, what string) string {
		return fmt.Sprintf("the instruction at %#x %s", offset, what)
	}
	votes := ir.ByValue[bool](o.Func)
	for _, v := range o.Find(crossingOps) {
		n := &o.Nodes[v]
		if v == o.unevenSync || n.Op.CrossLane() && n.Op != ir.Any && !(exchanges && isExchange(n.Op)) {
			return at(n.At, crossings[n.Op])
		}
		votes[v] = n.Op == ir.Any
	}
	o.Propagate(votes, connectives)
	for v := range o.All {
		for _, arg := range o.Args(v) {
			if votes[arg] && !isConnective(o.Op(v)) {
				return at(o.Nodes[arg].At, "takes a vote that is used as data")
			}
		}
	}
	var p *prover
	for b := range o.Blocks {
		if !votes[o.Blocks[b].Cond] {
			continue
		}
		if p == nil {
			p = newProver(o.Func)
		}
		if !p.harmless(ir.BlockID(b), votes) {
			return at(o.Blocks[b].At, "branches in a way that matters to inactive lanes")
		}
	}
	return ""
}

// harmless reports whether a lane may take a block's branch by its own vote.
func (p *prover) harmless(b ir.BlockID, votes []bool) bool {
	block := &p.Blocks[b]
	var byWave func(v ir.Value) formula
	seen := map[ir.Value]formula{}
	byWave = func(v ir.Value) formula {
		f, ok := seen[v]
		switch {
		case ok:
		case !votes[v]:
			f = p.truth(term(v))
		case p.Op(v) == ir.Any:
			f = p.or(p.truth(term(v)), p.atom())
		default:
			f, _ = p.connective(p.Op(v), p.Args(v), byWave)
		}
		seen[v] = f
		return f
	}
	wave, lane := byWave(block.Cond), p.truth(term(block.Cond))
	return p.sameEitherWay(b, block.Succs[0], block.Succs[1], p.and(wave, lane.not())) &&
		p.sameEitherWay(b, block.Succs[1], block.Succs[0], p.and(wave.not(), lane))
}

// sameEitherWay compares, for a lane of which something is given, the edge that
// it follows while inactive with its own. A scalar may differ for a while after they
// join and yet never matter, so later joins are tried too.
func (p *prover) sameEitherWay(b, inactive, own ir.BlockID, given formula) bool {
	const attempts = 5
	if given == never {
		return true
	}
	p.given = given
	join := b
	for range attempts {
		join = p.joins.Parent[join]
		first, second := p.walk(b, inactive, join, true), p.walk(b, own, join, false)
		if first == nil || second == nil {
			return false
		}
		if join == ir.NoBlock || p.agreeAt(join, first, second) {
			return true
		}
	}
	return false
}

func (p *prover) agreeAt(join ir.BlockID, first, second *walk) bool {
	if !first.reached[join] || !second.reached[join] {
		return false
	}
	for _, w := range []*walk{first, second} {
		for v := range w.terms {
			home := p.Nodes[v].Block
			arrives := home == join && p.Op(v) == ir.Phi
			if (arrives || home != join && p.dominators.Dominates(home, join)) &&
				p.differs(v, first, second) && (arrives || p.liveAt(v, join)) {
				return false
			}
		}
	}
	return true
}

// differs reports whether a value may differ between the walks where it matters.
func (p *prover) differs(v ir.Value, inactive, own *walk) bool {
	if !own.wrapped { // or the conditions of its uses are no longer those at the branch
		defer func(given formula) { p.given = given }(p.given)
		p.given = p.and(p.given, p.demand[v])
	}
	return p.given != never && !p.equal(p.Type(v), inactive.term(v), own.term(v))
}

// liveAt reports whether a use of v can be reached from the start of a block
// without passing its definition.
func (p *prover) liveAt(v ir.Value, start ir.BlockID) bool {
	if p.users == nil {
		p.users = ir.ByValue[[]ir.BlockID](p.Func)
		for user := range p.All {
			for i, arg := range p.Args(user) {
				b := p.Nodes[user].Block
				if p.Op(user) == ir.Phi {
					b = p.Blocks[b].Preds[i]
				}
				p.users[arg] = append(p.users[arg], b)
			}
		}
		for b := range p.Blocks {
			p.users[p.Blocks[b].Cond] = append(p.users[p.Blocks[b].Cond], ir.BlockID(b))
		}
	}
	seen := map[ir.BlockID]bool{p.Nodes[v].Block: true}
	for work := slices.Clone(p.users[v]); len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if b == start {
			return true
		}
		if !seen[b] {
			p.fuel--
			seen[b], work = true, append(work, p.Blocks[b].Preds...)
		}
	}
	return false
}
