package record

import (
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

func TestAJobThatCouldNotBeLoadedIsAFailure(t *testing.T) {
	j := New(t.TempDir(), "gfx1030", "exact")
	j.mapped.Add(memory.Range{Start: 1 << 32, Size: pageBytes})
	j.dataBytes = 16 << 30
	if _, err := j.Save(); err == nil || !strings.Contains(err.Error(), "--submissions") {
		t.Errorf("got %v", err)
	}
}

func TestAFaultThatTheReplayLacksIsNamed(t *testing.T) {
	for address, named := range map[uint64]bool{0x1008: true, 0x2000: false} {
		j := New(t.TempDir(), "gfx1030", "exact")
		j.mapped.Add(memory.Range{Start: 0x1000, Size: pageBytes})
		j.Stopped(&stop.Fault{Address: address})
		if summary, err := j.Save(); err != nil || strings.Contains(summary, "the replay may differ") != named {
			t.Errorf("at %v: %s, %v", address, summary, err)
		}
	}
}
