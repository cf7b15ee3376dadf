package lift

import (
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// The hardware registers that a program may use.
const (
	hwMode      = 1
	hwApertures = 15
	hwScratchLo = 20
	hwScratchHi = 21
	hwPacker    = 25
	hwCycles    = 29
)

func nothing(*lifter) {}

func init() {
	// Every access is complete before the next instruction, so waits are met,
	// and hints about timing and caches change nothing.
	define(`s_nop v_nop ds_nop s_waitcnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt s_waitcnt_depctr s_wait_idle
		s_clause s_inst_prefetch s_icache_inv s_sleep s_wakeup s_setprio s_version v_pipeflush v_clrexcp
		s_incperflevel s_decperflevel s_ttracedata s_ttracedata_imm s_atc_probe s_atc_probe_buffer`, nothing)
	for names, kind := range map[string]ir.FenceKind{
		"s_waitcnt_vscnt s_dcache_wb": ir.Release,
		"buffer_gl0_inv":              ir.AcquireGroup,
		"buffer_gl1_inv s_gl1_inv":    ir.AcquireDevice,
		"s_dcache_inv":                ir.AcquireScalar,
	} {
		define(names, func(l *lifter) { l.Value(ir.Fence, ir.Void, uint64(kind)) })
	}
	define("s_barrier", func(l *lifter) { l.Value(ir.Barrier, ir.Void, 0) })
	define("s_get_waveid_in_workgroup", func(l *lifter) { l.set(l.in.Dst.Reg, l.waveIndex()) })

	define("s_round_mode", func(l *lifter) { l.setField(modeRegister, 0, 4, l.Word(uint32(l.in.Imm))) })
	define("s_denorm_mode", func(l *lifter) { l.setField(modeRegister, 4, 4, l.Word(uint32(l.in.Imm))) })
	define("s_getreg_b32", (*lifter).readHardwareRegister)
	define("s_setreg_b32 s_setreg_imm32_b32", (*lifter).writeHardwareRegister)
}

func (l *lifter) hardwareField() (id, start, width uint32) {
	imm := uint32(l.in.Imm)
	start = imm >> 6 & 31
	return imm & 63, start, min(imm>>11&31+1, 32-start)
}

func (l *lifter) setField(r isa.Reg, start, width uint32, v ir.Value) {
	mask := (uint64(1)<<width - 1) << start
	l.set(r, l.Or(l.Masked(l.get(r), ^mask), l.Masked(l.Up(v, start), mask)))
}

func (l *lifter) readHardwareRegister() {
	id, start, width := l.hardwareField()
	var v ir.Value
	switch id {
	case hwMode:
		v = l.mode()
	case hwCycles:
		v = l.cycleCounter()
	case hwApertures:
		v = l.Word(work.SharedAperture | work.PrivateAperture>>16)
	case hwScratchLo, hwScratchHi:
		v = l.get(scratchBase + isa.Reg(id-hwScratchLo))
	default:
		l.refuse("reading hardware register %d is not supported", id)
		return
	}
	l.set(l.in.Dst.Reg, l.Bits(v, start, width))
}

func (l *lifter) writeHardwareRegister() {
	id, start, width := l.hardwareField()
	v := l.scalar(l.in.Src[0])
	switch id {
	case hwMode:
		l.setField(modeRegister, start, width, l.Value(ir.Known, ir.I32, ir.Required, v))
	case hwScratchLo, hwScratchHi:
		half := isa.Reg(id - hwScratchLo)
		l.setField(scratchBase+half, start, width, v)
		placed := l.NonZero(l.get(scratchPlaced + half))
		l.set(scratchOrigin+half, l.Select(placed, l.get(scratchOrigin+half), l.get(scratchBase+half)))
		l.set(scratchPlaced+half, l.Word(1))
	case hwPacker:
		l.pollsOverlap()
	default:
		l.refuse("writing hardware register %d is not supported", id)
	}
}

var noOverlap = ir.Problem{What: "asking which ordered waves have ended, in a wave that overlaps none, is not supported"}

// pollsOverlap is for the code with which an ordered pixel program waits for earlier waves. It never runs.
func (l *lifter) pollsOverlap() {
	if !l.state.Ordered {
		l.refuse("%v for ordered pixel shading is not supported without PRIMITIVE_ORDERED_PIXEL_SHADER", l.in.Opcode)
	}
	l.Stop(l.Truth(true), noOverlap, l.Word(0))
}
