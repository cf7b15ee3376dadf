package vulkan

import (
	"testing"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/work"
)

// A host image outlives the guest's, so it may hold a plane or a layer whose memory
// has become another target of the same draw.
func TestATargetInTheUnusedPartOfAnother(t *testing.T) {
	reuse := func(s *scene, unused, depth work.Surface) {
		s.surfaces = nil // all bytes are compared exactly
		earlier := s.Tests
		drawEarlier := func() {
			s.Colors[0], s.Tests, s.Shaded, s.Fenced = work.ColorTarget{}, earlier, false, true
			vertices := []sceneVertex{s.corner(0, 0), s.corner(99, 0), s.corner(0, 99)}
			for i := range vertices {
				vertices[i].position[2], vertices[i].place = 0.25, earlier.Depth.Layers-1
			}
			s.draw(vertices...)
		}
		drawEarlier()

		color := depth
		color.Image = texture.Target{Address: uint64(bytesOfSurface(&unused).Start), Format: formatRGBA8, Selects: selectsRGBA,
			SwizzleMode: tiledColor, Width: sceneWidth, Height: sceneHeight}.Descriptor()
		s.Colors[0], s.Tests, s.Shaded = work.ColorTarget{Surface: color, Mask: 15, Logic: work.LogicCopy}, work.Tests{Depth: depth, DepthTest: work.Always}, true
		s.paint(100, 0.25)
		s.paint(20, 0.75)
		detiles := s.device.Stats().Detiles
		s.again()
		if now := s.device.Stats().Detiles; now != detiles {
			s.Errorf("a further draw took %d detiles", now-detiles)
		}
		drawEarlier()
	}
	againstTheCPU(t, scenes{
		"its stencils": func(s *scene) {
			invert := work.StencilTest{Test: work.Always, Pass: work.Invert, WriteMask: 0x0f}
			s.depth(formatR32Float, work.Always)
			s.stencil(invert, invert)
			reuse(s, s.Tests.Stencil, s.Tests.Depth)
		},
		"its second layer": func(s *scene) {
			both := s.surface(texture.Target{Format: formatR16Unorm, Selects: selectsRed, SwizzleMode: tiledDepth, Last: 1})
			s.Tests, s.Raster.UsesLayer = work.Tests{Depth: both, DepthTest: work.Less, WritesDepth: true}, true
			first, second := both, both
			first.Image[4], first.Layers, second.Image[4], second.Layers = 0, 1, 1<<16|1, 1
			reuse(s, second, first)
		},
	})
}
