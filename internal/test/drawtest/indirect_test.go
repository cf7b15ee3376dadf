package drawtest

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/pm4"
)

// argumentsOnDevice makes some words the arguments of indirect draws, by a copy that a device keeps to itself.
func (r *rig) argumentsOnDevice(words ...uint32) {
	r.vertices(whole(0))
	r.write(target1, words)
	r.packet(pm4.DMAData, 0, target1, 0, indexData, 0, 1<<16)
	r.packet(pm4.SetBase, 1, indexData, 0)
}

func TestIndirectDrawsOnTheDevice(t *testing.T) {
	// countingAndStoring counts its pixels in results, and stores a value among the arguments.
	countingAndStoring := func(r *rig, offset, value int) {
		r.program(pixelCode, fmt.Sprintf(`
			s_mov_b64 s[0:1], %#x
			s_mov_b64 s[2:3], %#x
			v_mov_b32 v2, 0
			v_mov_b32 v3, 1
			global_atomic_add v2, v3, s[0:1]
			v_mov_b32 v3, %d
			global_store_dword v2, v3, s[2:3]
		`, results, indexData+offset, value)+white)
	}
	onEachBackend(t, cases{
		"one that empties the next": func(r *rig) {
			countingAndStoring(r, 16, 0)
			r.argumentsOnDevice(3, 1, 0, 0, 3, 1, 0, 0)
			r.packet(pm4.DrawIndirectMulti, 0, 0, 0, 0, 2, 0, 0, 16, 2)
			r.must(r.submit())
			r.expect(results, size*size)
		},
		"one that writes its own instances, which stay in their register": func(r *rig) {
			countingAndStoring(r, 4, 5)
			r.argumentsOnDevice(3, 1, 0, 0)
			r.packet(pm4.DrawIndirect, 0, 0, 0, 2)
			r.packet(pm4.DrawIndexAuto, 3, 2)
			r.must(r.submit())
			r.expect(results, 2*size*size)
		},
		"an empty one with a pending clear": func(r *rig) {
			r.withDCC(0x2020_2020)
			r.argumentsOnDevice(0, 1, 0, 0)
			r.packet(pm4.DrawIndirect, 0, 0, 0, 2)
			r.must(r.submit())
			r.expect(target0, 0x1122_3344)
		},
		"an empty one whose program would be refused": func(r *rig) {
			r.write(pixelCode, []uint32{0xffff_ffff})
			r.argumentsOnDevice(0, 1, 0, 0)
			r.packet(pm4.DrawIndirect, 0, 0, 0, 2)
			r.must(r.submit())
			r.expect(target0, 0)
		},
	})
}
