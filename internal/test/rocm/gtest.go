//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavelift/wavelift/internal/test/suite"
)

// program is a GoogleTest program, and the cases that it is to run.
type program struct {
	command []string
	prefix  string // of its cases' names in the output, where a library has several programs
	cases   []string
}

func (r *runner) start(ctx context.Context, p program, flags ...string) suite.Process {
	env := []string{"GTEST_LISTENER=PASS_LINE_IN_LOG", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"}
	wavelift := []string{r.wavelift, "exec", "--exit-on-stop", "--backend", r.backend}
	if r.check > 0 {
		wavelift = append(wavelift, "--check", "--workgroups", strconv.Itoa(r.check))
	}
	return r.limits.Run(ctx, "", env, slices.Concat(wavelift, []string{filepath.Join(r.root, "run")}, p.command, flags)...)
}

// list gives a program all its cases.
func (r *runner) list(ctx context.Context, p *program) error {
	listing := r.start(ctx, *p, "--gtest_list_tests")
	p.cases = parseList(listing.Output)
	if listing.Status != 0 {
		return fmt.Errorf("%s lists no cases: status %d: %s", p.command[0], listing.Status, suite.Excerpt(listing.Output))
	}
	return nil
}

func parseList(output string) (cases []string) {
	group := ""
	for line := range strings.Lines(output) {
		name, _, _ := strings.Cut(line, "  # ")
		name = strings.TrimSpace(name)
		if !strings.HasPrefix(line, "  ") {
			group = name
		} else if strings.HasSuffix(group, ".") && !strings.Contains(group+name, "DISABLED_") {
			cases = append(cases, group+name)
		}
	}
	return cases
}

// runCases starts the program again whenever a case ends it.
func (r *runner) runCases(ctx context.Context, p program, report func(suite.Result)) error {
	flags := filepath.Join(r.scratch, "flags") // The names would not fit in an argument.
	for left := p.cases; len(left) > 0; {
		if err := os.WriteFile(flags, []byte("--gtest_filter="+strings.Join(left, ":")), 0o600); err != nil {
			return err
		}
		process := r.start(ctx, p, "--gtest_color=no", "--gtest_flagfile="+flags)
		outcomes := judge(process)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if len(outcomes) == 0 {
			return fmt.Errorf("%s did not start %s: status %d: %s", p.command[0], left[0], process.Status, suite.Excerpt(process.Output))
		}
		for _, o := range outcomes {
			left = slices.DeleteFunc(left, func(name string) bool { return name == o.Name })
			o.Name, o.Spent = p.prefix+o.Name, time.Duration(o.share*float64(process.Spent))
			o.KeepLog(r.logs, o.output)
			report(o.Result)
		}
	}
	return nil
}

type outcome struct {
	suite.Result
	output string
	share  float64 // of the process's time
}

var (
	endLine  = regexp.MustCompile(`\[ +(OK|FAILED|SKIPPED) +\] .*\((\d+) ms\)\n`)
	finding  = regexp.MustCompile(`wavelift: ([a-z-]+: .*)\n  at `)
	verdicts = map[string]suite.Verdict{"OK": suite.Pass, "SKIPPED": suite.Skip, "FAILED": suite.Wrong}
)

// judge returns the outcomes of the cases that a process started. One that passes
// a limit is left for the next process, unless it had this one to itself.
func judge(p suite.Process) (all []outcome) {
	total := 0.0
	for i, output := range strings.Split(p.Output, "[ RUN      ] ")[1:] {
		name, said, _ := strings.Cut(output, "\n")
		o := outcome{Result: suite.Result{Name: name}, output: output, share: 1}
		end := endLine.FindStringSubmatch(said)
		o.Verdict, o.Detail = suite.Process{Output: said, TimedOut: p.TimedOut && end == nil, TooLarge: p.TooLarge && end == nil}.Mishap()
		switch {
		case i > 0 && (o.Verdict == suite.Timeout || o.Verdict == suite.Memory):
			continue
		case o.Verdict != "":
		case end == nil:
			o.Verdict, o.Detail = suite.Crash, fmt.Sprintf("status %d: %s", p.Status, suite.Excerpt(said))
		default:
			milliseconds, _ := strconv.Atoi(end[2])
			o.Verdict, o.share = verdicts[end[1]], float64(milliseconds+1)
			if o.Verdict != suite.Pass {
				o.Detail = suite.Excerpt(said)
			} else if found := finding.FindStringSubmatch(said); found != nil {
				o.Verdict, o.Detail = suite.Wrong, found[1]
			}
		}
		all, total = append(all, o), total+o.share
	}
	for i := range all {
		all[i].share /= total
	}
	return all
}
