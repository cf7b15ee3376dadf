package vulkan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// The host runs ahead of launches that may stop. The device skips the launches and
// clears behind a stop. Every other store is undone, from a log of what it replaced.

const (
	// maxSavedBytes is the most that is saved for one store. Beyond it a wait costs less.
	maxSavedBytes = 1 << 20
	// maxLogBytes bounds the whole log, in which an entry takes about entryBytes of its own.
	maxLogBytes, entryBytes = 64 << 20, 128
)

// undoLog has the speculative stores, the oldest first.
type undoLog struct {
	entries   []*undoEntry
	bytes     uint64
	announced memory.Range // by Preserve, for the Invalidate that follows
}

// undoEntry is a store, and what it replaced.
type undoEntry struct {
	memory.Range
	launched uint64 // how many launches came before it
	cost     uint64

	kept   memory.Set // what the caller has written between it and the next
	fills  []work.Fill
	pieces []memory.Region // those that the device had arrive only after a stop
}

func (l *undoLog) add(e *undoEntry) {
	e.cost += entryBytes
	l.entries, l.bytes = append(l.entries, e), l.bytes+e.cost
}

// trim drops the entries that precede a launch.
func (l *undoLog) trim(launch uint64) {
	for len(l.entries) > 0 && l.entries[0].launched <= launch {
		l.bytes -= l.entries[0].cost
		l.entries[0], l.entries = nil, l.entries[1:]
	}
}

// errStopped ends a command because earlier work has stopped, which is what is reported.
var errStopped = errors.New("earlier work has stopped")

// report returns the stop of earlier work, once, or else err.
func (b *Backend) report(err error) error {
	if b.sched.Stopped == nil {
		return err
	}
	b.noticeRegions()
	b.regardless(func() error { return b.sched.Wait(backend.ForStop) })
	b.undo.trim(b.sched.FirstUnproven())
	stopped := b.sched.Stopped
	b.sched.Stopped, b.overran = nil, !b.sched.Precise
	b.rollBack()
	return b.explain(stopped)
}

// explain tells the faults that are the device's own limits from the guest's.
func (b *Backend) explain(stopped error) error {
	if fault, ok := stopped.(*stop.Fault); ok && fault.What == ir.UnmappedStore.Text(fault.Address) {
		if at, found := b.readOnlyFrom(memory.Address(fault.Address)); found {
			return ir.ReadOnlyStore.At(fault.Place, uint64(at))
		}
	}
	if fault, ok := errors.AsType[*stop.Fault](stopped); ok && b.space.Sparse.Overlaps(memory.Range{Start: memory.Address(fault.Address), Size: 16}) {
		stopped = stop.Refuse(fault.Place, "an access at %#x, across the edge of unbound sparse memory, is not supported on %s", fault.Address, b.Name())
	}
	if fault, ok := stopped.(*stop.Fault); ok && b.crossesAlias(memory.Address(fault.Address)) {
		stopped = stop.Refuse(fault.Place, "an access at %#x, across the edge of an alias, is not supported on %s", fault.Address, b.Name())
	}
	if refusal, ok := stopped.(*stop.Refusal); ok {
		return backend.LateRefusal{Refusal: refusal}
	}
	return stopped
}

// readOnlyFrom returns the read-only byte that a store from an address has met, if that
// is why it failed. A module knows only that it found no writable memory.
func (b *Backend) readOnlyFrom(at memory.Address) (memory.Address, bool) {
	const widestStore = 16
	end := at + widestStore
	for region := b.space.Find(at); region != nil && at < end; region = b.space.Find(at) {
		if region.ReadOnly {
			return at, true
		}
		at = region.End()
	}
	return 0, false
}

// EndSpeculation waits until no work so far can stop.
func (b *Backend) EndSpeculation(ctx context.Context) error {
	return b.report(cmp.Or(b.enter(ctx), b.endSpeculation()))
}

func (b *Backend) endSpeculation() error {
	if b.sched.Stopped == nil && b.sched.FirstUnproven() != sched.Never {
		if err := b.sched.Wait(backend.ForStop); err != nil {
			return err
		}
	}
	if b.sched.Stopped != nil {
		return errStopped
	}
	return nil
}

// endSpeculationFor comes before the caller reads r, who must not see a store that may be undone.
func (b *Backend) endSpeculationFor(r memory.Range) error {
	b.undo.trim(b.sched.FirstUnproven())
	if slices.ContainsFunc(b.undo.entries, func(e *undoEntry) bool { return e.Overlaps(r) }) {
		return b.sched.Wait(backend.ForCaller)
	}
	return nil
}

// Preserve comes before a packet's store to r.
func (b *Backend) Preserve(ctx context.Context, r memory.Range) error {
	if !b.sched.Speculating() {
		return nil
	}
	return b.report(cmp.Or(b.enter(ctx), b.announce(r)))
}

// announce is save for a store of the host's, which an Invalidate follows.
func (b *Backend) announce(r memory.Range) (err error) {
	if b.space.Check(r) == nil {
		if err = b.save(r); err == nil {
			b.undo.announced = r
		}
	}
	return err
}

// keep notes that r has changed by the caller's doing, which no stop undoes.
func (b *Backend) keep(r memory.Range) {
	b.undo.trim(b.sched.FirstUnproven())
	if len(b.undo.entries) > 0 {
		b.undo.entries[len(b.undo.entries)-1].kept.Add(r)
	}
}

// toSave returns the bytes of r that are not known to be constant.
func (b *Backend) toSave(r memory.Range) memory.Set {
	bytes := memory.Set{r}
	for part := range b.tracker.Fills(r) {
		bytes.Remove(part)
	}
	return bytes
}

// saveWaits reports whether save would wait.
func (b *Backend) saveWaits(r memory.Range) bool {
	b.undo.trim(b.sched.FirstUnproven())
	return b.sched.Speculating() && (b.undo.bytes > maxLogBytes || b.toSave(r).Size() > maxSavedBytes)
}

// save logs the bytes that a speculative store is about to replace, or ends the speculation.
func (b *Backend) save(r memory.Range) error {
	snapshots := memory.Range{Start: work.Snapshots, Size: work.SnapshotBytes} // which go with the processor's registers
	switch {
	case !b.sched.Speculating() || snapshots.Holds(r):
		return nil
	case b.sched.Stopped != nil || b.saveWaits(r):
		return b.endSpeculation()
	}
	onHost := b.toSave(r)
	e := &undoEntry{Range: r, launched: b.sched.Launched(), cost: onHost.Size()}
	b.undo.add(e)
	for part, word := range b.tracker.Fills(r) {
		e.fills = append(e.fills, work.Fill{Range: part, Word: word})
	}
	put := func(at memory.Address, bytes []byte) {
		e.pieces = append(e.pieces, memory.Region{Range: memory.Range{Start: at, Size: uint64(len(bytes))}, Bytes: slices.Clone(bytes)})
	}
	var onDevice memory.Set
	for _, part := range slices.Concat(b.tracker.StaleOnHost.Within(r), b.tracker.MaybeDirty.Within(r)) {
		onDevice.Add(part)
		onHost.Remove(part)
	}
	for _, part := range onHost {
		for at, bytes := range b.space.Pieces(part) {
			put(at, bytes)
		}
	}
	if len(onDevice) == 0 {
		return nil
	}
	if err := b.textures.WriteBack(r, nil); err != nil {
		return err
	}
	return b.buffers.CopyOut(onDevice, func(at memory.Address, bytes []byte, sound bool) {
		if !sound {
			put(at, bytes)
		}
	})
}

// rollBack undoes all that is in the log. It follows a wait for all work.
func (b *Backend) rollBack() {
	entries := b.undo.entries
	b.undo = undoLog{}
	var kept memory.Set
	unkept := func(r memory.Range) memory.Set {
		parts := memory.Set{r}
		for _, hole := range kept.Overlapping(r) {
			parts.Remove(hole)
		}
		return parts
	}
	for _, e := range slices.Backward(entries) {
		for _, r := range e.kept {
			kept.Add(r)
		}
		for _, fill := range e.fills {
			for _, fill.Range = range unkept(fill.Range) {
				b.regardless(func() error { return b.noteFill(fill) })
			}
		}
		for _, piece := range e.pieces {
			for _, r := range unkept(piece.Range) {
				if b.space.Write(r.Start, piece.Bytes[r.Start-piece.Start:][:r.Size]) == nil {
					b.Invalidate(r)
				}
			}
		}
	}
}
