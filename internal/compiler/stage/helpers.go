package stage

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// The guest's helper lanes store if EXEC lets them. A host's never do.

// writesMemory reports whether v changes guest memory.
func writesMemory(f *ir.Func, v ir.Value) bool {
	switch n := &f.Nodes[v]; n.Op {
	case ir.Store, ir.Atomic:
		return n.Access().Space != ir.Scratch
	case ir.CallMemory, ir.CallDevice:
		return f.Callee(v).Effect == builtin.Writes
	}
	return false
}

// liveness is the ways in which a value is known to be false in every helper lane.
type liveness uint8

const (
	asLanes liveness = 1 << iota // a mask, or a boolean for each lane
	asLowHalf
	asHighHalf

	everyWay = asLanes | asLowHalf | asHighHalf
)

// findLiveness starts by believing the best of every value, for the sake of loops.
func findLiveness(f *ir.Func) []liveness {
	of := slices.Repeat([]liveness{everyWay}, len(f.Nodes))
	for v := range f.Nodes {
		if n := &f.Nodes[v]; n.Op == ir.Const && n.Imm != 0 {
			of[v] = 0
		}
	}
	for changed := true; changed; {
		changed = false
		for v := range f.All {
			now := livenessOf(f, v, of)
			of[v], changed = now, changed || now != of[v]
		}
	}
	return of
}

func livenessOf(f *ir.Func, v ir.Value, of []liveness) liveness {
	args := f.Args(v)
	when := func(holds bool, l liveness) liveness {
		if holds {
			return l
		}
		return 0
	}
	switch f.Op(v) {
	case ir.Not:
		x, zero, ok := f.WithConstant(args[0], ir.Eq)
		return when(ok && zero == 0 && f.Op(x) == ir.LaneInput && work.Input(f.Nodes[x].Imm) == work.Live, asLanes)
	case ir.Ballot, ir.LaneBit:
		return of[args[0]] & asLanes
	case ir.And:
		return of[args[0]] | of[args[1]]
	case ir.Select:
		return of[args[1]] & of[args[2]]
	case ir.Or, ir.Xor, ir.Phi:
		common := everyWay
		for _, arg := range args {
			common &= of[arg]
		}
		return common
	case ir.Low:
		return when(of[args[0]]&asLanes != 0, asLowHalf)
	case ir.High:
		return when(of[args[0]]&asLanes != 0, asHighHalf)
	case ir.Pack:
		return when(of[args[0]]&asLowHalf != 0 && of[args[1]]&asHighHalf != 0, asLanes)
	}
	return 0
}

// storeFromAnyLane rewrites a store that helper lanes may make. If all lanes
// store the same, the live ones can make it for them.
func storeFromAnyLane(b *ir.Builder, n *ir.Node, args []ir.Value) (ok bool) {
	if n.Op != ir.Store || n.Access().Space != ir.Global {
		return false
	}
	for i := 1; i < len(args); i++ {
		args[i] = whereHolds(b, args[0], args[i])
		if b.Divergent(args[i]) {
			return false
		}
	}
	if b.Op(args[0]) == ir.LaneBit && hasConstantBit(b.Func, b.Arg(args[0], 0)) {
		args[0] = b.Truth(true) // even if the host has nothing in that lane
	} else {
		args[0] = b.Any(args[0])
	}
	b.Value(n.Op, n.Type, n.Imm, args...)
	return true
}

func hasConstantBit(f *ir.Func, mask ir.Value) bool {
	if f.Op(mask) == ir.Pack {
		return hasConstantBit(f, f.Arg(mask, 0)) || hasConstantBit(f, f.Arg(mask, 1))
	}
	bits, constant := f.Constant(mask)
	return constant && bits != 0
}

// whereHolds returns what v is in the lanes where a predicate holds.
func whereHolds(b *ir.Builder, predicate, v ir.Value) ir.Value {
	const deepest = 8
	var strip func(v ir.Value, depth int) ir.Value
	strip = func(v ir.Value, depth int) ir.Value {
		switch op := b.Op(v); {
		case !b.Divergent(v) || depth == deepest:
		case op == ir.Select && b.Arg(v, 0) == predicate:
			return strip(b.Arg(v, 1), depth+1)
		case op.Evaluable():
			var args []ir.Value
			for _, arg := range b.Args(v) {
				args = append(args, strip(arg, depth+1))
			}
			return b.Value(op, b.Type(v), b.Nodes[v].Imm, args...)
		}
		return v
	}
	return strip(v, 0)
}
