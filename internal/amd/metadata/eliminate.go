package metadata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const maxBlockBytes = 1 << 16

// eliminator eliminates the fast clears of a surface, a layer at a time.
type eliminator struct {
	Machine
	Surface
	grid
	gpu   *profile.Profile
	plane *texture.Plane // once it is needed
	layer uint32

	// What the layer's metadata asks for.
	clears patches
	runs   []run          // metadata that is to be all one word
	mixed  []memory.Range // blocks with a clear, whose other bits differ

	command work.Clear
	texel   [16]byte
	room    [maxBlockBytes]byte
}

// run is adjacent blocks, and the word that they are to be filled with.
type run struct {
	work.Fill
	changes bool // otherwise the fill only tells the Machine what a read found
}

var eliminators = sync.Pool{New: func() any { return new(eliminator) }}

func eliminate(m Machine, gpu *profile.Profile, s *Surface, g grid) error {
	e := eliminators.Get().(*eliminator)
	e.Machine, e.Surface, e.grid, e.gpu = m, *s, g, gpu
	defer func() {
		e.Machine, e.plane = nil, nil
		eliminators.Put(e)
	}()
	for e.layer = range g.layers {
		e.clears, e.runs, e.mixed = e.clears[:0], e.runs[:0], e.mixed[:0]
		if err := e.examineLayer(); err != nil {
			return err
		}
		if err := e.clearTexels(); err != nil {
			return err
		}
		if err := e.markUncompressed(); err != nil {
			return err
		}
	}
	return nil
}

// constant reports whether it takes no read to see that all the tiles in r are alike.
func (e *eliminator) constant(r memory.Range) (word uint32, ok bool) {
	word, ok = e.Constant(r)
	return word, ok && word == e.repeated(word, 0)
}

func (e *eliminator) examineLayer() error {
	whole := e.cover(e.layer, e.layer)
	wide, high := e.count()
	if word, ok := e.constant(whole); ok {
		if !e.Kind.pending(word) {
			return nil
		}
		for y := range high { // a row may end in a block of padding
			e.addRun(memory.Between(e.at(0, y, e.layer).Start, e.at(wide-1, y, e.layer).End()), word, true)
		}
		return e.addClear(whole.Start, word, e.Bounds())
	}
	for y := range high {
		for x := range wide {
			if err := e.examineBlock(e.at(x, y, e.layer), e.area(x, y)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *eliminator) examineBlock(block memory.Range, area image.Rectangle) error {
	word, known := e.constant(block)
	if !known {
		data := e.room[:block.Size]
		if err := e.Read(block.Start, data); err != nil {
			return err
		}
		word = binary.LittleEndian.Uint32(data)
		if word != e.repeated(word, 0) || !bytes.Equal(data[4:], data[:len(data)-4]) {
			return e.examineTiles(block, data, area)
		}
	}
	pending := e.Kind.pending(word)
	if pending || !known {
		e.addRun(block, word, pending)
	}
	if !pending {
		return nil
	}
	return e.addClear(block.Start, word, area)
}

// examineTiles takes apart a block whose values differ.
func (e *eliminator) examineTiles(block memory.Range, data []byte, area image.Rectangle) error {
	all, some := ^uint32(0), uint32(0) // the bits that its words have
	for word := range slices.Chunk(data, 4) {
		all, some = all&binary.LittleEndian.Uint32(word), some|binary.LittleEndian.Uint32(word)
	}
	switch {
	case !e.Kind.pending(all):
		return nil
	case (all^some)&^uncompressed[e.Kind] == 0:
		e.addRun(block, all, true)
	default:
		e.mixed = append(e.mixed, block)
	}
	valueAt := func(bit uint32) uint32 { return e.repeated(binary.LittleEndian.Uint32(data[bit/32*4:]), bit) }
	if e.equation == unknownEquation {
		first := valueAt(0)
		for bit := uint32(0); bit < 8<<e.bytes; bit += 1 << e.tileBits {
			if value := valueAt(bit); !e.alike(first, value) {
				return e.refuse(block.Start, "differs within a block (%#08x and %#08x), and the order of its tiles is not known "+
					"in a mip tail, or for DCC with several samples or another swizzle mode than 64KB_R_X", first, value)
			}
		}
		return e.addClear(block.Start, first, area)
	}
	for tile := range e.tiles(area) {
		bit := e.bitOf(e.base, uint32(tile.Min.X), uint32(tile.Min.Y), e.firstLayer+e.layer)
		if value := valueAt(bit); e.Kind.pending(value) {
			if err := e.addClear(block.Start+memory.Address(bit/8), value, tile); err != nil {
				return err
			}
		}
	}
	return nil
}

// alike reports whether two words ask for the same.
func (e *eliminator) alike(a, b uint32) bool {
	if a == b || (a^b)&uncompressed[e.Kind] != 0 {
		return a == b
	}
	x, knowsX := e.element(a)
	y, knowsY := e.element(b)
	return x == y && knowsX == knowsY
}

// addRun notes blocks that are to hold one word throughout, marked as uncompressed.
func (e *eliminator) addRun(blocks memory.Range, word uint32, changes bool) {
	next := run{work.Fill{Range: blocks, Word: word | uncompressed[e.Kind]}, changes}
	if n := len(e.runs); n > 0 {
		if last := &e.runs[n-1]; last.End() == next.Start && last.Word == next.Word && last.changes == next.changes {
			last.Size += next.Size
			return
		}
	}
	e.runs = append(e.runs, next)
}

func (e *eliminator) clearTexels() error {
	for _, p := range e.clears.stacked() {
		e.command = work.Clear{GPU: e.gpu, Surface: e.Surface.Surface, Layer: e.layer, Area: p.Rectangle, Element: p.element}
		if err := e.Record(&e.command); err != nil {
			return err
		}
	}
	return nil
}

func (e *eliminator) markUncompressed() error {
	for i := range e.runs {
		if err := e.fill(&e.runs[i]); err != nil {
			return err
		}
	}
	mask := uint64(uncompressed[e.Kind]) * (1<<32 + 1)
	for _, block := range e.mixed {
		data := e.room[:block.Size]
		if err := e.Read(block.Start, data); err != nil {
			return err
		}
		for rest := data; len(rest) >= 8; rest = rest[8:] {
			binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|mask)
		}
		if err := e.Write(block.Start, data); err != nil {
			return err
		}
	}
	return nil
}

func (e *eliminator) fill(r *run) error {
	if err := e.Record(&r.Fill); !errors.Is(err, backend.ErrNeedsHost) {
		return err
	}
	if !r.changes {
		return nil
	}
	data := e.room[:min(r.Size, maxBlockBytes)]
	binary.LittleEndian.PutUint32(data, r.Word)
	for filled := 4; filled < len(data); filled *= 2 {
		copy(data[filled:], data[:filled])
	}
	for at := r.Start; at < r.End(); at += maxBlockBytes {
		if err := e.Write(at, data[:min(r.End()-at, maxBlockBytes)]); err != nil {
			return err
		}
	}
	return nil
}
