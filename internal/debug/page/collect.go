package page

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/picture"
	"github.com/wavelift/wavelift/internal/work"
)

// event is a dispatch or a draw.
type event struct {
	Number    int // from 1
	Place     explain.Place
	Name      string // such as "draw 3"
	Summary   string
	Listings  []*listing
	State     [][2]string // a name and its value
	Registers []string    // that changed since the event before
	Findings  []check.Finding

	Targets         []photo // as it leaves them
	Overlay         photo   // for the first of those
	Textures        []photo
	MoreTextures    bool
	Inputs, Outputs table
}

// listing is a program's disassembly.
type listing struct {
	Number      int
	Name, Stage string
	Wave        uint32
	Lines       []line
	Marked      bool
}

type line struct {
	Offset   int64
	Text     string
	Source   string // if it differs from that of the line before
	Findings []check.Rule
}

// collector is a run that adds each dispatch and draw to a page.
type collector struct {
	explain.Session
	*page
	programs  lift.Cache[map[string]*listing] // by name
	registers map[*uint32][]uint32            // of each queue, at its last event

	capture  *capture
	targets  map[layerOf]*picture.Thumbnail // of the last draw, if nothing else has run since
	textures map[[8]uint32]photo            // since the targets last changed
}

func newCollector(p *page) *collector {
	s := &collector{page: p, registers: map[*uint32][]uint32{}, textures: map[[8]uint32]photo{}}
	s.Watch = explain.Watch{
		Item: s.item, Draw: func(*explain.Item) work.Probes { return work.ProbeAll }, SkipsPixels: true,
		Group: func(g *explain.Group) work.Probes {
			if g.Draw != nil && g.Ordinal == 0 {
				return work.ProbeAll
			}
			return work.NoProbes
		},
		Executed:  func(e *explain.Event) { s.capture.vertices.executed(&s.Session, e) },
		Image:     func(d [8]uint32) { s.capture.image(d) },
		Primitive: func(p *observe.Primitive) { s.capture.primitive(p) },
		Culled:    func(n uint32) { s.capture.culled += int(n) },
		Fragment:  func(f *observe.Fragment) { s.capture.fragment(f) },
	}
	return s
}

func (s *collector) item(item *explain.Item, run func() error) error {
	if item.Draw == nil || !s.keepsTargets(item) {
		s.targets = nil
		clear(s.textures)
	}
	if item.Dispatch == nil && item.Draw == nil {
		return run()
	}
	if len(s.Events) == mostEvents {
		s.MoreEvents = true
		s.Stop()
		return context.Canceled
	}
	e := s.describe(item)
	s.Events, s.capture = append(s.Events, e), newCapture(item)
	err := run()
	if errors.Is(err, context.DeadlineExceeded) {
		s.Events = s.Events[:len(s.Events)-1]
		return err
	}
	s.develop(e, s.capture)
	return err
}

// keepsTargets reports whether a draw follows another to the same targets, with no wait that would let it read what that wrote.
func (s *collector) keepsTargets(item *explain.Item) bool {
	return s.capture != nil && !item.Draw.Fenced && slices.Equal(item.Targets(), s.capture.Targets())
}

func (s *collector) describe(item *explain.Item) *event {
	e := &event{Number: len(s.Events) + 1, Place: item.Place, Name: explain.Place{Dispatch: item.Place.Dispatch, Draw: item.Place.Draw}.String()}
	if d := item.Dispatch; d != nil {
		e.Summary = d.Program.Label()
		e.State = [][2]string{{"grid", fmt.Sprintf("%s workgroups of %s, from %s", explain.Tuple(d.Groups[:]), explain.Tuple(d.State.Group[:]), explain.Tuple(d.First[:]))}}
	} else {
		a := &item.Draw.Assembly
		e.Summary, e.State = fmt.Sprint(a.Count, " vertices"), describeDraw(&s.Session, item)
		if a.Instances > 1 {
			e.Summary += fmt.Sprint(" x ", a.Instances)
		}
	}
	if item.Place.Driver {
		e.Summary = "the driver's own"
	}
	for _, d := range item.Stages() {
		if l := s.listing(d); l != nil {
			e.Listings = append(e.Listings, l)
		}
		e.State = append(e.State, [2]string{d.State.Stage.String() + " program", describeProgram(d)})
	}
	if item.Place.Packet != "" && s.Registers != nil {
		e.Registers = s.changedRegisters(s.Registers)
	}
	return e
}

func describeProgram(d *work.Dispatch) string {
	s := &d.State
	return fmt.Sprintf("wave%d, %d VGPRs, %d bytes of LDS, %d of scratch, mode %#x, user data %08x", s.Wave, s.VGPRs, s.LDSBytes, s.ScratchBytes, s.Mode, d.UserData[:min(int(s.UserSGPRs), len(d.UserData))])
}

var topologies = strings.Split("points,lines,a line strip,a line loop,triangles,a triangle strip,a triangle fan,lines with adjacency,"+
	"a line strip with adjacency,triangles with adjacency,a triangle strip with adjacency,rectangles,quads,a quad strip,a polygon,patches", ",")

func describeDraw(session *explain.Session, item *explain.Item) [][2]string {
	d := item.Draw
	state := [][2]string{
		{"geometry", fmt.Sprintf("%s; vertices: %d; instances: %d", topologies[d.Assembly.Topology], d.Assembly.Count, d.Assembly.Instances)},
		{"scissor", d.Raster.Viewports[0].Scissor.String()},
	}
	if faces := explain.Culling(&d.Raster); faces != "" {
		state = append(state, [2]string{"culling", faces})
	}
	for _, t := range item.Targets() {
		described := texture.DescribeImage(t.Image)
		parts := []string{fmt.Sprintf("%s: %d x %d %s, %s", session.Name(t.Extent().Start), t.Width, t.Height, explain.Field(described, "FORMAT"), explain.Field(described, "SW_MODE"))}
		if t.Samples > 1 {
			parts = append(parts, fmt.Sprint(t.Samples, " samples"))
		}
		if i := slices.IndexFunc(d.Colors[:], func(c work.ColorTarget) bool { return c.Surface == t.Surface }); i >= 0 {
			parts = append(parts, explain.Combination(&d.Colors[i]))
		} else if t.Surface == d.Tests.Depth {
			parts = append(parts, fmt.Sprintf("passes if %s the stored depth", explain.Comparison(d.Tests.DepthTest)), map[bool]string{true: "written", false: "not written"}[d.Tests.WritesDepth])
		}
		state = append(state, [2]string{t.Role, strings.TrimSuffix(strings.Join(parts, "; "), "; ")})
	}
	return state
}

func (s *collector) changedRegisters(now []uint32) (changed []string) {
	before := s.registers[&now[0]]
	if before == nil {
		before = make([]uint32, len(now))
		for id, value := range register.ClearState() {
			before[id] = value
		}
		s.registers[&now[0]] = before
	}
	for i, value := range now {
		if id := register.ID(i); value != before[i] {
			changed = append(changed, fmt.Sprintf("%v = %#08x  %s", id, value, strings.Join(id.Describe(value), " ")))
		}
	}
	copy(before, now)
	return changed
}

// listing returns a program's instructions, as far as its branches lead.
func (s *collector) listing(d *work.Dispatch) *listing {
	entry, err := s.programs.Get(d, s.Memory)
	if err != nil {
		return nil // the run reports it
	}
	l := &listing{Number: len(s.Listings) + 1, Name: d.Program.Label(), Stage: d.State.Stage.String(), Wave: d.State.Wave}
	if entry.Made == nil {
		entry.Made = map[string]*listing{}
	} else if made := entry.Made[l.Name]; made != nil {
		return made
	}
	heading := ""
	for _, region := range entry.Regions {
		for at := region.At; at < region.At+ir.Offset(len(region.Bytes)); {
			in := explain.Decode(s.Memory, &d.Program, at, explain.Machine(&d.State))
			l.Lines, at = append(l.Lines, line{Offset: int64(at), Text: in.Text}), at+ir.Offset(max(in.Size, 4))
			if now := in.Stack().Heading(); now != heading && now != "" {
				l.Lines[len(l.Lines)-1].Source, heading = now, now
			}
		}
	}
	// A program is lifted again when its state changes.
	if i := slices.IndexFunc(s.Listings, l.repeats); i >= 0 {
		l = s.Listings[i]
	} else {
		s.Listings = append(s.Listings, l)
	}
	entry.Made[l.Name] = l
	return l
}

func (l *listing) repeats(other *listing) bool {
	return l.Name == other.Name && l.Stage == other.Stage && slices.EqualFunc(l.Lines, other.Lines, func(a, b line) bool { return a.Text == b.Text })
}

func (p *page) markFindings() {
	for _, f := range p.Findings {
		if i := slices.IndexFunc(p.Events, func(e *event) bool { return e.Place.Draw == f.Place.Draw && e.Place.Dispatch == f.Place.Dispatch }); i >= 0 {
			p.Events[i].Findings = append(p.Events[i].Findings, f)
		}
		for _, l := range p.Listings {
			i := slices.IndexFunc(l.Lines, func(line line) bool { return line.Offset == f.Place.Offset })
			if l.Name == f.Place.Program && f.Place.Instruction != "" && i >= 0 {
				l.Lines[i].Findings, l.Marked = append(l.Lines[i].Findings, f.Rule), true
			}
		}
	}
}
