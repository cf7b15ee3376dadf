package vulkan

import (
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
)

func TestDrawLayers(t *testing.T) {
	layered := func(s *scene) func() []sceneVertex {
		s.Raster.UsesLayer = true
		s.inputs(work.HasPerspectiveCenter | work.HasAncillary)
		s.program(&s.Pixel, interpolating(0, 8)+"v_bfe_u32 v2, v2, 16, 13\nv_cvt_f32_u32 v11, v2\nexp mrt1 v11, v8, v9, v10"+exportV8)
		return func() []sceneVertex {
			vertices := s.scatter(75)
			for i := range vertices {
				vertices[i].place = s.random.Uint32N(6)
			}
			return vertices
		}
	}
	color := func(s *scene, i int, first, last uint32) {
		s.color(i, formatRGBA32Float, selectsRGBA).Surface = s.surface(texture.Target{Format: formatRGBA32Float, Selects: selectsRGBA, SwizzleMode: tiledColor, First: first, Last: last})
	}
	againstTheCPU(t, scenes{
		"a pixel sees the layer that was exported": func(s *scene) {
			color(s, 0, 0, 1)
			s.onEveryRoute(layered(s))
		},
		"two draws with no fence": func(s *scene) {
			s.device.sched.SerialDraws = false // so the second runs ahead of the first's pass
			defer func() { s.device.sched.SerialDraws = true }()
			color(s, 0, 1, 4)
			color(s, 1, 0, 1)
			s.write(verticesAt, bytesOf(layered(s)()))
			s.Assembly.Count, s.Fenced = 3, false
			for i := range uint32(8) {
				s.Assembly.IndexOffset = 3 * i
				s.again()
			}
		},
		"each target has its own last": func(s *scene) {
			color(s, 0, 1, 4)
			color(s, 1, 0, 1)
			s.Tests.Depth = s.surface(texture.Target{Format: formatR32Float, Selects: selectsRed, SwizzleMode: tiledDepth, Last: 2})
			s.Tests.DepthTest, s.Tests.WritesDepth = work.Less, true
			vertices := layered(s)
			s.draw(vertices()...)
			s.expectRoute(backend.ComputeShader)
			s.from(backend.CPUAssembly)
			s.Raster.ProvokingLast, s.Tests.DepthTest = true, work.Always
			s.draw(vertices()...)
		},
	})
}
