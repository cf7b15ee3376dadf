//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// Vulkan lets a host round a colour to either of the nearest steps of a
// normalised format. NVIDIA's takes 0.5 to 127 in eight bits, and the guest to 128.

// Quantise returns a colour as the nearest of 2^n - 1 steps in each unit. Ties go
// up, and a negative colour gives no positive one. A host that rounds MulAdd twice
// would make ties of its own, so fused says whether it is known not to.
//
//wavelift:builtin
func Quantise(x, steps float32, fused bool) float32 {
	if fused && steps > 1 {
		return nearestStep(x, steps) / steps
	}
	scaled := float32(x * (steps + 1)) // which is exact, and too much by x
	step := builtin.RoundEven(scaled)
	if scaled-step+0.5 < x {
		step--
	}
	return step / steps
}

// QuantiseSigned is Quantise for a format with two codes for -1. The guest
// stores the greater, and lavapipe the lesser for a colour below -1.
//
//wavelift:builtin
func QuantiseSigned(x, steps float32, fused bool) float32 {
	if x < -1 {
		x = -1
	}
	return withSignOf(x, Quantise(builtin.Abs(x), steps, fused))
}

// nearestStep takes 2^n - 1 steps, and at least 3. The only ties from -1 to 1 are
// then at ±0.5, where the even neighbour is the one away from zero.
func nearestStep(x, steps float32) float32 {
	const rounder = 3 << 22 // a sum with this has no fraction
	return builtin.MulAdd(x, steps, rounder) - rounder
}

// ClearOfTies is for a colour that is yet to be blended. One that is less than an
// eighth of a step past a tie is moved that far past it, unless steps
// are so coarse that this would show where it serves as a factor.
//
//wavelift:builtin
func ClearOfTies(x, steps float32) float32 {
	return withSignOf(x, UnsignedClearOfTies(builtin.Abs(x), steps))
}

// UnsignedClearOfTies is ClearOfTies for a format that clamps a negative colour to 0.
//
//wavelift:builtin
func UnsignedClearOfTies(x, steps float32) float32 {
	if least := (nearestStep(x, steps) - 0.375) / steps; steps >= 127 && x < least {
		return least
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
//wavelift:builtin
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

// TowardZero rounds a colour to a float that has a half's exponent and some bits of
// fraction. Vulkan lets a host round that either way.
//
//wavelift:builtin
func TowardZero(bits, fraction uint32) uint32 {
	const sign, infinity, greatest, leastNormal = 0x8000_0000, 0x7f80_0000, 0x477f_ffff, 127 - 14
	if bits&^sign >= infinity {
		return bits
	}
	magnitude := min(bits&^sign, greatest)
	dropped := 23 - fraction + leastNormal - min(magnitude>>23, leastNormal)
	if dropped > 23 {
		return bits & sign
	}
	return bits&sign | magnitude>>dropped<<dropped
}
