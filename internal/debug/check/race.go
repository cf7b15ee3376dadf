package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// Two accesses to guest memory race if they conflict, and nothing orders them. A
// barrier orders those of a group. Between groups, a wave that finds another's
// write with an atomic or a coherent load has observed all that ran before
// that write. Groups run one after the other here, so one time for each wave says how much
// that is. It is more than a vector clock would allow, which can hide a race but never invents one.

// kind is what an access is to the rule.
type kind uint8

const (
	read   kind = iota
	store       // an atomic store is one too: it is the same instruction
	repeat      // a store that several waves made alike, so that each reads the same
	sum         // an atomic whose partial results mean nothing
	update      // one that may be tried only if a plain load shows the need, as for a maximum
	signal      // an atomic that locks or polls
	poll        // a coherent load, as of something volatile
)

// conflicts is by the earlier access, and then the later.
var conflicts = [poll + 1][poll + 1]bool{
	read:   {store: true, sum: true},
	repeat: {store: true, sum: true},
	store:  {read: true, store: true, sum: true, update: true},
	sum:    {read: true, store: true},
	update: {store: true},
}

func kindOf(e *explain.Event, t touch) kind {
	switch {
	case t.Op == ir.Store:
		return store
	case t.Op == ir.Load && e.Flags&(isa.GLC|isa.DLC) != 0:
		return poll
	case t.Op == ir.Load:
		return read
	}
	operand := slices.IndexFunc(e.Uses, func(u explain.Use) bool { return u.Role == explain.Data })
	switch t.Update {
	case atomic.Swap, atomic.CompareSwap, atomic.FloatCompareSwap:
		return signal
	case atomic.Add, atomic.Sub, atomic.Or:
		if len(e.Results) > 0 && operand >= 0 && e.Wave.Registers[e.Uses[operand].Reg][t.Lane] == 0 {
			return signal
		} else if t.Update != atomic.Or {
			return sum
		}
	}
	return update
}

// globalHistory is about a dispatch or a draw, and the dispatches before it that nothing waited for.
type globalHistory struct {
	shadow
	now        uint32
	itemStart  uint32 // the last time of earlier dispatches
	forgotten  uint32 // up to then, a write may have been missed
	dispatch   int
	groupStart uint32 // the number of the group's first wave

	waves        []waveRecord
	instructions []*explain.Instruction
	numbers      map[*explain.Instruction]uint16
}

type waveRecord struct {
	item     *explain.Item
	group    [3]uint32
	index    uint32
	released uint32 // the time of its last fence
}

func (h *globalHistory) beginItem(item *explain.Item) {
	d := item.Dispatch
	switch {
	case d != nil && item.Place.Dispatch == h.dispatch: // the smaller groups at its edge
	case d != nil && d.Overlaps && item.Place.Packet != "" && !item.IsAQL() && h.dispatch != 0 && len(h.instructions) < math.MaxUint16/2:
		h.itemStart = h.now
	default:
		h.reset()
		h.now, h.itemStart, h.forgotten, h.waves, h.instructions, h.numbers = 0, 0, 0, h.waves[:0], h.instructions[:0], map[*explain.Instruction]uint16{}
	}
	h.dispatch = item.Place.Dispatch
}

func (h *globalHistory) beginGroup(g *explain.Group) {
	h.groupStart = uint32(len(h.waves))
	for i := range g.State.Waves() {
		h.waves = append(h.waves, waveRecord{item: g.Item, group: g.ID, index: i})
	}
}

func (h *globalHistory) release(wave uint32) { h.waves[h.groupStart+wave].released = h.now }

// joinAtBarrier lets each wave of the group know what any has observed.
func (h *globalHistory) joinAtBarrier(waves []*wave) {
	var observed uint32
	for i, w := range waves {
		if w.begun {
			observed = max(observed, w.observed)
			h.release(uint32(i))
		}
	}
	for _, w := range waves {
		w.observed = observed
	}
}

// number gives up on a history that has too many instructions, or has run for too long.
func (h *globalHistory) number(in *explain.Instruction) (n uint16, ok bool) {
	if n, ok = h.numbers[in]; !ok && len(h.instructions) <= math.MaxUint16 {
		n, ok = uint16(len(h.instructions)), true
		h.numbers[in], h.instructions = n, append(h.instructions, in)
	}
	if !ok || h.now == math.MaxUint32 {
		h.forgotten = math.MaxUint32
	}
	return n, h.forgotten != math.MaxUint32
}

func (c *checker) checkGlobalRaces(e *explain.Event, w *wave) {
	h := &c.global
	if !slices.ContainsFunc(c.inBounds, func(t touch) bool { return t.InMemory() }) {
		return
	}
	in, ok := h.number(e.Instruction)
	if !ok {
		return
	}
	h.now++
	aliases := c.Memory.Aliases()
	for _, t := range c.inBounds {
		if !t.InMemory() || t.Op == ir.Load && e.Group.Draw != nil && e.Encoding != isa.SMEM {
			continue
		}
		now, k := access{time: h.now, wave: h.groupStart + e.Wave.Index, in: in, lane: t.Lane}, kindOf(e, t)
		for _, home := range aliases.Homes(memory.Range{Start: memory.Address(t.Address), Size: uint64(t.Bytes)}) {
			for at, end := uint64(home.Start), uint64(home.End()); at < end; at = at&^3 + 4 {
				now.what = uint8(k)<<4 | uint8(1<<min(end-at&^3, 4)-1<<(at&3))
				c.accessDword(e, w, at&^3, &now)
			}
		}
	}
}

var byteMasks = func() (masks [16]uint32) {
	for bytes := range masks {
		for i := range 4 {
			masks[bytes] |= uint32(bytes>>i&1) * 0xff << (8 * i)
		}
	}
	return masks
}()

func (c *checker) accessDword(e *explain.Event, w *wave, at uint64, now *access) {
	h, k := &c.global, now.kind()
	cell, dropped := h.cell(at)
	if dropped {
		h.forgotten = h.now
	}
	observed := max(w.observed, h.forgotten, cell.atomics[0].timeFor(now), cell.atomics[1].timeFor(now))
	switch {
	case k <= repeat || len(e.Results) == 0:
	case k >= signal:
		w.observed = max(observed, cell.write.timeFor(now))
	default: // A sum does not wait for the store that clears it, so its result orders only what follows.
		defer func() { w.observed = observed }()
	}
	if k == poll {
		return
	}
	value, mask := c.dword(memory.Address(at)), byteMasks[now.bytes()]
	known := cell.write.bytes() | cell.reads[0].bytes() | cell.reads[1].bytes()
	// Storing what is there already changes nothing, whoever comes first.
	same := k == store && (cell.value^value)&mask == 0 && now.bytes()&^known == 0 && cell.atomics[0].time == 0
	cell.value = cell.value&^mask | value&mask
	if same && (cell.write.time == 0 || cell.write.bytes()&now.bytes() == now.bytes()) {
		if cell.write.time != 0 && !c.isOrdered(w, &cell.write, now) {
			cell.write.what = uint8(repeat)<<4 | cell.write.bytes()
			return
		} else if !w.loads.storesData(e) {
			return
		}
	}
	racesWith := func(p *pair) bool { return c.races(e, w, at, &p[0], now) || c.races(e, w, at, &p[1], now) }
	raced := c.races(e, w, at, &cell.write, now) || racesWith(&cell.atomics) || k != read && racesWith(&cell.reads)
	switch k {
	case read:
		cell.reads.add(now, h.groupStart)
		// A loop of compare-and-swap, or a maximum, does well with an old value.
		for _, written := range [...]*access{&cell.write, &cell.atomics[0]} {
			if !raced && e.Encoding == isa.SMEM && written.kind() <= sum && written.time > max(w.invalidated, h.itemStart) {
				c.reportStaleLoad(e, at, h.instructions[written.in])
			}
		}
	case store:
		cell.write.replace(now)
		cell.atomics = pair{}
	case signal:
		cell.write = access{} // It has served as a flag.
		fallthrough
	default:
		cell.atomics.add(now, h.groupStart)
	}
}

// timeFor is an access's time, or 0 if a later one is of the same wave.
func (a *access) timeFor(later *access) uint32 {
	if a.wave == later.wave {
		return 0
	}
	return a.time
}

// replace keeps the bytes of a wave's narrow accesses together.
func (a *access) replace(later *access) {
	bytes := a.bytes()
	if a.wave != later.wave || a.in != later.in {
		bytes = 0
	}
	*a = *later
	a.what |= bytes
}

// races reports a race, and whether there is one.
func (c *checker) races(e *explain.Event, w *wave, at uint64, earlier, now *access) bool {
	if earlier.bytes()&now.bytes() == 0 || !conflicts[earlier.kind()][now.kind()] || e.Group.Draw != nil || c.isOrdered(w, earlier, now) {
		return false
	}
	c.reportGlobalRace(e, w, at, earlier, now)
	return true
}

func (c *checker) isOrdered(w *wave, earlier, now *access) bool {
	h := &c.global
	if earlier.wave == now.wave || earlier.wave >= h.groupStart && earlier.time <= c.barrier.time {
		return true
	}
	// A store must also have been waited for, unless it is the flag itself.
	return earlier.time <= w.observed && (earlier.kind() != store || earlier.time <= h.waves[earlier.wave].released || earlier.time == w.observed)
}

var kindVerbs = [...]string{read: "reads", store: "writes", repeat: "writes", sum: "adds atomically to", update: "updates atomically"}

// A store that races with one thing mostly races with others too, so the store is the cause.
const racingStore = "racing store"

func (c *checker) reportGlobalRace(e *explain.Event, w *wave, at uint64, earlier, now *access) {
	h, g := &c.global, e.Group
	first, other := h.instructions[earlier.in], &h.waves[earlier.wave]
	writer := e.Instruction
	if now.kind() != store && earlier.kind() != read {
		writer = first
	}
	// A read that outran its write is this race, and not a finding of its own.
	if earlier.kind() != store {
		c.withdraw(UnwrittenMemory, g, first)
	}
	if !c.once(racingStore, g, writer) {
		return
	}
	t := c.terms(g)
	thread := func(r *waveRecord, lane uint8) string {
		return t.thread + " " + explain.Tuple(new(r.item.Dispatch.Thread(r.group, r.index*r.item.Dispatch.State.Wave+uint32(lane)))[:])
	}
	rule, whose, between, advice := GlobalRace, "", "nothing orders them, so on hardware either may come first", ""
	switch {
	case earlier.time <= h.itemStart:
		rule, whose, advice = MissingFlush, " of "+other.item.Title(), fmt.Sprintf("put %s between the two dispatches", t.flush)
	case earlier.time <= w.observed:
		between, advice = "an atomic or a flag orders them, but on hardware the store may arrive after that", fmt.Sprintf("put %s after the store, before the atomic or the flag", t.fence)
	case earlier.wave >= h.groupStart:
		advice = fmt.Sprintf("put %s between the two accesses, use %s, or give each %s a place of its own", t.barrier, t.atomic, t.thread)
	default:
		whose, advice = " of another "+t.group, fmt.Sprintf("use %s, give each %s a place of its own, or do the second access in a later dispatch", t.atomic, t.thread)
	}
	c.report(rule, e.Where(int(now.lane)), advice, "%s %s the word %s, which %s%s %s at %s; %s", thread(&h.waves[now.wave], now.lane), kindVerbs[now.kind()],
		c.Describe(memory.Address(at)), thread(other, earlier.lane), whose, kindVerbs[earlier.kind()], first.Cite(), between)
}

func (c *checker) reportStaleLoad(e *explain.Event, at uint64, writer *explain.Instruction) {
	if writer.Encoding != isa.SMEM && c.once(StaleScalarLoad, e.Group, e.Instruction) {
		c.report(StaleScalarLoad, e.Where(explain.NoLane), c.terms(e.Group).fresh,
			"a scalar load reads the word %s, which was stored to at %s; on hardware the scalar cache may still have the old value", c.Describe(memory.Address(at)), writer.Cite())
	}
}
