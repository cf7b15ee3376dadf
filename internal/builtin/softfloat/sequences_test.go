package softfloat

import (
	"math"
	"testing"
)

// The sequences are those that clang 19 emits for gfx1030.

const (
	negate32 = 1 << 31
	negate64 = 1 << 63
)

func divide32(n, d, mode uint32) uint32 {
	scaledD, _ := DivScale32(d, d, n, mode)
	scaledN, flag := DivScale32(n, d, n, mode)
	r := Rcp32(scaledD, mode)
	inner, minusD := mode|0x30, scaledD^negate32 // s_denorm_mode
	r = FMA32(FMA32(minusD, r, math.Float32bits(1), inner), r, r, inner)
	q := Mul32(scaledN, r, inner)
	q = FMA32(FMA32(minusD, q, scaledN, inner), r, q, inner)
	return DivFixup32(DivFmas32(FMA32(minusD, q, scaledN, inner), r, q, flag, mode), d, n, mode)
}

func divide64(n, d uint64, mode uint32) uint64 {
	scaledD, _ := DivScale64(d, d, n, mode)
	scaledN, flag := DivScale64(n, d, n, mode)
	r, minusD := Rcp64(scaledD, mode), scaledD^negate64
	for range 2 {
		r = FMA64(r, FMA64(minusD, r, math.Float64bits(1), mode), r, mode)
	}
	q := Mul64(scaledN, r, mode)
	return DivFixup64(DivFmas64(FMA64(minusD, q, scaledN, mode), r, q, flag, mode), d, n, mode)
}

func divide16(n, d, mode uint32) uint32 {
	q := FMAMix16(F16ToF32(n, mode), Rcp32(F16ToF32(d, mode), mode), 0, mode)
	return DivFixup16(q, d, n, mode)
}

func squareRoot32(a uint32) uint32 {
	const mode = DefaultMode
	small := math.Float32frombits(a) < 0x1p-96
	if small {
		a = Mul32(a, 0x4f800000, mode)
	}
	s := Sqrt32(a, mode)
	r := s
	if math.Float32frombits(FMA32((s-1)^negate32, s, a, mode)) <= 0 {
		r = s - 1
	}
	if math.Float32frombits(FMA32((s+1)^negate32, s, a, mode)) > 0 {
		r = s + 1
	}
	if small {
		r = Mul32(r, 0x37800000, mode)
	}
	if a<<1 == 0 || a == 0x7f800000 {
		return a
	}
	return r
}

func squareRoot64(a uint64) uint64 {
	const mode = DefaultMode
	var scale uint32
	if math.Float64frombits(a) < 0x1p-767 {
		scale = 128
	}
	a = Ldexp64(a, 2*scale, mode)
	y, oneHalf := Rsq64(a, mode), math.Float64bits(0.5)
	g, h := Mul64(a, y, mode), Mul64(y, oneHalf, mode)
	r := FMA64(h^negate64, g, oneHalf, mode)
	g, h = FMA64(g, r, g, mode), FMA64(h, r, h, mode)
	for range 2 {
		g = FMA64(FMA64(g^negate64, g, a, mode), h, g, mode)
	}
	if a<<1 == 0 || a == 0x7ff<<52 {
		return a
	}
	return Ldexp64(g, -scale, mode)
}

func TestDivisionSequences(t *testing.T) {
	eachWidth(func(l layout, divide caller) {
		pairs(l, func(n, d uint64, _ uint32) {
			for _, mode := range []uint32{DefaultMode, DefaultMode &^ 0x30} {
				x, y := l.value(n, mode), l.value(d, mode)
				want := x / y
				if l != f64 { // float64 is wide enough to round twice
					want = l.nearest(want, mode)
				}
				l.check(t, "division", divide(mode, n, d), want, mode, n, d)
			}
		})
	}, divide16, divide32, divide64)
}

func TestSquareRootSequences(t *testing.T) {
	singles(f32, func(a uint64, _ float64, _ uint32) {
		f32.check(t, "root", uint64(squareRoot32(uint32(a))), float64(float32(math.Sqrt(f32.value(a, DefaultMode)))), DefaultMode, a)
	})
	singles(f64, func(a uint64, _ float64, _ uint32) {
		f64.check(t, "root", squareRoot64(a), math.Sqrt(math.Float64frombits(a)), DefaultMode, a)
	})
}

// Integer division estimates 2^32/d from below and corrects twice.
func TestIntegerDivisionSequence(t *testing.T) {
	s := newSource()
	high := func(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }
	for range draws {
		n, d := ^(s.Uint32() >> s.IntN(32)), max(s.Uint32()>>s.IntN(32), 1)
		z := uint32(math.Float32frombits(Mul32(Rcp32(U32ToF32(d, DefaultMode), DefaultMode), 0x4f7ffffe, DefaultMode)))
		q := high(n, z+high(z, -d*z))
		for range 2 {
			if n-q*d >= d {
				q++
			}
		}
		if q != n/d {
			t.Fatalf("%d / %d = %d", n, d, q)
		}
	}
}

func TestDivFmasScalesBeforeRounding(t *testing.T) {
	s := newSource()
	for l, step := range map[layout]int{f32: 64, f64: 128} {
		pairs(l, func(a, b uint64, mode uint32) {
			c := s.operand(l)
			z, scale := l.value(c, DefaultMode), -step
			if math.Abs(z) >= 2 {
				scale = step
			}
			got := DivFmas64(a, b, c, true, mode)
			if l == f32 {
				got = uint64(DivFmas32(uint32(a), uint32(b), uint32(c), true, mode))
			}
			l.check(t, "div_fmas", got, l.fma(l.value(a, DefaultMode), l.value(b, DefaultMode), z, scale, mode), mode, a, b, c)
		})
	}
}
