package cp

import (
	"fmt"
	"math/bits"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// DefaultBudget is what a submission may spend in command loops before it is
// reported as a hang: about 200,000 iterations with one small dispatch in each.
// Commands outside loops are free.
const DefaultBudget uint64 = 1 << 27

// What things cost. The weights follow the time that they take, so that an
// endless loop is found about as soon whatever it holds.
const (
	packetCost    = 1
	dwordsPerCost = 32 // of packets, and of data moved
	accessCost    = 16
	clearCost     = 32
	dispatchCost  = 512
	itemsPerCost  = 4 // work-items
	// A loop that tests nothing can end only by rewriting its own commands, which
	// is rare enough to deserve less patience.
	blindFactor = 16
)

// progress counts what could make one iteration of a loop differ from the last.
type progress struct {
	tests    uint64       // decisions that rest on memory
	writes   uint64       // stores and dispatches
	rewrites uint64       // those of them that may have changed commands
	commands memory.Range // covers all commands read so far
}

// noteWork accounts for a draw or dispatch of some work-items.
func (q *queue) noteWork(items uint64) {
	q.spent += dispatchCost + min(items/itemsPerCost, 1<<40)
	q.progress.writes++
	q.progress.rewrites++
}

// loopWatch finds a cycle in a chain of buffers, by Brent's method: it remembers
// one visit, and replaces it after ever more jumps.
type loopWatch struct {
	start     memory.Address
	dwords    uint64
	progress  progress
	predicate predicate
	jumps     uint64

	looping bool
	spent   uint64 // the queue's, at the last jump
	looped  uint64 // likewise
}

// watchLoop is told of each buffer that is chained to.
func (q *queue) watchLoop(b *buffer) error {
	w := &b.loop
	if w.looping {
		// This replaces what loops in called buffers were charged since the last jump.
		q.looped = max(q.looped, w.looped+q.spent-w.spent)
	}
	back := w.jumps > 0 && b.start == w.start
	if back && b.end == w.dwords && q.repeats(w) {
		if q.progress.tests != w.progress.tests {
			return q.waitInLoop(b.start)
		}
		return &stop.Hang{What: fmt.Sprintf("the command buffer at %v chains back to itself, and nothing can end the loop", b.start), Place: q.place}
	}
	if q.looped > q.Budget || back && q.progress.tests == w.progress.tests && q.looped > q.Budget/blindFactor {
		what := fmt.Sprintf("the command buffer at %v chains back to itself, and the loop outran its budget after %d jumps", b.start, w.jumps)
		return &stop.Hang{What: what, OutOfBudget: true, Place: q.place}
	}
	w.looping = w.looping || back
	w.spent, w.looped = q.spent, q.looped
	w.jumps++
	if w.jumps&(w.jumps-1) == 0 {
		w.start, w.dwords, w.progress, w.predicate = b.start, b.end, q.progress, q.predicate
	}
	return nil
}

// waitInLoop is for a loop that only polls memory, which another queue or the host may write.
// It leaves the watch about to remember this jump, so that a Resume that finds nothing
// new goes round once, spends no budget, and waits at the same packet.
func (q *queue) waitInLoop(start memory.Address) error {
	w := &q.top().loop
	*w = loopWatch{jumps: 1<<(bits.Len64(w.jumps)-1) - 1}
	q.polling = true
	return q.stall("the command buffer at %v chains back to itself, and only tests memory", start)
}

// repeats reports whether the commands since the remembered visit must run again
// just as they did: they are the same, and decide on nothing that has changed.
func (q *queue) repeats(w *loopWatch) bool {
	then, now := w.progress, q.progress
	sameCommands := now.rewrites == then.rewrites && now.commands == then.commands
	return sameCommands && q.predicate == w.predicate && (now.tests == then.tests || now.writes == then.writes)
}
