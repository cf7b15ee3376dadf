package texture

import (
	"encoding/binary"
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
// worked out once. It gives the same bits, and reads the same texels in the same order.
type WaveSampler struct {
	SampleDescriptors
	lookup        lookup // at a level of detail of 0
	levels        [16]waveLevel
	columns, rows *swizzleTable
	layer         uint32 // the last that was sampled
	slice         Slice
	choosing      bool // lanes may differ in their choice
	bytewise      bool // a texel is four bytes of unorm, which are blended
}

type waveLevel struct {
	Level
	known bool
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
	w.bytewise = e == x8y8z8w8|unorm && p.reduction() == reduceBlend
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
// memory from the layout's Base on, as far as that is at hand; m has the rest.
func (w *WaveSampler) Sample(m routine.Memory, image []byte, lanes uint64, at *[WavePointWords][]uint32, results *[4][]uint32) {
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
			coordinates := [3]uint32{at[0][lane], at[1][lane]}
			if c.footprint.probeBits != 0 {
				coordinates = c.footprint.probe(coordinates, 2, probe)
			}
			var value, upper [4]uint32
			w.inLevel(&value, m, image, c.first, coordinates[0], coordinates[1], linear)
			if c.levels == 2 && c.upperWeight != 0 {
				w.inLevel(&upper, m, image, c.first+1, coordinates[0], coordinates[1], linear)
				value = k.filter.accumulate(1, value, upper, toFraction(c.upperWeight))
			}
			if probe != 0 {
				value = k.filter.accumulate(probe, mean, value, shares[probe%16])
			}
			mean = value
		}
		if w.bytewise && k.taps == 4 {
			for i := range mean {
				mean[i] = fraction(asFloat(mean[i]), 8)
			}
		} else if k.encoding != e {
			mean = e.normalize(mean)
		}
		sources := [8]uint32{selectOne: k.one, selectX: mean[0], mean[1], mean[2], mean[3]}
		for i, result := range results {
			result[lane] = sources[w.Shape.Texel>>(3*i)&7]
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

func (w *WaveSampler) choose(at *[WavePointWords][]uint32, lane int) choice {
	point := Point{LOD: at[pointLOD][lane], MinLOD: at[pointMinLOD][lane]}
	for i, words := range at[pointGradients:] {
		point.Gradients[i/3][i%3] = words[lane]
	}
	return w.Sampler.choose(w.Op, w.Shape, w.Layout, point)
}

// inLevel is that of a lookup.
func (w *WaveSampler) inLevel(value *[4]uint32, m routine.Memory, image []byte, n, u, v uint32, linear bool) {
	k, level := &w.lookup, &w.levels[n%16]
	if !level.known {
		*level = waveLevel{w.Layout.level(w.Shape, k.tiling, n), true}
	}
	across := w.Sampler.spanOf(w.Op, u, 0, axisX, level.Width, linear)
	down := w.Sampler.spanOf(w.Op, v, 0, axisY, level.Height, linear)
	if !w.bytewise {
		var quad [4][4]uint32
		for i := range k.taps {
			x, y := uint32(across.end(i&1 != 0)), uint32(down.end(i&2 != 0))
			wide, high := k.encoding.footprint()
			address := w.Layout.Base + w.row(level, y>>high).with(w.column(level, x>>wide))
			quad[i] = k.encoding.decode(w.Shape.unpack(readElement(m, address, k.encoding.bytes()), x, y))
		}
		if *value = quad[0]; k.taps == 4 {
			*value = k.filter.bilinear(quad, toFraction(across.weight), toFraction(down.weight))
		}
		return
	}

	texel := func(offset uint64) uint32 {
		if offset+4 <= uint64(len(image)) {
			return binary.LittleEndian.Uint32(image[offset:])
		}
		return m.Load32(w.Layout.Base + offset)
	}
	left, top := w.column(level, uint32(across.low)), w.row(level, uint32(down.low))
	first := texel(top.with(left))
	if k.taps == 1 {
		for i := range value {
			value[i] = fraction(float32(first>>(8*i)&255), 8)
		}
		return
	}
	right, bottom := w.column(level, uint32(across.high)), w.row(level, uint32(down.high))
	blendBytes(value, first, texel(top.with(right)), texel(bottom.with(left)), texel(bottom.with(right)), uint64(across.weight), uint64(down.weight))
}

// A waveRow is what a row of elements adds to tiling.address.
type waveRow struct{ offset, swizzle uint32 }

func (r waveRow) with(column uint32) uint64 { return uint64(r.offset) + uint64(column^r.swizzle) }

func (w *WaveSampler) row(level *waveLevel, y uint32) waveRow {
	return waveRow{level.Offset + w.slice.Offset + y>>(w.lookup.tiling.height&31)*level.RowBytes, uint32(w.rows[(y+level.TailY)%(1<<15)]) ^ w.slice.Swizzle}
}

func (w *WaveSampler) column(level *waveLevel, x uint32) uint32 {
	t := &w.lookup.tiling
	return x>>(t.width&31)*t.blockBytes | uint32(w.columns[(x+level.TailX)%(1<<15)])
}

// blendBytes is filter.bilinear for four channels of whole numbers below 256. No
// float in that has more than 24 bits, so integers give the same.
func blendBytes(value *[4]uint32, a, b, c, d uint32, across, down uint64) {
	const bytes, shorts = 0x00ff_00ff_00ff_00ff, 0x0000_ffff_0000_ffff
	apart := func(texel uint32) uint64 { return (uint64(texel) | uint64(texel)<<24) & bytes } // channels 0, 2, 1 and 3
	top, bottom := apart(a)*(unit-across)+apart(b)*across, apart(c)*(unit-across)+apart(d)*across
	front := top&shorts*(unit-down) + bottom&shorts*down
	back := top>>16&shorts*(unit-down) + bottom>>16&shorts*down
	scaled := func(sum uint64) uint32 { return asBits(float32(int32(sum)) * (1.0 / unit / unit)) }
	value[0], value[1], value[2], value[3] = scaled(front), scaled(front>>32), scaled(back), scaled(back>>32)
}
