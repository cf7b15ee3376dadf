package softfloat

import (
	"flag"
	"math"
	"testing"
)

var quickStride = flag.Uint64("stride", 16411, "how far apart the operands of the quick built-ins are; 1 tries them all")

// sineOfTurns reduces exactly, so it is accurate near every zero.
func sineOfTurns(x, quarters float64) float64 {
	x = 4 * math.Remainder(x, 1)
	whole := math.Round(x)
	sine, cosine := math.Sincos((x - whole) * math.Pi / 2)
	return [4]float64{sine, cosine, -sine, -cosine}[int(whole+quarters+4)%4]
}

// withSpecials leaves to the careful built-in what a module does not leave to the fused one.
func withSpecials(fused func(turns, zero float32) float32, careful func(a, mode uint32) uint32) func(a, mode uint32) uint32 {
	return func(a, mode uint32) uint32 {
		r := fused(math.Float32frombits(a), 0)
		if denormal := a<<1 != 0 && a<<1 < 1<<24; denormal || r != r && single(mode).isNaN(careful(a, mode)) {
			return careful(a, mode)
		}
		return math.Float32bits(r)
	}
}

func TestQuickBuiltins(t *testing.T) {
	for _, c := range []struct {
		name           string
		quick, careful func(a, mode uint32) uint32
		exact          func(x float64) float64
	}{
		{"exp2", QuickExp232, Exp232, math.Exp2},
		{"exp2", FusedExp232, Exp232, math.Exp2},
		{"log2", QuickLog232, Log232, func(x float64) float64 { return math.Log(x) / math.Ln2 }},
		{"log2", FusedLog232, Log232, func(x float64) float64 { return math.Log(x) / math.Ln2 }},
		{"sin", QuickSin32, Sin32, func(x float64) float64 { return sineOfTurns(x, 0) }},
		{"sin", withSpecials(FusedSin32, Sin32), Sin32, func(x float64) float64 { return sineOfTurns(x, 0) }},
		{"cos", QuickCos32, Cos32, func(x float64) float64 { return sineOfTurns(x, 1) }},
		{"cos", withSpecials(FusedCos32, Cos32), Cos32, func(x float64) float64 { return sineOfTurns(x, 1) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			worst := 0.0
			try := func(a, mode uint32, mustMatch bool) {
				got, careful := c.quick(a, mode), c.careful(a, mode)
				if special := careful<<1 == 0 || careful<<1 >= 0xff000000; (special || mustMatch) && got != careful {
					t.Fatalf("%#x in mode %#x gives %#x, want %#x", a, mode, got, careful)
				} else if special {
					return
				}
				x := float64(math.Float32frombits(a))
				want := c.exact(x)
				_, exponent := math.Frexp(max(math.Abs(want), 0x1p-126))
				ulps := math.Abs(float64(math.Float32frombits(got))-want) / math.Ldexp(1, exponent-24)
				worst = max(worst, ulps)
				if !(ulps <= 2) {
					t.Fatalf("%#x in mode %#x gives %#x, which is %.2f ulp from %g", a, mode, got, ulps, want)
				}
			}
			for a := uint64(0); a < 1<<32; a += *quickStride {
				try(uint32(a), DefaultMode, false)
			}
			for _, mode := range []uint32{DefaultMode, 0, 0x10, 0x20} {
				for field := range uint32(512) {
					try(field<<23, mode, c.name == "log2")
					for step := uint32(1); step < 64; step++ {
						try(field<<23+step, mode, false)
						try(field<<23-step, mode, false)
					}
				}
				for n := float32(-160); n <= 160; n++ {
					try(math.Float32bits(n), mode, c.name != "log2")
					try(math.Float32bits(n/4), mode, c.name == "sin" || c.name == "cos")
				}
			}
			t.Logf("worst: %.3f ulp", worst)
		})
	}
}

// Only the top 19 bits of a number count, so this tries every case.
func TestTruncateToHalfIsBothConversions(t *testing.T) {
	for high := range uint32(1 << 19) {
		for _, a := range []uint32{high << 13, high<<13 | 1, high<<13 | 0x1fff} {
			got, want := TruncateToHalf(a), F16ToF32(F32ToF16RTZ(a, DefaultMode), DefaultMode)
			if f := single(0); got != want && !(f.isNaN(got) && f.isNaN(want)) {
				t.Fatalf("%#x gives %#x, want %#x", a, got, want)
			}
		}
	}
}
