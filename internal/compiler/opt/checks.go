package opt

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxCheckGuards bounds what eliminateChecks adds to a preamble.
const maxCheckGuards = 64

// eliminateChecks drops the range checks that are sure to pass in this launch, by
// interval arithmetic that the preamble repeats as a guard. That is worth the host's
// time in loops, and wherever failing the check would take a look-up. The checks
// that remain on the dwords of an aligned LDS access become one.
func (o *optimiser) eliminateChecks() {
	if o.Launch == nil || o.KeepsChecks {
		return
	}
	e := &checkEliminator{contexts: map[checkContext]*addresses{}, seen: ir.ByValue[bool](o.Func),
		decided: map[ir.Value]decidedCheck{}, rounded: map[ir.Value]roundedCheck{}}
	o.withAddresses(func(a *addresses) {
		e.addresses = a
		loopEnd := ir.NoBlock
		for b := range ir.BlockID(len(o.Blocks)) {
			for _, pred := range o.Blocks[b].Preds {
				loopEnd = max(loopEnd, pred)
			}
			for _, v := range o.Blocks[b].Values {
				n := o.Nodes[v]
				if !n.IsAccess() {
					continue
				}
				if space := n.Access().Space; space == ir.LDS || b <= loopEnd || space == ir.Global {
					// On a host that loads in untaken branches, a check must pass there too. See onDevice.
					e.anywhere = space != ir.LDS && !o.SkipsBranches
					e.visit(o.Arg(v, 0))
				}
			}
		}
	})
	if len(e.decided) == 0 && len(e.rounded) == 0 {
		return
	}
	r := ir.NewRewriter(o.Func)
	r.Visit = func(v ir.Value, args []ir.Value) ir.Value {
		if c, ok := e.rounded[v]; ok {
			return r.LtU(r.Plus(r.New(c.base), int64(c.offset)), r.Word(c.limit))
		}
		check, ok := e.decided[v]
		switch {
		case !ok:
			return r.Copy(v, args)
		case r.Old.Op(v) == ir.And:
			return r.And(args[1-check.side], r.Truth(check.holds))
		}
		return r.Truth(check.holds)
	}
	o.finish(r)
}

type checkEliminator struct {
	*addresses
	contexts map[checkContext]*addresses
	decided  map[ir.Value]decidedCheck
	rounded  map[ir.Value]roundedCheck
	seen     []bool
	guards   int
	anywhere bool // no context may be relied on
}

// checkContext is a block, and perhaps a condition that holds for the lanes in question.
type checkContext struct {
	block ir.BlockID
	given ir.Value
}

// decidedCheck is the outcome of a compare, or of one side of an And where the other holds.
type decidedCheck struct {
	holds bool
	side  int
}

// roundedCheck is base + offset < limit.
type roundedCheck struct {
	base          ir.Value
	offset, limit uint32
}

// round moves a compare with a constant to the start of the aligned bytes that hold its index.
func (e *checkEliminator) round(check ir.Value) {
	limit, constant := e.Constant(e.Arg(check, 1))
	base, offset := splitOffset(e.Func, e.Arg(check, 0))
	if !constant || e.Type(base) != ir.I32 || limit > 1<<31 {
		return
	}
	within := uint64(1)<<min(e.values.Zeros(base), widestAccess) - 1
	if within > 3 {
		e.rounded[check] = roundedCheck{base, uint32(offset &^ within), uint32((limit + within - offset&within) &^ within)}
	}
}

// visit looks for range checks in a predicate.
func (e *checkEliminator) visit(v ir.Value) {
	if e.seen[v] {
		return
	}
	e.seen[v] = true
	switch block := e.Nodes[v].Block; e.Op(v) {
	case ir.LtU:
		if e.passes(v, checkContext{block, 0}) {
			e.decided[v] = decidedCheck{holds: true}
		} else {
			e.round(v)
		}
	case ir.Not:
		e.visit(e.Arg(v, 0))
	case ir.And:
		e.visit(e.Arg(v, 0))
		e.visit(e.Arg(v, 1))
		for side := range 2 {
			check, holds := e.Arg(v, side), true
			if e.Op(check) == ir.Not {
				check, holds = e.Arg(check, 0), false
			}
			if _, done := e.decided[check]; !done && e.Op(check) == ir.LtU && e.passes(check, checkContext{block, e.Arg(v, 1-side)}) {
				e.decided[v] = decidedCheck{holds, side}
				return
			}
		}
	}
}

// passes reports whether a compare with an invariant is sure to hold.
func (e *checkEliminator) passes(check ir.Value, c checkContext) bool {
	index, size := e.Arg(check, 0), e.Arg(check, 1)
	if e.guards == maxCheckGuards || !e.before.has(size) {
		return false
	}
	if e.anywhere {
		c = checkContext{}
	}
	if e.contexts[c] == nil {
		e.contexts[c] = e.within(c.block, c.given)
	}
	inside := e.LtU(e.contexts[c].rangeOf(index, 0).high, e.carry(size))
	if !e.holds(inside) {
		return e.contexts[c].holdsInEveryCase(check)
	}
	if e.Op(inside) != ir.Const {
		e.guards++
	}
	return true
}
