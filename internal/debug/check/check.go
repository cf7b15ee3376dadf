// Package check finds what would be refused, and what passes in an emulator
// but goes wrong on hardware. It judges the paths that a job's waves take.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
)

// Rule names a kind of finding.
type Rule string

// The rules. docs/debugging.md describes them.
const (
	Refused           Rule = "refused"
	Fault             Rule = "fault"
	Hang              Rule = "hang"
	MissingWait       Rule = "missing-wait"
	ExportOverwritten Rule = "export-overwritten"
	UnwrittenRegister Rule = "unwritten-register"
	UnwrittenLDS      Rule = "unwritten-lds"
	UnwrittenScratch  Rule = "unwritten-scratch"
	LDSRace           Rule = "lds-race"
	LaneRace          Rule = "lane-race"
	StaleScalarLoad   Rule = "stale-scalar-load"
	MissingFlush      Rule = "missing-flush"
	TooManyRegisters  Rule = "too-many-registers"
	Interpolant       Rule = "interpolant"
	Grouping          Rule = "grouping"
	StaleBlend        Rule = "stale-blend"
	FaultyExport      Rule = "faulty-export"
	MixedConstants    Rule = "mixed-blend-constants"
)

// Finding is one thing to change. Its place is the first at which it was met.
type Finding struct {
	Rule    Rule          `json:"rule"`
	Message string        `json:"message"`
	Advice  string        `json:"advice,omitempty"`
	Place   explain.Place `json:"place"`
}

// Result is all that a job was found to have.
type Result struct {
	Status   string    `json:"status"` // "clean", "findings" or "refused"
	Refusals []Finding `json:"refusals"`
	Findings []Finding `json:"findings"`

	Workgroups uint64 `json:"workgroups"` // whose instructions were checked
	Unchecked  uint64 `json:"unchecked_workgroups"`
}

// Options are the choices for Run.
type Options struct {
	wavelift.Options
	// Workgroups, if not 0, is how many to check in each dispatch, and in each
	// stage of each draw. The others run unchecked.
	Workgroups uint64
	// Item, if not nil, sees each item before it runs.
	Item func(*explain.Session, *explain.Item)
}

// console is the GPU whose measured faults some rules are about.
const console = "ps5"

type checker struct {
	explain.Session
	Result
	gpu   string
	limit uint64
	visit func(*explain.Session, *explain.Item)

	seen    map[sameness]bool
	skipped bool // some work was passed over, so memory may lack its results

	regroupable []explain.Place // of draws
	left        uint64          // the digest of memory in the end

	inItem [work.Pixel + 1]uint64 // groups so far, by stage
	waves  []*wave
	lds    ldsHistory
	memory memoryHistory
	state  drawState
}

// sameness is what repeats of a finding have in common.
type sameness struct {
	rule    Rule
	program string
	offset  int64
	detail  string
}

// Run runs a job on the CPU. It passes over work that stops, to see the rest.
// With an error, the result is what was found until then.
func Run(ctx context.Context, j *job.Job, o Options) (*Result, error) {
	c := &checker{gpu: j.GPU, limit: o.Workgroups, visit: o.Item, seen: map[sameness]bool{}, Result: Result{Refusals: []Finding{}, Findings: []Finding{}}}
	c.Watch = explain.Watch{
		Step: func(run func() error) error { return c.survive(run()) }, Packet: c.packet, Item: c.item, Register: c.noteWrite,
		Draw: func(*explain.Item) work.Probes { return work.ProbeAll }, Group: c.beginGroup, Executed: c.executed, Fragment: c.fragment,
		End: func() {
			if c.regroupable != nil {
				c.left = digest(c.Memory)
			}
		},
	}
	o.Backend = wavelift.CPU
	_, err := c.Session.Run(ctx, j, o.Options)
	if err == nil && !c.skipped {
		c.checkGrouping(ctx, j, o.Options)
	}
	switch c.Status = "clean"; {
	case len(c.Refusals) > 0:
		c.Status = "refused"
	case len(c.Findings) > 0:
		c.Status = "findings"
	}
	return &c.Result, cmp.Or(err, ctx.Err())
}

func (c *checker) isNew(key sameness) bool {
	known := c.seen[key]
	c.seen[key] = true
	return !known
}

// once reports whether an instruction has yet to be blamed for breaking a rule.
func (c *checker) once(rule Rule, g *explain.Group, in *explain.Instruction) bool {
	return c.isNew(sameness{rule, g.Program.Label(), int64(in.At), in.Text})
}

func (c *checker) report(rule Rule, place explain.Place, advice, format string, args ...any) {
	c.Findings = append(c.Findings, Finding{rule, fmt.Sprintf(format, args...), advice, place})
}

// survive records a stop, and passes any other error on.
func (c *checker) survive(err error) error {
	record := func(list *[]Finding, rule Rule, what string, where stop.Place, advice string) {
		if c.isNew(sameness{rule, where.Program, where.Offset, what}) {
			*list = append(*list, Finding{rule, what, advice, explain.Place{Step: c.Place.Step, Place: where}})
		}
	}
	if c.skipped && (errors.As(err, new(*stop.Fault)) || errors.As(err, new(*stop.Hang))) {
		return nil // it may only follow from the first
	}
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok {
		for _, reason := range refusal.Reasons {
			record(&c.Refusals, Refused, reason.What, reason.Place, "")
		}
	} else if fault, ok := errors.AsType[*stop.Fault](err); ok {
		record(&c.Findings, Fault, fault.What, fault.Place, "")
	} else if hang, ok := errors.AsType[*stop.Hang](err); ok && hang.OutOfBudget {
		record(&c.Findings, Hang, hang.What, hang.Place, "correct the loop's exit, or raise --budget if it is only long")
	} else if ok {
		record(&c.Findings, Hang, hang.What, hang.Place, "")
	} else {
		return err
	}
	c.skipped = true
	return nil
}

// packet goes on after a packet that is refused or a wait that never ends. A
// fault or a command loop ends the step, since no next packet can be trusted.
func (c *checker) packet(run func() error) error {
	err := run()
	hangs, name := errors.As(err, new(*stop.Hang)), c.Place.Packet
	switch {
	case err != nil && strings.HasPrefix(name, "DRAW_") && c.checkInterpolants() && hangs:
		c.skipped = true
		return nil
	case hangs && strings.HasPrefix(name, "WAIT_"), errors.As(err, new(*stop.Refusal)):
		return c.survive(err)
	}
	return err
}

func (c *checker) item(item *explain.Item, run func() error) error {
	if c.visit != nil {
		c.visit(&c.Session, item)
	}
	clear(c.inItem[:])
	c.state.beginItem()
	c.memory.beginItem(item)
	c.checkMetadata(item)
	err := run()
	if err == nil && item.Draw != nil {
		c.checkDraw(item)
		if regroups(item.Draw) && c.limit == 0 {
			c.regroupable = append(c.regroupable, item.Place)
		}
	}
	return c.survive(err)
}

func (c *checker) beginGroup(g *explain.Group) work.Probes {
	if c.inItem[g.State.Stage]++; c.limit != 0 && c.inItem[g.State.Stage] > c.limit {
		c.Unchecked++
		return work.NoProbes
	}
	c.Workgroups++
	c.lds.begin(g.State.LDSBytes)
	for _, w := range c.waves {
		w.begun = false
	}
	return work.ProbeAll
}

// wave is what the rules remember of one wave.
type wave struct {
	begun       bool
	barriers    uint32 // that it has passed
	invalidated uint64 // how many stores there had been at its last s_dcache_inv
	counters
	unwritten
}

func (c *checker) executed(e *explain.Event) {
	for int(e.Wave.Index) >= len(c.waves) {
		c.waves = append(c.waves, &wave{})
	}
	w := c.waves[e.Wave.Index]
	if !w.begun {
		w.begun, w.barriers, w.invalidated, w.counters = true, 0, 0, counters{pending: w.pending[:0]}
		w.unwritten.begin(e)
	}
	c.checkAllocation(e)
	c.checkWaits(e, &w.counters)
	c.checkWritten(e, &w.unwritten)
	c.checkRaces(e, w)
	c.checkMemory(e, w)
	c.state.noteParameters(e)
	if e.Name == "s_barrier" {
		w.barriers++
	}
}

var resourceRegisters = [...]string{
	work.Compute: "COMPUTE_PGM_RSRC1", work.Hull: "SPI_SHADER_PGM_RSRC1_HS", work.Primitive: "SPI_SHADER_PGM_RSRC1_GS",
	work.Vertex: "SPI_SHADER_PGM_RSRC1_VS", work.Pixel: "SPI_SHADER_PGM_RSRC1_PS",
}

func (c *checker) checkAllocation(e *explain.Event) {
	highest := isa.S0
	for i := range e.Uses {
		if !isPlaceholder(e, &e.Uses[i]) {
			highest = max(highest, e.Uses[i].Reg)
		}
	}
	if len(e.Results) > 0 {
		highest = max(highest, slices.Max(e.Results))
	}
	s := e.Group.State
	if highest < isa.V0+isa.Reg(s.VGPRs) || !c.isNew(sameness{rule: TooManyRegisters, program: e.Group.Program.Label()}) {
		return
	}
	advice := fmt.Sprintf("raise VGPRS in %s to cover every register that the program uses", resourceRegisters[s.Stage])
	if e.Group.Place.Packet == "" {
		advice = "raise .amdhsa_next_free_vgpr to cover every register that the kernel uses"
	}
	c.report(TooManyRegisters, e.Where(explain.NoLane), advice,
		"%v is used, but the program declares only %d vector registers; on hardware, writes past those vanish and reads give v0", highest, s.VGPRs)
}
