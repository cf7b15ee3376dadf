package observe

import (
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/work"
)

// Primitive is one that a draw's last stage before the rasteriser has exported.
type Primitive struct {
	Number   uint32 // as in Pixel
	Vertices []Vertex
	// Dropped: culling, clipping or the scissor has left nothing of it to rasterise.
	Dropped bool
}

// Vertex is what one lane of that stage has exported.
type Vertex struct {
	Group, Lane uint32 // among the stage's groups, and through the waves of that
	// ID is the vertex that the lane was given, or nil if it may have exported another.
	ID      *uint32
	Outputs []uint32 // by work.Output; what lies past its end is 0
}

// Output returns one word.
func (v *Vertex) Output(o work.Output) uint32 {
	if int(o) < len(v.Outputs) {
		return v.Outputs[o]
	}
	return 0
}

// Vector returns four outputs as floats.
func (v *Vertex) Vector(first work.Output) (floats [4]float32) {
	for i := range floats {
		floats[i] = math.Float32frombits(v.Output(first + work.Output(i)))
	}
	return floats
}

// Clone returns a primitive that may be kept.
func (p *Primitive) Clone() *Primitive {
	kept := *p
	kept.Vertices = slices.Clone(p.Vertices)
	for i := range kept.Vertices {
		kept.Vertices[i].Outputs = slices.Clone(p.Vertices[i].Outputs)
	}
	return &kept
}
