package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// beginProbes returns what to call once the instruction is lifted. That finds
// out what the meaning did, so no meaning has to know about probes.
func (l *lifter) beginProbes() (finish func()) {
	all := l.state.Probes == work.ProbeAll
	earlier, block, firstValue := l.written, l.Block, len(l.Blocks[l.Block].Values)
	l.written = registerSet{}
	return func() {
		defer func(last ir.BlockID) { l.Block = last }(l.Block) // a jump may add blocks
		defer l.written.addAll(&earlier)
		l.Block = block
		made := slices.Clone(l.Blocks[l.Block].Values[firstValue:])
		count := len(l.Blocks[l.Block].Values)
		for _, v := range made {
			l.probeEffect(v, all)
		}
		if !all {
			if len(l.Blocks[l.Block].Values) > count {
				l.probe(observe.Subject{Kind: observe.Done})
			}
			return
		}
		l.probeWritten(observe.Write)
		l.probe(observe.Subject{Kind: observe.Done})
	}
}

func (l *lifter) probeWritten(kind observe.Kind) {
	for r := range l.written.each {
		l.probeRegister(kind, r, l.current[r])
	}
}

// probeRegister keeps the lifter's own bookkeeping to itself.
func (l *lifter) probeRegister(kind observe.Kind, r isa.Reg, v ir.Value) {
	if r == modeRegister {
		r = observe.Mode
	} else if r > isa.ExecHi && r < isa.V0 && r != isa.SCC {
		return
	}
	l.probe(observe.Subject{Kind: kind, What: uint64(r)}, v)
}

func (l *lifter) probeEffect(v ir.Value, all bool) {
	switch n, args := l.Nodes[v], l.Args(v); {
	case n.IsAccess():
		a := n.Access()
		if a.Space != ir.LDS && (all || n.Op != ir.Load && a.Space != ir.Scratch) {
			l.probe(observe.Subject{Kind: observe.Access, Op: n.Op, What: n.Imm}, args[:1+a.Space.AddressArgs()]...)
		}
	case n.Op == ir.CallMemory && (all && !inspects(l.Callee(v)) || l.Callee(v).Effect == builtin.Writes):
		l.probe(observe.Subject{Kind: observe.Call, What: n.Imm}, slices.Concat(args[:1], args[3:])...)
	case n.Op == ir.Shuffle && all:
		l.probe(observe.Subject{Kind: observe.SourceLane}, args[1])
	}
}

// probeLDS shows an access before the bounds check takes lanes out of it.
func (l *lifter) probeLDS(op ir.Op, a ir.Access, lanes, address ir.Value) {
	a.Space = ir.LDS
	if l.state.Probes == work.ProbeAll {
		l.probe(observe.Subject{Kind: observe.Access, Op: op, What: a.Imm()}, lanes, address)
	}
}

// probe puts the lane first, so that uniform arguments reach every lane too.
func (l *lifter) probe(s observe.Subject, args ...ir.Value) {
	l.Value(ir.Probe, ir.Void, s.Imm(), append([]ir.Value{l.Lane()}, args...)...)
}
