//wavelift:portable

package texture

import "math/bits"

// A tiling cuts a level into blocks, which lie in row order. Inside a block, an
// element's offset is the XOR of one term for each set bit of its coordinates.
// A linear image is the case in which a block is one element.
type tiling struct {
	blockBytes           uint32
	width, height, depth uint32 // of a block in elements, as binary logarithms
	rows                 uint32 // an entry of swizzleRows
	tiled                bool   // false if the mode is linear or not valid
	xor                  bool   // the low bits of the address are a pipe-bank XOR
}

const (
	elementSizes = 5
	modeZ        = 24
	modeR        = 27
	firstXORMode = 16
)

func (s Shape) tiling() tiling {
	bytes, samples := s.encoding().bytes(), s.sampleBits()
	t := tiling{blockBytes: bytes}
	mode := swizzleModes[s.swizzleMode()]
	class := mode & 255
	if s.kind() == Dim3D {
		class = mode >> 8 & 255
	}
	if class == 0 || bits.OnesCount32(bytes) != 1 || samples != 0 && s.swizzleMode() != modeZ && s.swizzleMode() != modeR {
		return t
	}
	elementBits := uint32(bits.TrailingZeros32(bytes))
	index := (class+samples)*elementSizes + elementBits
	if s.Form&formRBPlus != 0 {
		index += uint32(len(blockSizes)) / 2
	}
	if size := blockSizes[index]; size != 0 {
		t = tiling{blockBytes: 1 << (mode >> 16 & 31), width: size & 15, height: size >> 4, rows: swizzleRows[index], tiled: true, xor: s.swizzleMode() >= firstXORMode}
		t.depth = (mode>>16 - elementBits - samples - t.width - t.height) & 7
	}
	return t
}

// An axis is a coordinate's place in an entry of swizzleRows.
const (
	axisX = iota
	axisY
	axisZ
	axisSample
)

var firstRows = [4]uint32{firstXRow, firstYRow, firstZRow, firstSRow}

// swizzle is what one coordinate XORs into the offset in a block. Each step
// moves several of its bits with one multiplication.
func (t tiling) swizzle(axis, coordinate uint32) uint32 {
	offset := uint32(0)
	if t.tiled {
		first := 2 * stepsInRow * (firstRows[axis] + t.rows>>(8*axis)&255)
		for i := uint32(0); i < stepsInRow; i++ {
			masks, factor := swizzleSteps[first+2*i], swizzleSteps[first+2*i+1]
			offset ^= coordinate & uint32(int32(int16(masks))) * factor & (masks >> 16)
		}
	}
	return offset
}

// The smallest levels of a chain share one block, its tail. Each has a slot:
// the largest takes half of the block, the next a quarter, and the last few
// take 256 bytes each.

// tailSlots is how many levels a tail can hold.
func (t tiling) tailSlots() uint32 {
	switch {
	case t.blockBytes < 4<<10:
		return 0
	case t.blockBytes == 4<<10 && t.depth != 0:
		return 5
	case t.blockBytes == 4<<10:
		return 8
	case t.depth != 0:
		return 10
	}
	return 12
}

// tailSize is the size, in elements, of the largest level that a tail can hold.
func (s Shape) tailSize(t tiling) (uint32, uint32) {
	width, height := uint32(1)<<t.width, uint32(1)<<t.height
	bytes := s.encoding().bytes()
	switch {
	case t.depth != 0 && t.blockBytes == 4<<10:
		return width, height / 2
	case s.swizzleMode() == modeZ && bytes <= 2:
		// Narrow depth and stencil start their tail where 32-bit depth does.
		return 64, 128
	}
	return width / 2, height
}

// tailOrigin is the first element of a slot. Slots count from the smallest.
func (s Shape) tailOrigin(t tiling, slot uint32) (uint32, uint32) {
	// A nibble for each slot, in units of 256 bytes.
	const columns, rows uint64 = 0x8040_2100_1100, 0x0804_0232_1010
	elementBits := uint32(bits.TrailingZeros32(s.encoding().bytes())) & 7
	width, height := (9-elementBits)/2, (8-elementBits)/2
	if t.depth != 0 {
		width, height = (9-elementBits)/3, (8-elementBits)/3
	}
	return uint32(columns>>(4*slot&63)) & 15 << width, uint32(rows>>(4*slot&63)) & 15 << height
}
