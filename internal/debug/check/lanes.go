package check

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// The lanes of a wave run in step, so they race only within one store. They may store different
// values. Or they may all store one that they computed from the old, which loses all updates but one.

// loads says which recent loads went into each of a wave's registers.
type loads struct {
	slots  [64]load                      // by a hash of the instruction
	into   [explain.RegisterCount]uint64 // a bit for each slot
	vector uint64                        // the slots whose loads are not scalar
}

type load struct {
	in      *explain.Instruction
	touches []observe.Touch
}

func (l *loads) begin() {
	clear(l.into[:])
}

func (l *loads) note(e *explain.Event) {
	var from uint64
	if e.Memory && len(e.Touches) > 0 && e.Touches[0].Op == ir.Load && e.Touches[0].Space != ir.Scratch {
		slot := slotOf(e.Instruction)
		l.slots[slot], from = load{e.Instruction, append(l.slots[slot].touches[:0], e.Touches...)}, 1<<slot
		l.vector &^= from
		if e.Encoding != isa.SMEM {
			l.vector |= from
		}
	} else if !e.Memory {
		from = l.inData(e)
	}
	for i := range e.Writes {
		l.into[e.Writes[i].Reg] = from
	}
}

func (l *loads) inData(e *explain.Event) (slots uint64) {
	for i := range e.Uses {
		if u := &e.Uses[i]; u.Role == explain.Data {
			slots |= l.into[u.Reg]
		}
	}
	return slots
}

// storesData reports whether a store's value comes from what lanes have loaded. Then it
// is only by chance if that is there already, as it is where a test's inputs are all alike.
func (l *loads) storesData(e *explain.Event) bool { return l.inData(e)&l.vector != 0 }

// addsData is storesData for the loads other than one.
func (l *loads) addsData(e *explain.Event, to *explain.Instruction) bool {
	return l.inData(e)&l.vector&^(1<<slotOf(to)) != 0
}

func slotOf(load *explain.Instruction) uint32 { return uint32(load.At) / 4 % 64 }

// updated returns the load by which a lane had read what a store's data comes from and replaces, or nil.
func (l *loads) updated(e *explain.Event, t touch) *explain.Instruction {
	for slot := range explain.Lanes(l.inData(e)) {
		load := &l.slots[slot]
		for _, read := range load.touches {
			if read.Address == t.Address && read.InMemory() == t.InMemory() && (read.Lane == t.Lane || load.in.Encoding == isa.SMEM) {
				return load.in
			}
		}
	}
	return nil
}

// checkLanes comes before the rules that would see the same store race with other waves, and before their histories have it.
func (c *checker) checkLanes(e *explain.Event, w *wave) {
	if len(c.inBounds) < 2 || c.inBounds[0].Op != ir.Store || strings.Contains(e.Name, "atomic") || ascends(c.inBounds) {
		return
	}
	type place struct {
		inMemory bool
		address  uint64
	}
	first, live := map[place]touch{}, e.Group.Live()
	for _, t := range c.inBounds {
		other, shared := first[place{t.InMemory(), t.Address}]
		if !shared || live>>t.Lane&1 == 0 {
			first[place{t.InMemory(), t.Address}] = t
		} else if other.Lane != t.Lane && c.lanesRace(e, w, other, t) {
			return
		}
	}
}

// ascends is true of most stores, whose lanes then have no address in common.
func ascends(touches []touch) bool {
	var last [8]uint64 // by piece
	for _, t := range touches {
		if int(t.piece) >= len(last) || t.Address < last[t.piece] {
			return false
		}
		last[t.piece] = t.Address + 1
	}
	return true
}

func (c *checker) lanesRace(e *explain.Event, w *wave, first, second touch) bool {
	g, loaded := e.Group, w.loads.updated(e, second)
	differs := first.piece == second.piece && dataDiffers(e, first, second)
	if !differs && (loaded == nil || g.Dispatch == nil || !c.changes(e, second) && !w.loads.addsData(e, loaded)) {
		return false
	} else if !c.once(racingStore, g, e.Instruction) {
		return true
	}
	t := c.terms(g)
	who, where := fmt.Sprintf("lanes %d and %d", first.Lane, second.Lane), fmt.Sprintf("at byte %d of %s", second.Address, t.lds)
	if one, other := c.who(g, e.Wave.Index, int(first.Lane)), c.who(g, e.Wave.Index, int(second.Lane)); one != other {
		who = one + " and " + other
	}
	if second.InMemory() {
		where = c.Describe(memory.Address(second.Address))
	}
	if loaded != nil {
		c.report(LaneRace, e.Where(int(second.Lane)), "use "+t.atomic, "%s both read the word %s, and write it back changed; only one of the updates stays", who, where)
	} else {
		c.report(LaneRace, e.Where(int(second.Lane)), fmt.Sprintf("let one %s store, or use %s", t.thread, t.atomic),
			"%s store different values at once to the word %s; the hardware does not promise which stays", who, where)
	}
	return true
}

// changes reports whether a store has left another value than the histories have.
func (c *checker) changes(e *explain.Event, t touch) bool {
	if t.InMemory() {
		cell, _ := c.global.cell(t.Address)
		return (cell.value^c.dword(memory.Address(t.Address&^3)))&byteMasks[(1<<t.Bytes-1)<<(t.Address&3)&15] != 0
	}
	word, _ := storedWord(e, t)
	for cell, value := range c.lds.of(*t.Touch, word) {
		if cell.value != value {
			return true
		}
	}
	return false
}

// storedWord returns a touch's data, if that is just a register.
func storedWord(e *explain.Event, t touch) (word uint32, use *explain.Use) {
	i := e.Stored(int(t.piece))
	if i < 0 || t.Op != ir.Store {
		return 0, nil
	}
	word = e.Wave.Registers[e.Uses[i].Reg][t.Lane]
	if strings.HasSuffix(e.Name, "_hi") {
		word >>= 16
	}
	return word & uint32(1<<(8*t.Bytes)-uint64(1)), &e.Uses[i]
}

func dataDiffers(e *explain.Event, a, b touch) bool {
	if word, use := storedWord(e, a); use != nil {
		other, _ := storedWord(e, b)
		return word != other
	}
	for _, u := range e.Uses {
		if values := &e.Wave.Registers[u.Reg]; u.Role == explain.Data && values[a.Lane] != values[b.Lane] {
			return true
		}
	}
	return false
}
