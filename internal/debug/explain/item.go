package explain

import (
	"context"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Item is one thing that changes guest memory. It has one of Dispatch, Draw,
// Fill and Written, and may be kept.
type Item struct {
	Number int // from 1; the same in every run of a job
	Place  Place

	Dispatch *work.Dispatch
	Draw     *work.Draw
	Fill     *work.Clear
	Written  memory.Range // by a packet or the host, just before

	// GroupSize is that of a whole group of the dispatch, whose last groups may
	// be an item of their own.
	GroupSize [3]uint32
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
	if stages = append(stages, &d.Vertex); d.Shaded {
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

func (i interceptor) Dispatch(ctx context.Context, d *work.Dispatch) error {
	s := i.session
	item := &Item{Place: s.Place, Dispatch: new(*d), GroupSize: d.State.Group}
	if s.whole == nil {
		s.whole, s.dispatches = item, s.dispatches+1
	}
	item.GroupSize, item.Place.Dispatch, item.Place.Program = s.whole.GroupSize, s.dispatches, d.Program.Label()
	return s.runItem(item, func() error {
		if s.Watch.Group == nil {
			return i.Backend.Dispatch(ctx, d)
		}
		return s.guard(ctx, func(ctx context.Context) error { return i.dispatchEachGroup(ctx, item) })
	})
}

func (i interceptor) dispatchEachGroup(ctx context.Context, item *Item) error {
	d, one := item.Dispatch, *item.Dispatch
	one.Groups = [3]uint32{1, 1, 1}
	for z := range d.Groups[2] {
		for y := range d.Groups[1] {
			for x := range d.Groups[0] {
				one.First = [3]uint32{d.First[0] + x, d.First[1] + y, d.First[2] + z}
				one.State.Probes = i.session.waves.begin(&Group{Item: item, ID: one.First, Program: &d.Program, State: &d.State})
				if err := i.Backend.Dispatch(ctx, &one); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (i interceptor) Draw(ctx context.Context, d *work.Draw) error {
	s := i.session
	s.draws++
	item := &Item{Place: s.Place, Draw: new(*d)}
	item.Place.Draw = s.draws
	return s.runItem(item, func() error {
		if s.Watch.Draw == nil {
			return i.Backend.Draw(ctx, d)
		}
		probes := s.Watch.Draw(item)
		for _, stage := range item.Stages() {
			stage.State.Probes = probes
		}
		return s.guard(ctx, func(ctx context.Context) error { return i.Backend.Draw(ctx, item.Draw) })
	})
}

func (i interceptor) Fill(f *work.Clear) error {
	return i.session.runItem(&Item{Place: i.session.Place, Fill: new(*f)}, func() error { return i.Backend.Fill(f) })
}

func (i interceptor) Changed(r memory.Range) {
	i.Backend.Changed(r)
	_ = i.session.runItem(&Item{Place: i.session.Place, Written: r}, func() error { return nil }) // nothing is left to fail
}
