package opcodes

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync"
)

func init() {
	for _, k := range []kind{"f16", "f32", "f64"} {
		stateFloatCompares(k)
		stateFloatArithmetic(k)
		stateFunctions(k)
	}
	stateConversions()
	stateGraphics()
}

func stateFloatCompares(k kind) {
	for name, holds := range map[string]func(x, y float64) bool{
		"f": func(x, y float64) bool { return false }, "o": func(x, y float64) bool { return !math.IsNaN(x) && !math.IsNaN(y) },
		"lt": func(x, y float64) bool { return x < y }, "gt": func(x, y float64) bool { return x > y },
		"le": func(x, y float64) bool { return x <= y }, "ge": func(x, y float64) bool { return x >= y },
		"eq": func(x, y float64) bool { return x == y }, "lg": func(x, y float64) bool { return x < y || x > y },
	} {
		opposite, sources := strings.NewReplacer("nf", "tru", "no", "u").Replace("n"+name), fmt.Sprint(k, " ", k, ";")
		stateCompare(name+"_"+string(k), sources, func(o *operands) bool { return holds(o.x, o.y) })
		stateCompare(opposite+"_"+string(k), sources, func(o *operands) bool { return !holds(o.x, o.y) })
	}
	stateCompare("class_"+string(k), string(k)+" u32; raw", func(o *operands) bool {
		size := math.Abs(o.x)
		rank := int(truth(size > 0) + truth(size >= k.minNormal()) + truth(math.IsInf(size, 0)))
		switch {
		case math.IsNaN(size):
			return bit(o.b, 1-int(truth(k.signals(uint64(o.a)))))
		case math.Signbit(o.x):
			return bit(o.b, 5-rank)
		}
		return bit(o.b, 6+rank)
	})
}

// least and greatest pass over a NaN.
func least(x, y float64) float64 {
	if math.IsNaN(x) || y < x || y == x && math.Signbit(y) {
		return y
	}
	return x
}

func greatest(x, y float64) float64 { return -least(-x, -y) }

func stateFloat(k kind, names string, sources int, traits string, f func(x, y, z float64) float64) {
	for name := range strings.FieldsSeq(names) {
		stateVector(name+"_"+string(k), fmt.Sprint(k, " =", strings.Repeat(" "+string(k), sources), "; ", traits),
			func(o *operands) float64 { return f(o.x, o.y, o.z) })
	}
}

func legacy(x, y float64) (_, _ float64) {
	if x == 0 || y == 0 {
		return 0, 0
	}
	return x, y
}

func stateFloatArithmetic(k kind) {
	fma := func(x, y, z float64) float64 {
		if k == "f64" {
			return math.FMA(x, y, z)
		}
		return exactSum(x, y, z, 1)
	}
	mad := func(x, y, z float64) float64 { return k.flushed(k.float(k.nearest(x*y))) + z }
	asLegacy := func(f func(x, y, z float64) float64) func(x, y, z float64) float64 {
		return func(x, y, z float64) float64 {
			x, y = legacy(x, y)
			return f(x, y, z)
		}
	}
	multiply := func(x, y, _ float64) float64 { return x * y }
	stateFloat(k, "add", 2, "", func(x, y, _ float64) float64 { return x + y })
	stateFloat(k, "sub", 2, "", func(x, y, _ float64) float64 { return x - y })
	stateFloat(k, "subrev", 2, "", func(x, y, _ float64) float64 { return y - x })
	stateFloat(k, "mul", 2, "", multiply)
	stateFloat(k, "mul_legacy", 2, "", asLegacy(multiply))
	for traits, names := range map[string][2]string{"": {"fma", "mad"}, "old": {"fmac", "mac"}, "k1": {"fmamk", "madmk"}, "k2": {"fmaak", "madak"}} {
		stateFloat(k, names[0], 3, traits, fma)
		stateFloat(k, names[0]+"_legacy", 3, traits, asLegacy(fma))
		if k == "f32" {
			stateFloat(k, names[1], 3, traits+" flush", mad)
			stateFloat(k, names[1]+"_legacy", 3, traits+" flush", asLegacy(mad))
		}
	}
	stateFloat(k, "min", 2, "order", func(x, y, _ float64) float64 { return least(x, y) })
	stateFloat(k, "max", 2, "order", func(x, y, _ float64) float64 { return greatest(x, y) })
	stateFloat(k, "min3", 3, "order", func(x, y, z float64) float64 { return least(least(x, y), z) })
	stateFloat(k, "max3", 3, "order", func(x, y, z float64) float64 { return greatest(greatest(x, y), z) })
	stateFloat(k, "med3", 3, "order", func(x, y, z float64) float64 {
		switch top := max(x, y, z); {
		case math.IsNaN(x) || math.IsNaN(y) || math.IsNaN(z):
			return least(least(x, y), z)
		case top == x:
			return max(y, z)
		case top == y:
			return max(x, z)
		}
		return max(x, y)
	})
	state("v_div_fmas_"+string(k), fmt.Sprintf("%s = %[1]s %[1]s %[1]s", k), func(o *operands) float64 {
		// Scaling and denormal operands are checked as parts of whole divisions.
		o.unknown = o.flag || o.flushes
		return fma(o.x, o.y, o.z)
	})
	state("v_div_fixup_"+string(k), fmt.Sprintf("%s = %[1]s %[1]s %[1]s", k), func(o *operands) float64 {
		quotient := o.z / o.y
		if o.y == 0 || o.z == 0 || math.IsInf(o.y, 0) || math.IsInf(o.z, 0) || math.IsNaN(quotient) {
			return quotient
		}
		o.unknown = k.flushed(quotient) == 0 || k.flushed(o.x) == 0 || math.IsNaN(o.x)
		return math.Copysign(o.x, quotient)
	})
}

// sine takes turns, and is exact at every quarter.
func sine(turns, quarters float64) float64 {
	if turns == 0 && quarters == 0 {
		return turns
	}
	turns = math.Remainder(turns, 1)
	nearest := math.Round(4 * turns)
	angle := 2 * math.Pi * (turns - nearest/4)
	if math.IsNaN(angle) {
		return angle
	}
	return []float64{math.Sin(angle), math.Cos(angle), -math.Sin(angle), -math.Cos(angle)}[int(nearest+quarters+4)%4] + 0
}

func stateFunctions(k kind) {
	function := func(names, traits string, f func(float64) float64) {
		stateFloat(k, names, 1, traits, func(x, _, _ float64) float64 { return f(x) })
	}
	function("floor", "", math.Floor)
	function("ceil", "", math.Ceil)
	function("trunc", "", math.Trunc)
	function("rndne", "", math.RoundToEven)
	function("fract", "", func(x float64) float64 { return min(x-math.Floor(x), k.float(k.nearest(1)-1)) })
	function("frexp_mant", "", func(x float64) float64 {
		mantissa, _ := math.Frexp(x)
		return mantissa
	})
	whole := map[kind]string{"f16": "i16", "f32": "i32", "f64": "i32"}[k]
	state(fmt.Sprintf("v_frexp_exp_%s_%s", whole, k), whole+" = "+string(k), func(o *operands) int64 {
		_, exponent := math.Frexp(o.x)
		return int64(exponent)
	})
	state("v_ldexp_"+string(k), fmt.Sprintf("%s = %[1]s %s", k, whole), func(o *operands) float64 { return math.Ldexp(o.x, int(o.b)) })

	// The bounds are those of docs/floats.md, for the looser back end.
	tight := map[kind]string{"f16": "ulp1", "f32": "ulp1 flush", "f64": "ulp2"}[k]
	loose := map[kind]string{"f16": "ulp1", "f32": "ulp2 flush", "f64": "ulp2"}[k]
	function("rcp rcp_iflag", tight, func(x float64) float64 { return 1 / x })
	function("sqrt", tight, math.Sqrt)
	function("rsq", loose, func(x float64) float64 { return 1 / math.Sqrt(x) })
	function("exp", loose, math.Exp2)
	function("log", loose, func(x float64) float64 { return math.Log(x) / math.Ln2 })
	function("sin", strings.TrimSuffix(loose, " flush"), func(x float64) float64 { return sine(x, 0) })
	function("cos", strings.TrimSuffix(loose, " flush"), func(x float64) float64 { return sine(x, 1) })
}

// whole saturates, and makes 0 of a NaN.
func whole(k kind, x float64) int64 {
	if math.IsNaN(x) {
		return 0
	}
	return k.saturate(int64(min(max(x, -1<<40), 1<<40)))
}

func stateConversions() {
	for _, f := range []kind{"f16", "f32", "f64"} {
		for _, other := range []kind{"f16", "f32", "f64"} {
			state(fmt.Sprintf("v_cvt_%s_%s", f, other), fmt.Sprint(f, "=", other), func(o *operands) float64 { return o.x })
		}
		for _, n := range []kind{"u16", "i16", "u32", "i32"} {
			state(fmt.Sprintf("v_cvt_%s_%s", f, n), fmt.Sprint(f, "=", n), func(o *operands) float64 { return float64(o.a) })
			state(fmt.Sprintf("v_cvt_%s_%s", n, f), fmt.Sprint(n, "=", f), func(o *operands) int64 { return whole(n, o.x) })
		}
		for n, lowest := range map[kind]float64{"u16": 0, "i16": -1} {
			normalised := func(x float64) int64 {
				return whole(n, math.RoundToEven(min(max(x, lowest), 1)*float64(n.saturate(1<<20)))) & 0xffff
			}
			state(fmt.Sprintf("v_cvt_norm_%s_%s", n, f), fmt.Sprint(n, "=", f), func(o *operands) int64 { return normalised(o.x) })
			state(fmt.Sprintf("v_cvt_pknorm_%s_%s", n, f), fmt.Sprint("u32 =", f, " ", f), func(o *operands) int64 { return normalised(o.x) | normalised(o.y)<<16 })
		}
	}
	for i := range 4 {
		state(fmt.Sprint("v_cvt_f32_ubyte", i), "f32 = u32", func(o *operands) float64 { return float64(o.a >> (8 * i) & 255) })
	}
	state("v_cvt_off_f32_i4", "f32 = i4", func(o *operands) float64 { return float64(o.a) / 16 })
	for name, offset := range map[string]float64{"v_cvt_flr_i32_f32": 0, "v_cvt_rpi_i32_f32": 0.5} {
		state(name, "i32 = f32", func(o *operands) int64 {
			o.unknown = math.IsNaN(o.x)
			return whole("i32", math.Floor(o.x+offset))
		})
	}
	state("v_cvt_pk_u8_f32", "u32 = f32 u32 u32", func(o *operands) int64 {
		return o.c&^(255<<(o.b%4*8)) | whole("u8", math.RoundToEven(o.x))<<(o.b%4*8)
	})
	const half kind = "f16"
	state("v_pack_b32_f16", "u32 = f16 f16; halves", func(o *operands) int64 { return int64(half.nearest(o.x) | half.nearest(o.y)<<16) })
	state("v_cvt_pkrtz_f16_f32", "u32 = f32 f32; halves", func(o *operands) int64 {
		truncate := func(x float64) uint64 {
			if o.flushes {
				x = half.flushed(x)
			}
			if !math.IsInf(x, 0) {
				x = min(max(x, -65504), 65504)
			}
			return half.encode(x, math.Trunc)
		}
		return int64(truncate(o.x) | truncate(o.y)<<16)
	})

	mixed := func(o *operands) float64 { return exactSum(o.x, o.y, o.z, 1) }
	state("v_fma_mix_f32", "f32 = f32 f32 f32", mixed)
	state("v_fma_mixlo_f16", "f16 = f32 f32 f32", func(o *operands) float64 { return float64(float32(mixed(o))) })
	dot := func(o *operands) float64 {
		return exactSum(half.float(uint64(o.a)), half.float(uint64(o.b)), half.float(uint64(o.a>>16)), half.float(uint64(o.b>>16)), o.z, 1)
	}
	state("v_dot2_f32_f16", "f32 = u32 u32 f32; flush plain", dot)
	state("v_dot2c_f32_f16", "f32 = u32 u32 f32; flush plain old", dot)
}

func stateGraphics() {
	for i, name := range []string{"cubeid", "cubesc", "cubetc", "cubema"} {
		state("v_"+name+"_f32", "f32 = f32 f32 f32", func(o *operands) float64 {
			x, y, z := o.x, o.y, o.z
			for _, operand := range []int64{o.a, o.b, o.c} {
				value := kind("f32").float(uint64(operand))
				o.unknown = o.unknown || kind("f32").flushed(value) != value
			}
			// The faces are +x, -x, +y, -y, +z and -z, as in Vulkan's table.
			face, major := 0, x
			if math.Abs(z) >= max(math.Abs(x), math.Abs(y)) {
				face, major = 4, z
			} else if math.Abs(y) >= math.Abs(x) {
				face, major = 2, y
			}
			face += int(truth(major < 0))
			return []float64{float64(face), []float64{-z, z, x, x, x, -x}[face], []float64{-y, -y, z, -z, -y, -y}[face], 2*major + 0}[i]
		})
	}
	stateFloat("f32", "mullit", 3, "", func(x, y, z float64) float64 {
		if !(y > -math.MaxFloat32) || !(z > 0) {
			return -math.MaxFloat32
		}
		x, y = legacy(x, y)
		return x * y
	})
	state("v_trig_preop_f64", "f64 = f64 u32; raw", func(o *operands) float64 {
		field := int(o.a >> 52 & 0x7ff)
		skipped := int(o.b%32)*53 + max(field-1077, 0)
		o.unknown = skipped > 950
		if o.unknown {
			return 0 // the result is denormal, or beyond the table
		}
		segment := new(big.Int).Rsh(twoOverPi(), uint(piBits-skipped-53))
		return math.Ldexp(float64(segment.Uint64()&(1<<53-1)), 128*int(truth(field >= 1968))-53-skipped)
	})
}

const piBits = 1300

// twoOverPi is 2/π × 2^piBits, by Machin's formula.
var twoOverPi = sync.OnceValue(func() *big.Int {
	one, pi := new(big.Int).Lsh(big.NewInt(1), piBits), new(big.Int)
	for _, term := range [][2]int64{{16, 5}, {-4, 239}} {
		power := new(big.Int).Mul(one, big.NewInt(term[0]))
		power.Quo(power, big.NewInt(term[1]))
		for n := int64(1); power.Sign() != 0; n += 2 {
			pi.Add(pi, new(big.Int).Quo(power, big.NewInt(n)))
			power.Quo(power, big.NewInt(-term[1]*term[1]))
		}
	}
	return pi.Quo(one.Lsh(one, piBits+1), pi)
})
