package spirv

import (
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// isCanonical reports whether v is neither a denormal nor a signalling NaN.
func (f *floats) isCanonical(v ir.Value) bool {
	if bits, ok := f.magnitude(v); ok {
		return bits == 0 || bits >= f.width.SmallestNormal() && bits <= f.width.Infinity()
	}
	v, _ = f.unsigned(v)
	if f.Op(v) != ir.Call {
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
func (f *floats) isAlwaysCanonical(v ir.Value) bool {
	return !f.someSource(v, func(v ir.Value) (inDoubt bool, _ []ir.Value) {
		if f.isCanonical(v) {
			return false, nil
		} else if f.Op(v) != ir.Call || f.nativeOf(v).kind == emulated || f.nativeOf(v).kind > fused {
			return true, nil
		}
		source, _, ok := f.floatsOf(f.width, f.Arg(v, len(f.Args(v))-1))
		return !ok || !f.keeps || !source.ieee, nil
	})
}

// isNumber reports whether v is a constant, and no NaN.
func (f *floats) isNumber(v ir.Value) bool {
	magnitude, ok := f.magnitude(v)
	return ok && magnitude <= f.width.Infinity()
}

// hasHostNaN reports whether a NaN in v is already the host's choice, so that
// an instruction which passes it on need not keep its bits.
func (f *floats) hasHostNaN(v ir.Value) bool {
	return f.HostFloat || !f.someSource(v, func(v ir.Value) (mayHaveGuests bool, sources []ir.Value) {
		if f.Op(v) != ir.Call {
			return !f.isNumber(v), nil
		}
		switch args := f.Args(v); f.nativeOf(v).kind {
		case sum, product, fused, root, integral, fraction, fromInteger, conversion, legacyProduct, legacyFused, sine, cosine:
			return f.needsGuestNaN(v), nil
		case scale, clamp:
			return false, args[:1]
		case extreme:
			return false, args[:2]
		}
		return true, nil
	})
}

// someSource reports whether a test holds for any value that v may be, but for its
// sign. The test may name more values to try. A search that takes too long says yes.
func (f *floats) someSource(v ir.Value, test func(ir.Value) (holds bool, more []ir.Value)) bool {
	asked := make([]ir.Value, 0, maxSources)
	var search func(v ir.Value) bool
	search = func(v ir.Value) bool {
		v, _ = f.unsigned(v)
		if slices.Contains(asked, v) {
			return false
		} else if len(asked) == maxSources {
			return true
		}
		holds, more := false, f.Args(v)
		switch f.Op(v) {
		case ir.Select:
			more = more[1:]
		case ir.Phi:
		default:
			holds, more = test(v)
		}
		if len(more) > 0 {
			asked = append(asked, v)
		}
		return holds || slices.ContainsFunc(more, search)
	}
	return search(v)
}

// unlessNaN returns result, or other bits where x is a NaN.
func (f *floats) unlessNaN(x, result, nan spv.ID) spv.ID {
	return f.choose(f.bits, f.test(spv.OpIsNan, x), nan, result)
}

// quieted returns the bits of a NaN as an instruction passes it on in this mode.
func (f *floats) quieted(nan spv.ID) spv.ID {
	if !f.ieee {
		return nan
	}
	return f.f.Op(spv.OpBitwiseOr, f.bits, nan, f.number(f.width.SmallestNormal()>>1))
}
