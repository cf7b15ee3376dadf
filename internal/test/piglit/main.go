//go:build linux

// Piglit runs tests of the OpenGL suite piglit on the virtual Radeon, and fails if one
// goes wrong that known.txt does not list. docs/piglit.md says how to use it.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/wavelift/wavelift/internal/test/suite"
)

//go:embed known.txt
var knownText string

var known = suite.ParseKnown(knownText)

func main() {
	r := runner{limits: suite.Limits{Time: time.Minute, MiB: 2048}}
	flag.StringVar(&r.wavelift, "wavelift", "wavelift", "the `command`")
	flag.StringVar(&r.gl, "gl", "radeonsi", "the OpenGL `driver`: radeonsi or zink")
	flag.StringVar(&r.backend, "backend", "cpu", "wavelift's back `end`, or llvmpipe for that driver and no wavelift")
	flag.StringVar(&r.mesa, "mesa", "", "a `folder` from .ci/debian, for its Mesa in place of the system's")
	flag.StringVar(&r.root, "piglit", "/usr/lib/x86_64-linux-gnu/piglit", "piglit's `folder`")
	flag.StringVar(&r.logs, "logs", "", "keep the output of the tests that go wrong in this `folder`")
	r.limits.AddFlags()
	seed := flag.Uint64("seed", 1, "chooses the sample")
	programs := flag.Int("quick_gl", -1, "how `many` tests of this profile; all if negative")
	shaders := flag.Int("quick_shader", -1, "how `many` tests of this profile; all if negative")
	kernels := flag.Int("cl", 0, "how `many` tests of OpenCL, with the driver that the -mesa folder has; all if negative")
	match := flag.String("run", "", "take only the tests whose names match this `regexp`")
	earlier := flag.String("after", "", "leave out the tests that went well, or as known, in this `file` of earlier output")
	workers := flag.Int("j", 1, "how `many` tests run at once")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	tests, err := choose(r.root, *match, *seed, map[string]int{"quick_gl": *programs, "quick_shader": *shaders, "cl": *kernels})
	if err == nil && *earlier != "" {
		tests, err = leftAfter(*earlier, tests)
	}
	if err == nil {
		err = r.runAll(ctx, tests, max(*workers, 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "piglit:", err)
		os.Exit(1)
	}
}

func choose(root, match string, seed uint64, counts map[string]int) (chosen []test, err error) {
	wanted, err := regexp.Compile(match)
	if err != nil {
		return nil, err
	}
	for _, profile := range slices.Sorted(maps.Keys(counts)) {
		tests, err := readProfile(root, profile)
		if err != nil {
			return nil, err
		}
		tests = slices.DeleteFunc(tests, func(t test) bool { return !wanted.MatchString(t.name) || known.LeavesOut(t.name) })
		chosen = append(chosen, sample(tests, seed, counts[profile])...)
	}
	if len(chosen) == 0 {
		return nil, errors.New("no test was chosen")
	}
	return chosen, nil
}

// leftAfter drops the tests that an earlier run has finished.
func leftAfter(file string, tests []test) ([]test, error) {
	finished, err := suite.Finished(file)
	return slices.DeleteFunc(tests, func(t test) bool { return finished[t.name] }), err
}

// runAll prints a line for each test, and then the totals.
func (r *runner) runAll(ctx context.Context, tests []test, workers int) error {
	end, err := r.start(ctx)
	if err != nil {
		return err
	}
	defer end()

	batches, results := make(chan []test), make(chan suite.Result)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for batch := range batches {
				r.runBatch(ctx, batch, results)
			}
		})
	}
	go func() {
		for _, batch := range inBatches(tests) {
			batches <- batch
		}
		close(batches)
		running.Wait()
		close(results)
	}()

	tally := suite.Tally{Known: known, Where: []string{r.gl, r.backend}}
	for res := range results {
		tally.Add(res)
	}
	return cmp.Or(ctx.Err(), tally.Close())
}
