package explain

import (
	"context"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Item is one thing that changes guest memory. It has one of Dispatch, Draw,
// Clear and Written, and may be kept.
type Item struct {
	Number int // from 1; the same in every run of a job
	Place  Place

	Dispatch *work.Dispatch
	Draw     *work.Draw
	Clear    *work.Clear
	Written  memory.Range // by a packet or the host, just before

	// Unwatched may be set by Watch.Item: a dispatch's groups then run unseen, and side by side.
	Unwatched bool
	// WatchedGroups may be set too: so do those after that many.
	WatchedGroups uint64
}

// Title names a dispatch or a draw in a message about another.
func (item *Item) Title() string {
	return Place{Dispatch: item.Place.Dispatch, Draw: item.Place.Draw, Call: item.Place.Call, Driver: item.Place.Driver}.String()
}

// IsAQL reports whether the item is a kernel that a compute runtime has queued. Signals order those, unseen.
func (item *Item) IsAQL() bool { return item.Dispatch != nil && item.Place.Packet == "KERNEL_DISPATCH" }

// arguments returns where a kernel's are, or 0.
func (item *Item) arguments() memory.Address {
	d := item.Dispatch
	if d == nil || d.Program.Source == nil || d.Program.Source.ArgumentSGPR < 0 {
		return 0
	}
	pointer := d.UserData[d.Program.Source.ArgumentSGPR:]
	return memory.Cut(uint64(pointer[0]) | uint64(pointer[1])<<32)
}

// IsLaunchData reports whether an address is of a kernel's arguments, or of its packet.
func (item *Item) IsLaunchData(at memory.Address) bool {
	const mostArgumentBytes, packetBytes = 4096, 64
	return item.arguments() != 0 && at-item.arguments() < mostArgumentBytes || item.IsAQL() && uint64(at)-item.Place.PacketAddress < packetBytes
}

// Stages returns the programs that an item runs, in order.
func (item *Item) Stages() (stages []*work.Dispatch) {
	d := item.Draw
	if item.Dispatch != nil {
		return []*work.Dispatch{item.Dispatch}
	} else if d == nil {
		return nil
	}
	if d.Assembly.Topology == work.Patches {
		stages = append(stages, &d.Hull)
	}
	if d.Rings.Bytes != 0 {
		stages = append(stages, &d.Geometry)
	}
	stages = append(stages, &d.Vertex)
	if d.Shaded {
		stages = append(stages, &d.Pixel)
	}
	return stages
}

// interceptor shows a session what its back end is given.
type interceptor struct {
	backend.Backend
	session *Session
}

func (s *Session) runItem(item *Item, run func() error) error {
	s.items++
	item.Number, s.Current = s.items, item
	if s.Watch.Item == nil {
		return run()
	}
	return s.Watch.Item(item, run)
}

// Record declines the optional commands, so that a tool sees each store as a
// packet's, and each draw and dispatch with its arguments.
func (i interceptor) Record(ctx context.Context, c work.Command) error {
	if backend.Basic(c) {
		switch c := c.(type) {
		case *work.Dispatch:
			return i.dispatch(ctx, c)
		case *work.Draw:
			return i.draw(ctx, c)
		case *work.Clear:
			return i.clear(ctx, c)
		}
	}
	return backend.ErrNeedsHost
}

func (interceptor) OnDevice(memory.Range) bool           { return false }
func (interceptor) Constant(memory.Range) (uint32, bool) { return 0, false }

func (i interceptor) dispatch(ctx context.Context, d *work.Dispatch) error {
	s := i.session
	item := &Item{Place: s.Place, Dispatch: new(*d)}
	if s.whole == nil || d.First == s.whole.Dispatch.First {
		s.whole, s.dispatches = item, s.dispatches+1
	}
	if d.Origin.Packet != "" { // an AQL packet has no hook
		item.Place.Place = d.Origin
	}
	item.Place.Dispatch, item.Place.Program = s.dispatches, d.Program.Label()
	return s.runItem(item, func() error {
		if s.Watch.Group == nil || item.Unwatched {
			return i.Backend.Record(ctx, d)
		}
		return s.guard(ctx, func(ctx context.Context) error { return i.dispatchEachGroup(ctx, item) })
	})
}

func (i interceptor) dispatchEachGroup(ctx context.Context, item *Item) error {
	d, one, watched := item.Dispatch, *item.Dispatch, uint64(0)
	one.Groups = [3]uint32{1, 1, 1}
	for z := range d.Groups[2] {
		for y := range d.Groups[1] {
			for x := range d.Groups[0] {
				one.First = [3]uint32{d.First[0] + x, d.First[1] + y, d.First[2] + z}
				one.State.Probes = i.session.waves.begin(&Group{Item: item, ID: one.First, Program: &d.Program, State: &d.State})
				if err := i.Backend.Record(ctx, &one); err != nil {
					return err
				}
				if watched++; watched == item.WatchedGroups {
					return i.dispatchAfter(ctx, d, [3]uint32{x, y, z})
				}
			}
		}
	}
	return nil
}

// dispatchAfter runs the rest of a group's row, then of its plane, and then of the grid.
func (i interceptor) dispatchAfter(ctx context.Context, d *work.Dispatch, group [3]uint32) error {
	i.session.waves.detail = work.NoProbes
	for axis := range group {
		rest := *d
		for outer := axis; outer < len(group); outer++ {
			rest.First[outer], rest.Groups[outer] = d.First[outer]+group[outer], 1
		}
		rest.First[axis]++
		rest.Groups[axis] = d.Groups[axis] - group[axis] - 1
		if rest.Groups[axis] == 0 {
			continue
		} else if err := i.Backend.Record(ctx, &rest); err != nil {
			return err
		}
	}
	return nil
}

func (i interceptor) draw(ctx context.Context, d *work.Draw) error {
	s := i.session
	s.draws++
	item := &Item{Place: s.Place, Draw: new(*d)}
	// No API of a desktop has rectangles, which its drivers use for their clears and copies.
	item.Place.Draw, item.Place.Driver = s.draws, d.Assembly.Topology == work.RectangleList && d.Vertex.State.GPU != profile.PS5
	return s.runItem(item, func() error {
		if s.Watch.Draw == nil {
			return i.Backend.Record(ctx, d)
		}
		probes := s.Watch.Draw(item)
		item.Draw.Serial = 0 // with probes it is another draw
		for _, stage := range item.Stages() {
			if stage.State.Stage != work.Pixel || !s.SkipsPixels {
				stage.State.Probes = probes
			}
		}
		return s.guard(ctx, func(ctx context.Context) error { return i.Backend.Record(ctx, item.Draw) })
	})
}

func (i interceptor) clear(ctx context.Context, f *work.Clear) error {
	return i.session.runItem(&Item{Place: i.session.Place, Clear: new(*f)}, func() error { return i.Backend.Record(ctx, f) })
}

func (i interceptor) Invalidate(r memory.Range) {
	i.Backend.Invalidate(r)
	_ = i.session.runItem(&Item{Place: i.session.Place, Written: r}, func() error { return nil }) // nothing is left to fail
}
