package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// imageShape is the kind of view that a handle stands for.
type imageShape struct {
	dim                   spv.Dim
	arrayed, multisampled spv.ID
	coordinates, axes     int // with the layer, and without
}

// shapeOf must agree with the back end's views. A 1D image is one row of a 2D
// one, and a load sees a cube as layers.
func shapeOf(op texture.Op) imageShape {
	switch dim := op.Dim(); {
	case dim == texture.Dim3D:
		return imageShape{spv.Dim3D, 0, 0, 3, 3}
	case dim == texture.DimCube && op&texture.OpSample != 0:
		return imageShape{spv.DimCube, 1, 0, 4, 3}
	case dim == texture.Dim2DMSAA:
		return imageShape{spv.Dim2D, 0, 1, 2, 2}
	case dim == texture.Dim2DMSAAArray:
		return imageShape{spv.Dim2D, 1, 1, 3, 2}
	case dim.HasLayers():
		return imageShape{spv.Dim2D, 1, 0, 3, 2}
	}
	return imageShape{spv.Dim2D, 0, 0, 2, 2}
}

// sample writes a Sample or a SampleQuad, for a lane that carries it out.
func (e *emitter) sample(v ir.Value, slot int) []spv.ID {
	m, f32, mode := e.m, e.m.Float(32), e.Nodes[v].SampleMode()
	op, args := texture.Op(mode.Op), ir.SampleArgsOf(e.Args(v)[2:])
	shape, compares := shapeOf(op), op&texture.OpCompare != 0
	imageType, sampled := e.sampledImage(e.Arg(v, 1), slot, shape)
	vector := func(t spv.ID, values ...ir.Value) spv.ID {
		words := make([]spv.ID, len(values))
		for i, value := range values {
			words[i] = e.id(value, slot)
		}
		if t == e.u32 {
			return e.gather(words)
		}
		if len(words) > 1 {
			t = m.Vector(t, len(words))
		}
		return e.f.Op(spv.OpBitcast, t, e.gather(words))
	}
	texel, coordinates := m.Vector(f32, 4), args.Coordinates[:shape.coordinates]
	components := func(texel spv.ID) []spv.ID { return e.scatter(nil, e.f.Op(spv.OpBitcast, e.dwordsType(4), texel), 4) }
	if op&texture.OpSample == 0 {
		image, operand := e.f.Op(spv.OpImage, imageType, sampled), [...]spv.ImageOperands{spv.ImageOperandsLod, spv.ImageOperandsSample}[shape.multisampled]
		return components(e.f.Op(spv.OpImageFetch, texel, image, vector(e.u32, coordinates...), spv.ID(operand), e.id(args.Level, slot)))
	}

	operands := []spv.ID{sampled, vector(f32, coordinates...)}
	if compares {
		operands = append(operands, vector(f32, args.Reference))
	}
	var code [2]spv.Op // without a compare, and with
	var mask spv.ImageOperands
	var more []spv.ID
	switch {
	case op&texture.OpGather != 0:
		code = [2]spv.Op{spv.OpImageGather, spv.OpImageDrefGather}
		if !compares {
			operands = append(operands, e.word(op.Channel()))
		}
	case e.Op(v) == ir.SampleQuad:
		code = [2]spv.Op{spv.OpImageSampleImplicitLod, spv.OpImageSampleDrefImplicitLod}
		if !e.IsConst(args.Level, 0) {
			mask, more = spv.ImageOperandsBias, []spv.ID{vector(f32, args.Level)}
		}
	case op&texture.OpGradients != 0:
		code, mask = [2]spv.Op{spv.OpImageSampleExplicitLod, spv.OpImageSampleDrefExplicitLod}, spv.ImageOperandsGrad
		more = []spv.ID{vector(f32, args.Gradients[0][:shape.axes]...), vector(f32, args.Gradients[1][:shape.axes]...)}
	default:
		code, mask = [2]spv.Op{spv.OpImageSampleExplicitLod, spv.OpImageSampleDrefExplicitLod}, spv.ImageOperandsLod
		more = []spv.ID{vector(f32, args.Level)}
	}
	var offsets []spv.ID
	if mode.Offsets != [3]int8{} {
		offsets = []spv.ID{spv.ID(spv.ImageOperandsConstOffset), e.texelOffsets(mode.Offsets[:shape.axes])}
		mask, more = mask|spv.ImageOperandsConstOffset, append(more, offsets[1])
	}
	if mask != 0 {
		operands = append(append(operands, spv.ID(mask)), more...)
	}
	switch {
	case !compares && op&texture.OpGather == 0 && shape.dim == spv.Dim2D && !e.IsConst(args.Refilters, 0):
		filtered := e.f.Op(code[0], texel, operands...)
		some := func(test spv.Op) spv.ID {
			return e.f.Op(spv.OpAny, e.boolean, e.f.Op(test, m.Vector(e.boolean, 4), filtered))
		}
		return e.f.When(e.and(e.or(some(spv.OpIsNan), some(spv.OpIsInf)), e.nonZero(e.id(args.Refilters, slot))), slices.Repeat([]spv.ID{e.u32}, 4), func() []spv.ID {
			return e.refilter(e.Arg(v, 1), slot, shape, operands[1], offsets)
		}, components(filtered))
	case !compares:
		return components(e.f.Op(code[0], texel, operands...))
	case op&texture.OpGather != 0:
		return components(e.f.Op(code[1], texel, operands...))
	}
	passed := e.op(spv.OpBitcast, e.f.Op(code[1], f32, operands...))
	return []spv.ID{passed, passed, passed, passed}
}

// refilter is a bilinear sample of a view's one level, in which a texel of no weight has no effect.
func (e *emitter) refilter(handle ir.Value, slot int, shape imageShape, coordinates spv.ID, offsets []spv.ID) (channels []spv.ID) {
	const fractions = 256 // of a texel, to which the guest rounds a position
	m, f, f32 := e.m, e.f, e.m.Float(32)
	four, one := m.Vector(f32, 4), m.F32(1)
	imageType, sampled := e.sampledImage(handle, slot, shape)
	m.Capability(spv.CapabilityImageQuery)
	sizes := f.Op(spv.OpImageQuerySizeLod, m.Vector(e.u32, shape.coordinates), f.Op(spv.OpImage, imageType, sampled), e.word(0))
	weights := m.Composite(four, one, one, one, one)
	for axis := range 2 {
		size := f.Op(spv.OpConvertUToF, f32, e.op(spv.OpCompositeExtract, sizes, spv.ID(axis)))
		at := f.Op(spv.OpFMul, f32, f.Op(spv.OpCompositeExtract, f32, coordinates, spv.ID(axis)), size)
		at = f.Ext(spv.GLSLRoundEven, f32, f.Op(spv.OpFMul, f32, at, m.F32(fractions)))
		at = f.Op(spv.OpFAdd, f32, f.Op(spv.OpFMul, f32, at, m.F32(1.0/fractions)), m.F32(0.5))
		corner := f.Ext(spv.GLSLFloor, f32, at) // of the four texels, where a gather cannot mistake them
		coordinates = f.Op(spv.OpCompositeInsert, m.Vector(f32, shape.coordinates), f.Op(spv.OpFDiv, f32, corner, size), coordinates, spv.ID(axis))
		far := f.Op(spv.OpFSub, f32, at, corner)
		near := f.Op(spv.OpFSub, f32, one, far)
		inGatherOrder := [2][]spv.ID{{near, far, far, near}, {far, far, near, near}}[axis]
		weights = f.Op(spv.OpFMul, four, weights, f.Op(spv.OpCompositeConstruct, four, inGatherOrder...))
	}
	weighs := f.Op(spv.OpFOrdGreaterThan, m.Vector(e.boolean, 4), weights, m.Null(four))
	for channel := range uint32(4) {
		texels := f.Op(spv.OpImageGather, four, append([]spv.ID{sampled, coordinates, e.word(channel)}, offsets...)...)
		channels = append(channels, e.op(spv.OpBitcast, f.Op(spv.OpDot, f32, f.Op(spv.OpSelect, four, weighs, texels, m.Null(four)), weights)))
	}
	return channels
}

func (e *emitter) texelOffsets(offsets []int8) spv.ID {
	signed, parts := e.m.Declare(spv.OpTypeInt, 0, 32, 1), []spv.ID{}
	for _, offset := range offsets {
		parts = append(parts, e.m.Declare(spv.OpConstant, signed, spv.ID(int32(offset))))
	}
	return e.m.Composite(e.m.Vector(signed, len(parts)), parts...)
}

// sampledImage loads the element of abi.ImageSet that a handle names.
func (e *emitter) sampledImage(handle ir.Value, slot int, shape imageShape) (imageType, sampled spv.ID) {
	const unknownDepth, withSampler = 2, 1
	m := e.m
	if shape.dim == spv.DimCube {
		m.Capability(spv.CapabilitySampledCubeArray)
	}
	imageType = m.Declare(spv.OpTypeImage, 0, m.Float(32), spv.ID(shape.dim), unknownDepth, shape.arrayed, shape.multisampled, withSampler, spv.ID(spv.ImageFormatUnknown))
	element := m.Declare(spv.OpTypeSampledImage, 0, imageType)
	if e.images[element] == 0 {
		m.Capability(spv.CapabilityRuntimeDescriptorArray, spv.CapabilitySampledImageArrayDynamicIndexing)
		array := m.Global(spv.StorageClassUniformConstant, m.Declare(spv.OpTypeRuntimeArray, 0, element))
		m.Decorate(array, spv.DecorationDescriptorSet, abi.ImageSet)
		m.Decorate(array, spv.DecorationBinding, 0)
		e.images[element] = array
	}
	pointer := e.chain(spv.StorageClassUniformConstant, element, e.images[element], e.id(handle, slot))
	sampled = e.f.Op(spv.OpLoad, element, pointer)
	if e.Op(handle) != ir.Param { // it may differ between waves
		m.Capability(spv.CapabilityShaderNonUniform, spv.CapabilitySampledImageArrayNonUniformIndexing)
		m.Decorate(pointer, spv.DecorationNonUniform)
		m.Decorate(sampled, spv.DecorationNonUniform)
	}
	return imageType, sampled
}
