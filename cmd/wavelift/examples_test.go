package main

import (
	"os/exec"
	"strings"
	"testing"
)

// withExamples returns a new folder in which the command has written its examples.
func withExamples(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), "wavelift", "examples")
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return cmd.Dir
}

// The help's examples may find faults, as they are meant to, but none may be bad input.
func TestTheHelpNeedsNoClone(t *testing.T) {
	dir := withExamples(t)
	for _, build := range commands {
		for line := range strings.Lines(build().Example) {
			args := strings.Fields(strings.ReplaceAll(line, "'", ""))
			if strings.Contains(line, "testdata/") {
				t.Errorf("%s needs a clone", args)
			}
			// diff needs a device, and has scripts of its own.
			if !strings.Contains(line, " examples/") || strings.Contains(line, "vulkan") || args[1] == "diff" {
				continue
			}
			cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
			cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "VK_DRIVER_FILES=none")
			if output, _ := cmd.CombinedOutput(); exitStatus(cmd.ProcessState.ExitCode()) == exitBadInput {
				t.Errorf("%s: %s", args, output)
			}
		}
	}
}
