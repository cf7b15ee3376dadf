package softfloat

import (
	"math"
	"testing"
)

// draws is the number of random cases for one built-in.
const draws = 60_000

// pairs calls visit on all pairs of edges in every rounding and denormal
// mode, and then on random pairs.
func pairs(l layout, visit func(a, b uint64, mode uint32)) {
	for m := range uint32(16) {
		for _, a := range l.edges() {
			for _, b := range l.edges() {
				visit(a, b, (m&3|m>>2<<4)<<l.modeShift)
			}
		}
	}
	s := newSource()
	for range draws {
		a, b := s.operand(l), s.operand(l)
		switch s.IntN(6) {
		case 0, 1:
			b = s.near(l, l.value(a, DefaultMode))
		case 2: // the product is about the smallest normal number
			b = s.near(l, math.Ldexp(1, 1-l.bias())/l.value(a, DefaultMode))
		}
		visit(a, b, s.mode())
	}
}

func TestAdd(t *testing.T) {
	eachWidth(func(l layout, add caller) {
		pairs(l, func(a, b uint64, mode uint32) {
			l.check(t, "add", add(mode, a, b), l.fma(l.value(a, mode), 1, l.value(b, mode), 0, mode), mode, a, b)
		})
	}, Add16, Add32, Add64)
}

func TestMul(t *testing.T) {
	eachWidth(func(l layout, mul caller) {
		pairs(l, func(a, b uint64, mode uint32) {
			x, y := l.value(a, mode), l.value(b, mode)
			want := x * y
			if finite(x, y) {
				want = l.round(exact(0).Mul(exact(x), exact(y)), mode)
			}
			l.check(t, "mul", mul(mode, a, b), want, mode, a, b)
		})
	}, Mul16, Mul32, Mul64)
}

func TestFMA(t *testing.T) {
	s := newSource()
	eachWidth(func(l layout, fma caller) {
		pairs(l, func(a, b uint64, mode uint32) {
			x, y := l.value(a, mode), l.value(b, mode)
			for _, c := range []uint64{s.operand(l), s.near(l, x*y)} {
				l.check(t, "fma", fma(mode, a, b, c), l.fma(x, y, l.value(c, mode), 0, mode), mode, a, b, c)
			}
		})
	}, FMA16, FMA32, FMA64)
}

func TestDot2RoundsOnce(t *testing.T) {
	s := newSource()
	for range draws {
		var packed [2]uint64
		var halves [4]float64
		for i := range halves {
			h := s.operand(f16)
			packed[i%2] |= h << (i / 2 * 16)
			halves[i] = f16.value(h, DefaultMode)
		}
		first, second := halves[0]*halves[1], halves[2]*halves[3]
		c, mode := s.near(f32, []float64{first, first + second}[s.IntN(2)]), s.mode()
		addend := f32.value(c, 0)
		want := first + second + addend
		if finite(want) {
			sum := exact(first)
			want = f32.round(sum.Add(sum, exact(second)).Add(sum, exact(addend)), 0)
		}
		f32.check(t, "dot2", f32.caller(Dot2F16)(mode, packed[0], packed[1], c), want, mode, packed[0], packed[1], c)
	}
}

func TestMinMax(t *testing.T) {
	test := func(name string, pick func(x, y float64) float64) func(layout, caller) {
		return func(l layout, call caller) {
			pairs(l, func(a, b uint64, mode uint32) {
				x, y := l.value(a, mode), l.value(b, mode)
				signals := func(a uint64) bool {
					return mode>>9&1 != 0 && math.IsNaN(l.value(a, mode)) && a>>(l.fraction-1)&1 == 0
				}
				if math.IsNaN(x) && !signals(a) {
					x = y
				} else if math.IsNaN(y) && !signals(b) {
					y = x
				}
				l.check(t, name, call(mode, a, b), l.nearest(pick(x, y), mode), mode, a, b)
			})
		}
	}
	eachWidth(test("min", func(x, y float64) float64 { return min(x, y) }), Min16, Min32, Min64)
	eachWidth(test("max", func(x, y float64) float64 { return max(x, y) }), Max16, Max32, Max64)
}

func TestMedian(t *testing.T) {
	s := newSource()
	eachWidth(func(l layout, med3 caller) {
		pairs(l, func(a, b uint64, mode uint32) {
			c := s.operand(l)
			x, y, z := l.value(a, mode), l.value(b, mode), l.value(c, mode)
			if top := max(x, y, z); !math.IsNaN(top) && top != 0 {
				l.check(t, "med3", med3(mode, a, b, c), l.nearest(max(min(x, y), min(max(x, y), z)), mode), mode, a, b, c)
			}
		})
	}, Med316, Med332)
}
