package opt

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxBoundedWork is how much of the budget a loop may spend with no look at it.
const maxBoundedWork = 1 << 26

// boundLoops marks the innermost loops that a counter is sure to end soon
// enough. A host can unroll them, which a check in each iteration would prevent.
func (o *optimiser) boundLoops() {
	o.withAddresses(func(a *addresses) {
		for b := range ir.BlockID(len(o.Blocks)) {
			if l := a.loopAt(b); l != nil && l.innermost {
				o.Blocks[b].Bounded = slices.ContainsFunc(l.limits, func(test limit) bool {
					trips := a.tripCount(test)
					return a.holds(a.LeU(trips, a.Like(trips, maxBoundedWork/l.weight)))
				})
			}
		}
	})
}

// loop is a natural loop with one back edge.
type loop struct {
	header, latch ir.BlockID
	members       []bool // by block, from the header on
	innermost     bool
	weight        uint64
	limits        []limit
}

func (l *loop) has(b ir.BlockID) bool {
	return b >= l.header && int(b-l.header) < len(l.members) && l.members[b-l.header]
}

// induction is a phi that each iteration changes by a step that stays the same.
type induction struct {
	op          ir.Op // Add, Shl or ShrU
	start, step ir.Value
}

// limit is a test of an induction variable, which each iteration must pass.
type limit struct {
	induction
	offset    uint64 // added to the phi before the test
	test      ir.Op  // LtU or LtS: it stays below the end; Eq: it differs from it
	inclusive bool   // it may equal the end
	end       ir.Value
	passed    ir.BlockID // where the loop goes on
}

// loopAt returns nil unless b is the header of such a loop.
func (a *addresses) loopAt(b ir.BlockID) *loop {
	if !a.HasBackEdge(b) {
		return nil
	}
	l, known := a.loops[b]
	if !known {
		l = findLoop(a.Func, b)
		if l != nil {
			a.findLimits(l)
		}
		a.loops[b] = l
	}
	return l
}

func findLoop(f *ir.Func, header ir.BlockID) *loop {
	preds := f.Blocks[header].Preds
	latch := slices.Max(preds)
	if slices.ContainsFunc(preds, func(pred ir.BlockID) bool { return pred >= header && pred != latch }) || !f.Dominators().Dominates(header, latch) {
		return nil
	}
	l := &loop{header: header, latch: latch, innermost: true, weight: uint64(f.Blocks[header].Weight) + 1}
	work := make([]ir.BlockID, 0, 64)
	add := func(b ir.BlockID) {
		if missing := int(b-header) + 1 - len(l.members); missing > 0 {
			l.members = append(l.members, make([]bool, missing)...)
		}
		l.members[b-header], work = true, append(work, b)
	}
	add(header)
	if latch != header {
		add(latch)
	}
	const mostBlocks = 256 // which keeps deep nests linear
	for i := 1; i < len(work); i++ {
		l.innermost = l.innermost && !f.HasBackEdge(work[i])
		if !l.innermost && i > mostBlocks {
			return nil
		}
		l.weight += uint64(f.Blocks[work[i]].Weight)
		for _, pred := range f.Blocks[work[i]].Preds {
			if !l.has(pred) {
				add(pred)
			}
		}
	}
	return l
}

func (a *addresses) findLimits(l *loop) {
	for b := l.latch; l.has(b); b = a.Dominators().Parent[b] {
		block := &a.Blocks[b]
		if block.Cond == 0 || l.has(block.Succs[0]) == l.has(block.Succs[1]) {
			continue
		}
		passed := block.Succs[0]
		if !l.has(passed) {
			passed = block.Succs[1]
		}
		eachCompare(a.Func, block.Cond, passed == block.Succs[0], func(compare ir.Value, holds bool) {
			for i, side := range a.Args(compare) {
				test := limit{test: a.Op(compare), inclusive: !holds, end: a.Arg(compare, 1-i), passed: passed}
				switch {
				case test.test == ir.LtU && holds && i == 1 && a.IsConst(test.end, 0):
					test.test = ir.Eq
				case test.test == ir.Eq && holds, test.test != ir.Eq && holds != (i == 0):
					continue
				}
				if a.isFixedIn(l, test.end) && a.matchCounter(l, side, &test) {
					l.limits = append(l.limits, test)
				}
			}
		})
	}
}

// eachCompare yields the integer compares whose outcomes follow from that of a condition.
func eachCompare(f *ir.Func, cond ir.Value, holds bool, yield func(compare ir.Value, holds bool)) {
	var walk func(cond ir.Value, holds bool, depth int)
	walk = func(cond ir.Value, holds bool, depth int) {
		switch op, args := f.Op(cond), f.Args(cond); {
		case op == ir.Not:
			walk(args[0], !holds, depth)
		case (op == ir.And && holds || op == ir.Or && !holds) && depth < 3:
			walk(args[0], holds, depth+1)
			walk(args[1], holds, depth+1)
		case op == ir.LtU || op == ir.LtS || op == ir.Eq:
			yield(cond, holds)
		}
	}
	walk(cond, holds, 0)
}

// isFixedIn reports whether v is the same in all iterations. Without a launch
// only a constant is of any use.
func (a *addresses) isFixedIn(l *loop, v ir.Value) bool {
	return a.before.has(v) || a.before.launch != nil && !l.has(a.Nodes[v].Block)
}

// matchCounter matches an induction variable plus a constant, or its next value.
func (a *addresses) matchCounter(l *loop, v ir.Value, test *limit) (ok bool) {
	phi := v
	if inner, offset, added := a.WithConstant(v, ir.Add); added {
		phi, test.offset = inner, offset
	} else if op := a.Op(v); op == ir.Shl || op == ir.ShrU {
		phi = a.Arg(v, 0)
	}
	test.induction, ok = a.inductionOf(l, phi)
	if !ok || a.Op(test.step) != ir.Const {
		return false
	}
	return v == phi || v == a.EdgeArg(phi, l.latch) || test.op == ir.Add && a.Op(v) == ir.Add
}

func (a *addresses) inductionOf(l *loop, phi ir.Value) (in induction, ok bool) {
	if a.Op(phi) != ir.Phi || a.Nodes[phi].Block != l.header {
		return in, false
	}
	for i, arg := range a.Args(phi) {
		if a.Blocks[l.header].Preds[i] == l.latch {
			continue
		} else if in.start != 0 && in.start != arg {
			return in, false
		}
		in.start = arg
	}
	next := a.EdgeArg(phi, l.latch)
	in.op = a.Op(next)
	switch {
	case in.op != ir.Add && in.op != ir.Shl && in.op != ir.ShrU:
		return in, false
	case a.Arg(next, 0) == phi:
		in.step = a.Arg(next, 1)
	case in.op == ir.Add && a.Arg(next, 1) == phi:
		in.step = a.Arg(next, 0)
	default:
		return in, false
	}
	return in, a.isFixedIn(l, in.step)
}

// tripCount bounds how often a limit's test is passed in one run of its loop. It
// gives an invariant, which is all ones where nothing is known.
func (a *addresses) tripCount(l limit) ir.Value {
	t, step := a.Type(l.end), a.Nodes[l.step].Imm
	unknown := a.Const(t, t.Ones())
	start, end := a.rangeOf(l.start, 0), a.rangeOf(l.end, 0)
	top := t.Ones() // of the numbers for which the test is an unsigned one
	if l.test == ir.LtS {
		top >>= 1
	}
	switch {
	case l.op == ir.ShrU && l.test == ir.Eq && a.IsConst(l.end, 0):
		return a.Const(t, t.Bits())
	case l.op == ir.Shl && l.test != ir.Eq: // it must get beyond the end before it loses a bit
		greatest := a.Binary(ir.MaxU, start.high, end.high)
		return a.Select(a.And(a.NonZero(start.low), a.LeU(greatest, a.Const(t, top>>step))), a.Const(t, t.Bits()), unknown)
	case l.op != ir.Add:
		return unknown
	}

	offset := a.Const(t, l.offset)
	first := a.sum(start, launchRange{offset, offset})
	if l.test == ir.Eq {
		distance := a.Sub(end.low, first.low)
		if step&t.SignBit() != 0 {
			step, distance = -step&t.Ones(), a.Sub(first.low, end.low)
		}
		if first.low != first.high || end.low != end.high || step&(step-1) != 0 {
			return unknown
		}
		return a.Select(a.Is(a.Masked(distance, step-1), 0), a.Down(distance, uint32(bits.TrailingZeros64(step))), unknown)
	}
	if step > 1<<24 {
		return unknown
	}
	distance := a.Plus(end.high, int64(step)-1) // rounded up
	if l.inclusive {
		distance = a.Plus(distance, 1)
	}
	distance = a.less(distance, first.low)
	trips := a.Down(distance, uint32(bits.Len64(step)-1))
	if t == ir.I32 {
		trips = a.Binary(ir.DivU, distance, a.Word(uint32(step)))
	}
	return a.Select(a.And(a.LeU(first.high, a.Const(t, top)), a.LeU(end.high, a.Const(t, top-step))), trips, unknown)
}

// inductionRange bounds a phi of a loop's header by the loop's trip count.
func (a *addresses) inductionRange(phi ir.Value, depth int, otherwise launchRange) launchRange {
	l := a.loopAt(a.Nodes[phi].Block)
	if l == nil || len(l.limits) == 0 {
		return otherwise
	}
	in, ok := a.inductionOf(l, phi)
	if !ok || in.op == ir.Shl {
		return otherwise
	}
	start := a.rangeOf(in.start, depth)
	if in.op == ir.ShrU {
		return launchRange{a.Like(phi, 0), start.high}
	}
	steps := a.Long(1 << 32) // that it has taken, at most
	for _, test := range l.limits {
		trips := a.tripCount(test)
		known := a.LtU(trips, a.Like(trips, 1<<31))
		if test.passed != l.header && len(a.Blocks[test.passed].Preds) == 1 && a.Dominators().Dominates(test.passed, a.where) {
			trips = a.less(trips, a.Like(trips, 1))
		}
		steps = a.Select(known, a.Binary(ir.MinU, steps, a.Widen(trips)), steps)
	}
	counts := launchRange{a.Like(phi, 0), steps}
	if a.Type(phi) == ir.I32 {
		counts.high = a.Low(steps)
	}
	return a.orAny(a.Is(a.High(steps), 0), a.sum(start, a.product(counts, a.rangeOf(in.step, depth))))
}
