package metadata

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// The DCC keys that stand for a clear. Zero clears every channel to 0.
const (
	singleColor  = 0x10 // to the first of each 256 bytes of texels
	fromRegister = 0x20
	alphaIsOne   = 0x40
	colorIsOne   = 0x80

	everyByte = 0x0101_0101
)

// element returns what a word of keys clears to, if it is a clear.
func (k *Keys) element(word uint32) (element [4]uint32, known bool) {
	format := texture.FormatOf(k.Surface.Image)
	switch code := word & 0xff; {
	case k.Kind == DCC && word == fromRegister*everyByte:
		return k.Clear, k.HasClear
	case k.Kind == DCC:
		var high [4]bool
		for i, n := 0, format.Channels(); i < n; i++ {
			if n != 3 && (k.AlphaLast && i == n-1 || !k.AlphaLast && i == 0) {
				high[i] = code&alphaIsOne != 0
			} else {
				high[i] = code&colorIsOne != 0
			}
		}
		return format.Extremes(high), word == code&(alphaIsOne|colorIsOne)*everyByte
	case word&plainBits[k.Kind] != 0:
		return element, false
	case k.HasClear || k.Kind == StencilTiles: // to a texture, cleared stencil is 0
		return k.Clear, true
	}
	// And cleared depth is 0 or 1, as the tile's greatest depth says.
	const greatest = 1<<14 - 1
	depth := word >> 18
	return format.Extremes([4]bool{depth != 0}), depth == 0 || depth == greatest
}

// clearing is what one layer's keys ask for.
type clearing struct {
	Machine
	*Keys
	config  texture.Config
	fills   []work.Clear
	covered int              // texels
	pending []memory.Address // blocks of keys that hold a clear
}

// examine reads a block of keys, which are for the area of a fill.
func (c *clearing) examine(at memory.Address, keys []byte, fill work.Clear) error {
	if err := c.Read(at, keys); err != nil {
		return err
	}
	mask, first := plainBits[c.Kind], binary.LittleEndian.Uint32(keys)
	if !bytes.Equal(keys[4:], keys[:len(keys)-4]) { // the words are not all the same
		for word := range slices.Chunk(keys, 4) {
			if word := binary.LittleEndian.Uint32(word); word&mask != first&mask {
				return c.refuse(at, "differ within a block (%#08x and %#08x), so it is compressed or partly cleared", first, word)
			}
		}
	}
	if first&mask == mask {
		return nil
	}
	c.pending, c.covered = append(c.pending, at), c.covered+fill.Area.Dx()*fill.Area.Dy()
	if c.Kind == DCC && first == singleColor*everyByte {
		return c.spreadFirstTexels(fill)
	}
	var known bool
	if fill.Element, known = c.element(first); !known {
		return c.refuse(at, "hold %#08x, which is compressed data, or a clear whose value is not at hand", first)
	}
	c.fills = append(c.fills, fill)
	return nil
}

func (k *Keys) refuse(at memory.Address, format string, args ...any) error {
	return stop.Refuse(stop.Place{}, "a surface is not supported: its %s keys at %v %s", kindNames[k.Kind], at, fmt.Sprintf(format, args...))
}

// spreadFirstTexels fills each 256 bytes of an area with the texel that starts them.
func (c *clearing) spreadFirstTexels(whole work.Clear) error {
	plane := texture.NewPlane(c.config, c.Surface.Image)
	sheet, size := plane.Sheet(whole.Layer, 0), plane.ElementBytes()
	area := 8 - bits.TrailingZeros(uint(size))
	step := image.Pt(1<<((area+1)/2), 1<<(area/2))
	var texel [16]byte
	for y := whole.Area.Min.Y; y < whole.Area.Max.Y; y += step.Y {
		for x := whole.Area.Min.X; x < whole.Area.Max.X; x += step.X {
			if err := c.Read(memory.Cut(plane.Base+uint64(plane.Offset(sheet, x, y))), texel[:size]); err != nil {
				return err
			}
			f := whole
			f.Area = image.Rectangle{Max: step}.Add(image.Pt(x, y)).Intersect(whole.Area)
			for i := range f.Element {
				f.Element[i] = binary.LittleEndian.Uint32(texel[4*i:])
			}
			if last := len(c.fills) - 1; x > whole.Area.Min.X && c.fills[last].Element == f.Element {
				c.fills[last].Area.Max.X = f.Area.Max.X
			} else {
				c.fills = append(c.fills, f)
			}
		}
	}
	return nil
}

// carryOut makes one fill of them all, where it can.
func (c *clearing) carryOut(keys []byte) error {
	differs := func(f work.Clear) bool { return f.Element != c.fills[0].Element }
	if c.covered == int(c.Surface.Width*c.Surface.Height) && !slices.ContainsFunc(c.fills, differs) {
		c.fills[0].Area, c.fills = c.Surface.Bounds(), c.fills[:1]
	}
	for i := range c.fills {
		if err := c.Machine.Clear(&c.fills[i]); err != nil {
			return err
		}
	}
	mask := uint64(plainBits[c.Kind]) * (1<<32 + 1)
	for _, at := range c.pending {
		if err := c.Read(at, keys); err != nil {
			return err
		}
		for rest := keys; len(rest) >= 8; rest = rest[8:] {
			binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|mask)
		}
		if err := c.Write(at, keys); err != nil {
			return err
		}
	}
	return nil
}
