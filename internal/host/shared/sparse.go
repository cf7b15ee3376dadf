//go:build linux

package shared

import (
	"bytes"
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// A device knows only regions. Where its work cannot move to the CPU, regions
// of zeros stand in for sparse memory: loads are then exact, and a store, which
// a later load might see, is refused.

const maxStandInBytes = 1 << 30

func (m *Memory) standInForSparse() error {
	if m.gpu.OnCPU || m.gpu.CanMove {
		return nil
	}
	var total uint64
	for _, r := range m.gpu.Space.Sparse {
		if total += r.Size; total > maxStandInBytes {
			return stop.Refuse(stop.Place{}, "the Vulkan back end takes %d MiB of unbound sparse memory at most", maxStandInBytes>>20)
		}
		if region := m.gpu.Space.Find(r.Start); region != nil && region.Range == r {
			continue
		}
		m.dropStandIns(r)
		bytes, err := zeros(r.Size)
		if err != nil {
			return err
		}
		region, err := m.gpu.Space.Map(r.Start, bytes)
		if err != nil {
			return err
		}
		m.standIns = append(m.standIns, region)
	}
	return nil
}

func (m *Memory) dropStandIns(r memory.Range) {
	m.standIns = slices.DeleteFunc(m.standIns, func(region *memory.Region) bool {
		if !region.Overlaps(r) {
			return false
		}
		_ = m.gpu.Space.Unmap(region.Start) // standInForSparse mapped it
		release(region.Bytes)
		return true
	})
}

// clearStandIns drops what a packet has stored in r.
func (m *Memory) clearStandIns(r memory.Range) {
	for _, region := range m.standIns {
		if region.Overlaps(r) {
			part := region.Common(r)
			clear(region.Bytes[part.Start-region.Start:][:part.Size])
		}
	}
}

func (m *Memory) checkStandIns(origin stop.Place) error {
	for _, region := range m.standIns {
		if err := m.pull(region.Range); err != nil {
			return err
		}
		for _, written := range m.written.Overlapping(region.Range) {
			part := written.Common(region.Range)
			data := region.Bytes[part.Start-region.Start:][:part.Size]
			if rest := bytes.TrimLeft(data, "\x00"); len(rest) > 0 {
				at := part.End() - memory.Address(len(rest))
				return stop.Refuse(origin, "the Vulkan back end cannot drop the store to unbound sparse memory at %v; --backend auto can", at)
			}
		}
		m.written.Remove(region.Range)
	}
	return nil
}
