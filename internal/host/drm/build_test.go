//go:build linux

package drm

import (
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

// Users build the DRM shim with whichever compiler they have.
func TestBuildsWithoutWarnings(t *testing.T) {
	for _, compiler := range []string{"gcc", "clang"} {
		t.Setenv("CC", testenv.Tool(t, compiler)+" -fsyntax-only -Wall -Wextra -Werror -Wno-unused-command-line-argument -D_FORTIFY_SOURCE=2")
		if err := Compile(t.Context(), t.TempDir()); err != nil {
			t.Error(err)
		}
	}
}
