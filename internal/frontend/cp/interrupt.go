package cp

import "github.com/wavelift/wavelift/pm4"

// The values of INT_SEL.
const (
	interruptAlone          = 1
	interruptAfterStore     = 2
	interruptWithContext    = 4 // and with no store
	firstComparingInterrupt = 5
)

// interrupting adds its interrupt to the handler of a packet that ends in a fence.
func interrupting(op pm4.Opcode, store func(*queue, pm4.Packet) error) func(*queue, pm4.Packet) error {
	const contextWord = 6 // which only the long form of RELEASE_MEM has
	kind, data := field(op, "INT_SEL"), field(op, "DATA_SEL")
	return func(q *queue, p pm4.Packet) error {
		if kind.Of(p) >= firstComparingInterrupt && (q.Interrupt != nil || data.Of(p) != 0) {
			return q.refuseField(kind)
		}
		if err := store(q, p); err != nil || q.Interrupt == nil {
			return err
		}
		switch kind.Of(p) {
		case interruptAlone, interruptAfterStore, interruptWithContext:
			var context uint32
			if body := p.Body(); len(body) > contextWord {
				context = body[contextWord]
			}
			return q.Interrupt(q.ctx, q.number, context)
		}
		return nil
	}
}
