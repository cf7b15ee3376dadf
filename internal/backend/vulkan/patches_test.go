package vulkan

import (
	"fmt"
	"math"
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Each hull program leaves a colour in the same place, for its domain program.
func TestPatchesKeepTheirRingsUntilTheyAreDrawn(t *testing.T) {
	twoDraws := func(secondOnTheCPU bool) func(*scene) {
		return func(s *scene) {
			s.Hull.State = s.Vertex.State
			s.Hull.State.Graphics = work.Graphics{Stage: work.Hull}
			s.Hull.State.UserSGPRs, s.Vertex.State.UserSGPRs, s.Vertex.State.Tessellated, s.Vertex.State.Vectors = 1, 1, true, [3]bool{}
			s.Assembly.Topology, s.Assembly.Count = work.Patches, 3
			s.Tessellation = work.Tessellation{InputPoints: 3, OutputPoints: 3, GroupPatches: 1, Domain: work.TriangleDomain, MaxFactor: 64,
				Factors: memory.Range{Start: resultsAt, Size: 64}, Buffers: 2, BufferBytes: 256}
			rings := fmt.Sprintf("s_mov_b64 s[10:11], %#x", uint64(resultsAt))
			s.program(&s.Hull, "v_mov_b32 v12, s8\n"+rings+`
				v_mov_b32 v0, 0
				v_mov_b32 v8, 1.0
				v_mov_b32 v9, 1.0
				v_mov_b32 v10, 1.0
				v_mov_b32 v11, 1.0
				global_store_dwordx4 v0, v[8:11], s[10:11]
				global_store_dword v0, v12, s[10:11] offset:256`)
			s.program(&s.Vertex, rings+`
				v_add_f32 v4, s0, v0
				v_add_f32 v5, -1.0, v1
				v_mov_b32 v6, 0
				v_mov_b32 v7, 1.0
				global_load_dword v8, v6, s[10:11] offset:256
				exp pos0 v4, v5, v6, v7 done
				exp param0 v8, v8, v8, v8
				exp param1 v8, v8, v8, v8`)
			draw := func(color, x float32, first bool) {
				s.Hull.UserData[0], s.Vertex.UserData[0] = math.Float32bits(color), math.Float32bits(x)
				s.Assembly.Unshared, s.Fenced = secondOnTheCPU && !first, first
				s.again()
			}
			for range 2 {
				draw(0.25, -1, true)
				draw(0.75, 0, false)
			}
			s.compare()
		}
	}
	againstTheCPU(t, scenes{"on the device": twoDraws(false), "the second on the CPU": twoDraws(true)})
}
