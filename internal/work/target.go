package work

import (
	"image"

	"github.com/wavelift/wavelift/internal/amd/profile"
)

// Surface is the layers of one mip level that a draw may touch. It is
// comparable, and the zero value is none.
type Surface struct {
	// Image describes it to package texture, as a view of that one level whose
	// selects put the channels in the order red, green, blue, alpha.
	Image                          [8]uint32
	Width, Height, Layers, Samples uint32
}

// Exists reports whether there is a surface.
func (s *Surface) Exists() bool { return s.Width != 0 }

// Bounds is the whole of one layer.
func (s *Surface) Bounds() image.Rectangle { return image.Rect(0, 0, int(s.Width), int(s.Height)) }

// Bounds is the pixels that all of a draw's targets have. With none, it is all that can be drawn.
func (d *Draw) Bounds() image.Rectangle {
	common := image.Rect(0, 0, 1<<14, 1<<14)
	for s := range d.Surfaces {
		common = common.Intersect(s.Bounds())
	}
	return common
}

// Clear gives every sample in a part of one layer the same bytes. It is what a
// fast clear comes to.
type Clear struct {
	GPU     *profile.Profile
	Surface Surface
	Layer   uint32
	Area    image.Rectangle
	Element [4]uint32 // as it lies in memory
}

// Compare is the set of outcomes that pass a test of a new value against a stored one.
type Compare uint8

// The outcomes. Sets of them are numbered as Vulkan's compare operations are.
const (
	Less Compare = 1 << iota
	Equal
	Greater

	Always = Less | Equal | Greater
)

// Tests are the depth and stencil tests. A test whose surface is missing is off.
type Tests struct {
	Depth, Stencil Surface

	DepthTest          Compare // Always if the test is off
	WritesDepth        bool
	Bounded            bool // the stored depth must lie in these limits
	MinBound, MaxBound float32
	Front, Back        StencilTest // lines, points and rectangles face the front

	// Early: tests, writes and counting come before the pixel program, and its
	// discards hold back colours alone. Otherwise they come after it.
	Early bool
	Kills bool // the registers say that the program may discard
	// TestedCoverage: the program's Coverage lacks the samples that failed early.
	TestedCoverage bool
	// Which of the pixel program's exports count.
	TakesDepth, TakesReference, TakesOperand, TakesSampleMask bool
}

// StencilTest is the stencil state of one face.
type StencilTest struct {
	Test                Compare // of the reference against the stored value
	Fail, DepthFail     StencilOp
	Pass                StencilOp
	Reference, Operand  uint8
	TestMask, WriteMask uint8
}

// StencilOp gives a new stencil value.
type StencilOp uint8

// The stencil operations. From SetOperand on, all but Invert use the operand.
const (
	Keep StencilOp = iota
	SetZero
	SetOnes
	SetReference
	SetOperand
	AddClamped
	SubtractClamped
	Invert
	AddWrapped
	SubtractWrapped
	And
	Or
	Xor
	Nand
	Nor
	Xnor
)

// ColorTarget is a surface and how colours get into it.
type ColorTarget struct {
	Surface
	Export uint8 // which colour it takes; a second source is colour 1
	Mask   uint8 // a bit for each of red, green, blue and alpha that is written

	Blended      bool
	Color, Alpha Blend
	Constant     [4]float32
	// Clamped: sources and constants are first clamped to the format's range.
	Clamped bool
	// KeepsNaNs: a factor that comes to 0, other than Zero, makes a NaN of what is not finite.
	KeepsNaNs bool
	// Logic is a truth table over the bits in memory: bit 2*source+destination
	// is the result. It is LogicCopy where Blended.
	Logic uint8
}

// LogicCopy is the logic operation that gives the source.
const LogicCopy = 0b1100

// Blend combines a source and a destination, each times its factor. Unlike in
// Vulkan, the factors apply to Minimum and Maximum too.
type Blend struct {
	Source, Destination Factor
	Op                  BlendOp
}

// BlendOp combines two products.
type BlendOp uint8

// The blend operations.
const (
	Add      BlendOp = iota
	Subtract         // source minus destination
	Minimum
	Maximum
	ReverseSubtract
)

// Factor is a blend factor. With OneMinus added, it is 1 minus that.
type Factor uint8

// The factors.
const (
	Zero Factor = 2 * iota
	SourceColor
	SourceAlpha
	DestinationColor
	DestinationAlpha
	ConstantColor
	ConstantAlpha
	SecondColor
	SecondAlpha
	SaturatedAlpha // min(source alpha, 1 - destination alpha); 1 for alpha itself

	OneMinus Factor = 1
	One             = Zero + OneMinus
)
