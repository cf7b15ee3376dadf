package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	defineVectorBits()
	defineVectorSums()
	defineVectorProducts()
	defineVectorOrder()
	defineShortIntegers()
	defineByteSums()
}

func unaryOp(f func(*lifter, ir.Value) ir.Value) formula {
	return func(l *lifter, s sources) ir.Value { return f(l, s[0]) }
}

// chained is (s0 first s1) second s2.
func chained(first, second ir.Op) formula {
	return func(l *lifter, s sources) ir.Value { return l.Binary(second, l.Binary(first, s[0], s[1]), s[2]) }
}

func defineVectorBits() {
	for names, f := range map[string]formula{
		"v_mov_b32":     func(_ *lifter, s sources) ir.Value { return s[0] },
		"v_cndmask_b32": func(l *lifter, s sources) ir.Value { return l.Select(s[2], s[1], s[0]) },
		"v_not_b32":     func(l *lifter, s sources) ir.Value { return l.Not(s[0]) },
		"v_xnor_b32":    func(l *lifter, s sources) ir.Value { return l.Not(l.Xor(s[0], s[1])) },
		"v_and_b32":     binaryOp(ir.And),
		"v_or_b32":      binaryOp(ir.Or),
		"v_xor_b32":     binaryOp(ir.Xor),

		"v_lshlrev_b32 v_lshlrev_b64": reversed(binaryOp(ir.Shl)),
		"v_lshrrev_b32 v_lshrrev_b64": reversed(binaryOp(ir.ShrU)),
		"v_ashrrev_i32 v_ashrrev_i64": reversed(binaryOp(ir.ShrS)),

		"v_or3_b32":      chained(ir.Or, ir.Or),
		"v_xor3_b32":     chained(ir.Xor, ir.Xor),
		"v_and_or_b32":   chained(ir.And, ir.Or),
		"v_lshl_or_b32":  chained(ir.Shl, ir.Or),
		"v_add3_u32":     chained(ir.Add, ir.Add),
		"v_xad_u32":      chained(ir.Xor, ir.Add),
		"v_lshl_add_u32": chained(ir.Shl, ir.Add),
		"v_add_lshl_u32": chained(ir.Add, ir.Shl),

		"v_bfrev_b32":    unaryOp((*lifter).reverse),
		"v_ffbh_u32":     unaryOp((*lifter).firstFromTop),
		"v_ffbl_b32":     unaryOp((*lifter).firstFromBottom),
		"v_ffbh_i32":     unaryOp((*lifter).firstUnlikeSign),
		"v_bcnt_u32_b32": func(l *lifter, s sources) ir.Value { return l.Add(l.popCount(s[0]), s[1]) },

		"v_bfe_u32": func(l *lifter, s sources) ir.Value { return l.bitField(s[0], s[1], l.Masked(s[2], 31), false) },
		"v_bfe_i32": func(l *lifter, s sources) ir.Value { return l.bitField(s[0], s[1], l.Masked(s[2], 31), true) },
		"v_bfm_b32": func(l *lifter, s sources) ir.Value { return l.Shl(l.lowOnes(ir.I32, s[0]), s[1]) },
		"v_bfi_b32": func(l *lifter, s sources) ir.Value { return l.Or(l.And(s[1], s[0]), l.AndNot(s[2], s[0])) },

		"v_alignbit_b32":  func(l *lifter, s sources) ir.Value { return l.funnel(s[0], s[1], l.shiftAmount(s[2])) },
		"v_alignbyte_b32": func(l *lifter, s sources) ir.Value { return l.funnel(s[0], s[1], l.Up(l.shiftAmount(s[2]), 3)) },
		"v_perm_b32":      (*lifter).permuteBytes,
	} {
		defineVector(names, f)
	}
}

// shiftAmount applies op_sel to the third source of v_alignbit and v_alignbyte.
func (l *lifter) shiftAmount(v ir.Value) ir.Value {
	if l.in.OpSel != 0 {
		return l.Down(v, 16)
	}
	return v
}

// funnel shifts high:low right by a count modulo 32.
func (l *lifter) funnel(high, low, count ir.Value) ir.Value {
	if n, ok := l.Constant(count); ok && n%32 != 0 {
		return l.Or(l.ShrU(low, count), l.Up(high, 32-uint32(n%32)))
	}
	return l.Or(l.ShrU(low, count), l.Shl(l.Up(high, 1), l.Not(count)))
}

// permuteBytes: selectors 0 to 7 pick a byte of s0:s1, 8 to 11 the sign of an
// odd byte, 12 gives zero and the rest all ones.
func (l *lifter) permuteBytes(s sources) ir.Value {
	word := func(selector ir.Value, highFrom uint32) ir.Value {
		return l.Select(l.LtU(selector, l.Word(highFrom)), s[1], s[0])
	}
	result := l.Word(0)
	for i := range uint32(4) {
		selector := l.Bits(s[2], 8*i, 8)
		picked := l.ShrU(word(selector, 4), l.Up(selector, 3))
		sign := l.Bit(l.ShrU(word(selector, 10), l.Up(selector, 4)), 15)
		ones := l.Select(l.LtU(selector, l.Word(12)), sign, l.Not(l.Is(selector, 12)))
		picked = l.Select(l.LtU(selector, l.Word(8)), l.Masked(picked, 0xff), l.Select(ones, l.Word(0xff), l.Word(0)))
		result = l.Or(result, l.Up(picked, 8*i))
	}
	return result
}

// clampedTo replaces a result that overflowed, if the instruction has clamp.
func (l *lifter) clampedTo(limit uint64, overflowed, v ir.Value) ir.Value {
	if !l.has(isa.Clamp) {
		return v
	}
	return l.Select(overflowed, l.Like(v, limit), v)
}

// signedSum is x + y, or x - y where y is the subtrahend's complement.
func (l *lifter) signedSum(x, y, sum ir.Value) ir.Value {
	if !l.has(isa.Clamp) {
		return sum
	}
	sign := l.Type(sum).SignBit()
	return l.Select(l.addOverflows(x, y, sum), l.Select(l.negative(x), l.Like(x, sign), l.Like(x, sign-1)), sum)
}

func (l *lifter) unsignedSum(x, y ir.Value) ir.Value {
	sum := l.Add(x, y)
	if !l.has(isa.Clamp) {
		return sum
	}
	return l.clampedTo(^uint64(0), l.LtU(sum, x), sum)
}

// withCarry is a formula that also gives a condition for the Carry operand.
type withCarry func(l *lifter, s sources) (result, carry ir.Value)

func defineWithCarry(names string, f withCarry) {
	define(names, func(l *lifter) {
		s, lanes := l.sources()
		result, carry := f(l, s)
		l.result(result, lanes)
		if l.in.Carry.Dwords != 0 {
			l.maskResult(l.in.Carry.Reg, carry, lanes)
		}
	})
}

func defineVectorSums() {
	carryIn := func(l *lifter, s sources) ir.Value {
		if s[2] == 0 {
			return l.Truth(false)
		}
		return s[2]
	}
	subtract := func(l *lifter, s sources) (_, _ ir.Value) {
		difference, borrow := l.subWithBorrow(s[0], s[1], carryIn(l, s))
		return l.clampedTo(0, borrow, difference), borrow
	}
	defineWithCarry("v_add_co_u32 v_add_co_ci_u32", func(l *lifter, s sources) (_, _ ir.Value) {
		sum, carry := l.addWithCarry(s[0], s[1], carryIn(l, s))
		return l.clampedTo(^uint64(0), carry, sum), carry
	})
	defineWithCarry("v_sub_nc_u32 v_sub_co_u32 v_sub_co_ci_u32", subtract)
	defineWithCarry("v_subrev_nc_u32 v_subrev_co_u32 v_subrev_co_ci_u32", func(l *lifter, s sources) (_, _ ir.Value) {
		return subtract(l, sources{s[1], s[0], s[2]})
	})
	defineVector("v_add_nc_u32", func(l *lifter, s sources) ir.Value { return l.unsignedSum(s[0], s[1]) })
	defineVector("v_add_nc_i32", func(l *lifter, s sources) ir.Value { return l.signedSum(s[0], s[1], l.Add(s[0], s[1])) })
	defineVector("v_sub_nc_i32", func(l *lifter, s sources) ir.Value { return l.signedSum(s[0], l.Not(s[1]), l.Sub(s[0], s[1])) })
}

// signedness has what differs between the two readings of an integer.
type signedness struct {
	letter         string
	signed         bool
	high, min, max ir.Op
}

var signednesses = [...]signedness{{"u", false, ir.MulHighU, ir.MinU, ir.MaxU}, {"i", true, ir.MulHighS, ir.MinS, ir.MaxS}}

func (l *lifter) widened(k signedness, v ir.Value) ir.Value {
	if k.signed {
		return l.WidenSigned(v)
	}
	return l.Widen(v)
}

func (l *lifter) wideProduct(k signedness, x, y ir.Value) ir.Value {
	return l.Pack(l.Mul(x, y), l.Binary(k.high, x, y))
}

// sumOfProducts adds to s2 the products of the first count fields of s0 and
// s1. With clamp, the exact sum is saturated.
func (l *lifter) sumOfProducts(k signedness, width, count uint32, s sources) ir.Value {
	sum, clamp := s[2], l.has(isa.Clamp)
	if sum == 0 {
		sum = l.Word(0)
	}
	if clamp {
		sum = l.widened(k, sum)
	}
	for i := range count {
		x, y := l.field(s[0], i*width, width, k.signed), l.field(s[1], i*width, width, k.signed)
		if clamp {
			sum = l.Add(sum, l.wideProduct(k, x, y))
		} else {
			sum = l.Add(l.Mul(x, y), sum)
		}
	}
	if clamp {
		return l.Low(l.saturate(sum, 32, k.signed))
	}
	return sum
}

func dot(k signedness, width, count uint32) formula {
	return func(l *lifter, s sources) ir.Value { return l.sumOfProducts(k, width, count, s) }
}

func defineVectorProducts() {
	defineVector("v_mul_lo_u32 v_mul_lo_i32", binaryOp(ir.Mul))
	defineVector("v_dot4c_i32_i8", accumulating(dot(signednesses[1], 8, 4)))
	for _, k := range signednesses {
		word := k.letter + "32_" + k.letter
		defineVector("v_mul_hi_"+k.letter+"32", binaryOp(k.high))
		defineVector("v_mul_"+word+"24 v_mad_"+word+"24", dot(k, 24, 1))
		defineVector("v_mad_"+word+"16", dot(k, 16, 1))
		defineVector("v_mul_hi_"+word+"24", func(l *lifter, s sources) ir.Value {
			return l.Binary(k.high, l.field(s[0], 0, 24, k.signed), l.field(s[1], 0, 24, k.signed))
		})
		defineDot("v_dot2_"+word+"16", dot(k, 16, 2))
		defineDot("v_dot4_"+word+"8", dot(k, 8, 4))
		defineDot("v_dot8_"+word+"4", dot(k, 4, 8))
		defineWithCarry("v_mad_"+k.letter+"64_"+k.letter+"32", func(l *lifter, s sources) (_, _ ir.Value) {
			product := l.wideProduct(k, s[0], s[1])
			// In halves, because compilers often want only the low one.
			low, carry := l.addWithCarry(l.Low(product), l.Low(s[2]), l.Truth(false))
			high, carry := l.addWithCarry(l.High(product), l.High(s[2]), carry)
			if k.signed { // the carry is bit 64 of the 65-bit signed sum
				return l.signedSum(product, s[2], l.Pack(low, high)), l.Xor(carry, l.negative(l.Xor(product, s[2])))
			}
			return l.clampedTo(^uint64(0), carry, l.Pack(low, high)), carry
		})
	}
}

func median(k signedness) formula {
	return func(l *lifter, s sources) ir.Value {
		return l.Binary(k.max, l.Binary(k.min, s[0], s[1]), l.Binary(k.min, l.Binary(k.max, s[0], s[1]), s[2]))
	}
}

// orderFormulas are the instructions that pick one of their operands.
func orderFormulas(k signedness) map[string]formula {
	return map[string]formula{"min": binaryOp(k.min), "max": binaryOp(k.max),
		"min3": chained(k.min, k.min), "max3": chained(k.max, k.max), "med3": median(k)}
}

func defineVectorOrder() {
	for _, k := range signednesses {
		for name, f := range orderFormulas(k) {
			defineVector("v_"+name+"_"+k.letter+"32", f)
		}
		narrow := func(l *lifter, v ir.Value) ir.Value {
			if k.signed {
				return l.saturate(v, 16, true)
			}
			return l.Binary(ir.MinU, v, l.Word(0xffff))
		}
		defineVector("v_cvt_pk_"+k.letter+"16_"+k.letter+"32", func(l *lifter, s sources) ir.Value {
			return l.packHalves(narrow(l, s[0]), narrow(l, s[1]))
		})
	}
	defineVector("v_sat_pk_u8_i16", func(l *lifter, s sources) ir.Value {
		return l.Or(l.saturate(l.SignedBits(s[0], 0, 16), 8, false), l.Up(l.saturate(l.SignedBits(s[0], 16, 16), 8, false), 8))
	})
}

// short is f on 16-bit operands. It works in 32 bits, where nothing overflows
// but the sign of an unsigned product.
func short(k signedness, f formula) formula {
	return func(l *lifter, s sources) ir.Value {
		for i, v := range s {
			if v != 0 {
				s[i] = l.field(v, 0, 16, k.signed)
			}
		}
		v := f(l, s)
		switch {
		case !l.has(isa.Clamp):
			return v
		case !k.signed && s[2] != 0:
			return l.Binary(ir.MinU, v, l.Word(0xffff))
		}
		return l.saturate(v, 16, k.signed)
	}
}

func defineShortIntegers() {
	both := func(name string, f formula) {
		defineVector("v_"+name, f)
		definePacked("v_pk_"+name, f)
	}
	for _, k := range signednesses {
		suffix := "_" + k.letter + "16"
		for name, f := range orderFormulas(k) {
			both(name+suffix, short(k, f))
		}
		both("mad"+suffix, short(k, chained(ir.Mul, ir.Add)))
		for name, op := range map[string]ir.Op{"add": ir.Add, "sub": ir.Sub} {
			defineVector("v_"+name+"_nc"+suffix, short(k, binaryOp(op)))
			definePacked("v_pk_"+name+suffix, short(k, binaryOp(op)))
		}
	}
	both("mul_lo_u16", binaryOp(ir.Mul))
	for name, op := range map[string]ir.Op{"lshlrev_b16": ir.Shl, "lshrrev_b16": ir.ShrU, "ashrrev_i16": ir.ShrS} {
		both(name, func(l *lifter, s sources) ir.Value {
			return l.Binary(op, l.field(s[1], 0, 16, op == ir.ShrS), l.Masked(s[0], 15))
		})
	}
}

// differences sums the distances between the fields of x and y. If masked,
// fields in which y is zero are left out.
func (l *lifter) differences(x, y ir.Value, width uint32, masked bool) ir.Value {
	sum := l.Word(0)
	for start := uint32(0); start < 32; start += width {
		p, q := l.Bits(x, start, width), l.Bits(y, start, width)
		distance := l.Sub(l.Binary(ir.MaxU, p, q), l.Binary(ir.MinU, p, q))
		if masked {
			distance = l.Select(l.Is(q, 0), q, distance)
		}
		sum = l.Add(sum, distance)
	}
	return sum
}

func defineByteSums() {
	for name, form := range map[string]struct {
		width, shift uint32
		masked       bool
	}{"v_sad_u8": {8, 0, false}, "v_sad_hi_u8": {8, 16, false}, "v_sad_u16": {16, 0, false}, "v_sad_u32": {32, 0, false}, "v_msad_u8": {8, 0, true}} {
		defineVector(name, func(l *lifter, s sources) ir.Value {
			return l.unsignedSum(l.Up(l.differences(s[0], s[1], form.width, form.masked), form.shift), s[2])
		})
	}
	// The quad forms slide a window of four bytes along their first operand.
	window := func(l *lifter, s sources, i uint32, masked bool) ir.Value {
		return l.differences(l.Low(l.Down(s[0], 8*i)), s[1], 8, masked)
	}
	for name, masked := range map[string]bool{"v_qsad_pk_u16_u8": false, "v_mqsad_pk_u16_u8": true} {
		defineVector(name, func(l *lifter, s sources) ir.Value {
			var sums [4]ir.Value
			for i := range uint32(4) {
				sum := l.Add(window(l, s, i, masked), l.Low(l.Bits(s[2], 16*i, 16)))
				sums[i] = l.clampedTo(0xffff, l.LtU(l.Word(0xffff), sum), sum)
			}
			return l.Pack(l.packHalves(sums[0], sums[1]), l.packHalves(sums[2], sums[3]))
		})
	}
	define("v_mqsad_u32_u8", func(l *lifter) {
		s, _ := l.sources()
		sums := l.words(l.in.Src[2])
		for i := range sums {
			sums[i] = l.unsignedSum(window(l, s, uint32(i), true), sums[i])
		}
		l.setWords(l.in.Dst, sums)
	})
	defineVector("v_lerp_u8", func(l *lifter, s sources) ir.Value {
		odd := l.Xor(s[0], s[1])
		mean := l.Add(l.And(s[0], s[1]), l.Masked(l.Down(odd, 1), 0x7f7f_7f7f))
		return l.Add(mean, l.Masked(l.And(odd, s[2]), 0x0101_0101))
	})
}
