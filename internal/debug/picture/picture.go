package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

// Picture is one layer of a target.
type Picture struct {
	explain.Target
	Layer uint32
	Name  string // its region and its role
	File  string // a name for its PNG that no other picture of the gallery has

	plane   *texture.Plane
	session *explain.Session
	step    int             // that last drew to it
	region  *observe.Region // at its start, or nil
	memory  *memory.Space   // that has it mapped
}

// elements are the bytes of a picture's texels: each pixel's samples, row by row.
type elements []byte

// each calls visit with where each element is in guest memory, in their order.
func (p *Picture) each(visit func(at memory.Address)) {
	var sheets []texture.Slice
	for sample := range p.Samples {
		sheets = append(sheets, p.plane.Sheet(p.Layer, sample))
	}
	for y := range int(p.Height) {
		for x := range int(p.Width) {
			for _, sheet := range sheets {
				visit(memory.Address(p.plane.Base + uint64(p.plane.Offset(sheet, x, y))))
			}
		}
	}
}

func (p *Picture) detile() elements {
	size := p.plane.ElementBytes()
	all := make(elements, size*int(p.Width)*int(p.Height)*int(p.Samples))
	rest := all
	p.each(func(at memory.Address) {
		_ = p.memory.Read(at, rest[:size]) // a target may be mapped in part
		rest = rest[size:]
	})
	return all
}

// Draw returns the picture. Colours keep their alpha and their encoding, and
// are the mean of their samples; depths and stencil values are those of sample 0.
func (p *Picture) Draw() image.Image { return p.draw(p.detile()) }

func (p *Picture) draw(data elements) image.Image {
	bounds, size, samples := p.Bounds(), p.plane.ElementBytes(), int(p.Samples)
	if !strings.HasPrefix(p.Role, "color") {
		gray := image.NewGray16(bounds)
		for i := range bounds.Dx() * bounds.Dy() {
			binary.BigEndian.PutUint16(gray.Pix[2*i:], uint16(p.decode(data[i*samples*size:][:size])[0]*0xffff+0.5))
		}
		return gray
	}
	colors, srgb := image.NewNRGBA(bounds), strings.HasSuffix(p.Format(), "SRGB")
	for i := range bounds.Dx() * bounds.Dy() {
		var mean [4]float64
		for sample := range samples {
			for c, v := range p.decode(data[(i*samples+sample)*size:][:size]) {
				mean[c] += v / float64(samples)
			}
		}
		for c, v := range mean {
			if srgb && c < 3 {
				v = toSRGB(v)
			}
			colors.Pix[4*i+c] = uint8(v*255 + 0.5)
		}
	}
	return colors
}

// decode returns channels from 0 to 1. Integers count up to 255.
func (p *Picture) decode(element []byte) (channels [4]float64) {
	var padded [16]byte
	var words [4]uint32
	copy(padded[:], element)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(padded[4*i:])
	}
	for c, word := range p.plane.Decode(words) {
		v := float64(math.Float32frombits(word))
		switch {
		case p.plane.Integer() && c == 3 && p.plane.Channels() < 4:
			v = 1
		case p.plane.Signed():
			v = float64(int32(word)) / 255
		case p.plane.Integer():
			v = float64(word) / 255
		}
		if v > 0 { // not NaN
			channels[c] = min(v, 1)
		}
	}
	return channels
}

func toSRGB(v float64) float64 {
	if v <= 0.0031308 {
		return 12.92 * v
	}
	return 1.055*math.Pow(v, 1/2.4) - 0.055
}

// Comparison is a picture beside what the job expects of it.
type Comparison struct {
	Got, Expected image.Image
	// Difference is red where an expectation misses, yellow where a pixel
	// differs within its tolerance, and grey where nothing is expected.
	Difference   image.Image
	Misses, Near int // pixels
}

// verdict is how a pixel compares.
type verdict uint8

const (
	unexpected verdict = iota
	equal
	near
	missed
)

var verdictColors = color.Palette{
	unexpected: color.Gray{0x70}, equal: color.Gray{0x18}, near: color.RGBA{0xff, 0xd0, 0x30, 0xff}, missed: color.RGBA{0xff, 0x30, 0x30, 0xff},
}

// Compare returns the picture, and the other two images if the job expects
// something of its bytes, or of a copy of them in rows.
func (p *Picture) Compare() Comparison {
	got := p.detile()
	c := Comparison{Got: p.draw(got)}
	expected, verdicts := elements(bytes.Clone(got)), image.NewPaletted(p.Bounds(), verdictColors)
	size, pixel, found := p.plane.ElementBytes(), len(got)/len(verdicts.Pix), false
	for _, e := range p.session.Expected {
		covered, left := memory.Range{Start: e.At, Size: uint64(len(e.Data))}, e.Got()
		compare := func(i, at int) {
			if !e.Covers(at) {
				return
			}
			v := equal
			expected[i], found = e.Data[at], true
			if e.Misses(left, at) {
				v = missed
			} else if e.Data[at] != left[at] {
				v = near
			}
			verdicts.Pix[i/pixel] = max(verdicts.Pix[i/pixel], uint8(v))
		}
		if covered.Overlaps(p.Extent()) && e.Region.MappedIn(p.step) {
			i := 0
			p.each(func(at memory.Address) {
				for end := i + size; i < end; i, at = i+1, at+1 {
					if covered.Holds(memory.Range{Start: at, Size: 1}) {
						compare(i, int(at-e.At))
					}
				}
			})
		} else if start := indexOfCopy(left, got); start >= 0 {
			for i := range got {
				compare(i, start+i)
			}
		}
	}
	if found {
		c.Expected, c.Difference = p.draw(expected), verdicts
		c.Misses, c.Near = bytes.Count(verdicts.Pix, []byte{byte(missed)}), bytes.Count(verdicts.Pix, []byte{byte(near)})
	}
	return c
}

// indexOfCopy finds a picture among others of its size.
func indexOfCopy(within, picture []byte) int {
	for at := 0; at+len(picture) <= len(within); at += len(picture) {
		if bytes.Equal(within[at:][:len(picture)], picture) {
			return at
		}
	}
	return -1
}

// PNG encodes an image.
func PNG(m image.Image) ([]byte, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, m)
	return file.Bytes(), err
}
