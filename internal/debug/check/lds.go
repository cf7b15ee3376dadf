package check

import (
	"fmt"
	"iter"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
)

// Two waves' accesses to LDS are ordered by a barrier, or else by a flag: the first wave has had a
// fence and then set that, with an atomic or its next store, and the second has read it.

// ldsHistory has the latest accesses to each byte of the group's LDS.
type ldsHistory struct {
	dwords []ldsCell
	now    uint32 // counts instructions
}

// An ldsCell is a dword, until a part of that is accessed alone, or one of its bytes.
type ldsCell struct {
	bytes          *[4]ldsCell
	write          ldsAccess
	reads, atomics ldsPair
	value          uint32 // of a plain write
	// tainted is set if what was written came from something never written.
	tainted origin
}

// ldsAccess is none if it has no instruction.
type ldsAccess struct {
	in             *explain.Instruction
	barriers, time uint32
	wave, lane     uint8
	op             ir.Op
	flag           bool // it is the wave's first write after a fence
	idle           bool // see isIdle
}

// An ldsPair is from different waves, so that one is always from another.
type ldsPair [2]ldsAccess

func (p *ldsPair) add(now *ldsAccess) {
	if p[0].wave != now.wave {
		p[1] = p[0]
	}
	p[0] = *now
}

// ldsProgress has times of the history.
type ldsProgress struct {
	accessed, written uint32 // last, since the wave's last barrier
	fenced            uint32
	observed          uint32 // of the latest flag that it has read
	inBarrier         bool   // it has had no fence since its last
}

// noteFence takes the instruction with which a fence ends. So does a barrier, which has no access before it.
func (h *ldsHistory) noteFence(p *ldsProgress) {
	if p.accessed != 0 || !p.inBarrier {
		h.now++
		p.fenced = h.now
	}
	p.inBarrier = false
}

func (h *ldsHistory) begin(size uint32) {
	count := int(size+3) / 4
	h.dwords = slices.Grow(h.dwords[:0], count)[:count]
	clear(h.dwords)
	h.now = 0
}

// of yields the cells of a touch, each with its part of a word that the touch stores.
func (h *ldsHistory) of(t observe.Touch, word uint32) iter.Seq2[*ldsCell, uint32] {
	return func(yield func(*ldsCell, uint32) bool) {
		for at, end := t.Address, t.Address+uint64(t.Bytes); at < end; {
			cell, part := &h.dwords[at/4], word>>(8*(at-t.Address))
			if cell.bytes == nil && at%4 == 0 && at+4 <= end {
				at += 4
			} else {
				cell, part, at = &cell.split()[at%4], part&0xff, at+1
			}
			if !yield(cell, part) {
				return
			}
		}
	}
}

func (c *ldsCell) split() *[4]ldsCell {
	if c.bytes == nil {
		bytes := &[4]ldsCell{*c, *c, *c, *c}
		for i := range bytes {
			bytes[i].value = c.value >> (8 * i) & 0xff
		}
		c.bytes = bytes
	}
	return c.bytes
}

// checkLDSRace compares an access with some earlier ones.
func (c *checker) checkLDSRace(e *explain.Event, t observe.Touch, now *ldsAccess, earlier ...*ldsAccess) {
	for _, a := range earlier {
		if a.in == nil || a.wave == now.wave || a.barriers != now.barriers {
			continue
		}
		own, other := &c.waves[now.wave].lds, &c.waves[a.wave].lds
		if a.flag && now.op != ir.Store {
			own.observed = max(own.observed, a.time)
		}
		harmless := a.op == ir.Atomic && now.op == ir.Atomic || a.idle && now.idle || a.flag && now.op != ir.Store || now.flag && a.op != ir.Store && polls(a, c.waves[a.wave])
		// The flag itself comes after the fence, as when a store opens a lock.
		if !harmless && (a.time > other.fenced && !a.flag || a.time > own.observed) {
			c.reportRace(e, t, a)
		}
	}
}

// isIdle reports whether a load may go beside an access: that is a load too, or an atomic
// that has changed nothing, or a compare-and-swap, whose loop starts with a plain load.
func isIdle(e *explain.Event, t touch) bool {
	if t.Op == ir.Atomic && (t.Update == atomic.CompareSwap || t.Update == atomic.FloatCompareSwap) {
		return true
	}
	if t.Op != ir.Atomic || t.Bytes != 4 || e.Data.Dwords != 1 || e.Data1.Dwords != 0 {
		return t.Op == ir.Load
	}
	return atomic.Update32(t.Update, t.Found, e.Wave.Registers[e.Data.Reg][t.Lane], 0, softfloat.DefaultMode) == t.Found
}

// polls reports whether a wave is still at an access, as it is while it waits for a flag.
func polls(a *ldsAccess, w *wave) bool { return a.time == w.lds.accessed && !w.ended }

func (c *checker) checkLDSRaces(e *explain.Event, w *wave) {
	if !slices.ContainsFunc(c.inBounds, func(t touch) bool { return t.Space == ir.LDS }) {
		return
	}
	c.lds.now++
	op := c.inBounds[0].Op
	flag := op != ir.Load && w.lds.fenced > w.lds.written
	for _, t := range c.inBounds {
		now := ldsAccess{e.Instruction, w.barriers, c.lds.now, uint8(e.Wave.Index), t.Lane, t.Op, flag, isIdle(e, t)}
		if t.Space == ir.LDS && t.Op == ir.Load {
			c.readLDS(e, *t.Touch, &now)
		} else if t.Space == ir.LDS {
			c.writeLDS(e, t, &now, w)
		}
	}
	w.lds.accessed = c.lds.now
	if op != ir.Load {
		w.lds.written = c.lds.now
	}
}

func (c *checker) readLDS(e *explain.Event, t observe.Touch, now *ldsAccess) {
	for b := range c.lds.of(t, 0) {
		c.checkLDSRace(e, t, now, &b.atomics[0], &b.atomics[1], &b.write)
		b.reads.add(now)
	}
}

func (c *checker) writeLDS(e *explain.Event, stored touch, now *ldsAccess, w *wave) {
	t, u, tainted := *stored.Touch, &w.unwritten, origin{}
	word, use := storedWord(e, stored)
	plain := use != nil
	if plain && u.bad[use.Reg]>>t.Lane&1 != 0 && !u.from[use.Reg].setsBitField(e) {
		tainted = u.origin(e, use.Reg)
	} else if t.Op == ir.Atomic && t.Update != atomic.Swap {
		tainted = c.ldsOrigin(e, t)
	}
	for b, value := range c.lds.of(t, word) {
		// Storing what is there already changes nothing, whoever comes first.
		same := plain && b.write.in != nil && b.atomics[0].in == nil && b.value == value
		if !same || b.write.barriers != now.barriers && w.loads.storesData(e) {
			c.checkLDSRace(e, t, now, &b.atomics[0], &b.atomics[1], &b.write, &b.reads[0], &b.reads[1])
		} else if b.write.barriers != now.barriers && b.tainted == tainted {
			continue
		}
		b.tainted = tainted
		if t.Op == ir.Atomic {
			b.atomics.add(now)
		} else {
			b.write, b.value, b.atomics = *now, value, ldsPair{}
		}
	}
}

func (c *checker) reportRace(e *explain.Event, t observe.Touch, earlier *ldsAccess) {
	g, writer := e.Group, e.Instruction
	if t.Op != ir.Store && earlier.op != ir.Load {
		writer = earlier.in
	}
	// A read that outran its write is this race, and not a finding of its own.
	if earlier.op != ir.Store {
		c.withdraw(UnwrittenLDS, g, earlier.in)
	}
	if !c.once(racingStore, g, writer) {
		return
	}
	terms := c.terms(g)
	advice := fmt.Sprintf("put %s between the two accesses", terms.ldsBarrier)
	if causeAt("", g, earlier.in) == causeAt("", g, e.Instruction) {
		advice += ", or use " + terms.atomic
	}
	c.report(LDSRace, e.Where(int(t.Lane)), advice, "%s %s byte %d of %s, which %s %s at %s with no barrier in between; on hardware either may come first",
		c.who(g, e.Wave.Index, int(t.Lane)), verbs[t.Op], t.Address, terms.lds, c.who(g, uint32(earlier.wave), int(earlier.lane)), verbs[earlier.op], earlier.in.Cite())
}
