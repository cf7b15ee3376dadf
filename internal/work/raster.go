package work

import "image"

// Shape is a kind of primitive, as the rasteriser sees it.
type Shape uint8

// The shapes.
const (
	Points Shape = iota
	Lines
	Triangles
	// Rectangles have three corners, with the right angle at any of them, and
	// imply the fourth. They are neither clipped nor culled.
	Rectangles
)

// Vertices is how many vertices a primitive has.
func (s Shape) Vertices() int { return min(int(s)+1, 3) }

// Raster says how exported primitives become pixels. In the window, y grows
// downwards and pixel centres lie at halves.
type Raster struct {
	Shape         Shape
	BoundingBoxes bool // each of the Rectangles is the box around its three corners
	Discard       bool // nothing is rasterised
	ProvokingLast bool // flat attributes, layer and viewport come from the last vertex, not the first

	// A position's x and y, or its z, are divided by w already; its w is 1/w.
	DividedXY, DividedZ, ReciprocalW bool

	ClipSides, ClipNear, ClipFar bool
	PerspectiveCuts              bool       // attributes without perspective get it where they are cut, which no back end follows
	NearAtZero                   bool       // the near plane is z = 0, not z = -w
	GuardBand                    [2]float32 // the sides are at x and y = ± this times w
	DiscardBand                  [2]float32 // a primitive that is wholly beyond this is dropped
	ClipDistances, CullDistances uint8      // a bit for each Distance that is used so
	// A position's distance to one of the user clip planes is its dot product with that.
	Planes                 [MaxPlanes][4]float32
	ClipPlanes, CullPlanes uint8

	// Which exports count. Without them the size is PointSize, and the others are 0.
	UsesPointSize, UsesLayer, UsesViewport bool
	// FromPayload: the layer and the viewport are those that the primitive's lane exported.
	FromPayload bool
	Viewports   [MaxViewports]Viewport
	// A pixel that is inside the Windows whose bits make n is drawn if bit n of
	// WindowRule is set.
	Windows    [4]image.Rectangle
	WindowRule uint16

	Conservative Conservative
	SubpixelBits uint32
	EdgeRules    [Rectangles + 1]EdgeRule // by the shape that is drawn
	// FrontClockwise: as one sees the window, with y downwards.
	FrontClockwise bool
	Front, Back    Face
	// An edge of an unfilled triangle, or the point at its start, is drawn only if it has
	// its flag in the PrimitiveExport, and if its first vertex has its EdgeFlag.
	UsesPrimitiveFlags, UsesEdgeFlag bool
	// BiasedLines: lines and points that were not triangles take Front.Bias.
	BiasedLines bool
	BiasClamp   float32
	// A unit of bias is 2^-BiasBits, times 2^exponent of the primitive's greatest
	// depth if FloatBias.
	BiasBits  int32
	FloatBias bool

	PointSize                  [2]float32 // in pixels, wide and high
	MinPointSize, MaxPointSize float32
	LineWidth                  float32
	SquareLines                bool // a line is a rectangle, not a parallelogram with ends along an axis
	SlopedWidth                bool // or else a parallelogram's width is measured across the line, not along that axis
	DiamondLines               bool // an end inside a pixel's diamond draws that pixel if it is the start
	Stipple                    LineStipple
	PositionAt                 Location
}

// Conservative says which pixels a triangle covers wholly, if not only some samples.
type Conservative struct {
	Outer bool // those that it touches
	Inner bool // those that lie inside it
	// ShowsInner: the Coverage input is 0 in a pixel that does not lie inside.
	ShowsInner bool
}

// EdgeRule says on which edges a sample is inside: the left ones and the level
// ones at the top, or their opposites. That of a line is for its level sides.
type EdgeRule struct{ Right, Bottom bool }

// LineStipple leaves out some of a line's steps along its major axis.
type LineStipple struct {
	Repeat    uint32 // steps for each bit of the pattern, or 0 for no stipple
	Pattern   uint16 // from bit 0 on
	Continues bool   // along a strip; otherwise each primitive starts again
}

// Viewport maps x/w, y/w and z/w to the window.
type Viewport struct {
	Scale, Offset      [3]float32
	MinDepth, MaxDepth float32         // a sample's depth is clamped to these
	Scissor            image.Rectangle // all that applies: scissors and the targets' sizes
}

// Face is what differs between triangles that face the viewer and the others.
type Face struct {
	Culled bool
	Fill   Shape // Triangles, or their edges or their vertices
	Bias   Bias
}

// Bias is added to a primitive's depths: Slope times its steepest change from
// one pixel to the next, plus Units.
type Bias struct{ Slope, Units float32 }

// Multisample describes the samples of a pixel. Arrays of four are for the
// pixels of a quad, in the order of their lanes.
type Multisample struct {
	Samples uint32 // 1, 2, 4 or 8, as every target has but that of a resolve
	// Offsets from the centre, in sixteenths of a pixel.
	Offsets [4][MaxSamples][2]int8
	Masks   [4]uint8
	// Centroid orders the samples: the first that is covered is the centroid of
	// a partly covered pixel.
	Centroid [MaxSamples]uint8
	// Shadings is how many times the pixel program runs for a pixel. Run i is for
	// the samples whose number is i modulo Shadings.
	Shadings uint32

	// Overrasterised has the samples at which coverage is found, if they are not
	// the targets'. Where one is covered, all of the targets' are.
	Overrasterised SamplePattern

	AlphaToCoverage  bool
	HasCoverageAlpha bool // it takes that export, not the alpha of colour 0
	// Dither is added to alpha times Samples, in quarters, before it is cut to a
	// whole number of samples.
	Dither [4]uint8
}

// SamplePattern has the fields of Multisample that say where samples are.
type SamplePattern struct {
	Samples uint32
	Offsets [4][MaxSamples][2]int8
	Masks   [4]uint8
}
