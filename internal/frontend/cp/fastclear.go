package cp

import (
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// eliminated remembers the surfaces that hold no fast clear. A run of draws looks only
// once: as on the hardware, one need not see the metadata that an earlier one wrote
// unless the guest waits or flushes between them.
type eliminated struct {
	surfaces []metadata.Surface
	serial   uint64 // of a draw that has no others
	writes   uint64 // it all holds while progress.writes is this
}

func (e *eliminated) reset() { e.surfaces, e.serial = e.surfaces[:0], 0 }

// eliminateFastClears carries out those that are pending in a draw's targets.
// If the draw is tentative, the processor's own stops become backend.ErrNeedsHost.
func (q *queue) eliminateFastClears(d *decodedDraw, tentative bool) error {
	e := &q.eliminated
	if e.writes != q.progress.writes || !q.overlaps {
		e.reset()
		e.writes = q.progress.writes
	}
	if e.serial == d.Serial && d.Serial != 0 {
		return nil
	}
	for i := range d.metadata {
		s := &d.metadata[i]
		if slices.Contains(e.surfaces, *s) {
			continue
		}
		q.forMetadata = metadataMachine{q: q}
		err := metadata.Eliminate(&q.forMetadata, q.gpu, s)
		switch {
		case err == nil:
		case q.forMetadata.stopped:
			return metadata.Placed(err, q.place)
		case tentative:
			return backend.ErrNeedsHost
		default:
			return metadata.Placed(q.accessError("reading a target's metadata", err), q.place)
		}
		const remembered = 2 * (work.MaxTargets + 1)
		e.surfaces = append(slices.Delete(e.surfaces, 0, max(len(e.surfaces)-remembered, 0)), *s)
	}
	e.serial = d.Serial
	return nil
}

// metadataMachine is the Machine as fast-clear elimination sees it.
type metadataMachine struct {
	q       *queue
	stopped bool // an error is the Machine's own, and not about the surface's address
}

func (m *metadataMachine) note(err error) error {
	if err != nil {
		_, unmapped := errors.AsType[*memory.UnmappedError](err)
		m.stopped = !unmapped && !declined(err)
	}
	return err
}

func (m *metadataMachine) Read(at memory.Address, into []byte) error {
	return m.note(m.q.machine.Read(at, into, backend.ForMetadata))
}

func (m *metadataMachine) Write(at memory.Address, data []byte) error {
	return m.note(m.q.write(at, data))
}

func (m *metadataMachine) Constant(r memory.Range) (uint32, bool) { return m.q.machine.Constant(r) }

func (m *metadataMachine) Record(c work.Command) error {
	if _, clears := c.(*work.Clear); clears && m.q.predicated {
		return backend.ErrNeedsHost // a draw that is skipped eliminates nothing
	}
	return m.note(m.q.record(c))
}
