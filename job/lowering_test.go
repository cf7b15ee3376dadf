package job

import (
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestPlainKernelsAreLaneLocal(t *testing.T) {
	onEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		want := map[wavelift.Backend]string{wavelift.CPU: "interpreted", wavelift.Vulkan: "lane-local"}[backend]
		for _, kernel := range []string{"saxpy", "sgemm", "mandelbrot"} {
			for _, build := range []string{"w32.toml", "w64.toml"} {
				programs := pass(t, filepath.Join(testenv.Corpus(t, "kernels"), kernel, build), backend).Programs
				if len(programs) != 1 || programs[0].Lowering != want {
					t.Errorf("%s/%s: got %+v, want %s", kernel, build, programs, want)
				}
			}
		}
	})
}
