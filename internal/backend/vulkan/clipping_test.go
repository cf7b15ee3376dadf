package vulkan

import (
	"image"
	"testing"

	"github.com/wavelift/wavelift/internal/work"
)

func TestWhatTheHostCuts(t *testing.T) {
	againstTheCPU(t, scenes{
		"a vast triangle that ends in the first tile of a large area": func(s *scene) {
			s.Colors[0], s.Shaded, s.Raster.GuardBand = work.ColorTarget{}, false, [2]float32{512, 512}
			s.Raster.Viewports[0].Scissor = image.Rect(0, 0, 1920, 1080)
			s.draw(s.corner(40, 40), s.corner(-7000, 40), s.corner(40, -7000))
		},
		"an upright edge in perspective, with varyings that have none": func(s *scene) {
			s.inputs(work.HasLinearCenter)
			vertices := []sceneVertex{s.corner(4, 0), s.corner(4, 20), s.corner(36, 20)}
			vertices[0].position[2], vertices[1].position[2], vertices[2].position[2] = -0.5, 0.5, 0.5
			for i := range vertices[0].position {
				vertices[0].position[i] *= 4
			}
			s.draw(vertices...)
		},
	})
}
