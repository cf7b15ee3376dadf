package gpu

import (
	"context"
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/memory"
)

// MaxAlloc is the most bytes that one Alloc gives: all the memory of a Navi 21.
const MaxAlloc = 16 << 30

// Map makes data the guest's memory at an address.
func (g *GPU) Map(at memory.Address, data []byte) error {
	return g.MapRegions(memory.Region{Range: memory.Range{Start: at}, Bytes: data})
}

// MapZeros is Map for data that is all zeros, which a device then need not upload.
func (g *GPU) MapZeros(at memory.Address, data []byte) error {
	return g.MapRegions(memory.Region{Range: memory.Range{Start: at}, Bytes: data, Zeros: true})
}

// MapRegions is Map with all of a region's fields. Its size is that of its bytes.
func (g *GPU) MapRegions(regions ...memory.Region) error {
	// A new alias starts from the host's bytes. All reads come first, since
	// a back end looks at every region again at a read that follows a change.
	for _, r := range regions {
		if err := g.ReadBack(r.Bytes); err != nil {
			return err
		}
	}
	for _, r := range regions {
		region, err := g.space.Map(r.Start, r.Bytes)
		if err != nil {
			return err
		}
		region.Zeros, region.ReadOnly = r.Zeros, r.ReadOnly
	}
	return nil
}

// ReadBack gives some of the host's bytes what all work so far leaves wherever they are mapped.
func (g *GPU) ReadBack(data []byte) error {
	if g.engine == nil {
		return ErrClosed
	}
	for _, r := range g.space.Holding(data) {
		if err := g.engine.Read(context.Background(), r, backend.ForCaller); err != nil {
			return err
		}
	}
	return nil
}

// SetSparse waits for all work, and makes r sparse wherever no region is, or ends that.
func (g *GPU) SetSparse(r memory.Range, sparse bool) error {
	if err := g.Finish(); err != nil {
		return err
	}
	if sparse {
		g.space.MapSparse(r)
	} else {
		g.space.UnmapSparse(r)
	}
	return nil
}

// Reserve keeps Place away from r, even while no region is there.
func (g *GPU) Reserve(r memory.Range) { g.allocator.taken.Add(r) }

// Place returns a free address for size bytes.
func (g *GPU) Place(size uint64) (memory.Address, error) { return g.allocator.place(&g.space, size) }

// Alloc maps size bytes of zeros at a free address.
func (g *GPU) Alloc(size uint64) (memory.Address, error) {
	if limit := uint64(min(MaxAlloc, math.MaxInt)); size > limit {
		return 0, fmt.Errorf("cannot allocate %d bytes: the limit is %d", size, limit)
	}
	at, err := g.Place(size)
	if err != nil {
		return 0, err
	}
	data, err := g.allocator.zeros(at, int(size))
	if err != nil {
		return 0, fmt.Errorf("cannot allocate %d bytes: %w", size, err)
	}
	if err := g.MapZeros(at, data); err != nil {
		g.allocator.free(at)
		return 0, err
	}
	return at, nil
}

// Unmap waits for all work, and removes the region that starts at an address.
func (g *GPU) Unmap(at memory.Address) error {
	if err := g.Finish(); err != nil {
		return err
	}
	if err := g.space.Unmap(at); err != nil {
		return err
	}
	g.allocator.free(at)
	return nil
}

// Read fills into with guest memory, as all work so far leaves it.
func (g *GPU) Read(at memory.Address, into []byte) error {
	return g.read(context.Background(), at, into, backend.ForCaller)
}

func (g *GPU) read(ctx context.Context, at memory.Address, into []byte, why backend.Cause) error {
	if g.engine == nil {
		return ErrClosed
	}
	r := memory.Range{Start: at, Size: uint64(len(into))}
	if err := g.space.Check(r); err != nil {
		return err
	}
	if err := g.engine.Read(ctx, r, why); err != nil {
		return err
	}
	return g.space.Read(at, into)
}

// Write stores data in guest memory, after all work so far. It does not wait.
func (g *GPU) Write(at memory.Address, data []byte) error {
	if g.engine == nil {
		return ErrClosed
	}
	if err := g.space.Write(at, data); err != nil || len(data) == 0 {
		return err
	}
	g.engine.Invalidate(memory.Range{Start: at, Size: uint64(len(data))})
	return nil
}

// allocator owns the host's memory behind Alloc.
type allocator struct {
	placer
	reserved map[memory.Address][]byte
}

func (a *allocator) zeros(at memory.Address, size int) ([]byte, error) {
	const leastReserved = 16 << 20 // The system allows only so many mappings.
	if size < leastReserved {
		return hostmem.Make(uint64(size), 0)
	}
	data, err := hostmem.Reserve(size)
	if err != nil {
		return nil, err
	}
	if a.reserved == nil {
		a.reserved = map[memory.Address][]byte{}
	}
	a.reserved[at] = data
	return data, nil
}

func (a *allocator) free(at memory.Address) {
	if data, ok := a.reserved[at]; ok {
		hostmem.Release(data)
		delete(a.reserved, at)
	}
}

func (a *allocator) freeAll() {
	for at := range a.reserved {
		a.free(at)
	}
}
