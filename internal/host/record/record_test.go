package record

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

func TestTheGuestsMemoryBesideTheCoverageTargetIsRecorded(t *testing.T) {
	var space memory.Space
	if _, err := space.Map(work.CoverageTarget+1<<30, make([]byte, pageBytes)); err != nil {
		t.Fatal(err)
	}
	l := newLayout()
	if l.follow(&space); len(l.regions) != 1 {
		t.Errorf("got the regions %v, want one", l.regions)
	}
}

func TestAJobThatCouldNotBeLoadedIsAFailure(t *testing.T) {
	j := New(t.TempDir(), "gfx1030", "exact")
	j.stored, j.dataBytes = pageBytes, 16<<30
	if _, err := j.Save(); err == nil || !strings.Contains(err.Error(), "--submissions") {
		t.Errorf("got %v", err)
	}
}
