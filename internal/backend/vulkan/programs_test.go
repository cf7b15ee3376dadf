package vulkan

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// ballast makes a program long enough to be kept on disk.
var ballast = strings.Repeat("v_mad_u32_u24 v40, v40, v40, v0\n", 300)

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
			s.program(&s.Vertex, ballast+passingOn)
			s.program(&s.Pixel, ballast+shading)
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

			s.shadeEachSample(ballast)
			if err := s.device.Record(t.Context(), &s.Draw); err == nil || !strings.Contains(err.Error(), "coverage of other samples") {
				t.Errorf("%s: a draw that must be refused gave %v", run.name, err)
			}
		}
	})
}

func TestASweepFreesOnlyWhatWentUnused(t *testing.T) {
	againstTheCPU(t, scenes{"two programs": func(s *scene) {
		sweep := func() int {
			s.device.sweep()
			s.must(s.device.Finish())
			return s.device.pipelines.Count()
		}
		first := s.Pixel
		s.eachRoute(s.triangles)
		s.program(&s.Pixel, "s_nop 0\n"+shading)
		s.draw(s.triangles()...)
		all := s.device.pipelines.Count()
		if left := sweep(); left != all {
			s.Errorf("the first sweep left %d of %d pipelines", left, all)
		}
		s.draw(s.triangles()...)
		// The first program had a pipeline for each route, and one for its compute stage.
		gone := 3
		if s.device.device.Caps.Mesh.Invocations != 0 {
			gone++
		}
		if left := sweep(); left != all-gone {
			s.Errorf("the second sweep left %d of %d pipelines", left, all)
		}
		s.draw(s.triangles()...)
		s.Pixel = first
		s.eachRoute(s.triangles)
		if now := s.device.pipelines.Count(); now != all {
			s.Errorf("there are %d pipelines again, want %d", now, all)
		}
	}})
}
