package softfloat

import (
	"regexp"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
)

// Type is what a built-in takes a parameter or its first result for.
type Type uint8

// The types.
const (
	Integer Type = iota
	F16
	PackedF16
	F32
	F64
)

// Signature has the types of a built-in.
type Signature struct {
	Params []Type
	Result Type
}

var (
	typeNames  = map[string]Type{"16": F16, "32": F32, "64": F64, "F16": F16, "F32": F32, "F64": F64}
	conversion = regexp.MustCompile(`^([FIU]\d\d)To(F\d\d)?`)
	operation  = regexp.MustCompile(`^(\w+)(16|32|64)$`)
)

// SignatureOf reads the types of one of this package's built-ins from its name.
func SignatureOf(r *builtin.Function) Signature {
	of := func(result Type, params ...Type) Signature {
		return Signature{append(params, make([]Type, len(r.Params)-len(params))...), result}
	}
	switch r {
	case Dot2F16Builtin:
		return of(F32, PackedF16, PackedF16, F32)
	case FMAMix16Builtin:
		return of(F16, F32, F32, F32)
	case TruncateToHalfBuiltin:
		return of(F32, F32)
	case CubeIDBuiltin:
		return of(Integer, F32, F32, F32) // never a NaN
	case CubeSCBuiltin, CubeTCBuiltin, CubeMABuiltin:
		return of(F32, F32, F32, F32)
	}
	if parts := conversion.FindStringSubmatch(r.Name); parts != nil {
		return of(typeNames[parts[2]], typeNames[parts[1]])
	}
	parts := operation.FindStringSubmatch(r.Name)
	switch t := typeNames[parts[2]]; parts[1] {
	case "FrexpExp":
		return of(Integer, t)
	case "Ldexp", "OutputModifier", "TrigPreop":
		return of(t, t)
	default:
		return of(t, slices.Repeat([]Type{t}, min(len(r.Params)-1, 3))...)
	}
}
