package job

import (
	"flag"
	"regexp"
	"slices"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

var allMasked = flag.Bool("masks", false, "run the whole corpus under each mask")

// The sample has denormals, roots and f64 with no 64-bit floats, several samples, many varyings and predicates.
var maskSample = regexp.MustCompile(`^(saxpy|denormals|nbody)/w32$|^(draw-msaa|draw-varyings|draw-indirect|compute-float)/`)

// beyondMasks are the jobs that such a device refuses, and so hands to the CPU.
var beyondMasks = map[string]*regexp.Regexp{
	"intel": regexp.MustCompile(`^$`),
	"apple": regexp.MustCompile(`^(atomics|compute-atomics|logic-ops)/`),
}

func TestCorpusUnderMasks(t *testing.T) {
	paths := slices.Concat(corpusJobs(t, "kernels", 129), corpusJobs(t, "driver", 49), corpusJobs(t, "draws", 40), corpusJobs(t, "reports", 17), corpusJobs(t, "ps5", 6))
	testenv.OnEachDriver(t, func(t *testing.T) {
		for mask, beyond := range beyondMasks {
			t.Run(mask, func(t *testing.T) {
				t.Setenv(device.MaskVariable, mask)
				needs(t, wavelift.Vulkan)
				for _, path := range paths {
					name, backend := jobName(path), wavelift.Vulkan
					if !maskSample.MatchString(name) && (!*allMasked || otherBuilds.MatchString(name) && !wideWaves.MatchString(name)) {
						continue
					}
					if beyond.MatchString(name) || slices.ContainsFunc(beyondVulkan, func(scene string) bool { return name == scene+"/job" }) {
						backend = wavelift.Auto
					}
					t.Run(name, func(t *testing.T) { pass(t, path, backend) })
				}
			})
		}
	})
}
