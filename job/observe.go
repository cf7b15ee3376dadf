package job

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
)

// describe is the run as the tools that watch it see it.
func (r *run) describe() *observe.Job {
	j := &observe.Job{Device: r.report.Device, Allocations: r.allocations()}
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

func (r *run) allocations() *allocation.Table {
	table := new(allocation.Table)
	for _, region := range r.regions {
		a := &allocation.Allocation{Range: memory.Range{Start: r.mapped[region].at, Size: region.Size}, Name: fmt.Sprintf("region %q", region.name)}
		table.Add(a)
		if region.blank {
			a.Blank = memory.Between(a.Start+memory.Address(region.covered), a.End())
		}
	}
	return table
}

// explain adds to a stop who caused it, what its address is near, and its source.
func (r *run) explain(s *Stop) {
	if kernel := r.stoppedKernel(s); kernel != nil && s.Place.Source != "" {
		s.Source = kernel.Source().Stack(s.Place.Offset).Lines()
	}
	fault, ok := errors.AsType[*wavelift.Fault](s.Err)
	if !ok {
		return
	}
	if fault.Lane != nil {
		s.Thread = fault.Lane.Thread
	}
	if details := r.allocations().Explain(fault); details != "" {
		s.Message += ": " + details
	}
}

func (r *run) stoppedKernel(s *Stop) *codeobject.Kernel {
	switch step := r.steps[s.Step-1].action.(type) {
	case *launch:
		if step.refusal == nil {
			kernel, _ := step.object.parsed.Kernel(step.kernel) // it has run
			return kernel
		}
	case *submitAQL:
		var packet [aql.PacketBytes]byte
		if r.gpu.Read(memory.Address(s.Place.PacketAddress), packet[:]) == nil {
			return (*gpu.GPU)(r.gpu).Loaded().KernelOf(&packet)
		}
	}
	return nil
}
