package gpu

import (
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// MapCoverage adds a region behind those that earlier calls mapped, since work in flight may use them.
func (m *machine) MapCoverage(size uint64) error {
	g, at, end := m.gpu, work.CoverageTarget, work.CoverageTarget+memory.Address(size)
	for region := g.space.Find(at); region != nil; region = g.space.Find(at) {
		at = region.End()
	}
	if at >= end {
		return nil
	}
	data, err := g.allocator.zeros(at, int(end-at))
	if err != nil {
		return err
	}
	return g.MapZeros(at, data)
}
