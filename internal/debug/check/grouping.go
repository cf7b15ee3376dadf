package check

import (
	"context"
	"hash/maphash"
	"sort"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/job"
)

// Nothing promises which primitives share a group, or how often a vertex is shaded, and
// the back ends differ in both. So a job with draws runs again, with a group for each primitive.

// regroups reports whether a draw can. The place of a vertex in a ring follows from its group.
func regroups(d *work.Draw) bool { return d.Rings.Bytes == 0 }

var digestSeed = maphash.MakeSeed()

// digest stands for all of a job's memory.
func digest(s *explain.Session) uint64 {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	for _, region := range s.Memory.Regions() {
		h.Write(region.Bytes)
	}
	for _, region := range s.Regions {
		if !region.MappedIn(s.Place.Step) {
			h.Write(region.Bytes)
		}
	}
	return h.Sum64()
}

// checkGrouping blames the first draw whose regrouping changes what the job leaves.
func (c *checker) checkGrouping(ctx context.Context, j *job.Job, o wavelift.Options) {
	differs := func(draws int) bool {
		var s explain.Session
		var left uint64
		s.Watch = explain.Watch{
			Group: func(*explain.Group) work.Probes { return work.NoProbes }, // in order, as in the first run
			Draw: func(item *explain.Item) work.Probes {
				if regroups(item.Draw) && draws > 0 {
					item.Draw.Assembly.GroupPrimitives, draws = 1, draws-1
				}
				return work.NoProbes
			},
			End: func() { left = digest(&s) },
		}
		_, err := s.Run(ctx, j, o)
		return ctx.Err() == nil && (err != nil || left != c.left)
	}
	if len(c.regroupable) == 0 || !differs(len(c.regroupable)) {
		return
	}
	// If no draw need be regrouped for that, it is something else that varies, such as a clock.
	if draws := sort.Search(len(c.regroupable), differs); draws > 0 {
		c.report(Grouping, c.regroupable[draws-1], "make what a vertex or a primitive does independent of its lane, its group and the order of waves",
			"the job leaves other bytes if each of this draw's primitives has a group of its own; how vertices are grouped, and how often each is shaded, is up to the GPU")
	}
}
