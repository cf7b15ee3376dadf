package ranges

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Zeros counts the low bits of an integer that are zero, up to mostZeros.
type Zeros uint8

const mostZeros Zeros = 16

// ZerosOf returns those of a number.
func ZerosOf(x uint64) Zeros { return min(Zeros(bits.TrailingZeros64(x)), mostZeros) }

// Zeros returns how many an integer is sure to have. The analysis is optimistic: what
// goes around a loop starts with all of them, and loses them until nothing changes.
func (a *Analysis) Zeros(v ir.Value) Zeros {
	if len(a.state) < len(a.f.Nodes) {
		a.grow()
	}
	a.pending, a.cyclic = a.pending[:0], false
	a.count(v)
	for changed := a.cyclic; changed; {
		changed = false
		for _, v := range a.pending {
			zeros := a.inherited(v)
			a.state[v].zeros, changed = zeros, changed || zeros != a.state[v].zeros
		}
	}
	return a.state[v].zeros
}

// count lists in postorder the new values that v takes its zeros from, and gives each a first count.
func (a *Analysis) count(v ir.Value) {
	if a.state[v].counted {
		return
	}
	a.state[v].counted, a.state[v].zeros = true, mostZeros
	a.cyclic = a.cyclic || a.f.Op(v) == ir.Phi
	for _, source := range ZeroSources(a.f, v) {
		a.count(source)
	}
	a.state[v].zeros = a.inherited(v)
	a.pending = arena.Append(a.f.Arena, a.pending, v)
}

// ZeroSources returns the arguments that v takes its zeros from. A product, an And and
// a shift may have more than those have in common.
func ZeroSources(f *ir.Func, v ir.Value) []ir.Value {
	switch args := f.Args(v); f.Op(v) {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.MinU, ir.MinS, ir.MaxU, ir.MaxS, ir.Phi:
		return args
	case ir.Pack, ir.Low, ir.Shl, ir.Shuffle, ir.FirstLane:
		return args[:1]
	case ir.Select:
		return args[1:]
	}
	return nil
}

func (a *Analysis) inherited(v ir.Value) (zeros Zeros) {
	f := a.f
	sources := ZeroSources(f, v)
	_, count, shifted := f.WithConstant(v, ir.Shl)
	switch n := &f.Nodes[v]; {
	case n.Op == ir.Const:
		return ZerosOf(n.Imm)
	case shifted:
		zeros = a.state[sources[0]].zeros + Zeros(count%n.Type.Bits())
	case n.Op == ir.Mul:
		zeros = a.state[sources[0]].zeros + a.state[sources[1]].zeros
	case n.Op == ir.And:
		zeros = max(a.state[sources[0]].zeros, a.state[sources[1]].zeros)
	case sources != nil:
		zeros = mostZeros
		for _, source := range sources {
			zeros = min(zeros, a.state[source].zeros)
		}
	}
	if a.InputZeros != nil {
		zeros = max(zeros, a.InputZeros(v))
	}
	return min(zeros, mostZeros)
}
