package lift

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

// With State.HostImages, a load or a sample is lifted twice: as a host's
// operation, and as the built-in. Whether the descriptors have a handle chooses
// between them, and the optimiser drops the other wherever it can tell.

// offerToHost asks for a handle to an instruction's image and sampler.
func (l *lifter) offerToHost(i image, sampler []ir.Value) image {
	op, _ := l.Constant(i.op)
	if !l.state.HostImages {
		return i
	}
	i.handle = l.Value(ir.ImageHandle, ir.I32, op, slices.Concat(i.words, sampler)...)
	i.onHost = l.NonZero(l.Known(l.Number(l.NonZero(i.handle))))
	return i
}

// texelOffsets unpacks constant offsets, if every host takes them.
func (l *lifter) texelOffsets(packed ir.Value) (offsets [3]int8, ok bool) {
	bits, ok := l.Constant(packed)
	for axis := range imageDimensions[l.in.Dim].axes {
		offsets[axis] = int8(bits>>(8*axis)) << 2 >> 2
		ok = ok && offsets[axis] >= -8 && offsets[axis] <= 7
	}
	return offsets, ok
}

// suitsHost reports whether the instruction has a form that all hosts share.
func (s sampling) suitsHost(l *lifter, at point) bool {
	_, constant := l.texelOffsets(at.offsets)
	dim, compares := texture.Dim(l.in.Dim), s.op&texture.OpCompare != 0
	switch {
	case s.clamp, !constant, dim.Multisampled(), s.op&texture.OpOffset != 0 && dim == texture.DimCube:
		return false
	case s.isImplicit() && l.state.Stage != work.Pixel: // only a fragment shader has derivatives
		return false
	case compares && (l.in.DMask != 1 || dim == texture.Dim3D):
		return false
	}
	return s.op&texture.OpGather == 0 || s.op&texture.OpBaseLevel != 0 && dim.HasRows() && dim != texture.Dim3D
}

// orFetched returns the host's texel where it has the image, and otherwise the built-in's.
func (l *lifter) orFetched(i image, at, byBuiltin []ir.Value) []ir.Value {
	if i.handle == 0 {
		return byBuiltin
	}
	args := ir.SampleArgsOf(l.zeros(ir.SampleWords))
	copy(args.Coordinates[:], at[:texelLevel])
	args.Level = at[texelLevel]
	if texture.Dim(l.in.Dim).Multisampled() {
		args.Level = at[texelSample]
	}
	return l.fromHost(ir.Sample, l.And(l.exec(), i.onHost), i, [3]int8{}, &args, byBuiltin)
}

// orSampled is orFetched for a sample or a gather.
func (s sampling) orSampled(l *lifter, i image, at point, byBuiltin []ir.Value) []ir.Value {
	if i.handle == 0 {
		return byBuiltin
	}
	op, lanes, coordinates, gradients := ir.Sample, l.And(l.exec(), i.onHost), at.coordinates, at.gradients
	if s.isImplicit() {
		op, lanes, coordinates, gradients = ir.SampleQuad, i.onHost, at.inAnyLane, l.zeros(6)
	}
	finite := func(limit uint32, v ir.Value) ir.Value { return l.Call(texture.FiniteBuiltin, l.Word(limit), v) }
	if dim := texture.Dim(l.in.Dim); dim == texture.DimCube {
		cube := l.CallAll(texture.CubePointOfBuiltin, slices.Concat(coordinates, gradients)...)
		coordinates = cube[:4]
		if s.op&texture.OpGradients != 0 && !s.isImplicit() {
			gradients = cube[4:]
		}
	} else {
		x, y, z := coordinates[texelX], coordinates[texelY], coordinates[texelZ]
		if !dim.HasRows() { // the host's image has one row
			y = l.Word(uint32(single.one - 1<<23))
		}
		if dim.HasLayers() {
			z = finite(texture.CoordinateLimit, z)
		} else {
			z = l.Call(texture.HostCoordinateBuiltin, z)
		}
		coordinates = []ir.Value{l.Call(texture.HostCoordinateBuiltin, x), l.Call(texture.HostCoordinateBuiltin, y), z}
		gradients = slices.Clone(gradients)
		for n, g := range gradients {
			gradients[n] = finite(texture.GradientLimit, g)
		}
	}
	args := ir.SampleArgsOf(l.zeros(ir.SampleWords))
	copy(args.Coordinates[:], coordinates)
	args.Level = finite(texture.LODLimit, at.level)
	if s.op&texture.OpCompare != 0 {
		const depth16 = 7
		args.Reference = l.Call(texture.HostReferenceBuiltin, l.Is(l.imageFormat(i), depth16), at.reference)
	}
	args.Gradients = [2][3]ir.Value{[3]ir.Value(gradients), [3]ir.Value(gradients[3:])}
	if l.state.Refilters {
		args.Refilters, i.handle = l.Known(l.Masked(i.handle, abi.Refilters)), l.Masked(i.handle, abi.Refilters-1)
	}
	offsets, _ := l.texelOffsets(at.offsets)
	return l.fromHost(op, lanes, i, offsets, &args, byBuiltin)
}

func (l *lifter) fromHost(op ir.Op, lanes ir.Value, i image, offsets [3]int8, args *ir.SampleArgs[ir.Value], byBuiltin []ir.Value) []ir.Value {
	mode := ir.SampleMode{Op: uint32(l.Nodes[i.op].Imm), Offsets: offsets}
	texel := l.Value(op, ir.Tuple, mode.Imm(), append([]ir.Value{lanes, i.handle}, args.Words()...)...)
	results := make([]ir.Value, len(byBuiltin))
	for c := range results {
		results[c] = l.Select(i.onHost, l.Dword(texel, c), byBuiltin[c])
	}
	return results
}
