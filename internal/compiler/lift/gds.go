package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

func init() { define("ds_ordered_count", (*lifter).orderedCount) }

// dataShare is a port for a DS instruction: to LDS, or with the gds flag to the
// part of the global data share whose start and size are the halves of M0.
func (l *lifter) dataShare(address ir.Value) port {
	if !l.has(isa.GDS) {
		return l.lds(address)
	}
	return l.gds(address, l.Masked(l.get(isa.M0), 0xffff))
}

// gds gives zero and drops stores beyond a size, as LDS does.
func (l *lifter) gds(address, size ir.Value) port {
	return l.dwordwise(address, func(l *lifter, op ir.Op, a ir.Access, lanes, within ir.Value, data []ir.Value) []ir.Value {
		at := l.Add(l.Down(l.get(isa.M0), 16), within)
		if op == ir.Atomic {
			at = l.Masked(at, -uint64(a.Bytes))
		}
		a.Flags |= ir.Coherent
		lanes = l.And(lanes, l.And(l.LtU(within, size), l.fits(at, a, work.GDSBytes)))
		return l.direct(ir.Global, l.Add(l.Long(uint64(work.GDS)), l.Widen(at)))(op, a, lanes, data...)
	})
}

// counterAt is the port of ds_append and ds_consume, whose address is in M0.
func (l *lifter) counterAt(offset int64) port {
	if l.has(isa.GDS) {
		return l.gds(l.Word(uint32(offset)), l.Word(work.GDSBytes))
	}
	return l.lds(l.Plus(l.Masked(l.get(isa.M0), 0xffff), offset))
}

// orderedCount updates up to four counters, one for each of the first active
// lanes. The dispatch runs its waves in order, so none has to wait its turn.
func (l *lifter) orderedCount() {
	l.has(isa.GDS)
	if !l.state.InOrder {
		l.refuse("%v needs a dispatch with ORDERED_APPEND_ENBL", l.in.Opcode)
		return
	}
	first, count, update := int64(l.in.Imm&0xfc), uint32(l.in.Imm>>14&3+1), atomic.Add
	if l.in.Imm>>12&1 != 0 {
		update = atomic.Swap
	}
	rank := l.popCount(l.And(l.mask(isa.ExecLo), l.lowOnes(l.MaskType(), l.Lane())))
	counter := l.gds(l.Plus(l.Up(rank, 2), first), l.Word(work.GDSBytes))
	old := l.atomicOn(counter, update, 4, l.And(l.exec(), l.LtU(rank, l.Word(count))), l.words(l.in.Addr))[0]
	if count == 1 {
		old = l.Value(ir.FirstLane, ir.I32, 0, old, l.exec())
	}
	l.setVGPR(l.in.Dst.Reg, old)
}
