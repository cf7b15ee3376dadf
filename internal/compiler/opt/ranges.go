package opt

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// launchRange is an interval whose ends are invariants, so that a guard can test it
// at each launch. They are unsigned and included, and have the value's type.
type launchRange struct{ low, high ir.Value }

// maxRangeDepth bounds the arithmetic that a preamble repeats for one address.
const maxRangeDepth = 12

// bytesOf returns the guest bytes that an access or a CallMemory is sure to stay in.
func (a *addresses) bytesOf(v ir.Value) (r launchRange) {
	n, args := &a.Nodes[v], a.Args(v)
	var length ir.Value
	switch {
	case n.Op == ir.CallMemory:
		r, length = a.rangeOf(args[1], 0), a.rangeOf(args[2], 0).high
	case n.Access().Space == ir.Global:
		r, length = a.rangeOf(args[1], 0), a.Long(uint64(n.Access().Bytes))
	case a.before.all(args[1:5]):
		r, length = a.inBuffer(args[1:8], n.Access().Bytes)
	default:
		return a.anyOf(ir.I64)
	}
	return a.lowBits(a.sum(r, launchRange{a.Long(0), a.less(length, a.Long(1))}), uint64(memory.Limit-1))
}

// inBuffer returns where a buffer's range check lets an access start, and how far it may go.
func (a *addresses) inBuffer(address []ir.Value, bytes uint8) (starts launchRange, length ir.Value) {
	zero := a.Word(0)
	b := a.buffer([]ir.Value{a.carry(address[0]), a.carry(address[1]), a.carry(address[2]), a.carry(address[3]), zero, zero, zero})
	base := launchRange{b.base, b.base}
	switch indexed := !a.IsConst(address[4], 0); {
	case b.isRaw() && !indexed:
		return base, a.Widen(b.records)
	case !a.IsConst(b.swizzled, 0) || !a.IsConst(b.index, 0):
		return base, a.Long(1<<32 + uint64(bytes))
	}
	index := a.rangeOf(address[4], 0)
	if a.IsConst(b.check, descriptor.CheckIndex) || a.IsConst(b.check, descriptor.CheckIndexAndStride) {
		index = launchRange{zero, a.Binary(ir.MinU, index.high, a.less(b.records, a.Word(1)))}
	}
	within := a.sum(a.product(index, launchRange{b.stride, b.stride}), a.sum(a.rangeOf(address[5], 0), a.rangeOf(address[6], 0)))
	within = a.sum(within, launchRange{zero, a.Word(uint32(bytes-1) &^ 3)}) // each dword's offset wraps by itself
	return a.sum(base, a.each(within, a.Widen)), a.Long(uint64(min(bytes, 4)))
}

// rangeOf is interval arithmetic on the launch's user data and grid.
func (a *addresses) rangeOf(v ir.Value, depth int) launchRange {
	r, known := a.ranges[v]
	if known {
		return r
	}
	r = a.anyOf(a.Type(v))
	if a.Type(v) == ir.I32 {
		always := a.values.Of(v)
		r = launchRange{a.Like(v, always.Low), a.Like(v, always.High)}
	}
	a.ranges[v] = r // which ends a walk around a loop
	if a.before.has(v) {
		r = launchRange{a.carry(v), a.carry(v)}
	} else if depth < maxRangeDepth {
		r = a.narrowed(v, a.deriveRange(v, depth+1, r))
	}
	a.ranges[v] = r
	return r
}

// outcome is that of an integer compare.
type outcome struct {
	compare ir.Value
	holds   bool
}

// within returns a's ranges for a block, and for the lanes in which a condition, if any, holds.
func (a *addresses) within(block ir.BlockID, given ir.Value) *addresses {
	inner := *a
	inner.ranges, inner.where, inner.outcomes = map[ir.Value]launchRange{}, block, nil
	note := func(compare ir.Value, holds bool) { inner.outcomes = append(inner.outcomes, outcome{compare, holds}) }
	if given != 0 {
		eachCompare(a.Func, given, true, note)
	}
	const mostDominators = 16
	for b, n := block, 0; b != 0 && n < mostDominators; b, n = a.Dominators().Parent[b], n+1 {
		if preds := a.Blocks[b].Preds; len(preds) == 1 && a.Blocks[preds[0]].Cond != 0 {
			eachCompare(a.Func, a.Blocks[preds[0]].Cond, a.Blocks[preds[0]].Succs[0] == b, note)
		}
	}
	return &inner
}

// narrowed applies the known outcomes of v's compares with invariants.
func (a *addresses) narrowed(v ir.Value, r launchRange) launchRange {
	for _, o := range a.outcomes {
		op, x, y := a.Op(o.compare), a.Arg(o.compare, 0), a.Arg(o.compare, 1)
		var most ir.Value
		switch {
		case op == ir.Eq:
			continue
		case o.holds && x == v && a.before.has(y):
			most = a.Plus(a.carry(y), -1)
		case !o.holds && y == v && a.before.has(x):
			most = a.carry(x)
		default:
			continue
		}
		unsigned := a.Or(a.Truth(op == ir.LtU), a.isPositive(r))
		r.high = a.Select(unsigned, a.Binary(ir.MinU, r.high, most), r.high)
	}
	return r
}

// isPositive is the condition that no value of r has its sign bit set.
func (a *addresses) isPositive(r launchRange) ir.Value {
	return a.LtU(r.high, a.Like(r.high, a.Type(r.high).SignBit()))
}

func (a *addresses) deriveRange(v ir.Value, depth int, otherwise launchRange) launchRange {
	op, args := a.Op(v), a.Args(v)
	arg := func(i int) launchRange { return a.rangeOf(args[i], depth) }
	_, constant, withConstant := a.WithConstant(v, op)
	switch {
	case op == ir.GroupID:
		return launchRange{a.Word(0), a.Value(ir.LastGroup, ir.I32, a.Nodes[v].Imm)}
	case op == ir.Add:
		return a.sum(arg(0), arg(1))
	case op == ir.Sub:
		y := arg(1)
		return a.ordered(a.Sub(arg(0).low, y.high), a.Sub(arg(0).high, y.low), arg(0), y)
	case op == ir.Or:
		x, y := arg(0), arg(1)
		high := a.Add(x.high, y.high)
		return a.orAny(a.LeU(x.high, high), launchRange{a.Binary(ir.MaxU, x.low, y.low), high})
	case op == ir.Mul:
		return a.product(arg(0), arg(1))
	case op == ir.MulHighU, op == ir.MulHighS:
		x, y := arg(0), arg(1)
		unsigned := a.Or(a.Truth(op == ir.MulHighU), a.LtU(a.Or(x.high, y.high), a.Word(1<<31)))
		return a.orAny(unsigned, launchRange{a.Binary(ir.MulHighU, x.low, y.low), a.Binary(ir.MulHighU, x.high, y.high)})
	case op == ir.And && withConstant && constant&(constant+1) == 0:
		return a.lowBits(arg(0), constant)
	case op == ir.And, op == ir.MinU:
		return launchRange{a.Like(v, 0), a.Binary(ir.MinU, arg(0).high, arg(1).high)}
	case op == ir.MinS, op == ir.MaxS:
		x, y := arg(0), arg(1)
		if op == ir.MinS {
			return a.orAny(a.And(a.isPositive(x), a.isPositive(y)), launchRange{a.Like(v, 0), a.Binary(ir.MinU, x.high, y.high)})
		}
		most := a.Binary(ir.MinU, a.hull(x, y).high, a.Like(v, a.Type(v).SignBit()-1))
		return a.orAny(a.Or(a.isPositive(x), a.isPositive(y)), launchRange{a.Like(v, 0), most})
	case op == ir.Shl && withConstant:
		shifted := a.each(arg(0), func(end ir.Value) ir.Value { return a.Up(end, uint32(constant)) })
		return a.orAny(a.Eq(a.Down(shifted.high, uint32(constant)), arg(0).high), shifted)
	case (op == ir.ShrU || op == ir.ShrS) && withConstant:
		unsigned := a.Or(a.Truth(op == ir.ShrU), a.isPositive(arg(0)))
		return a.orAny(unsigned, a.each(arg(0), func(end ir.Value) ir.Value { return a.Down(end, uint32(constant)) }))
	case op == ir.Pack:
		return launchRange{a.Pack(arg(0).low, arg(1).low), a.Pack(arg(0).high, arg(1).high)}
	case op == ir.Low:
		return a.each(a.lowBits(arg(0), ir.I32.Ones()), a.Low)
	case op == ir.High:
		return a.each(arg(0), a.High)
	case op == ir.Select:
		return a.hull(arg(1), arg(2))
	case op == ir.Phi && a.HasBackEdge(a.Nodes[v].Block):
		return a.inductionRange(v, depth, otherwise)
	case op == ir.Phi:
		all := arg(0)
		for i := range args {
			all = a.hull(all, arg(i))
		}
		return all
	}
	return otherwise
}

func (a *addresses) anyOf(t ir.Type) launchRange {
	return launchRange{a.Const(t, 0), a.Const(t, t.Ones())}
}

func (a *addresses) each(r launchRange, f func(end ir.Value) ir.Value) launchRange {
	return launchRange{f(r.low), f(r.high)}
}

// orAny is r where a condition holds, and any value elsewhere.
func (a *addresses) orAny(cond ir.Value, r launchRange) launchRange {
	all := a.anyOf(a.Type(r.low))
	return launchRange{a.Select(cond, r.low, all.low), a.Select(cond, r.high, all.high)}
}

func (a *addresses) hull(x, y launchRange) launchRange {
	return launchRange{a.Binary(ir.MinU, x.low, y.low), a.Binary(ir.MaxU, x.high, y.high)}
}

// ordered has the ends of a sum or difference of x and y, unless it wraps between them.
func (a *addresses) ordered(low, high ir.Value, x, y launchRange) launchRange {
	if x.low == x.high && y.low == y.high {
		return launchRange{low, high}
	}
	return a.orAny(a.And(a.LeU(low, high), a.LeU(a.Sub(x.high, x.low), a.Sub(high, low))), launchRange{low, high})
}

func (a *addresses) sum(x, y launchRange) launchRange {
	return a.ordered(a.Add(x.low, y.low), a.Add(x.high, y.high), x, y)
}

func (a *addresses) product(x, y launchRange) launchRange {
	var excess ir.Value
	if a.Type(x.high) == ir.I32 {
		excess = a.Binary(ir.MulHighU, x.high, y.high)
	} else {
		excess = a.High(a.Or(x.high, y.high))
	}
	return a.orAny(a.Is(excess, 0), launchRange{a.Mul(x.low, y.low), a.Mul(x.high, y.high)})
}

// lowBits applies a mask of ones from bit 0 on.
func (a *addresses) lowBits(r launchRange, mask uint64) launchRange {
	if bits.OnesCount64(mask) >= int(a.Type(r.low).Bits()) {
		return r
	}
	within := a.orAny(a.Is(a.Masked(a.Xor(r.low, r.high), ^mask), 0), r)
	return a.each(within, func(end ir.Value) ir.Value { return a.Masked(end, mask) })
}
