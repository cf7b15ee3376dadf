package gputest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
)

// inALoop samples often enough for a device to make a quad table.
const inALoop = `
	s_mov_b32 s30, 3
again:
	image_sample_lz v20, v[4:5]` + operands2D + `
	s_waitcnt vmcnt(0)
	%s
	s_sub_u32 s30, s30, 1
	s_cmp_lg_u32 s30, 0
	s_cbranch_scc1 again
	buffer_store_dword v20, off, s[20:23], 0
	s_endpgm`

// However an image changes, a dispatch that samples it often sees the change.
func TestOftenSampledImagesStayCurrent(t *testing.T) {
	onEachBackend(t, func(r *rig) {
		const store = "image_store v6, v[7:8], s[8:15] dmask:0x1 dim:2D unorm"
		i := image{at: r.rows(floats(1, 2), floats(3, 4)), format: r32Float, width: 2, height: 2}
		out := buffer{at: r.counting(1), records: 4, check: checkOffset}
		expect := func(inTurn string, want float32) {
			r.Helper()
			r.run(fmt.Sprintf(inALoop, inTurn), slices.Concat(i.with(sampler{linear: true}), out.words()), slices.Repeat([][]uint32{floats(0.5, 0.5, 17)}, 64)...)
			r.expectMemory(out.at, floats(want)...)
		}
		expect("", 2.5)
		if err := r.gpu.Write(i.at, bytesOf(floats(5))); err != nil {
			r.Fatal(err)
		}
		expect("", 3.5)
		r.run(store, i.words(), floats(0, 0, 9))
		expect("", 4.5)
		expect(store+publish, 6.5)
		expect("", 6.5)

		// More images than a device keeps tables of.
		rows := make([][]uint32, 70)
		for n := range rows {
			rows[n] = floats(float32(n), float32(n+1))
		}
		first := r.rows(rows...)
		for n := range 2 * len(rows) {
			n %= len(rows)
			i.at, i.height = first+wavelift.Address(4*linearRowSize*n), 1
			expect("", float32(n)+0.5)
		}
	})
}
