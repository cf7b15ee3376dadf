package geometry

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/builtin/setup"
)

// MeshletSize bounds a meshlet. It has room for at least one triangle, and at most 64.
type MeshletSize struct{ Lanes, Vertices, Primitives uint32 }

// Meshlets shares a list of triangles out, in order, among groups in which each
// vertex is shaded once. Each is a setup.Meshlet and then a setup.MeshletLane for each lane.
func Meshlets(indices []byte, indexBytes uint32, size MeshletSize) (words []uint32, count uint32) {
	// A vertex that is forgotten because of another is only shaded twice.
	var recent [1024]struct{ index, meshlet, lane uint32 }
	var open setup.Meshlet
	lanes := make([]setup.MeshletLane, size.Lanes)
	finish := func() {
		words = append(words, open.First, open.Primitives, open.Vertices, 0)
		for _, l := range lanes {
			words = append(words, l.Position, l.Corners, uint32(l.Users), uint32(l.Users>>32))
		}
		open, count = setup.Meshlet{First: open.First + open.Primitives}, count+1
		clear(lanes)
	}
	lookUp := func(position uint32) (index uint32, slot *struct{ index, meshlet, lane uint32 }) {
		var word [4]byte
		copy(word[:indexBytes], indices[position*indexBytes:])
		index = binary.LittleEndian.Uint32(word[:])
		return index, &recent[index*0x9e3779b1>>22]
	}

	for triangle := range uint32(len(indices)) / indexBytes / 3 {
		needed := uint32(0)
		var seen [3]uint32 // the lanes that already have its vertices, plus 1
		for corner := range uint32(3) {
			if index, slot := lookUp(3*triangle + corner); slot.meshlet == count+1 && slot.index == index {
				seen[corner] = slot.lane + 1
			} else {
				needed++
			}
		}
		if open.Primitives == size.Primitives || open.Vertices+needed > size.Vertices {
			finish()
			seen = [3]uint32{}
		}
		for corner, known := range seen {
			lane, position := known-1, 3*triangle+uint32(corner)
			if known == 0 {
				index, slot := lookUp(position)
				lane, open.Vertices = open.Vertices, open.Vertices+1
				slot.index, slot.meshlet, slot.lane, lanes[lane].Position = index, count+1, lane, position
			}
			lanes[lane].Users |= 1 << open.Primitives
			lanes[open.Primitives].Corners |= lane << (8 * corner)
		}
		open.Primitives++
	}
	if open.Primitives != 0 {
		finish()
	}
	return words, count
}
