//go:build linux

// Piglit runs tests of the OpenGL suite piglit on the virtual Radeon, and fails if one
// goes wrong that known.txt does not list. docs/piglit.md says how to use it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

func main() {
	var r runner
	flag.StringVar(&r.wavelift, "wavelift", "wavelift", "the `command`")
	flag.StringVar(&r.gl, "gl", "radeonsi", "the OpenGL `driver`: radeonsi or zink")
	flag.StringVar(&r.backend, "backend", "cpu", "wavelift's back `end`, or llvmpipe for that driver and no wavelift")
	flag.StringVar(&r.mesa, "mesa", "", "a `folder` from .ci/debian, for its Mesa in place of the system's")
	flag.StringVar(&r.root, "piglit", "/usr/lib/x86_64-linux-gnu/piglit", "piglit's `folder`")
	flag.StringVar(&r.logs, "logs", "", "keep the output of the tests that go wrong in this `folder`")
	flag.DurationVar(&r.limit, "limit", time.Minute, "processor `time` for each process")
	flag.Int64Var(&r.memory, "memory", 2048, "`MiB` that each process may hold")
	seed := flag.Uint64("seed", 1, "chooses the sample")
	programs := flag.Int("quick_gl", -1, "how `many` tests of this profile; all if negative")
	shaders := flag.Int("quick_shader", -1, "how `many` tests of this profile; all if negative")
	match := flag.String("run", "", "take only the tests whose names match this `regexp`")
	earlier := flag.String("after", "", "leave out the tests that went well, or as known, in this `file` of earlier output")
	workers := flag.Int("j", 1, "how `many` tests run at once")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	tests, err := choose(r.root, *match, *seed, map[string]int{"quick_gl": *programs, "quick_shader": *shaders})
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
		tests = slices.DeleteFunc(tests, func(t test) bool { return !wanted.MatchString(t.name) || known.leavesOut(t.name) })
		chosen = append(chosen, sample(tests, seed, counts[profile])...)
	}
	if len(chosen) == 0 {
		return nil, errors.New("no test was chosen")
	}
	return chosen, nil
}

// leftAfter drops the tests that an earlier run has settled.
func leftAfter(file string, tests []test) ([]test, error) {
	output, err := os.ReadFile(file)
	settled := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		if columns := strings.Split(line, "\t"); len(columns) > 2 {
			settled[columns[2]] = !result{verdict: verdict(columns[0])}.wentWrong() || strings.HasPrefix(line, knownPrefix)
		}
	}
	return slices.DeleteFunc(tests, func(t test) bool { return settled[t.name] }), err
}

const knownPrefix = "known-"

// runAll prints a line for each test, and then the totals.
func (r *runner) runAll(ctx context.Context, tests []test, workers int) error {
	end, err := r.start(ctx)
	if err != nil {
		return err
	}
	defer end()

	batches, results := make(chan []test), make(chan result)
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

	counts, unexpected, spent := map[string]int{}, 0, time.Duration(0)
	for res := range results {
		verdict := string(res.verdict)
		if res.wentWrong() && known.expects(r.gl, r.backend, res) {
			verdict = knownPrefix + verdict
		} else if res.wentWrong() {
			unexpected++
		}
		counts[verdict]++
		spent += res.spent
		fmt.Printf("%s\t%.2f\t%s\t%s\n", verdict, res.spent.Seconds(), res.name, res.detail)
	}
	var totals []string
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		totals = append(totals, fmt.Sprint(counts[verdict], " ", verdict))
	}
	fmt.Printf("# %s on %s: %s; %.0f s of processor time\n", r.gl, r.backend, strings.Join(totals, ", "), spent.Seconds())
	if unexpected > 0 {
		err = fmt.Errorf("%d tests went wrong that known.txt does not list", unexpected)
	}
	return cmp.Or(ctx.Err(), err)
}
