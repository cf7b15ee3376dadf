// Package check finds what would be refused, and what passes in an emulator
// but goes wrong on hardware. It judges the paths that a job's waves take.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
)

// Result is all that a job was found to have.
type Result struct {
	Status   string    `json:"status"` // "clean", "findings" or "refused"
	Refusals []Finding `json:"refusals"`
	Findings []Finding `json:"findings"`

	Workgroups uint64 `json:"workgroups"` // whose instructions were checked
	Unchecked  uint64 `json:"unchecked_workgroups"`
}

// Conclude sets the status, and leaves no list nil.
func (r *Result) Conclude() {
	r.Refusals, r.Findings = append([]Finding{}, r.Refusals...), append([]Finding{}, r.Findings...)
	switch {
	case len(r.Refusals) > 0:
		r.Status = "refused"
	case len(r.Findings) > 0:
		r.Status = "findings"
	default:
		r.Status = "clean"
	}
}

// Options are the choices for Run.
type Options struct {
	wavelift.Options
	// Workgroups, if not 0, is how many to check in each dispatch, and in each
	// stage of each draw. The others run unchecked.
	Workgroups uint64
}

// console is the GPU whose measured faults some rules are about.
const console = "ps5"

type checker struct {
	explain.Session
	Result
	guest *Guest
	gpu   string
	limit uint64

	seen    map[Cause]bool
	blamed  map[blamed]bool // in this item
	cause   Cause           // of the next report
	skipped bool            // some work was passed over, so memory may lack its results

	regroupable []explain.Place // of draws
	left        uint64          // the digest of memory in the end

	stored storedDwords
	global globalHistory
	drawn  drawnHistory
	state  drawState
	heap   heap

	// Of the item.
	inItem [work.Pixel + 1]uint64 // groups so far, by stage
	region *memory.Region         // the last that was read

	// Of the group.
	checking bool
	waves    []*wave
	lds      ldsHistory
	ldsBytes uint64
	barrier  barrierState

	inBounds []touch // of the instruction
}

func newChecker(guest *Guest, limit uint64) *checker {
	c := &checker{guest: guest, limit: limit, seen: map[Cause]bool{}}
	c.stored.of = map[*allocation.Allocation][]uint64{}
	c.Watch = explain.Watch{
		Register: c.noteWrite, Draw: probesOf,
		Group: c.beginGroup, Executed: c.executed, Fragment: c.fragment, GiveUp: c.giveUp,
	}
	return c
}

func probesOf(draw *explain.Item) work.Probes {
	if draw.Unwatched {
		return work.NoProbes
	}
	return work.ProbeAll
}

// Run runs a job on the CPU. It passes over work that stops, to see the rest.
// With an error, the result is what was found until then.
func Run(ctx context.Context, j *job.Job, o Options) (*Result, error) {
	c := newChecker(&Guest{}, o.Workgroups)
	c.gpu, c.Watch.Packet = j.GPU, c.packet
	c.Watch.Step = func(run func() error) error { return c.survive(run()) }
	c.Watch.Item = func(item *explain.Item, run func() error) error {
		err := c.checkItem(item, run)
		if err == nil && item.Draw != nil && regroups(item.Draw) && c.limit == 0 {
			c.regroupable = append(c.regroupable, item.Place)
		}
		return c.survive(err)
	}
	c.Watch.End = func() {
		if c.regroupable != nil {
			c.left = digest(&c.Session)
		}
	}
	o.Backend = wavelift.CPU
	_, err := c.Session.Run(ctx, j, o.Options)
	if err == nil && !c.skipped {
		c.checkGrouping(ctx, j, o.Options)
	}
	c.Conclude()
	return &c.Result, cmp.Or(err, ctx.Err())
}

// survive records a stop, and passes any other error on.
func (c *checker) survive(err error) error {
	if c.skipped && (errors.As(err, new(*stop.Fault)) || errors.As(err, new(*stop.Hang))) {
		return nil // it may only follow from the first
	} else if !c.recordStop(err) {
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
	case hangs && strings.HasPrefix(name, "WAIT_") && !slices.Contains(c.Job.Waits, c.Place.Step), errors.As(err, new(*stop.Refusal)):
		return c.survive(err)
	}
	return err
}

func (c *checker) checkItem(item *explain.Item, run func() error) error {
	c.noteStored(item.Written)
	if item.Dispatch == nil && item.Draw == nil {
		return run()
	}
	clear(c.inItem[:])
	c.blamed, c.region = map[blamed]bool{}, nil
	c.state.beginItem()
	c.global.beginItem(item)
	c.drawn.beginItem(item)
	c.checkMetadata(item)
	c.findHeap(item)
	if d := item.Dispatch; d != nil && c.Regions == nil && c.limit != 0 && !item.Unwatched {
		groups := uint64(d.Groups[0]) * uint64(d.Groups[1]) * uint64(d.Groups[2])
		if groups > c.limit {
			item.WatchedGroups, c.Unchecked = c.limit, c.Unchecked+groups-c.limit
			c.loseHeap()
		}
	}
	err := run()
	if err == nil && item.Draw != nil && c.Registers != nil && !item.Unwatched {
		c.checkDraw(item)
	}
	return err
}

func (c *checker) beginGroup(g *explain.Group) work.Probes {
	c.inItem[g.State.Stage]++
	c.checking = !g.Unwatched && (c.limit == 0 || c.inItem[g.State.Stage] <= c.limit)
	switch {
	case !c.checking && c.Regions != nil: // whose fill does not show what was stored
		c.Unchecked++
		return work.ProbeStores
	case !c.checking:
		c.Unchecked++
		return work.NoProbes
	}
	c.Workgroups++
	c.global.beginGroup(g)
	c.lds.begin(g.State.LDSBytes)
	c.barrier, c.ldsBytes = (barrierState{}), uint64(g.State.LDSBytes)
	if g.Dispatch != nil && (g.Dispatch.LDSAsked != 0 || g.State.LDSBytes == 0) {
		c.ldsBytes = uint64(g.Dispatch.LDSAsked)
	}
	for _, w := range c.waves {
		w.begun = false
	}
	return work.ProbeAll
}

// giveUp is for a group whose rest goes unseen.
func (c *checker) giveUp() {
	c.loseHeap()
	c.Workgroups, c.Unchecked, c.global.forgotten = c.Workgroups-1, c.Unchecked+1, math.MaxUint32
}

// wave is what the rules remember of one wave.
type wave struct {
	progress
	counters
	unwritten
	loads  loads
	malloc mallocCall
}

type progress struct {
	begun, ended bool
	launched     uint64 // its lanes
	barriers     uint32 // that it has passed
	// These are times of the global history.
	invalidated uint32 // of its last s_dcache_inv
	observed    uint32

	lds ldsProgress
}

func (c *checker) executed(e *explain.Event) {
	if !c.checking {
		for _, t := range e.Touches {
			c.stored.add(c.allocationOf(&t), memory.Address(t.Address))
		}
		return
	}
	for int(e.Wave.Index) >= len(c.waves) {
		c.waves = append(c.waves, &wave{})
	}
	w := c.waves[e.Wave.Index]
	if !w.begun {
		w.progress, w.counters = progress{begun: true, launched: e.Exec}, counters{pending: w.pending[:0]}
		w.unwritten.begin(e)
		w.loads.begin()
	}
	c.checkAllocation(e)
	c.checkWaits(e, &w.counters)
	c.checkWritten(e, &w.unwritten)
	if e.Memory || len(e.Touches) > 0 {
		c.checkBounds(e)
		c.checkLanes(e, w)
		c.checkLDSRaces(e, w)
		c.checkGlobalRaces(e, w)
		c.checkFlushes(e)
		c.noteStores(e)
	}
	w.loads.note(e)
	c.followHeap(e, &w.malloc)
	if e.Group.Draw != nil {
		c.state.noteParameters(e)
	}
	switch e.Name {
	case "s_barrier":
		c.passBarrier(e, w)
		w.lds = ldsProgress{inBarrier: true}
	case "buffer_gl0_inv":
		c.lds.noteFence(&w.lds)
	case "s_endpgm":
		w.ended = true
	case "s_waitcnt_vscnt":
		c.global.release(e.Wave.Index)
	case "s_dcache_inv":
		w.invalidated = c.global.now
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
	if highest < isa.V0+isa.Reg(s.VGPRs) || !c.isNew(Cause{rule: TooManyRegisters, program: e.Group.Program.Label()}) {
		return
	}
	advice := fmt.Sprintf("raise VGPRS in %s to cover every register that the program uses", resourceRegisters[s.Stage])
	if e.Group.Program.Source != nil {
		advice = "raise .amdhsa_next_free_vgpr to cover every register that the kernel uses"
	}
	c.report(TooManyRegisters, e.Where(explain.NoLane), advice,
		"%v is used, but the program declares only %d vector registers; on hardware, writes past those vanish and reads give v0", highest, s.VGPRs)
}
