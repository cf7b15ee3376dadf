package gputest

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
)

// Only the CPU back end can find a descriptor that the program has made, so the
// program looks at its own texels' metadata.
func TestClearsBehindAChosenDescriptor(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const swizzleR, compressed, code = 27, 1 << 21, `
			v_mov_b32 v3, 0
			global_store_dword v3, v6, s[0:1] offset:24` + publish + `
			s_dcache_inv
			s_load_dwordx8 s[8:15], s[0:1], 0` + wait + `
			image_load v20, v[4:5], s[8:15] dmask:0x1 dim:2D`
		dcc := slices.Repeat([]uint32{0xffff_ffff}, 1024)
		dcc[0] = 0x00ff_ffff // the tile at (8, 8) is cleared to 0
		d, at := image{at: r.place(slices.Repeat(floats(1), 1<<14)), format: r32Float, mode: swizzleR, width: 32, height: 32}.words(), r.place(dcc)
		d[7] = uint32(at >> 16)
		enables := compressed | uint32(at>>8)<<24
		r.expect(code, d, []uint32{7, 9, enables}, floats(1))
		if r.gpu.Backend() == wavelift.CPU {
			r.expect(code, d, []uint32{8, 9, enables}, floats(0))
		} else {
			r.refused(second(r.try(code, d, []uint32{8, 9, enables})), "chosen at run time")
		}
	})
}
