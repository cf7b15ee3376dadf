//wavelift:portable

package setup

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// Placement is what a texture.Layout says of one level, small enough for push
// constants. All its fields are words.
type Placement struct {
	Base                                [2]uint32
	PipeBankXor, SliceBytes, FirstLayer uint32
	Level                               texture.Level
	Front                               texture.Slice
}

// PlacementOf returns the placement of a layout's first level, with its base at a
// device address.
func PlacementOf(l texture.Layout, base uint64) Placement {
	return Placement{[2]uint32{uint32(base), uint32(base >> 32)}, l.PipeBankXor, l.SliceBytes, l.FirstLayer, l.First, l.Front}
}

func (p Placement) layout() texture.Layout {
	return texture.Layout{Base: Address(p.Base), PipeBankXor: p.PipeBankXor, SliceBytes: p.SliceBytes, FirstLayer: p.FirstLayer, Levels: 1, First: p.Level, Front: p.Front}
}

// ReadElement returns the bytes of a texel.
//
//wavelift:builtin
func ReadElement(m builtin.Memory, s texture.Shape, p Placement, x, y, layer, sample uint32) [4]uint32 {
	return texture.Load(m, texture.OpRaw, s, p.layout(), texture.Texel{X: x, Y: y, Z: layer, Sample: sample})
}

// WriteElement replaces the bytes of a texel.
//
//wavelift:builtin
func WriteElement(m builtin.Memory, s texture.Shape, p Placement, x, y, layer, sample uint32, element [4]uint32) {
	texture.Store(m, texture.OpRaw, s, p.layout(), texture.Texel{X: x, Y: y, Z: layer, Sample: sample}, element)
}
