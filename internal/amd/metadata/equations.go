//wavelift:portable

package metadata

import "math/bits"

// An equation lists the bits of a tile's number within its block, from the
// lowest. Each is the XOR of some bits of a texel's column, row and layer.
//
// The equations were found by probing AMD's addrlib, one coordinate bit at a time.
type equation [14]uint32

const (
	x2 = 1 << (2 + iota)
	x3
	x4
	x5
	x6
	x7
	x8
	x9
	x10
)

const (
	y2 = 1 << (14 + iota)
	y3
	y4
	y5
	y6
	y7
	y8
	y9
)

const (
	z0 = 1 << (24 + iota)
	z1
	z2
	z3
)

// Where equations has those of each kind. Every group but the last has four: for
// no RB+ and for RB+, first unaligned and then pipe-aligned.
const (
	cmaskEquations   = 0
	htileEquations   = 4
	dccEquations     = 8  // a group for each size of element
	eightSampleHTile = 28 // pipe-aligned, with no RB+
	unknownEquation  = 29
)

var equations = [unknownEquation]equation{
	// CMASK
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8, x9},
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8, x9},
	{x3, y4, x6, y6, x7, y7, x8, y8, x9, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{x3, y3, x6, x7, y7, x8, y8, x9, y9, x8 ^ y4 ^ y8, x4 ^ y4 ^ z1, x7 ^ y5 ^ z0, x5 ^ y7, x6 ^ y6},
	// HTILE
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7},
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7},
	{x3, y4, x6, y6, x7, y7, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0, x8, y8, x9},
	{x3, y3, x6, x7, y7, x8, x8 ^ y4 ^ y8, x4 ^ y4 ^ z1, x7 ^ y5 ^ z0, x5 ^ y7, y8, x9, y9, x6 ^ y6},
	// DCC, 1 byte
	{x3 ^ y3, x4 ^ y4, x5, y5, x6, y6, x7, y7, x8, y8, x9, y9},
	{x4, y4, x5, y5, x6, y6, x7, y7, x8, y8, x9, y9},
	{x6, y6, x7, y7, x8, y8, x9, y9, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{x6, x7, y7, x8, y8, x9, y9, x10, x8 ^ y4 ^ y8, x4 ^ y4 ^ z3, x7 ^ y5 ^ z2, x5 ^ y7 ^ z1, x6 ^ y6},
	// DCC, 2 bytes
	{x3 ^ y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8, x9},
	{y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8, x9},
	{y4, x6, y6, x7, y7, x8, y8, x9, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{y3, x6, x7, y7, x8, y8, x9, y9, x8 ^ y4 ^ y8, x4 ^ y4 ^ z3, x7 ^ y5 ^ z2, x5 ^ y7 ^ z1, x6 ^ y6},
	// DCC, 4 bytes
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8},
	{x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8, y8},
	{x3, y4, x6, y6, x7, y7, x8, y8, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{x3, y3, x6, x7, y7, x8, y8, x9, x8 ^ y4 ^ y8, x4 ^ y4 ^ z3, x7 ^ y5 ^ z2, x5 ^ y7 ^ z1, x6 ^ y6},
	// DCC, 8 bytes
	{y2, x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8},
	{y2, x3, y3, x4, y4, x5, y5, x6, y6, x7, y7, x8},
	{y2, x3, y4, x6, y6, x7, y7, x8, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{y2, x3, y3, x6, x7, y7, x8, y8, x8 ^ y4 ^ y8, x4 ^ y4 ^ z3, x7 ^ y5 ^ z2, x5 ^ y7 ^ z1, x6 ^ y6},
	// DCC, 16 bytes
	{x2, y2, x3, y3, x4, y4, x5, y5, x6, y6, x7, y7},
	{x2, y2, x3, y3, x4, y4, x5, y5, x6, y6, x7, y7},
	{x2, y2, x3, y4, x6, y6, x7, y7, x3 ^ y3 ^ z3, x4 ^ y4 ^ z2, x6 ^ y5 ^ z1, x5 ^ y6 ^ z0},
	{x2, x3, y3, x6, x7, y7, y2, x8, x8 ^ y4 ^ y8, x4 ^ y4 ^ z2, x7 ^ y5 ^ z1, x5 ^ y7 ^ z0, x6 ^ y6},
	// HTILE, 8 samples
	{x3, y4, x6, y6, x7, y7, x3 ^ y3 ^ z2, x4 ^ y4 ^ z1, x6 ^ y5 ^ z0, x5 ^ y6, x8, y8, x9},
}

// tileNumber is the place in its block of the tile that has a texel.
func (b block) tileNumber(x, y, layer uint32) uint32 {
	coordinates, n := x&0xfff|y&0xfff<<12|layer<<24, uint32(0)
	for i := uint32(0); i < b.bytes+3-b.tileBits; i++ {
		n |= uint32(bits.OnesCount32(coordinates&equations[b.equation][i])) & 1 << i
	}
	return n
}
