package vulkan

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// optionalFloats has the operands of the instructions that Vulkan defines too
// loosely for the guest, and that a module uses only if the device does better.
// Each result replaces its operand.
type optionalFloats struct {
	exp2             float32
	min, max         float32 // both are operands of each
	sum              float32 // of those two
	clamp            float32 // to [0, 1]
	signed, unsigned uint32  // floats, and then integers
	pack, unpack     uint32  // a float and then a half, and the reverse
}

// edgeFloats has no denormals, which a module flushes before these instructions.
var edgeFloats = [...]uint32{
	0, 0x0080_0000, 0x3f00_0000, 0x3f80_0000, 0x4020_0000, // 0, the least normal, 0.5, 1, 2.5
	0x4eff_ffff, 0x4f00_0000, 0x4f7f_ffff, 0x4f80_0000, // below and at 2^31 and 2^32
	0x7f7f_ffff, 0x7f80_0000, 0x7f80_0001, 0x7fc1_2345, // the greatest, infinity, both kinds of NaN
}

// optionalInputs returns the operands of sample i.
func optionalInputs(i int, random *rand.Rand) optionalFloats {
	const edges, wholes = 2 * len(edgeFloats), 300
	edge := func(n int) uint32 { return edgeFloats[n%edges/2] | uint32(n%2)<<31 }
	x, y := math.Float32frombits(edge(i)), math.Float32frombits(edge(i/edges))
	half := uint32(i*(1<<16/probeSamples) + i%7)
	in := optionalFloats{exp2: random.Float32(), min: x, max: y, clamp: x, signed: edge(i), unsigned: edge(i), pack: edge(i), unpack: half}
	if i < wholes {
		in.exp2 = float32(i - wholes/2)
	} else if large := math.Float32frombits(edge(i)); i < wholes+edges && !(math.Abs(float64(large)) < wholes) {
		in.exp2 = large
	}
	if i >= edges { // the tie above a half, or a float next to it
		tie := (widened(half) + widened(half+1)) / 2
		in.pack = math.Float32bits(tie) + uint32(i%3) - 1
	}
	return in
}

func widened(half uint32) float32 {
	return math.Float32frombits(softfloat.F16ToF32(half, softfloat.DefaultMode))
}

func (w *probeWriter) optionalFloats(at uintptr) {
	var o optionalFloats
	m := w.m
	u32, f32 := m.Int(32), m.Float(32)
	pair := m.Vector(f32, 2)
	replace := func(offset uintptr, from, to spv.ID, f func(x spv.ID) spv.ID) {
		w.store(to, at+offset, f(w.load(from, at+offset)))
	}
	exact := func(op spv.GLSL, operands ...spv.ID) spv.ID { return w.ExactExt(op, f32, operands...) }

	x, y := w.load(f32, at+unsafe.Offsetof(o.min)), w.load(f32, at+unsafe.Offsetof(o.max))
	w.store(f32, at+unsafe.Offsetof(o.min), exact(spv.GLSLNMin, x, y))
	w.store(f32, at+unsafe.Offsetof(o.max), exact(spv.GLSLNMax, x, y))
	w.store(f32, at+unsafe.Offsetof(o.sum), w.Exact(spv.OpFAdd, f32, x, y))
	replace(unsafe.Offsetof(o.clamp), f32, f32, func(x spv.ID) spv.ID { return exact(spv.GLSLNClamp, x, m.F32(0), m.F32(1)) })
	replace(unsafe.Offsetof(o.exp2), f32, f32, func(x spv.ID) spv.ID { return exact(spv.GLSLExp2, x) })
	replace(unsafe.Offsetof(o.signed), f32, u32, func(x spv.ID) spv.ID { return w.Op(spv.OpConvertFToS, u32, x) })
	replace(unsafe.Offsetof(o.unsigned), f32, u32, func(x spv.ID) spv.ID { return w.Op(spv.OpConvertFToU, u32, x) })
	replace(unsafe.Offsetof(o.pack), f32, u32, func(x spv.ID) spv.ID {
		return w.Ext(spv.GLSLPackHalf2x16, u32, w.Op(spv.OpCompositeConstruct, pair, x, m.F32(0)))
	})
	replace(unsafe.Offsetof(o.unpack), u32, f32, func(x spv.ID) spv.ID {
		return w.Op(spv.OpCompositeExtract, f32, w.Ext(spv.GLSLUnpackHalf2x16, pair, x), 0)
	})
}

// judgeOptional sets the findings about optionalFloats.
func judgeOptional(host *abi.Host, before, after []sample) {
	all := func(holds func(in, out *optionalFloats) bool) bool {
		for i := range before {
			if !holds(&before[i].optional, &after[i].optional) {
				return false
			}
		}
		return true
	}
	host.AccurateExp2 = all(func(in, out *optionalFloats) bool {
		x := float64(in.exp2)
		switch want := math.Exp2(x); {
		case x > 0 && x < 1:
			return withinULPs(1.5, out.exp2, want)
		case x < -126:
			return sameFloat(out.exp2, 0)
		default:
			return sameFloat(out.exp2, float32(want))
		}
	})
	host.ExactMinMax = all(func(in, out *optionalFloats) bool {
		x, y := numberOr(in.min, in.max), numberOr(in.max, in.min)
		return sameFloat(out.min, min(x, y)) && sameFloat(out.max, max(x, y)) && sameFloat(out.clamp, min(max(numberOr(in.clamp, 0), 0), 1))
	})
	host.PassesSignallingNaNs = !all(func(_, out *optionalFloats) bool {
		const quiet = 1 << 22
		return !isNaN(out.sum) || math.Float32bits(out.sum)&quiet != 0
	})
	host.ExactHalves = all(func(in, out *optionalFloats) bool {
		return out.pack>>16 == 0 && sameFloat(widened(out.pack), widened(softfloat.F32ToF16(in.pack, softfloat.DefaultMode))) &&
			sameFloat(math.Float32frombits(out.unpack), widened(in.unpack))
	})
	host.SaturatesToInt = all(func(in, out *optionalFloats) bool {
		x := float64(numberOr(math.Float32frombits(in.signed), 0))
		return int32(out.signed) == int32(min(max(x, math.MinInt32), math.MaxInt32)) && out.unsigned == uint32(min(max(x, 0), math.MaxUint32))
	})
}

func isNaN(x float32) bool { return math.IsNaN(float64(x)) }

// sameFloat tells the zeros apart, but not the NaNs.
func sameFloat(x, y float32) bool {
	return math.Float32bits(x) == math.Float32bits(y) || isNaN(x) && isNaN(y)
}

func numberOr(x, otherwise float32) float32 {
	if isNaN(x) {
		return otherwise
	}
	return x
}
