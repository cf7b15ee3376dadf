package check

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/source"
)

// s_barrier only counts waves: it waits for none that has ended, and cannot tell one
// barrier from another. Every language asks that a whole group reaches the same one.

// barrierState is about the latest barrier that the group has passed.
type barrierState struct {
	count    uint32
	in       *explain.Instruction
	wave     uint32 // the first to pass it
	time     uint32 // of the last access before it
	diverged bool   // after that, the waves' counts mean nothing
}

// areCopies reports whether the compiler has made two instructions from one place in the source, reached by the same calls.
func areCopies(a, b *explain.Instruction) bool {
	return slices.Equal(a.Stack().Own(), b.Stack().Own()) && (len(a.Stack()) > 0 || a.At == b.At)
}

// passBarrier is called once all the waves that will arrive have done so.
func (c *checker) passBarrier(e *explain.Event, w *wave) {
	b := &c.barrier
	w.barriers++
	if w.barriers > b.count {
		b.count, b.in, b.wave, b.time = w.barriers, e.Instruction, e.Wave.Index, c.global.now
		c.global.joinAtBarrier(c.waves)
	}
	if b.diverged || e.Group.Dispatch == nil {
		return
	}
	g, t := e.Group, c.terms
	report := func(in *explain.Instruction, wave uint32, what string) {
		b.diverged = true
		if c.once(DivergentBarrier, g, in) {
			c.report(DivergentBarrier, g.Where(wave, explain.NoLane, in),
				fmt.Sprintf("let the whole %s reach this %s: move it out of the condition, and do not return before it", t(g).group, t(g).plainBarrier), "%s", what)
		}
	}
	if e.Instruction != b.in && !areCopies(e.Instruction, b.in) {
		report(b.in, b.wave, fmt.Sprintf("%s waits at this barrier, while %s waits at another, at %s; the hardware takes the two for one",
			c.who(g, b.wave, 0), c.who(g, e.Wave.Index, 0), e.CiteBeside(b.in)))
		return
	}
	for i, other := range c.waves {
		if other.begun && other.ended && other.barriers < b.count {
			report(e.Instruction, e.Wave.Index, fmt.Sprintf("%s waits at this barrier, but %s has ended without reaching it; the hardware goes on without that wave, which no language promises",
				c.who(g, e.Wave.Index, bits.TrailingZeros64(e.Exec)%64), c.who(g, uint32(i), 0)))
			return
		}
	}
	// By hand, one may well wait with any EXEC.
	if absent := w.launched &^ e.Exec; absent != 0 && c.language(g) != source.Assembly {
		report(e.Instruction, e.Wave.Index, fmt.Sprintf("%s does not reach this barrier, though its wave does; the hardware counts the whole wave as there, which no language promises",
			c.who(g, e.Wave.Index, bits.TrailingZeros64(absent))))
	}
}
