//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// runner has the command's flags.
type runner struct {
	wavelift, gl, backend string
	mesa, root, logs      string
	limit                 time.Duration
	memory                int64 // MiB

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
	if r.logs != "" {
		if err := os.MkdirAll(r.logs, 0o777); err != nil {
			return nil, err
		}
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
	if r.display = ":" + strings.TrimSpace(number); err == nil {
		r.scratch, err = os.MkdirTemp("", "piglit-")
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("starting Xvfb: %w", err)
	}
	return end, nil
}

// run is one process of a test's program.
type run struct {
	output   string
	status   int
	spent    time.Duration
	timedOut bool
	tooLarge bool
}

func (r *runner) run(ctx context.Context, t test, args ...string) run {
	const waitsPerLimit = 10 // the wall clock only catches a test that sleeps for ever
	words := []string{fmt.Sprintf("--cpu=%.0f", r.limit.Seconds()), "--core=0"}
	env := []string{"DISPLAY=" + r.display, "TMPDIR=" + r.scratch, "XDG_RUNTIME_DIR=" + r.scratch, "PIGLIT_SOURCE_DIR=" + r.root}
	if r.backend == "llvmpipe" {
		env = append(env, "LIBGL_ALWAYS_SOFTWARE=1")
	} else if words = append(words, r.wavelift, "exec", "--exit-on-stop", "--gl", r.gl, "--backend", r.backend); r.mesa != "" {
		words = append(words, "--radv", filepath.Join(r.mesa, "radv.json"))
	}
	if r.mesa != "" {
		words = append(words, filepath.Join(r.mesa, "run"))
	}
	words = append(append(append(words, "bin/"+t.program), args...), "-auto")
	if t.window {
		env = append(env, "PIGLIT_PLATFORM=mixed_glx_egl")
	} else {
		words, env = append(words, "-fbo"), append(env, "PIGLIT_PLATFORM=surfaceless_egl")
	}

	ctx, cancel := context.WithTimeout(ctx, waitsPerLimit*r.limit)
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	cmd := exec.CommandContext(ctx, "prlimit", words...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.root, append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return run{output: err.Error(), status: -1}
	}
	go capMemory(ctx, end, cmd.Process.Pid, r.memory<<20)
	_ = cmd.Wait() // The state tells how it ended.
	state := cmd.ProcessState
	// All limits end a process with this signal, which wavelift passes on as a status.
	killed := state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL || state.ExitCode() == 128+int(syscall.SIGKILL)
	return run{output.String(), state.ExitCode(), state.UserTime() + state.SystemTime(), killed, context.Cause(ctx) == errMemory}
}

// verdict is how a test came out: one of these, or the kind of a stop.
type verdict string

const (
	pass    verdict = "pass"
	skip    verdict = "skip"
	wrong   verdict = "wrong"
	crash   verdict = "crash"
	timeout verdict = "timeout"
	memory  verdict = "memory"
)

type result struct {
	name    string
	verdict verdict
	detail  string
	spent   time.Duration
}

func (r result) wentWrong() bool { return r.verdict != pass && r.verdict != skip }

var (
	stopLine    = regexp.MustCompile(`(?m)^wavelift: the GPU is lost: .*?\b(refused|fault|hang): (.*?)(?: \[(?:packet|program) .*)?$`)
	panicLine   = regexp.MustCompile(`(?m)^(?:panic: |fatal error: ).*`)
	resultLine  = regexp.MustCompile(`PIGLIT: \{"result": "(\w+)"`)
	subtestLine = regexp.MustCompile(`PIGLIT: \{"subtest": \{"(.*)" : "(\w+)"`)
	chatter     = regexp.MustCompile(`(?m)^(?:PIGLIT.*|WARNING: .*|\s*)\n`)

	verdicts = map[string]verdict{"pass": pass, "warn": pass, "skip": skip}
)

func (r run) judge() (verdict, string) {
	if line := panicLine.FindString(r.output); line != "" {
		return crash, line
	}
	if stop := stopLine.FindStringSubmatch(r.output); stop != nil {
		return verdict(stop[1]), stop[2]
	}
	said := strings.Join(strings.Fields(chatter.ReplaceAllString(r.output, "")), " ")
	said = said[:min(len(said), 200)]
	switch line := resultLine.FindStringSubmatch(r.output); {
	case r.tooLarge:
		return memory, ""
	case r.timedOut:
		return timeout, ""
	case line == nil || r.status != 0 && r.status != 1:
		return crash, fmt.Sprintf("status %d: %s", r.status, said)
	case verdicts[line[1]] == pass:
		return pass, ""
	default:
		return cmp.Or(verdicts[line[1]], wrong), said
	}
}

// runBatch runs shaders in one process as long as that lasts. One that does not go well is
// judged alone, since another may have upset it.
func (r *runner) runBatch(ctx context.Context, tests []test, results chan<- result) {
	for len(tests) > 1 && ctx.Err() == nil {
		var files []string
		for _, t := range tests {
			files = append(files, t.args[0])
		}
		all := r.run(ctx, tests[0], append(files, "-report-subtests")...)
		done := all.subtests(files)
		stopped := stopLine.MatchString(all.output) // a test that reads nothing back may pass before its work stops
		for i, v := range done {
			if v == wrong || stopped && v == pass {
				r.runAlone(ctx, tests[i], results)
			} else {
				results <- result{name: tests[i].name, verdict: v, spent: all.spent / time.Duration(len(done))}
			}
		}
		if tests = tests[len(done):]; len(tests) > 0 {
			r.runAlone(ctx, tests[0], results)
			tests = tests[1:]
		}
	}
	if len(tests) == 1 {
		r.runAlone(ctx, tests[0], results)
	}
}

// subtests returns the verdicts of a batch's first files, up to one that has none.
func (r run) subtests(files []string) (done []verdict) {
	for i, line := range subtestLine.FindAllStringSubmatch(r.output, len(files)) {
		if line[1]+".shader_test" != filepath.Base(files[i]) {
			break
		}
		done = append(done, cmp.Or(verdicts[line[2]], wrong))
	}
	return done
}

func (r *runner) runAlone(ctx context.Context, t test, results chan<- result) {
	alone := r.run(ctx, t, t.args...)
	if ctx.Err() != nil {
		return
	}
	res := result{name: t.name, spent: alone.spent}
	if res.verdict, res.detail = alone.judge(); r.logs != "" && res.wentWrong() {
		log := fmt.Sprintf("bin/%s %s\n%s", t.program, strings.Join(t.args, " "), alone.output)
		if err := os.WriteFile(filepath.Join(r.logs, url.PathEscape(t.name)), []byte(log), 0o666); err != nil {
			fmt.Fprintln(os.Stderr, "piglit:", err)
		}
	}
	results <- res
}
