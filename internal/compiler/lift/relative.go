package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

// Registers are not memory, so indexing them by M0 is a choice among all that
// the index could name.

func init() {
	type indices func(l *lifter) (from, to ir.Value)
	var (
		source      indices = func(l *lifter) (_, _ ir.Value) { return l.get(isa.M0), l.Word(0) }
		destination indices = func(l *lifter) (_, _ ir.Value) { return l.Word(0), l.get(isa.M0) }
		both        indices = func(l *lifter) (_, _ ir.Value) { return l.get(isa.M0), l.get(isa.M0) }
		apart       indices = func(l *lifter) (_, _ ir.Value) { return l.Bits(l.get(isa.M0), 0, 10), l.Bits(l.get(isa.M0), 16, 10) }
	)
	for names, index := range map[string]indices{
		"s_movrels_b32 s_movrels_b64 v_movrels_b32": source,
		"s_movreld_b32 s_movreld_b64 v_movreld_b32": destination,
		"v_movrelsd_b32":                    both,
		"s_movrelsd_2_b32 v_movrelsd_2_b32": apart,
	} {
		define(names, func(l *lifter) {
			from, to := index(l)
			words, lanes := l.readIndexed(l.in.Src[0], from), l.exec()
			switch l.in.Extension {
			case isa.DPP16, isa.DPP8:
				words[0], lanes = l.dpp(words[0])
			case isa.SDWA:
				l.has(isa.Clamp) // a move cannot overflow
				words[0] = l.placePart(l.partOf(words[0], l.in.Src[0]), l.readIndexed(l.in.Dst, to)[0])
			}
			for i, word := range words {
				l.writeIndexed(lanes, l.in.Dst.Reg+isa.Reg(i), to, word)
			}
		})
	}
	for name, index := range map[string]indices{
		"v_swap_b32":    func(l *lifter) (_, _ ir.Value) { return l.Word(0), l.Word(0) },
		"v_swaprel_b32": apart,
	} {
		define(name, func(l *lifter) {
			from, to := index(l)
			x, y := l.readIndexed(l.in.Src[0], from), l.readIndexed(l.in.Dst, to)
			l.writeIndexed(l.exec(), l.in.Dst.Reg, to, x[0])
			l.writeIndexed(l.exec(), l.in.Src[0].Reg, from, y[0])
		})
	}
}

// fileAround returns the bounds of the register file that r is in.
func (l *lifter) fileAround(r isa.Reg) (first, end isa.Reg) {
	if r >= isa.V0 {
		return isa.V0, max(r+1, isa.V0+isa.Reg(min(l.state.VGPRs, 256)))
	}
	return isa.S0, max(r+1, isa.VCCLo)
}

// readIndexed gives the file's first register for an index past its end.
func (l *lifter) readIndexed(o isa.Operand, index ir.Value) []ir.Value {
	if o.Reg < isa.V0 && (l.IsConst(index, 0) || o.Reg > isa.ExecHi) {
		return l.halves(l.scalar(o))
	}
	first, end := l.fileAround(o.Reg)
	words := make([]ir.Value, o.Dwords)
	for i := range words {
		base := o.Reg + isa.Reg(i)
		words[i] = l.get(first)
		for r := base; r < end; r++ {
			if chosen := l.Is(index, uint64(r-base)); !l.IsConst(chosen, 0) {
				words[i] = l.Select(chosen, l.get(r), words[i])
			}
		}
	}
	return words
}

// writeIndexed writes nothing for an index past the file's end.
func (l *lifter) writeIndexed(lanes ir.Value, base isa.Reg, index, v ir.Value) {
	_, end := l.fileAround(base)
	for r := base; r < end; r++ {
		switch chosen := l.Is(index, uint64(r-base)); {
		case l.IsConst(chosen, 0):
		case r >= isa.V0:
			l.setVGPRWhere(l.And(lanes, chosen), r, v)
		default:
			l.set(r, l.Select(chosen, v, l.get(r)))
		}
	}
}
