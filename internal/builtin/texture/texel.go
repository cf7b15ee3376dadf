//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin"

// Texel names one texel of a view. Z is a slice, a layer, or 6 x cube + face.
type Texel struct {
	X, Y, Z, Level, Sample uint32
}

// Locate returns the address of a texel's element, and whether the view has
// that texel. Atomics act on the address.
//
//wavelift:builtin
func Locate(s Shape, l Layout, at Texel) (uint64, bool) {
	if !s.kind().multisampled() {
		at.Sample = 0
	}
	t := s.tiling()
	level := l.level(s, t, at.Level)
	inside := s.encoding() != 0 && at.Level < l.Levels && at.Level >= l.minLOD(s)/unit &&
		at.X < level.Width && at.Y < level.Height && at.Z < level.Depth && at.Sample>>s.sampleBits() == 0
	slice := l.slice(s, t, at.Z)
	if s.kind().multisampled() {
		slice.Swizzle ^= t.swizzle(axisSample, at.Sample)
	}
	return t.address(l.Base, s.encoding(), level, slice, at.X, at.Y), inside
}

// Load reads a texel. One outside the view has zero in every channel.
//
//wavelift:builtin
func Load(m builtin.Memory, op Op, s Shape, l Layout, at Texel) [4]uint32 {
	e := s.encoding()
	if order := s.sampleOrder(); order != 0 {
		return toShaderOrder([4]uint32{order}, s.selects(), 1)
	}
	var value [4]uint32
	if address, inside := Locate(s, l, at); inside {
		value = readElement(m, address, e.bytes())
		if !op.has(OpRaw) {
			value = e.decode(s.unpack(value, at.X, at.Y))
		} else if op.has(OpSignExtend) && e.bytes() < 4 {
			value[0] = uint32(signExtend(value[0], 8*e.bytes()))
		}
	}
	if op.has(OpRaw) {
		return value
	}
	return toShaderOrder(value, s.readSelects(), e.one())
}

// Store writes a texel, unless it is outside the view.
//
//wavelift:builtin
func Store(m builtin.Memory, op Op, s Shape, l Layout, at Texel, value [4]uint32) {
	address, inside := Locate(s, l, at)
	if !inside {
		return
	}
	e := s.encoding()
	if !op.has(OpRaw) {
		value = e.encode(toMemoryOrder(value, s.selects(), e.one()))
	}
	switch e.bytes() {
	case 1:
		m.Store8(address, value[0]&0xff)
	case 2:
		m.Store16(address, value[0]&0xffff)
	}
	for i := uint32(0); i < e.bytes()/4; i++ {
		m.Store32(address+uint64(4*i), pick(value, i))
	}
}

// Size returns what image_get_resinfo does: a level's width, height, and depth
// or layers, and the number of levels. A 1D array's layers come second.
//
//wavelift:builtin
func Size(op Op, s Shape, l Layout, n uint32) [4]uint32 {
	if n >= l.Levels {
		return [4]uint32{0, 0, 0, l.Levels}
	}
	level := l.level(s, s.tiling(), n)
	if op.dim() == Dim1DArray {
		level.Height = level.Depth
	}
	return [4]uint32{level.Width, level.Height, level.Depth, l.Levels}
}

func readElement(m builtin.Memory, address uint64, bytes uint32) [4]uint32 {
	var raw [16]uint32
	switch bytes {
	case 16:
		raw = builtin.LoadWords(m, address, 4)
	case 8:
		raw = builtin.LoadWords(m, address, 2)
	case 1, 2:
		raw[0] = m.Load32(address&^3) >> (uint32(address) & 3 * 8) & ones(8*bytes)
	default:
		for i := range bytes / 4 {
			raw[i&3] = m.Load32(address + uint64(4*i))
		}
	}
	return [4]uint32{raw[0], raw[1], raw[2], raw[3]}
}

// unpack takes the texel at (x, y) out of its element.
func (s Shape) unpack(element [4]uint32, x, y uint32) [4]uint32 {
	packing, i := s.encoding().packing(), y&3*4+x&3
	switch packing {
	case plain:
		return element
	case pairRGBG, pairGRGB:
		pair := element[0]
		if packing == pairGRGB {
			pair = pair>>8&0x00ff00ff | pair<<8&0xff00ff00
		}
		return [4]uint32{pair&0x00ff00ff | pair>>(x&1*16)&0xff00}
	case bc6:
		return blockOf(element).bc6Texel(i, s.format() == formatBC6Signed)
	case bc7:
		return [4]uint32{blockOf(element).bc7Texel(i)}
	}
	return [4]uint32{simpleBlockTexel(s.encoding(), element, i)}
}
