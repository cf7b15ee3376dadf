package softfloat

import (
	"flag"
	"math"
	"math/big"
	"testing"
)

var exhaustive = flag.Bool("exhaustive", false, "try every f32 significand on the approximate instructions")

// turns is the sine of x turns, or with quarter = 1 the cosine. It reduces the
// angle exactly, so that the zeros are zeros.
func turns(x float64, quarter int) float64 {
	if !finite(x) {
		return math.NaN()
	}
	if x == 0 && quarter == 0 {
		return x
	}
	quarters := 4 * math.Remainder(x, 1)
	whole := math.Round(quarters)
	sin, cos := math.Sincos((quarters - whole) * math.Pi / 2)
	if r := []float64{sin, cos, -sin, -cos}[(int(whole)+quarter)&3]; r != 0 {
		return r
	}
	return 0
}

// log2 keeps its precision near 1, which math.Log2 does not.
func log2(x float64) float64 {
	if x > 0.5 && x < 2 {
		return math.Log(x) / math.Ln2
	}
	return math.Log2(x)
}

// approximations lists the bounds, in ulps, that docs/floats.md states.
var approximations = []struct {
	name      string
	reference func(float64) float64
	bound     float64
	flushes   bool // the f32 form, in every mode
	builtins  []any
}{
	{"rcp", func(x float64) float64 { return 1 / x }, 0.5, true, []any{Rcp16, Rcp32}},
	{"rsq", func(x float64) float64 { return 1 / math.Sqrt(x) }, 0.501, true, []any{Rsq16, Rsq32}},
	{"sqrt", math.Sqrt, 0.5, true, []any{Sqrt16, Sqrt32}},
	{"exp", math.Exp2, 0.501, true, []any{Exp216, Exp232}},
	{"log", log2, 0.501, true, []any{Log216, Log232}},
	{"sin", func(x float64) float64 { return turns(x, 0) }, 0.501, false, []any{Sin16, Sin32}},
	{"cos", func(x float64) float64 { return turns(x, 1) }, 0.501, false, []any{Cos16, Cos32}},
}

func (l layout) ulp(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, max(exponent-1, 1-l.bias())-l.fraction)
}

func TestApproximations(t *testing.T) {
	for _, c := range approximations {
		eachWidth(func(l layout, call caller) {
			var worst float64
			try := func(a uint64, _ float64, mode uint32) {
				got := call(mode, a)
				if l == f32 && c.flushes {
					mode &^= 0x30
				}
				x := l.value(a, mode)
				want := c.reference(x)
				if math.IsInf(want, 0) && finite(x) {
					want = math.Copysign(math.MaxFloat64, want) // FP16_OVFL clamps poles too
				}
				if size := math.Abs(want); size >= l.value(1<<l.fraction, 0) && size < l.value(l.infinity()-1, 0) {
					worst = max(worst, math.Abs(l.value(got, DefaultMode)-want)/l.ulp(want))
					if !(worst <= c.bound) {
						t.Fatalf("%s %s %#x in mode %#x = %#x: %v ulp from %x", l.name, c.name, a, mode, got, worst, want)
					}
					return
				}
				l.check(t, c.name, got, l.nearest(want, mode), mode, a)
			}
			singles(l, try)
			for a := uint64(0x3e000000); *exhaustive && l == f32 && a < 0x40000000; a++ {
				try(a, 0, DefaultMode)
			}
			t.Logf("%s %s: %.6f ulp", l.name, c.name, worst)
		}, c.builtins...)
	}
}

func TestRoots64(t *testing.T) {
	precise := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(128) }
	root := func(x float64) *big.Float { return precise(0).Sqrt(precise(x)) }
	inverse := func(x *big.Float) *big.Float { return x.Quo(precise(1), x) }
	for _, c := range []struct {
		name     string
		function func(uint64, uint32) uint64
		rough    func(float64) float64
		precise  func(float64) *big.Float
	}{
		{"rcp", Rcp64, func(x float64) float64 { return 1 / x }, func(x float64) *big.Float { return inverse(precise(x)) }},
		{"rsq", Rsq64, func(x float64) float64 { return 1 / math.Sqrt(x) }, func(x float64) *big.Float { return inverse(root(x)) }},
		{"sqrt", Sqrt64, math.Sqrt, root},
	} {
		var worst float64
		singles(f64, func(a uint64, x float64, mode uint32) {
			got, want := c.function(a, mode), f64.nearest(c.rough(x), mode)
			if !finite(want) || want == 0 {
				f64.check(t, c.name, got, want, mode, a)
				return
			}
			distance := c.precise(x)
			distance.Sub(distance, precise(math.Float64frombits(got))).Quo(distance, precise(f64.ulp(want)))
			ulps, _ := distance.Float64()
			worst = max(worst, math.Abs(ulps))
			if worst > 2 {
				t.Fatalf("%s %#x in mode %#x = %#x: %v ulp from %x", c.name, a, mode, got, ulps, want)
			}
		})
		t.Logf("f64 %s: %.3f ulp", c.name, worst)
	}
}

// Exact results must come out exact: programs take logarithms of sizes.
func TestPowersOfTwo(t *testing.T) {
	for n := -126; n < 127; n++ {
		power, exponent := math.Ldexp(1, n), float64(n)
		a, b := uint64(math.Float32bits(float32(power))), uint64(math.Float32bits(float32(n)))
		f32.check(t, "log", f32.caller(Log232)(0, a), exponent, 0, a)
		f32.check(t, "exp", f32.caller(Exp232)(0, b), power, 0, b)
		square := math.Float64bits(power * power)
		f64.check(t, "rcp", Rcp64(square, 0), 1/power/power, 0, square)
		f64.check(t, "rsq", Rsq64(square, 0), 1/power, 0, square)
		f64.check(t, "sqrt", Sqrt64(square, 0), power, 0, square)
	}
}

// computeTwoOverPi uses the Gauss-Legendre iteration.
func computeTwoOverPi() *big.Float {
	a, b, sum := exact(1), exact(0).Sqrt(exact(0.5)), exact(0.25)
	for i := range 12 {
		gap := exact(0).Sub(a, b)
		sum.Sub(sum, gap.SetMantExp(gap.Mul(gap, gap), i-2))
		a, b = exact(0).Mul(exact(0).Add(a, b), exact(0.5)), exact(0).Sqrt(exact(0).Mul(a, b))
	}
	return sum.Quo(sum.Add(sum, sum), a.Mul(a, b))
}

func TestTrigPreop(t *testing.T) {
	x := computeTwoOverPi()
	table, _ := x.SetMantExp(x, 1201).Int(nil)
	for field := range 2048 {
		for segment := range 32 {
			skipped := 53*segment + max(field-1077, 0)
			var window float64
			for position := 1200 - skipped; position > 1200-skipped-53; position-- {
				window *= 2
				if position >= 0 {
					window += float64(table.Bit(position))
				}
			}
			scale := -53 - skipped
			if field >= 1968 {
				scale += 128
			}
			a := uint64(field)<<52 | uint64(segment)<<63 | 12345
			got := TrigPreop64(a, uint32(segment+32*field), DefaultMode)
			f64.check(t, "trig_preop", got, f64.converted(window, scale, DefaultMode|0xc), DefaultMode, a, uint64(segment))
		}
	}
}
