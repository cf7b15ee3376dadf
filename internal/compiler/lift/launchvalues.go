package lift

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// launchValues works out uniform values without running the program.
type launchValues struct {
	*ir.Func
	dispatch *work.Dispatch
	memory   memory.Reader
	found    map[ir.Value]launchValue
	certain  bool // no guess that the program leaves alone what it reads through the vector cache
}

type launchValue struct {
	bits  uint64
	known bool
}

func (p *Program) valuesAt(d *work.Dispatch, m memory.Reader) *launchValues {
	return &launchValues{Func: p.Func, dispatch: d, memory: m, found: map[ir.Value]launchValue{}}
}

func (e *launchValues) of(v ir.Value) launchValue {
	result, seen := e.found[v]
	if !seen {
		result = e.compute(v)
		e.found[v] = result
	}
	return result
}

func (e *launchValues) compute(v ir.Value) launchValue {
	switch n := &e.Nodes[v]; {
	case n.Op == ir.Const:
		return launchValue{n.Imm, true}
	case n.Op == ir.UserData:
		return launchValue{uint64(e.dispatch.UserData[n.Imm]), true}
	case n.Op == ir.Load:
		return e.load(v, 0)
	case n.Op == ir.Extract && e.Op(e.Arg(v, 0)) == ir.Load:
		return e.load(e.Arg(v, 0), n.Imm)
	case n.Op.Evaluable() && !n.Divergent:
		var lanes [4][1]uint64
		for i, arg := range e.Args(v) {
			operand := e.of(arg)
			if lanes[1+i][0] = operand.bits; !operand.known {
				return launchValue{}
			}
		}
		ir.Eval(n.Op, e.Type(e.Arg(v, 0)), n.Imm, lanes[0][:], lanes[1][:], lanes[2][:], lanes[3][:])
		return launchValue{lanes[0][0], true}
	}
	return launchValue{}
}

func (e *launchValues) load(v ir.Value, dword uint64) launchValue {
	if a := e.Nodes[v].Access(); a.Space != ir.Global || a.Bytes < 4 || e.certain && a.Flags&(ir.Scalar|ir.Coherent) != ir.Scalar {
		return launchValue{}
	}
	var word [4]byte
	address := e.of(e.Arg(v, 1))
	known := address.known && e.memory.Read(memory.Cut(address.bits+4*dword), word[:]) == nil
	return launchValue{uint64(binary.LittleEndian.Uint32(word[:])), known}
}
