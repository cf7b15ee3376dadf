package buffers

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// Small allocations share blocks, since a driver may allow only 4096 of its own.
const (
	heapAlignment    = abi.MappingAlignment
	sharedBlockBytes = 16 << 20
	maxSharedBytes   = 4 << 20
)

// heap hands out device memory that shaders can address.
type heap struct {
	device *device.Device
	blocks []*block
	bytes  uint64
}

type block struct {
	*device.Buffer
	free  memory.Set // of device addresses
	users int
}

// Allocation is a range of device addresses in a block.
type Allocation struct {
	block *block
	memory.Range
}

// At returns the place of one of its device addresses.
func (a Allocation) At(address uint64) sched.Slice {
	return sched.Slice{Buffer: a.block.Buffer, Offset: address - a.block.Address}
}

func (h *heap) allocate(size uint64) (Allocation, error) {
	size = device.AlignUp(size, heapAlignment)
	capacity := size
	if size <= maxSharedBytes {
		for _, b := range h.blocks {
			if a, ok := b.take(size); ok {
				return a, nil
			}
		}
		capacity = sharedBlockBytes
	}
	// A buffer's own address need not be aligned.
	buffer, err := h.device.DeviceBuffer(capacity+heapAlignment, device.Addressable|vk.BufferUsageIndexBufferBit)
	if err != nil {
		return Allocation{}, err
	}
	b := &block{Buffer: buffer, free: memory.Set{{Start: memory.Address(device.AlignUp(buffer.Address, heapAlignment)), Size: capacity}}}
	h.blocks, h.bytes = append(h.blocks, b), h.bytes+b.Size
	a, _ := b.take(size)
	return a, nil
}

func (b *block) take(size uint64) (Allocation, bool) {
	for _, r := range b.free {
		if r.Size >= size {
			r.Size = size
			b.free.Remove(r)
			b.users++
			return Allocation{b, r}, true
		}
	}
	return Allocation{}, false
}

// release frees an allocation that no work uses.
func (h *heap) release(a Allocation) {
	a.block.free.Add(a.Range)
	a.block.users--
	if a.block.users == 0 {
		h.device.Destroy(a.block.Buffer)
		h.bytes -= a.block.Size
		h.blocks = slices.DeleteFunc(h.blocks, func(b *block) bool { return b == a.block })
	}
}

func (h *heap) destroy() {
	for _, b := range h.blocks {
		h.device.Destroy(b.Buffer)
	}
	h.blocks = nil
}
