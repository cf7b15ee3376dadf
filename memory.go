package wavelift

import (
	"context"
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
)

// Address is a guest virtual address, of 48 bits.
type Address = memory.Address

// MaxAlloc is the most bytes that one Alloc gives.
const MaxAlloc = 8 << 30

// Map makes data the guest's memory at an address. The GPU keeps data and does
// not copy it, so use Read and Write from then on: the slice may be stale.
func (g *GPU) Map(at Address, data []byte) error {
	if g.engine == nil {
		return ErrClosed
	}
	_, err := g.space.Map(at, data)
	return err
}

// MapAnywhere is Map at a free address: 64 KiB aligned, with an unmapped gap
// on both sides. Map memory whose address is fixed first.
func (g *GPU) MapAnywhere(data []byte) (Address, error) {
	at, err := g.placer.place(&g.space, uint64(len(data)))
	if err != nil {
		return 0, err
	}
	return at, g.Map(at, data)
}

// Alloc maps size bytes of zeros at a free address.
func (g *GPU) Alloc(size uint64) (Address, error) {
	if limit := uint64(min(MaxAlloc, math.MaxInt)); size > limit {
		return 0, fmt.Errorf("cannot allocate %d bytes: the limit is %d", size, limit)
	}
	return g.MapAnywhere(make([]byte, size))
}

// Unmap waits for all work, and removes the region that starts at an address.
func (g *GPU) Unmap(at Address) error {
	if err := g.Finish(); err != nil {
		return err
	}
	return g.space.Unmap(at)
}

// Read fills into with guest memory, as all work so far leaves it. Reading a
// region into the slice that it was mapped with copies nothing.
func (g *GPU) Read(at Address, into []byte) error { return g.read(at, into, backend.ForCaller) }

func (g *GPU) read(at Address, into []byte, why backend.Cause) error {
	if err := g.pull(memory.Range{Start: at, Size: uint64(len(into))}, why); err != nil {
		return err
	}
	return g.space.Read(at, into)
}

// Write stores data in guest memory, after all work so far. If any of the
// addresses is unmapped it stores nothing.
func (g *GPU) Write(at Address, data []byte) error {
	r := memory.Range{Start: at, Size: uint64(len(data))}
	if err := g.pull(r, backend.ForCaller); err != nil {
		return err
	}
	defer g.engine.Invalidate(r)
	return g.space.Write(at, data)
}

func (g *GPU) pull(r memory.Range, why backend.Cause) error {
	if g.engine == nil {
		return ErrClosed
	}
	if err := g.space.Check(r); err != nil {
		return err
	}
	return g.engine.Read(context.Background(), r, why)
}

// placer finds free addresses.
type placer struct {
	next Address // where the last search ended
}

const (
	// Placed regions stay clear of the round numbers that programs use for
	// "nowhere", and of bit 47, which drivers sign-extend.
	placesStart Address = 0x1234_0000_0000
	placesEnd   Address = 0x7f00_0000_0000

	// Regions lie so far apart that no 32-bit index into one reaches another:
	// a stray access is a fault, not a wrong value. They move closer only when
	// there are thousands.
	wideGap   Address = 16 << 30
	narrowGap Address = 64 << 10
)

func (p *placer) place(space *memory.Space, size uint64) (Address, error) {
	if at, ok := firstFit(space, max(p.next, placesStart), size, wideGap); ok {
		p.next = at + Address(size)
		return at, nil
	}
	if at, ok := firstFit(space, placesStart, size, narrowGap); ok {
		return at, nil
	}
	return 0, fmt.Errorf("the address space has no room for %d bytes", size)
}

// firstFit returns the first multiple of gap, from an address on, that leaves
// gap unmapped bytes on both sides of size bytes.
func firstFit(space *memory.Space, from Address, size uint64, gap Address) (at Address, ok bool) {
	align := func(a Address) Address { return (a + gap - 1) / gap * gap }
	at = align(from)
	for _, region := range space.Regions() {
		if region.Start >= at+Address(size)+gap {
			break
		}
		at = max(at, align(region.End()+gap))
	}
	return at, at+Address(size) <= placesEnd
}
