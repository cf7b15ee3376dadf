//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	otherMesa = flag.String("mesa", "", "a `folder` from .ci/debian, whose RADV runs the features, and which has vkmark")
	onDevice  = flag.Bool("features", false, "run the features on Vulkan too, which takes lavapipe minutes to compile")
)

// throughRADV returns the start of a command line that runs a program under exec.
func throughRADV(backend string, flags ...string) []string {
	command := append([]string{"wavelift", "exec", "--backend", backend}, flags...)
	if *otherMesa == "" {
		return append(command, "--")
	}
	return append(command, "--radv", filepath.Join(*otherMesa, "radv.json"), "--", filepath.Join(*otherMesa, "run"))
}

// runScenario skips the test if the driver lacks what the scenario needs.
func runScenario(t *testing.T, command []string, environment ...string) []byte {
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), environment...)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 77 {
		t.Skipf("the driver of %s lacks the feature", filepath.Base(command[0]))
	} else if ok {
		t.Fatalf("%v\n%s", err, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	return output
}

// TestFeatures runs what RADV advertises for a Navi 21. A scenario must print what it prints on the
// device directly, unless lavapipe lacks its feature: then it checks itself.
func TestFeatures(t *testing.T) {
	needRADV(t)
	program := buildWithShaders(t, "features", "vulkan1.3")
	checksItself, onlyOnCPU := strings.Fields("conservative shading_rates residency"), strings.Fields("conservative shading_rates statistics")
	recorded := strings.Fields("task task_indirect residency transfers") // which have several queues, or sparse memory
	for _, name := range strings.Fields(`mesh mesh_indirect mesh_layers mesh_points mesh_large task task_indirect
		statistics interlock conservative shading_rates derivatives residency transfers volume_transfers cleared_transfers`) {
		t.Run(name, func(t *testing.T) {
			command, want, backends := append(slices.Clone(program), name), []byte("done\n"), []string{"cpu"}
			if *onDevice && slices.Contains(onlyOnCPU, name) {
				backends = append(backends, "auto")
			} else if *onDevice {
				backends = append(backends, "vulkan")
			}
			if !slices.Contains(checksItself, name) {
				want = runScenario(t, command)
			}
			if name == "statistics" { // Vulkan counts each instance of a geometry shader, and lavapipe 22.3 does not
				want = bytes.Replace(want, []byte("1e a 1e a 1e 1e"), []byte("1e a 1e 14 1e 1e"), 1)
			}
			run := func(backend string, flags ...string) {
				if got := runScenario(t, append(throughRADV(backend, flags...), command...), "RADV_EXPERIMENTAL=transfer_queue", "RADV_PERFTEST=transfer_queue,ext_ms"); !bytes.Equal(got, want) {
					t.Errorf("on the %s back end, with %q, it prints\n%.2000s\nwant\n%.2000s", backend, flags, got, want)
				}
			}
			for _, backend := range backends {
				run(backend)
				if slices.Contains(recorded, name) {
					job := t.TempDir()
					run(backend, "--record", job)
					stdoutOf(t, "wavelift", "run", "--backend", backend, job)
				}
			}
		})
	}
}

// TestVkmark compares a frame of each of vkmark's default benchmarks with the device's own.
func TestVkmark(t *testing.T) {
	if *otherMesa == "" {
		t.Skip("it needs -mesa")
	}
	frozen := compileC(t, "cmd/wavelift/testdata/live/frozen.c", "-shared", "-fPIC")
	// At the size of the effects' texture, no sample falls between two texels, where drivers may choose either.
	screen := startDisplay(t, "800x600")
	picture := func(t *testing.T, command ...string) []byte {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "LD_PRELOAD="+frozen), t.Output()
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer cmd.Wait()
		defer input.Close()
		for lines := bufio.NewScanner(output); lines.Text() != "frozen"; {
			if !lines.Scan() {
				t.Fatal("vkmark ended early")
			}
		}
		data, err := os.ReadFile(screen)
		if err != nil {
			t.Fatal(err)
		}
		return data[len(data)-4*800*600:]
	}
	for _, benchmark := range strings.Fields(`vertex:device-local=true vertex:device-local=false texture:anisotropy=0 texture:anisotropy=16
		shading:shading=gouraud shading:shading=blinn-phong-inf shading:shading=phong shading:shading=cel
		effect2d:kernel=edge effect2d:kernel=blur desktop cube clear`) {
		t.Run(benchmark, func(t *testing.T) {
			in := func(path string) string { return filepath.Join(*otherMesa, path) }
			vkmark := []string{in("usr/bin/vkmark"), "--winsys-dir", in("usr/lib/x86_64-linux-gnu/vkmark"), "--data-dir", in("usr/share/vkmark"),
				"--winsys", "xcb", "-s", "800x600", "-p", "fifo", "-b", benchmark}
			want := picture(t, append([]string{in("run")}, vkmark...)...)
			for _, backend := range []string{"cpu", "vulkan"} {
				t.Run(backend, func(t *testing.T) {
					if backend == "cpu" && strings.HasSuffix(benchmark, "anisotropy=16") {
						t.Skip("Vulkan leaves anisotropic filtering to the device, whose samplers the CPU does not use")
					}
					got := picture(t, append(throughRADV(backend), vkmark...)...)
					if benchmark != "clear" {
						comparePictures(t, got, want, 100)
					} else if !bytes.Equal(got, want) {
						t.Errorf("the window starts with %x, want %x", got[:4], want[:4])
					}
				})
			}
		})
	}
}
