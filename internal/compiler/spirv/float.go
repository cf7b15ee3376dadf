package spirv

import (
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A float routine is exact on any host. Where the host's own instruction gives
// the same number, perhaps with a little help, that is used instead. Which NaN
// it gives is the host's choice.

type nativeKind uint8

const (
	emulated nativeKind = iota
	sum
	product
	fused
	root     // approximate, and flushes in every mode
	integral // rounds to a whole number
	fraction
	extreme
	fromInteger
	conversion // between the two widths
)

type native struct {
	kind nativeKind
	op   spv.Op
	ext  spv.GLSL
}

var natives = map[*routine.Routine]native{}

func init() {
	for n, routines := range map[native][]*routine.Routine{
		{sum, spv.OpFAdd, 0}:                {sf.Add32Routine, sf.Add64Routine},
		{product, spv.OpFMul, 0}:            {sf.Mul32Routine, sf.Mul64Routine},
		{fused, 0, spv.GLSLFma}:             {sf.FMA32Routine, sf.FMA64Routine},
		{root, spv.OpFDiv, 0}:               {sf.Rcp32Routine},
		{root, 0, spv.GLSLSqrt}:             {sf.Sqrt32Routine},
		{root, 0, spv.GLSLInverseSqrt}:      {sf.Rsq32Routine},
		{integral, 0, spv.GLSLFloor}:        {sf.Floor32Routine},
		{integral, 0, spv.GLSLCeil}:         {sf.Ceil32Routine},
		{integral, 0, spv.GLSLTrunc}:        {sf.Trunc32Routine},
		{integral, 0, spv.GLSLRoundEven}:    {sf.RoundEven32Routine},
		{fraction, 0, spv.GLSLFloor}:        {sf.Fract32Routine},
		{extreme, spv.OpFOrdLessThan, 0}:    {sf.Min32Routine, sf.Min64Routine},
		{extreme, spv.OpFOrdGreaterThan, 0}: {sf.Max32Routine, sf.Max64Routine},
		{fromInteger, spv.OpConvertSToF, 0}: {sf.I32ToF32Routine},
		{fromInteger, spv.OpConvertUToF, 0}: {sf.U32ToF32Routine},
		{conversion, spv.OpFConvert, 0}:     {sf.F32ToF64Routine, sf.F64ToF32Routine},
	} {
		for _, r := range routines {
			natives[r] = n
		}
	}
}

func nativesOf(routines []*routine.Routine) (found []native) {
	for _, r := range routines {
		found = append(found, natives[r])
	}
	return found
}

// nativeOf returns the host's instruction for a Call.
func (e *emitter) nativeOf(v ir.Value) native { return e.natives[e.Nodes[v].Imm] }

// floats is how the guest and the host treat one width.
type floats struct {
	*emitter
	width   ir.Type
	bits, t spv.ID // the integer and the float type
	host    abi.FloatUnit
	keeps   bool // the guest keeps denormals
	ieee    bool // signalling NaNs signal
}

// floatsOf reports false if the host cannot be trusted with the width, or the
// mode is unknown or keeps denormals on one side only.
func (e *emitter) floatsOf(width ir.Type, mode ir.Value) (f floats, nearest, ok bool) {
	bits, known := e.Constant(mode)
	f = floats{emitter: e, width: width, bits: e.typeOf(width), host: e.Host.F32, ieee: bits>>9&1 != 0}
	if width == ir.I64 {
		f.host, bits = e.Host.F64, bits>>2
	}
	denormals := bits >> 4 & 3
	if f.keeps = denormals != 0; e.HostFloat {
		f.host = abi.FloatUnit{FusedFMA: true, KeepsDenormals: f.keeps}
	} else if !e.Host.PreservesSpecials || denormals != 0 && denormals != 3 {
		return f, false, false
	}
	if !known || width == ir.I64 && !e.Host.Float64 {
		return f, false, false
	}
	f.t = e.m.Float(int(width.Bits()))
	return f, bits&3 == 0, true
}

func (f floats) losesDenormals() bool { return f.keeps && !f.host.KeepsDenormals }
func (f floats) mustFlush() bool      { return !f.keeps && f.host.KeepsDenormals }

// neverTrustedToFlush is for roundings, conversions and compares, in some of
// which NVIDIA keeps denormals after all.
func (f floats) neverTrustedToFlush() floats {
	f.host.KeepsDenormals = f.host.KeepsDenormals || !f.keeps && !f.HostFloat
	return f
}

func (f floats) number(bits uint64) spv.ID { return f.constant(f.width, bits) }
func (f floats) asFloat(x spv.ID) spv.ID   { return f.f.Op(spv.OpBitcast, f.t, x) }
func (f floats) asBits(x spv.ID) spv.ID    { return f.f.Op(spv.OpBitcast, f.bits, x) }

func (f floats) field(x spv.ID, mask uint64) spv.ID {
	return f.f.Op(spv.OpBitwiseAnd, f.bits, x, f.number(mask))
}

func (f floats) flush(x spv.ID) spv.ID {
	tiny := f.test(spv.OpIEqual, f.field(x, f.width.Infinity()), f.number(0))
	return f.choose(f.bits, tiny, f.field(x, f.width.SignBit()), x)
}

// unsigned looks through a change of sign.
func (f floats) unsigned(v ir.Value) (inner ir.Value, op ir.Op) {
	if inner, mask, ok := f.WithConstant(v, ir.Xor); ok && mask == f.width.SignBit() {
		return inner, ir.Xor
	}
	if inner, mask, ok := f.WithConstant(v, ir.And); ok && mask == f.width.SignBit()-1 {
		return inner, ir.And
	}
	return v, ir.Invalid
}

// magnitude returns the bits of a constant without its sign.
func (f floats) magnitude(v ir.Value) (uint64, bool) {
	bits, ok := f.Constant(v)
	return bits &^ f.width.SignBit(), ok
}

// isTame reports whether v is neither a denormal nor a signalling NaN.
func (f floats) isTame(v ir.Value) bool {
	if bits, ok := f.magnitude(v); ok {
		return bits == 0 || bits >= f.width.SmallestNormal() && bits <= f.width.Infinity()
	}
	if v, _ = f.unsigned(v); f.Op(v) != ir.Call {
		return false
	}
	kind, args := f.nativeOf(v).kind, f.Args(v)
	source, _, ok := f.floatsOf(f.width, args[len(args)-1])
	return kind == root || kind == fromInteger || kind != emulated && ok && !source.keeps && !f.HostFloat
}

// operand returns v as a float that the host reads as the guest would, unless
// it loses denormals.
func (f floats) operand(v ir.Value, slot int) spv.ID {
	if (f.mustFlush() || !f.keeps && f.Op(v) == ir.Const) && !f.isTame(v) { // a compiler folds constants unflushed
		return f.asFloat(f.flush(f.id(v, slot)))
	}
	// Hosts have these as free modifiers, if they are written so.
	switch inner, op := f.unsigned(v); {
	case op == ir.Invalid || !f.atHand(inner):
		return f.asFloat(f.id(v, slot))
	case op == ir.Xor:
		return f.f.Op(spv.OpFNegate, f.t, f.operand(inner, slot))
	default:
		return f.f.Ext(spv.GLSLFAbs, f.t, f.operand(inner, slot))
	}
}

func (f floats) apply(n native, x ...spv.ID) spv.ID {
	if n.op != 0 {
		return f.f.Exact(n.op, f.t, x...)
	}
	result := f.f.Ext(n.ext, f.t, x...)
	f.m.Decorate(result, spv.DecorationNoContraction)
	return result
}

// native returns a call's result by the host's instruction, or 0.
func (e *emitter) native(v ir.Value, slot int) spv.ID {
	n, args := e.nativeOf(v), e.Args(v)
	if n.kind == emulated {
		return 0
	}
	args, mode := args[:len(args)-1], args[len(args)-1]
	f, nearest, ok := e.floatsOf(e.Type(v), mode)
	if n.kind == integral || n.kind == fraction || n.kind == conversion {
		f = f.neverTrustedToFlush()
	}
	switch {
	case !ok:
	case n.kind == extreme:
		return f.extreme(n, args[0], args[1], slot)
	case n.kind == root:
		return f.root(n, args[0], slot)
	case n.kind == integral && !f.losesDenormals():
		return f.asBits(f.apply(n, f.operand(args[0], slot)))
	case !nearest:
	case n.kind == fromInteger:
		return f.asBits(f.apply(n, e.id(args[0], slot)))
	case n.kind == fraction && !f.losesDenormals():
		x := f.operand(args[0], slot)
		rest := e.f.Exact(spv.OpFSub, f.t, x, f.apply(n, x))
		return e.choose(f.bits, e.test(spv.OpFOrdEqual, rest, e.m.F32(1)), e.word(math.Float32bits(1)-1), f.asBits(rest))
	case n.kind == conversion:
		if from, _, ok := e.floatsOf(e.Type(args[0]), mode); ok && !f.losesDenormals() && !from.losesDenormals() {
			x := from.neverTrustedToFlush().operand(args[0], slot)
			if f.width == ir.I32 && f.ieee && !f.HostFloat { // or widening and narrowing may cancel out
				x = from.hiddenFloat(x)
			}
			converted := f.asBits(f.apply(n, x))
			if f.mustFlush() && f.width == ir.I32 {
				return f.flush(converted)
			}
			return converted
		}
	case n.kind <= fused:
		return f.arithmetic(n, args, slot)
	}
	return 0
}

func (f floats) root(n native, x ir.Value, slot int) spv.ID {
	// Vulkan promises the inverse square root to 2 ulp, which is enough for the
	// sequences that compilers build on it. They need the other two to 1 ulp.
	if n.ext != spv.GLSLInverseSqrt && !f.Host.AccurateRoots && !f.HostFloat {
		return 0
	}
	f.keeps = f.keeps && f.HostFloat
	operand := f.operand(x, slot)
	if f.mayBeKnownDenormal(x) {
		operand = f.hiddenFloat(operand)
	}
	if n.op == 0 {
		return f.asBits(f.apply(n, operand))
	}
	reciprocal := f.asBits(f.apply(n, f.m.F32(1), operand))
	if f.mustFlush() {
		return f.flush(reciprocal)
	}
	return reciprocal
}

func (f floats) arithmetic(n native, args []ir.Value, slot int) spv.ID {
	roundsTwice := n.kind == fused && !f.host.FusedFMA
	byHand := f.losesDenormals() && (f.redoing || roundsTwice)
	if (byHand || roundsTwice) && f.width == ir.I64 {
		return 0
	}
	x := make([]spv.ID, len(args))
	for i, arg := range args {
		switch hide := f.invitesFolding(n.kind, args, i); {
		case byHand && hide:
			x[i] = f.hidden(f.id(arg, slot))
		case byHand:
			x[i] = f.id(arg, slot)
		case hide:
			x[i] = f.hiddenFloat(f.operand(arg, slot))
		default:
			x[i] = f.operand(arg, slot)
		}
	}
	var result spv.ID
	if byHand || roundsTwice {
		result = f.inDoubles(n.kind, byHand, x)
	} else {
		result = f.asBits(f.apply(n, x...))
	}
	if f.mustFlush() {
		return f.flush(result)
	}
	return result
}

func (f floats) extreme(n native, a, b ir.Value, slot int) spv.ID {
	if f.Op(a) == ir.Const {
		a, b = b, a
	}
	if f.losesDenormals() || f.ieee && !f.HostFloat && !(f.isTame(a) && f.isTame(b)) {
		return 0
	}
	input := func(v ir.Value) spv.ID {
		if f.keeps || f.HostFloat || f.isTame(v) {
			return f.id(v, slot)
		}
		return f.flush(f.id(v, slot))
	}
	x, y := input(a), input(b)
	first := f.test(n.op, f.asFloat(x), f.asFloat(y))
	if magnitude, ok := f.magnitude(b); ok && magnitude != 0 && f.isTame(b) {
		return f.choose(f.bits, first, x, y)
	}
	tie := spv.OpBitwiseAnd // only zeros are equal and differ
	if n.op == spv.OpFOrdLessThan {
		tie = spv.OpBitwiseOr
	}
	picked := f.choose(f.bits, f.or(first, f.test(spv.OpIsNan, f.asFloat(y))), x, y)
	return f.choose(f.bits, f.test(spv.OpFOrdEqual, f.asFloat(x), f.asFloat(y)), f.f.Op(tie, f.bits, x, y), picked)
}

// hostCompares is indexed by relation. The gaps are made of OpIsNan.
var hostCompares = [16]spv.Op{
	1: spv.OpFOrdLessThan, spv.OpFOrdEqual, spv.OpFOrdLessThanEqual, spv.OpFOrdGreaterThan, spv.OpFOrdNotEqual, spv.OpFOrdGreaterThanEqual,
	9: spv.OpFUnordLessThan, spv.OpFUnordEqual, spv.OpFUnordLessThanEqual, spv.OpFUnordGreaterThan, spv.OpFUnordNotEqual, spv.OpFUnordGreaterThanEqual,
}

func (e *emitter) floatCompare(v ir.Value, slot int) spv.ID {
	args, relation := e.Args(v), ir.Relation(e.Nodes[v].Imm)
	f, _, ok := e.floatsOf(e.Type(args[0]), args[2])
	// Beside a normal number, a denormal is as good as a zero.
	f = f.neverTrustedToFlush()
	for _, arg := range args[:2] {
		if magnitude, constant := f.magnitude(arg); constant && magnitude >= f.width.SmallestNormal() {
			f.keeps = f.host.KeepsDenormals
		}
	}
	if op := hostCompares[relation]; ok && op != 0 && !f.losesDenormals() {
		// NVIDIA makes a minimum, which flushes, of a select that follows a compare
		// of the same two values. A hidden constant is not the same.
		side := func(v, other ir.Value) spv.ID {
			if e.Op(v) == ir.Const && f.isTame(v) && !f.isTame(other) && !e.HostFloat {
				return f.hiddenFloat(f.operand(v, slot))
			}
			return f.operand(v, slot)
		}
		return e.f.Exact(op, e.boolean, side(args[0], args[1]), side(args[1], args[0]))
	}

	keeps := e.nonZero(e.masked(e.id(args[2], slot), map[ir.Type]uint32{ir.I32: 1 << 4, ir.I64: 1 << 6}[f.width]))
	if mode, known := e.Constant(args[2]); known {
		keeps = e.m.Truth(ir.KeepsDenormalInputs(f.width, mode))
	}
	var ranks [2]spv.ID // signed integers in the same order, with the zeros equal
	unordered := e.m.Truth(false)
	for i := range ranks {
		x := e.id(args[i], slot)
		x = e.choose(f.bits, keeps, x, f.flush(x))
		magnitude := f.field(x, f.width.SignBit()-1)
		unordered = e.or(unordered, e.test(spv.OpUGreaterThan, magnitude, f.number(f.width.Infinity())))
		ranks[i] = e.choose(f.bits, e.test(spv.OpIEqual, x, magnitude), x, e.f.Op(spv.OpSNegate, f.bits, magnitude))
	}
	ordered := relation &^ ir.Unordered
	holds := e.m.Truth(ordered != 0)
	if bits.OnesCount8(uint8(ordered))%3 != 0 {
		holds = e.test([...]spv.Op{1: spv.OpSLessThan, spv.OpIEqual, spv.OpSLessThanEqual, spv.OpSGreaterThan, spv.OpINotEqual, spv.OpSGreaterThanEqual}[ordered], ranks[0], ranks[1])
	}
	if relation&ir.Unordered != 0 {
		return e.or(holds, unordered)
	}
	return e.and(holds, e.not(unordered))
}

// floatToInt tests the range on the bits, and converts only what is within it.
func (e *emitter) floatToInt(v ir.Value, slot int) spv.ID {
	width, signed := e.Type(e.Arg(v, 0)), e.Nodes[v].Imm != 0
	f := floats{emitter: e, width: width, bits: e.typeOf(width), t: e.m.Float(int(width.Bits()))}
	op, limit := spv.OpConvertFToU, float64(1<<32)
	if signed {
		op, limit = spv.OpConvertFToS, 1<<31
	}
	limitBits := math.Float64bits(limit)
	if width == ir.I32 {
		limitBits = uint64(math.Float32bits(float32(limit)))
	}
	// As an unsigned number, a negative float is beyond infinity, like a NaN. Both give 0.
	x := e.id(e.Arg(v, 0), slot)
	tested, saturated := x, e.word(math.MaxUint32)
	if signed {
		tested = f.field(x, width.SignBit()-1)
		saturated = e.choose(e.u32, e.test(spv.OpIEqual, x, tested), e.word(math.MaxInt32), e.word(1<<31))
	}
	beyond := e.choose(e.u32, e.test(spv.OpUGreaterThan, tested, f.number(width.Infinity())), e.word(0), saturated)
	return e.choose(e.u32, e.test(spv.OpULessThan, tested, f.number(limitBits)), e.op(op, f.asFloat(x)), beyond)
}
