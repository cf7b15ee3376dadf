package spirv

import (
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

var hostAtomics = map[atomic.Op]spv.Op{
	atomic.Swap: spv.OpAtomicExchange, atomic.Add: spv.OpAtomicIAdd, atomic.Sub: spv.OpAtomicISub,
	atomic.MinS: spv.OpAtomicSMin, atomic.MinU: spv.OpAtomicUMin, atomic.MaxS: spv.OpAtomicSMax, atomic.MaxU: spv.OpAtomicUMax,
	atomic.And: spv.OpAtomicAnd, atomic.Or: spv.OpAtomicOr, atomic.Xor: spv.OpAtomicXor,
}

// atomic returns the old value. Its data are the two operands and the mode.
func (e *emitter) atomic(v ir.Value, pointer spv.ID, scope spv.Scope, data []spv.ID) spv.ID {
	update, t, compute := e.Nodes[v].Access().Update, e.typeOf(e.Type(v)), atomic.Update32Builtin
	if t == e.u64 {
		compute = atomic.Update64Builtin
		if !e.Host.Int64Atomics {
			e.refuse("a 64-bit atomic on a device that has none")
		}
		e.m.Capability(spv.CapabilityInt64Atomics)
	}
	extreme := update == atomic.MinS || update == atomic.MinU || update == atomic.MaxS || update == atomic.MaxU
	if op, ok := hostAtomics[update]; ok && !(extreme && t == e.u64 && e.Host.BreaksWideExtremes) {
		return e.f.Op(op, t, pointer, e.word(uint32(scope)), e.word(0), data[0])
	}
	if update == atomic.CompareSwap {
		return e.compareSwap(t, pointer, scope, data[0], data[1])
	}
	args := e.Args(v)
	mode, known := e.Constant(args[len(args)-1])
	return e.swapUntilDone(t, pointer, scope, func(old spv.ID) spv.ID {
		return e.callPure(compute, gospv.Value{Known: true, Bits: uint64(update)}, gospv.Value{ID: old},
			gospv.Value{ID: data[0]}, gospv.Value{ID: data[1]}, gospv.Value{ID: data[2], Known: known, Bits: mode})
	})
}

func (e *emitter) compareSwap(t, pointer spv.ID, scope spv.Scope, value, expected spv.ID) spv.ID {
	return e.f.Op(spv.OpAtomicCompareExchange, t, pointer, e.word(uint32(scope)), e.word(0), e.word(0), value, expected)
}

// swapUntilDone makes any update atomic. It needs no budget: each failed iteration
// is another invocation's success.
func (e *emitter) swapUntilDone(t, pointer spv.ID, scope spv.Scope, updated func(old spv.ID) spv.ID) spv.ID {
	e.result.Loops = true
	first := e.f.Op(spv.OpAtomicLoad, t, pointer, e.word(uint32(scope)), e.word(0))
	l := e.f.Loop([]spv.ID{t, e.boolean}, []spv.ID{first, e.m.Truth(true)})
	l.While(l.Values[1])
	seen := e.compareSwap(t, pointer, scope, updated(l.Values[0]), l.Values[0])
	l.End(seen, e.test(spv.OpINotEqual, seen, l.Values[0]))
	return l.Values[0]
}
