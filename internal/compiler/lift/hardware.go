package lift

import (
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// These instructions are about the chip itself, not about data.

// clockStep is how far the clock moves between two readings. At the 100 MHz of
// s_memrealtime it is 10 microseconds, so a loop that waits for a time ends soon.
const clockStep = 1000

func init() {
	defineRefused("s_rfe_b64 s_endpgm_saved", "it is for trap handlers, and there are none")
	defineRefused("s_setkill s_sethalt s_sendmsghalt", "it hands the wave to a debugger")
	defineRefused("ds_gws_init ds_gws_barrier ds_gws_sema_v ds_gws_sema_p ds_gws_sema_br ds_gws_sema_release_all",
		"it waits for other workgroups, which a host need not run at the same time")

	// Pixels are shaded in order anyway, and stores are never held back.
	defineFlow("s_endpgm_ordered_ps_done", stays, func(l *lifter) { l.ended = true })
	define("s_dcache_discard s_dcache_discard_x2", nothing)

	define("s_memtime s_memrealtime", func(l *lifter) { l.setWide(l.in.Dst.Reg, l.readClock()) })
	approximate("s_memtime s_memrealtime", "a count that all waves share, which rises by 1,000 at each reading")
}

// readClock counts the readings of all waves, so that none is earlier than one before it.
func (l *lifter) readClock() ir.Value {
	clock := l.direct(ir.Global, l.Long(uint64(work.Clock)))
	before := l.atomicOn(clock, atomic.Add, 8, l.oneLane(), []ir.Value{l.Word(clockStep), l.Word(0)})
	return l.Plus(l.joined(l.fromOneLane(before)), clockStep)
}

// cycleCounter is the hardware register SHADER_CYCLES, which only gfx1030 has.
func (l *lifter) cycleCounter() ir.Value {
	if l.state.GPU.Chip != isa.GFX1030 {
		l.refuse("%v has no cycle counter", l.state.GPU.Chip)
	}
	return l.Bits(l.Low(l.readClock()), 0, 20)
}
