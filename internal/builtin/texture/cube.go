//wavelift:portable

package texture

// The edges of a cube's face. An entry of cubeNeighbours is a face, the edge of
// it that is shared, and whether that edge runs the other way.
const (
	left     = 0 << 3
	right    = 1 << 3
	top      = 2 << 3
	bottom   = 3 << 3
	reversed = 1 << 5
)

var cubeNeighbours = [24]uint8{
	4 | right, 5 | left, 2 | right | reversed, 3 | right,
	5 | right, 4 | left, 2 | left, 3 | left | reversed,
	1 | top, 0 | top | reversed, 5 | top | reversed, 4 | top,
	1 | bottom | reversed, 0 | bottom, 4 | bottom, 5 | bottom | reversed,
	1 | right, 0 | left, 2 | bottom, 3 | top,
	0 | right, 1 | left, 2 | top | reversed, 3 | bottom | reversed,
}

// crossEdge moves a texel that is just off a face onto the next face.
func crossEdge(x, y int32, face uint32, level Level) (int32, int32, uint32) {
	last := int32(level.Width) - 1
	edge, along := uint32(0), y
	switch {
	case x < 0:
		edge = left
	case x > last:
		edge = right
	case y < 0:
		edge, along = top, x
	case y >= int32(level.Height):
		edge, along = bottom, x
	default:
		return x, y, face
	}
	next := uint32(cubeNeighbours[4*face+edge>>3])
	along = max(min(along, last), 0)
	if next&reversed != 0 {
		along = last - along
	}
	across := last * int32(next>>3&1)
	if next&top != 0 {
		return along, across, next & 7
	}
	return across, along, next & 7
}

// faceOf takes the face out of a cube's third coordinate. A layer that is out of
// range, even a negative one, leaves the face as it is.
func faceOf(coordinate uint32) uint32 { return min(uint32(nearestLayer(coordinate))%8, 5) }

// unfold gives a point of a cube in the plane of a face, with the faces around
// that one laid flat beside it. The opposite face keeps its own coordinates.
func unfold(point [3]uint32, face uint32) [3]uint32 {
	s, t := asFloat(canonicalWithin(point[0], powerOfTwo(1)))-1, asFloat(canonicalWithin(point[1], powerOfTwo(1)))-1
	for edge := uint32(0); edge < 4; edge++ {
		next := uint32(cubeNeighbours[4*face+edge])
		if next&7 != faceOf(point[2]) {
			continue
		}
		beyond, along := s, t
		if next&top != 0 {
			beyond, along = t, s
		}
		if next&right != 0 {
			beyond = 1 - beyond
		}
		if next&reversed != 0 {
			along = 1 - along
		}
		across := 1 - beyond
		if edge<<3&right != 0 {
			across = 2 + beyond
		}
		if edge<<3&top != 0 {
			return [3]uint32{asBits(1 + along), asBits(across)}
		}
		return [3]uint32{asBits(across), asBits(1 + along)}
	}
	return point
}

// CubePoint is a sample of a cube as a host takes it.
type CubePoint struct {
	Direction [3]float32
	Layer     float32
	Gradients [2][3]float32
}

// CubePointOf undoes what v_cube* and their division make of a direction.
//
//wavelift:builtin
func CubePointOf(at [3]uint32, gradients [2][3]uint32) CubePoint {
	face := faceOf(at[2])
	p := CubePoint{Direction: onFace(face, fromMiddle(at[0]), fromMiddle(at[1]), 1), Layer: float32(max(nearestLayer(at[2]), 0) >> 3)}
	for i, g := range gradients {
		p.Gradients[i] = onFace(face, 2*asFloat(Finite(GradientLimit, g[0])), 2*asFloat(Finite(GradientLimit, g[1])), 0)
	}
	return p
}

// fromMiddle maps a face's coordinate, from 1 to 2, to one from -1 to 1.
func fromMiddle(coordinate uint32) float32 {
	return asFloat(canonicalWithin(asBits(float32(2*asFloat(coordinate))-3), floatOne))
}

// onFace turns a vector from a face's axes to the cube's.
func onFace(face uint32, s, t, out float32) [3]float32 {
	if face>>1 == 1 {
		return [3]float32{s, mirroredIf(face, out), mirroredIf(face, t)}
	}
	if face>>1 == 0 {
		return [3]float32{mirroredIf(face, out), -t, -mirroredIf(face, s)}
	}
	return [3]float32{mirroredIf(face, s), -t, mirroredIf(face, out)}
}

// mirroredIf negates x on the faces of the negative axes.
func mirroredIf(face uint32, x float32) float32 { return asFloat(asBits(x) ^ face<<31) }
