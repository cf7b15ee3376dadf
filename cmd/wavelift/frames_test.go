//go:build linux

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// buildFrames returns the start of a command line of testdata/frames/frames.c.
func buildFrames(t testing.TB) []string {
	needRADV(t)
	return buildWithShaders(t, "frames", "vulkan1.0")
}

// buildWithShaders returns a program of testdata, and the folder of its shaders.
func buildWithShaders(t testing.TB, name, target string) []string {
	glslang, shaders, folder := testenv.Tool(t, "glslangValidator"), t.TempDir(), filepath.Join("cmd/wavelift/testdata", name)
	archive, err := txtar.ParseFile(filepath.Join(testenv.Root(t), folder, "shaders.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		path := filepath.Join(shaders, file.Name)
		if err := os.WriteFile(path, slices.Concat(archive.Comment, file.Data), 0o666); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command(glslang, "--target-env", target, "-o", path+".spv", path).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return []string{compileC(t, filepath.Join(folder, name+".c"), "-lvulkan", "-lm"), shaders}
}

// runsAtFullSpeed reports whether the device has mesh shaders and bindless images.
func runsAtFullSpeed(t *testing.T) bool {
	in, err := device.OpenInstance()
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	defer in.Close()
	caps, err := device.Choose(in, -1, func(a *device.Adapter) (device.Capabilities, error) { return a.Caps, a.Unusable })
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	return caps.Bindless && caps.Mesh.Invocations != 0
}

// TestSteadyFrames runs each frame on the device directly, and through RADV and exec.
func TestSteadyFrames(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		frames, fullSpeed := buildFrames(t), runsAtFullSpeed(t)
		for _, name := range strings.Fields("objects shadows chain bindless patches particles resolve") {
			t.Run(name, func(t *testing.T) {
				command := append(slices.Clone(frames), name, "4", "12", "4")
				want, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output()
				if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 77 {
					t.Skip("the device cannot draw the frame directly")
				} else if err != nil {
					t.Fatal(err)
				}
				var table strings.Builder
				through := exec.CommandContext(t.Context(), "wavelift", append([]string{"exec", "--backend", "vulkan", "--stats", "--"}, command...)...)
				through.Stderr = &table
				got, err := through.Output()
				t.Log("\n", &table)
				if err != nil {
					t.Fatal(err)
				}
				comparePictures(t, got, want, 20)
				if fullSpeed {
					checkSteadyFrame(t, table.String())
				}
			})
		}
	})
}

// comparePictures allows for the last bits of filtering and blending, and for the few
// pixels that a vertex's last bit moves across an edge. One byte in so many must be drawn.
func comparePictures(t *testing.T, got, want []byte, drawnIn int) {
	const tolerance, outliersIn = 3, 2000
	if len(got) != len(want) {
		t.Fatalf("the picture has %d bytes, want %d", len(got), len(want))
	}
	wrong, drawn := 0, 0
	for i := range want {
		if max(got[i], want[i])-min(got[i], want[i]) > tolerance {
			wrong++
		}
		if want[i] != want[i%4] {
			drawn++
		}
	}
	if wrong > len(want)/outliersIn || drawn < len(want)/drawnIn {
		t.Errorf("of %d bytes, %d differ and %d are not the background", len(want), wrong, drawn)
	}
}

// checkSteadyFrame reads the last frame's column of --stats. The copy of the picture follows it.
func checkSteadyFrame(t *testing.T, table string) {
	counts := map[string]int{}
	for line := range strings.Lines(table) {
		name, cells, _ := strings.Cut(strings.TrimPrefix(line, "wavelift: "), "  ")
		if row := strings.Fields(cells); len(row) > 2 {
			counts[name], _ = strconv.Atoi(row[len(row)-2]) // the rows that are not counts do not matter
		}
	}
	for _, name := range []string{"write-backs", "bytes of vertex input", "translations", "evictions"} {
		if n, shown := counts[name]; !shown || n != 0 {
			t.Errorf("a steady frame has %d %s; there is such a row: %v", n, name, shown)
		}
	}
	for name, n := range counts {
		if n != 0 && (strings.HasPrefix(name, "waits: ") && name != "waits: fence" || name == "draws: cpu_assembly" || name == "draws: software") {
			t.Errorf("a steady frame has %d %s", n, name)
		}
	}
	// Only the driver's own rectangles may run as compute, and they are fewer than the frame's draws.
	draws := counts["draws: vertex_shader"] + counts["draws: mesh_shader"]
	if draws <= counts["draws: compute_shader"] || counts["waits: fence"] > 1 {
		t.Errorf("a steady frame has %d draws in the graphics stages, and %d waits for its fence", draws, counts["waits: fence"])
	}
}
