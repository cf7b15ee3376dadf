package texture

import "math/bits"

// takesOneTexel reports whether each sample is just a texel of a plain format, or the border.
func (w *WaveSampler) takesOneTexel() bool {
	op, p, k := w.Op, w.Sampler, &w.lookups[0]
	return k.taps*k.slices == 1 && !(w.Shape.hasLevels() && p.mipFilter() == filterLinear) && k.encoding.packing() == plain &&
		p.anisotropy(op, w.Shape) == 0 && !op.has(OpCompare) && op.dim() != DimCube
}

// fetchNearest serves such samples a stage at a time, and returns the lanes that it leaves: those in the border.
func (w *WaveSampler) fetchNearest(image []byte, lanes uint64, at *[WavePointWords][]uint32, results *[4][]uint32) (inBorder uint64) {
	s, k, axes := new(stages), &w.lookups[0], w.Op.axes(w.Shape)
	w.chooseLevels(s, lanes, at)
	var spans [3][64]span
	for axis := range axes {
		w.placeSpans(s, &spans[axis], axis, lanes, at)
	}
	var offsets [64]uint32
	for rest := lanes; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest) % 64
		level, x, y, z := &w.levels[s.level[lane]%16], uint32(spans[axisX][lane].low), uint32(spans[axisY][lane].low), uint32(spans[axisZ][lane].low)
		if k.bordered && (x >= level.Width || y >= level.Height || z >= level.Depth) {
			inBorder |= 1 << lane
			continue
		}
		if w.Op.dim().hasLayers() {
			z, _ = layerOf(w.Op, w.Layout.Layers, at[2][lane])
		}
		w.seek(min(z, level.Depth-1))
		offsets[lane] = uint32(w.row(level, y).with(w.column(level, x)))
	}
	var elements Lanes
	elements.gather(image, int(k.encoding.bytes()), lanes&^inBorder, &offsets)
	k.encoding.decodeWave(w.Shape.readSelects(), elements.First(len(at[0])), results)
	return inBorder
}
