package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/abi"
	"github.com/wavelift/wavelift/internal/ir"
	"github.com/wavelift/wavelift/internal/spirv/spv"
)

// A host's compiler takes x * 1 or x - 0 for a copy of x, though a program
// writes these to flush a denormal or to quiet a NaN. It does so even where the
// 1 is one side of a select, a loop's first value, or what it works out. Such operands are hidden
// from it, so that the host's instruction is carried out.

// maxSources bounds the search for the constants that an operand may be. One
// with more sources is hidden.
const maxSources = 16

// hidden returns the same bits, in a way that no compiler can see through.
func (f floats) hidden(bits spv.ID) spv.ID {
	zero := f.op(spv.OpBitwiseXor, f.parameter(abi.ParamTwo), f.word(2))
	if f.width == ir.I64 {
		zero = f.long(spv.OpUConvert, zero)
	}
	return f.f.Op(spv.OpBitwiseXor, f.bits, bits, zero)
}

func (f floats) hiddenFloat(x spv.ID) spv.ID { return f.asFloat(f.hidden(f.asBits(x))) }

// invitesFolding reports whether operand i of a sum, a product or a fused one must be hidden.
func (f floats) invitesFolding(kind nativeKind, args []ir.Value, i int) bool {
	v := args[i]
	magnitude, constant := f.magnitude(v)
	switch {
	case f.HostFloat:
		return false
	case constant && f.flushed(magnitude) == 0: // lavapipe 22.3 drops even + 0, which turns -0 into +0
		return true
	case constant && magnitude > f.width.Infinity():
		return f.ieee
	case f.keeps && !f.ieee || !slices.ContainsFunc(args, func(other ir.Value) bool { return other != v && !f.isSettled(other) }):
		return false // a copy would be right
	case kind == sum || i == 2:
		return f.mayBe(v, f.width.SignBit())
	case kind == fused && constant && f.Op(args[1-i]) == ir.Const: // their product may be zero
		return true
	}
	return f.mayBe(v, f.one()) || f.mayBe(v, f.one()|f.width.SignBit())
}

// flushed returns a constant as the host's arithmetic reads it.
func (f floats) flushed(bits uint64) uint64 {
	if bits&f.width.Infinity() == 0 && !(f.keeps && f.host.KeepsDenormals) {
		return bits & f.width.SignBit()
	}
	return bits
}

// isSettled reports whether arithmetic would find nothing to flush or to quiet in v.
func (f floats) isSettled(v ir.Value) bool {
	asked := make([]ir.Value, 0, maxSources)
	var unsettled func(v ir.Value) bool
	unsettled = func(v ir.Value) bool {
		if v, _ = f.unsigned(v); f.isTame(v) || slices.Contains(asked, v) {
			return false
		}
		if len(asked) == maxSources {
			return true
		}
		asked = append(asked, v)
		switch args := f.Args(v); f.Op(v) {
		case ir.Select:
			return slices.ContainsFunc(args[1:], unsettled)
		case ir.Phi:
			return slices.ContainsFunc(args, unsettled)
		case ir.Call:
			kind := f.nativeOf(v).kind
			if kind == emulated || kind > fused {
				return true
			}
			source, _, ok := f.floatsOf(f.width, args[len(args)-1])
			return !ok || !f.keeps || !source.ieee
		}
		return true
	}
	return !unsettled(v)
}

// mayBe reports false only if no path makes v a constant with these bits.
func (f floats) mayBe(v ir.Value, bits uint64) bool {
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
		return f.isForeseeable(v)
	}
	return search(v, bits)
}

// foresight is whether a host's compiler may find a value to be constant on some path.
type foresight uint8

const (
	unasked foresight = iota
	foreseeable
	opaque
)

// isForeseeable is true of all that is done with integers, routines included,
// since compilers know much about those.
func (e *emitter) isForeseeable(v ir.Value) bool {
	if e.foresights == nil {
		e.foresights = ir.ByValue[foresight](e.Func)
	}
	if e.foresights[v] == unasked {
		if e.foresights[v] = foreseeable; e.isOpaque(v) { // a cycle errs on the safe side
			e.foresights[v] = opaque
		}
	}
	return e.foresights[v] == foreseeable
}

func (e *emitter) isOpaque(v ir.Value) bool {
	allOpaque := func(values []ir.Value) bool { return !slices.ContainsFunc(values, e.isForeseeable) }
	n, args := &e.Nodes[v], e.Args(v)
	switch n.Op {
	case ir.Param, ir.LaneInput, ir.WaveInput:
		return true
	case ir.Load, ir.Atomic:
		return n.Access().Space != ir.Scratch // which becomes variables
	case ir.Extract, ir.Low, ir.High, ir.Shuffle, ir.FirstLane:
		return allOpaque(args[:1])
	case ir.Select, ir.Pack:
		return allOpaque(args[1:])
	case ir.Phi:
		return allOpaque(args)
	case ir.Xor, ir.And:
		inner, op := floats{emitter: e, width: n.Type}.unsigned(v)
		return op != ir.Invalid && !e.isForeseeable(inner)
	case ir.Call:
		kind, operands := e.nativeOf(v).kind, args[:len(args)-1]
		if kind == extreme {
			return allOpaque(operands)
		}
		return kind != emulated && slices.ContainsFunc(operands, func(arg ir.Value) bool { return !e.isForeseeable(arg) })
	}
	return false
}
