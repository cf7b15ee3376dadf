package metadata

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// The DCC codes that stand for a clear. Zero clears every channel to 0.
const (
	singleColor  = 0x10 // to the first of each 256 bytes of texels
	fromRegister = 0x20
	alphaIsOne   = 0x40
	colorIsOne   = 0x80
)

// element returns what a word of metadata clears to, if it is a clear.
func (s *Surface) element(word uint32) (element [4]uint32, known bool) {
	format := texture.FormatOf(s.Image)
	switch code := word & 0xff; {
	case s.Kind == DCC && word == fromRegister*everyByte:
		return s.Clear, s.HasClear
	case s.Kind == DCC:
		return s.zerosAndOnes(format, code), word == code&(alphaIsOne|colorIsOne)*everyByte
	case word&uncompressed[s.Kind] != 0:
		return element, false
	case s.HasClear || s.Kind == HTileStencil: // to a texture, cleared stencil is 0
		return s.Clear, true
	}
	// And cleared depth is 0 or 1, as the tile's greatest depth says.
	const greatest = 1<<14 - 1
	depth := word >> 18
	return format.Extremes([4]bool{depth != 0}), depth == 0 || depth == greatest
}

// zerosAndOnes returns the element for a DCC code of zeros and ones, as PAL chooses them.
func (s *Surface) zerosAndOnes(f texture.Format, code uint32) [4]uint32 {
	color, alpha := code&colorIsOne != 0, code&alphaIsOne != 0
	high := [4]bool{color, color, color, color}
	switch n := f.Channels(); {
	case n == 3:
		high[3] = alpha // a shared exponent
	case s.AlphaLast:
		high[n-1] = alpha
	case n > 1:
		high[0] = alpha
	}
	return f.Extremes(high)
}

// addClear notes what a word, found at an address, asks for in an area.
func (e *eliminator) addClear(at memory.Address, word uint32, area image.Rectangle) error {
	if e.Kind == DCC && word == singleColor*everyByte {
		return e.spreadFirstTexels(area)
	}
	element, known := e.element(word)
	if !known {
		return e.refuse(at, "holds %#08x, which is compressed data, or a clear whose value is not at hand", word)
	}
	e.clears.add(area, element)
	return nil
}

func (s *Surface) refuse(at memory.Address, format string, args ...any) error {
	return stop.Refuse(stop.Place{}, "a surface is not supported: its %s metadata at %v %s", kindNames[s.Kind], at, fmt.Sprintf(format, args...))
}

// spreadFirstTexels clears each tile of an area to the texel that starts its 256 bytes.
func (e *eliminator) spreadFirstTexels(area image.Rectangle) error {
	if e.plane == nil {
		config, _ := texture.ConfigOf(e.gpu) // the grid was made with it
		e.plane = texture.NewPlane(config, e.Image)
	}
	sheet, texel := e.plane.Sheet(e.layer, 0), e.texel[:]
	clear(texel)
	for tile := range e.tiles(area) {
		if err := e.Read(memory.Cut(e.plane.Base+uint64(e.plane.Offset(sheet, tile.Min.X, tile.Min.Y)&^255)), texel[:e.plane.ElementBytes()]); err != nil {
			return err
		}
		var element [4]uint32
		for i := range element {
			element[i] = binary.LittleEndian.Uint32(texel[4*i:])
		}
		e.clears.add(tile, element)
	}
	return nil
}

// patch is a rectangle that is cleared to one element.
type patch struct {
	image.Rectangle
	element [4]uint32
}

// patches joins neighbours that are alike, since each costs a device a dispatch.
type patches []patch

// add joins a patch to the one on its left.
func (ps *patches) add(r image.Rectangle, element [4]uint32) {
	if n := len(*ps); n > 0 {
		if last := &(*ps)[n-1]; last.element == element && last.Max == image.Pt(r.Min.X, r.Max.Y) && last.Min.Y == r.Min.Y {
			last.Max = r.Max
			return
		}
	}
	*ps = append(*ps, patch{r, element})
}

// stacked joins each patch to the one above it, in place.
func (ps patches) stacked() patches {
	if len(ps) < 2 {
		return ps
	}
	slices.SortFunc(ps, func(a, b patch) int { return cmp.Or(a.Min.X-b.Min.X, a.Min.Y-b.Min.Y) })
	joined := ps[:1]
	for _, p := range ps[1:] {
		if last := &joined[len(joined)-1]; last.element == p.element && last.Min.X == p.Min.X && last.Max == image.Pt(p.Max.X, p.Min.Y) {
			last.Max = p.Max
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}
