package stage

import (
	"math/bits"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Plane is a kind of surface. A colour's image is of unsigned integers.
type Plane uint8

// The planes.
const (
	ColorPlane Plane = iota
	DepthPlane
	StencilPlane
)

// ImageSet is the descriptor set of a transfer's image.
const ImageSet = 2

// Direction says where a transfer's texels go.
type Direction uint8

// The directions.
const (
	Detile    Direction = iota // from guest bytes to an image
	WriteBack                  // from an image to guest bytes
	Fill                       // from TransferConstants.Element to guest bytes
	Unpack                     // from guest bytes to packed rows of elements, at the address in Element
)

// TransferGroup is the side of the square of texels that a workgroup moves.
const TransferGroup = 8

// TransferConstants are the push constants of a transfer.
type TransferConstants struct {
	Placement setup.Placement
	Start     [3]uint32 // x, y and layer
	End       [2]uint32
	// For a load of stencils that cannot be exported, the first word has the bit
	// that is being drawn. With Substitutes, the second is the substitute.
	Element [4]uint32
}

// Transfer is a shader that moves a surface's texels, bit for bit. It is comparable.
type Transfer struct {
	Direction      Direction
	Plane          Plane
	Shape          texture.Shape
	Samples        uint32
	BlockBits      uint32 // see texture.Storage
	Color          ColorFormat
	Depth16        bool // the depths are 16-bit UNORM, not floats
	Substitutes    bool // the image has another depth in place of each NaN and denormal
	ExportsStencil bool
}

// Draws reports whether it is a fragment shader, for Cover, and not compute. No
// other stage can write depths and stencils, nor on many devices several samples.
func (t *Transfer) Draws() bool { return t.Direction == Detile && !t.Stores() }

// Stores reports whether its image is a storage image, and not a sampled one.
func (t *Transfer) Stores() bool { return t.Plane == ColorPlane && t.Samples == 1 }

// Binding is where ImageSet has its image.
func (t *Transfer) Binding() uint32 {
	if t.Plane == ColorPlane && !t.Stores() {
		return ResolveBinding
	}
	return uint32(t.Plane)
}

// Cover returns a vertex shader whose three vertices cover the viewport.
func Cover() ([]uint32, error) {
	w := newModule(spv.ExecutionModelVertex)
	m, index := w.m, w.input(spv.BuiltInVertexIndex, w.u32)
	axis := func(bit uint32) spv.ID {
		return w.Op(spv.OpSelect, w.f32, w.isZero(w.with(spv.OpBitwiseAnd, index, bit)), m.F32(-1), m.F32(3))
	}
	t := m.Vector(w.f32, 4)
	w.output(spv.BuiltInPosition, t, w.Op(spv.OpCompositeConstruct, t, axis(1), axis(2), m.F32(0), m.F32(1)))
	return w.finish()
}

type transferWriter struct {
	*writer
	*Transfer
	constants fields
	texel     fields // x, y and layer
}

// Module returns its SPIR-V.
func (t *Transfer) Module() ([]uint32, error) {
	var c TransferConstants
	model := spv.ExecutionModelGLCompute
	if t.Draws() {
		model = spv.ExecutionModelFragment
	}
	w := &transferWriter{writer: newModule(model), Transfer: t}
	w.constants = w.pushed(0, unsafe.Sizeof(c))
	start, end := w.constants[unsafe.Offsetof(c.Start)/4:], w.constants[unsafe.Offsetof(c.End)/4:]
	if t.Draws() {
		w.texel = fields{w.pixel(0), w.pixel(1), start[2]}
		w.draw()
		return w.finish()
	}
	w.m.ExecutionMode(w.Function, spv.ExecutionModeLocalSize, TransferGroup, TransferGroup, 1)
	id := w.input(spv.BuiltInGlobalInvocationId, w.m.Vector(w.u32, 3))
	for axis := range 3 {
		w.texel = append(w.texel, w.Op(spv.OpIAdd, w.u32, w.part(w.u32, id, axis), start[axis]))
	}
	inside := func(axis int) spv.ID { return w.Op(spv.OpULessThan, w.boolean, w.texel[axis], end[axis]) }
	w.If(w.Op(spv.OpLogicalAnd, w.boolean, inside(0), inside(1)), w.compute, nil)
	return w.finish()
}

func (w *transferWriter) element() fields {
	return w.constants[unsafe.Offsetof(TransferConstants{}.Element)/4:]
}

// place is the arguments that name a sample in guest bytes.
func (w *transferWriter) place(sample spv.ID) values {
	placement := w.constants.at(0, unsafe.Sizeof(setup.Placement{}))
	return append(append(append(known(Words(&w.Shape)...), unknown(placement...)...), unknown(w.texel...)...), unknown(sample)...)
}

const mostDepth16 = 0xffff

func (w *transferWriter) draw() {
	w.m.ExecutionMode(w.Function, spv.ExecutionModeOriginUpperLeft)
	sample := w.m.U32(0)
	if w.Samples > 1 {
		sample = w.sampleID()
	}
	element := w.call(setup.ReadElementBuiltin, w.place(sample))
	switch value := element[0]; {
	case w.Plane == ColorPlane:
		color := w.m.Global(spv.StorageClassOutput, w.m.Vector(w.u32, 4))
		w.m.Decorate(color, spv.DecorationLocation, 0)
		w.Do(spv.OpStore, color, w.vector(w.u32, w.rearranged(element)...))
	case w.Plane == DepthPlane && w.Depth16:
		w.writeDepth(w.Op(spv.OpFDiv, w.f32, w.Op(spv.OpConvertUToF, w.f32, value), w.m.F32(mostDepth16)))
	case w.Plane == DepthPlane:
		w.writeDepth(w.float(w.substitute(value)))
	case w.ExportsStencil:
		w.writeStencil(value)
	default:
		w.killIf(w.isZero(w.Op(spv.OpBitwiseAnd, w.u32, value, w.element()[0])))
	}
}

func (w *transferWriter) compute() {
	var image spv.ID
	if w.Direction == Unpack {
		w.detile()
		return
	}
	if w.Direction != Fill {
		image = w.image()
	}
	at := w.vector(w.u32, w.texel...)
	for n := range w.Samples {
		sample := w.m.U32(n)
		var operands []spv.ID
		if w.Samples > 1 {
			operands = []spv.ID{spv.ID(spv.ImageOperandsSample), sample}
		}
		switch w.Direction {
		case Detile:
			texel := w.rearranged(w.call(setup.ReadElementBuiltin, w.place(sample)))
			w.Do(spv.OpImageWrite, image, at, w.vector(w.u32, texel...))
		case WriteBack:
			w.writeBack(sample, w.read(append([]spv.ID{image, at}, operands...)))
		case Fill:
			w.call(setup.WriteElementBuiltin, w.place(sample), unknown(w.element()...))
		}
	}
}

// substitute returns the depth that a shader writes for a guest's. It cannot write a NaN, and
// a host may flush a denormal, for which the least normal number of its sign stands in.
func (w *transferWriter) substitute(bits spv.ID) spv.ID {
	const sign, leastNormal, infinity = 1 << 31, 0x0080_0000, 0x7f80_0000
	size := w.with(spv.OpBitwiseAnd, bits, sign-1)
	denormal := w.both(w.isNonZero(size), w.isZero(w.with(spv.OpBitwiseAnd, bits, infinity)))
	bits = w.Op(spv.OpSelect, w.u32, denormal, w.with(spv.OpBitwiseOr, w.with(spv.OpBitwiseAnd, bits, sign), leastNormal), bits)
	return w.Op(spv.OpSelect, w.u32, w.Op(spv.OpUGreaterThan, w.boolean, size, w.m.U32(infinity)), w.element()[1], bits)
}

func (w *transferWriter) writeBack(sample spv.ID, element fields) {
	if w.Substitutes {
		old := w.call(setup.ReadElementBuiltin, w.place(sample))[0]
		untouched := w.Op(spv.OpIEqual, w.boolean, element[0], w.substitute(old))
		element[0] = w.Op(spv.OpSelect, w.u32, untouched, old, element[0])
	}
	w.call(setup.WriteElementBuiltin, w.place(sample), unknown(element...))
}

// detile counts elements, of which a compressed one has several texels.
func (w *transferWriter) detile() {
	var c TransferConstants
	u64, end, bytes := w.m.Int(64), w.constants[unsafe.Offsetof(c.End)/4:], w.Shape.ElementBytes()
	index := w.texel[2]
	for _, axis := range []int{1, 0} {
		index = w.Op(spv.OpIAdd, w.u32, w.Op(spv.OpIMul, w.u32, index, end[axis]), w.texel[axis])
		w.texel[axis] = w.with(spv.OpShiftLeftLogical, w.texel[axis], w.BlockBits)
	}
	to := w.Op(spv.OpBitcast, u64, w.vector(w.u32, w.element()[:2]...))
	for i, word := range w.call(setup.ReadElementBuiltin, w.place(w.m.U32(0)))[:(bytes+3)/4] {
		offset := w.with(spv.OpIAdd, w.with(spv.OpIMul, index, bytes), uint32(4*i))
		deviceMemory{}.Store(w.Function, int(min(bytes, 4)), 0, w.Op(spv.OpIAdd, u64, to, w.Op(spv.OpUConvert, u64, offset)), word)
	}
}

// rawFormats are by the binary logarithm of an element's bytes.
var rawFormats = [...]spv.ImageFormat{spv.ImageFormatR8ui, spv.ImageFormatR16ui, spv.ImageFormatR32ui, spv.ImageFormatRg32ui, spv.ImageFormatRgba32ui}

func (w *transferWriter) image() spv.ID {
	const arrayed, sampled, storage = 1, 1, 2
	m := w.m
	component, multisampled, use, format := w.u32, spv.ID(min(w.Samples-1, 1)), spv.ID(sampled), spv.ImageFormatUnknown
	switch {
	case w.Plane == DepthPlane:
		component = w.f32
	case w.Stores():
		use, format = storage, rawFormats[bits.TrailingZeros8(w.Color.Bytes)]
		m.Capability(spv.CapabilityStorageImageExtendedFormats)
	}
	t := m.Declare(spv.OpTypeImage, 0, component, spv.ID(spv.Dim2D), 0, arrayed, multisampled, use, spv.ID(format))
	return w.writer.image(t, w.Binding())
}

// read returns the guest's element for a sample of the image.
func (w *transferWriter) read(operands []spv.ID) fields {
	m, zero := w.m, w.m.U32(0)
	element := fields{zero, zero, zero, zero}
	switch w.Plane {
	case ColorPlane:
		read := spv.OpImageFetch
		if w.Stores() {
			read = spv.OpImageRead
		}
		texel := w.Op(read, m.Vector(w.u32, 4), operands...)
		for i := range element {
			element[i] = w.part(w.u32, texel, i)
		}
		return w.rearranged(element)
	case StencilPlane:
		element[0] = w.part(w.u32, w.Op(spv.OpImageFetch, m.Vector(w.u32, 4), operands...), 0)
	case DepthPlane:
		depth := w.part(w.f32, w.Op(spv.OpImageFetch, m.Vector(w.f32, 4), operands...), 0)
		element[0] = w.bits(depth)
		if w.Depth16 {
			element[0] = w.Op(spv.OpConvertFToU, w.u32, w.Ext(spv.GLSLRoundEven, w.f32, w.Op(spv.OpFMul, w.f32, depth, m.F32(mostDepth16))))
		}
	}
	return element
}

// rearranged moves each channel of a colour to its place on the other side.
func (w *transferWriter) rearranged(element fields) fields {
	zero := w.m.U32(0)
	moved := fields{zero, zero, zero, zero}
	for _, c := range w.Color.Channels {
		from, to := uint32(c.GuestOffset), uint32(c.HostOffset)
		if w.Direction == WriteBack {
			from, to = to, from
		}
		if c.Width != 0 {
			field := w.with(spv.OpBitwiseAnd, w.with(spv.OpShiftRightLogical, element[from/32], from%32), 1<<c.Width-1)
			moved[to/32] = w.Op(spv.OpBitwiseOr, w.u32, moved[to/32], w.with(spv.OpShiftLeftLogical, field, to%32))
		}
	}
	return moved
}
