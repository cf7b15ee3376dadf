package texture

import (
	"math/bits"
	"sync"

	"github.com/wavelift/wavelift/internal/builtin/routine"
)

// SampleDescriptors are the arguments of Sample that a wave's lanes share.
type SampleDescriptors struct {
	Op      Op
	Shape   Shape
	Sampler Sampler
	Layout  Layout
}

// Where a Point's fields are among its words. A WaveSampler reads none after the gradients.
const (
	pointLOD       = 3
	pointMinLOD    = 4
	pointGradients = 5
	WavePointWords = 11
)

// WaveSampler is Sample for a host, with all that follows from the descriptors
// worked out once. It gives the same bits, and meets the same fault first.
type WaveSampler struct {
	SampleDescriptors
	lookup        lookup // at a level of detail of 0
	levels        [16]Level
	columns, rows *swizzleTable
	layer         uint32 // the last that was sampled
	slice         Slice
	choosing      bool // lanes may differ in their choice
	staged        bool
}

// NewWaveSampler returns nil unless the sample is a plain one of a 2D image or array.
func NewWaveSampler(d SampleDescriptors) *WaveSampler {
	op, s, p := d.Op, d.Shape, d.Sampler
	e := p.encoding(s)
	flat := func(d Dim) bool { return d == Dim2D || d == Dim2DArray }
	if e == 0 || !flat(op.dim()) || !flat(s.kind()) || op.has(OpGather|OpCompare|OpOffset) || p.reachesBorder(op, s) {
		return nil
	}
	w := &WaveSampler{SampleDescriptors: d, lookup: newLookup(op, s, p, e, 0, Point{})}
	w.columns, w.rows = w.lookup.tiling.table(axisX), w.lookup.tiling.table(axisY)
	w.slice = d.Layout.slice(s, w.lookup.tiling, 0)
	w.choosing = s.hasLevels() || p.linear(0) != p.linear(1) || p.anisotropy(op, s) != 0
	w.staged = w.takesStages()
	for n := range min(d.Layout.Levels, uint32(len(w.levels))) {
		w.levels[n] = d.Layout.level(s, w.lookup.tiling, n)
	}
	return w
}

// A swizzleTable has tiling.swizzle of every coordinate of an axis, which is
// below 2^14 before a mip tail's origin is added.
type swizzleTable [1 << 15]uint16

var swizzleTables sync.Map // by axis and row of swizzleSteps

func (t tiling) table(axis uint32) *swizzleTable {
	key := [2]uint32{axis, (t.rows>>(8*axis)&255 + 1) * uint32(routine.Bit(t.tiled))}
	if table, ok := swizzleTables.Load(key); ok {
		return table.(*swizzleTable)
	}
	table := new(swizzleTable)
	for coordinate := range table {
		table[coordinate] = uint16(t.swizzle(axis, uint32(coordinate)))
	}
	swizzleTables.Store(key, table)
	return table
}

// Sample serves some lanes. at has the words of their Points. image has guest
// memory from the layout's Base on, as far as that is at hand, and m has all of it.
func (w *WaveSampler) Sample(m routine.Memory, image []byte, lanes uint64, at *[WavePointWords][]uint32, results *[4][]uint32) {
	if w.staged && uint64(len(image)) >= w.Layout.Bytes {
		w.sampleInStages(image, lanes, at, results)
		return
	}
	k, e := &w.lookup, w.Sampler.encoding(w.Shape)
	c, chosen, linear := choice{levels: 1}, -1, k.linear
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		if w.choosing && (chosen < 0 || !sameDetail(at, lane, chosen)) {
			c, chosen = w.choose(at, lane), lane
			linear = w.Sampler.linear(c.detail)
		}
		if w.Op.dim() == Dim2DArray {
			if layer, _ := layerOf(w.Op, w.Layout.Layers, at[2][lane]); layer != w.layer {
				w.layer, w.slice = layer, w.Layout.slice(w.Shape, k.tiling, layer)
			}
		}
		var mean [4]uint32
		for probe := range uint32(1) << c.footprint.probeBits {
			coordinates := c.footprint.probe([3]uint32{at[0][lane], at[1][lane]}, 2, probe)
			value := w.inLevel(m, c.first, coordinates, linear)
			if c.upperWeight != 0 {
				value = k.filter.accumulate(1, value, w.inLevel(m, c.first+1, coordinates, linear), toFraction(c.upperWeight))
			}
			mean = k.filter.accumulate(probe, mean, value, shares[probe%16])
		}
		if k.encoding != e {
			mean = e.normalize(mean)
		}
		for i, result := range results {
			result[lane] = selected(mean, w.Shape.readSelects()>>(3*i), k.one)
		}
	}
}

// sameDetail holds among the lanes of a quad, if their gradients are implicit.
func sameDetail(at *[WavePointWords][]uint32, lane, other int) bool {
	for _, words := range at[pointLOD:] {
		if words[lane] != words[other] {
			return false
		}
	}
	return true
}

// choose gives a weight only to a level that is blended.
func (w *WaveSampler) choose(at *[WavePointWords][]uint32, lane int) choice {
	point := Point{LOD: at[pointLOD][lane], MinLOD: at[pointMinLOD][lane]}
	for i, words := range at[pointGradients:] {
		point.Gradients[i/3][i%3] = words[lane]
	}
	c := w.Sampler.choose(w.Op, w.Shape, w.Layout, point)
	c.upperWeight *= c.levels - 1
	return c
}

// inLevel is that of a lookup.
func (w *WaveSampler) inLevel(m routine.Memory, n uint32, at [3]uint32, linear bool) [4]uint32 {
	k, level := &w.lookup, &w.levels[n%16]
	across := w.Sampler.spanOf(w.Op, at[0], 0, axisX, level.Width, linear)
	down := w.Sampler.spanOf(w.Op, at[1], 0, axisY, level.Height, linear)
	wide, high := k.encoding.footprint()
	var quad [4][4]uint32
	for i := range k.taps {
		x, y := uint32(across.end(i&1 != 0)), uint32(down.end(i&2 != 0))
		address := w.Layout.Base + w.row(level, y>>high).with(w.column(level, x>>wide))
		quad[i] = k.encoding.decode(w.Shape.unpack(readElement(m, address, k.encoding.bytes()), x, y))
	}
	if k.taps == 1 {
		return quad[0]
	}
	return k.filter.bilinear(quad, toFraction(across.weight), toFraction(down.weight))
}

// A waveRow is what a row of elements adds to tiling.address.
type waveRow struct{ offset, swizzle uint32 }

func (r waveRow) with(column uint32) uint64 { return uint64(r.offset) + uint64(column^r.swizzle) }

func (w *WaveSampler) row(level *Level, y uint32) waveRow {
	return waveRow{level.Offset + w.slice.Offset + y>>(w.lookup.tiling.height&31)*level.RowBytes, uint32(w.rows[(y+level.TailY)%(1<<15)]) ^ w.slice.Swizzle}
}

func (w *WaveSampler) column(level *Level, x uint32) uint32 {
	t := &w.lookup.tiling
	return x>>(t.width&31)*t.blockBytes | uint32(w.columns[(x+level.TailX)%(1<<15)])
}
