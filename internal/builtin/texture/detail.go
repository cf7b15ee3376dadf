//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Texel positions and levels of detail have eight bits of fraction.
const (
	fractionBits = 8
	unit         = 1 << fractionBits
)

// nearest rounds a number from 0 to 2^23, ties to even. An addition does it,
// which devices do several times as fast as a conversion.
func nearest(x float32) int32 { return int32(asBits(x+1<<23) - powerOfTwo(23)) }

// toFixed takes the bits of a float of at most 2^15.
func toFixed(bits uint32) int32 {
	magnitude := nearest(float32(asFloat(bits&^signBit) * unit))
	if bits&signBit != 0 {
		return -magnitude
	}
	return magnitude
}

// toFraction is n / unit, for n below unit.
func toFraction(n uint32) float32 {
	const bias = 1 << (23 - fractionBits)
	return asFloat(asBits(bias)|n) - bias
}

// Gradients returns the differences of a quad's coordinates, from its top left
// pixel to the next ones across and down.
//
//wavelift:builtin
func Gradients(dim Dim, origin [3]uint32, neighbours [2][3]uint32) [2][3]uint32 {
	var gradients [2][3]uint32
	for direction, to := range neighbours {
		if dim == DimCube {
			to = unfold(to, faceOf(origin[2]))
		}
		for axis := range to {
			gradients[direction][axis] = asBits(asFloat(canonicalWithin(to[axis], powerOfTwo(GradientLimit))) - asFloat(canonicalWithin(origin[axis], powerOfTwo(GradientLimit))))
		}
	}
	return gradients
}

// LevelOfDetail returns what image_get_lod does: the level that a sample would
// read, and its level of detail before any clamp.
//
//wavelift:builtin
func LevelOfDetail(op Op, s Shape, p Sampler, l Layout, at Point) (float32, float32) {
	if s.encoding() == 0 {
		return 0, 0
	}
	free := p.footprint(op, s, l.First, at).detail
	level, upperWeight := p.chooseLevel(s, l.Levels, p.clampDetail(free, at.MinLOD, l.minLOD(s)))
	return float32(level) + toFraction(upperWeight), float32(free) * (1.0 / unit)
}

// A footprint is a pixel's shape in an image: a row of probes, each a square.
type footprint struct {
	detail    int32     // of one probe, from the base level, with the biases
	probeBits uint32    // the binary logarithm of their number
	length    [3]uint32 // of the row, as a difference of coordinates
}

// footprint follows the scheme in Vulkan's specification, and rounds the number
// of probes up to a power of two.
func (p Sampler) footprint(op Op, s Shape, base Level, at Point) footprint {
	f := footprint{detail: toFixed(canonicalWithin(at.LOD, powerOfTwo(LODLimit))) + signExtend(descriptor.SamplerBias.Of(p), 14)}
	if !op.has(OpGradients) {
		return f
	}
	sizes := [3]uint32{base.Width, base.Height, base.Depth}
	var squares [2]uint32
	for direction := range squares {
		square := float32(0x1p-64)
		for axis := uint32(0); axis < 3; axis++ {
			at.Gradients[direction][axis] = canonicalWithin(at.Gradients[direction][axis], powerOfTwo(GradientLimit))
			step := asFloat(at.Gradients[direction][axis])
			if p.normalized(op) {
				step = float32(step * float32(sizes[axis]))
			}
			if axis < op.axes(s) {
				square += float32(step * step)
			}
		}
		squares[direction] = asBits(square)
	}
	longest := detailOf(max(squares[0], squares[1]))
	f.detail += longest
	if most := p.anisotropy(op, s); most != 0 {
		ratio := min(uint32(max(longest-max(detailOf(min(squares[0], squares[1])), 0), 0)), most*unit)
		f.detail -= int32(ratio)
		f.probeBits, f.length = (ratio+unit-1)/unit, at.Gradients[0]
		if squares[1] > squares[0] {
			f.length = at.Gradients[1]
		}
	}
	return f
}

// detailOf is the binary logarithm of a length, given its square. The
// polynomial errs by less than 2^-12, and unlike a device's logarithm it is the
// same everywhere.
func detailOf(square uint32) int32 {
	x := asFloat(square&0x7fffff|floatOne) - 1
	log := float32(x * (1.43807 + float32(x*(-0.67408+float32(x*(0.31720-float32(x*0.08119)))))))
	return (int32(square>>23)-127)*(unit/2) + nearest(float32(log*(unit/2)))
}

// probe returns the coordinates of probe n.
func (f footprint) probe(centre [3]uint32, axes, n uint32) [3]uint32 {
	along := float32(float32(2*n+1)*asFloat(powerOfTwo(-1-int32(f.probeBits)))) - 0.5
	for axis := uint32(0); axis < 3; axis++ {
		if f.probeBits != 0 && axis < axes {
			centre[axis] = asBits(asFloat(canonicalWithin(centre[axis], powerOfTwo(24))) + float32(along*asFloat(f.length[axis])))
		}
	}
	return centre
}

// clampDetail applies the limits of the sampler, the instruction and the image.
func (p Sampler) clampDetail(detail int32, instruction, image uint32) uint32 {
	least := max(int32(descriptor.SamplerMinLOD.Of(p)), toFixed(canonicalWithin(instruction, powerOfTwo(10))))
	return max(min(uint32(max(detail, least)), descriptor.SamplerMaxLOD.Of(p)), image)
}

// chooseLevel returns the level to read, and the weight of the one after it.
func (p Sampler) chooseLevel(s Shape, levels, detail uint32) (uint32, uint32) {
	if !s.hasLevels() || p.mipFilter() == filterNone {
		return 0, 0
	}
	detail = min(detail, (levels-1)*unit)
	if p.mipFilter() == filterPoint {
		return (detail + unit/2) / unit, 0
	}
	return detail / unit, detail % unit
}
