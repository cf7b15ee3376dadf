//go:build linux || windows

package shared

import (
	"context"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
)

// Mappings of the same bytes of a file share their private copy, so the back end sees
// them as aliases and keeps them in step. They share their shadow copy too, and bytes
// cross between the client and the GPU only at their home address.

// addAlias is add for a mapping that needs copies, some of whose bytes others have.
func (m *Memory) addAlias(ctx context.Context, mp *mapping) error {
	if err := m.drain(ctx); err != nil {
		return err
	}
	wanted := mp.inFile(mp.Range)
	var others []*mapping
	var shared []*copies
	for _, other := range m.mappings {
		if other.file == mp.file && other.inFile(other.Range).Overlaps(wanted) {
			others = append(others, other)
			if !slices.Contains(shared, other.copies) {
				shared = append(shared, other.copies)
			}
		}
	}
	// Where no mapping is left, the copies are out of date.
	if len(shared) > 1 || mp.file.mapped.Within(wanted).Size() != wanted.Size {
		return m.regroup(ctx, mp, shared)
	}
	for _, other := range others {
		common := other.inGuest(wanted)
		if err := m.device.Read(ctx, common, backend.ForClient); err != nil {
			return err
		}
		if !mp.GPUOnly {
			if err := m.reveal(ctx, other, common); err != nil {
				return err
			}
		}
	}
	return m.insert(mp, shared[0], m.space.Map)
}

// regroup moves the users of some copies to new ones, which hold mp too. Their bytes go by way of the file.
func (m *Memory) regroup(ctx context.Context, mp *mapping, old []*copies) error {
	offsets, group := mp.inFile(mp.Range), []*mapping{mp}
	for _, other := range m.mappings {
		if !slices.Contains(old, other.copies) {
			continue
		}
		if err := m.reveal(ctx, other, other.Range); err != nil {
			return err
		}
		own := other.inFile(other.Range)
		offsets, group = memory.Between(min(offsets.Start, own.Start), max(offsets.End(), own.End())), append(group, other)
	}
	c, err := newCopies(offsets)
	if err != nil {
		return cannotMap(mp, err)
	}
	c.users++
	defer c.leave()
	for _, other := range group[1:] {
		m.drop(other)
	}
	for _, each := range group {
		if err := m.insert(each, c, m.space.MapZeros); err != nil {
			return err
		}
	}
	return nil
}

func cannotMap(mp *mapping, err error) error {
	return stop.Refuse(stop.Place{}, "the host cannot map %#x bytes for %v: %v", mp.Size, mp.Start, err)
}

// atHome returns the homes of a set, or the set itself if nothing has an alias.
func (m *Memory) atHome(s memory.Set) memory.Set {
	if len(m.space.Aliases().Bytes) == 0 {
		return s
	}
	return m.space.Aliases().AtHome(s...)
}

// shown returns the homes of the visible bytes.
func (m *Memory) shown() memory.Set {
	if now := m.space.Generation(); m.homesAsOf != now {
		m.visibleHomes, m.homesAsOf = m.atHome(m.visible), now
	}
	return m.visibleHomes
}
