package stage

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// throughHalf shortens the widening of a half that was just packed from a float.
func (r *asFragment) throughHalf(widened ir.Value) ir.Value {
	const keepsDenormals = 0xc0 // of 16 bits
	converts := func(v ir.Value, by *builtin.Function) bool {
		if r.Op(v) != ir.Call || r.Callee(v) != by {
			return false
		}
		mode, constant := r.Constant(r.Arg(v, 1))
		return constant && mode&keepsDenormals == keepsDenormals
	}
	if !converts(widened, softfloat.F16ToF32Builtin) {
		return widened
	}
	w := underExec{Func: r.Func}
	half := w.unpacked(r.Arg(widened, 0))
	if !converts(half, softfloat.F32ToF16RTZBuiltin) {
		return widened
	}
	return w.orElse(&r.Builder, r.Call(setup.ThroughHalfBuiltin, r.Arg(half, 0)), widened)
}

// unpacked returns the word whose low half v is, where v takes a pair apart. Otherwise it is v.
func (w *underExec) unpacked(v ir.Value) ir.Value {
	undo := func(v ir.Value, op ir.Op, constant uint64) (ir.Value, bool) {
		x, found, ok := w.WithConstant(w.written(v), op)
		return x, ok && found == constant
	}
	pair, isHigh := undo(v, ir.ShrU, 16)
	if !isHigh {
		var isLow bool
		if pair, isLow = undo(v, ir.And, 0xffff); !isLow {
			return v
		}
	}
	pair = w.written(pair)
	if w.Op(pair) != ir.Or {
		if isHigh {
			return v
		}
		return pair
	}
	for side := range 2 {
		low, hasLow := undo(w.Arg(pair, side), ir.And, 0xffff)
		high, hasHigh := undo(w.Arg(pair, 1-side), ir.Shl, 16)
		if hasLow && hasHigh && isHigh {
			return high
		} else if hasLow && hasHigh {
			return low
		}
	}
	return v
}

// truncation is how much of ThroughHalf an attachment can show. Each kind
// serves for those before it.
type truncation uint8

const (
	_ truncation = iota // none
	// toUnitRange is for a format that clamps to [0, 1], and whose first step
	// is far above the denormal halves.
	toUnitRange
	toHalf // keeps all but a NaN's payload
	inFull
)

func (f *ColorFormat) truncation() truncation {
	const finestUnorm = 11 // bits
	switch width := max(f.Channels[0].Width, f.Channels[1].Width, f.Channels[2].Width, f.Channels[3].Width); {
	case width == 0 || width > 16 || f.Number == texture.Uint || f.Number == texture.Sint:
		return inFull
	case width <= finestUnorm && (f.Number == texture.Unorm || f.Number == texture.SRGB):
		return toUnitRange
	}
	return toHalf
}

// truncationOf returns what all the readers of an export need.
func (p *Pixel) truncationOf(out work.Output) (needed truncation) {
	if out < work.Color(0, 0) || p.AlphaToCoverage && out == work.Color(0, 3) {
		return inFull
	}
	export := uint8((out - work.Color(0, 0)) / 4)
	for _, c := range p.Colors[:p.Count] {
		if c.Export == export || p.DualSource && export == 1 {
			needed = max(needed, c.Format.truncation())
		}
	}
	return needed
}

// deferTruncation returns what to export for v. It leaves ThroughHalf to End,
// where the format makes it cheaper. Any other export of the same colour is a
// half too, which a second truncation does not change.
func (r *asFragment) deferTruncation(out work.Output, v ir.Value) ir.Value {
	w := underExec{Func: r.Func}
	call, needed := w.written(v), r.truncationOf(out)
	if needed == inFull || r.Op(call) != ir.Call || r.Callee(call) != setup.ThroughHalfBuiltin || !r.Divergent(call) {
		return v
	}
	r.truncations[out] = needed
	return w.orElse(&r.Builder, r.Arg(call, 0), v)
}

// truncatedExport returns an export, after the truncation that was deferred.
func (s *Fragment) truncatedExport(out work.Output) spv.ID {
	const halfPrecision = 0x7fff_e000
	switch w, x := s.w, s.exportOf(out); s.truncations[out] {
	case toUnitRange:
		return w.with(spv.OpBitwiseAnd, w.bits(w.ExactExt(spv.GLSLNClamp, w.f32, w.float(x), w.m.F32(0), w.m.F32(1))), halfPrecision)
	case toHalf:
		return w.call(softfloat.TruncateToHalfBuiltin, unknown(x))[0]
	default:
		return x
	}
}
