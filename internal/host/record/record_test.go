package record

import (
	"strings"
	"testing"
)

func TestAJobThatCouldNotBeLoadedIsAFailure(t *testing.T) {
	j := New(t.TempDir(), "gfx1030", "exact")
	j.stored, j.dataBytes = pageBytes, 16<<30
	if _, err := j.Save(); err == nil || !strings.Contains(err.Error(), "--submissions") {
		t.Errorf("got %v", err)
	}
}
