package why

import (
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// remembered bounds a history. Older steps lose their inputs, which frees all
// that only they lead to.
const remembered = 1 << 18

// step is an instruction that a wave carried out.
type step struct {
	*explain.Instruction
	serial    int
	wave      uint32
	exec      uint64
	inputs    []*version // by use
	results   []*version
	forgotten bool

	first   uint64     // the lanes in which a select took its first source
	from    *[64]uint8 // the lanes that a CrossLane use was read in
	touches []observe.Touch
	sources []value // for each touch, the group's own store that it read, if any
	image   *explain.ImageAccess
}

// version is a register's contents from one write on.
type version struct {
	reg      isa.Reg
	values   []uint32 // by lane, or one for all
	lanes    uint64   // that were written
	previous *version // which has the other lanes
	by       *step    // nil at the start of the wave
	launched bool
}

func (v *version) in(lane int) uint32 { return v.values[lane%len(v.values)] }

// value is one lane of a version, or what one lane stored or exported.
type value struct {
	by      *step
	version *version
	wave    uint32
	lane    int
	touch   int // of a store, or faulted
	channel int // of an export, from 1; 0 for all
}

// faulted is the touch of an access that faulted. Its value is then its address.
const faulted = -1

// input returns the value that a step read for one of its uses.
func (s *step) input(use, lane int) value {
	if s.Uses[use].CrossLane {
		lane = int(s.from[lane])
	}
	v := s.inputs[use]
	for v.previous != nil && v.lanes>>lane&1 == 0 {
		v = v.previous
	}
	return value{by: v.by, version: v, wave: s.wave, lane: lane}
}

// cell is a byte of memory, of LDS or of a lane's scratch.
type cell struct {
	space   ir.Space
	owner   uint32
	address uint64
}

func cellOf(wave uint32, t observe.Touch) cell {
	switch t.Space {
	case ir.Scratch:
		return cell{ir.Scratch, wave<<6 | uint32(t.Lane), t.Address}
	case ir.LDS:
		return cell{ir.LDS, 0, t.Address}
	}
	return cell{ir.Global, 0, t.Address}
}

// history is a run that records one group, up to the store or export of a writer.
type history struct {
	explain.Session
	writer     *writer
	group      *explain.Group
	registers  map[uint32]*[explain.RegisterCount]*version // by wave
	stored     map[cell]value
	recent     []*step
	count      int
	stores     int
	exports    []*step
	primitives map[uint32]*shaded // that a pixel wave's values have led to

	result value
	done   bool
}

var errUnsteady = errors.New("the job does not do the same in each run, so its values cannot be followed")

func (in *inquiry) record(w *writer) (*history, error) {
	h, err := in.recordGroup(w)
	if err == nil && h.result.by == nil {
		err = errUnsteady
	}
	return h, err
}

// recordGroup also takes a writer that has only a group, and records all of that.
func (in *inquiry) recordGroup(w *writer) (*history, error) {
	h := &history{writer: w, registers: map[uint32]*[explain.RegisterCount]*version{}, stored: map[cell]value{}, primitives: map[uint32]*shaded{}}
	h.Watch = explain.Watch{Draw: h.beginDraw, Group: h.beginGroup, Executed: h.executed}
	_, err := in.run(&h.Session)
	if err == nil && h.group == nil {
		err = errUnsteady
	}
	return h, err
}

func (h *history) beginDraw(item *explain.Item) work.Probes {
	if item.Number == h.writer.group.Number {
		return work.ProbeAll
	}
	return work.NoProbes
}

func (h *history) beginGroup(g *explain.Group) work.Probes {
	if g.Moment() == h.writer.group.Moment() {
		h.group = g
		return work.ProbeAll
	} else if h.group != nil {
		h.Stop()
	}
	return work.NoProbes
}

func (h *history) executed(e *explain.Event) {
	if h.done {
		return
	}
	s := h.newStep(e)
	registers := h.registers[s.wave]
	for i := range e.Writes {
		w := &e.Writes[i]
		if w.Lanes == 0 {
			continue
		}
		v := &version{reg: w.Reg, values: valuesOf(e, w.Reg, &w.Values), lanes: w.Lanes, previous: h.current(e, w.Reg), by: s}
		for v.previous != nil && v.previous.lanes&(1<<e.Group.State.Wave-1)&^v.lanes == 0 {
			v.previous = v.previous.previous
		}
		registers[w.Reg], s.results = v, append(s.results, v)
	}
	h.touch(s)
	if e.Encoding == isa.EXP {
		h.exports = append(h.exports, s)
	}
	if w := h.writer; w.fragment != nil && e.Encoding == isa.EXP && int(e.Imm) == w.export && e.Exec>>w.lane&1 != 0 {
		h.result = value{by: s, lane: w.lane}
	}
}

func (h *history) newStep(e *explain.Event) *step {
	s := &step{Instruction: e.Instruction, serial: h.count, wave: e.Wave.Index, exec: e.Exec, touches: slices.Clone(e.Touches), image: e.Image}
	if h.registers[s.wave] == nil {
		h.registers[s.wave] = new([explain.RegisterCount]*version)
	}
	for i := range e.Uses {
		use := &e.Uses[i]
		s.inputs = append(s.inputs, h.current(e, use.Reg))
		if use.CrossLane {
			s.from = new([64]uint8)
			for lane := range s.from {
				s.from[lane] = uint8(e.SourceLane(use, lane))
			}
		}
	}
	for lane := 0; e.Selects && lane < 64; lane++ {
		if e.Chooses(&explain.Use{}, lane) {
			s.first |= 1 << lane
		}
	}
	if len(h.recent) < remembered {
		h.recent = append(h.recent, s)
	} else {
		oldest := &h.recent[h.count%remembered]
		(*oldest).inputs, (*oldest).sources, (*oldest).forgotten, *oldest = nil, nil, true, s
	}
	h.count++
	return s
}

func valuesOf(e *explain.Event, r isa.Reg, values *explain.Values) []uint32 {
	if r < isa.V0 {
		return []uint32{values[0]}
	}
	return slices.Clone(values[:e.Group.State.Wave])
}

func (h *history) current(e *explain.Event, r isa.Reg) *version {
	v := &h.registers[e.Wave.Index][r]
	if *v == nil {
		*v = &version{reg: r, values: valuesOf(e, r, &e.Wave.Registers[r]), lanes: ^uint64(0), launched: slices.Contains(e.Wave.Launched, r)}
	}
	return *v
}

// touch ties loads to the group's stores, and looks out for the writer's store.
func (h *history) touch(s *step) {
	var hit *value
	for i, t := range s.touches {
		c := cellOf(s.wave, t)
		s.sources = append(s.sources, h.stored[c])
		if t.Op == ir.Load || t.Outside {
			continue
		}
		v := value{by: s, wave: s.wave, lane: int(t.Lane), touch: i}
		for range t.Bytes {
			h.stored[c] = v
			c.address++
		}
		if t.WritesMemory() && bytesOf(t).Holds(memory.Range{Start: h.writer.address, Size: 1}) {
			hit = &v
		}
	}
	if hit != nil && h.writer.fragment == nil {
		h.result, h.stores = *hit, h.stores+1
		if h.stores == h.writer.stores {
			h.done = true
			h.Stop()
		}
	}
}

// piece returns which of its lane's touches a touch is.
func (s *step) piece(touch int) (n int) {
	for _, t := range s.touches[:touch] {
		if t.Lane == s.touches[touch].Lane {
			n++
		}
	}
	return n
}

// loadedBy returns the touch that gave a loaded value, or -1.
func (v value) loadedBy() int {
	s, word, found := v.by, int(v.version.reg-v.by.Dst.Reg), -1
	for i, t := range s.touches {
		if int(t.Lane) != v.lane && s.Encoding != isa.SMEM {
			continue
		}
		found = i
		if word < (int(t.Bytes)+3)/4 {
			break
		}
		word -= (int(t.Bytes) + 3) / 4
	}
	return found
}
