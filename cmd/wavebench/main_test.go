package main

import (
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

func run(t *testing.T, corpus, only string) (string, error) {
	var out strings.Builder
	err := (&bench{corpus: corpus, device: -1, only: regexp.MustCompile(only), shrink: 16, out: &out}).run()
	if errors.Is(err, vulkan.ErrNoDevice) {
		testenv.Missing(t, err.Error())
	}
	return out.String(), err
}

// A row is printed only if both sides gave the right result.
func TestBothSidesAgree(t *testing.T) {
	out, err := run(t, filepath.Dir(testenv.Corpus(t, "bench")), "clang|small-draws")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`(?m)^clang-sgemm w64 host( +\d+\.\d+){4}  lane-local$`, `exact floats: .* of 6\n`, `recorded draws: .* of 1\n`} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("nothing matches %s in:\n%s", want, out)
		}
	}
}

func TestBadChoices(t *testing.T) {
	for only, want := range map[string]string{"nothing": `no workload's name matches "nothing"`, "nbody": "-corpus names the data folder"} {
		if _, err := run(t, t.TempDir(), only); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("-run %s: got %v, want %q", only, err, want)
		}
	}
}

func TestLikeness(t *testing.T) {
	const one, justAboveOne, nan = "\x00\x00\x80\x3f", "\x01\x00\x80\x3f", "\x00\x00\xc0\x7f"
	for _, c := range []struct {
		likeness
		got  string
		same bool
	}{
		{likeness{Type: "u32"}, one, true},
		{likeness{Type: "u32"}, justAboveOne, false},
		{likeness{Type: "u32"}, one + one, false},
		{likeness{Type: "u32", Outliers: 1}, nan, true},
		{likeness{Type: "u8", Tolerance: 1}, justAboveOne, true},
		{likeness{Type: "f32", Relative: 2e-7}, justAboveOne, true},
		{likeness{Type: "f32", Relative: 1e-7}, justAboveOne, false},
		{likeness{Type: "f32", Tolerance: 1e9}, nan, false},
	} {
		if err := c.check([]byte(c.got), []byte(one)); (err == nil) != c.same {
			t.Errorf("%+v of %x: %v", c.likeness, c.got, err)
		}
	}
}

func TestHIPKernelsMatchTheirTwins(t *testing.T) {
	dir := t.TempDir()
	program, wavelift := filepath.Join(dir, "kernels"), filepath.Join(dir, "wavelift")
	for _, words := range [][]string{
		{testenv.Tool(t, "hipcc"), "--offload-arch=gfx1030", "twins/kernels.hip", "-o", program},
		{"go", "build", "-o", wavelift, "../wavelift"},
	} {
		if output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	b := &bench{hip: wavelift + " exec --backend cpu " + program, device: -1, only: regexp.MustCompile("hip-(sgemm|reduction)"), shrink: 16, out: io.Discard}
	if err := b.run(); errors.Is(err, vulkan.ErrNoDevice) {
		testenv.Missing(t, err.Error())
	} else if err != nil {
		t.Error(err)
	}
}
