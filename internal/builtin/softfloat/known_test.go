package softfloat

import (
	"math"
	"testing"
)

// TestKnownValues pins what the oracles leave open (NaN bits, the hardware's
// own rules) and the mistakes that translators are known to make.
func TestKnownValues(t *testing.T) {
	const (
		ieee, graphics  = DefaultMode, DefaultMode &^ (1<<9 | 0x30)
		one, two, half  = 0x3f800000, 0x40000000, 0x3f000000
		inf, minus      = 0x7f800000, 0x80000000
		quiet, signals  = 0x7fc00001, 0x7f800002
		silenced        = 0x7fc00002
		invalid, lowest = 0xffc00000, 0xff7fffff
		inf64, one64    = 0x7ff << 52, 0x3ff << 52
	)
	for _, c := range []struct {
		name     string
		function any
		mode     uint32
		operands []uint64
		want     uint64
	}{
		{"fma rounds once", FMA32, ieee, []uint64{0x3f800800, 0x3f800800, 0xbf801000}, 0x33800000},
		{"mul rounds the same product", Mul32, ieee, []uint64{0x3f800800, 0x3f800800}, 0x3f801000},
		{"fma does not round through f64", FMA32, ieee, []uint64{0x45800800, 0x45800800, 0x30800000}, 0x4b801001},
		{"mul keeps -0", Mul32, ieee, []uint64{minus, one}, minus},
		{"f16 add ignores the high half", Add16, ieee, []uint64{0xabcd3c00, 0x3c00}, 0x4000},
		{"tiny before denormal rounding", Mul32, graphics, []uint64{0x00ffffff, half}, 0},
		{"pkrtz truncates", F32ToF16RTZ, ieee, []uint64{0x3f801f00}, 0x3c00},
		{"pkrtz does not overflow", F32ToF16RTZ, ieee, []uint64{0x4788b800}, 0x7bff},
		{"sine takes turns", Sin32, ieee, []uint64{0x3e800000}, one},
		{"sine has no range limit", Sin32, ieee, []uint64{0x447a1000}, one},
		{"sine of the lowest value", Sin32, ieee, []uint64{lowest}, 0},
		{"fract stays below one", Fract32, ieee, []uint64{0xb0800000}, 0x3f7fffff},
		{"fract of infinity", Fract32, ieee, []uint64{inf}, invalid},
		{"omod is off in IEEE mode", OutputModifier32, ieee &^ 0x30, []uint64{one, 1}, one},
		{"omod doubles", OutputModifier32, graphics, []uint64{one, 1}, two},
		{"mix rounds twice", FMAMix16, ieee, []uint64{0x3f801000, one, 0x30800000}, 0x3c00},

		{"first NaN wins", Add32, ieee, []uint64{quiet, signals}, quiet},
		{"NaN is quieted", Add32, ieee, []uint64{inf, signals}, silenced},
		{"NaN is not quieted", Mul32, graphics, []uint64{one, signals}, signals},
		{"NaN keeps its sign", Mul16, ieee, []uint64{0xbc00, 0xfc01}, 0xfe01},
		{"infinities cancel", Add32, ieee, []uint64{inf, minus | inf}, invalid},
		{"invalid product wins", FMA32, ieee, []uint64{0, inf, quiet}, invalid},
		{"f64 invalid product wins", FMA64, ieee, []uint64{inf64, 0, inf64 | 1}, 0xfff8 << 48},
		{"f64 second NaN", FMA64, ieee, []uint64{one64, inf64 | 2, inf64 | 3}, 0x7ff8<<48 | 2},
		{"root of a negative", Sqrt32, ieee, []uint64{minus | one}, invalid},
		{"widened NaN", F32ToF64, graphics, []uint64{signals}, inf64 | 2<<29},
		{"narrowed NaN", F64ToF32, graphics, []uint64{inf64 | 2<<29}, silenced},
		{"fixup prefers the numerator", DivFixup32, graphics, []uint64{one, quiet, signals}, silenced},
		{"flr saturates NaN", F32ToI32Floor, ieee, []uint64{invalid}, minus},
		{"rpi saturates NaN", F32ToI32Nearest, ieee, []uint64{quiet}, 0x7fffffff},
		{"u8 of NaN", F32ToU8, ieee, []uint64{quiet}, 0},
		{"snorm of NaN", F32ToSnorm16, ieee, []uint64{quiet}, 0},
		{"snorm of -1", F32ToSnorm16, ieee, []uint64{minus | one}, 0x8001},

		{"max drops a quiet NaN", Max32, ieee, []uint64{quiet, two}, two},
		{"max takes a signalling NaN", Max32, ieee, []uint64{quiet, signals}, silenced},
		{"max drops any NaN", Max32, graphics, []uint64{two, signals}, two},
		{"min orders zeros", Min32, ieee, []uint64{0, minus}, minus},
		{"med3 with NaN is min3", Med332, ieee, []uint64{two, quiet, one}, one},
		{"med3 clamps -0", Med332, ieee, []uint64{minus, 0, one}, 0},

		{"legacy 0 × inf", MulLegacy32, ieee, []uint64{0, inf}, 0},
		{"legacy NaN × -0", MulLegacy32, ieee, []uint64{quiet, minus}, 0},
		{"legacy flushed × inf", MulLegacy32, graphics, []uint64{1, inf}, 0},
		{"legacy product", MulLegacy32, ieee, []uint64{two, minus | half}, minus | one},
		{"legacy fma", FMALegacy32, ieee, []uint64{inf, 0, two}, two},
		{"legacy fma is fused", FMALegacy32, ieee, []uint64{0x3f800800, 0x3f800800, 0xbf801000}, 0x33800000},
		{"lit", Mullit32, ieee, []uint64{two, half, inf}, one},
		{"lit 0 × inf", Mullit32, ieee, []uint64{0, inf, one}, 0},
		{"lit facing away", Mullit32, ieee, []uint64{two, half, 0}, lowest},
		{"lit of log 0", Mullit32, ieee, []uint64{0, minus | inf, one}, lowest},
		{"lit of NaN", Mullit32, ieee, []uint64{two, half, quiet}, lowest},
	} {
		if got := f32.caller(c.function)(c.mode, c.operands...); got != c.want {
			t.Errorf("%s: %#x gives %#x, want %#x", c.name, c.operands, got, c.want)
		}
	}
}

// The expected values are Vulkan's table for selecting a cube map face.
func TestCube(t *testing.T) {
	values := []float32{-3, -2, -0.5, 0.5, 2, 3}
	for i := range 6 * 6 * 6 {
		x, y, z := values[i%6], values[i/6%6], values[i/36]
		faces := [][4]float32{{0, -z, -y, x}, {1, z, -y, x}, {2, x, z, y}, {3, x, -z, y}, {4, x, -y, z}, {5, -x, -y, z}}
		var want [4]float32
		size := max(x, -x, y, -y, z, -z)
		for face, along := range []float32{x, -x, y, -y, z, -z} {
			if along == size {
				want = faces[face]
			}
		}
		want[3] *= 2
		var got [4]float32
		for j, function := range []func(x, y, z, mode uint32) uint32{CubeID, CubeSC, CubeTC, CubeMA} {
			got[j] = math.Float32frombits(function(math.Float32bits(x), math.Float32bits(y), math.Float32bits(z), DefaultMode))
		}
		if got != want {
			t.Errorf("(%v, %v, %v) gives %v, want %v", x, y, z, got, want)
		}
	}
}
