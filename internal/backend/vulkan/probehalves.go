package vulkan

import (
	"math/rand/v2"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// halfOperations has pairs of f16: three operands, and what the device makes of them.
type halfOperations struct {
	x, y, z                       uint32
	sum, product, min, max, fused uint32
}

// edgeHalves are 0, the least and the greatest denormal, the least normal, 1, the
// greatest number, infinity and both kinds of NaN.
var edgeHalves = [...]uint32{0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7c01, 0x7e12}

// halfInputs returns the operands of sample i: edges in the low halves, and any in the high.
func halfInputs(i int, random *rand.Rand) halfOperations {
	const edges = 2 * len(edgeHalves)
	if i == probeSamples-1 { // 3 × 683 is a tie, which the least denormal breaks, though not in f32
		return halfOperations{x: 0x4200_4200, y: 0x6156_6156, z: 0x0001_0001}
	}
	pair := func(n int) uint32 { return random.Uint32()<<16 | edgeHalves[n%edges/2] | uint32(n%2)<<15 }
	return halfOperations{x: pair(i), y: pair(i / edges), z: pair(i / edges / edges)}
}

func (w *probeWriter) halfOperations(at uintptr) {
	var h halfOperations
	m := w.m
	m.ExecutionMode(w.Function, spv.ExecutionModeSignedZeroInfNanPreserve, 16)
	u32, pair := m.Int(32), m.Vector(m.Float(16), 2)
	load := func(offset uintptr) spv.ID { return w.Op(spv.OpBitcast, pair, w.load(u32, at+offset)) }
	store := func(offset uintptr, value spv.ID) { w.store(u32, at+offset, w.Op(spv.OpBitcast, u32, value)) }
	x, y, z := load(unsafe.Offsetof(h.x)), load(unsafe.Offsetof(h.y)), load(unsafe.Offsetof(h.z))
	store(unsafe.Offsetof(h.sum), w.Exact(spv.OpFAdd, pair, x, y))
	store(unsafe.Offsetof(h.product), w.Exact(spv.OpFMul, pair, x, y))
	store(unsafe.Offsetof(h.min), w.ExactExt(spv.GLSLNMin, pair, x, y))
	store(unsafe.Offsetof(h.max), w.ExactExt(spv.GLSLNMax, pair, x, y))
	store(unsafe.Offsetof(h.fused), w.ExactExt(spv.GLSLFma, pair, x, y, z))
}

// judgeHalves sets the findings about halfOperations.
func judgeHalves(host *abi.Host, before, after []sample) {
	const mode = 0xc0 // which keeps denormals, and has no NaN signal
	fused := true
	for i := 0; i < 2*len(before) && host.Float16; i++ {
		in, out, shift := &before[i/2].halves, &after[i/2].halves, i%2*16
		x, y, z := in.x>>shift, in.y>>shift, in.z>>shift
		is := func(pair, want uint32) bool { return sameFloat(widened(pair>>shift), widened(want)) }
		host.Float16 = is(out.sum, softfloat.Add16(x, y, mode)) && is(out.product, softfloat.Mul16(x, y, mode)) &&
			is(out.min, softfloat.Min16(x, y, mode)) && is(out.max, softfloat.Max16(x, y, mode))
		fused = fused && is(out.fused, softfloat.FMA16(x, y, z, mode))
	}
	host.FusedHalves = host.Float16 && fused
}
