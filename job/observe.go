package job

import (
	"path/filepath"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
)

// describe is the run as the tools that watch it see it.
func (r *run) describe() *observe.Job {
	j := &observe.Job{Device: r.report.Device}
	for _, region := range r.regions {
		described := observe.Region{
			Range: memory.Range{Start: r.mapped[region].at, Size: region.Size},
			Name:  region.name, Covered: region.covered, Fill: region.fill,
		}
		if region.file.Path != "" {
			described.File = filepath.Base(region.file.Path)
		} else if region.covered != 0 {
			described.File = filepath.Base(r.Path)
		}
		if region.source != nil && region.source.file != "" {
			described.File = filepath.Base(region.source.file)
		}
		j.Regions = append(j.Regions, described)
	}
	for _, e := range r.expects {
		j.Expected = append(j.Expected, observe.Expected{
			At: r.mapped[e.region].at + wavelift.Address(e.offset), Data: e.data, Covers: e.covers,
			Misses: func(got []byte, i int) bool { return e.misses(got, i-i%e.element.size) },
			FirstMiss: func(got []byte) int {
				first, _ := e.compare(got)
				if first > 0 && e.pixels != nil { // tools show a word from there on, which should be the pixel's own
					first -= first % min(4, e.pixels.ElementBytes())
				}
				return first
			},
		})
	}
	return j
}
