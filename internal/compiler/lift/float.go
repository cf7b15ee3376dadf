package lift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// float is the formula of a built-in that takes the operands and then the mode.
func float(r *builtin.Function) formula {
	return func(l *lifter, s sources) ir.Value {
		var args [len(s) + 1]ir.Value
		n := copy(args[:len(r.Params)-1], s[:])
		args[n] = l.mode()
		return l.Call(r, args[:n+1]...)
	}
}

// family has an operation's built-in for each of formats.
type family [len(formats)]*builtin.Function

var (
	adds = family{sf.Add16Builtin, sf.Add32Builtin, sf.Add64Builtin}
	mins = family{sf.Min16Builtin, sf.Min32Builtin, sf.Min64Builtin}
	maxs = family{sf.Max16Builtin, sf.Max32Builtin, sf.Max64Builtin}
	fmas = family{sf.FMA16Builtin, sf.FMA32Builtin, sf.FMA64Builtin}

	families = map[string]family{
		"add": adds, "min": mins, "max": maxs, "fma": fmas, "fmaak": fmas, "fmamk": fmas,
		"mul":        {sf.Mul16Builtin, sf.Mul32Builtin, sf.Mul64Builtin},
		"med3":       {sf.Med316Builtin, sf.Med332Builtin},
		"floor":      {sf.Floor16Builtin, sf.Floor32Builtin, sf.Floor64Builtin},
		"ceil":       {sf.Ceil16Builtin, sf.Ceil32Builtin, sf.Ceil64Builtin},
		"trunc":      {sf.Trunc16Builtin, sf.Trunc32Builtin, sf.Trunc64Builtin},
		"rndne":      {sf.RoundEven16Builtin, sf.RoundEven32Builtin, sf.RoundEven64Builtin},
		"fract":      {sf.Fract16Builtin, sf.Fract32Builtin, sf.Fract64Builtin},
		"frexp_mant": {sf.FrexpMant16Builtin, sf.FrexpMant32Builtin, sf.FrexpMant64Builtin},
		"ldexp":      {nil, sf.Ldexp32Builtin, sf.Ldexp64Builtin},
		"rcp":        {sf.Rcp16Builtin, sf.Rcp32Builtin, sf.Rcp64Builtin},
		"rcp_iflag":  {nil, sf.Rcp32Builtin},
		"rsq":        {sf.Rsq16Builtin, sf.Rsq32Builtin, sf.Rsq64Builtin},
		"sqrt":       {sf.Sqrt16Builtin, sf.Sqrt32Builtin, sf.Sqrt64Builtin},
		"exp":        {sf.Exp216Builtin, sf.Exp232Builtin},
		"log":        {sf.Log216Builtin, sf.Log232Builtin},
		"sin":        {sf.Sin16Builtin, sf.Sin32Builtin},
		"cos":        {sf.Cos16Builtin, sf.Cos32Builtin},
		"div_fixup":  {sf.DivFixup16Builtin, sf.DivFixup32Builtin, sf.DivFixup64Builtin},
		"trig_preop": {nil, nil, sf.TrigPreop64Builtin},
		"mul_legacy": {nil, sf.MulLegacy32Builtin},
		"fma_legacy": {nil, sf.FMALegacy32Builtin},
		"mullit":     {nil, sf.Mullit32Builtin},
		"cubeid":     {nil, sf.CubeIDBuiltin},
		"cubesc":     {nil, sf.CubeSCBuiltin},
		"cubetc":     {nil, sf.CubeTCBuiltin},
		"cubema":     {nil, sf.CubeMABuiltin},
	}
)

func init() {
	for name, builtins := range families {
		for i, r := range builtins {
			if r != nil {
				defineVector("v_"+name+"_"+formats[i].suffix, float(r))
			}
		}
		if builtins[0] != nil {
			definePacked("v_pk_"+name+"_f16", float(builtins[0]))
		}
	}
	for i, f := range formats {
		subtract := func(l *lifter, s sources) ir.Value {
			return l.Call(adds[i], s[0], l.Xor(s[1], l.Like(s[1], f.sign())), l.mode())
		}
		defineVector("v_sub_"+f.suffix, subtract)
		defineVector("v_subrev_"+f.suffix, reversed(subtract))
		defineVector("v_fmac_"+f.suffix, accumulating(float(fmas[i])))
		for name, r := range map[string]*builtin.Function{"v_min3_": mins[i], "v_max3_": maxs[i]} {
			defineVector(name+f.suffix, func(l *lifter, s sources) ir.Value {
				return l.Call(r, l.Call(r, s[0], s[1], l.mode()), s[2], l.mode())
			})
		}
	}
	defineVector("v_fmac_legacy_f32", accumulating(float(sf.FMALegacy32Builtin)))
	defineVector("v_mad_f32 v_madak_f32 v_madmk_f32", unfused(sf.Mul32Builtin))
	defineVector("v_mac_f32", accumulating(unfused(sf.Mul32Builtin)))
	defineVector("v_mad_legacy_f32", unfused(sf.MulLegacy32Builtin))
	defineVector("v_mac_legacy_f32", accumulating(unfused(sf.MulLegacy32Builtin)))
	defineVector("v_ldexp_f16", func(l *lifter, s sources) ir.Value {
		return l.Call(sf.Ldexp16Builtin, s[0], l.SignedBits(s[1], 0, 16), l.mode())
	})
	for suffix, steps := range map[string][2]*builtin.Function{
		"f32": {sf.DivScale32Builtin, sf.DivFmas32Builtin},
		"f64": {sf.DivScale64Builtin, sf.DivFmas64Builtin},
	} {
		defineWithCarry("v_div_scale_"+suffix, func(l *lifter, s sources) (_, _ ir.Value) {
			results := l.CallAll(steps[0], s[0], s[1], s[2], l.mode())
			return results[0], results[1]
		})
		defineVector("v_div_fmas_"+suffix, func(l *lifter, s sources) ir.Value {
			return l.Call(steps[1], s[0], s[1], s[2], l.laneCondition(l.mask(isa.VCCLo)), l.mode())
		})
	}
	defineConversions()

	approximate("v_rcp_f16 v_sqrt_f16 v_rsq_f16 v_exp_f16 v_log_f16 v_sin_f16 v_cos_f16", "within 0.501 ulp")
	approximate("v_rcp_f32 v_rcp_iflag_f32 v_sqrt_f32", "within 1 ulp")
	approximate("v_rsq_f32 v_exp_f32 v_log_f32 v_sin_f32 v_cos_f32 v_rcp_f64 v_sqrt_f64 v_rsq_f64", "within 2 ulp")
}

// unfused rounds the product, and flushes denormals whatever the mode.
func unfused(multiply *builtin.Function) formula {
	return func(l *lifter, s sources) ir.Value {
		flushing := l.Masked(l.mode(), ^uint64(3<<4))
		return l.Call(sf.Add32Builtin, l.Call(multiply, s[0], s[1], flushing), s[2], flushing)
	}
}

// then applies g to the result of f.
func then(f, g formula) formula {
	return func(l *lifter, s sources) ir.Value { return g(l, sources{f(l, s)}) }
}

// toInteger ignores clamp, since the conversion saturates anyway.
func toInteger(f formula) formula {
	return func(l *lifter, s sources) ir.Value {
		l.has(isa.Clamp)
		return f(l, s)
	}
}

// pairOf converts each of two operands to 16 bits.
func pairOf(f formula) formula {
	return func(l *lifter, s sources) ir.Value {
		low, high := f(l, sources{s[0]}), f(l, sources{s[1]})
		if l.in.Dst.Type == isa.PkF16 {
			low, high = l.finishFloat(half, low), l.finishFloat(half, high)
		}
		return l.packHalves(low, high)
	}
}

func truncated(signed uint64) formula {
	return func(l *lifter, s sources) ir.Value { return l.Value(ir.FloatToInt, ir.I32, signed, s[0]) }
}

func bitsOf(start, width uint32, signed bool) formula {
	return func(l *lifter, s sources) ir.Value { return l.field(s[0], start, width, signed) }
}

// wordToDouble is exact: it puts the word in the mantissa of 2^52 and takes
// that away again.
func wordToDouble(bias uint32) formula {
	const twoTo52 = 0x4330_0000
	return func(l *lifter, s sources) ir.Value {
		biased := l.Pack(l.Xor(s[0], l.Word(bias)), l.Word(twoTo52))
		return l.Call(sf.Add64Builtin, biased, l.Long(1<<63|twoTo52<<32|uint64(bias)), l.Word(sf.DefaultMode))
	}
}

func defineConversions() {
	widen := float(sf.F16ToF32Builtin)
	toShort := func(signed bool) formula {
		return then(then(widen, truncated(1)), func(l *lifter, s sources) ir.Value { return l.saturate(s[0], 16, signed) })
	}
	for names, f := range map[string]formula{
		"v_cvt_f32_f16":       widen,
		"v_cvt_f16_f32":       float(sf.F32ToF16Builtin),
		"v_cvt_f64_f32":       float(sf.F32ToF64Builtin),
		"v_cvt_f32_f64":       float(sf.F64ToF32Builtin),
		"v_cvt_f32_i32":       float(sf.I32ToF32Builtin),
		"v_cvt_f32_u32":       float(sf.U32ToF32Builtin),
		"v_cvt_f64_i32":       wordToDouble(1 << 31),
		"v_cvt_f64_u32":       wordToDouble(0),
		"v_cvt_f16_u16":       float(sf.I32ToF16Builtin),
		"v_cvt_f16_i16":       then(bitsOf(0, 16, true), float(sf.I32ToF16Builtin)),
		"v_cvt_pkrtz_f16_f32": pairOf(float(sf.F32ToF16RTZBuiltin)),
		"v_pack_b32_f16": pairOf(func(l *lifter, s sources) ir.Value {
			flushed := l.AndNot(l.Is(l.Masked(s[0], half.infinity), 0), l.Bit(l.mode(), 6))
			return l.Select(flushed, l.Masked(s[0], half.sign()), s[0])
		}),
		"v_cvt_off_f32_i4": func(l *lifter, s sources) ir.Value {
			const sixteenth = 0x3d80_0000
			return l.Call(sf.Mul32Builtin, l.Call(sf.I32ToF32Builtin, l.SignedBits(s[0], 0, 4), l.mode()), l.Word(sixteenth), l.mode())
		},
	} {
		defineVector(names, f)
	}
	for i := range uint32(4) {
		defineVector(fmt.Sprint("v_cvt_f32_ubyte", i), then(bitsOf(8*i, 8, false), float(sf.U32ToF32Builtin)))
	}
	for names, f := range map[string]formula{
		"v_cvt_u32_f32 v_cvt_u32_f64": truncated(0),
		"v_cvt_i32_f32 v_cvt_i32_f64": truncated(1),
		"v_cvt_u16_f16":               toShort(false),
		"v_cvt_i16_f16":               toShort(true),
		"v_cvt_flr_i32_f32":           float(sf.F32ToI32FloorBuiltin),
		"v_cvt_rpi_i32_f32":           float(sf.F32ToI32NearestBuiltin),
		"v_frexp_exp_i16_f16":         float(sf.FrexpExp16Builtin),
		"v_frexp_exp_i32_f32":         float(sf.FrexpExp32Builtin),
		"v_frexp_exp_i32_f64":         float(sf.FrexpExp64Builtin),
		"v_cvt_norm_i16_f16":          then(widen, float(sf.F32ToSnorm16Builtin)),
		"v_cvt_norm_u16_f16":          then(widen, float(sf.F32ToUnorm16Builtin)),
		"v_cvt_pknorm_i16_f16":        pairOf(then(widen, float(sf.F32ToSnorm16Builtin))),
		"v_cvt_pknorm_u16_f16":        pairOf(then(widen, float(sf.F32ToUnorm16Builtin))),
		"v_cvt_pknorm_i16_f32":        pairOf(float(sf.F32ToSnorm16Builtin)),
		"v_cvt_pknorm_u16_f32":        pairOf(float(sf.F32ToUnorm16Builtin)),
		"v_cvt_pk_u8_f32": func(l *lifter, s sources) ir.Value {
			place := l.Up(s[1], 3)
			return l.Or(l.AndNot(s[2], l.Shl(l.Word(0xff), place)), l.Shl(l.Call(sf.F32ToU8Builtin, s[0], l.mode()), place))
		},
	} {
		defineVector(names, toInteger(f))
	}
}
