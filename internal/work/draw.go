package work

import (
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Draw is one draw, with all the state that it depends on. Its targets hold plain
// texels: no fast clear is pending.
type Draw struct {
	Origin stop.Place

	// Draws with the same Serial, unless it is 0, differ at most in Origin, Fenced,
	// Predicated, Indirect, their programs' UserData and Origin, and the Count,
	// Instances, Indices and IndexCount of Assembly, Rates.Tiles and Statistics.
	Serial uint64

	// In an indirect draw, Assembly has no Count or Instances, and its Indices
	// and IndexCount are those of the whole index buffer.
	Indirect   Indirect
	Predicated bool // see Predicate

	// The programs, each with its state and user data. Their grids are not set.
	// Hull runs only if Assembly.Topology is Patches, and Pixel only if Shaded.
	Hull, Vertex, Pixel Dispatch
	Shaded              bool
	// If Rings.Bytes is not 0, Geometry is given the primitives, and Vertex copies what it emits.
	Geometry Dispatch
	Rings    Rings
	// Metadata is where that of the targets is. It holds no fast clear by now.
	Metadata []memory.Range
	// StreamOut is nil unless Vertex stores its primitives. The draw updates it.
	StreamOut *StreamOut
	// Statistics is nil unless the draw is to add to them.
	Statistics *Statistics

	Assembly     Assembly
	Tessellation Tessellation
	Raster       Raster
	Multisample  Multisample
	Attributes   [MaxParameters]Attribute // the first Pixel.State.Attributes count
	Rates        Rates
	Tests        Tests
	Colors       [MaxTargets]ColorTarget

	// Resolve: no pixel program runs. In each covered pixel, Colors[1] gets the
	// mean of the samples of Colors[0].
	Resolve bool
	// Counted: samples that pass every test add to the back end's total.
	Counted bool
	// Fenced: since the last draw the guest has waited for or flushed earlier work.
	// Otherwise this draw's programs need not see what that one wrote.
	Fenced bool
}

// Surfaces yields the targets that there are: depth, stencil, then the colours.
func (d *Draw) Surfaces(yield func(*Surface) bool) {
	all := [2 + MaxTargets]*Surface{&d.Tests.Depth, &d.Tests.Stencil}
	for i := range d.Colors {
		all[2+i] = &d.Colors[i].Surface
	}
	for _, s := range all {
		if s.Exists() && !yield(s) {
			return
		}
	}
}

// Topology says how vertices make primitives.
type Topology uint8

// The topologies.
const (
	PointList Topology = iota
	LineList
	LineStrip
	LineLoop
	TriangleList
	TriangleStrip
	TriangleFan
	LineListAdjacent
	LineStripAdjacent
	TriangleListAdjacent
	TriangleStripAdjacent
	RectangleList
	QuadList
	QuadStrip
	Polygon
	Patches
)

// Assembly says which vertices a draw has, and how groups of waves share them.
type Assembly struct {
	Topology         Topology
	Count, Instances uint32 // neither is 0
	FirstInstance    uint32

	// Without indices, IndexBytes is 0 and they count up from 0. Those past
	// IndexCount read as 0.
	Indices                memory.Address
	IndexBytes, IndexCount uint32
	Restart                bool
	RestartIndex           uint32
	// A VertexID is an index plus IndexOffset, clamped to these limits.
	IndexOffset, MinIndex, MaxIndex uint32

	// What one group of Draw.Vertex may be given.
	GroupVertices, GroupPrimitives uint32
	// Geometry: that program makes primitives of its own, and sees adjacent
	// vertices. It runs Invocations times for each primitive, on as many lanes.
	Geometry    bool
	Invocations uint32 // at least 1
	// Amplification is how many lanes a group needs for each such run: at least 1.
	Amplification uint32
	// Unshared: no two primitives may have a lane's vertex in common.
	Unshared bool
}

// MaxStreams is how many streams of vertices there are, and how many buffers for them.
const MaxStreams = 4

// Rings says how a Geometry program passes vertices on. For each wave, each
// stream has blocks of 16 lanes, in which every dword is 16 wide.
type Rings struct {
	Bytes uint32
	// Starts has, in dwords of a lane, where each stream starts and where the last ends.
	Starts      [MaxStreams + 1]uint32
	MaxVertices uint32 // that a lane may emit to one stream
	Shapes      [MaxStreams]Shape
	Rasterised  uint32 // the stream that is
}

// StreamOut is the buffers to which a Vertex program stores, in dwords.
type StreamOut struct {
	Streams                 [MaxStreams]uint8 // a bit for each buffer that the stream fills
	Offsets, Sizes, Strides [MaxStreams]uint32
	// For each stream, the primitives that came, and those that had room.
	Needed, Written [MaxStreams]uint64
}

// Domain is what the tessellator cuts up.
type Domain uint8

// The domains.
const (
	Isolines Domain = iota
	TriangleDomain
	QuadDomain
)

// Factors is how many tessellation factors a patch has.
func (d Domain) Factors() uint32 { return 2*uint32(d) + 2 }

// Spacing is how the tessellator rounds its factors.
type Spacing uint8

// The spacings.
const (
	IntegerSpacing Spacing = iota
	PowerOfTwoSpacing
	OddSpacing
	EvenSpacing
)

// Tessellation is the state of a draw of Patches.
type Tessellation struct {
	InputPoints, OutputPoints uint32 // of a patch
	GroupPatches              uint32 // in one group of Draw.Hull

	Domain               Domain
	Spacing              Spacing
	Points               bool // the vertices are not connected
	Clockwise            bool
	MinFactor, MaxFactor float32

	Factors memory.Range // the ring in which Hull leaves them
	// The ring for the patches has this many buffers, one for each group.
	Buffers, BufferBytes uint32
}

// AttributeSource says what an attribute's three terms are.
type AttributeSource uint8

// The sources.
const (
	Smooth       AttributeSource = iota
	Halves                       // like Smooth, for each of the two halves in a word
	Flat                         // P0 is the provoking vertex's, and the others are 0
	Explicit                     // P0, P10 and P20 are the three vertices' own values
	Constant                     // P0 is Attribute.Value, and the others are 0
	PerPrimitive                 // P0 is from the lane that exported the primitive, and the others are 0
)

// Attribute is an input of a pixel program.
type Attribute struct {
	Source    AttributeSource
	Parameter uint8
	Value     [4]uint32
	// Sprite replaces channels when a point is drawn.
	Sprite [4]SpriteChannel
}

// HasSprite reports whether a point replaces any channel.
func (a Attribute) HasSprite() bool { return a.Sprite != [4]SpriteChannel{} }

// SpriteChannel is what a channel holds across a point.
type SpriteChannel uint8

// The sprite channels.
const (
	NoSprite SpriteChannel = iota
	SpriteZero
	SpriteOne
	SpriteS        // 0 at the left edge, 1 at the right
	SpriteT        // 0 at the top edge, 1 at the bottom
	SpriteFlippedT // 1 at the top edge
)
