//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// Problem is a reason why an image instruction is refused.
type Problem uint32

// The problems. Their String method explains them.
const (
	NoProblem Problem = iota
	UnknownFormat
	UnknownTiling
	LevelRange
	Quilt
	UnwritableFormat
	AtomicSize
	WrongType
	PartialCube
	CornerSamples
	BorderTable
	IntegerFilter
	SamplerField

	ProblemCount

	// FirstSamplerProblem and those after it arise only with OpSample.
	FirstSamplerProblem = WrongType
)

// Check says why an instruction cannot be carried out on an image of some
// shape. Nothing else in this package may be trusted with what it refuses,
// though all of it stays within the layout's bytes.
//
//wavelift:builtin
func Check(op Op, s Shape, sampler Sampler) Problem {
	e := s.encoding()
	switch {
	case s.format() == 0:
		return NoProblem
	case s.problem() != NoProblem:
		return s.problem()
	case e == 0 && op.has(OpSample|OpStore|OpAtomic32|OpAtomic64|OpRaw):
		return UnknownFormat
	case op.has(OpStore) && !op.has(OpRaw) && e.packing() != plain:
		return UnwritableFormat
	case op.has(OpAtomic32) && e.bytes() != 4, op.has(OpAtomic64) && e.bytes() != 8:
		return AtomicSize
	case op.has(OpSample):
		return sampler.findProblem(op, s)
	}
	return NoProblem
}

func (p Sampler) findProblem(op Op, s Shape) Problem {
	dim, kind, e := op.dim(), s.kind(), s.encoding()
	blends := p.anyLinear() || p.anisotropy(op, s) != 0 || dim == Dim3D && p.zFilter() == filterLinear || s.hasLevels() && p.mipFilter() == filterLinear
	switch {
	case dim.multisampled(), kind.multisampled(), dim == DimCube && kind != DimCube,
		dim == Dim3D && kind != Dim3D, dim.hasLayers() && kind == Dim3D, op.has(OpGather) && (dim == Dim3D || !dim.hasRows()):
		return WrongType
	case dim == DimCube && s.Form&formPartialCube != 0:
		return PartialCube
	case s.Form&formCornerSamples != 0:
		return CornerSamples
	case p.borderType() == borderFromTable && p.reachesBorder(op, s) && !op.has(OpBorderTable):
		return BorderTable
	case e.isInteger() && blends && !op.has(OpGather|OpCompare):
		return IntegerFilter
	case p.reduction() > reduceMax, p.zFilter() > filterLinear, p.mipFilter() > filterLinear,
		descriptor.SamplerMotionTruncate.IsSet(p), descriptor.SamplerSecondBias.IsSet(p),
		descriptor.SamplerPreclamp.IsSet(p) && p.mipFilter() == filterPoint && s.hasLevels(),
		descriptor.SamplerAdjustGradients.IsSet(p) && op.has(OpGradients),
		descriptor.SamplerForceDegamma.IsSet(p) && p.encoding(s).number() != srgb && !descriptor.SamplerSkipDegamma.IsSet(p):
		return SamplerField
	}
	return NoProblem
}
