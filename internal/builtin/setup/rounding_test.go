package setup

import (
	"math"
	"testing"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
)

// A PS5 stores 0.25, 0.5 and 0.75 as 0x40, 0x80 and 0xbf.
func TestRounding(t *testing.T) {
	for _, c := range []struct{ x, steps, quantised, clear float32 }{
		{0.25, 255, 0x40, 63.75}, {0.5, 255, 0x80, 127.625}, {0.75, 255, 0xbf, 191.25}, {1, 255, 255, 255}, {-0.5, 127, -64, -63.625}, {0.5, 3, 2, 1.5},
	} {
		if got := QuantiseSigned(c.x, c.steps, true); got != c.quantised/c.steps {
			t.Errorf("%v is quantised to step %v, want %v", c.x, got*c.steps, c.quantised)
		}
		if got := ClearOfTies(c.x, c.steps); got != c.clear/c.steps {
			t.Errorf("%v is blended as step %v, want %v", c.x, got*c.steps, c.clear)
		}
	}
}

func TestThroughHalfIsBothConversions(t *testing.T) {
	for high := range uint32(1 << 20) {
		for _, x := range []uint32{high << 12, high<<12 | 0xfff} {
			for _, mode := range []uint32{0xc0, 0x3f0, 1<<23 | 0x1cf} {
				if got, want := ThroughHalf(x), softfloat.F16ToF32(softfloat.F32ToF16RTZ(x, mode), softfloat.DefaultMode); got != want {
					t.Fatalf("%#x in mode %#x gives %#x, want %#x", x, mode, got, want)
				}
			}
		}
	}
}

// The reference is exact: a float64 holds the product.
func TestQuantiseBesideEveryTie(t *testing.T) {
	for _, steps := range []float32{1, 3, 15, 31, 63, 127, 255, 1023, 32767, 65535} {
		for step := range int(steps) {
			tie := math.Float32bits((float32(step) + 0.5) / steps)
			for _, bits := range []uint32{tie - 1, tie, tie + 1, tie | 1<<31} {
				x := math.Float32frombits(bits)
				want := float32(math.Round(float64(x)*float64(steps))) / steps
				for _, fused := range []bool{false, true} {
					if signed, unsigned := QuantiseSigned(x, steps, fused), Quantise(x, steps, fused); signed != want || max(unsigned, 0) != max(want, 0) {
						t.Fatalf("%v in %v steps is %v, or unsigned %v, want %v", x, steps, signed, unsigned, want)
					}
				}
			}
		}
	}
}
