package gputest

import (
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/pm4"
)

// Adding zero keeps a denormal or flushes it, as bits 5:4 of the mode say.
const (
	denormal   = 1
	denormals  = "hwreg(HW_REG_MODE, 4, 2)"
	addToZero  = "\nv_add_f32 v20, 0, v4"
	addToZero2 = "\nv_add_f32 v21, 0, v4"
)

func TestModeWritesThatAreKnown(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		r.expect("s_setreg_imm32_b32 "+denormals+", 0"+addToZero+"\ns_mov_b32 s30, 3\ns_setreg_b32 "+denormals+", s30"+addToZero2,
			nil, []uint32{denormal}, []uint32{0, denormal})
		// What the user data leads to is known at translation too.
		r.expect("s_setreg_b32 "+denormals+", s8"+addToZero, []uint32{0}, []uint32{denormal}, []uint32{0})
		r.expect("s_setreg_b32 "+denormals+", s8"+addToZero, []uint32{3}, []uint32{denormal}, []uint32{denormal})
	})
}

func TestAModeWriteThatIsNotKnown(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const code = "v_readfirstlane_b32 s30, v5\ns_setreg_b32 " + denormals + ", s30" + addToZero
		if r.gpu.Backend() == wavelift.Vulkan {
			r.expectRefusal(code, nil, "s_setreg_b32", "mode")
			return
		}
		r.expect(code, nil, []uint32{denormal, 0}, []uint32{0})
		r.expect(code, nil, []uint32{denormal, 3}, []uint32{denormal})
	})
}

func TestWritingTheFlatScratchBase(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const oneKiBForEachOf32Waves = 1<<12 | 32
		r.scratch, r.before = true, []pm4.Packet{set("COMPUTE_TMPRING_SIZE", oneKiBForEachOf32Waves)}
		ring := r.place(make([]uint32, 32<<10/4))
		for lane, got := range r.run(`
			s_add_u32 s30, s8, s7
			s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s30
			s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s9
			v_mov_b32 v3, 8
			scratch_store_dword v3, v4, off
			s_waitcnt_vscnt null, 0
			scratch_load_dword v20, v3, off
			s_getreg_b32 s31, hwreg(HW_REG_FLAT_SCR_HI)
			v_mov_b32 v21, s31`, []uint32{uint32(ring), uint32(ring >> 32)}, []uint32{7}, []uint32{8}) {
			if got[0] != uint32(7+lane) || got[1] != uint32(ring>>32) {
				r.Errorf("lane %d gives %x", lane, got[:2])
			}
		}
	})
}
