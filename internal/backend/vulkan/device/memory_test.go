package device

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/memory"
)

// card has the memory of a discrete GPU: its own, the host's, and a window onto its own.
type card struct {
	allocator
	used [3]uint64
	live map[vk.DeviceMemory]block
	made vk.DeviceMemory
	peak int
}

func newCard(own, host, window uint64) *card {
	c := &card{live: map[vk.DeviceMemory]block{}}
	p := &vk.PhysicalDeviceMemoryProperties{MemoryTypeCount: 4, MemoryHeapCount: 3}
	const deviceCoherent = 0x40
	copy(p.MemoryHeaps[:], []vk.MemoryHeap{{Size: own}, {Size: host}, {Size: window}})
	copy(p.MemoryTypes[:], []vk.MemoryType{
		{PropertyFlags: LocalMemory}, {PropertyFlags: cachedMemory, HeapIndex: 1},
		{PropertyFlags: LocalMemory | visibleMemory, HeapIndex: 2}, {PropertyFlags: LocalMemory | deviceCoherent, HeapIndex: 1},
	})
	c.properties, c.largest = p, 4<<30
	c.allocate = func(from pool, size uint64) (vk.DeviceMemory, error) {
		heap := p.MemoryTypes[from.memoryType].HeapIndex
		if c.used[heap]+size > p.MemoryHeaps[heap].Size {
			return 0, vk.ErrorOutOfDeviceMemory
		}
		c.made++
		c.used[heap], c.live[c.made] = c.used[heap]+size, block{pool: from, size: size}
		c.peak = max(c.peak, len(c.live))
		return c.made, nil
	}
	c.release = func(handle vk.DeviceMemory) {
		c.used[p.MemoryTypes[c.live[handle].memoryType].HeapIndex] -= c.live[handle].size
		delete(c.live, handle)
	}
	return c
}

func needing(size uint64) *vk.MemoryRequirements {
	return &vk.MemoryRequirements{Size: size, Alignment: 256, MemoryTypeBits: ^uint32(0)}
}

func TestAFullHeapYieldsToTheNext(t *testing.T) {
	c := newCard(8<<20, 8<<20, 4<<20)
	for i, want := range []uint32{0, 0, 2, 1, 1} {
		if m, err := c.take(needing(4<<20), false, LocalMemory, anyMemory); err != nil || m.block.memoryType != want {
			t.Fatalf("allocation %d: %+v, %v; want type %d", i, m.block, err, want)
		}
	}
	if _, err := c.take(needing(4<<20), false, LocalMemory, anyMemory); !errors.Is(err, vk.ErrorOutOfDeviceMemory) {
		t.Errorf("with every heap full: %v", err)
	}

	c = newCard(8<<20, 8<<20, 1<<20)
	if m, err := c.take(needing(2<<20), false, LocalMemory|visibleMemory, visibleMemory); err != nil || m.block.memoryType != 1 {
		t.Errorf("more than the window: %+v, %v", m.block, err)
	}
}

func TestAllocationsStayFew(t *testing.T) {
	for _, largest := range []uint64{4 << 10, 9 << 20, 40 << 20} {
		c, random := newCard(1<<40, 0, 0), rand.New(rand.NewPCG(1, largest))
		var held []Memory
		taken := map[*block]*memory.Set{}
		for range 12_000 {
			needs, images := needing(1+random.Uint64N(largest)), random.IntN(2) == 0
			m, err := c.take(needs, images, LocalMemory)
			if err != nil {
				t.Fatal(err)
			}
			if taken[m.block] == nil {
				taken[m.block] = new(memory.Set)
			}
			if m.Size != needs.Size || m.Start%256 != 0 || uint64(m.End()) > m.block.size || m.block.images != images || taken[m.block].Overlaps(m.Range) {
				t.Fatalf("%d bytes got %v of %+v", needs.Size, m.Range, m.block)
			}
			taken[m.block].Add(m.Range)
			held = append(held, m)
			if random.IntN(4) == 0 {
				i := random.IntN(len(held))
				taken[held[i].block].Remove(held[i].Range)
				c.give(held[i])
				held[i], held = held[len(held)-1], held[:len(held)-1]
			}
		}
		for _, m := range held {
			c.give(m)
		}
		if c.peak >= 4096 || len(c.live) != 0 {
			t.Errorf("up to %d bytes: %d allocations at most, and %d at the end", largest, c.peak, len(c.live))
		}
	}
}
