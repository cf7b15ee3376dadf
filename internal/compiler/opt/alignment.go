package opt

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// zeros counts the low bits of a value that are zero.
type zeros uint8

const (
	widestAccess zeros = 4 // 16 bytes
	mostZeros    zeros = 16
)

func zerosOf(x uint64) zeros { return min(zeros(bits.TrailingZeros64(x)), mostZeros) }

// findZeros bounds each integer's zeros from below. It takes those of the
// invariants, if it is given any, as they are in this dispatch.
func findZeros(f *ir.Func, in *invariants) []zeros {
	found := ir.ByValue[zeros](f)
	for v := range f.Nodes {
		if found[v] = mostZeros; f.Nodes[v].Op == ir.Const {
			found[v] = zerosOf(f.Nodes[v].Imm)
		}
	}
	f.Fixpoint(func(v ir.Value) bool {
		if t := f.Type(v); t != ir.I32 && t != ir.I64 {
			return false
		}
		before := found[v]
		if found[v] = inheritedZeros(f, v, found); in != nil && in.has(v) {
			found[v] = max(found[v], min(zerosOf(in.value(v)), widestAccess))
		}
		return found[v] != before
	})
	return found
}

// sharesZeros returns the arguments whose common zeros v has.
func sharesZeros(f *ir.Func, v ir.Value) []ir.Value {
	switch args := f.Args(v); f.Op(v) {
	case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.MinU, ir.MinS, ir.MaxU, ir.MaxS, ir.Phi:
		return args
	case ir.Pack, ir.Low, ir.Shl, ir.Shuffle, ir.FirstLane:
		return args[:1]
	case ir.Select:
		return args[1:]
	}
	return nil
}

func inheritedZeros(f *ir.Func, v ir.Value, found []zeros) zeros {
	args := f.Args(v)
	if x, count, ok := f.WithConstant(v, ir.Shl); ok {
		return min(found[x]+zeros(count), mostZeros)
	}
	switch f.Op(v) {
	case ir.Mul:
		return min(found[args[0]]+found[args[1]], mostZeros)
	case ir.And:
		return max(found[args[0]], found[args[1]])
	}
	sources, least := sharesZeros(f, v), mostZeros
	for _, arg := range sources {
		least = min(least, found[arg])
	}
	if sources == nil {
		return 0
	}
	return least
}

// noteAlignments gives each access the alignment that its address always has.
func (o *optimiser) noteAlignments() {
	proven := findZeros(o.Func, nil)
	for v := range o.All {
		if n := &o.Nodes[v]; n.IsAccess() {
			a := n.Access()
			a.Align = max(a.Align, 1<<min(zerosUpTo(a.Bytes), proven[o.Arg(v, 1)]))
			n.Imm = a.Imm()
		}
	}
}

// zerosUpTo are those of the greatest power of two that is at most bytes.
func zerosUpTo(bytes uint8) zeros { return zeros(bits.Len8(bytes) - 1) }

// aligner proves old values aligned, assuming as little as it can.
type aligner struct {
	s                *specialiser
	proven, possible []zeros
}

// newAligner takes what findZeros gives with no invariants.
func newAligner(s *specialiser, proven []zeros) *aligner {
	if s.before.launch == nil { // and so nothing more is ever proven
		return &aligner{s, proven, proven}
	}
	return &aligner{s, slices.Clone(proven), findZeros(s.Old, s.before)}
}

// alignment returns a power of two, up to most, that divides each of the values.
func (a *aligner) alignment(most uint8, values ...ir.Value) uint8 {
	n := zerosUpTo(most)
	for _, v := range values {
		n = min(n, a.possible[v])
	}
	for _, v := range values {
		a.rely(v, n)
	}
	return 1 << n
}

// rely makes the assumptions under which v has n zeros.
func (a *aligner) rely(v ir.Value, n zeros) {
	f, s := a.s.Old, a.s
	if a.proven[v] >= n {
		return
	}
	a.proven[v] = n
	args := f.Args(v)
	if x, count, ok := f.WithConstant(v, ir.Shl); ok {
		a.rely(x, n-min(n, zeros(count)))
		return
	}
	switch op := f.Op(v); {
	case s.before.has(v):
		s.atEntry(func() { s.known(s.Masked(s.carry(v), 1<<n-1)) })
	case op == ir.Mul:
		first := min(a.possible[args[0]], n-min(n, a.proven[args[1]]))
		a.rely(args[0], first)
		a.rely(args[1], n-first)
	case op == ir.And && a.possible[args[0]] >= n:
		a.rely(args[0], n)
	case op == ir.And:
		a.rely(args[1], n)
	default:
		for _, arg := range sharesZeros(f, v) {
			a.rely(arg, n)
		}
	}
}
