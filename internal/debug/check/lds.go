package check

import (
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
)

// ldsHistory has the latest accesses to each byte of the group's LDS.
type ldsHistory struct{ bytes []ldsByte }

type ldsByte struct {
	write ldsAccess
	// reads are from different waves, so that one is always from another.
	reads [2]ldsAccess
	value uint8 // of a plain write
	// tainted is set if what was written came from something never written.
	tainted origin
}

// ldsAccess is none if it has no instruction.
type ldsAccess struct {
	in         *explain.Instruction
	barriers   uint32
	wave, lane uint8
	op         ir.Op
}

func (h *ldsHistory) begin(size uint32) {
	h.bytes = slices.Grow(h.bytes[:0], int(size))[:size]
	clear(h.bytes)
}

func (h *ldsHistory) of(t observe.Touch) []ldsByte { return h.bytes[t.Address:][:t.Bytes] }

// races reports whether nothing orders a and a later access.
func (a *ldsAccess) races(later *ldsAccess) bool {
	return a.in != nil && a.wave != later.wave && a.barriers == later.barriers && (a.op != ir.Atomic || later.op != ir.Atomic)
}

func (c *checker) checkLDSRaces(e *explain.Event, w *wave) {
	for _, t := range c.inBounds {
		now := ldsAccess{e.Instruction, w.barriers, uint8(e.Wave.Index), t.Lane, t.Op}
		if t.Space == ir.LDS && t.Op == ir.Load {
			c.readLDS(e, *t.Touch, &now)
		} else if t.Space == ir.LDS {
			c.writeLDS(e, t, &now, &w.unwritten)
		}
	}
}

func (c *checker) readLDS(e *explain.Event, t observe.Touch, now *ldsAccess) {
	bytes := c.lds.of(t)
	for i := range bytes {
		b := &bytes[i]
		if b.write.races(now) {
			c.reportRace(e, t, &b.write)
		}
		if b.reads[0].wave != now.wave {
			b.reads[1] = b.reads[0]
		}
		b.reads[0] = *now
	}
}

func (c *checker) writeLDS(e *explain.Event, stored touch, now *ldsAccess, u *unwritten) {
	t, tainted := *stored.Touch, origin{}
	word, use := storedWord(e, stored)
	plain := use != nil
	if plain && u.bad[use.Reg]>>t.Lane&1 != 0 {
		tainted = u.origin(e, use.Reg)
	} else if t.Op == ir.Atomic && t.Update != atomic.Swap {
		tainted = c.ldsOrigin(e, t)
	}
	bytes := c.lds.of(t)
	for i := range bytes {
		b, value := &bytes[i], uint8(word>>(8*i))
		// Storing what is there already changes nothing, whoever comes first.
		if same := plain && b.write.op == ir.Store && b.value == value; !same {
			for _, earlier := range [...]*ldsAccess{&b.write, &b.reads[0], &b.reads[1]} {
				if earlier.races(now) {
					c.reportRace(e, t, earlier)
				}
			}
		} else if b.write.barriers != now.barriers && b.tainted == tainted {
			continue
		}
		b.write, b.value, b.tainted = *now, value, tainted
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
