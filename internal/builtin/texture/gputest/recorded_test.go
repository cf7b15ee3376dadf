package gputest

import (
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

func TestRecordedScenes(t *testing.T) {
	paths := must(filepath.Glob("testdata/*/job.toml"))
	if len(paths) == 0 {
		t.Fatal("there are no jobs")
	}
	run := func(t *testing.T, backend wavelift.Backend) {
		for _, path := range paths {
			t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
				report, err := must(job.Load(path)).Run(t.Context(), wavelift.Options{Backend: backend})
				if err != nil {
					t.Fatal(err)
				} else if report.Status != job.OK {
					t.Errorf("%v: %+v %q", report.Status, report.Stop, report.Mismatches)
				}
			})
		}
	}
	if *long {
		testenv.OnEachBackend(t, run)
	} else {
		run(t, wavelift.CPU)
	}
}
