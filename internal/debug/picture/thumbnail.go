package picture

import (
	"image"
	"math"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
)

// Thumbnail is every so many texels of one layer of a view's first level. It takes any format.
type Thumbnail struct {
	Layout texture.Layout
	Step   int // texels from one of its pixels to the next
	Size   image.Point

	descriptor [8]uint32
	shape      texture.Shape
	values     [][3]float32
}

// NewThumbnail returns one that has yet to be read, or nil if the descriptor has no texels.
func NewThumbnail(gpu *profile.Profile, descriptor [8]uint32, longestSide int) *Thumbnail {
	config, err := texture.ConfigOf(gpu)
	t := &Thumbnail{descriptor: descriptor, shape: texture.ShapeOf(config, descriptor)}
	if err != nil || texture.Check(0, t.shape, texture.Sampler{}) != texture.NoProblem {
		return nil
	}
	t.Layout = texture.LayoutOf(config, descriptor)
	if t.Layout.Bytes == 0 {
		return nil
	}
	width, height := int(t.Layout.First.Width), int(t.Layout.First.Height)
	t.Step = (max(width, height) + longestSide - 1) / longestSide
	t.Size = image.Pt((width+t.Step-1)/t.Step, (height+t.Step-1)/t.Step)
	t.values = make([][3]float32, t.Size.X*t.Size.Y)
	return t
}

// Read renews the pixels that show an area of the image.
func (t *Thumbnail) Read(m memory.Reader, layer uint32, area image.Rectangle) {
	texels, format := explain.TexelsIn(m), texture.FormatOf(t.descriptor)
	for y := area.Min.Y / t.Step; y < t.Size.Y && y*t.Step < area.Max.Y; y++ {
		for x := area.Min.X / t.Step; x < t.Size.X && x*t.Step < area.Max.X; x++ {
			words := texture.Load(texels, texture.Op(texture.Dim2DArray), t.shape, t.Layout, texture.Texel{X: uint32(x * t.Step), Y: uint32(y * t.Step), Z: layer})
			for c, word := range words[:3] {
				value := math.Float32frombits(word)
				if format.Signed() {
					value = float32(int32(word))
				} else if format.Integer() {
					value = float32(word)
				}
				t.values[y*t.Size.X+x][c] = value
			}
		}
	}
}

// Format is the name of the view's format.
func (t *Thumbnail) Format() string {
	return explain.Field(texture.DescribeImage(t.descriptor), "FORMAT")
}

// Draw returns the pixels, with no alpha, and the values that black and white stand for.
// Those are 0 and 1 for colours. A single channel is grey, and like integers is spread over its own range.
func (t *Thumbnail) Draw() (m *image.RGBA, black, white float32) {
	name := t.Format()
	grey := strings.Count(name, "_") == 1 && !strings.HasPrefix(name, "BC") || strings.HasPrefix(name, "BC4")
	black, white = 0, 1
	if grey || texture.FormatOf(t.descriptor).Integer() {
		if low, high := t.extremes(grey); low < high {
			black, white = low, high
		}
	}
	m, srgb := image.NewRGBA(image.Rectangle{Max: t.Size}), strings.HasSuffix(name, "SRGB")
	for i, value := range t.values {
		if grey {
			value = [3]float32{value[0], value[0], value[0]}
		}
		for c, v := range value {
			if v := float64((v - black) / (white - black)); v > 0 && srgb { // not NaN
				m.Pix[4*i+c] = uint8(toSRGB(min(v, 1))*255 + 0.5)
			} else if v > 0 {
				m.Pix[4*i+c] = uint8(min(v, 1)*255 + 0.5)
			}
		}
		m.Pix[4*i+3] = 0xff
	}
	return m, black, white
}

// extremes are those of the finite values.
func (t *Thumbnail) extremes(firstChannel bool) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, value := range t.values {
		for c, v := range value {
			if v-v == 0 && (c == 0 || !firstChannel) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}
