//go:build linux || windows

package shared

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
)

// delivery is what one signal gives the client: first the host's stores, then the
// device's, which are newer, and last the labels, since a client that sees a label
// must find the work before it complete.
type delivery struct {
	snapshot []memory.Region
	labels   []memory.Range // in order
	held     memory.Set     // the same; their values wait in the shadow copy
	done     func()
	ready    bool // its work is done, and its data has been shown

	// overwritten has, by page, a mask that is not zero at the bytes which the client
	// wrote after this signal and before the next. This delivery and the earlier ones
	// have older values for those.
	overwritten map[memory.Address]*page
}

// maxMasks bounds the memory that one delivery's masks take.
const maxMasks = 4096

func (m *Memory) boundOverwrites() error {
	if m.InFlight() && len(m.inFlight[len(m.inFlight)-1].overwritten) >= maxMasks {
		return m.Finish()
	}
	return nil
}

// noteOverwrite keeps the deliveries in flight from undoing the client's change to r.
func (m *Memory) noteOverwrite(r memory.Range, old, now []byte) {
	if !m.InFlight() {
		return
	}
	d, start := m.inFlight[len(m.inFlight)-1], r.Start&^(PageSize-1)
	if mask := d.overwritten[start]; mask != nil {
		for i := range now {
			mask[int(r.Start-start)+i] |= old[i] ^ now[i]
		}
		return
	}
	if d.overwritten == nil {
		d.overwritten = map[memory.Address]*page{}
	}
	d.overwritten[start] = m.newMask()
	subtle.XORBytes(d.overwritten[start][r.Start-start:], old, now)
}

func (m *Memory) newMask() *page {
	last := len(m.masks) - 1
	if last < 0 {
		return new(page)
	}
	mask := m.masks[last]
	m.masks, *mask = m.masks[:last], page{}
	return mask
}

// withoutOverwritten returns the results for r, with no change to what the client has written since.
func (m *Memory) withoutOverwritten(r memory.Range, results, shadow []byte) []byte {
	for _, d := range m.inFlight {
		if mask := d.overwritten[r.Start&^(PageSize-1)]; mask != nil {
			results = slices.Clone(results)
			for i, overwritten := range mask[r.Start%PageSize:][:r.Size] {
				if overwritten != 0 {
					results[i] = shadow[i]
				}
			}
		}
	}
	return results
}

// send stores, in the file, the bytes of r that work has changed, but for the held ones.
func (m *Memory) send(r memory.Range, results []byte, held memory.Set) {
	for mp, part := range m.parts(r) {
		if mp.copies.borrowed.Overlaps(mp.inFile(part)) {
			m.failure = cmp.Or(m.failure, fmt.Errorf("internal error: work wrote at %v, which nothing had claimed", part.Start))
			return
		}
		mp.file.untouched.Remove(mp.inFile(part))
		if part.Size < 2*minShare {
			m.sendPages(mp, part, results[part.Start-r.Start:], held)
			continue
		}
		inParallel(part, func(share memory.Range) { m.sendPages(mp, share, results[share.Start-r.Start:], held) })
	}
}

func (m *Memory) sendPages(mp *mapping, r memory.Range, results []byte, held memory.Set) {
	for piece := range byPage(r) {
		now, shadow := results[piece.Start-r.Start:][:piece.Size], mp.in(mp.shadow, piece)
		if bytes.Equal(now, shadow) {
			continue
		}
		now = m.withoutOverwritten(piece, now, shadow)
		for _, label := range held.Overlapping(piece) {
			label = label.Common(piece)
			copy(mp.in(mp.shadow, label), now[label.Start-piece.Start:])
		}
		carry(mp.in(mp.shared, piece), now, shadow)
	}
}

func (m *Memory) sendSnapshot(d *delivery) {
	for _, piece := range d.snapshot {
		m.send(piece.Range, piece.Bytes, d.held)
	}
	d.snapshot = nil
}

func (m *Memory) deliverData(d *delivery, at memory.Address, results []byte) {
	defer catchShrinking(&m.failure, debug.SetPanicOnFault(true))
	m.sendSnapshot(d)
	m.send(memory.Range{Start: at, Size: uint64(len(results))}, results, d.held)
}

// deliverReady completes the oldest deliveries, as far as they are ready.
func (m *Memory) deliverReady() {
	defer catchShrinking(&m.failure, debug.SetPanicOnFault(true))
	for m.failure == nil && m.InFlight() && m.inFlight[0].ready {
		d := m.inFlight[0]
		m.sendSnapshot(d)
		// A label is stored even if it has not changed: the client may have reset it.
		for mp, label := range m.parts(d.labels...) {
			copy(mp.in(mp.shared, label), mp.in(mp.shadow, label))
		}
		m.inFlight = slices.Delete(m.inFlight, 0, 1)
		for _, mask := range d.overwritten {
			if len(m.masks) < maxMasks {
				m.masks = append(m.masks, mask)
			}
		}
		if d.done != nil {
			d.done()
		}
	}
}

// reveal sends a part of a mapping that only the GPU has used. It follows a drain.
func (m *Memory) reveal(ctx context.Context, mp *mapping, r memory.Range) (err error) {
	if mp.private == nil || !mp.GPUOnly {
		return nil
	}
	if err := m.device.Read(ctx, r, backend.ForCaller); err != nil {
		return err
	}
	defer catchShrinking(&err, debug.SetPanicOnFault(true))
	m.send(r, mp.in(mp.private, r), nil)
	return nil
}
