package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/ir"
	"github.com/wavelift/wavelift/internal/observe"
	"github.com/wavelift/wavelift/internal/routine"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// beginProbes returns what to call once the instruction is lifted. That finds
// what the meaning did by comparing, so no meaning has to know about probes.
func (l *lifter) beginProbes() (finish func()) {
	all := l.state.Probes == work.ProbeAll
	if all && l.Block == 1 && l.Blocks[1].Weight == 1 {
		l.probeLaunch()
	}
	before, firstValue := l.current, len(l.Blocks[l.Block].Values)
	return func() {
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
		for _, r := range l.touched {
			if phis := l.pending[r]; before[r] == 0 && len(phis) > 0 && l.Nodes[phis[len(phis)-1]].Block == l.head {
				before[r] = phis[len(phis)-1] // this instruction was the first to read it
			}
			if l.current[r] != before[r] {
				l.probeRegister(observe.Write, r, l.current[r])
			}
		}
		l.probe(observe.Subject{Kind: observe.Done})
	}
}

func (l *lifter) probeLaunch() {
	defer func(block ir.BlockID) { l.Block = block }(l.Block)
	l.Block = 0
	for r := range isa.Reg(registerCount) {
		if v := l.atLaunch(r); v != 0 {
			l.probeRegister(observe.Launch, r, v)
		}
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
		if all || n.Op != ir.Load && a.Space != ir.LDS && a.Space != ir.Scratch {
			l.probe(observe.Subject{Kind: observe.Access, Op: n.Op, What: n.Imm}, args[:1+a.Space.AddressArgs()]...)
		}
	case n.Op == ir.CallMemory && (all || l.Routine(v).Effect == routine.Writes):
		l.probe(observe.Subject{Kind: observe.Call, What: n.Imm}, slices.Concat(args[:1], args[3:])...)
	case n.Op == ir.Shuffle && all:
		l.probe(observe.Subject{Kind: observe.SourceLane}, args[1])
	}
}

// probe puts the lane first, so that uniform arguments reach every lane too.
func (l *lifter) probe(s observe.Subject, args ...ir.Value) {
	l.Value(ir.Probe, ir.Void, s.Imm(), append([]ir.Value{l.Lane()}, args...)...)
}
