//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Layout says where an image's texels are. Every slice of blocks holds a whole
// mip chain, with the smallest level first.
type Layout struct {
	Base  uint64 // no access leaves the Bytes from here on
	Bytes uint64 // 0 for a null descriptor; at most MaxImageBytes for what can be used

	PipeBankXor uint32
	SliceBytes  uint32
	FirstLayer  uint32 // of the view; a volume's view may start at a slice, too
	Layers      uint32 // or a volume's slices at level 0
	ShrinkDepth uint32 // all ones if a volume's levels halve Layers, else 0

	BaseLevel uint32 // of the view
	Levels    uint32
	MinLOD    uint32 // from the base level, with eight bits of fraction
	First     Level  // the base level, which is all that most accesses need
	Front     Slice  // the first layer, likewise

	// What the other levels follow from.
	Width, Height uint32 // of level 0, in texels
	FirstInTail   uint32
	Offsets       [16]uint32
}

// MaxImageBytes is the size of the largest image: offsets have 32 bits.
const MaxImageBytes = 1 << 32

// Level is one mip level.
type Level struct {
	Width, Height, Depth uint32 // in texels; Depth counts layers if it is no volume
	Offset               uint32 // in each slice
	RowBytes             uint32 // from one row of blocks to the next
	TailX, TailY         uint32 // its first element, if it is in the tail
}

// Slice is one layer, or one slice of a volume.
type Slice struct {
	Offset  uint32 // of the blocks that hold it
	Swizzle uint32 // XORed into offsets in a block
}

// LayoutOf works out the layout of an image.
//
//wavelift:builtin
func LayoutOf(config Config, d [8]uint32) Layout {
	s := shapeFields(config, d)
	if !descriptor.ImageValid.IsSet(d) || s.format() == 0 {
		return Layout{}
	}
	t, kind := s.tiling(), s.kind()
	l := Layout{Base: descriptor.ImageBase(d), Width: descriptor.ImageWidth(d), Height: 1, Levels: 1}
	if t.xor {
		l.PipeBankXor = uint32(l.Base) & (t.blockBytes - 1)
		l.Base -= uint64(l.PipeBankXor)
	}
	if kind.hasRows() {
		l.Height = descriptor.ImageHeight.Of(d) + 1
	}

	l.FirstLayer, l.Layers = descriptor.ImageBaseArray.Of(d), 1
	if kind == Dim3D && !descriptor.ImageSlicesAsLayers.IsSet(d) {
		l.FirstLayer, l.ShrinkDepth = 0, 0xffffffff
	}
	if kind == Dim3D || kind.hasLayers() {
		l.Layers = layerCount(kind, l.FirstLayer, descriptor.ImageLastLayer.Of(d))
	}

	smallest := uint32(0)
	if !kind.multisampled() {
		smallest, l.BaseLevel = descriptor.ImageMaxMip.Of(d), min(descriptor.ImageBaseLevel.Of(d), descriptor.ImageMaxMip.Of(d))
		l.Levels = max(min(descriptor.ImageLastLevel.Of(d), smallest), l.BaseLevel) - l.BaseLevel + 1
		l.MinLOD = max(descriptor.ImageMinLOD.Of(d), l.BaseLevel<<8) - l.BaseLevel<<8
	}
	l, sliceBytes := l.withChain(s, t, smallest)
	l.First = l.computeLevel(s, t, 0)
	if config&configPitchInDepth != 0 && !t.tiled && kind <= Dim2D && smallest == 0 {
		pitch := alignRow((descriptor.ImageDepth.Of(d) + 1) * t.blockBytes)
		if pitch > l.First.RowBytes {
			_, rows := l.elements(s, 0)
			l.First.RowBytes, sliceBytes = pitch, uint64(pitch)*uint64(rows)
		}
	}
	l.SliceBytes = uint32(sliceBytes)
	l.Front = l.computeSlice(t, 0)
	l.Bytes = sliceBytes * uint64(shiftUp(l.FirstLayer+l.Layers, t.depth))
	return l
}

// layerCount is how many layers a view has. A single cube may name only its first face.
func layerCount(kind Dim, first, last uint32) uint32 {
	if kind == DimCube && last == first {
		return 6
	}
	return max(last, first) - first + 1
}

// withChain places the levels, and returns the size of a slice.
func (l Layout) withChain(s Shape, t tiling, smallest uint32) (Layout, uint64) {
	tailWidth, tailHeight := s.tailSize(t)
	size := uint64(0)
	l.FirstInTail = 16
	for i := uint32(0); i < 16; i++ {
		level := 15 - i
		if level <= smallest {
			width, height := l.elements(s, level)
			if smallest != 0 && smallest-level < t.tailSlots() && width <= tailWidth && height <= tailHeight {
				l.FirstInTail, size = level, uint64(t.blockBytes)
			} else {
				l.Offsets[level] = uint32(size)
				size += uint64(t.rowBytes(width)) * uint64(shiftUp(height, t.height))
			}
		}
	}
	return l, size
}

// elements is the room that a level is given. Unlike its size, it rounds up.
func (l Layout) elements(s Shape, level uint32) (uint32, uint32) {
	wide, high := s.encoding().footprint()
	return shiftUp(l.Width, wide+level), shiftUp(l.Height, high+level)
}

func shiftUp(n, shift uint32) uint32 { return (n-1)>>shift + 1 }
func alignRow(bytes uint32) uint32   { return (bytes + 255) &^ 255 }

func (t tiling) rowBytes(elements uint32) uint32 {
	return alignRow(shiftUp(elements, t.width) * t.blockBytes)
}

// level returns level n of the view, which must have it.
func (l Layout) level(s Shape, t tiling, n uint32) Level {
	if s.Form&formChain == 0 {
		return Level{Width: l.First.Width, Height: l.First.Height, Depth: l.First.Depth, RowBytes: l.First.RowBytes}
	}
	if !s.hasLevels() || n == 0 {
		return l.First
	}
	return l.computeLevel(s, t, n)
}

// minLOD is l.MinLOD, in a form that folds away for most shapes.
func (l Layout) minLOD(s Shape) uint32 {
	if s.Form&formMinLOD == 0 {
		return 0
	}
	return l.MinLOD
}

func (l Layout) computeLevel(s Shape, t tiling, n uint32) Level {
	n = (l.BaseLevel + n) & 15
	elements, _ := l.elements(s, n)
	level := Level{
		Width: max(l.Width>>n, 1), Height: max(l.Height>>n, 1), Depth: max(l.Layers>>(n&l.ShrinkDepth), 1),
		Offset: l.Offsets[n], RowBytes: t.rowBytes(elements),
	}
	if t.tailSlots() != 0 && n >= l.FirstInTail {
		level.TailX, level.TailY = s.tailOrigin(t, t.tailSlots()-1-(n-l.FirstInTail))
	}
	return level
}

// slice returns slice z of the view, which must have it.
func (l Layout) slice(s Shape, t tiling, z uint32) Slice {
	if s.kind() != Dim3D && !s.kind().hasLayers() {
		return l.Front
	}
	return l.computeSlice(t, z)
}

func (l Layout) computeSlice(t tiling, z uint32) Slice {
	z += l.FirstLayer
	return Slice{Offset: z >> t.depth * l.SliceBytes, Swizzle: t.swizzle(axisZ, z) ^ l.PipeBankXor}
}

// address is where the element that holds a texel starts. It is written so that
// texels in one row or column share most of the work.
func (t tiling) address(base uint64, e encoding, level Level, slice Slice, x, y uint32) uint64 {
	wide, high := e.footprint()
	x, y = x>>wide, y>>high
	row, column := base+uint64(level.Offset+slice.Offset+y>>t.height*level.RowBytes), x>>t.width*t.blockBytes
	if t.tiled {
		column = (column | t.swizzle(axisX, x+level.TailX)) ^ (t.swizzle(axisY, y+level.TailY) ^ slice.Swizzle)
	}
	return row + uint64(column)
}
