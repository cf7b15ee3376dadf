//go:build linux

package server

import (
	"testing"

	"github.com/wavelift/wavelift/internal/memory"
)

func TestWhichTasksNeedAGPU(t *testing.T) {
	of := func(kind requestKind, start, end memory.Address) task {
		return task{kind: kind, ranges: []memory.Range{memory.Between(start, end)}}
	}
	for name, c := range map[string]struct {
		tasks   []task
		needed  bool
		pending int
	}{
		"mappings":                {[]task{of(mapMemory, 0, 8192), of(mapMemory, 0, 4096)}, false, 2},
		"a whole unmapping":       {[]task{of(mapMemory, 0, 8192), of(mapMemory, 8192, 12288), of(unmapMemory, 0, 8192)}, false, 1},
		"an unmapping of a part":  {[]task{of(mapMemory, 0, 8192), of(unmapMemory, 0, 4096)}, true, 2},
		"an unmapping of several": {[]task{of(mapMemory, 0, 8192), of(mapMemory, 0, 4096), of(unmapMemory, 0, 8192)}, true, 3},
		"commands":                {[]task{of(mapMemory, 0, 8192), of(submit, 0, 4)}, true, 2},
	} {
		var r runner
		var needed bool
		for _, each := range c.tasks {
			needed = r.postpone(&each)
		}
		if needed != c.needed || len(r.pending) != c.pending {
			t.Errorf("%s: a GPU is needed: %v, with %d tasks pending; want %v, with %d", name, needed, len(r.pending), c.needed, c.pending)
		}
	}
}
