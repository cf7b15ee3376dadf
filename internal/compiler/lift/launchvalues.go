package lift

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// launchValues evaluates what follows from a launch's user data, and from memory as it is then.
type launchValues struct {
	ir.Evaluator
	dispatch *work.Dispatch
	memory   memory.Reader
	certain  bool // no guess that the program leaves alone what it reads through the vector cache
}

func valuesAt(f *ir.Func, d *work.Dispatch, m memory.Reader) *launchValues {
	e := &launchValues{dispatch: d, memory: m}
	e.Func, e.Input = f, e.input
	return e
}

func (e *launchValues) input(v ir.Value) (bits uint64, known bool) {
	f := e.Func
	switch n := &f.Nodes[v]; {
	case n.Op == ir.UserData:
		return uint64(e.dispatch.UserData[n.Imm]), true
	case n.Op == ir.Load:
		return e.load(v, 0)
	case n.Op == ir.Extract && f.Op(f.Arg(v, 0)) == ir.Load:
		return e.load(f.Arg(v, 0), n.Imm)
	}
	return 0, false
}

func (e *launchValues) load(v ir.Value, dword uint64) (bits uint64, known bool) {
	a := e.Func.Nodes[v].Access()
	if a.Space != ir.Global || a.Bytes < 4 || e.certain && a.Flags&(ir.Scalar|ir.Coherent) != ir.Scalar {
		return 0, false
	}
	var word [4]byte
	address, known := e.Eval(e.Func.Arg(v, 1))
	known = known && e.memory.Read(memory.Cut(address+4*dword), word[:]) == nil
	return uint64(binary.LittleEndian.Uint32(word[:])), known
}
