// Package trace lists the instructions of a chosen wave or lane, with what each changed.
package trace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
)

// Choice says whose instructions to list, and which. Zero values choose all.
type Choice struct {
	// One of these: a work-item, a pixel, or a wave of a workgroup. With none,
	// it is the first lane of each dispatch, and of each stage of each draw.
	Thread    *[3]uint32
	Pixel     *[2]uint32
	Workgroup *[3]uint32
	Wave      uint32 // in Workgroup
	Lane      int    // in that wave, or explain.NoLane

	Step, Dispatch, Draw int
	Stage                string
	Program              string // a part of its name

	Opcodes   []string  // patterns, as for path.Match
	Registers []string  // instructions that write one of them
	Offsets   *[2]int64 // the first and the last
	Limit     int       // of lines
}

// Line is one instruction that was carried out.
type Line struct {
	Place    explain.Place `json:"place"`
	Exec     string        `json:"exec"`               // before it, in hexadecimal
	Inactive bool          `json:"inactive,omitempty"` // EXEC kept the lane out of it
	Writes   []Write       `json:"writes,omitempty"`
	Memory   []string      `json:"memory,omitempty"` // what the lane accessed
}

// Write is a register's new value.
type Write struct {
	Register string   `json:"register"`
	Values   []uint32 `json:"values"` // one, or for a whole wave one for each lane
	Text     string   `json:"text"`
}

// Outcome is how a trace ended.
type Outcome struct {
	Lines  int
	Cut    bool        // at the limit
	Report *job.Report // nil if the job was not run to its end
}

// ErrNothingChosen is a choice that no wave of the job meets.
var ErrNothingChosen = errors.New("no wave of the job has the thread, pixel or workgroup that was chosen (a pixel that fails an early test is never shaded)")

type tracer struct {
	explain.Session
	Choice
	Outcome
	print func(*Line) error
	err   error

	found bool
	wave  uint32
	lane  int
}

// Run runs a job on the CPU, and prints the chosen lines as they happen.
func Run(ctx context.Context, j *job.Job, options wavelift.Options, c Choice, print func(*Line) error) (Outcome, error) {
	t := &tracer{Choice: c, print: print}
	t.Watch = explain.Watch{Draw: t.chooseDraw, Group: t.chooseGroup, Executed: t.executed}
	options.Backend = wavelift.CPU
	report, err := t.Session.Run(ctx, j, options)
	t.Report = report
	if err == nil && !t.found && report.Stop == nil {
		err = ErrNothingChosen
	}
	return t.Outcome, errors.Join(err, t.err)
}

func (t *tracer) inScope(item *explain.Item) bool {
	p, c := &item.Place, &t.Choice
	return (c.Step == 0 || c.Step == p.Step) && (c.Dispatch == 0 || c.Dispatch == p.Dispatch) && (c.Draw == 0 || c.Draw == p.Draw)
}

func (t *tracer) chooseDraw(item *explain.Item) work.Probes {
	if t.inScope(item) && t.Thread == nil {
		return work.ProbeAll
	}
	return work.NoProbes
}

func (t *tracer) chooseGroup(g *explain.Group) work.Probes {
	chosen := false
	switch {
	case !t.inScope(g.Item), !strings.Contains(g.Program.Label(), t.Program), !isStage(g.State.Stage, t.Stage):
	case t.Thread != nil:
		t.wave, t.lane, chosen = g.Find(*t.Thread)
	case t.Pixel != nil:
		t.wave, t.lane = 0, slices.IndexFunc(g.Pixels, func(p observe.Pixel) bool { return p.Shades(t.Pixel[0], t.Pixel[1]) })
		chosen = t.lane >= 0
	case t.Workgroup != nil:
		t.wave, t.lane = t.Wave, t.Lane
		chosen = g.ID == *t.Workgroup && t.Wave < g.State.Waves() && t.Lane < int(g.State.Wave)
	default:
		t.wave, t.lane = 0, max(slices.IndexFunc(g.Pixels, func(p observe.Pixel) bool { return !p.Helper }), 0)
		chosen = g.ID == [3]uint32{}
	}
	if !chosen {
		return work.NoProbes
	}
	t.found = true
	return work.ProbeAll
}

// isStage lets "vertex" stand for both kinds of program that have vertices.
func isStage(s work.Stage, name string) bool {
	return name == "" || name == s.String() || s == work.Primitive && name == work.Vertex.String()
}

func (t *tracer) passes(e *explain.Event) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, e.Name)
		return matched
	}
	named := func(w explain.Write) bool { return slices.Contains(t.Choice.Registers, explain.RegisterName(w.Reg)) }
	return (t.Offsets == nil || int64(e.At) >= t.Offsets[0] && int64(e.At) <= t.Offsets[1]) &&
		(t.Opcodes == nil || slices.ContainsFunc(t.Opcodes, matches)) &&
		(t.Choice.Registers == nil || slices.ContainsFunc(e.Writes, named))
}

func (t *tracer) executed(e *explain.Event) {
	if e.Wave.Index != t.wave || t.Cut || t.err != nil || !t.passes(e) {
		return
	}
	t.Cut = t.Lines == t.Limit && t.Limit > 0
	if !t.Cut {
		t.Lines, t.err = t.Lines+1, t.print(t.describe(e))
	}
	if t.Cut || t.err != nil {
		t.Stop()
	}
}

func (t *tracer) describe(e *explain.Event) *Line {
	line := &Line{Place: e.Where(t.lane), Exec: fmt.Sprintf("%#0*x", e.Group.State.Wave/4, e.Exec)}
	lanes := ^uint64(0)
	if t.lane != explain.NoLane {
		lanes = 1 << t.lane
		line.Memory = t.accesses(e)
	}
	for _, w := range slices.SortedFunc(slices.Values(e.Writes), func(a, b explain.Write) int { return int(a.Reg) - int(b.Reg) }) {
		if w.Lanes&lanes != 0 {
			line.Writes = append(line.Writes, t.describeWrite(e, &w))
		}
	}
	line.Inactive = e.Encoding > isa.SMEM && e.Exec&lanes == 0 && line.Writes == nil
	return line
}

func (t *tracer) describeWrite(e *explain.Event, w *explain.Write) Write {
	show := func(lane int) string {
		return e.ShowResult(w.Reg, func(r isa.Reg) uint32 {
			return e.Writes[slices.IndexFunc(e.Writes, func(w explain.Write) bool { return w.Reg == r })].Values[lane]
		})
	}
	name := explain.RegisterName(w.Reg)
	if lane := max(t.lane, 0); w.Reg < isa.V0 || t.lane != explain.NoLane {
		return Write{name, []uint32{w.Values[lane]}, show(lane)}
	}
	var runs []string
	for lane, end := 0, 0; lane < int(e.Group.State.Wave); lane = end {
		for end = lane + 1; end < int(e.Group.State.Wave) && w.Values[end] == w.Values[lane] && w.Lanes>>end&1 == w.Lanes>>lane&1; {
			end++
		}
		if w.Lanes>>lane&1 != 0 && end == lane+1 {
			runs = append(runs, fmt.Sprintf("%d: %s", lane, show(lane)))
		} else if w.Lanes>>lane&1 != 0 {
			runs = append(runs, fmt.Sprintf("%d-%d: %s", lane, end-1, show(lane)))
		}
	}
	return Write{name, slices.Clone(w.Values[:e.Group.State.Wave]), "{" + strings.Join(runs, ", ") + "}"}
}

var verbs = map[ir.Op]string{ir.Load: "from", ir.Store: "to", ir.Atomic: "at"}

// accesses names where each run of the lane's touches starts.
func (t *tracer) accesses(e *explain.Event) (places []string) {
	var last observe.Touch
	for _, touch := range e.Touches {
		if int(touch.Lane) != t.lane && e.Encoding != isa.SMEM {
			continue
		}
		follows := touch.Op == last.Op && touch.Outside == last.Outside && touch.Address == last.Address+uint64(last.Bytes)
		last = touch
		switch {
		case follows:
		case touch.Outside && touch.Space == ir.LDS:
			places = append(places, "beyond the LDS")
		case touch.Outside:
			places = append(places, "outside its buffer")
		default:
			places = append(places, verbs[touch.Op]+" "+t.NameTouch(touch))
		}
	}
	return places
}

// String is the line without its context.
func (l *Line) String() string {
	var effects []string
	for _, w := range l.Writes {
		effects = append(effects, w.Register+" = "+w.Text)
	}
	effects = append(effects, l.Memory...)
	if l.Inactive {
		effects = []string{"(inactive)"}
	}
	return strings.TrimRight(fmt.Sprintf("%#04x  %-52s  %s", l.Place.Offset, l.Place.Instruction, strings.Join(effects, ", ")), " ")
}
