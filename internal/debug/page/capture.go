package page

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// The longest sides of an event's images.
const (
	targetSide  = 400
	overlaySide = 512
	textureSide = 256
)

var everywhere = image.Rect(0, 0, math.MaxInt32, math.MaxInt32)

// capture is what is seen of the event that is running.
type capture struct {
	*explain.Item
	descriptors [][8]uint32
	vertices    vertices

	overlay   *picture.Overlay // or nil
	drawn     image.Rectangle  // has the fragments that passed
	layer     uint32           // of the first of those
	fragments [observe.FailedDepth + 1]int
	// Of primitives: those that are rasterised, those that are not, and those that the vertex program leaves out.
	kept, dropped, culled int
}

func newCapture(item *explain.Item) *capture {
	c := &capture{Item: item}
	if targets := item.Targets(); len(targets) > 0 {
		c.overlay = picture.NewOverlay(targets[0].Width, targets[0].Height, overlaySide)
	}
	return c
}

func (c *capture) image(descriptor [8]uint32) {
	if len(c.descriptors) <= mostTextures && !slices.Contains(c.descriptors, descriptor) {
		c.descriptors = append(c.descriptors, descriptor)
	}
}

func (c *capture) primitive(p *observe.Primitive) {
	if p.Dropped {
		c.dropped++
	} else {
		c.kept++
	}
	if c.overlay != nil {
		c.overlay.AddOutline(explain.OutlineOf(c.Draw, p))
	}
	c.vertices.addPrimitive(c.Draw, p)
}

func (c *capture) fragment(f *observe.Fragment) {
	c.fragments[f.Outcome]++
	if f.Outcome == observe.Passed {
		if c.drawn.Empty() {
			c.layer = f.Layer
		}
		c.drawn = c.drawn.Union(image.Rect(int(f.X), int(f.Y), int(f.X)+1, int(f.Y)+1))
	}
	if c.overlay != nil {
		c.overlay.AddFragment(f)
	}
}

// sumUp counts a draw's primitives and samples by what became of them.
func (c *capture) sumUp() [][2]string {
	list := func(names []string, counts ...int) string {
		parts := []string{fmt.Sprint(counts[0], " ", names[0])}
		for i := 1; i < len(counts); i++ {
			if counts[i] > 0 {
				parts = append(parts, fmt.Sprint(counts[i], " ", names[i]))
			}
		}
		return strings.Join(parts, ", ")
	}
	return [][2]string{
		{"primitives", list([]string{"rasterised", "culled or clipped", "culled by the vertex program"}, c.kept, c.dropped, c.culled)},
		{"samples", list([]string{"passed", "discarded", "failed the depth bounds", "failed the stencil test", "failed the depth test"}, c.fragments[:]...)},
	}
}

// layerOf is one layer of a target.
type layerOf struct {
	work.Surface
	layer uint32
}

// develop adds an event's pictures, once it has run.
func (s *collector) develop(e *event, c *capture) {
	name := func(t *picture.Thumbnail) string {
		return strings.TrimSuffix(s.Name(memory.Address(t.Layout.Base)), "+0x0")
	}
	// From one draw to the next, only what was drawn has to be read again.
	before := s.targets
	s.targets = map[layerOf]*picture.Thumbnail{}
	for _, target := range c.Targets() {
		key, area := layerOf{target.Surface, min(c.layer, target.Layers-1)}, c.drawn
		t := before[key]
		if t == nil || target.Role == "stencil" { // which a sample that fails may write
			t, area = picture.NewThumbnail(c.Draw.Vertex.State.GPU, target.Image, targetSide), everywhere
		}
		if t != nil {
			t.Read(s.Memory, key.layer, area)
			s.targets[key], e.Targets = t, append(e.Targets, s.Album.addThumbnail(t, target.Role+": "+name(t)))
		}
	}
	if e.Targets != nil {
		e.Overlay = s.Album.add(c.overlay.Paletted, true)
	}
	e.MoreTextures = len(c.descriptors) > mostTextures
	for _, descriptor := range c.descriptors[:min(len(c.descriptors), mostTextures)] {
		if known, ok := s.textures[descriptor]; ok && c.Draw != nil {
			e.Textures = append(e.Textures, known)
		} else if t := picture.NewThumbnail(c.Stages()[0].State.GPU, descriptor, textureSide); t != nil {
			t.Read(s.Memory, 0, everywhere)
			s.textures[descriptor] = s.Album.addThumbnail(t, name(t))
			e.Textures = append(e.Textures, s.textures[descriptor])
		}
	}
	if c.Draw != nil {
		e.State = append(c.sumUp(), e.State...)
		e.Inputs, e.Outputs = c.vertices.inputTable(c.culled > 0), c.vertices.outputs
	}
}
