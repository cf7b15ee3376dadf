package why

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// PixelDraw is what one draw did to the pixel.
type PixelDraw struct {
	Place     explain.Place `json:"place"`
	Fragments []Fragment    `json:"fragments"`
	// Note is about primitives that never reached the rasteriser, and may have covered the pixel.
	Note string `json:"note,omitempty"`
}

// Fragment is one primitive's try at one sample of the pixel.
type Fragment struct {
	Primitive uint32   `json:"primitive"`
	Layer     uint32   `json:"layer"`
	Sample    uint32   `json:"sample"`
	Outcome   string   `json:"outcome"`
	Text      string   `json:"text"`
	Colors    []string `json:"colors,omitempty"`
}

var outcomes = [...]string{
	observe.Passed: "passed", observe.Discarded: "discarded",
	observe.FailedDepthBounds: "failed-depth-bounds", observe.FailedStencil: "failed-stencil", observe.FailedDepth: "failed-depth",
}

// pixelWatch is a run that watches a pixel.
type pixelWatch struct {
	explain.Session
	*inquiry
	within memory.Address // if not 0, only draws to a target that holds this count
	counts bool
	group  *explain.Group

	draws, scissored int
	covering         map[int]bool // the draws that have a fragment there
	largest          [2]uint32
	last             *writer

	// Of the current draw.
	kept, dropped, culled uint32
	firstDropping         explain.Fate
	// doubtful are the draws that have only a Note.
	doubtful []PixelDraw
}

func (in *inquiry) listDraws(within memory.Address) (*pixelWatch, error) {
	p := &pixelWatch{inquiry: in, within: within, covering: map[int]bool{}}
	p.Watch = explain.Watch{Item: p.item, Draw: p.beginDraw, Primitive: p.primitive, Culled: func(n uint32) { p.culled += n }, Fragment: p.fragment, Group: func(g *explain.Group) work.Probes {
		p.group = g
		return work.NoProbes
	}}
	_, err := in.run(&p.Session)
	// In a whole frame, most draws lose some primitives.
	const mostDoubtful = 8
	in.Draws = append(in.Draws, p.doubtful[max(len(p.doubtful)-mostDoubtful, 0):]...)
	slices.SortStableFunc(in.Draws, func(a, b PixelDraw) int { return a.Place.Draw - b.Place.Draw })
	return p, err
}

// item notes a draw that has lost primitives, if nothing else is to be said of it.
func (p *pixelWatch) item(item *explain.Item, run func() error) error {
	p.kept, p.dropped, p.culled = 0, 0, 0
	err := run()
	if item.Draw == nil || !p.counts || len(p.Draws) > 0 && p.Draws[len(p.Draws)-1].Place.Draw == item.Place.Draw || p.Question.Draw != 0 && p.Question.Draw != item.Place.Draw {
		return err
	}
	var note string
	switch total := p.kept + p.dropped + p.culled; {
	case p.culled > 0:
		note = fmt.Sprintf("the vertex program itself culls %d of the draw's %d primitives, as drivers have it do for those that face away, lie outside the view or miss all samples", p.culled, total)
		if faces := explain.Culling(&item.Draw.Raster); faces != "" {
			note += "; " + faces
		}
	case p.dropped > 0 && p.kept == 0:
		note = fmt.Sprintf("none of the draw's %d primitives is rasterised; the first %s", total, p.firstDropping.Text)
	default:
		return err
	}
	p.doubtful = append(p.doubtful, PixelDraw{Place: item.Place, Fragments: []Fragment{}, Note: note})
	return err
}

func (p *pixelWatch) primitive(primitive *observe.Primitive) {
	if !primitive.Dropped || !p.counts {
		p.kept++
		return
	}
	outline := explain.OutlineOf(p.Current.Draw, primitive)
	p.dropped++
	if p.dropped == 1 {
		p.firstDropping = outline.Dropping()
	}
	if outline.Covers(p.Pixel[0], p.Pixel[1]) {
		fate := outline.Dropping()
		p.add(Fragment{Primitive: primitive.Number, Outcome: fate.Name, Text: fmt.Sprintf("primitive %d %s", primitive.Number, fate.Text)})
	}
}

func (p *pixelWatch) add(f Fragment) {
	if place := p.Current.Place; len(p.Draws) == 0 || p.Draws[len(p.Draws)-1].Place.Draw != place.Draw {
		p.Draws = append(p.Draws, PixelDraw{Place: place})
	}
	// A primitive that is culled, or fails an early test, is told of before one that is being shaded.
	fragments := &p.Draws[len(p.Draws)-1].Fragments
	*fragments = append(*fragments, f)
	slices.SortStableFunc(*fragments, func(a, b Fragment) int { return int(a.Primitive) - int(b.Primitive) })
}

// describePixel adds the draws behind bytes that the rasteriser wrote.
func (in *inquiry) describePixel(w *writer) error {
	in.Pixel = &[2]uint32{w.fragment.X, w.fragment.Y}
	in.Subject += fmt.Sprintf("; that is pixel %s of the %s target", explain.Tuple(in.Pixel[:]), w.role)
	_, err := in.listDraws(w.address)
	return err
}

func (in *inquiry) askPixel() error {
	p, err := in.listDraws(0)
	name := "pixel " + explain.Tuple(in.Pixel[:])
	switch {
	case err != nil:
		return err
	case p.draws == 0 && in.Stop == nil:
		return fmt.Errorf("the job has no draw, so it has no %s: name a value with --at REGION+OFFSET", name)
	case p.draws > 0 && (in.Pixel[0] >= p.largest[0] || in.Pixel[1] >= p.largest[1]):
		return fmt.Errorf("%s is outside every target: they are at most %d x %d", name, p.largest[0], p.largest[1])
	case in.Question.Draw > p.draws:
		return fmt.Errorf("there is no draw %d: the job has %d", in.Question.Draw, p.draws)
	}
	in.Subject = fmt.Sprintf("%s is covered in %d of the job's %d draws", name, len(p.covering), p.draws)
	if p.scissored > 0 {
		in.Subject += fmt.Sprintf(", and is outside the scissor in %d", p.scissored)
	}
	if p.last == nil || p.last.group == nil {
		return nil
	}
	return in.follow(p.last)
}

func (p *pixelWatch) beginDraw(item *explain.Item) work.Probes {
	p.draws, p.counts = p.draws+1, p.within == 0
	for _, t := range item.Targets() {
		p.largest = [2]uint32{max(p.largest[0], t.Width), max(p.largest[1], t.Height)}
		p.counts = p.counts || t.Extent().Holds(memory.Range{Start: p.within, Size: 1})
	}
	scissor, x, y := item.Draw.Raster.Viewports[0].Scissor, int(p.Pixel[0]), int(p.Pixel[1])
	if !item.Draw.Raster.UsesViewport && (x < scissor.Min.X || x >= scissor.Max.X || y < scissor.Min.Y || y >= scissor.Max.Y) {
		p.scissored++
	}
	return work.NoProbes
}

func (p *pixelWatch) fragment(f *observe.Fragment) {
	if [2]uint32{f.X, f.Y} != *p.Pixel || !p.counts {
		return
	}
	item := p.Current
	p.covering[item.Place.Draw] = true
	described := Fragment{Primitive: f.Primitive, Layer: f.Layer, Sample: f.Sample, Outcome: outcomes[f.Outcome], Text: describeFate(item.Draw, f)}
	for _, c := range f.Colors {
		described.Colors = append(described.Colors, p.describeColor(&item.Draw.Colors[c.Target], c))
	}
	p.add(described)
	if len(f.Colors) > 0 && (p.Question.Draw == 0 || p.Question.Draw == item.Place.Draw) {
		p.last = colorWriter(p.group, f, f.Colors[0])
	}
}

func describeFate(d *work.Draw, f *observe.Fragment) string {
	t := &d.Tests
	depth := fmt.Sprintf("%v is %s the stored %v", f.Depth, explain.Comparison(t.DepthTest), f.StoredDepth)
	text := fmt.Sprint("primitive ", f.Primitive)
	if f.Layer != 0 {
		text += fmt.Sprint(", layer ", f.Layer)
	}
	if d.Multisample.Samples > 1 {
		text += fmt.Sprint(", sample ", f.Sample)
	}
	switch {
	case f.Outcome == observe.Discarded:
		return text + " is discarded: by the pixel program, its sample mask, or alpha to coverage"
	case f.Outcome == observe.FailedDepthBounds:
		return text + fmt.Sprintf(" fails the depth bounds: the stored %v is outside %v to %v", f.StoredDepth, t.MinBound, t.MaxBound)
	case f.Outcome == observe.FailedStencil:
		test := explain.Comparison(t.Front.Test)
		if t.Back.Test != t.Front.Test {
			test += " (for back faces, " + explain.Comparison(t.Back.Test) + ")"
		}
		return text + fmt.Sprintf(" fails the stencil test, which asks that the reference %d is %s the stored %d", f.Stencil, test, f.StoredStencil)
	case f.Outcome == observe.FailedDepth:
		return text + " fails the depth test, which asks that " + depth
	case d.Resolve:
		return text + " is resolved: it gets the mean of the samples of color0"
	case t.Depth.Exists() && t.DepthTest != work.Always:
		return text + " passes the depth test: " + depth
	case t.Depth.Exists() && t.WritesDepth:
		return text + fmt.Sprint(" passes, and writes the depth ", f.Depth)
	}
	return text + " passes"
}

func (p *pixelWatch) describeColor(t *work.ColorTarget, c observe.Color) string {
	format := texture.FormatOf(t.Image)
	show := func(color [4]uint32) string {
		var parts []string
		for _, word := range color {
			switch {
			case format.Signed():
				parts = append(parts, fmt.Sprint(int32(word)))
			case format.Integer():
				parts = append(parts, fmt.Sprint(word))
			default:
				parts = append(parts, fmt.Sprintf("%.4g", math.Float32frombits(word)))
			}
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	text := fmt.Sprintf("color%d at %s: %s becomes %s", c.Target, p.Name(memory.Address(c.Address)), show(c.Before), show(c.After))
	if how := explain.Combination(t); how != "" {
		text += fmt.Sprintf("; the source is %s, and %s", show(c.Exported), how)
	}
	return text
}
