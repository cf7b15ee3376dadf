package opt

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/ranges"
)

type zeros = ranges.Zeros

const widestAccess zeros = 4 // 16 bytes

var accesses = ir.Ops(ir.Load, ir.Store, ir.Atomic)

// noteAlignments gives each access the alignment that its address always has.
func (o *optimiser) noteAlignments() {
	for _, v := range o.Find(accesses) {
		n := &o.Nodes[v]
		a := n.Access()
		if most := zerosUpTo(a.Bytes); a.Align < 1<<most {
			a.Align = max(a.Align, 1<<min(most, o.ranges().Zeros(o.Arg(v, 1))))
			n.Imm = a.Imm()
		}
	}
}

// zerosUpTo are those of the greatest power of two that is at most bytes.
func zerosUpTo(bytes uint8) zeros { return zeros(bits.Len8(bytes) - 1) }

// aligner proves old values aligned, with as few guards as it can.
type aligner struct {
	s *specialiser
	// always has the zeros in any dispatch, and possible those in this one.
	always, possible *ranges.Analysis
	guarded          map[ir.Value]zeros
}

func newAligner(s *specialiser, always *ranges.Analysis) *aligner {
	a := &aligner{s, always, always, nil}
	if in := s.before; in.launch != nil {
		a.possible, a.guarded = ranges.New(s.Old), map[ir.Value]zeros{}
		a.possible.InputZeros = func(v ir.Value) zeros {
			if !in.has(v) {
				return 0
			}
			return min(ranges.ZerosOf(in.value(v)), widestAccess)
		}
	}
	return a
}

func (a *aligner) proven(v ir.Value) zeros { return max(a.always.Zeros(v), a.guarded[v]) }

// alignment returns a power of two, up to most, that divides each of the values.
func (a *aligner) alignment(most uint8, values ...ir.Value) uint8 {
	n := zerosUpTo(most)
	for _, v := range values {
		n = min(n, a.possible.Zeros(v))
	}
	for _, v := range values {
		a.rely(v, n)
	}
	return 1 << n
}

// rely adds the guards under which v has n zeros.
func (a *aligner) rely(v ir.Value, n zeros) {
	f, s := a.s.Old, a.s
	if a.proven(v) >= n {
		return
	}
	a.guarded[v] = n
	args := f.Args(v)
	if x, count, ok := f.WithConstant(v, ir.Shl); ok {
		a.rely(x, n-min(n, zeros(count)))
		return
	}
	switch op := f.Op(v); {
	case s.before.has(v):
		s.atEntry(func() { s.known(s.Masked(s.carry(v), 1<<n-1)) })
	case op == ir.Mul:
		first := min(a.possible.Zeros(args[0]), n-min(n, a.proven(args[1])))
		a.rely(args[0], first)
		a.rely(args[1], n-first)
	case op == ir.And && a.possible.Zeros(args[0]) >= n:
		a.rely(args[0], n)
	case op == ir.And:
		a.rely(args[1], n)
	default:
		for _, arg := range ranges.ZeroSources(f, v) {
			a.rely(arg, n)
		}
	}
}
