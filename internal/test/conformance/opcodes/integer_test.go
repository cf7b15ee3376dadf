package opcodes

import (
	"fmt"
	"math/big"
	"math/bits"
	"slices"
	"strings"
)

func bit(n int64, i int) bool { return n>>i&1 != 0 }

// firstBit counts the bits before the first that is as wanted, or gives -1.
func firstBit(n int64, width int, fromTop, wanted bool) int64 {
	for i := range width {
		if fromTop && bit(n, width-1-i) == wanted || !fromTop && bit(n, i) == wanted {
			return int64(i)
		}
	}
	return -1
}

// fromBits builds a number a bit at a time.
func fromBits(width int, f func(i int) bool) (n int64) {
	for i := range width {
		n |= truth(f(i)) << i
	}
	return n
}

// extract takes width bits from an offset. Above n's top lies its extension.
func extract(n int64, offset, width int, signed bool) int64 {
	return fromBits(64, func(i int) bool {
		if i >= width {
			i = width - 1
			return signed && width > 0 && bit(n, offset+i)
		}
		return bit(n, offset+i) && (signed || offset+i < 64)
	})
}

func count(n int64) int64 { return int64(bits.OnesCount64(uint64(n))) }

var logic = map[string]func(a, b int64) int64{
	"and": func(a, b int64) int64 { return a & b }, "nand": func(a, b int64) int64 { return ^(a & b) },
	"or": func(a, b int64) int64 { return a | b }, "nor": func(a, b int64) int64 { return ^(a | b) },
	"xor": func(a, b int64) int64 { return a ^ b }, "xnor": func(a, b int64) int64 { return ^(a ^ b) },
	"andn1": func(a, b int64) int64 { return ^a & b }, "andn2": func(a, b int64) int64 { return a & ^b },
	"orn1": func(a, b int64) int64 { return ^a | b }, "orn2": func(a, b int64) int64 { return a | ^b },
}

var relations = map[string]func(less, equal bool) bool{
	"f": func(_, _ bool) bool { return false }, "t": func(_, _ bool) bool { return true },
	"lt": func(l, _ bool) bool { return l }, "ge": func(l, _ bool) bool { return !l },
	"eq": func(_, e bool) bool { return e }, "ne": func(_, e bool) bool { return !e }, "lg": func(_, e bool) bool { return !e },
	"le": func(l, e bool) bool { return l || e }, "gt": func(l, e bool) bool { return !l && !e },
}

// stateCompare states the vector compares, and the scalar ones if there are any.
func stateCompare(name, sources string, holds func(o *operands) bool) {
	f := func(o *operands) int64 {
		o.flag = holds(o)
		return 0
	}
	state("v_cmp_"+name, "="+sources+" carry", f)
	state("v_cmpx_"+name+" s_cmp_"+name, "="+sources, f)
}

func init() {
	for name, relation := range relations {
		for _, k := range []string{"u16", "i16", "u32", "i32", "u64", "i64"} {
			stateCompare(name+"_"+k, k+" "+k+";", func(o *operands) bool {
				if k == "u64" {
					return relation(uint64(o.a) < uint64(o.b), o.a == o.b)
				}
				return relation(o.a < o.b, o.a == o.b)
			})
		}
	}
	for _, width := range []int{32, 64} {
		stateScalarBits(width)
	}
	stateScalarArithmetic()
	stateVectorBits()
	for _, letter := range []string{"u", "i"} {
		stateVectorArithmetic(letter)
	}
	stateCarries()
	stateBytes()
}

// stateScalarBits writes # for the width.
func stateScalarBits(w int) {
	sized := strings.NewReplacer("#", fmt.Sprint(w)).Replace
	ones := int64(kind(sized("u#")).ones())
	quiet := func(names, signature string, f func(o *operands) int64) { state(sized(names), sized(signature), f) }
	tested := func(names, signature string, f func(o *operands) int64) {
		quiet(names, signature, func(o *operands) int64 {
			n := f(o) & ones
			o.flag = n != 0
			return n
		})
	}
	place := func(n int64) int { return int(n) % w }
	for name, f := range logic {
		tested("s_"+name+"_b#", "u# = u# u#", func(o *operands) int64 { return f(o.a, o.b) })
		for _, form := range []string{"saveexec", "wrexec"} {
			quiet("s_"+name+"_"+form+"_b#", "u# = u#", func(o *operands) int64 {
				old := int64(o.exec)
				now := f(o.a, old) & ones
				o.exec, o.flag = uint64(old&^ones|now), now != 0
				return map[string]int64{"saveexec": old, "wrexec": now}[form]
			})
		}
	}
	quiet("s_mov_b#", "u# = u#", func(o *operands) int64 { return o.a })
	quiet("s_cselect_b#", "u# = u# u#", func(o *operands) int64 { return []int64{o.b, o.a}[truth(o.flag)] })
	quiet("s_cmov_b#", "u# = u# u#; old", func(o *operands) int64 { return []int64{o.b, o.a}[truth(o.flag)] })
	tested("s_not_b#", "u# = u#", func(o *operands) int64 { return ^o.a })
	tested("s_wqm_b#", "u# = u#", func(o *operands) int64 { return fromBits(w, func(i int) bool { return o.a>>(i&^3)&15 != 0 }) })
	tested("s_quadmask_b#", "u# = u#", func(o *operands) int64 { return fromBits(w/4, func(i int) bool { return o.a>>(4*i)&15 != 0 }) })
	quiet("s_brev_b# v_bfrev_b#", "u# = u#", func(o *operands) int64 { return fromBits(w, func(i int) bool { return bit(o.a, w-1-i) }) })
	tested("s_bcnt1_i32_b#", "u32 = u#", func(o *operands) int64 { return count(o.a) })
	tested("s_bcnt0_i32_b#", "u32 = u#", func(o *operands) int64 { return int64(w) - count(o.a) })
	quiet("s_ff0_i32_b#", "u32 = u#", func(o *operands) int64 { return firstBit(o.a, w, false, false) })
	quiet("s_ff1_i32_b# v_ffbl_b#", "u32 = u#", func(o *operands) int64 { return firstBit(o.a, w, false, true) })
	quiet("s_flbit_i32_b# v_ffbh_u#", "u32 = u#", func(o *operands) int64 { return firstBit(o.a, w, true, true) })
	quiet("s_flbit_i32_i# s_flbit_i# v_ffbh_i#", "u32 = i#", func(o *operands) int64 { return firstBit(o.a, w, true, o.a >= 0) })
	quiet("s_bitset0_b#", "u# = u32 u#; old", func(o *operands) int64 { return o.b &^ (1 << place(o.a)) })
	quiet("s_bitset1_b#", "u# = u32 u#; old", func(o *operands) int64 { return o.b | 1<<place(o.a) })
	for name, wanted := range map[string]bool{"s_bitcmp0_b#": false, "s_bitcmp1_b#": true} {
		quiet(name, "= u# u32", func(o *operands) int64 {
			o.flag = bit(o.a, place(o.b)) == wanted
			return 0
		})
	}
	tested("s_lshl_b#", "u# = u# u32", func(o *operands) int64 { return o.a << place(o.b) })
	tested("s_lshr_b#", "u# = u# u32", func(o *operands) int64 { return int64(uint64(o.a) >> place(o.b)) })
	tested("s_ashr_i#", "u# = i# u32", func(o *operands) int64 { return o.a >> place(o.b) })
	quiet("s_bfm_b# v_bfm_b#", "u# = u32 u32", func(o *operands) int64 { return (1<<place(o.a) - 1) << place(o.b) })
	tested("s_bfe_u#", "u# = u# u32", func(o *operands) int64 { return extract(o.a, place(o.b), int(o.b>>16&127), false) })
	tested("s_bfe_i#", "u# = i# u32", func(o *operands) int64 { return extract(o.a, place(o.b), int(o.b>>16&127), true) })
}

// overflowing sets the flag where the exact result does not fit in a kind.
func overflowing(k kind, f func(o *operands) int64) func(o *operands) int64 {
	return func(o *operands) int64 {
		n := f(o)
		o.flag = k.saturate(n) != n
		return n
	}
}

func stateScalarArithmetic() {
	for _, k := range []kind{"u32", "i32"} {
		signature := fmt.Sprintf("%s = %[1]s %[1]s", k)
		state("s_add_"+string(k), signature, overflowing(k, func(o *operands) int64 { return o.a + o.b }))
		state("s_sub_"+string(k), signature, overflowing(k, func(o *operands) int64 { return o.a - o.b }))
		state("s_mul_hi_"+string(k)+" v_mul_hi_"+string(k), signature, func(o *operands) int64 { return o.a * o.b >> 32 })
		state("s_min_"+string(k), signature, func(o *operands) int64 {
			o.flag = o.a < o.b
			return min(o.a, o.b)
		})
		state("s_max_"+string(k), signature, func(o *operands) int64 {
			o.flag = o.a > o.b
			return max(o.a, o.b)
		})
	}
	const two = "u32 = u32 u32"
	state("s_addc_u32", two, overflowing("u32", func(o *operands) int64 { return o.a + o.b + truth(o.flag) }))
	state("s_subb_u32", two, overflowing("u32", func(o *operands) int64 { return o.a - o.b - truth(o.flag) }))
	for n := 1; n <= 4; n++ {
		state(fmt.Sprintf("s_lshl%d_add_u32", n), two, overflowing("u32", func(o *operands) int64 { return o.a<<n + o.b }))
	}
	state("s_mul_i32 v_mul_lo_u32 v_mul_lo_i32", two, func(o *operands) int64 { return o.a * o.b })
	magnitude := func(o *operands) int64 {
		n := int64(int32(o.a - o.b))
		o.flag = n != 0
		return max(n, -n)
	}
	state("s_abs_i32", "i32 = i32", magnitude)
	state("s_absdiff_i32", "i32 = i32 i32", magnitude)
	state("s_sext_i32_i8", "i32 = i8", func(o *operands) int64 { return o.a })
	state("s_sext_i32_i16", "i32 = i16", func(o *operands) int64 { return o.a })
	state("s_pack_ll_b32_b16", two, func(o *operands) int64 { return o.a&0xffff | o.b<<16 })
	state("s_pack_lh_b32_b16", two, func(o *operands) int64 { return o.a&0xffff | o.b&^0xffff })
	state("s_pack_hh_b32_b16", two, func(o *operands) int64 { return o.a>>16 | o.b&^0xffff })
	state("s_bitreplicate_b64_b32", "u64 = u32", func(o *operands) int64 { return fromBits(64, func(i int) bool { return bit(o.a, i/2) }) })

	// The short forms have their second operand in the instruction.
	state("s_movk_i32", "u32 = u16; k0", func(o *operands) int64 { return o.a })
	state("s_cmovk_i32", "u32 = u16 u32; k0 old", func(o *operands) int64 { return []int64{o.b, o.a}[truth(o.flag)] })
	state("s_addk_i32", "i32 = i16 i32; k0 old", overflowing("i32", func(o *operands) int64 { return o.a + o.b }))
	state("s_mulk_i32", "i32 = i16 i32; k0 old", func(o *operands) int64 { return o.a * o.b })
	for name, relation := range relations {
		for _, letter := range []string{"u", "i"} {
			state("s_cmpk_"+name+"_"+letter+"32", fmt.Sprintf("= %s32 %[1]s16; k1", letter), func(o *operands) int64 {
				o.flag = relation(o.a < o.b, o.a == o.b)
				return 0
			})
		}
	}
}

func stateVectorBits() {
	const one, two, three = "u32 = u32", "u32 = u32 u32", "u32 = u32 u32 u32"
	for name, f := range logic {
		state("v_"+name+"_b32", two, func(o *operands) int64 { return f(o.a, o.b) })
	}
	state("v_mov_b32", one, func(o *operands) int64 { return o.a })
	state("v_not_b32", one, func(o *operands) int64 { return ^o.a })
	state("v_cndmask_b32", "u32 = f32 f32; carryin raw", func(o *operands) int64 { return []int64{o.a, o.b}[truth(o.flag)] })
	state("v_bcnt_u32_b32", two, func(o *operands) int64 { return count(o.a) + o.b })
	state("v_bfe_i32", "u32 = i32 u32 u32", func(o *operands) int64 { return extract(o.a, int(o.b%32), int(o.c%32), true) })
	for name, f := range map[string]func(a, b, c int64) int64{
		"v_bfe_u32":       func(a, b, c int64) int64 { return extract(a, int(b%32), int(c%32), false) },
		"v_bfi_b32":       func(a, b, c int64) int64 { return a&b | ^a&c },
		"v_or3_b32":       func(a, b, c int64) int64 { return a | b | c },
		"v_xor3_b32":      func(a, b, c int64) int64 { return a ^ b ^ c },
		"v_and_or_b32":    func(a, b, c int64) int64 { return a&b | c },
		"v_lshl_or_b32":   func(a, b, c int64) int64 { return a<<(b%32) | c },
		"v_add3_u32":      func(a, b, c int64) int64 { return a + b + c },
		"v_xad_u32":       func(a, b, c int64) int64 { return (a ^ b) + c },
		"v_lshl_add_u32":  func(a, b, c int64) int64 { return a<<(b%32) + c },
		"v_add_lshl_u32":  func(a, b, c int64) int64 { return (a + b) << (c % 32) },
		"v_alignbit_b32":  func(a, b, c int64) int64 { return (a<<32 | b) >> (c % 32) },
		"v_alignbyte_b32": func(a, b, c int64) int64 { return (a<<32 | b) >> (c % 4 * 8) },
	} {
		state(name, three, func(o *operands) int64 { return f(o.a, o.b, o.c) })
	}
	for width, counter := range map[int64]string{16: "u16", 32: "u32", 64: "u32"} {
		for name, shift := range map[string]func(n, by int64) int64{
			"lshlrev_b": func(n, by int64) int64 { return n << by },
			"lshrrev_b": func(n, by int64) int64 { return int64(uint64(n) >> by) },
			"ashrrev_i": func(n, by int64) int64 { return n >> by },
		} {
			k := fmt.Sprint(strings.Replace(name[8:], "b", "u", 1), width)
			stateVector(fmt.Sprint(name, width), k+" = "+counter+" "+k+";", func(o *operands) int64 { return shift(o.b, o.a%width) })
		}
	}
}

// stateVector states an instruction and its packed form, where they exist.
func stateVector[T int64 | float64](name, signature string, f func(o *operands) T) {
	state("v_"+name, signature, f)
	state("v_pk_"+strings.Replace(name, "_nc", "", 1), signature+" packed", f)
}

// stateVectorArithmetic writes # for u or i.
func stateVectorArithmetic(letter string) {
	lettered := strings.NewReplacer("#", letter).Replace
	add := func(name, signature string, f func(a, b, c int64) int64) {
		stateVector(lettered(name), lettered(signature), func(o *operands) int64 { return f(o.a, o.b, o.c) })
	}
	mad := func(a, b, c int64) int64 { return a*b + c }
	for _, k := range []string{"#16", "#32"} {
		two := fmt.Sprintf("%s = %[1]s %[1]s", k)
		add("add_nc_"+k, two+"; saturates", func(a, b, _ int64) int64 { return a + b })
		add("sub_nc_"+k, two+"; saturates", func(a, b, _ int64) int64 { return a - b })
		add("subrev_nc_"+k, two+"; saturates", func(a, b, _ int64) int64 { return b - a })
		add("min_"+k, two+";", func(a, b, _ int64) int64 { return min(a, b) })
		add("max_"+k, two+";", func(a, b, _ int64) int64 { return max(a, b) })
		for i, name := range []string{"min3_", "med3_", "max3_"} {
			add(name+k, two+" "+k+";", func(a, b, c int64) int64 { return slices.Sorted(slices.Values([]int64{a, b, c}))[i] })
		}
	}
	add("mul_lo_#16", "#16 = #16 #16;", mad)
	add("mad_#16", "#16 = #16 #16 #16; saturates", mad)
	add("mad_#32_#16", "#32 = #16 #16 #32; saturates", mad)
	add("mul_#32_#24", "#32 = #24 #24; saturates", mad)
	add("mad_#32_#24", "#32 = #24 #24 #32; saturates", mad)
	add("mul_hi_#32_#24", "#32 = #24 #24;", func(a, b, _ int64) int64 { return a * b >> 32 })
	add("cvt_pk_#16_#32", "u32 = #32 #32;", func(a, b, _ int64) int64 {
		k := kind(lettered("#16"))
		return k.saturate(a)&0xffff | k.saturate(b)<<16
	})
	for _, n := range []int{2, 4, 8} {
		k := kind(fmt.Sprint(letter, 32/n))
		dot := func(a, b, c int64) int64 {
			for at := 0; at < 32; at += k.width() {
				c += k.integer(uint64(a>>at)) * k.integer(uint64(b>>at))
			}
			return c
		}
		add(fmt.Sprintf("dot%d_#32_%s", n, k), "#32 = u32 u32 #32; saturates", dot)
		add(fmt.Sprintf("dot%dc_#32_%s", n, k), "#32 = u32 u32 #32; old", dot)
	}
	state(lettered("v_mad_#64_#32"), lettered("#64 = #32 #32 #64; carry saturates"), func(o *operands) int64 {
		sum, least, most := big.NewInt(o.c), big.NewInt(-1<<63), big.NewInt(1<<63-1)
		if letter == "u" {
			sum.SetUint64(uint64(o.c))
			least.SetInt64(0)
			most.SetUint64(1<<64 - 1)
		}
		sum.Add(sum, new(big.Int).Mul(big.NewInt(o.a), big.NewInt(o.b)))
		o.flag = sum.Bit(64) != 0
		if o.clamp && sum.Cmp(least) < 0 {
			sum = least
		} else if o.clamp && sum.Cmp(most) > 0 {
			sum = most
		}
		return int64(sum.And(sum, new(big.Int).SetUint64(1<<64-1)).Uint64())
	})
}

func stateCarries() {
	for name, f := range map[string]func(a, b, carry int64) int64{
		"add":    func(a, b, carry int64) int64 { return a + b + carry },
		"sub":    func(a, b, carry int64) int64 { return a - b - carry },
		"subrev": func(a, b, carry int64) int64 { return b - a - carry },
	} {
		const signature = "u32 = u32 u32; saturates carry"
		state("v_"+name+"_co_u32", signature, overflowing("u32", func(o *operands) int64 { return f(o.a, o.b, 0) }))
		state("v_"+name+"_co_ci_u32", signature+" carryin", overflowing("u32", func(o *operands) int64 { return f(o.a, o.b, truth(o.flag)) }))
	}
}

func distances(a, b int64, width int, masked bool) (sum int64) {
	for at := 0; at < 32; at += width {
		if p, q := extract(a, at, width, false), extract(b, at, width, false); q != 0 || !masked {
			sum += max(p-q, q-p)
		}
	}
	return sum
}

func stateBytes() {
	const three = "u32 = u32 u32 u32"
	for name, width := range map[string]int{"v_sad_u8": 8, "v_msad_u8": 8, "v_sad_u16": 16, "v_sad_u32": 32} {
		state(name, three+"; saturates", func(o *operands) int64 { return distances(o.a, o.b, width, name[2] == 'm') + o.c })
	}
	state("v_sad_hi_u8", three+"; saturates", func(o *operands) int64 { return distances(o.a, o.b, 8, false)<<16 + o.c })
	for _, name := range []string{"v_qsad_pk_u16_u8", "v_mqsad_pk_u16_u8"} {
		state(name, "u64 = u64 u32 u64", func(o *operands) (sums int64) {
			for i := range 4 {
				sums |= (distances(o.a>>(8*i), o.b, 8, name[2] == 'm') + o.c>>(16*i)) & 0xffff << (16 * i)
			}
			return sums
		})
	}
	eachByte := func(f func(o *operands, at int) int64) func(o *operands) int64 {
		return func(o *operands) int64 { return f(o, 0) | f(o, 8)<<8 | f(o, 16)<<16 | f(o, 24)<<24 }
	}
	state("v_lerp_u8", three, eachByte(func(o *operands, at int) int64 { return (o.a>>at&255 + o.b>>at&255 + o.c>>at&1) / 2 }))
	state("v_perm_b32", three, eachByte(func(o *operands, at int) int64 {
		both, selector := o.a<<32|o.b, int(o.c>>at&255)
		switch {
		case selector < 8:
			return both >> (8 * selector) & 255
		case selector < 12:
			return 255 * truth(bit(both, 16*(selector-8)+15))
		}
		return 255 * truth(selector > 12)
	}))
	state("v_sat_pk_u8_i16", "u32 = u32; plain", func(o *operands) int64 {
		return kind("u8").saturate(int64(int16(o.a))) | kind("u8").saturate(int64(int16(o.a>>16)))<<8
	})
}
