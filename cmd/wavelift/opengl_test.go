//go:build linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

func needFiles(t *testing.T, paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			testenv.Missing(t, err.Error())
		}
	}
}

func TestOpenGLWindows(t *testing.T) {
	needRADV(t)
	needFiles(t, "/usr/include/GL/glx.h")
	program := compileC(t, "cmd/wavelift/testdata/live/window.c", "-lGL", "-lX11")
	display, _ := background(t, testenv.Tool(t, "Xvfb"), "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "320x256x24")
	t.Setenv("DISPLAY", ":"+display)
	t.Setenv("LIBGL_ALWAYS_SOFTWARE", "1") // exec overrides it
	expect := func(renderer string, arguments ...string) {
		got := stdoutOf(t, "wavelift", append([]string{"exec", "--backend", "cpu", "--exit-on-stop"}, arguments...)...)
		if !strings.HasPrefix(string(got), renderer) {
			t.Errorf("with %q the renderer is %s", arguments, got)
		}
	}
	expect("AMD Radeon", program, "front")
	expect("zink", "--gl", "zink", program)
	t.Setenv("MESA_LOADER_DRIVER_OVERRIDE", "zink")
	expect("zink", program)
}

func TestKernelInterface(t *testing.T) {
	needRADV(t)
	needFiles(t, "/usr/include/libdrm/amdgpu.h")
	program := compileC(t, "cmd/wavelift/testdata/live/kernel.c", "-I/usr/include/libdrm", "-ldrm_amdgpu")
	if got := stdoutOf(t, "wavelift", "exec", "--backend", "cpu", program); string(got) != "0x1234\n" {
		t.Errorf("the program printed %q", got)
	}
	got, _ := exec.CommandContext(t.Context(), "wavelift", "exec", "--backend", "cpu", "--exit-on-stop", program, "read-only").CombinedOutput()
	if !strings.Contains(string(got), "fault: writing: address 0x40000104 is read-only") {
		t.Errorf("after a store to read-only memory: %s", got)
	}
}

func TestShimPassesCallsToARenamedLibrary(t *testing.T) {
	needRADV(t)
	const source = "cmd/wavelift/testdata/live/bundled.c"
	program := compileC(t, source, compileC(t, source, "-DLIBRARY", "-shared", "-fPIC"))
	if got := stdoutOf(t, "wavelift", "exec", "--backend", "cpu", program); string(got) != "7\n" {
		t.Errorf("the program printed %q", got)
	}
}
