package main

import (
	"bytes"
	"io/fs"
	"os"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

func TestThePageIsCurrent(t *testing.T) {
	root := os.DirFS(testenv.Root(t))
	want, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := fs.ReadFile(root, pagePath); !bytes.Equal(got, want) {
		t.Errorf("%s is out of date: run go generate ./internal/test/refusals", pagePath)
	}
	// One refusal for each way in which the source has them.
	for _, line := range []string{
		"| a dispatch with TIDIG_COMP_CNT=3 in COMPUTE_PGM_RSRC2 |",
		"| `GE_STEREO_CNTL` | `EN_STEREO` |",
		"| `ATOMIC_MEM` | `ATOMIC`",
		"`s_rfe_b64`",
		"| mip levels in a 128-bit image descriptor |",
		"| linear filtering of an integer image |",
		"| a draw with conservative rasterisation |",
		"| a draw with depths of 24 bits |",
		"| importing what this process did not export |",
	} {
		if !bytes.Contains(want, []byte(line)) {
			t.Errorf("the page lacks %s", line)
		}
	}
	if bytes.Contains(want, []byte("load from unmapped address")) {
		t.Error("the page lists a fault")
	}
}
