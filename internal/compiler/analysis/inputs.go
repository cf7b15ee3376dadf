package analysis

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// input bounds what the launch gives the program.
func (f *Finder) input(v ir.Value) (i ranges.Interval, known bool) {
	d := f.launch
	switch n, args := &f.Nodes[v], f.Args(v); {
	case n.Op == ir.UserData:
		return ranges.Exactly(uint64(d.UserData[n.Imm])), true
	case n.Op == ir.GroupID && d.State.Graphics == (work.Graphics{}):
		first := uint64(d.First[n.Imm])
		last := first + uint64(d.Groups[n.Imm]) - 1
		return ranges.Interval{Low: first, High: last}, first <= last && last <= ir.I32.Ones()
	case n.Op == ir.WaveIndex && d.State.Graphics == (work.Graphics{}):
		return ranges.Interval{High: uint64(d.State.Waves() - 1)}, true
	case n.Op == ir.Load:
		return f.loaded(v, 0)
	case n.Op == ir.Extract && f.Op(args[0]) == ir.Load:
		return f.loaded(args[0], n.Imm)
	case n.Op == ir.Extract && f.Op(args[0]) == ir.Call && f.Callee(args[0]) == texture.LayoutOfBuiltin:
		return f.result(args[0], n.Imm)
	}
	return i, false
}

// loaded returns a dword of a scalar load, as memory has it now.
func (f *Finder) loaded(load ir.Value, dword uint64) (i ranges.Interval, known bool) {
	a := f.Nodes[load].Access()
	if a.Space != ir.Global || a.Flags&(ir.Scalar|ir.Coherent) != ir.Scalar || f.values.Of(f.Arg(load, 0)) != ranges.Exactly(1) {
		return i, false
	}
	var word [4]byte
	address := f.values.Of(f.Arg(load, 1))
	at := memory.Cut(address.Low + 4*dword)
	if !address.Exact() || f.memory.Read(at, word[:]) != nil {
		return i, false
	}
	f.trusted.Add(memory.Range{Start: at, Size: 4})
	return ranges.Exactly(uint64(binary.LittleEndian.Uint32(word[:]))), true
}

// result returns one of a call's results.
func (f *Finder) result(call ir.Value, n uint64) (i ranges.Interval, known bool) {
	if f.calls[call] == nil {
		var args []uint64
		for _, arg := range f.Args(call) {
			operand := f.values.Of(arg)
			if !operand.Exact() {
				return i, false
			}
			args = append(args, operand.Low)
		}
		if f.calls == nil {
			f.calls = map[ir.Value][]uint64{}
		}
		f.calls[call] = f.EvalCall(f.Nodes[call].Imm, args)
	}
	return ranges.Exactly(f.calls[call][n]), true
}
