package texture

import (
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
)

// Storage is how an image's elements lie in memory. Descriptors with the same
// Storage are views of one image: they differ in format, levels or layers.
type Storage struct {
	Base           uint64
	Width, Height  uint32 // of level 0, in texels
	Depth          uint32 // of a volume; 0 for any other image
	Levels         uint32 // in the whole chain
	Samples        uint32
	ElementBytes   uint32
	BlockBits      uint32 // the binary logarithm of an element's side in texels
	tiling         uint32
	pipeBankXor    uint32
	pitch, slice   uint32
	slicesOfVolume bool
}

// View is the part of a Storage that a descriptor shows.
type View struct {
	Storage
	BaseLevel, LevelCount uint32
	FirstLayer, Layers    uint32
	Start, Size           uint64 // the bytes of those layers, with all their levels
}

// ViewOf takes a descriptor apart. It must be one that Check accepts.
func ViewOf(config Config, d [8]uint32) View {
	s, l := ShapeOf(config, d), LayoutOf(config, d)
	_, high := s.encoding().footprint()
	v := View{
		Storage: Storage{
			Base: l.Base, Width: l.Width, Height: l.Height, Levels: descriptor.ImageMaxMip.Of(d) + 1, Samples: 1 << s.sampleBits(),
			ElementBytes: s.ElementBytes(), BlockBits: high,
			tiling: s.Form & (formRBPlus | 31), pipeBankXor: l.PipeBankXor, slice: l.SliceBytes,
		},
		BaseLevel: l.BaseLevel, LevelCount: l.Levels, FirstLayer: l.FirstLayer, Layers: l.Layers,
	}
	skipped := uint64(l.FirstLayer>>s.tiling().depth) * uint64(l.SliceBytes)
	v.Start, v.Size = l.Base+skipped, l.Bytes-skipped
	switch kind := s.kind(); {
	case kind.multisampled():
		v.Levels = 1
	case kind == Dim3D && l.ShrinkDepth != 0:
		v.Depth, v.Layers = l.Layers, 1
	case kind == Dim3D:
		v.slicesOfVolume = true
	case !kind.hasRows():
		v.tiling |= uint32(Dim1DArray) << 5
	}
	if v.Levels == 1 {
		v.pitch = l.First.RowBytes
	}
	return v
}

// HostLevels is how many of the levels a host image can have.
func (s *Storage) HostLevels() uint32 {
	return min(s.Levels, uint32(bits.Len32(max(s.Width, s.Height, s.Depth))))
}

// AtLevel narrows a descriptor to one level of its chain.
func AtLevel(d [8]uint32, level uint32) [8]uint32 {
	if !Dim(descriptor.ImageDim.Of(d)).multisampled() {
		d = descriptor.WithLevel(d, level)
	}
	return descriptor.ImageMinLOD.With(d, 0)
}

// InMemoryOrder returns the format with its channels as they lie in an element.
func (f Format) InMemoryOrder() Format {
	f.selects = selectX | (selectX+1)<<3 | (selectX+2)<<6 | (selectX+3)<<9
	return f
}

// Source is what a component of a result reads: a channel in memory order from
// 0 to 3, or a constant.
type Source uint8

// The constants.
const (
	SourceZero Source = 4 + iota
	SourceOne
)

// Sources returns those of red, green, blue and alpha.
func (f Format) Sources() (sources [4]Source) {
	for i := range sources {
		switch selects := f.selects >> (3 * i) & 7; {
		case selects&selectX != 0:
			sources[i] = Source(selects & 3)
		case selects == selectOne:
			sources[i] = SourceOne
		default:
			sources[i] = SourceZero
		}
	}
	return sources
}

// IsPlain reports whether an element is one texel, with a number of one kind in each channel.
func (f Format) IsPlain() bool {
	return f.encoding.packing() == plain && f.encoding.number() != clampedFloat
}

// IsLinear reports whether the elements lie in rows.
func (s *Storage) IsLinear() bool { return s.tiling&31 == 0 }

// IsSlices reports whether the layers are slices of a volume.
func (s *Storage) IsSlices() bool { return s.slicesOfVolume }

// Raw returns the shape with no channel selects, which a raw access ignores.
func (s Shape) Raw() Shape {
	s.Texel &= 511 << 12
	return s
}
