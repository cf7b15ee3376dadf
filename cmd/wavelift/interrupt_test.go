//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInterruptWhileReading(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "wavelift", "asm")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// No pipe holds this much, so the command is reading once it is written.
	if _, err := stdin.Write(make([]byte, 4<<20)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(exitInterrupted) {
		t.Errorf("got %v", err)
	}
}

func TestInterruptOfManyJobs(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.toml":   "format = 1\ngpu = 'gfx1030'",
		"b.toml":   "format = 1\ngpu = 'gfx1030'\nmemory = [{name = 'a', address = 0x1000, file = 'loop.hex'}, {name = 'b', address = 0x2000, file = 'loop.s'}]\nstep = [{submit = 'compute', memory = 'a'}]",
		"c.toml":   "format = 1\ngpu = 'gfx1030'",
		"loop.hex": "c0027600 20c 20 0  c0037600 207 1 1 1  c0031500 1 1 1 8001",
		"loop.s":   "again: s_branch again",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	junit := filepath.Join(dir, "results.xml")
	cmd := exec.CommandContext(t.Context(), "wavelift", "run", dir, "-j1", "--backend=cpu", "--budget=0xffffffffffff", "--junit", junit)
	lines := interruptAfterALine(t, cmd) // the first job has ended
	lines.Scan()
	if lines.Text() != "3 jobs: 1 ok, 2 skipped" {
		t.Errorf("got %q", lines.Text())
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(exitInterrupted) {
		t.Errorf("got %v", err)
	}
	if text, err := os.ReadFile(junit); !strings.Contains(string(text), `tests="3" failures="0" errors="0" skipped="2"`) {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestInterruptOfALongListing(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "wavelift", "disasm")
	cmd.Stdin = strings.NewReader(strings.Repeat("06000100\n", 100_000))
	lines := interruptAfterALine(t, cmd)
	for lines.Scan() {
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(exitInterrupted) {
		t.Errorf("got %v", err)
	}
}

// interruptAfterALine starts a command, and returns the rest of its output.
func interruptAfterALine(t *testing.T, cmd *exec.Cmd) *bufio.Scanner {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	return lines
}
