package check

import (
	"slices"
	"strings"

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
	in       *explain.Instruction
	barriers uint32
	wave     uint8
	op       ir.Op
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

func (c *checker) checkRaces(e *explain.Event, w *wave) {
	var nth [64]int
	for _, t := range e.Touches {
		piece := nth[t.Lane]
		if nth[t.Lane]++; t.Space != ir.LDS {
			continue
		}
		now := ldsAccess{e.Instruction, w.barriers, uint8(e.Wave.Index), t.Op}
		if t.Op == ir.Load {
			c.readLDS(e, t, &now)
		} else {
			c.writeLDS(e, t, &now, piece, &w.unwritten)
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

func (c *checker) writeLDS(e *explain.Event, t observe.Touch, now *ldsAccess, piece int, u *unwritten) {
	word, plain, tainted := uint32(0), false, origin{}
	if use := e.Stored(piece); use >= 0 && t.Op == ir.Store {
		r := e.Uses[use].Reg
		if word, plain = e.Wave.Registers[r][t.Lane], true; strings.HasSuffix(e.Name, "_hi") {
			word >>= 16
		}
		if u.bad[r]>>t.Lane&1 != 0 {
			tainted = u.origin(e, r)
		}
	} else if t.Op == ir.Atomic {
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

var ldsVerbs = map[ir.Op]string{ir.Load: "reads", ir.Store: "writes", ir.Atomic: "updates"}

func (c *checker) reportRace(e *explain.Event, t observe.Touch, earlier *ldsAccess) {
	first, second := min(e.At, earlier.in.At), max(e.At, earlier.in.At)
	if !c.isNew(sameness{rule: LDSRace, program: e.Group.Program.Label(), offset: int64(first)<<32 | int64(uint32(second))}) {
		return
	}
	c.report(LDSRace, e.Where(int(t.Lane)), "put s_waitcnt lgkmcnt(0) and s_barrier between the two accesses",
		"wave %d %s LDS at %#x, which wave %d %s at offset %#x (%s) with no barrier in between; on hardware either may come first",
		e.Wave.Index, ldsVerbs[t.Op], t.Address, earlier.wave, ldsVerbs[earlier.op], earlier.in.At, earlier.in.Text)
	// A read that outran its write is this race, and not a finding of its own.
	if earlier.op == ir.Load {
		c.withdraw(UnwrittenLDS, e.Group, earlier.in)
	}
}

// withdraw drops an instruction's finding, and keeps it from coming back.
func (c *checker) withdraw(rule Rule, g *explain.Group, in *explain.Instruction) {
	c.once(rule, g, in)
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool {
		return f.Rule == rule && f.Place.Program == g.Program.Label() && f.Place.Offset == int64(in.At)
	})
}
