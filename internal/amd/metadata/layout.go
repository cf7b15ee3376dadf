//wavelift:portable

package metadata

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/routine"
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

// Chip is what the layout of metadata follows from, besides its surface.
type Chip struct {
	RBPlus       bool
	FragmentBits uint32 // the binary logarithm of the most samples that are compressed
}

// block is a block of metadata, in binary logarithms: its bytes, and the texels that it is for.
type block struct{ bytes, width, height uint32 }

// block follows addrlib, for the two tilings that package texture knows.
func (c Chip) block(kind Kind, pipeAligned bool, elementBytes, samples uint32) block {
	size, area := uint32(12), uint32(0)
	if c.RBPlus && (pipeAligned || kind != DCC) {
		size++
	}
	switch kind {
	case DCC: // a byte for 256, of as many samples as are compressed
		area = size + 8 - uint32(bits.TrailingZeros32(elementBytes)) - min(uint32(bits.TrailingZeros32(samples)), c.FragmentBits)
	case CMask: // half a byte for 8 x 8
		area = size + 7
	default: // a word for 8 x 8
		size += 3
		area = size + 4
	}
	return block{size, (area + 1) / 2, area / 2}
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

// What an image descriptor says of its metadata.
const (
	pipeAligned = 1 << 19 // these three are in word 6
	compressed  = 1 << 21
	alphaLast   = 1 << 22

	depthTiling           = 24
	stencilFormat         = 5
	firstFMask, lastFMask = 156, 168
)

func format(d [8]uint32) uint32     { return d[1] >> 20 & 511 }
func multisampled(d [8]uint32) bool { return texture.Dim(d[3]>>28&7) >= texture.Dim2DMSAA }
func baseOf(d [8]uint32) uint64     { return uint64(d[7])<<16 | uint64(d[6]>>24)<<8 }

func smallestLevel(d [8]uint32) uint32 {
	if multisampled(d) {
		return 0
	}
	return d[5] >> 4 & 15
}

func samplesOf(d [8]uint32) uint32 {
	if multisampled(d) {
		return 1 << (d[3] >> 16 & 3)
	}
	return 1
}

func kindOf(d [8]uint32) Kind {
	switch {
	case d[3]>>20&31 != depthTiling:
		return DCC
	case format(d) == stencilFormat:
		return HTileStencil
	}
	return HTileDepth
}

// FindPending looks at every block of a view's metadata. It returns
// the first word of one that holds a clear, and whether there is one.
//
//wavelift:routine
func FindPending(m routine.Memory, c Chip, s texture.Shape, l texture.Layout, d [8]uint32) (uint32, bool) {
	kind := kindOf(d)
	b, plain := c.block(kind, d[6]&pipeAligned != 0, s.ElementBytes(), samplesOf(d)), uncompressed[kind&3]
	found := plain
	for level := l.BaseLevel; l.Bytes != 0 && level < min(l.BaseLevel+l.Levels, l.FirstInTail+1); level++ {
		blocks, layers := b.place(l, d, level), max(l.Layers>>(level&l.ShrinkDepth), 1)
		wide, high := (max(l.Width>>level, 1)-1)>>b.width+1, (max(l.Height>>level, 1)-1)>>b.height+1
		for i := uint32(0); i < wide*high*layers; i++ {
			if word := m.Load32(b.address(baseOf(d), blocks, i%wide, i/wide%high, l.FirstLayer+i/wide/high)); word&plain != plain {
				found = word
			}
		}
	}
	return found, found != plain
}
