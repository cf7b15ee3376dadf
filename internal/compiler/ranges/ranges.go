// Package ranges is the analysis of value ranges and known bits. It gives a value
// an unsigned interval, and counts its low bits that are zero. Both hold in all lanes.
//
// It works on demand, from a value back to what that is computed from, since its
// users ask only about addresses and compares.
package ranges

import (
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Analysis is about one function, which may gain values but must change none.
type Analysis struct {
	// Input, if it is set, may bound a value that does not follow from its arguments,
	// such as user data or a load. It may call Of.
	Input func(v ir.Value) (i Interval, known bool)
	// InputZeros, if it is set, gives zeros that any value has besides those of its arguments.
	InputZeros func(v ir.Value) Zeros

	f          *ir.Func
	state      []state    // by value
	intervals  []Interval // by value, where bounded
	onBackEdge bool
	pending    []ir.Value // whose zeros are being found
	cyclic     bool       // one of those is a phi
}

type state struct {
	bounded, counted bool
	zeros            Zeros
}

// New returns an analysis that lives as long as f.
func New(f *ir.Func) *Analysis { return &Analysis{f: f} }

// Reset turns to another function, and uses the tables again. Neither function may be temporary.
func (a *Analysis) Reset(f *ir.Func) {
	a.f, a.state, a.intervals = f, a.state[:0], a.intervals[:0]
}

// Func returns the function.
func (a *Analysis) Func() *ir.Func { return a.f }

func (a *Analysis) grow() {
	old, size := len(a.state), len(a.f.Nodes)
	a.state = arena.Grow(a.f.Arena, a.state, size-old)[:size]
	a.intervals = arena.Grow(a.f.Arena, a.intervals, size-old)[:size]
	clear(a.state[old:])
}

// Of returns the interval of a boolean or an integer.
func (a *Analysis) Of(v ir.Value) Interval {
	if int(v) >= len(a.state) {
		a.grow()
	}
	if !a.state[v].bounded {
		i := a.bound(v)
		a.intervals[v], a.state[v].bounded = i, true
	}
	return a.intervals[v]
}

func (a *Analysis) bound(v ir.Value) Interval {
	f := a.f
	n, args := &f.Nodes[v], f.Args(v)
	switch {
	case n.Op.Evaluable():
		return a.evaluate(n, args)
	case n.Op == ir.Const:
		return Exactly(n.Imm)
	case n.Op == ir.Phi:
		return a.merge(v)
	case n.Op == ir.Lane:
		return Interval{0, uint64(f.Wave - 1)}
	case n.Op == ir.Shuffle || n.Op == ir.FirstLane:
		return a.Of(args[0])
	case n.Op == ir.Load && n.Access().Bytes < 4:
		return Interval{0, 1<<(8*n.Access().Bytes) - 1}
	case a.Input != nil:
		if i, known := a.Input(v); known {
			return i
		}
	}
	return Full(n.Type)
}

func (a *Analysis) evaluate(n *ir.Node, args []ir.Value) Interval {
	var in [3]Interval
	exact := true
	for i, arg := range args {
		in[i] = a.Of(arg)
		exact = exact && in[i].Exact()
	}
	t := a.f.Type(args[0])
	if exact {
		return Exactly(ir.EvalOne(n.Op, t, n.Imm, []uint64{in[0].Low, in[1].Low, in[2].Low}))
	}
	return transfer(n.Op, t, n.Type, in[0], in[1], in[2])
}

// merge bounds a phi. It goes around a loop once, taking the phi to be anything. On
// the way any other loop's phi is anything too, which keeps the analysis linear.
func (a *Analysis) merge(phi ir.Value) Interval {
	f := a.f
	block, full := f.Nodes[phi].Block, Full(f.Type(phi))
	all := Interval{full.High, 0}
	for _, arg := range f.Args(phi) {
		switch {
		case all == full:
		case f.Nodes[arg].Block < block:
			all = all.Union(a.Of(arg))
		case a.onBackEdge:
			return full
		default:
			a.intervals[phi], a.state[phi].bounded, a.onBackEdge = full, true, true
			all = all.Union(a.Of(arg))
			a.onBackEdge = false
		}
	}
	return all
}
