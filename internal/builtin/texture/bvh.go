//wavelift:portable

package texture

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin"
)

// BVH is the descriptor of a bounding volume hierarchy.
type BVH [4]uint32

// Ray is what image_bvh_intersect_ray takes from one lane.
type Ray struct {
	Extent                     float32
	Origin, Direction, Inverse [3]float32
}

// A hierarchy is an array of slots. Only a box of floats needs two.
const (
	slotWords = 16
	nodeWords = 28 // of that box, without its padding
)

// A node pointer's low three bits are its type. Those below halfBoxes are triangles.
const (
	halfBoxes  = 4
	floatBoxes = 5
	noNode     = 0xffffffff
)

// BVHModeBits masks the bits of a descriptor that IntersectRay reads.
var BVHModeBits = BVH{1: 0x1ff << 23, 3: 1 << 24} // BVHBoxGrowth, BVHBoxSort and BVHBarycentrics

// BVHExtent returns the address and the size of a hierarchy.
//
//wavelift:builtin
func BVHExtent(d BVH) (base, bytes uint64) {
	if descriptor.BVHType.Of(d) != 8 {
		return 0, 0
	}
	base = uint64(descriptor.BVHBaseHigh.Of(d))<<40 | uint64(descriptor.BVHBaseLow.Of(d))<<8
	slots := uint64(descriptor.BVHSizeHigh.Of(d))<<32 + uint64(descriptor.BVHSizeLow.Of(d)) + 1
	return base, slots * 4 * slotWords
}

// IntersectRay tests a ray against a node. It meets nothing in one that the
// hierarchy lacks, or whose type is for software to deal with.
//
//wavelift:builtin
func IntersectRay(m builtin.Memory, d BVH, base, bytes, pointer uint64, ray Ray) [4]uint32 {
	kind, offset := uint32(pointer)&7, pointer>>3&(1<<42-1)*4*slotWords
	last := offset
	if kind == floatBoxes {
		last += 4 * slotWords
	}
	if kind > floatBoxes || last >= bytes {
		return [4]uint32{noNode, noNode, noNode, noNode}
	}
	var node [nodeWords]uint32
	for i, word := range builtin.LoadWords(m, base+offset, slotWords) {
		node[i] = word
	}
	if kind < halfBoxes {
		return d.intersectTriangle(kind, node, ray)
	}
	if kind == floatBoxes {
		rest := builtin.LoadWords(m, base+last, nodeWords-slotWords)
		for i := range nodeWords - slotWords {
			node[slotWords+i] = rest[i]
		}
	} else {
		halves := node
		for i := range 4 * 6 {
			node[4+i] = halfToFloat(halves[4+i/2] >> (i % 2 * 16))
		}
	}
	return d.intersectBoxes(node, ray)
}

// intersectBoxes returns the children whose boxes the ray meets.
func (d BVH) intersectBoxes(node [nodeWords]uint32, ray Ray) [4]uint32 {
	growth := 1 + float32(float32(descriptor.BVHBoxGrowth.Of(d))*0x1p-24)
	var children, distances [4]uint32
	for child := 0; child < 4; child++ {
		var box [6]uint32
		for i := 0; i < 6; i++ {
			box[i] = node[4+6*child+i]
		}
		children[child], distances[child] = noNode, noNode
		if distance, hit := ray.enter(box, growth); hit && node[child] != noNode {
			children[child], distances[child] = node[child], distance
		}
	}
	if descriptor.BVHBoxSort.IsSet(d) {
		for step := 0; step < 5; step++ {
			a, b := uint32(sortingNetwork[step])>>4, uint32(sortingNetwork[step])&3
			if distances[b] < distances[a] {
				children[a], children[b] = children[b], children[a]
				distances[a], distances[b] = distances[b], distances[a]
			}
		}
	}
	return children
}

// sortingNetwork has a pair of places in each entry. It decides how ties fall.
var sortingNetwork = [5]uint8{0x02, 0x13, 0x01, 0x23, 0x12}

// enter returns the bits of the distance at which the ray enters a box, and
// whether it does. A ray that runs in the plane of a side is not bounded by it.
// A box whose first number is NaN is unused.
func (ray Ray) enter(box [6]uint32, growth float32) (uint32, bool) {
	near, far, bounded := int32(0), rank(asBits(ray.Extent)), false
	for axis := 0; axis < 3; axis++ {
		in := asBits((asFloat(box[axis]) - ray.Origin[axis]) * ray.Inverse[axis])
		out := asBits((asFloat(box[3+axis]) - ray.Origin[axis]) * ray.Inverse[axis])
		if asBits(ray.Inverse[axis])&signBit != 0 {
			in, out = out, in
		}
		if !isNaN(in) {
			near, bounded = max(near, rank(in)), true
		}
		if !isNaN(out) {
			far = min(far, rank(out))
		}
	}
	limit := asFloat(unrank(far))
	return uint32(near), bounded && !isNaN(box[0]) && asFloat(uint32(near)) <= float32(limit*growth)
}

// intersectTriangle returns the distance as a numerator and a denominator, whose
// sign tells the facing, then either two barycentric numerators or the node's
// id and whether it was hit. The test is watertight: it shears space until the
// ray runs along an axis, where neighbours compute a shared edge alike.
func (d BVH) intersectTriangle(which uint32, node [nodeWords]uint32, ray Ray) [4]uint32 {
	dx, dy, dz := asBits(ray.Direction[0])&^signBit, asBits(ray.Direction[1])&^signBit, asBits(ray.Direction[2])&^signBit
	longest := uint32(2)
	if dx >= dy && dx >= dz {
		longest = 0
	} else if dy >= dz {
		longest = 1
	}
	direction, inverse := rotate(ray.Direction, longest), rotate(ray.Inverse, longest)

	// A node's five vertices make up to four triangles: 0 1 2, 1 3 2, 2 3 4 and 2 4 0.
	const vertices = 0x042_432_231_210
	var x, y, z [3]float32
	for corner := uint32(0); corner < 3; corner++ {
		var vertex [3]float32
		for v := uint32(0); v < 5; v++ {
			if v == uint32(uint64(vertices)>>(12*which+4*corner))&7 {
				vertex = [3]float32{asFloat(node[3*v]), asFloat(node[3*v+1]), asFloat(node[3*v+2])}
			}
		}
		vertex = rotate([3]float32{vertex[0] - ray.Origin[0], vertex[1] - ray.Origin[1], vertex[2] - ray.Origin[2]}, longest)
		z[corner] = vertex[2]
		x[corner] = vertex[0] - float32(vertex[2]*float32(direction[0]*inverse[2]))
		y[corner] = vertex[1] - float32(vertex[2]*float32(direction[1]*inverse[2]))
	}

	var areas [4]uint32
	var numerator, sum float32
	var negative, positive bool
	for corner := 0; corner < 3; corner++ {
		b, c := (corner+1)%3, (corner+2)%3
		area := float32(x[c]*y[b]) - float32(y[c]*x[b])
		negative, positive = negative || area < 0, positive || area > 0
		numerator += float32(area * z[corner])
		sum += area
		areas[corner] = asBits(area * direction[2])
	}
	result := [4]uint32{asBits(numerator), asBits(sum * direction[2])}
	behind := (result[0]^result[1])&signBit != 0 && numerator != 0
	hit := negative != positive && !behind && !isNaN(result[0]) && !isNaN(result[1])
	if !hit {
		result = [4]uint32{floatInfinity, floatOne}
	}

	id := node[15]
	if !descriptor.BVHBarycentrics.IsSet(d) {
		result[2] = id
		if hit {
			result[3] = 1
		}
	} else if hit {
		// A builder may turn a triangle; the id has a byte that turns it back.
		result[2], result[3] = pick(areas, id>>(8*which)), pick(areas, id>>(8*which+2))
	}
	return result
}

// rotate shifts a vector's components round until one of them is the last.
func rotate(v [3]float32, last uint32) [3]float32 {
	switch last {
	case 0:
		return [3]float32{v[1], v[2], v[0]}
	case 1:
		return [3]float32{v[2], v[0], v[1]}
	}
	return v
}
