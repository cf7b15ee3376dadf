//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

// platform is Linux or Wine. Its programs are command lines.
type platform struct {
	compile     func(t *testing.T, sources ...string) []string
	startServer func(t *testing.T, flags ...string) *exec.Cmd
	screen      string // the file that has the display's pixels
}

func TestEmbeddingOnLinux(t *testing.T) {
	p := platform{startServer: startServer, screen: startDisplay(t, "400x300"), compile: func(t *testing.T, sources ...string) []string {
		return []string{compileC(t, append(sources, "examples/emulator/linux.c", "client/wavelift.c", "-lX11")...)}
	}}
	testenv.OnEachBackend(t, p.testAll)
}

func TestEmbeddingUnderWine(t *testing.T) {
	testenv.Slow(t) // It builds the command for Windows, and sets up a new Wine prefix.
	if runtime.GOARCH != "amd64" {
		t.Skip("Wine runs x86-64 programs only on such a host")
	}
	wine, cc, dir := testenv.Tool(t, "wine"), testenv.Tool(t, "x86_64-w64-mingw32-gcc"), t.TempDir()
	p := platform{screen: startDisplay(t, "400x300")}
	t.Chdir(testenv.Root(t))
	stdoutOf(t, "env", "GOOS=windows", "go", "build", "-o", dir, "./cmd/wavelift")
	for name, value := range map[string]string{"WINEPREFIX": filepath.Join(dir, "prefix"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=", "WAVELIFT_SOCKET": "gpu"} {
		t.Setenv(name, value)
	}
	// Wine's own processes outlast this one, and would keep a pipe for its output open.
	t.Cleanup(func() {
		exec.Command(testenv.Tool(t, "wineserver"), "--kill").Run()
		exec.Command(testenv.Tool(t, "wineserver"), "--wait").Run()
	})
	if err := exec.Command(wine, "wineboot", "--init").Run(); err != nil {
		t.Fatal("wineboot:", err)
	}
	if library := filepath.Join(dir, "prefix/drive_c/windows/system32/bcryptprimitives.dll"); syscall.Access(library, 0) != nil {
		stdoutOf(t, cc, "-shared", "-o", library, "cmd/wavelift/testdata/live/prng.c", "-ladvapi32")
	}

	p.compile = func(t *testing.T, sources ...string) []string {
		program := filepath.Join(t.TempDir(), "program.exe")
		stdoutOf(t, cc, slices.Concat([]string{"-Wall", "-Wextra", "-Werror", "-I", "client", "-o", program}, sources, []string{"examples/emulator/windows.c", "client/wavelift.c", "-lgdi32"})...)
		return []string{wine, program}
	}
	p.startServer = func(t *testing.T, flags ...string) *exec.Cmd {
		line, server := background(t, wine, append([]string{filepath.Join(dir, "wavelift.exe"), "serve", "gpu"}, flags...)...)
		if line != "listening on gpu" {
			t.Fatalf("the server said %q", line)
		}
		return server
	}
	for _, backend := range []string{"cpu", "vulkan"} {
		t.Run(backend, func(t *testing.T) { p.testAll(t, backend) })
	}
}

func startDisplay(t *testing.T, size string) (screen string) {
	dir := t.TempDir()
	display, _ := background(t, testenv.Tool(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-nocursor", "-screen", "0", size+"x24", "-fbdir", dir)
	t.Setenv("DISPLAY", ":"+display)
	return filepath.Join(dir, "Xvfb_screen0")
}

func (p platform) testAll(t *testing.T, backend string) {
	t.Run("library", func(t *testing.T) { p.testLibrary(t, backend) })
	t.Run("example", func(t *testing.T) { p.testExample(t, backend) })
}

func (p platform) testLibrary(t *testing.T, backend string) {
	program := p.compile(t, "cmd/wavelift/testdata/live/embed.c")
	server := p.startServer(t, "--backend", backend, "--patience", "1s")
	line, client := background(t, program[0], program[1:]...)
	server.Process.Kill()
	if err := client.Wait(); line != "waiting" || err != nil {
		t.Errorf("the client said %q, and ended with %v", line, err)
	}
}

const flipWidth, flipHeight = 320, 240

// flip is the example's picture: a right triangle, which moves and turns from red to yellow.
func flip(frame int) (pixels []byte) {
	for i := range flipWidth * flipHeight {
		color, x, y := 0xff203040, float64(i%flipWidth-16-frame)+0.5, float64(i/flipWidth-80)+0.5
		if x > 0 && y > 0 && x/128+y/64 < 1 {
			color = 0xffff0000 | frame<<8
		}
		pixels = binary.LittleEndian.AppendUint32(pixels, uint32(color))
	}
	return pixels
}

func (p platform) testExample(t *testing.T, backend string) {
	const frames = 5
	program := p.compile(t, "examples/emulator/emulator.c", "examples/emulator/guest.c")
	server := p.startServer(t, "--gpu", "ps5", "--once", "--backend", backend)
	// A flip is more than a pipe holds, so it stays in the window until it is read.
	film, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer film.Close()
	var said strings.Builder
	emulator := exec.CommandContext(t.Context(), program[0], append(program[1:], "5", "-")...)
	emulator.Stdout, emulator.Stderr = end, &said
	if err := emulator.Start(); err != nil {
		t.Fatal(err)
	}
	end.Close()
	for frame := range frames {
		got, want := make([]byte, 4*flipWidth*flipHeight), flip(frame)
		if _, err = io.ReadFull(film, got[:4]); err != nil {
			break
		}
		p.awaitOnScreen(t, want)
		_, err = io.ReadFull(film, got[4:])
		if !bytes.Equal(got, want) {
			t.Errorf("frame %d has other pixels", frame)
		}
	}
	if ended := emulator.Wait(); err != nil || ended != nil {
		t.Fatalf("%v, %v\n%s", err, ended, &said)
	}
	if lines := said.String(); strings.Count(lines, "emulator:") != 1 || !strings.Contains(lines, "passed over: refused: ") {
		t.Errorf("the example said:\n%s", lines)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}

// awaitOnScreen looks for all the rows of a picture, in order. The display need not keep alpha.
func (p platform) awaitOnScreen(t *testing.T, picture []byte) {
	opaque := func(pixels []byte) []byte {
		for i := len(pixels) - 1; i >= 0; i -= 4 {
			pixels[i] = 0xff
		}
		return pixels
	}
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		screen, _ := os.ReadFile(p.screen)
		screen, found := opaque(screen), true
		for row := range slices.Chunk(picture, 4*flipWidth) {
			if _, screen, found = bytes.Cut(screen, row); !found {
				break
			}
		}
		if found {
			return
		}
	}
	t.Fatal("the window does not show the picture")
}
