package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// Some of a pixel program's inputs cannot be given as the hardware would. Most programs
// that get them only overwrite them, under EXEC. So they are followed by taint tracking,
// bit by bit, which the optimiser mostly folds away.

var (
	coarseStore  = ir.Problem{What: "variable-rate shading of a program that writes memory is not supported"}
	coarseInput  = ir.Problem{What: "variable-rate shading of a program that reads its rate, its barycentrics or its lane is not supported"}
	stippleInput = ir.Problem{What: "reading the line stipple input (LINE_STIPPLE_TEX_ENA) is not supported"}
)

// guardInputs makes a program stop where it uses such an input. Drivers enable the
// stipple for a program that has no inputs, since the hardware needs one.
func guardInputs(f *ir.Func, s *work.State) *ir.Func {
	if s.Loaded&s.Placed&work.HasStipple != 0 {
		f = tainter{problem: stippleInput}.run(f)
	}
	if s.Coarse {
		f = tainter{problem: coarseInput, coarse: true}.run(f)
	}
	return f
}

type tainter struct {
	*ir.Rewriter
	problem ir.Problem
	// At a coarse rate the hardware runs a program once for several pixels, and we run it
	// for each. Its attributes are flat, or the draw was refused. So that shows only in
	// what it stores, and through its weights, its rate and its lane's number.
	coarse bool
}

func (t tainter) isSource(n *ir.Node) bool {
	in := work.Input(n.Imm)
	if !t.coarse {
		return n.Op == ir.LaneInput && in == work.Stipple
	}
	_, _, isWeight := in.Weight()
	return n.Op == ir.Lane || isWeight || in == work.ShadingRate || in >= work.PullModel && in < work.PullModel+3
}

// run releases f.
func (t tainter) run(f *ir.Func) *ir.Func {
	decides := make([]bool, len(f.Nodes)) // a branch
	var mark func(v ir.Value)
	mark = func(v ir.Value) {
		if v == 0 || decides[v] {
			return
		}
		decides[v] = true
		if f.Op(v) == ir.Phi { // which is never visited
			for _, arg := range f.Args(v) {
				mark(arg)
			}
		}
	}
	for b := range f.Blocks {
		mark(f.Blocks[b].Cond)
	}

	t.Rewriter = ir.NewRewriter(f)
	t.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		n := &f.Nodes[v]
		writes := n.Op == ir.Store || n.Op == ir.Atomic || n.Op == ir.CallMemory && f.Callee(v).Effect == builtin.Writes
		switch {
		case writes && t.coarse && !(n.IsAccess() && n.Access().Space == ir.Scratch):
			t.Stop(t.Truth(true), coarseStore, t.Word(0))
		case writes, n.Op == ir.Export:
			t.Stop(t.Or(t.tainted(args[0]), t.And(args[0], t.tainted(args[1:]...))), t.problem, t.Word(0))
		}
		copied := t.Copy(v, args)
		if decides[v] {
			t.Stop(t.taint(copied), t.problem, t.Word(0))
		}
		return copied
	}
	defer f.Release()
	return ir.Simplify(t.Run())
}

// tainted is whether any bit of some values is.
func (t tainter) tainted(values ...ir.Value) ir.Value {
	some := t.Truth(false)
	for _, v := range values {
		bits := t.taint(v)
		if t.Type(bits) != ir.Bool {
			bits = t.NonZero(bits)
		}
		some = t.Or(some, bits)
	}
	return some
}

// taint has the bits of v that such an input may change. That of a tuple is a Bool.
func (t tainter) taint(v ir.Value) ir.Value {
	kind := t.Type(v)
	if kind == ir.Tuple {
		kind = ir.Bool
	}
	if t.Op(v) == ir.Const {
		return t.Const(kind, 0)
	}
	return t.Once(ir.KeyOf(ir.Probe, kind, 0, v), func() ir.Value { return t.propagate(v, kind) })
}

func (t tainter) propagate(v ir.Value, kind ir.Type) ir.Value {
	n, args := t.Nodes[v], slices.Clone(t.Args(v))
	none := t.Const(kind, 0)
	everyBit := func(where ir.Value) ir.Value { return t.Select(where, t.Not(none), none) }
	switch n.Op {
	case ir.Lane, ir.LaneInput:
		return everyBit(t.Truth(t.isSource(&n)))
	case ir.Phi:
		return t.NewMerge(n.Block, kind, n.Divergent, func(pred ir.BlockID) ir.Value { return t.taint(t.EdgeArg(v, pred)) })
	case ir.And:
		x, y := t.taint(args[0]), t.taint(args[1])
		return t.Or(t.And(x, t.Or(y, args[1])), t.And(y, args[0]))
	case ir.Or, ir.Xor:
		return t.Or(t.taint(args[0]), t.taint(args[1]))
	case ir.Not, ir.Known:
		return t.taint(args[0])
	case ir.Shl, ir.ShrU, ir.ShrS:
		return t.Or(t.Binary(n.Op, t.taint(args[0]), args[1]), everyBit(t.tainted(args[1])))
	case ir.Select:
		chosen := t.Select(args[0], t.taint(args[1]), t.taint(args[2]))
		if _, spill := t.LaneWritten(v); spill {
			return chosen
		}
		return t.Or(chosen, everyBit(t.taint(args[0])))
	case ir.Shuffle, ir.FirstLane:
		moved, choice := t.Value(n.Op, kind, 0, t.taint(args[0]), args[1]), t.tainted(args[1])
		if t.coarse { // a value with no taint is the same in all of a primitive's lanes
			return moved
		} else if n.Op == ir.FirstLane {
			choice = t.Any(choice)
		}
		return t.Or(moved, everyBit(choice))
	case ir.Ballot, ir.Any, ir.LaneBit, ir.Low, ir.High, ir.Pack:
		for i, arg := range args {
			args[i] = t.taint(arg)
		}
		return t.Value(n.Op, kind, 0, args...)
	case ir.Call:
		if t.coarse && t.Callee(v) == softfloat.FMA32Builtin && t.isDifference(args[0]) { // which is 0, whatever its weight
			args = args[2:]
		}
	}
	return everyBit(t.tainted(args...))
}

// isDifference reports whether v is P10 or P20, or a half of one.
func (t tainter) isDifference(v ir.Value) bool {
	for t.Op(v) == ir.Call && t.Callee(v) == softfloat.F16ToF32Builtin || (t.Op(v) == ir.And || t.Op(v) == ir.ShrU) && t.Op(t.Arg(v, 1)) == ir.Const {
		v = t.Arg(v, 0)
	}
	_, _, term, ok := work.Input(t.Nodes[v].Imm).AttributeTerm()
	return t.Op(v) == ir.LaneInput && ok && term != work.P0
}
