package vulkan

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// pullGrain is the least that comes back at a time. A reader of packets would
// otherwise make a round trip for each.
const pullGrain = 16 << 10

// mirror is the device's copy of guest memory. A byte is in at most one of
// the dirty sets; in neither, both sides have the same value.
type mirror struct {
	queue   *queue
	space   *memory.Space
	heap    heap
	quads   quads
	targets targets // newer still, where they have been drawn to

	generation uint64
	regions    []*memory.Region // as of that generation
	spans      spanList
	spanBits   uint32
	spansStale bool // they do not fit the regions
	tableStale bool // the control block does not have the spans

	hostDirty   memory.Set // the device's bytes are out of date
	deviceDirty memory.Set // the host's bytes are, or may be when recorded work is done
	suspect     memory.Set // deviceDirty too, in the spans that recorded work marks: see marks.go

	unshown memory.Set // to a signal

	transfers []transfer // reused
}

func newMirror(q *queue, space *memory.Space) *mirror {
	m := &mirror{queue: q, space: space, heap: heap{device: q.device}, spansStale: true}
	m.targets = targets{mirror: m, queue: q}
	return m
}

// inSpace drops the part of r that is past the address space.
func inSpace(r memory.Range) memory.Range {
	start := min(r.Start, memory.Limit)
	return memory.Range{Start: start, Size: min(r.Size, uint64(memory.Limit-start))}
}

// noticeRegions catches up with Map and Unmap. An unmapped region's bytes may
// be gone, so nothing must be brought back to it.
func (m *mirror) noticeRegions() {
	if m.generation == m.space.Generation() {
		return
	}
	old, now := m.regions, m.space.Regions()
	for _, region := range old {
		if m.space.Find(region.Start) != region {
			m.deviceDirty.Remove(region.Range)
			m.suspect.Remove(region.Range)
		}
	}
	for _, region := range now {
		for len(old) > 0 && old[0].Start < region.Start {
			old = old[1:]
		}
		if len(old) == 0 || old[0] != region {
			m.changed(region.Range)
		}
	}
	m.generation, m.regions, m.spansStale = m.space.Generation(), slices.Clone(now), true
}

// changed notes that the host has written r.
func (m *mirror) changed(r memory.Range) {
	r = inSpace(r)
	m.deviceDirty.Remove(r)
	m.suspect.Remove(r)
	m.unshown.Remove(r)
	m.hostDirty.Add(r)
	m.quads.outdate(r)
}

// written notes that recorded work may write r. It follows a push.
func (m *mirror) written(r memory.Range) {
	m.deviceDirty.Add(inSpace(r))
	m.unshown.Add(inSpace(r))
	m.quads.outdate(inSpace(r))
}

// discard gives up all that the device has written and the host has not pulled.
func (m *mirror) discard() {
	m.targets.discard()
	m.deviceDirty.Clear()
	m.suspect.Clear()
	m.hostDirty.Add(memory.All)
	m.quads.outdate(memory.All)
}

// push records the copies that bring the device up to date. It follows a remap.
func (m *mirror) push(ctx context.Context) error {
	if len(m.hostDirty) == 0 && !m.tableStale {
		return nil
	}
	if m.tableStale { // a new table has no marks
		if err := m.readMarks(ctx); err != nil {
			return err
		}
	}
	for _, r := range m.hostDirty {
		if err := m.targets.yield(ctx, r); err != nil {
			return err
		}
	}
	defer m.forgetTransfers()
	m.plan(m.hostDirty, memory.All)
	if m.tableStale {
		m.transfers = append(m.transfers, transfer{m.spans.table(), m.queue.bindings.control, stopRecordBytes})
	}
	if err := m.queue.upload(ctx, m.transfers); err != nil {
		return err
	}
	m.hostDirty.Clear()
	m.tableStale = false
	return nil
}

// pull brings the host's bytes of r up to date.
func (m *mirror) pull(ctx context.Context, r memory.Range) error {
	r = inSpace(r)
	if m.suspect.Overlaps(r) {
		if err := m.readMarks(ctx); err != nil {
			return err
		}
	}
	if !m.deviceDirty.Overlaps(r) {
		return nil
	}
	if m.noticeRegions(); !m.deviceDirty.Overlaps(r) {
		return nil
	}
	r = memory.Between(r.Start&^(pullGrain-1), memory.Address(alignUp(uint64(r.End()), pullGrain)))
	if err := m.targets.save(ctx, r); err != nil {
		return err
	}
	defer m.forgetTransfers()
	if m.plan(m.deviceDirty, r); len(m.transfers) > 0 {
		if err := m.queue.download(ctx, m.transfers); err != nil {
			return err
		}
	}
	m.deviceDirty.Remove(r)
	return nil
}

// plan lists the transfers for the bytes that are in dirty, in r and in a span.
func (m *mirror) plan(dirty memory.Set, r memory.Range) {
	for _, part := range dirty.Overlapping(r) {
		part = part.Common(r)
		for _, s := range m.spans.from(part.Start) {
			if !s.Overlaps(part) {
				break
			}
			piece, buffer := part.Common(s.Range), s.allocation.block.buffer
			offset := s.Device - buffer.address + uint64(piece.Start-s.Start)
			// What is dirty and in a span is mapped: see noticeRegions.
			_ = m.space.Visit(piece, func(bytes []byte) {
				m.transfers = append(m.transfers, transfer{bytes, buffer, offset})
				offset += uint64(len(bytes))
			})
		}
	}
}

func (m *mirror) forgetTransfers() {
	clear(m.transfers)
	m.transfers = m.transfers[:0]
}

// Span returns the span that holds an address. It follows a remap.
func (m *mirror) Span(at memory.Address) (abi.Span, bool) {
	if rest := m.spans.from(at); len(rest) > 0 && rest[0].Start <= at {
		return rest[0].Span, true
	}
	return abi.Span{}, false
}

// leavesSpan reports whether some of r is not mapped. It follows a remap.
func (m *mirror) leavesSpan(r memory.Range) bool {
	s, ok := m.Span(r.Start)
	return !ok || !s.Holds(r)
}

// inBuffer says where the device has a mapped byte.
func (m *mirror) inBuffer(at memory.Address) (vk.Buffer, uint64) {
	s := &m.spans.from(at)[0]
	buffer := s.allocation.block.buffer
	return buffer.handle, s.Device - buffer.address + uint64(at-s.Start)
}
