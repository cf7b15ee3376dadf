package spirv

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// maxSources bounds a search through selects and phis, which then assumes the worst.
const maxSources = 16

// mayBe reports false only if no path makes v a constant with these bits.
func (f *floats) mayBe(v ir.Value, bits uint64) bool {
	if op := f.Op(v); op == ir.Call || op == ir.Load || op == ir.Extract { // as most are
		return f.isFoldable(v)
	}
	type question struct {
		v    ir.Value
		bits uint64
	}
	asked := make([]question, 0, maxSources)
	var search func(v ir.Value, bits uint64) bool
	search = func(v ir.Value, bits uint64) bool {
		if slices.Contains(asked, question{v, bits}) {
			return false
		}
		if len(asked) == maxSources {
			return true
		}
		asked = append(asked, question{v, bits})
		if inner, mask, ok := f.WithConstant(v, ir.Xor); ok {
			return search(inner, bits^mask)
		}
		if inner, op := f.unsigned(v); op == ir.And {
			return bits&f.width.SignBit() == 0 && (search(inner, bits) || search(inner, bits|f.width.SignBit()))
		}
		switch args := f.Args(v); f.Op(v) {
		case ir.Select:
			return search(args[1], bits) || search(args[2], bits)
		case ir.Phi:
			return slices.ContainsFunc(args, func(arg ir.Value) bool { return search(arg, bits) })
		case ir.Pack:
			return search(args[1], bits>>32)
		}
		if constant, ok := f.Constant(v); ok {
			shift := f.width.Bits() - f.Type(v).Bits() // it may be a high half
			return constant == bits || f.flushed(constant<<shift)>>shift == bits
		}
		return f.isFoldable(v)
	}
	return search(v, bits)
}

// foldability is whether a host's compiler may find a value to be constant on some path.
type foldability uint8

const (
	unasked foldability = iota
	foldable
	opaque
)

// isFoldable is true of all that is done with integers, built-ins included,
// since compilers know much about those.
func (e *emitter) isFoldable(v ir.Value) bool {
	if e.foldabilities == nil {
		e.foldabilities = ir.ByValue[foldability](e.Func)
	}
	if e.foldabilities[v] == unasked {
		e.foldabilities[v] = foldable // so that a cycle errs on the safe side
		if e.isOpaque(v) {
			e.foldabilities[v] = opaque
		}
	}
	return e.foldabilities[v] == foldable
}

func (e *emitter) isOpaque(v ir.Value) bool {
	allOpaque := func(values []ir.Value) bool { return !slices.ContainsFunc(values, e.isFoldable) }
	n, args := &e.Nodes[v], e.Args(v)
	switch n.Op {
	case ir.Param, ir.LaneInput, ir.WaveInput, ir.Sample, ir.SampleQuad:
		return true
	case ir.Load, ir.Atomic:
		return n.Access().Space != ir.Scratch // which becomes variables
	case ir.Extract, ir.Low, ir.High, ir.Shuffle, ir.FirstLane:
		return allOpaque(args[:1])
	case ir.Select, ir.Pack:
		return allOpaque(args[1:])
	case ir.Phi:
		return allOpaque(args)
	case ir.Xor, ir.And, ir.ShrU:
		inner, op := (&floats{emitter: e, width: n.Type}).unsigned(v)
		return op != ir.Invalid && !e.isFoldable(inner) || e.isLoadedField(v)
	case ir.Call:
		kind, operands := e.nativeOf(v).kind, args[:len(args)-1]
		if kind == emulated {
			return false
		}
		someOpaque := slices.ContainsFunc(operands, func(arg ir.Value) bool { return !e.isFoldable(arg) })
		switch f, nearest, ok := e.floatsOf(n.Type, args[len(args)-1]); kind {
		case extreme: // the host's has its constants behind barriers
			return allOpaque(operands) || someOpaque && ok && f.hasMinMax() && !f.ieee
		case clamp:
			return someOpaque && ok && f.canClamp(args[0])
		case scale:
			return someOpaque && ok && nearest && f.canScale(args[0], args[1])
		case sine, cosine: // the host's has a barrier
			return ok && f.host.FusedFMA && !f.keeps
		case exponential:
			return ok && f.hasExp2() && f.hasHostNaN(args[0])
		}
		return kind <= conversion && someOpaque
	}
	return false
}

// isLoadedField matches several bits of a dword in memory. One alone would be a select of two constants.
func (e *emitter) isLoadedField(v ir.Value) bool {
	word := v
	for _, op := range []ir.Op{ir.And, ir.ShrU} {
		if inner, _, ok := e.WithConstant(word, op); ok {
			word = inner
		}
	}
	if e.Op(word) == ir.Extract {
		word = e.Arg(word, 0)
	}
	return e.Op(word) == ir.Load && e.Nodes[word].Access().Bytes >= 4 && !e.isFoldable(word) && bits.OnesCount64(e.PossibleBits(v)) > 1
}
