package spirv

import (
	"cmp"
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// The operations that are one instruction, on integers and on booleans.
var (
	integerOps = [ir.Known + 1]spv.Op{
		ir.Add: spv.OpIAdd, ir.Sub: spv.OpISub, ir.Mul: spv.OpIMul, ir.DivU: spv.OpUDiv,
		ir.And: spv.OpBitwiseAnd, ir.Or: spv.OpBitwiseOr, ir.Xor: spv.OpBitwiseXor, ir.Not: spv.OpNot,
		ir.Shl: spv.OpShiftLeftLogical, ir.ShrU: spv.OpShiftRightLogical, ir.ShrS: spv.OpShiftRightArithmetic,
		ir.PopCount: spv.OpBitCount, ir.Reverse: spv.OpBitReverse, ir.Low: spv.OpUConvert,
		ir.Eq: spv.OpIEqual, ir.LtU: spv.OpULessThan, ir.LtS: spv.OpSLessThan,
	}
	booleanOps = [ir.Known + 1]spv.Op{ir.Xor: spv.OpLogicalNotEqual, ir.Not: spv.OpLogicalNot, ir.Eq: spv.OpLogicalEqual}
	extremes   = map[ir.Op]spv.GLSL{ir.MinU: spv.GLSLUMin, ir.MinS: spv.GLSLSMin, ir.MaxU: spv.GLSLUMax, ir.MaxS: spv.GLSLSMax}
)

// compute writes v for each slot.
func (e *emitter) compute(v ir.Value) {
	switch n := &e.Nodes[v]; {
	case n.Op == ir.Barrier:
		e.barrier(n.Imm)
	case n.Op == ir.WaveSync && e.wavesInSubgroups:
		e.barrierOf(spv.ScopeSubgroup, n.Imm)
	case n.Op == ir.WaveSync && e.result.Lowering == LaneLocal && HasGroups(e.Stage):
		e.barrier(n.Imm)
	case n.Op == ir.WaveSync: // the vertices or pixels that know of each other share a subgroup
		e.waveSync(n.Imm)
	case n.Op == ir.Fence:
		e.fence(ir.FenceKind(n.Imm))
	case n.Op.CrossLane() && n.Op != ir.SampleQuad:
		e.crossLanes(v)
	case e.isTooLargeToCopy(v):
		e.loopOverSlots([]ir.Value{v}, func() { e.compute(v) })
	default:
		for slot := range e.copies(v) {
			switch bits, constant := e.constantIn(v, slot); {
			case constant:
				e.define(v, slot, e.constant(n.Type, bits))
			case n.Op.Predicated():
				e.define(v, slot, e.predicated(v, slot)...)
			case n.Op == ir.Call:
				e.call(v, slot)
			default:
				e.define(v, slot, e.simple(v, slot))
			}
		}
	}
}

func (e *emitter) simple(v ir.Value, slot int) spv.ID {
	n, args := &e.Nodes[v], e.Args(v)
	switch n.Op {
	case ir.Extract:
		if e.Op(args[0]) == ir.Const {
			return e.constant(n.Type, 0)
		}
		return e.element(args[0], slot, int(n.Imm))
	case ir.Param:
		return e.typedParameter(n.Type, uint32(n.Imm))
	case ir.GroupID:
		id := e.op(spv.OpCompositeExtract, e.builtIn(spv.BuiltInWorkgroupId, e.m.Vector(e.u32, 3)), spv.ID(n.Imm))
		return e.op(spv.OpIAdd, id, e.parameter(abi.ParamFirstGroup+uint32(n.Imm)))
	case ir.WaveIndex:
		return e.waveIndex()
	case ir.Lane:
		return e.lane(slot)
	case ir.LaneBit:
		return e.laneBit(e.id(args[0], 0), slot)
	case ir.FloatCompare:
		return e.floatCompare(v, slot)
	case ir.FloatToInt:
		return e.floatToInt(v, slot)
	case ir.LaneInput, ir.WaveInput:
		if e.Stage != nil {
			return e.Stage.Input(e.f, n.Op, n.Imm)
		}
	}
	if n.Op.Evaluable() {
		var operands [3]spv.ID
		for i, arg := range args {
			operands[i] = e.id(arg, slot)
		}
		return e.integer(v, operands[:len(args)])
	}
	return e.unexpected(v)
}

func (e *emitter) unexpected(v ir.Value) spv.ID {
	e.err = cmp.Or(e.err, fmt.Errorf("internal error: no SPIR-V for %s", e.Line(v)))
	return e.word(0)
}

func (e *emitter) integer(v ir.Value, x []spv.ID) spv.ID {
	f, op, t, from := e.f, e.Op(v), e.typeOf(e.Type(v)), e.Type(e.Arg(v, 0))
	switch op {
	case ir.Select:
		return e.choose(t, x[0], x[1], x[2])
	case ir.Pack:
		return e.pack(x[0], x[1])
	case ir.High:
		return e.high(x[0])
	case ir.MulHighU:
		return e.op(spv.OpCompositeExtract, f.Op(spv.OpUMulExtended, e.m.Struct(t, t), x...), 1)
	case ir.MulHighS:
		return e.op(spv.OpCompositeExtract, f.Op(spv.OpSMulExtended, e.m.Struct(t, t), x...), 1)
	case ir.MinU, ir.MinS, ir.MaxU, ir.MaxS:
		return f.Ext(extremes[op], t, x...)
	case ir.LeadingZeros:
		return e.op(spv.OpISub, e.word(31), f.Ext(spv.GLSLFindUMsb, t, x[0]))
	case ir.Carry:
		return e.test(spv.OpULessThan, e.op(spv.OpIAdd, x...), x[0])
	case ir.AddCarry:
		return e.op(spv.OpIAdd, e.op(spv.OpIAdd, x[0], x[1]), e.choose(t, x[2], e.word(1), e.word(0)))
	case ir.Shl, ir.ShrU, ir.ShrS:
		if e.Op(e.Arg(v, 1)) != ir.Const {
			x[1] = e.masked(x[1], uint32(from.Bits()-1))
		}
	}
	code := integerOps[op]
	switch {
	case from != ir.Bool:
	case op == ir.And:
		return e.and(x[0], x[1])
	case op == ir.Or:
		return e.or(x[0], x[1])
	default:
		code = booleanOps[op]
	}
	if code == 0 {
		return e.unexpected(v)
	}
	return f.Op(code, t, x...)
}

func (e *emitter) call(v ir.Value, slot int) {
	result := e.native(v, slot)
	if result == 0 {
		e.define(v, slot, e.callBuiltin(v, slot, e.Args(v), nil, 0)...)
		return
	}
	if e.needsGuestNaN(v) && (e.redoing || !e.isGuess(v)) {
		result = e.withGuestNaN(v, slot, result)
	}
	e.define(v, slot, result)
}

func (e *emitter) callBuiltin(v ir.Value, slot int, args []ir.Value, memory gospv.Memory, payload spv.ID) []spv.ID {
	operands := make([]gospv.Value, len(args))
	for i, arg := range args {
		bits, known := e.Constant(arg)
		operands[i] = gospv.Value{ID: e.id(arg, slot), Known: known, Bits: bits}
	}
	results, err := e.library.Call(e.f, e.onDevice(e.Callee(v)), memory, payload, operands)
	e.err = cmp.Or(e.err, err)
	ids := make([]spv.ID, len(e.Callee(v).Results))
	for i := range results {
		ids[i] = results[i].ID
	}
	return ids
}

// callPure calls a built-in that the IR does not, for its one result.
func (e *emitter) callPure(r *builtin.Function, args ...gospv.Value) spv.ID {
	results, err := e.library.Call(e.f, r, nil, 0, args)
	if err != nil {
		e.err = cmp.Or(e.err, err)
		return e.word(0)
	}
	return results[0].ID
}

func (e *emitter) predicateOf(v ir.Value, slot int) spv.ID {
	predicate := e.id(e.Arg(v, 0), slot)
	if e.Divergent(v) {
		return e.and(predicate, e.hasLane)
	}
	return predicate
}

// predicated writes an operation that only some lanes carry out.
func (e *emitter) predicated(v ir.Value, slot int) []spv.ID {
	n, args := &e.Nodes[v], e.Args(v)
	predicate := e.predicateOf(v, slot)
	if n.Op == ir.Stop {
		e.stop(predicate, e.site(n.At, e.Problems[n.Imm]), e.id(args[1], slot))
		return nil
	}
	results := e.wherePredicateHolds(v, slot, predicate)
	// Each invocation makes its own uniform load, and a store may come between.
	if n.Op == ir.Load && !n.Divergent && n.Access().Flags&ir.Coherent != 0 && e.result.Lowering != LaneLocal {
		for i := range results {
			results[i] = e.broadcast(results[i])
		}
	}
	return results
}

func (e *emitter) wherePredicateHolds(v ir.Value, slot int, predicate spv.ID) []spv.ID {
	n, args := &e.Nodes[v], e.Args(v)
	if n.IsAccess() && n.Op != ir.Atomic && n.Access().Space == ir.Global {
		return e.accessGlobal(v, slot, predicate)
	}
	count := e.ResultCount(v)
	types, otherwise := e.idList(count), e.idList(count)
	for i := range count {
		types[i] = e.elementType(v, i)
		otherwise[i] = e.m.Null(types[i])
	}
	if n.IsAccess() && n.Access().Space == ir.Scratch && n.Access().Bytes == 4 && n.Access().Align >= 4 {
		return e.scratchDword(v, slot, predicate)
	}
	return e.when(predicate, types, otherwise, func() []spv.ID {
		switch {
		case n.IsAccess():
			return e.access(v, slot, types, otherwise)
		case n.Op == ir.Sample || n.Op == ir.SampleQuad:
			return e.sample(v, slot)
		case n.Op == ir.CallDevice:
			return e.callBuiltin(v, slot, args[2:], deviceMemory{e}, e.id(args[1], slot))
		case n.Op == ir.CallMemory:
			return e.callOnGuestMemory(v, slot)
		case e.Stage != nil:
			e.Stage.Export(e.f, n.Imm, slot, e.id(args[1], slot))
		default:
			e.unexpected(v)
		}
		return nil
	})
}
