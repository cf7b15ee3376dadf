//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/internal/host/drm"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

// needs skips a test unless the system has RADV, and some tools and files.
func needs(t *testing.T, things ...string) {
	if _, err := drm.FindDriver(""); err != nil {
		testenv.Missing(t, err.Error())
	}
	for _, thing := range things {
		if !filepath.IsAbs(thing) {
			testenv.Tool(t, thing)
		} else if _, err := os.Stat(thing); err != nil {
			testenv.Missing(t, err.Error())
		}
	}
}

func TestTheReadmeIsTrue(t *testing.T) {
	needs(t, "cc", "xvfb-run", "vkcube")
	followPage(t, "README.md", "xvfb-run -a ")
}

func TestTheEmulatorGuideIsTrue(t *testing.T) {
	needs(t, "cc", "xvfb-run", "/usr/include/X11/Xlib.h")
	followPage(t, "docs/guides/emulator.md", "")
}

func TestTheKernelGuideIsTrue(t *testing.T) {
	needs(t, "cc", "hipcc")
	followPage(t, "docs/guides/kernel.md", "")
}

func TestTheDriverGuideIsTrue(t *testing.T) {
	needs(t, "cc", "xvfb-run", "vkcube", "vulkaninfo", "piglit")
	followPage(t, "docs/guides/driver.md", "")
}

func TestTheSanitizerPageIsTrue(t *testing.T) {
	needs(t, "cc", "hipcc")
	followPage(t, "docs/sanitizer.md", "")
}
