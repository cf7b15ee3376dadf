package cp

import (
	"encoding/binary"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// predicate decides about the packets whose header asks for it. The zero value
// lets them run.
type predicate struct {
	skipsIfZero, skipsUnlessZero bool
	nonZero                      bool // what the last SET_PREDICATION found
	// snapshot has the value instead, while the device alone knows it.
	snapshot memory.Range
}

func (p *predicate) onDevice() bool { return p.snapshot.Size != 0 }

// skips is for a predicate that is not on the device.
func (p *predicate) skips() bool {
	return p.nonZero && p.skipsUnlessZero || !p.nonZero && p.skipsIfZero
}

var (
	predicateOp       = field(pm4.SetPredication, "PRED_OP")
	predicateSense    = field(pm4.SetPredication, "PRED_BOOL")
	predicateContinue = field(pm4.SetPredication, "CONTINUE")
	predicateAddress  = field(pm4.SetPredication, "ADDRESS")
)

func (q *queue) setPredication(p pm4.Packet) (err error) {
	const off, samplesPassed, overflow, bool64, bool32 = 0, 1, 2, 3, 4
	at, continues := inMemory(predicateAddress.Of(p)), predicateContinue.Of(p) != 0
	next := predicate{skipsIfZero: predicateSense.Of(p) != 0, skipsUnlessZero: predicateSense.Of(p) == 0}
	var value uint64
	switch op := predicateOp.Of(p); op {
	case off:
		q.predicate = predicate{}
		return nil
	case samplesPassed:
		value, err = q.samplesPassed(at)
	case overflow: // its sense is that of "all had room"
		next.skipsIfZero, next.skipsUnlessZero = next.skipsUnlessZero, next.skipsIfZero
		value, err = q.primitivesLost(at)
	case bool64, bool32:
		from := at.bytes(choose(op == bool64, 8, 4))
		if !continues && q.deviceDecides(from) {
			if err := q.predicateOnDevice(next, from); !declined(err) {
				return err
			}
		}
		value, err = q.loadValue(at, from.Size)
	default:
		err = q.refuseField(predicateOp)
	}
	if err == nil && continues {
		err = q.resolvePredicate()
	}
	if err != nil {
		return err
	}
	q.progress.tests++
	next.nonZero = value != 0 || continues && q.predicate.nonZero
	q.predicate = next
	return nil
}

// primitivesLost reads a stream-out query: its two counts at the start, and at the end.
func (q *queue) primitivesLost(query location) (uint64, error) {
	counts, err := q.load(query, 32)
	if err != nil {
		return 0, err
	}
	count := func(i int) uint64 { return binary.LittleEndian.Uint64(counts[8*i:]) }
	if count(0)&count(1)&count(2)&count(3)&countValid == 0 {
		return 0, q.refuse("predication on an unfinished stream-out query (%v) is not supported", query)
	}
	return count(2) - count(0) - (count(3) - count(1)), nil
}

func (q *queue) predicateOnDevice(next predicate, from memory.Range) error {
	at, err := q.snapshot(from)
	if err != nil {
		return err
	}
	q.commands.predicate = work.Predicate{Range: from, RunsIfZero: next.skipsUnlessZero}
	if err := q.machine.Record(q.ctx, &q.commands.predicate); err != nil {
		return err
	}
	q.charge(from.Size)
	q.progress.tests++
	next.snapshot = memory.Range{Start: at, Size: from.Size}
	q.predicate, q.predicating = next, q
	return nil
}

// resolved returns a predicate with its value on the host.
func (q *queue) resolved(p predicate) (predicate, error) {
	if !p.onDevice() {
		return p, nil
	}
	value, err := q.readSnapshot(p.snapshot, backend.ForQuery)
	if err == nil {
		p.nonZero, p.snapshot = slices.Max(value) != 0, memory.Range{}
	}
	return p, err
}

func (q *queue) resolvePredicate() (err error) {
	q.predicate, err = q.resolved(q.predicate)
	return err
}

// runPredicated runs a packet that asks for the predicate.
func (q *queue) runPredicated() error {
	if q.predicate.onDevice() {
		if err := q.runUnderDevicePredicate(); !declined(err) {
			return err
		}
		if err := q.resolvePredicate(); err != nil {
			return err
		}
	}
	if q.predicate.skips() {
		return nil
	}
	return q.handle()
}

// runUnderDevicePredicate declines all that might not be right for a packet that
// is skipped, the processor's own stops included.
func (q *queue) runUnderDevicePredicate() error {
	p := q.packet
	switch op := p.Opcode(); {
	case p.Check() != nil:
		return backend.ErrNeedsHost
	case op == pm4.NOP || op == pm4.PFPSyncME || op == pm4.DMAData && movesNothing(p):
		return q.handle() // no result depends on whether it runs
	case !handlers[op].predicable || q.predicating != q || q.watched():
		return backend.ErrNeedsHost
	}
	q.predicated = true
	err := q.handle()
	q.predicated = false
	return err
}

// packetPredicate is the predicate that the device is to apply to the running packet.
func (q *queue) packetPredicate() predicate {
	if q.predicated {
		return q.predicate
	}
	return predicate{}
}
