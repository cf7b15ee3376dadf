//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin/routine"

// Vulkan lets a host round a colour to either of the nearest steps of a
// normalised format. NVIDIA's takes 0.5 to 127 in eight bits, and the guest to 128.

// Quantise returns a colour as the nearest of some steps in each unit. Ties go
// away from zero.
//
//wavelift:routine
func Quantise(x, steps float32) float32 {
	return withSignOf(x, routine.Floor(float32(abs(x)*steps)+0.5)/steps)
}

// ClearOfTies is for a colour that is yet to be blended. One that is less than an
// eighth of a step past a tie is moved that far past it, unless steps
// are so coarse that this would show where it serves as a factor.
//
//wavelift:routine
func ClearOfTies(x, steps float32) float32 {
	scaled := float32(abs(x) * steps)
	if whole := routine.Floor(scaled); steps >= 127 && scaled-whole >= 0.5 && scaled-whole < 0.625 {
		return withSignOf(x, (whole+0.625)/steps)
	}
	return x
}

func withSignOf(x, magnitude float32) float32 {
	if x < 0 {
		return -magnitude
	}
	return magnitude
}

// ThroughHalf returns a float's bits after it is cut toward zero to 16 bits, with
// denormals, and widened again. Most colours are exported so.
//
//wavelift:routine
func ThroughHalf(x uint32) uint32 {
	const sign, infinity, quiet, greatest, least = 1 << 31, 0x7f80_0000, 1 << 22, 0x477f_e000, 0x3380_0000
	magnitude := x &^ sign
	kept := magnitude & (^uint32(0) << ((126 - min(magnitude>>23, 113)) & 31))
	switch {
	case magnitude < least:
		kept = 0
	case magnitude < infinity:
		kept = min(kept, greatest)
	case magnitude > infinity:
		kept |= quiet
	}
	return x&sign | kept
}
