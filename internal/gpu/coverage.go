package gpu

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// MapCoverage adds a region behind those that earlier calls mapped, since work in flight may use them.
func (m *machine) MapCoverage(size uint64) error {
	g, at, end := m.gpu, work.CoverageTarget, work.CoverageTarget+memory.Address(size)
	for region := g.space.Find(at); region != nil && region.Reserved; region = g.space.Find(at) {
		at = region.End()
	}
	if at >= end {
		return nil
	}
	if next := g.space.From(at); len(next) > 0 && next[0].Start < end {
		return fmt.Errorf("it needs addresses in %v..%v, which the guest has mapped", at, end)
	}
	data, err := g.allocator.zeros(at, int(end-at))
	if err != nil {
		return err
	}
	return g.space.MapReserved(at, data)
}
