package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/work"
)

// itemView is a dispatch or a draw.
type itemView struct {
	Title     string
	Listings  []*listing
	State     [][2]string // a name and its value
	Registers []string    // that changed since the item before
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
	Findings []check.Rule
}

// collector adds each dispatch and draw to a page as it runs.
type collector struct {
	*page
	programs  lift.Cache[map[string]*listing] // by name
	registers map[*uint32][]uint32            // of each queue, at its last item
	items     int
}

func newCollector(p *page) *collector { return &collector{page: p, registers: map[*uint32][]uint32{}} }

func (c *collector) join(session *explain.Session) {
	check := session.Watch.Item
	session.Watch.Item = func(item *explain.Item, run func() error) error {
		c.add(session, item)
		return check(item, run)
	}
}

func (c *collector) add(session *explain.Session, item *explain.Item) {
	if item.Dispatch == nil && item.Draw == nil {
		return
	}
	row := &c.Rows[item.Place.Step-1]
	if c.items++; c.items > mostItems {
		row.Omitted++
		return
	}
	place := item.Place
	place.Step, place.Program = 0, ""
	view := itemView{Title: place.String()}
	for _, d := range item.Stages() {
		if l := c.listing(session, d); l != nil {
			view.Listings = append(view.Listings, l)
		}
		view.State = append(view.State, [2]string{d.State.Stage.String() + " program", describeProgram(d)})
	}
	if d := item.Dispatch; d != nil {
		view.State = append(view.State, [2]string{"grid", fmt.Sprintf("%s workgroups of %s, from %s", explain.Tuple(d.Groups[:]), explain.Tuple(d.State.Group[:]), explain.Tuple(d.First[:]))})
	} else {
		view.State = append(view.State, describeDraw(session, item)...)
	}
	if place.Packet != "" {
		view.Registers = c.changedRegisters(session.Registers)
	}
	row.Items = append(row.Items, view)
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

func (c *collector) changedRegisters(now []uint32) (changed []string) {
	before := c.registers[&now[0]]
	if before == nil {
		before = make([]uint32, len(now))
		for id, value := range register.ClearState() {
			before[id] = value
		}
		c.registers[&now[0]] = before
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
func (c *collector) listing(session *explain.Session, d *work.Dispatch) *listing {
	entry, err := c.programs.Get(d, session.Memory)
	if err != nil {
		return nil // the run reports it
	}
	l := &listing{Number: len(c.Listings) + 1, Name: d.Program.Label(), Stage: d.State.Stage.String(), Wave: d.State.Wave}
	if entry.Made == nil {
		entry.Made = map[string]*listing{}
	} else if made := entry.Made[l.Name]; made != nil {
		return made
	}
	for _, piece := range entry.Pieces {
		for at := piece.At; at < piece.At+ir.Offset(len(piece.Bytes)); {
			in := explain.Decode(session.Memory, &d.Program, at, explain.Machine(&d.State))
			l.Lines, at = append(l.Lines, line{Offset: int64(at), Text: in.Text}), at+ir.Offset(max(in.Size, 4))
		}
	}
	// A program is lifted again when its state changes.
	if i := slices.IndexFunc(c.Listings, l.repeats); i >= 0 {
		l = c.Listings[i]
	} else {
		c.Listings = append(c.Listings, l)
	}
	entry.Made[l.Name] = l
	return l
}

func (l *listing) repeats(other *listing) bool {
	return l.Name == other.Name && l.Stage == other.Stage && slices.EqualFunc(l.Lines, other.Lines, func(a, b line) bool { return a.Text == b.Text })
}

func (p *page) markFindings() {
	for _, f := range p.Findings {
		for _, l := range p.Listings {
			i := slices.IndexFunc(l.Lines, func(line line) bool { return line.Offset == f.Place.Offset })
			if l.Name == f.Place.Program && f.Place.Instruction != "" && i >= 0 {
				l.Lines[i].Findings, l.Marked = append(l.Lines[i].Findings, f.Rule), true
			}
		}
	}
}
