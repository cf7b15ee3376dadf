package wavelift

import "github.com/wavelift/wavelift/internal/memory"

// Address is a guest virtual address, of 48 bits.
type Address = memory.Address

// MaxAlloc is the most bytes that one Alloc gives.
const MaxAlloc = 16 << 30

// Map makes data the guest's memory at an address. The GPU keeps data and does
// not copy it, so use Read and Write from then on: the slice may be stale.
func (g *GPU) Map(at Address, data []byte) error { return g.inner().Map(at, data) }

// MapAnywhere is Map at a free address: 64 KiB aligned, with an unmapped gap
// on both sides. Map memory whose address is fixed first.
func (g *GPU) MapAnywhere(data []byte) (Address, error) {
	at, err := g.inner().Place(uint64(len(data)))
	if err != nil {
		return 0, err
	}
	return at, g.Map(at, data)
}

// Alloc maps size bytes of zeros at a free address. The host backs only the
// pages that are used.
func (g *GPU) Alloc(size uint64) (Address, error) { return g.inner().Alloc(size) }

// Unmap waits for all work, and removes the region that starts at an address.
func (g *GPU) Unmap(at Address) error { return g.inner().Unmap(at) }

// Read fills into with guest memory, as all work so far leaves it. Reading a
// region into the slice that it was mapped with copies nothing.
func (g *GPU) Read(at Address, into []byte) error { return g.inner().Read(at, into) }

// Write stores data in guest memory, after all work so far. If any of the
// addresses is unmapped it stores nothing.
func (g *GPU) Write(at Address, data []byte) error { return g.inner().Write(at, data) }
