package vulkan

import (
	"fmt"
	"testing"
)

// Drivers count primitives so, in every program that a query might see.
func TestACounterThatIsSwitchedOffLeavesAVertexShader(t *testing.T) {
	againstTheCPU(t, scenes{"off and on": func(s *scene) {
		s.Vertex.State.UserSGPRs = 1
		s.program(&s.Vertex, fmt.Sprintf(`
			s_bitcmp1_b32 s0, 1
			s_cbranch_scc0 counted
			s_mov_b64 s[0:1], %#x
			v_mov_b32 v8, 0
			v_mov_b32 v9, 1
			global_atomic_or v8, v9, s[0:1]
			counted:`, uint64(resultsAt))+passingOn)
		for _, switches := range []uint32{0, 2, 1, 3, 0} {
			s.write(resultsAt, make([]byte, 4))
			s.Vertex.UserData[0] = switches
			s.draw(s.triangles()...)
			s.expectVertexShader(switches&2 == 0)
			s.compare()
		}
	}})
}

func TestAConstantBufferMayEndWithinALoad(t *testing.T) {
	againstTheCPU(t, scenes{"shrinking and growing": func(s *scene) {
		const rawBuffer = 0x3101_6fac
		s.write(resultsAt, bytesOf([]float32{9, 0.125, 0.25, 0.5, 1}))
		s.Pixel.State.UserSGPRs = 4
		s.program(&s.Pixel, `s_buffer_load_dwordx4 s[8:11], s[0:3], 4
			v_mov_b32 v8, s8
			v_mov_b32 v9, s9
			v_mov_b32 v10, s10
			v_mov_b32 v11, s11`+exportV8)
		for _, size := range []uint32{64, 20, 16, 8, 0, 20} {
			copy(s.Pixel.UserData[:], []uint32{uint32(resultsAt), 0, size, rawBuffer})
			s.draw(s.triangles()...)
			s.compare()
		}
	}})
}
