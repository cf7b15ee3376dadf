package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/memory"
)

// mapping is a region in one run. It has its address and its bytes whether or not it is mapped.
type mapping struct {
	at         wavelift.Address
	bytes      []byte // while any address of theirs is mapped they are the GPU's own, so stale until read
	present    bool
	zeros      bool // of an owner: its bytes are all zeros, and have never been mapped
	allocation allocation.Allocation
}

// setUpRegions gives all regions their addresses and contents, and maps those that start so.
func (r *run) setUpRegions() error {
	order, err := r.placeRegions()
	if err != nil {
		return err
	}
	if err := r.fillRegions(); err != nil {
		return err
	}
	first := slices.DeleteFunc(order, func(region *region) bool { return len(region.remaps) == 0 || region.remaps[0] != 0 })
	if err := r.mapRegions(first...); err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	return nil
}

// placeRegions takes those that have an address first, so that nothing that is placed
// can be in their way. It returns the regions in that order.
func (r *run) placeRegions() (order []*region, err error) {
	order, r.mapped = r.fixedRegions(), make(map[*region]*mapping, len(r.regions))
	for _, region := range r.regions {
		if !region.fixed {
			order = append(order, region)
		}
	}
	for _, region := range order {
		bytes := region.Range
		if !region.fixed {
			if bytes.Start, err = r.inner().Place(region.Size); err != nil {
				return nil, fmt.Errorf("%s: region %q: %w", r.Path, region.name, err)
			}
		}
		r.inner().Reserve(bytes)
		m := &mapping{at: bytes.Start, allocation: allocation.Allocation{Range: bytes, Name: fmt.Sprintf("region %q", region.name)}}
		if region.blank && !region.aliased {
			m.allocation.Blank = memory.Between(bytes.Start+memory.Address(region.covered), bytes.End())
		}
		r.mapped[region] = m
	}
	return order, nil
}

// fillRegions follows placeRegions, since commands name addresses.
func (r *run) fillRegions() (err error) {
	written := uint64(0)
	for _, region := range r.regions {
		if region.loaded.Load() == nil {
			written += region.written()
		}
	}
	if err := hostmem.Check(0, written); err != nil {
		return fmt.Errorf("%s: the regions' first contents: %w", r.Path, err)
	}
	symbols := symbolsOf(r.regions, r.mapped)
	for _, region := range r.regions {
		m := r.mapped[region]
		if region.owner != region {
			m.bytes = r.mapped[region.owner].bytes[region.offset:][:region.Size]
		} else if !region.sparse {
			if m.bytes, err = region.contents(r.profile.Chip); err != nil {
				return fmt.Errorf("%s: %w", r.Path, err)
			}
			m.zeros = region.file.Path == "" && region.written() == 0
		}
		if text := region.source; text != nil && text.language == commands {
			data, err := text.bytes(r.profile.Chip, symbols)
			if err != nil {
				return err
			}
			copy(m.bytes, data)
		}
	}
	return nil
}

func (r *run) mapRegions(regions ...*region) error {
	var backed []memory.Region
	for _, region := range regions {
		m, owner := r.mapped[region], r.mapped[region.owner]
		m.present = true
		if region.sparse {
			if err := r.inner().SetSparse(m.allocation.Range, true); err != nil {
				return err
			}
			continue
		}
		backed = append(backed, memory.Region{Range: m.allocation.Range, Bytes: m.bytes, Zeros: owner.zeros, ReadOnly: region.readOnly})
		owner.zeros, m.allocation.Freed = false, ""
		r.allocations.Add(&m.allocation)
	}
	return r.inner().MapRegions(backed...)
}

// unmapRegion keeps the bytes.
func (r *run) unmapRegion(region *region) error {
	m := r.mapped[region]
	if region.sparse {
		m.present = false
		return r.inner().SetSparse(m.allocation.Range, false)
	}
	if _, err := r.read(region, 0, region.Size); err != nil {
		return err
	}
	m.present, m.allocation.Freed = false, fmt.Sprint("step ", r.step.Load())
	return r.gpu.Unmap(m.at)
}

// read brings a part of a region up to date where it is, and returns it.
func (r *run) read(region *region, offset, size uint64) (part []byte, err error) {
	m := r.mapped[region]
	part = m.bytes[offset:][:size]
	if m.present {
		err = r.gpu.Read(m.at+wavelift.Address(offset), part)
	} else {
		err = r.inner().ReadBack(part) // from its aliases
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read region %q: %w", region.name, err)
	}
	return part, nil
}

// remap is a step that maps or unmaps a region.
type remap struct {
	region *region
	maps   bool
}

func (s *remap) start(_ context.Context, r *run) error {
	if s.maps {
		return r.mapRegions(s.region)
	}
	return r.unmapRegion(s.region)
}

func (s *remap) String() string {
	if s.maps {
		return "map " + s.region.name
	}
	return "unmap " + s.region.name
}
