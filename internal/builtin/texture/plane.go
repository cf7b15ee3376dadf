package texture

import (
	"math"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
)

// Target says where a colour, depth or stencil target is, as its registers do.
type Target struct {
	Address         uint64
	Format, Selects uint32 // as in a descriptor
	SwizzleMode     uint32
	Volume          bool
	Width, Height   uint32 // of level 0
	Level, MaxLevel uint32
	First, Last     uint32 // layers, or a volume's slices
	SampleBits      uint32
}

// Descriptor returns an image descriptor for the target's level and layers.
func (t Target) Descriptor() [8]uint32 {
	kind, base, last, volumeView := Dim2DArray, t.Level, t.Level, uint32(0)
	switch {
	case t.Volume:
		kind, volumeView = Dim3D, 1
	case t.SampleBits != 0:
		kind, base, last, t.MaxLevel = Dim2DMSAAArray, 0, t.SampleBits, t.SampleBits
	}
	var d [8]uint32
	set := func(f descriptor.ImageField, value uint32) { d = f.With(d, value) }
	set(descriptor.ImageBaseLow, uint32(t.Address>>8))
	set(descriptor.ImageBaseHigh, uint32(t.Address>>40))
	set(descriptor.ImageFormat, t.Format)
	set(descriptor.ImageWidthLow, t.Width-1)
	set(descriptor.ImageWidthHigh, (t.Width-1)>>2)
	set(descriptor.ImageHeight, t.Height-1)
	set(descriptor.ImageResourceLevel, 1)
	set(descriptor.ImageSelects, t.Selects)
	set(descriptor.ImageBaseLevel, base)
	set(descriptor.ImageLastLevel, last)
	set(descriptor.ImageSwizzleMode, t.SwizzleMode)
	set(descriptor.ImageDim, uint32(kind))
	set(descriptor.ImageValid, 1)
	set(descriptor.ImageDepth, t.Last)
	set(descriptor.ImageBaseArray, t.First)
	set(descriptor.ImageSlicesAsLayers, volumeView)
	set(descriptor.ImageMaxMip, t.MaxLevel)
	return d
}

// Plane is the first level of a view, laid out for a host that visits many of
// its texels. Its format must have one texel to an element.
type Plane struct {
	Layout
	Format
	tiling        tiling
	columns, rows []uint32 // the block's offset, plus the term within it
	inBlock       uint32   // the bits of such a term
}

// NewPlane lays out a descriptor's image.
func NewPlane(config Config, d [8]uint32) *Plane {
	s := ShapeOf(config, d)
	p := &Plane{Layout: LayoutOf(config, d), Format: FormatOf(d), tiling: s.tiling()}
	t, level := p.tiling, p.First
	if t.tiled {
		p.inBlock = t.blockBytes - 1
	}
	p.columns, p.rows = make([]uint32, level.Width), make([]uint32, level.Height)
	for x := range level.Width {
		p.columns[x] = x>>t.width*t.blockBytes + t.swizzle(axisX, x+level.TailX)
	}
	for y := range level.Height {
		p.rows[y] = y>>t.height*level.RowBytes + t.swizzle(axisY, y+level.TailY)
	}
	return p
}

// Sheet returns one sample of each texel of one layer.
func (p *Plane) Sheet(layer, sample uint32) Slice {
	s := p.computeSlice(p.tiling, layer)
	return Slice{Offset: s.Offset + p.First.Offset, Swizzle: s.Swizzle ^ p.tiling.swizzle(axisSample, sample)}
}

// Offset is where an element is, in bytes from Base.
func (p *Plane) Offset(s Slice, x, y int) uint32 {
	column, row := p.columns[x], p.rows[y]
	return s.Offset + column&^p.inBlock + row&^p.inBlock + (column^row^s.Swizzle)&p.inBlock
}

// Format converts between elements and colours, whose channels run red, green,
// blue, alpha as the descriptor's selects have them.
type Format struct {
	encoding encoding
	selects  uint32
}

// FormatOf returns a descriptor's format.
func FormatOf(d [8]uint32) Format {
	return Format{encodingOf(descriptor.ImageFormat.Of(d)), descriptor.ImageSelects.Of(d)}
}

// ElementBytes is the size of an element.
func (f Format) ElementBytes() int { return int(f.encoding.bytes()) }

// Channels is how many an element has.
func (f Format) Channels() (n int) {
	for n < 4 && f.encoding.width(uint32(n)) != 0 {
		n++
	}
	return n
}

// Integer reports whether the channels are integers, not floats.
func (f Format) Integer() bool { return f.encoding.isInteger() }

// Signed reports whether integer channels have a sign.
func (f Format) Signed() bool { return f.encoding.number() == signed }

// Range is what a normalised format can hold. For the others it is unbounded.
func (f Format) Range() (low, high float32) {
	switch f.encoding.number() {
	case unorm, srgb:
		return 0, 1
	case snorm:
		return -1, 1
	}
	return float32(math.Inf(-1)), float32(math.Inf(1))
}

// Decode converts an element to a colour.
func (f Format) Decode(element [4]uint32) [4]uint32 {
	return toShaderOrder(f.encoding.decode(element), f.selects, f.encoding.one())
}

// Encode converts a colour to an element.
func (f Format) Encode(color [4]uint32) [4]uint32 {
	var channels [4]uint32
	for i, v := range color {
		if choice := f.selects >> (3 * i); choice&selectX != 0 {
			channels[choice&3] = v
		}
	}
	return f.encoding.encode(channels)
}

// Bytewise reports whether an element is four bytes of unorm, one for each
// channel of a colour, and returns the bit at which each starts.
func (f Format) Bytewise() (shifts [4]uint8, ok bool) {
	seen := 0
	for i := range shifts {
		choice := f.selects >> (3 * i) & 7
		shifts[i], seen = uint8(choice&3*8), seen|1<<choice
	}
	return shifts, f.encoding == x8y8z8w8|unorm && seen == 15<<selectX
}

// EncodeByte converts one channel of such a colour.
func EncodeByte(x uint32) uint32 { return scaleToInteger(saturate(x, floatOne), 255) }

// DecodeByte is its inverse.
func DecodeByte(x uint8) uint32 { return asBits(unormBytes[x]) }

// Extremes returns the element whose channels, in memory order, are 0 or else
// 1; for integers, the greatest. The fields of 5_9_9_9 count as four integers.
func (f Format) Extremes(high [4]bool) [4]uint32 {
	if f.encoding.number() == sharedExponent {
		f.encoding = x9y9z9 | 5<<18 | unsigned
	}
	one := uint32(floatOne)
	if f.Signed() {
		one = math.MaxInt32
	} else if f.Integer() {
		one = math.MaxUint32
	}
	var channels [4]uint32
	for i := range channels {
		if high[i] {
			channels[i] = one
		}
	}
	return f.encoding.encode(channels)
}

// BitsOf returns the bits of an element that hold the colour channels in a mask.
func (f Format) BitsOf(mask uint8) (element [4]uint32) {
	for i := range 4 {
		choice := f.selects >> (3 * i)
		if mask>>i&1 == 0 || choice&selectX == 0 {
			continue
		}
		at := f.encoding.offset(choice & 3)
		element[at/32] |= ones(f.encoding.width(choice&3)) << (at % 32)
		if f.encoding.number() == sharedExponent {
			element[0] |= 31 << 27
		}
	}
	return element
}
