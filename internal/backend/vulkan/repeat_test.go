package vulkan

import (
	"bytes"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
)

// The second layer of the last draw's texture has a fast clear pending.
func TestARepeatedDrawEliminatesFastClears(t *testing.T) {
	againstTheCPU(t, scenes{"exact": func(s *scene) {
		const metadataBytes, compressed = 1 << 16, 1<<21 | 1<<19
		s.program(&s.Pixel, `
			s_load_dwordx8 s[8:15], s[0:1], 0
			v_mov_b32 v2, 3
			v_mov_b32 v3, 3
			v_mov_b32 v4, 1
			image_load v[8:11], v[2:4], s[8:15] dmask:15 dim:SQ_RSRC_IMG_2D_ARRAY`+exportV8)
		s.Pixel.State.UserSGPRs = 2
		for i := range 2 {
			d := s.surface(texture.Target{Format: formatRGBA8, Selects: selectsRGBA, SwizzleMode: tiledColor, Last: 1}).Image
			d[6], d[7] = compressed, uint32(s.next>>16)
			s.write(s.next, bytes.Repeat([]byte{0xff}, metadataBytes))
			s.next += metadataBytes
			if r := metadata.ImageRange(s.Pixel.State.GPU, d); i == 1 {
				s.write(r.Start+memory.Address(r.Size/2), make([]byte, r.Size/2))
			}
			s.write(resultsAt+memory.Address(32*i), bytesOf(d[:]))
		}
		s.write(verticesAt, bytesOf(s.triangles()))
		s.Assembly.Count, s.Serial = 12, 1
		for _, i := range []uint32{0, 0, 0, 1} {
			s.Pixel.UserData[0] = uint32(resultsAt) + 32*i
			s.again()
			s.Fenced = false
		}
		s.compare()
	}})
}
