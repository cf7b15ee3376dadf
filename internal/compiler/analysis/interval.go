package analysis

import (
	"encoding/binary"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// interval has the unsigned numbers that a value may be, both ends included.
type interval struct{ low, high uint64 }

var anything = interval{0, ^uint64(0)}

func exactly(x uint64) interval              { return interval{x, x} }
func (i interval) exact() bool               { return i.low == i.high }
func (i interval) union(j interval) interval { return interval{min(i.low, j.low), max(i.high, j.high)} }

type finding struct {
	interval
	begun bool
}

// of bounds a value in all lanes of the launch.
func (f *Finder) of(v ir.Value) interval {
	found, ones := &f.found[v], f.Type(v).Ones()
	if !found.begun {
		*found = finding{interval{0, ones}, true} // which is what a walk around a loop meets
		if i := f.compute(v); i.high <= ones {    // otherwise it may have wrapped
			found.interval = i
		}
	}
	return found.interval
}

func (f *Finder) compute(v ir.Value) interval {
	d, isDispatch := f.launch, f.launch.State.Graphics == work.Graphics{}
	switch n, args := &f.Nodes[v], f.Args(v); {
	case n.Op == ir.Const:
		return exactly(n.Imm)
	case n.Op == ir.UserData:
		return exactly(uint64(d.UserData[n.Imm]))
	case n.Op == ir.Lane:
		return interval{0, uint64(f.Wave - 1)}
	case n.Op == ir.GroupID && isDispatch:
		return interval{uint64(d.First[n.Imm]), uint64(d.First[n.Imm]) + uint64(d.Groups[n.Imm]) - 1}
	case n.Op == ir.WaveIndex && isDispatch:
		return interval{0, uint64(d.State.Waves() - 1)}
	case n.Op == ir.Phi:
		all := f.of(args[0])
		for _, arg := range args[1:] {
			all = all.union(f.of(arg))
		}
		return all
	case n.Op == ir.FirstLane, n.Op == ir.Shuffle:
		return f.of(args[0]).union(exactly(0))
	case n.Op == ir.Load:
		return f.loaded(v, 0)
	case n.Op == ir.Extract && f.Op(args[0]) == ir.Load:
		return f.loaded(args[0], n.Imm)
	case n.Op == ir.Extract && f.Op(args[0]) == ir.Call && f.Callee(args[0]) == texture.LayoutOfBuiltin:
		return f.result(args[0], n.Imm)
	case n.Op.Evaluable():
		return f.evaluate(v)
	}
	return anything
}

// loaded returns a dword of a scalar load, as memory has it now.
func (f *Finder) loaded(load ir.Value, dword uint64) interval {
	a := f.Nodes[load].Access()
	if a.Space != ir.Global || a.Bytes < 4 || a.Flags&(ir.Scalar|ir.Coherent) != ir.Scalar || f.of(f.Arg(load, 0)) != exactly(1) {
		return anything
	}
	var word [4]byte
	address := f.of(f.Arg(load, 1))
	at := memory.Cut(address.low + 4*dword)
	if !address.exact() || f.memory.Read(at, word[:]) != nil {
		return anything
	}
	f.trusted.Add(memory.Range{Start: at, Size: 4})
	return exactly(uint64(binary.LittleEndian.Uint32(word[:])))
}

// result returns one of a call's results.
func (f *Finder) result(call ir.Value, n uint64) interval {
	if f.calls[call] == nil {
		var args []uint64
		for _, arg := range f.Args(call) {
			if !f.of(arg).exact() {
				return anything
			}
			args = append(args, f.of(arg).low)
		}
		if f.calls == nil {
			f.calls = map[ir.Value][]uint64{}
		}
		f.calls[call] = f.EvalCall(f.Nodes[call].Imm, args)
	}
	return exactly(f.calls[call][n])
}

func (f *Finder) evaluate(v ir.Value) interval {
	var in [3]interval
	var lanes [4]uint64
	n, exact := &f.Nodes[v], true
	for i, arg := range f.Args(v) {
		in[i] = f.of(arg)
		lanes[i], exact = in[i].low, exact && in[i].exact()
	}
	t := f.Type(f.Arg(v, 0))
	if !exact {
		return bound(n.Op, t, in[0], in[1], in[2])
	}
	ir.Eval(n.Op, t, n.Imm, lanes[3:], lanes[:1], lanes[1:2], lanes[2:3])
	return exactly(lanes[3])
}

// bound holds the results of an operation whose first operand has a type. They
// are not cut to the width of the result.
func bound(op ir.Op, t ir.Type, x, y, z interval) interval {
	signless := max(x.high, y.high) < t.SignBit()
	switch {
	case op == ir.Known, op == ir.Low:
		return x
	case op == ir.High:
		return interval{x.low >> 32, x.high >> 32}
	case op == ir.Pack:
		return interval{x.low | y.low<<32, x.high | y.high<<32}
	case op == ir.Add && x.high+y.high >= x.high:
		return interval{x.low + y.low, x.high + y.high}
	case op == ir.Sub && x.low >= y.high:
		return interval{x.low - y.high, x.high - y.low}
	case op == ir.Mul && bits.Len64(x.high)+bits.Len64(y.high) <= 64:
		return interval{x.low * y.low, x.high * y.high}
	case op == ir.DivU && y.low != 0:
		return interval{x.low / y.high, x.high / y.low}
	case op == ir.Shl && y.high < t.Bits() && uint64(bits.Len64(x.high))+y.high <= 64:
		return interval{x.low << y.low, x.high << y.high}
	case (op == ir.ShrU || op == ir.ShrS && signless) && y.high < t.Bits():
		return interval{x.low >> y.high, x.high >> y.low}
	case op == ir.And:
		return interval{0, min(x.high, y.high)}
	case op == ir.Or:
		return interval{max(x.low, y.low), 1<<bits.Len64(x.high|y.high) - 1}
	case op == ir.MinU, op == ir.MinS && signless:
		return interval{min(x.low, y.low), min(x.high, y.high)}
	case op == ir.MaxU, op == ir.MaxS && signless:
		return interval{max(x.low, y.low), max(x.high, y.high)}
	case op == ir.Select && x == exactly(1):
		return y
	case op == ir.Select && x == exactly(0):
		return z
	case op == ir.Select:
		return y.union(z)
	}
	return anything
}
