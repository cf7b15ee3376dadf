//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin"

// Point is what a sample or gather takes from one lane. All but Offsets and
// Border are the bits of floats, and what an instruction lacks is zero.
type Point struct {
	Coordinates [3]uint32 // the third is a depth, a layer, or face + 8 x layer
	LOD         uint32    // the level of detail; with OpGradients, a bias
	MinLOD      uint32
	Gradients   [2][3]uint32 // of the coordinates, across and down the screen
	Reference   uint32
	Offsets     uint32    // in texels: six signed bits in each of three bytes
	Border      [4]uint32 // the entry that BorderEntry names
}

// Sample filters or gathers texels.
//
//wavelift:builtin
func Sample(m builtin.Memory, op Op, s Shape, p Sampler, l Layout, at Point) [4]uint32 {
	e := p.encoding(s)
	if e == 0 {
		return toShaderOrder([4]uint32{}, s.selects(), floatOne)
	}
	c := p.choose(op, s, l, at)
	k := newLookup(op, s, p, e, c.detail, at)

	// The loops' bounds follow from what a translation knows, so that they unroll.
	var mean [4]uint32
	for probe := uint32(0); probe < 1<<c.footprint.probeBits; probe++ {
		coordinates := c.footprint.probe(at.Coordinates, op.axes(s), probe)
		var value [4]uint32
		for upper := uint32(0); upper < c.levels; upper++ {
			if upper == 0 || c.upperWeight != 0 {
				value = k.filter.accumulate(upper, value, k.inLevel(m, l, c.first+upper, coordinates), toFraction(c.upperWeight))
			}
		}
		mean = k.filter.accumulate(probe, mean, value, shares[probe%16])
	}
	return k.finish(e, mean)
}

// A choice is the levels and the probes of one sample.
type choice struct {
	footprint          footprint
	detail             uint32
	levels             uint32 // 2 if the sampler may blend them
	first, upperWeight uint32
}

func (p Sampler) choose(op Op, s Shape, l Layout, at Point) choice {
	c := choice{levels: 1}
	if op.has(OpBaseLevel) {
		c.detail = l.minLOD(s)
	} else if s.hasLevels() || p.linear(0) != p.linear(1) || p.anisotropy(op, s) != 0 {
		c.footprint = p.footprint(op, s, l.First, at)
		c.detail = p.clampDetail(c.footprint.detail, at.MinLOD, l.minLOD(s))
	}
	c.first, c.upperWeight = p.chooseLevel(s, l.Levels, c.detail)
	if s.hasLevels() && p.mipFilter() == filterLinear && !op.has(OpGather) {
		c.levels = 2
	}
	return c
}

// shares is the weight of each newcomer in a running mean.
var shares = [16]float32{1, 1.0 / 2, 1.0 / 3, 1.0 / 4, 1.0 / 5, 1.0 / 6, 1.0 / 7, 1.0 / 8,
	1.0 / 9, 1.0 / 10, 1.0 / 11, 1.0 / 12, 1.0 / 13, 1.0 / 14, 1.0 / 15, 1.0 / 16}

// A lookup is what all the texels of one sample share.
type lookup struct {
	op       Op
	shape    Shape
	sampler  Sampler
	encoding encoding
	tiling   tiling
	filter   filter

	taps, slices        uint32 // 1 or 4 texels in each of 1 or 2 slices
	linear, linearDepth bool
	bordered            bool
	border              [4]uint32
	reference           reference
	offsets, one        uint32
}

func newLookup(op Op, s Shape, p Sampler, e encoding, detail uint32, at Point) lookup {
	k := lookup{op: op, shape: s, sampler: p, encoding: e, tiling: s.tiling(), taps: 1, slices: 1,
		linear: p.linear(detail) || op.has(OpGather), bordered: p.reachesBorder(op, s), offsets: at.Offsets, one: e.one()}
	k.linearDepth = p.zFilter() == filterLinear || p.zFilter() == filterNone && k.linear
	if p.anyLinear() || op.has(OpGather) {
		k.taps = 4
	}
	if op.dim() == Dim3D && (p.zFilter() == filterLinear || p.zFilter() == filterNone && p.anyLinear()) {
		k.slices = 2
	}
	if k.bordered {
		k.border = p.borderTexel(s, at.Border)
	}
	k.filter = p.filterFor(op, e, k.bordered)
	if op.has(OpCompare) {
		k.one, k.reference = floatOne, e.referenceOf(at.Reference)
	} else if e.number() == unorm && k.taps == 4 && !k.bordered && !op.has(OpGather) {
		k.encoding = e&^numberMask | uscaled // so as to normalise once, after the filter
	}
	return k
}

// inLevel filters the texels around a point of one level, or gathers them.
func (k lookup) inLevel(m builtin.Memory, l Layout, n uint32, at [3]uint32) [4]uint32 {
	c, volume := k.cellAt(l.level(k.shape, k.tiling, n), l.Layers, at), k.op.axes(k.shape) > 2
	var value [4]uint32
	for far := uint32(0); far < k.slices; far++ {
		var quad [4][4]uint32
		corner := uint32(len(quad))
		for i := uint32(0); i < k.taps; i++ {
			t := tapAt(c.across, c.down, c.deep, c.level.Depth, i, far)
			if c.seamless || c.bordered {
				t = c.tap(i, far, volume)
			}
			address := k.tiling.address(l.Base, k.encoding, c.level, l.slice(k.shape, k.tiling, t.z), t.x, t.y)
			texel := k.encoding.decode(k.shape.unpack(readElement(m, address, k.encoding.bytes()), t.x, t.y))
			if t.inBorder {
				texel = k.border
			}
			if t.offCorner {
				corner = i
			}
			quad[i] = k.compared(texel)
		}
		if k.op.has(OpCompare) || !k.encoding.isInteger() {
			quad = k.filter.mend(quad, corner)
		}
		value = k.filter.accumulate(far, value, k.combine(quad, c.across.weight, c.down.weight), toFraction(c.deep.weight))
	}
	return value
}

func (k lookup) compared(texel [4]uint32) [4]uint32 {
	if k.op.has(OpCompare) {
		return k.sampler.compare(k.encoding, k.reference, texel)
	}
	return texel
}

// combine gathers or filters the texels of one slice.
func (k lookup) combine(quad [4][4]uint32, across, down uint32) [4]uint32 {
	value := quad[0]
	if k.op.has(OpGather) {
		for i, tap := range [4]uint32{2, 3, 1, 0} {
			value[i] = selected(quad[tap], k.shape.readSelects()>>(3*k.op.channel()), k.one)
		}
	} else if k.taps == 4 {
		value = k.filter.bilinear(quad, toFraction(across), toFraction(down))
	}
	return value
}

// finish turns filtered channels of an image with some encoding into a result.
func (k lookup) finish(e encoding, value [4]uint32) [4]uint32 {
	if k.op.has(OpGather) {
		return value
	}
	if k.encoding != e {
		value = e.normalize(value)
	}
	return toShaderOrder(value, k.shape.readSelects(), k.one)
}
