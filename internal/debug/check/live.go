package check

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
)

// Guest is what is known of a running program. Its owner changes it only between items.
type Guest struct {
	Allocations allocation.Table
	Language    source.Language // of its programs that do not tell
	// NullDescriptors: it has asked that they be allowed. StrictBuffers: it has promised to stay within its buffers.
	NullDescriptors, StrictBuffers bool
}

// Live checks the work of a running program, on the CPU back end. It passes over no stop.
type Live struct {
	Guest      *Guest
	Workgroups uint64 // as in Options
	// Prepare sees each dispatch and draw first. It may tell it more, or leave it unwatched.
	Prepare func(*explain.Session, *explain.Item)
	// Checked is told, after each dispatch or draw, of its new findings and its workgroups.
	Checked func(*Result)

	checker *checker
}

// Attach returns a context in which a GPU's work is checked.
func (l *Live) Attach(ctx context.Context) context.Context {
	c := newChecker(l.Guest, l.Workgroups)
	l.checker, c.Job = c, &observe.Job{Allocations: &l.Guest.Allocations}
	c.Watch.Item = func(item *explain.Item, run func() error) error {
		if item.Dispatch == nil && item.Draw == nil {
			return c.checkItem(item, run)
		}
		l.Prepare(&c.Session, item)
		err := c.checkItem(item, run)
		c.recordStop(err)
		l.Checked(&c.Result)
		c.Result = Result{}
		c.forgetFreed()
		return err
	}
	return c.Session.Attach(ctx)
}

// FirstUnwritten returns the first run of bytes in r that nobody has written, unless all such may be the padding of structures.
func (l *Live) FirstUnwritten(a *allocation.Allocation, r memory.Range) memory.Range {
	l.checker.region = nil
	return l.checker.firstUnwritten(a, r)
}

func (c *checker) forgetFreed() {
	if all := c.Allocations.All(); len(c.stored.of) > 2*len(all) {
		for a := range c.stored.of {
			if !slices.Contains(c.Allocations.Overlapping(a.Range), a) {
				delete(c.stored.of, a)
			}
		}
	}
}
