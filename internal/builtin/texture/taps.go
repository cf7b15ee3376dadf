//wavelift:portable

package texture

// A cell is the texels around a point of one level.
type cell struct {
	level              Level
	across, down, deep span
	layer, face        uint32
	seamless, bordered bool
}

func (k lookup) cellAt(level Level, layers uint32, at [3]uint32) cell {
	op, p, axes := k.op, k.sampler, k.op.axes(k.shape)
	c := cell{level: level, seamless: p.seamless(op), bordered: k.bordered}
	c.layer, c.face = layerOf(op, layers, at[2])
	c.across, c.deep = p.spanOf(op, at[0], k.offsets, axisX, level.Width, k.linear), span{low: int32(c.layer + c.face)}
	if axes > 1 {
		c.down = p.spanOf(op, at[1], k.offsets, axisY, level.Height, k.linear)
	}
	if axes > 2 {
		c.deep = p.spanOf(op, at[2], k.offsets, axisZ, level.Depth, k.linearDepth)
	}
	return c
}

// A tap is a texel of a cell. It is in the level even where it stands for none
// that is: fetching whether or not it is needed keeps a device's loads together.
type tap struct {
	x, y, z   uint32
	inBorder  bool
	offCorner bool // of a cube
}

// tapAt returns one of the four texels in the near or the far slice of a cell that
// has neither a border nor a cube's edge. It spares the CPU a copy of the cell.
func tapAt(across, down, deep span, depth, n, far uint32) tap {
	return tap{x: uint32(across.end(n&1 != 0)), y: uint32(down.end(n&2 != 0)), z: min(uint32(deep.end(far != 0)), depth-1)}
}

// tap is tapAt for any cell.
func (c cell) tap(n, far uint32, volume bool) tap {
	x, y, z := c.across.end(n&1 != 0), c.down.end(n&2 != 0), c.deep.end(far != 0)
	var t tap
	if c.seamless {
		t.offCorner = uint32(x) >= c.level.Width && uint32(y) >= c.level.Height
		var next uint32
		x, y, next = crossEdge(x, y, c.face, c.level)
		z = int32(c.layer + next)
	}
	t.x, t.y, t.z = uint32(x), uint32(y), min(uint32(z), c.level.Depth-1)
	if c.bordered || c.seamless {
		t.x, t.y = min(t.x, c.level.Width-1), min(t.y, c.level.Height-1)
	}
	t.inBorder = c.bordered && (t.x != uint32(x) || t.y != uint32(y) || volume && t.z != uint32(z))
	return t
}

// Taps numbers the texels that Sample reads, for those who need only to know which.
type Taps struct {
	Count       uint32
	lookup      lookup
	choice      choice
	coordinates [3]uint32
}

// TapsOf takes the arguments of Sample.
func TapsOf(op Op, s Shape, p Sampler, l Layout, at Point) Taps {
	t := Taps{choice: p.choose(op, s, l, at), coordinates: at.Coordinates}
	t.lookup = newLookup(op, s, p, p.encoding(s), t.choice.detail, at)
	if t.choice.upperWeight == 0 {
		t.choice.levels = 1
	}
	if s.encoding() != 0 {
		t.Count = t.lookup.taps * t.lookup.slices * t.choice.levels << t.choice.footprint.probeBits
	}
	return t
}

// Texel returns tap n, and whether the result depends on the texel there.
func (t Taps) Texel(l Layout, n uint32) (Texel, bool) {
	k, axes := t.lookup, t.lookup.op.axes(t.lookup.shape)
	i, n := n%k.taps, n/k.taps
	far, n := n%k.slices, n/k.slices
	level, probe := t.choice.first+n%t.choice.levels, n/t.choice.levels
	at := k.cellAt(l.level(k.shape, k.tiling, level), l.Layers, t.choice.footprint.probe(t.coordinates, axes, probe)).tap(i, far, axes > 2)
	return Texel{X: at.x, Y: at.y, Z: at.z, Level: level}, !at.inBorder
}
