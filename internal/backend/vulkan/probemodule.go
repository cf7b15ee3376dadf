package vulkan

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// probeGroup is a multiple of every subgroup size, and every device allows it.
const probeGroup = 128

// probeAddress is the parameter that holds the samples' device address.
const probeAddress = ParamData

// sample is one invocation's operands and results. Operands come from memory,
// each its own, so that the driver's compiler can neither fold nor share them.
type sample struct {
	wide   arithmetic[float64]
	narrow arithmetic[float32]

	// Each is replaced by that function of it.
	reciprocal, sqrt float32

	optional optionalFloats
	halves   halfOperations

	iterations, churned uint32
	lanes               uint32 // active in the subgroup
}

// arithmetic holds the operands of three operations. Each result replaces the first.
type arithmetic[F float32 | float64] struct {
	fma     [3]F
	product [2]F
	sum     [2]F
}

// churn is one iteration of the probe's loop, which has no closed form.
func churn(x uint32) uint32 { return (x*churnFactor + 1) ^ x>>churnShift }

const (
	churnFactor = 0x9e3779b1
	churnShift  = 15
)

// probeWriter writes the module.
type probeWriter struct {
	*spv.Function
	m      *spv.Module
	sample spv.ID // the invocation's, as a device address
}

// probeModule declares what translated modules declare, since that can change
// how a driver computes.
func probeModule(host abi.Host) []uint32 {
	m := spv.New()
	w := &probeWriter{Function: m.Function(m.Void()), m: m}
	m.EntryPoint(spv.ExecutionModelGLCompute, w.Function, "main")
	m.ExecutionMode(w.Function, spv.ExecutionModeLocalSize, probeGroup, 1, 1)
	w.findSample()

	var s sample
	w.countLanes(unsafe.Offsetof(s.lanes))
	w.arithmetic(32, unsafe.Offsetof(s.narrow), host.PreservesSpecials)
	if host.Float64 {
		w.arithmetic(64, unsafe.Offsetof(s.wide), host.PreservesSpecials)
	}
	f32 := m.Float(32)
	at := unsafe.Offsetof(s.reciprocal)
	w.store(f32, at, w.Exact(spv.OpFDiv, f32, m.F32(1), w.load(f32, at)))
	at = unsafe.Offsetof(s.sqrt)
	w.store(f32, at, w.Ext(spv.GLSLSqrt, f32, w.load(f32, at)))
	w.optionalFloats(unsafe.Offsetof(s.optional))
	if host.Float16 {
		w.halfOperations(unsafe.Offsetof(s.halves))
	}
	w.loop(unsafe.Offsetof(s.iterations), unsafe.Offsetof(s.churned))
	w.Return()
	return m.Words()
}

func (w *probeWriter) findSample() {
	m := w.m
	u32, u64 := m.Int(32), m.Int(64)
	params := m.Global(spv.StorageClassUniform, m.Block(spv.Member{Type: u64, Offset: 4 * probeAddress}))
	m.Decorate(params, spv.DecorationDescriptorSet, 0)
	m.Decorate(params, spv.DecorationBinding, abi.ParameterBinding)
	invocation := m.Global(spv.StorageClassInput, m.Vector(u32, 3))
	m.Decorate(invocation, spv.DecorationBuiltIn, uint32(spv.BuiltInGlobalInvocationId))

	base := w.Op(spv.OpLoad, u64, w.Op(spv.OpAccessChain, m.Pointer(spv.StorageClassUniform, u64), params, m.U32(0)))
	index := w.Op(spv.OpCompositeExtract, u32, w.Op(spv.OpLoad, m.Vector(u32, 3), invocation), 0)
	offset := w.Op(spv.OpIMul, u32, index, m.U32(uint32(unsafe.Sizeof(sample{}))))
	w.sample = w.Op(spv.OpIAdd, u64, base, w.Op(spv.OpUConvert, u64, offset))
}

// field returns the operands that reach a t in the sample.
func (w *probeWriter) field(t spv.ID, offset uintptr) (pointer, access, alignment spv.ID) {
	m := w.m
	alignment = 4
	if m.Has(spv.CapabilityFloat64) && t == m.Float(64) {
		alignment = 8
	}
	address := w.Op(spv.OpIAdd, m.Int(64), w.sample, m.U64(uint64(offset)))
	return w.Op(spv.OpConvertUToPtr, m.Pointer(spv.StorageClassPhysicalStorageBuffer, t), address), spv.ID(spv.MemoryAccessAligned), alignment
}

func (w *probeWriter) load(t spv.ID, offset uintptr) spv.ID {
	pointer, access, alignment := w.field(t, offset)
	return w.Op(spv.OpLoad, t, pointer, access, alignment)
}

func (w *probeWriter) store(t spv.ID, offset uintptr, value spv.ID) {
	pointer, access, alignment := w.field(t, offset)
	w.Do(spv.OpStore, pointer, value, access, alignment)
}

func (w *probeWriter) countLanes(at uintptr) {
	m := w.m
	m.Capability(spv.CapabilityGroupNonUniform, spv.CapabilityGroupNonUniformBallot)
	u32, subgroup := m.Int(32), m.U32(uint32(spv.ScopeSubgroup))
	ballot := w.Op(spv.OpGroupNonUniformBallot, m.Vector(u32, 4), subgroup, m.Truth(true))
	w.store(u32, at, w.Op(spv.OpGroupNonUniformBallotBitCount, u32, subgroup, spv.ID(spv.GroupOperationReduce), ballot))
}

func (w *probeWriter) arithmetic(bits int, at uintptr, preserveSpecials bool) {
	m := w.m
	if preserveSpecials {
		m.Capability(spv.CapabilitySignedZeroInfNanPreserve)
		m.ExecutionMode(w.Function, spv.ExecutionModeSignedZeroInfNanPreserve, uint32(bits))
	}
	t, size := m.Float(bits), uintptr(bits/8)
	x := func(i uintptr) spv.ID { return w.load(t, at+i*size) }
	w.store(t, at, w.ExactExt(spv.GLSLFma, t, x(0), x(1), x(2)))
	w.store(t, at+3*size, w.Exact(spv.OpFMul, t, x(3), x(4)))
	w.store(t, at+5*size, w.Exact(spv.OpFAdd, t, x(5), x(6)))
}

func (w *probeWriter) loop(iterationsAt, resultAt uintptr) {
	m := w.m
	u32 := m.Int(32)
	iterations := w.load(u32, iterationsAt)
	l := w.Loop([]spv.ID{u32, u32}, []spv.ID{m.U32(0), m.U32(0)})
	iteration, x := l.Values[0], l.Values[1]
	l.While(w.Op(spv.OpULessThan, m.Bool(), iteration, iterations))
	scaled := w.Op(spv.OpIAdd, u32, w.Op(spv.OpIMul, u32, x, m.U32(churnFactor)), m.U32(1))
	l.End(w.Op(spv.OpIAdd, u32, iteration, m.U32(1)), w.Op(spv.OpBitwiseXor, u32, scaled, w.Op(spv.OpShiftRightLogical, u32, x, m.U32(churnShift))))
	w.store(u32, resultAt, x)
}
