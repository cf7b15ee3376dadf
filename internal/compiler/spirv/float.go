package spirv

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// A float built-in is exact on any host. Where the host's own instruction gives
// the same number, perhaps with a little help, that is used instead. Which NaN
// it gives is the host's choice, unless that is exposed.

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

	// The rest take several of the host's instructions, or one that the probe must allow.
	median
	clamp
	scale // an output modifier
	legacyProduct
	legacyFused
	exponential
	sine
	cosine
	cubeID
	cubeSC
	cubeTC
	cubeMA
	widening // from a half
	narrowing
	truncating // to a half
	mixedFused // with a half for a result
	halfSum
	halfProduct
	halfFused
	halfExtreme
)

type native struct {
	kind nativeKind
	op   spv.Op
	ext  spv.GLSL
}

var natives = map[*builtin.Function]native{}

func init() {
	for n, builtins := range map[native][]*builtin.Function{
		{sum, spv.OpFAdd, 0}:                           {sf.Add32Builtin, sf.Add64Builtin},
		{product, spv.OpFMul, 0}:                       {sf.Mul32Builtin, sf.Mul64Builtin},
		{fused, 0, spv.GLSLFma}:                        {sf.FMA32Builtin, sf.FMA64Builtin},
		{root, spv.OpFDiv, 0}:                          {sf.Rcp32Builtin},
		{root, 0, spv.GLSLSqrt}:                        {sf.Sqrt32Builtin},
		{root, 0, spv.GLSLInverseSqrt}:                 {sf.Rsq32Builtin},
		{integral, 0, spv.GLSLFloor}:                   {sf.Floor32Builtin},
		{integral, 0, spv.GLSLCeil}:                    {sf.Ceil32Builtin},
		{integral, 0, spv.GLSLTrunc}:                   {sf.Trunc32Builtin},
		{integral, 0, spv.GLSLRoundEven}:               {sf.RoundEven32Builtin},
		{fraction, 0, spv.GLSLFloor}:                   {sf.Fract32Builtin},
		{extreme, spv.OpFOrdLessThan, spv.GLSLNMin}:    {sf.Min32Builtin, sf.Min64Builtin},
		{extreme, spv.OpFOrdGreaterThan, spv.GLSLNMax}: {sf.Max32Builtin, sf.Max64Builtin},
		{fromInteger, spv.OpConvertSToF, 0}:            {sf.I32ToF32Builtin},
		{fromInteger, spv.OpConvertUToF, 0}:            {sf.U32ToF32Builtin},
		{conversion, spv.OpFConvert, 0}:                {sf.F32ToF64Builtin, sf.F64ToF32Builtin},

		{halfSum, spv.OpFAdd, 0}:       {sf.Add16Builtin},
		{halfProduct, spv.OpFMul, 0}:   {sf.Mul16Builtin},
		{halfFused, 0, spv.GLSLFma}:    {sf.FMA16Builtin},
		{halfExtreme, 0, spv.GLSLNMin}: {sf.Min16Builtin},
		{halfExtreme, 0, spv.GLSLNMax}: {sf.Max16Builtin},
	} {
		for _, r := range builtins {
			natives[r] = n
		}
	}
	for kind, r := range map[nativeKind]*builtin.Function{
		median: sf.Med332Builtin, clamp: sf.Clamp32Builtin, scale: sf.OutputModifier32Builtin,
		legacyProduct: sf.MulLegacy32Builtin, legacyFused: sf.FMALegacy32Builtin, exponential: sf.Exp232Builtin,
		sine: sf.Sin32Builtin, cosine: sf.Cos32Builtin,
		cubeID: sf.CubeIDBuiltin, cubeSC: sf.CubeSCBuiltin, cubeTC: sf.CubeTCBuiltin, cubeMA: sf.CubeMABuiltin,
		widening: sf.F16ToF32Builtin, narrowing: sf.F32ToF16Builtin, truncating: sf.F32ToF16RTZBuiltin, mixedFused: sf.FMAMix16Builtin,
	} {
		natives[r] = native{kind: kind}
	}
}

func nativesOf(builtins []*builtin.Function, reproducible bool) []native {
	found := make([]native, len(builtins))
	for i, r := range builtins {
		if !reproducible || !isApproximate(r) {
			found[i] = natives[r]
		}
	}
	return found
}

// nativeOf returns the host's instruction for a Call.
func (e *emitter) nativeOf(v ir.Value) native { return e.natives[e.Nodes[v].Imm] }

// operandsOf returns the arguments of a float built-in's call, without the mode.
func (e *emitter) operandsOf(call ir.Value) []ir.Value {
	args := e.Args(call)
	return args[:len(args)-1]
}

// Fields of the MODE register.
const (
	halfRounding       = 3 << 2
	keepsHalfDenormals = 3 << 6
	ieeeMode           = 1 << 9
	saturatesHalves    = 1 << 23
)

// floats is how the guest and the host treat one width. It is shared, so a change is made to a copy.
type floats struct {
	*emitter
	key              floatsKey
	nearest, trusted bool // see floatsOf

	width   ir.Type
	bits, t spv.ID // the integer and the float type
	host    abi.FloatUnit
	keeps   bool // the guest keeps denormals
	ieee    bool // signalling NaNs signal
	mode    uint32
	halves  bool // it is for a call on f16, which is never flushed by the host

	flushesByProduct bool // the host flushes in arithmetic, but not in this instruction
}

// floatsKey is all that a floats depends on in one module.
type floatsKey struct {
	mode          uint64
	width         ir.Type
	known, halves bool
}

// floatsOf reports false if the host cannot be trusted with the width, or the
// mode is unknown or keeps denormals on one side only.
func (e *emitter) floatsOf(width ir.Type, mode ir.Value) (f *floats, nearest, ok bool) {
	f = e.internFloats(width, mode, false)
	return f, f.nearest, f.trusted
}

// floatsOfCall is floatsOf for a call that the host is known to carry out.
func (e *emitter) floatsOfCall(v ir.Value) *floats {
	args := e.Args(v)
	return e.internFloats(e.Type(v), args[len(args)-1], e.nativeOf(v).kind >= halfSum)
}

// internFloats makes equal floats the same pointer. A program has few modes.
func (e *emitter) internFloats(width ir.Type, mode ir.Value, halves bool) *floats {
	key := floatsKey{width: width, halves: halves}
	key.mode, key.known = e.Constant(mode)
	if last := e.lastFloats; last != nil && last.key == key {
		return last
	}
	if e.allFloats[key] == nil {
		e.allFloats[key] = e.newFloats(key)
	}
	e.lastFloats = e.allFloats[key]
	return e.lastFloats
}

func (e *emitter) newFloats(key floatsKey) *floats {
	bits, width := key.mode, key.width
	f := &floats{emitter: e, key: key, width: width, bits: e.typeOf(width), host: e.Host.F32, ieee: bits&ieeeMode != 0, mode: uint32(bits), halves: key.halves}
	if width == ir.I64 {
		f.host, bits = e.Host.F64, bits>>2
	}
	denormals := bits >> 4 & 3
	f.keeps = denormals != 0
	f.trusted = key.known && (width != ir.I64 || e.Host.Float64)
	if e.HostFloat {
		f.host = abi.FloatUnit{FusedFMA: true, KeepsDenormals: f.keeps}
	} else if !e.Host.PreservesSpecials || denormals != 0 && denormals != 3 {
		f.trusted = false
	}
	if f.trusted {
		f.t, f.nearest = e.m.Float(int(width.Bits())), bits&3 == 0
	}
	if f.halves {
		f.keeps = f.host.KeepsDenormals
	}
	return f
}

func (f *floats) losesDenormals() bool { return f.keeps && !f.host.KeepsDenormals }
func (f *floats) mustFlush() bool      { return !f.keeps && f.host.KeepsDenormals }

// flushesAsGuest reports whether both sides flush, with no help.
func (f *floats) flushesAsGuest() bool { return !f.keeps && !f.host.KeepsDenormals }

// neverTrustedToFlush is for roundings, conversions, compares, minima and maxima,
// in some of which NVIDIA keeps denormals after all.
func (f *floats) neverTrustedToFlush() *floats {
	wary := *f
	wary.flushesByProduct = f.flushesByProduct || f.flushesAsGuest() && f.width == ir.I32
	wary.host.KeepsDenormals = f.host.KeepsDenormals || !f.keeps && !f.HostFloat
	return &wary
}

func (f *floats) number(bits uint64) spv.ID { return f.constant(f.width, bits) }
func (f *floats) asFloat(x spv.ID) spv.ID   { return f.f.Bitcast(f.t, f.bits, x) }
func (f *floats) asBits(x spv.ID) spv.ID    { return f.f.Bitcast(f.bits, f.t, x) }

func (f *floats) field(x spv.ID, mask uint64) spv.ID {
	return f.f.Op(spv.OpBitwiseAnd, f.bits, x, f.number(mask))
}

func (f *floats) flush(x spv.ID) spv.ID {
	tiny := f.test(spv.OpIEqual, f.field(x, f.width.Infinity()), f.number(0))
	return f.choose(f.bits, tiny, f.field(x, f.width.SignBit()), x)
}

// unsigned looks through a change of sign.
func (f *floats) unsigned(v ir.Value) (inner ir.Value, op ir.Op) {
	if inner, mask, ok := f.WithConstant(v, ir.Xor); ok && mask == f.width.SignBit() {
		return inner, ir.Xor
	}
	if inner, mask, ok := f.WithConstant(v, ir.And); ok && mask == f.width.SignBit()-1 {
		return inner, ir.And
	}
	return v, ir.Invalid
}

// magnitude returns the bits of a constant without its sign.
func (f *floats) magnitude(v ir.Value) (uint64, bool) {
	bits, ok := f.Constant(v)
	return bits &^ f.width.SignBit(), ok
}

// operand returns v as a float that the host reads as the guest would, unless
// it loses denormals.
func (f *floats) operand(v ir.Value, slot int) spv.ID {
	// A compiler folds constants unflushed.
	if constant := f.Op(v) == ir.Const; (f.mustFlush() || !f.keeps && constant) && !f.isAlwaysCanonical(v) {
		if f.flushesByProduct && !constant {
			return f.f.Exact(spv.OpFMul, f.t, f.asFloat(f.id(v, slot)), f.opaqueConstant(1))
		}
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

func (f *floats) apply(n native, x ...spv.ID) spv.ID {
	if n.op != 0 {
		return f.f.Exact(n.op, f.t, x...)
	}
	return f.ext(n.ext, x...)
}

func (f *floats) ext(op spv.GLSL, x ...spv.ID) spv.ID { return f.f.ExactExt(op, f.t, x...) }

// native returns a call's result by the host's instruction, or 0.
func (e *emitter) native(v ir.Value, slot int) spv.ID {
	n, args := e.nativeOf(v), e.Args(v)
	if n.kind == emulated {
		return 0
	} else if e.computesInHalves(v) {
		return e.inHalves(v, slot)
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
	case n.kind == median:
		return f.median(args, slot)
	case n.kind == clamp:
		return f.clamp(args[0], slot)
	case n.kind == exponential:
		return f.exp2(args[0], slot)
	case n.kind == sine || n.kind == cosine:
		return f.sinusoid(v, slot)
	case n.kind >= widening:
		return f.half(v, nearest, slot)
	case n.kind == root:
		return f.root(n, args[0], slot)
	case n.kind == integral && !f.losesDenormals():
		return f.asBits(f.apply(n, f.operand(args[0], slot)))
	case !nearest:
	case n.kind == scale:
		return f.scale(args[0], args[1], slot)
	case n.kind == legacyProduct || n.kind == legacyFused:
		return f.legacy(v, slot)
	case n.kind >= cubeID:
		return f.cube(n.kind, args, slot)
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
				x = from.optBarrierFloat(x)
			}
			converted := f.asBits(f.apply(n, x))
			if f.mustFlush() && f.width == ir.I32 {
				return f.flush(converted)
			}
			return converted
		}
	case n.kind <= fused:
		return f.arithmetic(n, v, slot)
	}
	return 0
}

func (f *floats) root(n native, x ir.Value, slot int) spv.ID {
	// Vulkan promises the inverse square root to 2 ulp, which is enough for the
	// sequences that compilers build on it. They need the other two to 1 ulp.
	if n.ext != spv.GLSLInverseSqrt && !f.Host.AccurateRoots && !f.HostFloat {
		return 0
	}
	flushing := *f
	flushing.keeps = f.keeps && f.HostFloat
	f = &flushing
	operand := f.operand(x, slot)
	if f.mayBeKnownDenormal(x) {
		operand = f.optBarrierFloat(operand)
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

// arithmetic computes a sum, a product or a fused one of a call's operands.
func (f *floats) arithmetic(n native, call ir.Value, slot int) spv.ID {
	args := f.operandsOf(call)
	roundsTwice := n.kind == fused && !f.host.FusedFMA
	byHand := f.losesDenormals() && (f.redoing || roundsTwice)
	if (byHand || roundsTwice) && (f.width == ir.I64 || !f.Host.Float64) {
		return 0
	}
	x, barriers := make([]spv.ID, len(args), 3), f.barriersOf(call, n.kind)
	for i, arg := range args {
		switch barrier := barriers>>i&1 != 0; {
		case byHand && barrier:
			x[i] = f.optBarrier(f.id(arg, slot))
		case byHand:
			x[i] = f.id(arg, slot)
		case barrier:
			x[i] = f.optBarrierFloat(f.operand(arg, slot))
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
