package vulkan

import (
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/work"
)

func TestDrawWithAliases(t *testing.T) {
	// throughAlias stores v31 at an offset in v30, loads it at its other address, and stores that plus 1 beside it.
	throughAlias := fmt.Sprintf(`
		s_mov_b64 s[10:11], %#x
		s_mov_b32 s12, s10
		s_mov_b32 s13, %#x
		global_store_dword v30, v31, s[10:11]
		global_load_dword v31, v30, s[12:13]
		v_add_nc_u32 v31, 1, v31
		global_store_dword v30, v31, s[12:13] offset:4
	`, uint64(resultsAt), secondArena>>32)
	aliased := func(draw func(*scene)) func(*scene) {
		return func(s *scene) {
			for i := range s.sides {
				_, _ = s.sides[i].space.Map(codeAt+secondArena, s.sides[i].bytes) // unless it is there
			}
			draw(s)
		}
	}
	againstTheCPU(t, scenes{
		"pixels": aliased(func(s *scene) {
			s.inputs(work.HasPerspectiveCenter | work.HasPixel)
			s.program(&s.Pixel, "v_lshrrev_b32 v30, 16, v2\nv_lshl_add_u32 v30, v30, 6, v2\nv_and_b32 v30, 0xfff, v30\nv_lshlrev_b32 v30, 3, v30\nv_add_nc_u32 v31, 7, v2"+throughAlias+shading)
			s.Colors[0].Surface.Image[0] += secondArena >> 8
			s.draw(s.corner(0, 0), s.corner(100, 0), s.corner(0, 100))
		}),
		"vertices": aliased(func(s *scene) {
			s.program(&s.Vertex, "v_lshlrev_b32 v30, 3, v0\nv_add_nc_u32 v31, 7, v0"+throughAlias+passingOn)
			s.draw(s.triangles()...)
		}),
	})
}
