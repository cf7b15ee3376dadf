// Package metadata eliminates fast clears.
//
// A driver clears a compressed surface by writing its metadata: DCC, CMASK or
// HTILE. Nothing here ever compresses, so metadata says either that the texels
// are in their places, or that a clear is pending. Eliminating a fast clear writes
// the clear colour to the texels and marks the metadata as uncompressed.
//
// Metadata comes in blocks, each for a rectangle of one layer, with a value for each
// tile. Drivers clear whole levels, so a block is taken apart only if its values differ.
package metadata

//go:generate go run ../../builtin/gen

import (
	"image"
	"iter"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Machine is guest memory, and what fills it.
type Machine interface {
	memory.Reader
	Write(at memory.Address, data []byte) error
	// Constant reports whether every dword of r is known to be one word.
	Constant(r memory.Range) (word uint32, ok bool)
	// Record starts a *work.Clear or a *work.Fill. It may decline a Fill with
	// backend.ErrNeedsHost.
	Record(c work.Command) error
}

var kindNames = [...]string{DCC: "DCC", CMask: "CMASK", HTileDepth: "HTILE", HTileStencil: "HTILE"}

// Surface is a surface with one kind of metadata. It is comparable.
type Surface struct {
	work.Surface
	Kind        Kind
	Address     memory.Address // of the metadata
	PipeAligned bool
	// AlphaLast: to DCC, alpha is the last channel in memory, not the first. A lone
	// channel is alpha only if this is set.
	AlphaLast bool

	// Clear is the element in a target's registers. A texture has none.
	Clear    [4]uint32
	HasClear bool
}

// Eliminate carries out the fast clears that are pending in the layers of s.
// A *stop.Refusal from it has no place.
func Eliminate(m Machine, gpu *profile.Profile, s *Surface) error {
	g, err := s.grid(gpu)
	if err != nil || g.knownUncompressed(m, s.Kind) {
		return err
	}
	return eliminate(m, gpu, s, g)
}

// Range covers all the metadata that Eliminate reads or writes.
func (s *Surface) Range(gpu *profile.Profile) memory.Range {
	g, _ := s.grid(gpu) // where Eliminate is refused, it reads nothing
	return g.all()
}

func (s *Surface) grid(gpu *profile.Profile) (grid, error) {
	config, err := texture.ConfigOf(gpu)
	if err != nil {
		return grid{}, stop.Refuse(stop.Place{}, "%v", err)
	}
	layout := texture.LayoutOf(config, s.Image)
	if layout.BaseLevel > layout.FirstInTail {
		return grid{}, nil // of the levels in the tail, only the first has metadata
	}
	b := ChipOf(gpu).block(s.Kind, s.PipeAligned, s.Image, uint32(texture.FormatOf(s.Image).ElementBytes()))
	return grid{
		block: b.inLevel(layout, layout.BaseLevel), base: uint64(s.Address), level: b.place(layout, s.Image, layout.BaseLevel),
		size: s.Bounds().Max, firstLayer: layout.FirstLayer, layers: s.Layers,
	}, nil
}

// ChipOf returns what the layout of a GPU's metadata follows from.
func ChipOf(gpu *profile.Profile) Chip { return Chip{gpu.RBPlus, gpu.AddrConfig >> 6 & 3} }

// grid is the blocks of some layers of one level. The zero value has none.
type grid struct {
	block
	base               uint64
	level              levelBlocks
	size               image.Point // in texels
	firstLayer, layers uint32
}

// count returns how many blocks a layer has, across and down.
func (g *grid) count() (wide, high uint32) {
	return uint32(g.size.X-1)>>g.width + 1, uint32(g.size.Y-1)>>g.height + 1
}

// at returns the bytes of one block.
func (g *grid) at(x, y, layer uint32) memory.Range {
	return memory.Range{Start: memory.Address(g.address(g.base, g.level, x, y, g.firstLayer+layer)), Size: 1 << g.bytes}
}

// area returns the texels that a block is for.
func (g *grid) area(x, y uint32) image.Rectangle {
	corner := func(x, y uint32) image.Point { return image.Pt(int(x<<g.width), int(y<<g.height)) }
	return image.Rectangle{Min: corner(x, y), Max: corner(x+1, y+1)}.Intersect(image.Rectangle{Max: g.size})
}

// tiles yields those of an area that starts at a tile's corner, row by row.
func (b block) tiles(area image.Rectangle) iter.Seq[image.Rectangle] {
	size := image.Pt(1<<b.tileWidth, 1<<b.tileHeight)
	return func(yield func(image.Rectangle) bool) {
		for y := area.Min.Y; y < area.Max.Y; y += size.Y {
			for x := area.Min.X; x < area.Max.X; x += size.X {
				if !yield(image.Rectangle{Max: size}.Add(image.Pt(x, y)).Intersect(area)) {
					return
				}
			}
		}
	}
}

// cover returns the bytes from the first block of one layer to the last of another.
func (g *grid) cover(first, last uint32) memory.Range {
	wide, high := g.count()
	return memory.Between(g.at(0, 0, first).Start, g.at(wide-1, high-1, last).End())
}

func (g *grid) all() memory.Range {
	if g.layers == 0 {
		return memory.Range{}
	}
	return g.cover(0, g.layers-1)
}

// knownUncompressed reports whether it takes no read to see that no clear is pending.
func (g *grid) knownUncompressed(m Machine, kind Kind) bool {
	return g.layers == 0 || knownUncompressed(m, kind, g.all())
}

func knownUncompressed(m Machine, kind Kind, r memory.Range) bool {
	word, ok := m.Constant(r)
	return ok && !kind.pending(word)
}
