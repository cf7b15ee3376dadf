package spirv

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// quickForms need no float64, for a last bit or two. See docs/floats.md.
var quickForms = map[*builtin.Function]struct{ unfused, fused *builtin.Function }{
	softfloat.Exp232Builtin: {softfloat.QuickExp232Builtin, softfloat.FusedExp232Builtin},
	softfloat.Log232Builtin: {softfloat.QuickLog232Builtin, softfloat.FusedLog232Builtin},
	softfloat.Sin32Builtin:  {softfloat.QuickSin32Builtin, softfloat.QuickSin32Builtin},
	softfloat.Cos32Builtin:  {softfloat.QuickCos32Builtin, softfloat.QuickCos32Builtin},
}

// onDevice returns the built-in that a module calls for one in the IR.
func (e *emitter) onDevice(r *builtin.Function) *builtin.Function {
	switch {
	case e.Reproducible:
		return r
	case e.Host.F32.FusedFMA:
		return cmp.Or(quickForms[r].fused, r)
	}
	return cmp.Or(quickForms[r].unfused, r)
}

// isApproximate reports whether a device may have last bits of its own for a built-in.
func isApproximate(r *builtin.Function) bool {
	_, quick := quickForms[r]
	return quick || natives[r].kind == root
}

// approximates reports whether the module may store other numbers than the CPU does.
func (e *emitter) approximates() bool {
	approximate := arena.Make[bool](e.Arena, len(e.Builtins))
	for i, r := range e.Builtins {
		approximate[i] = isApproximate(r) && !e.Reproducible || natives[r].kind != emulated && e.HostFloat
	}
	return e.Has(ir.Sample) || e.Has(ir.SampleQuad) ||
		slices.Contains(approximate, true) && e.Some(func(v ir.Value) bool { return e.Op(v) == ir.Call && approximate[e.Nodes[v].Imm] })
}

func (f *floats) hasExp2() bool { return f.Host.AccurateExp2 && f.Host.ExactMinMax }

// exp2 splits off the whole part, because NVIDIA's Exp2 is up to 2.06 ulp off
// for a negative operand. Rounding the rest adds at most 0.35 ulp to the host's 1.5.
func (f *floats) exp2(v ir.Value, slot int) spv.ID {
	if !f.hasExp2() {
		return 0
	}
	x := f.unfolded(v, f.operand(v, slot))
	whole := f.ext(spv.GLSLFloor, x)
	rest := f.saturate(f.f.Exact(spv.OpFSub, f.t, x, whole)) // 0 for an infinity
	result := f.asBits(f.f.Exact(spv.OpFMul, f.t, f.ext(spv.GLSLExp2, rest), f.ext(spv.GLSLExp2, whole)))
	if f.hasHostNaN(v) {
		return result
	}
	return f.unlessNaN(x, result, f.quieted(f.id(v, slot)))
}

// sinusoid returns a sine or a cosine. Only the sine of a denormal that the guest
// keeps is left to the general built-in.
func (f *floats) sinusoid(v ir.Value, slot int) spv.ID {
	if !f.host.FusedFMA {
		return 0
	}
	turns, isSine := f.Arg(v, 0), f.nativeOf(v).kind == sine
	r := softfloat.FusedCos32Builtin
	if isSine {
		r = softfloat.FusedSin32Builtin
	}
	x := f.asBits(f.operand(turns, slot)) // it needs no barrier, since it meets the opaque zero before it is rounded
	result := f.callPure(r, gospv.Value{ID: x}, gospv.Value{ID: f.opaqueZero()})
	if isSine && f.keeps && !f.HostFloat {
		belowMagnitude := f.op(spv.OpISub, f.field(x, f.width.SignBit()-1), f.word(1))
		return f.orBuiltin(f.test(spv.OpULessThan, belowMagnitude, f.number(f.width.SmallestNormal()-1)), v, slot, result)
	}
	return result
}
