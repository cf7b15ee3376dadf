//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// execChecked returns the findings, and the exit status.
func execChecked(t *testing.T, arguments ...string) (result check.Result, status int) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "findings.json")
	cmd := exec.CommandContext(t.Context(), "wavelift", append([]string{"exec", "--check", "--findings", file}, arguments...)...)
	output, err := cmd.CombinedOutput()
	text, unread := os.ReadFile(file)
	if unread := errors.Join(unread, json.Unmarshal(text, &result)); unread != nil || result.Workgroups == 0 {
		t.Fatalf("%v, %v\n%s", err, unread, output)
	}
	for _, f := range result.Findings {
		if count := strings.Count(string(output), "wavelift: "+f.Text()); count != 1 {
			t.Errorf("%s is printed %d times in\n%s", f.Text(), count, output)
		}
	}
	return result, cmd.ProcessState.ExitCode()
}

var expectation = regexp.MustCompile(`// ([a-z-]+)\|(.*)`)

// expectMarked compares findings with the comments of a source file: a rule, and then parts of the
// finding, all between bars. Each must be about its own line.
func expectMarked(t *testing.T, path string, findings []check.Finding) {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(source), "\n") {
		want := expectation.FindStringSubmatch(line)
		if want == nil {
			continue
		}
		at := slices.IndexFunc(findings, func(f check.Finding) bool {
			if own := f.Place.Frames.Own(); len(own) > 0 {
				return f.Rule == check.Rule(want[1]) && own[0].Line == i+1
			}
			return f.Rule == check.Rule(want[1]) && regexp.MustCompile(fmt.Sprintf(`%s:%d\b`, filepath.Base(path), i+1)).MatchString(f.Place.Call)
		})
		if at < 0 {
			t.Errorf("line %d has no finding: %s", i+1, line)
			continue
		}
		text := expectation.ReplaceAllString(findings[at].Text(), "")
		for part := range strings.SplitSeq(want[2], "|") {
			if !strings.Contains(text, part) {
				t.Errorf("no %q in %s", part, text)
			}
		}
		findings = slices.Delete(findings, at, at+1)
	}
	for _, f := range findings {
		t.Errorf("not expected: %s", f.Text())
	}
}

func compileForCheck(t *testing.T, name string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	hipcc := exec.CommandContext(t.Context(), testenv.Tool(t, "hipcc"), append(flags, "-g", "-std=c++17", "--offload-arch=gfx1030", name, "-o", program)...)
	hipcc.Dir = "testdata/check"
	if output, err := hipcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func TestCheckFindsEachBugOfHIP(t *testing.T) {
	program := compileForCheck(t, "bugs.hip")
	result, _ := execChecked(t, program)
	expectMarked(t, "testdata/check/bugs.hip", result.Findings)
	mustMatch(t, string(stdoutOf(t, "wavelift", "translate", program, "-o", t.TempDir(), "--kernel", "kernels::past_the_end<float>")), `^\S+past_the_end\S+\.spv .*\n$`)
	if _, status := execChecked(t, program, "past_the_end"); status != 1 {
		t.Errorf("the status is %d", status)
	}
	for scenario, want := range map[string]string{"host_pointer": "through `o`, which points to no memory", "huge_index": "1073741820 bytes past the end of `o`"} {
		if result, _ := execChecked(t, program, scenario); len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, want) {
			t.Errorf("%s: %v", scenario, result.Findings)
		}
	}
	// Both processes have the same two causes, at other addresses.
	result, _ = execChecked(t, "sh", "-c", "$0 unwritten_index; $0 unwritten_index", program)
	if found := result.Findings; len(found) != 2 || !strings.Contains(found[0].Message, "byte 0 of `index`") || !strings.Contains(found[1].Message, "far from every allocation") {
		t.Errorf("an index that was never written: %v", found)
	}
	unchecked, _ := exec.CommandContext(t.Context(), "wavelift", "exec", "--backend", "cpu", "--exit-on-stop", program, "huge_index").CombinedOutput()
	if !regexp.MustCompile(`from bugs.hip:\d+:\d+]: thread 0,0,0, \d+ bytes .* the mapping at`).Match(unchecked) {
		t.Errorf("with no --check: %s", unchecked)
	}
}

func TestCheckPassesSoundHIP(t *testing.T) {
	program := compileForCheck(t, "sound.hip")
	whole, status := execChecked(t, program)
	if status != 0 {
		t.Errorf("status %d: %v", status, whole)
	}
	if part, status := execChecked(t, "--workgroups", "1", program); status != 0 || part.Unchecked == 0 || part.Workgroups+part.Unchecked != whole.Workgroups {
		t.Errorf("with one workgroup of each launch, status %d: %v", status, part)
	}
}

func TestCheckFindsEachBugOfVulkan(t *testing.T) {
	needRADV(t)
	shader := filepath.Join(t.TempDir(), "bugs.spv")
	stdoutOf(t, testenv.Tool(t, "glslangValidator"), "-V", "--target-env", "vulkan1.2", "-o", shader, "testdata/check/bugs.comp")
	result, _ := execChecked(t, compileC(t, "-g", "cmd/wavelift/testdata/check/vulkan.c", "-lvulkan"), shader)
	expectMarked(t, "testdata/check/vulkan.c", result.Findings)
}

func TestCheckFindsEachBugOfOpenCL(t *testing.T) {
	if *otherMesa == "" {
		t.Skip("Debian 12's ROCm has no OpenCL: give -mesa a folder that has rocm-opencl-icd")
	}
	result, _ := execChecked(t, filepath.Join(*otherMesa, "run"), compileC(t, "-g", "cmd/wavelift/testdata/check/opencl.c", "-l:libOpenCL.so.1"), "testdata/check/bugs.cl")
	expectMarked(t, "testdata/check/bugs.cl", result.Findings)
}

func TestCheckOfOpenGL(t *testing.T) {
	needFiles(t, "/usr/include/EGL/egl.h", "/usr/include/GL/glcorearb.h")
	program := compileC(t, "cmd/wavelift/testdata/check/opengl.c", "-lEGL", "-lGL")
	if result, status := execChecked(t, program); status != 0 {
		t.Errorf("with no bug, status %d: %v", status, result)
	}
	result, status := execChecked(t, program, "bugs")
	if found := result.Findings; status != 1 || len(found) != 2 || found[0].Rule != check.LDSRace || found[1].Rule != check.GlobalRace {
		t.Errorf("status %d: %v", status, result)
	}
}
