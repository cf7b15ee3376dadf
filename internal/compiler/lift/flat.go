package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
)

func init() {
	defineTransfers("global", func(l *lifter) port { return l.global(l.scalar(l.in.Addr)) })
	defineTransfers("scratch", func(l *lifter) port {
		return l.flatScratch(l.Plus(l.Add(l.scalar(l.in.Addr), l.scalar(l.in.Base)), int64(l.in.Imm)))
	})
	defineTransfers("flat", (*lifter).flat)
	define("global_load_dword_addtid", func(l *lifter) { load(4, false, wholeRegister)(l, l.global(l.Up(l.Lane(), 2))) })
	define("global_store_dword_addtid", func(l *lifter) { store(4, wholeRegister)(l, l.global(l.Up(l.Lane(), 2))) })
}

// global takes a pointer, or an offset from the scalar base.
func (l *lifter) global(vector ir.Value) port {
	address := l.Widen(vector)
	if l.in.Base.Dwords != 0 {
		address = l.Add(l.Widen(l.scalar(l.in.Base)), address)
	}
	return l.direct(ir.Global, l.Plus(address, int64(l.in.Imm)))
}

// flatScratch addresses scratch from the flat scratch base. The wave's scratch
// starts where the program first puts that base, and later writes move the
// base within it.
func (l *lifter) flatScratch(offset ir.Value) port {
	return l.scratch(l.Add(offset, l.perLane(l.Sub(l.get(scratchBase), l.get(scratchOrigin)))))
}

// flat tests the apertures before it adds the immediate, as the hardware does.
func (l *lifter) flat() port {
	pointer := l.scalar(l.in.Addr)
	aperture, offset := l.High(pointer), l.Plus(l.Low(pointer), int64(l.in.Imm))
	return l.either(l.Is(aperture, uint64(work.SharedAperture)), l.lds(offset),
		l.either(l.Is(aperture, uint64(work.PrivateAperture)), l.flatScratch(offset), l.global(pointer)))
}
