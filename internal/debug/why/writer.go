package why

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

var endOfJob = explain.Moment{Item: math.MaxInt}

// writer is what last wrote a byte.
type writer struct {
	address memory.Address
	item    *explain.Item
	group   *explain.Group // if a program's value was written
	stores  int            // how many of the group's instructions had stored there by then

	// If the rasteriser wrote it:
	fragment *observe.Fragment
	role     string
	lane     int
	export   int
}

// writerSearch is a run that watches some bytes.
type writerSearch struct {
	explain.Session
	addresses []memory.Address // sorted
	writers   map[memory.Address]*writer
	until     explain.Moment

	group *explain.Group
	// done: the moment has come. Its group still runs, for the fast clears that it is the first to meet.
	done, over bool
	texels     map[work.Surface]map[explain.Texel][]memory.Address
}

// findWriters returns the last writers of some bytes before a moment.
func (in *inquiry) findWriters(addresses []memory.Address, until explain.Moment) (*writerSearch, error) {
	s := &writerSearch{
		addresses: slices.Compact(slices.Sorted(slices.Values(addresses))), until: until,
		writers: map[memory.Address]*writer{}, texels: map[work.Surface]map[explain.Texel][]memory.Address{},
	}
	s.Watch = explain.Watch{
		Item: s.item, Draw: func(*explain.Item) work.Probes { return work.ProbeStores },
		Group: s.beginGroup, Executed: s.executed, Fragment: s.fragment,
		Eliminated: func(f *work.Clear) { s.noteClear(&explain.Item{Place: s.Current.Place, Clear: new(*f)}) },
	}
	_, err := in.run(&s.Session)
	return s, err
}

func (s *writerSearch) within(r memory.Range) []memory.Address {
	first, _ := slices.BinarySearch(s.addresses, r.Start)
	end, _ := slices.BinarySearch(s.addresses, r.End())
	return s.addresses[first:end]
}

func (s *writerSearch) reach(m explain.Moment) {
	s.done, s.over = !m.Before(s.until), s.over || s.until.Before(m)
	if s.over {
		s.Stop()
	}
}

func (s *writerSearch) item(item *explain.Item, run func() error) error {
	s.reach(explain.Moment{Item: item.Number})
	if s.over {
		return nil
	}
	for _, at := range s.within(item.Written) {
		s.writers[at] = &writer{address: at, item: item}
	}
	if item.Clear != nil {
		s.noteClear(item)
	}
	return run()
}

func (s *writerSearch) noteClear(item *explain.Item) {
	for texel, addresses := range s.texelsOf(&item.Targets()[0]) {
		if !s.over && texel.Layer == item.Clear.Layer && image.Pt(int(texel.X), int(texel.Y)).In(item.Clear.Area) {
			for _, at := range addresses {
				s.writers[at] = &writer{address: at, item: item}
			}
		}
	}
}

// texelsOf returns the watched bytes that a target holds.
func (s *writerSearch) texelsOf(t *explain.Target) map[explain.Texel][]memory.Address {
	texels, known := s.texels[t.Surface]
	if !known && len(s.within(t.Extent())) > 0 {
		texels = map[explain.Texel][]memory.Address{}
		for texel, bytes := range t.Texels {
			if addresses := s.within(bytes); len(addresses) > 0 {
				texels[texel] = addresses
			}
		}
	}
	s.texels[t.Surface] = texels
	return texels
}

func (s *writerSearch) beginGroup(g *explain.Group) work.Probes {
	s.group = g
	s.reach(g.Moment())
	if s.done {
		return work.NoProbes
	}
	return work.ProbeStores
}

func bytesOf(t observe.Touch) memory.Range {
	return memory.Range{Start: memory.Address(t.Address), Size: uint64(t.Bytes)}
}

func (s *writerSearch) executed(e *explain.Event) {
	var hits []memory.Address
	for _, t := range e.Touches {
		if t.WritesMemory() && !s.done {
			hits = append(hits, s.within(bytesOf(t))...)
		}
	}
	slices.Sort(hits)
	for _, at := range slices.Compact(hits) {
		w := &writer{address: at, item: e.Group.Item, group: e.Group, stores: 1}
		if last := s.writers[at]; last != nil && last.group == e.Group {
			w.stores += last.stores
		}
		s.writers[at] = w
	}
}

func (s *writerSearch) fragment(f *observe.Fragment) {
	if s.done || f.Outcome != observe.Passed {
		return
	}
	d, texel := s.Current.Draw, explain.Texel{X: f.X, Y: f.Y, Layer: f.Layer, Sample: f.Sample}
	for _, c := range f.Colors {
		for _, at := range s.within(memory.Range{Start: memory.Address(c.Address), Size: uint64(c.Bytes)}) {
			s.writers[at] = colorWriter(s.group, f, c)
			s.writers[at].address = at
		}
	}
	note := func(surface *work.Surface, written bool) {
		if !written || !surface.Exists() {
			return
		}
		if texels, known := s.texels[*surface]; known && texels[texel] == nil {
			return
		}
		for _, t := range s.Current.Targets() {
			for _, at := range s.texelsOf(&t)[texel] {
				if t.Surface == *surface {
					s.writers[at] = &writer{address: at, item: s.Current, fragment: new(*f), role: t.Role}
				}
			}
		}
	}
	note(&d.Tests.Depth, d.Tests.WritesDepth)
	note(&d.Tests.Stencil, d.Tests.Front.WriteMask|d.Tests.Back.WriteMask != 0)
	note(&d.Colors[1].Surface, d.Resolve)
}

// colorWriter is the lane of a pixel wave that gave a fragment one of its colours.
func colorWriter(g *explain.Group, f *observe.Fragment, c observe.Color) *writer {
	lane := slices.IndexFunc(g.Pixels, func(p observe.Pixel) bool { return p.Shades(f.X, f.Y) && p.Primitive == f.Primitive })
	w := &writer{item: g.Item, fragment: new(*f), role: fmt.Sprint("color", c.Target), lane: lane, export: int(g.Draw.Colors[c.Target].Export)}
	if lane >= 0 {
		w.group = g
	}
	return w
}

// contentsCause explains bytes by their writer alone. The place is that of their reader, if any.
func (in *inquiry) contentsCause(at memory.Address, w *writer, place explain.Place) *Cause {
	name, r := in.first.Name(at), in.first.RegionAt(at)
	switch {
	case w != nil && w.item.Clear != nil:
		return &Cause{Kind: Written, Place: w.item.Place, Message: name + " holds the value of a fast clear: nothing has drawn or stored there since the image's metadata was cleared"}
	case w != nil && w.group != nil:
		return &Cause{Kind: Written, Place: w.item.Place, Message: name + " was written by an earlier program", Advice: "ask about it with --at " + name}
	case w != nil && w.fragment != nil:
		return &Cause{Kind: Written, Place: w.item.Place, Message: fmt.Sprintf("%s is pixel %d,%d of the %s target of this draw", name, w.fragment.X, w.fragment.Y, w.role)}
	case w != nil && w.item.Place.Packet != "":
		return &Cause{Kind: Written, Place: w.item.Place, Message: fmt.Sprintf("%s was last written by a %s packet", name, w.item.Place.Packet)}
	case w != nil && r == nil:
		return &Cause{Kind: Given, Place: place, Message: "it is one of the launch's arguments"}
	case w != nil:
		return &Cause{Kind: Written, Place: w.item.Place, Message: fmt.Sprintf("%s was last written by the step %q", name, in.report.Steps[w.item.Place.Step-1].What)}
	case r == nil:
		return &Cause{Kind: Given, Place: place, Message: fmt.Sprintf("it is data of the code object, at %v", at)}
	case uint64(at-r.Start) < r.Covered:
		return &Cause{Kind: Given, Place: place, Message: fmt.Sprintf("%s is as the file %s gives it", name, r.File)}
	}
	ends := ""
	if r.File != "" {
		ends = fmt.Sprintf("the file %s ends at %#x, and ", r.File, r.Covered)
	}
	return &Cause{Kind: NeverWritten, Place: place, Message: fmt.Sprintf("%s was never written: %sit still has the region's fill, %s", name, ends, explain.Show(r.Fill, isa.B32))}
}
