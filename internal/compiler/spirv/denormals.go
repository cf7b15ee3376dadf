package spirv

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A run's watch rests on grain: a value has grain g if it is a multiple of 2^-g.
// The grains of factors add, a sum has the greater of its terms', and rounding
// changes nothing. No denormal has a grain up to the least normal's exponent.

// watch has the least key of the operands that must not be nonzero and below a limit.
type watch struct {
	limit uint32
	least spv.ID
}

const (
	anyGrain = 1 << 12
	noKey    = math.MaxUint32 // what a watch has before it sees an operand
)

func (e *emitter) watchOperands(v ir.Value) {
	args, f := e.Args(v), e.floatsOfCall(v)
	finest := f.finest()
	e.guesses = append(e.guesses, v)
	if !f.losesDenormals() {
		return
	}
	if e.grains == nil {
		e.grains = map[ir.Value]int{}
	}
	switch kind := e.nativeOf(v).kind; kind {
	case sum:
		e.grains[v] = max(f.require(args[0], finest), f.require(args[1], finest))
	default:
		a, b := args[0], args[1]
		if f.grain(b) < f.grain(a) {
			a, b = b, a
		}
		first := f.grain(a)
		if f.Op(a) != ir.Const || first > finest {
			first = f.require(a, finest/2)
		}
		grain := first + f.require(b, min(finest/2, finest-first))
		if kind == fused {
			grain = max(grain, f.require(args[2], finest))
		}
		e.grains[v] = grain
	}
}

func (f *floats) fractionBits() int { return bits.TrailingZeros64(f.width.SmallestNormal()) }
func (f *floats) one() uint64       { return uint64(f.bias()) << f.fractionBits() }
func (f *floats) bias() int         { return int(f.width.Infinity() >> f.fractionBits() / 2) }

// finest is the finest grain that no denormal has.
func (f *floats) finest() int { return f.bias() - 1 }

func (f *floats) grain(v ir.Value) int {
	if magnitude, ok := f.magnitude(v); ok {
		if magnitude == 0 {
			return 0
		} else if magnitude < f.width.SmallestNormal() {
			return anyGrain
		}
		return f.bias() - int(magnitude>>f.fractionBits()) + f.fractionBits() - bits.TrailingZeros64(magnitude|f.width.SmallestNormal())
	}
	v, _ = f.unsigned(v)
	if grain, ok := f.grains[v]; ok {
		return grain
	}
	if f.Op(v) == ir.Call && (f.nativeOf(v).kind == fromInteger || f.nativeOf(v).kind == integral) {
		return 0
	}
	return anyGrain
}

// require returns v's grain, after seeing to it that this is no finer than given.
func (f *floats) require(v ir.Value, grain int) int {
	if known := f.grain(v); known <= grain {
		return known
	}
	if inner, _ := f.unsigned(v); f.atHand(inner) {
		v = inner
	}
	if f.speculation == nil || !f.deferWatch(v, grain) {
		f.watch(v, grain)
	}
	v, _ = f.unsigned(v)
	f.grains[v] = grain
	return grain
}

func (f *floats) watch(v ir.Value, grain int) {
	// A key is the top of a float without its sign, less one: zero has the greatest.
	limit := uint32(f.bias()+f.fractionBits()-grain)<<(f.fractionBits()%32+1) - 1
	i := slices.IndexFunc(f.watches, func(w watch) bool { return w.limit == limit })
	if i < 0 {
		i, f.watches = len(f.watches), append(f.watches, watch{limit: limit})
	}
	for slot := range f.copies(v) {
		key := f.id(v, slot)
		if f.width == ir.I64 {
			key = f.op(spv.OpBitwiseOr, f.high(key), f.f.Ext(spv.GLSLUMin, f.u32, f.low(key), f.word(1)))
		}
		key = f.op(spv.OpISub, f.up(key, 1), f.word(1))
		if f.watches[i].least != 0 {
			key = f.f.Ext(spv.GLSLUMin, f.u32, f.watches[i].least, key)
		}
		f.watches[i].least = key
	}
}

// sawTiny is the condition that any watch has.
func (e *emitter) sawTiny() spv.ID {
	saw := e.m.Truth(false)
	for _, w := range e.watches {
		saw = e.or(saw, e.test(spv.OpULessThan, w.least, e.word(w.limit)))
	}
	return saw
}
