package vulkan

import (
	"slices"

	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
)

// Small allocations share blocks, since a driver may allow only 4096 of its own.
const (
	heapAlignment    = abi.SpanAlignment
	sharedBlockBytes = 16 << 20
	maxSharedBytes   = 4 << 20
)

// heap hands out device memory that shaders can address.
type heap struct {
	device *device
	blocks []*block
}

type block struct {
	*buffer
	free  memory.Set // of device addresses
	users int
}

// allocation is a range of device addresses in a block.
type allocation struct {
	block *block
	memory.Range
}

func (h *heap) allocate(size uint64) (allocation, error) {
	size = alignUp(size, heapAlignment)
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
	buffer, err := h.device.deviceBuffer(capacity+heapAlignment, addressable|vk.BufferUsageIndexBufferBit)
	if err != nil {
		return allocation{}, err
	}
	b := &block{buffer: buffer, free: memory.Set{{Start: memory.Address(alignUp(buffer.address, heapAlignment)), Size: capacity}}}
	h.blocks = append(h.blocks, b)
	a, _ := b.take(size)
	return a, nil
}

func (b *block) take(size uint64) (allocation, bool) {
	for _, r := range b.free {
		if r.Size >= size {
			r.Size = size
			b.free.Remove(r)
			b.users++
			return allocation{b, r}, true
		}
	}
	return allocation{}, false
}

// release frees a. Recorded work may still use it: what is put there next is
// ordered after that work.
func (a allocation) release() {
	a.block.free.Add(a.Range)
	a.block.users--
}

func (b *block) unused() bool { return b.users == 0 }

// trim destroys the unused blocks. The device must be idle.
func (h *heap) trim() {
	h.blocks = slices.DeleteFunc(h.blocks, func(b *block) bool {
		if b.unused() {
			h.device.destroy(b.buffer)
		}
		return b.unused()
	})
}

func (h *heap) destroy() {
	for _, b := range h.blocks {
		h.device.destroy(b.buffer)
	}
	h.blocks = nil
}
