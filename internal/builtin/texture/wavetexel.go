package texture

import (
	"encoding/binary"
	"math/bits"
)

// TexelDescriptors are the arguments of Load and Store that a wave's lanes share.
type TexelDescriptors struct {
	Op     Op
	Shape  Shape
	Layout Layout
}

// WaveTexels has the words of a Texel for each lane.
type WaveTexels struct{ X, Y, Z, Level, Sample []uint32 }

// WaveImage is Load and Store for a host, at a view's first level, with all that follows from
// the descriptors worked out once. Drivers copy, clear and read back images with those.
type WaveImage struct {
	TexelDescriptors
	encoding      encoding
	tiling        tiling
	level         Level
	columns, rows *swizzleTable

	z, sample uint32 // the last that were used
	slice     Slice
}

// NewWaveImage returns nil unless each element is one texel that is converted.
func NewWaveImage(d TexelDescriptors) *WaveImage {
	s, l, e, t := d.Shape, &d.Layout, d.Shape.encoding(), d.Shape.tiling()
	if e == 0 || e.packing() != plain || s.sampleOrder() != 0 || d.Op.has(OpRaw) || l.Levels == 0 || l.minLOD(s) >= unit {
		return nil
	}
	return &WaveImage{TexelDescriptors: d, encoding: e, tiling: t, level: l.level(s, t, 0), columns: t.table(axisX), rows: t.table(axisY), slice: l.slice(s, t, 0)}
}

// Serves reports whether some lanes are all at the first level, and the image has all its bytes.
func (w *WaveImage) Serves(image []byte, lanes uint64, at *WaveTexels) bool {
	for ; lanes != 0; lanes &= lanes - 1 {
		if at.Level[bits.TrailingZeros64(lanes)] != 0 {
			return false
		}
	}
	return uint64(len(image)) >= w.Layout.Bytes
}

// element returns a lane's bytes, or nil if the view lacks its texel.
func (w *WaveImage) element(image []byte, at *WaveTexels, lane int) []byte {
	x, y, z, sample := at.X[lane], at.Y[lane], at.Z[lane], uint32(0)
	if w.Shape.kind().multisampled() {
		sample = at.Sample[lane]
	}
	t, level := &w.tiling, &w.level
	if x >= level.Width || y >= level.Height || z >= level.Depth || sample>>w.Shape.sampleBits() != 0 {
		return nil
	}
	if z != w.z || sample != w.sample {
		w.z, w.sample, w.slice = z, sample, w.Layout.slice(w.Shape, *t, z)
		w.slice.Swizzle ^= t.swizzle(axisSample, sample)
	}
	column := x >> (t.width & 31) * t.blockBytes
	if t.tiled {
		column = (column | uint32(w.columns[(x+level.TailX)%(1<<15)])) ^ uint32(w.rows[(y+level.TailY)%(1<<15)]) ^ w.slice.Swizzle
	}
	return image[level.Offset+w.slice.Offset+y>>(t.height&31)*level.RowBytes+column:][:w.encoding.bytes()]
}

// Load serves some lanes. image has guest memory from the layout's Base on.
func (w *WaveImage) Load(image []byte, lanes uint64, at *WaveTexels, results *[4][]uint32) {
	e, selects, one := w.encoding, w.Shape.selects(), w.encoding.one()
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		var value [4]uint32
		switch element := w.element(image, at, lane); {
		case element == nil:
		case e == x8y8z8w8|unorm:
			value = [4]uint32{DecodeByte(element[0]), DecodeByte(element[1]), DecodeByte(element[2]), DecodeByte(element[3])}
		default:
			var raw [16]byte
			copy(raw[:], element)
			for i := range value {
				value[i] = binary.LittleEndian.Uint32(raw[4*i:])
			}
			if !e.isWords() {
				value = e.decode(value)
			} else if len(element) < len(raw) {
				value[3] = one
			}
		}
		for i, result := range results {
			result[lane] = selected(value, selects>>(3*i), one)
		}
	}
}

// Store serves some lanes, the lowest first.
func (w *WaveImage) Store(image []byte, lanes uint64, at *WaveTexels, values *[4][]uint32) {
	e, selects, one := w.encoding, w.Shape.selects(), w.encoding.one()
	var color [4]uint32
	var raw [16]byte
	for first := true; lanes != 0; lanes, first = lanes&(lanes-1), false {
		lane := bits.TrailingZeros64(lanes)
		if next := [4]uint32{values[0][lane], values[1][lane], values[2][lane], values[3][lane]}; first || next != color {
			color = next
			for i, word := range e.encode(toMemoryOrder(color, selects, one)) {
				binary.LittleEndian.PutUint32(raw[4*i:], word)
			}
		}
		copy(w.element(image, at, lane), raw[:])
	}
}

// Truncates reports whether Narrow rounds a number towards zero, as a float.
func (n Narrowing) Truncates() bool { return n <= towardZero }
