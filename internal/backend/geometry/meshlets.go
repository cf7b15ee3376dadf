package geometry

import (
	"encoding/binary"
	"iter"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/work"
)

// TriangleIndices says how to read some indices. It is comparable.
type TriangleIndices struct {
	Topology      work.Topology // a list, a strip or a fan of triangles
	IndexBytes    uint32
	ProvokingLast bool
	Restart       bool
	RestartIndex  uint32
}

func (t *TriangleIndices) at(indices []byte, position uint32) uint32 {
	var word [4]byte
	copy(word[:t.IndexBytes], indices[position*t.IndexBytes:])
	return binary.LittleEndian.Uint32(word[:])
}

// triangles yields the positions of each one's indices.
func (t *TriangleIndices) triangles(indices []byte) iter.Seq[[3]uint32] {
	return func(yield func([3]uint32) bool) {
		_, next := Rhythm(t.Topology, 0)
		start := uint32(0)
		for last := range uint32(len(indices)) / t.IndexBytes {
			if t.Restart && t.at(indices, last) == t.RestartIndex {
				start = last + 1
			} else if last >= start+2 && (last-start-2)%next == 0 {
				first := last - start - 2
				indices := [3]uint32{first, first + 1, first + 2}
				vertexOrder{topology: t.Topology, provokingLast: t.ProvokingLast}.arrange(indices[:], first/next, 0, false)
				if !yield([3]uint32{start + indices[0], start + indices[1], start + indices[2]}) {
					return
				}
			}
		}
	}
}

// MeshletSize bounds a meshlet. It has room for at least one triangle, and at most 64.
type MeshletSize struct{ Lanes, Vertices, Primitives uint32 }

// Meshlets shares the triangles out, in order, among groups in which each vertex is
// shaded once. Each is a setup.Meshlet and then a setup.MeshletLane for each lane.
func (t *TriangleIndices) Meshlets(indices []byte, size MeshletSize) (words []uint32, count uint32) {
	type vertex struct{ index, meshlet, lane uint32 }
	// A vertex that is forgotten because of another is only shaded twice.
	var recent [1024]vertex
	var open setup.Meshlet
	lanes := make([]setup.MeshletLane, size.Lanes)
	finish := func() {
		words = append(words, open.First, open.Primitives, open.Vertices, 0)
		for _, l := range lanes {
			words = append(words, l.Position, l.VertexIndices, uint32(l.Users), uint32(l.Users>>32))
		}
		open, count = setup.Meshlet{First: open.First + open.Primitives}, count+1
		clear(lanes)
	}
	lookUp := func(position uint32) (index uint32, slot *vertex) {
		index = t.at(indices, position)
		return index, &recent[index*0x9e3779b1>>22]
	}

	for positions := range t.triangles(indices) {
		needed := uint32(0)
		var seen [3]uint32 // the lanes that already have its vertices, plus 1
		for vertex, position := range positions {
			if index, slot := lookUp(position); slot.meshlet == count+1 && slot.index == index {
				seen[vertex] = slot.lane + 1
			} else {
				needed++
			}
		}
		if open.Primitives == size.Primitives || open.Vertices+needed > size.Vertices {
			finish()
			seen = [3]uint32{}
		}
		for vertex, known := range seen {
			lane, position := known-1, positions[vertex]
			if known == 0 {
				index, slot := lookUp(position)
				lane, open.Vertices = open.Vertices, open.Vertices+1
				slot.index, slot.meshlet, slot.lane, lanes[lane].Position = index, count+1, lane, position
			}
			lanes[lane].Users |= 1 << open.Primitives
			lanes[open.Primitives].VertexIndices |= lane << (8 * vertex)
		}
		open.Primitives++
	}
	if open.Primitives != 0 {
		finish()
	}
	return words, count
}
