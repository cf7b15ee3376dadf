package cp

import (
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/pm4"
)

// passesOver reports whether the queue goes on after the running packet's error. It cannot
// where the packet waits, or was to say which packet comes next.
func (q *queue) passesOver(err error) bool {
	if op := q.packet.Opcode(); q.PassOver == nil || q.stalled || op == pm4.IndirectBuffer || op == pm4.CondExec {
		return false
	}
	if !stop.Is(err) {
		return false
	}
	q.PassOver(err)
	return true
}
