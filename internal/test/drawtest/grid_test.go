package drawtest

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/pm4"
)

// A device snaps vertices to 1/256 of a pixel, and these draws to 1/4096.
func TestFineGrid(t *testing.T) {
	const fine = "PA_SU_VTX_CNTL PIX_CENTER=1 ROUND_MODE=2 QUANT_MODE=7"
	from := func(left, top float32) []vertex {
		return []vertex{at(left, top, 0), at(3.25, top, 0), at(left, top+2, 0)}
	}
	onEachBackend(t, cases{
		"vertices that land on both grids": func(r *rig) {
			r.state(fine)
			r.draw(from(0.5+1.0/16384, 0)...)
			r.expectPicture("111..... 1.......")
		},
		"one that does not, after some that do": movable(func(r *rig) {
			r.state(fine)
			r.vertices(append(from(0.5, 0), from(0.5+1.0/4096, 4)...))
			r.write(indexData, []uint32{0, 1, 2, 3, 4, 5})
			r.packet(pm4.IndexType, 1)
			r.packet(pm4.DrawIndex2, 3, indexData, 0, 3, 0)
			r.packet(pm4.DrawIndex2, 3, indexData+12, 0, 3, 0)
			r.must(r.submit())
			r.expectPicture("111..... 1....... ........ ........ .11.....")
		}),
		"a program that stores runs once": movable(func(r *rig) {
			r.state(fine)
			r.program(vertexCode, fmt.Sprintf("s_mov_b64 s[0:1], %#x\nv_mov_b32 v1, 0\nv_mov_b32 v2, 1\nglobal_atomic_add v1, v2, s[0:1]", results)+passThrough)
			r.draw(from(0.5, 0)...)
			r.expect(results, 3)
		}),
	})
}
