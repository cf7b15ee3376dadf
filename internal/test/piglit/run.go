//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/wavelift/wavelift/internal/test/suite"
)

// runner has the command's flags.
type runner struct {
	wavelift, gl, backend string
	mesa, root, logs      string
	limits                suite.Limits

	scratch, display string
}

// start finds the command, and gives the tests a folder and an X server.
func (r *runner) start(ctx context.Context) (end func(), err error) {
	if r.wavelift, err = exec.LookPath(r.wavelift); err != nil {
		return nil, err
	}
	if r.wavelift, err = filepath.Abs(r.wavelift); err != nil {
		return nil, err
	}
	server := exec.CommandContext(ctx, "Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1280x1024x24")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	said, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		return nil, err
	}
	end = func() {
		_ = server.Cancel() // It may have ended.
		_ = server.Wait()
		os.RemoveAll(r.scratch)
	}
	number, err := bufio.NewReader(said).ReadString('\n')
	r.display = ":" + strings.TrimSpace(number)
	if err == nil {
		r.scratch, err = os.MkdirTemp("", "piglit-")
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("starting Xvfb: %w", err)
	}
	return end, nil
}

// run is one process of a test's program.
type run struct{ suite.Process }

func (r *runner) run(ctx context.Context, t test, args ...string) run {
	var words []string
	env := []string{"DISPLAY=" + r.display, "TMPDIR=" + r.scratch, "XDG_RUNTIME_DIR=" + r.scratch, "PIGLIT_SOURCE_DIR=" + r.root}
	if r.backend == "llvmpipe" {
		env = append(env, "LIBGL_ALWAYS_SOFTWARE=1")
	} else {
		words = append(words, r.wavelift, "exec", "--exit-on-stop", "--gl", r.gl, "--backend", r.backend)
		if r.mesa != "" {
			words = append(words, "--radv", filepath.Join(r.mesa, "radv.json"))
		}
	}
	if r.mesa != "" {
		words = append(words, filepath.Join(r.mesa, "run"))
	}
	words = append(append(words, "bin/"+t.program), args...)
	switch {
	case t.isOpenCL():
	case t.window:
		words, env = append(words, "-auto"), append(env, "PIGLIT_PLATFORM=mixed_glx_egl")
	default:
		words, env = append(words, "-auto", "-fbo"), append(env, "PIGLIT_PLATFORM=surfaceless_egl")
	}
	return run{r.limits.Run(ctx, r.root, env, words...)}
}

var (
	resultLine  = regexp.MustCompile(`PIGLIT: \{"result": "(\w+)"`)
	subtestLine = regexp.MustCompile(`PIGLIT: \{"subtest": \{"(.*)" : "(\w+)"`)
	chatter     = regexp.MustCompile(`(?m)^(?:PIGLIT.*|WARNING: .*|#.*|\s*)\n`)

	verdicts = map[string]suite.Verdict{"pass": suite.Pass, "warn": suite.Pass, "skip": suite.Skip}
)

func (r run) judge() (suite.Verdict, string) {
	if v, detail := r.Mishap(); v != "" {
		return v, detail
	}
	said := suite.Excerpt(chatter.ReplaceAllString(r.Output, ""))
	switch line := resultLine.FindStringSubmatch(r.Output); {
	case line == nil || r.Status != 0 && r.Status != 1:
		return suite.Crash, fmt.Sprintf("status %d: %s", r.Status, said)
	case verdicts[line[1]] == suite.Pass:
		return suite.Pass, ""
	default:
		return cmp.Or(verdicts[line[1]], suite.Wrong), said
	}
}

// runBatch runs shaders in one process as long as that lasts. One that does not go well is
// judged alone, since another may have upset it.
func (r *runner) runBatch(ctx context.Context, tests []test, results chan<- suite.Result) {
	for len(tests) > 1 && ctx.Err() == nil {
		var files []string
		for _, t := range tests {
			files = append(files, t.args[0])
		}
		all := r.run(ctx, tests[0], append(files, "-report-subtests")...)
		done := all.subtests(files)
		mishap, _ := all.Mishap()
		stopped := mishap != "" && mishap != suite.Timeout && mishap != suite.Memory // a test that reads nothing back may pass before its work stops
		for i, v := range done {
			if v == suite.Wrong || stopped && v == suite.Pass {
				r.runAlone(ctx, tests[i], results)
			} else {
				results <- suite.Result{Name: tests[i].name, Verdict: v, Spent: all.Spent / time.Duration(len(done))}
			}
		}
		tests = tests[len(done):]
		if len(tests) > 0 {
			r.runAlone(ctx, tests[0], results)
			tests = tests[1:]
		}
	}
	if len(tests) == 1 {
		r.runAlone(ctx, tests[0], results)
	}
}

// subtests returns the verdicts of a batch's first files, up to one that has none.
func (r run) subtests(files []string) (done []suite.Verdict) {
	for i, line := range subtestLine.FindAllStringSubmatch(r.Output, len(files)) {
		if line[1]+".shader_test" != filepath.Base(files[i]) {
			break
		}
		done = append(done, cmp.Or(verdicts[line[2]], suite.Wrong))
	}
	return done
}

func (r *runner) runAlone(ctx context.Context, t test, results chan<- suite.Result) {
	if _, err := os.Stat(filepath.Join(r.root, "bin", t.program)); err != nil {
		results <- suite.Result{Name: t.name, Verdict: suite.Skip, Detail: "piglit was built without " + t.program}
		return
	}
	alone := r.run(ctx, t, t.args...)
	if ctx.Err() != nil {
		return
	}
	res := suite.Result{Name: t.name, Spent: alone.Spent}
	res.Verdict, res.Detail = alone.judge()
	res.KeepLog(r.logs, fmt.Sprintf("bin/%s %s\n%s", t.program, strings.Join(t.args, " "), alone.Output))
	results <- res
}
