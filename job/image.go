package job

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/pm4"
)

// surface is the key "image": the fields of a descriptor, which say where pixels are in a region.
type surface struct {
	*texture.Plane
	samples uint32
}

func (l *loader) readSurface(t table) *surface {
	fields := t.string("image")
	if !strings.Contains(fields, "TYPE=") {
		fields += " TYPE=2D"
	}
	words, err := pm4.ParseDescriptor("image", fields, nil)
	config, unknown := texture.ConfigOf(l.profile)
	if err != nil || unknown != nil {
		t.fail("image", "%w", cmp.Or(err, unknown))
		return nil
	}
	descriptor := [8]uint32(words)
	shape := texture.ShapeOf(config, descriptor)
	switch problem := texture.Check(texture.OpStore, shape, texture.Sampler{}); {
	case strings.Contains(fields, "BASE_ADDRESS="):
		t.fail("image", "it has no BASE_ADDRESS: it starts where its region does")
	case shape.ElementBytes() == 0:
		t.fail("image", "it needs a FORMAT that has pixels")
	case problem != texture.NoProblem:
		t.fail("image", "it is %v", problem)
	case texture.LayoutOf(config, descriptor).Bytes > texture.MaxImageBytes:
		t.fail("image", "it has more than 4 GiB")
	default:
		return &surface{texture.NewPlane(config, descriptor), shape.Samples()}
	}
	return nil
}

// pixels are some of one layer and sample of a surface.
type pixels struct {
	*surface
	sheet texture.Slice
	area  image.Rectangle
}

// all yields each pixel, row by row, and its offset from the start of the surface.
func (p *pixels) all(yield func(image.Point, uint64) bool) {
	for y := p.area.Min.Y; y < p.area.Max.Y; y++ {
		for x := p.area.Min.X; x < p.area.Max.X; x++ {
			if !yield(image.Pt(x, y), uint64(p.Offset(p.sheet, x, y))) {
				return
			}
		}
	}
}

// readPixels returns nil after an error.
func (l *loader) readPixels(t table, s *surface) *pixels {
	if t.has("image") {
		s = l.readSurface(t)
	} else if s == nil {
		t.fail("pixel", `it needs the key "image", here or in its region`)
	}
	corner, extent := t.point("pixel", 0), image.Pt(1, 1)
	if t.has("extent") {
		extent = t.point("extent", 1)
	}
	if t.err != nil {
		return nil
	}
	area, size := image.Rectangle{corner, corner.Add(extent)}, image.Pt(int(s.First.Width), int(s.First.Height))
	if !area.In(image.Rectangle{Max: size}) {
		t.fail("pixel", "%d x %d pixels from %d,%d leave the image, which has %d x %d", extent.X, extent.Y, corner.X, corner.Y, size.X, size.Y)
	}
	layer, sample := t.unsigned("layer", int64(s.First.Depth)-1), t.unsigned("sample", int64(s.samples)-1)
	if t.err != nil {
		return nil
	}
	return &pixels{s, s.Sheet(uint32(layer), uint32(sample)), area}
}

func (t table) point(key string, least int64) image.Point {
	list := t.list(key)
	if len(list) != 2 {
		t.fail(key, "it takes two numbers, for x and y")
		return image.Point{}
	}
	return image.Pt(int(t.integer(key, list[0], least, math.MaxUint16)), int(t.integer(key, list[1], least, math.MaxUint16)))
}

// scatter turns an expectation whose data are one pixel, or each of some in rows, into one about
// the bytes among which they lie.
func (l *loader) scatter(t table, key string, e *expectation) {
	p := e.pixels
	size, count := uint64(p.ElementBytes()), uint64(p.area.Dx()*p.area.Dy())
	if given := uint64(len(e.data)); size%uint64(e.element.size) != 0 {
		t.fail("type", "a pixel has %d bytes, which is not a whole number of %s elements", size, e.element.name)
	} else if given != size && given != count*size {
		t.fail(key, "it has %d bytes, but a pixel has %d, and all %d have %d", given, size, count, count*size)
	} else if e.offset+p.Bytes > e.region.Size {
		t.fail("pixel", "the image's %d bytes at offset %d pass the end of region %q, which has %d", p.Bytes, e.offset, e.region.name, e.region.Size)
	}
	if t.err != nil {
		return
	}
	first, end := uint64(math.MaxUint64), uint64(0)
	for _, at := range p.all {
		first, end = min(first, at), max(end, at+size)
	}
	span := end - first
	if err := hostmem.Check(2*span, 2*span); err != nil || 2*span > l.room() {
		t.fail("pixel", "%w", cmp.Or(err, fmt.Errorf("with these pixels the job's memory passes the limit of %d GiB", maxJobMemory>>30)))
		return
	}
	l.total += 2 * span
	rows, next := e.data, 0
	e.data, e.covered, e.start = make([]byte, span), make([]bool, span), first
	for _, at := range p.all {
		next = (next + copy(e.data[at-first:][:size], rows[next:])) % len(rows)
		for i := range size {
			e.covered[at-first+i] = true
		}
	}
	e.offset += first
}

// pixelAt names the pixel that has a byte of the expectation's data.
func (e *expectation) pixelAt(offset int) string {
	for pixel, at := range e.pixels.all {
		if within := e.start + uint64(offset) - at; within < uint64(e.pixels.ElementBytes()) {
			return fmt.Sprintf("element %d of pixel %d,%d", int(within)/e.element.size, pixel.X, pixel.Y)
		}
	}
	return "no pixel"
}
