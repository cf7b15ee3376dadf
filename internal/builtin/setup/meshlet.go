//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// Meshlet is some consecutive triangles of a list, which share their vertices.
type Meshlet struct{ First, Primitives, Vertices uint32 }

// MeshletLane is the vertex and the triangle of one of its lanes.
type MeshletLane struct {
	Position      uint32 // among the list's indices
	VertexIndices uint32 // a byte for each: the lane that has the vertex
	Users         uint64 // a bit for each triangle that has this lane's vertex
}

// MeshletPartBytes is the size of either in memory.
const MeshletPartBytes = 16

// Meshlets are those of a list.
type Meshlets struct {
	Address [2]uint32 // on the device; it can be read even if there are none
	Count   uint32
}

// holding returns the number of the meshlet that has a triangle.
func (ms Meshlets) holding(m builtin.Memory, lanes, triangle uint32) uint32 {
	low, high := uint32(0), ms.Count
	for high-low > 1 {
		middle := (low + high) / 2
		if m.Load32(Address(ms.Address)+uint64(middle)*uint64((1+lanes)*MeshletPartBytes)) <= triangle {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
