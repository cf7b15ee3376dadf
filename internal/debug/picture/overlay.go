package picture

import (
	"image"
	"image/color"
	"math"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
)

// Overlay shows what became of a draw's primitives and fragments. It is laid over a picture of the target.
type Overlay struct {
	*image.Paletted
	scale float64 // its pixels for each of the target's
}

// What a pixel of an overlay shows. The greatest counts.
const (
	untouched = iota
	failed
	passed
	droppedEdge
	edge
)

var overlayColors = color.Palette{
	untouched: color.NRGBA{0, 0, 0, 0xa0}, droppedEdge: color.NRGBA{0x40, 0x80, 0xff, 0xff},
	failed: color.NRGBA{0xff, 0x30, 0x30, 0xb0}, passed: color.NRGBA{0x30, 0xd0, 0x50, 0x70}, edge: color.NRGBA{0xff, 0xe8, 0x60, 0xff},
}

// NewOverlay returns an empty one for a target of some size.
func NewOverlay(width, height uint32, longestSide int) *Overlay {
	scale := float64(longestSide) / float64(max(width, height))
	return &Overlay{image.NewPaletted(image.Rect(0, 0, int(math.Ceil(scale*float64(width))), int(math.Ceil(scale*float64(height)))), overlayColors), scale}
}

func (o *Overlay) raise(x, y int, to uint8) {
	if image.Pt(x, y).In(o.Rect) {
		o.Pix[y*o.Stride+x] = max(o.Pix[y*o.Stride+x], to)
	}
}

// AddFragment marks a pixel of the target.
func (o *Overlay) AddFragment(f *observe.Fragment) {
	outcome := uint8(failed)
	if f.Outcome == observe.Passed {
		outcome = passed
	}
	for y := int(float64(f.Y) * o.scale); float64(y) < float64(f.Y+1)*o.scale; y++ {
		for x := int(float64(f.X) * o.scale); float64(x) < float64(f.X+1)*o.scale; x++ {
			o.raise(x, y, outcome)
		}
	}
}

// AddOutline draws a primitive's edges.
func (o *Overlay) AddOutline(outline explain.Outline) {
	kind := uint8(edge)
	if outline.Dropped {
		kind = droppedEdge
	}
	for i, from := range outline.Points {
		o.addLine(from, outline.Points[(i+1)%len(outline.Points)], kind)
	}
}

func (o *Overlay) addLine(a, b explain.Point, kind uint8) {
	// Each side of the window is a plane through the eye, so clipping to all four also leaves out what is behind that.
	width, height := float64(o.Rect.Dx())/o.scale, float64(o.Rect.Dy())/o.scale
	distances := func(p explain.Point) [4]float64 { return [4]float64{p.X, p.Y, width*p.W - p.X, height*p.W - p.Y} }
	first, last, ofB := 0.0, 1.0, distances(b)
	for side, from := range distances(a) {
		switch to := ofB[side]; {
		case from < 0 && to < 0:
			return
		case from < 0:
			first = max(first, from/(from-to))
		case to < 0:
			last = min(last, from/(from-to))
		}
	}
	at := func(t float64) (x, y float64) {
		scale := o.scale / (a.W + t*(b.W-a.W))
		return (a.X + t*(b.X-a.X)) * scale, (a.Y + t*(b.Y-a.Y)) * scale
	}
	x0, y0 := at(first)
	x1, y1 := at(last)
	steps := math.Ceil(max(math.Abs(x1-x0), math.Abs(y1-y0), 1))
	if !(first <= last && steps <= float64(o.Rect.Dx()+o.Rect.Dy())) { // also for a NaN
		return
	}
	for i := 0.0; i <= steps; i++ {
		o.raise(int(x0+(x1-x0)*i/steps), int(y0+(y1-y0)*i/steps), kind)
	}
}
