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

//go:generate go run ../../builtin/routine/gen

import (
	"image"
	"sync"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Machine is guest memory, and what clears surfaces in it.
type Machine interface {
	memory.Reader
	Write(at memory.Address, data []byte) error
	Clear(f *work.Clear) error
}

var kindNames = [...]string{DCC: "DCC", CMask: "CMASK", DepthTiles: "HTILE", StencilTiles: "HTILE"}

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
	config, err := texture.ConfigOf(gpu)
	if err != nil {
		return stop.Refuse(stop.Place{}, "%v", err)
	}
	layout := texture.LayoutOf(config, k.Surface.Image)
	if layout.BaseLevel > layout.FirstInTail {
		return nil // of the levels in the tail, only the first has keys
	}
	b := ChipOf(gpu).block(k.Kind, k.PipeAligned, uint32(texture.FormatOf(k.Surface.Image).ElementBytes()), k.Surface.Samples)
	level, block := b.place(layout, k.Surface.Image, layout.BaseLevel), image.Pt(1<<b.width, 1<<b.height)
	room := blocks.Get().(*[maxBlockBytes]byte)
	defer blocks.Put(room)
	keys := room[:1<<b.bytes]
	for layer := range k.Surface.Layers {
		c := clearing{Machine: m, Keys: k, config: config}
		for y := 0; y*block.Y < int(k.Surface.Height); y++ {
			for x := 0; x*block.X < int(k.Surface.Width); x++ {
				at := memory.Address(b.address(uint64(k.Address), level, uint32(x), uint32(y), layout.FirstLayer+layer))
				area := image.Rectangle{Max: block}.Add(image.Pt(x*block.X, y*block.Y)).Intersect(k.Surface.Bounds())
				if err := c.examine(at, keys, work.Clear{GPU: gpu, Surface: k.Surface, Layer: layer, Area: area}); err != nil {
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

// ChipOf returns what a GPU's keys follow from.
func ChipOf(gpu *profile.Profile) Chip { return Chip{gpu.RBPlus, gpu.AddrConfig >> 6 & 3} }
