//go:build linux

// Package suite is what the runners of other people's tests share: processes with limits,
// verdicts, samples, and the list of tests that are known not to pass.
package suite

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// Limits bound each process of a test.
type Limits struct {
	Time time.Duration // of a processor
	MiB  int64
}

// AddFlags lets the command line set the limits.
func (l *Limits) AddFlags() {
	flag.DurationVar(&l.Time, "limit", l.Time, "processor `time` for each process")
	flag.Int64Var(&l.MiB, "memory", l.MiB, "`MiB` that each process may hold")
}

// Process is how a test's program ran.
type Process struct {
	Output             string
	Status             int
	Spent              time.Duration
	TimedOut, TooLarge bool
}

// Run runs a command in a folder, with some more variables.
func (l Limits) Run(ctx context.Context, dir string, env []string, command ...string) Process {
	const waitsPerLimit = 10 // the wall clock only catches a test that sleeps for ever
	ctx, cancel := context.WithTimeout(ctx, waitsPerLimit*l.Time)
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	cmd := exec.CommandContext(ctx, "prlimit", append([]string{fmt.Sprintf("--cpu=%.0f", l.Time.Seconds()), "--core=0"}, command...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), env...), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return Process{Output: err.Error(), Status: -1}
	}
	go capMemory(ctx, end, cmd.Process.Pid, l.MiB<<20)
	_ = cmd.Wait() // The state tells how it ended.
	state := cmd.ProcessState
	// All limits end a process with this signal, which wavelift passes on as a status.
	killed := state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL || state.ExitCode() == 128+int(syscall.SIGKILL)
	return Process{output.String(), state.ExitCode(), state.UserTime() + state.SystemTime(), killed, context.Cause(ctx) == errMemory}
}

var (
	stopLine  = regexp.MustCompile(`(?m)^wavelift: the GPU is lost: .*?\b(refused|fault|hang): (.*?)(?: \[(?:packet|program) .*)?$`)
	panicLine = regexp.MustCompile(`(?m)^(?:panic: |fatal error: ).*`)
)

// Mishap returns the verdict that overrules whatever the program said, or "".
func (p Process) Mishap() (v Verdict, detail string) {
	line, stop := panicLine.FindString(p.Output), stopLine.FindStringSubmatch(p.Output)
	switch {
	case line != "":
		return Crash, line
	case stop != nil:
		return Verdict(stop[1]), stop[2]
	case p.TooLarge:
		return Memory, ""
	case p.TimedOut:
		return Timeout, ""
	}
	return "", ""
}
