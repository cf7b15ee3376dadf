package job

import (
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// TestReferenceForm runs a driver's work, with its samples and draws, as it was lifted.
func TestReferenceForm(t *testing.T) {
	t.Setenv("WAVELIFT_CPU", "reference")
	for _, path := range corpusJobs(t, "driver", 49) {
		t.Run(jobName(path), func(t *testing.T) { pass(t, path, wavelift.CPU) })
	}
}

// BenchmarkCPUForms goes from loading a job to checking it.
func BenchmarkCPUForms(b *testing.B) {
	for name, path := range map[string]func(b *testing.B) string{
		"scene": func(b *testing.B) string { return filepath.Join(testenv.Root(b), "examples", "scene") },
		"llama": func(b *testing.B) string { return filepath.Join(testenv.Corpus(b, "console"), "..", "llama") },
	} {
		for _, form := range []string{"fast", "reference"} {
			b.Run(name+"/"+form, func(b *testing.B) {
				b.Setenv("WAVELIFT_CPU", form)
				for b.Loop() {
					pass(b, path(b), wavelift.CPU)
				}
			})
		}
	}
}
