package softfloat

import (
	"math"
	"math/big"
	"testing"

	"github.com/x448/float16"
)

// singles calls visit on the edges in many modes, then on every f16 or on
// random wider values.
func singles(l layout, visit func(a uint64, x float64, mode uint32)) {
	s := newSource()
	try := func(a uint64) {
		mode := s.mode()
		visit(a, l.value(a, mode), mode)
	}
	for range 200 {
		for _, a := range l.edges() {
			try(a)
		}
	}
	for a := range uint64(1 << 16) {
		if l != f16 {
			a = s.operand(l)
		}
		try(a)
	}
}

// converted rounds x by the mode.
func (l layout) converted(x float64, scale int, mode uint32) float64 {
	if !finite(x) {
		return x
	}
	return l.round(new(big.Float).SetMantExp(big.NewFloat(x), scale), mode)
}

func TestIntegral(t *testing.T) {
	test := func(name string, want func(float64) float64, builtins ...any) {
		eachWidth(func(l layout, call caller) {
			singles(l, func(a uint64, x float64, mode uint32) { l.check(t, name, call(mode, a), want(x), mode, a) })
		}, builtins...)
	}
	test("floor", math.Floor, Floor16, Floor32, Floor64)
	test("ceil", math.Ceil, Ceil16, Ceil32, Ceil64)
	test("trunc", math.Trunc, Trunc16, Trunc32, Trunc64)
	test("rndne", math.RoundToEven, RoundEven16, RoundEven32, RoundEven64)
}

func TestFract(t *testing.T) {
	eachWidth(func(l layout, fract caller) {
		singles(l, func(a uint64, x float64, mode uint32) {
			want := min(math.Abs(l.fma(math.Floor(x), -1, x, 0, mode)), 1-math.Ldexp(1, -l.fraction-1))
			l.check(t, "fract", fract(mode, a), want, mode, a)
		})
	}, Fract16, Fract32, Fract64)
}

func TestFrexp(t *testing.T) {
	eachWidth(func(l layout, mantissa caller) {
		singles(l, func(a uint64, x float64, mode uint32) {
			want, _ := math.Frexp(x)
			l.check(t, "frexp_mant", mantissa(mode, a), want, mode, a)
		})
	}, FrexpMant16, FrexpMant32, FrexpMant64)
	eachWidth(func(l layout, exponent caller) {
		singles(l, func(a uint64, x float64, mode uint32) {
			if _, want := math.Frexp(x); int32(exponent(mode, a)) != int32(want) {
				t.Fatalf("%s frexp_exp %#x in mode %#x = %#x, want %d", l.name, a, mode, exponent(mode, a), want)
			}
		})
	}, FrexpExp16, FrexpExp32, FrexpExp64)
}

// withInteger calls the form for l of a built-in that takes a float and an integer.
func withInteger(l layout, r16, r32 func(a, n, mode uint32) uint32, r64 func(a uint64, n, mode uint32) uint64, a uint64, n, mode uint32) uint64 {
	switch l {
	case f16:
		return uint64(r16(uint32(a)|0xa5a50000, n, mode))
	case f32:
		return uint64(r32(uint32(a), n, mode))
	}
	return r64(a, n, mode)
}

func TestLdexp(t *testing.T) {
	s := newSource()
	for _, l := range []layout{f16, f32, f64} {
		singles(l, func(a uint64, x float64, mode uint32) {
			n := []int{s.IntN(9) - 4, s.IntN(6*l.bias()) - 3*l.bias(), math.MinInt32, math.MaxInt32}[s.IntN(4)]
			got := withInteger(l, Ldexp16, Ldexp32, Ldexp64, a, uint32(n), mode)
			l.check(t, "ldexp", got, l.converted(x, min(max(n, -9999), 9999), mode), mode, a, uint64(n))
		})
	}
}

func TestOutputModifier(t *testing.T) {
	for _, l := range []layout{f16, f32, f64} {
		singles(l, func(a uint64, _ float64, mode uint32) {
			for omod, scale := range []int{0, 1, 2, -1} {
				want := l.value(a, DefaultMode)
				if omod != 0 && mode>>9&1 == 0 && mode>>l.modeShift&0x20 == 0 {
					want = l.converted(want, scale, mode)
					if l.value(a, 0) == 0 {
						want = 0
					}
				}
				got := withInteger(l, OutputModifier16, OutputModifier32, OutputModifier64, a, uint32(omod), mode)
				l.check(t, "omod", got, want, mode, a, uint64(omod))
			}
		})
	}
}

func TestConvertBetweenFloats(t *testing.T) {
	s := newSource()
	for _, c := range []struct {
		from, to layout
		function any
		force    uint32
	}{{f16, f32, F16ToF32, 0}, {f32, f16, F32ToF16, 0}, {f32, f16, F32ToF16RTZ, 0xc}, {f32, f64, F32ToF64, 0}, {f64, f32, F64ToF32, 0}} {
		call := c.from.caller(c.function)
		singles(c.from, func(a uint64, _ float64, mode uint32) {
			if c.to.width < c.from.width && s.IntN(2) == 0 { // close to a tie
				low := s.operand(c.to)
				a = s.near(c.from, (c.to.value(low, DefaultMode)+c.to.value(low+1, DefaultMode))/2)
			}
			c.to.check(t, "from "+c.from.name, call(mode, a), c.to.converted(c.from.value(a, mode), 0, mode|c.force), mode, a)
		})
	}
}

func TestHalvesAgreeWithFloat16(t *testing.T) {
	for h := range uint32(1 << 16) {
		wide := math.Float32bits(float16.Frombits(uint16(h)).Float32())
		if got := F16ToF32(h, DefaultMode); got != wide {
			t.Fatalf("F16ToF32(%#x) = %#x, want %#x", h, got, wide)
		}
		for _, a := range []uint32{wide, wide + 0xfff, wide + 0x1000, wide + 0x1001, h<<16 | h} {
			if got, want := F32ToF16(a, DefaultMode), float16.Fromfloat32(math.Float32frombits(a)).Bits(); got != uint32(want) {
				t.Fatalf("F32ToF16(%#x) = %#x, want %#x", a, got, want)
			}
		}
	}
}

func TestConvertFromIntegers(t *testing.T) {
	s := newSource()
	for n := int32(math.MinInt16); n <= math.MaxUint16; n++ {
		mode := s.mode()
		f16.check(t, "from int", uint64(I32ToF16(uint32(n), mode)), f16.converted(float64(n), 0, mode), mode, uint64(n))
		a := s.Uint32()>>s.IntN(32)<<s.IntN(32) - s.Uint32N(2)
		f32.check(t, "from int", uint64(I32ToF32(a, mode)), f32.converted(float64(int32(a)), 0, mode), mode, uint64(a))
		f32.check(t, "from uint", uint64(U32ToF32(a, mode)), f32.converted(float64(a), 0, mode), mode, uint64(a))
	}
}

func TestConvertToIntegers(t *testing.T) {
	singles(f32, func(a uint64, x float64, mode uint32) {
		if math.IsNaN(x) {
			return
		}
		check := func(name string, got int32, want, low, high float64) {
			want = min(max(want, low), high)
			if float64(got) != want {
				t.Fatalf("%s %#x in mode %#x = %d, want %v", name, a, mode, got, want)
			}
		}
		byMode := []func(float64) float64{math.RoundToEven, math.Ceil, math.Floor, math.Trunc}[mode&3]
		check("flr", int32(F32ToI32Floor(uint32(a), mode)), math.Floor(x), math.MinInt32, math.MaxInt32)
		check("rpi", int32(F32ToI32Nearest(uint32(a), mode)), math.Floor(x+0.5), math.MinInt32, math.MaxInt32)
		check("u8", int32(F32ToU8(uint32(a), mode)), byMode(x), 0, 255)
		check("snorm", int32(int16(F32ToSnorm16(uint32(a), mode))), math.RoundToEven(x*32767), -32767, 32767)
		check("unorm", int32(F32ToUnorm16(uint32(a), mode)), math.RoundToEven(x*65535), 0, 65535)
	})
}
