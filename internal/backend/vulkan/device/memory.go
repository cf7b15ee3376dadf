package device

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/memory"
)

// The kinds of memory.
const (
	anyMemory     vk.MemoryPropertyFlags = 0
	LocalMemory                          = vk.MemoryPropertyDeviceLocalBit
	visibleMemory                        = vk.MemoryPropertyHostVisibleBit | vk.MemoryPropertyHostCoherentBit
	cachedMemory                         = visibleMemory | vk.MemoryPropertyHostCachedBit
)

// Vulkan promises only 4,096 allocations. So the first quarter of those serve one
// resource each, and later resources share blocks. A block has at least 1/256 of all
// that is allocated, and an allocation of its own half that, so their number grows
// with the logarithm of the bytes: it is under 3,900 at 1 TiB.
const (
	dedicatedBlocks = 4096 / 4
	leastBlockBytes = 16 << 20
	blocksInTotal   = 256
)

// Memory is some bytes of a block.
type Memory struct {
	block *block
	memory.Range
}

// block is one of the driver's allocations.
type block struct {
	pool
	handle vk.DeviceMemory
	size   uint64
	mapped unsafe.Pointer
	free   memory.Set
	users  int
}

// pool says which resources may share a block. Images keep apart from buffers,
// beside which they would need padding.
type pool struct {
	memoryType uint32
	images     bool
}

// allocator hands out a device's memory.
type allocator struct {
	properties *vk.PhysicalDeviceMemoryProperties
	largest    uint64 // allocation
	allocate   func(p pool, size uint64) (vk.DeviceMemory, error)
	release    func(vk.DeviceMemory)

	mutex  sync.Mutex
	blocks int
	bytes  uint64
	shared []*block
}

func (d *Device) newAllocator() *allocator {
	return &allocator{
		properties: &d.memory, largest: d.MaxAllocation,
		allocate: func(p pool, size uint64) (vk.DeviceMemory, error) {
			return d.allocateMemory(vk.MemoryAllocateInfo{AllocationSize: size, MemoryTypeIndex: p.memoryType}.Tagged(), !p.images)
		},
		release: func(handle vk.DeviceMemory) { d.FreeMemory(d.Handle, handle, nil) },
	}
}

func (d *Device) allocateMemory(info *vk.MemoryAllocateInfo, addressable bool) (vk.DeviceMemory, error) {
	if addressable {
		vk.Link(&info.PNext, vk.MemoryAllocateFlagsInfo{Flags: vk.MemoryAllocateDeviceAddressBit}.Tagged())
	}
	return Create(d, d.AllocateMemory, info)
}

// typesFor lists the allowed memory types of each kind in turn. Drivers list the
// plainest and fastest first. A type with other flags needs a feature that is off.
func typesFor(properties *vk.PhysicalDeviceMemoryProperties, allowed uint32, kinds ...vk.MemoryPropertyFlags) (types []uint32) {
	for _, kind := range kinds {
		for i := range properties.MemoryTypeCount {
			if flags := properties.MemoryTypes[i].PropertyFlags; allowed>>i&1 != 0 && flags&kind == kind && flags&^(LocalMemory|cachedMemory) == 0 {
				types, allowed = append(types, i), allowed&^(1<<i)
			}
		}
	}
	return types
}

// take returns memory of the first type that has room. The error is the first type's.
func (a *allocator) take(needs *vk.MemoryRequirements, images bool, kinds ...vk.MemoryPropertyFlags) (Memory, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var first error
	for _, index := range typesFor(a.properties, needs.MemoryTypeBits, kinds...) {
		// The system would end the process for taking more than it has.
		if local := a.properties.MemoryTypes[index].PropertyFlags&LocalMemory != 0; first != nil && !local && hostmem.Check(needs.Size, needs.Size) != nil {
			continue
		}
		m, err := a.takeFrom(pool{index, images}, needs)
		if err == nil {
			return m, nil
		}
		if first == nil {
			first = err
		}
	}
	if first == nil {
		first = errors.New("it has no suitable kind of memory")
	}
	return Memory{}, first
}

func (a *allocator) takeFrom(p pool, needs *vk.MemoryRequirements) (Memory, error) {
	for _, b := range a.shared {
		if b.pool != p {
			continue
		}
		if m, ok := b.take(needs); ok {
			return m, nil
		}
	}
	heap := a.properties.MemoryHeaps[a.properties.MemoryTypes[p.memoryType].HeapIndex].Size
	switch {
	case needs.Size > heap:
		return Memory{}, fmt.Errorf("it has %d bytes of memory", heap)
	case needs.Size > a.largest:
		return Memory{}, fmt.Errorf("it allocates at most %d bytes at a time", a.largest)
	}
	size := min(max(leastBlockBytes, a.bytes/blocksInTotal), a.largest)
	if a.blocks < dedicatedBlocks || needs.Size > size/2 {
		size = needs.Size
	}
	handle, err := a.allocate(p, size)
	if err != nil {
		return Memory{}, err
	}
	b := &block{pool: p, handle: handle, size: size, free: memory.Set{{Size: size}}}
	a.blocks, a.bytes = a.blocks+1, a.bytes+size
	if size > needs.Size {
		a.shared = append(a.shared, b)
	}
	m, _ := b.take(needs)
	return m, nil
}

func (b *block) take(needs *vk.MemoryRequirements) (Memory, bool) {
	for _, room := range b.free {
		if r := (memory.Range{Start: memory.Address(AlignUp(uint64(room.Start), needs.Alignment)), Size: needs.Size}); r.End() <= room.End() {
			b.free.Remove(r)
			b.users++
			return Memory{b, r}, true
		}
	}
	return Memory{}, false
}

func (a *allocator) give(m Memory) {
	b := m.block
	if b == nil {
		return
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	b.free.Add(m.Range)
	b.users--
	if b.users == 0 {
		a.release(b.handle)
		a.blocks, a.bytes = a.blocks-1, a.bytes-b.size
		a.shared = slices.DeleteFunc(a.shared, func(other *block) bool { return other == b })
	}
}

// bytesOf maps memory. It returns nil for memory that is not of a kind.
func (d *Device) bytesOf(m Memory, kind vk.MemoryPropertyFlags) ([]byte, error) {
	b := m.block
	if d.memory.MemoryTypes[b.memoryType].PropertyFlags&kind != kind {
		return nil, nil
	}
	d.allocator.mutex.Lock()
	defer d.allocator.mutex.Unlock()
	if b.mapped == nil {
		if err := d.MapMemory(d.Handle, b.handle, 0, vk.WholeSize, 0, &b.mapped); err != nil {
			return nil, err
		}
	}
	return unsafe.Slice((*byte)(unsafe.Add(b.mapped, m.Start)), m.Size), nil
}

// BindImage gives an image memory: the device's own, or else any.
func (d *Device) BindImage(image vk.Image) (Memory, error) {
	var needs vk.MemoryRequirements
	d.GetImageMemoryRequirements(d.Handle, image, &needs)
	m, err := d.allocator.take(&needs, true, LocalMemory, anyMemory)
	if err == nil {
		err = d.BindImageMemory(d.Handle, image, m.block.handle, uint64(m.Start))
	}
	return m, err
}

// Free gives back memory that nothing uses. It may be the zero Memory.
func (d *Device) Free(m Memory) { d.allocator.give(m) }
