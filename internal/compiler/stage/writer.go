package stage

import (
	"errors"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// PushBytes is the size of the push constants, which every host allows.
const PushBytes = 128

// writer adds to an entry point.
type writer struct {
	*spv.Function
	m                 *spv.Module
	u32, f32, boolean spv.ID

	library           *gospv.Compiler
	push              spv.ID
	builtIns, outputs map[spv.BuiltIn]spv.ID
	locations         []spv.ID // of varyings
	err               error

	// A mesh shader's outputs are arrays of some elements, of which one is being written.
	elements int
	element  spv.ID
}

func newWriter(f *spv.Function) *writer {
	m := f.Module
	return &writer{Function: f, m: m, u32: m.Int(32), f32: m.Float(32), boolean: m.Bool(),
		library: gospv.New(m), builtIns: map[spv.BuiltIn]spv.ID{}, outputs: map[spv.BuiltIn]spv.ID{}}
}

// newModule starts a module of our own, which finish ends.
func newModule(model spv.ExecutionModel) *writer {
	m := spv.New()
	f := m.Function(m.Void())
	m.EntryPoint(model, f, "main")
	return newWriter(f)
}

func (w *writer) finish() ([]uint32, error) {
	w.Return()
	return w.m.Words(), w.err
}

// Words views a structure of 32-bit fields as its words.
func Words[T any](structure *T) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(structure)), unsafe.Sizeof(*structure)/4)
}

// values are arguments or results of a built-in.
type values = []gospv.Value

func known(words ...uint32) (list values) {
	for _, word := range words {
		list = append(list, gospv.Value{Known: true, Bits: uint64(word)})
	}
	return list
}

func knownTruth(holds bool) values {
	if holds {
		return known(1)
	}
	return known(0)
}

func unknown(ids ...spv.ID) (list values) {
	for _, id := range ids {
		list = append(list, gospv.Value{ID: id})
	}
	return list
}

// fields are the words of a structure in a shader.
type fields []spv.ID

// at returns the words of a field, given its offset and size in bytes.
func (f fields) at(offset, size uintptr) fields { return f[offset/4:][:size/4] }

// call calls a built-in on lists of arguments.
func (w *writer) call(r *builtin.Function, lists ...values) fields {
	var args values
	for _, list := range lists {
		args = append(args, list...)
	}
	results, err := w.library.Call(w.Function, r, deviceMemory{}, w.m.U64(0), args)
	w.err = errors.Join(w.err, err)
	ids := make(fields, len(r.Results))
	for i, result := range results {
		ids[i] = result.ID
	}
	return ids
}

// deviceMemory takes a built-in's addresses as the device's.
type deviceMemory struct{}

func devicePointer(f *spv.Function, t, address spv.ID) spv.ID {
	return f.Op(spv.OpConvertUToPtr, f.Module.Pointer(spv.StorageClassPhysicalStorageBuffer, t), address)
}

func (deviceMemory) Load32(f *spv.Function, _, address spv.ID) spv.ID {
	u32 := f.Module.Int(32)
	return f.Op(spv.OpLoad, u32, devicePointer(f, u32, address), spv.ID(spv.MemoryAccessAligned), 4)
}

func (deviceMemory) Store(f *spv.Function, bytes int, _, address, value spv.ID) {
	t := f.Module.Int(32)
	if bytes < 4 {
		// Storing a narrow integer takes no arithmetic capability.
		t = f.Module.Declare(spv.OpTypeInt, 0, spv.ID(8*bytes), 0)
		f.Module.Capability([]spv.Capability{1: spv.CapabilityStorageBuffer8BitAccess, 2: spv.CapabilityStorageBuffer16BitAccess}[bytes])
		value = f.Op(spv.OpUConvert, t, value)
	}
	f.Do(spv.OpStore, devicePointer(f, t, address), value, spv.ID(spv.MemoryAccessAligned), spv.ID(bytes))
}

// pushed loads push constants, given their offset and size in bytes.
func (w *writer) pushed(offset, size uintptr) (words fields) {
	m := w.m
	if w.push == 0 {
		members := make([]spv.Member, PushBytes/4)
		for i := range members {
			members[i] = spv.Member{Type: w.u32, Offset: uint32(4 * i)}
		}
		w.push = m.Global(spv.StorageClassPushConstant, m.Block(members...))
	}
	for at := offset; at < offset+size; at += 4 {
		words = append(words, w.Op(spv.OpLoad, w.u32, w.member(spv.StorageClassPushConstant, w.u32, w.push, int(at/4))))
	}
	return words
}

func (w *writer) member(class spv.StorageClass, t, of spv.ID, i int) spv.ID {
	return w.Op(spv.OpAccessChain, w.m.Pointer(class, t), of, w.m.U32(uint32(i)))
}

// input loads a built-in. Those of a fragment shader that are integers need Flat.
func (w *writer) input(b spv.BuiltIn, t spv.ID, decorations ...spv.Decoration) spv.ID {
	if w.builtIns[b] == 0 {
		w.builtIns[b] = w.declare(spv.StorageClassInput, t, b, decorations)
	}
	return w.Op(spv.OpLoad, t, w.builtIns[b])
}

// output stores to a built-in.
func (w *writer) output(b spv.BuiltIn, t, value spv.ID, decorations ...spv.Decoration) {
	if w.outputs[b] == 0 {
		w.outputs[b] = w.declare(spv.StorageClassOutput, w.arrayed(t), b, decorations)
	}
	w.store(w.outputs[b], t, value)
}

func (w *writer) declare(class spv.StorageClass, t spv.ID, b spv.BuiltIn, decorations []spv.Decoration) spv.ID {
	variable := w.m.Global(class, t)
	w.m.Decorate(variable, spv.DecorationBuiltIn, uint32(b))
	for _, d := range decorations {
		w.m.Decorate(variable, d)
	}
	return variable
}

func (w *writer) atLocation(class spv.StorageClass, t spv.ID, location uint32) spv.ID {
	variable := w.m.Global(class, t)
	w.m.Decorate(variable, spv.DecorationLocation, location)
	return variable
}

// arrayed returns the type of an output variable that holds a t for each vertex.
func (w *writer) arrayed(t spv.ID) spv.ID {
	if w.elements == 0 {
		return t
	}
	return w.m.Array(t, w.elements)
}

// store writes a t to such a variable.
func (w *writer) store(variable, t, value spv.ID) {
	if w.elements != 0 {
		variable = w.Op(spv.OpAccessChain, w.m.Pointer(spv.StorageClassOutput, t), variable, w.element)
	}
	w.Do(spv.OpStore, variable, value)
}

// barrier waits for the workgroup, and orders its shared memory.
func (w *writer) barrier() {
	group := w.m.U32(uint32(spv.ScopeWorkgroup))
	w.Do(spv.OpControlBarrier, group, group, w.m.U32(uint32(spv.MemorySemanticsAcquireRelease|spv.MemorySemanticsWorkgroupMemory)))
}

// image loads one of some type from ImageSet.
func (w *writer) image(t spv.ID, binding uint32) spv.ID {
	variable := w.m.Global(spv.StorageClassUniformConstant, t)
	w.m.Decorate(variable, spv.DecorationDescriptorSet, ImageSet)
	w.m.Decorate(variable, spv.DecorationBinding, binding)
	return w.Op(spv.OpLoad, t, variable)
}

func (w *writer) float(bits spv.ID) spv.ID { return w.Op(spv.OpBitcast, w.f32, bits) }
func (w *writer) bits(x spv.ID) spv.ID     { return w.Op(spv.OpBitcast, w.u32, x) }

func (w *writer) part(t, of spv.ID, i int) spv.ID {
	return w.Op(spv.OpCompositeExtract, t, of, spv.ID(i))
}

// vector builds a vector of some type from words.
func (w *writer) vector(t spv.ID, words ...spv.ID) spv.ID {
	v := w.Op(spv.OpCompositeConstruct, w.m.Vector(w.u32, len(words)), words...)
	if t == w.u32 {
		return v
	}
	return w.Op(spv.OpBitcast, w.m.Vector(t, len(words)), v)
}

// with applies an integer operation to a word and a constant.
func (w *writer) with(op spv.Op, x spv.ID, n uint32) spv.ID { return w.Op(op, w.u32, x, w.m.U32(n)) }

func (w *writer) isZero(x spv.ID) spv.ID { return w.Op(spv.OpIEqual, w.boolean, x, w.m.U32(0)) }

func (w *writer) isNonZero(x spv.ID) spv.ID { return w.Op(spv.OpINotEqual, w.boolean, x, w.m.U32(0)) }

func (w *writer) both(x, y spv.ID) spv.ID { return w.Op(spv.OpLogicalAnd, w.boolean, x, y) }

func (w *writer) killIf(condition spv.ID) { w.If(condition, func() { w.Do(spv.OpKill) }, nil) }

// privateVector declares a variable of four floats at its first use, which may be in any function.
func (w *writer) privateVector(variable *spv.ID) spv.ID {
	if *variable == 0 {
		*variable = w.m.Global(spv.StorageClassPrivate, w.m.Vector(w.f32, 4))
	}
	return *variable
}

// fragCoord returns x, y, z or 1/w.
func (w *writer) fragCoord(axis int) spv.ID {
	return w.part(w.f32, w.input(spv.BuiltInFragCoord, w.m.Vector(w.f32, 4)), axis)
}

// pixel returns the pixel's column or row.
func (w *writer) pixel(axis int) spv.ID { return w.Op(spv.OpConvertFToU, w.u32, w.fragCoord(axis)) }

func (w *writer) sampleID() spv.ID {
	w.m.Capability(spv.CapabilitySampleRateShading)
	return w.input(spv.BuiltInSampleId, w.u32, spv.DecorationFlat)
}

func (w *writer) writeDepth(depth spv.ID) {
	w.m.ExecutionMode(w.Function, spv.ExecutionModeDepthReplacing)
	w.output(spv.BuiltInFragDepth, w.f32, depth)
}

func (w *writer) writeStencil(reference spv.ID) {
	w.m.Extension("SPV_EXT_shader_stencil_export")
	w.m.Capability(spv.CapabilityStencilExportEXT)
	w.m.ExecutionMode(w.Function, spv.ExecutionModeStencilRefReplacingEXT)
	w.output(spv.BuiltInFragStencilRefEXT, w.u32, reference)
}
