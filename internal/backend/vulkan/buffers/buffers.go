// Package buffers is the buffer cache: the device's copy of guest memory.
//
// Bytes go up when work may touch them, and come back when the host asks for
// them. Host images hold newer texels still, so the caller writes those back first.
package buffers

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Grains are the least that moves at a time. Each small read of a packet or a
// draw would otherwise be a transfer of its own.
const (
	UploadGrain   = 64 << 10
	ReadbackGrain = 16 << 10
)

// Cache is not safe for concurrent use.
type Cache struct {
	Tracker   memory.Tracker
	Aliases   memory.Aliases // of the regions that have been noticed
	Redirects bool           // see Redirect

	// For abi.Host, as of the last Remap.
	MappingBits uint32
	Sparse      bool

	device *device.Device
	sched  *sched.Scheduler
	space  *memory.Space
	heap   heap

	generation     uint64
	regions        []*memory.Region // as of that generation
	mappings       mappingList
	mappingsStale  bool        // they do not fit the regions
	redirected     mappingList // nil until it is needed
	unbound        memory.Set  // sparse memory
	readOnly       memory.Set
	tableRedirects bool // in the control block
	dirtyPages     Allocation

	// What the host has written while a pass was open, whose draws must not see it.
	behindPass memory.Set
	pass       uint64

	pending memory.Set // reused
}

// New returns the cache of a space.
func New(d *device.Device, s *sched.Scheduler, space *memory.Space) *Cache {
	return &Cache{Tracker: memory.Tracker{OnWatch: space.Follow}, device: d, sched: s, space: space, heap: heap{device: d}, mappingsStale: true}
}

// Close frees the device's copy. The scheduler must have been abandoned.
func (c *Cache) Close() { c.heap.destroy() }

// Blocks is how many allocations the cache has of the driver.
func (c *Cache) Blocks() int { return len(c.heap.blocks) }

// Bytes is how much of the device's memory it has.
func (c *Cache) Bytes() uint64 { return c.heap.bytes }

// HostWrote notes that the host has written r.
func (c *Cache) HostWrote(r memory.Range) {
	c.Tracker.HostWrote(r)
	c.noteBehindPass(r)
}

// Fill notes a work.Fill. Unbound sparse memory drops it.
func (c *Cache) Fill(f *work.Fill) {
	for at, bytes := range c.space.Pieces(f.Range) {
		c.Tracker.Fill(memory.Range{Start: at, Size: uint64(len(bytes))}, f.Word)
	}
	c.noteBehindPass(f.Range)
}

func (c *Cache) noteBehindPass(r memory.Range) {
	if c.sched.OpenPass() == nil {
		return
	}
	if c.pass != c.sched.PassNumber() {
		c.behindPass, c.pass = c.behindPass[:0], c.sched.PassNumber()
	}
	c.behindPass.Add(r)
}

// Upload records what gives the device the bytes of r that it lacks. If it can,
// that goes ahead of the open pass. It follows a Remap.
func (c *Cache) Upload(r memory.Range) error {
	t := &c.Tracker
	if !t.StaleOnDevice.Overlaps(r) {
		return nil
	}
	r = r.InSpace().Rounded(UploadGrain)
	c.pending = append(c.pending[:0], t.StaleOnDevice.Overlapping(r)...)
	for _, stale := range c.pending {
		stale = stale.Common(r)
		if c.pass == c.sched.PassNumber() && c.behindPass.Overlaps(stale) {
			c.sched.EndPass()
		}
		c.space.Keep(stale)
		mappings := c.mappings.overlapping(stale)
		for i := range mappings {
			if err := c.uploadPart(&mappings[i], stale.Common(mappings[i].Range)); err != nil {
				return err
			}
		}
		t.StaleOnDevice.Remove(stale)
	}
	return nil
}

func (c *Cache) uploadPart(s *mapping, r memory.Range) error {
	copied := memory.Set{r}
	for part, word := range c.Tracker.Fills(r) {
		start, end := (part.Start+3)&^3, part.End()&^3
		if start >= end {
			continue
		}
		if err := c.sched.Reserve(sched.Needs{}); err != nil {
			return err
		}
		part = memory.Between(start, end)
		c.sched.Order(nil, []memory.Range{part})
		c.sched.Fill(s.slice(start), part.Size, word)
		copied.Remove(part)
	}
	for _, part := range copied {
		c.Tracker.WriteFills(c.space, part)
		for at, bytes := range c.space.Pieces(part) {
			order := func(offset, size uint64) {
				c.sched.Order(nil, []memory.Range{{Start: at + memory.Address(offset), Size: size}})
			}
			if err := c.sched.Upload(s.slice(at), bytes, order); err != nil {
				return err
			}
		}
	}
	return nil
}

// Readback records copies of some ranges to the host. As their batches end, the
// host's bytes get what is still the newest, and show, unless it is nil, sees each
// piece that no stop came before.
func (c *Cache) Readback(ranges memory.Set, show func(at memory.Address, bytes []byte)) error {
	readback := c.Tracker.BeginReadback(ranges)
	defer c.sched.OnDone(func(bool) { c.Tracker.EndReadback(readback) })
	c.Tracker.Version++ // the next draw's writes must be noted anew
	return c.CopyOut(ranges, func(at memory.Address, bytes []byte, sound bool) {
		c.Tracker.Land(readback, c.space, at, bytes)
		if sound && show != nil {
			show(at, bytes)
		}
	})
}

// CopyOut records copies of some ranges, and hands each piece to arrive as its batch ends.
func (c *Cache) CopyOut(ranges memory.Set, arrive func(at memory.Address, bytes []byte, sound bool)) error {
	c.sched.EndPass()
	for _, r := range ranges {
		for _, s := range c.mappings.overlapping(r) {
			part := r.Common(s.Range)
			order := func(offset, size uint64) {
				c.sched.Order([]memory.Range{{Start: part.Start + memory.Address(offset), Size: size}}, nil)
			}
			err := c.sched.Readback(s.slice(part.Start), part.Size, order, func(offset uint64, bytes []byte, sound bool) {
				arrive(part.Start+memory.Address(offset), bytes, sound)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Download waits until the host has the bytes of r that it lacks.
func (c *Cache) Download(r memory.Range, why backend.Cause) error {
	stale := c.Tracker.StaleOnHost.Within(r)
	if !c.device.Unified || slices.ContainsFunc(c.mappings.overlapping(r), func(s mapping) bool { return s.home.block.Bytes == nil }) {
		return cmp.Or(c.Readback(stale, nil), c.sched.Wait(why))
	}
	if err := c.sched.Wait(why); err != nil {
		return err
	}
	readback := c.Tracker.BeginReadback(stale)
	defer c.Tracker.EndReadback(readback)
	c.Tracker.Version++
	for _, r := range stale {
		for _, s := range c.mappings.overlapping(r) {
			part := r.Common(s.Range)
			from := s.slice(part.Start)
			c.Tracker.Land(readback, c.space, part.Start, from.Buffer.Bytes[from.Offset:][:part.Size])
			c.sched.Counters.ReadBack += part.Size
		}
	}
	return nil
}

// Discard gives up all that the device has written and the host has not read.
func (c *Cache) Discard() {
	t := &c.Tracker
	unsignalled := slices.Clone(t.Unsignalled)
	for _, r := range slices.Concat(t.StaleOnHost, t.MaybeDirty) {
		t.HostWrote(r)
	}
	t.Unsignalled = unsignalled
}

// Constants puts some words on the device, ahead of the open pass.
func (c *Cache) Constants(words []uint32) (Allocation, error) {
	a, err := c.heap.allocate(uint64(4 * len(words)))
	if err == nil {
		err = c.sched.Upload(a.At(uint64(a.Start)), device.BytesOf(words), func(_, _ uint64) { c.sched.BarrierAheadOfPass() })
	}
	return a, err
}

// Release frees an allocation once the work so far is done.
func (c *Cache) Release(a Allocation) { c.sched.Free(func() { c.heap.release(a) }) }
