//wavelift:portable

package setup

import (
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
)

// Sources says where the parameters of a primitive's vertices are, from
// Frame.Records.
type Sources struct {
	Vertices  [3]uint32
	Provoking uint32
	Primitive uint32 // those of its own lane
}

// Channel is one channel of a work.Attribute.
type Channel struct {
	Source, Sprite uint32
	Offset         uint32 // among a vertex's parameters
	Value          uint32
}

// The values of work.AttributeSource.
const (
	smooth = iota
	halves
	flat
	explicit
	constant
	perPrimitive
)

// The values of work.SpriteChannel.
const (
	noSprite = iota
	spriteZero
	spriteOne
	spriteS
	spriteT
	spriteFlippedT
)

const one, minusOne = 0x3f800000, 0xbf800000

// Parameter reads a channel of one vertex, whose parameters take size bytes.
//
//wavelift:builtin
func Parameter(m builtin.Memory, records [2]uint32, size, vertex, offset uint32) uint32 {
	if offset >= size {
		return 0
	}
	return m.Load32(Address(records) + uint64(vertex) + uint64(offset))
}

// Terms returns P10, P20 and P0. Across a point, the weights are s and t.
//
//wavelift:builtin
func Terms(m builtin.Memory, records [2]uint32, size uint32, from Sources, c Channel) [3]uint32 {
	switch {
	case c.Sprite == spriteZero:
		return [3]uint32{}
	case c.Sprite == spriteOne:
		return [3]uint32{0, 0, one}
	case c.Sprite == spriteS:
		return [3]uint32{one, 0, 0}
	case c.Sprite == spriteT:
		return [3]uint32{0, one, 0}
	case c.Sprite == spriteFlippedT:
		return [3]uint32{0, minusOne, one}
	case c.Source == constant:
		return [3]uint32{0, 0, c.Value}
	case c.Source == flat:
		return [3]uint32{0, 0, Parameter(m, records, size, from.Provoking, c.Offset)}
	case c.Source == perPrimitive:
		return [3]uint32{0, 0, Parameter(m, records, size, from.Primitive, c.Offset)}
	}
	var v [3]uint32
	for i := 0; i < 3; i++ {
		v[i] = Parameter(m, records, size, from.Vertices[i], c.Offset)
	}
	switch c.Source {
	case explicit:
		return [3]uint32{v[1], v[2], v[0]}
	case halves:
		return [3]uint32{subtractHalves(v[1], v[0]), subtractHalves(v[2], v[0]), v[0]}
	}
	return [3]uint32{subtract(v[1], v[0]), subtract(v[2], v[0]), v[0]}
}

func subtract(a, b uint32) uint32 {
	return math.Float32bits(math.Float32frombits(a) - math.Float32frombits(b))
}

func subtractHalves(a, b uint32) uint32 {
	const keepDenormals, sign = 0xf0, 0x8000
	return softfloat.Add16(a&0xffff, b&0xffff^sign, keepDenormals) | softfloat.Add16(a>>16, b>>16^sign, keepDenormals)<<16
}

// Interpolate returns what terms come to at some weights.
//
//wavelift:builtin
func Interpolate(terms, weights [2]float32, p0 float32) float32 {
	return p0 + float32(terms[0]*weights[0]) + float32(terms[1]*weights[1])
}
