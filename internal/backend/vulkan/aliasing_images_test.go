package vulkan

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// texelFormat is a FORMAT and its selects. Every colour format here holds fifteenths exactly.
type texelFormat struct{ format, selects uint32 }

// imageKind is a layout and the formats that can view it. There are few, since each costs pipelines.
type imageKind struct {
	mode       uint32
	formats    []texelFormat // of a depth or stencil surface, the first is the target's
	volume     bool
	sampleBits uint32
}

var (
	colorKinds = []imageKind{
		{mode: tiledColor, formats: []texelFormat{{formatRGBA8, selectsRGBA}, {formatRGBA8, 0xf2e}, {23, 0x22c}}},
		{mode: 0, formats: []texelFormat{{formatRGBA8, selectsRGBA}}},
		{mode: tiledColor, formats: []texelFormat{{formatR16Unorm, selectsRed}, {136, 0x977}}},
		{mode: tiledColor, formats: []texelFormat{{formatRGBA8, selectsRGBA}}, volume: true},
		{mode: tiledColor, formats: []texelFormat{{formatRGBA8, selectsRGBA}}, sampleBits: 2},
	}
	depthKinds = []imageKind{
		{mode: tiledDepth, formats: []texelFormat{{formatR16Unorm, selectsRed}}},
		{mode: tiledDepth, formats: []texelFormat{{formatR32Float, selectsRed}, {formatRGBA8, selectsRGBA}}},
	}
	stencilKind = imageKind{mode: tiledDepth, formats: []texelFormat{{formatR8Uint, selectsRed}, {1, selectsRed}}}
)

// guestImage is an image somewhere in the arena.
type guestImage struct {
	imageKind
	at                            memory.Address
	width, height, levels, layers uint32
	metadata                      memory.Range // its DCC, if it has any
}

// The images of a workload: these, and then more of colours.
const (
	depthImage = iota
	stencilImage
	firstColorImage
)

func (w *workload) chooseImages() {
	const metadataBytes = 64 << 10
	w.images = nil
	size := func() [2]uint32 { return pick(w, [2]uint32{37, 22}, [2]uint32{32, 32}, [2]uint32{130, 9}) }
	common := size()
	for i := range firstColorImage + 4 {
		im := guestImage{imageKind: colorKinds[max(w.random.IntN(len(colorKinds)+2)-2, 0)], levels: pick[uint32](w, 1, 1, 3), layers: pick[uint32](w, 1, 1, 3)}
		im.formats = slices.DeleteFunc(slices.Clone(im.formats), func(f texelFormat) bool {
			target := texture.Target{Format: f.format, Selects: f.selects, Width: 1, Height: 1}
			_, lacking := w.device.formats.Color(target.Descriptor())
			return lacking != nil
		})
		im.width, im.height = common[0], common[1]
		if i > firstColorImage && w.oneIn(2) {
			other := size()
			im.width, im.height = other[0], other[1]
		}
		switch {
		case i == depthImage:
			im.imageKind = pick(w, depthKinds...)
		case i == stencilImage:
			im.imageKind, im.levels, im.layers = stencilKind, w.images[depthImage].levels, w.images[depthImage].layers
		case im.volume:
			im.levels, im.layers = 1, 3
		case im.sampleBits != 0:
			im.levels, im.layers = 1, 1
		case im.mode == tiledColor && w.oneIn(2):
			im.metadata = memory.Range{Start: metadataAt + memory.Address(i)*metadataBytes, Size: metadataBytes}
		}
		im.at = arenaAt
		room := (arena.Size - im.whole().bytes().Size) / regionBytes
		im.at += memory.Address(w.random.Uint64N(room)) * regionBytes
		if i > 0 && w.oneIn(3) {
			im.at = min(w.images[w.random.IntN(i)].at, arenaAt+memory.Address(room-1)*regionBytes)
		}
		if i == firstColorImage && w.oneIn(3) { // a stencil plane's memory has been put to another use
			im.at = min(w.images[stencilImage].at, arenaAt+memory.Address(room-1)*regionBytes)
		}
		if im.mode == 0 {
			im.at += memory.Address(w.random.IntN(8)) * 256
		}
		w.note("image %d: %+v", i, im)
		w.images = append(w.images, im)
	}
}

// imageView is some levels and layers of an image, in one of its formats.
type imageView struct {
	*guestImage
	texelFormat
	level, lastLevel, layer, lastLayer uint32
}

func (im *guestImage) whole() imageView {
	return imageView{im, im.formats[0], 0, im.levels - 1, 0, im.layers - 1}
}

func (v imageView) String() string {
	return fmt.Sprintf("%v (%dx%d, mode %d) as %d/%#x, levels %d-%d, layers %d-%d", v.at, v.width, v.height, v.mode, v.format, v.selects, v.level, v.lastLevel, v.layer, v.lastLayer)
}

func (w *workload) between(first, last uint32) uint32 { return first + w.random.Uint32N(last-first+1) }

func (w *workload) viewOf(im *guestImage) imageView {
	v := im.whole()
	v.texelFormat = pick(w, im.formats...)
	if w.oneIn(2) {
		v.level = w.between(0, v.lastLevel)
		v.lastLevel = w.between(v.level, v.lastLevel)
	}
	if w.oneIn(2) {
		v.layer = w.between(0, v.lastLayer)
		v.lastLayer = w.between(v.layer, v.lastLayer)
	}
	return v
}

// levelOf is viewOf for one level.
func (w *workload) levelOf(im *guestImage) imageView {
	v := w.viewOf(im)
	v.lastLevel = v.level
	return v
}

func (w *workload) anyImage() *guestImage { return &w.images[w.random.IntN(len(w.images))] }

func (v imageView) size(level uint32) (width, height uint32) {
	return max(v.width>>level, 1), max(v.height>>level, 1)
}

// surface is the view's first level.
func (v imageView) surface() work.Surface {
	s := work.Surface{Layers: v.lastLayer - v.layer + 1, Samples: 1 << v.sampleBits}
	s.Width, s.Height = v.size(v.level)
	s.Image = texture.Target{Address: uint64(v.at), Format: v.format, Selects: v.selects, SwizzleMode: v.mode, Volume: v.volume, SampleBits: v.sampleBits,
		Width: v.width, Height: v.height, Level: v.level, MaxLevel: v.levels - 1, First: v.layer, Last: v.lastLayer}.Descriptor()
	return s
}

// texture is the view's T#.
func (v imageView) texture() [8]uint32 {
	d := v.surface().Image
	d[3] = d[3]&^(15<<16) | v.lastLevel<<16
	d[5] &^= 1 // a volume is not viewed as slices
	return d
}

// bytes are those of the view's layers, with all their levels.
func (v imageView) bytes() memory.Range { return bytesOfSurface(new(v.surface())) }

// someBytes returns a part of the arena, mostly around a texel, and maps it.
func (w *workload) someBytes(alignment memory.Address) memory.Range {
	v := w.levelOf(w.anyImage())
	r := v.bytes()
	if !w.oneIn(6) {
		r = w.bytesAtTexel(v, 1+w.random.Uint64N(pick[uint64](w, 8, 300, 5000, 100_000)))
	}
	r = r.Rounded(alignment)
	w.need(r)
	return r
}

func (w *workload) bytesAtTexel(v imageView, size uint64) memory.Range {
	s := v.surface()
	p := texture.NewPlane(sceneConfig, s.Image)
	at := p.Base + uint64(p.Offset(p.Sheet(w.random.Uint32N(s.Layers), 0), w.random.IntN(int(s.Width)), w.random.IntN(int(s.Height))))
	at -= w.random.Uint64N(size)
	return memory.Range{Start: min(max(memory.Address(at), arenaAt), arena.End()-memory.Address(size)), Size: size}
}

// access is some bytes that a program or a target uses, and the texels among them if they are an image's.
type access struct {
	memory.Range
	view imageView
}

func (v imageView) access() access { return access{v.bytes(), v} }

func (a access) overlaps(b access) bool {
	v, u := a.view, b.view
	if v.guestImage != nil && v.guestImage == u.guestImage {
		return v.level <= u.lastLevel && u.level <= v.lastLevel && v.layer <= u.lastLayer && u.layer <= v.lastLayer
	}
	return a.Overlaps(b.Range)
}
