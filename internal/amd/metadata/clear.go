package metadata

import (
	"encoding/binary"
	"fmt"
	"image"
	"math/bits"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// The DCC codes that stand for a clear. Zero clears every channel to 0.
const (
	singleColor  = 0x10 // to the first of each 256 bytes of texels
	fromRegister = 0x20
	alphaIsOne   = 0x40
	colorIsOne   = 0x80

	everyByte = 0x0101_0101
)

// element returns what a word of metadata clears to, if it is a clear.
func (s *Surface) element(word uint32) (element [4]uint32, known bool) {
	format := texture.FormatOf(s.Image)
	switch code := word & 0xff; {
	case s.Kind == DCC && word == fromRegister*everyByte:
		return s.Clear, s.HasClear
	case s.Kind == DCC:
		var high [4]bool
		for i, n := 0, format.Channels(); i < n; i++ {
			if n != 3 && (s.AlphaLast && i == n-1 || !s.AlphaLast && i == 0) {
				high[i] = code&alphaIsOne != 0
			} else {
				high[i] = code&colorIsOne != 0
			}
		}
		return format.Extremes(high), word == code&(alphaIsOne|colorIsOne)*everyByte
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

// addClear notes what a word, found at an address, asks for in an area.
func (e *eliminator) addClear(at memory.Address, word, layer uint32, area image.Rectangle) error {
	c := work.Clear{GPU: e.gpu, Surface: e.Surface.Surface, Layer: layer, Area: area}
	e.covered += area.Dx() * area.Dy()
	if e.Kind == DCC && word == singleColor*everyByte {
		return e.spreadFirstTexels(c)
	}
	var known bool
	if c.Element, known = e.element(word); !known {
		return e.refuse(at, "holds %#08x, which is compressed data, or a clear whose value is not at hand", word)
	}
	e.clears = append(e.clears, c)
	return nil
}

func (s *Surface) refuse(at memory.Address, format string, args ...any) error {
	return stop.Refuse(stop.Place{}, "a surface is not supported: its %s metadata at %v %s", kindNames[s.Kind], at, fmt.Sprintf(format, args...))
}

// spreadFirstTexels clears each 256 bytes of an area to the texel that starts them.
func (e *eliminator) spreadFirstTexels(whole work.Clear) error {
	config, _ := texture.ConfigOf(e.gpu) // the grid was made with it
	plane := texture.NewPlane(config, e.Image)
	sheet, texel := plane.Sheet(whole.Layer, 0), e.room[:16]
	size := plane.ElementBytes()
	area := 8 - bits.TrailingZeros(uint(size))
	step := image.Pt(1<<((area+1)/2), 1<<(area/2))
	clear(texel)
	for y := whole.Area.Min.Y; y < whole.Area.Max.Y; y += step.Y {
		for x := whole.Area.Min.X; x < whole.Area.Max.X; x += step.X {
			if err := e.Read(memory.Cut(plane.Base+uint64(plane.Offset(sheet, x, y))), texel[:size]); err != nil {
				return err
			}
			c := whole
			c.Area = image.Rectangle{Max: step}.Add(image.Pt(x, y)).Intersect(whole.Area)
			for i := range c.Element {
				c.Element[i] = binary.LittleEndian.Uint32(texel[4*i:])
			}
			if last := len(e.clears) - 1; x > whole.Area.Min.X && e.clears[last].Element == c.Element {
				e.clears[last].Area.Max.X = c.Area.Max.X
			} else {
				e.clears = append(e.clears, c)
			}
		}
	}
	return nil
}
