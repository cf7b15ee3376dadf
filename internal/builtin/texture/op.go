//wavelift:portable

package texture

// Dim is an instruction's DIM field: which coordinates it has. A descriptor's
// TYPE is the same number plus 8.
type Dim uint32

// The dimensions.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMSAA
	Dim2DMSAAArray
)

func (d Dim) multisampled() bool { return d >= Dim2DMSAA }
func (d Dim) hasRows() bool      { return d != Dim1D && d != Dim1DArray }
func (d Dim) hasLayers() bool    { return d >= DimCube && d != Dim2DMSAA }

// Op is what an instruction asks of the texture unit: a Dim in the low three
// bits, and the flags below.
type Op uint32

// The flags.
const (
	OpSample   Op = 8 << iota // there is a sampler; set for gathers too
	OpStore                   // the texel is written
	OpAtomic32                // the texel is updated
	OpAtomic64
	OpRaw          // the element moves with no conversion
	OpSignExtend   // and a narrow one is sign-extended
	OpGather       // Channel says which component
	OpCompare      // with Point.Reference
	OpOffset       // by Point.Offsets
	OpGradients    // the level comes from Point.Gradients
	OpImplicit     // and those from the lanes of the quad
	OpBaseLevel    // a gather that gives no level reads the first, whatever the sampler says
	OpUnnormalized // coordinates count texels
	OpBorderTable  // Point.Border comes from the guest's table

	// OpChannel times 0 to 3 picks a gather's component.
	OpChannel
)

func (op Op) dim() Dim          { return Dim(op & 7) }
func (op Op) has(flags Op) bool { return op&flags != 0 }
func (op Op) channel() uint32   { return uint32(op/OpChannel) & 3 }
