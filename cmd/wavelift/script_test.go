package main

import (
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"wavelift": main})
}

// TestScripts runs testdata/script. The scripts in its folder vulkan need a device.
func TestScripts(t *testing.T) {
	runScripts(t, "testdata/script")
}

func TestScriptsOnVulkan(t *testing.T) {
	gpu, err := wavelift.Open(wavelift.Options{Backend: wavelift.Vulkan})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	gpu.Close()
	runScripts(t, "testdata/script/vulkan")
}

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("KERNELS", testenv.Corpus(t, "kernels"))
			env.Setenv("DRIVER", testenv.Corpus(t, "driver"))
			env.Setenv("EXAMPLE", filepath.Join(testenv.Root(t), "examples", "mandelbrot"))
			for _, pair := range os.Environ() {
				if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "VK_") {
					env.Setenv(name, value)
				}
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "holds": holds, "patch": patch, "truncate": truncate, "folder": folder, "copy": copyEdited,
		},
	})
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.ParseInt(text, 0, 32)
	ts.Check(err)
	return int(n)
}

// exits STATUS COMMAND... runs a command that must fail so, and say why in one line.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != number(ts, args[0]) {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	if message := ts.ReadFile("stderr"); strings.Count(message, "\n") != 1 || !strings.HasPrefix(message, "wavelift: ") {
		ts.Fatalf("the message is not one line")
	}
}

// holds FILE HEX checks a file's bytes.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	if got := hex.EncodeToString([]byte(ts.ReadFile(args[0]))); got != args[1] {
		ts.Fatalf("%s holds %s", args[0], got)
	}
}

// patch FILE OFFSET HEX changes some of a file's bytes.
func patch(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	_, err := hex.Decode(data[number(ts, args[1]):], []byte(args[2]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o666))
}

// truncate FILE SIZE cuts a file off.
func truncate(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(number(ts, args[1]))))
}

// copy FROM TO OLD NEW copies a folder, with some text replaced in its files.
func copyEdited(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	ts.Check(os.Mkdir(ts.MkAbs(args[1]), 0o777))
	for _, entry := range entries {
		text := strings.ReplaceAll(ts.ReadFile(filepath.Join(args[0], entry.Name())), args[2], args[3])
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(args[1]), entry.Name()), []byte(text), 0o666))
	}
}

// folder DIR NAME... checks that a folder holds just these files.
func folder(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != strings.Join(args[1:], " ") {
		ts.Fatalf("%s holds: %s", args[0], got)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, build := range commands {
		cmd := build()
		if !strings.Contains(cmd.Example, "wavelift "+cmd.Name()) {
			t.Errorf("the help of %s has no example", cmd.Name())
		}
	}
}
