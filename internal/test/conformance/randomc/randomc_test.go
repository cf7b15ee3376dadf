package randomc

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first program")
	programs  = flag.Uint64("programs", 2, "how many random programs to try")
	allBuilds = flag.Bool("all", false, "compile each program in every way, not in one")
	onVulkan  = flag.String("vulkan", `(bignum|labels)\b`, "run the jobs that match this on Vulkan too; lavapipe takes minutes to compile some")
	withSDWA  = flag.Bool("sdwa", false, "let clang use SDWA in random programs, which it sometimes gets wrong")
	save      = flag.String("save", "", "keep the jobs in this folder")
)

func TestRandomPrograms(t *testing.T) {
	runJobs(t, "random", func(w *workshop) {
		for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
			w.add(fmt.Sprint("seed-", seed), generate(seed), withoutSDWA(buildsFor(seed, len(builds)))...)
		}
	})
}

func TestKernels(t *testing.T) {
	runJobs(t, "kernels", func(w *workshop) {
		paths, _ := filepath.Glob("testdata/kernels/*.c")
		for i, path := range paths {
			source, err := os.ReadFile(path)
			w.must(err)
			w.add(strings.TrimSuffix(filepath.Base(path), ".c"), string(source), buildsFor(uint64(i), 2)...)
		}
		source, err := os.ReadFile("testdata/spilled-pointer.c")
		w.must(err)
		w.add("spilled-pointer", string(source), builds[2])
	})
}

// buildsFor gives each program in turn one of the first builds.
func buildsFor(n uint64, first int) []build {
	if *allBuilds {
		return builds
	}
	return builds[n%uint64(first):][:1]
}

// withoutSDWA avoids a fault of clang 19. Given a byte of a word of a register,
// it selects the whole word, and C cannot keep that from arising.
func withoutSDWA(some []build) []build {
	if *withSDWA {
		return some
	}
	some = slices.Clone(some)
	for i := range some {
		some[i].flags += " -mllvm -amdgpu-sdwa-peephole=0"
	}
	return some
}

// jobsEnv tells the process of each driver where its parent has put the jobs.
const jobsEnv = "WAVELIFT_TEST_JOBS"

func runJobs(t *testing.T, name string, fill func(*workshop)) {
	if runtime.GOOS != "linux" {
		t.Skip("the host's side of the programs is written for Linux")
	}
	if os.Getenv(jobsEnv) == "" {
		dir := t.TempDir()
		if *save != "" {
			dir = filepath.Join(*save, name)
		}
		fill(newWorkshop(t, dir))
		t.Setenv(jobsEnv, dir)
	}
	paths, _ := filepath.Glob(filepath.Join(os.Getenv(jobsEnv), "*", "*.toml"))
	if len(paths) == 0 {
		t.Fatal("no jobs were made")
	}
	testenv.OnEachBackend(t, func(t *testing.T, backend wavelift.Backend) {
		wanted := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return backend == wavelift.Vulkan && !regexp.MustCompile(*onVulkan).MatchString(path)
		})
		if len(wanted) == 0 {
			t.Skip("no job matches -vulkan")
		}
		for _, path := range wanted {
			j, err := job.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			switch report, err := j.Run(t.Context(), wavelift.Options{Backend: backend}); {
			case err != nil && backend == wavelift.Vulkan:
				testenv.Missing(t, err.Error())
			case err != nil:
				t.Fatal(err)
			case report.Status != job.OK:
				t.Errorf("%s: %s %v %v", path, report.Status, report.Mismatches, report.Stop)
			}
		}
	})
}
