package texture

import (
	"math/bits"
	"sync"

	"github.com/wavelift/wavelift/internal/builtin"
)

// SampleDescriptors are the arguments of Sample that a wave's lanes share.
type SampleDescriptors struct {
	Op      Op
	Shape   Shape
	Sampler Sampler
	Layout  Layout
}

// Where a Point's fields are among its words.
const (
	pointLOD       = 3
	pointMinLOD    = 4
	pointGradients = 5
	pointReference = 11
	pointOffsets   = 12
	pointBorder    = 13
	WavePointWords = 17
)

// WaveSampler is Sample for a host, with all that follows from the descriptors
// worked out once. It gives the same bits, and meets the same fault first.
type WaveSampler struct {
	SampleDescriptors
	lookups         [2]lookup // at a level of detail of 0, and at any other
	levels          [16]Level
	sizes           [3][16]uint32 // theirs, by axis
	columns, rows   *swizzleTable
	z               uint32 // the last slice that was sampled
	slice           Slice
	choosing        bool // lanes may differ in their choice
	staged, nearest bool

	// Neighbouring lanes mostly read the same texels, so those of one wave are kept decoded.
	tags   [cachedTexels]uint64
	texels [cachedTexels][4]uint32
}

const cachedTexels = 128

// NewWaveSampler returns nil if the image has no format.
func NewWaveSampler(d SampleDescriptors) *WaveSampler {
	op, s, p := d.Op, d.Shape, d.Sampler
	e, t := p.encoding(s), s.tiling()
	if e == 0 {
		return nil
	}
	w := &WaveSampler{SampleDescriptors: d, columns: t.table(axisX), rows: t.table(axisY), slice: d.Layout.slice(s, t, 0)}
	w.lookups = [2]lookup{newLookup(op, s, p, e, 0, Point{}), newLookup(op, s, p, e, 1, Point{})}
	w.choosing = s.hasLevels() || p.linear(0) != p.linear(1) || p.anisotropy(op, s) != 0
	w.staged, w.nearest = w.takesStages(), w.takesOneTexel()
	for n := range min(max(d.Layout.Levels, 1), uint32(len(w.levels))) {
		w.levels[n] = d.Layout.level(s, t, n)
		w.sizes[axisX][n], w.sizes[axisY][n], w.sizes[axisZ][n] = w.levels[n].Width, w.levels[n].Height, w.levels[n].Depth
	}
	return w
}

// A swizzleTable has tiling.swizzle of every coordinate of an axis, which is
// below 2^14 before a mip tail's origin is added.
type swizzleTable [1 << 15]uint16

var swizzleTables sync.Map // by axis and row of swizzleSteps

func (t tiling) table(axis uint32) *swizzleTable {
	key := [2]uint32{axis, (t.rows>>(8*axis)&255 + 1) * uint32(builtin.Bit(t.tiled))}
	if table, ok := swizzleTables.Load(key); ok {
		return table.(*swizzleTable)
	}
	table := new(swizzleTable)
	for bit := 1; bit < len(table); bit *= 2 { // A swizzle is the XOR of those of the coordinate's bits.
		term := uint16(t.swizzle(axis, uint32(bit)))
		for lower := range bit {
			table[bit+lower] = table[lower] ^ term
		}
	}
	swizzleTables.Store(key, table)
	return table
}

// Sample serves some lanes, and leaves any value in the others. at has the words of their Points. image has guest
// memory from the layout's Base on, as far as that is at hand, and m has all of it.
func (w *WaveSampler) Sample(m builtin.Memory, image []byte, lanes uint64, at *[WavePointWords][]uint32, results *[4][]uint32) {
	switch atHand := uint64(len(image)) >= w.Layout.Bytes; {
	case atHand && w.nearest:
		lanes = w.fetchNearest(image, lanes, at, results)
		if lanes == 0 {
			return
		}
	case atHand && w.staged:
		w.sampleInStages(image, lanes, at, results)
		return
	}
	clear(w.tags[:])
	e, axes := w.Sampler.encoding(w.Shape), w.Op.axes(w.Shape)
	c, chosen := choice{levels: 1}, -1
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		if w.choosing && (chosen < 0 || !sameDetail(at, lane, chosen)) {
			c, chosen = w.choose(at, lane), lane
		}
		k := w.lookupOf(c.detail, at, lane)
		var mean [4]uint32
		for probe := range uint32(1) << c.footprint.probeBits {
			coordinates := [3]uint32{at[0][lane], at[1][lane], at[2][lane]}
			if c.footprint.probeBits != 0 {
				coordinates = c.footprint.probe(coordinates, axes, probe)
			}
			value := w.inLevel(m, k, c.first, coordinates)
			if c.upperWeight != 0 {
				value = k.filter.accumulate(1, value, w.inLevel(m, k, c.first+1, coordinates), toFraction(c.upperWeight))
			}
			if probe != 0 {
				value = k.filter.accumulate(probe, mean, value, shares[probe%16])
			}
			mean = value
		}
		mean = k.finish(e, mean)
		results[0][lane], results[1][lane], results[2][lane], results[3][lane] = mean[0], mean[1], mean[2], mean[3]
	}
}

// lookupOf is newLookup for a lane.
func (w *WaveSampler) lookupOf(detail uint32, at *[WavePointWords][]uint32, lane int) *lookup {
	k := &w.lookups[min(detail, 1)]
	k.offsets = at[pointOffsets][lane]
	if w.Op.has(OpCompare) {
		k.reference = k.encoding.referenceOf(at[pointReference][lane])
	}
	if k.bordered && w.Sampler.borderType() == borderFromTable {
		custom := (*[4][]uint32)(at[pointBorder:])
		k.border = w.Sampler.borderTexel(w.Shape, [4]uint32{custom[0][lane], custom[1][lane], custom[2][lane], custom[3][lane]})
	}
	return k
}

// sameDetail holds among the lanes of a quad, if their gradients are implicit.
func sameDetail(at *[WavePointWords][]uint32, lane, other int) bool {
	for _, words := range at[pointLOD:pointReference] {
		if words[lane] != words[other] {
			return false
		}
	}
	return true
}

// choose gives a weight only to a level that is blended.
func (w *WaveSampler) choose(at *[WavePointWords][]uint32, lane int) choice {
	point := Point{LOD: at[pointLOD][lane], MinLOD: at[pointMinLOD][lane]}
	for i, words := range at[pointGradients:pointReference] {
		point.Gradients[i/3][i%3] = words[lane]
	}
	c := w.Sampler.choose(w.Op, w.Shape, w.Layout, point)
	c.upperWeight *= c.levels - 1
	return c
}

// inLevel is that of a lookup.
func (w *WaveSampler) inLevel(m builtin.Memory, k *lookup, n uint32, at [3]uint32) (value [4]uint32) {
	c, volume := k.cellAt(w.levels[n%16], w.Layout.Layers, at), k.op.axes(k.shape) > 2
	for far := range k.slices {
		var quad [4][4]uint32
		corner := uint32(len(quad))
		for i := range k.taps {
			t := tapAt(c.across, c.down, c.deep, c.level.Depth, i, far)
			if c.seamless || c.bordered {
				t = c.tap(i, far, volume)
			}
			quad[i] = *w.texel(m, k, n, t)
			if t.inBorder {
				quad[i] = k.border
			}
			if t.offCorner {
				corner = i
			}
			if k.op.has(OpCompare) {
				quad[i] = k.sampler.compare(k.encoding, k.reference, quad[i])
			}
		}
		if corner < 4 && (k.op.has(OpCompare) || !k.encoding.isInteger()) {
			quad = k.filter.mend(quad, corner)
		}
		if k.taps == 4 {
			quad[0] = k.combine(quad, c.across.weight, c.down.weight)
		}
		if far != 0 {
			quad[0] = k.filter.accumulate(far, value, quad[0], toFraction(c.deep.weight))
		}
		value = quad[0]
	}
	return value
}

// texel decodes one of level n, unless this wave has it already.
func (w *WaveSampler) texel(m builtin.Memory, k *lookup, n uint32, t tap) *[4]uint32 {
	slot, tag := (t.x%16+t.y%4*16+(t.z+n)%2*64)%cachedTexels, uint64(t.x)|uint64(t.y)<<16|uint64(t.z)<<32|uint64(n+1)<<56
	if w.tags[slot] != tag {
		w.seek(t.z)
		level := &w.levels[n%16]
		wide, high := k.encoding.footprint()
		address := w.Layout.Base + w.row(level, t.y>>high).with(w.column(level, t.x>>wide))
		w.tags[slot], w.texels[slot] = tag, k.encoding.decode(w.Shape.unpack(readElement(m, address, k.encoding.bytes()), t.x, t.y))
	}
	return &w.texels[slot]
}

// seek makes a slice the one that row refers to.
func (w *WaveSampler) seek(z uint32) {
	if z != w.z {
		w.z, w.slice = z, w.Layout.slice(w.Shape, w.lookups[0].tiling, z)
	}
}

// A waveRow is what a row of elements adds to tiling.address.
type waveRow struct{ offset, swizzle uint32 }

func (r waveRow) with(column uint32) uint64 { return uint64(r.offset) + uint64(column^r.swizzle) }

func (w *WaveSampler) row(level *Level, y uint32) waveRow {
	return waveRow{level.Offset + w.slice.Offset + y>>(w.lookups[0].tiling.height&31)*level.RowBytes, uint32(w.rows[(y+level.TailY)%(1<<15)]) ^ w.slice.Swizzle}
}

func (w *WaveSampler) column(level *Level, x uint32) uint32 {
	t := &w.lookups[0].tiling
	return x>>(t.width&31)*t.blockBytes | uint32(w.columns[(x+level.TailX)%(1<<15)])
}
