package work

// Rate says how many pixels share a run of the pixel program.
type Rate uint8

// The bits of a Rate, as a program sees them. With neither, each pixel has its own run.
const (
	TwoWide Rate = 1
	TwoHigh Rate = 4
)

// RateTile is the side of a square of pixels that has one rate in Rates.Tiles.
const RateTile = 8

// Rates chooses a pixel's Rate. The zero value always gives 0.
type Rates struct {
	// Combined has a bit for each combination of sources that asks for two pixels, along x and along y.
	// The provoking vertex counts 1 in a bit's number, the primitive 2 and the tile 4.
	Combined [2]uint8
	// Tiles is by layer, row and column. It is nil where all are 0.
	Tiles        []Rate
	Across, Down int
}

// Coarse reports whether any rate may be other than 0.
func (r *Rates) Coarse() bool { return r.Combined != [2]uint8{} }

// At returns the rate of a pixel of a primitive.
func (r *Rates) At(vertex, primitive Rate, x, y, layer int) (rate Rate) {
	var tile Rate
	if r.Tiles != nil {
		layer = min(layer, len(r.Tiles)/(r.Across*r.Down)-1)
		tile = r.Tiles[(layer*r.Down+min(y/RateTile, r.Down-1))*r.Across+min(x/RateTile, r.Across-1)]
	}
	for axis, two := range [...]Rate{TwoWide, TwoHigh} {
		sources := (vertex&two + primitive&two*2 + tile&two*4) / two
		rate |= Rate(r.Combined[axis]>>sources&1) * two
	}
	return rate
}
