//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin/routine"

// A quad table is a copy of a 2D image's base level that is quick to filter.
// Entry (x, y) has the four texels around the point (x, y), a word each,
// already untiled, unpacked and wrapped. So it has a row and a column more than
// the image, and a bilinear sample is one load.
type QuadTable struct {
	Pitch, Rows uint32     // in entries
	Scale       [2]float32 // from a coordinate to a position
}

// QuadBytes is the size of an entry.
const QuadBytes = 16

// QuadTableOf measures the table of an image whose base level has some size.
//
//wavelift:routine
func QuadTableOf(width, height uint32) QuadTable {
	return QuadTable{width + 1, height + 1, [2]float32{float32(width * unit), float32(height * unit)}}
}

// StoreQuad writes entry (x, y) of the table at an address, if it has one.
//
//wavelift:routine
func StoreQuad(m routine.Memory, s Shape, p Sampler, l Layout, table uint64, x, y uint32) {
	e, t, level := s.encoding(), s.tiling(), l.First
	if x > level.Width || y > level.Height {
		return
	}
	for tap := uint32(0); tap < 4; tap++ {
		u := uint32(p.mode(Op(Dim2D), axisX).wrap(0, int32(x+tap&1)-1, int32(level.Width)))
		v := uint32(p.mode(Op(Dim2D), axisY).wrap(0, int32(y+tap>>1)-1, int32(level.Height)))
		texel := s.unpack(readElement(m, t.address(l.Base, e, level, l.Front, u, v), e.bytes()), u, v)
		m.Store32(table+uint64((y*(level.Width+1)+x)*QuadBytes+4*tap), texel[0])
	}
}

// SampleQuad gives what Sample would, from the table at an address. It serves
// the samples that QuadsFor accepts.
//
//wavelift:routine
func SampleQuad(m routine.Memory, op Op, s Shape, p Sampler, table uint64, q QuadTable, at [2]uint32, reference uint32) [4]uint32 {
	e := p.encoding(s)
	k := newLookup(op, s, p, e, 0, Point{Reference: reference})
	k.filter.strays = true

	// A position is left in the low bits of a float, as nearest finds it. The
	// float's exponent then adds a constant to the index.
	const exponent = (127 + 23) << (23 - fractionBits)
	var positions [2]uint32
	for axis, bits := range at {
		positions[axis] = asBits(float32(intoImage(p.mode(op, uint32(axis)), bits)*q.Scale[axis]) + (1<<23 + unit/2))
	}
	index := positions[1]>>fractionBits*q.Pitch + positions[0]>>fractionBits - exponent*(q.Pitch+1)
	words := routine.LoadWords(m, table+uint64(index)*QuadBytes, 4)

	var quad [4][4]uint32
	for tap := range quad {
		quad[tap] = k.compared(k.encoding.decode([4]uint32{words[tap]}))
	}
	return k.finish(e, k.combine(quad, positions[0]%unit, positions[1]%unit))
}
