package raster

import (
	"image"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/work"
)

// The expected pictures follow from the top-left rule, with samples at pixel centres.

const side = 4

// newBin returns a bin of one sample for each pixel, whose viewport changes nothing.
func newBin(change func(*work.Raster)) *Bin {
	d := &work.Draw{Shaded: true}
	d.Pixel.State.Wave = 32
	d.Multisample = work.Multisample{Samples: 1, Shadings: 1, Masks: [4]uint8{1, 1, 1, 1}}
	r := &d.Raster
	r.Shape, r.Front.Fill, r.Back.Fill, r.SubpixelBits, r.WindowRule = work.Triangles, work.Triangles, work.Triangles, 8, math.MaxUint16
	r.Viewports[0] = work.Viewport{Scale: [3]float32{1, 1, 1}, MaxDepth: 1, Scissor: image.Rect(0, 0, side, side)}
	change(r)
	s := new(Bin)
	s.Begin(d, new(paging.Memory))
	return s
}

func vertex(x, y, z float32) Vertex {
	v := make(Vertex, work.Position+4)
	for i, c := range []float32{x, y, z, 1} {
		v[int(work.Position)+i] = math.Float32bits(c)
	}
	return v
}

// picture has a digit for each pixel, row by row: how often it is shaded.
func picture(t *testing.T, s *Bin) string {
	pixels := []byte(strings.Repeat("0000 ", side))
	s.Split(1)
	err := new(Worker).Rasterize(t.Context(), s, 0, func(w *Wave) error {
		for _, q := range w.quads {
			for i, samples := range q.alive {
				if at := q.pixel(i); samples != 0 {
					pixels[at.Y*(side+1)+at.X]++
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(pixels))
}

func TestWhichPixelsATriangleCovers(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*work.Raster)
		want   string
	}{
		{"the top and left edges are inside", func(*work.Raster) {}, "1110 1100 1000 0000"},
		{"or their opposites", func(r *work.Raster) { r.EdgeRules[work.Triangles] = work.EdgeRule{Right: true, Bottom: true} }, "0000 0110 0100 0000"},
		{"a scissor", func(r *work.Raster) { r.Viewports[0].Scissor = image.Rect(1, 0, 4, 1) }, "0110 0000 0000 0000"},
		{"a culled face", func(r *work.Raster) { r.FrontClockwise, r.Front.Culled = true, true }, "0000 0000 0000 0000"},
		{"the other face", func(r *work.Raster) { r.Front.Culled = true }, "1110 1100 1000 0000"},
		{"the far plane cuts it at x = 2", func(r *work.Raster) { r.ClipFar = true }, "1100 1100 1000 0000"},
	} {
		s := newBin(c.change)
		s.Add(nil, vertex(0.5, 0.5, 0), vertex(3.5, 0.5, 2), vertex(0.5, 3.5, 0))
		if got := picture(t, s); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAFanCoversEachPixelOnce(t *testing.T) {
	corners := []Vertex{vertex(0, 0, 0), vertex(side, 0, 0), vertex(side, side, 0), vertex(0, side, 0)}
	rapid.Check(t, func(r *rapid.T) {
		quarters := rapid.IntRange(0, 4*side) // so that edges often pass through samples
		hub := vertex(float32(quarters.Draw(r, "x"))/4, float32(quarters.Draw(r, "y"))/4, 0)
		s := newBin(func(*work.Raster) {})
		s.Reference = rapid.Bool().Draw(r, "reference")
		for i, corner := range corners {
			s.Add(nil, hub, corner, corners[(i+1)%4])
		}
		if got := picture(t, s); got != "1111 1111 1111 1111" {
			r.Fatal(got)
		}
	})
}

func TestBlendEquations(t *testing.T) {
	b := blender{source: color{0.5, 0, 0, 0.25}, destination: color{2, 0, 0, 0.875}}
	for how, want := range map[work.Blend]float32{
		{Source: work.SourceAlpha, Destination: work.SourceAlpha | work.OneMinus, Op: work.Add}: 0.5*0.25 + 2*0.75,
		{Source: work.DestinationColor, Destination: work.SourceAlpha, Op: work.Subtract}:       0.5*2 - 2*0.25,
		{Source: work.SaturatedAlpha, Destination: work.Zero, Op: work.ReverseSubtract}:         -0.5 * 0.125,
	} {
		if got := b.mix(how, 0); got != want {
			t.Errorf("%+v: got %v, want %v", how, got, want)
		}
	}
}
