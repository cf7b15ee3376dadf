// Package metadata carries out fast clears.
//
// A driver clears a compressed surface by writing keys: DCC, CMASK or HTILE.
// Nothing here ever compresses, so a surface's keys say either that its texels
// are in their places, or that a clear is pending. To settle a surface is to
// write the clear's texels, and keys that say so.
//
// Keys come in blocks, each for a rectangle of one layer. Drivers clear whole
// levels, so the order of the keys within a block is not needed, and a block
// whose keys differ is refused.
package metadata

import (
	"image"
	"math/bits"
	"sync"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/profile"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/surface"
	"github.com/wavelift/wavelift/internal/work"
)

// Machine is guest memory, and what fills surfaces in it.
type Machine interface {
	memory.Reader
	Write(at memory.Address, data []byte) error
	Fill(f *work.Fill) error
}

// Kind is a kind of keys.
type Kind uint8

// The kinds. HTILE has keys for two planes in each word.
const (
	DCC Kind = iota
	CMask
	DepthTiles
	StencilTiles
)

// kinds has, for the words of each kind, the bits that tell whether the texels
// are in their places. They are all set if so.
var kinds = [...]struct {
	name string
	mask uint32
}{
	DCC: {"DCC", 0xffff_ffff}, CMask: {"CMASK", 0xcccc_cccc}, DepthTiles: {"HTILE", 0xf}, StencilTiles: {"HTILE", 0x300},
}

// Keys are the metadata of a surface. They are comparable.
type Keys struct {
	Surface     work.Surface
	Kind        Kind
	Address     memory.Address
	PipeAligned bool
	AlphaLast   bool // to DCC, alpha is the last channel in memory, not the first

	// Clear is the element in a target's registers. A texture has none.
	Clear    [4]uint32
	HasClear bool
}

const maxBlockBytes = 1 << 16

var blocks = sync.Pool{New: func() any { return new([maxBlockBytes]byte) }}

// Settle carries out the clears that are pending in the layers of k's surface.
// A *stop.Refusal from it has no place.
func Settle(m Machine, gpu *profile.Profile, k *Keys) error {
	config, err := surface.ConfigOf(gpu)
	if err != nil {
		return stop.Refuse(stop.Place{}, "%v", err)
	}
	layout := surface.LayoutOf(config, k.Surface.Image)
	if layout.BaseLevel > layout.FirstInTail {
		return nil // of the levels in the tail, only the first has keys
	}
	blockBytes, block := k.block(gpu)
	levelAt, sliceBlocks, across := placeLevel(&layout, k.Surface.Image, block)
	room := blocks.Get().(*[maxBlockBytes]byte)
	defer blocks.Put(room)
	keys := room[:blockBytes]
	for layer := range k.Surface.Layers {
		first, c := uint64(layout.FirstLayer+layer)*sliceBlocks+levelAt, clearing{Machine: m, Keys: k, config: config}
		for y := 0; y*block.Y < int(k.Surface.Height); y++ {
			for x := 0; x*block.X < int(k.Surface.Width); x++ {
				// The low bits of the address only shuffle the keys of a block.
				at := k.Address&^memory.Address(blockBytes-1) + memory.Address((first+uint64(y*across+x))*blockBytes)
				area := image.Rectangle{Max: block}.Add(image.Pt(x*block.X, y*block.Y)).Intersect(k.Surface.Bounds())
				if err := c.examine(at, keys, work.Fill{GPU: gpu, Surface: k.Surface, Layer: layer, Area: area}); err != nil {
					return err
				}
			}
		}
		if err := c.carryOut(keys); err != nil {
			return err
		}
	}
	return nil
}

// block returns the size of a block of keys, and the texels that it is for.
// These are addrlib's for the two tilings that package surface knows.
func (k *Keys) block(gpu *profile.Profile) (bytes uint64, texels image.Point) {
	size := 12
	if gpu.RBPlus && (k.PipeAligned || k.Kind != DCC) {
		size++
	}
	var area int
	switch k.Kind {
	case DCC: // a byte for 256, of as many samples as are compressed
		samples := min(bits.TrailingZeros32(k.Surface.Samples), int(gpu.AddrConfig>>6&3))
		area = size + 8 - bits.TrailingZeros(uint(surface.FormatOf(k.Surface.Image).ElementBytes())) - samples
	case CMask: // half a byte for 8 x 8
		area = size + 7
	default: // a word for 8 x 8
		size += 3
		area = size + 4
	}
	return 1 << size, image.Pt(1<<((area+1)/2), 1<<(area/2))
}

// placeLevel counts in blocks: where a level's keys start in a slice, the size
// of a slice, and a row of that level. The smallest level comes first.
func placeLevel(l *surface.Layout, d [8]uint32, block image.Point) (at, slice uint64, across int) {
	smallest := min(smallestLevel(d), l.FirstInTail)
	for level := int(smallest); level >= 0; level-- {
		wide, high := int((l.Width-1)>>level)/block.X+1, int((l.Height-1)>>level)/block.Y+1
		if level == int(l.BaseLevel) {
			at, across = slice, wide
		}
		slice += uint64(wide * high)
	}
	return at, slice, across
}
