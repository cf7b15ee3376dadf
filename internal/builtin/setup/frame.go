//wavelift:portable

package setup

import "math"

// Style is the part of a draw's raster state that shapes its vertex shader: a
// work.Shape in the low two bits, and the flags below.
type Style uint32

// The shapes.
const (
	points Style = iota
	lines
	triangles
	rectangles
)

// The flags. Most are fields of work.Raster.
const (
	ProvokingLast Style = 4 << iota
	DividedXY
	DividedZ
	ReciprocalW
	NearAtZero
	SquareLines
	SlopedWidth
	DiamondLines
	BoundingBoxes
	FrontClockwise
	Biased
	FloatBias
	Banded // Frame.DiscardBand may drop something that would show
	UsesPointSize
	UsesLayer
	UsesViewport // Frame.Table has the viewports
	UsesPlanes   // and the user clip planes
	Guarded      // and a guard band that may cut a line, or drop a corner, that would show

	// The edge rules that are not the host's.
	PointsRight
	PointsBottom
	LinesBottom
	RectanglesBottom

	UsesPrimitiveFlags
	UsesEdgeFlag
	FromPayload

	CutsBehindEye // the user clip planes cut only a triangle that reaches behind the eye

	// What is drawn of a triangle, if it is not filled.
	FrontEdges
	FrontPoints
	BackEdges
	BackPoints

	Outlined = FrontEdges | FrontPoints | BackEdges | BackPoints
)

func (s Style) shape() Style        { return s & 3 }
func (s Style) has(flag Style) bool { return s&flag != 0 }

// HostVertsPerPrim is how many vertices the host draws for a primitive. All but a
// filled triangle become quads.
func (s Style) HostVertsPerPrim() uint32 {
	switch {
	case s.has(Outlined):
		return 3 * lineCorners
	case s.shape() == lines:
		return lineCorners
	case s.shape() == triangles:
		return 3
	}
	return quadCorners
}

const (
	quadCorners = 6               // two triangles
	lineCorners = 2 * quadCorners // the second quad is its cap: see primitive.end
)

// HalfViewport is the most that half the side of the host's viewport is, in pixels.
// That does not follow the guest's: a power of two loses no bit of a snapped position,
// and a large one leaves the clipping of most triangles to the scissor.
const HalfViewport = 8192

// Half is half the side of the host's viewport: the greatest power of two up to Edge.
func (f Frame) Half() float32 {
	return lesser(math.Float32frombits(math.Float32bits(f.Edge)&0x7f800000), HalfViewport)
}

// Center is that of the host's viewport, along both axes.
func (f Frame) Center() float32 { return f.Edge - f.Half() }

func (f Frame) perPixel() float32 { return reciprocalPower(f.Half()) }

// reciprocalPower is 1 over the greatest power of two up to x, which a device's division need not give exactly.
func reciprocalPower(x float32) float32 {
	return math.Float32frombits(254<<23 - math.Float32bits(x)&0x7f800000)
}

// Viewport is a guest's viewport.
type Viewport struct {
	Scale, Offset [3]float32
	// The host's viewport spans the depths to which samples are clamped. These
	// map z/w, and a difference of window depths, into that span.
	DepthScale, DepthOffset, PerDepth float32
}

const viewportWords = 9

// Where things are in Frame.Table, in bytes.
const (
	guardBandAt = 16 * planes
	viewportsAt = guardBandAt + 8
)

// The numbers of a vertex's distances. Those that the guest exports come first.
const (
	NearDistance = 8 + iota
	FarDistance
	PlaneDistance // the first of those to the user clip planes

	planes = 6
)

// Frame is the part of a draw's raster state that reaches its shaders as push
// constants. All its fields are words.
type Frame struct {
	Records [2]uint32 // the address of what the lanes exported
	Table   [2]uint32 // the address of the user clip planes, which the guard band and the viewports follow

	Viewport       Viewport
	Edge           float32 // where the host's viewport ends along both axes
	Subpixels      float32 // in a pixel
	DiscardBand    [2]float32
	LastLayer      uint32
	ParameterBytes uint32 // in a record

	PointSize                  [2]float32
	MinPointSize, MaxPointSize float32
	LineWidth                  float32

	Slope, Units [2]float32 // the bias of front and back faces; Units are depths
	BiasClamp    float32

	Indices Indices // for a vertex shader that is the guest's program
}

// Indices is how an index becomes a vertex's id: see work.Assembly.
type Indices struct{ Offset, Min, Max uint32 }

// VertexID returns the id of the vertex with an index.
//
//wavelift:builtin
func VertexID(i Indices, index uint32) uint32 { return min(max(index+i.Offset, i.Min), i.Max) }

// Quotient divides by a number that is not 0.
//
//wavelift:builtin
func Quotient(x, divisor uint32) uint32 { return x / max(divisor, 1) }

// Address joins two words.
func Address(words [2]uint32) uint64 { return uint64(words[0]) | uint64(words[1])<<32 }

// Record says where in a lane's record its exports are, in bytes.
type Record struct {
	PrimitiveExport, PointSize, Layer, Viewport, EdgeFlag uint32
	Position                                              [4]uint32
	Distances                                             [8]uint32

	Parameters uint32 // all up to the last that is exported, with no gaps
	Bytes      uint32
}

// Absent is the place of what a program never exports.
const Absent = 0xffffffff
