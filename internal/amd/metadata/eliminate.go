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
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const maxBlockBytes = 1 << 16

// eliminator eliminates the fast clears of a surface, a layer at a time.
type eliminator struct {
	Machine
	Surface
	gpu *profile.Profile

	// What the layer's metadata asks for.
	clears  []work.Clear
	covered int            // texels
	runs    []run          // metadata that is all one word
	mixed   []memory.Range // blocks with a clear, whose other bits differ

	room [maxBlockBytes]byte
}

// run is adjacent blocks, and the word that they are to be filled with.
type run struct {
	work.Fill
	changes bool // otherwise the fill only tells the Machine what a read found
}

var eliminators = sync.Pool{New: func() any { return new(eliminator) }}

func eliminate(m Machine, gpu *profile.Profile, s *Surface, g grid) error {
	e := eliminators.Get().(*eliminator)
	e.Machine, e.Surface, e.gpu = m, *s, gpu
	defer func() {
		e.Machine = nil
		eliminators.Put(e)
	}()
	for layer := range g.layers {
		e.clears, e.covered, e.runs, e.mixed = e.clears[:0], 0, e.runs[:0], e.mixed[:0]
		if err := e.examineLayer(&g, layer); err != nil {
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

func (e *eliminator) examineLayer(g *grid, layer uint32) error {
	whole := g.cover(layer, layer)
	wide, high := g.count()
	if word, ok := e.Constant(whole); ok {
		if !e.Kind.pending(word) {
			return nil
		}
		for y := range high { // a row may end in a block of padding
			e.addRun(memory.Between(g.at(0, y, layer).Start, g.at(wide-1, y, layer).End()), word)
		}
		return e.addClear(whole.Start, word, layer, e.Bounds())
	}
	for y := range high {
		for x := range wide {
			if err := e.examineBlock(g.at(x, y, layer), layer, g.area(x, y)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *eliminator) examineBlock(block memory.Range, layer uint32, area image.Rectangle) (err error) {
	word, known := e.Constant(block)
	uniform := known
	if !known {
		if word, uniform, err = e.readBlock(block); err != nil {
			return err
		}
	}
	pending := e.Kind.pending(word)
	if uniform && (pending || !known) {
		e.addRun(block, word)
	}
	if !pending {
		return nil
	}
	if !uniform {
		e.mixed = append(e.mixed, block)
	}
	return e.addClear(block.Start, word, layer, area)
}

// readBlock returns a block's first word, and whether all the others equal it.
func (e *eliminator) readBlock(block memory.Range) (first uint32, uniform bool, err error) {
	data := e.room[:block.Size]
	if err := e.Read(block.Start, data); err != nil {
		return 0, false, err
	}
	first = binary.LittleEndian.Uint32(data)
	if bytes.Equal(data[4:], data[:len(data)-4]) {
		return first, true, nil
	}
	for word := range slices.Chunk(data, 4) {
		if word := binary.LittleEndian.Uint32(word); (word^first)&uncompressed[e.Kind] != 0 {
			return 0, false, e.refuse(block.Start, "differs within a block (%#08x and %#08x), so it is compressed or partly cleared", first, word)
		}
	}
	return first, false, nil
}

// addRun notes blocks that hold one word throughout.
func (e *eliminator) addRun(blocks memory.Range, word uint32) {
	next := run{work.Fill{Range: blocks, Word: word | uncompressed[e.Kind]}, e.Kind.pending(word)}
	if n := len(e.runs); n > 0 {
		if last := &e.runs[n-1]; last.End() == next.Start && last.Word == next.Word && last.changes == next.changes {
			last.Size += next.Size
			return
		}
	}
	e.runs = append(e.runs, next)
}

// clearTexels makes one clear of them all, where it can.
func (e *eliminator) clearTexels() error {
	differs := func(c work.Clear) bool { return c.Element != e.clears[0].Element }
	if e.covered == int(e.Width*e.Height) && !slices.ContainsFunc(e.clears, differs) {
		e.clears[0].Area, e.clears = e.Bounds(), e.clears[:1]
	}
	for i := range e.clears {
		if err := e.Record(&e.clears[i]); err != nil {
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
