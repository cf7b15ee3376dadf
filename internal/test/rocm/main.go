//go:build linux

// Rocm runs the test programs of ROCm's libraries on the virtual Radeon, and fails if a
// case goes wrong that known.txt does not list. docs/hip.md says how to use it.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/wavelift/wavelift/internal/test/suite"
)

//go:embed known.txt
var knownText string

var known = suite.ParseKnown(knownText)

// runner has the command's flags.
type runner struct {
	wavelift, backend string
	root, logs        string
	limits            suite.Limits
	seed              uint64
	cases, check      int
	match, earlier    string

	scratch string
}

func main() {
	r := runner{limits: suite.Limits{Time: time.Minute, MiB: 2560}}
	flag.StringVar(&r.wavelift, "wavelift", "wavelift", "the `command`")
	flag.StringVar(&r.backend, "backend", "cpu", "wavelift's back `end`")
	flag.StringVar(&r.root, "rocm", "", "a `folder` from .ci/debian that has the library's tests")
	flag.StringVar(&r.logs, "logs", "", "keep the output of the cases that go wrong in this `folder`")
	flag.Uint64Var(&r.seed, "seed", 1, "chooses the sample")
	flag.IntVar(&r.cases, "cases", 600, "how `many` cases to draw; all if negative")
	flag.IntVar(&r.check, "check", 0, "run the sanitizer on so `many` workgroups of each launch; a finding makes its case wrong")
	flag.StringVar(&r.match, "run", "", "of those, take only the ones whose names match this `regexp`")
	flag.StringVar(&r.earlier, "after", "", "leave out the cases that went well, or as known, in this `file` of earlier output")
	r.limits.AddFlags()
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := r.test(ctx, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "rocm:", err)
		os.Exit(1)
	}
}

func (r *runner) test(ctx context.Context, library string) error {
	draw := libraries[library]
	if draw == nil || flag.NArg() != 1 || r.root == "" {
		return fmt.Errorf("usage: %s -rocm FOLDER [flags] rocrand|rocfft|rocblas|rocsparse", filepath.Base(os.Args[0]))
	}
	wanted, err := regexp.Compile(r.match)
	var finished map[string]bool
	if err == nil && r.earlier != "" {
		finished, err = suite.Finished(r.earlier)
	}
	if err == nil {
		r.scratch, err = os.MkdirTemp("", "rocm-")
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	programs, err := draw(r, ctx)
	if err != nil {
		return err
	}
	tally := suite.Tally{Known: known, Where: []string{library, r.backend}}
	if r.check > 0 {
		tally.Where = append(tally.Where, "check")
	}
	for _, p := range programs {
		p.cases = slices.DeleteFunc(p.cases, func(name string) bool {
			return !wanted.MatchString(p.prefix+name) || finished[p.prefix+name] || known.LeavesOut(p.prefix+name)
		})
		if err := r.runCases(ctx, p, tally.Add); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), tally.Close())
}
