package job

import (
	"encoding/binary"
	"flag"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func corpusJobs(t *testing.T, corpus string, least int) []string {
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t, corpus), "*", "*.toml"))
	if err != nil || len(paths) < least {
		t.Fatalf("corpus %s has %d jobs, want %d: %v", corpus, len(paths), least, err)
	}
	return paths
}

// pass runs a job, whose expectations must hold.
func pass(t testing.TB, path string, backend wavelift.Backend, keep ...string) *Report {
	return passWith(t, path, wavelift.Options{Backend: backend}, keep...)
}

func passWith(t testing.TB, path string, o wavelift.Options, keep ...string) *Report {
	j, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	report, err := j.Run(t.Context(), o, keep...)
	switch {
	case err != nil:
		t.Fatal(err)
	case report.Status != OK && report.Stop != nil:
		t.Fatal(report.Stop.Err)
	case report.Status != OK:
		t.Fatal(strings.Join(report.Mismatches, "\n"))
	}
	return report
}

func onEachBackend(t *testing.T, test func(t *testing.T, backend wavelift.Backend)) {
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		needs(t, backend)
		test(t, backend)
	})
}

func needs(t *testing.T, backend wavelift.Backend) {
	gpu, err := wavelift.Open(wavelift.Options{Backend: backend})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	gpu.Close()
}

func jobName(path string) string {
	return filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".toml")
}

var allJobs = flag.Bool("all", false, "run every job on Vulkan, which takes each lavapipe up to ten minutes of processor time")

// By default a device gets one build of each kernel, wave64 too where lanes
// meet, and not the few programs that lavapipe takes longest to compile.
var (
	otherBuilds = regexp.MustCompile(`/(o0|gfx1013|w64)$|^(library_math|sha256|default-cubes|default-mesh-culling)/|^measured/(texture-[^mt]|target-(integer|two|one))`)
	wideWaves   = regexp.MustCompile(`^(wave_\w+|reduce|scan)/w64$`)
)

func TestCorpus(t *testing.T) {
	examples, _ := filepath.Glob(filepath.Join(testenv.Root(t), "examples", "*", defaultName))
	paths := slices.Concat(corpusJobs(t, "kernels", 129), corpusJobs(t, "driver", 49), corpusJobs(t, "ps5", 75), examples)
	onEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			if name := jobName(path); backend == wavelift.Vulkan && !*allJobs && otherBuilds.MatchString(name) && !wideWaves.MatchString(name) {
				continue
			}
			t.Run(jobName(path), func(t *testing.T) {
				t.Parallel()
				pass(t, path, backend)
			})
		}
	})
}

func TestReports(t *testing.T) {
	paths := corpusJobs(t, "reports", 17)
	onEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			t.Run(jobName(path), func(t *testing.T) {
				t.Parallel()
				pass(t, path, backend)
			})
		}
	})
}

func TestStreamsOfTheConsolesLibrary(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.SharedCorpus(t, "reports"), "agc-*", defaultName))
	if len(paths) < 7 {
		t.Fatalf("there are %d jobs, want 7", len(paths))
	}
	onEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			t.Run(jobName(path), func(t *testing.T) { pass(t, path, backend) })
		}
	})
}

func TestCorpusWithTheHostFilter(t *testing.T) {
	samples := regexp.MustCompile(`image|textur|^draw-cubes`)
	paths := slices.DeleteFunc(corpusJobs(t, "driver", 49), func(path string) bool { return !*allJobs && !samples.MatchString(jobName(path)) })
	testenv.OnEachDriver(t, func(t *testing.T) {
		needs(t, wavelift.Vulkan)
		for _, path := range paths {
			t.Run(jobName(path), func(t *testing.T) {
				t.Parallel()
				passWith(t, path, wavelift.Options{Backend: wavelift.Vulkan, Filter: wavelift.FilterHost})
			})
		}
	})
}

var allScenes = flag.Bool("scenes", false, "run the draws corpus on Vulkan too, which takes lavapipe minutes to compile")

// beyondVulkan are the scenes that a device may refuse, and so hand to the CPU.
var beyondVulkan = []string{"depth-bounds", "eight-more-targets", "eight-targets", "sample-shading-8x", "stencil-export"}

func TestScenes(t *testing.T) {
	paths := corpusJobs(t, "draws", 40)
	test := func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			t.Run(jobName(path), func(t *testing.T) {
				t.Parallel()
				if backend == wavelift.Vulkan && slices.Contains(beyondVulkan, filepath.Base(filepath.Dir(path))) {
					pass(t, path, wavelift.Auto)
				} else {
					pass(t, path, backend)
				}
			})
		}
	}
	if *allScenes {
		onEachBackend(t, test)
	} else {
		test(t, wavelift.CPU)
	}
}

func BenchmarkFrame(b *testing.B) {
	for name, folder := range map[string]func(b *testing.B) string{
		"scene": func(b *testing.B) string { return filepath.Join(testenv.Root(b), "examples") },
		"cube":  func(b *testing.B) string { return testenv.Corpus(b, "console") },
	} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(folder(b), name)
			for b.Loop() {
				pass(b, path, wavelift.CPU)
			}
		})
	}
}

func TestConsole(t *testing.T) {
	paths := corpusJobs(t, "console", 4)
	onEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			t.Run(jobName(path), func(t *testing.T) {
				if !strings.HasPrefix(jobName(path), "cube") {
					pass(t, path, backend)
					return
				}
				const background, measured = 0xff0d121f, 580_402
				drawn, slack := 0, 0
				for pixel := range slices.Chunk(pass(t, path, backend, "readback").Memory["readback"][:4*1920*1080], 4) {
					if binary.LittleEndian.Uint32(pixel) != background {
						drawn++
					}
				}
				if backend != wavelift.CPU { // the host rasterises
					slack = 20
				}
				if drawn < measured-slack || drawn > measured+slack {
					t.Errorf("the cube covers %d pixels, and %d on the console", drawn, measured)
				}
			})
		}
	})
}

func TestBenchJobsLoad(t *testing.T) {
	for _, path := range corpusJobs(t, "bench", 10) {
		if _, err := Load(path); err != nil {
			t.Error(err)
		}
	}
}
