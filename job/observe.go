package job

import (
	"errors"
	"path/filepath"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
)

// describe is the run as the tools that watch it see it.
func (r *run) describe() *observe.Job {
	j := &observe.Job{Device: r.report.Device, Allocations: &r.allocations, Regions: make([]observe.Region, len(r.regions))}
	described := make(map[*region]*observe.Region, len(r.regions))
	for i, region := range r.regions {
		m, owner := r.mapped[region], region.owner
		described[region] = &j.Regions[i]
		j.Regions[i] = observe.Region{
			Range: m.allocation.Range, Name: region.name, Bytes: m.bytes, Owner: described[owner], Offset: region.offset, Remaps: region.remaps,
			File: r.fileOf(owner), Covered: owner.covered - min(owner.covered, region.offset), Fill: owner.fill,
		}
	}
	for i, s := range r.steps {
		if turn, ok := s.action.(interface{ mayWait() bool }); ok && turn.mayWait() {
			j.Waits = append(j.Waits, i+1)
		}
	}
	for _, e := range r.expects {
		j.Expected = append(j.Expected, observe.Expected{
			Region: described[e.region], At: r.mapped[e.region].at + wavelift.Address(e.offset), Data: e.data, Covers: e.covers,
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

// fileOf names the file that has a region's first contents, if one does.
func (j *Job) fileOf(r *region) string {
	switch {
	case r.source != nil && r.source.file != "":
		return filepath.Base(r.source.file)
	case r.file.Path != "":
		return filepath.Base(r.file.Path)
	case r.covered != 0:
		return filepath.Base(j.Path)
	}
	return ""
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
	if details := r.allocations.Explain(fault); details != "" {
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
			return r.inner().Loaded().KernelOf(&packet)
		}
	}
	return nil
}
