package vulkan

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

func TestStagesAreKeptOnDisk(t *testing.T) {
	t.Setenv("WAVELIFT_DUMP_IR", "")
	testenv.OnEachDriver(t, func(t *testing.T) {
		t.Setenv(diskcache.Variable, t.TempDir())
		for _, run := range []struct {
			name     string
			source   work.AttributeSource
			restored bool
		}{{"first", work.Smooth, false}, {"again", work.Smooth, true}, {"other state", work.Flat, false}} {
			s := newScene(t, backend.Options{})
			s.Attributes[0].Source = run.source
			s.program(&s.Vertex, passingOn)
			s.program(&s.Pixel, shading)
			last := &s.device.draw
			s.draw(s.triangles()...)
			s.expectVertexShader(true)
			if vertex, pixel := last.vertex.Module.Restored, last.pixel.Module.Restored; vertex != run.restored || pixel != run.restored {
				t.Errorf("%s: restored is %v for the vertex shader and %v for the fragment shader", run.name, vertex, pixel)
			}
			s.shun(backend.ComputeShader)
			s.draw(s.triangles()...)
			if got, want := last.vertex.Module.Restored, run.name != "first"; got != want {
				t.Errorf("%s: restored is %v for the compute stage", run.name, got)
			}
			s.compare()

			s.shadeEachSample("")
			if err := s.device.Record(t.Context(), &s.Draw); err == nil || !strings.Contains(err.Error(), "coverage of other samples") {
				t.Errorf("%s: a draw that must be refused gave %v", run.name, err)
			}
		}
	})
}

func TestEvictionFreesWhatWasUsedLongestAgo(t *testing.T) {
	againstTheCPU(t, scenes{"two programs": func(s *scene) {
		first := s.Pixel
		s.draw(s.triangles()...)
		s.program(&s.Pixel, "s_nop 0\n"+shading)
		s.draw(s.triangles()...)
		s.must(s.device.Finish())
		second, owned, made := s.Pixel, s.device.pipelines.Count(), s.device.Stats().Pipelines
		s.device.evict(1)
		if s.device.pipelines.Count() != owned-1 {
			s.Errorf("%d of %d pipelines are left", s.device.pipelines.Count(), owned)
		}
		for again, pixel := range []work.Dispatch{second, first} {
			s.Pixel = pixel
			s.draw(s.triangles()...)
			if s.device.Stats().Pipelines != made+again {
				s.Errorf("%d pipelines were made again, want %d", s.device.Stats().Pipelines-made, again)
			}
		}
		s.device.evict(0)
		s.eachRoute(s.triangles)
	}})
}
