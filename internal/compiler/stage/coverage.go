package stage

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// When each sample is shaded, the guest's coverage input still has the whole
// pixel, and a host's has that sample alone. Drivers mask the one to get the
// other, and only what is masked so can be given.

// ownCoverage returns an And, with the host's coverage in it if that changes nothing.
func (r *asFragment) ownCoverage(and ir.Value) ir.Value {
	for side := 0; r.Op(and) == ir.And && side < 2; side++ {
		w, mask := underExec{Func: r.Func}, r.Arg(and, 1-side)
		own := w.isInput(r.Arg(and, side), work.Coverage)
		for sample := uint32(0); own && sample < r.Samples; sample++ {
			own = w.bits(mask, sample, maxMaskDepth).maybe&^(1<<sample)&(1<<r.Samples-1) == 0
		}
		if own {
			return w.orElse(&r.Builder, r.And(r.laneInput(ownCoverage), mask), and)
		}
	}
	return and
}

// wordBits are those that a word surely has, and those that it may have.
type wordBits struct{ surely, maybe uint32 }

const maxMaskDepth = 10

// bits works out what it can of a word while one sample is shaded.
func (w *underExec) bits(v ir.Value, sample uint32, depth int) wordBits {
	unknown := wordBits{0, ^uint32(0)}
	v = w.written(v)
	if w.isInput(v, work.SampleID) {
		return wordBits{sample, sample}
	}
	n := &w.Nodes[v]
	if n.Op == ir.Const {
		return wordBits{uint32(n.Imm), uint32(n.Imm)}
	}
	if depth == 0 || n.Type != ir.I32 || n.Op != ir.And && n.Op != ir.Or && n.Op != ir.Shl && n.Op != ir.ShrU {
		return unknown
	}
	x, y := w.bits(w.Arg(v, 0), sample, depth-1), w.bits(w.Arg(v, 1), sample, depth-1)
	switch count := y.surely % 32; {
	case n.Op == ir.And:
		return wordBits{x.surely & y.surely, x.maybe & y.maybe}
	case n.Op == ir.Or:
		return wordBits{x.surely | y.surely, x.maybe | y.maybe}
	case y.maybe%32 != count:
		return unknown
	case n.Op == ir.Shl:
		return wordBits{x.surely << count, x.maybe << count}
	default:
		return wordBits{x.surely >> count, x.maybe >> count}
	}
}
