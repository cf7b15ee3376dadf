//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin"

// A filter says how texels are mixed.
type filter struct {
	reduction uint32
	channels  uint32 // those after them are the same in every texel
	wild      bool   // a texel may be infinite or NaN
	wide      bool   // or near either end of the range of floats
	strays    bool   // a texel of no weight is any texel, not a copy of its neighbour
}

func (p Sampler) filterFor(op Op, e encoding, bordered bool) filter {
	f := filter{reduction: p.reduction(), channels: 4}
	if !bordered {
		f.channels = 1 + min(e.width(1), 1) + min(e.width(2), 1) + min(e.width(3), 1)
	}
	if !op.has(OpCompare) {
		f.wide = e.width(0) == 32 || bordered && p.borderType() == borderFromTable
		f.wild = f.wide || e.number() == float
	}
	return f
}

// lerp keeps a flat image flat, and never leaves the range of a and b, unless
// its result is one that isSuspect.
func lerp(a, b uint32, weight float32) uint32 {
	if builtin.Folded(a) && builtin.Folded(b) && a == b { // lavapipe 22.3 would make -0 of constant zeros
		return a
	}
	return asBits(asFloat(a) + float32(weight*(asFloat(b)-asFloat(a))))
}

// isSuspect reports whether an overflow, an infinity, or a host that flushes
// denormals may have spoilt a lerp.
func (f filter) isSuspect(bits uint32) bool {
	least := uint32(0)
	if f.wide {
		least = powerOfTwo(-100)
	}
	return f.wild && bits<<1-least<<1 >= (floatInfinity-least)<<1
}

// mix is right for any floats. Its result lies between a and b, so an image
// with no zero in it gives none, however a host rounds or flushes.
func (f filter) mix(a, b uint32, weight float32) uint32 {
	if f.reduction == reduceBlend && !f.wild {
		return lerp(a, b, weight)
	}
	least, most := min(rank(a), rank(b)), max(rank(a), rank(b))
	sum := asBits(float32((1-weight)*asFloat(a)) + float32(weight*asFloat(b)))
	switch {
	case f.reduction == reduceMin:
		return unrank(least)
	case f.reduction == reduceMax:
		return unrank(most)
	case a != b && isNaN(sum):
		return sum
	}
	return unrank(max(min(rank(sum), most), least))
}

// accumulate mixes value n into those before it.
func (f filter) accumulate(n uint32, before, value [4]uint32, weight float32) [4]uint32 {
	for i := uint32(0); i < 4; i++ {
		if n != 0 && i < f.channels {
			value[i] = f.mix(before[i], value[i], weight)
		}
	}
	return value
}

func (f filter) bilinear(quad [4][4]uint32, across, down float32) [4]uint32 {
	value := quad[0]
	for i := uint32(0); i < 4; i++ {
		if i < f.channels {
			value[i] = f.channel(quad[0][i], quad[1][i], quad[2][i], quad[3][i], across, down)
		}
	}
	return value
}

func (f filter) channel(a, b, c, d uint32, across, down float32) uint32 {
	quick, done := f.quickly(a, b, c, d, across, down)
	if done {
		return quick
	}
	if f.strays {
		if asBits(across) == 0 {
			b, d = a, c
		}
		if asBits(down) == 0 {
			c, d = a, b
		}
		if quick, done = f.quickly(a, b, c, d, across, down); done {
			return quick
		}
	}
	return f.mix(f.mix(a, b, across), f.mix(c, d, across), down)
}

func (f filter) quickly(a, b, c, d uint32, across, down float32) (uint32, bool) {
	value := lerp(lerp(a, b, across), lerp(c, d, across), down)
	return value, f.reduction == reduceBlend && !f.isSuspect(value)
}

// mend replaces a texel that is off the corner of a cube by the mean of the
// three that meet there.
func (f filter) mend(quad [4][4]uint32, corner uint32) [4][4]uint32 {
	if corner < 4 {
		corner &= 3
		quad[corner] = f.accumulate(2, f.accumulate(1, quad[corner^1], quad[corner^2], shares[1]), quad[corner^3], shares[2])
	}
	return quad
}
