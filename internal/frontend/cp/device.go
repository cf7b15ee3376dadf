package cp

import (
	"errors"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// declined reports whether the host must carry out a packet itself.
func declined(err error) bool { return err != nil && errors.Is(err, backend.ErrNeedsHost) }

// record starts a command that has no effect on registers.
func (q *queue) record(c work.Command) error {
	if err := q.preserveArguments(); err != nil {
		return err
	}
	return q.machine.Record(q.ctx, c)
}

func (q *queue) write(at memory.Address, data []byte) error {
	if err := q.preserveArguments(); err != nil {
		return err
	}
	return q.machine.Write(at, data)
}

// recordStore starts a command that stands for a packet's store to some bytes.
func (q *queue) recordStore(c work.Command, written memory.Range) error {
	if err := q.record(c); err != nil {
		return err
	}
	q.charge(written.Size)
	q.noteStore(written)
	return nil
}

// deviceDecides reports whether to leave a decision on some bytes to the device.
func (q *queue) deviceDecides(r memory.Range) bool {
	return r.Size != 0 && memory.All.Holds(r) && !q.watched() && q.machine.OnDevice(r)
}

// watched reports whether the host must know what each packet does: a tool is to
// see every register, and the watch on a loop every outcome.
func (q *queue) watched() bool {
	for i := range q.stack {
		if q.stack[i].loop.looping {
			return true
		}
	}
	return q.hooks.Packet != nil || q.hooks.Register != nil
}

// snapshot has the device copy some ranges, one after the other, to where nothing
// else writes. The copy lasts while a queue's predicate or deferred writes name it.
func (q *queue) snapshot(ranges ...memory.Range) (memory.Address, error) {
	var size uint64
	for _, r := range ranges {
		size += r.Size
	}
	start, ok := q.allocateSnapshot(size)
	if !ok {
		return 0, backend.ErrNeedsHost
	}
	at := start
	for _, r := range ranges {
		if r.Size == 0 {
			continue
		}
		q.commands.snapshot = work.Copy{To: at, From: r.Start, Size: r.Size}
		if err := q.machine.Record(q.ctx, &q.commands.snapshot); err != nil {
			return 0, err
		}
		at += memory.Address(r.Size)
	}
	return start, nil
}

// allocateSnapshot takes the next free bytes of a ring, so that copies in a row
// need no barrier between them.
func (p *Processor) allocateSnapshot(size uint64) (memory.Address, bool) {
	const alignment = 16
	for wrapped := false; ; {
		if p.nextSnapshot+size > work.SnapshotBytes {
			if wrapped {
				return 0, false
			}
			p.nextSnapshot, wrapped = 0, true
			continue
		}
		room := memory.Range{Start: work.Snapshots + memory.Address(p.nextSnapshot), Size: size}
		end, free := room.End(), true
		for live := range p.liveSnapshots {
			if live.Overlaps(memory.Range{Start: room.Start, Size: size}) {
				room.Start, end, free = live.End(), live.End(), false
			}
		}
		p.nextSnapshot = (uint64(end-work.Snapshots) + alignment - 1) &^ (alignment - 1)
		if free {
			return room.Start, true
		}
	}
}

func (p *Processor) liveSnapshots(yield func(memory.Range) bool) {
	for _, q := range p.made {
		if !yield(q.predicate.snapshot) {
			return
		}
		for i := range q.deferred.writes {
			w := &q.deferred.writes[i]
			if !yield(w.predicate.snapshot) || w.copied && !(yield(w.argumentRange()) && yield(w.countRange())) {
				return
			}
		}
	}
}

// readSnapshot returns a few bytes, good until the next call. They are apart from
// the staged ones, since a store of those may be what needs them.
func (q *queue) readSnapshot(r memory.Range, why backend.Cause) ([]byte, error) {
	data := q.fetched[:r.Size]
	return data, q.accessError("reading", q.machine.Read(r.Start, data, why))
}
