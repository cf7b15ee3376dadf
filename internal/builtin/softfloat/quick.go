//wavelift:portable

package softfloat

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
)

// The quick built-ins stand in for the f32 transcendentals on a device, where
// float64 is slow. They are within 2 ulp, and agree with the others on every
// special value. They need neither a fused multiply-add nor denormals, so their
// bits do not depend on the host either. The fused ones are for a device that
// has that instruction, and so take half as many for their polynomials.

// Polynomials through Chebyshev nodes, lowest power first, padded with zeros.
var (
	exp2Terms   = [10]float32{0.6931472, 0.2402265, 0.05550357, 0.009618083, 0.0013390863, 0.00015453163}                                                  // (2^x - 1) / x, for x in [-½, ½]
	log2Terms   = [10]float32{0.44269505, -0.72134733, 0.48089853, -0.36069655, 0.28855255, -0.23960812, 0.20485765, -0.19138838, 0.18476033, -0.10749789} // log2(1+x) / x - 1, for 1+x in [√½, √2]
	sineTerms   = [10]float32{0.5707963, -0.6459635, 0.07968022, -0.004602149}                                                                             // sin(x) / x - 1 in x², for x in [-½, ½] quarter turns
	cosineTerms = [10]float32{-1.2337005, 0.2536694, -0.020861529, 0.0009067399}                                                                           // (cos(x) - 1) / x², likewise
)

// wideSineTerms is sin(x) / x - 1 in x², for x in [-1, 1] quarter turns. It is a minimax
// polynomial, with its last bits chosen so that the rounded result reaches 1 and never passes it.
var wideSineTerms = [10]float32{0.5707964, -0.64596397, 0.07969005, -0.004673866, 0.00015141693}

func mulAdd(fused bool, x, y, z float32) float32 {
	if fused {
		return builtin.MulAdd(x, y, z)
	}
	return float32(x*y) + z
}

func polynomial(fused bool, terms [10]float32, degree int, x float32) float32 {
	sum := terms[degree]
	for i := degree - 1; i >= 0; i-- {
		sum = mulAdd(fused, x, sum, terms[i])
	}
	return sum
}

// Adding wholeBias to a small number leaves the nearest integer in the low bits.
const wholeBias = 3 << 22

// splitWhole gives the nearest integer to a small x, and the exact rest.
func splitWhole(x float32) (int32, float32) {
	whole := int32(math.Float32bits(x+wholeBias) - math.Float32bits(wholeBias))
	return whole, x - float32(whole)
}

// QuickExp232 stands in for Exp232.
//
//wavelift:builtin
func QuickExp232(a, mode uint32) uint32 { return quickExp2(false, a, mode) }

// FusedExp232 is QuickExp232 with fused multiply-adds.
//
//wavelift:builtin
func FusedExp232(a, mode uint32) uint32 { return quickExp2(true, a, mode) }

func quickExp2(fused bool, a, mode uint32) uint32 {
	f := single(mode)
	whole, rest := splitWhole(math.Float32frombits(f.sign(a) | min(f.abs(a), math.Float32bits(128))))
	scaled := int32(math.Float32bits(mulAdd(fused, rest, polynomial(fused, exp2Terms, 5, rest), 1))) + whole<<23
	r := uint32(scaled)
	if scaled < int32(f.minNormal()) {
		r = 0
	}
	return f.propagate(r, a)
}

// QuickLog232 stands in for Log232.
//
//wavelift:builtin
func QuickLog232(a, mode uint32) uint32 { return quickLog2(false, a, mode) }

// FusedLog232 is QuickLog232 with fused multiply-adds.
//
//wavelift:builtin
func FusedLog232(a, mode uint32) uint32 { return quickLog2(true, a, mode) }

func quickLog2(fused bool, a, mode uint32) uint32 {
	const rootOfHalf = 0x3f3504f3
	f := single(mode)
	whole := int32(a-rootOfHalf) >> 23
	x := math.Float32frombits(a-uint32(whole)<<23) - 1
	r := math.Float32bits(float32(whole) + mulAdd(fused, x, polynomial(fused, log2Terms, 9, x), x))

	// Each of these takes some operands from the one before, which needs one compare.
	minusInfinity := f.signBit() | f.infinity()
	if a >= f.infinity() {
		r = a
	}
	if int32(a) <= int32(minusInfinity) {
		r = f.invalid()
	}
	if a&f.infinity() == 0 {
		r = minusInfinity
	}
	if f.control.ieee {
		r = f.propagate(r, a)
	}
	return r
}

// QuickSin32 stands in for Sin32.
//
//wavelift:builtin
func QuickSin32(a, mode uint32) uint32 {
	f := single(mode)
	r := quickSine(f, a, 0, a)
	if f.isZero(a) || !f.control.keepInputs && f.abs(a) < f.minNormal() {
		r = f.sign(a)
	} else if f.abs(a) < f.minNormal() {
		r = f.pack(f.negative(a), uint32(uint64(f.abs(a))*0xc90fdaa2>>24), -149-5) // 2π × 2^29
	}
	return r
}

// QuickCos32 stands in for Cos32.
//
//wavelift:builtin
func QuickCos32(a, mode uint32) uint32 { return quickSine(single(mode), a, 1, 0) }

// quickSine is the sine of a's magnitude plus some quarter turns, with the sign of
// signed. All but its last steps are the same for a sine and a cosine, so that a
// device's compiler does them once for both.
func quickSine(f format, a, quarters, signed uint32) uint32 {
	turns := math.Float32frombits(f.abs(a))
	rest := float32(4 * (turns - builtin.Floor(turns)))
	biased := rest + wholeBias
	whole, x := math.Float32bits(biased), rest+(wholeBias-biased)
	square := float32(x * x)
	r := math.Float32bits(float32(x*polynomial(false, sineTerms, 3, square)) + x)
	cosine := math.Float32bits(float32(square*polynomial(false, cosineTerms, 3, square)) + 1)
	if whole&1 != quarters {
		r = cosine
	}
	if r != 0 {
		r ^= f.sign(signed ^ (whole+quarters)<<30)
	}
	if nan := f.propagate(f.invalid(), a); !f.isFinite(a) {
		r = nan
	}
	return r
}

// FusedSin32 is for a device whose multiply-add is fused. It reflects the angle into
// the quarter turns on either side of 0, so it needs no compare and no integer, which
// GPUs run at half the rate. Its NaNs are the host's, and it takes no denormal.
// zero is +0, which a device's compiler would drop from a sum if it could see it.
//
//wavelift:builtin
func FusedSin32(turns, zero float32) float32 {
	rest := nearestTurn(turns, zero)
	reflected := builtin.Min(4*rest, builtin.MulAdd(rest, -4, 2))
	return sineOfQuarters(builtin.Max(reflected, builtin.MulAdd(rest, -4, -2)))
}

// FusedCos32 is FusedSin32 a quarter turn later.
//
//wavelift:builtin
func FusedCos32(turns, zero float32) float32 {
	return sineOfQuarters(builtin.MulAdd(builtin.Abs(nearestTurn(turns, zero)), -4, 1))
}

// nearestTurn returns the exact distance from the nearest whole turn. That of -0 is -0.
func nearestTurn(turns, zero float32) float32 { return turns - (builtin.RoundEven(turns) + zero) }

func sineOfQuarters(x float32) float32 {
	return builtin.MulAdd(x, polynomial(true, wideSineTerms, 4, x*x), x)
}
