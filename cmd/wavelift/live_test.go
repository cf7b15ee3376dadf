//go:build linux

package main

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/host/drm"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// compileC builds a program from files of the repository, and from flags.
func compileC(t testing.TB, arguments ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	cc := exec.Command(testenv.Tool(t, "cc"), append([]string{"-Wall", "-Wextra", "-Werror", "-pthread", "-I", "client", "-o", program}, arguments...)...)
	cc.Dir = testenv.Root(t)
	if output, err := cc.CombinedOutput(); bytes.Contains(output, []byte("vulkan/vulkan.h")) {
		testenv.Missing(t, "the Vulkan headers are not installed")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func needRADV(t testing.TB) {
	if _, err := drm.FindDriver(""); err != nil {
		testenv.Missing(t, err.Error())
	}
}

// stdoutOf runs a command that must succeed.
func stdoutOf(t testing.TB, name string, arguments ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return stdout
}

func TestExec(t *testing.T) {
	needRADV(t)
	program, cache := compileC(t, "cmd/wavelift/testdata/live/vulkan.c", "-lvulkan"), t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/live",
		Setup: func(env *testscript.Env) error {
			env.Setenv("VULKAN", program)
			env.Setenv("XDG_CACHE_HOME", cache)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "folder": folder},
	})
}

func TestVulkanPrograms(t *testing.T) {
	needRADV(t)
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		program := compileC(t, "cmd/wavelift/testdata/live/vulkan.c", "-lvulkan")
		scenarios := strings.Fields("mapped steady reuse semaphores events threads pointers descriptors timestamps sparse forks debugger kernel_writes remapped")
		got := stdoutOf(t, "wavelift", append([]string{"exec", "--backend", backend, "--", program}, scenarios...)...)
		if want := strings.Join(scenarios, " ok\n") + " ok\n"; string(got) != want {
			t.Errorf("the program printed:\n%s", got)
		}
	})
}

func TestVulkanTools(t *testing.T) {
	needRADV(t)
	info := stdoutOf(t, "wavelift", "exec", "--backend", "cpu", "--", testenv.Tool(t, "vulkaninfo"), "--summary")
	if !bytes.Contains(info, []byte("NAVI21")) || bytes.Contains(info, []byte("GPU1")) {
		t.Errorf("the one device is not a Navi 21:\n%s", info)
	}

	cube, job := testenv.Tool(t, "vkcube"), t.TempDir()
	display, _ := background(t, testenv.Tool(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "256x256x24")
	t.Setenv("DISPLAY", ":"+display)
	stdoutOf(t, "wavelift", "exec", "--backend", "cpu", "--record", job, "--", cube, "--c", "4", "--width", "128", "--height", "128")
	stdoutOf(t, "wavelift", "run", "--backend", "cpu", job)
}

// background starts a command that lasts until the test ends, and returns its first line.
func background(t *testing.T, name string, arguments ...string) (string, *exec.Cmd) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	lines := bufio.NewReader(stdout)
	line, _ := lines.ReadString('\n')
	go io.Copy(io.Discard, lines)
	return strings.TrimSpace(line), cmd
}

func startServer(t *testing.T, flags ...string) *exec.Cmd {
	socket := filepath.Join(t.TempDir(), "s")
	t.Setenv("WAVELIFT_SOCKET", socket)
	line, server := background(t, "wavelift", append([]string{"serve", socket}, flags...)...)
	if line != "listening on "+socket {
		t.Fatalf("the server said %q", line)
	}
	return server
}

func TestClientLibrary(t *testing.T) {
	program := compileC(t, "cmd/wavelift/testdata/live/client.c", "client/wavelift.c")
	server := startServer(t, "--backend", "cpu", "--patience", "5m")
	line, client := background(t, program)
	if line != "waiting" {
		t.Fatal(line)
	}
	server.Process.Kill()
	if err := client.Wait(); err != nil {
		t.Errorf("the client did not outlive the server: %v", err)
	}
}

func TestTriangleExample(t *testing.T) {
	program := compileC(t, "examples/triangle/triangle.c", "client/wavelift.c")
	server := startServer(t, "--once")
	checkTriangle(t, stdoutOf(t, program))
	if err := server.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}

func TestPipelineExample(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		if devices, _ := wavelift.Devices(); len(devices) != 1 || devices[0].Probe == nil {
			t.Skip("the example takes the first device, so there must be just one")
		}
		compileC(t, "-fsyntax-only", "examples/pipeline/pipeline.c")
		// The layer would print before the picture.
		t.Setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
		checkTriangle(t, stdoutOf(t, "sh", filepath.Join(testenv.Root(t), "examples", "pipeline", "run.sh"), t.TempDir()))
	})
}

func checkTriangle(t *testing.T, picture []byte) {
	pixels, ok := bytes.CutPrefix(picture, []byte("P6 256 256 255\n"))
	if !ok || len(pixels) != 256*256*3 {
		t.Fatalf("this is not the picture: %.1000q", picture)
	}
	// The corners are red at (128, 32), green at (224, 224) and blue at (32, 224).
	for i := range 256 * 256 {
		x, y := float64(i%256)+0.5, float64(i/256)+0.5
		red := (224 - y) / 192
		green := (x - 32 - 96*red) / 192
		weights := []float64{red, green, 1 - red - green}
		if min(weights[0], weights[1], weights[2]) < 0 {
			clear(weights)
		}
		for channel, weight := range weights {
			if got := float64(pixels[3*i+channel]); math.Abs(got-255*weight) > 1 {
				t.Fatalf("the pixel at (%v, %v) is %v, want 255 * %.3f", x, y, pixels[3*i:][:3], weights)
			}
		}
	}
}
