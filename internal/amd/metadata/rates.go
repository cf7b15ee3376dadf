package metadata

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// ReadRates fills in the tiles of some rates from HTILE, which has two bits for each axis.
// A *stop.Refusal from it has no place.
func ReadRates(m memory.Reader, gpu *profile.Profile, s *Surface, into *work.Rates) error {
	const xShift, yShift = 6, 10
	g, err := s.grid(gpu)
	if err != nil {
		return err
	} else if g.layers == 0 || g.equation == unknownEquation {
		return stop.Refuse(stop.Place{}, "shading rates in the HTILE of a mip tail are not supported")
	}
	into.Across, into.Down = (g.size.X-1)/work.RateTile+1, (g.size.Y-1)/work.RateTile+1
	count := into.Across * into.Down * int(g.layers)
	into.Tiles = slices.Grow(into.Tiles[:0], count)[:count]
	wide, high := g.count()
	data := make([]byte, 1<<g.bytes)
	for n := range g.layers * high * wide {
		x, y, layer := n%wide, n/wide%high, n/wide/high
		if err := m.Read(g.at(x, y, layer).Start, data); err != nil {
			return err
		}
		for tile := range g.tiles(g.area(x, y)) {
			word := binary.LittleEndian.Uint32(data[g.bitOf(g.base, uint32(tile.Min.X), uint32(tile.Min.Y), g.firstLayer+layer)/8:])
			if word&(2<<xShift|2<<yShift) != 0 {
				return stop.Refuse(stop.Place{}, "the shading rate of less than a pixel in the HTILE word %#08x is not supported", word)
			}
			at := tile.Min.Div(work.RateTile)
			into.Tiles[(int(layer)*into.Down+at.Y)*into.Across+at.X] = work.Rate(word>>xShift&1)*work.TwoWide | work.Rate(word>>yShift&1)*work.TwoHigh
		}
	}
	return nil
}
