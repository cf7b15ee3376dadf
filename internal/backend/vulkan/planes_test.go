package vulkan

import (
	"image"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/work"
)

// from makes the next draws take no route before one.
func (s *scene) from(first backend.Route) {
	s.StreamOut = nil
	if first == backend.CPUAssembly {
		s.StreamOut = new(work.StreamOut) // it has no buffers
	}
	s.shun(first)
}

// onEveryRoute draws other vertices by each of the four.
func (s *scene) onEveryRoute(vertices func() []sceneVertex) {
	s.Helper()
	for route := range backend.CPUAssembly + 1 {
		s.from(route)
		s.draw(vertices()...)
		s.expectRoute(route)
		s.compare()
	}
	s.from(backend.VertexShader)
}

func TestDrawUserClipPlanes(t *testing.T) {
	planes := func(s *scene) {
		s.outliers, s.tolerance = clippedOutliers, clippedTolerance
		for i := range s.Raster.Planes {
			s.Raster.Planes[i] = [4]float32{s.random.Float32() - 0.5, s.random.Float32() - 0.5, s.random.Float32() - 0.5, 0.3}
		}
	}
	againstTheCPU(t, scenes{
		"beside a distance": func(s *scene) {
			s.Raster.ClipPlanes, s.Raster.ClipDistances = 0b100101, 0b0001
			s.onEveryRoute(func() []sceneVertex {
				planes(s)
				return s.scatter(24)
			})
		},
		"that cull, with viewports": func(s *scene) {
			planes(s)
			s.Raster.Planes[1], s.Raster.CullPlanes, s.Raster.ClipPlanes, s.Raster.UsesViewport = [4]float32{1, 0, 0, -0.4}, 0b10, 0b1000, true
			s.Raster.Viewports[1] = work.Viewport{Scale: [3]float32{8, -8, 1}, Offset: [3]float32{9, 12, 0}, MaxDepth: 1, Scissor: image.Rect(3, 2, 30, 20)}
			vertices := s.scatter(48)
			for i := range vertices {
				vertices[i].place = s.random.Uint32N(2) << 16
			}
			s.draw(vertices...)
		},
	})
}
