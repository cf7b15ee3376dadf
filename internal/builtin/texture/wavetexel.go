package texture

import "math/bits"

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

// locate gives each lane its element's offset, and returns the lanes whose texel the view has.
func (w *WaveImage) locate(offsets *[64]uint32, lanes uint64, at *WaveTexels) (inside uint64) {
	t, level, multisampled, sampleBits := w.tiling, w.level, w.Shape.kind().multisampled(), w.Shape.sampleBits()
	xs := at.X
	ys, zs, samples := at.Y[:len(xs)], at.Z[:len(xs)], at.Sample[:len(xs)]
	for lane, x := range xs {
		y, z, sample := ys[lane], zs[lane], uint32(0)
		if multisampled {
			sample = samples[lane]
		}
		if lanes>>(lane&63)&1 == 0 || x >= level.Width || y >= level.Height || z >= level.Depth || sample>>(sampleBits&31) != 0 {
			continue
		}
		if z != w.z || sample != w.sample {
			w.z, w.sample, w.slice = z, sample, w.Layout.slice(w.Shape, t, z)
			w.slice.Swizzle ^= t.swizzle(axisSample, sample)
		}
		column := x >> (t.width & 31) * t.blockBytes
		if t.tiled {
			column = (column | uint32(w.columns[(x+level.TailX)%(1<<15)])) ^ uint32(w.rows[(y+level.TailY)%(1<<15)]) ^ w.slice.Swizzle
		}
		offsets[lane&63], inside = level.Offset+w.slice.Offset+y>>(t.height&31)*level.RowBytes+column, inside|1<<(lane&63)
	}
	return inside
}

// Load serves some lanes, and leaves any value in the others. image has guest memory from the layout's Base on.
func (w *WaveImage) Load(image []byte, lanes uint64, at *WaveTexels, results *[4][]uint32) {
	var offsets [64]uint32
	var elements Lanes
	inside, selects := w.locate(&offsets, lanes, at), w.Shape.readSelects()
	elements.gather(image, int(w.encoding.bytes()), inside, &offsets)
	w.encoding.decodeWave(selects, elements.First(len(at.X)), results)
	for outside := lanes &^ inside; outside != 0; outside &= outside - 1 {
		for i, result := range results {
			result[bits.TrailingZeros64(outside)] = selected([4]uint32{}, selects>>(3*i), w.encoding.one())
		}
	}
}

// Store serves some lanes, the lowest first.
func (w *WaveImage) Store(image []byte, lanes uint64, at *WaveTexels, values *[4][]uint32) {
	var offsets, one [64]uint32
	var channels [4][]uint32
	sources := [...][]uint32{nil, one[:], values[0], values[1], values[2], values[3]}
	for channel, source := range toMemoryOrder([4]uint32{2, 3, 4, 5}, w.Shape.selects(), 1) {
		channels[channel] = sources[source]
		if source == 1 {
			fill(one[:], w.encoding.one())
		}
	}
	var elements Lanes
	w.encoding.encodeWave(&channels, &elements)
	size := int(w.encoding.bytes())
	for lanes = w.locate(&offsets, lanes, at); lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % 64
		WriteElement(image[offsets[lane]:], size, new(elements.Of(lane)))
	}
}

// Truncates reports whether Narrow rounds a number towards zero, as a float.
func (n Narrowing) Truncates() bool { return n <= towardZero }

// WidensFloats reports whether Widen takes a format's components as halves.
func WidensFloats(format uint32) bool { return !encodingOf(format).isInteger() }
