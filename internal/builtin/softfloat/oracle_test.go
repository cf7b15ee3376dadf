package softfloat

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// exactBits holds any sum of a product of float64s and another float64.
const exactBits = 4400

// layout describes a format to the tests, which share no code with the package.
type layout struct {
	name      string
	width     int
	fraction  int
	modeShift int
}

var (
	f16 = layout{"f16", 16, 10, 2}
	f32 = layout{"f32", 32, 23, 0}
	f64 = layout{"f64", 64, 52, 2}
)

func (l layout) bias() int        { return 1<<(l.width-l.fraction-2) - 1 }
func (l layout) sign() uint64     { return 1 << (l.width - 1) }
func (l layout) infinity() uint64 { return l.sign() - 1<<l.fraction }

// value decodes a, as an operand under a mode.
func (l layout) value(a uint64, mode uint32) float64 {
	field, fraction := int(a&l.infinity()>>l.fraction), a&(1<<l.fraction-1)
	var x float64
	switch {
	case field == 2*l.bias()+1 && fraction != 0:
		return math.NaN()
	case field == 2*l.bias()+1:
		x = math.Inf(1)
	case field != 0:
		x = math.Ldexp(float64(fraction|1<<l.fraction), field-l.bias()-l.fraction)
	case mode>>l.modeShift&0x10 != 0:
		x = math.Ldexp(float64(fraction), 1-l.bias()-l.fraction)
	}
	if a&l.sign() != 0 {
		x = -x
	}
	return x
}

// encode gives the bits of a finite magnitude that the format holds exactly.
func (l layout) encode(x float64) uint64 {
	_, exponent := math.Frexp(x)
	field := max(exponent-1+l.bias(), 1)
	if x == 0 {
		field = 1
	}
	return uint64(field-1)<<l.fraction + uint64(math.Ldexp(x, l.fraction+l.bias()-field))
}

func (l layout) direction(mode uint32) big.RoundingMode {
	return []big.RoundingMode{big.ToNearestEven, big.ToPositiveInf, big.ToNegativeInf, big.ToZero}[mode>>l.modeShift&3]
}

func exact(x float64) *big.Float { return new(big.Float).SetPrec(exactBits).SetFloat64(x) }

// round has math/big round x into the format.
func (l layout) round(x *big.Float, mode uint32) float64 {
	sign, direction := 1.0, l.direction(mode)
	if x.Signbit() {
		sign = -1
	}
	minNormal := math.Ldexp(1, 1-l.bias())
	rounder := new(big.Float).SetPrec(uint(l.fraction + 1)).SetMode(direction)
	r := rounder.Set(x)
	switch {
	case x.IsInf():
		return sign * math.Inf(1)
	case r.MantExp(nil) > l.bias()+1:
		outward := direction == big.ToNearestEven || direction == big.ToPositiveInf && sign > 0 || direction == big.ToNegativeInf && sign < 0
		if outward && (l != f16 || mode>>23&1 == 0) {
			return sign * math.Inf(1)
		}
		return sign * l.value(l.infinity()-1, 0)
	case r.MantExp(nil) > 1-l.bias() || x.Sign() == 0:
		v, _ := r.Float64()
		return v
	case mode>>l.modeShift&0x20 == 0:
		return math.Copysign(0, sign)
	}
	// Denormals are spaced like the numbers of the lowest normal binade.
	v, _ := rounder.Add(x, exact(sign*minNormal)).Float64()
	return math.Copysign(v-sign*minNormal, sign)
}

// nearest rounds a float64 to nearest even, by the rest of the mode.
func (l layout) nearest(x float64, mode uint32) float64 {
	if math.IsNaN(x) {
		return x
	}
	return l.round(big.NewFloat(x), mode&^0xf)
}

// fma is (a×b + c) × 2^scale, rounded once.
func (l layout) fma(a, b, c float64, scale int, mode uint32) float64 {
	if !finite(a, b, c) {
		return math.FMA(a, b, c)
	}
	sum := exact(0).SetMode(l.direction(mode))
	sum.Add(exact(0).Mul(exact(a), exact(b)), exact(c))
	if sum.Sign() == 0 && l.direction(mode) == big.ToNegativeInf && (math.Signbit(a) != math.Signbit(b) || math.Signbit(c)) {
		return math.Copysign(0, -1) // math/big gives +0 for the sum of opposite zeros
	}
	return l.round(sum.SetMantExp(sum, scale), mode)
}

func finite(values ...float64) bool {
	for _, x := range values {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return false
		}
	}
	return true
}

// check fails the test unless got encodes want. Any NaN matches a NaN.
func (l layout) check(t *testing.T, name string, got uint64, want float64, mode uint32, operands ...uint64) {
	x := l.value(got, DefaultMode)
	if got>>l.width != 0 || math.Float64bits(x) != math.Float64bits(want) && (!math.IsNaN(x) || !math.IsNaN(want)) {
		t.Helper()
		t.Fatalf("%s %s %#x in mode %#x = %#x (%x), want %x", l.name, name, operands, mode, got, x, want)
	}
}

// edges lists the values at which behaviour changes, with both signs.
func (l layout) edges() []uint64 {
	normal := uint64(1) << l.fraction
	one := uint64(l.bias()) * normal
	var edges []uint64
	for _, a := range []uint64{
		0, 1, normal - 1, normal, normal + 1, one - normal, one - 1, one, one + 1, one + normal/2,
		one + normal - 1, one + uint64(l.fraction)*normal, l.infinity() - 1, l.infinity(), l.infinity() + 1,
	} {
		edges = append(edges, a, a|l.sign())
	}
	return edges
}

// source draws operands that favour hard cases.
type source struct{ *rand.Rand }

func newSource() source { return source{rand.New(rand.NewPCG(1, 2))} }

// mode draws every field independently, so the other format's fields differ.
func (s source) mode() uint32 { return s.Uint32() & (1<<23 | 0x3ff) }

func (s source) operand(l layout) uint64 {
	if s.IntN(12) == 0 {
		edges := l.edges()
		return edges[s.IntN(len(edges))]
	}
	fraction := s.Uint64()
	switch s.IntN(4) { // long runs of equal bits make ties and carries
	case 0:
		fraction = fraction<<s.IntN(l.fraction+1) - s.Uint64N(2)
	case 1:
		top, bottom := s.IntN(l.fraction), s.IntN(l.fraction)
		fraction = 1<<top - 1<<bottom + s.Uint64N(2)
	}
	top := 2 * l.bias()
	field := s.IntN(top + 1)
	if s.IntN(2) == 0 {
		centre := []int{0, l.bias() / 2, l.bias(), l.bias(), top}[s.IntN(5)]
		spread := 1 + s.IntN(l.fraction+10)
		field = min(max(centre+s.IntN(2*spread+1)-spread, 0), top)
	}
	return s.Uint64()&l.sign() | uint64(field)<<l.fraction | fraction&(1<<l.fraction-1)
}

// near draws a value that cancels most of x, or lies a few binades from it.
func (s source) near(l layout, x float64) uint64 {
	x = math.Abs(l.nearest(x, DefaultMode))
	if !finite(x) {
		return s.operand(l)
	}
	a := l.encode(x) + s.Uint64N(5) - 2
	if s.IntN(2) == 0 {
		a += uint64(s.IntN(4*l.fraction+8)-2*l.fraction-4) << l.fraction
	}
	return a&(l.sign()-1) | s.Uint64()&l.sign()
}

// A caller adapts built-ins of one width to the tests. Those of f16 get junk
// in the high halves.
type caller func(mode uint32, operands ...uint64) uint64

func (l layout) caller(function any) caller {
	word := func(a uint64) uint32 {
		if l == f16 {
			a |= 0xa5a50000
		}
		return uint32(a)
	}
	return func(mode uint32, o ...uint64) uint64 {
		switch r := function.(type) {
		case func(a, mode uint32) uint32:
			return uint64(r(word(o[0]), mode))
		case func(a, b, mode uint32) uint32:
			return uint64(r(word(o[0]), word(o[1]), mode))
		case func(a, b, c, mode uint32) uint32:
			return uint64(r(word(o[0]), word(o[1]), word(o[2]), mode))
		case func(a uint32, mode uint32) uint64:
			return r(word(o[0]), mode)
		case func(a uint64, mode uint32) uint32:
			return uint64(r(o[0], mode))
		case func(a uint64, mode uint32) uint64:
			return r(o[0], mode)
		case func(a, b uint64, mode uint32) uint64:
			return r(o[0], o[1], mode)
		}
		return function.(func(a, b, c uint64, mode uint32) uint64)(o[0], o[1], o[2], mode)
	}
}

// eachWidth runs a test on the f16, f32 and, if given, f64 form of a built-in.
func eachWidth(test func(l layout, call caller), builtins ...any) {
	for i, function := range builtins {
		l := []layout{f16, f32, f64}[i]
		test(l, l.caller(function))
	}
}
