//wavelift:portable

package texture

// Hosts differ on operands that are not finite. These give them what Sample makes of such.

// The binary logarithms of the magnitudes beyond which operands no longer differ.
const (
	CoordinateLimit = 24
	LODLimit        = 10
	GradientLimit   = 32
)

// Finite limits an operand's magnitude to a power of two, and makes a NaN zero.
//
//wavelift:builtin
func Finite(limit int32, bits uint32) uint32 { return canonicalWithin(bits, powerOfTwo(limit)) }

// HostCoordinate is Finite for a coordinate. One at the limit is a whole number of
// periods, and becomes a smaller such number, at which a host still counts half texels.
//
//wavelift:builtin
func HostCoordinate(bits uint32) uint32 {
	if bits&^signBit < powerOfTwo(CoordinateLimit) {
		return bits
	}
	return Finite(8, bits)
}

// HostReference is a compare's reference for depths that are floats, or else normalised.
//
//wavelift:builtin
func HostReference(normalized bool, bits uint32) uint32 {
	if bits&floatInfinity == 0 {
		return 0
	}
	if normalized {
		return saturate(bits, floatOne)
	}
	return bits
}
