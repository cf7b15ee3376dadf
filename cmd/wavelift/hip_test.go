//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

var newerROCm = flag.String("rocm", "", "a `folder` from .ci/debian, for its ROCm in place of the system's")

// onROCm returns the words that start a program on the chosen ROCm.
func onROCm(program string, arguments ...string) []string {
	if *newerROCm == "" {
		return append([]string{program}, arguments...)
	}
	return append([]string{filepath.Join(*newerROCm, "run"), program}, arguments...)
}

// compileHIP builds a file of the repository. A newer ROCm gets code object version 6, for the generic processor.
func compileHIP(t *testing.T, source string, flags ...string) string {
	dir, root := t.TempDir(), *newerROCm
	program := filepath.Join(dir, "program")
	flags = append(flags, "-std=c++17", filepath.Join(testenv.Root(t), source), "-o", program)
	if root == "" {
		stdoutOf(t, testenv.Tool(t, "hipcc"), append(flags, "--offload-arch=gfx1030")...)
		return program
	}
	resources, _ := filepath.Glob(filepath.Join(root, "usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode"))
	if len(resources) == 0 {
		t.Fatalf("%s has no hipcc", root)
	}
	for _, tool := range []string{"clang++", "clang-offload-bundler", "lld", "ld.lld"} { // They start one another, and all need the folder's libraries.
		script := fmt.Sprintf("#!/bin/sh\nexec %q --argv0 \"$0\" %q \"$@\"\n", filepath.Join(root, "run"), filepath.Join(resources[0], "../../../../../bin", tool))
		if err := os.WriteFile(filepath.Join(dir, tool), []byte(script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	stdoutOf(t, filepath.Join(dir, "clang++"), append([]string{
		"-no-canonical-prefixes", "-resource-dir", filepath.Join(resources[0], "../.."), "--sysroot", root, "--rocm-path=" + filepath.Join(root, "usr"),
		"--rocm-device-lib-path=" + resources[0], "--offload-arch=gfx10-3-generic", "-mcode-object-version=6", "-fuse-ld=lld", "-lamdhip64", "-O3",
	}, flags...)...)
	return program
}

func execOn(backend string, command []string, flags ...string) []string {
	return slices.Concat([]string{"exec", "--backend", backend}, flags, command)
}

// failureOf runs wavelift, which must end with a status, and returns all that it printed.
func failureOf(t *testing.T, status int, arguments ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "wavelift", arguments...)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Errorf("%v: %v, want status %d\n%s", arguments, err, status, output)
	}
	return string(output)
}

func mustMatch(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("nothing matches %s in:\n%s", pattern, output)
		}
	}
}

func TestROCmTools(t *testing.T) {
	// Debian 12 has no OpenCL of ROCm's, but Mesa's.
	tools := map[string]string{"rocminfo": `Name: +gfx1030 `, "clinfo": `(?s)Device Name +AMD Radeon RX 6900 XT.*Max compute units +80\n`}
	if *newerROCm == "" {
		needFiles(t, "/etc/OpenCL/vendors/mesa.icd")
	} else {
		tools["clinfo"] = `(?s)Number of devices +1\n.*Device Name +gfx1030\n.*Preferred work group size multiple \(kernel\) +32\n`
	}
	for _, backend := range []string{"cpu", "vulkan"} {
		for tool, want := range tools {
			path := filepath.Join(*newerROCm, "usr/bin", tool)
			if *newerROCm == "" {
				path = testenv.Tool(t, tool)
			}
			mustMatch(t, string(stdoutOf(t, "wavelift", execOn(backend, onROCm(path))...)), want)
		}
	}
}

func TestHIP(t *testing.T) {
	const aborted = 134
	program := compileHIP(t, "cmd/wavelift/testdata/hip/runtime.hip", "-gline-tables-only")
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		if backend != "cpu" && strings.Contains(string(stdoutOf(t, "wavelift", "devices")), "llvmpipe Mesa 22.") {
			t.Skip("lavapipe 22.3 takes minutes to compile the kernels with which the runtime copies")
		}
		scenarios := strings.Fields("launch streams host_memory print interrupt heap assert_holds")
		if backend == "cpu" { // lavapipe takes minutes to compile recursion, and the validation layer over many launches.
			scenarios = append(scenarios, "calls", "threads")
		}
		var want []string
		for _, s := range scenarios {
			want = append(want, s+" ok")
		}
		for thread := 0; thread < 512; thread += 50 {
			want = append(want, fmt.Sprintf("thread %03d says hello %.2f", thread, float64(thread)/8))
		}
		got := string(stdoutOf(t, "wavelift", execOn(backend, onROCm(program, scenarios...))...))
		if !slices.Equal(slices.Sorted(strings.SplitSeq(strings.TrimSpace(got), "\n")), slices.Sorted(slices.Values(want))) {
			t.Errorf("the program printed:\n%s", got)
		}
		mustMatch(t, failureOf(t, aborted, execOn(backend, onROCm(program, "assert_fails"))...),
			"Device-side assertion `thread\\(\\) < limit' failed", "program insist", "HSA_STATUS_ERROR_EXCEPTION")
		mustMatch(t, failureOf(t, aborted, execOn(backend, onROCm(program, "fault"))...),
			`load from unmapped address 0x123456000.*program scale_and_add.*runtime\.hip:\d+`, `Memory access fault by GPU node-1 .* on address 0x123456000`)
	})
	t.Run("recording", func(t *testing.T) {
		job := t.TempDir()
		stdoutOf(t, "wavelift", execOn("cpu", onROCm(program, "calls", "assert_holds"), "--record", job)...)
		mustMatch(t, string(stdoutOf(t, "wavelift", "run", "--backend", "cpu", job)), `ok`)

		job = t.TempDir()
		failureOf(t, aborted, execOn("cpu", onROCm(program, "fault"), "--record", job)...)
		mustMatch(t, failureOf(t, 4, "run", "--backend", "cpu", job), `0x123456000.*program scale_and_add`, `x\[thread\(\)\] \* factor`)
	})
}
