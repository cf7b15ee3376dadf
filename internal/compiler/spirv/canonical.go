package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// isCanonical reports whether v is neither a denormal nor a signalling NaN.
func (f floats) isCanonical(v ir.Value) bool {
	if bits, ok := f.magnitude(v); ok {
		return bits == 0 || bits >= f.width.SmallestNormal() && bits <= f.width.Infinity()
	}
	if v, _ = f.unsigned(v); f.Op(v) != ir.Call {
		return false
	}
	kind, args := f.nativeOf(v).kind, f.Args(v)
	if kind == emulated {
		return false
	}
	source, _, ok := f.floatsOf(f.width, args[len(args)-1])
	switch kind {
	case root, fromInteger, cubeID:
		return true
	case clamp, scale:
		return f.isCanonical(args[0])
	case exponential, widening:
		return source.ieee || !f.ieee
	case median, legacyProduct, legacyFused, cubeMA:
		ok = ok && (source.ieee || !f.ieee)
	default:
		ok = ok && kind <= conversion
	}
	return ok && !source.keeps && !f.HostFloat
}

// isAlwaysCanonical reports whether arithmetic would find nothing to flush or to quiet in v.
func (f floats) isAlwaysCanonical(v ir.Value) bool {
	asked := make([]ir.Value, 0, maxSources)
	var inDoubt func(v ir.Value) bool
	inDoubt = func(v ir.Value) bool {
		if v, _ = f.unsigned(v); f.isCanonical(v) || slices.Contains(asked, v) {
			return false
		}
		if len(asked) == maxSources {
			return true
		}
		asked = append(asked, v)
		switch args := f.Args(v); f.Op(v) {
		case ir.Select:
			return slices.ContainsFunc(args[1:], inDoubt)
		case ir.Phi:
			return slices.ContainsFunc(args, inDoubt)
		case ir.Call:
			kind := f.nativeOf(v).kind
			if kind == emulated || kind > fused {
				return true
			}
			source, _, ok := f.floatsOf(f.width, args[len(args)-1])
			return !ok || !f.keeps || !source.ieee
		}
		return true
	}
	return !inDoubt(v)
}

// isNumber reports whether v is a constant, and no NaN.
func (f floats) isNumber(v ir.Value) bool {
	magnitude, ok := f.magnitude(v)
	return ok && magnitude <= f.width.Infinity()
}

// hasHostNaN reports whether a NaN in v is already the host's choice, so that
// an instruction which passes it on need not keep its bits.
func (f floats) hasHostNaN(v ir.Value) bool {
	if v, _ = f.unsigned(v); f.Op(v) != ir.Call {
		return f.HostFloat || f.isNumber(v)
	}
	switch f.nativeOf(v).kind {
	case sum, product, fused, root, integral, fraction, fromInteger, conversion, legacyProduct, legacyFused:
		return !f.needsGuestNaN(v)
	case scale, clamp:
		return f.hasHostNaN(f.Arg(v, 0))
	}
	return f.HostFloat
}

// unlessNaN returns result, or other bits where x is a NaN.
func (f floats) unlessNaN(x, result, nan spv.ID) spv.ID {
	return f.choose(f.bits, f.test(spv.OpIsNan, x), nan, result)
}

// quieted returns the bits of a NaN as an instruction passes it on in this mode.
func (f floats) quieted(nan spv.ID) spv.ID {
	if !f.ieee {
		return nan
	}
	return f.f.Op(spv.OpBitwiseOr, f.bits, nan, f.number(f.width.SmallestNormal()>>1))
}
