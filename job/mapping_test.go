package job

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

type countsReads struct {
	backend.Backend
	reads int
}

func (c *countsReads) Read(ctx context.Context, r memory.Range, why backend.Cause) error {
	c.reads++
	return c.Backend.Read(ctx, r, why)
}

// A device finds all aliases again at a read that follows a new one, which would take quadratic time.
func TestTheFirstAliasesAreMappedWithNoRead(t *testing.T) {
	text := header + regionA
	for i := range 10 {
		text += fmt.Sprintf("[[memory]]\nname = 'view %d'\nalias = 'a'\n", i)
	}
	j, err := parseBeside(filepath.Join(t.TempDir(), defaultName), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var counter countsReads
	ctx := observe.With(t.Context(), &observe.Hooks{Backend: func(b backend.Backend, _ *memory.Space) backend.Backend {
		counter.Backend = b
		return &counter
	}})
	if _, err := j.Run(ctx, wavelift.Options{Backend: wavelift.CPU}); err != nil || counter.reads != 0 {
		t.Errorf("got %d reads and %v", counter.reads, err)
	}
}

func TestRestoreStepsKeepNoCopyOfTheGDS(t *testing.T) {
	const steps = 1000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := parseBeside(filepath.Join(t.TempDir(), defaultName), []byte(header+strings.Repeat("[[step]]\nrestore = 'gpu'\n", steps)))
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / steps; err != nil || each > 32<<10 {
		t.Errorf("got %d bytes a step and %v", each, err)
	}
}
