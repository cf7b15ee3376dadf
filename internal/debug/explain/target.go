package explain

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Target is a surface that a draw or a fast clear writes.
type Target struct {
	work.Surface
	Role string // "color0" to "color7", "depth" or "stencil"; "cleared" for a fast clear's
	gpu  *profile.Profile
}

// Targets returns an item's targets: the colours, then depth and stencil.
func (item *Item) Targets() (targets []Target) {
	if f := item.Clear; f != nil {
		return []Target{{f.Surface, "cleared", f.GPU}}
	}
	d := item.Draw
	if d == nil {
		return nil
	}
	add := func(s work.Surface, role string) {
		if s.Exists() {
			targets = append(targets, Target{s, role, d.Vertex.State.GPU})
		}
	}
	for i := range d.Colors {
		add(d.Colors[i].Surface, fmt.Sprint("color", i))
	}
	add(d.Tests.Depth, "depth")
	add(d.Tests.Stencil, "stencil")
	return targets
}

func (t *Target) config() texture.Config {
	config, _ := texture.ConfigOf(t.gpu) // with an error there would be no target
	return config
}

// Plane lays the target out.
func (t *Target) Plane() *texture.Plane { return texture.NewPlane(t.config(), t.Image) }

// Extent is the bytes of the image that the target is a part of.
func (t *Target) Extent() memory.Range {
	l := texture.LayoutOf(t.config(), t.Image)
	return memory.Range{Start: memory.Address(l.Base), Size: l.Bytes}
}

// Texel is one sample of one pixel of a target.
type Texel struct{ X, Y, Layer, Sample uint32 }

// Texels yields each texel of the target with the bytes that hold it.
func (t *Target) Texels(yield func(Texel, memory.Range) bool) {
	p := t.Plane()
	for layer := range t.Layers {
		for sample := range t.Samples {
			sheet := p.Sheet(layer, sample)
			for y := range t.Height {
				for x := range t.Width {
					at := memory.Address(p.Base + uint64(p.Offset(sheet, int(x), int(y))))
					if !yield(Texel{x, y, layer, sample}, memory.Range{Start: at, Size: uint64(p.ElementBytes())}) {
						return
					}
				}
			}
		}
	}
}
