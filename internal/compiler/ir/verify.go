package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that f is tidy, well typed and in SSA form.
func (f *Func) Verify() error {
	if err := f.verifyGraph(); err != nil {
		return err
	}
	dominators := f.findDominators()
	defined := make([]bool, len(f.Nodes))
	for v := range f.All {
		defined[v] = true
	}
	reaches := func(v Value, b BlockID) bool {
		return f.Op(v) == Const || defined[v] && dominators.Dominates(f.Nodes[v].Block, b)
	}
	passed := make([]bool, len(f.Nodes))
	for v := range f.All {
		n := &f.Nodes[v]
		for i, arg := range f.Args(v) {
			if n.Op == Phi && !reaches(arg, f.Blocks[n.Block].Preds[i]) ||
				n.Op != Phi && !(reaches(arg, n.Block) && (passed[arg] || f.Op(arg) == Const)) {
				return fmt.Errorf("b%d: %s: %s is not available", n.Block, f.Line(v), f.Name(arg))
			}
		}
		passed[v] = true
		if !f.wellTyped(v) {
			return fmt.Errorf("b%d: %s: wrong types", n.Block, f.Line(v))
		}
		if !f.made[n.Op] || n.IsAccess() && !f.addressed[n.Access().Space] {
			return fmt.Errorf("b%d: %s: not in the census", n.Block, f.Line(v))
		}
		if !n.Divergent && f.diverges(n) {
			return fmt.Errorf("b%d: %s: should be divergent", n.Block, f.Line(v))
		}
	}
	for b := range f.Blocks {
		if cond := f.Blocks[b].Cond; cond != 0 && (f.Type(cond) != Bool || !reaches(cond, BlockID(b))) {
			return fmt.Errorf("b%d: cannot branch on %s", b, f.Name(cond))
		}
	}
	return nil
}

func (f *Func) verifyGraph() error {
	if len(f.Blocks) == 0 || len(f.Blocks[0].Preds) != 0 {
		return errors.New("there is no entry block without predecessors")
	}
	for i := range f.Blocks {
		b, block := BlockID(i), &f.Blocks[i]
		if b != 0 && (len(block.Preds) == 0 || slices.Min(block.Preds) >= b) {
			return fmt.Errorf("b%d comes before all of its predecessors", b)
		}
		if branches := len(block.Succs) == 2; branches != (block.Cond != 0) || branches && block.Succs[0] == block.Succs[1] {
			return fmt.Errorf("b%d: a branch takes a condition and two different successors", b)
		}
		for _, succ := range block.Succs {
			if !slices.Contains(f.Blocks[succ].Preds, b) {
				return fmt.Errorf("b%d does not list b%d as a predecessor", succ, b)
			}
		}
		for _, phi := range block.Phis {
			if f.Op(phi) != Phi || f.Nodes[phi].Block != b || len(f.Args(phi)) != len(block.Preds) {
				return fmt.Errorf("b%d: %s: not a phi of this block", b, f.Line(phi))
			}
		}
		for _, v := range block.Values {
			if f.Op(v) == Phi || f.Nodes[v].Block != b {
				return fmt.Errorf("b%d: %s: in the wrong place", b, f.Line(v))
			}
		}
	}
	return nil
}

func (f *Func) wellTyped(v Value) bool {
	result, want := f.signature(v)
	return result == f.Type(v) && slices.EqualFunc(f.Args(v), want, func(arg Value, t Type) bool { return f.Type(arg) == t })
}

// signature returns the types that v and its arguments should have.
func (f *Func) signature(v Value) (Type, []Type) {
	n := &f.Nodes[v]
	t, first := n.Type, Void
	if n.count > 0 {
		first = f.Type(f.Arg(v, 0))
	}
	of := func(types ...Type) []Type { return types }
	switch n.Op {
	case Phi:
		return t, slices.Repeat(of(t), len(f.Args(v)))
	case Extract:
		return t, of(Tuple)
	case UserData, GroupID, WaveIndex, Lane, LaneInput, WaveInput, MulHighU, MulHighS, DivU, PopCount, LeadingZeros, Reverse, Shuffle:
		return I32, slices.Repeat(of(I32), int(ops[n.Op].arity))
	case Shl, ShrU, ShrS:
		return t, of(t, I32)
	case Carry:
		return Bool, of(I32, I32)
	case AddCarry:
		return I32, of(I32, I32, Bool)
	case Eq, LtU, LtS:
		return Bool, of(first, first)
	case Select:
		return t, of(Bool, t, t)
	case Pack:
		return I64, of(I32, I32)
	case Low, High:
		return I32, of(I64)
	case FloatCompare:
		return Bool, of(first, first, I32)
	case FloatToInt:
		return I32, of(first)
	case Ballot:
		return f.MaskType(), of(Bool)
	case LaneBit:
		return Bool, of(f.MaskType())
	case FirstLane:
		return I32, of(I32, Bool)
	case Call, CallMemory, CallDevice:
		params := map[Op][]Type{CallMemory: {Bool, I64, I64}, CallDevice: {Bool, I64}}[n.Op]
		for _, kind := range f.Callee(v).Params {
			params = append(params, TypeOf(kind))
		}
		return resultType(f.Callee(v)), params
	case Load, Store, Atomic:
		return t, accessSignature(n)
	case Probe:
		types := make([]Type, len(f.Args(v)))
		for i, arg := range f.Args(v) {
			types[i] = f.Type(arg)
		}
		return Void, types
	case Export:
		return Void, of(Bool, I32)
	case Stop:
		return Void, of(Bool, I64)
	case LaunchLoad:
		return I32, of(Bool, I64)
	case Guard:
		return Void, of(first)
	case Sample, SampleQuad:
		return Tuple, append(of(Bool), slices.Repeat(of(I32), 1+SampleWords)...)
	case OnDevice:
		return Bool, of(I64, I64)
	case ImageTable:
		return I64, append(of(I64, I64), slices.Repeat(of(I32), 6)...)
	case MayRead, MayWrite:
		return Void, of(I64, I64)
	}
	return t, slices.Repeat(of(t), int(ops[n.Op].arity))
}

func accessSignature(n *Node) []Type {
	a, address := n.Access(), I32
	if a.Space == Global || a.Space == Device {
		address = I64
	}
	types := append([]Type{Bool}, slices.Repeat([]Type{address}, a.Space.AddressArgs())...)
	switch n.Op {
	case Load:
		return types
	case Store:
		return append(types, slices.Repeat([]Type{I32}, a.Dwords())...)
	}
	return append(types, n.Type, n.Type, I32)
}
