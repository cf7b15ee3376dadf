package texture

import "encoding/binary"

// Words are a colour or an element. Unlike an array, they are passed and compared in registers.
type Words struct{ X, Y, Z, W uint32 }

// Array returns them in order.
func (w Words) Array() [4]uint32 { return [4]uint32{w.X, w.Y, w.Z, w.W} }

// ReadElement reads an element of 1, 2, 4, 8, 12 or 16 bytes.
func ReadElement(from []byte, size int) Words {
	if size == 4 {
		return Words{X: binary.LittleEndian.Uint32(from)}
	}
	return readOtherElement(from[:size])
}

func readOtherElement(from []byte) Words {
	switch le := binary.LittleEndian; len(from) {
	case 1:
		return Words{X: uint32(from[0])}
	case 2:
		return Words{X: uint32(le.Uint16(from))}
	case 8:
		return Words{X: le.Uint32(from), Y: le.Uint32(from[4:])}
	case 12:
		return Words{X: le.Uint32(from), Y: le.Uint32(from[4:]), Z: le.Uint32(from[8:])}
	default:
		return Words{le.Uint32(from), le.Uint32(from[4:]), le.Uint32(from[8:]), le.Uint32(from[12:])}
	}
}

// WriteElement is the inverse of ReadElement.
func WriteElement(to []byte, size int, element *[4]uint32) {
	switch size {
	case 1:
		to[0] = uint8(element[0])
	case 2:
		binary.LittleEndian.PutUint16(to, uint16(element[0]))
	default:
		for i := range size / 4 {
			binary.LittleEndian.PutUint32(to[4*i:], element[i])
		}
	}
}

// A Conversion decodes or encodes the texels of one format. It remembers the
// last, since the next is often the same. Its results last until the next call.
type Conversion struct {
	from  Words
	to    [4]uint32
	known bool
}

func (c *Conversion) has(from Words) bool           { return c.from == from && c.known }
func (c *Conversion) keep(from Words, to [4]uint32) { c.from, c.to, c.known = from, to, true }

// Decode is that of the format.
func (c *Conversion) Decode(f *Format, element Words) *[4]uint32 {
	if !c.has(element) {
		c.decode(f, element)
	}
	return &c.to
}

func (c *Conversion) decode(f *Format, element Words) {
	e, channels := f.encoding, element.Array()
	switch x := element.X; {
	case e == x8y8z8w8|unorm:
		channels = [4]uint32{DecodeByte(uint8(x)), DecodeByte(uint8(x >> 8)), DecodeByte(uint8(x >> 16)), DecodeByte(uint8(x >> 24))}
	case !e.isWords():
		channels = e.decode(channels)
	case e.width(3) == 0:
		channels[3] = e.one()
	}
	c.keep(element, toShaderOrder(channels, f.selects, e.one()))
}

// Encode is that of the format.
func (c *Conversion) Encode(f *Format, color Words) *[4]uint32 {
	if !c.has(color) {
		c.keep(color, f.Encode(color.Array()))
	}
	return &c.to
}
