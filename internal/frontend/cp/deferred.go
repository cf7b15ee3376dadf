package cp

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Work that the device decides on leaves values in registers that the host does
// not know: an indirect packet's last arguments, and whatever a predicated one
// writes. Drivers write those registers again before they use them, so the values
// are fetched only if something needs one.

// deferredWrite is what one such packet does to the registers.
type deferredWrite struct {
	targets [work.Arguments + 2]target // a draw's arguments, its instances and its initiator

	arguments work.Indirect // if the packet has any
	size      uint32        // of one draw's or dispatch's
	predicate predicate     // if it is predicated
	copied    bool          // the arguments are in a snapshot, where nothing changes them
}

// target is a register and where its value comes from. With no id it is unused.
type target struct {
	id    register.ID
	from  origin
	value uint32
}

type origin uint8

const (
	fromValue      origin = iota
	fromArgument          // the value counts words in the last arguments
	fromDrawNumber        // of the last draw
)

// argumentRange covers the arguments of all draws that there may be.
func (w *deferredWrite) argumentRange() memory.Range {
	a := &w.arguments
	if a.Count == 0 {
		return memory.Range{}
	}
	return memory.Range{Start: a.Arguments, Size: uint64(a.Count-1)*uint64(a.Stride) + uint64(w.size)}
}

func (w *deferredWrite) countRange() memory.Range {
	if w.arguments.CountAt == 0 {
		return memory.Range{}
	}
	return memory.Range{Start: w.arguments.CountAt, Size: 4}
}

// certain reports whether the registers are sure to be written.
func (w *deferredWrite) certain() bool { return w.arguments.CountAt == 0 && !w.predicate.onDevice() }

// follows reports whether w is sure to happen if an older write does.
func (w *deferredWrite) follows(older *deferredWrite) bool {
	return w.certain() || w.arguments.CountAt == 0 && w.predicate == older.predicate
}

func (w *deferredWrite) writes(id register.ID) bool {
	return slices.ContainsFunc(w.targets[:], func(t target) bool { return t.id == id })
}

// replaces reports whether w leaves nothing of an older write.
func (w *deferredWrite) replaces(older *deferredWrite) bool {
	return w.follows(older) && !slices.ContainsFunc(older.targets[:], func(t target) bool { return t.id != 0 && !w.writes(t.id) })
}

func (w *deferredWrite) drop(id register.ID) {
	for i := range w.targets {
		if w.targets[i].id == id {
			w.targets[i] = target{}
		}
	}
}

// deferredWrites are those that still matter to a register. The file has the
// values from before them.
type deferredWrites struct {
	writes  []deferredWrite // the oldest first; only the last may need a snapshot
	unknown registerSet
}

// maxDeferred bounds the writes that pile up while none is certain.
const maxDeferred = 1024

// forget is told that a register is overwritten.
func (d *deferredWrites) forget(id register.ID) {
	d.unknown.remove(id)
	for i := range d.writes {
		d.writes[i].drop(id)
	}
	d.prune()
}

func (d *deferredWrites) prune() {
	d.writes = slices.DeleteFunc(d.writes, func(w deferredWrite) bool { return w.targets == deferredWrite{}.targets })
}

// uncopied returns the write whose arguments are still where the guest can change them.
func (d *deferredWrites) uncopied() *deferredWrite {
	if n := len(d.writes); n > 0 && !d.writes[n-1].copied && d.writes[n-1].arguments.Count != 0 {
		return &d.writes[n-1]
	}
	return nil
}

// recordDeferring records the work, if any, of a packet that has the effect w on the registers.
func (q *queue) recordDeferring(c work.Command, w *deferredWrite) (err error) {
	d := &q.deferred
	if len(d.writes) >= maxDeferred {
		err = q.fetchDeferred()
	} else if last := d.uncopied(); last != nil && !w.replaces(last) {
		err = q.preserveArguments()
	}
	if err == nil && c != nil {
		err = q.machine.Record(q.ctx, c)
	}
	if err == nil {
		q.deferWrite(*w)
	}
	return err
}

func (q *queue) deferWrite(w deferredWrite) {
	d := &q.deferred
	if a := &w.arguments; a.Count > 1 && a.CountAt == 0 { // only the last draw's arguments matter
		for i, t := range w.targets {
			if t.from == fromDrawNumber {
				w.targets[i] = target{t.id, fromValue, a.Count - 1}
			}
		}
		a.Arguments, a.Count = w.argumentRange().End()-memory.Address(w.size), 1
	}
	for _, t := range w.targets {
		switch {
		case t.id == 0:
		case t.from == fromValue && (w.certain() || !d.unknown.has(t.id) && q.registers[t.id] == t.value):
			q.set(t.id, t.value)
			w.drop(t.id)
		case w.certain():
			d.forget(t.id)
			d.unknown.add(t.id)
		default:
			for i := len(d.writes) - 1; i >= 0 && w.follows(&d.writes[i]); i-- {
				d.writes[i].drop(t.id)
			}
			d.unknown.add(t.id)
		}
	}
	d.writes = append(d.writes, w)
	d.prune()
}

// preserveArguments must come before anything that may write memory. A draw's are
// copied no sooner, since a copy ends the device's render pass and the next packet
// often makes it needless. A back end declines a draw that may write its own arguments.
func (q *queue) preserveArguments() error {
	w := q.deferred.uncopied()
	if w == nil {
		return nil
	}
	arguments := w.argumentRange()
	at, err := q.snapshot(arguments, w.countRange())
	if declined(err) {
		return q.fetchDeferred()
	}
	if err != nil {
		q.abandonDeferred()
		return err
	}
	w.copied, w.arguments.Arguments = true, at
	if w.arguments.CountAt != 0 {
		w.arguments.CountAt = at + memory.Address(arguments.Size)
	}
	return nil
}

// need makes the file right for n registers.
func (q *queue) need(first register.ID, n uint32) error {
	if len(q.deferred.writes) == 0 {
		return nil
	}
	for id := first; id < first+register.ID(n); id++ {
		if q.deferred.unknown.has(id) {
			return q.fetchDeferred()
		}
	}
	return nil
}

// fetchDeferred waits for the device, and makes all registers known.
func (q *queue) fetchDeferred() error {
	defer q.abandonDeferred()
	for i := range q.deferred.writes {
		if err := q.apply(&q.deferred.writes[i]); err != nil {
			return err
		}
	}
	return nil
}

// abandonDeferred takes the file as it is. After a stop there is nothing to fetch.
func (q *queue) abandonDeferred() {
	q.deferred.writes, q.deferred.unknown = q.deferred.writes[:0], registerSet{}
}

func (q *queue) apply(w *deferredWrite) error {
	p, err := q.resolved(w.predicate)
	if err != nil || p.skips() {
		return err
	}
	a, number := w.arguments, uint32(0)
	var words []byte
	if a.CountAt != 0 {
		count, err := q.readSnapshot(w.countRange(), backend.ForIndirect)
		if err != nil {
			return err
		}
		a.Count = min(a.Count, binary.LittleEndian.Uint32(count))
		if a.Count == 0 {
			return nil
		}
	}
	if a.Count != 0 {
		number = a.Count - 1
		last := memory.Range{Start: a.Arguments + memory.Address(number)*memory.Address(a.Stride), Size: uint64(w.size)}
		if words, err = q.readSnapshot(last, backend.ForIndirect); err != nil {
			return err
		}
	}
	for _, t := range w.targets {
		switch {
		case t.id == 0:
		case t.from == fromArgument:
			q.put(t.id, binary.LittleEndian.Uint32(words[4*t.value:]))
		case t.from == fromDrawNumber:
			q.put(t.id, number)
		default:
			q.put(t.id, t.value)
		}
	}
	return nil
}
