package explain

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// RegisterCount bounds the numbers of registers.
const RegisterCount = isa.V0 + 256

// Values are a register's, by lane. A scalar register has its value in each.
type Values [64]uint32

// Wave is a wave of the group that is running.
type Wave struct {
	Index     uint32
	Registers [RegisterCount]Values // before the instruction
	Launched  []isa.Reg             // those that the wave was given

	used [RegisterCount]bool
	call *Instruction // that it is in
	last *Instruction
}

// Event is an instruction that a wave has carried out. It is good only during
// the call. With work.ProbeStores it has no registers.
type Event struct {
	*Instruction
	Group *Group
	Wave  *Wave
	Exec  uint64 // before it

	Writes  []Write
	Touches []observe.Touch // for each lane in the order of its data; none for an image load or sample
	Image   *ImageAccess

	// Shuffled: each lane's first source came from the lane in From.
	Shuffled bool
	From     [64]uint8
}

// Write is a register's contents after an instruction.
type Write struct {
	Reg    isa.Reg
	Lanes  uint64 // that were written; all of them, for a scalar register
	Values Values
}

// Where names the event's place in a lane, or in NoLane.
func (e *Event) Where(lane int) Place { return e.Group.Where(e.Wave.Index, lane, e.Instruction) }

// Scalar returns what a scalar operand held.
func (e *Event) Scalar(o isa.Operand) uint32 {
	if value, ok := e.Constant(o); ok {
		return uint32(value)
	}
	return e.Wave.Registers[o.Reg][0]
}

// Mask returns the lane mask that starts at a scalar register.
func (e *Event) Mask(r isa.Reg) uint64 {
	if mask, ok := e.Constant(isa.Operand{Reg: r, Dwords: 2, Type: isa.B64}); ok {
		return mask
	}
	mask := uint64(e.Wave.Registers[r][0])
	if e.Group.State.Wave == 64 {
		mask |= uint64(e.Wave.Registers[r+1][0]) << 32
	}
	return mask
}

// SourceLane is the lane in which the instruction read a register, on behalf of some lane.
func (e *Event) SourceLane(u *Use, lane int) int {
	switch {
	case !u.CrossLane:
		return lane
	case e.Name == "v_readfirstlane_b32":
		return bits.TrailingZeros64(e.Exec) % 64
	case e.Name == "v_readlane_b32":
		return int(e.Scalar(e.Src[1]) % e.Group.State.Wave)
	case e.Shuffled:
		return int(e.From[lane])
	}
	return lane
}

// Chooses reports whether a select took one of its sources in a lane.
func (e *Event) Chooses(u *Use, lane int) bool {
	if e.Encoding > isa.SMEM {
		return uint64(u.Operand) == e.Mask(e.Src[2].Reg)>>lane&1
	}
	return (u.Operand == 0) == (e.Wave.Registers[isa.SCC][0] != 0)
}

// Lanes yields the lanes of a mask.
func Lanes(mask uint64) func(func(int) bool) {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros64(mask)); mask &= mask - 1 {
		}
	}
}

// waveTracker gathers probes into events, and keeps the registers between them.
type waveTracker struct {
	*Session
	group   *Group
	detail  work.Probes
	started [work.Pixel + 1]uint32 // groups of the draw, by stage
	waves   []*Wave
	decoded map[ir.Offset]*Instruction
	code    map[codeKey]map[ir.Offset]*Instruction // for the current item
	event   Event
	events  int // of the group
}

type codeKey struct {
	entry memory.Address
	lanes uint32
}

func (t *waveTracker) beginDrawGroup(g *observe.Group) {
	if t.group == nil || t.group.Item != t.Current {
		clear(t.started[:])
	}
	stages, stage := t.Current.Stages(), g.State.Stage
	launch := stages[slices.IndexFunc(stages, func(d *work.Dispatch) bool { return d.State.Stage == stage })]
	t.begin(&Group{Item: t.Current, ID: [3]uint32{t.started[stage]}, Program: &launch.Program, State: &launch.State, Pixels: slices.Clone(g.Pixels), VertexIDs: g.VertexIDs})
	t.started[stage]++
}

func (t *waveTracker) begin(g *Group) work.Probes {
	if t.group != nil && t.group.Item == g.Item {
		g.Ordinal = t.group.Ordinal + 1
	} else {
		t.code = map[codeKey]map[ir.Offset]*Instruction{} // it may have been overwritten
	}
	t.group, t.detail = g, t.Watch.Group(g)
	if t.detail == work.NoProbes {
		return t.detail
	}
	key := codeKey{g.Program.Entry, g.State.Wave}
	if t.code[key] == nil {
		t.code[key] = map[ir.Offset]*Instruction{}
	}
	t.decoded = t.code[key]
	for _, w := range t.waves {
		w.Launched, w.call, w.last = w.Launched[:0], nil, nil
		for r, used := range w.used {
			if used {
				w.Registers[r], w.used[r] = Values{}, false
			}
		}
	}
	t.events = 0
	t.event.reset()
	return t.detail
}

func (e *Event) reset() {
	e.Writes, e.Touches, e.Image, e.Shuffled = e.Writes[:0], e.Touches[:0], nil, false
}

func (t *waveTracker) probe(p *observe.Probe) {
	if t.detail == work.NoProbes {
		p.Enough = true
		return
	}
	for int(p.Wave) >= len(t.waves) {
		t.waves = append(t.waves, &Wave{Index: uint32(len(t.waves))})
	}
	e, w := &t.event, t.waves[p.Wave]
	switch p.Kind {
	case observe.Launch:
		w.Launched, w.used[p.Reg()] = append(w.Launched, p.Reg()), true
		w.Registers[p.Reg()].set(p.Args[0])
	case observe.Write:
		e.Writes = append(e.Writes, Write{Reg: p.Reg()})
		e.Writes[len(e.Writes)-1].Values.set(p.Args[0])
	case observe.SourceLane:
		e.Shuffled = true
		for lane, from := range p.Args[0] {
			e.From[lane] = uint8(from)
		}
	case observe.Access:
		e.Touches = append(e.Touches, p.Touches...)
	case observe.Call:
		e.Image = newImageAccess(p)
		e.Touches = e.Image.appendStores(e.Touches)
	case observe.Done:
		e.Instruction, e.Group, e.Wave = t.instruction(w, p.At), t.group, w
		t.finish(e)
		if t.events == endlessGroup && t.rerun == nil {
			p.Enough = true
			t.GiveUp()
		}
	}
}

func (v *Values) set(lanes []uint64) {
	for i, x := range lanes {
		v[i] = uint32(x)
	}
}

// instruction returns what a wave has just carried out, and follows its calls.
func (t *waveTracker) instruction(w *Wave, at ir.Offset) *Instruction {
	decoded := t.decoded
	w.call = w.callAt(at)
	if w.call != nil {
		decoded = w.call.callee
	}
	in := w.last.follower(at, w.call)
	if in == nil {
		in = decoded[at]
	}
	if in == nil {
		in = Decode(t.Memory, t.group.Program, at, Machine(t.group.State))
		in.Caller, decoded[at] = w.call, in
		if in.Name == "s_swappc_b64" && !w.call.isWithin(at) && t.detail == work.ProbeAll {
			in.callee = map[ir.Offset]*Instruction{}
		}
	}
	if in.callee != nil {
		w.call = in
	}
	if w.last != nil {
		w.last.next = in
	}
	w.last = in
	return in
}

// follower returns the instruction that came after this one last time, if it is the one that is asked for.
func (in *Instruction) follower(at ir.Offset, call *Instruction) *Instruction {
	if in == nil || in.next == nil || in.next.At != at || in.next.Caller != call {
		return nil
	}
	return in.next
}

// callAt returns the call that the wave is in at its next instruction.
func (w *Wave) callAt(at ir.Offset) *Instruction {
	if w.call != nil && at == w.call.At+ir.Offset(w.call.Size) {
		return w.call.Caller
	}
	return w.call
}

// isWithin reports whether a call is on the way to this one, so that it would recurse.
func (in *Instruction) isWithin(call ir.Offset) bool {
	return in != nil && (in.At == call || in.Caller.isWithin(call))
}

func (t *waveTracker) finish(e *Event) {
	e.Exec = e.Mask(isa.ExecLo)
	if t.detail == work.ProbeAll {
		e.completeWrites()
	}
	t.Executed(e)
	for i := range e.Writes {
		w := &e.Writes[i]
		e.Wave.Registers[w.Reg], e.Wave.used[w.Reg] = w.Values, true
	}
	e.reset()
	t.events++
	if t.events == longGroup && t.rerun != nil {
		t.suspectEndlessLoop()
	}
}

// completeWrites adds the results that the lifter knew to be the same as
// before, and works out the lanes.
func (e *Event) completeWrites() {
	for _, r := range e.Results {
		if !slices.ContainsFunc(e.Writes, func(w Write) bool { return w.Reg == r }) {
			e.Writes = append(e.Writes, Write{Reg: r, Values: e.Wave.Registers[r]})
		}
	}
	for i := range e.Writes {
		switch w := &e.Writes[i]; {
		case w.Reg < isa.V0:
			w.Lanes = ^uint64(0)
		case e.Name == "v_writelane_b32":
			w.Lanes = 1 << (e.Scalar(e.Src[1]) % e.Group.State.Wave)
		default:
			w.Lanes = e.Exec
		}
	}
	if e.Indexed { // any register could have been written, and few were
		e.Writes = slices.DeleteFunc(e.Writes, func(w Write) bool {
			return w.Values == e.Wave.Registers[w.Reg] && w.Reg != e.Dst.Reg+isa.Reg(e.Wave.Registers[isa.M0][0])
		})
	}
}
