package lift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// float is the formula of a routine that takes the operands and then the mode.
func float(r *routine.Routine) formula {
	return func(l *lifter, s sources) ir.Value {
		var args [len(s) + 1]ir.Value
		n := copy(args[:len(r.Params)-1], s[:])
		args[n] = l.mode()
		return l.Call(r, args[:n+1]...)
	}
}

// family has an operation's routine for each of formats.
type family [len(formats)]*routine.Routine

var (
	adds = family{sf.Add16Routine, sf.Add32Routine, sf.Add64Routine}
	mins = family{sf.Min16Routine, sf.Min32Routine, sf.Min64Routine}
	maxs = family{sf.Max16Routine, sf.Max32Routine, sf.Max64Routine}
	fmas = family{sf.FMA16Routine, sf.FMA32Routine, sf.FMA64Routine}

	families = map[string]family{
		"add": adds, "min": mins, "max": maxs, "fma": fmas, "fmaak": fmas, "fmamk": fmas,
		"mul":        {sf.Mul16Routine, sf.Mul32Routine, sf.Mul64Routine},
		"med3":       {sf.Med316Routine, sf.Med332Routine},
		"floor":      {sf.Floor16Routine, sf.Floor32Routine, sf.Floor64Routine},
		"ceil":       {sf.Ceil16Routine, sf.Ceil32Routine, sf.Ceil64Routine},
		"trunc":      {sf.Trunc16Routine, sf.Trunc32Routine, sf.Trunc64Routine},
		"rndne":      {sf.RoundEven16Routine, sf.RoundEven32Routine, sf.RoundEven64Routine},
		"fract":      {sf.Fract16Routine, sf.Fract32Routine, sf.Fract64Routine},
		"frexp_mant": {sf.FrexpMant16Routine, sf.FrexpMant32Routine, sf.FrexpMant64Routine},
		"ldexp":      {nil, sf.Ldexp32Routine, sf.Ldexp64Routine},
		"rcp":        {sf.Rcp16Routine, sf.Rcp32Routine, sf.Rcp64Routine},
		"rcp_iflag":  {nil, sf.Rcp32Routine},
		"rsq":        {sf.Rsq16Routine, sf.Rsq32Routine, sf.Rsq64Routine},
		"sqrt":       {sf.Sqrt16Routine, sf.Sqrt32Routine, sf.Sqrt64Routine},
		"exp":        {sf.Exp216Routine, sf.Exp232Routine},
		"log":        {sf.Log216Routine, sf.Log232Routine},
		"sin":        {sf.Sin16Routine, sf.Sin32Routine},
		"cos":        {sf.Cos16Routine, sf.Cos32Routine},
		"div_fixup":  {sf.DivFixup16Routine, sf.DivFixup32Routine, sf.DivFixup64Routine},
		"trig_preop": {nil, nil, sf.TrigPreop64Routine},
		"mul_legacy": {nil, sf.MulLegacy32Routine},
		"fma_legacy": {nil, sf.FMALegacy32Routine},
		"mullit":     {nil, sf.Mullit32Routine},
		"cubeid":     {nil, sf.CubeIDRoutine},
		"cubesc":     {nil, sf.CubeSCRoutine},
		"cubetc":     {nil, sf.CubeTCRoutine},
		"cubema":     {nil, sf.CubeMARoutine},
	}
)

func init() {
	for name, routines := range families {
		for i, r := range routines {
			if r != nil {
				defineVector("v_"+name+"_"+formats[i].suffix, float(r))
			}
		}
		if routines[0] != nil {
			definePacked("v_pk_"+name+"_f16", float(routines[0]))
		}
	}
	for i, f := range formats {
		subtract := func(l *lifter, s sources) ir.Value {
			return l.Call(adds[i], s[0], l.Xor(s[1], l.Like(s[1], f.sign())), l.mode())
		}
		defineVector("v_sub_"+f.suffix, subtract)
		defineVector("v_subrev_"+f.suffix, reversed(subtract))
		defineVector("v_fmac_"+f.suffix, accumulating(float(fmas[i])))
		for name, r := range map[string]*routine.Routine{"v_min3_": mins[i], "v_max3_": maxs[i]} {
			defineVector(name+f.suffix, func(l *lifter, s sources) ir.Value {
				return l.Call(r, l.Call(r, s[0], s[1], l.mode()), s[2], l.mode())
			})
		}
	}
	defineVector("v_fmac_legacy_f32", accumulating(float(sf.FMALegacy32Routine)))
	defineVector("v_mad_f32 v_madak_f32 v_madmk_f32", unfused(sf.Mul32Routine))
	defineVector("v_mac_f32", accumulating(unfused(sf.Mul32Routine)))
	defineVector("v_mad_legacy_f32", unfused(sf.MulLegacy32Routine))
	defineVector("v_mac_legacy_f32", accumulating(unfused(sf.MulLegacy32Routine)))
	defineVector("v_ldexp_f16", func(l *lifter, s sources) ir.Value {
		return l.Call(sf.Ldexp16Routine, s[0], l.SignedBits(s[1], 0, 16), l.mode())
	})
	for suffix, steps := range map[string][2]*routine.Routine{
		"f32": {sf.DivScale32Routine, sf.DivFmas32Routine},
		"f64": {sf.DivScale64Routine, sf.DivFmas64Routine},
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
func unfused(multiply *routine.Routine) formula {
	return func(l *lifter, s sources) ir.Value {
		flushing := l.Masked(l.mode(), ^uint64(3<<4))
		return l.Call(sf.Add32Routine, l.Call(multiply, s[0], s[1], flushing), s[2], flushing)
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
		return l.Call(sf.Add64Routine, biased, l.Long(1<<63|twoTo52<<32|uint64(bias)), l.Word(sf.DefaultMode))
	}
}

func defineConversions() {
	widen := float(sf.F16ToF32Routine)
	toShort := func(signed bool) formula {
		return then(then(widen, truncated(1)), func(l *lifter, s sources) ir.Value { return l.saturate(s[0], 16, signed) })
	}
	for names, f := range map[string]formula{
		"v_cvt_f32_f16":       widen,
		"v_cvt_f16_f32":       float(sf.F32ToF16Routine),
		"v_cvt_f64_f32":       float(sf.F32ToF64Routine),
		"v_cvt_f32_f64":       float(sf.F64ToF32Routine),
		"v_cvt_f32_i32":       float(sf.I32ToF32Routine),
		"v_cvt_f32_u32":       float(sf.U32ToF32Routine),
		"v_cvt_f64_i32":       wordToDouble(1 << 31),
		"v_cvt_f64_u32":       wordToDouble(0),
		"v_cvt_f16_u16":       float(sf.I32ToF16Routine),
		"v_cvt_f16_i16":       then(bitsOf(0, 16, true), float(sf.I32ToF16Routine)),
		"v_cvt_pkrtz_f16_f32": pairOf(float(sf.F32ToF16RTZRoutine)),
		"v_pack_b32_f16": pairOf(func(l *lifter, s sources) ir.Value {
			flushed := l.AndNot(l.Is(l.Masked(s[0], half.infinity), 0), l.Bit(l.mode(), 6))
			return l.Select(flushed, l.Masked(s[0], half.sign()), s[0])
		}),
		"v_cvt_off_f32_i4": func(l *lifter, s sources) ir.Value {
			const sixteenth = 0x3d80_0000
			return l.Call(sf.Mul32Routine, l.Call(sf.I32ToF32Routine, l.SignedBits(s[0], 0, 4), l.mode()), l.Word(sixteenth), l.mode())
		},
	} {
		defineVector(names, f)
	}
	for i := range uint32(4) {
		defineVector(fmt.Sprint("v_cvt_f32_ubyte", i), then(bitsOf(8*i, 8, false), float(sf.U32ToF32Routine)))
	}
	for names, f := range map[string]formula{
		"v_cvt_u32_f32 v_cvt_u32_f64": truncated(0),
		"v_cvt_i32_f32 v_cvt_i32_f64": truncated(1),
		"v_cvt_u16_f16":               toShort(false),
		"v_cvt_i16_f16":               toShort(true),
		"v_cvt_flr_i32_f32":           float(sf.F32ToI32FloorRoutine),
		"v_cvt_rpi_i32_f32":           float(sf.F32ToI32NearestRoutine),
		"v_frexp_exp_i16_f16":         float(sf.FrexpExp16Routine),
		"v_frexp_exp_i32_f32":         float(sf.FrexpExp32Routine),
		"v_frexp_exp_i32_f64":         float(sf.FrexpExp64Routine),
		"v_cvt_norm_i16_f16":          then(widen, float(sf.F32ToSnorm16Routine)),
		"v_cvt_norm_u16_f16":          then(widen, float(sf.F32ToUnorm16Routine)),
		"v_cvt_pknorm_i16_f16":        pairOf(then(widen, float(sf.F32ToSnorm16Routine))),
		"v_cvt_pknorm_u16_f16":        pairOf(then(widen, float(sf.F32ToUnorm16Routine))),
		"v_cvt_pknorm_i16_f32":        pairOf(float(sf.F32ToSnorm16Routine)),
		"v_cvt_pknorm_u16_f32":        pairOf(float(sf.F32ToUnorm16Routine)),
		"v_cvt_pk_u8_f32": func(l *lifter, s sources) ir.Value {
			place := l.Up(s[1], 3)
			return l.Or(l.AndNot(s[2], l.Shl(l.Word(0xff), place)), l.Shl(l.Call(sf.F32ToU8Routine, s[0], l.mode()), place))
		},
	} {
		defineVector(names, toInteger(f))
	}
}
