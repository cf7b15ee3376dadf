package ir

// Evaluator computes the uniform values that follow from some inputs, without
// running the program. It does so on demand, and the function may still be growing.
type Evaluator struct {
	Func *Func
	// Input gives a value that does not follow from its arguments alone, such as
	// user data or a load, if the caller knows it. It may call Eval.
	Input func(v Value) (bits uint64, known bool)

	values map[Value]evaluated
	calls  map[Value][]uint64 // nil where an argument is unknown
}

type evaluated struct {
	bits  uint64
	known bool
}

// Eval returns v, or for a Call its first result.
func (e *Evaluator) Eval(v Value) (bits uint64, known bool) {
	if n := &e.Func.Nodes[v]; n.Op == Const {
		return n.Imm, true
	}
	result, seen := e.values[v]
	if !seen {
		if e.values == nil {
			e.values = map[Value]evaluated{}
		}
		result.bits, result.known = e.compute(v)
		e.values[v] = result
	}
	return result.bits, result.known
}

// EvalAll appends the values of a list to bits.
func (e *Evaluator) EvalAll(bits []uint64, list []Value) (_ []uint64, known bool) {
	for _, v := range list {
		x, known := e.Eval(v)
		if !known {
			return nil, false
		}
		bits = append(bits, x)
	}
	return bits, true
}

func (e *Evaluator) compute(v Value) (bits uint64, known bool) {
	f := e.Func
	switch n, args := &f.Nodes[v], f.Args(v); {
	case n.Op == Phi:
		return 0, false
	case n.Op == Call:
		return e.result(v, 0)
	case n.Op == Extract && f.Op(args[0]) == Call:
		return e.result(args[0], n.Imm)
	case !n.Op.Evaluable():
		return e.Input(v)
	case n.Divergent:
		return 0, false
	default:
		in, known := e.EvalAll(make([]uint64, 0, 3), args)
		if !known {
			return 0, false
		}
		return EvalOne(n.Op, f.Type(args[0]), n.Imm, in), true
	}
}

func (e *Evaluator) result(call Value, index uint64) (bits uint64, known bool) {
	results, seen := e.calls[call]
	if !seen {
		if args, known := e.EvalAll(nil, e.Func.Args(call)); known {
			results = e.Func.EvalCall(e.Func.Nodes[call].Imm, args)
		}
		if e.calls == nil {
			e.calls = map[Value][]uint64{}
		}
		e.calls[call] = results
	}
	if results == nil {
		return 0, false
	}
	return results[index], true
}
