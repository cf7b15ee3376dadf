//wavelift:portable

package metadata

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// Kind is a kind of metadata.
type Kind uint8

// The kinds. Each word of HTILE is for two planes.
const (
	DCC Kind = iota
	CMask
	HTileDepth
	HTileStencil
)

// uncompressed has, for the words of each kind, the bits that tell whether the
// texels are in their places. They are all set if so.
var uncompressed = [4]uint32{0xffff_ffff, 0xcccc_cccc, 0xf, 0x300}

const everyByte = 0x0101_0101

// pending reports whether a word says that texels are not in their places.
func (k Kind) pending(word uint32) bool { return word&uncompressed[k&3] != uncompressed[k&3] }

// Chip is what the layout of metadata follows from, besides its surface.
type Chip struct {
	RBPlus       bool
	FragmentBits uint32 // the binary logarithm of the most samples that are compressed
}

// block is the shape of a block of metadata, which has a value for each of its tiles.
// Its sizes are binary logarithms.
type block struct {
	bytes, width, height            uint32 // the last two in texels
	tileBits, tileWidth, tileHeight uint32 // likewise
	equation                        uint32 // an index into equations, or unknownEquation
}

// block follows addrlib, for the two tilings that package texture knows. The
// descriptor gives the surface's swizzle mode and samples.
func (c Chip) block(kind Kind, pipeAligned bool, d [8]uint32, elementBytes uint32) block {
	b := block{bytes: 12, tileWidth: 3, tileHeight: 3}
	if c.RBPlus {
		b.equation++
	}
	if pipeAligned {
		b.equation += 2
		if c.RBPlus && (kind != DCC || descriptor.ImageSwizzleMode.Of(d) == renderTiling || descriptor.ImageSwizzleMode.Of(d) == depthTiling) {
			b.bytes++
		}
	}
	sampleBits, texelsOfValue := uint32(bits.TrailingZeros32(samplesOf(d))), uint32(6)
	switch kind {
	case DCC: // a byte for 256, of as many samples as are compressed
		elementBits := uint32(bits.TrailingZeros32(elementBytes)) & 7
		b.tileBits, b.equation, texelsOfValue = 3, b.equation+dccEquations+4*elementBits, 8-elementBits-min(sampleBits, c.FragmentBits)
		// Without RB+, 256 bytes of narrow texels are tiles that make no rectangle.
		b.tileWidth, b.tileHeight = min((9-elementBits)/2, 3), min((8-elementBits)/2, 3)
		if sampleBits != 0 || descriptor.ImageSwizzleMode.Of(d) != renderTiling || elementBytes == 12 {
			b.equation = unknownEquation
		}
	case CMask:
		b.tileBits, b.equation = 2, b.equation+cmaskEquations
	default:
		b.tileBits, b.equation = 5, b.equation+htileEquations
		if pipeAligned {
			b.bytes += 3
		}
		if pipeAligned && !c.RBPlus && sampleBits == 3 {
			b.equation = eightSampleHTile
		}
	}
	area := b.bytes + 3 - b.tileBits + texelsOfValue
	b.width, b.height = (area+1)/2, area/2
	return b
}

// inLevel returns the shape of a level's blocks. No source says which tiles of its
// block a level in the mip tail has.
func (b block) inLevel(l texture.Layout, level uint32) block {
	if level >= l.FirstInTail {
		b.equation = unknownEquation
	}
	return b
}

// bitOf returns where in its block a texel's tile has its value. The low bits of
// the metadata's address are a pipe XOR.
func (b block) bitOf(base uint64, x, y, layer uint32) uint32 {
	return b.tileNumber(x, y, layer)<<b.tileBits ^ uint32(base)&(1<<b.bytes-1)<<3
}

// repeated returns a word in which every tile has the value that starts at a bit of another.
func (b block) repeated(word, bit uint32) uint32 {
	word >>= bit % 32
	switch b.tileBits {
	case 2:
		return word & 15 * 0x1111_1111
	case 3:
		return word & 255 * everyByte
	}
	return word
}

// levelBlocks counts in blocks: where a level's metadata starts in a slice, the size
// of a slice, and a row of that level.
type levelBlocks struct{ at, slice, across uint32 }

// place finds a level's metadata. The smallest level comes first.
func (b block) place(l texture.Layout, d [8]uint32, level uint32) levelBlocks {
	var k levelBlocks
	for n := uint32(0); n <= min(smallestLevel(d), l.FirstInTail); n++ {
		wide, high := (l.Width-1)>>n>>b.width+1, (l.Height-1)>>n>>b.height+1
		if n == level {
			k.across = wide
		} else if n > level {
			k.at += wide * high
		}
		k.slice += wide * high
	}
	return k
}

// address returns that of one block. The low bits of base only shuffle the
// bytes within a block.
func (b block) address(base uint64, k levelBlocks, x, y, layer uint32) uint64 {
	return (base>>b.bytes + uint64(layer)*uint64(k.slice) + uint64(k.at+y*k.across+x)) << b.bytes
}

// The swizzle modes and the formats that tell the kinds of metadata apart.
const (
	depthTiling, renderTiling = 24, 27
	stencilFormat             = 5
	firstFMask, lastFMask     = 156, 168
)

func multisampled(d [8]uint32) bool {
	return texture.Dim(descriptor.ImageDim.Of(d)) >= texture.Dim2DMSAA
}

func smallestLevel(d [8]uint32) uint32 {
	if multisampled(d) {
		return 0
	}
	return descriptor.ImageMaxMip.Of(d)
}

func samplesOf(d [8]uint32) uint32 {
	if multisampled(d) {
		return 1 << (descriptor.ImageLastLevel.Of(d) & 3)
	}
	return 1
}

func kindOf(d [8]uint32) Kind {
	switch {
	case descriptor.ImageSwizzleMode.Of(d) != depthTiling:
		return DCC
	case descriptor.ImageFormat.Of(d) == stencilFormat:
		return HTileStencil
	}
	return HTileDepth
}

// blockOf returns the shape of the blocks of an image's metadata.
func (c Chip) blockOf(s texture.Shape, d [8]uint32) block {
	return c.block(kindOf(d), descriptor.ImageMetaPipeAligned.IsSet(d), d, s.ElementBytes())
}
