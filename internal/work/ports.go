package work

import "fmt"

// GroupInput is the Imm of an ir.WaveInput. It is the same for a whole workgroup.
type GroupInput uint8

// The group inputs.
const (
	VertexCount    GroupInput = iota // lanes that are given a vertex; in Hull, an input control point
	PrimitiveCount                   // lanes that are given a primitive; in Hull, an output control point
	WaveCount                        // waves that the hardware would launch; any more have no vertex and no primitive
	PatchOffset                      // in bytes: where the group's patches are in the guest's ring
	FactorOffset                     // and where Hull puts their tessellation factors
	RingOffset                       // in bytes: where in its ring the first wave of Draw.Geometry emits; or else a Numbered group's number
	// StreamControl has the stream of a Vertex wave, and how many of its first
	// lanes store their vertices. StreamOffset says where in each buffer, in dwords.
	StreamControl
	StreamOffset

	GroupInputs = StreamOffset + MaxStreams
)

// The group inputs that only a device gives.
const (
	DrawArgument = GroupInputs                          // one for each Argument of an indirect draw
	GroupNumber  = DrawArgument + GroupInput(Arguments) // in its draw
	DrawNumber   = GroupNumber + 1                      // among the host's indirect draws
)

// Where the parts of a StreamControl start.
const (
	StreamCountShift = 16
	StreamShift      = 24
)

// Input is the Imm of an ir.LaneInput. Floats travel as their bits.
type Input uint16

// What a lane of Hull, Primitive or Vertex is given.
const (
	VertexID Input = iota
	InstanceID
	DomainU // float
	DomainV
	PatchID      // in the draw's instance
	PatchInGroup // among those at PatchOffset
	PrimitiveID  // in Vertex, of a primitive that has this vertex
	Invocation   // which run of the geometry program for this primitive; in Hull, which control point
	InnerEdges   // bit i: the edge from vertex i to the next lies inside a quad or a polygon
	VertexIndex  // six of them: the lanes of the group that have the primitive's vertices

	GeometryInputs = VertexIndex + 6
)

// What a lane of Pixel is given. Helper lanes have all of it too.
const (
	Live      Input = GeometryInputs + iota // 1 if the primitive covers the pixel, 0 in a helper or idle lane
	PositionX                               // floats, in window coordinates, at Raster.PositionAt
	PositionY
	PositionZ
	PositionW // the clip coordinate, not its reciprocal
	PixelX
	PixelY
	FrontFacing // 1 or 0
	SampleID
	Layer        // as it was exported, whatever the targets have
	ShadingRate  // a Rate
	Stipple      // 0, and never used: the lifter guards it
	Coverage     // a bit for each sample of the pixel that the primitive covers
	PullModel    // three floats at the centre: I/W, J/W and 1/W
	barycentrics = PullModel + 3
	attributes   = barycentrics + 2*2*Input(locations)

	Inputs = attributes + MaxParameters*4*3
)

// Location is a place in a pixel.
type Location uint8

// The locations.
const (
	AtSample Location = iota
	AtCenter
	AtCentroid
	locations
)

// Interpolation is a way to weigh a primitive's vertices.
type Interpolation struct {
	Linear bool // in the window, with no perspective
	At     Location
}

// Weight names the float weight of vertex 1 (axis 0, called I) or of vertex 2 (J).
func (i Interpolation) Weight(axis int) Input {
	n := Input(i.At)
	if i.Linear {
		n += Input(locations)
	}
	return barycentrics + 2*n + Input(axis)
}

// Weight undoes Interpolation.Weight.
func (in Input) Weight() (i Interpolation, axis int, ok bool) {
	n := Location((in - barycentrics) / 2)
	return Interpolation{n >= locations, n % locations}, int(in-barycentrics) % 2, in >= barycentrics && in < attributes
}

// Term is one of the three words of an attribute's channel. An interpolation
// is lifted as FMA32(P20, J, FMA32(P10, I, P0)).
type Term uint8

// The terms, numbered as v_interp_mov_f32 selects them.
const (
	P10 Term = iota // vertex 1 minus vertex 0
	P20             // vertex 2 minus vertex 0
	P0              // vertex 0
)

// AttributeTerm names a term of a channel of Draw.Attributes[n].
func AttributeTerm(n, channel int, t Term) Input {
	return attributes + Input((n*4+channel)*3) + Input(t)
}

// AttributeTerm undoes the function of that name.
func (in Input) AttributeTerm() (n, channel int, t Term, ok bool) {
	i := int(in) - int(attributes)
	return i / 12, i / 3 % 4, Term(i % 3), i >= 0 && in < Inputs
}

// Output is the Imm of an ir.Export. One that a lane never exports is 0, and of
// several exports the last counts.
type Output uint16

// What Primitive and Vertex export.
const (
	// GSAllocReq is exported by lane 0 of one wave, once: how many vertices the
	// group makes, and from bit 12 how many primitives.
	GSAllocReq Output = iota
	// PrimitiveExport is one primitive, packed into a word. See UnpackPrimitive.
	PrimitiveExport
	// Message is all that Draw.Geometry exports, and every export of it counts.
	Message
	PointSize // a float
	TargetLayer
	ViewportIndex
	EdgeFlag   // 1 or 0
	VertexRate // a Rate
	PrimitiveRate
	Position                  // four floats, in clip space
	Distance   = Position + 4 // MaxDistances floats
	parameters = Distance + MaxDistances

	GeometryOutputs = parameters + 4*MaxParameters
)

// What Pixel exports.
const (
	Discarded    Output = GeometryOutputs + iota // 1 or 0
	Depth                                        // a float
	StencilValue                                 // the reference in bits 7:0, the operand in 15:8
	SampleMask
	CoverageAlpha // a float
	colors

	Outputs = colors + 4*MaxTargets
)

// Parameter names a channel of a vertex's parameter.
func Parameter(n, channel int) Output { return parameters + Output(4*n+channel) }

// Color names a channel of a pixel's colour: a float, or an integer for an
// integer target. ColorTarget.Export says which colour a target takes.
func Color(n, channel int) Output { return colors + Output(4*n+channel) }

func (o Output) String() string {
	vector := func(name string, first Output) string {
		return fmt.Sprintf("%s%d.%c", name, (o-first)/4, "xyzw"[(o-first)%4])
	}
	switch {
	case o >= colors:
		return vector("colour ", colors)
	case o >= Discarded:
		return [...]string{"discard", "depth", "stencil", "sample mask", "coverage alpha"}[o-Discarded]
	case o >= parameters:
		return vector("parameter ", parameters)
	case o >= Distance:
		return fmt.Sprintf("distance %d", o-Distance)
	case o >= Position:
		return "position." + "xyzw"[o-Position:][:1]
	}
	return [...]string{"GS_ALLOC_REQ", "primitive", "message", "point size", "layer", "viewport", "edge flag", "vertex rate", "primitive rate"}[o]
}

// The parts of a Message. With both bits set, the vertex comes before the cut.
const (
	MessageCut         = 1
	MessageEmit        = 2
	MessageStreamShift = 4
)

// The parts of a PrimitiveExport: the lane of vertex i starts at bit i*VertexIndexShift,
// and the flag of its edge follows.
const (
	VertexIndexShift = 10
	VertexIndexMask  = 0x1ff
	FlagShift        = 9
	NullPrimitive    = 1 << 31 // there is no primitive
)

// UnpackPrimitive returns the lanes that exported a primitive's vertices, and whether
// there is a primitive.
func UnpackPrimitive(export uint32) (lanes [3]uint32, ok bool) {
	for i := range lanes {
		lanes[i] = export >> (VertexIndexShift * i) & VertexIndexMask
	}
	return lanes, export&NullPrimitive == 0
}

// UnpackAllocReq takes a GSAllocReq apart.
func UnpackAllocReq(request uint32) (vertices, primitives uint32) {
	return request & 0x7ff, request >> 12 & 0x7ff
}
