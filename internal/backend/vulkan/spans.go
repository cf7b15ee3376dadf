package vulkan

import (
	"context"
	"slices"
	"sort"

	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

const maxSpanBits = 16

// spanBitChoices are few, because each needs its own translations.
var spanBitChoices = []uint32{3, 5, 8, 12, maxSpanBits}

// spanOverread covers the dwords past a span's end that the device may read.
const spanOverread = 8

// span is an abi.Span and the memory that holds it.
type span struct {
	abi.Span
	allocation allocation
}

// spanList is sorted by address.
type spanList []span

// from returns the spans that end after an address.
func (l spanList) from(at memory.Address) spanList {
	return l[sort.Search(len(l), func(i int) bool { return l[i].End() > at }):]
}

// bits is abi.Host.SpanBits.
func (l spanList) bits() uint32 {
	return spanBitChoices[slices.IndexFunc(spanBitChoices, func(bits uint32) bool { return len(l) <= 1<<bits })]
}

// table is the span table of the control block.
func (l spanList) table() []byte {
	entries := make([][abi.SpanWords / 2]uint64, 1<<l.bits())
	for i := range entries {
		entries[i][0] = ^uint64(0)
	}
	for i, s := range l {
		entries[i] = [...]uint64{uint64(s.Start), uint64(s.End()), s.Device, 0}
	}
	return bytesOf(entries)
}

// remap makes the spans fit the space's regions. It keeps those that still do.
// After an error it can be tried again.
func (m *mirror) remap(ctx context.Context) error {
	m.noticeRegions()
	if !m.spansStale {
		return nil
	}
	if err := m.readMarks(ctx); err != nil {
		return err
	}
	var runs memory.Set
	for _, region := range m.regions {
		runs.Add(region.Range)
	}
	if len(runs) > 1<<maxSpanBits {
		return stop.Refuse(stop.Place{}, "guest memory has %d separate runs of regions, and the Vulkan back end takes %d", len(runs), 1<<maxSpanBits)
	}
	if err := m.dropSpans(ctx, runs); err != nil {
		return err
	}
	if err := m.addSpans(runs); err != nil {
		return err
	}
	m.spansStale, m.tableStale, m.spanBits = false, true, m.spans.bits()
	return nil
}

// dropSpans frees the spans that are not among runs, once the host has what
// the device wrote there.
func (m *mirror) dropSpans(ctx context.Context, runs memory.Set) error {
	outdated := func(s span) bool {
		now := runs.Overlapping(s.Range)
		return len(now) == 0 || now[0] != s.Range
	}
	for _, s := range m.spans {
		if outdated(s) {
			if err := m.targets.yield(ctx, s.Range); err != nil {
				return err
			}
			if err := m.pull(ctx, s.Range); err != nil {
				return err
			}
		}
	}
	m.spans = slices.DeleteFunc(m.spans, func(s span) bool {
		if !outdated(s) {
			return false
		}
		s.allocation.release()
		return true
	})
	if slices.ContainsFunc(m.heap.blocks, (*block).unused) {
		if err := m.queue.wait(ctx); err != nil {
			return err
		}
		m.heap.trim()
	}
	return nil
}

// addSpans makes a span of each run that has none.
func (m *mirror) addSpans(runs memory.Set) error {
	kept := m.spans
	m.spans = make(spanList, 0, len(runs))
	for _, run := range runs {
		if len(kept) > 0 && kept[0].Range == run {
			m.spans, kept = append(m.spans, kept[0]), kept[1:]
			continue
		}
		skew := uint64(run.Start) % heapAlignment
		a, err := m.heap.allocate(skew + run.Size + spanOverread)
		if err != nil {
			m.spans = append(m.spans, kept...)
			return stop.Refuse(stop.Place{}, "%s cannot hold the %d bytes of guest memory at %v: %v", m.queue.name(), run.Size, run.Start, err)
		}
		m.spans = append(m.spans, span{abi.Span{Range: run, Device: uint64(a.Start) + skew}, a})
		m.hostDirty.Add(run)
	}
	return nil
}
