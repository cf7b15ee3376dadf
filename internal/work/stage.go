package work

// Stage says what launches a program, and so what its registers start with.
type Stage uint8

// The stages. Each but Pixel runs in workgroups of State.Group[0] lanes.
const (
	Compute Stage = iota
	// Hull has a lane for each input control point and for each output control
	// point of some patches. It leaves its results in guest memory.
	Hull
	// Primitive is an NGG program. Lane i is given the group's vertex i and its
	// primitive i, and exports vertex i and primitive i of what it makes of them.
	Primitive
	// Vertex is a legacy vertex program. It is launched like Primitive, and lifted
	// so that it exports its primitives and their count as they came.
	Vertex
	// Pixel runs in single waves. Lanes 4n to 4n+3 are a quad: left to right,
	// then top to bottom.
	Pixel
)

func (s Stage) String() string {
	return [...]string{"compute", "hull", "primitive", "vertex", "pixel"}[s]
}

// Limits of the graphics stages.
const (
	MaxParameters = 32
	MaxTargets    = 8
	MaxDistances  = 8
	MaxPlanes     = 6
	MaxViewports  = 16
	MaxSamples    = 8
)

// TableData is where in a Hull or Primitive program's UserData the two words
// are that it finds in s0 and s1. Its other user data start at s8.
const TableData = 32

// SecondHalfData is where the two are that it finds in s6 and s7: the address to
// which the first half of a split program jumps.
const SecondHalfData = TableData + 2

// Graphics is the part of a State that only graphics stages have.
type Graphics struct {
	Stage Stage

	// ArgumentSGPRs has, for each Argument that an Indirect draw gives this
	// program, 1 plus the number of its user SGPR.
	ArgumentSGPRs [Arguments]uint8

	// Primitive and Vertex.
	Tessellated  bool   // the vertices come from the tessellator
	Passthrough  bool   // a primitive arrives in the form in which it is exported
	VertexStride uint32 // otherwise its vertices' lanes arrive multiplied by this
	// How many vertices and primitives an NGG geometry program may make of one primitive, or 0.
	EmittedVertices, EmittedPrimitives uint32
	// EdgeFlags: a triangle arrives with them. VertexFlags: each vertex exports one.
	EdgeFlags, VertexFlags bool
	// Payload: a primitive is exported with its layer, its viewport and its shading rate.
	Payload bool
	// Numbered: a group is told a number that no other running group has.
	Numbered bool
	// RingBytes is not 0 in Draw.Geometry, which is launched like a Primitive
	// program. It is how much of the ring each wave has.
	RingBytes uint32
	// Streams: a Vertex program is told what to store, in the buffers that have a bit here.
	Streams       bool
	StreamBuffers uint8
	// Vectors says which of these follow the position, in this order: point size
	// with layer and viewport, distances 0 to 3, distances 4 to 7.
	Vectors [3]bool

	// HasRates: the program exports a shading rate, or a Pixel program is given one.
	HasRates bool

	// Pixel.
	Placed, Loaded PixelInputs // those that have registers, and those that get values
	IntegerFace    bool        // the face arrives as 1 or 0, not as +1.0 or -1.0
	AtCorner       bool        // x and y arrive as those of the pixel's upper left corner
	OneSample      bool        // the coverage arrives as 1 if any sample is covered
	Coarse         bool        // the hardware may shade several pixels at once, so the program is refused where that would show
	Attributes     uint32      // how many it may interpolate
	Generated      bool        // the last of those has only a point's s and t, as its z and w
	Ordered        bool        // runs for one pixel never overlap, and follow the order of their primitives
	Collisions     uint8       // how many SGPRs say which waves and quads overlap this one
	LoadsRotation  bool        // an SGPR says how each quad's vertices were rotated
	Colors         [MaxTargets]ExportFormat
	Depth          ExportFormat
}

// PixelInputs is a set of the things that a pixel program's first VGPRs can
// hold. They lie there in this order.
type PixelInputs uint16

// The pixel inputs.
const (
	HasPerspectiveSample PixelInputs = 1 << iota
	HasPerspectiveCenter
	HasPerspectiveCentroid
	HasPullModel
	HasLinearSample
	HasLinearCenter
	HasLinearCentroid
	HasStipple
	HasX
	HasY
	HasZ
	HasW
	HasFace
	HasAncillary
	HasCoverage
	HasPixel
)

// ExportFormat says how a pixel program packs what it exports. Lifting undoes
// that, so a back end sees only 32-bit floats and integers.
type ExportFormat uint8

// The export formats.
const (
	ExportNothing ExportFormat = iota
	ExportR
	ExportRG
	ExportRA
	ExportHalves
	ExportUnorm16
	ExportSnorm16
	ExportUint16
	ExportSint16
	ExportRGBA
)
