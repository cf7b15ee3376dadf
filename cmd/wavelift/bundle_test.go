package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

// TestBundles gives a compressed bundle to each thing that takes a code object.
func TestBundles(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Corpus(t, "kernels"), "saxpy"))))
	bundler := exec.Command(testenv.Tool(t, "clang-offload-bundler"), "-type=o", "-compress", "-output=bundle",
		"-targets=host-x86_64-unknown-linux,hipv4-amdgcn-amd-amdhsa--gfx906:xnack-,hipv4-amdgcn-amd-amdhsa--gfx1030",
		"-input="+os.DevNull, "-input=gfx1013.hsaco", "-input=w32.hsaco")
	bundler.Dir = dir
	must(bundler.Run())
	bundle := filepath.Join(dir, "w32.hsaco")
	must(os.Rename(filepath.Join(dir, "bundle"), bundle))

	j, err := job.Load(filepath.Join(dir, "w32.toml"))
	must(err)
	if report, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU}); err != nil || report.Status != job.OK {
		t.Errorf("the job gave %+v, %v", report, err)
	}

	gpu, err := wavelift.Open(wavelift.Options{Backend: wavelift.CPU})
	must(err)
	defer gpu.Close()
	data, err := os.ReadFile(bundle)
	must(err)
	object, err := gpu.Load(data)
	must(err)
	_, err = object.Kernel("saxpy")
	must(err)

	for gpu, want := range map[string]string{"gfx1030": "<saxpy>:", "ps5": "no code object for gfx1013: the file has gfx1030, gfx906"} {
		var out bytes.Buffer
		cmd := disasmCommand()
		cmd.SetArgs([]string{"--gpu", gpu, bundle})
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		if err := cmd.Execute(); !strings.Contains(fmt.Sprint(&out, err), want) {
			t.Errorf("disasm --gpu %s gave %v, and no %q", gpu, err, want)
		}
	}
}
