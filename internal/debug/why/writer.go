package why

import (
	"fmt"
	"image"
	"maps"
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
	address memory.Address // that it used
	item    *explain.Item
	group   *explain.Group // if a program's value was written
	stores  int            // how many of the group's instructions had stored there by then

	// If the rasteriser wrote it:
	fragment *observe.Fragment
	role     string
	lane     int
	export   int
}

// location is a byte, by its address in a region of the first run, which may be nil.
type location struct {
	region *observe.Region
	at     memory.Address
}

func (l location) String() string { return explain.NameIn(l.region, l.at) }

// locate returns the byte that has an address during a step.
func (in *inquiry) locate(step int, at memory.Address) location {
	return location{in.first.RegionIn(step, at), at}
}

// writerSearch is a run that watches some bytes.
type writerSearch struct {
	explain.Session
	asked   []location
	writers map[location]*writer
	until   explain.Moment

	// Where the bytes are in this step. An alias gives one several addresses, and an unmapped region none.
	addresses []memory.Address // sorted
	watched   map[memory.Address][]location

	group   *explain.Group
	counted *explain.Group
	stores  map[memory.Address]int // of that one
	// done: the moment has come. Its group still runs, for the fast clears that it is the first to meet.
	done, over bool
	texels     map[work.Surface]map[explain.Texel][]memory.Address
}

// findWriters returns the last writers of some bytes before a moment.
func (in *inquiry) findWriters(asked []location, until explain.Moment) (*writerSearch, error) {
	s := &writerSearch{asked: asked, until: until, writers: map[location]*writer{}}
	owners := map[*observe.Region]bool{}
	for _, l := range asked {
		if l.region != nil {
			owners[l.region.Owner] = true
		}
	}
	regions := slices.DeleteFunc(slices.Clone(in.first.Regions), func(r observe.Region) bool { return !owners[r.Owner] })
	s.Watch = explain.Watch{
		Step: func(run func() error) error {
			s.watch(regions)
			return run()
		},
		Item: s.item, Draw: func(*explain.Item) work.Probes { return work.ProbeStores },
		Group: s.beginGroup, Executed: s.executed, Fragment: s.fragment,
		Eliminated: func(f *work.Clear) { s.noteClear(&explain.Item{Place: s.Current.Place, Clear: new(*f)}) },
	}
	_, err := in.run(&s.Session)
	return s, err
}

// watch finds the addresses for a step, among the regions that may have the bytes.
func (s *writerSearch) watch(regions []observe.Region) {
	if s.watched != nil && !slices.ContainsFunc(regions, func(r observe.Region) bool { return slices.Contains(r.Remaps, s.Place.Step) }) {
		return
	}
	s.watched, s.texels = map[memory.Address][]location{}, map[work.Surface]map[explain.Texel][]memory.Address{}
	for _, l := range s.asked {
		if l.region == nil {
			s.watched[l.at] = append(s.watched[l.at], l)
			continue
		}
		for i := range regions {
			if at, has := regions[i].AddressOf(l.region, l.at); has && regions[i].MappedIn(s.Place.Step) {
				s.watched[at] = append(s.watched[at], l)
			}
		}
	}
	s.addresses = slices.Sorted(maps.Keys(s.watched))
}

// note makes w the writer of the byte at an address.
func (s *writerSearch) note(at memory.Address, w *writer) {
	w.address = at
	for _, l := range s.watched[at] {
		s.writers[l] = w
	}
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
		s.note(at, &writer{item: item})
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
				s.note(at, &writer{item: item})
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
		if s.counted != e.Group {
			s.counted, s.stores = e.Group, map[memory.Address]int{}
		}
		s.stores[at]++
		s.note(at, &writer{item: e.Group.Item, group: e.Group, stores: s.stores[at]})
	}
}

func (s *writerSearch) fragment(f *observe.Fragment) {
	if s.done || f.Outcome != observe.Passed {
		return
	}
	d, texel := s.Current.Draw, explain.Texel{X: f.X, Y: f.Y, Layer: f.Layer, Sample: f.Sample}
	for _, c := range f.Colors {
		for _, at := range s.within(memory.Range{Start: memory.Address(c.Address), Size: uint64(c.Bytes)}) {
			s.note(at, colorWriter(s.group, f, c))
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
					s.note(at, &writer{item: s.Current, fragment: new(*f), role: t.Role})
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
func (in *inquiry) contentsCause(l location, w *writer, place explain.Place) *Cause {
	name, r, at := l.String(), l.region, l.at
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
	case r.Bytes == nil:
		return &Cause{Kind: NeverWritten, Place: place, Message: name + " is unbound sparse memory, which reads as zero and drops what is stored to it"}
	case uint64(at-r.Start) < r.Covered:
		return &Cause{Kind: Given, Place: place, Message: fmt.Sprintf("%s is as the file %s gives it", name, r.File)}
	}
	ends := ""
	if r.File != "" {
		ends = fmt.Sprintf("the file %s ends at %#x, and ", r.File, r.Covered)
	}
	return &Cause{Kind: NeverWritten, Place: place, Message: fmt.Sprintf("%s was never written: %sit still has the region's fill, %s", name, ends, explain.Show(r.Fill, isa.B32))}
}
