package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// withProxies has a live lane of each quad load for helper invocations that cannot.
func withProxies(f *ir.Func) *ir.Func {
	p := &proxies{Rewriter: ir.NewRewriter(f), shared: findShared(f), rounds: map[ir.Value][]ir.Value{}}
	p.Visit = p.visit
	return p.Run()
}

// findShared marks the values that another lane may come to see.
func findShared(f *ir.Func) []bool {
	shared := make([]bool, len(f.Nodes))
	var pending []ir.Value
	for v := range f.All {
		if f.Op(v).CrossLane() {
			pending = append(pending, f.Args(v)...)
		}
	}
	for i := range f.Blocks {
		pending = append(pending, f.Blocks[i].Cond) // every invocation must go the same way
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !shared[v] {
			shared[v], pending = true, append(pending, f.Args(v)...)
		}
	}
	return shared
}

type proxies struct {
	*ir.Rewriter
	shared []bool
	rounds map[ir.Value][]ir.Value // for a new tuple: those of the lanes that XOR 1, 2 and 3 give
}

func (p *proxies) live() ir.Value { return p.NonZero(p.Value(ir.LaneInput, ir.I32, uint64(work.Live))) }

// byWords applies a cross-lane operation to a value of any type.
func (p *proxies) byWords(v ir.Value, move func(word ir.Value) ir.Value) ir.Value {
	switch p.Type(v) {
	case ir.Bool:
		return p.NonZero(move(p.Number(v)))
	case ir.I64:
		return p.Pack(move(p.Low(v)), move(p.High(v)))
	}
	return move(v)
}

// across returns v in the lane whose number is this one's XOR n.
func (p *proxies) across(v ir.Value, n int) ir.Value {
	if !p.Divergent(v) {
		return v
	}
	return p.byWords(v, func(word ir.Value) ir.Value { return p.Shuffle(word, p.Xor(p.Lane(), p.Word(uint32(n)))) })
}

// merge gives a helper what a live lane loaded for it. A uniform load has no rounds.
func (p *proxies) merge(own ir.Value, rounds []ir.Value) ir.Value {
	if len(rounds) == 0 {
		return p.byWords(own, func(word ir.Value) ir.Value {
			// The builder would take a uniform word to be the same in every lane.
			return p.Value(ir.FirstLane, ir.I32, 0, p.Select(p.live(), word, p.Word(0)), p.live())
		})
	}
	for i, result := range rounds {
		own = p.Select(p.AndNot(p.across(p.live(), i+1), p.live()), p.across(result, i+1), own)
	}
	return own
}

func (p *proxies) visit(v ir.Value, args []ir.Value) ir.Value {
	n, own := &p.Old.Nodes[v], p.Copy(v, args)
	if n.Op == ir.Extract && p.rounds[args[0]] != nil && p.shared[v] {
		rounds := slices.Clone(p.rounds[args[0]])
		for i := range rounds {
			rounds[i] = p.Value(n.Op, n.Type, n.Imm, rounds[i])
		}
		return p.merge(own, rounds)
	}
	loads := n.Op == ir.Load && n.Access().Space != ir.Scratch || n.Op == ir.CallDevice || n.Op == ir.CallMemory
	if !p.shared[v] || !loads || writesMemory(p.Old, v) || p.Op(own) != n.Op {
		return own
	}
	rounds := []ir.Value{}
	for i := 1; i < 4 && p.Divergent(own); i++ {
		theirs := slices.Clone(args)
		theirs[0] = p.AndNot(args[0], p.live())
		for j, arg := range theirs {
			theirs[j] = p.across(arg, i)
		}
		rounds = append(rounds, p.Copy(v, theirs))
	}
	if n.Type == ir.Tuple {
		p.rounds[own] = rounds
		return own
	}
	return p.merge(own, rounds)
}
